//! What the wire allows beyond one plain request and its reply.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{CAPTURE, asked, capture, gets};
use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox};

/// It speaks only HTTP/2, and only to a client whose certificate it knows.
const STRICT_SERVER: &str = r#"
const read = require("node:fs").readFileSync;
const options = {key: read("key.pem"), cert: read("cert.pem"), ca: read("cert.pem"), requestCert: true};
const server = require("node:http2").createSecureServer(options, (request, response) =>
  response.end(`${request.httpVersion} ${request.socket.getPeerCertificate().subject.CN}`));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"#;

#[test]
fn http2_and_a_client_certificate() {
    let sandbox = Sandbox::new();
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=ada \
        -addext subjectAltName=IP:127.0.0.1";
    Run::of(Command::new("openssl").args(make.split_whitespace()).current_dir(sandbox.root())).exits(0);
    let mut node = Command::new("node");
    let mut server =
        node.args(["-e", STRICT_SERVER]).current_dir(sandbox.root()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let capture = |certificate: Value| {
        let config = json!({"baseUrl": format!("https://127.0.0.1:{port}"), "clientCertificate": certificate, "routes": gets(&["/"])});
        Run::of(
            sandbox
                .write("config.json", config.to_string())
                .command(&CAPTURE)
                .env("SSL_CERT_FILE", "cert.pem"),
        )
    };
    let (anonymous, keyless) = (capture(json!(null)), capture(json!({"cert": "cert.pem"})));
    let known = capture(json!({"cert": "cert.pem", "key": "key.pem"}));
    server.kill().and_then(|()| server.wait()).unwrap();

    anonymous.exits(1).says("no route answered");
    keyless.exits(1).says("cert.pem: cannot read an unencrypted key");
    known.exits(0);
    assert!(sandbox.read("out.json").contains(r#""text":"2.0 ada""#));
}

#[test]
fn a_path_goes_as_it_was_written() {
    let server = Server::start(|_| Response::empty(204));
    capture(&server, gets(&["/a/../b//c", "/a%2Fb?x=%7e&y=[1]"]));
    assert_eq!(asked(&server), ["GET /a/../b//c", "GET /a%2Fb?x=%7e&y=[1]"]);
}

#[test]
fn trailers_are_headers_and_a_stream_ends_with_its_first_events() {
    let server = Server::start(|request| {
        let reply = match request.path.as_str() {
            "/trailer" => {
                "Transfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n2\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n"
            }
            _ => "Content-Type: text/event-stream\r\n\r\ndata: 1\n\ndata: 2\n\ndata: 3\n\n",
        };
        Response::raw(move |stream| {
            write!(stream, "HTTP/1.1 200 OK\r\n{reply}").unwrap();
            // Stays open until the client hangs up.
            _ = stream.peek(&mut [0]);
        })
    });
    let routes = capture(
        &server,
        json!([{"path": "/stream", "events": 2, "repeat": 1}, {"path": "/trailer", "repeat": 1}]),
    )
    .routes;
    assert_eq!(
        (&routes[0]["text"], &routes[1]["headers"]["x-sum"]),
        (&json!("data: 1\n\ndata: 2\n\n"), &json!("7"))
    );
}
