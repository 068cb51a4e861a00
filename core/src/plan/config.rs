//! A capture config as `init` writes it, from a contract or from a recording.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::document::{Json, Node};
use crate::observation::snapshot::is_read;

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

/// A route as a config spells it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Route {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub method: String,
    pub path: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(deserialize_with = "Json::present", skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
    /// A body that is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// For a recorded request: the parts of its body that are not text.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multipart: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<u16>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extract: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follow: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The environment variables that it needs.
    #[serde(skip)]
    pub secrets: BTreeSet<String>,
}

/// Bytes that are sent in place of a label in the text of a body.
#[derive(Debug, Clone, PartialEq)]
pub struct Attachment {
    pub label: String,
    pub bytes: Arc<[u8]>,
}

impl Route {
    pub(crate) fn is_write(&self) -> bool {
        !only_reads(&self.method, self.body.as_ref().map(Json::to_text).as_deref())
    }

    /// The names of the variables that it takes from earlier routes.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let bodies = self.body.iter().chain(&self.form).chain(&self.multipart).map(Json::as_str);
        let templates =
            [&self.path].into_iter().chain(self.headers.values()).map(String::as_str).chain(bodies);
        let all = templates
            .flat_map(|it| successors(split_at_placeholder(it), |(.., rest)| split_at_placeholder(rest)));
        all.filter_map(|(_, name, _)| name.strip_prefix("vars."))
    }
}

/// Whether a request changes nothing: by its method, or since its body is a GraphQL query.
pub fn only_reads(method: &str, body: Option<&str>) -> bool {
    is_read(method) || body.and_then(crate::document::graphql::Operation::of).is_some_and(|it| it.is_query())
}

/// The text before the first `{{env.NAME}}` or `{{vars.NAME}}`, what its braces hold, and the text after it.
/// Any other braces are plain text.
pub fn split_at_placeholder(template: &str) -> Option<(&str, &str, &str)> {
    template.match_indices("{{").find_map(|(start, _)| {
        let inside = template[start..].trim_start_matches('{');
        let open = template.len() - inside.len() - 2;
        let (name, rest) = inside.split_at(inside.find(['{', '}'])?);
        let name = Some(name.trim()).filter(|name| name.starts_with("env.") || name.starts_with("vars."))?;
        Some((&template[..open], name, rest.strip_prefix("}}")?))
    })
}

/// Whether a field of a route's `multipart` describes a part, and is not itself the JSON to send.
pub fn is_upload(field: Node<'_>) -> bool {
    let has = |key| field.get(key).is_some();
    has("file") || has("content") || (has("base64") && has("filename"))
}

/// The selector and the attribute in `input[name=token]@value`. An `@` may also stand inside the selector.
pub fn split_css(extraction: &str) -> (&str, Option<&str>) {
    let is_a_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    match extraction.trim().rsplit_once('@') {
        Some((selector, attribute)) if is_a_name(attribute) => (selector.trim_end(), Some(attribute)),
        _ => (extraction.trim(), None),
    }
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

/// What a URL's path ends in, as a number if it is one.
pub fn last_segment(url: &str) -> Option<Json> {
    let segment = url.split(['?', '#']).next()?.rsplit('/').find(|segment| !segment.is_empty())?;
    let segment = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
    let number = segment.parse::<u64>().ok().filter(|number| number.to_string() == segment);
    Some(number.map_or_else(|| Json::of(&segment), |number| Json::of(&number)))
}
