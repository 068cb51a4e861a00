//! What an explored cause stands for, and what accepting it accepts.

use serde_json::{Value, json};

use super::{Repo, causes, texts};
use crate::support::fixture;

fn logic(reply: &str) -> String {
    format!(
        "def answer(path, body):\n    count = path.split('=')[-1]\n    \
         count = int(count) if count.isdigit() else 1\n    return {reply}"
    )
}

/// Each of `paths` takes a `count`, and gives the value of a Python expression.
fn quoting(paths: &[&str], mut config: Value, base: &str, head: &str) -> Repo {
    let count = json!({"name": "count", "in": "query", "required": true, "schema": {"type": "integer", "minimum": 1, "maximum": 100}});
    let operation = json!({"get": {"parameters": [count], "responses": {"200": {"description": "ok"}}}});
    let paths = Value::from_iter(paths.iter().map(|path| (*path, operation.clone())));
    let contract = json!({"openapi": "3.0.3", "paths": paths}).to_string();
    let routes = config.as_object_mut().unwrap().remove("routes");
    config["services"] = json!([{
        "name": "app", "command": "python3 -S app.py", "openapi": "api.json", "rerun": 2, "routes": routes,
        "explore": {"requests": 40},
    }]);
    let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
    let files = [
        ("app.py", &*app, &*app),
        ("api.json", &contract, &contract),
        ("logic.py", &logic(base), &logic(head)),
    ];
    Repo::with(config, &files)
}

fn amend(repo: &Repo, reply: &str) {
    repo.write("logic.py", &logic(reply));
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
}

#[test]
fn a_rule_holds_for_the_values_that_were_seen_and_not_after_it_is_merged() {
    let repo = quoting(&["/quote"], json!({}), "{'total': 100}", "{'total': 110}");
    repo.report(&[], 1);
    repo.paste("samediff accept --all --reason 'prices rise'").exits(0);
    amend(&repo, "{'total': 0}");
    assert_eq!(causes(&repo.report(&[], 1)), ["app: GET /quote total: 100 → 0"]);
    amend(&repo, "{'total': 110}");
    repo.report(&[], 0);

    repo.write("logic.py", &logic("{'total': 0}"));
    repo.commit();
    assert_eq!(causes(&repo.report(&[], 1)), ["app: GET /quote total: 110 → 0"]);
}

#[test]
fn a_rule_holds_by_its_own_steps_where_exploring_comes_to_others() {
    let repo = quoting(
        &["/quote"],
        json!({}),
        "{'total': count * 10}",
        "{'total': count * (11 if count == 100 else 10)}",
    );
    let first = repo.report(&[], 1);
    repo.paste("samediff accept --all --reason 'prices rise'").exits(0);

    amend(&repo, "{'total': count * 11}");
    let accepted = &repo.report(&[], 0)["accepted"][0];
    assert_ne!(accepted["reproducer"], first["causes"][0]["reproducer"]);
    amend(&repo, "{'total': count * 12}");
    repo.report(&[], 1);
}

#[test]
fn a_milder_change_or_a_namesake_hides_no_other() {
    let base = "{'total': count * 10, 'tax': {'total': 1}}";
    let head = "{'total': count * 11 if count < 50 else None, 'tax': {'total': 1 if count > 1 else None}}";
    let report = quoting(&["/quote"], json!({"failOn": "breaking"}), base, head).report(&[], 1);
    let failing = report["causes"].as_array().unwrap().iter().filter(|cause| cause["level"] == "fail");
    let mut failing = Vec::from_iter(failing.map(|cause| cause["summary"].as_str().unwrap()));
    failing.sort_unstable();
    assert_eq!(failing, ["tax.total: number → null", "total: number → null"], "{:#?}", causes(&report));
}

#[test]
fn a_typed_route_speaks_only_for_its_own_operation_and_under_the_same_rules() {
    let paths = ["/internal/quote", "/quote"];
    let report = |ignored: &str| {
        let rules = json!([{"routes": ignored, "level": "ignore", "reason": "nobody calls it"}]);
        let config = json!({"routes": [{"name": "mine", "path": "/internal/quote?count=1"}], "rules": rules});
        quoting(&paths, config, "{'total': 1}", "{'total': 2}").report(&[], 1)
    };
    let places = |report: &Value| {
        let all = report["causes"].as_array().unwrap().iter().flat_map(|it| texts(&it["places"], "item"));
        let mut all = Vec::from_iter(all.map(str::to_owned));
        all.sort();
        all
    };
    assert_eq!(places(&report("nothing")), ["app: GET /quote", "app: mine"]);
    assert_eq!(places(&report("mine")), ["app: GET /internal/quote", "app: GET /quote"]);
}
