//! Differences in what is not modelled, which are reported for review.

use std::collections::BTreeMap;

use super::{Differ, Finding, Origin, Where};
use crate::contract::model::Direction;
use crate::contract::source::Spot;
use crate::contract::unmodelled::{Part, without_wording};
use crate::document::Node;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

impl<'d> Differ<'_, 'd> {
    pub(super) fn unmodelled(
        &mut self,
        part: Part,
        sides: Sides<Option<Spot<'d>>>,
        direction: Direction,
        site: Where<'_>,
    ) {
        for finding in differences(part, sides) {
            self.report(finding, direction, site());
        }
    }
}

pub(super) fn differences<'d>(part: Part, sides: Sides<Option<Spot<'d>>>) -> Vec<Finding<'d>> {
    // Most are written alike, and hold no `$ref` whose target could differ.
    let is_alike =
        |base: Spot<'_>, head: Spot<'_>| base.node.written_order(head.node).is_eq() && !refers(base.node);
    let mut written = sides.map(|side| side.into_iter().flat_map(|at| part.left_out(at)));
    let is_same = loop {
        match (written.base.next(), written.head.next()) {
            (Some(base), Some(head)) if base.0 == head.0 && is_alike(base.1, head.1) => {}
            (base, head) => break base.is_none() && head.is_none(),
        }
    };
    if is_same {
        return Vec::new();
    }
    let mut members: BTreeMap<&str, Sides<Option<Spot<'d>>>> = BTreeMap::new();
    for side in Sides::BOTH {
        for (key, value) in sides[side].into_iter().flat_map(|at| part.left_out(at)) {
            members.entry(key).or_default()[side] = Some(value);
        }
    }
    let changed = members.into_iter().filter_map(|(key, spots)| {
        let values = spots.map(|side| side.map(without_wording));
        (!values.agree()).then(|| Some(finding(key, values, Origin::of(spots)?)))?
    });
    changed.collect()
}

fn refers(value: Node<'_>) -> bool {
    value.items().any(refers) || value.entries().any(|(key, inner)| key == "$ref" || refers(inner))
}

pub(super) fn finding<'d>(key: &str, values: Sides<Option<String>>, origin: Origin<'d>) -> Finding<'d> {
    let shown = values.map(|value| value.unwrap_or_else(|| "none".to_owned()));
    Finding::changed(Fact::Unmodelled, origin, &format!("`{key}`"), shown)
}
