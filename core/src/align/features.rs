//! What two array items can be recognised by when they are not equal.

use super::hints::Hints;
use crate::document::{Class, Kind, Node, Token, mix, tokenize};

/// An item is known by its first values. With all of them, each level of a deep document would read the rest again.
const MOST_VALUES: usize = 5_000;

pub(super) struct Features {
    /// A hash for each word or scalar with the keys above it. Sorted, without repeats.
    pub values: Vec<u64>,
    /// Equal for items that differ only in numbers, times, ids and the order of inner arrays.
    pub outline: u64,
}

impl Features {
    pub(super) fn of(item: Node<'_>, hints: &Hints<'_>) -> Self {
        let mut features = Self { values: Vec::new(), outline: 0 };
        features.add(item, 0, hints);
        features.values.sort_unstable();
        features.values.dedup();
        features
    }

    fn add(&mut self, node: Node<'_>, path: u64, hints: &Hints<'_>) {
        if (hints.ignored)(node) {
            return;
        }
        let mut outline = 0;
        match node.kind() {
            Kind::Array | Kind::Object => {
                let members = node.entries().map(|(key, value)| (value, mix((path, key))));
                for (inner, path) in node.items().map(|item| (item, path)).chain(members) {
                    if self.values.len() >= MOST_VALUES {
                        break;
                    }
                    self.add(inner, path, hints);
                }
            }
            Kind::String => {
                let tokens = tokenize(node.text(), &[]);
                outline = tokens.iter().map(Token::blurred).fold(0, |all, token| mix((all, token)));
                let words = tokens.iter().filter(|token| !matches!(token.class, Class::Space | Class::Mark));
                self.values.extend(words.map(|token| mix((path, (hints.identity)(token.text)))));
            }
            Kind::Number => self.values.push(mix((path, (hints.identity)(node.text())))),
            Kind::Boolean | Kind::Null => {
                outline = mix(node.text());
                self.values.push(mix((path, outline)));
            }
        }
        self.outline = self.outline.wrapping_add(mix((path, node.kind(), outline)));
    }

    /// The share of their values that two items have in common, in percent.
    pub(super) fn likeness(&self, other: &Self) -> usize {
        let (few, many) = if self.values.len() < other.values.len() { (self, other) } else { (other, self) };
        let shared = few.values.iter().filter(|value| many.values.binary_search(value).is_ok()).count();
        200 * shared / (few.values.len() + many.values.len()).max(1)
    }
}
