//! Each source of the catalog leads to a change, without a contract.

use samediff_core::document::Json;
use samediff_core::observation::source::{Role, TestRequest};
use samediff_core::plan::Route;
use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Plan, Process, Reply, source_with};
use crate::notes::fails_on_head;

fn plan() -> Plan {
    Plan::new(Value::Null, 300)
}

fn is_a_pin(call: &Call) -> bool {
    call.method == "POST" && call.path.ends_with("/pin")
}

/// `answer` is told whether it is head.
fn service(answer: fn(&Call, bool) -> Reply) -> impl Fn(Side, &mut fastrand::Rng) -> Process {
    move |side, _| Box::new(move |call| answer(call, side == Side::Head))
}

fn missing() -> Reply {
    Reply::Json(404, json!({"error": "there is none"}))
}

#[test]
fn a_declared_route_is_asked_with_an_id_from_a_list() {
    let (source, diff) = source_with(&[], &["GET /notes", "POST /notes/{key}/pin"]);
    let service = fails_on_head(is_a_pin);
    assert_eq!(
        Plan { source, diff, ..plan() }.run(&service).causes(),
        ["POST /notes/{key}/pin: status: 200 → 500"]
    );
}

#[test]
fn a_path_in_the_source_leads_to_its_members_and_their_writes() {
    let (source, diff) = source_with(&[(Role::Text, "/notes")], &[]);
    let service = fails_on_head(|call| call.method == "DELETE" && call.path.starts_with("/notes/n"));
    assert_eq!(
        Plan { source, diff, ..plan() }.run(&service).causes(),
        ["DELETE /notes/{id}: status: 200 → 500"]
    );
}

#[test]
fn a_request_of_a_test_or_of_the_config_is_an_example() {
    let service = service(|call, is_head| match (call.path.as_str(), &call.body["mode"]) {
        ("/quote", mode) if mode == "express" => Reply::Json(200, json!({"days": 1 + u8::from(is_head)})),
        ("/", _) => Reply::Json(200, json!({})),
        _ => missing(),
    });
    let (method, path, body) =
        ("POST".to_owned(), "/quote".to_owned(), Some(Json::of(&json!({"mode": "express"}))));
    let mut with_test = plan();
    with_test.source = source_with(&[], &[]).0;
    with_test.source.files[0].requests.push(TestRequest {
        method: method.clone(),
        path: path.clone(),
        body: body.clone(),
        is_form: false,
    });
    let with_route = Plan { routes: vec![Route { method, path, body, ..Route::default() }], ..plan() };

    plan().run(&service).assert_green();
    for plan in [with_test, with_route] {
        assert_eq!(plan.run(&service).causes(), ["POST /quote: days: 1 → 2"]);
    }
}

#[test]
fn links_are_followed_through_pages_fields_and_headers_on_the_own_origin() {
    let service = service(|call, is_head| match call.path.as_str() {
        "/" => Reply::Json(200, json!(r#"<a href="http://other.test/away">a</a> <a href="shop">b</a>"#)),
        "/shop" => Reply::Json(200, json!({"next": "http://127.0.0.1:1/old"})),
        "/old" => Reply::WithHeader(301, json!({}), "location", "/new".to_owned()),
        "/new" => Reply::Json(200, json!({"open": is_head})),
        _ => missing(),
    });
    let run = plan().run(&service);
    assert_eq!(run.causes(), ["GET /new: open: false → true"]);
    assert!(run.fake.calls.base.iter().all(|call| !call.path.contains("away")));
}

#[test]
fn a_form_is_sent_with_the_token_and_the_cookie_of_its_own_side() {
    let service = |side, rng: &mut fastrand::Rng| {
        let token: String = (0..24).map(|_| rng.alphanumeric()).collect();
        let page = format!(
            r#"<form method=post action=/vote><input type=hidden name="csrf" value="{token}">
            <select name=fruit><option>pear<option>plum</select></form>"#
        );
        Box::new(move |call: &Call| {
            let is_allowed =
                call.body["csrf"] == *token && call.headers.get("cookie") == Some(&format!("visit={token}"));
            match call.path.as_str() {
                "/" => Reply::WithHeader(200, json!(page), "set-cookie", format!("visit={token}; Path=/")),
                "/vote" if !is_allowed => Reply::Json(403, json!({})),
                "/vote" => {
                    Reply::Json(200, json!({"counted": side == Side::Base || call.body["fruit"] != "plum"}))
                }
                _ => missing(),
            }
        }) as Process
    };
    assert_eq!(plan().run(&service).causes(), ["POST /vote: counted: true → false"]);
}

#[test]
fn a_refused_request_is_repaired_from_its_error_and_its_allowed_methods() {
    let service = service(|call, is_head| match (call.method.as_str(), call.path.as_str()) {
        (_, "/") => Reply::Json(200, json!({"orders": "/orders"})),
        ("POST", "/orders") if call.body.get("count").is_none() => {
            Reply::Json(400, json!({"count": ["This field is required."]}))
        }
        ("POST", "/orders") if !call.body["count"].is_u64() => {
            Reply::Json(400, json!({"count": ["A valid integer is required."]}))
        }
        ("POST", "/orders") => Reply::Json(201, json!({"paid": is_head})),
        (_, "/orders") => Reply::WithHeader(405, json!({}), "allow", "POST".to_owned()),
        _ => missing(),
    });
    assert_eq!(plan().run(&service).causes(), ["POST /orders: paid: false → true"]);
}

#[test]
fn the_report_gives_the_refusal_of_what_never_worked() {
    let service = service(|call, _| match call.path.as_str() {
        "/" => Reply::Json(200, json!({"vault": "/vault"})),
        "/vault" => Reply::Json(423, json!("It is closed today")),
        _ => missing(),
    });
    let run = plan().run(&service);
    let missed = &run.report["coverage"]["missed"][0];
    assert_eq!(missed["operation"], "GET /vault");
    assert!(missed["why"].as_str().unwrap().ends_with("such as 423 It is closed today"), "{missed}");
}

#[test]
fn a_refusal_that_names_several_inputs_in_one_sentence_is_repaired() {
    let (mut source, diff) = source_with(&[(Role::Key, "item"), (Role::Key, "count")], &["POST /orders"]);
    source.files[0].routes[0].handlers.push("handle".to_owned());
    let service = service(|call, is_head| match call.path.as_str() {
        "/orders" if call.body["item"].is_null() || call.body["count"].is_null() => {
            Reply::Json(400, json!({"error": "item and count are required"}))
        }
        "/orders" => Reply::Json(201, json!({"paid": is_head})),
        _ => missing(),
    });
    let run = Plan { source, diff, ..Plan::new(Value::Null, 10) }.run(&service);
    assert_eq!(run.causes(), ["POST /orders: paid: false → true"]);
}

#[test]
fn a_form_that_comes_back_with_an_error_is_repaired() {
    let service = service(|call, is_head| {
        let form = |error: &str| {
            let page =
                format!("<form method=post action=/book><input name=seats>{error}<input name=who></form>");
            Reply::Json(200, json!(page))
        };
        match (call.method.as_str(), call.path.as_str()) {
            ("GET", "/") => form(""),
            ("POST", "/book") if call.body["seats"].is_u64() => Reply::Json(201, json!({"paid": is_head})),
            ("POST", "/book") => form("<p class=field-error>Enter a whole number.</p>"),
            _ => missing(),
        }
    });
    let run = Plan::new(Value::Null, 20).run(&service);
    assert_eq!(run.causes(), ["POST /book: paid: false → true"]);
}

#[test]
fn a_prefix_that_a_files_routes_go_without_is_soon_left_off() {
    let routes = Vec::from_iter(('a'..='t').map(|name| format!("POST /{name}")));
    let reads = ["GET /one", "GET /two", "GET /three"];
    let (source, diff) =
        source_with(&[(Role::Text, "/api")], &Vec::from_iter(routes.iter().map(String::as_str).chain(reads)));
    let service = service(|call, _| match call.path.as_str() {
        path if path.starts_with("/api") || path.contains("unknown") => missing(),
        _ => Reply::Json(200, json!({})),
    });
    let run = Plan { source, diff, ..plan() }.run(&service);

    let posts =
        Vec::from_iter(run.fake.calls.base.iter().filter(|it| it.method == "POST").map(|it| &*it.path));
    assert!(posts.contains(&"/t") && !posts.contains(&"/api/t"), "{posts:?}");
}

#[test]
fn a_path_gets_the_id_of_what_a_write_with_another_name_made() {
    let (source, diff) = source_with(&[], &["POST /new", "GET /id/{id}"]);
    let service = |side, _: &mut fastrand::Rng| {
        let mut is_made = false;
        Box::new(move |call: &Call| match (call.method.as_str(), call.path.as_str()) {
            ("POST", "/new") => {
                is_made = true;
                Reply::Json(201, json!({"id": 4711}))
            }
            ("GET", "/id/4711") if is_made => Reply::Json(200, json!({"shown": side == Side::Base})),
            _ => missing(),
        }) as Process
    };
    assert_eq!(Plan { source, diff, ..plan() }.run(&service).causes(), ["GET /id/{id}: shown: true → false"]);
}

/// `POST /new` stores in the table that `/id/{id}` serves, or else in another that counts from 1 too.
fn edits_of_comments(is_one_table: bool, is_listed: bool) -> (Vec<String>, usize) {
    let (source, diff) = source_with(&[], &["GET /latest", "POST /new", "GET /id/{id}", "PUT /id/{id}"]);
    let service = |side, _: &mut fastrand::Rng| {
        let (mut comments, mut drafts) =
            (vec![json!({"id": 1, "state": "open", "at": "2001-02-03T04:05:06Z"})], 0);
        Box::new(move |call: &Call| {
            let at = call.segments().get(1).and_then(|id| id.parse::<usize>().ok()?.checked_sub(1));
            match (call.method.as_str(), call.segments()[0], at.filter(|at| *at < comments.len())) {
                ("GET", "latest", _) if is_listed && call.path == "/latest" => {
                    Reply::Json(200, json!([comments[0]]))
                }
                ("POST", "new", _) if is_one_table => {
                    comments.push(
                        json!({"id": comments.len() + 1, "state": "open", "at": "2002-02-03T04:05:06Z"}),
                    );
                    Reply::Json(201, comments[comments.len() - 1].clone())
                }
                ("POST", "new", _) if drafts == 0 => {
                    drafts += 1;
                    Reply::Json(201, json!({"id": drafts, "state": "open"}))
                }
                ("GET", "id", Some(at)) => Reply::Json(200, comments[at].clone()),
                ("PUT", "id", Some(_)) => Reply::Json(200, json!({"saved": side == Side::Base})),
                _ => missing(),
            }
        }) as Process
    };
    let run = Plan { source, diff, ..plan() }.run(&service);
    (run.causes(), run.fake.calls.base.iter().filter(|it| it.method == "PUT" && it.path == "/id/1").count())
}

#[test]
fn what_a_write_with_another_name_made_joins_the_resources_that_a_list_gave() {
    for is_listed in [true, false] {
        assert_eq!(edits_of_comments(true, is_listed).0, ["PUT /id/{id}: saved: true → false"]);
    }
}

#[test]
fn an_equal_number_does_not_make_a_resource_explorings_own() {
    assert_eq!([true, false].map(|is_listed| edits_of_comments(false, is_listed).1), [0, 0]);
}

#[test]
fn a_read_takes_the_ids_of_another_path_that_names_its_parameter_alike() {
    let service = |side, _: &mut fastrand::Rng| {
        Box::new(move |call: &Call| match call.segments()[..] {
            [""] => Reply::Json(200, json!("<a href=\"/index/fern\">fern</a>")),
            ["index", "fern"] => Reply::Json(200, json!("A fern")),
            ["fern", "facts"] => Reply::Json(200, json!({"hardy": side == Side::Base})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (source, diff) = source_with(&[], &["GET /index/{plant}", "GET /{plant}/facts"]);
    let run = Plan { source, diff, ..Plan::new(Value::Null, 30) }.run(&service);
    assert_eq!(run.causes(), ["GET /{plant}/facts: hardy: true → false"]);
}

#[test]
fn an_item_without_an_id_is_read_by_its_title() {
    let service = |side, _: &mut fastrand::Rng| {
        Box::new(move |call: &Call| match call.segments()[..] {
            ["pages"] => Reply::Json(200, json!([{"title": "Home", "words": 3}])),
            ["pages", "Home"] => Reply::Json(200, json!({"draft": side == Side::Base})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (source, diff) = source_with(&[], &["GET /pages", "GET /pages/{id}"]);
    let run = Plan { source, diff, ..Plan::new(Value::Null, 12) }.run(&service);
    assert_eq!(run.causes(), ["GET /pages/{id}: draft: true → false"]);
}
