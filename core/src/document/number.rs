//! Numbers by exact value, without ever expanding an exponent.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

/// The value `0.digits × 10^magnitude`. Equal values have equal fields.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Decimal<'a> {
    negative: bool,
    /// No leading or trailing zero; empty for zero.
    digits: Cow<'a, str>,
    magnitude: i64,
    /// The spelling of an exponent too long for `magnitude`, which keeps such numbers apart.
    huge_exponent: &'a str,
}

impl<'a> Decimal<'a> {
    /// `text` is a number in JSON's spelling.
    pub fn parse(text: &'a str) -> Self {
        let unsigned = text.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let (digits, point) = match (whole, fraction) {
            ("", "") => return Self { negative: false, digits: "".into(), magnitude: 0, huge_exponent: "" },
            ("", _) => {
                let digits = fraction.trim_start_matches('0');
                (digits.into(), digits.len() as i64 - fraction.len() as i64)
            }
            (_, "") => (whole.trim_end_matches('0').into(), whole.len() as i64),
            _ => ([whole, fraction].concat().into(), whole.len() as i64),
        };
        const FAR: i64 = 1 << 62;
        let (shift, huge_exponent) = match exponent.parse::<i64>() {
            Ok(shift) if shift.unsigned_abs() < FAR as u64 => (shift, ""),
            _ => (if exponent.starts_with('-') { -FAR } else { FAR }, exponent),
        };
        Self { negative: text.starts_with('-'), digits, magnitude: point + shift, huge_exponent }
    }

    /// Whether two spellings have one value. Most are the only plain spelling of theirs, and need no parsing.
    pub(crate) fn are_equal(one: &str, other: &str) -> bool {
        let is_plain = |text: &str| {
            let has = |marks: &[u8]| text.bytes().any(|byte| marks.contains(&byte));
            let has_a_spare_zero = text == "-0" || (text.ends_with('0') && has(b"."));
            !has(b"eE") && !has_a_spare_zero
        };
        one == other || (!(is_plain(one) && is_plain(other)) && Decimal::parse(one) == Decimal::parse(other))
    }

    pub fn is_integer(&self) -> bool {
        self.magnitude >= self.digits.len() as i64
    }

    /// The value as `coefficient × 10^exponent`, if the coefficient fits.
    pub fn to_scaled(&self) -> Option<(i128, i64)> {
        let coefficient: i128 = if self.digits.is_empty() { 0 } else { self.digits.parse().ok()? };
        Some((coefficient * i128::from(self.sign()), self.magnitude - self.digits.len() as i64))
    }

    /// The value `coefficient × 10^exponent`.
    pub fn from_scaled(coefficient: i128, exponent: i64) -> Self {
        let all = coefficient.unsigned_abs().to_string();
        let magnitude = if coefficient == 0 { 0 } else { exponent.saturating_add(all.len() as i64) };
        let digits = all.trim_end_matches('0').to_owned().into();
        Self { negative: coefficient < 0, digits, magnitude, huge_exponent: "" }
    }

    fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(!self.digits.is_empty()) }
    }
}

/// One JSON spelling for each value, with an exponent only where zeros would run long.
impl fmt::Display for Decimal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, digits) = (if self.negative { "-" } else { "" }, &*self.digits);
        let zeros = self.magnitude - digits.len() as i64;
        match self.magnitude {
            _ if digits.is_empty() => f.write_str("0"),
            _ if !self.huge_exponent.is_empty() => write!(f, "{sign}{digits}e{}", self.huge_exponent),
            _ if (0..=20).contains(&zeros) => write!(f, "{sign}{digits}{}", "0".repeat(zeros as usize)),
            point @ -20..=0 => write!(f, "{sign}0.{}{digits}", "0".repeat(-point as usize)),
            point @ 1.. if zeros < 0 => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
            _ => write!(f, "{sign}{digits}e{zeros}"),
        }
    }
}

impl Ord for Decimal<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.magnitude, &self.digits, self.huge_exponent).cmp(&(
            other.magnitude,
            &other.digits,
            other.huge_exponent,
        ));
        self.sign().cmp(&other.sign()).then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Decimal<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [("1.0", "1.00"), ("100", "1e2"), ("0.05", "5E-2"), ("-0", "0.0"), ("1e+21", "10e20")] {
            assert_eq!(Decimal::parse(a), Decimal::parse(b), "{a} and {b}");
        }
    }

    #[test]
    fn the_quick_comparison_agrees_with_parsing() {
        let all =
            ["0", "-0", "0.0", "-0.0", "1", "-1", "10", "1.0", "1.5", "1.50", "15e-1", "1E1", "0.1", "0.01"];
        for (a, b) in all.into_iter().flat_map(|a| all.map(|b| (a, b))) {
            assert_eq!(Decimal::are_equal(a, b), Decimal::parse(a) == Decimal::parse(b), "{a} and {b}");
        }
    }

    #[test]
    fn a_value_has_one_spelling() {
        for (read, written) in [("1.50", "1.5"), ("-1e3", "-1000"), ("5E-3", "0.005"), ("10e99", "1e100")] {
            assert_eq!(Decimal::parse(read).to_string(), written);
        }
        assert_eq!(Decimal::from_scaled(-2500, -3), Decimal::parse("-2.5"));
    }

    #[test]
    fn values_are_ordered_exactly() {
        let rising = [
            "-1e999999999",
            "-2",
            "-0.5",
            "0",
            "1e-7",
            "0.3",
            "9007199254740992",
            "9007199254740993",
            "1e999999999",
        ];
        assert!(rising.map(Decimal::parse).is_sorted_by(|a, b| a < b));
    }
}
