//! A change cannot pass by what it does to the config.

use serde_json::{Value, json};

use super::{Repo, assert_notes, texts};

fn probing(more: Value) -> Value {
    let mut config = json!({
        "safety": {"allowCommands": true}, "probes": [{"name": "total", "command": "cat total", "rerun": false}],
    });
    config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    config
}

/// The probe prints `sum 1` at base.
fn change(base: &Value, head: &Value, total: &str) -> Repo {
    Repo::with(
        json!({}),
        &[("samediff.yml", &base.to_string(), &head.to_string()), ("total", "sum 1", total)],
    )
}

fn accept_and_amend(repo: &Repo) {
    repo.paste("samediff accept --all --reason intended --to samediff.yml").exits(0);
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "-q", "--amend", "--no-edit"]);
}

#[test]
fn what_only_heads_policy_hides_is_a_cause_until_it_is_accepted() {
    let strict =
        json!({"failOn": "failure", "rules": [{"kind": "value-changed", "level": "fail", "reason": "r"}]});
    for (base, head) in [
        (json!({}), json!({"rules": [{"ignoreText": "\\d+", "reason": "trust me"}]})),
        (json!({}), json!({"rules": [{"level": "ignore", "reason": "trust me"}]})),
        (json!({}), json!({"failOn": "breaking"})),
        (strict, json!({"failOn": "failure"})),
    ] {
        let (base, head) = (probing(base), probing(head));
        assert_notes(&change(&base, &head, "sum 1").report(&[], 0), "take effect once merged");
        change(&head, &head, "sum 2").report(&[], 0);

        let repo = change(&base, &head, "sum 2");
        assert_eq!(texts(&repo.report(&[], 1)["causes"], "kind"), ["value-changed"], "{head}");
        repo.report(&["--include-uncommitted"], 1);
        accept_and_amend(&repo);
        repo.report(&[], 0);
    }
}

#[test]
fn a_rule_that_head_edits_holds_as_base_has_it() {
    let rule = |pattern: &str| probing(json!({"rules": [{"ignoreText": pattern, "reason": "a counter"}]}));
    change(&rule("\\d"), &rule(".+"), "sum 2").report(&[], 0);
    change(&rule("\\d"), &rule(".+"), "all 2").report(&[], 1);
}

#[test]
fn uncommitted_edits_apply_as_given() {
    let base = probing(json!({}));
    let repo = change(&base, &base, "sum 2");
    for edit in [json!({"rules": [{"ignoreText": "\\d", "reason": "mine"}]}), json!({"probes": []})] {
        repo.write("samediff.yml", &probing(edit).to_string());
        repo.report(&[], 0);
        repo.report(&["--include-uncommitted"], 0);
    }
}

#[test]
fn dropping_or_shadowing_the_config_is_a_cause_that_can_be_accepted() {
    for edit in ["git rm -q samediff.json", "echo 'version: 1' > samediff.yml"] {
        let repo = Repo::with(probing(json!({})), &[("total", "1", "1")]);
        repo.git(&["mv", "samediff.yml", "samediff.json"]);
        repo.commit();
        repo.paste(edit).exits(0);
        repo.commit();
        assert_eq!(
            texts(&repo.report(&[], 1)["causes"], "summary"),
            ["head's config leaves out `safety.allowCommands`", "head's config leaves out the probe `total`"]
        );
        accept_and_amend(&repo);
        assert_eq!(repo.report(&[], 0)["accepted"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn each_check_that_head_drops_or_narrows_is_a_cause_and_a_new_or_renamed_one_is_not() {
    let config = |routes: Value, explore: Value, require: Value| {
        let service = json!({"name": "api", "command": "true", "openapi": "/api", "routes": routes, "explore": explore});
        json!({"services": [service], "require": require})
    };
    let base = config(
        json!([{"path": "/a"}, {"path": "/b"}, {"path": "/c", "expect": 200}, {"path": "/d"}]),
        json!(true),
        json!({"operations": "80%"}),
    );
    let head = config(
        json!([{"path": "/a", "name": "first"}, {"path": "/b", "skip": true}, {"path": "/c"}, {"path": "/e"}]),
        json!({"writes": false, "exclude": ["GET /x"]}),
        json!({"operations": "10%", "failedAlike": 0}),
    );
    let report = change(&base, &head, "").report(&[], 1);
    let summaries = texts(&report["causes"], "summary");
    assert_eq!(
        Vec::from_iter(summaries.iter().filter_map(|it| it.strip_prefix("head's config leaves out "))),
        [
            "`require.operations: 80%`",
            "the route GET /b of `api`",
            "`expect` of the route GET /c of `api`",
            "the route GET /d of `api`",
            "`GET /x` from the exploring of `api`",
            "the explored writes of `api`",
        ]
    );
}

#[test]
fn the_first_config_applies_as_given_and_its_note_names_only_its_keys() {
    let config = probing(json!({"failOn": "failure"})).to_string();
    let repo = Repo::with(json!({}), &[("api/total", "1", "2")]);
    repo.git(&["rm", "-q", "samediff.yml"]);
    repo.commit();
    repo.write("api/samediff.yml", &config);
    repo.write("api/total", "3");
    repo.commit();
    assert_eq!(
        texts(&repo.report(&["--cwd", "api"], 0)["notes"], "text"),
        ["Head's config adds `failOn: failure`; `safety`; the probe `total`"]
    );
}
