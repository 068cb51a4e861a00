//! Chooses the resource for a slot, and makes one or brings it to the right stage where none will do.

use super::compose::{Request, Wish};
use super::lore::Restraint;
use super::walker::{Outcome, Walker};

/// How many resources may be made or prepared, one for the other, on the way to a request.
const DEEPEST_MAKING: usize = 5;

impl Walker<'_, '_> {
    pub fn pick(&mut self, request: &Request, at: usize, wish: &Wish) -> Option<usize> {
        let (index, caller) = (request.step.target, request.step.caller);
        let (target, resources) = (&self.catalog.targets[index], &self.world.resources);
        let kind = target.slots[at].refers_to.as_deref()?;
        let is_gentle = self.lore[index].restraint == Restraint::Gentle;
        let is_named = |one: &usize| request.named.values().any(|named| named == one);
        let fits = |one: &usize| {
            resources[*one].kind == kind && (resources[*one].is_made || !is_gentle) && !is_named(one)
        };

        let named = request.named.values().map(|named| &resources[*named]);
        let mut around = named.flat_map(|inner| inner.parents.iter().rev().chain(&inner.related)).copied();
        let alive = Vec::from_iter(self.world.alive(kind).filter(fits));
        // A line that a body names is one of the order in its path.
        let part = alive.iter().copied().find(|one| resources[*one].parents.iter().any(is_named));
        let given = around.find(fits).filter(|_| target.slots[at].is_in_path()).or(part);
        if let Some(given) = given.or_else(|| wish.circle.iter().copied().rfind(fits)) {
            return Some(given);
        }

        let is_subject = !target.is_read && target.last_in_path() == Some(at);
        let is_ripe = |one: usize| !is_subject || self.lore[index].takes(resources[one].stage.as_deref());
        let unrefused = Vec::from_iter(
            alive.iter().copied().filter(|one| is_ripe(*one) && !self.refusals.contains(&(index, *one))),
        );
        let own =
            Vec::from_iter(unrefused.iter().copied().filter(|one| resources[*one].seen_by.contains(&caller)));
        // What was seeded is richer than what the walk can make.
        let prefers_seeded = !target.is_delete() && self.rng.bool();
        let seeded =
            Vec::from_iter(own.iter().copied().filter(|one| prefers_seeded && !resources[*one].is_made));

        if wish.anew || alive.is_empty() || (own.is_empty() && !target.is_read) {
            let prepared = if is_subject { self.ripen(index, kind, caller, wish.anew) } else { None };
            if let Some(made) = prepared.or_else(|| self.make(kind, Some(caller), &[])) {
                return Some(made);
            }
        }
        let best = [seeded, own, unrefused, alive].into_iter().find(|known| !known.is_empty())?;
        self.rng.choice(best)
    }

    /// For an operation that refuses a new resource: does what was seen to lead to a stage that it takes.
    fn ripen(&mut self, index: usize, kind: &str, caller: usize, anew: bool) -> Option<usize> {
        let (lore, purpose) = (&self.lore[index], self.catalog.targets[index].operation.name.clone());
        let is_futile = self.making.len() >= DEEPEST_MAKING || self.making.contains(&purpose);
        if is_futile || !self.may_write || lore.takes(self.world.first_stages.get(kind).map(String::as_str)) {
            return None;
        }
        let mut ways = self.catalog.open(|way| {
            way.last_in_path().is_some_and(|last| way.slots[last].refers_to.as_deref() == Some(kind))
        });
        ways.retain(|way| {
            *way != index && self.lore[*way].leads_to.iter().any(|stage| lore.takes(Some(stage)))
        });
        let way = self.rng.choice(ways)?;

        self.making.push(purpose);
        let caller = Some(caller).filter(|caller| !self.lore[way].shuts_out(*caller));
        let done = [anew, true].into_iter().find_map(|anew| {
            self.ask(way, &Wish { caller, anew, ..Wish::default() }).filter(Outcome::got_through)
        });
        self.making.pop();
        done?.request.named.get(&self.catalog.targets[way].last_in_path()?).copied()
    }

    /// Makes a resource, as `caller` if it may.
    pub fn make(&mut self, kind: &str, caller: Option<usize>, circle: &[usize]) -> Option<usize> {
        let is_futile = self.making.len() >= DEEPEST_MAKING || self.making.iter().any(|open| open == kind);
        if is_futile || !self.may_write {
            return None;
        }
        let mut makers = self.catalog.open(|_| true);
        makers.retain(|at| {
            let (target, lore) = (&self.catalog.targets[*at], &self.lore[*at]);
            let is_hopeless = lore.successes() == 0 && lore.count(|_, _| true) > 30;
            let may_make =
                lore.makes.contains(kind) || (target.may_create() && target.kind == kind && !is_hopeless);
            may_make && lore.restraint != Restraint::Banned
        });
        let proven = Vec::from_iter(makers.iter().copied().filter(|at| self.lore[*at].makes.contains(kind)));
        let maker = self.rng.choice(if proven.is_empty() { makers } else { proven })?;

        self.making.push(kind.to_owned());
        let made = (0..3).find_map(|attempt| {
            let caller = caller.filter(|caller| {
                !self.lore[maker].shuts_out(*caller) && self.people().any(|it| it == *caller)
            });
            let optional = if attempt == 0 { self.rng.f64() * 0.4 } else { 0.0 };
            let circle = if attempt == 0 { circle.to_vec() } else { Vec::new() };
            let wish =
                Wish { caller, optional, circle, creates: true, anew: attempt == 2, ..Wish::default() };
            self.ask(maker, &wish)?.made.into_iter().find(|made| self.world.resources[*made].kind == kind)
        });
        self.making.pop();
        made
    }
}
