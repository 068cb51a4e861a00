//! Specs built to overflow the stack or to take for ever. Each hides a real break, or is refused by name.

use serde_json::{Value, json};

use super::{kinds, reference, taking};
use crate::support::{Run, Sandbox};

/// `S` leads through `length` schemas, each made by `link` from a reference to the next, to `end`.
fn chain(length: usize, link: impl Fn(Value) -> Value, end: Value) -> Value {
    let links = (0..length).map(|index| (format!("S{index}"), link(reference(format!("S{}", index + 1)))));
    taking(links.chain([("S".to_owned(), reference("S0")), (format!("S{length}"), end)]).collect())
}

fn run(base: impl ToString, head: impl ToString) -> Run {
    Sandbox::new()
        .write("base", base.to_string())
        .write("head", head.to_string())
        .run(&["openapi", "base", "head", "--json"])
}

#[track_caller]
fn finds_the_break_at_the_end(length: usize, link: impl Fn(Value) -> Value) {
    let [base, head] = [9, 3].map(|most| chain(length, &link, json!({"type": "string", "maxLength": most})));
    assert_eq!(kinds(&run(base, head).exits(2).json()), "request-constraint-narrowed");
}

#[test]
fn chains_of_20_000_schemas() {
    finds_the_break_at_the_end(20_000, |next| next);
    finds_the_break_at_the_end(20_000, |next| json!({"allOf": [next]}));
    finds_the_break_at_the_end(20_000, |next| json!({"oneOf": [next]}));
    finds_the_break_at_the_end(
        20_000,
        |next| json!({"type": "object", "required": ["a"], "properties": {"a": next}}),
    );
}

#[test]
fn all_of_doubling_40_times() {
    finds_the_break_at_the_end(40, |next| json!({"allOf": [next, next]}));
}

#[test]
fn a_schema_at_the_end_of_2_to_the_60_paths() {
    finds_the_break_at_the_end(
        60,
        |next| json!({"type": "object", "required": ["a", "b"], "properties": {"a": next, "b": next}}),
    );
    finds_the_break_at_the_end(60, |next| json!({"anyOf": [next, next]}));
}

#[test]
fn schemas_that_contain_themselves() {
    let [base, head] = [9, 3].map(|most| {
        taking(json!({"S": {"maxLength": most, "allOf": [reference("S")], "anyOf": [reference("S")]}}))
    });
    assert_eq!(kinds(&run(base, head).exits(2).json()), "request-constraint-narrowed");
}

#[test]
fn unions_that_multiply_past_the_limit_are_not_checked() {
    let [base, head] = ["a", "b"].map(|name| {
        let either = |index| json!({"anyOf": [{"required": [format!("{name}{index}")]}, {"required": [format!("c{index}")]}]});
        taking(json!({"S": {"allOf": (0..40).map(either).collect::<Vec<_>>()}}))
    });
    run(base, head).exits(1).says("past the limit of 10000 alternatives");
}

#[test]
fn huge_numbers_are_compared_without_being_expanded() {
    let with = |number: &str| {
        taking(json!({"S": {"type": "integer", "maximum": 7, "multipleOf": 3}}))
            .to_string()
            .replace('7', number)
    };
    assert_eq!(
        kinds(&run(with("1e999999999"), with("1e999999998")).exits(2).json()),
        "request-constraint-narrowed"
    );
    assert_eq!(kinds(&run(with("1e999999999"), with("10e999999998")).exits(0).json()), "");
}

#[test]
fn an_alias_bomb_and_deep_brackets_are_refused() {
    let levels = (1..40).map(|level| format!("x-{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let bomb = format!("openapi: 3.0.3\npaths: {{}}\nx-0: &a0 [a]\n{}", levels.collect::<String>());
    run(&bomb, &bomb).exits(1).says("aliases expand past the limit");
    for start in [r#"{"openapi": "3.0.3", "paths": "#, "openapi: 3.0.3\npaths: "] {
        let deep = format!("{start}{}", "[".repeat(200_000));
        run(&deep, &deep).exits(1).says("nesting is deeper than the limit");
    }
}

#[test]
fn server_variables_are_compared_to_the_last_choice_or_not_checked() {
    let with = |regions: usize| {
        let choices = |count: usize| json!({"default": "0", "enum": Vec::from_iter((0..count).map(|at| at.to_string()))});
        let variables = json!({"region": choices(regions), "zone": choices(30)});
        let mut document = taking(json!({"S": {}}));
        document["servers"] =
            json!([{"url": "https://{zone}.{region}.example.test", "variables": variables}]);
        document
    };
    assert_eq!(kinds(&run(with(30), with(29)).exits(0).json()), "server-changed");
    assert_eq!(kinds(&run(with(30), with(40)).exits(1).says("past the limit of 1000 URLs").json()), "");
}

#[test]
fn each_of_5_000_changes_on_one_cycle_is_reported() {
    let cycle = |most: u32| {
        let link =
            |next| json!({"properties": {"next": next, "name": {"type": "string", "maxLength": most}}});
        chain(5_000, link, reference("S0"))
    };
    let report = run(cycle(9), cycle(3)).exits(2).json();
    assert_eq!((report["breakingChanges"].as_array().unwrap().len(), &report["errors"]), (5_000, &json!([])));
    assert_eq!(report["causes"][2]["places"][0]["path"], "request body: next.next.name");
}
