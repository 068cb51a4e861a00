//! Configs and places that cannot be used, and runs that do not finish.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use serde_json::json;

use super::{CAPTURE, capture, gets};
use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox, fixture};

fn sandbox_for(base_url: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("config.json", json!({"baseUrl": base_url, "routes": gets(&["/"])}).to_string());
    sandbox
}

#[test]
fn a_bad_config_is_named_with_its_place_and_cause() {
    let with = |route: &str| format!("{{\"baseUrl\": \"http://127.0.0.1:1\", \"routes\": [\n{route}]}}");
    for (config, message) in [
        (with("{\"path\" \"/\"}"), "config.json:2:"),
        (with(r#"{"method": "GET"}"#), "config.json:2: routes[0]: missing field `path`"),
        (with(r#"{"method": "G T", "path": "/"}"#), "routes[0].method: `G T` is not an HTTP method"),
        (with(r#"{"path": "/", "expect": 2000}"#), "routes[0].expect: 2000 is not a status"),
        (
            with(r#"{"path": "/", "repeat": 0}"#),
            "routes[0].repeat: invalid value: integer `0`, expected a whole number above 0",
        ),
        (with(r#"{"path": "/", "extract": {"a": "$..["}}"#), "is not a JSONPath"),
        (with(r#"{"path": "/", "body": 1, "form": {}}"#), "`body` or `form`, not both"),
        (with(""), "config.json: `routes` must list at least one route"),
        (r#"{"rotues": []}"#.to_owned(), "the nearest known key is `routes`"),
        (r#"{"routes": [{"path": "/"}]}"#.to_owned(), "`baseUrl` is missing"),
        (
            r#"{"baseUrl": "localhost:80", "routes": [{"path": "/"}]}"#.to_owned(),
            "config.json: baseUrl: this is not an HTTP",
        ),
        (r#"{"capturedAt": "", "routes": [{"path": "/"}]}"#.to_owned(), "this is a snapshot"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("config.json", config).run(&CAPTURE).exits(1).says(message);
        assert!(!sandbox.path("out.json").exists());
    }
}

#[test]
fn an_unknown_key_gets_a_warning() {
    let server = Server::start(|_| Response::empty(204));
    let run = capture(&server, json!([{"path": "/", "haeders": {}}])).run;
    run.says("warning: config.json:1: unknown key `routes.0.haeders`; the nearest known key is `headers`");
}

#[test]
fn an_unwritable_out_is_refused_before_any_request() {
    let server = Server::start(|_| Response::empty(204));
    for (out, message) in
        [("config.json/out", "cannot write"), (".", "cannot write"), ("./config.json", "would replace")]
    {
        sandbox_for(&server.url)
            .run(&["capture", "--config", "config.json", "--out", out])
            .exits(1)
            .says(message);
    }
    assert!(server.requests().is_empty());
}

#[test]
fn with_no_answer_the_snapshot_is_still_written() {
    // The port of an outgoing connection is taken, and nothing listens on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let outgoing = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let sandbox = sandbox_for(&format!("http://{}", outgoing.local_addr().unwrap()));
    sandbox.run(&CAPTURE).exits(1).says("captured 0/1 routes (1 error)");
    assert!(sandbox.read("out.json").contains(r#""error":"connection refused""#));
}

#[test]
fn an_interrupted_capture_leaves_the_earlier_file_whole() {
    let (tell, asked) = mpsc::channel();
    let server = Server::start(move |_| {
        tell.send(()).unwrap();
        Response::raw(|stream| drop(stream.read(&mut [0])))
    });
    let sandbox = sandbox_for(&server.url);
    let mut child = sandbox.write("out.json", "earlier").command(&CAPTURE).spawn().unwrap();
    asked.recv().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(
        (sandbox.read("out.json"), sandbox.root().read_dir().unwrap().count()),
        ("earlier".to_owned(), 2)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn https_trusts_what_the_system_trusts() {
    let keys = Sandbox::new();
    let mut python = Command::new("python3");
    python.arg(fixture("capture/https_server.py")).current_dir(keys.root());
    let mut server = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let sandbox = sandbox_for(&format!("https://127.0.0.1:{port}"));
    sandbox.run(&CAPTURE).exits(1).says("TLS failed");
    Run::of(sandbox.command(&CAPTURE).env("SSL_CERT_FILE", keys.path("ca.pem"))).exits(0);
    server.wait().unwrap();
}
