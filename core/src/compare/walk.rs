//! Walks the trees of all samples side by side, and descends only where they differ.

use std::borrow::Cow;

use super::spans::Cut;
use super::{Difference, Partners, Scalar, Step, Trail, What};
use crate::document::{Class, Dialect, Kind, Node};
use crate::limits::{DIFFERENCES, LEVELS_OF_A_DIFFERENCE};
use crate::observation::sample::{Samples, Scene, Seen};
use crate::sides::Sides;

/// What the caller knows that bears on pairing. The walk does not ask why.
pub(crate) trait Lens {
    /// Whether a value is compared whole, and plays no part in pairing what holds it.
    fn is_opaque(&self, node: Node<'_>) -> bool;
    fn pairing(&self, lists: &Samples<'_, Node<'_>>) -> Pairing<'_>;
    /// The part of a string that is compared.
    fn visible<'t>(&self, text: &'t str) -> Cow<'t, str>;
    /// A hash that is equal for two words that stand for one thing.
    fn identity(&self, word: &str) -> u64;
    /// The same for a key, which may have several words.
    fn key_identity(&self, key: Seen<'_, &str>) -> u64;
    /// Whether a key that only one side has may answer to another key there.
    fn may_be_fresh(&self, key: &str) -> bool;
    /// Whether to note how the two records were paired.
    fn wants_partners(&self) -> bool;
}

/// How the items of a list find their partners.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pairing<'l> {
    /// The member that identifies an item.
    pub key: Option<&'l str>,
    pub is_unordered: bool,
}

pub(crate) struct Differences<'d> {
    pub found: Vec<Difference<'d>>,
    /// Empty unless the lens wants them.
    pub partners: Partners,
    /// The limit was reached, and the rest was not looked at.
    pub is_cut_short: bool,
    /// What counts against the limit.
    weight: usize,
}

pub(crate) fn differences<'d>(
    roots: &Samples<'d, Node<'d>>,
    dialect: Dialect,
    lens: &dyn Lens,
) -> Differences<'d> {
    let out =
        Differences { found: Vec::new(), partners: Partners::default(), is_cut_short: false, weight: 0 };
    let records = roots.records().map(|root| root.scene);
    let mut walk = Walk { lens, records, trail: Trail::new(dialect), is_pooled: false, out };
    walk.value(roots);
    walk.out
}

pub(super) struct Walk<'l, 'd> {
    pub lens: &'l dyn Lens,
    records: Sides<&'d Scene<'d>>,
    pub trail: Trail<'d>,
    pub is_pooled: bool,
    out: Differences<'d>,
}

pub(super) fn are_equal<'d>(mut nodes: impl Iterator<Item = Node<'d>>) -> bool {
    let Some(first) = nodes.next() else { return true };
    nodes.all(|node| node.address() == first.address() || node.equals(first))
}

impl<'d> Walk<'_, 'd> {
    pub(super) fn value(&mut self, nodes: &Samples<'d, Node<'d>>) {
        if self.out.is_cut_short || are_equal(nodes.values().copied()) {
            return;
        }
        if nodes.values().any(|node| self.lens.is_opaque(*node)) {
            return self.found(What::Opaque(nodes.clone()));
        }
        let first = nodes[0].value.kind();
        if nodes.values().all(|node| node.kind() == first) {
            return self.of_one_kind(first, nodes);
        }

        self.found(What::Kind(nodes.clone()));
        for kind in [Kind::Object, Kind::Array, Kind::String, Kind::Number, Kind::Boolean] {
            if let Some(alike) = nodes.part(|node| (node.kind() == kind).then_some(*node)) {
                self.value(&alike);
            }
        }
    }

    fn of_one_kind(&mut self, kind: Kind, nodes: &Samples<'d, Node<'d>>) {
        match kind {
            Kind::Object => self.object(nodes),
            Kind::Array => self.array(nodes),
            Kind::String => {
                let is_prose = self.trail.dialect.is_prose();
                let texts = nodes
                    .map(|node| if is_prose { node.text().into() } else { self.lens.visible(node.text()) });
                self.scalar(nodes, texts, Cut::Words);
            }
            Kind::Number => {
                // `1.0` in one sample and `1.00` in another are one value.
                let first = nodes[0].value;
                let texts = nodes.map(|node| if node.equals(first) { first } else { *node }.text().into());
                self.scalar(nodes, texts, Cut::Whole(Class::Number));
            }
            Kind::Boolean | Kind::Null => {
                self.scalar(nodes, nodes.map(|node| node.text().into()), Cut::Whole(Class::Word));
            }
        }
    }

    pub(super) fn keys(&mut self, members: &Samples<'d, (&'d str, Node<'d>)>) {
        if members.values().any(|(key, _)| *key != members[0].value.0) {
            let texts = members.map(|(key, _)| Cow::Borrowed(*key));
            let members = Some(members.map(|(_, node)| *node));
            self.found(What::Scalar(Scalar { nodes: None, members, texts, cut: Cut::Words }));
        }
    }

    /// Where to note the pairs among `samples`, if those are wanted and the samples start with the two records.
    pub(super) fn partners<T>(&mut self, samples: &Samples<'d, T>) -> Option<&mut Partners> {
        let is_record = |(sample, scene): &(&Seen<'d, T>, &Scene<'d>)| std::ptr::eq(sample.scene, *scene);
        let is_wanted = self.lens.wants_partners() && !self.is_pooled;
        (is_wanted && samples.records().zip(self.records).all(is_record)).then_some(&mut self.out.partners)
    }

    fn scalar(&mut self, nodes: &Samples<'d, Node<'d>>, texts: Samples<'d, Cow<'d, str>>, cut: Cut) {
        self.found(What::Scalar(Scalar { nodes: Some(nodes.clone()), members: None, texts, cut }));
    }

    pub(super) fn found(&mut self, what: What<'d>) {
        self.out.is_cut_short |= self.out.weight >= DIFFERENCES;
        if !self.out.is_cut_short {
            self.out.weight += (self.trail.steps.len() / LEVELS_OF_A_DIFFERENCE).max(1);
            self.out.found.push(Difference { trail: self.trail.clone(), is_pooled: self.is_pooled, what });
        }
    }

    pub(super) fn at(&mut self, step: Step<'d>, work: impl FnOnce(&mut Self)) {
        self.trail.steps.push(step);
        work(self);
        self.trail.steps.pop();
    }
}
