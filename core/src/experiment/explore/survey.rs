//! The differences of a long script that are worth reproducing.
//!
//! Base answers it twice and head once. Among thousands of replies, noise is bound to look like a change
//! somewhere. So each start of base also takes head's part, which shows how often that happens by chance.

use std::collections::{BTreeMap, BTreeSet};

use super::runner::{Runner, weigh};
use super::signature::{self, Signature, parts_ways};
use crate::evidence::{Change, Evidence, Finding, Judged, Outcome, Part};
use crate::observation::snapshot::Snapshot;
use crate::plan::explore::{Catalog, Script, Session};
use crate::sides::Sides;

const MOST_STRAY_WRITES: usize = 2;
/// Fewer are raised by the chance likeness of two random values.
const FEWEST_DOUBTS: usize = 2;

/// By the index of a step.
pub(super) type Sightings = BTreeMap<usize, Finding>;

#[derive(Default)]
pub(super) struct Survey {
    pub suspects: BTreeMap<Signature, Sightings>,
    /// The suspects that may be the toss of a coin: doubts, orders that a hash set may have drawn, and places that
    /// more often varied on base itself, as a timing does.
    pub coins: BTreeSet<Signature>,
    /// The steps that were compared.
    pub compared: BTreeSet<usize>,
    /// Those in whose replies something varies between starts.
    pub noisy: BTreeSet<usize>,
    /// The writes after which the sides may no longer hold the same state.
    pub diverging: BTreeSet<usize>,
    /// One side did a write that the other refused.
    pub has_parted: bool,
    /// What was set aside, by operation.
    pub noise: Vec<Judged>,
}

impl Survey {
    pub fn new(
        runner: &Runner<'_, '_>,
        session: &Session,
        script: &Script,
        base: [&Snapshot<'_>; 2],
        head: &Snapshot<'_>,
    ) -> Self {
        let mut survey = Self::default();
        let mut outcomes = runner.weigh(Sides::new(base.to_vec(), vec![head]));
        let mut varied = BTreeMap::<_, usize>::new();
        for ((index, step), outcome) in script.iter().zip(&outcomes) {
            let noise = &outcome.noise;
            let places =
                noise.iter().filter(|it| it.excuse.evidence == Evidence::Varied).map(|it| &it.subject);
            BTreeSet::from_iter(places)
                .into_iter()
                .for_each(|place| *varied.entry((step.target, place.clone())).or_default() += 1);
            let varies = noise.iter().any(|it| {
                matches!(it.part, Part::Body | Part::Call | Part::Database)
                    && matches!(it.excuse.evidence, Evidence::Varied | Evidence::Minted)
            });
            survey.noisy.extend(varies.then_some(*index));
            survey.compared.extend(outcome.unchecked.is_none().then_some(*index));
        }
        survey.suspects = sightings(runner.catalog, script, &mut outcomes, base[0]);
        survey.noise.extend(script.values().zip(outcomes).map(|(step, Outcome { noise, .. })| Judged {
            name: runner.catalog.targets[step.target].operation.name.clone(),
            outcome: Outcome { noise, ..Outcome::default() },
        }));

        let certain = survey
            .suspects
            .iter()
            .filter(|(signature, _)| !signature.is_a_doubt())
            .flat_map(|(_, seen)| seen.values());
        let certain = BTreeSet::from_iter(certain.map(|finding| finding.subject.clone()));
        survey.suspects.retain(|signature, seen| {
            !signature.is_a_doubt()
                || (seen.len() >= FEWEST_DOUBTS && seen.values().all(|it| !certain.contains(&it.subject)))
        });

        if !survey.suspects.is_empty() {
            let (catalog, rules) = (runner.catalog, runner.rules);
            let controls =
                runner.options.both(Sides::new((base[0], base[1]), (base[1], base[0])), |(kept, posing)| {
                    weigh(Sides::new(vec![*kept, head], vec![*posing]), rules, None)
                });
            let controls = [(controls.base, base[0]), (controls.head, base[1])]
                .map(|(mut outcomes, kept)| sightings(catalog, script, &mut outcomes, kept));
            survey.suspects.retain(|signature, seen| {
                let by_chance =
                    controls.iter().filter_map(|control| control.get(signature)).map(Sightings::len);
                stands_out(seen.len(), by_chance.sum())
            });
        }
        for (signature, seen) in &survey.suspects {
            let varied_more = |(index, finding): (&usize, &Finding)| {
                finding.part != Part::Status
                    && varied.get(&(script[index].target, finding.subject.clone())) > Some(&seen.len())
            };
            let is_drawn = seen.values().all(|it| it.change == Change::Order && it.is_of_scalars);
            if signature.is_a_doubt() || is_drawn || seen.iter().all(varied_more) {
                survey.coins.insert(signature.clone());
            }
        }
        survey.find_diverging(runner, session, script);
        survey
    }

    /// A difference that every success of a write shows is in its wording, such as a new field. One that only
    /// some show is likely in what was stored.
    fn find_diverging(&mut self, runner: &Runner<'_, '_>, session: &Session, script: &Script) {
        let mut stored = BTreeMap::<_, usize>::new();
        let mut successes = BTreeMap::<_, usize>::new();
        for step in self.compared.iter().map(|index| &script[index]).filter(|step| step.got_through()) {
            *successes.entry(step.target).or_default() += 1;
        }
        for (_, seen) in self.suspects.iter().filter(|(signature, _)| !self.coins.contains(signature)) {
            let mut shown = BTreeMap::<_, usize>::new();
            seen.keys().for_each(|index| *shown.entry(script[index].target).or_default() += 1);
            for (index, finding) in seen {
                let step = &script[index];
                let is_in_wording = !matches!(finding.part, Part::Body | Part::Database)
                    || shown.get(&step.target) >= successes.get(&step.target);
                let is_write = !runner.catalog.targets[step.target].is_read;
                self.has_parted |= is_write && parts_ways(finding);
                if is_write && (parts_ways(finding) || (step.got_through() && !is_in_wording)) {
                    self.diverging.insert(*index);
                    *stored.entry(step.target).or_default() += usize::from(!parts_ways(finding));
                }
            }
        }

        // Leaving out only those would change what the others find, and have them go differently in turn.
        let suppliers = BTreeSet::from_iter(script.values().flat_map(|step| session.suppliers(step)));
        let is_unsound = |target: usize| stored.get(&target).is_some_and(|count| *count > MOST_STRAY_WRITES);
        let first = self.diverging.first().copied().unwrap_or(0);
        let alike = script.range(first..).filter(|(index, step)| {
            step.got_through() && is_unsound(step.target) && !suppliers.contains(index)
        });
        self.diverging.extend(alike.map(|(index, _)| *index));
    }
}

/// By chance, the two controls together show a difference twice as often as the comparison does.
fn stands_out(seen: usize, in_controls: usize) -> bool {
    let all = (seen + in_controls) as f64;
    in_controls == 0 || seen as f64 > all / 3.0 + 3.0 * (2.0 * all / 9.0).sqrt()
}

/// Takes the findings out of the `outcomes`.
fn sightings(
    catalog: &Catalog<'_>,
    script: &Script,
    outcomes: &mut [Outcome],
    base: &Snapshot<'_>,
) -> BTreeMap<Signature, Sightings> {
    let mut all = BTreeMap::<_, Sightings>::new();
    for (((index, step), outcome), entry) in script.iter().zip(outcomes).zip(&base.routes) {
        let target = &catalog.targets[step.target];
        let doubts = signature::doubts(outcome, target);
        for (signature, finding) in signature::of(std::mem::take(&mut outcome.findings), target, entry.status)
            .into_iter()
            .chain(doubts)
        {
            all.entry(signature).or_default().insert(*index, finding);
        }
    }
    all
}
