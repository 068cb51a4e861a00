//! Variables, cookies, forms, and the order of requests.

use std::sync::Barrier;

use serde_json::json;

use super::{asked, capture, capture_with, gets};
use crate::support::server::{Response, Server};

#[test]
fn extracted_values_fill_later_routes_whose_keys_stay_as_written() {
    let server = Server::start(|_| {
        Response::json(json!({"id": 9007199254740993_u64, "name": "a&b \"c\"?"}))
            .header("Location", "/orders/7?full=1")
    });
    let config = json!({"headers": {"X-Tenant": "{{ env.TENANT }}", "X-Page": 2}, "routes": [
        {"method": "POST", "path": "/orders", "extract": {"id": "$.id", "name": "$.name", "link": "header:Location"}},
        {"path": "/orders/{{vars.id}}/{{vars.name}}?q={{vars.name}}", "repeat": 1, "headers": {"x-page": null}},
        {"path": "{{vars.link}}", "repeat": 1},
        {"method": "PUT", "path": "/json", "body": {"id": "{{vars.id}}", "label": "{{vars.id}}: {{vars.name}}"}},
        {"method": "PUT", "path": "/form", "form": {"name": "{{vars.name}}", "tag": [1, "é"]}},
    ]});
    let routes = capture_with(&server, config, &[], &[("TENANT", "north\n")]).routes;
    let requests = server.requests();
    assert_eq!(requests[1].path, "/orders/9007199254740993/a&b%20%22c%22%3F?q=a%26b%20%22c%22%3F");
    assert_eq!(
        [requests[0].header("x-page"), requests[1].header("x-page"), requests[1].header("x-tenant")],
        ["2", "", "north"]
    );
    assert_eq!(requests[2].path, "/orders/7?full=1");
    assert_eq!(requests[3].body, r#"{"id":9007199254740993,"label":"9007199254740993: a&b \"c\"?"}"#);
    assert_eq!(requests[4].body, "name=a%26b+%22c%22%3F&tag=1&tag=%C3%A9");
    assert_eq!(requests[4].header("content-type"), "application/x-www-form-urlencoded");
    assert_eq!(
        (&routes[2]["path"], &routes[2]["request"]["target"]),
        (&json!("{{vars.link}}"), &json!("/orders/7?full=1"))
    );
}

#[test]
fn a_route_whose_variable_is_missing_is_not_sent() {
    let server = Server::start(|_| Response::json(json!({})).status(401));
    let routes = json!([
        {"method": "POST", "path": "/login", "extract": {"token": "$.token"}, "expect": "2xx"},
        {"path": "/a/{{vars.token}}"}, {"path": "/b/{{vars.typo}}"}, {"path": "/c/{{env.SAMEDIFF_UNSET}}"},
        {"path": "/d", "skip": "too slow"},
    ]);
    let captured = capture(&server, routes);
    assert_eq!(asked(&server), ["POST /login"]);
    assert!(
        captured.routes[1..4].iter().all(|route| route["unsent"] == true)
            && captured.routes[4]["skipped"] == true
    );
    captured
        .run
        .says("POST /login: answered 401, which `expect` does not allow")
        .says("`token` has no value: POST /login answered 401 without `$.token`")
        .says("`typo` has no value: no earlier route extracts it")
        .says("`SAMEDIFF_UNSET` is not set")
        .says("captured 1/5 routes (3 errors, 1 skipped)");
}

#[test]
fn cookies_are_kept_only_when_asked_for() {
    let server = Server::start(|request| match &*request.path {
        "/login" => Response::redirect(303, "/me")
            .header("Set-Cookie", "user=ada")
            .header("Set-Cookie", "area=x; Path=/admin"),
        "/logout" => Response::empty(204).header("Set-Cookie", "user=; Max-Age=0"),
        _ => Response::text(request.header("cookie")),
    });
    let routes = gets(&["/login", "/admin/a", "/logout", "/me"]);
    let seen = |config| {
        capture(&server, config).routes.iter().map(|route| route["text"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(seen(json!({"routes": routes})), ["", "", "", ""]);
    assert_eq!(seen(json!({"cookies": true, "routes": routes})), ["user=ada", "area=x; user=ada", "", ""]);
}

#[test]
fn the_jar_follows_rfc_6265_and_keeps_reads_in_order() {
    let cookies = [
        "gone=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT",
        "kept=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT; Path=/",
        "foreign=1; Domain=example.test; Path=/",
        "near=1",
        "quoted=\"a b\"; Path=/",
        "safe=1; Secure; HttpOnly; Path=/",
    ];
    let server = Server::start(move |request| match &*request.path {
        "/shop/login" => {
            cookies.iter().fold(Response::empty(204), |reply, cookie| reply.header("Set-Cookie", cookie))
        }
        _ => Response::text(request.header("cookie")),
    });
    let config = json!({"cookies": true, "routes": gets(&["/shop/login", "/shop/cart", "/shopping"])});
    let captured = capture_with(&server, config, &["--jobs", "3"], &[]);
    assert_eq!(captured.routes[1]["text"], "near=1; kept=1; quoted=\"a b\"; safe=1");
    assert_eq!(captured.routes[2]["text"], "kept=1; quoted=\"a b\"; safe=1");
    captured.run.says("--jobs has no effect");
}

#[test]
fn jobs_run_neighbouring_reads_together_and_writes_in_order() {
    let together = Barrier::new(4);
    let server = Server::start(move |request| {
        if request.method == "GET" {
            together.wait();
        }
        Response::text(request.path.clone())
    });
    let paths = ["/1", "/2", "/3", "/4", "/write", "/5", "/6", "/7", "/8"];
    let route = |path: &&str| json!({"method": if *path == "/write" { "POST" } else { "GET" }, "path": path});
    let captured =
        capture_with(&server, paths.iter().map(route).collect(), &["--jobs", "4", "--samples", "1"], &[]);
    assert_eq!(captured.routes.iter().map(|route| route["text"].clone()).collect::<Vec<_>>(), paths);
    assert_eq!(asked(&server)[4], "POST /write");
}

#[test]
fn rules_are_stored_with_the_snapshot() {
    let server = Server::start(|_| Response::empty(204));
    let config = json!({"rules": [{"ignore": "$.score", "reason": "ranked live"}], "routes": gets(&["/"])});
    assert!(
        capture(&server, config).file.contains(r#""rules":[{"ignore":"$.score","reason":"ranked live"}]"#)
    );
}

#[test]
fn until_polls_for_a_value_and_read_repeats_a_post() {
    let server = Server::start(|request| {
        Response::json(
            json!({"state": if request.path == "/job" && request.earlier >= 2 { "done" } else { "queued" }}),
        )
    });
    let until = json!({"select": "$.state", "equals": "done", "tries": 3});
    let routes = json!([
        {"path": "/job", "until": until, "repeat": 1},
        {"path": "/stuck", "until": until},
        {"method": "POST", "path": "/search", "read": true},
    ]);
    let routes = capture(&server, routes).routes;
    assert_eq!(routes[0]["body"]["state"], "done");
    assert_eq!(
        routes[1]["error"],
        r#"`until` was not met in 3 requests: $.state was "queued", with status 200"#
    );
    assert_eq!(asked(&server), [["GET /job"; 3], ["GET /stuck"; 3], ["POST /search"; 3]].concat());
}

#[test]
fn a_cookie_expires_in_any_spelling_of_its_date() {
    let dates = [
        "Sun, 6 Nov 1994 08:49:37 GMT",
        "sun, 06 nov 1994 08:49:37 +0000",
        "Sunday, 06-Nov-94 8:49:37 UTC",
        "Sun Nov  6 08:49:37 1994",
        "Mon, 1994 November 6th 08:49:37 GMT+0100 (CET)",
        "Sat, 6 Nov 2094 08:49:37 +0000",
        "31 Feb 1994 08:49:37",
    ];
    let server = Server::start(move |request| match &*request.path {
        "/set" => dates.iter().enumerate().fold(Response::empty(204), |reply, (index, date)| {
            reply.header("Set-Cookie", &format!("c{index}=1; expires={date}"))
        }),
        _ => Response::text(request.header("cookie")),
    });
    let routes = capture(&server, json!({"cookies": true, "routes": gets(&["/set", "/get"])})).routes;
    assert_eq!(routes[1]["text"], "c5=1; c6=1");
}
