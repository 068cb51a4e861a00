//! `samediff accept` on a saved report.

use std::process::Command;

use serde_json::json;

use crate::support::{Run, Sandbox};

/// Two documents with two causes, and their report.
fn reviewed() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", r#"{"price": 1, "old": true}"#).write("b.json", r#"{"price": 2}"#);
    let run = sandbox.run(&["json", "a.json", "b.json", "--json"]);
    sandbox.write("report.json", &run.stdout);
    let causes = run.json()["causes"].as_array().unwrap().clone();
    (sandbox, causes.iter().map(|cause| cause["fingerprint"].as_str().unwrap().to_owned()).collect())
}

fn accept(sandbox: &Sandbox, to: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&["accept", "--report", "report.json", "--to", to], flags].concat())
}

#[test]
fn without_a_report_only_whole_fingerprints_are_written() {
    let (sandbox, causes) = reviewed();
    let accept = |name| sandbox.run(&["accept", name, "--no-report", "--to", "rules.yml", "--reason", "new"]);
    accept(&causes[0][..8]).says("is not a fingerprint");
    accept(&causes[0]).exits(0).says("added 1 rule").says("--rules rules.yml");
    let report = sandbox.run(&["json", "a.json", "b.json", "--rules", "rules.yml", "--json"]).json();
    assert_eq!(report["accepted"][0]["fingerprint"], json!(causes[0]));
}

#[test]
fn rules_go_into_a_file_of_any_layout_and_pruning_takes_them_out_again() {
    const OWN: &str = r#"{"ignore": "$.x", "reason": "mine"}"#;
    let layouts = [
        ("yml", "# top\nversion: 1 # one\nrules:\n  # why\n  - OWN # kept\n\n# next\nsafety: {}\n", true),
        ("yml", "rules:\n- ignore: $.x\n  reason: |\n    two\n    lines\n\nversion: 1", true),
        ("yml", "version: 1\r\nrules:\r\n    - OWN\r\n", true),
        ("yml", "rules:   # none yet\nversion: 1\n", true),
        ("yml", "rules: [\n  OWN, # kept\n]\n", false),
        ("yml", "rules: [OWN] # kept\n", false),
        ("yml", "rules: [] # kept\n", false),
        ("yml", "rules: ~\n", false),
        (
            "yml",
            "---\nservices:\n  - name: a\n    rules:\n      - x\n    ready:\n# rules:\n#   - old\n",
            false,
        ),
        ("yml", "# nothing yet\n", false),
        ("yml", "- OWN\n", true),
        ("yml", "", false),
        ("json", "{\n  \"version\": 1,\n  \"rules\": [\n    OWN\n  ]\n}\n", true),
        ("json", "{\n\t\"version\": 1\n}", false),
        ("json", "{\"rules\":[OWN],\"version\":1}", false),
        ("json", "{\"rules\": null}", false),
        ("json", "{}", false),
        ("json", "[]", false),
        ("json", "", false),
    ];
    for (ending, layout, comes_back) in layouts {
        let ((sandbox, _), name, old) = (reviewed(), format!("config.{ending}"), layout.replace("OWN", OWN));
        sandbox.write(&name, &old);
        accept(&sandbox, &name, &["--all", "--reason", "it's \"new\": #1"]).exits(0).says("added 2 rules");
        let new = sandbox.read(&name);
        let comments = old.lines().filter_map(|line| line.find("# ").map(|at| &line[at..]));
        assert!({ comments }.all(|comment| new.contains(comment)), "{new}");
        assert_eq!(
            new.contains("\r\n") && !new.replace("\r\n", "").contains('\n'),
            old.contains('\r'),
            "{new}"
        );
        sandbox.run(&["json", "a.json", "b.json", "--rules", &name]).exits(0).says("it's \"new\": #1");

        sandbox
            .run(&["json", "a.json", "a.json", "--rules", &name, "--json", "--output", "report.json"])
            .exits(0);
        accept(&sandbox, &name, &["--prune"]).exits(0).says("removed 2 rules");
        sandbox.run(&["json", "a.json", "b.json", "--rules", &name]).exits(2);
        assert!(!comes_back || sandbox.read(&name) == old, "{:?}", sandbox.read(&name));
    }
}

#[test]
fn a_file_keeps_its_encoding() {
    let (sandbox, fingerprints) = reviewed();
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    sandbox.write("rules.yml", utf16("\u{feff}# é\r\nrules:\r\n"));
    accept(&sandbox, "rules.yml", &[&fingerprints[0].to_uppercase(), "--reason", "r"]).exits(0);
    assert!(
        std::fs::read(sandbox.path("rules.yml"))
            .unwrap()
            .starts_with(&utf16("\u{feff}# é\r\nrules:\r\n  - {"))
    );
    let report = sandbox.run(&["json", "a.json", "b.json", "--rules", "rules.yml", "--json"]).exits(2).json();
    assert_eq!(
        json!([report["accepted"][0]["fingerprint"], report["causes"][0]["fingerprint"]]),
        json!(fingerprints)
    );
}

#[test]
fn what_cannot_be_done_changes_nothing() {
    let (sandbox, fingerprints) = reviewed();
    let shared = "x-rules: &rules\n  - {ignore: $.x, reason: mine}\nrules: *rules\n";
    sandbox.write("rules.yml", shared);
    for (flags, message) in [
        (&["--all", "--reason", "r"][..], "edit them by hand"),
        (&["--all"], "--reason"),
        (&["0123456789ab", "--reason", "r"], "no cause 0123456789ab"),
        (&[&fingerprints[0], "--reason", " "], "--reason"),
        (&[], "at a terminal"),
    ] {
        accept(&sandbox, "rules.yml", flags).exits(1).says(message);
        assert_eq!(sandbox.read("rules.yml"), shared);
    }
    sandbox.run(&["accept", "--all", "--reason", "r", "--to", "rules.yml"]).exits(1).says("run one first");
}

#[cfg(unix)]
#[test]
fn at_a_terminal_each_cause_is_asked_about() {
    const AT_A_TERMINAL: &str = "import os, pty, subprocess, sys
ours, theirs = pty.openpty()
os.write(ours, b'what\\ns\\na\\n\\nprices rose\\n')
sys.exit(subprocess.run(sys.argv[1:], stdin=theirs).returncode)";
    let (sandbox, fingerprints) = reviewed();
    let program = [env!("CARGO_BIN_EXE_samediff"), "accept", "--report", "report.json", "--to", "rules.yml"];
    Run::of(Command::new("python3").args(["-c", AT_A_TERMINAL]).args(program).current_dir(sandbox.root()))
        .exits(0)
        .says("old removed")
        .says("2 of 2");
    let rule = format!(r#"{{"accept": "{}", "reason": "prices rose"}}"#, fingerprints[1]);
    assert_eq!(sandbox.read("rules.yml"), format!("rules:\n  - {rule}  # price: 1 → 2\n"));
}
