//! The `explore` and `coverage` keys of a service.

use std::num::NonZeroUsize;

use samediff_core::explore::{NOBODY, Settings, Writes};
use samediff_core::limits::EXPLORED_REQUESTS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::CaptureConfig;
use super::values::{or_default, words};

/// How to make up requests from the contract.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explore {
    /// 80 for each operation unless given, but from 500 to 5000.
    pub(super) requests: Option<NonZeroUsize>,
    /// The same seed and commits give the same requests.
    seed: u64,
    /// `false` sends only GET, HEAD and OPTIONS. `true` says that the service's data is disposable. Unless given,
    /// data that exploring did not create is changed only if a fresh start is known to bring it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    writes: Option<bool>,
    /// Operations that are never asked, such as `POST /admin/*`.
    #[serde(deserialize_with = "or_default")]
    pub(super) exclude: Vec<String>,
}

impl Default for Explore {
    fn default() -> Self {
        Self { requests: None, seed: 1, writes: None, exclude: Vec::new() }
    }
}

impl Explore {
    pub(super) fn may_write(&self) -> bool {
        self.writes != Some(false)
    }

    pub fn fault(&self) -> Option<String> {
        let too_many = self.requests.filter(|requests| requests.get() > EXPLORED_REQUESTS);
        too_many.map(|requests| format!("{requests} `requests` are past the limit of {EXPLORED_REQUESTS}"))
    }

    pub fn settings(
        &self,
        routes: &CaptureConfig,
        contract_route: Option<&str>,
        has_reset: bool,
    ) -> Settings {
        let mut callers = Vec::from_iter(routes.users.iter().map(|user| Some(user.name.clone())));
        // Without users, the routes' shared headers and cookies are someone, if they differ from nobody's.
        let is_someone = routes.cookies || routes.headers_as(Some(NOBODY)).len() < routes.headers.len();
        let has_nobody = !callers.is_empty() || is_someone;
        callers.extend(callers.is_empty().then_some(None));
        callers.extend(has_nobody.then(|| Some(NOBODY.to_owned())));
        let Self { requests, seed, writes, exclude } = self.clone();
        let (requests, contract_route) = (requests.map(NonZeroUsize::get), contract_route.map(str::to_owned));
        let writes = match writes {
            Some(false) => Writes::Nothing,
            None if !has_reset => Writes::OwnData,
            _ => Writes::Anything,
        };
        Settings { requests, seed, writes, exclude, contract_route, callers }
    }
}

/// Where head says which of its lines ran.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object with `file`, and `command` if one is needed to write it")]
pub struct Coverage {
    /// Runs after head has ended, to write the file.
    pub command: Option<String>,
    /// In LCOV, Cobertura or Go's format, from the config's folder.
    #[serde(deserialize_with = "words")]
    pub file: String,
}
