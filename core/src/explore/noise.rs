//! The places at which base differs from itself. Each is learned once, and then holds for the whole run.
//!
//! This only decides what is worth a closer look. What is reported as a change is weighed from fresh starts.

use std::collections::{BTreeMap, BTreeSet};

use super::aliases::{are_drawn, pieces};
use super::signature::is_about_items;
use crate::document::{Class, looks_random, next_tokens};
use crate::evidence::{Change, Finding, Part};
use crate::plan::step::OperationId;
use crate::sides::Sides;

/// A field that varies in so many operations is taken to vary in all.
const OPERATIONS_FOR_ALL: usize = 2;

/// How two values differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variation {
    /// Only in tokens that look drawn at random.
    Random,
    /// Only in those, and in numbers and times.
    Numbers,
    Words,
    Order,
    Items,
    Structure,
}

#[derive(Default)]
pub(super) struct Noise {
    /// By the whole path of a place.
    places: BTreeMap<(Part, String, Variation), BTreeSet<OperationId>>,
    /// A random id, or a set in hash order, is the same wherever a reply has it.
    names: BTreeSet<(Part, String, Variation)>,
    shuffling: BTreeSet<OperationId>,
}

impl Noise {
    /// `finding` is a difference between two answers of base.
    pub fn learn(&mut self, operation: OperationId, finding: &Finding) {
        // A status that varies is counted over fresh starts, since head may fail more often.
        if finding.part == Part::Status {
            return;
        }
        let variation = Variation::of(finding);
        self.places.entry(place(finding, variation)).or_default().insert(operation);
        self.shuffling.extend((variation == Variation::Order && !finding.is_of_scalars).then_some(operation));
        if variation == Variation::Random || (variation == Variation::Order && finding.is_of_scalars) {
            self.names.insert(name(finding, variation));
        }
    }

    /// Whether base's lists come in another order each time, so that any item may stand in another's place.
    pub fn shuffles_items(&self, operation: OperationId) -> bool {
        self.shuffling.contains(&operation)
    }

    pub fn explains(&self, operation: OperationId, finding: &Finding) -> bool {
        let own = Variation::of(finding);
        let wider: &[Variation] = match own {
            // A random token may come out as all digits, or as a word.
            Variation::Random | Variation::Numbers => {
                &[Variation::Random, Variation::Numbers, Variation::Words]
            }
            // Values that vary by themselves have no order to keep.
            Variation::Order if finding.is_of_scalars => {
                &[Variation::Order, Variation::Items, Variation::Random, Variation::Numbers, Variation::Words]
            }
            Variation::Order => &[Variation::Order, Variation::Items],
            _ => &[own],
        };
        let holds_here = |operations: &BTreeSet<OperationId>| {
            operations.contains(&operation)
                || operations.len() >= OPERATIONS_FOR_ALL
                || finding.part == Part::Header
        };
        self.names.contains(&name(finding, own))
            || wider
                .iter()
                .any(|variation| self.places.get(&place(finding, *variation)).is_some_and(holds_here))
    }
}

fn place(finding: &Finding, variation: Variation) -> (Part, String, Variation) {
    // A list is `body` where its order changed, and `[]` where an item came or went.
    let subject = finding.subject.trim_end_matches("[]");
    (finding.part, blurred(if subject == "body" { "" } else { subject }, Variation::Numbers), variation)
}

fn name(finding: &Finding, variation: Variation) -> (Part, String, Variation) {
    (finding.part, blurred(&finding.name, Variation::Numbers), variation)
}

impl Variation {
    pub fn of(finding: &Finding) -> Self {
        let agrees = |variation: &Self| finding.texts().map(|text| blurred(&text, *variation)).agree();
        match finding.change {
            Change::Order => Self::Order,
            _ if is_about_items(finding) => Self::Items,
            Change::Value | Change::Format if differs_in_drawn_ids(finding.texts()) => Self::Random,
            Change::Value | Change::Format => {
                [Self::Random, Self::Numbers].into_iter().find(agrees).unwrap_or(Self::Words)
            }
            _ => Self::Structure,
        }
    }
}

fn differs_in_drawn_ids(texts: Sides<String>) -> bool {
    let Sides { base, head } = texts.as_ref().map(|text| Vec::from_iter(pieces(text)));
    base.len() == head.len()
        && base.iter().zip(head).all(|(base, head)| *base == head || are_drawn(base, head))
}

/// The text with one mark for each token that may vary in this way.
fn blurred(text: &str, variation: Variation) -> String {
    let mut result = String::new();
    for token in next_tokens(text, &[]) {
        match token.class {
            _ if variation == Variation::Numbers && token.may_vary() => result.push('\0'),
            Class::Uuid | Class::Secret => result.push('\0'),
            Class::Word if is_random(token.text) => result.push('\0'),
            _ => result.push_str(token.text),
        }
    }
    result
}

fn is_random(word: &str) -> bool {
    word.len() >= 8 && (looks_random(word) || word.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
