//! A login with a CSRF form, a team's own tests, and GraphQL, on real frameworks.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, texts, with_edits};
use crate::support::fixture;

const KEEPS_SPACES: (&str, &str) = (".strip()", "");

fn running(file: &str, config: Value, edits: &[(&str, &str)]) -> Repo {
    let [code, suite] =
        [file, "suite.py"].map(|name| std::fs::read_to_string(fixture(&format!("around/{name}"))).unwrap());
    Repo::with(config, &[(file, &code, &with_edits(&code, edits)), ("suite.py", &suite, &suite)])
}

fn django(mut service: Value, edits: &[(&str, &str)]) -> Repo {
    service["name"] = json!("site");
    service["command"] = json!("python-with-frameworks django_site.py serve");
    running(
        "django_site.py",
        json!({"setup": "python-with-frameworks django_site.py seed", "services": [service]}),
        edits,
    )
}

#[test]
fn a_login_takes_its_token_from_the_page_and_a_form_sends_files() {
    let form =
        json!({"username": "ada", "password": "4da-passphrase", "csrfmiddlewaretoken": "{{vars.token}}"});
    let login = json!([
        {"path": "/login", "extract": {"token": "css:form > input[name=csrfmiddlewaretoken]@value"}},
        {"method": "POST", "path": "/login", "form": form, "extract": {"csrf": "cookie:csrftoken"}},
    ]);
    let fields = json!({"text": " tea", "own": {"file": "picture"}, "made": {"content": "a,b", "filename": "a.csv", "type": "text/csv"}});
    let service = json!({
        "rerun": 3,
        "users": [{"name": "ada", "login": login, "headers": {"X-CSRFToken": "{{vars.csrf}}"}}],
        "routes": [
            {"as": "ada", "method": "POST", "path": "/notes", "multipart": fields, "expect": 201, "extract": {"id": "$.id"}},
            {"as": "ada", "name": "read", "path": "/notes/{{vars.id}}"},
        ],
    });
    let repo = django(service, &[KEEPS_SPACES]);
    std::fs::write(repo.root().join("picture"), b"\x89PNG\r\n\x1a\n\xff\0").unwrap();
    let report = repo.report(&[], 1);
    assert_eq!(causes(&report), [r#"site: read text: added " ""#]);
    let reply = report["items"][1]["sides"][0].as_str().unwrap().split_once("\n\n").unwrap().1;
    let files = json!({"own": ["picture", "image/png", 10], "made": ["a.csv", "text/csv", 3]});
    assert_eq!(reply.parse::<Value>().unwrap()["files"], files);
}

#[test]
fn a_suite_is_replayed_with_its_tokens_cookies_and_ids_linked() {
    let repo = django(
        json!({"record": "python3 suite.py", "databases": [{"name": "db", "sqlite": "site.db"}]}),
        &[KEEPS_SPACES],
    );
    let report = repo.report(&[], 1);
    assert_eq!(texts(&report["causes"][0]["places"], "item"), ["site: GET /notes/{{vars.id}}"], "{report:#}");
    assert_eq!(texts(&report["items"], "verdict"), ["same", "same", "same", "same", "changed", "same"]);
    let folder = report["services"][0]["artifactsDirectory"].as_str().unwrap();
    assert!(repo.read(&format!("{folder}/record.suite.output.log")).starts_with("[secret:token:"));
    repo.paste("grep -r 4da-passphrase .codedecay").exits(1);
}

#[test]
fn a_suite_is_replayed_as_it_was_sent() {
    const SERVER: &str = r#"import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = [self.command, self.path, self.headers["Origin"], self.headers["Host"].startswith("north."), body.hex()]
        print(json.dumps(seen), file=open(os.environ["OUTSIDE"] + "/seen", "a"))
        self.send_response(200)
        self.end_headers()
    do_POST = do_OPTIONS = do_GET
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()"#;
    const SUITE: &str = r#"import http.client, os
form = b'--x\r\nContent-Disposition: form-data; name="f"\r\n\r\n\x89\xff\r\n\r\n\0\r\n--x--\r\n'
for method, path, body, headers in [
    ("GET", "/offer", None, {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEA"}),
    ("OPTIONS", "/cors", None, {"Origin": "https://shop.example", "Access-Control-Request-Method": "PUT"}),
    ("GET", "/logo.png", None, {"Host": "north.shop.example"}),
    ("POST", "/form", form, {"Content-Type": "multipart/form-data; boundary=x"}),
    ("POST", "/bytes", b"\xff\xfe", {"Content-Type": "application/octet-stream"}),
    ("POST", "/template", "{{env.HOME}}", {"Content-Type": "text/plain"}),
]:
    connection = http.client.HTTPConnection(os.environ["BASE_URL"].split("//")[1])
    connection.request(method, path, body, headers)
    connection.getresponse().read()"#;
    let service = json!({"name": "app", "command": "python3 -S server.py", "record": "python3 -S suite.py"});
    let repo = Repo::with(
        json!({"services": [service]}),
        &[("server.py", SERVER, SERVER), ("suite.py", SUITE, SUITE)],
    );
    assert_eq!(texts(&repo.report(&[], 0)["items"], "verdict"), ["same"; 6]);

    let seen = repo.outside("seen");
    let mut seen = Vec::from_iter(seen.lines());
    seen.dedup();
    assert_eq!(seen, seen[..6].repeat(3));
}

#[test]
fn a_suite_that_fails_sends_nothing_or_runs_in_parallel_is_told() {
    let logic = "import time\ndef answer(path, body): time.sleep(0.2)";
    let report =
        |record: &str, code| Repo::serving(json!({"record": record}), logic, logic).report(&[], code);
    let error = |record| report(record, 1)["services"][0]["error"].as_str().unwrap().to_owned();
    assert_eq!(
        error("curl -s $BASE_URL > /dev/null; echo 1 failed; exit 3"),
        "`record`, on base: the tests exited with code 3. The end of its log:\n1 failed"
    );
    assert!(error("true").contains("the tests sent no request to $BASE_URL"));
    let parallel = report("curl -sZ --parallel-immediate $BASE_URL/a $BASE_URL/b", 0);
    assert_notes(&parallel, "sent requests side by side");
    assert_eq!(parallel["items"].as_array().unwrap().len(), 2);
}

#[test]
fn graphql_queries_are_named_reads_and_their_errors_are_failures() {
    let queries = [
        "query Types { __schema { types { name fields { name type { kind } } } } }",
        "{ author { name } }",
        "query Broken { broken }",
        "mutation Count { count }",
        "mutation Count { count }",
    ];
    let routes = queries.map(|query| json!({"method": "POST", "path": "/", "body": {"query": query}}));
    let service =
        json!({"name": "g", "command": "python-with-frameworks books.py", "routes": routes, "rerun": 2});
    let edits = [("id: Int!", "id: Int"), (r#""name": "Ada""#, r#""name": fail"#)];
    let repo = running("books.py", json!({"services": [service]}), &edits);
    let report = repo.report(&[], 1);
    assert_notes(&report, "1 route failed alike on both sides (1 × 200 with GraphQL `errors`)");
    let first = &report["causes"][0];
    assert_eq!(
        [&first["summary"], &first["harm"], &first["places"][0]["item"]],
        ["errors added", "failure", "g: POST / #2 (query author)"]
    );
    let paths = Vec::from_iter(
        report["causes"].as_array().unwrap().iter().flat_map(|it| texts(&it["places"], "path")),
    );
    assert!(paths.contains(&"data.__schema.types[name=Author].fields[name=id].type.kind"), "{paths:?}");

    let folder = report["services"][0]["artifactsDirectory"].as_str().unwrap();
    let snapshot: Value = repo.read(&format!("{folder}/base.snapshot.json")).parse().unwrap();
    assert_eq!(snapshot["routes"][1]["samples"].as_array().unwrap().len(), 2);
    assert_eq!(snapshot["routes"][4]["body"]["data"]["count"], 2);
}
