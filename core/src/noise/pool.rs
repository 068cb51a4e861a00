//! What varied on base, lent to the same field on other routes and array items.
//!
//! A write has one sample, and a coarse timing can repeat three times by chance. But a field that
//! held still where it was sampled is otherwise stable, whatever its namesakes do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Excuse;
use super::shape::{keeps_shape, skeleton};
use crate::document::{Class, looks_random, tokenize};
use crate::report::{Evidence, Part};

const ON_OTHER_ROUTES: Excuse =
    Excuse::new(Evidence::Varied, "the same field varied on other routes of before");
const IN_OTHER_ITEMS: Excuse =
    Excuse::new(Evidence::Varied, "the same field varied in other items of this array");
const MOST_VALUES: usize = 32;

/// A difference in one token, or in an array's order, that its own samples do not explain.
#[derive(Debug, Clone)]
pub(crate) struct Slip {
    /// The path without indexes and, in text, the words on either side.
    pub field: String,
    /// Tells this token from the others in its item.
    pub spot: u64,
    /// Both are empty for an order.
    pub values: [String; 2],
    /// Base has further samples of it, and they agree.
    pub held_still: bool,
    /// How many array items have this field.
    pub siblings: usize,
}

impl Slip {
    pub(crate) fn is_numeric(&self) -> bool {
        let is_quantity = |text: &String| quantity(text).is_some() && !looks_random(text);
        self.values.iter().all(is_quantity) && skeleton(&self.values[0]) == skeleton(&self.values[1])
    }

    pub(crate) fn is_timing(&self) -> bool {
        const NAMES: [&str; 8] = ["time", "timing", "took", "dur", "elapsed", "latency", "millis", "seconds"];
        let field = self.field.to_ascii_lowercase();
        let mut words = field.split(|c: char| !c.is_ascii_alphabetic());
        let named = NAMES.iter().any(|name| field.contains(name)) || words.any(|word| word == "ms");
        self.is_numeric() && (named || self.field.contains("Ms") || self.values[0].ends_with('s'))
    }
}

/// The number that a word such as `12.5ms` starts with.
fn quantity(word: &str) -> Option<f64> {
    word.trim_end_matches(char::is_alphabetic).replace(',', "").parse().ok()
}

#[derive(Default)]
struct Field {
    /// For each item, the spots that varied.
    spots: FxHashMap<String, FxHashSet<u64>>,
    values: Vec<String>,
    largest: f64,
    /// Two samples of one spot agreed, so agreement elsewhere may be chance.
    repeats: bool,
}

#[derive(Default)]
pub(crate) struct Pool(FxHashMap<(Part, String), Field>);

impl Pool {
    /// Takes an item's slips between its record and each of its other samples in one run.
    pub(crate) fn learn(&mut self, item: &str, slips: &[(Part, Slip)], other_samples: usize) {
        let mut distinct: FxHashMap<u64, FxHashSet<&str>> = FxHashMap::default();
        slips.iter().for_each(|(_, slip)| _ = distinct.entry(slip.spot).or_default().insert(&slip.values[1]));
        for (part, slip) in slips {
            let field = self.0.entry((*part, slip.field.clone())).or_default();
            field.spots.entry(item.to_owned()).or_default().insert(slip.spot);
            field.repeats |=
                distinct[&slip.spot].len() < other_samples || slip.values[0].parse::<bool>().is_ok();
            for value in &slip.values {
                field.largest = field.largest.max(quantity(value).unwrap_or(0.0));
                if field.values.len() < MOST_VALUES && !field.values.contains(value) {
                    field.values.push(value.clone());
                }
            }
        }
    }

    pub(crate) fn excuse(&self, item: &str, part: Part, slip: &Slip) -> Option<Excuse> {
        let field = self.0.get(&(part, slip.field.clone()))?;
        let here = field.spots.get(item).map_or(0, FxHashSet::len);
        if slip.values[0].is_empty() {
            return (here > 0 && 4 * here >= slip.siblings).then_some(IN_OTHER_ITEMS);
        }
        let given: Vec<_> = field.values.iter().flat_map(|value| tokenize(value, &[])).collect();
        let [old, new] = [0, 1].map(|side| tokenize(&slip.values[side], &[]));
        if ![&old, &new].iter().all(|tokens| matches!(tokens[..], [token] if keeps_shape(&given, &token))) {
            return None;
        }
        let in_range = quantity(&slip.values[0]).is_none_or(|value| value <= field.largest);
        let is_id = !slip.is_numeric() && old[0].may_vary();
        if slip.siblings > 1 && here >= 2 && 2 * here >= slip.siblings && field.repeats && in_range && !is_id
        {
            return Some(IN_OTHER_ITEMS);
        }
        let lent = match slip.held_still {
            true => slip.is_timing() && field.repeats && in_range,
            false => {
                slip.is_timing()
                    || part == Part::Header
                    || field.spots.len() >= 2
                    || (is_id && old[0].class != Class::Time)
            }
        };
        lent.then_some(ON_OTHER_ROUTES)
    }
}
