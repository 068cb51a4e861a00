//! Following a resource through its life: writes on it and on what belongs to it, in orders not yet tried.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::Target;
use super::compose::{Request, Wish};
use super::probes::{Probe, Rank};
use super::walker::{Outcome, Walker};

const WRITES: std::ops::RangeInclusive<usize> = 6..=12;
const WRITES_AFTER_THE_END: usize = 2;
const READS_AFTER_A_DELETE: usize = 2;
const MOST_BELONGINGS: usize = 6;
const NEAR_THE_DIFF: f64 = 3.5;
const READS_AT_THE_END: usize = 2;
/// How often a write is sent again to reach the limit that it may have.
const REPEATS: usize = 3;
const MOST_ENDLESS_RUNS: u32 = 3;
const MOST_BLOCKED: usize = 3;
const MOST_RETRIES: usize = 4;

/// How often each write was tried after the last two that got through.
type Tried = BTreeMap<(Option<usize>, Option<usize>, usize), u32>;

/// One life.
#[derive(Default)]
pub(super) struct Life {
    /// The resources that it is about, the newest last.
    pub circle: Vec<usize>,
    /// The writes that got through.
    pub history: Vec<usize>,
    /// The writes that were refused since, which would only be refused again.
    refused: BTreeSet<usize>,
    /// The requests for which a later write may clear the way, the latest last.
    blocked: Vec<Blocked>,
    caller: usize,
    /// The resource with which it began.
    root: Option<usize>,
}

struct Blocked {
    request: Request,
    retries: usize,
}

impl Life {
    /// Takes in a write that got through.
    fn add(&mut self, outcome: &Outcome) {
        for resource in outcome.request.named.values().chain(&outcome.made).chain(&outcome.subject) {
            if !self.circle.contains(resource) {
                self.circle.push(*resource);
            }
        }
        self.history.push(outcome.request.step.target);
        self.refused.clear();
    }

    fn keep_if_blocked(&mut self, outcome: Outcome, retries: usize) {
        if outcome.is_blocked() && retries < MOST_RETRIES {
            self.blocked.retain(|other| other.request.step.target != outcome.request.step.target);
            self.blocked.push(Blocked { request: outcome.request, retries });
            self.blocked.drain(..self.blocked.len().saturating_sub(MOST_BLOCKED));
        }
    }
}

impl Walker<'_, '_, '_> {
    pub fn live(&mut self) {
        let mut tried = Tried::new();
        self.keep_at(|walker| _ = walker.one_life(&mut tried));
    }

    /// Gives a resource all that can belong to it, deletes it, and makes it again, to see what stayed behind.
    pub fn delete_and_remake(&mut self) {
        let deletes = self.catalog.open(|target| target.is_delete() && target.own_slot().is_some());
        for delete in self.catalog.heaviest_first(deletes) {
            if !self.begin_episode() {
                return;
            }
            self.remake(delete);
        }
    }

    fn remake(&mut self, delete: usize) -> Option<()> {
        let (catalog, kind) = (self.catalog, &self.catalog.targets[delete].kind);
        let is_within =
            |target: &Target<'_>| target.own_slot().is_none() && target.kind_in_path() == Some(kind);
        let maker = catalog
            .open(Target::may_create)
            .into_iter()
            .find(|at| self.lore[*at].makes.contains(kind) && catalog.targets[*at].kind == *kind)?;
        let made = (0..3).find_map(|_| {
            self.ask(maker, &Wish { creates: true, ..Wish::default() }).filter(Outcome::got_through)
        })?;
        let about = |made: &Outcome| {
            let circle = made.request.named.values().copied().chain(made.subject).collect();
            Wish { circle, ..Wish::default() }
        };
        for part in catalog.open(|target| target.may_create() && is_within(target)) {
            (0..2).find_map(|_| self.ask(part, &about(&made)).filter(Outcome::got_through));
        }
        self.ask(delete, &about(&made)).filter(Outcome::got_through)?;

        let life = Life {
            circle: about(&made).circle,
            history: vec![delete],
            caller: made.request.step.caller,
            ..Life::default()
        };
        self.look(&life, life.caller, READS_AFTER_A_DELETE);
        let again = self.send(made.request).filter(Outcome::got_through)?;
        catalog
            .open(|target| target.is_read && is_within(target))
            .into_iter()
            .for_each(|read| _ = self.ask(read, &about(&again)));
        Some(())
    }

    fn one_life(&mut self, tried: &mut Tried) -> Option<()> {
        let mut life = Life { caller: self.rng.usize(self.people()), ..Life::default() };
        let is_shared = self.rng.u8(0..3) > 0;
        self.begin_life(&mut life)?;

        let mut writes_left = self.rng.usize(WRITES);
        while writes_left > 0 {
            let has_ended = life.root.is_some_and(|root| self.world.resources[root].is_gone);
            writes_left = if has_ended { writes_left.min(WRITES_AFTER_THE_END) } else { writes_left } - 1;
            let context =
                |index| (life.history.iter().rev().nth(1).copied(), life.history.last().copied(), index);
            let novelty = |index| 1.0 / (1.0 + f64::from(tried.get(&context(index)).copied().unwrap_or(0)));
            let writes = self.writes().into_iter().filter(|index| !life.refused.contains(index));
            let is_fresh = |index: usize| !life.history.contains(&index);
            let urge = |index: usize| match self.catalog.targets[index].weight {
                // What the diff is about is worth trying at each stage that the others bring about.
                weight if weight > NEAR_THE_DIFF && life.history.last() != Some(&index) => 3.0,
                // The team's own routes and tests know which write opens the way for which.
                _ if life.history.last().is_some_and(|last| self.catalog.flows.contains(&(*last, index))) => {
                    2.0
                }
                _ if is_fresh(index) => 1.0,
                _ => 0.4,
            };
            let weighted = Vec::from_iter(
                writes.map(|index| (index, self.promise(index, &life) * novelty(index).sqrt() * urge(index))),
            );
            let Some(index) = self.choose(&weighted) else { break };
            *tried.entry(context(index)).or_default() += 1;

            let caller = if is_shared { self.rng.usize(self.people()) } else { life.caller };
            let wish = self.wish(index, &life, caller);
            let mut outcome = self.ask(index, &wish);
            // What one user may not do twice, or to its own, another may.
            let refused =
                outcome.as_ref().filter(|it| is_shared && matches!(it.status, 403 | 404 | 409 | 422));
            let other = refused.and_then(|refused| {
                self.people()
                    .find(|it| *it != refused.request.step.caller && !self.lore[index].shuts_out(*it))
            });
            if other.is_some() {
                outcome = self.ask(index, &Wish { caller: other, ..wish });
            }
            match outcome {
                Some(outcome) if outcome.got_through() => {
                    life.add(&outcome);
                    let reads = self.catalog.targets[index].weight - 1.0;
                    self.look(&life, outcome.request.step.caller, (reads / 2.0).round() as usize);
                    if !outcome.request.named.is_empty() {
                        self.retry_the_blocked(&mut life);
                    }
                    self.exhaust(&mut life, outcome);
                }
                outcome => {
                    life.refused.insert(index);
                    outcome.into_iter().for_each(|outcome| life.keep_if_blocked(outcome, 0));
                }
            }
        }
        self.look_at_each_kind(&life);
        self.look(&life, life.caller, READS_AT_THE_END);
        Some(())
    }

    /// What one write makes possible for another is where most rules of a service lie.
    fn retry_the_blocked(&mut self, life: &mut Life) {
        for Blocked { request, retries } in std::mem::take(&mut life.blocked) {
            let is_gone = |at: &usize| self.world.resources[*at].is_gone;
            if request.named.values().any(is_gone) || life.history.last() == Some(&request.step.target) {
                continue;
            }
            match self.send(request) {
                Some(outcome) if outcome.got_through() => {
                    life.add(&outcome);
                    self.look_at_each_kind(life);
                }
                outcome => outcome.into_iter().for_each(|outcome| life.keep_if_blocked(outcome, retries + 1)),
            }
        }
    }

    /// Makes the same again until that is refused, as when all copies are lent or a seat is taken.
    fn exhaust(&mut self, life: &mut Life, mut outcome: Outcome) -> Option<()> {
        let index = outcome.request.step.target;
        let lore = &self.lore[index];
        if !lore.is_choosy || lore.endless_runs >= MOST_ENDLESS_RUNS || outcome.made.is_empty() {
            return None;
        }
        for _ in 0..REPEATS {
            outcome = self.send(outcome.request)?;
            if !outcome.got_through() {
                self.lore[index].endless_runs = 0;
                life.keep_if_blocked(outcome, 0);
                return None;
            }
            life.add(&outcome);
        }
        self.lore[index].endless_runs += 1;
        Some(())
    }

    /// Starts from a resource that some write takes, and with what that resource belongs to.
    fn begin_life(&mut self, life: &mut Life) -> Option<()> {
        let catalog = self.catalog;
        let weighted = Vec::from_iter(
            self.writes().into_iter().map(|index| (index, catalog.targets[index].weight.powi(2))),
        );
        let target = &catalog.targets[self.choose(&weighted)?];
        let kinds = Vec::from_iter(target.slots.iter().filter_map(|slot| slot.refers_to.as_deref()));
        let Some(kind) = self.rng.choice(kinds) else { return Some(()) };

        let known = Vec::from_iter(self.world.alive(kind));
        let made = (self.rng.u8(0..3) > 0).then(|| self.make(kind, life.caller, &[])).flatten();
        let root = made.or_else(|| self.rng.choice(known))?;
        life.root = Some(root);
        life.circle = self.world.resources.get(root)?.related.iter().copied().chain([root]).collect();
        let belongs = |at: &usize| {
            self.world.resources[*at].related.contains(&root) && !self.world.resources[*at].is_gone
        };
        life.circle.splice(..0, (0..self.world.resources.len()).filter(belongs).take(MOST_BELONGINGS));
        // What was read before a write may be cached.
        self.look(life, life.caller, 1);
        Some(())
    }

    /// How likely a write is to lead somewhere in this life.
    fn promise(&self, index: usize, life: &Life) -> f64 {
        let (target, lore) = (&self.catalog.targets[index], &self.lore[index]);
        let mut kinds = target.slots.iter().filter_map(|slot| slot.refers_to.as_ref()).peekable();
        let bearing = match (kinds.peek().is_some(), self.takes_from(target, life)) {
            (_, true) => 1.0,
            // A cart or a profile has no id, and is a part of every life.
            (false, _) if lore.makes.iter().all(|kind| *kind != target.kind) => 0.15,
            _ => 0.05,
        };
        let is_of_the_root = life.root.is_some_and(|root| self.world.resources[root].kind == target.kind);
        let ends_it = target.is_delete() && life.history.len() < 4 && is_of_the_root;
        let has_gone = life.circle.last().is_some_and(|last| self.world.resources[*last].is_gone);
        let rarity = 1.0 / (1.0 + lore.successes() as f64).sqrt().sqrt();
        let hope = if lore.successes() == 0 && lore.count(|_, _| true) > 60 { 0.1 } else { 1.0 };
        target.weight
            * bearing
            * rarity
            * hope
            * self.timeliness(index, life)
            * if lore.is_choosy { 2.0 } else { 1.0 }
            * if ends_it || (has_gone && target.is_delete()) { 0.25 } else { 1.0 }
    }

    /// Low for a write that its resource's stage refuses, and high for one that leads where a blocked one must go.
    fn timeliness(&self, index: usize, life: &Life) -> f64 {
        let (kind, lore) = (self.catalog.targets[index].kind_in_path(), &self.lore[index]);
        let mut circle = life.circle.iter().rev().map(|at| &self.world.resources[*at]);
        let clears_the_way = |Blocked { request, .. }: &Blocked| {
            let (other, stage) = (request.step.target, self.stage(request));
            self.catalog.targets[other].kind_in_path() == kind
                && !self.lore[other].takes(stage.as_deref())
                && lore.leads_to.iter().any(|stage| self.lore[other].takes(Some(stage)))
        };
        match circle.find(|it| Some(&*it.kind) == kind) {
            Some(subject) if !lore.takes(subject.stage.as_deref()) => 0.4,
            _ if life.blocked.iter().any(clears_the_way) => 5.0,
            _ => 1.0,
        }
    }

    /// Whether the circle has the resource that an operation is most about.
    pub fn takes_from(&self, target: &Target<'_>, life: &Life) -> bool {
        let has = |kind: &String| life.circle.iter().any(|known| self.world.resources[*known].kind == *kind);
        match target.last_in_path() {
            Some(last) => target.slots[last].refers_to.as_ref().is_some_and(has),
            None => target.slots.iter().filter_map(|slot| slot.refers_to.as_ref()).any(has),
        }
    }

    fn wish(&mut self, index: usize, life: &Life, caller: usize) -> Wish {
        let mut circle = life.circle.clone();
        if self.rng.u8(0..5) == 0 {
            self.rng.shuffle(&mut circle);
        }
        let mut probes = Vec::new();
        if self.rng.u8(0..3) == 0 {
            let all = self
                .probes(index)
                .into_iter()
                .enumerate()
                .flat_map(|(at, it)| it.0.into_iter().map(move |it| (at, it)));
            let telling =
                all.filter(|(_, (rank, probe))| *rank <= Rank::Plain && !matches!(probe, Probe::Known(_)));
            probes.extend(self.rng.choice(Vec::from_iter(telling.map(|(at, (_, probe))| (at, probe)))));
        }
        let caller = Some(caller).filter(|caller| !self.lore[index].shuts_out(*caller));
        let optional = [0.0, 0.3, 0.7][self.rng.usize(0..3)];
        Wish { caller, circle, probes, optional, ventures: self.rng.u8(0..12) == 0, ..Wish::default() }
    }
}
