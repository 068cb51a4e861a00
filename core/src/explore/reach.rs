//! Which lines ran while exploring, and what kept a request from the others.

use std::collections::BTreeMap;

use crate::observation::lines::Lines;
use crate::plan::Reproducer;
use crate::sides::Sides;

/// From the marked copies of both sides.
#[derive(Default)]
pub(crate) struct Reach {
    /// Each line of a statement near the change, in every marked file that the change touches, and whether it ran. A
    /// line that is not listed is no part of a statement.
    pub lines: Sides<Lines>,
    /// For the changed lines of head that never ran, by their file and number. Several may share one.
    pub near_misses: BTreeMap<(String, usize), std::sync::Arc<NearMiss>>,
    /// The changed lines that each of the config's routes ran, in the order of the snapshot's routes.
    pub of_routes: Vec<Vec<RanLine>>,
}

/// The request that came nearest to a line.
pub(crate) struct NearMiss {
    /// Such as `POST /orders`.
    pub operation: String,
    pub reproducer: Reproducer,
    /// The last statement on the way to the line that it ran.
    pub stop: Stop,
}

pub(crate) struct Stop {
    pub file: String,
    pub line: usize,
    pub text: String,
}

/// A changed line that a request ran. Paths start at the top of the repository.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RanLine {
    pub file: String,
    pub side: crate::sides::Side,
    pub line: usize,
}
