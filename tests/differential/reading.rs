//! How the report of a run opens, and what it counts.

use serde_json::json;

use super::safety::{contract, explored};
use super::{Repo, texts};

fn rendered(repo: &Repo, format: &str) -> String {
    repo.run(&["--base", "HEAD~1", "--head", "HEAD", "--format", format]).exits(1).stdout
}

#[test]
fn a_report_opens_with_the_verdict_the_lines_and_the_worst_cause_and_says_each_once() {
    let logic =
        |word: &str| format!("def answer(method, path, body, user):\n    return 200, {{'word': '{word}'}}\n");
    let contract = contract(&["GET /a", "GET /b"], &json!({}));
    let keys = json!({"routes": [{"path": "/a"}], "explore": {"requests": 20}});
    let repo = explored(keys, [&contract, &contract], [&logic("old"), &logic("new")]);
    // A typed route and the explored operation of its name are one item.
    let counts = "1 route changed; 1 explored operation changed; 1 contract same";

    let text = rendered(&repo, "text");
    let opening = Vec::from_iter(text.lines().filter(|line| !line.is_empty()).take(3));
    assert_eq!(opening[0], format!("Behaviour changed. {counts}; ran 1 of the 1 changed line"));
    assert!(opening[1].starts_with("Coverage: "), "{text}");
    assert!(opening[2].starts_with("1. word: old → new"), "{text}");

    for report in [text, rendered(&repo, "markdown"), rendered(&repo, "html")] {
        for words in [counts, "1 changed line", "2 of 2 operations"] {
            assert_eq!(report.matches(words).count(), 1, "{words} in {report}");
        }
        assert!(
            !report.contains("2 explored operations") && !report.contains("2 routes changed"),
            "{report}"
        );
    }
}

#[test]
fn a_service_that_starts_on_neither_side_counts_once_and_shows_its_error_and_log() {
    let script =
        "echo 'Error: no database'; for n in $(seq 60); do echo \"    at frame$n (app.js:$n)\"; done; exit 1";
    let service = json!({"name": "both", "command": "sh start.sh", "routes": [{"path": "/"}]});
    let repo = Repo::with(json!({"services": [service]}), &[("start.sh", script, &format!("{script}\n"))]);
    let report = repo.report(&[], 1);
    assert_eq!(texts(&report["items"], "name"), ["Service: both"]);

    let reason = report["items"][0]["reason"].as_str().unwrap();
    assert_eq!(reason.matches("Error: no database").count(), 2, "{reason}");
    assert!(repo.read(reason.rsplit_once("The whole log is in ").unwrap().1).contains("frame30"));
    assert!(rendered(&repo, "markdown").contains("Error: no database"));
}

#[test]
fn a_cookie_that_only_head_sets_on_a_first_visit_was_added() {
    let server = |sets: &str| {
        format!(
            "import http.server, os, secrets
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        if {sets} and self.path == '/page' and not self.headers['Cookie']:
            self.send_header('Set-Cookie', 'visitor=' + secrets.token_hex(16))
        self.end_headers()
http.server.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()"
        )
    };
    let service = json!({
        "name": "app", "command": "python3 -S app.py", "rerun": 3,
        "routes": "routes.json",
    });
    let routes = r#"{"cookies": true, "routes": [{"path": "/page"}]}"#;
    let files = [("app.py", &*server("False"), &*server("True")), ("routes.json", routes, routes)];
    let repo = Repo::with(json!({"services": [service]}), &files);
    assert_eq!(texts(&repo.report(&[], 1)["causes"], "summary"), ["Set-Cookie visitor added"]);
}
