//! The calls that a service makes.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, posts, with_edits};
use crate::support::server::{Response, Server};

const CALLS: &str = r#"
import random, uuid
call("/hello")
def answer(path, body):
    key = {"Authorization": "Bearer m41l-key", "Idempotency-Key": str(uuid.uuid4())}
    if path == "/body": call("/send", {"to": "ada", "id": str(uuid.uuid4())}, **key)
    if path == "/header": call("/send", {}, Version="1")
    if path == "/path": call("/v1/send")
    if path == "/lost": call("/lost", {"n": 1})
    if path == "/twice": call("/charge")
    if path == "/shuffled": [call("/send", {"to": name}) for name in random.sample(["a", "b", "c", "d"], 4)]
    if path == "/metrics": call("/metrics", 1)
"#;

fn calling(mut upstream: Value, paths: &[&str], base: &str, head: &str) -> Repo {
    upstream["name"] = json!("mail");
    let keys = json!({"env": {"MAIL_URL": "{{upstreams.mail.url}}"}, "upstreams": [upstream], "routes": posts(paths), "rerun": 5});
    Repo::serving(keys, base, head)
}

#[test]
fn each_change_of_a_call_is_a_cause_under_its_step_and_noise_is_none() {
    let head = with_edits(
        CALLS,
        &[
            ("/hello", "/hello?again"),
            (r#""ada""#, r#""ben""#),
            (r#"Version="1""#, r#"Version="2""#),
            ("/v1/", "/v2/"),
            (r#"call("/lost", {"n": 1})"#, "pass"),
            (r#"call("/charge")"#, r#"call("/charge"), call("/charge")"#),
            (r#""/metrics", 1"#, r#""/metrics", 2"#),
        ],
    );
    let paths = ["/body", "/header", "/path", "/lost", "/twice", "/shuffled", "/metrics"];
    let repo =
        calling(json!({"replies": [{"status": 202}], "exclude": ["POST /metrics"]}), &paths, CALLS, &head);
    let report = repo.report(&[], 1);
    assert_eq!(
        causes(&report),
        [
            "app: (start-up) mail.path: /hello → /hello?again",
            "app: POST /body mail.body.to: ada → ben",
            "app: POST /header mail.headers.version: 1 → 2",
            r#"app: POST /lost mail: no longer called with POST /lost {"n":1}"#,
            "app: POST /path mail.path: /v1/send → /v2/send",
            "app: POST /twice mail: now called with GET /charge",
        ]
    );
    assert_eq!(report["unsettled"], Value::Null);
    repo.paste("grep -r m41l-key .codedecay").exits(1);

    let folder = report["services"][0]["artifactsDirectory"].as_str().unwrap();
    let compared = repo.paste(&format!(
        "samediff compare {folder}/base.snapshot.json {folder}/head.snapshot.json --format html"
    ));
    compared.exits(2).says("mail.body.to: ada → ben").says("Calls to mail:").says("<ins>ben</ins>");
}

#[test]
fn a_call_that_comes_after_the_reply_belongs_to_its_request() {
    let base = "def answer(path, body):\n if path != '/idle': call('/send', {'for': path, 'to': 'ada'})";
    let head = with_edits(base, &[("call(", "later(0.05, "), ("'ada'", "'ben' if path == '/b' else 'ada'")]);
    let repo = calling(json!({"replies": [{}]}), &["/a", "/idle", "/b"], base, &head);
    assert_eq!(causes(&repo.report(&[], 1)), ["app: POST /b mail.body.to: ada → ben"]);
}

#[test]
fn only_the_first_start_of_base_reaches_a_real_host() {
    let host = Server::start(|request| Response::text(format!("rate {}", request.path.len())));
    let base = "import uuid\ndef answer(path, body): return call(f'/rates/{uuid.uuid4()}') if path == '/old' else None";
    let head = with_edits(base, &[("else None", "else call('/charge', 5) and None")]);
    let report =
        calling(json!({"url": format!("{}/api", host.url)}), &["/old", "/new"], base, &head).report(&[], 1);
    assert_eq!(causes(&report), ["app: POST /new mail: now called with POST /charge 5"]);
    assert_notes(&report, "answered 502 to calls that base's first start did not make: POST /charge");
    assert!(matches!(&host.requests()[..], [only] if only.path.starts_with("/api/rates/")));
}

#[test]
fn head_reaches_a_real_host_through_no_companion_link_or_variable() {
    let host = Server::start(|request| match request.path.as_str() {
        "/api/first" => Response::text(format!("http://{}/pages/2", request.header("host"))),
        _ => Response::text("done"),
    });
    let logic = r#"
import os, urllib.request
SIDE = os.environ["SAMEDIFF_SIDE"]
def answer(path, body):
    for url in call("/first"), os.environ["DIRECT"] + "/direct":
        urllib.request.urlopen(f"{url}?by={SIDE}")
"#;
    let worker = r#"python3 -Sc 'import os, urllib.request; urllib.request.urlopen("{MAIL_URL}/drain?by={SAMEDIFF_SIDE}".format(**os.environ))' && exec python3 -Sm http.server -b 127.0.0.1 $PORT"#;
    let url = format!("{}/api", host.url);
    let keys = json!({
        "env": {"MAIL_URL": "{{upstreams.mail.url}}", "DIRECT": url}, "upstreams": [{"name": "mail", "url": url}],
        "companions": [{"name": "worker", "command": worker}], "routes": posts(&["/"]), "rerun": 2,
    });
    let report = Repo::serving(keys, logic, logic).report(&[], 1);
    assert_eq!(
        causes(&report),
        ["app: (start-up) mail.path: /drain?by=base → /drain?by=head", "app: POST / mail.path: base → head"]
    );
    assert_eq!(
        Vec::from_iter(host.requests().iter().map(|request| request.path.clone())),
        ["/api/drain?by=base", "/api/first", "/pages/2?by=base", "/api/direct?by=base"]
    );
}

#[test]
fn a_multipart_call_is_compared_by_field_and_a_query_in_any_order() {
    let base = r#"
import os, urllib.request
def answer(path, body):
    mark = os.urandom(8).hex().encode()
    start = b"--" + mark + b"\r\nContent-Disposition: form-data; name="
    form = start + b'"to"\r\n\r\nada\r\n' + start + b'"file"; filename="a"\r\n\r\n\xff\0\r\n--' + mark + b"--"
    kind = {"Content-Type": "multipart/form-data; boundary=" + mark.decode()}
    urllib.request.urlopen(urllib.request.Request(os.environ["MAIL_URL"] + "/send?a=1&b=2", form, kind))
"#;
    let head = with_edits(base, &[("nada", "nben"), ("a=1&b=2", "b=2&a=1")]);
    let report = calling(json!({"replies": [{}]}), &["/"], base, &head).report(&[], 1);
    assert_eq!(causes(&report), ["app: POST / mail.body.to: ada → ben"]);
}

#[test]
fn a_call_from_a_slow_job_is_compared() {
    let base = "def answer(path, body): later(0.6, '/send', {'to': 'ada'})";
    let repo = calling(json!({"replies": [{}]}), &["/"], base, &with_edits(base, &[("ada", "ben")]));
    assert_eq!(causes(&repo.report(&[], 1)), ["app: POST / mail.body.to: ada → ben"]);
}

#[test]
fn an_upstream_without_a_call_is_named() {
    let logic = "def answer(path, body): pass";
    let report = calling(json!({"replies": [{}]}), &["/"], logic, logic).report(&[], 0);
    assert_notes(&report, "the upstream `mail` saw no call");
}

#[test]
fn an_upstream_that_hangs_makes_the_service_not_checked() {
    let command = r#"echo warming up; exec python3 -Sc 'import os, socket, time; s = socket.create_server(("127.0.0.1", int(os.environ["PORT"]))); time.sleep(600)'"#;
    let logic = "def answer(path, body): call('/send')";
    let report = calling(json!({"command": command, "timeoutMs": 100}), &["/"], logic, logic).report(&[], 1);
    assert_eq!(report["verdict"], "not-checked");
    let error = report["services"][0]["error"].as_str().unwrap();
    assert!(
        error.contains(
            "`mail` did not answer GET /send: timeout after 100ms. The end of its log:\nwarming up"
        ),
        "{error}"
    );
}

#[test]
fn exploring_finds_a_late_call_and_a_row_that_no_reply_shows() {
    let base = r#"
sql("CREATE TABLE sent (id INTEGER PRIMARY KEY, size)")
def answer(path, body):
    size = body.get("size") if isinstance(body, dict) else None
    if size == "large": later(0.01, "/send", {"by": "truck"})
    if size == "plain": pass
    if size == "small": sql("INSERT INTO sent (size) VALUES (1)")
"#;
    let keys = json!({
        "env": {"MAIL_URL": "{{upstreams.mail.url}}"}, "upstreams": [{"name": "mail", "replies": [{}]}],
        "databases": [{"name": "main", "sqlite": "data.db"}], "openapi": "api.json", "explore": {"requests": 40},
    });
    let repo = Repo::serving(keys, base, base);
    let schema = json!({"type": "object", "required": ["size"], "properties": {"size": {"enum": ["plain", "small", "large"]}}});
    let post = json!({"requestBody": {"content": {"application/json": {"schema": schema}}}, "responses": {"200": {"description": ""}}});
    repo.write("api.json", &json!({"openapi": "3.0.0", "paths": {"/parcels": {"post": post}}}).to_string());
    repo.commit();
    repo.write("logic.py", &with_edits(base, &[("truck", "bike"), ("(1)", "(2)")]));
    repo.commit();
    let report = repo.report(&[], 1);
    assert_eq!(
        causes(&report),
        ["app: POST /parcels mail.body.by: truck → bike", "app: POST /parcels sent.size: 1 → 2"]
    );
    assert!(
        report["causes"].as_array().unwrap().iter().all(|it| it["reproducer"]["routes"]
            .as_array()
            .unwrap()
            .len()
            == 1)
    );
}
