//! The `users` of a service.

use samediff_core::explore::NOBODY;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::{ConfigHeaders, Route};
use super::values::{or_default, words};

/// Someone to send requests as. Each has its own cookies.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a user: an object with `name`, and `headers` or `login`")]
pub struct User {
    #[serde(deserialize_with = "words")]
    pub name: String,
    /// Sent with each of its requests. They may use what `login` extracts.
    #[serde(default, deserialize_with = "or_default")]
    pub headers: ConfigHeaders,
    /// Routes that are sent in each start, before its first request. Their replies are not compared.
    #[serde(default, deserialize_with = "or_default")]
    pub login: Vec<Route>,
}

impl User {
    /// A route of its login, with those of its headers that do not wait for the login.
    pub fn login_route(&self, route: &Route) -> Route {
        let mut headers = self.headers.clone();
        headers.retain(|_, value| !value.as_str().contains("vars."));
        headers.extend(route.headers.clone());
        Route { user: Some(NOBODY.to_owned()), headers, ..route.clone() }
    }
}
