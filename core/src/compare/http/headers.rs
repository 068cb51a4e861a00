//! Headers, once what the protocol makes meaningless is out of the way.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::compare::finding::{Change, Outcome};
use crate::compare::samples::{Samples, compare_as};
use crate::compare::walk::Context;
use crate::document::Dialect;
use crate::document::Json;
use crate::noise::{Excuse, SetAside};
use crate::report::{Evidence, Part};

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

const OF_TRANSPORT: Excuse = Excuse::new(Evidence::Protocol, "it describes the transport or the compression");
const OF_BODY: Excuse = Excuse::new(
    Evidence::Protocol,
    "it follows the body or its Last-Modified, which are compared themselves",
);
const OF_SPELLING: Excuse =
    Excuse::new(Evidence::Protocol, "the order and letter case of its parts mean nothing");

#[derive(Serialize, PartialEq)]
#[serde(untagged)]
enum Value<'h> {
    Text(Cow<'h, str>),
    Cookie(BTreeMap<String, Cow<'h, str>>),
}

/// `www-authenticate` as `WWW-Authenticate`.
pub(super) fn spelled(name: &str) -> String {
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

pub(super) fn compare_headers<'h, H>(
    context: Context<'_>,
    headers: &Samples<'_, H>,
    body_differs: bool,
) -> Outcome
where
    H: Iterator<Item = (&'h str, &'h str)> + Clone,
{
    let headers = headers.map(|sample| {
        let mut sorted = Vec::from_iter(sample.clone());
        sorted.sort_unstable();
        sorted
    });
    let find = |headers: &[(&'h str, &'h str)], name: &str| {
        headers.binary_search_by_key(&name, |(other, _)| other).ok().map(|at| headers[at].1)
    };
    let [before, after] = headers.records();
    // File servers make an ETag from the time of the file.
    let body_differs = body_differs
        || ["content-encoding", "last-modified"].iter().any(|name| find(before, name) != find(after, name));
    let excuse = |name: &str| match name {
        _ if TRANSPORT.contains(&name) => Some(OF_TRANSPORT),
        _ if FOLLOWS_BODY.contains(&name)
            && body_differs
            && find(before, name).and(find(after, name)).is_some() =>
        {
            Some(OF_BODY)
        }
        _ => context.rules.ignoring_header(name),
    };

    let mut outcome = Outcome::default();
    // Only headers that differ somewhere are worth reading closely.
    let mut differing: Vec<&str> = Vec::new();
    for sample in headers.head.chunk_by(|a, b| a.value == b.value).map(|alike| &alike[0].value) {
        let changed = sample.iter().filter(|(name, value)| find(before, name) != Some(value));
        let gone = before.iter().filter(|(name, _)| find(sample, name).is_none());
        differing.extend(changed.chain(gone).map(|(name, _)| name));
    }
    differing.sort_unstable();
    differing.dedup();
    differing.retain(|name| {
        let (values, excuse) = ([before, after].map(|side| find(side, name)), excuse(name));
        let respelled = || (meaning(name, values[0]) == meaning(name, values[1])).then_some(OF_SPELLING);
        if let Some(excuse) = excuse.clone().or_else(respelled).filter(|_| values[0] != values[1]) {
            outcome.noise.push(SetAside::new(
                excuse,
                Part::Header,
                spelled(name),
                values.map(Option::unwrap_or_default),
            ));
        }
        excuse.is_none()
    });
    if context.rules.has_unmatched() {
        after.iter().for_each(|(name, value)| {
            _ = (context.rules.ignoring_header(name), context.rules.without_ignored(value))
        });
    }
    if !differing.is_empty() {
        let texts = headers.map(|sample| {
            let values = differing.iter().flat_map(|name| meaning(name, find(sample, name)));
            serde_json::to_string(&values.collect::<BTreeMap<_, _>>()).unwrap_or_default()
        });
        outcome.extend(
            compare_as(context, Part::Header, Dialect::Headers, &texts.map(String::as_str))
                .unwrap_or_default(),
        );
    }
    // Reviewers see a header as it was sent, not as it was sorted for comparing.
    for finding in outcome.findings.iter_mut().filter(|finding| finding.change != Change::Unstable) {
        let name = finding.subject.to_ascii_lowercase();
        if let sent @ ([Some(_), _] | [_, Some(_)]) = [before, after].map(|side| find(side, &name)) {
            [finding.place.before, finding.place.after] =
                sent.map(|value| value.map(|value| Json::of(&value.replace('\n', ", "))));
        }
    }
    outcome
}

/// A header in one spelling: nothing if it says nothing, and an entry for each cookie.
fn meaning<'h>(name: &str, value: Option<&'h str>) -> BTreeMap<String, Value<'h>> {
    let Some(value) = value else { return BTreeMap::new() };
    let parts =
        |separator: char| value.split([separator, '\n']).map(str::trim).filter(|part| !part.is_empty());
    let mut kept: Vec<String> = match name {
        "set-cookie" => return cookies(value),
        // Compression adds this on its own.
        "vary" => {
            parts(',').filter(|part| !part.eq_ignore_ascii_case("accept-encoding")).map(spelled).collect()
        }
        _ if name.ends_with("-headers") && SETS.contains(&name) => parts(',').map(spelled).collect(),
        "allow" | "access-control-allow-methods" => parts(',').map(str::to_ascii_uppercase).collect(),
        _ if SETS.contains(&name) => parts(',').map(str::to_ascii_lowercase).collect(),
        _ if POLICIES.contains(&name) => parts(';').map(str::to_owned).collect(),
        // The media type is compared with the body, and the charset by decoding it.
        "content-type" => {
            let says_more = |part: &String| !part.starts_with("charset=") && !part.starts_with("boundary=");
            parts(';').skip(1).map(str::to_ascii_lowercase).filter(says_more).collect()
        }
        _ if value.contains('\n') => {
            return [(spelled(name), Value::Text(value.replace('\n', ", ").into()))].into();
        }
        _ => return [(spelled(name), Value::Text(value.into()))].into(),
    };
    kept.sort_unstable();
    kept.dedup();
    let joined = kept.join(if SETS.contains(&name) { ", " } else { "; " });
    (!kept.is_empty()).then(|| (spelled(name), Value::Text(joined.into()))).into_iter().collect()
}

fn cookies(lines: &str) -> BTreeMap<String, Value<'_>> {
    let mut cookies = BTreeMap::new();
    for line in lines.lines() {
        let mut pairs = line
            .split(';')
            .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
            .map(|(key, value)| (key.trim(), value.trim()));
        let (name, value) = pairs.next().unwrap_or_default();
        let attributes = pairs.filter(|(key, _)| !key.is_empty()).map(|(key, value)| {
            let ignores_case = key.eq_ignore_ascii_case("samesite") || key.eq_ignore_ascii_case("domain");
            (spelled(key), if ignores_case { value.to_ascii_lowercase().into() } else { value.into() })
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
