//! Decides what depends on deeper pairs: which alternative answers to which, and which conditions hold.

use super::{Choice, Graph, Operands, Pair, PairId, Step};
use crate::contract::model::Direction;
use crate::kinds::contract::{Fact, Severity};

/// What a pair, or any pair below it, has to say.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Outlook {
    pub differs: bool,
    /// Something breaks or needs review.
    alarms: bool,
    /// The receiver accepts values that the sender does not, which may now fit two branches of a `oneOf`.
    pub loosened: bool,
}

impl Outlook {
    const WORST: Self = Self { differs: true, alarms: true, loosened: true };

    fn or(self, other: Self) -> Self {
        Self {
            differs: self.differs | other.differs,
            alarms: self.alarms | other.alarms,
            loosened: self.loosened | other.loosened,
        }
    }

    fn of(fact: Fact, direction: Direction) -> Self {
        let (own, mirrored) = (fact.verdict(direction).1, fact.verdict(direction.opposite()).1);
        let is_by_convention = matches!(fact, Fact::FieldRemoved | Fact::FieldRefused | Fact::DefaultChanged);
        let loosened = !is_by_convention
            && (mirrored != Severity::Safe || matches!(fact, Fact::ObjectOpened | Fact::ObjectClosed));
        Self { differs: true, alarms: own != Severity::Safe, loosened: loosened && own == Severity::Safe }
    }
}

impl Choice<'_> {
    fn candidates(&self) -> impl Iterator<Item = (usize, Option<PairId>)> + Clone {
        self.partner.iter().chain(&self.others).copied()
    }

    /// An unchanged candidate, else one that raises no alarm, else the partner.
    fn best(&self, outlooks: &[Outlook], direction: Direction) -> Option<(usize, Option<PairId>)> {
        let outlook =
            |(_, pair): &(usize, Option<PairId>)| pair.map_or(Outlook::default(), |pair| outlooks[pair]);
        // A response that lost a field may still fit a looser branch, but its readers miss the field.
        let may_stray = direction == Direction::Request || self.partner.is_none();
        let harmless = || self.candidates().find(|one| may_stray && !outlook(one).alarms);
        self.candidates().find(|one| !outlook(one).differs).or_else(harmless).or(self.partner)
    }
}

impl Pair<'_> {
    fn children(&self) -> impl Iterator<Item = PairId> {
        let candidates = self.choices.iter().flat_map(Choice::candidates).filter_map(|(_, pair)| pair);
        let conditions = self.conditional.iter().flat_map(|(_, parts)| parts).copied();
        self.edges.iter().map(|(_, child)| *child).chain(candidates).chain(conditions)
    }

    fn outlook(&self, outlooks: &[Outlook]) -> Outlook {
        let direction = self.context.direction;
        let lonely = self.spare.iter().filter(|(has_partner, _)| !has_partner).map(|(_, finding)| finding);
        let holding =
            self.conditional.iter().filter(|(_, parts)| parts.iter().any(|part| outlooks[*part].differs));
        let own = self
            .remarks
            .iter()
            .map(|remark| &remark.finding)
            .chain(lonely)
            .chain(holding.map(|(finding, _)| finding));
        let chosen = self.choices.iter().map(|choice| match choice.best(outlooks, direction) {
            Some((_, pair)) => pair.map_or(Outlook::default(), |pair| outlooks[pair]),
            None => Outlook { loosened: false, ..Outlook::WORST },
        });
        let below = self.edges.iter().map(|(_, child)| outlooks[*child]).chain(chosen);
        let start = if self.too_large { Outlook::WORST } else { Outlook::default() };
        own.map(|finding| Outlook::of(finding.fact, direction)).chain(below).fold(start, Outlook::or)
    }

    /// Turns choices and conditions into plain edges and remarks.
    fn resolve(&mut self, outlooks: &[Outlook]) {
        let mut spare: Vec<_> =
            std::mem::take(&mut self.spare).into_iter().map(|(_, finding)| Some(finding)).collect();
        for choice in std::mem::take(&mut self.choices) {
            match choice.best(outlooks, self.context.direction) {
                Some((index, child)) => {
                    spare[index] = None;
                    self.edges.extend(child.map(|child| (Step::Variant, child)));
                }
                None => self.remark(choice.unmatched),
            }
        }
        self.remark(spare.into_iter().flatten());
        let conditional = std::mem::take(&mut self.conditional).into_iter();
        self.remark(
            conditional
                .filter(|(_, parts)| parts.iter().any(|part| outlooks[*part].differs))
                .map(|(finding, _)| finding),
        );
    }
}

impl Graph<'_, '_> {
    /// Every pair starts as unchanged and only gets worse, so a cycle differs only if something on it does.
    pub(super) fn settle(&mut self) {
        let mut parents = vec![Vec::new(); self.pairs.len()];
        for (id, pair) in self.pairs.iter().enumerate() {
            pair.children().for_each(|child| parents[child].push(id));
        }
        let mut outlooks = vec![Outlook::default(); self.pairs.len()];
        let mut is_pending = vec![true; self.pairs.len()];
        let mut pending: std::collections::VecDeque<_> = (0..self.pairs.len()).rev().collect();
        while let Some(id) = pending.pop_front() {
            is_pending[id] = false;
            let outlook = outlooks[id].or(self.pairs[id].outlook(&outlooks));
            if std::mem::replace(&mut outlooks[id], outlook) != outlook {
                pending.extend(
                    parents[id].iter().filter(|parent| !std::mem::replace(&mut is_pending[**parent], true)),
                );
            }
        }
        self.pairs.iter_mut().for_each(|pair| pair.resolve(&outlooks));
        for (id, outlook) in outlooks.iter().enumerate() {
            if let Operands::Schemas(schemas) = self.pairs[id].operands {
                let finding = self.overlap(schemas, self.pairs[id].context, *outlook);
                self.pairs[id].remark(finding);
            }
        }
    }
}
