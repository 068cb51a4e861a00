//! How long to wait after a reply for the calls and rows that follow it.
//!
//! Waiting after each of thousands of requests would take minutes, and most services do nothing after they reply.
//! So nothing is waited for until a call or a row strays, which means that it comes when nothing waits for it.
//! All starts of a service share what is learned then.

use std::collections::BTreeMap;
use std::time::Duration;

use samediff_core::sides::{Side, Sides};

use crate::config::differential::Service;

const LONGEST: Duration = Duration::from_millis(300);
/// How late a call can come and still be noticed. Many job queues poll once a second.
const LINGER: Duration = Duration::from_millis(1500);
const MARGIN: Duration = Duration::from_millis(20);
/// A write may call late in only some of its branches, so each kind is given this many chances to show it.
const WRITE_TRIALS: usize = 8;

/// Steps that are taken to behave alike.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub label: String,
    pub is_write: bool,
    pub worked: bool,
}

/// Which steps are waited after. Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Never,
    /// The kinds that were seen to call late, and the first steps of each kind that worked.
    LateKinds,
    /// Every write that worked, for as long as any step needed, and the first steps of each kind.
    AllWrites,
    /// Every write that worked, for the longest time.
    Longest,
    /// Things stray however long the wait is, so they belong to no request and waiting is of no use.
    GivenUp,
}

pub struct SettleDelay {
    level: Level,
    longest: Duration,
    /// The config gives `longest`.
    is_fixed: bool,
    has_strayed: bool,
    has_upstreams: bool,
    /// How many steps of each kind were sent at this level. Head may call late where base does not.
    counts: Sides<BTreeMap<Kind, usize>>,
    delays: BTreeMap<Kind, Duration>,
}

impl SettleDelay {
    /// A service that `starts_once` has no start to learn from.
    pub fn of(service: &Service, starts_once: bool) -> Self {
        let given = service.upstreams.iter().filter_map(|upstream| upstream.wait_ms).max();
        let given = given.map(|millis| Duration::from_millis(millis.get()));
        Self::new(given, !service.upstreams.is_empty(), starts_once)
    }

    fn new(given: Option<Duration>, has_upstreams: bool, starts_once: bool) -> Self {
        Self {
            level: match (starts_once, given) {
                (true, _) => Level::AllWrites,
                (false, Some(_)) => Level::LateKinds,
                (false, None) => Level::Never,
            },
            longest: given.unwrap_or(LONGEST),
            is_fixed: given.is_some(),
            has_strayed: false,
            has_upstreams,
            counts: Sides::default(),
            delays: BTreeMap::new(),
        }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn longest(&self) -> Duration {
        self.longest
    }

    /// How long the effects of a step that nothing waited for may keep coming.
    pub fn linger(&self) -> Duration {
        self.longest.max(LINGER)
    }

    /// Counts the step. Also returns whether it is the first of its kind on that side.
    pub fn wait_after(&mut self, side: Side, kind: &Kind) -> (Duration, bool) {
        let count = *self.counts[side].entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1);
        (self.wait_for(kind, count), count == 1)
    }

    fn wait_for(&self, kind: &Kind, count: usize) -> Duration {
        let (wrote, slowest) = (kind.is_write && kind.worked, self.delays.values().max());
        let may_be_late = self.has_upstreams || self.has_strayed;
        let (needs_longest, needs_slowest) = match self.level {
            Level::Never | Level::GivenUp => return Duration::ZERO,
            Level::LateKinds => {
                let is_on_trial = wrote && count <= WRITE_TRIALS;
                ((kind.worked && count == 1) || (is_on_trial && slowest.is_none()), is_on_trial)
            }
            Level::AllWrites => (count <= 2, wrote),
            Level::Longest => (count <= 2 || wrote, wrote),
        };
        if needs_longest && may_be_late {
            return self.longest;
        }

        let delay = if needs_slowest { slowest.or(Some(&Duration::ZERO)) } else { self.delays.get(kind) };
        delay.map_or(Duration::ZERO, |delay| *delay * 3 / 2 + MARGIN)
    }

    /// After a start's last reply. Once something has strayed, no start ends before it has had time to stray again.
    pub fn wait_at_end(&self, lingers: bool) -> Duration {
        let is_of_use = (lingers || self.has_strayed) && self.level != Level::GivenUp;
        if is_of_use { self.longest } else { Duration::ZERO }
    }

    /// After something came later than the longest wait.
    pub fn lengthen(&mut self) {
        if !self.is_fixed && self.longest < LINGER {
            self.longest = LINGER;
            self.counts = Sides::default();
        }
    }

    pub fn note_delay(&mut self, kind: &Kind, delay: Duration) {
        let known = self.delays.entry(kind.clone()).or_default();
        *known = delay.max(*known).min(self.longest);
    }

    /// After a stray from a step that was sent at the level `failed`. Starts that run at once see the same stray,
    /// which must count once.
    pub fn note_stray(&mut self, failed: Level) {
        let next = match failed {
            Level::Never => Level::LateKinds,
            Level::LateKinds => Level::AllWrites,
            Level::AllWrites => Level::Longest,
            Level::Longest | Level::GivenUp => Level::GivenUp,
        };
        self.has_strayed = true;
        if next > self.level {
            (self.level, self.counts) = (next, Sides::default());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(label: &str) -> Kind {
        Kind { label: label.to_owned(), is_write: true, worked: true }
    }

    fn waits(delay: &mut SettleDelay, side: Side, kind: &Kind) -> Vec<u128> {
        Vec::from_iter((0..100).map(|_| delay.wait_after(side, kind).0.as_millis()))
    }

    #[test]
    fn nothing_is_waited_for_until_something_strays() {
        assert_eq!(waits(&mut SettleDelay::new(None, true, false), Side::Base, &write("a")), [0; 100]);
    }

    #[test]
    fn only_the_kinds_that_call_late_keep_waiting() {
        let mut delay = SettleDelay::new(None, true, false);
        delay.note_stray(Level::Never);
        delay.note_delay(&write("late"), Duration::from_millis(10));

        for side in Sides::BOTH {
            let (late, other) =
                (waits(&mut delay, side, &write("late")), waits(&mut delay, side, &write("b")));
            assert_eq!((late[0], &late[1..]), (300, &[35; 99][..]));
            assert_eq!((other[0], &other[WRITE_TRIALS..]), (300, &[0; 100 - WRITE_TRIALS][..]));
        }
    }

    #[test]
    fn a_stray_that_both_sides_see_counts_once() {
        let mut delay = SettleDelay::new(None, true, false);
        delay.note_stray(Level::Never);
        delay.note_stray(Level::Never);
        assert_eq!(delay.level(), Level::LateKinds);
    }

    #[test]
    fn waiting_ends_once_it_has_failed_at_every_level() {
        let mut delay = SettleDelay::new(None, true, false);
        for _ in 0..4 {
            delay.note_stray(delay.level());
        }
        assert_eq!(waits(&mut delay, Side::Head, &write("a")), [0; 100]);
        assert_eq!(delay.wait_at_end(true), Duration::ZERO);
    }
}
