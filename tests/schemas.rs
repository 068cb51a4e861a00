//! The JSON Schemas are current, and real files pass them.

use std::fs;

use samediff_core::Input;
use samediff_core::document::Document;
use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

fn project_file(path: &str) -> String {
    fixture(&format!("../../{path}"))
}

pub fn read(path: &str) -> Value {
    let bytes = fs::read(path).unwrap();
    serde_json::from_str(Document::read(Input::new(path, &bytes)).unwrap().root().to_json().as_str()).unwrap()
}

/// Why `value` does not pass the schema of this kind of file.
pub fn faults(kind: &str, value: &Value) -> Vec<String> {
    let schema = read(&project_file(&format!("schemas/{kind}.schema.json")));
    jsonschema::validator_for(&schema).unwrap().iter_errors(value).map(|fault| fault.to_string()).collect()
}

#[test]
fn the_schemas_are_current() {
    for kind in ["config", "capture", "rules", "snapshot", "report"] {
        let stored = read(&project_file(&format!("schemas/{kind}.schema.json")));
        assert!(
            Sandbox::new().run(&["schema", kind]).json() == stored,
            "{kind} is stale; run scripts/schemas"
        );
    }
}

#[test]
fn real_files_pass() {
    for (kind, path) in [
        ("capture", "tests/fixtures/field/fastapi/behavior.json"),
        ("config", "examples/shop/samediff.yml"),
        ("snapshot", "tests/fixtures/behavior-diff/fastapi/before.json"),
        ("snapshot", "web/viewer/example/before.json"),
        ("snapshot", "tests/fixtures/pages/after.json"),
    ] {
        assert_eq!(faults(kind, &read(&project_file(path))), [""; 0], "{path}");
    }
}

#[test]
fn real_reports_pass() {
    for [verb, before, after] in [
        ["compare", "web/viewer/example/before.json", "web/viewer/example/after.json"],
        ["compare", "tests/fixtures/pages/before.json", "tests/fixtures/pages/after.json"],
        [
            "openapi",
            "tests/fixtures/field/fastapi/base.openapi.json",
            "tests/fixtures/field/fastapi/head.openapi.json",
        ],
        ["json", "web/viewer/example/before.json", "web/viewer/example/after.json"],
    ] {
        let mut report =
            Sandbox::new().run(&[verb, &project_file(before), &project_file(after), "--json"]).json();
        assert_eq!(faults("report", &report), [""; 0], "{verb}");
        report["causes"][0]["harm"] = "none".into();
        assert!(!faults("report", &report).is_empty());
    }
}

#[test]
fn a_value_of_the_wrong_type_does_not_pass() {
    let route = |render| json!({"baseUrl": "http://localhost", "routes": [{"path": "/", "render": render}]});
    assert!(faults("capture", &route(json!(true))).is_empty());
    assert!(!faults("capture", &route(json!({"screenshot": "yes"}))).is_empty());
    assert!(!faults("rules", &json!({"rules": [{"ignore": "$.a"}]})).is_empty());
    let service = |route| json!({"services": [{"name": "a", "command": "b", "routes": [route]}]});
    assert!(faults("config", &service(json!({"path": "/", "follow": false}))).is_empty());
    assert!(!faults("config", &service(json!({"path": "/", "follow": "no"}))).is_empty());
    assert!(!faults("config", &json!({"probes": [{"name": "no command"}]})).is_empty());
}
