//! Follows up an input of a query that led somewhere new: without the other inputs, and on other operations.

use std::collections::BTreeMap;

use crate::explore::counters::Event;
use crate::explore::explorer::Explorer;
use crate::explore::step_result::StepResult;
use crate::explore::tuning::{OTHER_OPERATIONS, closeness};
use crate::plan::location::Location;
use crate::plan::step::Input;

impl Explorer<'_, '_> {
    /// The other inputs of a query may filter out all that the one which led somewhere new would show.
    pub(in crate::explore) fn send_alone(&mut self, outcome: &StepResult, lead: &str) {
        let (mut step, operation) = (outcome.step.clone(), &self.catalog()[outcome.step.operation]);
        let is_needed = |it: &Input| {
            it.location != Location::Query
                || it.name == lead
                || operation.parameter(it.location, &it.name).is_some_and(|field| field.is_required)
        };
        step.inputs.retain(is_needed);
        let is_shorter =
            step.inputs.len() < outcome.step.inputs.len() && step.inputs.iter().any(|it| it.name == lead);
        if !operation.is_read || !is_shorter || !self.feedback.is_new((Event::Alone, step.operation, lead)) {
            return;
        }
        if let Some(alone) =
            self.send_mutated(step, Some(lead)).filter(|it| it.is_success() && it.run.ran_a_goal)
        {
            self.keep(
                &StepResult { is_new_near_the_change: true, novelty: outcome.novelty, ..alone },
                Some(lead),
            );
        }
    }

    /// Code that several operations share may do something else for each.
    pub(in crate::explore) fn send_elsewhere(&mut self, outcome: &StepResult, lead: &str) {
        let is_the_lead = |it: &&Input| it.location == Location::Query && it.name == lead;
        let Some(input) = outcome.step.inputs.iter().rfind(is_the_lead) else { return };

        let mut plainest = BTreeMap::new();
        for entry in self
            .corpus
            .entries
            .iter()
            .filter(|it| it.is_success && it.closeness >= closeness::OF_THE_FUNCTION)
        {
            if entry.step.operation != outcome.step.operation && self.catalog()[entry.step.operation].is_read
            {
                plainest.entry(entry.step.operation).or_insert_with(|| entry.step.clone());
            }
        }
        let mut steps = Vec::from_iter(plainest.into_values());
        self.rng.shuffle(&mut steps);

        for mut step in steps.into_iter().take(OTHER_OPERATIONS) {
            step.inputs.retain(|it| !is_the_lead(&it));
            step.inputs.push(input.clone());
            self.send_mutated(step, Some(lead));
        }
    }
}
