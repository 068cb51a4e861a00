//! The `explore` and `coverage` keys of a service.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use samediff_core::document::Json;
use samediff_core::limits::EXPLORED_REQUESTS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{or_default, words};

/// How to make up requests.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explore {
    /// 90 for each operation unless given, but from 1200 to 2400.
    pub requests: Option<NonZeroUsize>,
    /// The same seed and commits give the same requests.
    pub seed: u64,
    /// `false` sends only GET, HEAD and OPTIONS. `true` says that the service's data is disposable. Unless given,
    /// data that exploring did not create is changed only if a fresh start is known to bring it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writes: Option<bool>,
    /// Operations that are never asked, such as `POST /admin/*`.
    #[serde(deserialize_with = "or_default")]
    pub exclude: Vec<String>,
    /// Values for the inputs of each name, where they cannot be guessed.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, Vec<serde_json::Value>>")]
    pub values: BTreeMap<String, Vec<Json>>,
    /// The most requests a second, to each side.
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<f64>,
}

impl Default for Explore {
    fn default() -> Self {
        Self {
            requests: None,
            seed: 1,
            writes: None,
            exclude: Vec::new(),
            values: BTreeMap::new(),
            rate: None,
        }
    }
}

impl Explore {
    pub(super) fn may_write(&self) -> bool {
        self.writes != Some(false)
    }

    /// The least time between two requests.
    pub fn pause(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(1.0 / self.rate?).ok()
    }

    pub fn fault(&self) -> Option<String> {
        if self.rate.is_some() && self.pause().is_none() {
            return Some("`explore.rate` must be a number of requests a second, above 0".to_owned());
        }
        let too_many = self.requests.filter(|requests| requests.get() > EXPLORED_REQUESTS);
        too_many.map(|requests| format!("{requests} `requests` are past the limit of {EXPLORED_REQUESTS}"))
    }
}

/// Where head says which of its lines ran.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object with `file`, and `command` if one is needed to write it")]
pub struct Coverage {
    /// Runs after head has ended, to write the file.
    pub command: Option<String>,
    /// In LCOV, Cobertura or Go's format, from the service's `dir`.
    #[serde(deserialize_with = "words")]
    pub file: String,
}
