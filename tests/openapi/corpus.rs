//! Large public specs. `SAMEDIFF_CORPUS` names a folder of `NAME/base.*` and `NAME/head.*`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::{changes, compare, parse};
use crate::support::Sandbox;

const NAMES: [&str; 6] = ["discord", "twilio", "openai", "kubernetes", "stripe", "github"];

fn file(name: &str, side: &str) -> String {
    let folder = PathBuf::from(std::env::var_os("SAMEDIFF_CORPUS").expect("set SAMEDIFF_CORPUS")).join(name);
    let candidates = ["json", "yaml"].map(|ending| folder.join(format!("{side}.{ending}")));
    candidates.iter().find(|path| path.exists()).unwrap().display().to_string()
}

fn read(name: &str, side: &str) -> Value {
    let path = file(name, side);
    parse(&path, &std::fs::read(&path).unwrap())
}

fn schemas_at(spec: &Value) -> &'static str {
    if spec.get("swagger").is_some() { "/definitions" } else { "/components/schemas" }
}

/// Reorders every map and every union, and renames every schema.
fn refactored(value: &Value, spec: &Value) -> Value {
    let prefix = format!("#{}/", schemas_at(spec));
    match value {
        Value::String(text) => {
            text.strip_prefix(&prefix).map_or(value.clone(), |name| json!(format!("{prefix}New{name}")))
        }
        Value::Array(items) => items.iter().map(|item| refactored(item, spec)).collect(),
        Value::Object(members) => {
            let mut members = members.clone();
            add_mapping(&mut members, spec);
            let mut shuffled: Vec<_> =
                members.iter().map(|(key, member)| (key.clone(), refactored(member, spec))).collect();
            shuffled.sort_by_cached_key(|(key, _)| samediff_core::input::sha256_hex(key.as_bytes()));
            let unions = shuffled
                .iter_mut()
                .filter(|(key, _)| ["oneOf", "anyOf", "enum", "required"].contains(&key.as_str()));
            unions.filter_map(|(_, list)| list.as_array_mut()).for_each(|list| list.reverse());
            Value::Object(shuffled.into_iter().collect())
        }
        _ => value.clone(),
    }
}

/// Keeps on the wire the names of the branches that have no tag of their own.
fn add_mapping(schema: &mut Map<String, Value>, spec: &Value) {
    let discriminator = schema.get("discriminator").filter(|one| one.get("mapping").is_none());
    let Some(property) = discriminator.and_then(|one| one["propertyName"].as_str()) else { return };
    let branches = ["oneOf", "anyOf"].iter().filter_map(|key| schema.get(*key)?.as_array()).flatten();
    let untagged = branches
        .filter_map(|branch| branch["$ref"].as_str())
        .filter(|target| !has_tag(spec.pointer(&target[1..]).unwrap(), property, spec));
    let mapping: Map<_, _> =
        untagged.map(|target| (target.rsplit('/').next().unwrap().to_owned(), json!(target))).collect();
    schema["discriminator"]["mapping"] = mapping.into();
}

fn has_tag(schema: &Value, property: &str, spec: &Value) -> bool {
    let parts = ["allOf", "oneOf", "anyOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    let mut parts = parts.chain(schema["$ref"].as_str().and_then(|target| spec.pointer(&target[1..])));
    let is_own = match property {
        "" => schema.get("enum").or(schema.get("const")).is_some(),
        _ => schema["properties"].get(property).is_some_and(|tag| has_tag(tag, "", spec)),
    };
    is_own || parts.any(|part| has_tag(part, property, spec))
}

fn renamed_copy(spec: &Value) -> Value {
    let mut copy = refactored(spec, spec);
    let schemas = copy.pointer_mut(schemas_at(spec)).unwrap();
    *schemas = schemas
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, schema)| (format!("New{name}"), schema.clone()))
        .collect();
    copy
}

/// The object schemas with the most references to them, each with its last property.
fn shared_properties(spec: &Value) -> Vec<(String, String)> {
    let (text, prefix) = (spec["paths"].to_string(), format!("\"#{}/", schemas_at(spec)));
    let mut counts = BTreeMap::<&str, usize>::new();
    text.split(&prefix)
        .skip(1)
        .for_each(|rest| *counts.entry(rest.split('"').next().unwrap()).or_default() += 1);
    let mut names: Vec<_> = counts.into_iter().collect();
    names.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let with_property = names.into_iter().filter_map(|(name, _)| {
        let schema = &spec.pointer(schemas_at(spec))?[name];
        Some((name.to_owned(), schema["properties"].as_object()?.keys().next_back()?.clone()))
    });
    with_property.take(2).collect()
}

#[test]
#[ignore = "needs SAMEDIFF_CORPUS"]
fn corpus_refactors_are_silent_and_one_removal_is_one_cause() {
    for (name, side) in NAMES.into_iter().flat_map(|name| [(name, "base"), (name, "head")]) {
        let path = file(name, side);
        Sandbox::new().run(&["openapi", &path, &path, "--fail-on", "any"]).exits(0);
        let spec = read(name, side);
        let copy = renamed_copy(&spec);
        let report = compare(&spec, &copy);
        assert_eq!((&report["causes"], &report["errors"]), (&json!([]), &json!([])), "{path}");
        for (schema, property) in shared_properties(&spec).into_iter().filter(|_| side == "head") {
            let mut edited = copy.clone();
            let target = &mut edited.pointer_mut(schemas_at(&spec)).unwrap()[format!("New{schema}")];
            target["properties"].as_object_mut().unwrap().remove(&property);
            target
                .get_mut("required")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|all| all.retain(|one| *one != property));
            let report = compare(&spec, &edited);
            let summaries: Vec<_> =
                report["causes"].as_array().unwrap().iter().map(|cause| &cause["summary"]).collect();
            assert_eq!(summaries, [&format!("{schema}.{property}: removed")], "{path}");
        }
    }
}

#[test]
#[ignore = "needs SAMEDIFF_CORPUS"]
fn corpus_stripe_gives_a_few_findings_and_no_break() {
    let report = Sandbox::new()
        .run(&["openapi", &file("stripe", "base"), &file("stripe", "head"), "--json"])
        .exits(0)
        .json();
    assert!((1..=20).contains(&changes(&report).len()));
}

#[test]
#[ignore = "needs SAMEDIFF_CORPUS"]
fn corpus_reads_are_listed_by_init() {
    for name in NAMES {
        let spec = read(name, "head");
        let items = spec["paths"].as_object().unwrap().values();
        let reads = items
            .flat_map(|item| ["get", "head", "options"].map(|method| item.get(method)))
            .flatten()
            .count();
        let sandbox = Sandbox::new();
        sandbox.run(&["init", "--openapi", &file(name, "head"), "--out", "routes.json"]).exits(0);
        let config: Value = serde_json::from_str(&sandbox.read("routes.json")).unwrap();
        let routes = config["routes"].as_array().unwrap();
        let is_usable =
            |route: &&Value| route["skip"].as_str().is_none_or(|reason| reason.contains("streams"));
        assert_eq!(routes.len(), reads, "{name}");
        assert!(routes.iter().filter(is_usable).count() * 100 >= reads * 95, "{name}");
    }
}
