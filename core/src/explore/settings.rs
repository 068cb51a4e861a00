//! What the config says of exploring.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::executor::Values;
use crate::document::Json;
use crate::plan::Route;
use crate::plan::step::Caller;
use crate::words::names_request;

/// The caller without credentials.
pub const NOBODY: &str = "nobody";

/// What exploring may change.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Writes {
    Nothing,
    /// What it created, until a fresh start is seen to undo that.
    #[default]
    OwnData,
    Anything,
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub requests: Option<usize>,
    pub seed: u64,
    /// It does not end early for a suspect.
    pub is_second_try: bool,
    /// It has a small budget, and gives up sooner.
    pub is_quick: bool,
    pub writes: Writes,
    /// Patterns such as `POST /admin/*`.
    pub exclude: Vec<String>,
    /// The path at which the service serves its contract.
    pub contract_route: Option<String>,
    pub graphql: Option<super::Graphql>,
    /// The path that says when it is ready.
    pub ready: Option<String>,
    /// The service has an upstream that takes mail.
    pub has_mail: bool,
    /// By the name of an input.
    pub values: BTreeMap<String, Vec<Json>>,
    /// The places of the callers whose cookies are kept for them.
    pub with_jars: Vec<usize>,
    /// As a route's `as` names them, with nobody last. `None` sends what the typed routes share.
    pub callers: Vec<Option<String>>,
}

impl Settings {
    /// A budget of the user's stays only if it is smaller still.
    #[must_use]
    pub fn quick(self) -> Self {
        let requests = self.requests.filter(|requests| *requests < super::tuning::budget::QUICK);
        Self { requests, is_quick: true, ..self }
    }

    pub(crate) fn name_of(&self, caller: Caller) -> Option<&str> {
        self.callers[caller.0].as_deref()
    }

    pub(crate) fn nobody(&self) -> Option<Caller> {
        self.callers.iter().position(|name| name.as_deref() == Some(NOBODY)).map(Caller)
    }

    /// The callers but nobody.
    pub(crate) fn users(&self) -> impl Iterator<Item = Caller> + Clone + use<> {
        (0..self.nobody().map_or(self.callers.len(), |nobody| nobody.0)).map(Caller)
    }

    /// Whether a request's own path, with its values in it, is excluded.
    pub fn forbids(&self, route: &Route, values: &Values) -> bool {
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_lead_into_an_excluded_path() {
        let exclude = ["post /Admin/*", "/files/secret"].map(str::to_owned).into();
        let settings = Settings { exclude, ..Settings::default() };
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
