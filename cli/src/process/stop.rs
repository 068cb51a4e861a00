//! The end of a run before its time. The run goes on to report what it has settled, but starts nothing more.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);

static SIGNAL: OnceLock<i32> = OnceLock::new();

/// Returns whether it is the first request.
pub fn request(signal: i32) -> bool {
    SIGNAL.set(signal).is_ok()
}

/// What is observed once this is true says nothing of a side, whose processes are being ended.
pub fn is_requested() -> bool {
    SIGNAL.get().is_some()
}

/// Such as `SIGTERM stopped the run`.
pub fn reason() -> Option<String> {
    let name = signal_hook::low_level::signal_name(*SIGNAL.get()?).unwrap_or("a signal");
    Some(format!("{name} stopped the run"))
}

/// Fails once the run is to stop.
pub fn check() -> anyhow::Result<()> {
    reason().map_or(Ok(()), |reason| Err(anyhow::Error::msg(reason)))
}

/// It ends early if the run is to stop.
pub fn sleep(time: Duration) {
    let started = Instant::now();
    while let Some(left) =
        time.checked_sub(started.elapsed()).filter(|left| !left.is_zero() && !is_requested())
    {
        std::thread::sleep(left.min(POLL));
    }
}

/// Dying of the signal tells a calling shell to stop too.
pub fn pass_on_signal() {
    if let Some(signal) = SIGNAL.get() {
        // If that fails, the exit code still says that the run did not pass.
        let _ = signal_hook::low_level::emulate_default_handler(*signal);
    }
}
