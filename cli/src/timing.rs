//! Where a run's time goes, and how many requests and starts it has made.
#![cfg_attr(not(unix), allow(dead_code, reason = "only `differential` reads the counts"))]

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::parallel::lock;

/// What samediff waits for. Whenever it waits for none of these, the time is its own.
#[derive(Clone, Copy)]
pub enum Activity {
    Setup,
    Start,
    Stop,
    Request,
    /// A probe, or a page in the browser.
    Command,
}

const ACTIVITIES: usize = Activity::Command as usize + 1;

#[derive(Clone, Copy)]
struct Account {
    running: u32,
    ended: u32,
    /// Of those that have ended, each in full.
    sum: Duration,
    /// Of the wall clock. Activities that overlap split the time between them.
    share: Duration,
}

struct Ledger {
    accounts: [Account; ACTIVITIES],
    updated_at: Option<Instant>,
}

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger::EMPTY);

impl Ledger {
    const EMPTY: Self = Self {
        accounts: [Account { running: 0, ended: 0, sum: Duration::ZERO, share: Duration::ZERO }; ACTIVITIES],
        updated_at: None,
    };

    fn at(&mut self, now: Instant, activity: Activity) -> &mut Account {
        let passed = self.updated_at.replace(now).map_or(Duration::ZERO, |then| now - then);
        let running: u32 = self.accounts.iter().map(|account| account.running).sum();
        for account in &mut self.accounts {
            account.share += passed * account.running / running.max(1);
        }
        &mut self.accounts[activity as usize]
    }
}

/// The activity lasts until this is dropped.
#[must_use]
pub struct Timer(Activity, Instant);

pub fn begin(activity: Activity) -> Timer {
    lock(&LEDGER).at(Instant::now(), activity).running += 1;
    Timer(activity, Instant::now())
}

impl Drop for Timer {
    fn drop(&mut self) {
        let mut ledger = lock(&LEDGER);
        let account = ledger.at(Instant::now(), self.0);
        account.running -= 1;
        account.ended += 1;
        account.sum += self.1.elapsed();
    }
}

/// On both sides together.
pub fn count(activity: Activity) -> usize {
    lock(&LEDGER).accounts[activity as usize].ended as usize
}

/// What it takes to start one side of a service, and to stop it.
pub fn mean_start() -> Duration {
    let accounts = lock(&LEDGER).accounts;
    let mean = |activity| {
        let Account { sum, ended, .. } = accounts[activity as usize];
        sum / ended.max(1)
    };
    mean(Activity::Start) + mean(Activity::Stop)
}

/// For a run that has taken `whole` so far.
#[cfg(unix)]
pub fn spent(whole: Duration) -> samediff_core::report::TimeSpent {
    let accounts = lock(&LEDGER).accounts;
    let millis = |activity| accounts[activity as usize].share.as_millis() as u64;
    let setup_ms = millis(Activity::Setup);
    let starts_ms = millis(Activity::Start) + millis(Activity::Stop);
    let replies_ms = millis(Activity::Request) + millis(Activity::Command);
    let cpu = Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime));
    samediff_core::report::TimeSpent {
        setup_ms,
        starts_ms,
        replies_ms,
        samediff_ms: (whole.as_millis() as u64).saturating_sub(setup_ms + starts_ms + replies_ms),
        samediff_cpu_ms: cpu.unwrap_or_default().as_millis() as u64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activities_that_overlap_split_the_time() {
        let (mut ledger, origin) = (Ledger::EMPTY, Instant::now());
        let second = |number| origin + Duration::from_secs(number);
        ledger.at(second(0), Activity::Setup).running += 1;
        ledger.at(second(2), Activity::Start).running += 1;
        ledger.at(second(6), Activity::Setup).running -= 1;
        ledger.at(second(7), Activity::Start).running -= 1;
        ledger.at(second(9), Activity::Request).running += 1;
        assert_eq!(ledger.accounts.map(|account| account.share.as_secs()), [4, 3, 0, 0, 0]);
    }
}
