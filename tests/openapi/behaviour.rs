//! `compare --base-spec --head-spec`: replies against their contracts.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Response, Server};

const CONTRACT: &str = "openapi: 3.1.0
servers: [{url: /v1}]
paths:
  /idle: {get: {}}
  /unasked: {get: {}}
  /users/{id}:
    get:
      responses:
        404: {}
        200:
          content:
            application/json:
              schema:
                required: [id]
                properties:
                  id: {type: integer}
                  nick: {type: string}
";

/// The report for a route whose reply goes from a user to `reply`, while the contract goes to `contract`.
fn compare(reply: (u16, Value), contract: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("base.yaml", CONTRACT).write("head.yaml", contract);
    sandbox.write("routes.json", json!({"routes": [{"path": "/v1/users/1?full=1"}]}).to_string());
    for (out, (status, body)) in [("base.json", (200, json!({"id": 1, "nick": "ada"}))), ("head.json", reply)]
    {
        let server = Server::start(move |_| Response::json(body.clone()).status(status));
        sandbox
            .run(&["capture", "--config", "routes.json", "--out", out, "--base-url", &server.url])
            .exits(0);
    }
    let args = [
        "compare",
        "base.json",
        "head.json",
        "--base-spec",
        "base.yaml",
        "--head-spec",
        "head.yaml",
        "--json",
    ];
    sandbox.run(&args).exits(2).json()
}

/// Each cause as its summary and whether it is declared.
fn causes(reply: (u16, Value), contract: &str) -> Vec<String> {
    let report = compare(reply, contract);
    let line = |cause: &Value| format!("{} [{}]", cause["summary"].as_str().unwrap(), cause["declared"]);
    report["causes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_removed_field_is_declared_only_if_the_contract_drops_it() {
    let reply = || (200, json!({"id": 1}));
    assert_eq!(causes(reply(), CONTRACT), ["nick removed [false]"]);
    assert_eq!(causes(reply(), &CONTRACT.replace("nick: {type: string}", "")), ["nick removed [true]"]);
}

#[test]
fn a_new_type_violates_the_contract_until_that_follows() {
    let reply = || (200, json!({"id": "1", "nick": "ada"}));
    assert_eq!(
        causes(reply(), CONTRACT),
        ["id: number → string [false]", "id violates the contract: must be integer [null]"]
    );
    assert_eq!(causes(reply(), &CONTRACT.replace("integer", "string")), ["id: number → string [true]"]);
}

#[test]
fn an_unchanged_reply_can_violate_a_changed_contract() {
    let found = causes((200, json!({"id": 1, "nick": "ada"})), &CONTRACT.replace("[id]", "[id, mail]"));
    assert_eq!(found, ["body violates the contract: must have `mail` [null]"]);
}

#[test]
fn a_status_is_declared_only_if_the_contract_changes_to_it() {
    let reply = |status| (status, json!({"id": 1, "nick": "ada"}));
    assert_eq!(causes(reply(201), &CONTRACT.replace("200", "201")), ["status: 200 → 201 [true]"]);
    assert_eq!(causes(reply(404), CONTRACT), ["status: 200 → 404 [false]"]);
    assert_eq!(
        causes(reply(500), CONTRACT)[1],
        "status violates the contract: must be one of 404, 200 [null]"
    );
}

#[test]
fn coverage_lists_what_no_route_reached_with_changed_operations_first() {
    let contract = CONTRACT.replace("/unasked: {get: {", "/unasked: {get: {deprecated: true");
    let missed =
        json!([{"operation": "GET /unasked", "changed": true}, {"operation": "GET /idle", "changed": false}]);
    assert_eq!(
        compare((200, json!({"id": 2})), &contract)["coverage"],
        json!({"operations": 3, "missed": missed})
    );
    assert_eq!(compare((404, json!({})), CONTRACT)["coverage"]["missed"].as_array().unwrap().len(), 3);
}
