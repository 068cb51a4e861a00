//! The keys of a snapshot. JSON bodies stay unparsed slices of the file until they differ.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Effects;
use crate::document::Json;
use crate::input::Role;
use crate::rules::{FailOn, Rule};

/// The version of the snapshot format that this build writes. behavior-diff's files have none.
pub const SNAPSHOT_VERSION: u32 = 2;

/// Lower-case names. The values of a repeated header are joined by line feeds.
pub type Headers = BTreeMap<String, String>;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "a snapshot: an object with `routes`")]
pub struct Snapshot<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format_version: Option<u32>,
    pub base_url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// The end of the run.
    pub captured_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Its name in the config, when samediff started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// Which side of that run it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Role>,
    /// The spellings of the folder that the service ran in, when samediff started it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
    /// The port of each upstream's proxy, which is another in each start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proxy_ports: Vec<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<FailOn>,
    /// By the mask of each JWT that a reply brought: its `header` and its `claims`, with their secrets masked.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tokens: BTreeMap<String, Json>,
    /// When samediff began to check this side out, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepared_at: Option<i64>,
    /// How often the side had been checked out and set up anew before this start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fresh_setups: Option<usize>,
    /// How often samediff could have started this side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_starts: Option<usize>,
    /// For a service with upstreams or databases: its `effects` before the first request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_up: Option<Box<Entry<'a>>>,
    /// A call or a row came when nothing waited for it, so the effects of this start may stand under the wrong routes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_strays: bool,
    pub routes: Vec<Entry<'a>>,
    /// What later starts of the same side gave. Each has the routes from the first to the last that was in question.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<Snapshot<'a>>,
}

impl Snapshot<'_> {
    pub fn starts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.restarts)
    }
}

/// A route with its first reply or, under `samples`, one later reply.
///
/// A later reply leaves out each part that equals the first reply's.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "a route: an object with `method` and `path`")]
pub struct Entry<'a> {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub method: String,
    /// As the config spells it, with `{{…}}` unfilled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The config said not to ask.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// The config's reason for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<String>,
    /// Whether it changes nothing, where its method says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<bool>,
    /// The statuses that count as an answer; any, if empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    /// Why there is no reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The error is on our side, such as a missing variable, and says nothing of the service.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsent: bool,

    /// Milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// The replies that led to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirects: Option<Vec<Redirect>>,
    /// In a later reply, only the headers that differ from the first reply's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<Headers>,
    /// In a later reply, the first reply's headers that it lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_headers: Vec<String>,
    /// Describes `body`. A later reply has this, `body` and `text` only if its body differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
    /// The JSON itself, or for any other body `{textHash, bytes}` over its lossy UTF-8 text.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    #[schemars(with = "serde_json::Value")]
    pub body: Option<StoredBody<'a>>,
    /// A text body as its charset decodes it, unless it is past the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<Box<Page>>,
    /// A later reply has its own, and none if it had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Box<Effects>>,

    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Entry<'a>>,
}

/// JSON text that has been checked.
#[derive(Debug, Clone)]
pub struct StoredBody<'a>(pub(super) Cow<'a, str>);

impl From<Json> for StoredBody<'_> {
    fn from(json: Json) -> Self {
        Self(json.as_str().to_owned().into())
    }
}

impl std::ops::Deref for StoredBody<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Serialize for StoredBody<'_> {
    fn serialize<S: Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self).map_err(serde::ser::Error::custom)?.serialize(writer)
    }
}

/// Keeps a body of `null`, which `Option` would read as no body.
fn present<'de, 'a, D: Deserializer<'de>>(reader: D) -> Result<Option<StoredBody<'a>>, D::Error> {
    <&RawValue>::deserialize(reader).map(|body| Some(StoredBody(body.get().to_owned().into())))
}

/// What was sent, with secrets masked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// SHA-256 over the route as configured, so it is equal in two runs of one config.
    pub digest: String,
    /// The path and query, with variables filled.
    pub target: String,
    /// Only those that the config sets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: Headers,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Redirect {
    pub status: u16,
    /// `location` is among them.
    pub headers: Headers,
}

impl Redirect {
    pub(crate) fn location(&self) -> &str {
        self.headers.get("location").map_or("", String::as_str)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub kind: BodyKind,
    /// Of the decompressed bytes, after masking.
    pub sha256: String,
    pub size: usize,
    /// For a binary body: the media type that its first bytes show, or `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// For JSON and text: whether it starts with a byte order mark. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bom: Option<bool>,
    /// For a zip, tar or gzip file: what it holds, by name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub members: Option<BTreeMap<String, Member>>,
    /// It is the start of a stream whose events were still coming when the time ran out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub endless: bool,
    /// A secret was masked in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// For masked text whose secrets are all too random to guess: the first 8 digits of the
    /// `textHash` that behavior-diff would have stored.
    #[serde(default, rename = "unmaskedTag", skip_serializing_if = "Option::is_none")]
    pub unmasked_tag: Option<String>,
}

/// One file in an archive, after masking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub sha256: String,
    pub size: usize,
}

/// What a body turned out to be, whatever its content type claims.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BodyKind {
    Json,
    /// An empty body too.
    Text,
    Binary,
}

/// A route as a browser showed it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Page {
    /// Why the page could not be rendered. Nothing else is set then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// When the browser opened the page and when it had settled, in milliseconds since 1970.
    pub opened_at: i64,
    pub settled_at: i64,
    /// The settled DOM as HTML. A later sample leaves it out if it equals the first's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub dom: String,
    /// Uncaught errors, sorted.
    pub errors: Vec<String>,
    /// Requests that failed, sorted.
    pub failed_requests: Vec<String>,
    /// A PNG file in base64. A later sample leaves it out if it equals the first's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    /// Where text stands in the screenshot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub text_boxes: Vec<TextBox>,
}

/// A short hash of a piece of masked text, and its left, top, right and bottom in pixels.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct TextBox(pub String, pub [u32; 4]);
