//! Routes from a recording in HAR 1.2: a browser's, a proxy's, or samediff's own of a test suite.

mod body;
mod exchange;
mod links;

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Document, Json, Kind};
use crate::observation::secrets::{Masker, Secrets};
use crate::plan::config::{Config, Replay, Route};
use crate::words::counted;
use crate::{Error, Input};
use exchange::{Exchange, Source};
use links::Links;

/// Takes the requests to `origin`, or else to the origin of the recorded site that has the most.
pub fn replay_har(file: Input<'_>, origin: Option<&str>, writes: bool) -> Result<Replay, Error> {
    let document = Document::read(file)?;
    let entries = document
        .root()
        .get("log")
        .and_then(|log| log.get("entries"))
        .filter(|list| list.kind() == Kind::Array);
    let entries =
        entries.ok_or_else(|| file.error("this is not a HAR recording: it has no `log.entries`"))?;
    let mut all: Vec<_> =
        entries.items().filter_map(|entry| Exchange::read(entry, Source::Browser)).collect();
    // The format does not promise that entries are in order.
    all.sort_by_key(|exchange| exchange.started);
    let mut secrets = Secrets::default();
    all.iter().for_each(|exchange| exchange.teach(&mut secrets));

    let mut seen = BTreeSet::new();
    let calls: Vec<_> =
        all.iter().filter(|exchange| exchange.is_call() && seen.insert(exchange.identity())).collect();
    let origin = origin
        .map(|origin| origin.trim_end_matches('/').to_ascii_lowercase())
        .or_else(|| busiest_origin(&of_the_site(&calls)));
    let origin = origin.unwrap_or_default();
    let (ours, others): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| call.origin == origin);
    let (kept, unwanted): (Vec<_>, Vec<_>) = ours.into_iter().partition(|call| writes || call.is_read());
    let mut notes = left_out(&others, unwanted.len());
    if kept.is_empty() {
        return Err(file
            .error([vec!["the recording has no request to replay".to_owned()], notes].concat().join("\n")));
    }

    let masker = secrets.masker();
    let routes = Vec::from_iter(linked(&kept).into_iter().zip(&kept).map(|(route, call)| Route {
        // An export may have lost the credentials, and a refusal on both sides must not pass.
        expect: call.status().filter(|status| (200..300).contains(status) && *status != 206),
        ..with_json_body(without_secrets(route, &masker), call)
    }));
    let cookies = kept.iter().any(|call| call.has_cookies("response"));
    let config = Config { base_url: &origin, cookies, routes: &routes };
    notes.extend(
        config.secrets().map(|names| format!("Secrets were not copied. Set {names} before you capture.")),
    );
    if kept.iter().any(|call| call.has_cookies("request")) {
        notes.push(
            r#"Cookies were not copied. To send yours, add "headers": {"Cookie": "{{env.COOKIE}}"}."#
                .to_owned(),
        );
    }
    Ok(config.with_notes(notes))
}

/// The requests of a suite, from the `entries` of its recording. Each expects the status that it got then.
pub fn replay_suite(entries: &str) -> Result<Vec<Route>, Error> {
    let document = Document::from_json(entries)?;
    let all =
        Vec::from_iter(document.root().items().filter_map(|entry| Exchange::read(entry, Source::Suite)));
    let calls = Vec::from_iter(all.iter().filter(|exchange| exchange.is_of_the_tests()));
    // Where the suite followed a redirect, that is its next request.
    let route = |(route, call): (Route, &&Exchange<'_>)| Route {
        expect: call.status(),
        follow: Some(false),
        attachments: call.attachments(),
        ..with_json_body(route, call)
    };
    Ok(linked(&calls).into_iter().zip(&calls).map(route).collect())
}

/// The calls to the site of the first page, or all if there is none. Its API may have a host of its own there.
fn of_the_site<'c, 'h>(calls: &[&'c Exchange<'h>]) -> Vec<&'c Exchange<'h>> {
    let host = |call: &'c Exchange<'h>| call.origin.split("://").last().and_then(|it| it.split(':').next());
    let Some(page) = calls.iter().find(|call| call.is_page()).and_then(|page| host(page)) else {
        return calls.to_vec();
    };
    let site = page.split_once('.').map(|(_, rest)| rest).filter(|rest| rest.contains('.')).unwrap_or(page);
    let is_within =
        |host: &str| host.strip_suffix(site).is_some_and(|start| start.is_empty() || start.ends_with('.'));
    calls.iter().copied().filter(|call| host(call).is_some_and(is_within)).collect()
}

/// Reads count before writes, because trackers send many beacons. Of equals, the first wins.
fn busiest_origin(calls: &[&Exchange<'_>]) -> Option<String> {
    let mut counts = BTreeMap::<_, (usize, usize)>::new();
    for call in calls {
        let count = counts.entry(&call.origin).or_default();
        *count = (count.0 + usize::from(call.is_read()), count.1 + 1);
    }
    calls.iter().rev().max_by_key(|call| counts[&call.origin]).map(|call| call.origin.clone())
}

fn left_out(elsewhere: &[&Exchange<'_>], writes: usize) -> Vec<String> {
    let origins = Vec::from_iter(elsewhere.iter().map(|call| call.origin.as_str()).collect::<BTreeSet<_>>());
    let notes = [
        (!origins.is_empty())
            .then(|| format!("Left out the requests to {}. Choose one with --origin.", origins.join(", "))),
        (writes > 0).then(|| format!("Left out {}. List them with --writes.", counted(writes, "write"))),
    ];
    notes.into_iter().flatten().collect()
}

/// One route for each call, with a variable for each value that an earlier reply gave. Bodies are still text.
fn linked(calls: &[&Exchange<'_>]) -> Vec<Route> {
    let (mut links, mut routes) = (Links::default(), Vec::new());
    for call in calls {
        let (path, mut headers) = (links.in_target(&call.target), BTreeMap::<_, String>::new());
        for (name, value) in call.replayed_headers() {
            let value = links.in_header(&name, value);
            headers.entry(name).and_modify(|earlier| earlier.extend([", ", &value])).or_insert(value);
        }
        let body = call.body().map(|text| Json::of(&links.in_body(&text)));
        links.learn(routes.len(), call);
        let skip = call.obstacle().map(str::to_owned);
        routes.push(Route { method: call.method.clone(), path, headers, body, skip, ..Route::default() });
    }
    for (index, variable, extraction) in links.used() {
        routes[index].extract.insert(variable, extraction);
    }
    routes
}

fn with_json_body(mut route: Route, call: &Exchange<'_>) -> Route {
    let as_json = |text: &Json| {
        let json = Document::from_json(text.to_text()).ok().filter(|_| call.sends_json())?;
        json.root().kind().is_container().then(|| json.root().to_json())
    };
    route.body = route.body.as_ref().and_then(as_json).or(route.body);
    route
}

/// With a variable of the environment for each secret.
fn without_secrets(mut route: Route, masker: &Masker) -> Route {
    let mut template = |header: &str, text: &str| {
        let masked = if header.is_empty() { masker.document(text) } else { masker.field(header, text) };
        let (mut template, mut rest) = (String::new(), masked.as_ref());
        while let Some((before, mask)) = rest.split_once("[secret:") {
            let variable = variable_name(if header.is_empty() { before } else { header });
            template.extend([before, "{{env.", &variable, "}}"]);
            route.secrets.insert(variable);
            rest = mask.split_once(']').map_or("", |(_, after)| after);
        }
        template + rest
    };
    route.headers.iter_mut().for_each(|(name, value)| *value = template(name, value));
    route.body = route.body.map(|text| Json::of(&template("", &text.to_text())));
    route.path = template("", &route.path);
    route
}

/// After the name with which `text` ends: `…&api_key=` gives `API_KEY`.
fn variable_name(text: &str) -> String {
    let text = text.trim_end_matches(['"', ':', '=', ' ', '>']).trim_end_matches("%5D");
    let name =
        text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next().unwrap_or_default();
    match name
        .trim_start_matches("5B")
        .trim_start_matches("x-")
        .to_ascii_uppercase()
        .replace('-', "_")
        .as_str()
    {
        "AUTHORIZATION" => "API_TOKEN".to_owned(),
        // Shells set this one themselves.
        "PWD" => "PASSWORD".to_owned(),
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name.to_owned(),
        _ => "SECRET".to_owned(),
    }
}
