//! Says which calls and rows of one start belong to which request.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use samediff_core::observation::snapshot::{Effects, Entry, START_UP};
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::Side;

use super::calls::Calls;
use super::settle_delay::{Kind, Level};
use super::shared::Shared;
use crate::config::around;
use crate::config::extraction::Extraction;
use crate::config::routes::Route;
use crate::parallel::lock;
use crate::process::stop;
use crate::run::capture::EffectObserver;
use crate::transport::database::{Address, Contents, Database};
use crate::transport::request::Filled;

const ALWAYS_STRAYING: &str = "they kept coming when no request was waited on, so they may stand under the wrong \
    one; raise the upstream's `waitMs`, or name what comes by itself under `exclude`";

/// How often the databases are asked for commits during a wait.
const COMMIT_POLL: Duration = Duration::from_millis(10);

pub struct Watch {
    side: Side,
    calls: Arc<Calls>,
    shared: Arc<Shared>,
    state: Mutex<State>,
}

struct State {
    /// By name.
    databases: Vec<(String, Database)>,
    /// What each database held before the service's command ran, by name.
    before_start_up: BTreeMap<String, Contents>,
    start_up: Entry<'static>,
    step: Kind,
    steps: usize,
    /// The step's route extracts a value from mail.
    needs_mail: bool,
    /// The last step was a write that showed no row and was not waited on.
    may_commit_late: bool,
    last_reply: Instant,
    /// When the last step that was the first of its kind got its reply.
    last_new_kind: Option<Instant>,
    /// The lowest level at which a step was sent whose effects may still come.
    level: Level,
    has_strays: bool,
    fault: Option<String>,
}

fn now() -> Option<i64> {
    Some(Timestamp::now().as_millisecond())
}

fn add(all: &mut Effects, more: Effects) {
    all.rows.extend(more.rows);
    all.tables.extend(more.tables);
    all.starting_rows.extend(more.starting_rows);
}

fn unreadable(database: &str, fault: &anyhow::Error) -> anyhow::Error {
    anyhow!("the database `{database}` cannot be read: {fault}")
}

impl Watch {
    pub(super) fn new(shared: Arc<Shared>, side: Side) -> Self {
        let calls = Arc::new(Calls::new(Arc::clone(&shared.call_counts[side])));
        calls.begin(Some(START_UP.to_owned()));
        let state = State {
            databases: Vec::new(),
            before_start_up: BTreeMap::new(),
            start_up: Entry { sent_at: now(), ..Entry::default() },
            step: Kind { label: START_UP.to_owned(), is_write: true, worked: true },
            steps: 0,
            needs_mail: false,
            may_commit_late: false,
            last_reply: Instant::now(),
            last_new_kind: None,
            level: lock(&shared.settle_delay).level(),
            has_strays: false,
            fault: None,
        };
        Self { side, calls, shared, state: Mutex::new(state) }
    }

    /// Where the start's proxies keep their calls.
    pub(super) fn calls(&self) -> Arc<Calls> {
        Arc::clone(&self.calls)
    }

    /// The name of a database whose file is not below `root`.
    pub fn database_outside(&self, root: &Path) -> Option<String> {
        let (state, root) = (lock(&self.state), root.canonicalize().ok()?);
        let is_outside = |database: &Database| database.file().is_some_and(|file| !file.starts_with(&root));
        state.databases.iter().find(|(_, database)| is_outside(database)).map(|(name, _)| name.clone())
    }

    /// A service may migrate its data as it starts. A database that cannot be read yet has nothing to lose.
    pub fn read_before_start_up(&self, databases: &[(&around::Database, Address)]) {
        for (around::Database { name, exclude, .. }, address) in databases {
            if let Ok((database, _)) = Database::open(address.clone(), String::new(), exclude) {
                lock(&self.state).before_start_up.insert(name.clone(), database.into_contents());
            }
        }
    }

    /// When the service is ready, and so has made its tables.
    pub fn end_start_up(&self, databases: Vec<(&around::Database, Address)>) -> Result<()> {
        let (mut effects, has_several) = (self.after(true), databases.len() > 1);
        let mut state = lock(&self.state);
        for (around::Database { name, exclude, .. }, address) in databases {
            let prefix = if has_several { format!("{name}.") } else { String::new() };
            let (mut database, tables) =
                Database::open(address, prefix, exclude).map_err(|it| unreadable(name, &it))?;
            let earlier = state.before_start_up.remove(name).unwrap_or_default();
            add(&mut effects, tables);
            add(&mut effects, database.starting_rows(&earlier).map_err(|it| unreadable(name, &it))?);
            state.databases.push((name.clone(), database));
        }
        state.may_commit_late = false;
        (state.start_up.received_at, state.start_up.effects) = (now(), Some(Box::new(effects)));
        Ok(())
    }

    /// Says whether the effects since it was last asked may stand under the wrong requests. With `lingers`, a kind of
    /// step that is new gets the time that a job queue needs.
    pub fn finish(&self, lingers: bool) -> bool {
        let mut state = lock(&self.state);
        let (usual, linger) = {
            let delay = lock(&self.shared.settle_delay);
            (delay.wait_at_end(lingers), delay.linger())
        };
        sleep_until(state.last_reply + usual);
        if self.take_strays(&mut state, None) {
            self.recover(&mut state);
        } else if let Some(replied) = state.last_new_kind.filter(|_| lingers && !usual.is_zero()) {
            sleep_until(replied + linger);
            if self.take_strays(&mut state, None) {
                lock(&self.shared.settle_delay).lengthen();
                self.recover(&mut state);
            }
        }

        for (table, reason) in state.databases.iter_mut().flat_map(|(_, database)| database.unseen_rows()) {
            self.shared.note_gap(Gap::new(GapKind::UnseenRows, reason).about(format!("the table {table}")));
        }
        let missing = state.databases.iter().find(|(_, database)| !database.exists() && state.steps > 0);
        let missing =
            missing.map(|(name, _)| unreadable(name, &anyhow!("its file does not exist")).to_string());
        state.fault = state.fault.take().or(missing);
        std::mem::take(&mut state.has_strays)
    }

    pub fn fault(&self) -> Option<String> {
        lock(&self.state).fault.clone()
    }

    /// A database server may wait for its clients before it ends.
    pub fn close(&self) {
        lock(&self.state).databases.clear();
    }

    /// Drops what has come since the last step ended, and says whether there was anything.
    fn take_strays(&self, state: &mut State, next_step: Option<String>) -> bool {
        // Rows that come before the first request are seed data, however late they come.
        let has_rows = !state.read(Database::changes).rows.is_empty() && state.steps > 0;
        self.calls.begin(next_step) || has_rows
    }

    /// After a stray: makes the waits longer, and lets the effects of earlier steps come, so that they are not taken
    /// for those of later ones.
    fn recover(&self, state: &mut State) {
        let mut delay = lock(&self.shared.settle_delay);
        delay.note_stray(state.level);
        let (level, longest, linger) = (delay.level(), delay.longest(), delay.linger());
        drop(delay);
        state.level = level;
        if level == Level::GivenUp {
            return self
                .shared
                .note_gap(Gap::new(GapKind::StrayEffects, ALWAYS_STRAYING).about("calls and rows"));
        }

        (state.has_strays, state.may_commit_late) = (true, false);
        self.shared.has_missed_effects.store(true, Ordering::Relaxed);
        self.calls.hold_again();
        sleep_until(state.last_reply + longest);
        self.take_strays(state, None);
        sleep_until(state.last_reply + linger);
        if self.take_strays(state, None) {
            lock(&self.shared.settle_delay).lengthen();
        }
    }
}

fn sleep_until(end: Instant) {
    stop::sleep(end.saturating_duration_since(Instant::now()));
}

impl State {
    /// Returns when the last commit was seen meanwhile.
    fn wait_for_commits(&mut self, end: Instant) -> Option<Instant> {
        let mut stamps = || Vec::from_iter(self.databases.iter_mut().map(|(_, database)| database.peek()));
        let (mut known, mut last_commit) = (stamps(), None);
        while Instant::now() < end && !stop::is_requested() {
            sleep_until(if known.is_empty() { end } else { end.min(Instant::now() + COMMIT_POLL) });
            let current = stamps();
            if current != known {
                (known, last_commit) = (current, Some(Instant::now()));
            }
        }
        last_commit
    }

    /// A database that fails is read no more.
    fn read(&mut self, mut read: impl FnMut(&mut Database) -> Result<Effects>) -> Effects {
        let mut effects = Effects::default();
        self.databases.retain_mut(|(name, database)| {
            let outcome = read(database).map(|more| add(&mut effects, more));
            outcome.map_err(|fault| self.fault = Some(unreadable(name, &fault).to_string())).is_ok()
        });
        effects
    }
}

impl EffectObserver for Watch {
    fn start_up(&self) -> Entry<'static> {
        lock(&self.state).start_up.clone()
    }

    fn before(&self, route: &Route, request: &Filled) {
        let mut state = lock(&self.state);
        if self.take_strays(&mut state, Some(route.label())) {
            self.calls.end();
            self.recover(&mut state);
            self.calls.begin(Some(route.label()));
        }
        state.step = Kind { label: route.label(), is_write: !route.is_read(), worked: false };
        state.steps += 1;
        state.needs_mail = route.extract.values().any(|it| matches!(it, Extraction::Mail(_)));
        self.calls.note_step(state.step.is_write);
        state.read(|database| database.expect(|| words(request)).map(|()| Effects::default()));
    }

    fn after(&self, worked: bool) -> Effects {
        let (replied, is_outlived) = (Instant::now(), self.calls.end());
        let mut state = lock(&self.state);
        let step = Kind { worked, ..state.step.clone() };
        let (mut wait, is_new_kind) = lock(&self.shared.settle_delay).wait_after(self.side, &step);
        if state.needs_mail && worked {
            let longest = lock(&self.shared.settle_delay).linger();
            self.calls.wait_for_mail(longest);
            wait = wait.max(replied.elapsed());
        }
        state.last_reply = replied;
        if is_new_kind {
            state.last_new_kind = Some(replied);
        }
        let last_commit = if wait.is_zero() { None } else { state.wait_for_commits(replied + wait) };

        let (calls, effects) = (self.calls.take(), state.read(Database::changes));
        let last_call = calls.last().map(|(arrived, _)| *arrived);
        let last_effect = last_call.max(last_commit.filter(|_| !effects.rows.is_empty()));
        let delay = last_effect.and_then(|time| time.checked_duration_since(replied));
        let delay = delay.or(is_outlived.then_some(Duration::ZERO));
        if let Some(delay) = delay.filter(|_| !wait.is_zero()) {
            lock(&self.shared.settle_delay).note_delay(&step, delay);
        }

        let has_late_rows = state.may_commit_late && !step.is_write && !effects.rows.is_empty();
        state.may_commit_late = step.is_write && worked && wait.is_zero() && effects.rows.is_empty();
        if has_late_rows || (delay.is_some() && wait.is_zero()) {
            self.recover(&mut state);
        }
        Effects { calls: calls.into_iter().map(|(_, call)| call).collect(), ..effects }
    }
}

/// Those of its path, its query and its body.
fn words(request: &Filled) -> Vec<String> {
    let texts = [&request.target].into_iter().chain(&request.body);
    let words = texts.flat_map(|text| text.split(['/', '?', '&', '=', '"', ':', ',', '{', '}', '[', ']']));
    let words = words.map(str::trim).filter(|word| !word.is_empty());
    words.map(|word| percent_decode_str(word).decode_utf8_lossy().into_owned()).collect()
}
