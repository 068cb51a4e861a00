//! What varied on base, lent to the same field on other routes and in other items.
//!
//! A write has one sample, and a coarse timing can repeat three times by chance. But a field that
//! held still where it was sampled is otherwise stable, whatever other fields of its name do.

use rustc_hash::FxHashMap;

use super::varied::{Field, SteadyDifference, Varied};
use crate::document::{Class, tokenize};
use crate::evidence::facts::shape::{keeps_shape, quantity};
use crate::evidence::{Evidence, NoiseReason, Outcome, Part};

const ON_OTHER_ROUTES: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: the same field varied on other routes of before");
const IN_OTHER_ITEMS: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: the same field varied in other items of this array");
const MOST_VALUES: usize = 32;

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
