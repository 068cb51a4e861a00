//! The system's processes, and what is known of each.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

use std::collections::HashSet;

use rustix::process::Pid;

use system::identities;

pub(super) struct Row {
    pub pid: Pid,
    pub parent: i32,
    pub group: i32,
    /// It is a zombie: all that is left is its exit status.
    pub has_ended: bool,
}

/// A process's id, and a number that differs for a later process with that id.
type Identity = (Pid, u64);

/// The processes of one moment.
pub(super) struct Census(HashSet<Identity>);

impl Census {
    pub fn now() -> Self {
        Self(identities().collect())
    }

    /// All that came later. That number may change, so an earlier one can be among them.
    pub fn newcomers(&self) -> Vec<Row> {
        identities().filter(|it| !self.0.contains(it)).filter_map(Row::read).collect()
    }
}

pub(super) fn rows() -> Vec<Row> {
    identities().filter_map(Row::read).collect()
}
