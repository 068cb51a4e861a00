//! The validator against the JSON Schema Test Suite, which lies beside the project.

use serde_json::{Value, json};

use super::{Fit, Validator};
use crate::Input;
use crate::contract::model::Direction;
use crate::contract::schema::Shapes;
use crate::contract::source::Files;
use crate::contract::{Spec, load};
use crate::document::Document;

/// Generators write an empty `enum` for values that they keep to themselves. A `$ref` into the middle of a schema
/// does not bind that schema's dynamic anchors.
const LENIENT: [&str; 2] =
    ["empty enum", "$dynamicRef avoids the root of each schema, but scopes are still registered"];

/// What the validator makes of each instance of one group, with what the suite says.
fn judge(version: &str, group: &Value) -> Vec<(Fit, bool)> {
    let schema =
        json!({"responses": {"200": {"content": {"application/json": {"schema": {"$ref": "schema.json"}}}}}});
    let main = json!({"openapi": version, "paths": {"/": {"get": schema}}}).to_string();
    let file = group["schema"].to_string();
    let spec = Spec::new(Input::new("main.json", main.as_bytes()))
        .file("schema.json", Input::new("schema.json", file.as_bytes()));
    let files = Files::parse(&spec).unwrap();
    let contract = load::load(&files).unwrap();
    let (shapes, root) =
        (Shapes::new(&contract.terms), contract.operations[0].responses[0].content[0].schema);
    let check = |test: &Value| {
        let document = Document::from_json(test["data"].to_string()).unwrap();
        let fit = Validator::new(&shapes, Direction::Response, 1_000).check(root, document.root());
        (fit, test["valid"] == true)
    };
    group["tests"].as_array().unwrap().iter().map(check).collect()
}

#[test]
#[ignore = "needs SAMEDIFF_SUITES"]
fn suites_no_valid_instance_is_a_violation() {
    let folder = std::env::var("SAMEDIFF_SUITES").unwrap();
    let (mut wrong, mut counts) = (Vec::new(), std::collections::BTreeMap::new());
    for (draft, version) in [("draft4", "3.0.3"), ("draft2020-12", "3.1.0")] {
        for entry in std::fs::read_dir(format!("{folder}/json-schema/tests/{draft}")).unwrap() {
            let path = entry.unwrap().path();
            // Remote schemas and dialects are never fetched.
            if path.is_dir() || ["refRemote.json", "vocabulary.json"].iter().any(|name| path.ends_with(name))
            {
                continue;
            }
            for group in serde_json::from_slice::<Vec<Value>>(&std::fs::read(&path).unwrap()).unwrap() {
                for (fit, is_valid) in judge(version, &group) {
                    *counts.entry((is_valid, fit)).or_insert(0) += 1;
                    let is_known = !is_valid && LENIENT.iter().any(|name| group["description"] == *name);
                    if fit == Fit::of(Some(!is_valid)) && !is_known {
                        wrong.push(format!("{draft}, valid {is_valid}: {}", group["description"]));
                    }
                }
            }
        }
    }
    println!("By (valid, answer): {counts:?}");
    assert!(wrong.is_empty(), "{wrong:#?}");
}
