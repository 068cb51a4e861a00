//! `samediff openapi`, `init --openapi`, and contracts against behaviour.

mod behaviour;
mod cases;
mod corpus;
mod edits;
mod inputs;
mod limits;
mod reports;
mod routes;

use samediff_core::document::Document;
use samediff_core::{FailOn, Format, Input, Options, Spec, compare_openapi};
use serde_json::{Value, json};

/// Reads JSON or YAML.
fn parse(name: &str, bytes: &[u8]) -> Value {
    serde_json::from_str(Document::read(Input::new(name, bytes)).unwrap().root().to_json().as_str()).unwrap()
}

/// The JSON report for two documents.
fn compare(base: &Value, head: &Value) -> Value {
    let [base, head] = [base, head].map(Value::to_string);
    let [base, head] = [("base.json", &base), ("head.json", &head)]
        .map(|(name, text)| Spec::new(Input::new(name, text.as_bytes())));
    let report = compare_openapi(&base, &head, FailOn::Breaking, &Options::default()).unwrap();
    serde_json::from_str(&report.render(Format::Json)).unwrap()
}

fn changes(report: &Value) -> Vec<&Value> {
    ["breakingChanges", "nonBreakingChanges"].iter().flat_map(|key| report[key].as_array().unwrap()).collect()
}

/// Worst first, with spaces between.
fn kinds(report: &Value) -> String {
    changes(report).iter().map(|change| change["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn reference(name: impl std::fmt::Display) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

/// A document in which `POST /a` takes the schema `S`.
fn taking(schemas: Value) -> Value {
    let body = json!({"content": {"application/json": {"schema": reference("S")}}});
    json!({"openapi": "3.1.0", "paths": {"/a": {"post": {"requestBody": body}}}, "components": {"schemas": schemas}})
}
