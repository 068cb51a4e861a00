//! Following a resource through its life: writes on it and on what belongs to it, in orders not yet tried.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog::Target;
use super::compose::Wish;
use super::fresh::{Domain, number};
use super::nouns::has_word;
use super::probes::{Probe, Rank};
use super::slots::Form;
use super::walker::{Outcome, Walker};

const WRITES: std::ops::RangeInclusive<usize> = 7..=14;
const READS_AFTER_A_DELETE: usize = 2;
const MOST_BELONGINGS: usize = 6;
const NEAR_THE_DIFF: f64 = 3.5;
const READS_AT_THE_END: usize = 4;
/// Episodes in a row that send nothing, before it is taken that none will.
const IDLE_EPISODES: usize = 50;

/// How often each write was tried after the last two that got through.
type Tried = BTreeMap<(Option<usize>, Option<usize>, usize), u32>;

/// One life.
#[derive(Default)]
struct Life {
    /// The resources that it is about, the newest last.
    circle: Vec<usize>,
    /// The writes that got through.
    history: Vec<usize>,
    /// The writes that were refused since, which would only be refused again.
    refused: BTreeSet<usize>,
    caller: usize,
    /// That of the resource with which it began.
    kind: String,
}

impl Walker<'_, '_> {
    pub fn live(&mut self) {
        let (mut tried, mut idle) = (Tried::new(), 0);
        while idle < IDLE_EPISODES && self.begin_episode() {
            let before = self.sent;
            self.one_life(&mut tried);
            idle = if self.sent == before { idle + 1 } else { 0 };
        }
    }

    /// Gives a resource all that can belong to it, deletes it, and makes it again, to see what stayed behind.
    pub fn delete_and_remake(&mut self) {
        let mut deletes = self.catalog.open(|target| target.is_delete() && target.own_slot().is_some());
        deletes.sort_by(|a, b| self.catalog.targets[*b].weight.total_cmp(&self.catalog.targets[*a].weight));
        for delete in deletes {
            if !self.begin_episode() {
                return;
            }
            self.remake(delete);
        }
    }

    fn remake(&mut self, delete: usize) -> Option<()> {
        let (catalog, kind) = (self.catalog, &self.catalog.targets[delete].kind);
        let is_within = |target: &Target<'_>| {
            target.own_slot().is_none()
                && target
                    .last_in_path()
                    .is_some_and(|last| target.slots[last].refers_to.as_ref() == Some(kind))
        };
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

        for _ in 0..self.rng.usize(WRITES) {
            let context =
                |index| (life.history.iter().rev().nth(1).copied(), life.history.last().copied(), index);
            let novelty = |index| 1.0 / (1.0 + f64::from(tried.get(&context(index)).copied().unwrap_or(0)));
            let writes = self.writes().into_iter().filter(|index| !life.refused.contains(index));
            let is_fresh = |index: usize| !life.history.contains(&index);
            let urge = |index: usize| match self.catalog.targets[index].weight {
                // What the diff is about is worth trying at each stage that the others bring about.
                weight if weight > NEAR_THE_DIFF && life.history.last() != Some(&index) => 3.0,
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
            if is_shared && outcome.as_ref().is_some_and(|it| matches!(it.status, 403 | 404 | 409 | 422)) {
                let other = self
                    .people()
                    .find(|other| Some(*other) != wish.caller && !self.lore[index].shuts_out(*other));
                outcome = other.and_then(|other| self.ask(index, &Wish { caller: Some(other), ..wish }));
            }
            match outcome {
                Some(outcome) if outcome.got_through() => {
                    self.widen(&mut life, &outcome);
                    life.history.push(index);
                    life.refused.clear();
                    let reads = self.catalog.targets[index].weight - 1.0;
                    self.look(&life, outcome.request.step.caller, reads.round() as usize);
                }
                _ => _ = life.refused.insert(index),
            }
        }
        self.look(&life, life.caller, READS_AT_THE_END);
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

        kind.clone_into(&mut life.kind);
        let known = Vec::from_iter(self.world.alive(kind));
        let made = (self.rng.u8(0..3) > 0).then(|| self.make(kind, Some(life.caller), &[])).flatten();
        let root = made.or_else(|| self.rng.choice(known))?;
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
            (false, _) if lore.makes.iter().all(|kind| *kind != target.kind) => 0.3,
            _ => 0.05,
        };
        let ends_it = target.is_delete() && life.history.len() < 4 && life.kind == target.kind;
        let has_gone = life.circle.last().is_some_and(|last| self.world.resources[*last].is_gone);
        let rarity = 1.0 / (1.0 + lore.successes() as f64).sqrt().sqrt();
        let hope = if lore.successes() == 0 && lore.count(|_, _| true) > 60 { 0.1 } else { 1.0 };
        target.weight
            * bearing
            * rarity
            * hope
            * if ends_it || (has_gone && target.is_delete()) { 0.25 } else { 1.0 }
    }

    /// Whether the circle has the resource that an operation is most about.
    fn takes_from(&self, target: &Target<'_>, life: &Life) -> bool {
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

    fn widen(&self, life: &mut Life, outcome: &Outcome) {
        let named = outcome.request.named.values().chain(&outcome.made).chain(&outcome.subject);
        for resource in named {
            if !life.circle.contains(resource) {
                life.circle.push(*resource);
            }
        }
    }

    /// Reads what the life's writes may have changed: its resources, the lists that hold them, and the totals.
    fn look(&mut self, life: &Life, caller: usize, count: usize) {
        let kinds = Vec::from_iter(life.circle.iter().map(|known| &self.world.resources[*known].kind));
        let last_written = life.history.last().map(|index| &self.catalog.targets[*index].kind);
        let bearing = |target: &Target<'_>| match target.last_in_path() {
            Some(_) => {
                if self.takes_from(target, life) {
                    1.0
                } else {
                    0.0
                }
            }
            None if kinds.contains(&&target.kind) || last_written == Some(&target.kind) => 0.6,
            None if target.is_list => 0.05,
            None => 0.2,
        };
        let reads = self.catalog.open(|target| target.is_read).into_iter();
        let mut weighted = Vec::from_iter(
            reads.map(|at| (at, bearing(&self.catalog.targets[at]) * self.catalog.targets[at].weight)),
        );
        for _ in 0..count {
            let Some(index) = self.choose(&weighted) else { return };
            weighted.retain(|(other, _)| *other != index);
            let caller = if self.rng.u8(0..6) == 0 { self.rng.usize(self.people()) } else { caller };
            let caller = Some(caller).filter(|caller| !self.lore[index].shuts_out(*caller));
            let wish = Wish {
                caller,
                circle: life.circle.clone(),
                probes: self.wide_view(index),
                ..Wish::default()
            };
            if let Some(outcome) = self.ask(index, &wish) {
                self.lore[index].is_paged |= wish.probes.is_empty() && outcome.length >= 10;
            }
        }
    }

    /// What a write has just added to a long list is seldom on its first page.
    fn wide_view(&mut self, index: usize) -> Vec<(usize, Probe)> {
        let slots = &self.catalog.targets[index].slots;
        if !self.lore[index].is_paged || self.rng.bool() {
            return Vec::new();
        }
        let filter = slots.iter().position(|slot| !slot.is_required && slot.refers_to.is_some());
        let size = slots.iter().position(|slot| {
            slot.form == Form::Integer && has_word(slot.name, &["limit", "size", "per", "count"])
        });
        let largest = |at: usize| {
            Domain { slot: &slots[at], shapes: &self.catalog.shapes }.bounds().1.unwrap_or(100.0).min(100.0)
        };
        let size = size.map(|at| (at, Probe::Literal(number(largest(at)))));
        filter.filter(|_| self.rng.bool()).map(|at| (at, Probe::Usual)).into_iter().chain(size).collect()
    }

    pub fn choose(&mut self, weighted: &[(usize, f64)]) -> Option<usize> {
        let mut left = self.rng.f64() * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
        let is_hit = |(_, weight): &&(usize, f64)| {
            left -= weight;
            left < 0.0
        };
        weighted.iter().find(is_hit).map(|(index, _)| *index)
    }
}
