//! Going on after a rate limit, a crash or a hang.

use std::time::Duration;

use super::{Answers, End, Session};
use crate::evidence::{Gap, GapKind};
use crate::explore::executor::{Answer, Ending, TOO_MANY_REQUESTS};
use crate::explore::tuning::{
    ALL_WAITS, LONGEST_WAIT, MOST_FAILURES_OF_HEAD, MOST_RECOVERIES, MOST_THROTTLED_IN_A_ROW, USUAL_WAIT,
};
use crate::observation::snapshot::{Entry, Snapshot};
use crate::plan::step::Caller;
use crate::plan::value::StepId;
use crate::sides::{Side, Sides};

/// A step that harmed a side.
pub(crate) struct Incident {
    pub step: StepId,
    /// The step that got no reply. It is a later one if the side answered and then went down.
    pub witness: StepId,
    pub side: Side,
    pub kind: IncidentKind,
    /// What the side had answered to those steps.
    lost: Vec<(StepId, Entry<'static>)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum IncidentKind {
    Crash,
    Hang,
    LockedOut(Caller),
}

impl Incident {
    pub(super) fn locked_out(step: StepId, side: Side, user: Caller) -> Self {
        Self { step, witness: step, side, kind: IncidentKind::LockedOut(user), lost: Vec::new() }
    }
}

impl Session<'_> {
    /// Sends each side its steps, whatever comes between.
    pub(super) fn deliver(&mut self, mut due: Sides<Vec<StepId>>) -> Answers {
        let (mut answers, mut retried) = (Answers::default(), Sides::<Option<StepId>>::default());
        while due.any(|steps| !steps.is_empty()) && self.end.is_none() {
            let Some(batch) = self.send_once(&due) else { break };
            let (mut wait, mut broken) = (Duration::ZERO, Sides::twice(false));
            for (side, own) in Sides::BOTH.zip(batch) {
                let sent = Vec::from_iter(due[side].drain(..own.len()));
                answers[side].extend(sent.iter().copied().zip(own));
                let Some(last) = sent.last().copied() else { continue };
                if let Some(time) = self.wait_for(last, &answers[side][&last], retried[side] == Some(last)) {
                    (wait, retried[side]) = (wait.max(time), Some(last));
                    due[side].insert(0, last);
                } else if answers[side][&last].ending.is_lost() {
                    broken[side] = self.note_loss(side, last, &Vec::from_iter(answers[side].keys().copied()));
                    let operation = self.log[last].step.operation;
                    due[side].retain(|id| self.log[*id].step.operation != operation);
                }
            }

            self.waited += wait;
            self.executor.wait(wait);
            if broken.any(|it| *it) {
                self.recover(broken, &answers, &due);
            }
        }
        answers
    }

    /// Starts the sides afresh, and sends them the writes that they had got, but for those that did harm.
    pub(super) fn recover(&mut self, sides: Sides<bool>, answers: &Answers, due: &Sides<Vec<StepId>>) {
        self.recoveries += sides.iter().filter(|it| **it).count();
        let of_head_alone = |it: &&Incident| {
            it.side == Side::Head
                && self.log[it.witness].endings.map(Ending::is_lost) == Sides::new(false, true)
        };
        if self.incidents.iter().filter(of_head_alone).count() >= MOST_FAILURES_OF_HEAD {
            self.end = Some(End::HeadFailed);
        } else if self.recoveries > MOST_RECOVERIES {
            let reason = "exploring ended early, after too many fresh starts; name what brings them about under `exclude`";
            self.end = Some(End::Lost(Gap::new(GapKind::Exploring, reason)));
        }
        if !self.live.head {
            self.keep_record_of_base();
        }
        if self.end.is_none() && self.restart(sides) {
            // The reads of this batch have yet to be compared, and later steps may link to any read.
            let suppliers = due.iter().flatten().flat_map(|id| self.log.suppliers(*id, &self.log[*id].step));
            let reads = answers
                .iter()
                .flat_map(|own| own.keys().copied())
                .chain(suppliers)
                .filter(|id| self.log[*id].is_read);
            self.catch_up(sides, &Vec::from_iter(reads));
        }
    }

    /// Returns whether that worked.
    pub(super) fn restart(&mut self, sides: Sides<bool>) -> bool {
        self.aliases.forget();
        self.end = self.executor.start(sides).err().map(End::Lost);
        self.note_starts();
        self.end.is_none()
    }

    /// Brings fresh starts to the state that the log has left, and sends them these steps too.
    pub(super) fn catch_up(&mut self, sides: Sides<bool>, steps: &[StepId]) {
        let writes = self.log.iter().filter(|(_, it)| it.has_written()).map(|(id, _)| id);
        let linked = self
            .log
            .iter()
            .flat_map(|(_, it)| it.step.links())
            .map(|link| link.step)
            .chain(self.access.shown_ids());
        let script = self.log.script(writes.chain(linked).chain(steps.iter().copied()));
        // A read that harmed a side once would do it again.
        let harmful = Vec::from_iter(
            self.incidents
                .iter()
                .map(|it| &self.log[it.step])
                .filter(|it| it.is_read)
                .map(|it| it.step.clone()),
        );
        let script = self.log.without(&script, |id| harmful.contains(&self.log[id].step));
        let was_sent = |side: Side, id: &StepId| {
            !self.log[*id].did_harm && self.log[*id].endings[side] != Ending::Unsent
        };
        let mut due = Sides::BOTH.map(|side| {
            Vec::from_iter(script.keys().copied().filter(|id| sides[side] && was_sent(side, id)))
        });

        while due.any(|steps| !steps.is_empty()) {
            let requests = due
                .as_ref()
                .map(|ids| Vec::from_iter(ids.iter().map(|id| self.request(&self.log[*id].step, Some(*id)))));
            let batch = match self.executor.send(requests.as_ref().map(Vec::as_slice)) {
                Ok(batch) => batch,
                Err(gap) => return self.end = Some(End::Lost(gap)),
            };
            for (side, own) in Sides::BOTH.zip(batch) {
                let sent = Vec::from_iter(due[side].drain(..own.len()));
                let Some((last, answer)) = sent.last().zip(own.last()) else { continue };
                if answer.ending.is_lost() && !self.executor.is_up(side) {
                    let reason = format!("{} went down again while it was sent the same writes", side.name());
                    return self.end = Some(End::Lost(Gap::new(GapKind::Start, reason)));
                }
                if let Some(time) = self.wait_for(*last, answer, false) {
                    self.waited += time;
                    self.executor.wait(time);
                    due[side].insert(0, *last);
                }
                for (id, answer) in sent.iter().zip(&own) {
                    let earlier = self.written.get(id).map(|it| &it[side]).or(self.of_base.get(id));
                    if let Some(earlier) = earlier.filter(|_| side == self.lead() && !self.log[*id].is_read) {
                        self.redrawn.note(earlier, answer);
                    }
                    self.written.entry(*id).and_modify(|answers| answers[side] = answer.clone());
                    self.last_answered[side] = Some(*id);
                    if let Some(write) = self.unique_write.as_mut().filter(|_| side == Side::Base) {
                        write.note_replay(*id, answer.ending);
                    }
                }
                let worked =
                    sent.iter().zip(&own).filter(|(id, _)| self.log[**id].endings[side].is_success());
                self.access
                    .note_replayed(worked.map(|(id, answer)| (self.log[*id].step.operation, answer.ending)));
            }
        }
        for answers in self.written.values() {
            self.aliases.compare(answers.as_ref(), false);
        }
    }

    /// Where the sides take turns, base's answers are needed after it has ended.
    pub(super) fn keep_record_of_base(&mut self) {
        let first = self.recorded.last().and_then(|(ids, _)| ids.last()).map_or(0, |last| last.0 + 1);
        let ids = Vec::from_iter(self.of_base.range(StepId(first)..).map(|(id, _)| *id));
        let snapshot = self.record(Side::Base, &ids);
        self.recorded.push((ids, snapshot));
    }

    /// Puts back the steps that did harm, which the side's next start was not sent.
    pub(super) fn with_lost_entries(
        &self,
        side: Side,
        steps: &[StepId],
        mut snapshot: Snapshot<'static>,
    ) -> Snapshot<'static> {
        for (id, entry) in
            self.incidents.iter().filter(|it| it.side == side).flat_map(|incident| &incident.lost)
        {
            if let Some(own) = steps.binary_search(id).ok().and_then(|at| snapshot.routes.get_mut(at)) {
                *own = entry.clone();
            }
        }
        snapshot
    }

    fn send_once(&mut self, due: &Sides<Vec<StepId>>) -> Option<Sides<Vec<Answer>>> {
        let requests = |ids: &Vec<StepId>| {
            Vec::from_iter(ids.iter().map(|id| self.request(&self.log[*id].step, Some(*id))))
        };
        let base = requests(&due.base);
        let head = (due.head != due.base).then(|| requests(&due.head));
        let mut batch = self
            .executor
            .send(Sides::new(&base[..], head.as_ref().unwrap_or(&base)))
            .map_err(|gap| self.end = Some(End::Lost(gap)))
            .ok()?;
        for side in Sides::BOTH {
            for (id, answer) in due[side].iter().zip(&mut batch[side]) {
                if let Ending::Status(status @ 200..300) = answer.ending
                    && self.catalog[self.log[*id].step.operation].encoding.graphql.is_some()
                    && crate::document::graphql::refusal(&answer.body).is_some()
                {
                    answer.ending = Ending::Errors(status);
                }
                if let Some((coverage, trace)) = self.coverage.as_mut().zip(answer.trace.as_ref()) {
                    coverage.note(side, *id, trace);
                }
                let mut endings = self.log[*id].endings;
                endings[side] = answer.ending;
                self.log.set_endings(*id, endings);
                self.last_answered[side] = answer.ending.status().map(|_| *id).or(self.last_answered[side]);
            }
        }
        Some(batch)
    }

    /// How long to wait before a step is sent again, if it was throttled and that may help.
    fn wait_for(&mut self, id: StepId, answer: &Answer, was_retried: bool) -> Option<Duration> {
        if answer.ending != Ending::Status(TOO_MANY_REQUESTS) {
            self.throttled_in_a_row = 0;
            return None;
        }
        let operation = self.log[id].step.operation;
        let time = answer
            .header("retry-after")
            .trim()
            .parse()
            .map_or(USUAL_WAIT, Duration::from_secs)
            .max(USUAL_WAIT);
        if was_retried {
            self.always_throttled.insert(operation);
        }
        if time <= LONGEST_WAIT && self.waited < ALL_WAITS && !self.always_throttled.contains(&operation) {
            return Some(time);
        }
        self.throttled_in_a_row += 1;
        if self.throttled_in_a_row > MOST_THROTTLED_IN_A_ROW {
            let reason = "it kept answering 429; raise its rate limit for this run, or lower `explore.rate`";
            self.end = Some(End::Lost(Gap::new(GapKind::RateLimit, reason)));
        }
        None
    }

    /// Says whether the side needs a fresh start. `batch` are the steps that it has answered in this batch.
    fn note_loss(&mut self, side: Side, witness: StepId, batch: &[StepId]) -> bool {
        let ending = self.log[witness].endings[side];
        let is_down = !self.executor.is_up(side);
        let is_stuck = ending == Ending::TimedOut && !is_down && !self.still_answers(side);
        if !is_down && ending != Ending::TimedOut {
            return false;
        }
        let earlier = self.last_answered[side].filter(|id| *id < witness && ending == Ending::Refused);
        let step = earlier.unwrap_or(witness);
        self.log.mark_harmful(step);
        self.log.mark_harmful(witness);

        let lost = batch
            .iter()
            .copied()
            .zip(self.record(side, batch).routes)
            .filter(|(id, _)| self.log[*id].did_harm)
            .collect();
        let kind = if is_down { IncidentKind::Crash } else { IncidentKind::Hang };
        self.incidents.push(Incident { step, witness, side, kind, lost });
        is_down || is_stuck
    }

    /// Asks a read that this side has answered before.
    fn still_answers(&mut self, side: Side) -> bool {
        let is_plain = |it: &&crate::explore::log::Exchange| {
            it.is_read && !it.did_harm && it.endings[side].is_success() && it.step.links().is_empty()
        };
        let Some(read) = self.log.iter().map(|(_, it)| it).find(is_plain) else { return false };
        let request = self.request(&read.step, None);
        self.peek(side, request).ending.status().is_some()
    }
}
