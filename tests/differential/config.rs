//! Finding and reading the config, and telling what differs between two refs' configs.

use serde_json::json;

use super::{LAST_COMMIT, Repo, assert_notes, texts};

#[test]
fn a_faulty_config_exits_2_and_names_the_fault() {
    let repo = Repo::probing("true", "true");
    repo.write("routes.json", r#"{"routes": [{"path": "/", "expcet": 200}]}"#);
    for (config, message) in [
        ("version: 1\nprobs: []", "samediff.yml:2: unknown key `probs`; the nearest known key is `probes`"),
        ("safety: {allowCommand: true}", "unknown key `safety.allowCommand`"),
        ("probes: [{name: a, command: b, timeout: 1}]", "unknown key `probes.0.timeout`"),
        ("probes: [{name: a}]", "probes[0]: missing field `command`"),
        ("toolAdapters: {schemathsis: {}}", "the nearest known key is `schemathesis`"),
        (
            "services: [{name: a, command: b, routes: [{path: /, bdy: 1}]}]",
            "unknown key `services.0.routes.0.bdy`",
        ),
        (
            "services: [{name: a, command: b, routes: routes.json}]",
            "routes.json:1: unknown key `routes.0.expcet`",
        ),
        ("services: [{name: a, command: b, routes: gone.json}]", "gone.json: cannot read"),
        ("services: [{name: a, command: b}]", "the service `a` needs `explore: true`, or `routes`"),
        ("version: 2", "reads only `version: 1`"),
    ] {
        repo.write("samediff.yml", config);
        repo.run(&LAST_COMMIT).exits(2).says(message);
    }
}

#[test]
fn codedecays_other_sections_are_accepted_and_never_run() {
    let config = json!({
        "commands": {"test": ["echo ran > \"$OUTSIDE/ran\""]}, "llm": {"provider": "disabled"}, "productTesting": {},
        "toolAdapters": {"playwright": true, "schemathesis": {"schema": "api.json", "baseUrl": "http://localhost"}},
        "probes": [{"name": 404, "command": true}],
    });
    let repo = Repo::with(config, &[]);
    let report = repo.report(&[], 1);
    assert_eq!(report["apiContracts"][0]["errors"], json!(["api.json is missing at base and at head"]));
    assert_eq!((&report["results"][0]["status"], repo.outside("ran")), (&json!("passed"), String::new()));
}

#[test]
fn without_allow_commands_nothing_runs_and_a_service_is_not_checked() {
    let ran = "echo ran > \"$OUTSIDE/ran\"";
    let service = json!({"name": "api", "command": ran, "reset": ran, "routes": [{"path": "/"}]});
    let repo = Repo::with(
        json!({"safety": {}, "setup": ran, "probes": [{"name": "p", "command": ran}], "services": [service]}),
        &[],
    );
    let report = repo.report(&[], 1);
    assert_eq!([&report["results"][0]["status"], &report["services"][0]["status"]], ["skipped", "failed"]);
    assert_eq!(repo.report(&["--only", "p"], 0)["verdict"], "skipped");
    assert_eq!(repo.outside("ran"), "");
}

#[test]
fn cwd_may_be_a_subfolder_with_or_without_a_config_of_its_own() {
    let probe =
        |command| json!({"probes": [{"name": "p", "command": command}], "safety": {"allowCommands": true}});
    let own = probe("cat here").to_string();
    let files = [
        ("top", "top", "top"),
        ("a b/x", "", ""),
        ("café/here", "own", "own"),
        ("café/samediff.yml", &own, &own),
    ];
    let repo = Repo::with(probe("cat top"), &files);
    for (cwd, printed) in [("a b", "top"), ("café", "own")] {
        assert_eq!(repo.report(&["--cwd", cwd], 0)["results"][0]["head"]["stdout"], printed);
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_rule_is_unused_only_if_no_part_uses_it() {
    let rules = json!([{"ignoreText": "cache (hit|miss)", "reason": "runner"}, {"ignoreText": "never", "reason": "stale"}]);
    let probes = json!([{"name": "a", "command": "cat log"}, {"name": "b", "command": "true"}]);
    let repo = Repo::with(json!({"probes": probes, "rules": rules}), &[("log", "cache hit", "cache miss")]);
    let report = repo.report(&[], 0);
    assert_eq!(texts(&report["notes"], "kind"), ["unused-rule"]);
    assert_notes(&report, "stale");
    assert_eq!(repo.report(&["--only", "b"], 0)["notes"], json!([]));
    repo.run(&[&LAST_COMMIT[..], &["--only", "c"]].concat())
        .exits(2)
        .says("--only c: the config has no such name");
}

#[test]
fn a_route_that_head_dropped_is_named_without_its_secret() {
    let service =
        json!({"services": [{"name": "api", "command": "true", "routes": "routes.yml"}], "safety": {}});
    let repo = Repo::with(
        service,
        &[("routes.yml", "routes: [{path: /}, {path: '/a?api_key=k1'}]", "routes: [{path: /}]")],
    );
    assert_notes(
        &repo.report(&[], 1),
        "Head's config removes the route GET /a?api_key=[secret:text] of `api`",
    );
}

#[test]
fn the_config_that_init_writes_compares_the_contract() {
    let (base, head) = ("openapi: 3.1.0\npaths: {}", "openapi: 3.1.0\npaths: {/a: {get: {}}}");
    let repo = Repo::with(json!({}), &[("api.yaml", base, head)]);
    repo.paste("rm samediff.yml && samediff init").exits(0);
    assert_eq!(repo.report(&[], 0)["headline"], "1 contract compatible");
    repo.run(&["--base", "HEAD", "--head", "HEAD"]).exits(0).says("1 contract same");
}

#[test]
fn sarif_names_a_changed_file_from_the_top_of_the_repository() {
    let config =
        json!({"safety": {"allowCommands": true}, "probes": [{"name": "p", "command": "cat n"}]}).to_string();
    let repo = Repo::with(json!({}), &[("api/.codedecay/config.yml", &config, &config), ("api/n", "1", "2")]);
    let log = repo
        .run(&["--base", "HEAD~1", "--head", "HEAD", "--cwd", "api", "--format", "sarif"])
        .exits(1)
        .json();
    let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "api/n");
}
