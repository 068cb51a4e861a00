//! Numbers that vary on both sides, and yet cannot be the same measurement: a new sign, or a new unit.

use super::{Fact, Lead};
use crate::evidence::contrast::Contrast;
use crate::observation::sample::Samples;
use crate::sides::Side;

/// A slower machine or a busier cache stays well within this, and a unit is a factor of 1000 or so.
const FACTOR: f64 = 100.0;

pub(crate) fn lead(numbers: &Samples<'_, f64>) -> Option<Lead> {
    let usual = numbers.of(Side::Base).iter().map(|it| it.value);
    let sign = numbers[0].value.signum();
    let (least, most) =
        usual.fold((f64::MAX, 0.0_f64), |(least, most), it| (least.min(it * sign), most.max(it * sign)));

    // A coarse measurement is often 0, which says nothing of its unit.
    let is_far = |at: usize| {
        let number = numbers[at].value * sign;
        number != 0.0 && !(least / FACTOR..=most * FACTOR).contains(&number)
    };
    let contrast = (least > 0.0).then(|| Contrast::of(numbers, Side::Head, is_far))??;
    Lead::describing(Side::Base, Fact::Magnitude, contrast)
        .filter(|_| contrast.is_in_every_sample())
        .map(Lead::faint)
}
