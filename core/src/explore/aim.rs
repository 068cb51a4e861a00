//! Takes in what a step ran, so that the budget goes to the requests that come closest to the change.

use super::executor::Answer;
use super::explorer::Explorer;
use super::feedback::Novelty;
use super::step_result::StepResult;
use super::tuning::{budget, stall, weight};
use crate::sides::Sides;

impl Explorer<'_, '_> {
    /// Whether there are traces, and lines to aim at.
    pub fn is_aiming(&self) -> bool {
        self.session.coverage.as_ref().is_some_and(|coverage| coverage.is_aiming())
    }

    pub fn has_run_all_goals(&self) -> bool {
        self.is_aiming()
            && self.session.coverage.as_ref().is_some_and(|coverage| coverage.has_run_all_goals())
    }

    /// `other` is the answer of the side that does not lead.
    pub fn learn_from_traces(
        &mut self,
        outcome: &mut StepResult,
        other: Option<&Answer>,
        lead: Option<&str>,
    ) {
        let traces =
            Sides::placed(self.session.lead(), Some(&outcome.answer), other).map(|it| it?.trace.as_deref());
        let Some(coverage) = self.session.coverage.as_mut().filter(|it| it.is_aiming()) else { return };
        let operation = outcome.step.operation;
        let (run, gain) = coverage.judge(outcome.id, operation, traces);

        if std::mem::replace(&mut self.revision, coverage.revision) != coverage.revision {
            self.records.values_mut().for_each(|record| record.closeness = 0.0);
            for entry in &mut self.corpus.entries {
                entry.closeness = coverage.closeness(&entry.run);
                let record = self.records.entry(entry.step.operation).or_default();
                record.closeness = record.closeness.max(entry.closeness);
            }
        }
        // Any new code may be on the way to a line that has not run.
        if gain.novelty == Novelty::ToTheService && !coverage.has_run_all_goals() {
            self.last_gain = self.sent;
        }
        if gain.has_new_goal {
            self.last_new_goal = self.sent;
        }
        outcome.closeness = coverage.closeness(&run);
        (outcome.run, outcome.novelty, outcome.is_new_near_the_change) = (run, gain.novelty, gain.is_near);
        let record = self.record(operation);
        record.closeness = record.closeness.max(outcome.closeness);

        for function in gain.functions {
            self.dictionary.note_run(operation, function, weight::RUN);
            self.dictionary.share_affixes(function);
            if lead.is_some() {
                outcome.words.add_function(function, weight::UNLOCKED);
            }
        }
    }

    pub fn has_nothing_to_gain(&self) -> bool {
        self.has_stalled(stall::WITH_ALL_RUN)
            && (self.has_run_all_goals() || self.has_stalled(stall::WITH_LINES_LEFT))
            && (!self.has_rules() || self.has_stalled(stall::WITH_RULES))
    }

    /// Whether so many requests in a row gained nothing. A budget that the user set is spent whole.
    pub fn has_stalled(&self, requests: usize) -> bool {
        let requests =
            if self.settings.is_quick { requests * budget::QUICK / budget::LEAST } else { requests };
        self.is_aiming() && self.settings.requests.is_none() && self.sent - self.last_gain > requests
    }
}
