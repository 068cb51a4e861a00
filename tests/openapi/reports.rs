//! What a report says of a change: its reach, place, fingerprint and witness.

use serde_json::{Value, json};

use super::{changes, kinds};
use crate::support::Sandbox;

const PETS: &str = "openapi: 3.0.3
paths:
  /pets:
    get:
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Pet'}}}}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}
  /health: {get: {}}
components:
  schemas:
    Pet:
      type: object
      required: [id]
      properties:
        id: {type: integer}
        name:
          type: string
          maxLength: 8
          default: Rex
";

fn run(head: &str, flags: &[&str]) -> (i32, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("base.yaml", PETS).write("head.yaml", head);
    let run = sandbox.run(&[&["openapi", "base.yaml", "head.yaml", "--json"], flags].concat());
    (run.code, run.json())
}

#[test]
fn one_edit_is_one_finding_with_all_that_it_reaches() {
    let (code, report) = run(&PETS.replace("maxLength: 8", "maxLength: 2"), &[]);
    let [change] = changes(&report)[..] else { panic!("{report}") };
    assert_eq!((code, &change["kind"]), (2, &json!("request-constraint-narrowed")));
    assert_eq!(change["operations"], json!(["POST /pets", "GET /pets"]));
    assert_eq!(change["location"], json!({"file": "head.yaml", "line": 19, "side": "after"}));
    assert_eq!(change["witness"], json!({"name": "aaa", "id": 1}));
    assert_eq!(report["causes"][0]["summary"], "Pet.name: maxLength 8 → 2");
    let verdicts: Vec<_> = report["items"].as_array().unwrap().iter().map(|item| &item["verdict"]).collect();
    assert_eq!(verdicts, ["changed", "changed", "same"]);
}

#[test]
fn a_fingerprint_survives_other_edits_and_accepts_only_its_own_values() {
    let fingerprint =
        |head: &str| run(head, &[]).1["breakingChanges"][0]["fingerprint"].as_str().unwrap().to_owned();
    let head = PETS.replace("maxLength: 8", "maxLength: 2");
    let accepted = fingerprint(&head);
    assert_eq!(accepted, fingerprint(&head.replace("paths:", "# moved down\npaths:\n  /new: {get: {}}")));

    let rules = Sandbox::new();
    let file =
        rules.write("rules.yml", format!("- {{accept: '{accepted}', reason: agreed}}")).path("rules.yml");
    let flags = ["--rules", file.to_str().unwrap()];
    let (code, report) = run(&head, &flags);
    assert_eq!((code, kinds(&report).as_str()), (0, ""));
    assert_eq!(report["accepted"][0]["acceptedBecause"], "agreed");
    let (code, report) = run(&PETS.replace("maxLength: 8", "maxLength: 3"), &flags);
    assert_eq!((code, &report["notes"][0]["kind"]), (2, &json!("unused-rule")));
}

#[test]
fn fail_on_sets_the_mildest_change_that_fails() {
    let (review, safe) = (PETS.replace("Rex", "Tom"), PETS.replace("/health: {", "/health: {put: {}, "));
    for (head, codes) in [(PETS, [0, 0, 0]), (&safe, [0, 0, 2]), (&review, [0, 2, 2])] {
        assert_eq!(["breaking", "review", "any"].map(|level| run(head, &["--fail-on", level]).0), codes);
    }
    assert_eq!(run(&review, &[]).1["nonBreakingChanges"][0]["needsReview"], true);
}
