//! What varied on base, lent to the same field on other routes and in other items.
//!
//! A write has one sample, and a coarse timing can repeat three times by chance. But a field that
//! held still where it was sampled is otherwise stable, whatever other fields of its name do.

use rustc_hash::FxHashMap;

use crate::document::{Class, tokenize};
use crate::evidence::facts::shape::{is_quantity, keeps_shape, quantity, skeleton};
use crate::evidence::{Evidence, NoiseReason, Outcome, Part};
use crate::sides::Sides;

const ON_OTHER_ROUTES: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: the same field varied on other routes of before");
const IN_OTHER_ITEMS: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: the same field varied in other items of this array");
const MOST_VALUES: usize = 32;

/// A place without its indexes and, in text, with the words on either side.
pub(crate) type Field = (Part, String);

/// One token or one order that varied among base's samples.
#[derive(Debug)]
pub(crate) struct Varied {
    pub field: Field,
    /// Its distinct values. An order has none.
    pub values: Vec<String>,
    /// Two of its samples agreed, so agreement elsewhere may be chance.
    pub repeats: bool,
}

/// One token or one order that differs between the sides, and held still on each.
#[derive(Debug, Clone)]
pub(crate) struct SteadyDifference {
    pub field: Field,
    /// An order has none.
    pub values: Option<Sides<String>>,
    /// Base has several samples of it.
    pub was_sampled: bool,
    /// How many array items have this field.
    pub siblings: usize,
}

impl SteadyDifference {
    fn is_numeric(&self) -> bool {
        self.values.as_ref().is_some_and(|values| {
            values.all(|value| matches!(tokenize(value, &[])[..], [token] if is_quantity(&token)))
                && values.as_ref().map(|value| skeleton(value)).agree()
        })
    }

    pub(crate) fn is_timing(&self) -> bool {
        const NAMES: [&str; 8] = ["time", "timing", "took", "dur", "elapsed", "latency", "millis", "seconds"];
        let field = self.field.1.to_ascii_lowercase();
        let mut words = field.split(|c: char| !c.is_ascii_alphabetic());
        let named = NAMES.iter().any(|name| field.contains(name)) || words.any(|word| word == "ms");
        let has_unit = self.values.as_ref().is_some_and(|values| values.base.ends_with('s'));
        self.is_numeric() && (named || self.field.1.contains("Ms") || has_unit)
    }
}

#[derive(Default)]
struct Namesakes {
    /// For each item by its index, how many places of this field varied.
    places: FxHashMap<usize, usize>,
    values: Vec<String>,
    largest: f64,
    repeats: bool,
}

/// Sets aside the findings that are nothing but differences which the same field had elsewhere on base.
pub(crate) fn lend<'o>(outcomes: impl Iterator<Item = &'o mut Outcome>) {
    let mut outcomes = Vec::from_iter(outcomes);
    let mut fields: FxHashMap<Field, Namesakes> = FxHashMap::default();
    for (item, outcome) in outcomes.iter_mut().enumerate() {
        for Varied { field, values, repeats } in std::mem::take(&mut outcome.varied) {
            fields.entry(field).or_default().learn(item, values, repeats);
        }
    }

    for (item, outcome) in outcomes.into_iter().enumerate() {
        outcome.findings.retain(|finding| {
            let reasons = finding
                .steady_differences
                .iter()
                .map(|steady| fields.get(&steady.field)?.reason(item, steady));
            let reason = reasons.reduce(Option::and).flatten();
            reason.map(|reason| outcome.noise.push(finding.set_aside(reason))).is_none()
        });
    }
}

impl Namesakes {
    fn learn(&mut self, item: usize, values: Vec<String>, repeats: bool) {
        *self.places.entry(item).or_default() += 1;
        self.repeats |= repeats;
        for value in values {
            self.largest = self.largest.max(quantity(&value).unwrap_or(0.0));
            if self.values.len() < MOST_VALUES && !self.values.contains(&value) {
                self.values.push(value);
            }
        }
    }

    fn reason(&self, item: usize, steady: &SteadyDifference) -> Option<NoiseReason> {
        let here = self.places.get(&item).copied().unwrap_or(0);
        let Some(values) = &steady.values else {
            return (here > 0 && 4 * here >= steady.siblings).then_some(IN_OTHER_ITEMS);
        };
        let given: Vec<_> = self.values.iter().flat_map(|value| tokenize(value, &[])).collect();
        let fitting = |value| match tokenize(value, &[])[..] {
            [token] if !given.is_empty() && keeps_shape(&given, &token) => Some(token),
            _ => None,
        };
        let old = values.as_ref().map(|value| fitting(value)).both()?.base;

        let is_in_range = quantity(old.text).is_none_or(|value| value <= self.largest);
        let is_id = !steady.is_numeric() && old.may_vary();
        let most_siblings_varied = steady.siblings > 1 && here >= 2 && 2 * here >= steady.siblings;
        if most_siblings_varied && self.repeats && is_in_range && !is_id {
            return Some(IN_OTHER_ITEMS);
        }
        let is_lent = match steady.was_sampled {
            true => steady.is_timing() && self.repeats && is_in_range,
            false => {
                let is_widespread = steady.field.0 == Part::Header || self.places.len() >= 2;
                steady.is_timing() || is_widespread || (is_id && old.class != Class::Time)
            }
        };
        is_lent.then_some(ON_OTHER_ROUTES)
    }
}
