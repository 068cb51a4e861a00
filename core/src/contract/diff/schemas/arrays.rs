//! Two alternatives that are arrays.

use super::constraints::{self, Difference};
use super::{Blame, Graph, Pair, Step};
use crate::contract::schema::ArrayShape;
use crate::document::Kind;
use crate::sides::{Side, Sides};

impl<'d> Graph<'_, 'd> {
    pub(super) fn compare_arrays(&mut self, pair: &mut Pair<'d>, sides: Sides<&ArrayShape<'d>>) {
        let blame = Blame { shapes: self.shapes, terms: sides.map(|side| &side.rules.terms[..]) };
        self.compare_rules(pair, sides.map(|side| &side.rules), blame);
        let mut differences = constraints::sizes(Kind::Array, sides.map(|side| side.size));
        let refuses_repeats =
            |own: Side| sides[own.other()].unique && !sides[own].unique && sides[own].size.most > 1;
        let uniqueness = constraints::effect(refuses_repeats(Side::Base), refuses_repeats(Side::Head));
        let values = sides.map(|side| side.unique.to_string());
        differences.extend(uniqueness.map(|fact| Difference { keywords: &["uniqueItems"], fact, values }));
        pair.remark(differences.into_iter().map(|difference| difference.finding(blame)));

        let positions = sides.base.prefix.len().max(sides.head.prefix.len());
        let both_reach = |index: &usize| sides.all(|side| side.size.most > *index as u64);
        for index in (0..=positions).take_while(both_reach) {
            self.link(pair, Step::Item(index, index == positions), sides.map(|side| side.item(index)));
        }
    }
}
