//! The numbers that exploring is tuned by, each with its reason.

use std::time::Duration;

// Sessions

/// A longer `Retry-After` is taken as the reply, since waiting for it would outlast the run.
pub const LONGEST_WAIT: Duration = Duration::from_secs(15);
pub const USUAL_WAIT: Duration = Duration::from_secs(1);
pub const ALL_WAITS: Duration = Duration::from_secs(120);
/// So many replies of 429 in a row end exploring.
pub const MOST_THROTTLED_IN_A_ROW: usize = 30;
/// A user who was refused so often in a row, after a write, may be gone.
pub const REFUSALS_BEFORE_A_CHECK: usize = 4;
/// Fresh starts of one side after a crash, a hang or a lost user.
pub const MOST_RECOVERIES: usize = 12;
/// Once head alone has gone down so often, there is a cause, and more starts would only add to it.
pub const MOST_FAILURES_OF_HEAD: usize = 2;

// Reproducing

/// The rest are not checked. Each adds a few requests to every confirming start.
pub const MOST_SUSPECTS: usize = 40;
/// Requests that shrinking may send for one suspect, and for all.
pub const REQUESTS_TO_SHRINK_ONE: usize = 150;
pub const REQUESTS_TO_SHRINK_ALL: usize = 600;
/// A resource that more writes name, such as their user, says little about which of them matter.
pub const MOST_RELATED_WRITES: usize = 60;
/// A failure that shows by chance is sent so often that it should show this many times in each start.
pub const FAILURES_IN_A_START: usize = 4;
pub const MOST_REPEATS: usize = 200;
