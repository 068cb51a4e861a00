//! The requests that gave something new. Each stands for the short sequence that makes what it needs.

use super::coverage::Run;
use super::dictionary::Words;
use super::executor::Answer;
use super::feedback::{Novelty, hash};
use super::mutators::Candidate;
use super::resources::Named;
use super::step_result::StepResult;
use super::tuning::{LARGE_REPLY, merit};
use crate::plan::location::Location;
use crate::plan::step::{OperationId, Step};
use crate::plan::value::StepId;

pub(super) struct CorpusEntry {
    pub id: StepId,
    pub step: Step,
    /// The latest, with the step that got it.
    pub answer: (StepId, Answer),
    pub is_success: bool,
    /// A script, a style, a font or an image.
    pub is_a_file: bool,
    pub named: Named,
    /// The input by which a mutation found it, or empty.
    pub lead: Option<String>,
    /// From 0 to 1.
    pub closeness: f64,
    pub run: Run,
    /// Those of the code that it was the first to run.
    pub words: Words,
    /// What it is worth beside other entries that are as close.
    pub merit: f64,
    /// Equal for entries on which a mutation likely does the same.
    pub context: u64,
    /// The mutations that it has not had yet. They are made when it is first chosen, and again as more is learned.
    pub candidates: Vec<Candidate>,
    /// No candidate scores higher.
    pub bound: f64,
    pub tried: Vec<u64>,
}

impl CorpusEntry {
    /// `others` is how many entries its operation has.
    pub fn new(outcome: &StepResult, lead: Option<&str>, others: usize) -> Self {
        let StepResult { id, step, answer, status, named, closeness, run, words, .. } = outcome;
        let is_a_file = ["css", "javascript", "image/", "font"]
            .iter()
            .any(|it| answer.header("content-type").contains(it));
        let of_status = match status {
            _ if is_a_file => merit::FILE,
            ..300 if step.method == "GET" && is_an_empty_list(&answer.body) => merit::EMPTY,
            ..300 if step.method == "GET" && lead.is_none() && outcome.listed == 1 => merit::ONE_ITEM,
            ..300 => 1.0,
            // The change may be in how a request is refused.
            _ if run.ran_a_goal && outcome.is_new_near_the_change => 1.0,
            401 | 403 if run.ran_a_goal => merit::DENIED_AT_THE_CHANGE,
            400 | 422 if lead.is_some_and(|it| !it.is_empty()) => merit::INVALID,
            _ => merit::REFUSED,
        };
        let extras =
            step.inputs.iter().filter(|it| matches!(it.location, Location::Query | Location::Header)).count();
        let merit = of_status
            * match step.method.as_str() {
                "GET" => 1.0,
                "DELETE" => merit::WRITE / 2.0,
                _ => merit::WRITE,
            }
            * if outcome.novelty == Novelty::ToTheService { merit::NEW_TO_THE_SERVICE } else { 1.0 }
            * if run.diverges { merit::DIVERGING } else { 1.0 }
            * if outcome.is_new_near_the_change { merit::NEW_NEAR_THE_CHANGE } else { 1.0 }
            * merit::EACH_INPUT.powi(extras.saturating_sub(1) as i32)
            / (1.0 + others as f64 / merit::ENTRIES_OF_AN_OPERATION).sqrt()
            / (1.0 + answer.body.len() as f64 / LARGE_REPLY);
        Self {
            id: *id,
            step: step.clone(),
            answer: (*id, answer.clone()),
            is_success: outcome.is_success(),
            is_a_file,
            named: named.clone(),
            lead: lead.map(str::to_owned),
            closeness: *closeness,
            run: run.clone(),
            words: words.clone(),
            merit,
            context: hash((step.operation, step.caller, status / 100, run.path)),
            candidates: Vec::new(),
            bound: f64::INFINITY,
            tried: Vec::new(),
        }
    }
}

/// By itself, or as all that an object holds.
fn is_an_empty_list(body: &str) -> bool {
    let end = body.trim().trim_end_matches('}').trim_end();
    end.ends_with("[]") && !end.contains(',')
}

#[derive(Default)]
pub(super) struct Corpus {
    pub entries: Vec<CorpusEntry>,
}

impl Corpus {
    pub fn count(&self, operation: OperationId) -> usize {
        self.entries.iter().filter(|entry| entry.step.operation == operation).count()
    }
}
