//! Pages that JavaScript builds, in real Chromium.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox};

/// It has a clock, three kinds of spinner, and content that comes late.
const SHOP: &str = include_str!("fixtures/pages/shop.html");

fn shop(edit: (&str, &str)) -> Server {
    assert!(SHOP.contains(edit.0));
    let page = SHOP.replace(edit.0, edit.1);
    Server::start(move |request| match request.path.as_str() {
        "/" => Response::of("text/html", page.as_str()),
        "/cart" => Response::json(json!(["Tea", "Teapot"])),
        _ => Response::empty(404),
    })
}

fn capture(sandbox: &Sandbox, server: &Server, route: Value, out: &str) -> Value {
    sandbox.write("routes.json", json!({"baseUrl": server.url, "routes": [route]}).to_string());
    sandbox.run(&["capture", "--config", "routes.json", "--out", out]).exits(0);
    serde_json::from_str::<Value>(&sandbox.read(out)).unwrap()["routes"][0]["page"].take()
}

fn pictured(repeat: u32) -> Value {
    json!({"path": "/", "repeat": repeat, "render": {"screenshot": true, "viewport": {"width": 480, "height": 300}}})
}

fn page_of(html: &str, route: Value) -> Value {
    let html = html.to_owned();
    let server = Server::start(move |request| match request.path.as_str() {
        "/" => Response::of("text/html", html.as_str()),
        _ => Response::raw(|stream| drop(std::io::copy(stream, &mut std::io::sink()))),
    });
    capture(&Sandbox::new(), &server, route, "page.json")
}

#[test]
fn ten_runs_of_a_page_with_a_clock_and_spinners_are_quiet() {
    let sandbox = Sandbox::new();
    let page = capture(&sandbox, &shop(("", "")), pictured(3), "before.json");
    assert!(page["dom"].as_str().is_some_and(|dom| dom.contains("<li>Teapot</li>")), "{}", page["error"]);
    for run in 0..10 {
        capture(&sandbox, &shop(("", "")), pictured(if run == 0 { 3 } else { 1 }), "after.json");
        sandbox.run(&["compare", "before.json", "after.json"]).exits(0);
    }
}

#[test]
fn a_label_a_hidden_button_a_colour_and_an_error_are_each_caught() {
    let sandbox = Sandbox::new();
    capture(&sandbox, &shop(("", "")), pictured(2), "before.json");
    let cases: [(_, _, &[&str]); 5] = [
        (("Check out", "Pay now"), "Pay now", &["page", "screenshot"]),
        (("button {", "button { display: none;"), "display: none", &["page", "screenshot"]),
        (("#1a56c4", "#b3202c"), "differs in 1 region", &["screenshot"]),
        (
            ("tick();", "tick(); setTimeout(() => cart.total());"),
            "ReferenceError: cart is not defined",
            &["page"],
        ),
        (("tick();", "tick(); fetch('/offers');"), "/offers: status 404", &["page"]),
    ];
    for (edit, words, parts) in cases {
        capture(&sandbox, &shop(edit), pictured(1), "after.json");
        let report = sandbox.run(&["compare", "before.json", "after.json", "--json"]).exits(2).json();
        // The edit shows in the HTML on the wire too.
        let causes: Vec<_> =
            report["causes"].as_array().unwrap().iter().filter(|cause| cause["part"] != "body").collect();
        let mut found: Vec<_> = causes.iter().map(|cause| cause["part"].as_str().unwrap()).collect();
        found.sort_unstable();
        let summaries: Vec<_> = causes.iter().map(|cause| &cause["summary"]).collect();
        assert_eq!(found, parts, "{summaries:?}");
        assert!(json!(causes).to_string().contains(words), "{summaries:?}");
    }
}

#[test]
fn headers_and_cookies_reach_the_pages_own_origin_only_and_stay_out_of_the_snapshot() {
    const TOKEN: &str = "tk-8f3b2a91c7d64e05";
    let other = Server::start(|_| Response::text("ok"));
    let html = format!(
        "<p></p><img src='/moved'><img src='{}/pixel'><script>fetch('/me').then(r => r.text())\
         .then(text => document.querySelector('p').append(text))</script>",
        other.url
    );
    let elsewhere = format!("{}/redirected", other.url);
    let server = Server::start(move |request| match request.path.as_str() {
        "/login" => Response::empty(204).header("Set-Cookie", "plan=gold"),
        "/me" => Response::text(format!("{} {}", request.header("cookie"), request.header("authorization"))),
        "/moved" => Response::redirect(302, &elsewhere),
        _ => Response::of("text/html", html.as_str()),
    });
    let routes = json!([{"method": "POST", "path": "/login"}, {"path": "/", "render": true, "repeat": 1}]);
    let headers = json!({"Authorization": "Bearer {{env.TOKEN}}"});
    let sandbox = Sandbox::new();
    sandbox.write(
        "routes.json",
        json!({"baseUrl": server.url, "cookies": true, "headers": headers, "routes": routes}).to_string(),
    );
    Run::of(
        sandbox.command(&["capture", "--config", "routes.json", "--out", "page.json"]).env("TOKEN", TOKEN),
    )
    .exits(0);

    let snapshot = sandbox.read("page.json");
    assert!(snapshot.contains("<p>plan=gold Bearer [secret:"), "{snapshot}");
    assert!(!snapshot.contains(TOKEN) && !snapshot.contains("screenshot"));
    assert_eq!(
        other.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(),
        ["", ""]
    );
}

#[test]
fn the_browser_looks_up_and_connects_to_nothing_but_the_page() {
    let (sandbox, server) = (Sandbox::new(), shop(("", "")));
    let programs =
        "${REAL_BROWSER:-$(command -v chromium || command -v chromium-browser || command -v google-chrome)}";
    sandbox.write("logging", format!("#!/bin/sh\nexec \"{programs}\" --log-net-log=net.json \"$@\"\n"));
    Run::of(std::process::Command::new("chmod").arg("+x").arg(sandbox.path("logging"))).exits(0);
    sandbox.write(
        "routes.json",
        json!({"baseUrl": server.url, "routes": [{"path": "/", "render": true}]}).to_string(),
    );
    let mut command = sandbox.command(&["capture", "--config", "routes.json", "--out", "page.json"]);
    command.env("REAL_BROWSER", std::env::var_os("SAMEDIFF_BROWSER").unwrap_or_default());
    Run::of(command.env("SAMEDIFF_BROWSER", sandbox.path("logging"))).exits(0);

    // The browser was killed, so the log has no end. Its first line names the types, and each other is an event.
    let log = sandbox.read("net.json");
    let mut lines = log.lines().map(|line| line.trim_end_matches(','));
    let head: Value = serde_json::from_str(&format!("{}}}", lines.next().unwrap())).unwrap();
    let events: Vec<Value> = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
    let values = |kind: &str, key: &str| -> BTreeSet<_> {
        let kind = &head["constants"]["logEventTypes"][kind];
        assert!(kind.is_number());
        events
            .iter()
            .filter(|event| event["type"] == *kind)
            .filter_map(|event| event["params"][key].as_str())
            .collect()
    };
    assert_eq!(values("HOST_RESOLVER_MANAGER_JOB", "host"), BTreeSet::new());
    assert_eq!(values("TCP_CONNECT_ATTEMPT", "address"), BTreeSet::from([&server.url["http://".len()..]]));
}

#[test]
fn it_waits_for_a_selector_and_leaves_masked_elements_out() {
    let html = "<div class=ad>Buy!</div><script>alert('hello'); fetch('/never');\
                setTimeout(() => document.body.append(document.createElement('main')), 2500)</script>";
    let page =
        page_of(html, json!({"path": "/", "repeat": 1, "render": {"waitFor": "main", "mask": [".ad"]}}));
    assert_eq!(
        page["dom"], r#"<html><head></head><body><div samediff-masked=""></div><main></main></body></html>"#,
        "{page}"
    );
}

#[test]
fn a_page_that_never_settles_says_why() {
    let hung = page_of("<script>for (;;);</script>", json!({"path": "/", "timeoutMs": 3000, "render": true}));
    assert_eq!(hung["error"], "the page did not settle in 3000ms: it did not load");
    let mistyped = page_of("<p>", json!({"path": "/", "render": {"waitFor": "p["}}));
    assert!(mistyped["error"].as_str().unwrap().contains("'p[' is not a valid selector"), "{mistyped}");
}

#[test]
fn without_a_browser_only_rendered_routes_are_not_checked() {
    let (sandbox, server) = (Sandbox::new(), shop(("", "")));
    for (render, code, words) in [(true, 2, "install Chromium"), (false, 0, "1 route")] {
        sandbox.write(
            "routes.json",
            json!({"baseUrl": server.url, "routes": [{"path": "/", "render": render}]}).to_string(),
        );
        let mut command = sandbox.command(&["capture", "--config", "routes.json", "--out", "page.json"]);
        Run::of(command.env("SAMEDIFF_BROWSER", sandbox.path("none"))).exits(0);
        sandbox.run(&["compare", "page.json", "page.json"]).exits(code).says(words);
    }
}

#[test]
fn a_wrong_render_setting_names_the_key() {
    let sandbox = Sandbox::new();
    for (route, words) in [
        (json!({"path": "/", "render": {"screenshots": true}}), "unknown field `screenshots`"),
        (json!({"path": "/", "render": {"viewport": {"width": 0}}}), "routes[0].render"),
        (json!({"path": "/", "method": "POST", "render": true}), "only a GET route"),
    ] {
        sandbox.write("routes.json", json!({"baseUrl": "http://localhost", "routes": [route]}).to_string());
        sandbox.run(&["capture", "--config", "routes.json", "--out", "page.json"]).exits(1).says(words);
    }
}

#[test]
fn workers_sockets_lazy_images_and_unread_replies_are_waited_for_and_heard() {
    const PAGE: &str = r#"<div style="height: 9000px"></div><img loading=lazy src=/lazy.png><p></p><script>
        new Worker("/worker.js").onmessage = (event) => document.querySelector("p").append(event.data);
        new WebSocket(`ws://${location.host}/open`), new WebSocket(`ws://${location.host}/refused`);
        fetch("/unread").then((reply) => (window.kept = reply));
        throw new Error("half 🍋".slice(0, -1));
    </script>"#;
    const WORKER: &str = "fetch('/lost'); fetch('/slow').then((reply) => reply.text()).then(postMessage)";
    let server = Server::start(|request| match request.path.as_str() {
        "/" => Response::of("text/html; charset=utf-8", PAGE),
        "/worker.js" => Response::of("text/javascript", WORKER),
        "/unread" => Response::json(json!({})).header("Cache-Control", "no-store"),
        "/slow" => {
            std::thread::sleep(std::time::Duration::from_secs(1));
            Response::text("from the worker")
        }
        "/open" => {
            let key = format!("{}258EAFA5-E914-47DA-95CA-C5AB0DC85B11", request.header("sec-websocket-key"));
            let accept = base64::Engine::encode(
                &base64::prelude::BASE64_STANDARD,
                sha1_smol::Sha1::from(key).digest().bytes(),
            );
            Response::raw(move |stream| {
                let head = format!(
                    "HTTP/1.1 101 Open\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
                );
                std::io::Write::write_all(stream, head.as_bytes()).unwrap();
                drop(std::io::copy(stream, &mut std::io::sink()));
            })
        }
        _ => Response::empty(404),
    });
    let page =
        capture(&Sandbox::new(), &server, json!({"path": "/", "repeat": 1, "render": true}), "page.json");
    assert!(page["dom"].as_str().is_some_and(|dom| dom.contains("<p>from the worker</p>")), "{page}");
    assert_eq!(page["errors"], json!([r"Error: half \xed\xa0\xbc"]));
    let failed = page["failedRequests"].to_string();
    assert!(
        ["/lazy.png", "/lost", "/refused"].iter().all(|path| failed.contains(path))
            && !failed.contains("/open"),
        "{failed}"
    );
}

#[test]
fn a_page_whose_policy_forbids_scripts_is_seen_without_them() {
    let page = "<p>still</p><script>document.write('<b>ran</b>')</script>";
    let server =
        Server::start(move |_| Response::of("text/html", page).header("Content-Security-Policy", "sandbox"));
    let page = capture(&Sandbox::new(), &server, pictured(1), "page.json");
    assert!(
        page["dom"].as_str().is_some_and(|dom| dom.contains("still") && !dom.contains("ran")),
        "{}",
        page["error"]
    );
}
