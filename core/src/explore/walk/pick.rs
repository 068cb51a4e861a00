//! Chooses the resource for a slot, and makes one or brings it to the right stage where none will do.

use super::compose::{Request, Wish};
use super::lore::Restraint;
use super::walker::{Outcome, Walker};

/// How many resources may be made or prepared, one for the other, on the way to a request.
const DEEPEST_MAKING: usize = 5;

impl Walker<'_, '_, '_> {
    pub fn pick(&mut self, request: &Request, at: usize, wish: &Wish) -> Option<usize> {
        let (index, caller) = (request.step.target, request.step.caller);
        let (target, resources) = (&self.catalog.targets[index], &self.world.resources);
        let kind = target.slots[at].refers_to.as_deref()?;
        let is_gentle = self.spares(index, kind);
        let is_named = |one: &usize| request.named.values().any(|named| named == one);
        let fits = |one: &usize| {
            resources[*one].kind == kind && (resources[*one].is_made || !is_gentle) && !is_named(one)
        };

        let named = request.named.values().map(|named| &resources[*named]);
        let mut around = named.flat_map(|inner| inner.parents.iter().rev().chain(&inner.related)).copied();
        // A line that a body names is one of the order in its path.
        let scope = Vec::from_iter(wish.circle.iter().chain(request.named.values()).copied());
        let is_within = |one: &usize| self.world.lies_within(*one, &scope);
        let given = around.find(fits).filter(|_| target.slots[at].is_in_path());
        let in_circle = || wish.circle.iter().copied().filter(is_within).rfind(fits);
        // Parameters show most on the longest list.
        let fullest = self
            .fullest
            .get(&index)
            .map(|(_, holder)| *holder)
            .filter(|it| target.slots[at].is_in_path() && fits(it) && !resources[*it].is_gone);
        if let Some(given) = given.or_else(in_circle).or(fullest.filter(|_| self.rng.u8(0..4) > 0)) {
            return Some(given);
        }

        let anywhere = Vec::from_iter(self.world.alive(kind).filter(fits));
        let alive = Vec::from_iter(anywhere.iter().copied().filter(is_within));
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
            if let Some(made) = prepared.or_else(|| self.make(kind, caller, &scope)) {
                return Some(made);
            }
        }
        let best = [seeded, own, unrefused, alive, anywhere].into_iter().find(|known| !known.is_empty())?;
        self.rng.choice(best)
    }

    /// For an operation that refuses a new resource: does what was seen to lead to a stage that it takes.
    fn ripen(&mut self, index: usize, kind: &str, caller: usize, anew: bool) -> Option<usize> {
        let (lore, purpose) = (&self.lore[index], self.catalog.targets[index].operation.name.clone());
        let is_futile = self.making.len() >= DEEPEST_MAKING || self.making.contains(&purpose);
        if is_futile || !self.may_write || lore.takes(self.world.first_stages.get(kind).map(String::as_str)) {
            return None;
        }
        let mut ways = self.catalog.open(|way| way.kind_in_path() == Some(kind));
        ways.retain(|way| {
            *way != index && self.lore[*way].leads_to.iter().any(|stage| lore.takes(Some(stage)))
        });
        let way = self.rng.choice(ways)?;

        self.making.push(purpose);
        let caller = Some(caller).filter(|caller| self.lore[way].rebuffs(*caller) == 0);
        let done = [anew, true].into_iter().find_map(|anew| {
            self.ask(way, &Wish { caller, anew, ..Wish::default() }).filter(Outcome::got_through)
        });
        self.making.pop();
        done?.request.named.get(&self.catalog.targets[way].last_in_path()?).copied()
    }

    /// Makes a resource, as `caller` if it may, and within those of `scope` that can hold it.
    pub fn make(&mut self, kind: &str, caller: usize, scope: &[usize]) -> Option<usize> {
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
            // An update may be the first to show a resource, but did not make it.
            may_make && (target.may_create() || target.is_action) && lore.restraint != Restraint::Banned
        });
        let proven = Vec::from_iter(
            makers
                .iter()
                .copied()
                .filter(|at| self.lore[*at].makes.contains(kind) && self.catalog.targets[*at].kind == kind),
        );
        let maker = self.rng.choice(if proven.is_empty() { makers } else { proven })?;

        let target = &self.catalog.targets[maker];
        let holds = |at: &usize| {
            let kind = Some(&self.world.resources[*at].kind);
            target.slots.iter().any(|slot| slot.is_in_path() && slot.refers_to.as_ref() == kind)
                && kind != Some(&target.kind)
        };
        let holders = Vec::from_iter(scope.iter().copied().filter(holds));
        self.making.push(kind.to_owned());
        let made = (0..3).find_map(|attempt| {
            let caller = Some(caller).filter(|caller| {
                self.lore[maker].rebuffs(*caller) == 0 && self.people().any(|it| it == *caller)
            });
            let optional = if attempt == 0 { self.rng.f64() * 0.4 } else { 0.0 };
            let circle = holders.clone();
            let wish =
                Wish { caller, optional, circle, creates: true, anew: attempt == 2, ..Wish::default() };
            self.ask(maker, &wish)?.made.into_iter().find(|made| self.world.resources[*made].kind == kind)
        });
        self.making.pop();
        made
    }
}
