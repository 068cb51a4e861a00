//! Exploring a service that has no typed route.

use std::process::Command;

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, causes, texts, wait_for, with_edits};
use crate::support::{Run, fixture};

const ADA: &str = "ada-token-51x";
const THIRD_PIN: (&str, &str) = (">= MOST_PINS", "> MOST_PINS");

fn service() -> Value {
    let login = json!({"method": "POST", "path": "/login", "body": {"user": "ben", "password": "b3n-passphrase"}, "extract": {"token": "$.token"}});
    json!({
        "name": "notes", "command": "python3 notes.py", "openapi": "openapi.yaml", "rerun": 3,
        "users": [
            {"name": "ada", "headers": {"Authorization": "Bearer {{env.ADA_TOKEN}}"}},
            {"name": "ben", "login": [login], "headers": {"Authorization": "Bearer {{vars.token}}"}},
        ],
        "explore": {"requests": 250, "exclude": ["POST /admin/*", "/logout"]},
    })
}

fn notes(service: Value, edits: &[(&str, &str)]) -> Repo {
    edited(["notes.py", "openapi.yaml"], service, edits)
}

/// Head has each of `edits` made to the service's source, which is the first of the `files`.
fn edited(files: [&str; 2], service: Value, edits: &[(&str, &str)]) -> Repo {
    let [code, contract] =
        files.map(|name| std::fs::read_to_string(fixture(&format!("explore/{name}"))).unwrap());
    let head = with_edits(&code, edits);
    Repo::with(json!({"services": [service]}), &[(files[0], &code, &head), (files[1], &contract, &contract)])
}

fn with(key: &str, value: Value) -> Value {
    let mut service = service();
    service[key] = value;
    service
}

fn configure(repo: &Repo, mut config: Value) {
    config["safety"] = json!({"allowCommands": true});
    repo.write("samediff.yml", &config.to_string());
}

fn run(repo: &Repo) -> Run {
    Run::of(repo.command(&LAST_COMMIT).env("ADA_TOKEN", ADA))
}

/// The status that the last of some shell commands gets from a ref's service.
fn status_of_curl(repo: &Repo, reference: &str, curl: &Value) -> String {
    repo.write("by-hand.py", &repo.git(&["show", &format!("{reference}:notes.py")]));
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut server = repo
        .isolate(Command::new("python3"))
        .arg("by-hand.py")
        .env("PORT", address.port().to_string())
        .spawn()
        .unwrap();
    wait_for("the service", || std::net::TcpStream::connect(address).is_ok());
    let script =
        Vec::from_iter(curl.as_array().unwrap().iter().map(|line| line.as_str().unwrap())).join("\n");
    let secrets = [("ADA_TOKEN", ADA), ("BEN_PASSWORD", "b3n-passphrase")];
    let mut shell = repo.isolate(Command::new("sh"));
    let output =
        Run::of(shell.args(["-ec", &script]).env("BASE_URL", format!("http://{address}")).envs(secrets));
    server.kill().and_then(|()| server.wait()).unwrap();
    output.exits(0).stdout.rsplit("HTTP/1.0 ").next().unwrap()[..3].to_owned()
}

#[test]
fn a_change_at_the_third_step_is_one_cause_whose_steps_show_it_again() {
    let repo = notes(service(), &[THIRD_PIN]);
    let report = run(&repo).exits(1).json();
    assert_eq!(texts(&report["causes"], "summary"), ["status: 409 → 200"]);
    let cause = &report["causes"][0];
    assert_eq!(cause["places"][0]["item"], "notes: POST /notes/{note_id}/pin");
    let steps = &cause["reproducer"];
    assert!(steps["routes"].as_array().unwrap().len() <= 4, "{steps:#}");
    assert_eq!(["HEAD~1", "HEAD"].map(|side| status_of_curl(&repo, side, &steps["curl"])), ["409", "200"]);
    repo.paste("grep -rE 'ada-token|b3n-pass' .codedecay").exits(1);

    let evidence = format!("{}/explored-1", report["services"][0]["artifactsDirectory"].as_str().unwrap());
    repo.paste(&format!("samediff compare {evidence}/base.snapshot.json {evidence}/head.snapshot.json"))
        .exits(2)
        .says("409 → 200");

    repo.paste("samediff accept --all --reason wanted --to rules.json").exits(0);
    let accepted: Value = repo.read("rules.json").parse().unwrap();

    let mut typed = with("routes", steps["routes"].clone());
    typed["explore"] = json!(false);
    configure(&repo, json!({"services": [typed]}));
    assert_eq!(texts(&run(&repo).exits(1).json()["causes"], "summary"), ["status: 409 → 200"]);

    let mut reseeded = service();
    reseeded["explore"]["seed"] = json!(7);
    configure(&repo, json!({"services": [reseeded], "rules": accepted["rules"]}));
    assert_eq!(run(&repo).exits(0).json()["accepted"].as_array().unwrap().len(), 1);
    repo.assert_tidy();
}

#[test]
fn a_write_that_goes_differently_neither_hides_nor_makes_up_other_causes() {
    let refuses_blue = (r#"not in ("red", "blue")"#, r#"not in ("red",)"#);
    let shares_notes = (
        r#"note is None or note["owner"] != user"#,
        r#"note is None or (method != "GET" and note["owner"] != user)"#,
    );
    let service = with("explore", json!({"requests": 800, "exclude": ["POST /admin/*", "/logout"]}));
    let report = run(&notes(service, &[refuses_blue, shares_notes])).exits(1).json();
    assert_eq!(
        causes(&report),
        ["notes: GET /notes/{note_id} status: 404 → 200", "notes: POST /notes status: 201 → 422"]
    );
}

#[test]
fn changes_behind_a_workflow_a_pair_of_filters_and_a_version_are_found_beside_a_set_in_hash_order() {
    let service =
        json!({"name": "b", "command": "python3 boards.py", "openapi": "boards.yaml", "explore": true});
    let edits = [
        (r#""done": []"#, r#""done": ["open"]"#),
        (r#"for one in found if query["tag"]"#, r#"for one in cards if query["tag"]"#),
        (r#"one}, one["revision"]"#, r#"one}, one["revision"] - (method == "PATCH")"#),
    ];
    let report = run(&edited(["boards.py", "boards.yaml"], service, &edits)).exits(1).json();
    let found = causes(&report);
    let expected = [
        "b: GET /boards/{board_id}/cards data[]: added",
        "b: PATCH /boards/{board_id}/cards/{card_id} ETag: ",
        "b: POST /boards/{board_id}/cards/{card_id}/moves status: 409 → 200",
    ];
    assert!(
        found.len() == 3 && found.iter().zip(expected).all(|(it, start)| it.starts_with(start)),
        "{found:#?}"
    );
    assert!(report["services"][0]["starts"]["head"].as_u64() > Some(8));
}

#[test]
fn a_crash_of_head_is_a_cause_with_its_request() {
    let crashes = (r#"        return 422, {"error": "colour"}"#, "        os._exit(3)");
    let report = run(&notes(service(), &[crashes])).exits(1).json();
    assert_eq!(texts(&report["causes"], "kind"), ["error-changed"]);
    assert!(report["causes"][0]["reproducer"]["routes"][0]["body"].get("colour").is_some(), "{report:#}");
}

#[test]
fn logging_out_costs_no_start_and_the_seed_fixes_the_requests() {
    let repo = notes(with("explore", json!({"requests": 250, "exclude": ["POST /admin/*"]})), &[]);
    let report = run(&repo).exits(0).json();
    assert_eq!(report["services"][0]["starts"], json!({"base": 2, "head": 1}));
    assert_eq!(report["services"][0]["explored"]["operations"][0]["foundIn"][0], "contract");
    assert_eq!(
        report["coverage"]["missed"],
        json!([{"operation": "notes: POST /admin/wipe", "changed": false, "why": "`exclude` names it"}])
    );

    run(&repo).exits(0);
    let is_id = |segment: &str| segment.len() == 24;
    let requests = repo.outside("requests-head");
    let requests = Vec::from_iter(
        requests
            .lines()
            .map(|line| Vec::from_iter(line.split(['/', '?', '.']).filter(|it| !is_id(it))).join("/")),
    );
    assert_eq!(requests[..requests.len() / 2], requests[requests.len() / 2..]);
    assert!(requests.iter().all(|request| !request.contains("admin")));
}

#[test]
fn without_writes_only_the_login_is_one_and_require_counts_the_rest() {
    let repo = notes(service(), &[THIRD_PIN]);
    configure(
        &repo,
        json!({"services": [with("explore", json!({"requests": 60, "writes": false}))], "require": {"operations": "50%"}}),
    );
    let report = run(&repo).exits(1).says("2 of 7 operations got a success, and 50% must").json();
    assert_eq!((&report["verdict"], &report["causes"]), (&json!("not-checked"), &json!([])));
    assert!(
        repo.outside("requests-head").lines().all(|line| line.starts_with("GET ") || line == "POST /login")
    );
}

#[test]
fn a_user_who_does_not_get_in_is_never_a_pass() {
    let repo = notes(service(), &[]);
    Run::of(repo.command(&LAST_COMMIT).env("ADA_TOKEN", "expired-1")).exits(1).says("the user `ada` got 401");
    Run::of(&mut repo.command(&LAST_COMMIT)).exits(1).says("`ADA_TOKEN` is not set");
    run(&notes(service(), &[("b3n-passphrase", "another")]))
        .exits(1)
        .says("on head: the login of `ben` failed: POST /login answered 401");

    let generated = json!({"name": "notes", "command": "python3 notes.py", "openapi": "openapi.yaml"});
    run(&notes(generated, &[])).exits(1).says("got 401; give the service `users`");
}

#[test]
fn a_config_that_cannot_work_names_its_fix() {
    let repo = notes(service(), &[]);
    for (service, code, fix) in [
        (with("explore", json!({"request": 5})), 2, "requests"),
        (with("explore", json!({"requests": 1_000_000})), 2, "past the limit"),
        (with("explore", json!({"exclude": ["POST /amdin/*"]})), 1, "names no operation"),
        (with("rerun", json!(false)), 2, "remove its `rerun`"),
        (with("explore", json!({"rate": 0})), 2, "above 0"),
        (with("openapi", json!("notes.py")), 1, "contract cannot be used"),
        (with("users", json!([{"name": "ada"}])), 2, "needs `headers` or a `login`"),
        (with("routes", json!([{"path": "/notes", "as": "eve"}])), 2, "none of ada, ben, nobody"),
    ] {
        configure(&repo, json!({"services": [service]}));
        run(&repo).exits(code).says(fix);
    }
    configure(&repo, json!({"services": [service()], "require": {"operations": 0.8}}));
    run(&repo).exits(2).says("from 0% to 100%");
}

#[test]
fn a_patch_that_replaces_an_open_object_is_told_from_one_that_merges() {
    const SERVER: &str = r#"const all = new Map();
    require("http").createServer(async (request, reply) => {
        const sent = await require("stream/consumers").json(request).catch(() => ({}));
        all.set(request.url, {...all.get(request.url), ...sent});
        reply.writeHead(200, {"content-type": "application/json"}).end(JSON.stringify(all.get(request.url)));
    }).listen(process.env.PORT)"#;
    let body = json!({"content": {"application/json": {"schema": {"type": "object"}}}});
    let contract =
        json!({"openapi": "3.1.0", "paths": {"/settings/{section}": {"patch": {"requestBody": body}}}})
            .to_string();
    let service = json!({"name": "a", "command": "node a.js", "openapi": "api.json", "explore": {"requests": 80, "writes": true}, "rerun": 3});
    let head = SERVER.replace("...all.get(request.url), ", "");
    let repo = Repo::with(
        json!({"services": [service]}),
        &[("api.json", &contract, &contract), ("a.js", SERVER, &head)],
    );
    assert_eq!(repo.report(&[], 1)["causes"][0]["kind"], "removed");
}

#[test]
fn a_parameter_that_names_a_file_is_tried_with_a_hidden_one() {
    const SERVER: &str = r#"require("http").createServer((request, reply) => {
        reply.writeHead(request.url.split("/").pop()[0] === String.fromCharCode(46) ? 403 : 200).end();
    }).listen(process.env.PORT)"#;
    let name = json!({"name": "file", "in": "path", "required": true, "schema": {"type": "string"}});
    let contract =
        json!({"openapi": "3.1.0", "paths": {"/files/{file}": {"get": {"parameters": [name]}}}}).to_string();
    let service = json!({"name": "a", "command": "node a.js", "openapi": "api.json", "explore": {"requests": 40}, "rerun": 3});
    let repo = Repo::with(
        json!({"services": [service]}),
        &[("api.json", &contract, &contract), ("a.js", SERVER, &SERVER.replace("403", "200"))],
    );
    let cause = &repo.report(&[], 1)["causes"][0];
    assert_eq!(cause["summary"], "status: 403 → 200");
    assert!(cause["reproducer"]["routes"][0]["path"].as_str().unwrap().contains("/."));
}
