//! What HTTP makes meaningless in headers.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::evidence::{Evidence, NoiseReason};
use crate::observation::sample::Samples;
use crate::observation::secrets::MaskToken;

const TRANSPORT: [&str; 8] = [
    "connection",
    "content-encoding",
    "content-length",
    "date",
    "keep-alive",
    "proxy-connection",
    "trailer",
    "transfer-encoding",
];
const FOLLOWS_BODY: [&str; 5] = ["content-digest", "content-md5", "digest", "etag", "repr-digest"];
/// Lists in which neither order nor letter case means anything.
const SETS: [&str; 11] = [
    "accept-patch",
    "accept-post",
    "accept-ranges",
    "access-control-allow-headers",
    "access-control-allow-methods",
    "access-control-expose-headers",
    "allow",
    "cache-control",
    "content-language",
    "pragma",
    "vary",
];
/// Policies whose directives may come in any order.
const POLICIES: [&str; 3] =
    ["content-security-policy", "content-security-policy-report-only", "strict-transport-security"];

const OF_TRANSPORT: NoiseReason =
    NoiseReason::new(Evidence::Protocol, "it describes the transport or the compression");
const OF_BODY: NoiseReason = NoiseReason::new(
    Evidence::Protocol,
    "it follows the body or its Last-Modified, which are compared themselves",
);
const OF_SPELLING: NoiseReason =
    NoiseReason::new(Evidence::Protocol, "the order and letter case of its parts mean nothing");

#[derive(Serialize, PartialEq)]
#[serde(untagged)]
pub(super) enum Value<'h> {
    Text(Cow<'h, str>),
    Cookie(BTreeMap<String, Cow<'h, str>>),
}

/// `www-authenticate` as `WWW-Authenticate`.
pub(crate) fn header_name(name: &str) -> String {
    const IRREGULAR: [&str; 10] =
        ["WWW", "ETag", "ID", "XSS", "CSRF", "API", "MD5", "RateLimit", "HttpOnly", "SameSite"];
    let word = |word: &str| match IRREGULAR.iter().find(|known| known.eq_ignore_ascii_case(word)) {
        Some(known) => (*known).to_owned(),
        None => word
            .char_indices()
            .map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() })
            .collect(),
    };
    name.split('-').map(word).collect::<Vec<_>>().join("-")
}

pub(crate) fn is_of_transport(header: &str) -> bool {
    TRANSPORT.contains(&header)
}

/// What else is known of the replies whose headers these are.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub body_differs: bool,
    pub is_head_request: bool,
}

/// Why a header's value means nothing, if it does not. `values` gives a header in every sample.
pub(super) fn reason<'s, 'h>(
    name: &str,
    values: impl Fn(&str) -> Samples<'s, Option<&'h str>>,
    context: Context,
) -> Option<NoiseReason> {
    let is_compressed_alike = || values("content-encoding").agree();
    // With no body to compare, its length is all that a caller learns of it.
    if name == "content-length" && context.is_head_request && is_compressed_alike() {
        return None;
    }
    if is_of_transport(name) {
        return Some(OF_TRANSPORT);
    }
    // File servers make an ETag from the time of the file.
    let has_cause = || context.body_differs || !is_compressed_alike() || !values("last-modified").agree();
    if FOLLOWS_BODY.contains(&name) && values(name).values().all(Option::is_some) && has_cause() {
        return Some(OF_BODY);
    }
    values(name).map(|value| meaning(name, *value)).agree().then_some(OF_SPELLING)
}

/// A header in one spelling: nothing if it says nothing, and an entry for each cookie.
pub(super) fn meaning<'h>(name: &str, value: Option<&'h str>) -> BTreeMap<String, Value<'h>> {
    let Some(value) = value else { return BTreeMap::new() };
    let parts =
        |separator: char| value.split([separator, '\n']).map(str::trim).filter(|part| !part.is_empty());
    let mut kept: Vec<String> = match name {
        "set-cookie" => return cookies(value),
        // Compression adds this on its own.
        "vary" => {
            parts(',').filter(|part| !part.eq_ignore_ascii_case("accept-encoding")).map(header_name).collect()
        }
        _ if name.ends_with("-headers") && SETS.contains(&name) => parts(',').map(header_name).collect(),
        "allow" | "access-control-allow-methods" => parts(',').map(str::to_ascii_uppercase).collect(),
        _ if SETS.contains(&name) => parts(',').map(str::to_ascii_lowercase).collect(),
        _ if POLICIES.contains(&name) => parts(';').map(str::to_owned).collect(),
        // The media type is compared with the body, and the charset by decoding it.
        "content-type" => {
            let says_more = |part: &String| !part.starts_with("charset=") && !part.starts_with("boundary=");
            parts(';').skip(1).map(str::to_ascii_lowercase).filter(says_more).collect()
        }
        _ if value.contains('\n') => {
            return [(header_name(name), Value::Text(value.replace('\n', ", ").into()))].into();
        }
        _ => return [(header_name(name), Value::Text(value.into()))].into(),
    };
    kept.sort_unstable();
    kept.dedup();
    let joined = kept.join(if SETS.contains(&name) { ", " } else { "; " });
    (!kept.is_empty()).then(|| (header_name(name), Value::Text(joined.into()))).into_iter().collect()
}

fn cookies(lines: &str) -> BTreeMap<String, Value<'_>> {
    let mut cookies = BTreeMap::new();
    for line in lines.lines() {
        let mut pairs = line
            .split(';')
            .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
            .map(|(key, value)| (key.trim(), value.trim()));
        let (name, value) = pairs.next().unwrap_or_default();
        // Servers quote a value only where its characters call for it, which for a random token is chance.
        let value =
            Some(value.trim_matches('"')).filter(|it| MaskToken::parse(it).is_some()).unwrap_or(value);
        let attributes = pairs.filter(|(key, _)| !key.is_empty()).map(|(key, value)| {
            let ignores_case = key.eq_ignore_ascii_case("samesite") || key.eq_ignore_ascii_case("domain");
            (header_name(key), if ignores_case { value.to_ascii_lowercase().into() } else { value.into() })
        });
        let cookie: BTreeMap<_, _> = attributes.chain([("value".to_owned(), value.into())]).collect();
        let mut key = format!("Set-Cookie {name}");
        // One name may be set for several paths or domains.
        if cookies.contains_key(&key) {
            key = format!("{key} #{}", cookies.len() + 1);
        }
        cookies.insert(key, Value::Cookie(cookie));
    }
    cookies
}
