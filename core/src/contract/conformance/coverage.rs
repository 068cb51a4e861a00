//! Which operations no route reached.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Conformance, own_status};
use crate::contract::model::{Operation, Trigger};
use crate::observation::access::Denial;
use crate::observation::snapshot::{Entry, Snapshot};

/// Which of a contract's operations the routes reached with a 2xx or 3xx reply.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub operations: usize,
    /// Changed operations come first.
    pub missed: Vec<MissedOperation>,
    /// Where it is the sum over several services: the share of each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<ServiceCoverage>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ServiceCoverage {
    pub name: String,
    pub operations: usize,
    pub reached: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MissedOperation {
    pub operation: String,
    pub changed: bool,
    /// What exploring got in place of a success, or why it did not ask.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

impl Coverage {
    pub(crate) fn reached(&self) -> usize {
        self.operations.saturating_sub(self.missed.len())
    }
}

impl Conformance<'_> {
    pub(crate) fn coverage(&self, head: &Snapshot<'_>) -> Coverage {
        let succeeded = |entry: &&Entry<'_>| {
            let status = entry.replies().next().and_then(own_status);
            status.is_some_and(|status| (200..400).contains(&status)) && Denial::of_route(entry).is_none()
        };
        let reached = head
            .routes
            .iter()
            .filter(succeeded)
            .filter_map(|entry| self.routers.head.find(&head.base_url, entry));
        let reached: rustc_hash::FxHashSet<_> = reached.map(|operation| &operation.name).collect();
        let called =
            self.contracts.head.operations.iter().filter(|operation| operation.trigger == Trigger::Client);
        let missed = called.clone().filter(|operation| !reached.contains(&operation.name));
        let mut missed: Vec<_> = missed
            .map(|Operation { name, .. }| MissedOperation {
                operation: name.clone(),
                changed: self.changed.contains_key(name.as_str()),
                why: None,
            })
            .collect();
        missed.sort_by_cached_key(|missed| !missed.changed);
        Coverage { operations: called.count(), missed, services: Vec::new() }
    }
}
