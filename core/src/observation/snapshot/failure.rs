//! Why a route has no reply. A snapshot stores that as behavior-diff did, in words.

use std::time::Duration;

const TIMEOUT: &str = "timeout";
pub const REFUSED: &str = "connection refused";
pub const CLOSED: &str = "the connection closed before the reply was complete";
const UNEXPLAINED: &str = "fetch failed";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    Timeout,
    /// The connection was refused or closed.
    Down,
    /// All that behavior-diff says of any failure but a timeout.
    Unexplained,
    /// Its words say what failed.
    Other,
}

impl FailureKind {
    pub fn of(error: &str) -> Self {
        match error {
            UNEXPLAINED => Self::Unexplained,
            REFUSED | CLOSED => Self::Down,
            _ if error.starts_with(TIMEOUT) => Self::Timeout,
            _ => Self::Other,
        }
    }
}

/// The error to store, so that it is read back as a [`FailureKind::Timeout`].
pub fn timeout_error(after: Duration) -> String {
    format!("{TIMEOUT} after {}ms", after.as_millis())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_read_from_its_words() {
        let errors =
            [&timeout_error(Duration::from_secs(10)), "fetch failed", "connection refused", "TLS failed"];
        assert_eq!(
            errors.map(FailureKind::of),
            [FailureKind::Timeout, FailureKind::Unexplained, FailureKind::Down, FailureKind::Other]
        );
    }
}
