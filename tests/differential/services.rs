//! Services that are started at both refs.

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, assert_notes, texts};
use crate::support::{Run, fixture};

/// `service` adds to the keys of a service named `api`. `settings` are base's and head's.
fn serving(service: Value, settings: [Value; 2], files: &[(&str, &str, &str)]) -> Repo {
    let mut keys = json!({"name": "api", "command": "python3 users.py", "ready": "/ready", "routes": [{"path": "/user"}]});
    keys.as_object_mut().unwrap().extend(service.as_object().unwrap().clone());
    let code = std::fs::read_to_string(fixture("differential/users.py")).unwrap();
    let [base, head] = settings.map(|settings| settings.to_string());
    Repo::with(
        json!({"services": [keys]}),
        &[&[("users.py", &*code, &*code), ("settings.json", &base, &head)], files].concat(),
    )
}

fn unchanged(service: Value) -> Repo {
    serving(service, [json!({}), json!({})], &[])
}

#[test]
fn a_change_is_found_beside_noise_and_no_secret_is_kept() {
    let routes = r#"{"baseUrl": "https://production.invalid", "headers": {"Authorization": "Bearer {{env.WORD}}"}, "routes": [{"path": "/user"}]}"#;
    let settings = [json!({"user": {"age": 36}}), json!({"user": {"age": "36"}})];
    let repo = serving(json!({"routes": "routes.json"}), settings, &[("routes.json", routes, routes)]);
    let report = Run::of(repo.command(&LAST_COMMIT).env("WORD", "hush-1234")).exits(1).json();
    let service = &report["services"][0];
    assert_eq!(
        [&service["name"], &service["status"], &service["result"]["changed"][0]["route"]],
        ["api", "changed", "GET /user"]
    );
    assert_eq!(texts(&report["causes"], "summary"), ["age: number → string"]);
    assert_eq!(
        (texts(&report["items"], "name"), &report["headline"]),
        (vec!["api: GET /user"], &json!("1 route changed"))
    );
    assert!(texts(&service["noise"], "path").contains(&"pid"));

    let folder = service["artifactsDirectory"].as_str().unwrap();
    assert!(repo.read(&format!("{folder}/head.log")).contains("asked by Bearer [secret:text]"));
    assert!(repo.read(&format!("{folder}/head.snapshot.json")).contains(&repo.git(&["rev-parse", "HEAD"])));
    repo.paste("grep -r hush .codedecay").exits(1);
    repo.assert_tidy();
}

#[test]
fn a_database_outside_the_worktree_needs_reset() {
    let routes = json!([{"path": "/ready"}, {"method": "POST", "path": "/users"}]);
    let leaky = unchanged(json!({"routes": routes})).report(&[], 1);
    assert_notes(&leaky, "POST /users: 201, then 409");
    assert_notes(&leaky, "`reset`");
    unchanged(json!({"routes": routes, "reset": "rm -f \"$OUTSIDE/users\""})).report(&[], 0);
}

#[test]
fn a_service_starts_again_only_for_evidence() {
    for (service, code, starts) in
        [(json!({"routes": [{"path": "/ready"}]}), 0, 2), (json!({}), 0, 4), (json!({"rerun": false}), 1, 2)]
    {
        let repo = unchanged(service);
        repo.report(&[], code);
        assert_eq!(repo.outside("pids").lines().count(), starts);
    }
}

#[test]
fn compare_reaches_the_verdict_of_the_run_from_its_artifacts() {
    let settings = [json!({"user": {"age": 36, "rank": 1}}), json!({"user": {"age": 37, "rank": 2}})];
    let repo = serving(json!({"rerun": 3}), settings, &[]);
    repo.write("rules.yml", "[{ignore: $.rank, reason: ranked live}]");
    let report = repo.report(&["--rules", "rules.yml"], 1);
    let service = &report["services"][0];
    assert_eq!(
        (&service["starts"], texts(&service["causes"], "summary")),
        (&json!({"base": 3, "head": 3}), vec!["age: 36 → 37"])
    );

    let folder = service["artifactsDirectory"].as_str().unwrap();
    let again = repo
        .paste(&format!("samediff compare --json {folder}/base.snapshot.json {folder}/head.snapshot.json"))
        .exits(2)
        .json();
    assert_eq!((&again["causes"], &again["noise"]), (&service["causes"], &service["noise"]));
}

#[test]
fn an_open_port_is_enough_and_the_command_may_go_to_the_background() {
    unchanged(json!({"ready": null, "command": "python3 users.py > log 2>&1 &"})).report(&[], 0);
}

#[test]
fn a_service_that_dies_or_is_never_ready_fails_with_the_end_of_its_log() {
    for (service, head, expected) in [
        (
            json!({"command": "echo no database; exit 3"}),
            json!({}),
            ["exited with code 3 before it was ready", "no database"],
        ),
        (
            json!({"timeoutMs": 6000}),
            json!({"ready": 503}),
            ["on head: it was not ready after 6000ms", "asked by"],
        ),
        (
            json!({}),
            json!({"crash": "/user"}),
            ["on head: it exited with code 7 while its routes were asked", "out of memory"],
        ),
        (json!({"reset": "echo locked; false"}), json!({}), ["`reset` exited with code 1", "locked"]),
    ] {
        let report = serving(service, [json!({}), head], &[]).report(&[], 1);
        let error = report["services"][0]["error"].as_str().unwrap();
        assert!(expected.iter().all(|text| error.contains(text)), "{error}");
        // Each side's fault stands by itself, and not inside the other's log.
        let reasons =
            Vec::from_iter(texts(&report["items"], "reason").into_iter().flat_map(|it| it.split("\n\n")));
        assert!(reasons.iter().all(|reason| !reason.contains("\non head: ")), "{reasons:?}");
        assert!(report["summary"]["status"] == "failed" && reasons.join("\n").starts_with(error));
    }
}

/// A contract for `/user`, whose reply has these required fields.
fn contract(fields: &[&str]) -> String {
    let properties: serde_json::Map<_, _> =
        fields.iter().map(|field| ((*field).to_owned(), json!({"type": "integer"}))).collect();
    let schema = json!({"type": "object", "required": fields, "properties": properties});
    let responses =
        json!({"200": {"description": "A user", "content": {"application/json": {"schema": schema}}}});
    let paths =
        json!({"/user": {"get": {"responses": responses}}, "/users": {"post": {"responses": responses}}});
    json!({"openapi": "3.1.0", "info": {"title": "Users", "version": "1"}, "paths": paths}).to_string()
}

#[test]
fn a_served_contract_is_compared() {
    let files = [("openapi.json", &*contract(&["age"]), &*contract(&[]))];
    let repo = serving(json!({"openapi": "/openapi.json"}), [json!({}), json!({})], &files);
    let report = repo.report(&[], 1);
    let contract = &report["apiContracts"][0];
    assert_eq!([&contract["id"], &contract["status"]], ["openapi:api:/openapi.json", "changed"]);
    assert_eq!(texts(&contract["breakingChanges"], "kind"), ["removed-response-field"; 2]);
    let location = &contract["breakingChanges"][0]["location"];
    let saved = repo.read(location["file"].as_str().unwrap());
    assert!(saved.lines().nth(location["line"].as_u64().unwrap() as usize - 1).unwrap().contains("age"));
}

#[test]
fn the_port_in_a_served_contract_is_no_change() {
    let contract = json!({"openapi": "3.1.0", "servers": [{"url": "http://localhost:OWN"}], "paths": {"/ready": {"get": {}}}}).to_string();
    let service = json!({"openapi": "/openapi.json", "routes": [{"path": "/ready"}], "reset": "sed s/OWN/$PORT/ template > openapi.json"});
    let report =
        serving(service, [json!({}), json!({})], &[("template", &contract, &contract)]).report(&[], 0);
    assert_eq!(
        (&report["headline"], &report["causes"]),
        (&json!("1 route same; 1 contract same"), &json!([]))
    );
}

#[test]
fn a_contract_supplies_the_routes_and_says_which_changes_are_declared() {
    let contract = |properties: Value| {
        let reply = json!({"content": {"application/json": {"schema": {"properties": properties}}}});
        json!({"openapi": "3.1.0", "paths": {"/user": {"get": {"responses": {"200": reply}}}}}).to_string()
    };
    let base = contract(json!({"age": {"type": "integer"}}));
    for (head, declared) in [(base.clone(), false), (contract(json!({})), true)] {
        let settings = [json!({"user": {"age": 36}}), json!({})];
        let repo = serving(
            json!({"routes": null, "openapi": "/openapi.json"}),
            settings,
            &[("openapi.json", &base, &head)],
        );
        let report = Run::of(&mut repo.command(&LAST_COMMIT)).exits(1).json();
        let causes = &report["services"][0]["causes"];
        assert_eq!(
            (texts(causes, "summary"), &causes[0]["declared"]),
            (vec!["age removed"], &json!(declared))
        );
        assert_eq!(report["coverage"], json!({"operations": 1, "missed": []}));
    }
}
