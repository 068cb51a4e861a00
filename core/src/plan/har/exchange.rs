//! One entry of a recording, and whether it is worth replaying.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::body::Body;
use crate::document::Node;
use crate::observation::secrets::{Origin, Secrets};
use crate::plan::config::Attachment;

/// Chromium's names for what a page loads besides documents and calls.
const ASSET_KINDS: &str = "stylesheet script image font media manifest texttrack websocket preflight ping";
const ASSET_TYPES: &str = "image/ font audio/ video/ css javascript ecmascript wasm application/manifest";
const ASSET_ENDINGS: &str =
    "js mjs css map png jpg jpeg gif svg ico webp avif woff woff2 ttf otf eot mp4 webm wasm";
/// Headers that belong to one connection.
const OF_THE_CONNECTION: &str = "connection keep-alive te trailer upgrade http2-settings expect content-length \
    transfer-encoding accept-encoding proxy-connection";
/// Headers that belong to a browser or to one moment. A test suite sends them on purpose.
const OF_THE_MOMENT: &str = "host priority pragma cache-control content-encoding accept-language user-agent cookie \
    referer origin dnt purpose upgrade-insecure-requests traceparent tracestate baggage sentry-trace x-request-id \
    x-correlation-id";
const OF_THE_MOMENT_PREFIXES: &str = ": sec- if- proxy- x-forwarded- x-b3- x-datadog-";
/// What `Sec-Fetch-Dest` says when a browser loads a part of a page.
const PARTS_OF_A_PAGE: &str =
    "script style image font audio video track manifest worker sharedworker serviceworker";

/// Who made a recording.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// It is replayed at another time, against whatever the service then holds.
    Browser,
    /// samediff's own proxy, from the same fresh start as the replay.
    Suite,
}

pub(super) struct Exchange<'h> {
    entry: Node<'h>,
    pub source: Source,
    pub started: Option<Timestamp>,
    pub method: String,
    pub origin: String,
    /// The path and the query.
    pub target: String,
    /// A suite's, which its recording holds byte for byte.
    exact_body: Option<Body>,
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

fn text<'h>(node: Node<'h>, keys: &[&str]) -> &'h str {
    keys.iter().try_fold(node, |node, key| node.get(key)).and_then(Node::as_str).unwrap_or_default()
}

fn pairs<'h>(node: Node<'h>, keys: &[&str]) -> impl Iterator<Item = (&'h str, &'h str)> + use<'h> {
    let list = keys.iter().try_fold(node, |node, key| node.get(key));
    list.into_iter().flat_map(Node::items).map(|pair| (text(pair, &["name"]), text(pair, &["value"])))
}

impl<'h> Exchange<'h> {
    /// Nothing for an entry that is no HTTP request, such as a `data:` URL.
    pub fn read(entry: Node<'h>, source: Source) -> Option<Self> {
        let (scheme, rest) = text(entry, &["request", "url"]).split('#').next()?.split_once("://")?;
        let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let origin = format!("{scheme}://{}", authority.rsplit('@').next()?).to_ascii_lowercase();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // `_=1700000000000` only defeats caches.
        let query: Vec<_> =
            query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("_=")).collect();
        let mark = if query.is_empty() { "" } else { "?" };
        let target = format!("{}{mark}{}", if path.is_empty() { "/" } else { path }, query.join("&"));
        let method = text(entry, &["request", "method"]).to_ascii_uppercase();
        let is_http = origin.starts_with("http://") || origin.starts_with("https://");
        let started = text(entry, &["startedDateTime"]).parse().ok();
        if !is_http || method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return None;
        }
        let mut exchange = Self { entry, source, started, method, origin, target, exact_body: None };
        if source == Source::Suite {
            let bytes = BASE64_STANDARD.decode(text(entry, &["request", "postData", "text"])).ok();
            exchange.exact_body = bytes.map(|it| Body::new(&it, exchange.body_type().contains("multipart")));
        }
        Some(exchange)
    }

    fn header(&self, side: &str, name: &str) -> Option<&'h str> {
        pairs(self.entry, &[side, "headers"])
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub fn status(&self) -> Option<u16> {
        self.entry.get("response")?.get("status")?.text().parse().ok()
    }

    pub fn reply_headers(&self) -> impl Iterator<Item = (&'h str, &'h str)> {
        pairs(self.entry, &["response", "headers"])
    }

    pub fn reply_type(&self) -> String {
        let recorded = text(self.entry, &["response", "content", "mimeType"]);
        self.header("response", "content-type").unwrap_or(recorded).to_ascii_lowercase()
    }

    fn body_type(&self) -> &'h str {
        self.header("request", "content-type")
            .unwrap_or(text(self.entry, &["request", "postData", "mimeType"]))
    }

    pub fn sends_json(&self) -> bool {
        self.body_type().contains("json")
    }

    pub fn is_read(&self) -> bool {
        crate::plan::only_reads(&self.method, self.body().as_deref())
    }

    pub fn has_cookies(&self, side: &str) -> bool {
        let name = if side == "request" { "cookie" } else { "set-cookie" };
        self.header(side, name).is_some() || pairs(self.entry, &[side, "cookies"]).next().is_some()
    }

    /// A page or a call to an API, as against an asset, a preflight, a tunnel or a socket.
    pub fn is_call(&self) -> bool {
        let reply_type = self.reply_type();
        let path = self.target.split('?').next().unwrap_or_default().to_ascii_lowercase();
        let is_asset = lists(ASSET_KINDS, text(self.entry, &["_resourceType"]))
            || ASSET_TYPES.split(' ').any(|part| reply_type.contains(part))
            || path.rsplit_once('.').is_some_and(|(_, ending)| {
                lists(ASSET_ENDINGS, ending) && (ending == "map" || !reply_type.contains("json"))
            });
        let is_preflight = self.header("request", "access-control-request-method").is_some();
        !is_asset && !is_preflight && !self.is_a_socket()
    }

    /// Whether a suite asked for it. The names of what its browser loads for a page may be new in each build.
    pub fn is_of_the_tests(&self) -> bool {
        let is_for_a_page =
            self.header("request", "sec-fetch-dest").is_some_and(|it| lists(PARTS_OF_A_PAGE, it));
        !is_for_a_page && !self.is_a_socket()
    }

    /// A request that only offers HTTP/2 is an ordinary one.
    fn is_a_socket(&self) -> bool {
        self.method == "CONNECT" || self.header("request", "upgrade").is_some_and(|to| !to.starts_with("h2"))
    }

    /// Equal for repeats of one request.
    pub fn identity(&self) -> (&str, &str, &str, Option<Cow<'h, str>>) {
        (&self.origin, &self.method, &self.target, self.body())
    }

    /// Why the request cannot be replayed, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.source == Source::Browser && self.reply_type().contains("event-stream") {
            return Some("the reply is a stream that does not end");
        }
        if self.is_multipart() {
            return Some("recordings leave out the files of a multipart form");
        }
        if self.body().is_none() && !text(self.entry, &["request", "postData", "text"]).is_empty() {
            return Some("its body is not text");
        }
        let is_beside = !text(self.entry, &["request", "postData", "_file"]).is_empty();
        if self.body().is_none() && (is_beside || self.body_size() > Some(0)) {
            return Some("the recording does not hold its body; record again with the content embedded");
        }
        // A recorded page must not be able to put the environment into a request.
        let body = self.body().unwrap_or_default();
        let is_template = |text: &str| text.contains("{{") && text.contains("env.");
        (is_template(&self.target)
            || is_template(&body)
            || self.replayed_headers().any(|(_, value)| is_template(value)))
        .then_some("it holds text that `capture` would fill from the environment")
    }

    fn is_multipart(&self) -> bool {
        self.source == Source::Browser && self.body_type().contains("multipart")
    }

    pub fn replayed_headers(&self) -> impl Iterator<Item = (String, &'h str)> {
        let recorded = pairs(self.entry, &["request", "headers"])
            .map(|(name, value)| (name.to_ascii_lowercase(), value));
        let lacks_type = self.header("request", "content-type").is_none() && self.body().is_some();
        let body_type = lacks_type.then(|| ("content-type".to_owned(), self.body_type()));
        let is_a_suite = self.source == Source::Suite;
        recorded.chain(body_type).filter(move |(name, value)| {
            let is_of_the_moment = lists(OF_THE_MOMENT, name)
                || OF_THE_MOMENT_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix));
            let is_token = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
            is_token
                && !name.is_empty()
                && !lists(OF_THE_CONNECTION, name)
                && (is_a_suite || !is_of_the_moment)
                && !matches!(*value, "" | "*/*")
        })
    }

    fn body_size(&self) -> Option<usize> {
        let stated = self.entry.get("request")?.get("bodySize").and_then(|size| size.text().parse().ok());
        stated.or_else(|| self.header("request", "content-length")?.parse().ok())
    }

    /// Whether a browser asked for it as a page of its own.
    pub fn is_page(&self) -> bool {
        let is_document = text(self.entry, &["_resourceType"]) == "document"
            || self.header("request", "sec-fetch-dest") == Some("document");
        is_document && self.status().is_some_and(|status| (200..300).contains(&status))
    }

    /// A recorder may give a form as its fields alone.
    pub fn body(&self) -> Option<Cow<'h, str>> {
        if let Some(Body { text, .. }) = &self.exact_body {
            return (!text.is_empty()).then(|| text.clone().into());
        }
        let whole = self.stored_text("request", "postData");
        let encoded = |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string().replace("%5F", "_");
        let fields = || {
            let joined = |spell: &dyn Fn(&'h str) -> String| {
                let params = pairs(self.entry, &["request", "postData", "params"]);
                Vec::from_iter(params.map(|(name, value)| format!("{}={}", spell(name), spell(value))))
                    .join("&")
            };
            // Some recorders leave the fields encoded, which only the size of the body tells.
            Some(joined(&str::to_owned))
                .filter(|as_given| self.body_size() == Some(as_given.len()) && !as_given.contains(' '))
                .unwrap_or_else(|| joined(&encoded))
        };
        let body = if whole.is_empty() { fields().into() } else { whole };
        (!body.is_empty() && !self.is_multipart()).then_some(body)
    }

    pub fn attachments(&self) -> Vec<Attachment> {
        self.exact_body.as_ref().map(|body| body.attachments.clone()).unwrap_or_default()
    }

    pub fn reply_text(&self) -> Cow<'h, str> {
        self.stored_text("response", "content")
    }

    /// Some proxies store every body in base64, that of a request too.
    fn stored_text(&self, side: &str, body: &str) -> Cow<'h, str> {
        let [stored, encoding] = ["text", "encoding"].map(|key| text(self.entry, &[side, body, key]));
        match (encoding == "base64").then(|| BASE64_STANDARD.decode(stored)) {
            Some(Ok(bytes)) => String::from_utf8(bytes).unwrap_or_default().into(),
            _ => stored.into(),
        }
    }

    pub fn teach(&self, secrets: &mut Secrets) {
        secrets.learn("", text(self.entry, &["request", "url"]), Origin::Given);
        secrets.learn_document(&self.body().unwrap_or_default(), Origin::Given);
        for (side, origin) in [("request", Origin::Given), ("response", Origin::Brought)] {
            pairs(self.entry, &[side, "headers"])
                .for_each(|(name, value)| secrets.learn(name, value, origin));
            for (name, value) in pairs(self.entry, &[side, "cookies"]) {
                secrets.learn("cookie", &format!("{name}={value}"), origin);
            }
        }
        if self.is_call() {
            secrets.learn_document(&self.reply_text(), Origin::Brought);
        }
    }
}
