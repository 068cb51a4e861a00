//! How long to wait after a reply for the calls and rows that follow it.
//!
//! Waiting after each of thousands of requests would take minutes, and most services do nothing after they reply.
//! So nothing is waited for until something strays. That start is then made again, with more patience.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::config::differential::Service;

const LONGEST: Duration = Duration::from_millis(300);
/// How long a side's first start is watched after its last reply. Many job queues poll once a second.
const LINGER: Duration = Duration::from_millis(1500);
const MARGIN: Duration = Duration::from_millis(20);
/// How often each kind of step gets the longest wait, to show how late its calls come.
const PROBATION: usize = 2;

/// Steps that are taken to behave alike.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    pub label: String,
    pub is_write: bool,
    pub worked: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    None,
    /// After the kinds of step that were seen to call late. After every write too, for as long as any step needed,
    /// since a call from a rare branch would land in the wait of another.
    Learned,
    /// After every write, for the longest time.
    Longest,
    /// Things stray however long the wait is, so they belong to no request.
    GivenUp,
}

pub struct Patience {
    level: Level,
    longest: Duration,
    /// The config gives `longest`.
    is_fixed: bool,
    has_grown: bool,
    has_upstreams: bool,
    probed: BTreeMap<Kind, usize>,
    delays: BTreeMap<Kind, Duration>,
}

impl Patience {
    /// A service that `starts_once` has no start to learn from.
    pub fn new(service: &Service, starts_once: bool) -> Self {
        let given = service.upstreams.iter().filter_map(|upstream| upstream.wait_ms).max();
        Self {
            level: if starts_once || given.is_some() { Level::Learned } else { Level::None },
            longest: given.map_or(LONGEST, |millis| Duration::from_millis(millis.get())),
            is_fixed: given.is_some(),
            has_grown: false,
            has_upstreams: !service.upstreams.is_empty(),
            probed: BTreeMap::new(),
            delays: BTreeMap::new(),
        }
    }

    pub fn wait_after(&mut self, kind: &Kind) -> Duration {
        if self.level == Level::None {
            return Duration::ZERO;
        }
        let (probed, wrote) = (self.probed.entry(kind.clone()).or_default(), kind.is_write && kind.worked);
        *probed += 1;
        if (self.has_upstreams && *probed <= PROBATION) || (wrote && self.level == Level::Longest) {
            return self.longest;
        }
        let of_any = wrote.then(|| self.delays.values().max().copied().unwrap_or_default());
        self.delays.get(kind).copied().max(of_any).map_or(Duration::ZERO, |delay| delay * 3 / 2 + MARGIN)
    }

    /// How long to watch after a start's last reply: first for the longest wait, and then for what comes later still.
    /// Once something has strayed, no start may end before it has had the time to stray again.
    pub fn waits_at_end(&self, lingers: bool) -> [Duration; 2] {
        match (lingers, self.has_grown) {
            (true, _) => [self.longest, LINGER.saturating_sub(self.longest)],
            (false, true) => [self.longest, Duration::ZERO],
            (false, false) => [Duration::ZERO; 2],
        }
    }

    /// After something came later than the longest wait.
    pub fn lengthen(&mut self) {
        if !self.is_fixed {
            self.longest = LINGER;
        }
    }

    pub fn note_delay(&mut self, kind: &Kind, delay: Duration) {
        let known = self.delays.entry(kind.clone()).or_default();
        *known = delay.max(*known).min(self.longest);
    }

    /// After something strayed. Says whether another start is likely to do better.
    pub fn grow(&mut self) -> bool {
        self.has_grown = true;
        self.level = match self.level {
            Level::None => Level::Learned,
            Level::Learned => Level::Longest,
            Level::Longest | Level::GivenUp => Level::GivenUp,
        };
        let may_do_better = self.level != Level::GivenUp;
        self.probed.retain(|_, _| !may_do_better);
        may_do_better
    }
}
