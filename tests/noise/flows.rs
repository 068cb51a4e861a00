//! Routes that say nothing about the service must not read as "same".

use serde_json::json;

use super::{Route, capture};
use crate::support::Sandbox;
use crate::support::server::Response;

const EXPIRED: &[Route] = &[("GET /me", |_| Response::empty(401))];

fn compare(routes: &serde_json::Value) -> crate::support::Run {
    let sandbox = Sandbox::new();
    for name in ["base", "head"] {
        capture(&sandbox, name, EXPIRED, &json!({"routes": routes}));
    }
    sandbox.run(&["compare", "base.json", "head.json"])
}

#[test]
fn routes_that_fail_alike_are_counted_under_the_headline() {
    compare(&json!([{"method": "GET", "path": "/me"}]))
        .exits(0)
        .says("1 route failed alike on both sides (1 × 401)");
}

#[test]
fn an_unexpected_status_on_both_sides_is_not_checked() {
    compare(&json!([{"method": "GET", "path": "/me", "expect": 200}]))
        .exits(2)
        .says("! GET /me: expected 200, but both sides answered 401");
}

#[test]
fn a_route_whose_variable_was_never_extracted_is_not_checked() {
    let routes = json!([{"method": "GET", "path": "/me", "extract": {"id": "$.id"}}, {"method": "GET", "path": "/users/{{vars.id}}"}]);
    compare(&routes).exits(2).says("! GET /users/{{vars.id}}");
}

#[test]
fn a_skipped_route_is_listed_and_does_not_fail() {
    compare(&json!([{"method": "GET", "path": "/me"}, {"method": "GET", "path": "/slow", "skip": true}]))
        .exits(0)
        .says("GET /slow");
}
