//! Writing: getting each operation through, then each of its slots probed, as each caller, and again and again.

use std::collections::BTreeSet;

use super::compose::Wish;
use super::probes::{Origin, Probe, Rank};
use super::reads::Errand;
use super::slots::Form;
use super::walker::{Outcome, Walker};

const ROUNDS_TO_GET_THROUGH: usize = 10;
const USUAL_REPEATS: usize = 4;
const MOST_REPEATS: f64 = 12.0;

impl Walker<'_, '_, '_> {
    /// The writes, with what makes a resource before what needs or deletes one.
    pub fn writes(&self) -> Vec<usize> {
        let mut writes = self.catalog.open(|target| !target.is_read);
        writes.sort_by_key(|at| {
            let target = &self.catalog.targets[*at];
            (
                target.is_delete(),
                target.slots.iter().filter(|it| it.is_required && it.refers_to.is_some()).count(),
            )
        });
        writes
    }

    /// Creates what it can, and then has the session find out whether a fresh start undoes that.
    pub fn create_and_restart(&mut self) {
        for round in 0..3 {
            for index in self.writes().into_iter().filter(|at| self.catalog.targets[*at].may_create()) {
                let wish = Wish { optional: f64::from(round % 2), creates: true, ..Wish::default() };
                if self.lore[index].successes() == 0
                    && let Some(outcome) = self.ask(index, &wish).filter(Outcome::got_through)
                {
                    self.read_back(&outcome);
                }
            }
        }
        self.checkpoint();
    }

    pub fn get_through(&mut self) {
        for round in 0..ROUNDS_TO_GET_THROUGH {
            for index in self.writes() {
                if self.lore[index].successes() > 0 {
                    continue;
                }
                if !self.begin_episode() {
                    return;
                }
                let optional = [0.0, 0.0, 1.0, 0.0, 0.5][round % 5];
                let target = &self.catalog.targets[index];
                let (anew, creates) =
                    (target.is_delete() || round % 2 == 1, target.may_create() && round % 2 == 0);
                let wish = Wish { optional, anew, creates, ventures: round > 4, ..Wish::default() };
                let Some(outcome) = self.ask(index, &wish).filter(Outcome::got_through) else { continue };
                self.read_back(&outcome);
                if optional > 0.0 {
                    self.learn_what_is_needed(&outcome);
                }
            }
        }
    }

    /// It got through only with optional slots, so the contract may have failed to require one.
    fn learn_what_is_needed(&mut self, outcome: &Outcome) {
        let index = outcome.request.step.target;
        let slots = &self.catalog.targets[index].slots;
        if self
            .ask(index, &Wish { anew: true, ..Wish::default() })
            .is_some_and(|plain| matches!(plain.status, 400 | 422))
        {
            self.lore[index]
                .needed
                .extend(outcome.request.step.inputs.keys().filter(|at| !slots[**at].is_required));
        }
    }

    /// Asks each write again and again, and as others, of what one user made.
    pub fn repeat_and_intrude(&mut self) {
        let named = self.hints.numbers.iter().filter(|it| it.fract() == 0.0 && **it <= MOST_REPEATS);
        let repeats = named.map(|count| *count as usize + 2).fold(USUAL_REPEATS, usize::max);
        for index in self.catalog.heaviest_first(self.writes()) {
            for caller in (0..self.settings.callers.len()).rev() {
                if !self.begin_episode() {
                    return;
                }
                let other =
                    self.people().find(|other| *other != caller && self.lore[index].lets_through(*other));
                let wish = Wish {
                    caller: other.or(self.people().find(|other| *other != caller)),
                    anew: true,
                    ..Wish::default()
                };
                let Some(mut request) = self.compose(index, &wish) else { continue };
                request.step.caller = caller;
                self.send(request).into_iter().for_each(|outcome| self.read_back(&outcome));
            }

            if !self.begin_episode() {
                return;
            }
            let first = (0..3).find_map(|_| {
                self.ask(index, &Wish { anew: true, ..Wish::default() }).filter(Outcome::got_through)
            });
            let Some(first) = first else { continue };
            for _ in 0..repeats {
                if !self.send(first.request.clone()).is_some_and(|again| again.got_through()) {
                    break;
                }
            }
            self.read_back(&first);
            self.overwrite_open_objects(&first);
        }
    }

    /// Two writes of an object whose members the contract leaves open show what becomes of the first one's.
    fn overwrite_open_objects(&mut self, first: &Outcome) {
        let step = &first.request.step;
        let target = &self.catalog.targets[step.target];
        let bags = (0..target.slots.len()).filter(|at| target.slots[*at].form == Form::Bag);
        let probes = Vec::from_iter(bags.map(|at| (at, Probe::From(Origin::Fresh))));
        if probes.is_empty() || target.operation.method == "POST" {
            return;
        }
        let wish = Wish { caller: Some(step.caller), probes, ..Wish::default() };
        for _ in 0..2 {
            let Some(mut request) = self.compose(step.target, &wish) else { return };
            let in_path = step.inputs.iter().filter(|(at, _)| target.slots[**at].is_in_path());
            request.step.inputs.extend(in_path.map(|(at, given)| (*at, given.clone())));
            request
                .named
                .extend(first.request.named.iter().filter(|(at, _)| target.slots[**at].is_in_path()));
            self.send(request).into_iter().for_each(|outcome| self.read_back(&outcome));
        }
    }

    pub fn probe_writes(&mut self) {
        let mut errands = Vec::new();
        for target in self.writes() {
            for (at, probes) in self.probes(target).into_iter().enumerate() {
                errands.extend(
                    probes.0.into_iter().map(|(rank, probe)| Errand::new(target, rank, vec![(at, probe)])),
                );
            }
        }
        for Errand { target, rank, probes, .. } in self.in_order(errands) {
            let should_get_through = rank <= Rank::Plain && self.lore[target].successes() > 0;
            let is_refusal =
                matches!(probes[0].1, Probe::Omitted | Probe::Unknown | Probe::Deleted | Probe::Raw(_));
            for attempt in 0..if should_get_through { 3 } else { 2 } {
                if !self.begin_episode() {
                    return;
                }
                let mut wish = Wish { probes: probes.clone(), anew: attempt > 0, ..Wish::default() };
                self.fill_before_clearing(target, &mut wish);
                let Some(outcome) = self.ask(target, &wish) else { break };
                if outcome.got_through() && (rank <= Rank::Edge || outcome.is_novel) {
                    self.read_back(&outcome);
                }
                // What is refused for the state of a resource has not shown what becomes of the value.
                let is_for_state = match outcome.status {
                    400 | 422 => should_get_through && attempt == 0 && outcome.mentioned.is_empty(),
                    status => matches!(status, 403 | 404 | 409 | 410 | 412 | 423) && !is_refusal,
                };
                if !is_for_state || outcome.request.named.is_empty() || self.lore[target].successes() == 0 {
                    break;
                }
                self.refusals.extend(outcome.request.named.values().map(|resource| (target, *resource)));
            }
        }
    }

    /// An update that clears a field shows nothing on a resource which lacks it.
    fn fill_before_clearing(&mut self, index: usize, wish: &mut Wish) {
        let (target, (at, probe)) = (&self.catalog.targets[index], &wish.probes[0]);
        let clears =
            matches!(probe, Probe::Literal(value) if ["null", "\"\"", "[]"].contains(&value.as_str()));
        if !clears || target.slots[*at].is_required || target.own_slot().is_none() {
            return;
        }
        let filling = Wish { probes: vec![(*at, Probe::Usual)], ..wish.clone() };
        if let Some(Outcome { request, .. }) = self.ask(index, &filling).filter(Outcome::got_through) {
            (wish.circle, wish.caller) = (request.named.into_values().collect(), Some(request.step.caller));
        }
    }

    /// Seeded resources are often in states that take many steps to reach. Each state gets every write that
    /// takes it, before anything else can disturb it.
    pub fn act_on_each_state(&mut self) {
        let mut states = BTreeSet::new();
        let is_first = |at: &usize| {
            let resource = &self.world.resources[*at];
            resource
                .stage
                .as_ref()
                .is_some_and(|stage| states.insert((&resource.kind, stage, &resource.seen_by)))
        };
        let examples = Vec::from_iter((0..self.world.resources.len()).filter(is_first));
        for resource in examples {
            let mut writes = self.writes();
            self.rng.shuffle(&mut writes);
            let mut writes = self.catalog.heaviest_first(writes);
            if !self.begin_episode() {
                return;
            }
            // An edit leaves it at its stage, and shows each caller something else.
            writes.sort_by_key(|at| self.catalog.targets[*at].own_slot().is_none());
            for index in writes {
                let target = &self.catalog.targets[index];
                if target.is_delete()
                    || target.kind_in_path() != self.world.resources.get(resource).map(|it| &*it.kind)
                {
                    continue;
                }
                let callers = self.world.resources[resource].seen_by.iter().rev().copied().map(Some);
                for caller in if target.own_slot().is_some() { callers.collect() } else { vec![None] } {
                    let wish = Wish { caller, circle: vec![resource], ..Wish::default() };
                    self.ask(index, &wish).into_iter().for_each(|outcome| self.read_back(&outcome));
                }
            }
        }
    }

    /// Reads what a write was about, alone if it can be read so.
    pub fn read_back(&mut self, outcome: &Outcome) {
        let step = &outcome.request.step;
        let written = &self.catalog.targets[step.target];
        let circle = Vec::from_iter(outcome.request.named.values().copied().chain(outcome.subject));
        // What is added to a resource may change that too.
        let within =
            written.kind_in_path().filter(|kind| written.own_slot().is_none() && *kind != written.kind);
        for kind in [&*written.kind].into_iter().chain(within).filter(|_| outcome.got_through()) {
            let mut reads = self.catalog.open(|target| target.is_read && target.kind == kind);
            reads.sort_by_key(|at| self.catalog.targets[*at].is_list);
            if let Some(read) = reads.first() {
                let caller = Some(step.caller).filter(|caller| !self.lore[*read].shuts_out(*caller));
                self.ask(*read, &Wish { caller, circle: circle.clone(), ..Wish::default() });
            }
        }
    }
}
