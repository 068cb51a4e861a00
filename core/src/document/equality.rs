//! Equal values and their hashes. Key order and the spelling of numbers matter to neither.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxHashMap;

use super::{Decimal, Document, Kind, Node};

impl Node<'_> {
    pub fn content_hash(self) -> u64 {
        self.document.hashes.get_or_init(|| self.document.hash_all())[self.index]
    }

    pub fn equals(self, other: Node<'_>) -> bool {
        (self.kind().is_container() && self.written_order(other).is_eq()) || self.has_value_of(other)
    }

    /// An order that is the same on every platform. It is one flat pass, which settles nearly all equal values.
    pub(crate) fn written_order(self, other: Node<'_>) -> Ordering {
        let (ours, theirs) = (self.document, other.document);
        let slots = &ours.tape.slots[self.index..][..self.slot().span()];
        for (a, b) in slots.iter().zip(&theirs.tape.slots[other.index..]) {
            let order = match (a.kind, a.len).cmp(&(b.kind, b.len)) {
                Ordering::Equal if !a.kind.is_container() => {
                    ours.tape.bytes(&ours.source, a).cmp(theirs.tape.bytes(&theirs.source, b))
                }
                order => order,
            };
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }

    fn has_value_of(self, other: Node<'_>) -> bool {
        if self.kind() != other.kind() || self.count() != other.count() {
            return false;
        }
        match self.kind() {
            Kind::Array => self.items().zip(other.items()).all(|(a, b)| a.has_value_of(b)),
            Kind::Object if self.has_keys_of(other) => {
                self.entries().zip(other.entries()).all(|((_, a), (_, b))| a.has_value_of(b))
            }
            Kind::Object => {
                let ours: FxHashMap<_, _> = self.entries().collect();
                let theirs: FxHashMap<_, _> = other.entries().collect();
                ours.len() == theirs.len()
                    && ours.iter().all(|(key, a)| theirs.get(key).is_some_and(|b| a.has_value_of(*b)))
            }
            Kind::Number => Decimal::are_equal(self.text(), other.text()),
            _ => self.text() == other.text(),
        }
    }

    /// Whether both objects list the same keys in the same order.
    pub fn has_keys_of(self, other: Node<'_>) -> bool {
        self.entries().map(|(key, _)| key).eq(other.entries().map(|(key, _)| key))
    }
}

impl Document<'_> {
    /// Children follow their parent, so one backward pass hashes every value.
    fn hash_all(&self) -> Vec<u64> {
        let mut hashes = vec![0_u64; self.tape.slots.len()];
        for index in (0..hashes.len()).rev() {
            let node = Node { document: self, index };
            let content = match node.kind() {
                Kind::Array => node.items().fold(0, |all, item| mix((all, hashes[item.index]))),
                Kind::Object => node.entries().fold(0, |all: u64, (_, value)| {
                    all.wrapping_add(mix((hashes[value.index - 1], hashes[value.index])))
                }),
                Kind::Number => mix(Decimal::parse(node.text())),
                _ => mix(node.text()),
            };
            hashes[index] = mix((node.kind() as u8, content));
        }
        hashes
    }
}

/// Only equality of these hashes may be relied on: their values differ between platforms.
pub(crate) fn mix(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
