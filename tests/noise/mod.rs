//! A server full of noise, with real changes planted beside it.

mod flows;
mod planted;
mod quiet;
mod rules;
mod visit;

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Response, Server};
use visit::Visit;

/// A route's key, and how it answers.
type Route = (&'static str, fn(&Visit) -> Response);

/// Captures a new server of `routes` into `name`.json.
fn capture(sandbox: &Sandbox, name: &str, routes: &[Route], more_config: &Value) {
    let listed = routes
        .iter()
        .map(|(key, _)| key.split_once(' ').map(|(method, path)| json!({"method": method, "path": path})));
    let mut config = json!({"baseUrl": "http://127.0.0.1", "routes": listed.collect::<Vec<_>>()});
    config.as_object_mut().unwrap().extend(more_config.as_object().unwrap().clone());
    let (routes, is_head, process, ids) =
        (routes.to_vec(), name == "head", visit::random(), Mutex::default());
    let server = Server::start(move |request| {
        let visit = Visit { is_head, request, process, ids: &ids };
        let key = format!("{} {}", request.method, request.path);
        let response = routes
            .iter()
            .find(|(route, _)| *route == key)
            .map_or(Response::empty(204), |(_, answer)| answer(&visit));
        response
            .header("X-Request-Id", &visit::uuid())
            .header("X-Response-Time", &format!("{}ms", visit::duration()))
    });
    sandbox.write("config.json", config.to_string());
    sandbox
        .run(&[
            "capture",
            "--config",
            "config.json",
            "--base-url",
            &server.url,
            "--out",
            &format!("{name}.json"),
        ])
        .exits(0);
}

/// A folder with `base`, `again` and `third` of one version, and `head` of the next.
fn captured(routes: &[Route]) -> Sandbox {
    let sandbox = Sandbox::new();
    capture(&sandbox, "base", routes, &json!({}));
    // A time in whole seconds is only seen to follow the clock if a second passes between base's captures.
    std::thread::sleep(std::time::Duration::from_secs(1));
    for name in ["again", "third", "head"] {
        capture(&sandbox, name, routes, &json!({}));
    }
    sandbox
}

/// `kind: summary` for each cause that the route shows.
fn causes_on(report: &Value, route: &str) -> Vec<String> {
    let shows =
        |cause: &&Value| cause["places"].as_array().unwrap().iter().any(|place| place["item"] == route);
    let causes = report["causes"].as_array().unwrap().iter().filter(shows);
    causes
        .map(|cause| format!("{}: {}", cause["kind"].as_str().unwrap(), cause["summary"].as_str().unwrap()))
        .collect()
}

#[test]
fn every_planted_change_is_found_and_nothing_else() {
    let planted: Vec<Route> = planted::ROUTES.iter().map(|&(key, _, answer)| (key, answer)).collect();
    let sandbox = captured(&[quiet::ROUTES, quiet::PER_PROCESS, &planted].concat());
    sandbox.run(&["compare", "base.json", "third.json", "--noise", "again.json"]).exits(0);

    let report = sandbox
        .run(&["compare", "base.json", "head.json", "--noise", "again.json", "--json"])
        .exits(2)
        .json();
    let quiet = quiet::ROUTES.iter().chain(quiet::PER_PROCESS).map(|(key, _)| (*key, None));
    let wrong: Vec<_> = (quiet.chain(planted::ROUTES.iter().map(|(key, cause, _)| (*key, Some(*cause)))))
        .map(|(key, expected)| (key, expected, causes_on(&report, key)))
        .filter(|(_, expected, found)| match (expected, &found[..]) {
            (Some(expected), [only]) => !only.starts_with(expected),
            (expected, found) => expected.is_some() || !found.is_empty(),
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn samples_of_one_process_are_evidence_enough_for_what_varies_within_it() {
    captured(quiet::ROUTES)
        .run(&["compare", "base.json", "head.json"])
        .exits(0)
        .says("differences assumed to be noise");
}

#[test]
fn strict_mode_keeps_only_what_the_protocol_says() {
    let report = captured(quiet::ROUTES)
        .run(&["compare", "base.json", "third.json", "--strict", "--json"])
        .exits(2)
        .json();
    assert!(report["noise"].as_array().unwrap().iter().all(|noise| noise["evidence"] == "protocol"));
    assert!(causes_on(&report, "GET /clock").iter().any(|cause| cause.contains("iso")));
}

#[test]
fn a_capture_of_head_is_refused_as_evidence() {
    let routes: &[Route] =
        &[("GET /price", |v| Response::json(json!({"price": v.pick(8, 9), "ms": visit::duration()})))];
    let sandbox = captured(routes);
    std::fs::rename(sandbox.path("head.json"), sandbox.path("other.json")).unwrap();
    capture(&sandbox, "head", routes, &json!({}));
    for (noise, why) in [
        ("other.json", "looks like a capture of after"),
        ("head.json", "capture of after"),
        ("base.json", "itself"),
    ] {
        sandbox.run(&["compare", "base.json", "head.json", "--noise", noise]).exits(1).says(noise).says(why);
    }
}

#[test]
fn a_flaky_status_is_shown_and_is_no_change() {
    let sandbox = captured(&[("GET /flaky", |v| {
        Response::empty([[200, 503, 200], [503, 200, 200]][v.pick(0, 1)][v.request.earlier])
    })]);
    sandbox.run(&["compare", "base.json", "head.json"]).exits(0).says("flaky");
    sandbox.run(&["compare", "head.json", "base.json", "--strict"]).exits(2).says("503 → 200");
    sandbox.write("again.json", sandbox.read("base.json"));
    sandbox.run(&["compare", "base.json", "again.json", "--strict"]).exits(2).says("200 → 503");
}
