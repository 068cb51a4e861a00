//! The report on two snapshots, route by route.

mod notes;
mod requests;
mod result;

use rustc_hash::FxHashMap;

use super::behavior_diff::CompareResult;
use super::causes::{Terms, explain};
use super::gate::{Gate, is_for_routes};
use super::{Command, Details, Findings, InputDigest, Item, Role, Verdict};
use crate::contract::Spec;
use crate::contract::conformance::{Conformance, with_conformance};
use crate::evidence::{
    Captures, Judged, Judgement, RoutePair, SideBySide, Standing, fault_of_order, fault_of_second_capture,
};
use crate::experiment::Question;
use crate::limits::{ALL_SIDES_BYTES, SIDE_BYTES};
use crate::observation::secrets::{Hidden, mask_old_snapshots};
use crate::observation::snapshot::{CheckedBodies, Snapshot, share_bodies};
use crate::rules::{FailOn, Rule, aliases};
use crate::sides::Sides;
use crate::words::counted;
use crate::{Error, Input, Options, Report};

/// Two snapshots to compare, in samediff's format or behavior-diff's.
#[derive(Debug, Clone)]
pub struct Snapshots<'a> {
    files: Sides<Input<'a>>,
    noise: Vec<Input<'a>>,
    contracts: Option<Sides<Spec<'a>>>,
}

impl<'a> Snapshots<'a> {
    pub fn new(before: Input<'a>, after: Input<'a>) -> Self {
        Self { files: Sides::new(before, after), noise: Vec::new(), contracts: None }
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
        Self { contracts: Some(Sides { base, head }), ..self }
    }

    pub fn compare(&self, options: &Options) -> Result<Report, Error> {
        let with_roles = self.files.zip(Sides::new(Role::Before, Role::After));
        let read = options.both(with_roles, |(file, role)| Ok((file.text()?, options.digest(*file, *role))));
        let read = read.both_ok()?;
        let more_texts = self.noise.iter().map(Input::text).collect::<Result<Vec<_>, _>>()?;

        let checked = CheckedBodies::new();
        let texts = self.files.zip(read.as_ref().map(|(text, _)| &**text));
        let mut sides =
            options.both(texts, |(file, text)| Snapshot::read(*file, text, &checked)).both_ok()?;
        share_bodies(sides.as_mut(), options);
        let more =
            self.noise.iter().zip(&more_texts).map(|(file, text)| Snapshot::read(*file, text, &checked));
        let mut more = more.collect::<Result<Vec<_>, _>>()?;
        let hidden = mask_old_snapshots(sides.as_mut().into_iter().chain(&mut more));

        for (snapshot, file) in more.iter().zip(&self.noise) {
            let is_file_of = self.files.map(|side| side.bytes == file.bytes);
            if let Some(fault) = fault_of_second_capture(snapshot, sides.as_ref(), is_file_of) {
                return Err(file.error(fault));
            }
        }
        let digests = read.iter().map(|(_, digest)| digest.clone());
        let digests = digests.chain(self.noise.iter().map(|file| options.digest(*file, Role::Noise)));
        let inputs = digests.zip(sides.iter().chain(&more));
        let inputs =
            inputs.map(|(digest, snapshot)| InputDigest { commit: snapshot.commit.clone(), ..digest });

        let captures = Captures::new(sides.as_ref(), &more);
        let specs = self.contracts.as_ref().map(Sides::as_ref);
        let mut report = with_conformance(specs, options, |it| report(&captures, &hidden, it, options))?;
        report.findings.inputs = inputs.collect();
        drop(captures);
        if report.verdict() < Verdict::Changed {
            self.check_order(&mut sides, &mut more, options)?;
        }
        options.release(sides);
        Ok(report)
    }

    /// Tries each capture that was given as noise in the place of after, unless it has the commit of before.
    fn check_order<'s>(
        &self,
        sides: &mut Sides<Snapshot<'s>>,
        more: &mut [Snapshot<'s>],
        options: &Options,
    ) -> Result<(), Error> {
        let rules = options.rules_with(&sides.head.rules);
        for (index, file) in self.noise.iter().enumerate() {
            let commit = &more[index].commit;
            if commit.is_some() && *commit == sides.base.commit {
                continue;
            }
            std::mem::swap(&mut sides.head, &mut more[index]);
            let fault = fault_of_order(sides.as_ref(), more, &rules);
            std::mem::swap(&mut sides.head, &mut more[index]);
            if let Some(fault) = fault {
                return Err(file.error(fault));
            }
        }
        Ok(())
    }
}

/// The same for snapshots that a run still holds. A contract that cannot be read fails its own check, and the
/// replies are then compared without it.
pub fn compare_starts<'s>(
    snapshots: Sides<&'s Snapshot<'s>>,
    contracts: Option<Sides<&Spec<'_>>>,
    options: &Options,
) -> Report {
    let captures = Captures::new(snapshots, &[]);
    let report = |conformance: Option<&Conformance<'_>>| {
        report(&captures, &FxHashMap::default(), conformance, options)
    };
    with_conformance(contracts, options, report).unwrap_or_else(|_| report(None))
}

/// Whether some route differs by more than noise.
pub fn has_changed_routes<'s>(snapshots: Sides<&'s Snapshot<'s>>, options: &Options) -> bool {
    let judgement =
        Captures::new(snapshots, &[]).weigh(&options.rules_with(&snapshots.head.rules), false, None);
    judgement.items.iter().any(|it| !it.outcome.findings.is_empty())
}

/// What the starts so far leave open. A cause that the policy passes needs no more starts than it takes to name it.
pub fn open_routes<'s>(
    snapshots: Sides<&'s Snapshot<'s>>,
    contracts: Option<Sides<&Spec<'_>>>,
    options: &Options,
) -> Vec<Question> {
    let (captures, rules) = (Captures::new(snapshots, &[]), options.rules_with(&snapshots.head.rules));
    let weigh = |conformance: Option<&Conformance<'_>>| captures.weigh(&rules, false, conformance);
    // A contract that cannot be read fails its own check.
    let mut judgement = with_conformance(contracts, options, weigh).unwrap_or_else(|_| weigh(None));
    if snapshots.all(|snapshot| !snapshot.restarts.is_empty()) {
        pass_through_gate(&mut Findings::new(Command::Compare), &mut judgement, &captures, &rules, options);
        for Judged { outcome, .. } in &mut judgement.items {
            let standings = |place: &str| {
                Vec::from_iter(outcome.findings.iter().filter(|it| it.subject == place).map(|it| it.standing))
            };
            outcome.wants.retain(|(place, _)| {
                standings(place).is_empty() || standings(place).contains(&Standing::Fails)
            });
        }
    }
    Question::of_routes(judgement)
}

fn pass_through_gate(
    report: &mut Findings,
    judgement: &mut Judgement,
    captures: &Captures<'_>,
    rules: &[Rule],
    options: &Options,
) {
    let (routes, service) = (captures.routes(), captures.service());
    let fail_on = options.fail_on_with(captures.firsts().head.snapshot.fail_on).unwrap_or(FailOn::Any);
    let names = |at: usize| aliases(routes[at].key, routes[at].label(), service.as_slice());
    let is_in_scope = &|at, rule: &_| is_for_routes(rule, || names(at));
    explain(
        report,
        judgement,
        &Terms { gate: Gate { rules, fail_on }, is_in_scope, service, all: options.all },
    );
}

/// The status of each route that failed in the same way on both sides.
pub fn failed_alike<'s>(snapshots: Sides<&'s Snapshot<'s>>) -> Vec<u16> {
    Captures::new(snapshots, &[]).routes().iter().filter_map(notes::shared_failure).collect()
}

fn report(
    captures: &Captures<'_>,
    hidden: &FxHashMap<String, Hidden>,
    conformance: Option<&Conformance<'_>>,
    options: &Options,
) -> Report {
    let (firsts, routes) = (captures.firsts(), captures.routes());
    let rules = options.rules_with(&firsts.head.snapshot.rules);
    let mut judgement = captures.weigh_to_show(&rules, options.strict, conformance);
    for route in judgement.items.iter_mut().filter(|_| firsts.any(|first| first.is_old())) {
        let reason = match hidden.get(&route.name) {
            Some(Hidden::Body) => {
                "its text holds a masked secret, so it cannot be held against behavior-diff's hash"
            }
            Some(Hidden::Value) => "a masked value in it cannot be held against behavior-diff's snapshot",
            None => continue,
        };
        route
            .outcome
            .unchecked
            .get_or_insert_with(|| format!("{reason}; capture that side again with samediff"));
    }

    let mut report = Findings::new(Command::Compare);
    report.coverage = conformance.map(|conformance| conformance.coverage(firsts.head.snapshot));
    pass_through_gate(&mut report, &mut judgement, captures, &rules, options);
    report.notes.extend(notes::notes(firsts, &routes).into_iter().chain(notes::leaks(&judgement.items)));
    report.items = items(&routes, &judgement.items);
    report.notes.extend(report.note_on_failed_alike(|item| Some(&item.name)));
    report.notes.sort_by_cached_key(|note| note.kind);

    requests::add(&mut report, &routes);
    report.verdict = report.verdict_of_items().unwrap_or(Verdict::Skipped);
    let result = CompareResult::new(&routes, &judgement.items, &report.items, options.all);
    report.headline = result.headline(&report, |count| counted(count, "route"));
    show_labels(&mut report, &routes);
    let exit_code = if report.verdict >= Verdict::Changed { 2 } else { 0 };
    Report::new(report, Details::Compare(result), exit_code, options.all)
}

/// Only for people: fingerprints and behavior-diff's keys keep to the routes' keys.
fn show_labels(report: &mut Findings, routes: &[RoutePair<'_>]) {
    let labels = FxHashMap::from_iter(routes.iter().filter_map(|route| Some((route.key, route.label()?))));
    let causes = report.causes.iter_mut().chain(&mut report.accepted).chain(&mut report.unsettled);
    let names = (causes.flat_map(|cause| &mut cause.places).map(|place| &mut place.item))
        .chain(report.items.iter_mut().map(|item| &mut item.name))
        .chain(report.noise.iter_mut().flat_map(|noise| &mut noise.items));
    for name in names {
        labels.get(name.as_str()).into_iter().for_each(|label| name.clone_from(label));
    }
}

fn items(routes: &[RoutePair<'_>], judged: &[Judged]) -> Vec<Item> {
    let item = |(route, judged): (&RoutePair<'_>, &Judged)| match Item::of(judged) {
        item if route.is_skipped() && item.verdict == Verdict::Same => {
            let reason =
                route.sides.iter().flatten().rev().find_map(|(_, entry)| entry.skip_reason.as_deref());
            Item::unanswered(item.name, Verdict::Skipped, reason.unwrap_or("the config says `skip`"))
        }
        item => Item { failed_alike: notes::shared_failure(route).map(notes::spell_failure), ..item },
    };
    let mut items = Vec::from_iter(routes.iter().zip(judged).map(item));

    let is_shown =
        |at: &usize| judged[*at].outcome.findings.iter().any(|it| it.standing != Standing::Ignored);
    let mut differing = Vec::from_iter((0..items.len()).filter(is_shown));
    differing.sort_by_cached_key(|at| items[*at].verdict != Verdict::Changed);
    let mut room = ALL_SIDES_BYTES;
    for at in differing {
        if room < 2 * SIDE_BYTES {
            break;
        }
        let replies = routes[at].sides.map(|side| side?.1.replies().next());
        let view = SideBySide::of_replies(replies, &judged[at].outcome);
        room = room.saturating_sub(view.as_ref().map_or(0, SideBySide::bytes));
        items[at].show(view);
    }
    items
}
