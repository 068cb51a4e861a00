//! Noticing that a user is no longer let in, and getting it back in.

use std::collections::{BTreeMap, BTreeSet};

use super::{Answers, Incident, Session};
use crate::explore::executor::{Answer, Ending};
use crate::explore::tuning::{READS_OF_A_CHECK, REFUSALS_BEFORE_A_CHECK};
use crate::observation::access::{Denial, is_about_accounts, is_logout};
use crate::plan::step::{Caller, OperationId, Step};
use crate::plan::value::StepId;
use crate::sides::{Side, Sides};

#[derive(Default)]
pub(crate) struct Access {
    /// How often each caller was refused for who it is.
    pub denials: BTreeMap<(OperationId, Caller), BTreeMap<Denial, usize>>,
    /// The operations that have worked for each caller.
    pub let_in: BTreeSet<(OperationId, Caller)>,
    /// The users who got another page than nobody did.
    pub recognised: BTreeSet<Caller>,
    /// The users who were locked out, and did not get back in.
    pub lost: BTreeSet<Caller>,
    /// For each operation whose steps worked once: whether one did so again after a fresh start.
    pub replayed: BTreeMap<OperationId, bool>,
    users: BTreeMap<Caller, User>,
    /// The reads whose values later steps may link to.
    shown: BTreeSet<StepId>,
}

#[derive(Default)]
struct User {
    /// Its reads that worked and need no other step, by operation.
    reads: BTreeMap<OperationId, StepId>,
    /// The last step that worked for it and is known to need a login.
    proven_at: StepId,
    refusals_in_a_row: usize,
}

impl Access {
    pub(super) fn shown_ids(&self) -> impl Iterator<Item = StepId> {
        self.shown.iter().copied()
    }

    pub(super) fn note_replayed(&mut self, endings: impl Iterator<Item = (OperationId, Ending)>) {
        for (operation, ending) in endings {
            *self.replayed.entry(operation).or_default() |= ending.is_success();
        }
    }
}

pub(crate) fn denial(step: &Step, answer: &Answer) -> Option<Denial> {
    Denial::of(&step.method, &step.filled_path(), answer.meant_status()?, answer.header("location"))
}

impl Session<'_> {
    /// Says that a later step may link to the reply to this one, so that a fresh start must be sent it too.
    pub fn keep_for_links(&mut self, step: StepId) {
        self.access.shown.insert(step);
    }

    /// Logs in again whoever was turned away in a batch and had been let in before, and sends its steps again.
    pub(super) fn check_users(&mut self, ids: &[StepId], answers: &mut Answers) {
        for user in self.settings.users() {
            let mut turned_away = usize::MAX;
            loop {
                let due = Sides::BOTH.map(|side| self.steps_to_repeat(user, side, ids, &answers[side]));
                let count = due.iter().map(Vec::len).sum::<usize>();
                if !(1..turned_away).contains(&count) || !self.get_back_in(user, &due, answers) {
                    break;
                }
                turned_away = count;
                let again = self.deliver(due);
                for (side, own) in Sides::BOTH.zip(again) {
                    answers[side].extend(own);
                }
            }
        }
        for (id, answer) in &answers[self.lead()] {
            self.note_answer(*id, answer);
        }
    }

    /// The steps of a batch that a user may have been refused because its login is gone.
    fn steps_to_repeat(
        &self,
        user: Caller,
        side: Side,
        ids: &[StepId],
        answers: &BTreeMap<StepId, Answer>,
    ) -> Vec<StepId> {
        let Some(known) =
            self.access.users.get(&user).filter(|_| self.live[side] && !self.access.lost.contains(&user))
        else {
            return Vec::new();
        };
        let own = Vec::from_iter(
            ids.iter()
                .filter(|id| self.log[**id].step.caller == user)
                .filter_map(|id| Some((*id, answers.get(id)?))),
        );
        let is_denied = |(id, answer): &(StepId, &Answer)| {
            denial(&self.log[*id].step, answer).is_some_and(|it| it != Denial::Forbidden)
        };
        let is_refused = |(_, answer): &&(StepId, &Answer)| {
            matches!(answer.ending, Ending::Status(403 | 404) | Ending::Unsent)
        };
        let refused = own.iter().rev().take_while(is_refused).count();
        let in_a_row = refused + if refused == own.len() { known.refusals_in_a_row } else { 0 };
        let may_be_gone = refused > 0
            && in_a_row >= REFUSALS_BEFORE_A_CHECK
            && self.log.writes_before(self.log.next_id()).next_back() > Some(known.proven_at);

        let first = own.iter().position(is_denied).or(may_be_gone.then_some(own.len() - refused));
        let later = own.iter().skip(first.unwrap_or(own.len()));
        later.filter(|it| is_denied(it) || is_refused(it)).map(|(id, _)| *id).collect()
    }

    /// Returns whether the user had been locked out, and is not any more.
    fn get_back_in(&mut self, user: Caller, due: &Sides<Vec<StepId>>, answers: &Answers) -> bool {
        let reads = self.guarded_reads(user);
        // A user may have lost the right to one resource, and still be logged in.
        let is_out = |session: &mut Self, side: Side| {
            for read in &reads {
                let answer = session.peek(side, session.request(read, None));
                match denial(read, &answer) {
                    Some(Denial::Unauthorized | Denial::LoginRedirect) => return true,
                    _ if read.inputs.is_empty() && matches!(answer.ending, Ending::Status(403 | 404)) => {}
                    _ => return false,
                }
            }
            !reads.is_empty()
        };
        let out = Sides::BOTH.map(|side| !due[side].is_empty() && is_out(self, side));
        if !out.any(|it| *it) {
            let (known, now) = (self.access.users.entry(user).or_default(), self.log.next_id());
            (known.proven_at, known.refusals_in_a_row) = (now, 0);
            return false;
        }

        let name = self.settings.name_of(user).unwrap_or_default();
        let still_out =
            Sides::BOTH.map(|side| out[side] && (!self.executor.log_in(side, name) || is_out(self, side)));
        // A user whom head alone locks out is a difference, and is left for the comparison.
        if !still_out[self.lead()] {
            return !still_out.head || out.base;
        }
        let since = self.access.users[&user].proven_at;
        let until = due[self.lead()].first().copied().unwrap_or_default();
        let steps = self.log.iter().filter(|(id, it)| {
            (since..until).contains(id) && !it.did_harm && it.endings[self.lead()].is_success()
        });
        let steps = steps.filter(|(_, it)| !it.is_read || is_logout(&it.step.path));
        let is_likely = |(_, it): &(StepId, &crate::explore::log::Exchange)| {
            is_logout(&it.step.path) || is_about_accounts(&it.step.path)
        };
        let steps = Vec::from_iter(steps);
        let Some(culprit) =
            steps.iter().copied().rfind(is_likely).or(steps.last().copied()).map(|(id, _)| id)
        else {
            self.access.lost.insert(user);
            return false;
        };
        self.log.mark_harmful(culprit);
        self.incidents.push(Incident::locked_out(culprit, self.lead(), user));
        self.recover(self.live, answers, due);
        let is_back = self.end.is_none() && !is_out(self, self.lead());
        self.access.lost.extend((!is_back).then_some(user));
        is_back
    }

    /// Reads that have worked for the user, and best those that nobody is refused.
    fn guarded_reads(&self, user: Caller) -> Vec<Step> {
        let reads = self.access.users.get(&user).into_iter().flat_map(|it| &it.reads);
        let reads = reads.filter(|(_, id)| !self.log[**id].did_harm);
        let rank = |(operation, id): &(&OperationId, &StepId)| {
            let is_open =
                self.settings.nobody().is_some_and(|it| self.access.let_in.contains(&(**operation, it)));
            let names_a_resource = self.log[**id].step.last_path_input().is_some();
            (!self.is_guarded(**operation), is_open, names_a_resource, std::cmp::Reverse(**id))
        };
        let mut reads = Vec::from_iter(reads);
        reads.sort_by_key(rank);
        let like_the_best =
            reads.iter().take_while(|it| rank(it).0 == rank(&reads[0]).0 && rank(it).1 == rank(&reads[0]).1);
        like_the_best.take(READS_OF_A_CHECK).map(|(_, id)| self.log[**id].step.clone()).collect()
    }

    fn is_guarded(&self, operation: OperationId) -> bool {
        self.settings.nobody().is_some_and(|nobody| self.access.denials.contains_key(&(operation, nobody)))
    }

    fn note_answer(&mut self, id: StepId, answer: &Answer) {
        let (exchange, is_guarded) = (&self.log[id], self.is_guarded(self.log[id].step.operation));
        let Step { operation, caller, .. } = exchange.step;
        let denial = denial(&exchange.step, answer);
        if let Some(denial) = denial {
            *self.access.denials.entry((operation, caller)).or_default().entry(denial).or_default() += 1;
        }
        let user = self.access.users.entry(caller).or_default();
        if !answer.ending.is_success() || denial.is_some() {
            user.refusals_in_a_row += usize::from(matches!(answer.ending, Ending::Status(403 | 404)));
            return;
        }
        self.access.let_in.insert((operation, caller));
        let is_plain = exchange.step.method == "GET" && matches!(answer.ending, Ending::Status(200));
        if is_plain && exchange.is_read && exchange.step.links().is_empty() && !is_logout(&exchange.step.path)
        {
            user.reads.entry(operation).or_insert(id);
        }
        if is_guarded {
            (user.proven_at, user.refusals_in_a_row) = (id, 0);
        }
    }
}
