//! The `users` of a service, and the headers that a route gets as one of them.

use std::borrow::Cow;

use samediff_core::explore::NOBODY;
use samediff_core::observation::secrets::sensitivity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::{CaptureConfig, ConfigHeaders, Route};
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

impl CaptureConfig {
    pub fn user(&self, name: Option<&str>) -> Option<&User> {
        self.users.iter().find(|user| Some(user.name.as_str()) == name)
    }

    /// The shared headers for a route's `as`. No user gets the credentials among them.
    pub fn headers_as(&self, name: Option<&str>) -> Cow<'_, ConfigHeaders> {
        if name.is_none() {
            return Cow::Borrowed(&self.headers);
        }
        let own = self.user(name).map(|user| user.headers.clone()).unwrap_or_default();
        let is_shared = |name: &String| {
            let is_credential = sensitivity(name).is_some() || name.eq_ignore_ascii_case("cookie");
            !is_credential && !own.keys().any(|own| own.eq_ignore_ascii_case(name))
        };
        let mut headers = self.headers.clone();
        headers.retain(|name, _| is_shared(name));
        headers.extend(own);
        Cow::Owned(headers)
    }

    /// What is wrong with its users, or with the routes that name one.
    pub fn fault_of_users(&self) -> Option<String> {
        let names = Vec::from_iter(self.users.iter().map(|user| user.name.as_str()).chain([NOBODY]));
        if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name)) {
            return Some(match *name {
                NOBODY => format!("`{NOBODY}` is the caller without credentials; give the user another name"),
                name => format!("two users are named `{name}`"),
            });
        }
        if let Some(user) = self.users.iter().find(|user| user.headers.is_empty() && user.login.is_empty()) {
            return Some(format!("the user `{}` needs `headers` or a `login`", user.name));
        }
        let route = self
            .routes
            .iter()
            .find(|route| route.user.as_deref().is_some_and(|name| !names.contains(&name)))?;
        let name = route.user.as_deref()?;
        Some(format!("{} is sent `as: {name}`, who is none of {}", route.label(), names.join(", ")))
    }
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
