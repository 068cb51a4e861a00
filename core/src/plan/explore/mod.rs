//! Exploring: a seeded walk over a running service, which chooses each request by the replies so far.
//!
//! `catalog` and `slots` say what can be asked, `world` and `lore` what `learn` took from replies, and `hints` what
//! the diff points at. `reads`, `writes`, `lives`, `looks` and `focus` decide what to ask next, `compose` and `pick` fill it
//! in, and `walker` hands it to the [`Service`]. What was sent is kept in `step`s, of which `guess` picks some and `shrink` fewer.

mod catalog;
mod compose;
mod focus;
mod fresh;
mod guess;
mod harmless;
mod harvest;
mod hints;
mod learn;
mod lives;
mod looks;
mod lore;
mod persistence;
mod pick;
mod probes;
mod reads;
mod shrink;
mod slots;
mod step;
mod walker;
mod world;
mod writes;

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub(crate) use catalog::{Catalog, Target};
pub(crate) use guess::guesses;
pub use harvest::last_segment;
pub(crate) use hints::Hints;
pub(crate) use lore::Lore;
pub(crate) use persistence::OwnWrites;
pub(crate) use shrink::Shrinker;
pub(crate) use step::{Script, Session, Step};
pub(crate) use world::is_steady;

use super::Route;
use super::contract::is_read;
use crate::contract::model::{Contract, Operation};
use crate::document::Json;
use crate::observation::snapshot::Headers;
use crate::words::names_request;
use walker::Walker;

/// The caller without credentials.
pub const NOBODY: &str = "nobody";
/// The budget for each operation, and its bounds for a service, where the config gives none.
const USUAL_REQUESTS: (usize, usize, usize) = (80, 500, 5000);

type Phase = fn(&mut Walker<'_, '_>);

/// By the name of a variable.
pub type Values = BTreeMap<String, Json>;

/// What exploring may change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Writes {
    Nothing,
    /// What it created, until a fresh start is seen to undo that.
    OwnData,
    Anything,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub requests: Option<usize>,
    pub seed: u64,
    pub writes: Writes,
    /// Patterns such as `POST /admin/*`.
    pub exclude: Vec<String>,
    /// The path at which the service serves its contract.
    pub contract_route: Option<String>,
    /// As a route's `as` names them, with nobody last. `None` sends what the typed routes share.
    pub callers: Vec<Option<String>>,
}

/// What came of one request.
#[derive(Default)]
pub struct Answer {
    pub status: Option<u16>,
    /// It was sent, and no reply came.
    pub is_lost: bool,
    pub headers: Headers,
    pub body: String,
    /// What the route's `extract` found.
    pub extracted: Values,
}

/// The side that is being walked. It has been started.
pub(crate) trait Service {
    fn send(&mut self, route: &Route, values: &Values) -> Answer;
    /// The status of a read that is not recorded.
    fn peek(&mut self, route: &Route) -> Option<u16>;
    fn is_up(&mut self) -> bool;
    /// Ends it, and starts it afresh.
    fn restart(&mut self) -> Result<(), String>;
}

/// All that a walk sent and learned.
pub(crate) struct Walk {
    pub sessions: Vec<Session>,
    /// By target.
    pub lore: Vec<Lore>,
    pub mishaps: Vec<Mishap>,
    /// It ended before its budget, after too many fresh starts.
    pub is_cut_short: bool,
}

/// A step after which the service had to be started again.
pub(crate) struct Mishap {
    pub session: usize,
    pub step: usize,
    pub harm: Harm,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Harm {
    Crash,
    /// This caller.
    LockedOut(usize),
}

impl Settings {
    /// Why an operation must not be asked, if it must not.
    fn reason_against(&self, operation: &Operation<'_>) -> Option<String> {
        if self.exclude.iter().any(|pattern| names(pattern, operation)) {
            Some("`exclude` names it".to_owned())
        } else {
            (self.writes == Writes::Nothing && !is_read(operation)).then(|| "`writes` is false".to_owned())
        }
    }

    /// Whether a request's own path, with its values in it, is excluded.
    pub(crate) fn forbids(&self, route: &Route, values: &Values) -> bool {
        if self.exclude.is_empty() {
            return false;
        }
        let fill = |path: String, (name, value): (&String, &Json)| {
            path.replace(&format!("{{{{vars.{name}}}}}"), &value.to_text())
        };
        let filled = values.iter().fold(route.path.clone(), fill);
        let path =
            filled.strip_prefix("http://").map_or(&*filled, |rest| rest.trim_start_matches(|c| c != '/'));
        let path = percent_decode_str(path.split('?').next().unwrap_or_default()).decode_utf8_lossy();
        // A pattern may leave out the base path, as the contract's paths do.
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at..]);
        path.split('/').any(|segment| segment == "..")
            || tails
                .any(|tail| self.exclude.iter().any(|pattern| names_request(pattern, &route.method, tail)))
    }

    /// The patterns that name no operation of the contract.
    pub(crate) fn idle_patterns(&self, contract: &Contract<'_>) -> Vec<&str> {
        let is_idle =
            |pattern: &&String| !contract.operations.iter().any(|operation| names(pattern, operation));
        self.exclude.iter().filter(is_idle).map(String::as_str).collect()
    }

    pub(crate) fn budget(&self, catalog: &Catalog<'_>) -> usize {
        let (each, least, most) = USUAL_REQUESTS;
        self.requests.unwrap_or_else(|| (each * catalog.open(|_| true).len()).clamp(least, most))
    }
}

fn names(pattern: &str, operation: &Operation<'_>) -> bool {
    let mut bases = operation.servers.base_paths.iter().map(String::as_str).chain([""]);
    bases.any(|base| names_request(pattern, &operation.method, &format!("{base}{}", operation.path)))
}

/// Spends `requests` on the service. The error says why a fresh start failed.
pub(crate) fn walk(
    catalog: &Catalog<'_>,
    hints: &Hints,
    settings: &Settings,
    requests: usize,
    service: &mut dyn Service,
) -> Result<Walk, String> {
    let mut walker = Walker::new(catalog, hints, settings, service);
    let has_writes = !walker.writes().is_empty();
    // Each phase may take this share of what is left, and may write or not. Reads come first, so that what they show needs no other step.
    let phases: [(Phase, f64, bool); 14] = [
        (|walker| walker.find_base_path(), 1.0, false),
        (|walker| walker.survey(), 0.2, false),
        (|walker| walker.probe_reads(), if has_writes { 0.13 } else { 0.45 }, false),
        (|walker| walker.combine_parameters(), if has_writes { 0.06 } else { 0.4 }, false),
        (|walker| walker.act_on_each_state(), 0.08, true),
        (|walker| walker.get_through(), 0.25, true),
        (|walker| walker.repeat_and_intrude(), 0.2, true),
        (|walker| walker.delete_and_remake(), 0.12, true),
        (|walker| walker.probe_writes(), 0.33, true),
        (|walker| walker.dwell(), 0.33, true),
        (|walker| walker.live(), 0.92, true),
        (|walker| walker.combine_parameters(), 0.5, true),
        (|walker| walker.probe_reads(), 1.0, true),
        (|walker| walker.live(), 1.0, true),
    ];
    for (phase, share, may_write) in phases {
        walker.limit = walker.sent + ((requests - walker.sent) as f64 * share).ceil() as usize;
        walker.may_write = may_write && has_writes;
        phase(&mut walker);
    }
    walker.finish()
}

fn json(text: &str) -> Option<Json> {
    serde_json::from_str(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_lead_into_an_excluded_path() {
        let exclude = ["post /Admin/*", "/files/secret"].map(str::to_owned).into();
        let settings = Settings {
            requests: None,
            seed: 1,
            writes: Writes::Anything,
            exclude,
            contract_route: None,
            callers: Vec::new(),
        };
        let forbids = |method: &str, path: &str, value: &str| {
            let route = Route { method: method.to_owned(), path: path.to_owned(), ..Route::default() };
            settings.forbids(&route, &[("id".to_owned(), Json::of(value))].into())
        };
        assert!(
            forbids("POST", "/v1/{{vars.id}}/wipe", "admin")
                && !forbids("GET", "/v1/{{vars.id}}/wipe", "admin")
        );
        assert!(forbids("GET", "{{vars.id}}", "http://127.0.0.1:1/files/secre%74/?page=2"));
        assert!(
            forbids("GET", "/files/{{vars.id}}", "a/../secret")
                && !forbids("GET", "/files/{{vars.id}}", "secrets")
        );
    }
}
