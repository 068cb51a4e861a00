//! Which changed lines ran, as the manual's recipes measure them with the real tools.

use serde_json::{Value, json};

use super::Repo;
use crate::support::fixture;

/// Head edits one line that `/` runs, and one that it does not.
fn measured(file: &str, mut service: Value, mut config: Value) -> Repo {
    let head = std::fs::read_to_string(fixture(&format!("coverage/{file}"))).unwrap();
    let base = head
        .replace(r#"= "plain""#, r#"= ("plain")"#)
        .replace(r#"= "rare""#, r#"= "seldom""#)
        .replace(r#"== "seldom""#, r#"== "rare""#);
    (service["name"], service["routes"]) = (json!("words"), json!([{"path": "/"}]));
    config["services"] = json!([service]);
    let module = "module example.com/words\n\ngo 1.20\n";
    Repo::with(config, &[(file, &base, &head), ("go.mod", module, module)])
}

#[track_caller]
fn assert_misses(repo: &Repo, file: &str, line: usize) {
    let missed = json!([{"file": file, "first": line, "last": line}]);
    assert_eq!(
        repo.report(&[], 0)["changedLines"],
        json!({"total": 2, "ran": 1, "missed": missed, "unmeasured": []})
    );
}

fn python() -> Value {
    json!({"command": "coverage run server.py", "coverage": {"command": "coverage xml", "file": "coverage.xml"}})
}

#[test]
fn c8_writes_lcov() {
    let coverage = json!({"command": "c8 report -r lcovonly", "file": "coverage/lcov.info"});
    let service = json!({"command": "NODE_V8_COVERAGE=coverage/tmp node server.mjs", "coverage": coverage});
    assert_misses(&measured("server.mjs", service, json!({})), "server.mjs", 6);
}

#[test]
fn go_writes_its_own_format() {
    let coverage = json!({"command": "go tool covdata textfmt -i counts -o cover.out", "file": "cover.out"});
    let service = json!({"command": "GOCOVERDIR=counts ./app", "coverage": coverage});
    let setup = json!({"setup": "go build -cover -buildvcs=false -o app . && mkdir counts"});
    assert_misses(&measured("main.go", service, setup), "main.go", 14);
}

#[test]
fn coverage_py_writes_cobertura_once_it_is_interrupted_and_every_format_names_the_line() {
    let repo = measured("server.py", python(), json!({}));
    assert_misses(&repo, "server.py", 9);
    let render = |format| repo.run(&["--base", "HEAD~1", "--head", "HEAD", "--format", format]).exits(0);
    for format in ["text", "markdown", "html", "junit"] {
        render(format).says("ran 1 of the 2 changed lines").says("server.py:9 never ran");
    }
    let place = &render("sarif").json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("server.py"), &json!(9))
    );
}

#[test]
fn too_few_lines_or_no_file_is_not_checked() {
    let strict = measured("server.py", python(), json!({"require": {"changedLines": "90%"}})).report(&[], 1);
    assert_eq!(strict["items"][1]["reason"], "it ran 1 of the 2 changed lines, and must run 90%");
    let silent = json!({"command": "python3 server.py", "coverage": {"file": "lcov.info"}});
    let report = measured("server.py", silent, json!({})).report(&[], 1);
    assert_eq!(report["services"][0]["error"], "`coverage`: lcov.info was not written");
}

#[test]
fn what_fails_alike_can_be_limited() {
    let config = json!({"probes": [{"name": "p", "command": "false"}], "require": {"failedAlike": 0}});
    assert_eq!(Repo::with(config, &[]).report(&[], 1)["items"][1]["name"], "Require: failedAlike");
}

#[test]
fn neither_an_attribute_nor_a_file_that_never_loads_meets_the_share() {
    let report = |listing: &str, attributes: &str| {
        let listing = format!("SF:app.py\nDA:1,1\nend_of_record\n{listing}");
        let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
        let service = json!({
            "name": "app", "command": "python3 -S app.py", "routes": [{"path": "/"}],
            "coverage": {"command": "cp listing lcov.info", "file": "lcov.info"},
        });
        let logic = "def answer(path, body): return 1";
        let files = [
            ("app.py", &*app, &*app),
            ("logic.py", logic, logic),
            ("listing", &listing, &listing),
            (".gitattributes", "", attributes),
            ("jobs.py", "keep()\n", "wipe()\n"),
            ("test_jobs.py", "", "check()\n"),
        ];
        let repo = Repo::with(json!({"services": [service], "require": {"changedLines": "100%"}}), &files);
        repo.report(&[], 1)["changedLines"].clone()
    };
    assert_eq!(report("SF:jobs.py\nDA:1,0\nend_of_record\n", "*.py -diff")["missed"][0]["file"], "jobs.py");
    assert_eq!(report("", ""), json!({"total": 1, "ran": 0, "missed": [], "unmeasured": ["jobs.py"]}));
}

#[test]
fn a_traced_service_needs_no_recipe() {
    let service = json!({"command": "python3 server.py", "explore": {"requests": 40}});
    let repo = measured("server.py", service, json!({"require": {"changedLines": "50%"}}));
    let status = repo.run(&["--base", "HEAD~1", "--head", "HEAD", "--json"]).json();
    let lines = &status["changedLines"];
    assert_eq!((&lines["total"], &lines["diff"][0]["file"]), (&json!(2), &json!("server.py")));
    assert!(status["headline"].as_str().unwrap().contains("of the 2 changed lines"));
    assert!(!status["items"].to_string().contains("Require"));
}
