//! Which changes fail a run, and what an accept rule covers.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

fn shop() -> Sandbox {
    Sandbox::with_snapshots(
        &[
            ("/v1/a", 200, json!({"n": 1})),
            ("/v2/a", 200, json!({"n": 1})),
            ("/b", 200, json!({"price": 1, "old": 1})),
        ],
        &[
            ("/v1/a", 200, json!({"n": 1, "new": 1})),
            ("/v2/a", 200, json!({"n": 1, "new": 1})),
            ("/b", 200, json!({"price": 2})),
        ],
    )
}

fn under(sandbox: &Sandbox, rules: Value, flags: &[&str]) -> Run {
    sandbox.write("rules.json", rules.to_string()).compare(&[&["--rules", "rules.json"], flags].concat())
}

/// `level kind item` for each place.
fn levels(report: &Value) -> Vec<String> {
    let of_cause = |cause: &Value| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let line = |place: &Value| [&cause["level"], &cause["kind"], &place["item"]].map(text).join(" ");
        Vec::from_iter(cause["places"].as_array().unwrap().iter().map(line))
    };
    report["causes"].as_array().unwrap().iter().flat_map(of_cause).collect()
}

fn accepting(run: &Run) -> Value {
    let accept = |cause: &Value| json!({"accept": cause["fingerprint"], "reason": "intended"});
    run.json()["causes"].as_array().unwrap().iter().map(accept).collect()
}

#[test]
fn fail_on_names_the_mildest_harm_that_fails() {
    let sandbox = shop();
    for (level, failing) in [("failure", 0), ("breaking", 1), ("Value", 2), ("any", 4)] {
        let code = if failing == 0 { 0 } else { 2 };
        let report = sandbox.compare(&["--fail-on", level, "--json"]).exits(code).json();
        assert_eq!(levels(&report).iter().filter(|it| it.starts_with("fail")).count(), failing, "{level}");
        assert_eq!(levels(&under(&sandbox, json!({"failOn": level}), &["--json"]).json()), levels(&report));
        assert_eq!(report["identical"], 0);
    }
    sandbox.compare(&["--fail-on", "failure"]).says("3 changed within the policy").says("noted by failOn");
    under(&sandbox, json!({"failOn": "failure"}), &["--fail-on", "any"]).exits(2);
    under(&sandbox, json!({"failOn": "failure"}), &["--strict"]).exits(2);
    under(&sandbox, json!({"failOn": "some"}), &[]).exits(1).says("rules.json:1").says("failure, breaking");
}

#[test]
fn the_narrowest_rule_gives_each_place_its_level() {
    let sandbox = shop();
    let mut rules = vec![
        json!({"kind": "added", "routes": "GET /v2/*", "level": "note", "reason": "v2 is in beta"}),
        json!({"kind": "*", "level": "ignore", "reason": "all else"}),
        json!({"kind": "ADDED", "level": "fail", "reason": "clients are strict"}),
    ];
    for _ in 0..2 {
        let report = under(&sandbox, json!(rules), &["--json", "--fail-on", "failure"]).exits(2).json();
        assert_eq!(levels(&report), ["fail added GET /v1/a", "note added GET /v2/a"]);
        assert_eq!(
            report["noise"].as_array().unwrap().iter().filter(|it| it["why"] == "all else").count(),
            2
        );
        rules.reverse();
    }
    // What is left of a cause can be accepted by its own fingerprint.
    let left = accepting(&under(&sandbox, json!(rules), &["--json"]));
    rules.push(left[0].clone());
    under(&sandbox, json!(rules), &[]).exits(0).says("noted: v2 is in beta").says("; 1 accepted");
}

#[test]
fn a_rule_that_cannot_mean_anything_is_refused() {
    let sandbox = shop();
    for (rule, message) in [
        (json!({"kind": "addded", "level": "note"}), "the nearest is `added`"),
        (json!({"kind": "added"}), "goes with a `level`"),
        (json!({"kind": "added", "level": "warn"}), "fail, note and ignore"),
        (json!({"ignore": "$.a", "level": "note"}), "exactly one of"),
    ] {
        let mut rule = rule;
        rule["reason"] = "why".into();
        under(&sandbox, json!([rule]), &[]).exits(1).says(message);
    }
}

#[test]
fn no_policy_passes_what_was_not_checked() {
    let sandbox = shop();
    let unanswered =
        json!({"routes": [{"method": "GET", "path": "/", "error": "fetch failed"}], "capturedAt": ""});
    sandbox.write("before.json", unanswered.to_string()).write("after.json", unanswered.to_string());
    under(&sandbox, json!([{"level": "ignore", "reason": "all"}]), &["--fail-on", "failure"]).exits(2);
}

#[test]
fn rules_give_levels_to_a_contracts_changes_too() {
    let sandbox = Sandbox::new();
    let spec = |paths: &[&str]| {
        let paths = paths
            .iter()
            .map(|path| (path.to_string(), json!({"get": {"responses": {"200": {"description": ""}}}})));
        json!({"openapi": "3.1.0", "paths": serde_json::Map::from_iter(paths)}).to_string()
    };
    sandbox.write("a.json", spec(&["/kept", "/internal/x"])).write("b.json", spec(&["/kept", "/new"]));
    let run = |rules: Value| {
        sandbox.write("rules.json", rules.to_string()).run(&[
            "openapi",
            "a.json",
            "b.json",
            "--rules",
            "rules.json",
            "--json",
        ])
    };
    let internal = json!({"routes": "* /internal/*", "level": "ignore", "reason": "ours"});
    assert_eq!(
        levels(&run(json!([])).exits(2).json()),
        ["fail removed-path GET /internal/x", "note added-path GET /new"]
    );
    assert_eq!(run(json!([internal])).exits(0).json()["breakingChanges"], json!([]));
    let strict = json!({"kind": "added-*", "level": "fail", "reason": "reviewed"});
    assert_eq!(levels(&run(json!([internal, strict])).exits(2).json()), ["fail added-path GET /new"]);
}

#[test]
fn accepting_a_status_accepts_only_the_body_that_came_with_it() {
    let order = |status, body| [("/order", status, body)];
    for (reviewed, later) in [
        (order(201, json!({"total": 4})), order(201, json!({}))),
        (order(400, json!({"error": "limit too large"})), order(400, json!({"error": "token is missing"}))),
    ] {
        let sandbox = Sandbox::with_snapshots(&order(200, json!({"total": 4})), &reviewed);
        let rules = accepting(&sandbox.compare(&["--json"]));
        under(&sandbox, rules.clone(), &[]).exits(0).says("0 routes identical").says("1 accepted");
        under(sandbox.snapshot("after.json", &later), rules, &[]).exits(2);
    }
    let sandbox = Sandbox::with_snapshots(&order(200, json!({"total": 4})), &order(201, json!({})));
    under(&sandbox, json!([{"kind": "status-changed", "level": "note", "reason": "tidying"}]), &[]).exits(2);
}

#[test]
fn refusals_for_different_reasons_are_different_causes_and_an_outage_leads() {
    let paths = ["/fixed", "/a", "/b", "/c", "/down"];
    let before = paths.map(|path| (path, if path == "/fixed" { 404 } else { 200 }, json!({})));
    let refusal = |path: &'static str, why: &str| (path, 400, json!({"error": why, "path": path}));
    let after = [
        ("/fixed", 200, json!({})),
        refusal("/a", "no token"),
        refusal("/b", "too long"),
        refusal("/c", "no token"),
        ("/down", 500, json!({})),
    ];
    let sandbox = Sandbox::with_snapshots(&before, &after);
    let report = sandbox.compare(&["--json"]).json();
    let routes = |cause: &Value| {
        Vec::from_iter(cause["places"].as_array().unwrap().iter().map(|it| it["item"].clone()))
    };
    let found = json!(Vec::from_iter(report["causes"].as_array().unwrap().iter().map(routes)));
    assert_eq!(found, json!([["GET /down"], ["GET /a", "GET /c"], ["GET /b"], ["GET /fixed"]]));
    sandbox
        .compare(&["--format", "markdown"])
        .says("**1. Status or error** · status: 200 → 500 · GET /down")
        .says("2 routes: GET /a, GET /c")
        .says(r#"curl -i "${BASE_URL}/down""#);
}

#[test]
fn a_comment_on_500_causes_has_every_breaking_one() {
    let fields = |count: usize, value: Value| {
        Value::from_iter((0..count).map(|at| (format!("field_with_a_long_name_{at}"), value.clone())))
    };
    let sandbox = Sandbox::new();
    let long = "x".repeat(50);
    sandbox.write("a.json", fields(500, json!(long)).to_string());
    for retyped in [20, 500] {
        let mut after = fields(500, json!("y"));
        (500 - retyped..500).for_each(|at| after[format!("field_with_a_long_name_{at}")] = json!([long]));
        let run = sandbox
            .write("b.json", after.to_string())
            .run(&["json", "a.json", "b.json", "--format", "markdown"]);
        assert!(run.stdout.len() < 65_536);
        assert!((500 - retyped..500).all(|at| run.stdout.contains(&format!("name_{at}:"))), "{retyped}");
    }
}
