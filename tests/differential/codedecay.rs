//! What codedecay's users rely on, against its recorded output.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use super::{Repo, assert_notes, texts};
use crate::schemas;
use crate::support::{Run, fixture};

fn recorded(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("codedecay/{name}"))).unwrap()
}

fn made_repo() -> Repo {
    let repo = Repo::empty();
    Run::of(Command::new("bash").arg(fixture("codedecay/make-repo")).arg(repo.root())).exits(0);
    repo
}

fn report_of(repo: &Repo) -> Value {
    repo.run(&["--base", "main", "--head", "change", "--format", "json"]).exits(1).json()
}

#[test]
fn the_config_and_the_report_pass_their_schemas_and_the_markdown_keeps_its_lines() {
    let repo = made_repo();
    assert_eq!(
        schemas::faults(
            "config",
            &schemas::read(repo.root().join(".codedecay/config.yml").to_str().unwrap())
        ),
        [""; 0]
    );
    let report = report_of(&repo);
    assert_eq!(schemas::faults("report", &report), [""; 0]);
    let markdown = repo.read(&format!("{}/report.md", report["artifactsDirectory"].as_str().unwrap()));
    for line in [
        "**Overall status:** Failed",
        "**Base:** `main`",
        "| Total | 7 |",
        "| Breaking API contract changes | 7 |",
        "### Probe Results",
        "- **Probe: json stdout** Changed: `sh probes/json.sh`",
        "### API Contract Results",
        "- **docs/openapi.yaml** Changed",
    ] {
        assert!(markdown.lines().any(|found| found == line), "no `{line}` in:\n{markdown}");
    }
}

/// Every key of `theirs` is in `ours`, with the same value unless it is wording or of one run.
fn assert_covers(ours: &Value, theirs: &Value, place: &str) {
    const FREE: [&str; 9] = [
        "tool",
        "version",
        "generatedAt",
        "durationMs",
        "configSource",
        "rerunCommand",
        "message",
        "differences",
        "schemaPath",
    ];
    match theirs {
        _ if FREE.iter().any(|key| place.ends_with(key)) || place.contains("artifacts.") => {
            assert!(!ours.is_null(), "{place}")
        }
        Value::Object(members) => members
            .iter()
            .for_each(|(key, value)| assert_covers(&ours[key], value, &format!("{place}.{key}"))),
        Value::Array(items) => {
            assert_eq!(ours.as_array().map(Vec::len), Some(items.len()), "{place}");
            for (index, item) in items.iter().enumerate() {
                let same_kind = ours
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|ours| item["kind"].is_string() && ours["kind"] == item["kind"]);
                assert_covers(same_kind.unwrap_or(&ours[index]), item, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(ours, theirs, "{place}"),
    }
}

#[test]
fn the_report_and_the_artifacts_cover_the_recorded_ones() {
    let repo = made_repo();
    let (ours, theirs) = (report_of(&repo), serde_json::from_str::<Value>(&recorded("report.json")).unwrap());
    assert_covers(&ours, &theirs, "");
    let lines = |report: &Value| -> BTreeSet<String> {
        let all = report["results"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|result| result["differences"].as_array().unwrap());
        // Arrays are aligned, so the line about one names the item.
        all.map(Value::to_string).filter(|line| !line.contains("schema.fields")).collect()
    };
    assert!(lines(&ours).is_superset(&lines(&theirs)), "{:#?}", lines(&ours));
    assert_eq!(
        ours["results"][2]["differences"][1],
        r#"stdout changed at line 2: "total: 42" -> "total: 43""#
    );

    let folder = ours["artifactsDirectory"].as_str().unwrap();
    for path in recorded("artifacts.txt")
        .lines()
        .map(|line| line.splitn(5, '/').last().unwrap())
        .chain(["report.md", "report.html"])
    {
        assert!(repo.root().join(folder).join(path).is_file(), "{path}");
    }
    assert_eq!(serde_json::from_str::<Value>(&repo.read(&format!("{folder}/report.json"))).unwrap(), ours);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.assert_tidy();
}

#[test]
fn without_allow_commands_probes_are_skipped_and_contracts_are_read() {
    let repo = made_repo();
    repo.write(
        ".codedecay/config.yml",
        &repo.read(".codedecay/config.yml").replace("allowCommands: true", "allowCommands: false"),
    );
    let ours = report_of(&repo);
    assert_covers(&ours, &serde_json::from_str(&recorded("report-skipped.json")).unwrap(), "");
    assert!(texts(&ours["notes"], "text")[0].starts_with("Nothing was run, because safety.allowCommands"));
    assert_notes(&ours, "The checkout's config, which was used in place of head's, changes `safety`");
}

#[test]
fn markdown_is_the_default_and_output_is_relative_to_cwd() {
    let repo = made_repo();
    let args = [
        "--base",
        "main",
        "--head",
        "change",
        "--only",
        "text stdout",
        "--cwd",
        "docs",
        "--output",
        "new/report.md",
    ];
    assert_eq!(repo.run(&args).exits(1).says("base: probe text stdout").stdout, "");
    let report = repo.read("docs/new/report.md");
    assert!(report.starts_with('#') && report.contains(&repo.git(&["rev-parse", "main"])), "{report}");
}
