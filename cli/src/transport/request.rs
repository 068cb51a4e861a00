//! A configured route as the request that goes out.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use samediff_core::document::{Document, Json, Kind, Node};
use samediff_core::observation::secrets::variable_mask;
use samediff_core::plan::{Attachment, PATH_ON_THE_WIRE, QUERY_ON_THE_WIRE};
use url::{Position, Url};

use super::multipart::{self, Multipart};
use super::variables::filled_json;
use super::variables::{Filler, Placeholder, placeholders};
use crate::config::routes::{ConfigHeaders, Route};

const FORM: &str = "application/x-www-form-urlencoded";
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'?').add(b'#').add(b'%').add(b'\\');

/// Where a request goes.
#[derive(Clone)]
pub struct Address {
    pub url: Url,
    /// The path and the query as they are sent. Unlike in `url`, `..` and `\` stand as they were written.
    pub target: String,
}

impl Address {
    fn new(url: Url, written: &str) -> Self {
        let written = written.split('#').next().unwrap_or_default();
        let (path, query) = written.split_at(written.find('?').unwrap_or(written.len()));
        let mut target = String::from(if path.starts_with('/') { "" } else { "/" });
        target.extend(
            utf8_percent_encode(path, PATH_ON_THE_WIRE).chain(utf8_percent_encode(query, QUERY_ON_THE_WIRE)),
        );
        Self { url, target }
    }
}

impl From<Url> for Address {
    fn from(url: Url) -> Self {
        let written = url[Position::BeforePath..].to_owned();
        Self::new(url, &written)
    }
}

/// What every route's path is appended to.
pub struct BaseUrl {
    text: String,
    pub url: Url,
}

impl BaseUrl {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let advice = "write it like http://localhost:3000";
        let url = Url::parse(text).with_context(|| format!("this is not a URL; {advice}"))?;
        ensure!(matches!(url.scheme(), "http" | "https"), "this is not an HTTP or HTTPS URL; {advice}");
        Ok(Self { text: text.trim().trim_end_matches('/').to_owned(), url })
    }

    /// A whole URL, such as an extracted link to the next page, is taken if it has the same origin.
    pub fn join(&self, target: &str) -> Result<Address> {
        let is_whole = target.starts_with("http://") || target.starts_with("https://");
        let whole = if is_whole { target.to_owned() } else { format!("{}{target}", self.text) };
        let url = Url::parse(&whole).ok().filter(|url| url.origin() == self.url.origin());
        let url = url.context("the path leads away from `baseUrl`; start it with `/`")?;
        let after_scheme = whole.split_once("//").map_or("", |(_, rest)| rest).trim_end();
        Ok(Address::new(url, after_scheme.trim_start_matches(|c| !matches!(c, '/' | '?' | '#'))))
    }
}

/// A request with its variables filled.
#[derive(Debug, Clone, Default)]
pub struct Filled {
    /// The path and the query.
    pub target: String,
    /// Lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    /// What is sent where `body` only describes the files in it.
    pub upload: Option<Vec<u8>>,
}

impl Filled {
    pub fn new(route: &Route, shared: &ConfigHeaders, filler: Filler<'_>) -> Result<Self> {
        let target = filler.fill_escaping(&route.path, |before, value| match before {
            // A variable that opens the path is a path already, such as a `Location`.
            "" => value.to_owned(),
            _ => {
                utf8_percent_encode(value, if before.contains('?') { IN_QUERY } else { IN_PATH }).to_string()
            }
        })?;
        let mut headers = BTreeMap::new();
        for (name, value) in configured_headers(route, shared) {
            headers.insert(name, filler.fill(&value)?.trim().to_owned());
        }
        if let Some(fields) = &route.multipart {
            let Multipart { described, bytes } = Multipart::new(fields, &route.folder, filler)?;
            headers.insert("content-type".to_owned(), multipart::content_type());
            return Ok(Self { target, headers, body: Some(described), upload: Some(bytes) });
        }
        if let Some(encoded) = &route.base64 {
            let bytes = BASE64_STANDARD.decode(encoded).map_err(|error| anyhow!("`base64`: {error}"))?;
            headers.entry("content-type".to_owned()).or_insert_with(|| "application/octet-stream".to_owned());
            return Ok(Self {
                target,
                headers,
                body: Some(multipart::described(&bytes)),
                upload: Some(bytes),
            });
        }
        let content_type = headers.get("content-type").map(|value| value.to_ascii_lowercase());
        let body = body(route, &content_type.unwrap_or_default(), filler)?;
        let body = body.map(|(body, content_type)| {
            headers.entry("content-type".to_owned()).or_insert_with(|| content_type.to_owned());
            body
        });
        let upload = body.as_ref().filter(|_| !route.attachments.is_empty());
        let upload = upload.map(|text| with_attachments(text, &route.attachments)).transpose()?;
        Ok(Self { target, headers, body, upload })
    }
}

fn with_attachments(mut text: &str, attachments: &[Attachment]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for attachment in attachments {
        let (before, after) =
            text.split_once(&attachment.label).context("its body has no place for a file")?;
        bytes.extend_from_slice(before.as_bytes());
        bytes.extend_from_slice(&attachment.bytes);
        text = after;
    }
    bytes.extend_from_slice(text.as_bytes());
    Ok(bytes)
}

/// The shared headers and then the route's own, unfilled.
pub fn configured_headers(route: &Route, shared: &ConfigHeaders) -> BTreeMap<String, String> {
    // A shared type is meant for `body`, and would mislabel a form.
    let shared =
        shared.iter().filter(|(name, _)| route.form.is_none() || !name.eq_ignore_ascii_case("content-type"));
    let mut headers = BTreeMap::new();
    for (name, value) in shared.chain(&route.headers) {
        match value.as_str() {
            "null" => headers.remove(&name.to_ascii_lowercase()),
            _ => headers.insert(name.to_ascii_lowercase(), value.to_text().into_owned()),
        };
    }
    headers
}

/// The body, and the content type that it has unless a header names one.
fn body(route: &Route, content_type: &str, filler: Filler<'_>) -> Result<Option<(String, &'static str)>> {
    let Some(json) = route.form.as_ref().or(route.body.as_ref()) else { return Ok(None) };
    let document = Document::from_json(json.as_str())?;
    let root = document.root();
    Ok(Some(match root.kind() {
        _ if route.form.is_some() => (form(root, filler)?, FORM),
        Kind::Object | Kind::Array | Kind::Null => (filled_json(root, filler)?, "application/json"),
        _ => {
            let escape = |_: &str, value: &str| escaped_for(content_type, value);
            (filler.fill_escaping(root.text(), escape)?, "text/plain;charset=UTF-8")
        }
    }))
}

fn escaped_for(content_type: &str, value: &str) -> String {
    if content_type.contains("json") {
        let quoted = Json::of(value);
        quoted.as_str()[1..quoted.as_str().len() - 1].to_owned()
    } else if content_type.contains(FORM) {
        form_encoded(value)
    } else {
        value.to_owned()
    }
}

fn form_encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn form(fields: Node<'_>, filler: Filler<'_>) -> Result<String> {
    let mut pairs = Vec::new();
    for (name, field) in fields.entries() {
        let values = if field.kind() == Kind::Array { field.items().collect() } else { vec![field] };
        for value in values {
            let text = match value.kind() {
                Kind::Null => String::new(),
                Kind::Object | Kind::Array => filled_json(value, filler)?,
                _ => filler.fill(value.text())?,
            };
            pairs.push(format!("{}={}", form_encoded(name), form_encoded(&text)));
        }
    }
    let mut form = pairs.join("&");
    // A mask in the record of a request stays readable.
    for placeholder in placeholders(fields.to_json().as_str()).filter(|_| filler.hide_env) {
        if let Placeholder::Env(name) = placeholder {
            let mask = variable_mask(name);
            form = form.replace(&form_encoded(&mask), &mask);
        }
    }
    Ok(form)
}
