//! One end of a range of numbers.

use crate::document::Decimal;
use std::cmp::Ordering;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bound<'d> {
    pub value: Decimal<'d>,
    pub exclusive: bool,
}

impl<'d> Bound<'d> {
    pub fn at(value: Decimal<'d>) -> Self {
        Self { value, exclusive: false }
    }

    /// Whether `value` lies on the `inward` side: `Greater` for a minimum, `Less` for a maximum.
    pub fn admits(&self, value: &Decimal<'_>, inward: Ordering) -> bool {
        let side = value.cmp(&self.value);
        side == inward || (side.is_eq() && !self.exclusive)
    }

    /// Whether `a` shuts out a number that `b` lets in.
    pub fn is_tighter(a: Option<&Self>, b: Option<&Self>, inward: Ordering) -> bool {
        match (a, b) {
            (Some(a), Some(b)) if a.value == b.value => a.exclusive && !b.exclusive,
            (Some(a), Some(b)) => a.value.cmp(&b.value) == inward,
            (a, _) => a.is_some(),
        }
    }

    /// The first multiple of `step` that it admits.
    pub fn snapped(&self, step: &Decimal<'_>, inward: Ordering) -> Option<Self> {
        let (value, step, exponent) = aligned(&self.value, step)?;
        let sign = inward as i128;
        let short = (-sign * value).rem_euclid(step);
        let distance = if short == 0 && self.exclusive { step } else { short };
        Some(Self::at(Decimal::from_scaled(value.checked_add(sign * distance)?, exponent)))
    }
}

/// Both values as whole multiples of one power of ten, and its exponent.
pub(super) fn aligned(a: &Decimal<'_>, b: &Decimal<'_>) -> Option<(i128, i128, i64)> {
    let (a, b) = (a.to_scaled()?, b.to_scaled()?);
    let exponent = a.1.min(b.1);
    let scale = |(coefficient, own): (i128, i64)| {
        coefficient.checked_mul(10_i128.checked_pow(own.checked_sub(exponent)?.try_into().ok()?)?)
    };
    Some((scale(a)?, scale(b)?, exponent))
}
