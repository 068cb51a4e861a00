//! What became of a step.

use super::coverage::Run;
use super::dictionary::Words;
use super::executor::Answer;
use super::feedback::Novelty;
use super::resources::{Fact, Named, ResourceId};
use crate::plan::step::Step;
use crate::plan::value::StepId;

/// What became of a step.
#[derive(Default)]
pub(super) struct StepResult {
    pub id: StepId,
    pub step: Step,
    pub answer: Answer,
    /// 401 for a redirect to the login page, and 422 for a form that comes back with errors.
    pub status: u16,
    pub named: Named,
    /// The resource that the reply was about.
    pub subject: Option<ResourceId>,
    /// How many resources of its kind it listed.
    pub listed: usize,
    pub facts: Vec<Fact>,
    pub novelty: Novelty,
    pub is_new_near_the_change: bool,
    pub closeness: f64,
    pub run: Run,
    /// Those of the code that it was the first to run.
    pub words: Words,
}

impl StepResult {
    pub fn is_success(&self) -> bool {
        self.status < 400
    }

    pub fn resources(&self) -> Vec<ResourceId> {
        self.named.iter().map(|(_, it)| *it).chain(self.subject).collect()
    }
}
