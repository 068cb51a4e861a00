//! `json`: any two documents.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Run, Sandbox};

fn compare(before: &str, after: &str, flags: &[&str]) -> Run {
    Sandbox::new().write("a", before).write("b", after).run(&[&["json", "a", "b"], flags].concat())
}

fn summaries(before: &str, after: &str) -> Vec<String> {
    compare(before, after, &["--json"]).exits(2).summaries()
}

#[test]
fn yaml_and_json_compare_by_exact_value() {
    compare(
        r#"{"a": 1.0, "b": [1e2, "no"], "c": 1e999999999}"#,
        "b: [100, no]\nc: 10e999999998\na: 1.00",
        &[],
    )
    .exits(0);
    assert_eq!(summaries("[0.1]", "[0.10000000000000000001]"), ["[]: 0.1 → 0.10000000000000000001"]);
}

#[test]
fn an_insertion_is_one_finding_and_so_is_a_reorder() {
    assert_eq!(summaries("[1, 2, 3, 4]", "[0, 1, 2, 3, 4]"), ["[]: added 0"]);
    assert_eq!(summaries("[1, 2, 3, 4]", "[2, 3, 4, 1]"), ["(root): order changed, 1 of 4 items moved"]);
    let found = summaries(
        r#"[{"id": 1, "n": 1}, {"id": 2, "n": 2}]"#,
        r#"[{"id": 3, "n": 3}, {"id": 1, "n": 1}, {"id": 2, "n": 5}]"#,
    );
    assert_eq!(found, ["[].n: 2 → 5", r#"[]: added {"id":3,"n":3}"#]);
}

#[test]
fn a_pointer_stays_exact_where_a_path_cannot() {
    let report = compare(
        r#"{"a.b": 1, "a": {"b": 1}, "x[0]/~": 1}"#,
        r#"{"a.b": 2, "a": {"b": 2}, "x[0]/~": 2}"#,
        &["--json"],
    )
    .json();
    let pointers: Vec<_> =
        report["changes"].as_array().unwrap().iter().map(|change| change["pointer"].clone()).collect();
    assert_eq!(pointers, [json!("/a.b"), json!("/a/b"), json!("/x[0]~1~0")]);
}

#[test]
fn nothing_is_noise_without_evidence() {
    compare(r#"{"at": "2024-01-01T00:00:00Z"}"#, r#"{"at": "2024-01-01T00:00:01Z"}"#, &[]).exits(2);
}

#[test]
fn nesting_up_to_the_limit_is_compared_and_past_it_is_refused() {
    let nested = |depth: usize, leaf: &str| format!("{}{leaf}{}", "[".repeat(depth), "]".repeat(depth));
    for format in ["text", "json", "html"] {
        compare(&nested(512, "1"), &nested(512, "2"), &["--format", format]).exits(2);
    }
    compare(&nested(200_000, "1"), "1", &[]).exits(1).says("limit of 512 levels");
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(", "));
    compare(&format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>()), "1", &[])
        .exits(1)
        .says("aliases expand past the limit");
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "[]").write("b", json!((0..20_000).collect::<Vec<_>>()).to_string());
    let mut child = sandbox.command(&["json", "a", "b", "--all"]).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(2));
    if cfg!(target_os = "linux") {
        sandbox.run(&["json", "a", "b", "--output", "/dev/full"]).exits(1).says("/dev/full: cannot write");
    }
}

#[test]
fn a_change_on_each_of_500_levels_is_found_beside_a_long_list() {
    let list = serde_json::to_string(&Vec::from_iter(0..50_000)).unwrap();
    let nested = |first: u32| format!("{}{list}{}", format!("[{first},").repeat(500), "]".repeat(500));
    let sandbox = Sandbox::new();
    sandbox.write("a.json", nested(1)).write("b.json", nested(2));
    sandbox.run(&["json", "a.json", "b.json"]).exits(2).says("500 differences");
}
