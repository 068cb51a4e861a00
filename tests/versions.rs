//! Files that a release wrote. They are never regenerated: every later release must open them whole.
//! Version 1's snapshots are captures of two real upgrades, each with a model-labelled `truth.json`.

use std::collections::BTreeSet;

use samediff_core::{Format, Input, Report};
use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

fn read(path: &str) -> String {
    std::fs::read_to_string(fixture(&format!("versions/1/{path}"))).unwrap()
}

/// Each part and route that some cause names.
fn spots(causes: &Value, list: &str, route: fn(&Value) -> &Value) -> BTreeSet<String> {
    let of_cause = |cause: &Value| {
        cause[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| format!("{} {}", cause["part"], route(entry)))
            .collect::<Vec<_>>()
    };
    causes.as_array().unwrap().iter().flat_map(of_cause).collect()
}

#[test]
fn real_upgrades_show_their_known_causes_and_nothing_else() {
    for service in ["datasette", "fastapi"] {
        let [before, again, after] =
            ["before", "again", "after"].map(|name| fixture(&format!("versions/1/{service}/{name}.json")));
        let truth: Value = read(&format!("{service}/truth.json")).parse().unwrap();
        for evidence in [&["--noise", &again][..], &[]] {
            let report = Sandbox::new()
                .run(&[&["compare", &before, &after, "--json"], evidence].concat())
                .exits(2)
                .json();
            assert_eq!(
                spots(&report["causes"], "places", |place| &place["item"]),
                spots(&truth["causes"], "routes", |route| route)
            );
        }
        Sandbox::new().run(&["compare", &before, &again]).exits(0);
    }
}

#[test]
fn three_causes_on_39_routes_fit_one_screen() {
    let [before, after] =
        ["before", "after"].map(|name| fixture(&format!("versions/1/datasette/{name}.json")));
    let run = Sandbox::new()
        .run(&["compare", &before, &after])
        .says("Vary: now Cookie, Authorization")
        .says("0.64.8 → 0.65.7");
    assert!(run.stdout.lines().count() <= 30 && !run.stdout.contains("\n4. "), "{}", run.stdout);
}

#[test]
fn saved_reports_open_whole() {
    for verb in ["compare", "openapi", "json", "differential"] {
        let saved = read(&format!("reports/{verb}.json"));
        let report = Report::open(Input::new(verb, saved.as_bytes())).unwrap();
        assert_eq!(
            report.render(Format::Json).parse::<Value>().unwrap(),
            saved.parse::<Value>().unwrap(),
            "{verb}"
        );
    }
}

#[test]
fn accept_rules_of_the_first_release_hold_but_for_a_status() {
    let fingerprints: Value = read("fingerprints.json").parse().unwrap();
    for (service, [before, after]) in [
        ("datasette", ["1/datasette/before.json", "1/datasette/after.json"]),
        ("fastapi", ["1/fastapi/before.json", "1/fastapi/after.json"]),
        // The first release gave these for the same two commits, in a run of its own.
        ("shop", ["2/shop/base.snapshot.json", "2/shop/head.snapshot.json"]),
    ] {
        let [before, after] = [before, after].map(|file| fixture(&format!("versions/{file}")));
        let accept = |fingerprint: &Value| json!({"accept": fingerprint, "reason": "intended"});
        let rules: Value = fingerprints[service].as_array().unwrap().iter().map(accept).collect();
        let sandbox = Sandbox::new();
        sandbox.write("rules.json", rules.to_string());
        let report = sandbox.run(&["compare", &before, &after, "--rules", "rules.json", "--json"]).json();
        // Such a rule also accepted whatever else changed with the status.
        let open = report["causes"].as_array().unwrap();
        assert!(open.iter().all(|cause| cause["kind"] == "status-changed"), "{open:#?}");
        assert!(!report["accepted"].as_array().unwrap().is_empty());
    }
}

#[test]
fn snapshots_with_restarts_or_effects_and_their_reports_open_whole() {
    for run in ["shop", "watched"] {
        let [base, head, report] = ["base.snapshot.json", "head.snapshot.json", "report.json"]
            .map(|file| fixture(&format!("versions/2/{run}/{file}")));
        let saved = std::fs::read_to_string(report).unwrap();
        let opened = Report::open(Input::new("report", saved.as_bytes())).unwrap().render(Format::Json);
        let saved: Value = saved.parse().unwrap();
        assert_eq!(opened.parse::<Value>().unwrap(), saved);

        let compared = Sandbox::new().run(&["compare", &base, &head, "--json"]).exits(2).json();
        let seen = |causes: &Value| {
            Vec::from_iter(
                causes
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| json!([it["summary"], it["starts"], it["places"][0]["item"]])),
            )
        };
        assert_eq!(seen(&compared["causes"]), seen(&saved["services"][0]["causes"]));
    }
}

#[test]
fn pages_archives_and_a_run_that_explored_under_a_policy_open_whole() {
    let saved = |run: &str| {
        let saved = std::fs::read_to_string(fixture(&format!("versions/2/{run}/report.json"))).unwrap();
        let opened = Report::open(Input::new(run, saved.as_bytes())).unwrap().render(Format::Json);
        assert_eq!(opened.parse::<Value>().unwrap(), saved.parse::<Value>().unwrap(), "{run}");
        saved.parse::<Value>().unwrap()
    };
    saved("explored");

    let [base, head] =
        ["base", "head"].map(|side| fixture(&format!("versions/2/files/{side}.snapshot.json")));
    let compared = Sandbox::new().run(&["compare", &base, &head, "--json"]).exits(2).json();
    let fingerprints = |report: &Value| {
        Vec::from_iter(report["causes"].as_array().unwrap().iter().map(|it| it["fingerprint"].to_string()))
    };
    assert_eq!(fingerprints(&compared), fingerprints(&saved("files")));
}
