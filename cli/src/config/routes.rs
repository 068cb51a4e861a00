//! One request of a config.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::Method;
use hyper::header::HeaderName;
use samediff_core::document::{Json, Selector};
use samediff_core::plan::Attachment;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extraction::Extraction;
use super::render::Render;
use super::values::{or_default, or_flag, or_flag_schema};

const TIMEOUT: Duration = Duration::from_secs(10);
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);

/// Header names and values. On a route, `null` removes a shared header.
pub type ConfigHeaders = BTreeMap<String, Json>;

/// One request. `{{env.NAME}}` and `{{vars.NAME}}` are filled in its path, headers, body and form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", expecting = "a route: an object with `method` and `path`")]
pub struct Route {
    /// The route's key in reports, in place of `METHOD path`.
    pub name: Option<String>,
    /// One of the service's `users`, or `nobody`.
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// GET unless given.
    #[serde(default)]
    pub method: HttpMethod,
    pub path: String,
    #[serde(default, deserialize_with = "or_default")]
    pub headers: ConfigHeaders,
    /// An object, an array or null goes as JSON, and any other value as text.
    #[serde(default, deserialize_with = "Json::present", skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    /// A body that is not text, in Base64.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// For a recorded request: the parts of its body that are not text.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
    /// Fields to send URL-encoded. A list repeats its field.
    pub form: Option<Json>,
    /// Fields to send as `multipart/form-data`. A file is `{file: PATH}`, `{content: TEXT, filename: NAME}` or
    /// `{base64: BYTES, filename: NAME}`, and may have a `type`. With `filename: false` it is a plain field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multipart: Option<Json>,
    /// Where the files of `multipart` are.
    #[serde(skip)]
    pub folder: PathBuf,
    /// It changes nothing, and so is asked as often as a GET. A GraphQL query is such a read by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<bool>,
    /// Ask again until the reply has a value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Until>,
    /// How many times to ask, in place of `--samples`.
    pub repeat: Option<NonZeroU32>,
    /// Do not ask: `true`, or the reason.
    pub skip: Option<Skip>,
    /// The statuses that count as an answer, such as `200`, `"2xx"` or `[200, 404]`.
    #[serde(default)]
    #[schemars(with = "Value")]
    pub expect: Statuses,
    /// 10000 unless given, and 30000 for a rendered page to settle.
    pub timeout_ms: Option<NonZeroU64>,
    /// How many events to read of a stream: Server-Sent Events, or else lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events: Option<NonZeroUsize>,
    /// `false` takes a redirect as the reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follow: Option<bool>,
    /// Variables for later routes: a JSONPath into the reply, `header:Name`, `cookie:NAME`,
    /// `css:SELECTOR@attribute`, `segment:Name` for the last segment of the path in a header, or a place in the
    /// request's mail, such as `mail:link` and `mail:query:NAME`.
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub extract: BTreeMap<String, Extraction>,
    /// Also open the route in a browser: `true`, or how.
    #[serde(default, deserialize_with = "or_flag", skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "or_flag_schema::<Render>")]
    pub render: Option<Render>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object with `select` and `equals`")]
pub struct Until {
    /// A JSONPath into the reply.
    pub select: Selector,
    /// Without it, any value but null will do.
    #[serde(default, deserialize_with = "Json::present", skip_serializing_if = "Option::is_none")]
    pub equals: Option<Json>,
    /// 30 unless given. The pause between two grows from 20 ms to a second.
    pub tries: Option<NonZeroU32>,
}

impl Serialize for Route {
    fn serialize<S: serde::Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, writer)
    }
}

impl<'de> Deserialize<'de> for Route {
    fn deserialize<D: serde::Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let route = Self::deserialize(reader)?;
        route.fault().map_or(Ok(route), |fault| Err(serde::de::Error::custom(fault)))
    }
}

/// It is held to the rules of a config's route, so that it does the same when it is pasted into one.
impl TryFrom<&samediff_core::plan::Route> for Route {
    type Error = anyhow::Error;

    fn try_from(planned: &samediff_core::plan::Route) -> Result<Self> {
        let planned = planned.clone();
        let extraction = |(name, place)| Ok((name, Value::String(place).try_into()?));
        let route = Self {
            name: planned.name,
            user: planned.user,
            method: planned.method.try_into()?,
            path: planned.path,
            headers: planned.headers.into_iter().map(|(name, value)| (name, Json::of(&value))).collect(),
            body: planned.body,
            base64: planned.base64,
            attachments: planned.attachments,
            form: planned.form,
            multipart: planned.multipart,
            repeat: planned.repeat.and_then(NonZeroU32::new),
            skip: planned.skip.map(Skip::Reason),
            expect: Statuses(Vec::from_iter(planned.expect)),
            follow: planned.follow,
            extract: planned.extract.into_iter().map(extraction).collect::<Result<_>>()?,
            ..Self::default()
        };
        route.fault().map_or(Ok(route), |fault| Err(anyhow!(fault)))
    }
}

impl Route {
    fn fault(&self) -> Option<String> {
        let fault = if self.path.trim().is_empty() {
            "`path` is empty; write `/` for the root"
        } else if self.body.is_some() && self.form.is_some() {
            "a route takes `body` or `form`, not both"
        } else if self.multipart.is_some() && (self.body.is_some() || self.form.is_some()) {
            "a route with `multipart` takes no `body` or `form`"
        } else if self.multipart.as_ref().is_some_and(|fields| !fields.as_str().starts_with('{')) {
            "`multipart` must be an object of fields"
        } else if self.base64.is_some() && (self.body.is_some() || self.fields().is_some()) {
            "a route with `base64` takes no `body`, `form` or `multipart`"
        } else if self.base64.as_ref().is_some_and(|text| BASE64_STANDARD.decode(text).is_err()) {
            "`base64` must be the body in Base64, on one line"
        } else if self.render.is_some() && self.method.0 != Method::GET {
            "only a GET route can be rendered"
        } else if self.form.as_ref().is_some_and(|form| !form.as_str().starts_with('{')) {
            "`form` must be an object of fields"
        } else {
            let name = self.headers.keys().find(|name| HeaderName::try_from(name.as_str()).is_err())?;
            return Some(format!("`{name}` is not a header name"));
        };
        Some(fault.to_owned())
    }

    /// Its name, or `METHOD path` as written.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{} {}", self.method.0, self.path))
    }

    pub fn is_read(&self) -> bool {
        let body = || self.body.as_ref().map(Json::to_text);
        self.read
            .unwrap_or_else(|| samediff_core::plan::only_reads(self.method.0.as_str(), body().as_deref()))
    }

    /// Those of its `form` or its `multipart`.
    pub fn fields(&self) -> Option<&Json> {
        self.form.as_ref().or(self.multipart.as_ref())
    }

    pub fn is_skipped(&self) -> bool {
        !matches!(self.skip, None | Some(Skip::Flag(false)))
    }

    pub fn skip_reason(&self) -> Option<&str> {
        match &self.skip {
            Some(Skip::Reason(reason)) if !reason.trim().is_empty() => Some(reason),
            _ => None,
        }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout_ms.map_or(TIMEOUT, |millis| Duration::from_millis(millis.get()))
    }

    pub fn page_timeout(&self) -> Duration {
        self.timeout_ms.map_or(PAGE_TIMEOUT, |_| self.timeout())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, with = "String")]
pub struct HttpMethod(pub Method);

impl TryFrom<String> for HttpMethod {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        let upper = name.trim().to_ascii_uppercase();
        let is_word = upper.bytes().all(|byte| byte.is_ascii_uppercase() || b"-_".contains(&byte));
        upper
            .parse()
            .ok()
            .filter(|_| is_word)
            .map(Self)
            .ok_or_else(|| anyhow!("`{name}` is not an HTTP method"))
    }
}

impl From<HttpMethod> for String {
    fn from(method: HttpMethod) -> Self {
        method.0.to_string()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a reason")]
pub enum Skip {
    Flag(bool),
    Reason(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Statuses(pub Vec<u16>);

impl TryFrom<Value> for Statuses {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let mut statuses = Vec::new();
        for item in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            let text = item.as_str().map_or_else(|| item.to_string(), str::to_ascii_lowercase);
            let is_class = text.ends_with("xx");
            match text.replace("xx", "00").parse::<u16>() {
                Ok(first @ 100..=599) => statuses.extend(first..first + if is_class { 100 } else { 1 }),
                _ => bail!("{item} is not a status; write 200, \"2xx\" or a list of them"),
            }
        }
        Ok(Self(statuses))
    }
}
