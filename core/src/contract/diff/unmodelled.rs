//! Differences in what is not modelled, which are reported for review.

use std::collections::BTreeSet;

use super::{Differ, Finding, Origin, Site};
use crate::contract::model::Direction;
use crate::contract::source::Spot;
use crate::contract::unmodelled::{Part, without_wording};
use crate::kinds::contract::Fact;
use crate::sides::Sides;

impl<'d> Differ<'_, 'd> {
    pub(super) fn unmodelled(
        &mut self,
        part: Part,
        sides: Sides<Spot<'d>>,
        direction: Direction,
        site: impl Fn() -> Site,
    ) {
        for finding in differences(part, sides.map(Some)) {
            self.report(finding, direction, &site());
        }
    }
}

pub(super) fn differences<'d>(part: Part, sides: Sides<Option<Spot<'d>>>) -> Vec<Finding<'d>> {
    let members = sides.map(|side| side.map(|at| part.left_out(at)).unwrap_or_default());
    let keys: BTreeSet<_> = members.iter().flat_map(|side| side.keys()).collect();
    let changed = keys.into_iter().filter_map(|key| {
        let spots = members.as_ref().map(|side| side.get(key).copied());
        // Most are equal, and hold no `$ref` whose target could differ.
        let is_flat = |at: &Spot<'_>| at.node.descendants().all(|node| node.get("$ref").is_none());
        if spots
            .both()
            .is_some_and(|it| is_flat(&it.base) && it.base.node.to_json() == it.head.node.to_json())
        {
            return None;
        }
        let values = spots.map(|side| side.map(without_wording));
        (!values.agree()).then(|| Some(finding(key, values, Origin::of(spots)?)))?
    });
    changed.collect()
}

pub(super) fn finding<'d>(key: &str, values: Sides<Option<String>>, origin: Origin<'d>) -> Finding<'d> {
    let shown = values.map(|value| value.unwrap_or_else(|| "none".to_owned()));
    Finding::changed(Fact::Unmodelled, origin, &format!("`{key}`"), shown)
}
