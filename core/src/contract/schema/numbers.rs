//! Ranges of numbers, in exact arithmetic. What does not fit in 128 bits has no answer.

use std::cmp::Ordering;

use super::bound::Bound;
use super::bound::aligned;
use super::term::{Keyword, Literal, Types};
use crate::document::{Decimal, Kind};

/// `step` is positive.
pub fn is_multiple(value: &Decimal<'_>, step: &Decimal<'_>) -> Option<bool> {
    if *step == one() {
        return Some(value.is_integer());
    }
    aligned(value, step).map(|(value, step, _)| value % step == 0).or((value == step).then_some(true))
}

fn common_multiple<'d>(a: &Decimal<'_>, b: &Decimal<'_>) -> Option<Decimal<'d>> {
    let (a, b, exponent) = aligned(a, b)?;
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    Some(Decimal::from_scaled((a / divisor).checked_mul(b)?, exponent))
}

/// `start + times × step`.
fn advanced<'d>(start: &Decimal<'_>, step: &Decimal<'_>, times: i128) -> Option<Decimal<'d>> {
    let (start, step, exponent) = aligned(start, step)?;
    Some(Decimal::from_scaled(start.checked_add(step.checked_mul(times)?)?, exponent))
}

fn one<'d>() -> Decimal<'d> {
    Decimal::parse("1")
}

/// The multiples of every step between two bounds. An integer is a multiple of 1.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NumberRange<'d> {
    /// Moved inward to a multiple of the step, so that two spellings of one range are equal.
    pub minimum: Option<Bound<'d>>,
    pub maximum: Option<Bound<'d>>,
    /// At most one, unless their common multiple is too large to compute.
    pub steps: Vec<Decimal<'d>>,
    pub format: Option<&'d str>,
}

impl<'d> NumberRange<'d> {
    /// Nothing if no number satisfies the keywords.
    pub fn new<'k>(types: Types, keywords: impl Iterator<Item = &'k Keyword<'d>>) -> Option<Self>
    where
        'd: 'k,
    {
        let mut range = Self { steps: Vec::from_iter(types.only_integers().then(one)), ..Self::default() };
        for keyword in keywords {
            match keyword {
                Keyword::Minimum(bound) => tighten(&mut range.minimum, bound, Ordering::Greater),
                Keyword::Maximum(bound) => tighten(&mut range.maximum, bound, Ordering::Less),
                Keyword::MultipleOf(step) => {
                    match range.steps.first().and_then(|own| common_multiple(own, step)) {
                        Some(common) => range.steps[0] = common,
                        None => range.steps.push(Decimal::clone(step)),
                    }
                }
                Keyword::Format(format) => {
                    range.format = Some(range.format.map_or(format, |own| own.min(format)))
                }
                _ => {}
            }
        }
        range.minimum = range.minimum.as_ref().map(|bound| range.snapped(bound, Ordering::Greater));
        range.maximum = range.maximum.as_ref().map(|bound| range.snapped(bound, Ordering::Less));
        reaches(range.minimum.as_ref(), range.maximum.as_ref()).then_some(range)
    }

    /// The first multiple of this range's step that `bound` admits.
    pub fn snapped<'b>(&self, bound: &Bound<'b>, inward: Ordering) -> Bound<'b> {
        self.steps.first().and_then(|step| bound.snapped(step, inward)).unwrap_or_else(|| bound.clone())
    }

    pub fn only_integers(&self) -> bool {
        self.steps.iter().any(Decimal::is_integer)
    }

    pub fn accepts(&self, value: &Decimal<'_>) -> bool {
        self.minimum.iter().all(|bound| bound.admits(value, Ordering::Greater))
            && self.maximum.iter().all(|bound| bound.admits(value, Ordering::Less))
            && self.steps.iter().all(|step| is_multiple(value, step) != Some(false))
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        reaches(self.minimum.as_ref(), other.maximum.as_ref())
            && reaches(other.minimum.as_ref(), self.maximum.as_ref())
    }

    /// Every number in it, if there are at most `most`.
    pub fn listed(&self, most: usize) -> Option<Vec<Literal<'d>>> {
        let (first, last) = (&self.minimum.as_ref()?.value, &self.maximum.as_ref()?.value);
        let step = if first == last { one() } else { self.steps.first()?.clone() };
        let mut values = Vec::new();
        for times in 0..=most {
            let value = advanced(first, &step, times as i128)?;
            if value > *last {
                return Some(values);
            }
            values.push(Literal::number(&value));
        }
        None
    }

    /// Numbers in it: plain ones first, then those around its own bounds and those of `near`.
    pub fn samples(&self, near: &[Self]) -> Vec<Literal<'d>> {
        let step = self.steps.first().cloned().unwrap_or_else(one);
        let bounds = std::iter::once(self).chain(near).flat_map(|range| [&range.minimum, &range.maximum]);
        let plain = ["1", "0"].map(Decimal::parse);
        let large = ["2147483648", "-2147483649"].map(Decimal::parse);
        let mut samples = Vec::new();
        for anchor in plain.into_iter().chain(bounds.flatten().map(|bound| bound.value.clone())).chain(large)
        {
            let start = Bound::at(anchor.clone()).snapped(&step, Ordering::Greater);
            let on_grid = [0, 1, -1].map(|times| advanced(&start.as_ref()?.value, &step, times));
            let beside =
                ["0.5", "-0.5", "0.001", "-0.001"].map(|by| advanced(&anchor, &Decimal::parse(by), 1));
            let around = [Some(anchor)].into_iter().chain(on_grid).chain(beside).flatten();
            samples.extend(around.filter(|value| self.accepts(value)).map(|value| Literal::number(&value)));
        }
        samples
    }

    /// Takes in a range that starts no earlier, if no gap lies between them.
    fn absorb(&mut self, next: &Self) -> bool {
        let touches = match (&self.maximum, &next.minimum, self.steps.first()) {
            (Some(end), Some(start), Some(step)) => {
                advanced(&end.value, step, 1).is_some_and(|after| start.value <= after)
            }
            (Some(end), Some(start), None) => {
                start.value < end.value || (start.value == end.value && !(start.exclusive && end.exclusive))
            }
            _ => true,
        };
        let joins = touches && (&self.steps, self.format) == (&next.steps, next.format);
        if joins && Bound::is_tighter(self.maximum.as_ref(), next.maximum.as_ref(), Ordering::Less) {
            self.maximum.clone_from(&next.maximum);
        }
        joins
    }

    /// Joins ranges that touch each other, or one of the listed `values`.
    pub fn joined(mut ranges: Vec<Self>, values: &[Literal<'d>]) -> Vec<Self> {
        let listed = |bound: &Bound<'d>, step: Option<&Decimal<'d>>, outward: i128| {
            let next =
                step.map_or(Some(bound.value.clone()), |step| advanced(&bound.value, step, outward))?;
            (Bound::at(next.clone()) != *bound && values.binary_search(&Literal::number(&next)).is_ok())
                .then(|| Bound::at(next))
        };
        for range in ranges.iter_mut().filter(|_| values.iter().any(|value| value.kind == Kind::Number)) {
            for (bound, outward) in [(&mut range.minimum, -1), (&mut range.maximum, 1)] {
                while let Some(next) =
                    bound.as_ref().and_then(|own| listed(own, range.steps.first(), outward))
                {
                    *bound = Some(next);
                }
            }
        }
        let start = |range: &Self| range.minimum.clone().map(|bound| (bound.value, bound.exclusive));
        ranges.sort_by_cached_key(|range| (range.steps.clone(), range.format, start(range)));
        ranges.dedup_by(|next, kept| kept.absorb(next));
        ranges
    }
}

fn tighten<'d>(own: &mut Option<Bound<'d>>, other: &Bound<'d>, inward: Ordering) {
    if Bound::is_tighter(Some(other), own.as_ref(), inward) {
        *own = Some(other.clone());
    }
}

/// Whether a number lies between the two bounds.
fn reaches(minimum: Option<&Bound<'_>>, maximum: Option<&Bound<'_>>) -> bool {
    minimum.zip(maximum).is_none_or(|(low, high)| {
        low.admits(&high.value, Ordering::Greater) && high.admits(&low.value, Ordering::Less)
    })
}
