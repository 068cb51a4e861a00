//! No secret reaches a snapshot, the terminal or another origin.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{asked, capture, capture_with};
use crate::support::server::{Request, Response, Server};

const TOKEN: &str = "5eiTZbDypgSFvs9L3slRohFIpmk2x-L2";
const SESSION: &str = "0c6f1f0e3b7a4d529e18a4c2d7b95f01";

/// A careless service, which says back all that it hears.
fn talkative(request: &Request) -> Response {
    match &*request.path {
        "/early" => Response::of("text/html", format!("<p>last ticket {TOKEN}</p>")),
        "/login" => {
            let password = serde_json::from_str::<Value>(&request.body).unwrap()["password"].clone();
            let encoded = BASE64_STANDARD.encode(password.as_str().unwrap());
            Response::json(
                json!({"ticket": TOKEN, "token_type": "bearer", "heard": request.body, "encoded": encoded}),
            )
            .header("Set-Cookie", &format!("sid={SESSION}; HttpOnly"))
            .header("Set-Cookie", "role=admin")
        }
        _ => Response::text(format!("{request:?}")).header("X-Path", &request.path),
    }
}

#[test]
fn a_secret_from_the_environment_is_in_no_file_and_no_output() {
    let server = Server::start(talkative);
    let config = json!({"cookies": true, "routes": [
        {"path": "/early"},
        {"method": "POST", "path": "/login", "body": {"password": "{{env.PASS}}"}, "extract": {"ticket": "$.ticket"}},
        {"path": "/me?q={{env.PASS}}", "headers": {"Authorization": "Bearer {{vars.ticket}}"}},
        {"method": "POST", "path": "/form", "form": {"note": "{{env.PASS}}"}},
    ]});
    let with = |password| capture_with(&server, config.clone(), &[], &[("PASS", password)]);
    let (first, second) = (with("tr0ub4dor & \"3\"/é"), with("another one entirely"));
    assert_eq!(server.requests()[4].header("authorization"), format!("Bearer {TOKEN}"));
    let everything = format!("{} {:?}", first.file, first.run);
    for secret in ["tr0ub4dor", &BASE64_STANDARD.encode("tr0ub4dor"), TOKEN, SESSION] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
    let login = &first.routes[1];
    let ticket = login["body"]["ticket"].as_str().unwrap();
    assert!(ticket.starts_with("[secret:token:"));
    assert_eq!(first.routes[0]["text"], format!("<p>last ticket {ticket}</p>"));
    assert_eq!(login["body"]["token_type"], "bearer");
    assert!(login["headers"]["set-cookie"].as_str().unwrap().ends_with("]; HttpOnly\nrole=admin"));
    // Hashes are taken after masking, so another password leaves no trace in them.
    assert_eq!(
        (&login["content"], &login["request"]),
        (&second.routes[1]["content"], &second.routes[1]["request"])
    );
}

#[test]
fn a_short_password_is_masked_where_it_is_quoted_and_nowhere_else() {
    let server = Server::start(|request| match &*request.path {
        "/signup" => {
            Response::json(json!({"input": "demo", "sent": {"password": "demo"}, "help": "try the demo"}))
                .status(422)
        }
        _ => Response::json(json!({"plan": "demo"})),
    });
    let routes = json!([
        {"method": "POST", "path": "/signup", "body": {"user": "ada", "password": "demo"}},
        {"path": "/plan?api_key=k1"},
    ]);
    let routes = capture(&server, routes).routes;
    let mask = routes[0]["body"]["input"].as_str().unwrap();
    assert!(mask.starts_with("[secret:text:key."), "{mask}");
    assert_eq!(routes[0]["body"], json!({"input": mask, "sent": {"password": mask}, "help": "try the demo"}));
    assert_eq!(routes[0]["request"]["body"], json!({"user": "ada", "password": mask}).to_string());
    assert_eq!(
        (&routes[1]["path"], &routes[1]["body"]),
        (&json!("/plan?api_key=[secret:text]"), &json!({"plan": "demo"}))
    );
}

#[test]
fn credentials_in_the_base_url_are_sent_and_not_stored() {
    let server = Server::start(talkative);
    let url = server.url.replace("//", "//ada:hunter%402@");
    let captured = capture_with(&server, json!([{"path": "/"}]), &["--base-url", &url], &[]);
    let encoded = BASE64_STANDARD.encode("ada:hunter@2");
    assert_eq!(server.requests()[0].header("authorization"), format!("Basic {encoded}"));
    assert!(!captured.file.contains("hunter") && !captured.file.contains(&encoded), "{}", captured.file);
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_origin() {
    let other = Server::start(|_| Response::empty(204));
    let elsewhere = other.url.clone();
    let server = Server::start(move |request| match &*request.path {
        "/near" => Response::redirect(302, "/far").header("Set-Cookie", "sid=abc123"),
        _ => Response::redirect(307, &elsewhere),
    });
    let headers =
        json!({"Authorization": "Bearer a", "X-Custom": "b", "Cookie": "c=d", "Accept": "text/csv"});
    let config = json!({"cookies": true, "headers": headers, "routes": [
        {"path": "/near", "repeat": 1},
        {"method": "POST", "path": "/far", "body": {"password": "demo"}},
    ]});
    let routes = capture(&server, config).routes;
    let (near, far) = (&server.requests()[1], &other.requests()[0]);
    let names = ["authorization", "x-custom", "cookie", "accept"];
    assert_eq!(names.map(|name| near.header(name)), ["Bearer a", "b", "c=d; sid=abc123", "text/csv"]);
    assert_eq!(names.map(|name| far.header(name)), ["", "", "", "text/csv"]);
    assert_eq!((asked(&other), &routes[1]["status"]), (vec!["GET /".to_owned()], &json!(307)));
}

#[test]
fn the_config_itself_gives_no_secret_away() {
    const KEY: &str = "Zq8xK2mW9vRt4LpB7nYc";
    let (server, sandbox) = (Server::start(|_| Response::json(json!({}))), crate::support::Sandbox::new());
    let path = format!("/feed?api_key={KEY}");
    let rules = json!([{"routes": format!("GET {path}"), "ignore": "$.score", "reason": "live"}]);
    let in_base =
        json!({"baseUrl": format!("{}/v3/{{{{env.PROJECT}}}}", server.url), "routes": [{"path": "/"}]});
    for config in
        [json!({"baseUrl": server.url, "routes": [{"path": path, "name": path}], "rules": rules}), in_base]
    {
        crate::support::Run::of(
            sandbox.write("config.json", config.to_string()).command(&super::CAPTURE).env("PROJECT", KEY),
        )
        .exits(0);
        assert!(!sandbox.read("out.json").contains(KEY), "{config}");
    }
    sandbox.write("config.json", json!({"headers": format!("Authorization: Bearer {KEY}")}).to_string());
    assert!(!sandbox.run(&super::CAPTURE).exits(1).says("expected a map").stderr.contains(KEY));
}
