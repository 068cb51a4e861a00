//! Which of the differences between the sides' answers are worth reproducing.

use std::collections::{BTreeMap, BTreeSet};

use super::log::Log;
use super::noise::{Noise, Variation};
use super::signature::{self, Signature};
use crate::catalog::Catalog;
use crate::document::{DAY, Moment};
use crate::evidence::{
    Captures, Change, Evidence, Finding, Judged, Judgement, NoiseReason, Outcome, Part, SetAside,
};
use crate::observation::snapshot::Snapshot;
use crate::plan::step::OperationId;
use crate::plan::value::StepId;
use crate::sides::Sides;

/// A rewritten page has thousands, and the first say as much.
const MOST_FINDINGS_OF_A_STEP: usize = 100;
const LONGEST_VERSION_TAG: usize = 10;
/// Two times that are closer may both have been "now".
const LONGEST_RUN_MILLIS: i64 = 5 * 60_000;
const VARIED: NoiseReason = NoiseReason::new(Evidence::Varied, "it varied between two answers of base");

/// Weighs starts by the run's rules and contracts.
#[derive(Clone, Copy)]
pub(crate) struct Criteria<'c>(pub &'c dyn Fn(&Captures<'_>) -> Judgement);

impl Criteria<'_> {
    /// One outcome for each route that the first starts of both sides reached.
    pub fn weigh(self, starts: Sides<Vec<&Snapshot<'_>>>) -> Vec<Outcome> {
        let reached = starts.iter().map(|starts| starts[0].routes.len()).min().unwrap_or(0);
        self.0(&Captures::of_steps(starts)).items.into_iter().take(reached).map(|item| item.outcome).collect()
    }

    pub fn compare(self, snapshots: Sides<&Snapshot<'_>>) -> Vec<Outcome> {
        let mut outcomes = self.weigh(snapshots.map(|snapshot| vec![snapshot]));
        for outcome in &mut outcomes {
            outcome.findings.append(&mut outcome.unsettled);
            // A long tag is opaque, and a file's is made from the time of its checkout.
            let is_opaque = |it: &Finding| {
                it.change == Change::Value
                    && it.subject == "ETag"
                    && it.texts().all(|tag| tag.len() > LONGEST_VERSION_TAG)
            };
            outcome.findings.retain(|it| !is_opaque(it) && !is_a_time_of_install(it));

            // One sample cannot tell a version from a hash of a noisy body, but its length can.
            let is_a_version = |it: &mut SetAside| {
                it.subject == "ETag" && it.example.all(|tag| tag.len() <= LONGEST_VERSION_TAG)
            };
            let versions = outcome.noise.extract_if(.., is_a_version);
            outcome
                .findings
                .extend(versions.map(|it| Finding::new(it.part, Change::Value, &it.subject, it.example)));
        }
        outcomes
    }
}

/// One difference, with each step that showed it.
pub(super) struct Sightings {
    pub signature: Signature,
    pub steps: BTreeMap<StepId, Finding>,
}

struct Difference {
    step: StepId,
    findings: Vec<Finding>,
}

#[derive(Default)]
pub(super) struct Triage {
    differences: Vec<Difference>,
    noise: Noise,
    /// What needed no second answer to be set aside.
    set_aside: Vec<Judged>,
    /// The suspects that add nothing to a cause which is sure to be reported.
    pub dropped: BTreeSet<Signature>,
    /// The steps whose answers could not be compared.
    pub unchecked: BTreeSet<StepId>,
}

impl Triage {
    /// `outcomes` are those of base against head. Returns the suspects among them, as far as the noise is known.
    pub fn add(
        &mut self,
        steps: &[StepId],
        outcomes: Vec<Outcome>,
        log: &Log,
        catalog: &Catalog,
    ) -> Vec<Sightings> {
        let first = self.differences.len();
        for (step, Outcome { mut findings, noise, unchecked, .. }) in steps.iter().copied().zip(outcomes) {
            let operation = log[step].step.operation;
            self.unchecked.extend(unchecked.map(|_| step));
            if !noise.is_empty() {
                self.set_aside.push(Judged {
                    name: catalog[operation].name.clone(),
                    outcome: Outcome { noise, ..Outcome::default() },
                });
            }
            // What is known to be noise must not take the room of what is not.
            findings.sort_by_cached_key(|finding| self.noise.explains(operation, finding));
            findings.truncate(MOST_FINDINGS_OF_A_STEP);
            self.differences.extend((!findings.is_empty()).then_some(Difference { step, findings }));
        }
        self.suspects_among(&self.differences[first..], log, catalog)
    }

    /// The step's calls and rows may have been those of an earlier step.
    pub fn forget_effects(&mut self, step: StepId) {
        for difference in self.differences.iter_mut().filter(|it| it.step == step) {
            difference.findings.retain(|finding| !matches!(finding.part, Part::Call | Part::Database));
        }
    }

    /// `outcomes` are those of base against itself.
    pub fn learn_noise(&mut self, steps: &[StepId], outcomes: &[Outcome], log: &Log) {
        for (step, outcome) in steps.iter().zip(outcomes) {
            // If base now answers as head does, it may have come to run head's code.
            let of_head = self.differences.iter().filter(|it| it.step == *step).flat_map(|it| &it.findings);
            let is_heads = |own: &Finding| {
                !may_be_drawn(own)
                    && Variation::of(own) != Variation::Numbers
                    && of_head.clone().any(|it| it.subject == own.subject && it.values() == own.values())
            };
            for finding in outcome.findings.iter().filter(|it| !is_heads(it)) {
                self.noise.learn(log[*step].step.operation, finding);
            }
        }
    }

    pub fn is_noise(&self, operation: OperationId, finding: &Finding) -> bool {
        self.noise.explains(operation, finding)
    }

    /// Whether a difference may well be what each process draws for itself.
    pub fn is_doubtful(&self, operation: OperationId, finding: &Finding) -> bool {
        may_be_drawn(finding)
            || (self.noise.shuffles_items(operation)
                && (finding.in_series || signature::is_about_items(finding)))
    }

    /// Whether a difference is about the items of a list whose order has differed, as one by drawn ids does.
    pub fn may_be_shuffled(&self, step: StepId, finding: &Finding, log: &Log) -> bool {
        let own =
            self.differences.iter().filter(|it| log[it.step].step.operation == log[step].step.operation);
        (finding.in_series || signature::is_about_items(finding))
            && own.flat_map(|it| &it.findings).any(|it| it.change == Change::Order)
    }

    /// Whether the step's operation got through before it, with nothing but noise between the sides.
    pub fn had_equal_replies(&self, step: StepId, log: &Log) -> bool {
        let operation = log[step].step.operation;
        let own = self.differences.iter().filter(|it| log[it.step].step.operation == operation);
        let open =
            BTreeSet::from_iter(own.filter(|it| !self.open_findings(it, log).is_empty()).map(|it| it.step));
        let mut earlier = log.iter().take(step.0).filter(|(_, it)| it.step.operation == operation);
        earlier.any(|(id, it)| it.endings.all(|ending| ending.is_success()) && !open.contains(&id))
    }

    /// The steps in which something differs that is not known to be noise.
    pub fn open_steps(&self, log: &Log) -> Vec<StepId> {
        let is_open = |it: &&Difference| !self.open_findings(it, log).is_empty();
        self.differences.iter().filter(is_open).map(|difference| difference.step).collect()
    }

    /// In the order in which they first showed.
    pub fn suspects(&self, log: &Log, catalog: &Catalog) -> Vec<Sightings> {
        self.suspects_among(&self.differences, log, catalog)
    }

    /// The suspects of one outcome, which is not kept.
    pub fn suspects_of(
        &self,
        step: StepId,
        outcome: Outcome,
        log: &Log,
        catalog: &Catalog,
    ) -> Vec<(Signature, Finding)> {
        let (operation, status) = (log[step].step.operation, log[step].endings.base.status());
        let open = outcome.findings.into_iter().filter(|finding| !self.noise.explains(operation, finding));
        signature::of(open.collect(), &catalog[operation], status)
    }

    /// All that was set aside, by operation.
    pub fn take_noise(&mut self, log: &Log, catalog: &Catalog) -> Vec<Judged> {
        for Difference { step, findings } in &self.differences {
            let operation = log[*step].step.operation;
            let explained = findings.iter().filter(|it| self.noise.explains(operation, it));
            let noise = Vec::from_iter(explained.map(|finding| finding.set_aside(VARIED)));
            self.set_aside.push(Judged {
                name: catalog[operation].name.clone(),
                outcome: Outcome { noise, ..Outcome::default() },
            });
        }
        std::mem::take(&mut self.set_aside)
    }

    fn open_findings(&self, difference: &Difference, log: &Log) -> Vec<Finding> {
        let operation = log[difference.step].step.operation;
        difference
            .findings
            .iter()
            .filter(|finding| !self.noise.explains(operation, finding))
            .cloned()
            .collect()
    }

    fn suspects_among(&self, differences: &[Difference], log: &Log, catalog: &Catalog) -> Vec<Sightings> {
        let (mut suspects, mut positions) = (Vec::<Sightings>::new(), BTreeMap::new());
        for difference in differences {
            let exchange = &log[difference.step];
            let (findings, operation) =
                (self.open_findings(difference, log), &catalog[exchange.step.operation]);
            for (signature, finding) in signature::of(findings, operation, exchange.endings.base.status()) {
                let position = *positions.entry(signature.clone()).or_insert(suspects.len());
                if position == suspects.len() {
                    suspects.push(Sightings { signature, steps: BTreeMap::new() });
                }
                suspects[position].steps.insert(difference.step, finding);
            }
        }
        suspects.retain(|it| !self.dropped.contains(&it.signature));
        suspects
    }
}

/// Whether a difference looks like what each process draws for itself: an id, the order of a set, or the time.
pub(super) fn may_be_drawn(finding: &Finding) -> bool {
    match Variation::of(finding) {
        Variation::Random => finding.part != Part::Status,
        Variation::Order => finding.is_of_scalars,
        Variation::Numbers => are_read_from_a_clock(finding.texts()),
        _ => false,
    }
}

/// A file that `setup` installed has the time of that. A wrong zone would be off by whole minutes.
fn is_a_time_of_install(finding: &Finding) -> bool {
    let is_of_install = |millis: i64| millis < DAY && millis % 60_000 != 0;
    finding.subject == "Last-Modified" && millis_apart(finding.texts()).is_some_and(is_of_install)
}

fn are_read_from_a_clock(texts: Sides<String>) -> bool {
    millis_apart(texts).is_some_and(|millis| (1..LONGEST_RUN_MILLIS).contains(&millis))
}

/// `None` unless both are times of one spelling.
fn millis_apart(texts: Sides<String>) -> Option<i64> {
    let moment = |text: String| Moment::from_epoch(&text).or_else(|| Some(Moment::read(&text)?.0));
    let Sides { base, head } = texts.map(moment).both()?;
    base.is_spelled_like(&head).then(|| (base.millis - head.millis).abs())
}
