//! A capture config from a contract: one route for each operation, with values that fit its schemas.

mod chain;
mod request;

pub(crate) use chain::step;
pub(crate) use request::examples;

use std::collections::BTreeMap;

use serde_json::json;

use super::config::{Config, Replay, Route};
use crate::Error;
use crate::contract::model::{
    Contract, Credential, Media, Operation, Scheme, Trigger, is_json, template_names,
};
use crate::contract::schema::Shapes;
use crate::contract::source::Files;
use crate::contract::{Spec, load};
use crate::document::Json;
use crate::observation::snapshot;
use crate::words::counted;

const DEFAULT_ORIGIN: &str = "http://localhost:8000";

/// Lists the read operations of `spec`, and with `writes` the others too.
pub fn routes_from_openapi(spec: &Spec<'_>, writes: bool) -> Result<Replay, Error> {
    let files = Files::parse(spec)?;
    let contract = load::load(&files)?;
    let called = || contract.operations.iter().filter(|operation| operation.trigger == Trigger::Client);
    let mut operations: Vec<_> = called().filter(|operation| writes || is_read(operation)).collect();
    if operations.is_empty() {
        let advice =
            if called().next().is_some() { "no read operation; add --writes" } else { "no operation" };
        return Err(spec.main.error(format!("the contract has {advice}")));
    }
    // What supplies an id comes before what uses it, and nothing is deleted while it is still needed.
    operations.sort_by_key(|operation| {
        let depth = template_names(operation.path).count() as isize;
        if operation.method == "DELETE" { (true, -depth, true) } else { (false, depth, !is_read(operation)) }
    });
    let shapes = Shapes::new(&contract.terms);
    let chains = chain::link(&operations, &shapes);
    let routes = operations.iter().zip(chains).map(|(operation, links)| {
        let route = request::route(operation, &links.variables, &shapes);
        Route { extract: links.extract, skip: reason_to_skip(operation).or(route.skip.clone()), ..route }
    });
    let routes: Vec<_> = routes.collect();
    let base_url = local_origin(&contract).unwrap_or(DEFAULT_ORIGIN);
    let config = Config { base_url, cookies: false, routes: &routes };
    Ok(config.with_notes(notes(&contract, &config, called().count() - routes.len())))
}

/// The headers with which a user gets into the most operations of `spec`, and the login that they may need.
pub fn user_from_openapi(spec: &Spec<'_>) -> Option<(Route, Option<Route>)> {
    let files = Files::parse(spec).ok()?;
    let contract = load::load(&files).ok()?;
    let mut uses: BTreeMap<Vec<&str>, (usize, &[Credential<'_>])> = BTreeMap::new();
    let called = contract.operations.iter().filter(|operation| operation.trigger == Trigger::Client);
    for needed in called.filter_map(|it| it.security.alternatives.iter().find(|all| !all.is_empty())) {
        uses.entry(needed.iter().map(|one| one.name).collect()).or_insert((0, needed)).0 += 1;
    }
    let (_, credentials) = uses.into_values().max_by_key(|(count, _)| *count)?;
    if let [only] = credentials
        && let Some(login) = password_login(only)
    {
        let headers = [("Authorization".to_owned(), "Bearer {{vars.token}}".to_owned())].into();
        return Some((Route { headers, ..Route::default() }, Some(login)));
    }
    let user = request::with_credentials(credentials, &Shapes::new(&contract.terms));
    (!user.headers.is_empty()).then_some((user, None))
}

/// For OAuth's password flow, where the service itself gives the token.
fn password_login(credential: &Credential<'_>) -> Option<Route> {
    let is_password_flow = matches!(&credential.scheme, Scheme::Oauth { flow, .. } if flow == "password");
    let path = credential
        .flow_at?
        .text("tokenUrl")
        .filter(|url| is_password_flow && !url.contains("//") && !url.contains("{{"))?;
    let form =
        json!({"grant_type": "password", "username": "{{env.API_USER}}", "password": "{{env.API_PASSWORD}}"});
    Some(Route {
        method: "POST".to_owned(),
        path: format!("/{}", path.trim_start_matches(['.', '/'])),
        form: Some(Json::of(&form)),
        extract: [("token".to_owned(), "$.access_token".to_owned())].into(),
        secrets: ["API_USER", "API_PASSWORD"].map(str::to_owned).into(),
        ..Route::default()
    })
}

pub(crate) fn is_read(operation: &Operation<'_>) -> bool {
    snapshot::is_read(&operation.method)
}

/// A server of the contract's own is taken only if it is on this machine.
fn local_origin<'c>(contract: &'c Contract<'_>) -> Option<&'c str> {
    let is_local = |origin: &&String| {
        let port = ["http://localhost", "http://127.0.0.1"].iter().find_map(|host| origin.strip_prefix(host));
        port.is_some_and(|port| {
            port.is_empty() || port.strip_prefix(':').is_some_and(|port| port.parse::<u16>().is_ok())
        })
    };
    contract.operations.first()?.servers.origins.iter().find(is_local).map(String::as_str)
}

pub(crate) fn is_stream(operation: &Operation<'_>) -> bool {
    let successes = operation.responses.iter().filter(|response| response.status.starts_with('2'));
    let media = successes.flat_map(|response| &response.content);
    let streams = |media: &Media<'_>| {
        let essence = media.essence();
        ["event-stream", "ndjson", "jsonl", "json-seq", "stream+json", "x-mixed-replace"]
            .iter()
            .any(|end| essence.ends_with(end))
            || (is_json(&essence) && media.name.contains("stream="))
    };
    // Where a stream is one choice among others, the path says which is meant.
    let is_named_so = operation.path.split('/').any(|step| matches!(step, "watch" | "stream"));
    let is_stream = media.clone().any(streams) && (is_named_so || media.clone().all(streams));
    is_stream || operation.responses.iter().any(|response| response.status == "101")
}

fn reason_to_skip(operation: &Operation<'_>) -> Option<String> {
    if is_stream(operation) {
        return Some("it streams, and never ends".to_owned());
    }
    let is_blind = operation.gaps.all || operation.gaps.parameters || operation.gaps.body;
    operation.problems.first().filter(|_| is_blind).cloned()
}

fn notes(contract: &Contract<'_>, config: &Config<'_>, left_out: usize) -> Vec<String> {
    let mut notes = vec![format!("baseUrl is {}; edit it, or give capture --base-url.", config.base_url)];
    notes.extend(
        config.secrets().map(|names| format!("Set these environment variables before capturing: {names}")),
    );
    let skipped = config.routes.iter().filter(|route| route.skip.is_some()).count();
    notes.extend(
        (skipped > 0).then(|| format!("Listed with `skip` and its reason: {}.", counted(skipped, "route"))),
    );
    notes.extend(
        (left_out > 0).then(|| format!("Left out without --writes: {}.", counted(left_out, "write"))),
    );
    notes.extend(
        contract.unread_paths.iter().map(|(path, problem)| format!("warning: {path} is left out: {problem}")),
    );
    notes
}
