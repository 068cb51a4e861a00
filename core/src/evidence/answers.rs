//! How a request or a command ended, and which samples ended alike enough to be compared further.

use std::hash::Hash;

use super::classifier::{Classifier, Mode};
use super::profile::{Look, Stability};
use super::ruling::Ruling;
use super::{Change, Evidence, Finding, NoiseReason, Outcome};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

const FLAKY: NoiseReason =
    NoiseReason::new(Evidence::Varied, "flaky: it ended in more than one way, and in none that is new");

/// A status, an error or an exit code.
pub(super) trait Answer: Eq + Hash {
    fn look(&self) -> Look;
    fn has_worked(&self) -> bool;
    /// Whether it is what asking for the same thing twice gets.
    fn is_refusal(&self) -> bool;
}

impl Classifier<'_> {
    /// `describe` words the difference between two samples, by their indexes.
    pub(super) fn answers<A: Answer>(
        &self,
        answers: &Samples<'_, A>,
        describe: impl FnOnce(Sides<usize>) -> Finding,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        if answers.agree() {
            return outcome;
        }
        let is_slow = answers.values().any(|answer| answer.look() == Look::Timeout);
        let mut weighed =
            self.weigh_keys(answers, if is_slow { Look::Timeout } else { Look::Label }, Stability::Firm);
        if matches!(&weighed.ruling, Ruling::Noise(reason) if !reason.is_assumed) {
            weighed.ruling = Ruling::Noise(FLAKY);
        }

        let witness = weighed.witness(answers);
        let mut finding = describe(witness);
        let contrast = weighed.lead.as_ref().map(|lead| lead.contrast);
        let sometimes_agrees = contrast.is_some_and(|contrast| !contrast.is_in_every_sample());
        if weighed.new_behaviour() == Some(Change::Unstable) && sometimes_agrees {
            finding.subject += " (now flaky)";
        }

        let Sides { base: first, head: later } = answers.at(witness).map(|answer| &answer.value);
        if contrast.is_some_and(|it| it.is_only_in_the_very_first())
            && first.has_worked()
            && later.is_refusal()
        {
            let leak = format!("{}, then {}", finding.edit.base, finding.edit.head);
            outcome.unchecked =
                Some(format!("it worked only in the first start ({leak}), so head never got to do it"));
            outcome.leak = Some(leak);
            outcome.wants.extend(weighed.want.map(|want| (finding.subject, want)));
        } else {
            self.enter(&weighed, finding, &mut outcome);
        }
        outcome
    }

    /// The samples of each answer that both sides gave. If there is none, those that ended like the two records,
    /// whose differences then follow from the answer's.
    pub(super) fn alike<'s, T: Clone, A: Answer>(
        &self,
        samples: &Samples<'s, T>,
        answers: &Samples<'_, A>,
    ) -> Vec<Samples<'s, T>> {
        let select = |wanted: Sides<&A>| {
            let pairs = samples.iter().zip(answers.values());
            Samples::new(
                pairs.filter(|(sample, answer)| *answer == wanted[sample.side()]).map(|(it, _)| it.clone()),
            )
        };
        let mut given: Vec<&A> = Vec::new();
        for answer in answers.of(Side::Head) {
            if !given.contains(&&answer.value) {
                given.push(&answer.value);
            }
        }

        let mut shared: Vec<_> =
            given.into_iter().filter_map(|answer| select(Sides::twice(answer))).collect();
        shared.sort_by_cached_key(|alike| std::cmp::Reverse(alike.of(Side::Base).len()));
        if self.mode != Mode::Sampling {
            shared.truncate(1);
        }
        if shared.is_empty() {
            shared.extend(select(answers.records().map(|answer| &answer.value)));
        }
        shared
    }
}
