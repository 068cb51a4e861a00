//! Dwelling on the operations that the diff is most about, with several telling values at once.

use super::compose::Wish;
use super::probes::{Probe, Rank};
use super::walker::{Outcome, Walker};
use crate::plan::nouns::words;

/// So many requests in a row go to one resource, since what one leaves behind may bear on the next.
const BURST: usize = 6;

impl Walker<'_, '_, '_> {
    pub fn dwell(&mut self) {
        let weight = |index: usize| {
            let target = &self.catalog.targets[index];
            let inputs = target.slots.iter().filter(|slot| !slot.is_header()).count().min(6);
            (index, target.weight.powi(4) * (0.3 + inputs as f64).sqrt())
        };
        let weighted = Vec::from_iter(self.catalog.open(|_| true).into_iter().map(weight));
        self.keep_at(|walker| walker.choose(&weighted).into_iter().for_each(|index| walker.burst(index)));
    }

    fn burst(&mut self, index: usize) {
        let target = &self.catalog.targets[index];
        let admitted = Vec::from_iter(self.people().filter(|caller| !self.lore[index].shuts_out(*caller)));
        let mut wish = Wish { caller: self.rng.choice(&admitted).copied(), ..Wish::default() };
        let all = if target.is_read { self.probes_of_read(index) } else { self.probes(index) };
        let telling = Vec::from_iter(all.into_iter().zip(&target.slots).map(|(probes, slot)| {
            let most = if target.is_read { Rank::Plain } else { Rank::Edge };
            let fit = probes
                .0
                .into_iter()
                .filter(|(rank, _)| *rank <= most && !slot.is_in_path() && !slot.is_header());
            Vec::from_iter(fit.map(|(_, probe)| probe))
        }));

        let mut last_write = None;
        for _ in 0..BURST {
            wish.probes = self.mix(index, &telling);
            if self.rng.u8(0..3) == 0 {
                wish.caller = self.rng.choice(&admitted).copied();
            }
            match self.ask(index, &wish) {
                Some(outcome) if outcome.got_through() && !target.is_read => {
                    let in_path =
                        outcome.request.named.iter().filter(|(at, _)| target.slots[**at].is_in_path());
                    wish.circle =
                        in_path.map(|(_, resource)| *resource).filter(|_| !target.is_delete()).collect();
                    last_write = Some(outcome);
                }
                // It may be in a state that refuses everything.
                Some(Outcome { status: 403 | 404 | 409, .. }) if self.rng.bool() => wish.circle.clear(),
                _ => {}
            }
        }
        last_write.into_iter().for_each(|outcome| self.read_back(&outcome));
    }

    /// Up to three slots, mostly those that the diff names.
    fn mix(&mut self, index: usize, telling: &[Vec<Probe>]) -> Vec<(usize, Probe)> {
        let target = &self.catalog.targets[index];
        let closeness = |at: usize| {
            words(target.slots[at].name).iter().map(|word| self.hints.closeness(word)).fold(0.0, f64::max)
        };
        let varied =
            (0..telling.len()).filter(|at| !telling[*at].is_empty() && !target.slots[*at].is_container());
        let mut weighted = Vec::from_iter(varied.map(|at| (at, 1.0 + 5.0 * closeness(at).powi(2))));
        let mut probes = Vec::new();
        for _ in 0..[1, 1, 2, 2, 3][self.rng.usize(0..5)] {
            let Some(at) = self.choose(&weighted) else { break };
            weighted.retain(|(other, _)| *other != at);
            // A write must mostly get through to show anything.
            let is_usual = !target.is_read && self.rng.u8(0..3) > 0;
            probes.push((
                at,
                self.fruitful(index, at, &telling[at]).filter(|_| !is_usual).unwrap_or(Probe::Usual),
            ));
        }
        probes
    }
}
