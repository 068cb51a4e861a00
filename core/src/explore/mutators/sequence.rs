//! Changes which steps are sent: replays a sequence on new resources, drops, repeats and appends steps, and reads back.

use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::ToSpan;

use crate::explore::compose::RequestOptions;
use crate::explore::counters::Event;
use crate::explore::explorer::Explorer;
use crate::explore::feedback::Novelty;
use crate::explore::log::Script;
use crate::explore::resources::ResourceId;
use crate::explore::step_result::StepResult;
use crate::explore::tuning::{
    APPENDED_STEPS, DENIALS_OF_A_SPENT_WRITE, LONGEST_REPLAY, MOST_BLOCKED, MOST_REPEATS_OF_A_STEP,
    READS_AFTER_A_NEW_WAY, pull,
};
use crate::observation::source::Role;
use crate::plan::location::Location;
use crate::plan::step::{Caller, OperationId, Step};
use crate::plan::value::{Link, StepId, Value, leading_day};

/// No step of the log has so high an id.
const UNSENT: usize = usize::MAX / 2;

/// One sequence, as it grows.
#[derive(Default)]
struct Sequence {
    /// The resources that it is about, the newest last.
    focus: Vec<ResourceId>,
    /// The writes that got through.
    done: Vec<OperationId>,
    /// The writes that were refused since, and would only be refused again.
    refused: BTreeSet<OperationId>,
    /// The steps for which a later write may clear the way.
    blocked: Vec<(Step, usize)>,
}

impl Explorer<'_, '_> {
    /// An entry's step, after the steps that make anew what it has used up.
    pub(in crate::explore) fn ready(&mut self, at: usize) -> Option<Step> {
        let entry = &self.corpus.entries[at];
        let operation = &self.catalog()[entry.step.operation];
        let (id, step, subject) =
            (entry.id, entry.step.clone(), Self::last_in_path(&entry.step, &entry.named));
        let is_choosy = operation.is_action
            || self.counters.of((Event::Denied, id)) >= DENIALS_OF_A_SPENT_WRITE
            || (!operation.may_create() && self.counters.of((Event::Stale, id)) > 0.0);
        let is_used_up = |it: &ResourceId| {
            let is_spent = subject == Some(*it) && (operation.is_delete() || (is_choosy && entry.is_success));
            is_spent || (self.resources[*it].is_gone && entry.is_success)
        };
        let used_up = Vec::from_iter(entry.named.iter().map(|(_, it)| *it).filter(is_used_up));
        let is_of_the_seed = used_up.iter().any(|it| !self.resources[*it].is_own);
        if operation.is_read && !used_up.is_empty() {
            return self.bound(step, &RequestOptions { keeps: true, ..RequestOptions::default() });
        }
        let mut script = self.script_of(if is_of_the_seed { &[] } else { &used_up }, id);
        script.insert(id, step);
        let worked = entry.is_success && !operation.is_read;
        match self.replay(&script) {
            Some((_, mut step)) if !is_of_the_seed || self.counters.of((Event::Stale, id)) == 0.0 => {
                let subject = Self::last_in_path(&step, &self.resources.named_by(&step, self.catalog()));
                if let Some(it) = subject.filter(|_| worked) {
                    self.refresh_versions(&mut step, it);
                }
                Some(step)
            }
            _ => self
                .bound(script.remove(&id)?, &RequestOptions { is_anew: true, ..RequestOptions::default() }),
        }
    }

    /// Moves the days of a step on by whole weeks, where the same days would conflict.
    fn postpone(&self, step: &mut Step, weeks: usize) {
        if self.counters.of((Event::Conflict, step.operation)) == 0.0 {
            return;
        }
        step.for_each_leaf_mut(|location, _, leaf| {
            let text = leaf.to_text();
            if let (Location::Body, Some((day, rest))) = (location, leading_day(&text)) {
                *leaf = Value::text(&format!("{}{rest}", day.saturating_add((weeks as i64).weeks())));
            }
        });
    }

    /// The writes that brought resources to where they were before a step, with the reads that those need.
    pub(super) fn script_of(&self, resources: &[ResourceId], end: StepId) -> Script {
        let writes = |it: &ResourceId| {
            let own = Vec::from_iter(self.resources[*it].history.iter().copied().filter(|id| *id < end));
            let skipped = own.len().saturating_sub(LONGEST_REPLAY).max(1);
            Vec::from_iter(own.first().into_iter().chain(own.iter().skip(skipped)).copied())
        };
        let writes = BTreeSet::from_iter(resources.iter().flat_map(writes));
        let mut script = self.session.log.script(writes.iter().copied().chain([end]));
        script.retain(|id, _| writes.first().is_some_and(|first| id >= first));
        script
    }

    /// Sends all steps but the last with new unique texts. Returns their outcomes, and the last as it is to be sent.
    fn replay(&mut self, script: &Script) -> Option<(Vec<StepResult>, Step)> {
        self.replay_with(script, false)
    }

    /// The same, and each step names what the earlier ones made in place of any other resource of that kind.
    pub(super) fn replay_on_new_resources(&mut self, script: &Script) -> Option<(Vec<StepResult>, Step)> {
        self.replay_with(script, true)
    }

    fn replay_with(&mut self, script: &Script, rebinds: bool) -> Option<(Vec<StepResult>, Step)> {
        let known = self.resources.all.len();
        let (mut outcomes, weeks) = (Vec::<StepResult>::new(), self.rng.usize(1..200));
        for mut step in self.session.log.renewed(script, StepId(UNSENT)) {
            self.postpone(&mut step, weeks);
            step.for_each_leaf_mut(|_, _, leaf| {
                if let Value::Link(link) = leaf
                    && let Some(source) = link.step.0.checked_sub(UNSENT).and_then(|at| outcomes.get(at))
                {
                    let facts = source
                        .facts
                        .iter()
                        .chain(source.subject.iter().flat_map(|it| &self.resources[*it].facts));
                    let value = facts
                        .into_iter()
                        .find(|it| it.extraction == link.extraction)
                        .map_or(&link.value, |it| &it.value);
                    *link = Rc::new(Link { step: source.id, value: value.clone(), ..Link::clone(link) });
                }
            });
            if step.links().iter().any(|link| link.step.0 >= UNSENT) {
                return None;
            }
            if rebinds {
                self.rebind(
                    &mut step,
                    &Vec::from_iter(outcomes.iter().filter_map(|it| it.subject).filter(|it| *it >= known)),
                );
            }
            if outcomes.len() + 1 == script.len() {
                return Some((outcomes, step));
            }
            outcomes.push(self.send_mutated(step, Some("")).filter(StepResult::is_success)?);
        }
        None
    }

    /// Only the first input of each kind, since two of one kind are mostly meant to differ.
    fn rebind(&self, step: &mut Step, made: &[ResourceId]) {
        let named = self.resources.named_by(step, self.catalog());
        for new in made.iter().filter(|it| named.iter().all(|(_, own)| own != *it)) {
            let old = named
                .iter()
                .find(|(_, it)| !made.contains(it) && self.resources[*it].kind == self.resources[*new].kind);
            let slot =
                old.and_then(|(pointer, _)| step.slots().into_iter().find(|it| it.pointer == *pointer));
            let change =
                slot.and_then(|it| Some((self.resources.name(*new, it.name, self.catalog())?, it.pointer)));
            if let Some((value, pointer)) = change {
                step.set(&pointer, value);
            }
        }
    }

    /// Reads a write back, and the more so the closer it came to the change. Any read may be the one that shows it.
    pub(in crate::explore) fn look_after(&mut self, outcome: &StepResult) {
        if !outcome.is_success() || self.catalog()[outcome.step.operation].is_read {
            return;
        }
        let reads = match outcome.novelty {
            _ if outcome.is_new_near_the_change => READS_AFTER_A_NEW_WAY,
            _ if outcome.run.diverges => READS_AFTER_A_NEW_WAY / 2,
            Novelty::None => usize::from(self.rng.f64() < 0.2 + outcome.closeness / 2.0),
            _ => 1,
        };
        self.read_back(&outcome.resources(), outcome.step.caller, reads);
    }

    /// Asks reads that may show what was done to some resources.
    pub(in crate::explore) fn read_back(&mut self, focus: &[ResourceId], caller: Caller, count: usize) {
        let kinds = BTreeSet::from_iter(focus.iter().map(|it| self.resources[*it].kind.clone()));
        let newest = focus.last().map(|it| self.resources[*it].kind.clone());
        let mut asked = BTreeSet::new();
        for _ in 0..count {
            let weight = |(at, entry): (usize, &crate::explore::corpus::CorpusEntry)| {
                let operation = &self.catalog()[entry.step.operation];
                let names_one = entry.named.iter().any(|(_, it)| kinds.contains(&self.resources[*it].kind));
                let bearing = match (
                    Some(&operation.kind) == newest.as_ref(),
                    names_one || kinds.contains(&operation.kind),
                ) {
                    (true, _) => 1.0,
                    (_, true) => 0.7,
                    _ if operation.depth() == 0 => 0.1,
                    _ => 0.02,
                };
                let plainness = if entry.lead.is_none() { 1.0 } else { 0.1 };
                let uses = self.counters.of((Event::ReadBack, &newest, entry.step.operation));
                (at, bearing * plainness * pull::of(entry.closeness) / (1.0 + uses).sqrt())
            };
            let is_a_read = |(_, it): &(usize, &crate::explore::corpus::CorpusEntry)| {
                it.is_success
                    && !it.is_a_file
                    && it.step.method == "GET"
                    && self.catalog()[it.step.operation].is_read
                    && !asked.contains(&it.step.operation)
            };
            let weights =
                Vec::from_iter(self.corpus.entries.iter().enumerate().filter(is_a_read).map(weight));
            let Some(at) = self.choose(&weights) else { return };

            let mut step = self.corpus.entries[at].step.clone();
            asked.insert(step.operation);
            self.counters.add((Event::ReadBack, &newest, step.operation));
            if self.record(step.operation).callers.get(&caller).is_none_or(|(passed, _)| *passed > 0)
                && step.cookies().is_empty()
            {
                step.caller = caller;
            }
            let step = self.bound(
                step,
                &RequestOptions { focus: focus.to_vec(), keeps: true, ..RequestOptions::default() },
            );
            step.and_then(|step| self.send_mutated(step, Some("")));
        }
    }

    /// Begins with a new resource, a known one or a kept sequence, and appends writes in orders not yet tried.
    pub(in crate::explore) fn extend_a_sequence(&mut self) -> Option<()> {
        let users = Vec::from_iter(self.settings.users());
        let first = self.rng.choice(users.clone()).unwrap_or_default();
        let mut sequence = Sequence { focus: self.first_resources(first)?, ..Sequence::default() };
        let root =
            sequence.focus.last().map(|it| &self.resources[*it]).filter(|it| !it.seen_by.contains(&first));
        let own = root.map_or(first, |it| it.owner);
        // Where resources are private, other users only get refusals.
        let (welcome, unwelcome) =
            (self.counters.of((Event::Stranger, true)), self.counters.of((Event::Stranger, false)));
        let is_shared = self.rng.f64() < (0.15 + (welcome + 1.0) / (welcome + unwelcome + 1.0)).min(0.7);
        // What was read before a write may be cached.
        let reads = self.rng.usize(0..2);
        self.read_back(&sequence.focus, own, reads);

        for _ in 0..self.rng.usize(APPENDED_STEPS) {
            let weights =
                Vec::from_iter(self.writes().into_iter().map(|it| (it, self.promise(it, &sequence))));
            let Some(operation) = self.choose(&weights) else { break };
            self.counters.add((sequence.done.last(), operation));
            self.counters.add((&sequence.done[sequence.done.len().saturating_sub(2)..], operation));

            let caller = if is_shared { self.rng.choice(users.clone()).unwrap_or(own) } else { own };
            let Some(outcome) = self.append(operation, caller, &sequence) else { continue };
            if outcome.step.caller != own {
                self.counters.add((Event::Stranger, !matches!(outcome.status, 403 | 404)));
            }
            if outcome.is_success() {
                self.go_on_from(outcome, &mut sequence);
            } else {
                // Another stage to go to may yet be taken.
                let stage = Self::last_in_path(&outcome.step, &outcome.named)
                    .and_then(|it| self.resources[it].stage.as_ref());
                if stage.and_then(|stage| self.stages_in(&outcome.step, stage)).is_none() {
                    sequence.refused.insert(operation);
                }
                sequence.block(outcome, 0);
            }
        }
        self.read_back(&sequence.focus, own, 3);
        Some(())
    }

    fn writes(&self) -> Vec<OperationId> {
        let is_open = |id: &OperationId| {
            let is_used = self.records.get(id).is_some_and(|it| it.sent > 0);
            !self.catalog()[*id].is_read && !self.catalog()[*id].is_guess && is_used && self.may_ask(*id)
        };
        self.catalog().ids().filter(is_open).collect()
    }

    fn first_resources(&mut self, caller: Caller) -> Option<Vec<ResourceId>> {
        let is_a_write = |it: &crate::explore::corpus::CorpusEntry| {
            !self.catalog()[it.step.operation].is_read && !it.named.is_empty()
        };
        let entries =
            self.corpus.entries.iter().enumerate().filter(|(_, it)| is_a_write(it) && it.lead.is_none());
        let weights = entries
            .map(|(at, it)| (at, pull::of(it.closeness) / self.corpus.count(it.step.operation) as f64));
        let Some(at) = self.choose(&Vec::from_iter(weights)) else { return Some(Vec::new()) };
        let (id, step) = (self.corpus.entries[at].id, self.corpus.entries[at].step.clone());
        let root = self.rng.choice(&self.corpus.entries[at].named)?.1;
        let kind = self.resources[root].kind.clone();

        let root = match self.rng.u8(0..10) {
            0..2 if self.resources[root].is_own => {
                let (mut script, dropped) = (self.script_of(&[root], id), self.rng.usize(1..LONGEST_REPLAY));
                if let Some(dropped) = script.keys().nth(dropped).copied().filter(|it| {
                    *it != id && self.session.log.suppliers(id, &step).iter().all(|own| own != it)
                }) {
                    script.remove(&dropped);
                }
                let (earlier, last) = self.replay(&script)?;
                return Some(
                    earlier.iter().chain(&self.send(last)).flat_map(StepResult::resources).collect(),
                );
            }
            0..7 => self.make(&kind, caller, &[]),
            _ => None,
        };
        let root = root.or_else(|| self.rng.choice(Vec::from_iter(self.resources.alive(&kind))))?;
        let belongs =
            |it: &ResourceId| self.resources[*it].related.contains(&root) && !self.resources[*it].is_gone;
        let belongings = (0..self.resources.all.len()).filter(belongs).take(4);
        Some(belongings.chain(self.resources[root].related.iter().copied()).chain([root]).collect())
    }

    /// How likely a write is to lead somewhere next.
    fn promise(&self, id: OperationId, sequence: &Sequence) -> f64 {
        let (operation, record) = (&self.catalog()[id], &self.records[&id]);
        let entries = self.corpus.entries.iter().filter(|it| it.step.operation == id);
        let kinds =
            BTreeSet::from_iter(entries.flat_map(|it| &it.named).map(|(_, it)| &self.resources[*it].kind));
        let in_focus =
            |kind: &str| sequence.focus.iter().map(|it| &self.resources[*it]).rfind(|it| it.kind == kind);
        let subject = operation.kinds_in_path().pop().map(|kind| in_focus(&kind));
        let bearing = match subject {
            Some(Some(subject)) if subject.is_gone => 0.15,
            // A write that a stage has always refused is still worth a try, but less.
            Some(Some(subject)) => subject
                .stage
                .as_ref()
                .and_then(|it| record.stages.get(it))
                .map_or(1.5, |it| if it.0 > 0 { 1.2 } else { 0.4 }),
            None if kinds.iter().any(|kind| in_focus(kind).is_some()) => 1.0,
            // A cart or a profile has no id, and is a part of every sequence.
            None if kinds.is_empty() && !operation.may_create() => 0.2,
            _ => 0.06,
        };

        let last = sequence.done.last().copied();
        let novelty = 1.0
            + self.counters.of((last.as_ref(), id)) / 4.0
            + self.counters.of((&sequence.done[sequence.done.len().saturating_sub(2)..], id));
        let is_early_end = operation.is_delete() && sequence.done.len() < 3;
        let is_choosy =
            record.stages.values().any(|it| it.1 > 0) || self.counters.of((Event::Blocked, id)) > 0.0;
        let factors = [
            (sequence.refused.contains(&id), 0.0),
            (last.is_some_and(|last| self.flows.contains(&(last, id))), 2.0),
            (sequence.done.contains(&id) && record.stages.values().filter(|it| it.0 > 0).count() < 2, 0.4),
            (is_early_end, 0.3),
            (self.catalog().is_beside_the_contract(id), 0.2),
            (is_choosy, 2.0),
            (record.successes == 0 && record.sent > 30, 0.1),
        ];
        let factor = factors.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product::<f64>();
        bearing * factor * pull::of(record.closeness).sqrt() / novelty.sqrt()
    }

    fn append(&mut self, operation: OperationId, caller: Caller, sequence: &Sequence) -> Option<StepResult> {
        let mut focus = sequence.focus.clone();
        if self.rng.u8(0..5) == 0 {
            self.rng.shuffle(&mut focus);
        }
        let mut options = RequestOptions {
            caller: Some(caller),
            focus,
            optional: [0.0, 0.3, 0.7][self.rng.usize(0..3)],
            ..RequestOptions::default()
        };
        options.mutates = self.rng.u8(0..3) == 0;
        let outcome = self.ask(operation, &options)?;

        // What one user may not do twice, or to its own, another may. Another choice may suit the stage.
        let has_choices = outcome
            .step
            .slots()
            .iter()
            .any(|it| matches!(it.value, Value::Given(_)) && it.location == Location::Body);
        let owner = Self::last_in_path(&outcome.step, &outcome.named).map(|it| self.resources[it].owner);
        let others = owner.into_iter().chain(self.settings.users().filter(|_| outcome.status != 404));
        let other = others
            .into_iter()
            .find(|it| *it != outcome.step.caller)
            .filter(|_| outcome.status == 403 || self.rng.bool());
        if matches!(outcome.status, 403 | 404 | 409 | 422) && (other.is_some() || has_choices) {
            return self.ask(
                operation,
                &RequestOptions { caller: other.or(options.caller), mutates: false, ..options },
            );
        }
        Some(outcome)
    }

    fn go_on_from(&mut self, mut outcome: StepResult, sequence: &mut Sequence) {
        let (operation, caller) = (outcome.step.operation, outcome.step.caller);
        sequence.add(&outcome);
        let reads = match outcome.run.diverges || outcome.is_new_near_the_change {
            true => READS_AFTER_A_NEW_WAY / 2,
            false => usize::from(self.rng.f64() < 0.3 + outcome.closeness / 2.0),
        };
        self.read_back(&sequence.focus, caller, reads);

        // What one write makes possible for another is where most rules of a service lie.
        for (step, retries) in std::mem::take(&mut sequence.blocked) {
            let named = self.resources.named_by(&step, self.catalog());
            let is_touched = |it: ResourceId| {
                outcome.resources().iter().any(|own| *own == it || self.resources[*own].related.contains(&it))
            };
            if step.operation == operation || !named.iter().any(|(_, it)| is_touched(*it)) {
                sequence.blocked.push((step, retries));
                continue;
            }
            match self.send(step) {
                Some(again) if again.is_success() => {
                    sequence.add(&again);
                    self.read_back(&sequence.focus, caller, 2);
                }
                Some(again) => sequence.block(again, retries + 1),
                None => {}
            }
        }

        // A late stage lies behind all the earlier ones.
        let stage = Self::last_in_path(&outcome.step, &outcome.named)
            .and_then(|it| self.resources[it].stage.as_ref());
        if stage.and_then(|stage| self.stages_in(&outcome.step, stage)).is_some() {
            let options = RequestOptions {
                caller: Some(caller),
                focus: outcome.resources(),
                ..RequestOptions::default()
            };
            for _ in 0..self.rng.usize(..LONGEST_REPLAY) {
                if let Some(outcome) = self.ask(operation, &options).filter(StepResult::is_success) {
                    sequence.add(&outcome);
                }
            }
            return;
        }

        // What is made again as it was may meet what its first life left behind.
        let deleted = Self::last_in_path(&outcome.step, &outcome.named).map(|it| &self.resources[it]);
        if let Some(maker) =
            deleted.filter(|it| it.is_own && it.is_gone && it.history.len() > 2).map(|it| it.history[0])
        {
            if let Some(again) =
                self.send(self.session.log[maker].step.clone()).filter(StepResult::is_success)
            {
                sequence.add(&again);
                self.read_back(&again.resources(), caller, 3);
            }
            return;
        }

        // The same again may reach a limit, as when all copies are lent or a list outgrows its page.
        let is_endless = self.counters.of((Event::Endless, operation));
        let chance = if self.counters.of((Event::Blocked, operation)) > 0.0 { 0.7 } else { 0.25 };
        if self.rng.f64() > chance / (1.0 + is_endless) {
            return;
        }
        let words = self.dictionary.words_for(operation, outcome.closeness, &outcome.words);
        let limits =
            words.of(Role::Number).filter_map(|(it, weight)| Some((it.parse::<usize>().ok()?, weight)));
        let limits = Vec::from_iter(
            limits.filter(|(it, _)| (2..MOST_REPEATS_OF_A_STEP).contains(it)).chain([(3, 1.0)]),
        );
        let varies = self.rng.bool();
        for _ in 0..self.choose(&limits).unwrap_or(1) {
            let script = Script::from([(outcome.id, outcome.step.clone())]);
            let again = if varies && !self.catalog()[operation].is_delete() {
                self.ask(
                    operation,
                    &RequestOptions {
                        caller: Some(caller),
                        focus: outcome.named.iter().take(1).map(|(_, it)| *it).collect(),
                        optional: 0.5,
                        ventures: true,
                        ..RequestOptions::default()
                    },
                )
            } else {
                self.session.log.renewed(&script, StepId(UNSENT)).pop().and_then(|step| self.send(step))
            };
            let Some(again) = again else { return };
            if !again.is_success() {
                self.counters.add((Event::Blocked, operation));
                return sequence.block(again, 0);
            }
            sequence.add(&again);
            outcome = again;
        }
        self.counters.add((Event::Endless, operation));
        self.read_back(&sequence.focus, caller, 2);
    }
}

impl Sequence {
    fn add(&mut self, outcome: &StepResult) {
        for resource in outcome.resources() {
            if !self.focus.contains(&resource) {
                self.focus.push(resource);
            }
        }
        self.done.push(outcome.step.operation);
        self.refused.clear();
    }

    /// Keeps a step that was refused for the state of things, it seems.
    fn block(&mut self, outcome: StepResult, retries: usize) {
        if matches!(outcome.status, 400 | 409 | 422 | 423)
            && !outcome.named.is_empty()
            && retries < MOST_BLOCKED
        {
            self.blocked.retain(|(it, _)| it.operation != outcome.step.operation);
            self.blocked.push((outcome.step, retries));
            self.blocked.drain(..self.blocked.len().saturating_sub(MOST_BLOCKED));
        }
    }
}
