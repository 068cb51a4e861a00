//! The changes to earlier steps that are yet to be tried.

use super::Candidate;
use crate::explore::coverage::Compared;
use crate::plan::step::Pointer;
use crate::plan::value::StepId;
use rustc_hash::FxHashSet;

/// What is yet to be tried, with how likely each is to pay.
#[derive(Default)]
pub(in crate::explore) struct Plans {
    pub(super) due: Vec<(f64, Plan)>,
    pub(super) made: FxHashSet<u64>,
}

pub(super) struct Plan {
    /// The step that ran the comparison.
    pub last: StepId,
    /// A write before it, or that step itself.
    pub earlier: StepId,
    pub change: Change,
}

pub(super) enum Change {
    Mutate(Candidate),
    Repeat(Compared),
    /// A number of the write is varied until the operands meet.
    Approach(Compared, Pointer),
}
