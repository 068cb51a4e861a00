//! Exploring a real GraphQL server.

use serde_json::{Value, json};

use super::{Repo, causes, texts, with_edits};
use crate::support::fixture;

const FORGETS_THE_TITLE: (&str, &str) = (r#"book["title"] = title"#, "pass");

fn shelf(mut service: Value, edits: &[(&str, &str)]) -> Repo {
    let [code, schema] =
        ["py", "graphql"].map(|it| std::fs::read_to_string(fixture(&format!("explore/shelf.{it}"))).unwrap());
    service["name"] = json!("shelf");
    service["command"] = json!("python-with-frameworks shelf.py");
    service["explore"] = json!({"requests": 120});
    service["rerun"] = json!(3);
    let files = [("shelf.py", &*code, &*with_edits(&code, edits)), ("shelf.graphql", &schema, &schema)];
    Repo::with(json!({"services": [service]}), &files)
}

fn assert_finds_the_title(report: &Value) {
    let all = report["causes"].as_array().unwrap();
    let places = Vec::from_iter(all.iter().flat_map(|it| texts(&it["places"], "item")));
    assert!(places.iter().any(|it| it.contains("mutation renameBook")), "{places:?} {:?}", causes(report));
}

#[test]
fn a_change_to_a_mutation_is_found_by_introspection_or_from_a_file() {
    let by_route = json!({"routes": [{"method": "POST", "path": "/api/graphql", "body": {"query": "{ authors { id } }"}}]});
    let from_a_file = json!({"graphql": "shelf.graphql", "env": {"CLOSED": "1"}});
    for service in [json!({"graphql": "/graphql"}), from_a_file, by_route] {
        assert_finds_the_title(&shelf(service, &[FORGETS_THE_TITLE]).report(&[], 1));
    }
}

#[test]
fn equal_servers_pass_and_errors_without_data_are_refusals() {
    let report = shelf(json!({"graphql": "/graphql"}), &[("A GraphQL", "One GraphQL")]).report(&[], 0);
    let missed = &report["services"][0]["coverage"]["missed"];
    assert_eq!(texts(missed, "operation"), ["query broken"], "{report}");
    assert!(missed.to_string().contains("out of order"), "{missed}");
}

#[test]
fn a_schema_that_cannot_be_had_is_not_checked() {
    let fault = |service| shelf(service, &[FORGETS_THE_TITLE]).report(&[], 1)["services"][0].to_string();
    assert!(fault(json!({"graphql": "/graphql", "env": {"CLOSED": "1"}})).contains("allow introspection"));
    assert!(fault(json!({"graphql": "gone.graphql"})).contains("gone.graphql is missing"));
    assert!(fault(json!({"graphql": "shelf.py"})).contains("shelf.py: schema parse error"));
}
