//! behavior-diff's snapshots beside fresh captures, and their secrets.

use samediff_core::input::sha256_hex;
use serde_json::{Value, json};

use super::capture;
use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox};

const KEY: &str = "5eiTZbDypgSFvs9L3slRohFIpmk2x-L2";

/// Each route's path, content type and body.
fn site() -> Vec<(&'static str, &'static str, String)> {
    vec![
        ("/numbers", "application/json", r#"{"b": 1.0, "2": [9007199254740993, null], "a": "é"}"#.to_owned()),
        ("/text", "text/plain", "\u{feff}héllo\r\n".to_owned()),
        ("/empty", "application/json", String::new()),
        (
            "/account",
            "application/json",
            json!({"api_key": KEY, "link": format!("/k/{KEY}"), "seats": 3}).to_string(),
        ),
        ("/page", "text/html", format!("<script src=\"/maps?key={KEY}\"></script>Welcome")),
        (
            "/echo?access_token=abc",
            "application/json",
            json!({"heard": "Bearer demo-token", "role": "guest"}).to_string(),
        ),
    ]
}

/// As behavior-diff stores the replies: numbers rounded, text hashed, and nothing masked.
fn stored(site: &[(&str, &str, String)]) -> String {
    let route = |(path, content_type, body): &(&str, &str, String)| {
        let text = body.trim_start_matches('\u{feff}');
        let hashed = || json!({"textHash": sha256_hex(text.as_bytes()), "bytes": text.len()});
        let body = serde_json::from_str(&body.replace("40993", "40992")).unwrap_or_else(|_| hashed());
        json!({"method": "GET", "path": path, "status": 200, "contentType": content_type, "body": body})
    };
    let routes: Value = site.iter().map(route).collect();
    format!(
        "{:#}",
        json!({"baseUrl": "http://localhost:3000", "capturedAt": "2024-01-01T00:00:00.000Z", "routes": routes})
    )
}

fn edited(from: &str, to: &str) -> Vec<(&'static str, &'static str, String)> {
    site()
        .into_iter()
        .map(|(path, content_type, body)| (path, content_type, body.replace(from, to)))
        .collect()
}

fn fresh(site: Vec<(&'static str, &'static str, String)>) -> String {
    let routes = site
        .iter()
        .map(|(path, ..)| json!({"path": path, "headers": {"Authorization": "Bearer demo-token"}}))
        .collect();
    let server = Server::start(move |request| {
        let (_, content_type, body) = site.iter().find(|(path, ..)| *path == request.path).unwrap();
        Response::of(content_type, body.clone())
    });
    capture(&server, routes).file
}

fn compare(before: &str, after: &str) -> Run {
    let run = Sandbox::new()
        .write("a.json", before)
        .write("b.json", after)
        .run(&["compare", "a.json", "b.json", "--json", "--all"]);
    for secret in [&KEY[..16], "access_token=abc"] {
        assert!(!run.stdout.contains(secret), "{secret} in {}", run.stdout);
    }
    run
}

#[test]
fn a_stored_snapshot_and_a_fresh_capture_of_one_server_are_the_same_but_for_what_is_masked() {
    let (old, new) = (stored(&site()), fresh(site()));
    for run in [compare(&old, &new), compare(&new, &old)] {
        let report = run.exits(2).says("a masked value in it cannot be held").json();
        assert_eq!([&report["identical"], &report["changed"]], [5, 0]);
    }
}

#[test]
fn a_text_whose_mask_may_hide_a_change_is_not_checked() {
    let site = |body: &str| vec![("/echo", "text/plain", body.to_owned())];
    let (old, new) = (stored(&site("Welcome, demo-token")), fresh(site("Goodbye, demo-token")));
    for run in [compare(&old, &new), compare(&new, &old)] {
        assert_eq!(run.exits(2).says("capture that side again").json()["verdict"], "not-checked");
    }
}

#[test]
fn masks_hide_no_change_from_a_stored_snapshot() {
    for (from, to, routes) in [
        ("x-L2", "x-L3", 2),
        ("Welcome", "Goodbye", 1),
        ("\"seats\":3", "\"seats\":4", 1),
        ("guest", "demo-token", 1),
        ("Bearer", "Basic", 1),
    ] {
        let report = compare(&stored(&site()), &fresh(edited(from, to))).exits(2).json();
        assert_eq!(report["changed"], routes, "{}", report["result"]);
    }
}

#[test]
fn two_stored_snapshots_differ_in_their_secrets_without_showing_them() {
    compare(&stored(&site()), &stored(&edited("x-L2", "x-L3"))).exits(2).says("[secret:token:");
    let with = |password| stored(&[("/me", "application/json", json!({"password": password}).to_string())]);
    assert!(!compare(&with("tiger"), &with("zebra")).exits(2).stdout.contains("zebra"));
}

#[test]
fn a_keyed_mask_is_not_checked_against_a_stored_value_unless_its_shape_differs() {
    let site = |token: &str| vec![("/me", "application/json", json!({"token": token}).to_string())];
    let (jwt, phrase) = ("eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln", "correct-horse-battery-staple");
    for token in [jwt, phrase, "abc123"] {
        compare(&stored(&site(token)), &fresh(site(token)))
            .exits(2)
            .says("a masked value in it cannot be held");
    }
    assert!(!compare(&stored(&site(phrase)), &fresh(site(jwt))).exits(2).stdout.contains("horse"));
}
