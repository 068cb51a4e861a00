//! Gets a write of its own stored, so that a fresh start can show whether it brings data back.

use std::cmp::Reverse;

use super::complaint::Complaint;
use super::compose::RequestOptions;
use super::counters::Event;
use super::explorer::{Explorer, OperationStats};
use super::session::UniqueWrite;
use super::settings::Writes;
use super::step_result::StepResult;
use super::tuning::{READS_TO_SHOW_A_WRITE, WRITES_TO_SHOW};
use crate::plan::step::Step;

impl Explorer<'_, '_> {
    /// What was held back gets another turn, if a fresh start turns out to bring data back.
    pub fn checkpoint(&mut self, has_protected_writes: bool) {
        self.session.checkpoint(has_protected_writes);
        if self.session.writes != Writes::OwnData {
            self.records.values_mut().for_each(OperationStats::release);
        }
    }

    /// Sends creations with a made-up word, until a reply shows that one is stored. Each operation gets one try.
    pub fn look_for_a_write(&mut self) {
        let mut creations =
            Vec::from_iter(self.working_writes().filter(|id| self.catalog()[*id].may_create()));
        creations.sort_by_key(|id| self.records[id].working.iter().all(|it| it.inputs.is_empty()));
        let options = RequestOptions { creates: true, has_made_up_word: true, ..RequestOptions::default() };
        let mut made = Vec::new();
        creations.retain(|id| self.counters.of((Event::AskedToShow, id)) == 0.0);
        for id in creations.into_iter().take(WRITES_TO_SHOW) {
            if !self.session.lacks_a_shown_write() {
                return;
            }
            self.counters.add((Event::AskedToShow, id));
            let Some(outcome) = self.ask(id, &options).filter(StepResult::is_success) else { continue };

            // The read with the most of the write's path is the likeliest to show it, and then a list.
            let path = outcome.step.filled_path();
            let shared = |step: &Step| {
                step.filled_path().split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count()
            };
            let reads = self.corpus.entries.iter().filter(|it| {
                it.is_success
                    && it.lead.is_none()
                    && !it.is_a_file
                    && self.catalog()[it.step.operation].is_read
            });
            let mut reads = Vec::from_iter(reads.map(|it| it.step.clone()));
            reads.sort_by_key(|it| {
                (Reverse((shared(it), self.catalog()[it.operation].is_list)), it.path.len())
            });
            reads.dedup_by_key(|it| it.operation);
            for read in reads.into_iter().take(READS_TO_SHOW_A_WRITE) {
                if self.session.lacks_a_shown_write() {
                    self.send_mutated(Step { caller: outcome.step.caller, ..read }, Some(""));
                }
            }
            made.push(outcome);
        }
        for write in made {
            if self.session.lacks_a_shown_write() {
                self.session.unique_write = self.as_unique(write, &options);
            }
        }
    }

    /// If its duplicate is refused, and another creation then works. A mere limit would refuse both.
    fn as_unique(&mut self, write: StepResult, options: &RequestOptions) -> Option<UniqueWrite> {
        let again = self.send_mutated(write.step.clone(), Some(""))?;
        let is_refused = (400..500).contains(&again.status) && !again.answer.ending.is_success();
        if !is_refused || !Complaint::of(&again.answer).is_of_a_duplicate(again.status) {
            return None;
        }
        let options = RequestOptions { caller: Some(write.step.caller), ..options.clone() };
        let other = self.ask(write.step.operation, &options)?;
        other.is_success().then(|| UniqueWrite::new(write.id, again.answer.ending))
    }
}
