//! How much a run must reach for its verdict to count.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Gap, GapKind};
use crate::InvalidValue;
use crate::report::{Findings, Item};
use crate::words::counted;

/// A run that falls short of one of these is not checked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object with `operations`, `changedLines` or `failedAlike`")]
pub struct Require {
    /// The share of the contracts' operations that must get a success.
    pub operations: Option<Share>,
    /// The share of the changed lines that must run. Deleted lines count by whether they ran on base.
    pub changed_lines: Option<Share>,
    /// How many routes and probes may fail alike on both sides.
    pub failed_alike: Option<usize>,
}

/// Such as `80%`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "String")]
#[schemars(inline, with = "String")]
pub struct Share(f64);

impl TryFrom<Value> for Share {
    type Error = InvalidValue;

    /// A bare number is refused, since 1 may mean all or a hundredth.
    fn try_from(value: Value) -> Result<Self, InvalidValue> {
        let percent = value.as_str().and_then(|text| text.trim().strip_suffix('%')?.trim().parse().ok());
        let share = percent.filter(|percent| (0.0..=100.0).contains(percent)).map(Self);
        share.ok_or_else(|| {
            InvalidValue(format!("{value} is not a share; write it with its sign, from 0% to 100%"))
        })
    }
}

impl From<Share> for String {
    fn from(share: Share) -> Self {
        format!("{}%", share.0)
    }
}

impl Share {
    fn is_missed(self, part: usize, whole: usize) -> bool {
        100.0 * (part as f64) < self.0 * whole as f64
    }
}

impl Require {
    /// Each key that `new` drops or asks less of, with its value here and there.
    pub fn loosened_by(&self, new: &Self) -> Vec<(&'static str, String, Option<String>)> {
        let shares = [
            ("operations", self.operations, new.operations),
            ("changedLines", self.changed_lines, new.changed_lines),
        ];
        let mut loosened = Vec::new();
        for (key, old, new) in shares {
            if let Some(old) = old.filter(|old| new.is_none_or(|new| new.0 < old.0)) {
                loosened.push((key, old.into(), new.map(String::from)));
            }
        }
        if let Some(old) = self.failed_alike.filter(|old| new.failed_alike.is_none_or(|new| new > *old)) {
            loosened.push(("failedAlike", old.to_string(), new.failed_alike.map(|new| new.to_string())));
        }
        loosened
    }

    /// One item for each shortfall. `has_skipped` says that what would be measured may be a service that was skipped.
    pub(super) fn shortfalls(
        &self,
        findings: &Findings,
        failed_alike: usize,
        has_skipped: bool,
    ) -> Vec<Item> {
        let operations = self.operations.and_then(|share| {
            let Some(coverage) = &findings.coverage else {
                return (!has_skipped).then(|| "no service was run with a contract".to_owned());
            };
            let (all, reached) = (coverage.operations, coverage.reached());
            let shortfall =
                format!("{reached} of {} got a success, and {}% must", counted(all, "operation"), share.0);
            share.is_missed(reached, all).then_some(shortfall)
        });
        let lines = self.changed_lines.and_then(|share| {
            let Some(lines) = &findings.changed_lines else {
                return (!has_skipped).then(|| "no service was traced or measured its `coverage`".to_owned());
            };
            let ((ran, total), untraced) = (lines.on_both_sides(), lines.untraced_code_lines());
            let shortfall = match untraced {
                0 => format!("it ran {ran} of the {}", counted(total, "changed line")),
                _ => format!(
                    "it ran {ran} of the {}, with {untraced} not traced",
                    counted(total + untraced, "changed line")
                ),
            };
            share.is_missed(ran, total + untraced).then(|| format!("{shortfall}, and must run {}%", share.0))
        });
        let failures = self.failed_alike.filter(|most| failed_alike > *most);
        let failures =
            failures.map(|most| format!("{failed_alike} failed alike on both sides, and at most {most} may"));

        let all = [("operations", operations), ("changedLines", lines), ("failedAlike", failures)];
        let item = |(key, reason): (&str, Option<String>)| {
            Some(Item::of_gap(format!("Require: {key}"), &Gap::new(GapKind::Requirement, reason?)))
        };
        all.into_iter().filter_map(item).collect()
    }
}
