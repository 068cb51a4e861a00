//! Laws that the JSON diff keeps for any two documents.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use samediff_core::{Format, Input, Options, compare_json};
use serde_json::{Value, json};

/// Few distinct values, so that repeats, keys and near misses are common.
fn value() -> impl Strategy<Value = Value> {
    let words = prop::sample::select(vec!["tea", "jam", "tea jam", "a 1", "a 2", ""]);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..6).prop_map(Value::from),
        words.prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 40, 7, |inner| {
        let key = prop::sample::select(vec!["id", "name", "a.b", "x[0]", "~/", "", "0"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..7).prop_map(Value::from),
            prop::collection::btree_map(key, inner, 0..4).prop_map(|members| json!(members)),
        ]
    })
}

/// Two arrays that draw their items from one small stock.
fn related() -> impl Strategy<Value = (Value, Value)> {
    let record = (0..8, value()).prop_map(|(id, more)| json!({"id": id, "more": more}));
    let stock = prop_oneof![prop::collection::vec(value(), 8), prop::collection::vec(record, 8)];
    let pick = |stock: &Vec<Value>| {
        prop::sample::subsequence(stock.clone(), 0..8).prop_shuffle().prop_map(Value::from)
    };
    stock.prop_flat_map(move |stock| (pick(&stock), pick(&stock)))
}

/// Every place of every cause, with the cause's kind.
fn findings(before: &Value, after: &Value) -> Vec<Value> {
    let [before, after] = [before, after].map(Value::to_string);
    let inputs = [&before, &after].map(|text| Input::new("doc.json", text.as_bytes()));
    let report = compare_json(inputs[0], inputs[1], &Options::default().all(true)).unwrap();
    let report: Value = report.render(Format::Json).parse().unwrap();
    let mut places = Vec::new();
    for cause in report["causes"].as_array().unwrap() {
        for place in cause["places"].as_array().unwrap() {
            places.push(place.clone());
            places.last_mut().unwrap()["kind"] = cause["kind"].clone();
        }
    }
    places
}

/// What each finding says, keyed by its pointers. With `swapped`, as the other direction should say it.
fn statements(findings: &[Value], swapped: bool) -> BTreeMap<String, Value> {
    let statement = |finding: &Value| {
        let mut pointers = [finding.get("pointer"), finding.get("afterPointer").or(finding.get("pointer"))];
        let mut values = [finding.get("before"), finding.get("after")];
        let mut moves: Vec<[usize; 2]> = serde_json::from_value(finding["moves"].clone()).unwrap_or_default();
        (0..2).filter(|&side| values[side].is_none()).for_each(|side| pointers[side] = None);
        if swapped {
            pointers.reverse();
            values.reverse();
            moves.iter_mut().for_each(|pair| pair.reverse());
            moves.sort_unstable();
        }
        (json!(pointers).to_string(), if moves.is_empty() { json!(values) } else { json!(moves) })
    };
    findings.iter().map(statement).collect()
}

/// The value at `from` in before, as the findings say that it is at `to` in after.
fn apply(old: &Value, from: &str, to: &str, findings: &[Value]) -> Value {
    let step = |pointer: &str, key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
    let at = |pointer: &str, kinds: &[&str]| {
        findings.iter().find(|it| it["pointer"] == pointer && kinds.contains(&it["kind"].as_str().unwrap()))
    };
    let additions = findings.iter().filter(|it| it.get("before").is_none()).filter_map(|it| {
        let (parent, key) = it["pointer"].as_str()?.rsplit_once('/')?;
        (parent == to).then(|| (key.replace("~1", "/").replace("~0", "~"), it["after"].clone()))
    });
    let is_kept = |key: &str| at(&step(from, key), &["removed", "item-removed"]).is_none();
    match (at(from, &["value-changed", "type-changed", "format-changed"]), old) {
        (Some(finding), _) => finding["after"].clone(),
        (None, Value::Object(members)) => {
            let kept = members.iter().filter(|(key, _)| is_kept(key));
            kept.map(|(key, value)| (key.clone(), apply(value, &step(from, key), &step(to, key), findings)))
                .chain(additions)
                .collect()
        }
        (None, Value::Array(items)) => {
            let moves = at(from, &["order-changed"]).map_or(json!([]), |finding| finding["moves"].clone());
            let moves: BTreeMap<usize, usize> =
                serde_json::from_value::<Vec<_>>(moves).unwrap().into_iter().collect();
            let mut placed: BTreeMap<usize, Value> =
                additions.map(|(index, value)| (index.parse().unwrap(), value)).collect();
            for i in (0..items.len()).filter(|i| is_kept(&i.to_string())) {
                let free = |j: &usize| !placed.contains_key(j) && !moves.values().any(|taken| taken == j);
                let j = moves.get(&i).copied().or_else(|| (0..=usize::MAX).find(free)).unwrap();
                placed.insert(j, apply(&items[i], &format!("{from}/{i}"), &format!("{to}/{j}"), findings));
            }
            placed.into_values().collect()
        }
        (None, _) => old.clone(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_document_against_itself_is_empty(document in value()) {
        prop_assert!(findings(&document, &document).is_empty());
    }

    #[test]
    fn swapping_the_sides_inverts_the_findings((a, b) in prop_oneof![(value(), value()), related()]) {
        prop_assert_eq!(statements(&findings(&a, &b), true), statements(&findings(&b, &a), false));
    }

    #[test]
    fn applying_the_findings_to_one_side_gives_the_other((a, b) in prop_oneof![(value(), value()), related()]) {
        prop_assert_eq!(apply(&a, "", "", &findings(&a, &b)), b);
    }
}
