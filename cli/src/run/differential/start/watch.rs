//! Says which calls and rows of one start belong to which request.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use samediff_core::observation::snapshot::{Effects, Entry, START_UP};

use super::patience::Kind;
use super::surroundings::Shared;
use crate::config::around;
use crate::config::routes::Route;
use crate::parallel::lock;
use crate::run::capture::Witness;
use crate::transport::database::{Address, Database};
use crate::transport::request::Filled;

const ALWAYS_STRAYING: &str = "calls or rows kept coming when no request was waited on, and may stand under the wrong \
    one. Raise the upstream's `waitMs`, or name what comes by itself under `exclude`.";

pub struct Watch {
    shared: Arc<Shared>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By name.
    databases: Vec<(String, Database)>,
    start_up: Entry<'static>,
    step: Kind,
    steps: usize,
    /// The last step was a write that showed no row and was not waited on.
    may_commit_late: bool,
    /// Whether patience grew in this start, once something has strayed.
    has_strays: Option<bool>,
    fault: Option<String>,
}

fn now() -> Option<i64> {
    Some(Timestamp::now().as_millisecond())
}

fn add(all: &mut Effects, more: Effects) {
    all.rows.extend(more.rows);
    all.tables.extend(more.tables);
}

fn unreadable(database: &str, fault: &str) -> String {
    format!("the database `{database}` cannot be read: {fault}")
}

impl Watch {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        shared.calls.begin(Some(START_UP.to_owned()));
        let step = Kind { label: START_UP.to_owned(), is_write: true, worked: true };
        let state =
            State { start_up: Entry { sent_at: now(), ..Entry::default() }, step, ..State::default() };
        Self { shared, state: Mutex::new(state) }
    }

    /// When the service is ready, and so has made its tables.
    pub fn end_start_up(&self, databases: Vec<(&around::Database, Address)>) -> Result<(), String> {
        let (mut effects, has_several) = (self.after(true), databases.len() > 1);
        let mut state = lock(&self.state);
        for (around::Database { name, exclude, .. }, address) in databases {
            let prefix = if has_several { format!("{name}.") } else { String::new() };
            let (database, tables) =
                Database::open(address, prefix, exclude).map_err(|it| unreadable(name, &it))?;
            lock(&self.shared.warnings).extend(database.large_tables().map(|table| {
                format!("the table {table} is large, so only its new rows and those whose key a request names were watched.")
            }));
            add(&mut effects, tables);
            state.databases.push((name.clone(), database));
        }
        state.may_commit_late = false;
        (state.start_up.received_at, state.start_up.effects) = (now(), Some(Box::new(effects)));
        Ok(())
    }

    /// Says whether this start's effects may stand under the wrong requests.
    pub fn finish(&self, lingers: bool) -> bool {
        let longest = lock(&self.shared.patience).longest;
        std::thread::sleep(if lingers { longest } else { Duration::ZERO });
        let mut state = lock(&self.state);
        self.look_for_strays(&mut state, None);
        let missing = state.databases.iter().find(|(_, database)| !database.exists() && state.steps > 0);
        let missing = missing.map(|(name, _)| unreadable(name, "its file does not exist"));
        state.fault = state.fault.take().or(missing);
        state.has_strays == Some(true)
    }

    pub fn fault(&self) -> Option<String> {
        lock(&self.state).fault.clone()
    }

    /// A database server may wait for its clients before it ends.
    pub fn close(&self) {
        lock(&self.state).databases.clear();
    }

    fn look_for_strays(&self, state: &mut State, next_step: Option<String>) {
        // The rows that a service starts with are not compared, however late they come.
        let has_rows = !state.read(Database::changes).rows.is_empty() && state.steps > 0;
        if self.shared.calls.begin(next_step) || has_rows {
            self.note_stray(state);
        }
    }

    fn note_stray(&self, state: &mut State) {
        if state.has_strays.is_none() {
            let may_do_better = *state.has_strays.insert(lock(&self.shared.patience).grow());
            match may_do_better {
                true => self.shared.calls.hold_again(),
                false => _ = lock(&self.shared.warnings).insert(ALWAYS_STRAYING.to_owned()),
            }
        }
    }
}

impl State {
    /// A database that fails is read no more.
    fn read(&mut self, mut read: impl FnMut(&mut Database) -> Result<Effects, String>) -> Effects {
        let mut effects = Effects::default();
        self.databases.retain_mut(|(name, database)| {
            let outcome = read(database).map(|more| add(&mut effects, more));
            outcome.map_err(|fault| self.fault = Some(unreadable(name, &fault))).is_ok()
        });
        effects
    }
}

impl Witness for Watch {
    fn start_up(&self) -> Entry<'static> {
        lock(&self.state).start_up.clone()
    }

    fn before(&self, route: &Route, request: &Filled) {
        let mut state = lock(&self.state);
        self.look_for_strays(&mut state, Some(route.label()));
        state.step = Kind { label: route.label(), is_write: !route.is_read(), worked: false };
        state.steps += 1;
        state.read(|database| database.expect(|| words(request)).map(|()| Effects::default()));
    }

    fn after(&self, worked: bool) -> Effects {
        let (replied, is_outlived) = (Instant::now(), self.shared.calls.end());
        let mut state = lock(&self.state);
        let step = Kind { worked, ..state.step.clone() };
        let wait = lock(&self.shared.patience).wait_after(&step);
        std::thread::sleep(wait);

        let calls = self.shared.calls.take();
        let delay = calls.last().and_then(|(arrived, _)| arrived.checked_duration_since(replied));
        match delay.or(is_outlived.then_some(Duration::ZERO)) {
            Some(_) if wait.is_zero() => self.note_stray(&mut state),
            Some(delay) => lock(&self.shared.patience).note_delay(&step, delay),
            None => {}
        }
        let effects = state.read(Database::changes);
        if state.may_commit_late && !step.is_write && !effects.rows.is_empty() {
            self.note_stray(&mut state);
        }
        state.may_commit_late = step.is_write && worked && wait.is_zero() && effects.rows.is_empty();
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
