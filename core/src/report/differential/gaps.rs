//! What a run meant to compare and did not, and what that does to its verdict.

use super::Status;
pub use crate::evidence::{Gap, GapKind};
use crate::report::{Item, Verdict};

/// The status of a part with these verdicts. No part with a gap passes, and neither does one that compared nothing.
pub(super) fn status(verdicts: &[Verdict], gaps: &[Gap]) -> Status {
    match verdicts.iter().max() {
        Some(_) if gaps.is_empty() && verdicts.contains(&Verdict::Changed) => Status::Changed,
        Some(worst) if gaps.is_empty() => Status::from(*worst),
        _ => Status::Failed,
    }
}

impl Item {
    pub(super) fn of_gap(name: String, gap: &Gap) -> Self {
        Self { gap: Some(gap.kind), ..Self::unanswered(name, Verdict::NotChecked, &gap.reason) }
    }
}
