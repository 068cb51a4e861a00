//! What a reviewer reads in a report is true, whole, and said once.

use serde_json::{Value, json};

use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox, fixture};

#[test]
fn one_route_is_singular_but_in_the_line_that_scripts_read() {
    let replies = [("/", 200, json!({}))];
    let sandbox = Sandbox::with_snapshots(&replies, &replies);
    for format in ["html", "markdown", "json"] {
        sandbox.compare(&["--format", format]).says("1 route identical");
    }
    assert_eq!(
        sandbox.compare(&[]).stdout.lines().next(),
        Some("1 routes identical, 0 changed, 0 errored, 0 unreachable (both)")
    );
}

#[test]
fn routes_that_failed_alike_have_one_count() {
    let [before, after] = ["before", "after"].map(|name| fixture(&format!("versions/1/fastapi/{name}.json")));
    let html = Sandbox::new().run(&["compare", &before, &after, "--format", "html"]).stdout;
    let counts =
        html.match_indices(" routes failed alike").map(|(at, _)| html[..at].rsplit('>').next().unwrap());
    assert_eq!(Vec::from_iter(counts), ["5", "5"]);
}

#[test]
fn a_skipped_route_gives_its_reason() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| Response::empty(204)));
    let routes =
        json!([{"path": "/"}, {"path": "/pay", "skip": "it charges a card"}, {"path": "/old", "skip": true}]);
    sandbox.write("routes.json", json!({"baseUrl": server.url, "routes": routes}).to_string());
    for name in ["before.json", "after.json"] {
        sandbox.run(&["capture", "--config", "routes.json", "--out", name]).exits(0);
    }
    sandbox.compare(&[]).says("GET /pay: it charges a card").says("GET /old: the config says `skip`");
    sandbox.compare(&["--format", "html"]).says("it charges a card");
}

/// Of two contracts whose one request, or else response, has these properties.
fn contracts(is_request: bool, properties: [Value; 2], flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    for (name, properties) in ["a.json", "b.json"].into_iter().zip(properties) {
        let body = json!({"content": {"application/json": {"schema": {"type": "object", "properties": properties}}}});
        let post =
            if is_request { json!({"requestBody": body}) } else { json!({"responses": {"200": body}}) };
        sandbox.write(name, json!({"openapi": "3.1.0", "paths": {"/a": {"post": post}}}).to_string());
    }
    sandbox.run(&[&["openapi", "a.json", "b.json"], flags].concat())
}

#[test]
fn a_long_enum_shows_the_values_that_came_and_went() {
    let names = |numbers: std::ops::Range<usize>| Vec::from_iter(numbers.map(|number| format!("v{number}")));
    let strings = |numbers| json!({"enum": names(numbers)});
    let objects =
        |numbers| json!({"enum": Vec::from_iter(names(numbers).iter().map(|name| json!({"a": name})))});
    let suggested = |numbers| json!({"type": "string", "x-extensible-enum": names(numbers)});

    for schema in [&strings as &dyn Fn(_) -> Value, &objects, &suggested] {
        let sides = [json!({"k": schema(100..200)}), json!({"k": schema(140..240)})];
        for format in ["text", "markdown", "html"] {
            let run =
                contracts(true, sides.clone(), &["--all", "--format", format]).says("40 values removed");
            assert!(
                ["v139", "v239"].iter().all(|it| run.stdout.contains(it)) && !run.stdout.contains("v150"),
                "{}",
                run.stdout
            );
        }
    }
}

#[test]
fn a_witness_marks_a_key_with_a_dot_and_names_the_side_that_refuses_it() {
    let side = |kind| json!({"rows": {"type": "array", "items": {"type": "object", "properties": {"user.name": {"type": kind}}}}});
    for (is_request, refusal) in [(true, "after's refuses it."), (false, "before's refuses it.")] {
        let run = contracts(is_request, [side("string"), side("integer")], &["--format", "html"]);
        let run = run.says("<mark>      &quot;user.name&quot;: ").says(refusal);
        assert!(!run.stdout.contains("It has no"));
    }
}
