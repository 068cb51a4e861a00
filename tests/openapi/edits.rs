//! No edit passes in silence, and each is one cause of the right kind.

use samediff_core::{FailOn, Format, Input, Options, Spec, compare_openapi};
use serde_json::{Value, json};

use super::{changes, compare, kinds, parse, taking};
use crate::support::{Sandbox, fixture};

/// The pointer of each value under `paths` and `components` that is no wording.
fn keywords(value: &Value, pointer: &str, found: &mut Vec<String>) {
    const WORDING: [&str; 8] =
        ["description", "summary", "title", "example", "examples", "tags", "scopes", "bearerFormat"];
    found.push(pointer.to_owned());
    let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
    for (key, inner) in members.chain(items) {
        if !WORDING.contains(&key.as_str()) || pointer.ends_with("/properties") {
            keywords(inner, &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), found);
        }
    }
}

#[test]
fn an_edit_to_any_one_keyword_of_a_real_contract_is_reported() {
    let (mut random, mut silent, mut tried) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
    for name in ["field/fastapi/head.openapi.json", "explore/openapi.yaml", "explore/boards.yaml"] {
        let base = parse(name, &std::fs::read(fixture(name)).unwrap());
        let mut pointers = Vec::new();
        ["/paths", "/components"]
            .iter()
            .for_each(|top| keywords(base.pointer(top).unwrap_or(&json!({})), top, &mut pointers));
        random.shuffle(&mut pointers);
        for pointer in pointers.iter().take(300) {
            let mut head = base.clone();
            let Some(value) = head.pointer_mut(pointer) else { continue };
            // The name of a path parameter is never sent.
            let is_unsent = pointer
                .rsplit_once('/')
                .and_then(|(owner, _)| base.pointer(owner))
                .is_some_and(|it| it["in"] == "path");
            match value {
                _ if is_unsent => continue,
                Value::Bool(flag) => *flag = !*flag,
                Value::Number(number) => {
                    *value = json!(number.as_f64().unwrap() + f64::from(random.u8(1..9)))
                }
                Value::String(text) => text.push(random.lowercase()),
                Value::Object(members)
                    if ["type", "responses", "content", "schema"]
                        .iter()
                        .any(|key| members.contains_key(*key)) =>
                {
                    members.insert("keywordOfALaterVersion".to_owned(), json!(random.u8(..)));
                }
                _ => continue,
            }
            let report = compare(&base, &head);
            tried += 1;
            silent.extend(
                (changes(&report).is_empty() && report["errors"] == json!([]))
                    .then(|| format!("{name}#{pointer}")),
            );
        }
    }
    assert!(silent.is_empty() && tried > 300, "of {tried}: {silent:#?}");
}

#[test]
fn an_extension_is_reviewed_if_it_may_alter_the_wire_and_else_named() {
    let with = |key: &str, value| taking(json!({"S": {"type": "string", key: value}}));
    let known =
        compare(&with("x-kubernetes-int-or-string", false), &with("x-kubernetes-int-or-string", true));
    assert_eq!(kinds(&known), "unmodelled-change");
    let unknown = compare(&with("x-go-pointer", false), &with("x-go-pointer", true));
    assert_eq!(kinds(&unknown), "");
    assert_eq!(unknown["notes"][0]["text"], "These extensions differ, and are not judged: x-go-pointer.");
}

fn generated(count: usize, id: &str, error: &Value) -> String {
    let operation = |number| json!({"get": {"operationId": format!("{id}{number}"), "responses": {"422": {"content": {"application/json": {"schema": error}}}}}});
    let paths: Value = (0..count).map(|number| (format!("/things{number}"), operation(number))).collect();
    json!({"openapi": "3.1.0", "paths": paths}).to_string()
}

#[test]
fn an_edit_that_is_repeated_inline_is_one_cause_and_a_rule_for_one_copy_still_holds() {
    let errors = [json!({"properties": {"detail": {"type": "string"}}}), json!({"properties": {}})];
    let sandbox = Sandbox::new();
    let report = |count, rules: Value, code| {
        sandbox
            .write("a.json", generated(count, "get", &errors[0]))
            .write("b.json", generated(count, "read", &errors[1]));
        sandbox.write("rules.json", json!({"rules": rules}).to_string());
        sandbox.run(&["openapi", "a.json", "b.json", "--json", "--rules", "rules.json"]).exits(code).json()
    };
    let accepting =
        |report: &Value| json!([{"accept": report["causes"][0]["fingerprint"], "reason": "meant"}]);
    let (one, many) = (report(1, json!([]), 2), report(30, json!([]), 2));
    assert_eq!(kinds(&many), "removed-response-field operation-id-changed");
    assert_eq!(many["causes"][0]["summary"], "response field detail: removed");
    assert_eq!(
        report(30, accepting(&one), 2)["breakingChanges"][0]["operations"].as_array().unwrap().len(),
        29
    );
    report(30, accepting(&many), 0);
    report(31, accepting(&many), 2);
}

#[test]
fn a_removal_that_was_announced_has_its_own_kind_and_keeps_its_fingerprint() {
    let removal = |mark: Value, now: i64| {
        let with = |mut thing: Value| {
            thing.as_object_mut().unwrap().extend(mark.as_object().unwrap().clone());
            thing
        };
        let reply = |properties| json!({"200": {"content": {"application/json": {"schema": {"properties": properties}}}}});
        let kept = json!({"parameters": [with(json!({"name": "q", "in": "query"}))], "responses": reply(json!({"a": with(json!({}))}))});
        let texts = [
            json!({"/gone": {"get": with(json!({}))}, "/kept": {"get": kept}}),
            json!({"/kept": {"get": {"responses": reply(json!({}))}}}),
        ]
        .map(|paths| json!({"openapi": "3.1.0", "paths": paths}).to_string());
        let [base, head] = texts.each_ref().map(|text| Spec::new(Input::new("api.json", text.as_bytes())));
        let report = compare_openapi(&base, &head, FailOn::Breaking, &Options::default().now(now)).unwrap();
        let report: Value = serde_json::from_str(&report.render(Format::Json)).unwrap();
        (kinds(&report), Vec::from_iter(changes(&report).iter().map(|it| it["fingerprint"].clone())))
    };
    const MAY_2030: i64 = 1_903_824_000_000;
    let (plain, fingerprints) = removal(json!({}), 0);
    assert_eq!(plain, "removed-path removed-response-field removed-request-parameter");
    for (mark, now, kind) in [
        (json!({"deprecated": true}), 0, "removed-deprecated"),
        (json!({"deprecated": true, "x-sunset": "2030-05-01"}), MAY_2030, "removed-deprecated"),
        (json!({"deprecated": true, "x-sunset": "2030-05-01"}), MAY_2030 - 1, "removed-before-sunset"),
        (json!({"deprecated": true, "x-sunset": "soon"}), MAY_2030, "removed-before-sunset"),
    ] {
        assert_eq!(removal(mark, now), ([kind; 3].join(" "), fingerprints.clone()));
    }
}
