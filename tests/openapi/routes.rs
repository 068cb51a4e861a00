//! `init --openapi`: the config that it writes is captured as it is.

use serde_json::{Value, json};

use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox, fixture};

const SHOP: &str = r##"openapi: 3.1.0
servers: [{url: "https://api.example.test/v1"}]
security: [{key: []}]
paths:
  /teas/{teaId}:
    get: {}
    delete: {}
  /teas:
    get:
      parameters:
        - {name: shelf, in: query, required: true, example: "top row", schema: {type: string}}
        - {name: kinds, in: query, required: true, explode: false, schema: {type: array, minItems: 2, uniqueItems: true, items: {enum: [black, green]}}}
        - {name: X-Page, in: header, required: true, schema: {type: integer, minimum: 5}}
        - {name: optional, in: query, schema: {type: string}}
      responses:
        200: {content: {application/json: {schema: {properties: {data: {items: {$ref: "#/components/schemas/Tea"}}}}}}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Tea"}}}}
      responses:
        201: {content: {application/json: {schema: {$ref: "#/components/schemas/Tea"}}}}
  /events:
    get:
      responses: {200: {content: {text/event-stream: {}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  schemas:
    Tea:
      type: object
      required: [id, code, picked]
      properties:
        id: {type: integer, readOnly: true}
        code: {type: string, pattern: "^T-[0-9]{3}$"}
        picked: {type: string, format: date}
"##;

fn capture(sandbox: &Sandbox, server: &Server, variable: &str) {
    let args = [
        "capture",
        "--config",
        "behavior.json",
        "--out",
        "s.json",
        "--samples",
        "1",
        "--base-url",
        &server.url,
    ];
    Run::of(sandbox.command(&args).env(variable, "open-sesame")).exits(0);
}

fn asked(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| format!("{} {}", request.method, request.path)).collect()
}

fn shop() -> Server {
    Server::start(|request| {
        Response::json(if request.method == "POST" { json!({"id": 8}) } else { json!({"data": [{"id": 7}]}) })
    })
}

#[test]
fn reads_are_filled_chained_and_signed() {
    let (sandbox, server) = (Sandbox::new(), shop());
    sandbox
        .write("shop.yaml", SHOP)
        .run(&["init", "--openapi", "shop.yaml"])
        .exits(0)
        .says("API_KEY")
        .says("2 writes");
    let config: Value = serde_json::from_str(&sandbox.read("behavior.json")).unwrap();
    assert_eq!(config["baseUrl"], "http://localhost:8000");
    assert_eq!(config["routes"][1]["skip"], "it streams, and never ends");
    capture(&sandbox, &server, "API_KEY");
    assert_eq!(asked(&server), ["GET /v1/teas?shelf=top%20row&kinds=black,green", "GET /v1/teas/7"]);
    assert_eq!(
        ["x-api-key", "x-page"].map(|name| server.requests()[0].header(name).to_owned()),
        ["open-sesame", "5"]
    );
}

#[test]
fn writes_get_fitting_bodies_and_delete_what_they_made() {
    let (sandbox, server) = (Sandbox::new(), shop());
    sandbox.write("shop.yaml", SHOP).run(&["init", "--openapi", "shop.yaml", "--writes"]).exits(0);
    capture(&sandbox, &server, "API_KEY");
    assert_eq!(asked(&server)[1..], ["POST /v1/teas", "GET /v1/teas/7", "DELETE /v1/teas/8"]);
    assert_eq!(server.requests()[1].body, r#"{"code":"T-000","picked":"2024-01-31"}"#);
}

#[test]
fn a_contract_cannot_put_the_environment_into_a_request() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.yaml", SHOP.replace("type: integer, minimum: 5", "const: '{{env.HOME}}'"));
    sandbox.run(&["init", "--openapi", "shop.yaml"]).exits(0);
    assert!(!sandbox.read("behavior.json").contains("env.HOME"));
}

#[test]
fn every_read_of_a_generated_contract_is_reached() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| Response::json(json!([{"id": 3}]))));
    sandbox
        .run(&["init", "--openapi", &fixture("field/fastapi/head.openapi.json")])
        .exits(0)
        .says("11 routes");
    capture(&sandbox, &server, "API_TOKEN");
    assert_eq!(asked(&server)[9..], ["GET /products/3", "GET /orders/00000000-0000-4000-8000-000000000001"]);
    assert_eq!(server.requests()[10].header("authorization"), "Bearer open-sesame");
}

#[test]
fn a_swagger_list_is_joined_by_its_collection_format_in_every_place() {
    let list = |name: &str, place: &str, format: &str| {
        json!({"name": name, "in": place, "required": true, "type": "array", "items": {"type": "string"},
            "collectionFormat": format, "minItems": 2, "default": ["a", "b"]})
    };
    let parameters = [
        list("ids", "path", "pipes"),
        list("tags", "query", "tsv"),
        list("X-Sizes", "header", "ssv"),
        list("colours", "formData", "pipes"),
    ];
    let operation = json!({"consumes": ["multipart/form-data"], "parameters": parameters});
    let sandbox = Sandbox::new();
    sandbox
        .write("api.json", json!({"swagger": "2.0", "paths": {"/{ids}": {"post": operation}}}).to_string())
        .run(&["init", "--openapi", "api.json", "--writes"])
        .exits(0);
    let config: Value = serde_json::from_str(&sandbox.read("behavior.json")).unwrap();
    let route = &config["routes"][0];
    assert_eq!((&route["path"], &route["headers"]["X-Sizes"]), (&json!("/a%7Cb?tags=a%09b"), &json!("a b")));
    assert_eq!(route["multipart"], json!({"colours": "a|b"}));
}
