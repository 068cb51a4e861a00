//! Pairs of contracts with their expected findings. A new rule needs one row in a fixture.

use std::fs;

use serde_json::{Value, json};

use super::{compare, kinds, parse, taking};
use crate::support::{Sandbox, fixture};

fn table(name: &str) -> serde_json::Map<String, Value> {
    parse(name, &fs::read(fixture(&format!("openapi/{name}"))).unwrap()).as_object().unwrap().clone()
}

#[test]
fn every_folder_gives_its_expected_verdict() {
    let folders: Vec<_> =
        fs::read_dir(fixture("openapi/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() >= 85);
    for folder in folders {
        let expected: Value = serde_json::from_slice(&fs::read(folder.join("expect.json")).unwrap()).unwrap();
        let file = |side| {
            ["json", "yaml"]
                .map(|ending| folder.join(format!("{side}.{ending}")))
                .into_iter()
                .find(|path| path.exists())
        };
        let [base, head] = ["base", "head"].map(|side| file(side).unwrap().display().to_string());
        let run = Sandbox::new().run(&["openapi", &base, &head, "--json"]);
        let report = run.exits(if expected["breaking"] == true { 2 } else { 0 }).json();
        assert_eq!(kinds(&report).is_empty(), expected["silent"] == true, "{base}");
        let messages = report["breakingChanges"].to_string().to_lowercase();
        for mention in expected["mentions"].as_array().unwrap() {
            assert!(
                messages.contains(&mention.as_str().unwrap().to_lowercase()),
                "{base}: no {mention} in {messages}"
            );
        }
    }
}

/// A document that uses a case's schema in a request, or else in a response.
fn using(schema: &Value, in_request: bool) -> Value {
    let text = schema.to_string().replace(r#""$ref":""#, r##""$ref":"#/components/schemas/"##);
    let schema: Value = serde_json::from_str(&text.replace("#/components/schemas/#", "#")).unwrap();
    let mut document = taking(schema.get("x-with").cloned().unwrap_or(json!({})));
    document["openapi"] = schema.get("x-version").cloned().unwrap_or(json!("3.1.0"));
    document["components"]["schemas"]["S"] = schema;
    if !in_request {
        let operation = &mut document["paths"]["/a"]["post"];
        *operation = json!({"responses": {"200": operation["requestBody"]}});
    }
    document
}

fn whole(case: &Value) -> Value {
    let mut document = case.clone();
    if let Some(operation) = document.as_object_mut().unwrap().remove("op") {
        document["paths"] = json!({"/a": {"post": operation}});
    }
    if case.get("swagger").or(case.get("openapi")).is_none() {
        document["openapi"] = json!("3.1.0");
    }
    document
}

/// What is wrong with one case. A silent case that `is_symmetric` must be silent when it is undone too.
fn faults(name: &str, [base, head]: [Value; 2], expected: &Value, is_symmetric: bool) -> Vec<String> {
    let reports =
        [Some(compare(&base, &head)), (expected == "" && is_symmetric).then(|| compare(&head, &base))];
    let wrong = reports
        .into_iter()
        .flatten()
        .filter(|report| *expected != kinds(report) || report["errors"] != json!([]));
    wrong
        .map(|report| {
            format!("{name}: expected {expected}, found \"{}\" {}", kinds(&report), report["errors"])
        })
        .collect()
}

#[test]
fn every_schema_case_gives_its_kinds_in_both_directions() {
    let mut all = Vec::new();
    for (name, case) in table("schemas.yaml") {
        for (in_request, expected) in [(true, &case[2]), (false, &case[3])] {
            all.extend(faults(
                &name,
                [0, 1].map(|side| using(&case[side], in_request)),
                expected,
                case[2] == case[3],
            ));
        }
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn every_document_case_gives_its_kinds() {
    let cases = table("documents.yaml");
    let all: Vec<_> = cases
        .iter()
        .flat_map(|(name, case)| {
            faults(name, [0, 1].map(|side| whole(&case[side])), &case[2], !name.starts_with("server added"))
        })
        .collect();
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn every_documented_kind_has_a_case() {
    let tables = ["schemas.yaml", "documents.yaml"]
        .map(|name| fs::read_to_string(fixture(&format!("openapi/{name}"))).unwrap())
        .concat();
    let words: Vec<_> = tables.split(|c: char| !c.is_ascii_alphabetic() && c != '-').collect();
    let page = fs::read_to_string(fixture("../../docs/contract-kinds.md")).unwrap();
    let listed = page
        .split("`:")
        .filter_map(|before| before.rsplit_once("| `"))
        .map(|(_, kind)| kind)
        .filter(|kind| !kind.contains('\n'));
    let missing: Vec<_> = listed.filter(|kind| !words.contains(kind)).collect();
    assert_eq!(missing, [""; 0]);
}
