//! The kinds of change that reports and rules name, and how much harm each does.

pub mod contract;
mod observed;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use observed::Change;

/// Causes are listed in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// A status, an exit code or an error changed.
    Failure,
    /// Something was removed or retyped, or a contract breaks.
    Breaking,
    /// A value changed, or a contract change needs review.
    Value,
    /// Something was added, or a contract changed compatibly.
    Addition,
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> + Clone {
    observed::NAMES.iter().chain(contract::NAMES).copied()
}
