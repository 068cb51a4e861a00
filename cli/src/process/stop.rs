//! The end of a run before its time. The run goes on to report what it has settled, but starts nothing more.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::config::time_limit::TimeLimit;
use crate::parallel::lock;

const POLL: Duration = Duration::from_millis(50);
/// Of a time limit, this is kept for ending the processes and writing the report. A short limit keeps a quarter.
const TIME_TO_REPORT: Duration = Duration::from_secs(4);

static SIGNAL: OnceLock<i32> = OnceLock::new();
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);
static REACHED_LIMIT: OnceLock<TimeLimit> = OnceLock::new();

/// The time limit holds until this is dropped.
pub struct Deadline(());

impl Deadline {
    /// `end_processes` is called once the time is up.
    pub fn set(started: Instant, limit: TimeLimit, end_processes: impl FnOnce() + Send + 'static) -> Self {
        let at = started + limit.0 - TIME_TO_REPORT.min(limit.0 / 4);
        *lock(&DEADLINE) = Some(at);
        std::thread::spawn(move || {
            std::thread::sleep(at.saturating_duration_since(Instant::now()));
            if lock(&DEADLINE).is_some_and(|_| REACHED_LIMIT.set(limit).is_ok()) {
                end_processes();
            }
        });
        Self(())
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        *lock(&DEADLINE) = None;
    }
}

/// `None` without a time limit.
pub fn time_left() -> Option<Duration> {
    lock(&DEADLINE).map(|at| at.saturating_duration_since(Instant::now()))
}

/// Returns whether it is the first signal.
pub fn request(signal: i32) -> bool {
    SIGNAL.set(signal).is_ok()
}

/// What is observed once this is true says nothing of a side, whose processes are being ended.
pub fn is_requested() -> bool {
    SIGNAL.get().is_some() || REACHED_LIMIT.get().is_some()
}

/// Such as `SIGTERM stopped the run`.
pub fn reason() -> Option<String> {
    if let Some(limit) = REACHED_LIMIT.get() {
        return Some(format!("the time limit of {limit} stopped the run"));
    }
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
