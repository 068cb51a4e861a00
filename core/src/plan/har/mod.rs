//! A capture config from a browser's or a proxy's recording (HAR 1.2).

mod exchange;
mod links;

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Document, Json, Kind};
use crate::observation::secrets::{Masker, Secrets};
use crate::plan::config::{Config, Replay, Route};
use crate::words::counted;
use crate::{Error, Input};
use exchange::Exchange;
use links::Links;

/// Takes the requests to `origin`, or else to the origin that has the most.
pub fn replay_har(file: Input<'_>, origin: Option<&str>, writes: bool) -> Result<Replay, Error> {
    let document = Document::read(file)?;
    let entries = document
        .root()
        .get("log")
        .and_then(|log| log.get("entries"))
        .filter(|list| list.kind() == Kind::Array);
    let entries =
        entries.ok_or_else(|| file.error("this is not a HAR recording: it has no `log.entries`"))?;
    let mut all: Vec<_> = entries.items().filter_map(Exchange::read).collect();
    // The format does not promise that entries are in order.
    all.sort_by_key(|exchange| exchange.started);
    let mut secrets = Secrets::default();
    all.iter().for_each(|exchange| exchange.teach(&mut secrets));

    let mut seen = BTreeSet::new();
    let calls: Vec<_> =
        all.iter().filter(|exchange| exchange.is_call() && seen.insert(exchange.identity())).collect();
    let origin = origin
        .map(|origin| origin.trim_end_matches('/').to_ascii_lowercase())
        .or_else(|| busiest_origin(&calls));
    let origin = origin.unwrap_or_default();
    let (ours, others): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| call.origin == origin);
    let (kept, unwanted): (Vec<_>, Vec<_>) = ours.into_iter().partition(|call| writes || call.is_read());
    let mut notes = left_out(&others, unwanted.len());
    if kept.is_empty() {
        return Err(file
            .error([vec!["the recording has no request to replay".to_owned()], notes].concat().join("\n")));
    }

    let mut writer = RouteWriter { masker: secrets.masker(), links: Links::default() };
    let mut routes: Vec<_> = kept.iter().enumerate().map(|(index, call)| writer.route(index, call)).collect();
    for (index, variable, path) in writer.links.used() {
        routes[index].extract.insert(variable, path);
    }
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

struct RouteWriter {
    masker: Masker,
    links: Links,
}

impl RouteWriter {
    fn route(&mut self, index: usize, call: &Exchange<'_>) -> Route {
        let (target, mut secrets) = (self.links.in_target(&call.target), BTreeSet::new());
        let mut template = |header: &str, text: &str| self.template(header, text, &mut secrets);
        let mut headers = BTreeMap::<_, String>::new();
        for (name, value) in call.replayed_headers() {
            let value = template(&name, value);
            headers.entry(name).and_modify(|earlier| earlier.extend([", ", &value])).or_insert(value);
        }
        let body = call.body().map(|text| {
            let text = template("", &text);
            match Document::from_json(text.as_str()) {
                Ok(json) if call.sends_json() && json.root().kind().is_container() => json.root().to_json(),
                _ => Json::of(&text),
            }
        });
        let path = template("", &target);
        self.links.learn(index, call);
        let skip = call.obstacle().map(str::to_owned);
        Route { method: call.method.clone(), path, headers, body, skip, secrets, ..Route::default() }
    }

    /// `text` with a variable for each value that a reply gave, and for each other secret.
    fn template(&mut self, header: &str, text: &str, variables: &mut BTreeSet<String>) -> String {
        let linked = self.links.in_text(text);
        let masked = if header.is_empty() {
            self.masker.document(&linked)
        } else {
            self.masker.field(header, &linked)
        };
        let (mut template, mut rest) = (String::new(), masked.as_ref());
        while let Some((before, mask)) = rest.split_once("[secret:") {
            let variable = variable_name(if header.is_empty() { before } else { header });
            template.extend([before, "{{env.", &variable, "}}"]);
            variables.insert(variable);
            rest = mask.split_once(']').map_or("", |(_, after)| after);
        }
        template + rest
    }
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
