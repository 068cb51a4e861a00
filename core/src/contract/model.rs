//! One model for every version of OpenAPI: operations, and what they send and receive.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::schema::{TermId, Terms};
use super::source::Spot;
pub use crate::kinds::contract::Direction;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    Swagger,
    OpenApi30,
    /// And later.
    OpenApi31,
}

pub struct Contract<'d> {
    pub version: Version,
    pub operations: Vec<Operation<'d>>,
    pub terms: Terms<'d>,
    /// Path items that could not be read, each with the reason.
    pub unread_paths: Vec<(&'d str, String)>,
    /// By its problem: each reference to a document that only a fetch could give.
    pub unfetched: rustc_hash::FxHashMap<String, &'d str>,
    /// Those that the other side has in the same places, and that count as unknown values.
    pub unknown: BTreeSet<&'d str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trigger<'d> {
    /// A client calls it.
    Client,
    Webhook,
    /// The API calls it after the operation at this index.
    Callback {
        parent: usize,
        name: &'d str,
    },
}

pub struct Operation<'d> {
    pub at: Spot<'d>,
    pub path_item: Spot<'d>,
    /// As reports list it, such as `GET /pets`.
    pub name: String,
    /// In upper case.
    pub method: String,
    /// A path template, a webhook's name or a callback's URL expression.
    pub path: &'d str,
    pub trigger: Trigger<'d>,
    pub servers: Arc<Servers<'d>>,
    pub security: Security<'d>,
    pub parameters: Vec<Parameter<'d>>,
    pub body: Option<Body<'d>>,
    pub responses: Vec<Response<'d>>,
    /// What could not be read, one message each.
    pub problems: Vec<String>,
    /// The parts that `problems` leave incomplete, in which absence proves nothing.
    pub gaps: Gaps,
}

#[derive(Default, Clone, Copy)]
pub struct Gaps {
    pub all: bool,
    pub servers: bool,
    pub security: bool,
    pub parameters: bool,
    pub body: bool,
    pub callbacks: bool,
}

impl Operation<'_> {
    /// The directions of its request and of its responses.
    pub fn directions(&self) -> (Direction, Direction) {
        match self.trigger {
            Trigger::Client => (Direction::Request, Direction::Response),
            _ => (Direction::Response, Direction::Request),
        }
    }

    pub fn schemas(&self) -> impl Iterator<Item = TermId> {
        let headers = self.responses.iter().flat_map(|response| &response.headers);
        let replies = self.responses.iter().flat_map(|response| &response.content);
        let bodies = self.body.iter().flat_map(|body| &body.content).chain(replies);
        self.parameters.iter().chain(headers).map(|one| one.schema).chain(bodies.map(|media| media.schema))
    }
}

/// A path with its parameters' names left out.
pub fn template(path: &str) -> String {
    let mut pieces = path.split('{');
    let mut all = String::with_capacity(path.len());
    all.extend(pieces.next());
    all.extend(pieces.flat_map(|piece| ["{}", piece.split_once('}').map_or(piece, |(_, rest)| rest)]));
    all
}

/// The names in a path template, in order.
pub fn template_names(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0))
}

pub struct Servers<'d> {
    pub at: Option<Spot<'d>>,
    /// Without a trailing slash, the default first. Never empty.
    pub base_paths: Vec<String>,
    /// Such as `https://api.example.com`, or only a host where no scheme is given.
    pub origins: BTreeSet<String>,
    /// Swagger's `schemes`, where it names no host.
    pub schemes: BTreeSet<&'d str>,
}

#[derive(Clone)]
pub struct Security<'d> {
    pub at: Option<Spot<'d>>,
    /// A caller needs every credential of one alternative. An empty one lets anyone in.
    pub alternatives: Vec<Vec<Credential<'d>>>,
}

#[derive(Clone)]
pub struct Credential<'d> {
    /// The scheme's label, which is never sent.
    pub name: &'d str,
    pub defined_at: Option<Spot<'d>>,
    /// For OAuth, its flow.
    pub flow_at: Option<Spot<'d>>,
    pub scheme: Scheme,
    pub scopes: BTreeSet<&'d str>,
}

/// What a client presents, and where it gets it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scheme {
    ApiKey {
        location: String,
        name: String,
    },
    /// The word that opens an `Authorization` header, in lower case.
    Http(String),
    Oauth {
        flow: String,
        urls: Vec<String>,
    },
    OpenIdConnect {
        url: String,
    },
    Other(String),
}

/// A parameter, or a response's header.
#[derive(Clone)]
pub struct Parameter<'d> {
    pub at: Spot<'d>,
    pub name: &'d str,
    /// The `deepObject` parameter of which it is a property.
    pub within: Option<&'d str>,
    /// `path`, `query`, `header`, `cookie` or `querystring`.
    pub location: &'d str,
    pub required: bool,
    pub schema: TermId,
    pub style: Style<'d>,
}

impl Parameter<'_> {
    pub fn sent_name(&self) -> Cow<'_, str> {
        self.within.map_or(self.name.into(), |object| format!("{object}[{}]", self.name).into())
    }

    pub fn key(&self) -> ParameterKey<'_> {
        ParameterKey::new(self.location, self.sent_name())
    }
}

/// What tells parameters apart: their location, and their name as a server matches it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParameterKey<'d> {
    location: Cow<'d, str>,
    name: Cow<'d, str>,
}

impl<'d> ParameterKey<'d> {
    pub fn new(location: &'d str, name: Cow<'d, str>) -> Self {
        let location = lower_case(location);
        let name = match &*location {
            "header" => name.to_ascii_lowercase().into(),
            // The name of these is never sent.
            "body" | "querystring" => "".into(),
            _ => name,
        };
        Self { location, name }
    }
}

fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// How a value becomes text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style<'d> {
    Named {
        name: &'d str,
        explode: bool,
    },
    /// It is a document of this media type.
    Content(&'d str),
}

impl Style<'_> {
    pub const FORM: Self = Self::Named { name: "form", explode: true };
}

pub struct Body<'d> {
    pub at: Spot<'d>,
    pub required: bool,
    pub content: Vec<Media<'d>>,
}

#[derive(Clone)]
pub struct Media<'d> {
    pub at: Spot<'d>,
    /// As written.
    pub name: &'d str,
    pub schema: TermId,
    pub encodings: Vec<Encoding<'d>>,
    /// For a multipart list: how its first parts are sent, and how the others.
    pub prefix_encodings: Vec<Encoding<'d>>,
    pub item_encoding: Option<Box<Encoding<'d>>>,
}

impl<'d> Media<'d> {
    pub fn new(at: Spot<'d>, name: &'d str, schema: TermId) -> Self {
        Self { at, name, schema, encodings: Vec::new(), prefix_encodings: Vec::new(), item_encoding: None }
    }

    /// The type without parameters, in lower case.
    pub fn essence(&self) -> Cow<'d, str> {
        essence(self.name)
    }
}

pub fn essence(media_type: &str) -> Cow<'_, str> {
    lower_case(media_type.split(';').next().unwrap_or_default().trim())
}

/// Whether the essence `range`, such as `image/*` or `application/*+json`, includes `media_type`.
pub fn covers(range: &str, media_type: &str) -> bool {
    match range.split_once('*') {
        Some((start, end)) => range == "*/*" || (media_type.starts_with(start) && media_type.ends_with(end)),
        None => range == media_type,
    }
}

pub fn is_json(essence: &str) -> bool {
    essence.ends_with("/json") || essence.ends_with("+json")
}

pub const URL_ENCODED: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";

/// How one field of a form is sent.
#[derive(Clone)]
pub struct Encoding<'d> {
    pub at: Spot<'d>,
    pub field: &'d str,
    pub style: Style<'d>,
    pub content_types: Option<&'d str>,
    pub headers: Vec<Parameter<'d>>,
}

pub struct Response<'d> {
    pub at: Spot<'d>,
    /// Its entry under `responses`, which may only refer to `at`.
    pub listed_at: Spot<'d>,
    /// `200`, `2XX` or `default`.
    pub status: String,
    pub content: Vec<Media<'d>>,
    pub headers: Vec<Parameter<'d>>,
    /// It, or one of its parts, could not be read.
    pub incomplete: bool,
}

impl Response<'_> {
    /// Whether this is `default`, and `status` is an error. It is so rarely meant for a success.
    pub fn is_default_for(&self, status: &str) -> bool {
        self.status == "default" && status.starts_with(['4', '5'])
    }

    /// Whether this is the range, such as `2XX`, that holds `status`.
    pub fn is_range_of(&self, status: &str) -> bool {
        self.status.strip_suffix("XX").is_some_and(|class| status.starts_with(class))
    }
}
