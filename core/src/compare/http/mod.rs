//! Two snapshots, route by route.

mod bodies;
mod capture;
mod contracts;
mod headers;
mod notes;
mod pages;
mod replies;
mod result;
mod routes;
mod second_capture;
mod status;

use rustc_hash::FxHashMap;

use capture::Capture;
use routes::{Pairing, Route};

use super::causes::explain;
use crate::contract::conformance::Conformance;
use crate::contract::{Spec, with_contracts};
use crate::limits::{ALL_SIDES_BYTES, SIDE_BYTES};
use crate::noise::Rulebook;
use crate::observation::secrets::{Hidden, mask_old_snapshots};
use crate::observation::snapshot::{CheckedBodies, Snapshot};
use crate::report::behavior_diff::CompareResult;
use crate::report::{Command, Details, Findings, InputDigest, Item, Role, Verdict};
use crate::sides::Sides;
use crate::{Error, Input, Options, Report};

const HIDDEN_BODY: &str = "its text holds a masked secret, so it cannot be held against behavior-diff's hash; \
    capture that side again with samediff";

/// Two snapshots to compare, in samediff's format or behavior-diff's.
#[derive(Debug, Clone)]
pub struct Snapshots<'a> {
    before: Input<'a>,
    after: Input<'a>,
    noise: Vec<Input<'a>>,
    contracts: Option<[Spec<'a>; 2]>,
}

impl<'a> Snapshots<'a> {
    pub fn new(before: Input<'a>, after: Input<'a>) -> Self {
        Self { before, after, noise: Vec::new(), contracts: None }
    }

    /// Adds a further capture of before, best from another process, as evidence of noise.
    #[must_use]
    pub fn noise(mut self, snapshot: Input<'a>) -> Self {
        self.noise.push(snapshot);
        self
    }

    /// Adds each side's contract. Changes of status or shape are then marked as declared or not, a reply
    /// that newly violates its contract is a change, and the report gives coverage.
    #[must_use]
    pub fn contracts(self, base: Spec<'a>, head: Spec<'a>) -> Self {
        Self { contracts: Some([base, head]), ..self }
    }

    pub fn compare(&self, options: &Options) -> Result<Report, Error> {
        let sides = Sides::new((self.before, Role::Before), (self.after, Role::After));
        let Sides { base: (before, old_digest), head: (after, new_digest) } =
            options.both(sides, |(input, role)| (input.text(), options.digest(*input, *role)));
        let (before, after) = (before?, after?);
        let texts = self.noise.iter().map(Input::text).collect::<Result<Vec<_>, _>>()?;
        let checked = CheckedBodies::new();
        let Sides { base: old, head: new } = options
            .both(Sides::new((self.before, &*before), (self.after, &*after)), |(input, text)| {
                Snapshot::read(*input, text, &checked)
            });
        let (mut old, mut new) = (old?, new?);

        let more = self.noise.iter().zip(&texts).map(|(input, text)| Snapshot::read(*input, text, &checked));
        let mut more = more.collect::<Result<Vec<_>, _>>()?;
        let hidden = mask_old_snapshots([&mut old, &mut new].into_iter().chain(&mut more));

        let (base, head) = (Capture::new(&old, old_digest), Capture::new(&new, new_digest));
        let noise: Vec<_> = more
            .iter()
            .zip(&self.noise)
            .map(|(it, input)| Capture::new(it, options.digest(*input, Role::Noise)))
            .collect();
        for (capture, input) in noise.iter().zip(&self.noise) {
            second_capture::fault(
                capture,
                &base,
                &head,
                [self.before, self.after].map(|side| side.bytes == input.bytes),
            )
            .map_or(Ok(()), |fault| Err(input.error(fault)))?;
        }
        let pairing = Pairing { base: &base, head: &head, noise: &noise };
        match &self.contracts {
            Some([base, head]) => with_contracts(Sides { base, head }, options, |contracts, _| {
                report(&pairing, &hidden, Some(&Conformance::new(contracts)), options)
            }),
            None => Ok(report(&pairing, &hidden, None, options)),
        }
    }
}

fn report(
    pairing: &Pairing<'_>,
    hidden: &FxHashMap<String, Hidden>,
    conformance: Option<&Conformance<'_>>,
    options: &Options,
) -> Report {
    let mut rules = options.active_rules().to_vec();
    rules.extend(
        pairing
            .head
            .snapshot
            .rules
            .iter()
            .filter(|rule| !options.strict && !options.rules.contains(rule))
            .cloned(),
    );
    let rulebook = Rulebook::new(&rules);
    let (routes, mut compared) = pairing.compare(&rulebook, options.strict);
    let hides =
        |key: &str, part| (pairing.base.is_old() || pairing.head.is_old()) && hidden.get(key) == Some(&part);
    for route in compared.iter_mut().filter(|route| hides(&route.name, Hidden::Body)) {
        route.outcome.unchecked.get_or_insert_with(|| HIDDEN_BODY.to_owned());
    }
    if let Some(conformance) = conformance {
        contracts::judge(conformance, pairing, &routes, &mut compared);
    }

    let captures = [pairing.base, pairing.head].into_iter().chain(pairing.noise);
    let inputs = captures
        .map(|capture| InputDigest { commit: capture.snapshot.commit.clone(), ..capture.digest.clone() });
    let mut report = Findings { inputs: inputs.collect(), ..Findings::new(Command::Compare) };
    report.coverage = conformance.map(|conformance| conformance.coverage(pairing.head.snapshot));
    explain(&mut report, &mut compared, &rules, options);
    report.notes.extend(notes::notes(pairing, &routes).into_iter().chain(rulebook.unused()));
    report.notes.extend(notes::masked_values(
        routes.iter().map(|route| route.key).filter(|key| hides(key, Hidden::Value)),
    ));
    report.notes.sort_by_key(|note| note.kind);

    let mut room = ALL_SIDES_BYTES;
    let item = |(route, compared): (&Route<'_>, &super::causes::Compared)| match compared.item() {
        item if route.is_skipped() && item.verdict == Verdict::Same => {
            Item { verdict: Verdict::Skipped, reason: Some("the config says `skip`".to_owned()), ..item }
        }
        item if item.verdict == Verdict::Changed && room >= 2 * SIDE_BYTES => {
            let sides = route.transcripts().map(|[base, head]| Sides { base, head });
            room -= sides.iter().flat_map(Sides::iter).map(String::len).sum::<usize>();
            Item { sides, ..item }
        }
        item => item,
    };
    report.items = routes.iter().zip(&compared).map(item).collect();
    let has = |verdict: Verdict| report.items.iter().any(|item| item.verdict == verdict);
    report.verdict = [Verdict::Changed, Verdict::NotChecked, Verdict::Same]
        .into_iter()
        .find(|&it| has(it))
        .unwrap_or(Verdict::Skipped);
    let result = CompareResult::new(&routes, &compared, &report.items, options.all);
    report.headline = result.headline();
    let exit_code = if report.verdict >= Verdict::Changed { 2 } else { 0 };
    Report::new(report, Details::Compare(result), exit_code, options.all)
}
