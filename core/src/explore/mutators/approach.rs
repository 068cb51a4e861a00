//! Finds the value of an input at which the operands of a comparison meet, and tries its neighbours.

use crate::explore::tuning::LONGEST_APPROACH;

pub(super) struct Approach<F> {
    /// Sends a value, and returns how far the operands were apart. `None` if the comparison did not run.
    pub gap_at: F,
    /// The smallest step of the input.
    pub unit: f64,
    pub least: f64,
    pub most: f64,
}

impl<F: FnMut(f64) -> Option<f64>> Approach<F> {
    /// The same value is sent twice. If the gap moves, each try adds to a total, as a payment does to a balance.
    pub fn run(mut self, sent: f64) -> Option<()> {
        let value = if sent == 0.0 { self.unit } else { sent };
        let (before, gap) = ((self.gap_at)(value)?, (self.gap_at)(value)?);
        match gap - before {
            0.0 => self.by_secants(value, gap),
            moved => self.by_adding(gap, moved / value),
        }
    }

    fn by_secants(&mut self, first: f64, gap: f64) -> Option<()> {
        let second = if first + self.unit > self.most { first - self.unit } else { first + self.unit };
        let mut tries = [(first, gap), (second, (self.gap_at)(second)?)];
        for _ in 0..LONGEST_APPROACH {
            let [(earlier, earlier_gap), (value, gap)] = tries;
            if gap == earlier_gap {
                return None;
            }
            let next = self.allowed(value + gap * (value - earlier) / (earlier_gap - gap));
            if next == value {
                (self.gap_at)(value + self.unit);
                return (self.gap_at)(value - self.unit).map(drop);
            }
            tries = [(value, gap), (next, (self.gap_at)(next)?)];
        }
        Some(())
    }

    /// `slope` is how far the gap moves for a value of 1. The total stops one step short, meets its bound, and passes it.
    fn by_adding(&mut self, mut gap: f64, slope: f64) -> Option<()> {
        let step = self.unit.copysign(-gap / slope);
        for _ in 0..LONGEST_APPROACH {
            let value = self.allowed(-gap / slope - step);
            if value / step < 1.0 {
                break;
            }
            gap = (self.gap_at)(value)?;
        }
        (self.gap_at)(step);
        (self.gap_at)(step).map(drop)
    }

    fn allowed(&self, value: f64) -> f64 {
        ((value / self.unit).round() * self.unit).max(self.least).min(self.most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every operand that `operand_at` gave, when it is compared with `bound`.
    fn operands(sent: f64, bound: f64, mut operand_at: impl FnMut(f64) -> f64) -> Vec<f64> {
        let mut seen = Vec::new();
        let gap_at = |value: f64| {
            assert!(value.abs() <= 1001.0, "{value}");
            seen.push(operand_at(value));
            Some(bound - seen.last()?)
        };
        Approach { gap_at, unit: 1.0, least: -1000.0, most: 1000.0 }.run(sent);
        seen
    }

    #[test]
    fn a_price_meets_its_bound_and_both_neighbours() {
        let seen = operands(2.0, 5000.0, |count| 250.0 * count + 500.0);
        assert!([4750.0, 5000.0, 5250.0].iter().all(|it| seen.contains(it)), "{seen:?}");
    }

    #[test]
    fn a_total_that_keeps_each_try_meets_its_bound_within_the_limits_of_one() {
        for (start, bound) in [(2600.0, 0.0), (7.0, 1234.0)] {
            let mut total = start;
            let seen = operands(3.0, bound, |delta| {
                total += delta;
                total
            });
            assert!([-1.0, 0.0, 1.0].iter().all(|it| seen.contains(&(bound + it))), "{seen:?}");
        }
    }
}
