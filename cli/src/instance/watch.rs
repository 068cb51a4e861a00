//! Says which calls and rows of one start belong to which request.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use samediff_core::observation::snapshot::{Effects, Entry, START_UP};
use samediff_core::report::differential::{Gap, GapKind};

use super::context::Shared;
use super::patience::Kind;
use crate::config::around;
use crate::config::routes::Route;
use crate::parallel::lock;
use crate::run::capture::Witness;
use crate::transport::database::{Address, Contents, Database};
use crate::transport::request::Filled;

const ALWAYS_STRAYING: &str = "they kept coming when no request was waited on, so they may stand under the wrong \
    one; raise the upstream's `waitMs`, or name what comes by itself under `exclude`";

pub struct Watch {
    shared: Arc<Shared>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By name.
    databases: Vec<(String, Database)>,
    /// What each database held before the service's command ran, by name.
    before_start_up: BTreeMap<String, Contents>,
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
    all.starting_rows.extend(more.starting_rows);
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

    /// A service may migrate its data as it starts. A database that cannot be read yet has nothing to lose.
    pub fn read_before_start_up(&self, databases: &[(&around::Database, Address)]) {
        for (around::Database { name, exclude, .. }, address) in databases {
            if let Ok((database, _)) = Database::open(address.clone(), String::new(), exclude) {
                lock(&self.state).before_start_up.insert(name.clone(), database.into_contents());
            }
        }
    }

    /// When the service is ready, and so has made its tables.
    pub fn end_start_up(&self, databases: Vec<(&around::Database, Address)>) -> Result<(), String> {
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

    /// Says whether this start's effects may stand under the wrong requests.
    pub fn finish(&self, lingers: bool) -> bool {
        let [usual, extra] = lock(&self.shared.patience).waits_at_end(lingers);
        let mut state = lock(&self.state);
        std::thread::sleep(usual);
        self.look_for_strays(&mut state, None);
        std::thread::sleep(extra);
        if !extra.is_zero() && self.look_for_strays(&mut state, None) {
            lock(&self.shared.patience).lengthen();
        }

        for (table, reason) in state.databases.iter_mut().flat_map(|(_, database)| database.unseen_rows()) {
            self.shared.note_gap(Gap::new(GapKind::UnseenRows, reason).about(format!("the table {table}")));
        }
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

    /// Says whether there were any.
    fn look_for_strays(&self, state: &mut State, next_step: Option<String>) -> bool {
        // Rows that come before the first request are seed data, however late they come.
        let has_rows = !state.read(Database::changes).rows.is_empty() && state.steps > 0;
        let has_strays = self.shared.calls.begin(next_step) || has_rows;
        if has_strays {
            self.note_stray(state);
        }
        has_strays
    }

    fn note_stray(&self, state: &mut State) {
        if state.has_strays.is_none() {
            let may_do_better = *state.has_strays.insert(lock(&self.shared.patience).grow());
            match may_do_better {
                true => self.shared.calls.hold_again(),
                false => self
                    .shared
                    .note_gap(Gap::new(GapKind::StrayEffects, ALWAYS_STRAYING).about("calls and rows")),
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
