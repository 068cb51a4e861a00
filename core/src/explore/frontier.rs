//! The links that are yet to be followed.

use super::feedback::hash;
use super::tuning::{LINKS_OF_A_SHAPE, MOST_LINKS_DUE};
use crate::plan::step::{OperationId, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The reads that were suggested and not yet sent.
#[derive(Default)]
pub(super) struct Frontier {
    pub due: Vec<Step>,
    pub seen: FxHashSet<u64>,
    /// How many links there were with an operation and the names of a query.
    pub shapes: FxHashMap<u64, usize>,
    /// How often a link with each name in its query was followed.
    pub names: BTreeMap<String, usize>,
}

impl Frontier {
    pub fn add(&mut self, step: Step) {
        if !self.seen.insert(hash((step.caller, step.filled_path(), format!("{:?}", step.inputs)))) {
            return;
        }
        let count = self.shapes.entry(hash((step.operation, step.input_names()))).or_default();
        *count += 1;
        if *count <= LINKS_OF_A_SHAPE && self.due.len() < MOST_LINKS_DUE {
            self.due.push(step);
        }
    }

    /// The first link to an operation that may serve as its first request.
    pub fn take(&mut self, operation: OperationId) -> Option<Step> {
        let own = self.due.iter().enumerate().filter(|(_, it)| it.operation == operation);
        let (at, _) = own.min_by_key(|(_, it)| it.inputs.len())?;
        Some(self.due.remove(at))
    }
}
