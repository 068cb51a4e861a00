//! What the user says is noise, and the changes that they accept.

use serde_json::json;

use super::visit::{iso, uuid};
use super::{Route, capture, captured};
use crate::support::Sandbox;
use crate::support::server::Response;

const ROUTES: &[Route] = &[
    ("GET /feed?page=1", |v| {
        Response::json(json!({"items": [{"id": 1, "score": v.pick(1, 2)}]}))
            .header("X-Served-By", v.pick("red", "blue"))
    }),
    ("GET /log", |v| Response::text(v.pick("cache hit\ndone", "cache miss\nretrying\ndone"))),
    ("GET /misc", |v| {
        let users = v
            .pick([(1, "a"), (2, "b")], [(1, "b"), (2, "a")])
            .map(|(id, email)| json!({"id": id, "email": email}));
        Response::json(
            json!({"tags": v.pick(["x", "y"], ["y", "x"]), "total": v.pick(0.3, 0.305), "users": users}),
        )
    }),
];

const RULES: &str = r#"
rules:
  - {routes: "GET /feed*", ignore: "$.items[*].score", reason: ranked live}
  - {ignoreHeader: x-served-by, reason: names the pod}
  - {ignoreText: "cache (hit|miss)|^retrying$", reason: depends on the runner}
  - {unordered: "$.tags", reason: a set}
  - {array: "$.users", key: email, reason: ids are reissued}
  - {unordered: "$.users", reason: a set}
  - {ignore: "$.users[*].id", reason: ids are reissued}
  - {number: "$..total", tolerance: 0.005, reason: float sums}
"#;

#[test]
fn each_kind_of_rule_sets_its_noise_aside_and_no_rule_is_spare() {
    let sandbox = captured(ROUTES);
    let compare = |rules: &str| {
        sandbox.write("rules.yml", rules).run(&[
            "compare",
            "base.json",
            "head.json",
            "--rules",
            "rules.yml",
            "--all",
        ])
    };
    assert!(!compare(RULES).exits(0).says("ranked live").stdout.contains("matched nothing"));
    for rule in RULES.lines().filter(|line| line.contains("reason") && !line.contains("array:")) {
        compare(&RULES.replace(rule, "")).exits(2);
    }
    compare(&RULES.replace("0.005", "0.004")).exits(2).says("total: 0.3 → 0.305");
    compare(&RULES.replace("GET /feed*", "GET /other*")).exits(2).says("matched nothing");
    sandbox
        .run(&["compare", "base.json", "head.json", "--rules", "rules.yml", "--strict"])
        .exits(2)
        .says("tags");
}

#[test]
fn heads_rules_apply_and_the_report_opens_with_them() {
    let sandbox = captured(&ROUTES[1..2]);
    capture(
        &sandbox,
        "head",
        &ROUTES[1..2],
        &json!({"rules": [{"ignoreText": "hit|miss|retrying", "reason": "noisy"}]}),
    );
    let run = sandbox.run(&["compare", "base.json", "head.json"]).exits(0);
    assert!(run.stdout.lines().nth(1).unwrap().contains("adds a rule"), "{}", run.stdout);
}

#[test]
fn an_accepted_change_stays_accepted_on_a_later_run_and_accepts_no_other() {
    let routes: &[Route] = &[("GET /a", |v| {
        Response::json(v.pick(json!({"n": 8, "at": iso()}), json!({"n": 9, "at": 1, "id": uuid()})))
    })];
    let sandbox = captured(routes);
    let report = sandbox.run(&["compare", "base.json", "head.json", "--json"]).json();
    let accept = |cause: &serde_json::Value| json!({"accept": cause["fingerprint"], "reason": "from v2"});
    sandbox.write(
        "rules.json",
        json!(report["causes"].as_array().unwrap().iter().map(accept).collect::<Vec<_>>()).to_string(),
    );
    let compare = || sandbox.run(&["compare", "third.json", "head.json", "--rules", "rules.json"]);

    capture(&sandbox, "head", routes, &json!({}));
    compare().exits(0).says("n: 8 → 9").says("from v2");
    sandbox
        .run(&["compare", "third.json", "head.json", "--rules", "rules.json", "--strict"])
        .exits(2)
        .says("n: 8 → 9");
    capture(
        &sandbox,
        "head",
        &[("GET /a", |_| Response::json(json!({"n": 0, "at": 1, "id": uuid()})))],
        &json!({}),
    );
    compare().exits(2).says("n: 8 → 0").says("matched nothing");
}

#[test]
fn the_offered_rules_silence_their_findings() {
    let sandbox =
        captured(&[ROUTES[0], ("GET /log", |v| Response::text(v.pick("cache (hit)", "cache (miss)")))]);
    let report = sandbox.run(&["compare", "base.json", "head.json", "--json"]).exits(2).json();
    let offered: Vec<_> =
        report["causes"].as_array().unwrap().iter().map(|cause| cause["rule"].as_str().unwrap()).collect();
    sandbox.write("rules.json", format!("[{}]", offered.join(",")));
    sandbox.run(&["compare", "base.json", "head.json", "--rules", "rules.json"]).exits(0);
}

#[test]
fn a_faulty_rule_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", "{}");
    for (rule, fault) in [
        ("{ignore: $.a}", "reason"),
        ("{ignore: a.b, reason: x}", "JSONPath"),
        ("{ignoer: $.a, reason: x}", "ignoer"),
    ] {
        sandbox.write("rules.yml", format!("rules:\n  - {rule}\n"));
        sandbox
            .run(&["json", "a.json", "a.json", "--rules", "rules.yml"])
            .exits(1)
            .says("rules.yml:2")
            .says(fault);
    }
}
