//! A capture config: behavior-diff's keys, and those for logged-in flows.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use samediff_core::document::{UnknownKey, read_config};
use samediff_core::explore::NOBODY;
use samediff_core::observation::secrets::sensitivity;
use samediff_core::rules::{FailOn, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::{ConfigHeaders, Route};
use super::users::User;
use super::values::or_default;
use crate::files::Loaded;
use crate::transport::tls::Identity;

/// The routes that `samediff capture` asks.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a capture config: an object with `baseUrl` and `routes`")]
pub struct CaptureConfig {
    /// Where the service is. Each route's path is appended to it.
    pub base_url: Option<String>,
    /// Sent with every route.
    #[serde(default, deserialize_with = "or_default")]
    pub headers: ConfigHeaders,
    /// Keep the cookies that replies set, and send them back.
    #[serde(default)]
    pub cookies: bool,
    /// For a server that asks who is calling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<ClientCertificate>,
    /// Noise rules and accepted changes. They are stored with the snapshot.
    #[serde(default, deserialize_with = "or_default")]
    pub rules: Vec<Rule>,
    /// The mildest change that fails. It is stored with the snapshot too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<FailOn>,
    #[serde(default, deserialize_with = "or_default")]
    pub routes: Vec<Route>,
    /// Those of its service.
    #[serde(skip)]
    pub users: Vec<User>,
}

/// PEM files, from the config's folder.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a client certificate: an object with `cert` and `key`")]
pub struct ClientCertificate {
    pub cert: PathBuf,
    /// Unless it is in `cert` too.
    pub key: Option<PathBuf>,
}

impl ClientCertificate {
    pub fn read(&self) -> Result<Identity> {
        Identity::read(&self.cert, self.key.as_ref().unwrap_or(&self.cert))
    }
}

impl CaptureConfig {
    pub fn read(file: &Loaded) -> Result<(Self, Vec<UnknownKey>)> {
        let name = &file.name;
        let (config, unknown): (Self, _) = read_config(file.input())?;
        let is_snapshot = unknown.iter().any(|key| key.path == ["capturedAt"]);
        ensure!(!is_snapshot, "{name}: this is a snapshot, not a capture config");
        let hint = unknown.first().map(|key| format!("\n{}", key.error)).unwrap_or_default();
        ensure!(!config.routes.is_empty(), "{name}: `routes` must list at least one route{hint}");
        Ok((config, unknown))
    }

    /// Makes the files that it names start at `folder`.
    pub fn anchor(&mut self, folder: &Path) {
        let files =
            self.client_certificate.iter_mut().flat_map(|it| [&mut it.cert].into_iter().chain(&mut it.key));
        files.for_each(|file| *file = folder.join(&*file));
        let logins = self.users.iter_mut().flat_map(|user| &mut user.login);
        self.routes.iter_mut().chain(logins).for_each(|route| route.folder = folder.to_owned());
    }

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
