//! What stands around a service: its `companions`, `upstreams` and `databases`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use samediff_core::document::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::HttpMethod;
use super::values::{or_default, words};

/// A program that the service needs. It is started before the service, and ended after it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a companion: an object with `name` and `command`")]
pub struct Companion {
    /// `{{companions.NAME.port}}` is its port.
    #[serde(deserialize_with = "words")]
    pub name: String,
    /// It gets a `$PORT` of its own.
    #[serde(deserialize_with = "words")]
    pub command: String,
    /// Without one, an open port is enough.
    pub ready: Option<Ready>,
    /// How long to wait until it is ready, in place of `safety.commandTimeoutMs`.
    pub timeout_ms: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a path such as `/health`, `{command: …}`, or false")]
pub enum Ready {
    /// It is asked until its status is below 500.
    Path(String),
    /// It is run until it exits with 0.
    Command { command: String },
    /// `false` for one that opens no port, such as a worker.
    ByPort(bool),
}

/// A server that the service calls. Those calls are compared.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(
    rename_all = "camelCase",
    expecting = "an upstream: an object with `name`, and `command`, `url`, `replies` or `smtp`"
)]
pub struct Upstream {
    /// `{{upstreams.NAME.url}}` is where the service must call it.
    #[serde(deserialize_with = "words")]
    pub name: String,
    /// A stand-in, which must listen on `$PORT`.
    pub command: Option<String>,
    /// A real host. Only base's first start reaches it.
    pub url: Option<String>,
    /// The first that fits a call answers it.
    pub replies: Option<Vec<Canned>>,
    /// It takes mail at `{{upstreams.NAME.host}}` and `{{upstreams.NAME.port}}`. Mail is compared, and never sent.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "std::ops::Not::not")]
    pub smtp: bool,
    /// Calls that are answered and not compared, such as `POST /metrics/*`. For mail, recipients such as `admin@*`.
    #[serde(default, deserialize_with = "or_default")]
    pub exclude: Vec<String>,
    /// How long after a reply a call may still belong to its request. Unless given, 300, or 1500 once a call has come later.
    pub wait_ms: Option<NonZeroU64>,
    /// How long it may take to answer a call. 10000 unless given.
    pub timeout_ms: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a reply: an object with `path`, `status` and `body`")]
pub struct Canned {
    /// Any unless given.
    pub method: Option<HttpMethod>,
    /// Without the query; `*` stands for any text. Any unless given.
    pub path: Option<String>,
    /// 200 unless given.
    pub status: Option<u16>,
    #[serde(default, deserialize_with = "or_default")]
    pub headers: BTreeMap<String, Json>,
    /// Text goes as it is, and any other value as JSON.
    pub body: Option<Json>,
}

/// What each request does to it is compared. It is only read.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a database: an object with `name`, and `sqlite`, `postgres` or `mysql`")]
pub struct Database {
    #[serde(deserialize_with = "words")]
    pub name: String,
    /// Its file, from the config's folder in each worktree, or a URL such as `sqlite:///data.db`.
    pub sqlite: Option<String>,
    /// A URL, or `key=value` pairs.
    pub postgres: Option<String>,
    /// A URL of MySQL or MariaDB that names the database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mysql: Option<String>,
    /// Tables to leave out; `*` stands for any text.
    #[serde(default, deserialize_with = "or_default")]
    pub exclude: Vec<String>,
}

impl Companion {
    pub(super) fn fault(&self) -> Option<String> {
        let is_no_path = matches!(&self.ready, Some(Ready::Path(path)) if !path.starts_with('/'));
        is_no_path.then(|| {
            format!(
                "`ready` of the companion `{}` must start with `/`; write a command as `{{command: …}}`",
                self.name
            )
        })
    }
}

impl Upstream {
    pub(super) fn fault(&self) -> Option<String> {
        let Self { name, command, url, replies, smtp, .. } = self;
        let sources =
            [command.is_some(), url.is_some(), replies.is_some(), *smtp].into_iter().filter(|it| *it).count();
        let fault = if sources != 1 {
            "needs exactly one of `command`, `url`, `replies` and `smtp: true`"
        } else if replies.iter().flatten().filter_map(|it| it.status).any(|it| !(200..600).contains(&it)) {
            "has a reply whose `status` is not from 200 to 599"
        } else {
            return None;
        };
        Some(format!("the upstream `{name}` {fault}"))
    }
}

impl Database {
    /// A valid config gives one.
    pub fn addresses(&self) -> impl Iterator<Item = &String> {
        [&self.sqlite, &self.postgres, &self.mysql].into_iter().flatten()
    }

    pub(super) fn fault(&self) -> Option<String> {
        (self.addresses().count() != 1).then(|| {
            format!("the database `{}` needs exactly one of `sqlite`, `postgres` and `mysql`", self.name)
        })
    }
}
