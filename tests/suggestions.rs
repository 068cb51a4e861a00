//! Every rule that a report suggests can be pasted into a config, and then does what it says.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

const ENDINGS: [&str; 2] = [r#""reason": "why this is intended"}"#, r#""reason": "why this is noise"}"#];

/// The rules in a report, as a reader would copy them.
fn suggested(format: &str, report: &str) -> BTreeSet<String> {
    if format == "json" {
        let report: Value = report.parse().unwrap();
        return report["causes"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|it| Some(it["rule"].as_str()?.to_owned()))
            .collect();
    }
    let entities = [("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
    let entities = entities.iter().filter(|_| matches!(format, "html" | "junit"));
    let report = entities.fold(report.to_owned(), |text, (entity, mark)| text.replace(entity, mark));
    let ends =
        ENDINGS.iter().flat_map(|ending| report.match_indices(ending)).map(|(at, ending)| at + ending.len());
    ends.map(|end| report[report[..end].rfind(r#"{""#).unwrap()..end].to_owned()).collect()
}

fn seen(cause: &Value) -> [&Value; 2] {
    [&cause["summary"], &cause["places"][0]["item"]]
}

fn check(sandbox: &Sandbox, command: &[&str]) {
    let run = |flags: &[&str]| sandbox.run(&[command, &["--all"], flags].concat());
    let formats = ["text", "markdown", "html", "junit", "json"];
    let rules =
        BTreeSet::from_iter(formats.iter().flat_map(|it| suggested(it, &run(&["--format", it]).stdout)));
    let causes = run(&["--json"]).json()["causes"].as_array().unwrap().clone();
    assert!(rules.len() >= causes.len() && !causes.is_empty(), "{rules:?}");

    for rule in &rules {
        let is_for =
            |cause: &&Value| cause["rule"] == **rule || rule.contains(cause["fingerprint"].as_str().unwrap());
        let cause = causes.iter().find(is_for).unwrap_or_else(|| panic!("{rule} is for no cause"));
        let configs = [
            ("samediff.yml", format!("version: 1\nrules:\n  - {rule}\n")),
            ("samediff.json", format!(r#"{{"rules": [{rule}]}}"#)),
        ];
        for (name, config) in configs {
            sandbox.write(name, config);
            let report = run(&["--rules", name, "--json"]).json();
            let is_left = report["causes"].as_array().unwrap().iter().any(|left| seen(left) == seen(cause));
            assert!(
                !is_left && report["unusedRules"].is_null(),
                "{name}: {rule} leaves {}",
                cause["summary"]
            );
        }
    }
}

#[test]
fn for_odd_keys_and_texts() {
    let odd = ["it\u{e2}\u{80}\u{99}s", "a.b", "q\"uo'te", "back\\slash", "#: x", "\u{2028}", "*", ""];
    let keyed =
        |shift: usize| Value::from_iter(odd.iter().zip(shift..).map(|(key, at)| (*key, json!(at * 7))));
    let page = |name: &str, price: &str| {
        json!(format!("<p>Tom &amp; {name}</p><p>caf&eacute;\n   costs {price}</p>"))
    };
    let sandbox = Sandbox::with_snapshots(
        &[
            ("/keys?a=*", 200, keyed(0)),
            ("/page", 200, page("Jerry", "100")),
            ("/list", 200, json!({"tags": ["a", "b"]})),
            ("/text", 200, json!("sum (net) 10 tax 2\nend")),
        ],
        &[
            ("/keys?a=*", 200, keyed(1)),
            ("/page", 200, page("Spike &lt;3", "1000")),
            ("/list", 200, json!({"tags": ["b", "a"]})),
            ("/text", 200, json!("sum (net) 100 tax 20\nthe end")),
        ],
    );
    check(&sandbox, &["compare", "before.json", "after.json"]);
    sandbox.write("a.json", keyed(0).to_string()).write("b.json", keyed(1).to_string());
    check(&sandbox, &["json", "a.json", "b.json"]);
}

#[test]
fn for_real_services() {
    for service in ["datasette", "fastapi"] {
        let [before, after] =
            ["before", "after"].map(|name| fixture(&format!("versions/1/{service}/{name}.json")));
        check(&Sandbox::new(), &["compare", &before, &after]);
    }
    let [base, head] =
        ["base", "head"].map(|side| fixture(&format!("versions/2/watched/{side}.snapshot.json")));
    check(&Sandbox::new(), &["compare", &base, &head]);
}
