//! Reading what the writes of a life may have changed: its resources, the lists that hold them, and the totals.

use super::catalog::Target;
use super::compose::Wish;
use super::fresh::{Domain, number};
use super::lives::Life;
use super::probes::Probe;
use super::slots::Form;
use super::walker::Walker;
use crate::plan::nouns::has_word;

impl Walker<'_, '_, '_> {
    /// Asks so many reads, the likeliest to have changed most often.
    pub fn look(&mut self, life: &Life, caller: usize, count: usize) {
        let kinds = Vec::from_iter(life.circle.iter().map(|known| &self.world.resources[*known].kind));
        let last_written = life.history.last().map(|index| &self.catalog.targets[*index].kind);
        let bearing = |target: &Target<'_>| match target.last_in_path() {
            Some(_) => f64::from(self.takes_from(target, life)),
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
            self.read_in(life, index, caller);
        }
    }

    /// Reads each kind of resource that the life has written, as its maker sees it.
    pub fn look_at_each_kind(&mut self, life: &Life) {
        let mut kinds = Vec::new();
        for resource in life.circle.iter().rev().map(|at| &self.world.resources[*at]) {
            let is_written = life.history.iter().any(|at| self.catalog.targets[*at].kind == resource.kind);
            if is_written && kinds.iter().all(|(kind, _)| *kind != resource.kind) {
                kinds.push((resource.kind.clone(), resource.owner));
            }
        }
        for (kind, owner) in kinds {
            let reads = self.catalog.open(|target| target.is_read && target.kind == kind);
            if let Some(read) = reads.into_iter().min_by_key(|at| self.catalog.targets[*at].is_list) {
                self.read_in(life, read, owner);
            }
        }
    }

    fn read_in(&mut self, life: &Life, index: usize, caller: usize) {
        let caller = Some(caller).filter(|caller| !self.lore[index].shuts_out(*caller));
        let wish =
            Wish { caller, circle: life.circle.clone(), probes: self.wide_view(index), ..Wish::default() };
        if let Some(outcome) = self.ask(index, &wish) {
            self.lore[index].is_paged |= wish.probes.is_empty() && outcome.length >= 10;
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
}
