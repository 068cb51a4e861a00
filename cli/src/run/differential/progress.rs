//! What a run says while it goes: one line that changes at a terminal, and plain lines elsewhere.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use samediff_core::words::{counted, printable};

use crate::config::time_limit::TimeLimit;
use crate::parallel::lock;
use crate::timing::{self, Activity};
use crate::{reporting, vault};

const BETWEEN_FRAMES: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(15);
const MOST_SUSPECTS: usize = 5;

static SUSPECTS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Shows the counts until it is dropped.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn show(started: Instant, limit: Option<TimeLimit>) -> Self {
        let bar = bar(limit);
        reporting::set_bar(bar.clone());
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            let pause = if bar.is_some() { BETWEEN_FRAMES } else { BETWEEN_LINES };
            while receiver.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let counts = format!(
                    "{}s: {}, {}",
                    started.elapsed().as_secs(),
                    counted(timing::count(Activity::Request), "request"),
                    counted(timing::count(Activity::Start), "start")
                );
                match &bar {
                    Some(bar) => {
                        bar.set_position(started.elapsed().as_secs());
                        bar.set_prefix(counts);
                    }
                    None => reporting::tell(&counts),
                }
            }
        });
        Self(Some((sender, thread)))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
        reporting::set_bar(None);
    }
}

/// How many starts a run needs is not known ahead, so only a time limit gives the bar a length.
fn bar(limit: Option<TimeLimit>) -> Option<ProgressBar> {
    let (bar, template) = match limit {
        Some(limit) => (ProgressBar::new(limit.0.as_secs()), "{bar:20} {prefix}  {wide_msg}"),
        None => (ProgressBar::new_spinner(), "{spinner} {prefix}  {wide_msg}"),
    };
    // Some CI systems give a terminal, and keep every frame in the log.
    let is_ci = std::env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&value.as_str()));
    let style = ProgressStyle::with_template(template).ok()?;
    (!is_ci && !bar.is_hidden()).then(|| bar.with_style(style))
}

/// What the run does now. At a terminal it replaces the step before.
pub fn tell_step(text: &str) {
    match reporting::bar() {
        Some(bar) => bar.set_message(printable(&vault::masker().leaving(text)).into_owned()),
        None => reporting::tell(text),
    }
}

pub fn tell_suspect(service: &str, place: &str) {
    if let Some(line) = suspect_line(&mut lock(&SUSPECTS), service, place) {
        reporting::tell(&line);
    }
}

fn suspect_line(told: &mut BTreeSet<String>, service: &str, place: &str) -> Option<String> {
    let line = format!("service {service}: {place} differs (not yet confirmed)");
    if told.len() > MOST_SUSPECTS || !told.insert(line.clone()) {
        return None;
    }
    Some(if told.len() > MOST_SUSPECTS { "more places differ (not yet confirmed)".to_owned() } else { line })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_suspects_are_told_and_each_once() {
        let mut told = BTreeSet::new();
        let places = "a a b c b d e f g a".split(' ');
        let lines = Vec::from_iter(places.filter_map(|place| suspect_line(&mut told, "app", place)));
        assert_eq!(lines.len(), MOST_SUSPECTS + 1);
        assert_eq!(lines[1], "service app: b differs (not yet confirmed)");
        assert_eq!(lines[MOST_SUSPECTS], "more places differ (not yet confirmed)");
    }
}
