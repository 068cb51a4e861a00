//! Where differences lie in the two records, so that a report can show them in place.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Part;
use crate::compare::{Partners, Scalar, Span, What};
use crate::document::{Dialect, Document, Kind, Node};
use crate::observation::sample::{Samples, Scene, Seen};
use crate::sides::{Side, Sides};

/// The two records of a text as they were compared.
#[derive(Debug)]
pub(crate) struct ComparedTree {
    pub id: usize,
    pub part: Part,
    /// What it is, unless it is the main text of its part.
    pub title: Option<String>,
    pub dialect: Dialect,
    pub documents: Sides<Document<'static>>,
    pub partners: Partners,
    /// Of every difference. Those that no finding holds were set aside.
    pub spots: Vec<Spot>,
    /// By side and node: the strings from which a rule cut text before they were compared.
    pub cut_texts: FxHashMap<(Side, usize), String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Spot {
    pub tree: usize,
    pub side: Side,
    pub node: usize,
    pub extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Extent {
    /// The value, with its key if it has one.
    Entry,
    Value,
    /// Bytes of a string.
    Text(Range<usize>),
    /// Bytes of the value's key.
    Key(Range<usize>),
}

/// The tree that is being kept, and the scenes of its records.
#[derive(Clone, Copy)]
pub(super) struct Records<'s> {
    pub tree: usize,
    pub scenes: Sides<&'s Scene<'s>>,
}

impl Records<'_> {
    /// `None` unless the sample is a record.
    fn spot<T>(&self, sample: &Seen<'_, T>, node: Node<'_>, extent: Extent) -> Option<Spot> {
        let side = sample.side();
        let is_record = std::ptr::eq(self.scenes[side], sample.scene);
        is_record.then(|| Spot { tree: self.tree, side, node: node.id(), extent })
    }

    fn values(&self, nodes: &Samples<'_, Node<'_>>) -> Vec<Spot> {
        nodes.iter().filter_map(|node| self.spot(node, node.value, Extent::Value)).collect()
    }

    /// Nothing for a scalar, which is weighed span by span.
    pub(super) fn of_structure(&self, what: &What<'_>) -> Vec<Spot> {
        let mut spots = Vec::new();
        match what {
            What::Scalar(_) => {}
            What::Opaque(nodes) | What::Kind(nodes) => spots = self.values(nodes),
            What::Presence(presence) => {
                spots.extend(presence.nodes.iter().filter_map(|it| self.spot(it, it.value?, Extent::Entry)));
            }
            What::Turnover(lists) => {
                for list in lists.iter() {
                    spots.extend(list.value.iter().filter_map(|item| self.spot(list, *item, Extent::Entry)));
                }
            }
            What::Order(order) => {
                let lists = order.lists.records();
                let items = lists.map(|list| Vec::from_iter(list.value.items()));
                for &(from, to) in &order.moves[order.lists.record_indexes().head] {
                    for (side, at) in Sides::BOTH.zip(Sides::new(from, to)) {
                        spots.extend(
                            items[side].get(at).and_then(|it| self.spot(lists[side], *it, Extent::Entry)),
                        );
                    }
                }
            }
        }
        spots
    }

    /// Without a span, of the whole value.
    pub(super) fn of_scalar(&self, scalar: &Scalar<'_>, span: Option<&Span>) -> Vec<Spot> {
        let Some(nodes) = scalar.nodes.as_ref().or(scalar.members.as_ref()) else {
            return Vec::new();
        };
        let Some(span) = span else { return self.values(nodes) };

        let spot = |(node, range): (&Seen<'_, Node<'_>>, &Range<usize>)| {
            let extent = match node.value.kind() {
                _ if scalar.nodes.is_none() => Extent::Key(range.clone()),
                Kind::String => Extent::Text(range.clone()),
                _ => Extent::Value,
            };
            self.spot(node, node.value, extent)
        };
        nodes.iter().zip(&span.ranges).filter_map(spot).collect()
    }

    /// For [`ComparedTree::cut_texts`].
    pub(super) fn cut_texts(&self, scalar: &Scalar<'_>) -> Vec<((Side, usize), String)> {
        let mut cut = Vec::new();
        if let Some(nodes) = scalar.nodes.as_ref().filter(|_| !scalar.texts.agree()) {
            for (node, text) in nodes.iter().zip(scalar.texts.values()) {
                if node.value.as_str().is_some_and(|whole| whole != text) {
                    let spot = self.spot(node, node.value, Extent::Value);
                    cut.extend(spot.map(|spot| ((spot.side, spot.node), text.to_string())));
                }
            }
        }
        cut
    }
}
