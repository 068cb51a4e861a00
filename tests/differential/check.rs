//! `samediff check`, and the flags `--quick` and `--routes`.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, texts};
use crate::support::Run;

const ANSWERS: &str = "import os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        if self.path == '/price':
            self.wfile.write(b'cheap')

HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()
";

impl Repo {
    pub(super) fn check(&self, flags: &[&str]) -> Run {
        Run::of(&mut self.isolate(self.sandbox.command(&[&["check"], flags].concat())))
    }
}

fn probing() -> Repo {
    Repo::with(
        json!({"probes": [{"name": "p", "command": "cat *.txt", "rerun": 2}]}),
        &[("a.txt", "one", "one")],
    )
}

fn serving(services: Value) -> Repo {
    let repo = Repo::with(json!({"services": services}), &[("app.py", ANSWERS, ANSWERS)]);
    repo.write("app.py", &ANSWERS.replace("cheap", "dear"));
    repo
}

#[test]
fn the_working_tree_is_compared_with_the_fork_point_and_is_left_as_it_was() {
    let repo = probing();
    let fork = repo.git(&["rev-parse", "HEAD"]);
    repo.write("a.txt", "later on main");
    repo.commit();
    repo.git(&["switch", "-q", "-c", "work", &fork]);
    repo.write(".gitignore", "ignored.txt");
    repo.commit();
    repo.write("ignored.txt", " hidden");
    repo.check(&[]).exits(0).says("where it left main: 1 commit, in 1 file");

    repo.write("b.txt", " staged");
    repo.git(&["add", "b.txt"]);
    repo.write("b.txt", " edited");
    repo.write("c.txt", " new");
    let state = || {
        let index = std::fs::read(repo.root().join(".git/index")).unwrap();
        (index, repo.git(&["for-each-ref"]), repo.git(&["reflog"]), repo.read("b.txt"))
    };
    let before = state();
    let report = repo.check(&["--json"]).exits(1).json();
    assert_eq!(state(), before);
    assert_eq!((&report["baseCommit"], &report["exitCode"]), (&json!(fork), &json!(1)));
    assert_eq!(report["results"][0]["head"]["stdout"], "one edited new");
    repo.assert_tidy();

    let again = report["rerunCommand"].as_str().unwrap();
    assert_eq!(again, format!("samediff check --base {fork}"));
    repo.paste(again).exits(1);
    let accept = report["causes"][0]["acceptCommand"].as_str().unwrap();
    repo.paste(&format!("REASON='more words'; {accept}")).exits(0);
    repo.paste(again).exits(0).says("more words");
}

#[test]
fn the_default_branch_is_a_remotes_before_it_is_a_local_one() {
    let repo = probing();
    repo.check(&[]).exits(0).says("No difference to compare");
    assert_eq!(repo.check(&["--json"]).exits(0).json()["verdict"], "skipped");

    repo.git(&["remote", "add", "origin", "../nowhere"]);
    for branch in ["refs/remotes/origin/main", "refs/remotes/origin/stable"] {
        repo.git(&["update-ref", branch, "HEAD"]);
    }
    repo.write("a.txt", "two");
    repo.commit();
    assert_eq!(repo.check(&["--json"]).exits(1).json()["base"], "origin/main");
    repo.git(&["remote", "set-head", "origin", "stable"]);
    assert_eq!(repo.check(&["--json"]).exits(1).json()["base"], "origin/stable");

    repo.git(&["remote", "remove", "origin"]);
    repo.git(&["branch", "-m", "work"]);
    repo.check(&[]).exits(2).says("name it with `--base BRANCH`");
    repo.check(&["--base", "HEAD~1"]).exits(1);
    repo.check(&["--base", "nothing"]).exits(2);
    repo.check(&["--head", "HEAD"]).exits(2);
}

#[test]
fn what_was_not_checked_exits_with_3() {
    let repo = probing();
    repo.write("samediff.yml", "probes: [{name: p, command: 'true'}]");
    repo.check(&[]).exits(3).says("allowCommands");
    repo.write(
        "samediff.yml",
        "{safety: {allowCommands: true}, probes: [{name: p, command: no-such-program}]}",
    );
    repo.check(&[]).exits(3);
    std::fs::remove_file(repo.root().join("samediff.yml")).unwrap();
    repo.check(&[]).exits(2).says("samediff init");
}

#[test]
fn edits_inside_a_submodule_are_not_checked() {
    let (repo, library) = (probing(), probing());
    repo.git(&["submodule", "add", "-q", library.root().to_str().unwrap(), "the library"]);
    repo.commit();
    repo.write("the library/a.txt", "two");
    repo.check(&[]).exits(3).says("Submodule: the library");
}

#[test]
fn a_quick_run_has_a_small_budget_and_two_starts_and_says_so() {
    let repo =
        serving(json!([{"name": "app", "command": "python3 -S app.py", "explore": {"requests": 9000}}]));
    let report = repo.check(&["--quick", "--json"]).exits(1).json();
    assert_notes(&report, "quick run");
    assert!(causes(&report)[0].starts_with("app: GET /price"), "{report}");
    assert!(report["services"][0]["explored"]["requests"].as_u64().unwrap() < 1000);
    assert_eq!(report["causes"][0]["starts"]["head"]["of"], 2);
    assert!(report["rerunCommand"].as_str().unwrap().ends_with("--quick"));
    repo.paste("samediff accept --prune").exits(1).says("--quick");
}

#[test]
fn routes_are_added_to_one_service_for_one_run() {
    let service =
        |name| json!({"name": name, "command": "python3 -S app.py", "routes": [{"path": "/"}], "rerun": 1});
    let repo = serving(json!([service("a"), service("b")]));
    let with = |routes: &str, flags: &[&str]| {
        repo.sandbox.write("more.yml", routes);
        repo.check(&[&["--routes", "../more.yml", "--json"], flags].concat())
    };
    with("- path: /price", &[]).exits(2).says("write `service: NAME`");
    with("{service: c, routes: [{path: /}]}", &[]).exits(2).says("the config has a, b");
    with("{service: b, routes: [{path: /}]}", &["--only", "a"]).exits(2).says("--only leaves out");
    with("- {path: /, as: ada}", &["--only", "a"]).exits(2).says("more.yml");
    with("- {path: /, metod: PUT}", &["--only", "a"]).exits(2).says("more.yml:1");
    with("[]", &[]).exits(2).says("at least one route");

    let report = with("- path: /price", &["--only", "a"]).exits(1).json();
    assert_eq!(texts(&report["items"], "name"), ["a: GET /", "a: GET /price"]);
    assert!(report["rerunCommand"].as_str().unwrap().contains("--routes ../more.yml"));

    let named = "{service: b, headers: {Authorization: Bearer s3cr3t-of-the-file}, routes: [{path: /price}]}";
    let report = with(named, &[]).exits(1).json();
    assert_eq!(texts(&report["items"], "name"), ["a: GET /", "b: GET /", "b: GET /price"]);
    assert!(!report.to_string().contains("s3cr3t"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_working_tree_is_set_up_again_only_for_what_its_setup_looked_at() {
    let config = |setup: &str| json!({"setup": setup, "probes": [{"name": "p", "command": "cat built src/* main", "rerun": 1}]});
    let files = ["lock", "main", "src/a", "assets/a"].map(|name| (name, "1", "1"));
    let run = |repo: &Repo, file: &str, text: &str| {
        repo.write(file, text);
        let run = repo.check(&["--json"]).exits(1);
        let printed = run.json()["results"][0]["head"]["stdout"].as_str().unwrap().to_owned();
        format!("{printed} {}", if run.stderr.contains("head: reusing") { "reused" } else { "anew" })
    };

    let repo = Repo::with(config("cat lock assets/* >built"), &files);
    assert_eq!(run(&repo, "main", "2"), "1112 anew");
    assert_eq!(run(&repo, "main", "3"), "1113 reused");
    assert_eq!(run(&repo, "src/b", "4"), "11143 reused");
    std::fs::remove_file(repo.root().join("src/a")).unwrap();
    assert_eq!(run(&repo, "src/b", "5"), "1153 reused");
    assert_eq!(run(&repo, "lock", "6"), "6153 anew");
    assert_eq!(run(&repo, "assets/b", "7"), "61753 anew");

    let repo = Repo::with(config("git show HEAD:lock >built"), &files);
    assert_eq!(run(&repo, "lock", "2"), "211 anew");
    assert_eq!(run(&repo, "lock", "3"), "311 anew");
}
