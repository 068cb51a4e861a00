//! Where the time of a run went.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The first four are shares of the wall clock, and add up to the run's duration.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimeSpent {
    pub setup_ms: u64,
    /// Starting and stopping services, with their companions and `reset`.
    pub starts_ms: u64,
    /// Waiting for services and probes to answer.
    pub replies_ms: u64,
    /// The rest.
    pub samediff_ms: u64,
    /// The processor time of samediff's own process, on all cores.
    pub samediff_cpu_ms: u64,
}

impl TimeSpent {
    pub(crate) fn whole_ms(&self) -> u64 {
        [self.setup_ms, self.starts_ms, self.replies_ms]
            .into_iter()
            .fold(self.samediff_ms, u64::saturating_add)
    }
}

impl fmt::Display for TimeSpent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = |millis: u64| format!("{:.1}s", millis as f64 / 1000.0);
        write!(
            f,
            "{} (setup {}, starts {}, replies {}, samediff {}); samediff used {} of CPU",
            seconds(self.whole_ms()),
            seconds(self.setup_ms),
            seconds(self.starts_ms),
            seconds(self.replies_ms),
            seconds(self.samediff_ms),
            seconds(self.samediff_cpu_ms)
        )
    }
}
