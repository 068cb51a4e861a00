//! `compare` on behavior-diff's snapshots, and on files that are no snapshots.

use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

/// A pointer is ours alone, and a token's value is masked.
fn as_recorded(changes: &Value) -> Vec<Value> {
    let mut changes = changes.as_array().unwrap().clone();
    for change in &mut changes {
        let is_token = change["path"] == "access_token";
        change
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key == "path" || key == "type" || (key != "pointer" && !is_token));
    }
    changes
}

#[test]
fn recorded_pairs_get_behavior_diffs_results() {
    for pair in ["edge", "datasette", "fastapi"] {
        let file = |name: &str| fixture(&format!("behavior-diff/{pair}/{name}"));
        let recorded = |name: &str| std::fs::read_to_string(file(name)).unwrap();
        let run = |flags: &[&str]| {
            Sandbox::new()
                .run(&[&["compare", &file("before.json"), &file("after.json")], flags].concat())
                .exits(2)
        };

        let text = run(&[]).says("were not compared").stdout;
        assert_eq!(text.lines().next(), recorded("compare.txt").lines().next());
        for entry in
            recorded("compare.txt").lines().filter(|line| line.starts_with("  ") && !line.starts_with("   "))
        {
            assert!(text.contains(entry), "{pair}: no `{entry}` in\n{text}");
        }

        let (ours, theirs): (Value, Value) =
            (run(&["--json"]).json(), recorded("compare.json").parse().unwrap());
        for key in [
            "/identical",
            "/changed",
            "/unreachable",
            "/result/identical",
            "/result/unreachable",
            "/result/onlyInBefore",
            "/result/onlyInAfter",
        ] {
            assert_eq!(ours.pointer(key), theirs.pointer(key), "{pair}: {key}");
        }
        let changed = |report: &Value| report["result"]["changed"].as_array().unwrap().clone();
        for (ours, theirs) in changed(&ours).iter().zip(changed(&theirs)) {
            assert_eq!(ours["route"], theirs["route"]);
            assert_eq!(
                ours["diffs"].as_array().map(Vec::len),
                theirs["diffs"].as_array().map(Vec::len),
                "{ours}"
            );
            for (ours, theirs) in
                ours["diffs"].as_array().unwrap().iter().zip(theirs["diffs"].as_array().unwrap())
            {
                if theirs["type"] == "json" {
                    let found = as_recorded(&ours["changes"]);
                    assert!(
                        as_recorded(&theirs["changes"]).iter().all(|change| found.contains(change)),
                        "{ours}\n{theirs}"
                    );
                    assert_eq!(ours["capped"], theirs["capped"]);
                } else {
                    assert_eq!(ours, theirs);
                }
            }
        }
    }
}

fn snapshot(bodies: &[&str]) -> String {
    let route = |body: &&str| {
        format!(
            r#"{{"method": "GET", "path": "/a", "status": 200, "contentType": "application/json", "body": {body}}}"#
        )
    };
    format!(
        r#"{{"baseUrl": "http://127.0.0.1:1", "routes": [{}]}}"#,
        bodies.iter().map(route).collect::<Vec<_>>().join(",")
    )
}

#[test]
fn a_repeated_route_hides_nothing_and_large_integers_stay_exact() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.json", snapshot(&["9007199254740992", "1"]))
        .write("b.json", snapshot(&["9007199254740993", "1"]));
    let report = sandbox.run(&["compare", "a.json", "b.json", "--json"]).exits(2).json();
    assert_eq!(report["result"]["identical"], json!(["GET /a #2"]));
    assert_eq!(report["result"]["changed"][0]["diffs"][0]["changes"][0]["after"], 9_007_199_254_740_993_u64);
}

#[test]
fn a_file_that_is_no_snapshot_is_refused_with_its_place_and_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("good.json", snapshot(&["1"]));
    for (content, message) in [
        ("{\n  \"routes\": [,]}", "bad.json:2:14: invalid JSON"),
        ("", "the file is empty"),
        ("[]", "not a snapshot"),
        (r#"{"routes": []}"#, "no `routes`"),
        (
            "{\"routes\": [\n{\"method\": \"GET\", \"path\": \"/\"}]}",
            "bad.json:2: routes[0] has no `status` and no `error`, so this is a capture config",
        ),
        (r#"{"routes": [{"method": "GET", "status": 200}]}"#, "routes[0] has no `path`"),
        (r#"{"formatVersion": 99, "routes": {}}"#, "formatVersion 99 is newer"),
    ] {
        sandbox
            .write("bad.json", content)
            .run(&["compare", "good.json", "bad.json"])
            .exits(1)
            .says("bad.json")
            .says(message);
    }
    sandbox.run(&["compare", "good.json", "missing.json"]).exits(1).says("missing.json");
}

#[test]
fn a_body_nested_past_the_limit_is_not_checked() {
    let nested = |leaf: &str| snapshot(&[&format!("{}{leaf}{}", "[".repeat(200_000), "]".repeat(200_000))]);
    let sandbox = Sandbox::new();
    sandbox.write("a.json", nested("1")).write("b.json", nested("2"));
    sandbox.run(&["compare", "a.json", "b.json"]).exits(2).says("limit of 512 levels");
}

#[test]
fn a_snapshot_saved_by_powershell_reads_the_same() {
    let utf16 = format!("\u{feff}{}\r\n", snapshot(&["\"thé\""]))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    Sandbox::new()
        .write("a.json", snapshot(&["\"thé\""]))
        .write("b.json", utf16)
        .run(&["compare", "a.json", "b.json"])
        .exits(0);
}

#[test]
fn endless_streams_are_compared_as_far_as_both_came() {
    let stream = |events: &[&str], endless: bool| {
        let text = events.join("\n\n") + "\n\n";
        let content = json!({"kind": "text", "sha256": text, "size": text.len(), "endless": endless});
        let route = json!({"method": "GET", "path": "/ticks", "status": 200, "contentType": "text/event-stream",
            "content": content, "body": {"textHash": text, "bytes": text.len()}, "text": text});
        json!({"formatVersion": 2, "capturedAt": "2026-01-01T00:00:00Z", "routes": [route]}).to_string()
    };
    let sandbox = Sandbox::new();
    sandbox.write("before.json", stream(&["data: red", "data: green", "data: blue"], true));
    for (events, endless, code) in [
        (&["data: red", ": alive", "data: green"][..], true, 0),
        (&["data: red", "data: black"], true, 2),
        (&["data: red", "data: green"], false, 2),
    ] {
        sandbox.write("after.json", stream(events, endless)).compare(&[]).exits(code);
    }
}

#[test]
fn a_capture_that_alone_differs_is_refused_as_noise() {
    let priced = |price: u8| [("/price", 200, json!({"price": price}))];
    let sandbox = Sandbox::with_snapshots(&priced(8), &priced(8));
    sandbox.snapshot("same.json", &priced(8)).snapshot("changed.json", &priced(9));
    sandbox.compare(&["--noise", "same.json"]).exits(0);
    sandbox.compare(&["--noise", "changed.json"]).exits(1).says("changed.json").says("GET /price");
}
