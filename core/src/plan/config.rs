//! A capture config as `init` writes it, from a contract or from a recording.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::document::Json;

/// A capture config, and what its user should know.
pub struct Replay {
    pub config: String,
    pub routes: usize,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Config<'c> {
    pub base_url: &'c str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cookies: bool,
    pub routes: &'c [Route],
}

#[derive(Default, Serialize)]
pub(crate) struct Route {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub method: String,
    pub path: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<Json>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extract: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The environment variables that it needs.
    #[serde(skip)]
    pub secrets: BTreeSet<String>,
}

impl Config<'_> {
    /// The environment variables that the routes need, as a list in words.
    pub(crate) fn secrets(&self) -> Option<String> {
        let names: BTreeSet<_> =
            self.routes.iter().flat_map(|route| &route.secrets).map(String::as_str).collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
    }

    pub(crate) fn with_notes(&self, notes: Vec<String>) -> Replay {
        let config = serde_json::to_string_pretty(self).unwrap_or_default() + "\n";
        Replay { config, routes: self.routes.len(), notes }
    }
}
