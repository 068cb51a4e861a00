//! A config may change with the code.

use serde_json::{Value, json};

use super::{Repo, assert_notes, texts};
use crate::support::fixture;

const FIVE: &str = "def answer(path, body): return {'price': 5}";
const SEVEN: &str = "def answer(path, body): return {'price': 7}";

fn service(name: &str, command: &str) -> Value {
    json!({"name": name, "command": command, "rerun": 3, "routes": [{"path": "/"}]})
}

fn config(services: &[Value]) -> Value {
    json!({"safety": {"allowCommands": true}, "services": services})
}

/// Head renames `app.py` to `main.py`.
fn moved(base: &Value, head: &Value, logic: &str) -> Repo {
    let app = std::fs::read_to_string(fixture("around/app.py")).unwrap();
    let (base, head) = (base.to_string(), head.to_string());
    let repo = Repo::with(
        json!({}),
        &[("samediff.yml", &base, &head), ("app.py", &app, &app), ("logic.py", FIVE, logic)],
    );
    repo.git(&["mv", "app.py", "main.py"]);
    repo.git(&["commit", "-q", "--amend", "--no-edit"]);
    repo
}

#[test]
fn base_starts_by_its_own_command_and_is_compared() {
    let [base, head] =
        ["app", "main"].map(|file| config(&[service("app", &format!("python3 -S {file}.py"))]));
    assert_notes(
        &moved(&base, &head, FIVE).report(&[], 0),
        "Base started the service `app` by its own config",
    );
    assert_eq!(texts(&moved(&base, &head, SEVEN).report(&[], 1)["causes"], "kind"), ["value-changed"]);
}

#[test]
fn base_does_not_wait_out_a_config_that_never_gets_it_ready() {
    let base = config(&[service("app", "python3 -S app.py")]);
    let mut head = config(&[service("app", "python3 -S main.py || sleep 3600")]);
    head["services"][0]["timeoutMs"] = json!(3_000_000);
    assert_notes(&moved(&base, &head, FIVE).report(&[], 0), "By the checkout's, it was not ready");
}

#[test]
fn base_runs_its_own_setup_if_the_checkouts_fails() {
    let [base, head] = ["app", "main"].map(|file| {
        let mut config = config(&[service("app", "python3 -S built.py")]);
        config["setup"] = json!(format!("cp {file}.py built.py"));
        config
    });
    let repo = moved(&base, &head, SEVEN);
    // The second run would find it in the setup cache.
    for report in [repo.report(&[], 1), repo.report(&[], 1)] {
        assert_notes(&report, "Base ran the `setup` of its own config");
        assert_eq!(texts(&report["causes"], "kind"), ["value-changed"]);
    }
}

#[test]
fn a_new_service_passes_only_if_it_starts() {
    let added = |command| moved(&config(&[]), &config(&[service("new", command)]), FIVE);
    let report = added("python3 -S main.py").report(&[], 0);
    assert_eq!(report["headline"], "1 new service started");
    assert_notes(&report, "The service `new` is new");
    assert_eq!(texts(&added("python3 -S absent.py").report(&[], 1)["items"], "gap"), ["start"]);
}

#[test]
fn a_service_is_not_new_by_a_new_name_or_by_an_uncommitted_edit() {
    let (base, head) = (service("app", "python3 -S app.py"), service("other", "python3 -S main.py"));
    let (base, head) = (config(&[base]), config(&[head]));
    let report = moved(&base, &head, SEVEN).report(&[], 1);
    assert!(texts(&report["causes"], "summary").concat().contains("the service `app`"), "{report}");

    let repo = moved(&base, &base, FIVE);
    repo.write("samediff.yml", &head.to_string());
    assert_eq!(texts(&repo.report(&[], 1)["items"], "gap"), ["start"]);
}
