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
    Approach(Compared, Pointer, Slope),
}

/// How an operand is taken to depend on a number.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum Slope {
    /// As the last two tries showed.
    Measured,
    /// It is a term of the first operand, or with -1 of the second. This also works where each try leaves something behind, as in a balance.
    Fixed(i8),
}
