//! A verdict in the words that codedecay's readers know.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, Verdict};

/// codedecay's word for what became of a probe, a contract or the run. Later is worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Skipped,
    Passed,
    Changed,
    Failed,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped => Self::Skipped,
            Verdict::Same | Verdict::Compatible => Self::Passed,
            Verdict::Changed => Self::Changed,
            Verdict::NotChecked => Self::Failed,
        }
    }
}

impl Status {
    pub(super) fn of(report: &Report) -> Self {
        report.verdict().into()
    }

    pub(super) fn verdict(self) -> Verdict {
        match self {
            Self::Skipped => Verdict::Skipped,
            Self::Passed => Verdict::Same,
            Self::Changed => Verdict::Changed,
            Self::Failed => Verdict::NotChecked,
        }
    }
}
