//! `samediff init`, plain and from a recording.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox, fixture};

fn entry(method: &str, url: &str, reply_type: &str) -> Value {
    json!({"request": {"method": method, "url": url}, "response": {"content": {"mimeType": reply_type}}})
}

fn recording(entries: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.har", json!({"log": {"entries": entries}}).to_string());
    sandbox
}

fn routes(config: &str) -> Vec<String> {
    let config: Value = serde_json::from_str(config).unwrap();
    let key =
        |route: &Value| format!("{} {}", route["method"].as_str().unwrap(), route["path"].as_str().unwrap());
    config["routes"].as_array().unwrap().iter().map(key).collect()
}

#[test]
fn plain_init_lists_the_contracts_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init"]).exits(1).says("inside a git repository");
    Run::of(Command::new("git").arg("init").current_dir(sandbox.root())).exits(0);
    sandbox
        .write("docs/the api: v1.yaml", "openapi: 3.1.0\ninfo: {title: A, version: '1'}\npaths: {}\n")
        .write("old.json", r#"{"swagger": "2.0", "paths": {}}"#)
        .write("package.json", r#"{"openapi": {"generator": "x"}}"#)
        .write("node_modules/x/openapi.json", r#"{"openapi": "3.0.0", "paths": {}}"#);
    sandbox.run(&["init"]).exits(0).says("wrote a config with 2 contracts → samediff.yml");
    let config = sandbox.read("samediff.yml");
    assert!(config.contains("  openapi:\n    - old.json\n    - \"docs/the api: v1.yaml\"\n"), "{config}");
    assert!(config.contains("allowCommands: false"));
    sandbox.write("samediff.yml", "mine").run(&["init"]).exits(1).says("samediff.yml exists already");
    assert_eq!(sandbox.read("samediff.yml"), "mine");
}

#[test]
fn a_recording_gives_one_origins_calls_once_each() {
    let sandbox = recording(&[
        entry("POST", "https://tracker.test/1", ""),
        entry("POST", "https://tracker.test/2", ""),
        entry("GET", "http://localhost:81", "text/html"),
        entry("GET", "http://localhost:81/app.js?v=2", ""),
        entry("GET", "http://localhost:81/logo", "image/png"),
        entry("GET", "data:image/png;base64,AAAA", ""),
        entry("get", "http://localhost:81/packages/vue.js?page=2&_=1700#top", "application/json"),
        entry("GET", "http://localhost:81/packages/vue.js?page=2&_=1800", "application/json"),
        entry("DELETE", "http://localhost:81/cart", ""),
    ]);
    sandbox.run(&["init", "--har", "a.har"]).exits(0).says("https://tracker.test").says("Left out 1 write");
    assert_eq!(routes(&sandbox.read("behavior.json")), ["GET /", "GET /packages/vue.js?page=2"]);
    sandbox
        .run(&["init", "--har", "a.har", "--writes", "--origin", "https://tracker.test/", "--out", "b.json"])
        .exits(0);
    assert_eq!(routes(&sandbox.read("b.json")), ["POST /1", "POST /2"]);
}

#[test]
fn no_secret_of_a_recording_is_copied() {
    let session = "0c6f1f0e3b7a4d529e18a4c2d7b95f01";
    let mut read = entry("GET", &format!("http://ada:hunter2@localhost:81/s/{session}?api_key=k1&q=tea"), "");
    read["request"]["headers"] = json!([
        {"name": "Authorization", "value": "Bearer abc"}, {"name": "X-Api-Key", "value": "k2"},
        {"name": "Cookie", "value": format!("sid={session}")}, {"name": "X-Version", "value": "2"},
        {"name": ":path", "value": "/"}, {"name": "If-None-Match", "value": "\"1\""},
    ]);
    let mut form = entry("POST", "http://localhost:81/login", "");
    form["request"]["postData"] = json!({"mimeType": "application/x-www-form-urlencoded", "params": [
        {"name": "user", "value": "a b"}, {"name": "user[password]", "value": "demo"},
    ]});
    let sandbox = recording(&[read, form]);
    sandbox
        .run(&["init", "--har", "a.har", "--writes"])
        .exits(0)
        .says("Set API_KEY, API_TOKEN, PASSWORD, SECRET");
    let expected = json!({"baseUrl": "http://localhost:81", "routes": [
        {"method": "GET", "path": "/s/{{env.SECRET}}?api_key={{env.API_KEY}}&q=tea",
         "headers": {"authorization": "Bearer {{env.API_TOKEN}}", "x-api-key": "{{env.API_KEY}}", "x-version": "2"}},
        {"method": "POST", "path": "/login", "body": "user=a%20b&user%5Bpassword%5D={{env.PASSWORD}}",
         "headers": {"content-type": "application/x-www-form-urlencoded"}},
    ]});
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read("behavior.json")).unwrap(), expected);
}

#[test]
fn a_file_with_nothing_to_replay_is_refused() {
    let sandbox = recording(&[entry("POST", "http://localhost:81/a", "")]);
    sandbox.run(&["init", "--har", "a.har"]).exits(1).says("no request to replay").says("--writes");
    sandbox
        .write("a.har", "{}")
        .run(&["init", "--har", "a.har"])
        .exits(1)
        .says("a.har: this is not a HAR recording");
    assert!(!sandbox.path("behavior.json").exists());
}

/// Chromium recorded a page that logs in, makes an order and reads it. The server here gives other
/// tokens and ids than the recorded one did.
#[test]
fn a_recording_by_chromium_replays() {
    let server = Server::start(|request| {
        let is_known = request.header("authorization") == "Bearer a-fresh-token-0123"
            && request.header("cookie") == "sid=fresh1";
        match (&*request.method, &*request.path) {
            ("GET", "/" | "/api/teas?limit=2") => Response::text("open to all"),
            ("POST", "/api/login") if request.body.contains("\"password\":\"from the environment\"") => {
                Response::json(json!({"access_token": "a-fresh-token-0123"}))
                    .header("Set-Cookie", "sid=fresh1; Path=/")
            }
            ("POST", "/api/orders") if is_known => Response::json(json!({"id": 99})),
            ("GET", "/api/orders/99") if is_known => Response::text("the order"),
            _ => Response::empty(400),
        }
    });
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--har", &fixture("har/chromium.har"), "--writes"]).exits(0);
    let capture = ["capture", "--config", "behavior.json", "--out", "out.json", "--base-url", &server.url];
    Run::of(sandbox.command(&capture).env("PASSWORD", "from the environment"))
        .exits(0)
        .says("captured 5/5 routes");
    assert!(!sandbox.read("out.json").contains("\"status\":400"), "{}", sandbox.read("behavior.json"));
}

#[test]
fn an_id_in_a_base64_reply_is_chained() {
    let mut made = entry("POST", "http://localhost:81/carts", "application/json");
    made["response"]["content"] = json!({"encoding": "base64", "text": "eyJpZCI6N30="});
    let reads =
        ["carts/7/lines", "users/7"].map(|path| entry("GET", &format!("http://localhost:81/{path}"), ""));
    let sandbox = recording(&[&[made], &reads[..]].concat());
    sandbox.run(&["init", "--har", "a.har", "--writes"]).exits(0);
    assert_eq!(
        routes(&sandbox.read("behavior.json")),
        ["POST /carts", "GET /carts/{{vars.id}}/lines", "GET /users/7"]
    );
}

#[test]
fn a_request_is_replayed_as_it_was_sent() {
    let mut sent = entry("POST", "http://localhost:81/a", "");
    sent["request"]["postData"] =
        json!({"mimeType": "application/json", "encoding": "base64", "text": "eyJpZCI6N30="});
    sent["request"]["headers"] = json!([
        {"name": "Accept", "value": "a/b"}, {"name": "accept", "value": "c/d"},
        {"name": "Content-Encoding", "value": "gzip"}, {"name": "Content-Type", "value": "application/json"},
    ]);
    let sandbox = recording(&[sent, entry("GET", "http://localhost:81/a?q={{env.HOME}}", "")]);
    sandbox.run(&["init", "--har", "a.har", "--writes"]).exits(0);
    let config: Value = sandbox.read("behavior.json").parse().unwrap();
    let headers = json!({"accept": "a/b, c/d", "content-type": "application/json"});
    assert_eq!(
        config["routes"][0],
        json!({"method": "POST", "path": "/a", "headers": headers, "body": {"id": 7}})
    );
    assert!(config["routes"][1]["skip"].as_str().unwrap().contains("from the environment"));
}

#[test]
fn a_recording_gives_its_pages_site_its_statuses_and_its_forms_as_sent() {
    let mut entries = Vec::from_iter(
        (0..4).map(|slot| entry("GET", &format!("https://ads.example/{slot}"), "application/json")),
    );
    entries.push(entry("GET", "https://shop.example/", "text/html"));
    (entries[4]["_resourceType"], entries[4]["response"]["status"]) = (json!("document"), json!(200));
    let form = json!({"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "to", "value": "a%40b"}]});
    for (path, stored, size) in
        [("encoded", &form, 8), ("decoded", &form, 10), ("beside", &json!({"_file": "1.json"}), 2)]
    {
        let mut post = entry("POST", &format!("https://shop.example/{path}"), "application/json");
        (post["request"]["postData"], post["request"]["bodySize"]) = (stored.clone(), json!(size));
        entries.push(post);
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.har", json!({"log": {"entries": entries}}).to_string());
    sandbox.run(&["init", "--har", "a.har", "--writes", "--out", "c.json"]).exits(0);
    let config: Value = serde_json::from_str(&sandbox.read("c.json")).unwrap();
    let routes = &config["routes"];
    assert_eq!((&config["baseUrl"], &routes[0]["expect"]), (&json!("https://shop.example"), &json!(200)));
    assert_eq!([&routes[1]["body"], &routes[2]["body"]], ["to=a%40b", "to=a%2540b"]);
    assert!(routes[3]["skip"].is_string());
}

#[test]
fn values_are_written_in_their_styles() {
    let list = json!({"type": "array", "items": {"type": "integer"}, "example": [3, 4]});
    let media = json!({"schema": {"type": "object"}, "example": {"l": [3, 4], "o": {"x": 1}},
        "encoding": {"l": {"explode": false}, "o": {"style": "deepObject"}}});
    let operation = json!({"parameters": [{"name": "v", "in": "path", "style": "matrix", "explode": true, "schema": list}],
        "requestBody": {"required": true, "content": {"application/x-www-form-urlencoded": media}}});
    let sandbox = Sandbox::new();
    sandbox
        .write("api.json", json!({"openapi": "3.0.3", "paths": {"/{v}": {"post": operation}}}).to_string());
    sandbox.run(&["init", "--openapi", "api.json", "--writes", "--out", "c.json"]).exits(0);
    let route = &serde_json::from_str::<Value>(&sandbox.read("c.json")).unwrap()["routes"][0];
    assert_eq!((&route["path"], &route["form"]), (&json!("/;v=3;v=4"), &json!({"l": "3,4", "o[x]": "1"})));
}
