//! What exploring never sends, and what it leaves for last.

use std::cell::RefCell;
use std::rc::Rc;

use samediff_core::explore::Writes;
use samediff_core::observation::source::Role;
use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Plan, Process, Reply, source_with};
use crate::notes::{contract, counter, fails_on_head, process};

#[test]
fn no_text_of_the_code_is_sent_if_it_is_a_command_or_a_real_host() {
    let texts = ["DROP TABLE notes", "rm -rf data", "shutdown", "https://pay.bank.com/x", "meadow"];
    let (source, diff) = source_with(&texts.map(|text| (Role::Text, text)), &[]);
    let service = fails_on_head(|_| false);
    let run = Plan { source, diff, ..Plan::new(contract(), 1000) }.run(&service);
    let sent = format!("{:?}", run.fake.calls.base);
    assert_eq!(texts.map(|text| sent.contains(text)), [false, false, false, false, true]);
}

#[test]
fn data_that_a_start_does_not_bring_back_is_left_alone() {
    let shared = Rc::new(RefCell::new(process(counter(), |_, reply| reply)));
    let service = |_, _: &mut fastrand::Rng| {
        let shared = Rc::clone(&shared);
        Box::new(move |call: &Call| shared.borrow_mut()(call)) as Process
    };
    let run = Plan { takes_turns: true, ..Plan::new(contract(), 400) }.run(&service);
    assert!(
        run.fake
            .calls
            .iter()
            .flatten()
            .all(|call| ["GET", "HEAD", "OPTIONS"].contains(&&*call.method) || !call.path.contains("first"))
    );
    assert!(!run.gaps.is_empty());
}

#[test]
fn logging_out_comes_last_and_costs_no_start() {
    let service = |_, _: &mut fastrand::Rng| {
        let (mut inner, mut is_out) = (process(counter(), |_, reply| reply), false);
        Box::new(move |call: &Call| {
            is_out |= call.path == "/logout";
            match call.path.as_str() {
                "/" | "/logout" => Reply::Json(200, json!({"leave": "/logout"})),
                _ if is_out || call.user != "ada" => Reply::Json(401, json!({})),
                _ => inner(call),
            }
        }) as Process
    };
    let mut plan = Plan::new(contract(), 300).with_users(&["ada"]);
    plan.settings.writes = Writes::Anything;
    let run = plan.run(&service);
    run.assert_green();
    assert_eq!(run.fake.starts, 2);
    assert_eq!(
        run.fake.calls.base.iter().position(|call| call.path == "/logout"),
        Some(run.fake.calls.base.len() - 1)
    );
}

#[test]
fn finding_the_base_path_calls_nothing_that_destroys() {
    let read = json!({"get": {"responses": {"200": {"description": "ok"}}}});
    let paths = json!({"/reset": read, "/shutdown": read, "/status": read});
    let contract = json!({"openapi": "3.1.0", "servers": [{"url": "/shop"}], "paths": paths});
    let service = |_, _: &mut fastrand::Rng| Box::new(|_: &Call| Reply::Json(200, json!({}))) as Process;
    let run = Plan::new(contract, 60).run(&service);

    let paths = Vec::from_iter(run.fake.calls.base.iter().map(|call| call.path.as_str()));
    assert_eq!(paths[0], "/shop/status");
    assert!(!paths.iter().any(|path| path.ends_with("/reset")), "{paths:?}");
}

#[test]
fn a_page_that_shows_what_a_form_added_proves_that_a_start_undoes_it() {
    let service = |side, _: &mut fastrand::Rng| {
        let mut items = vec!["Tea".to_owned()];
        Box::new(move |call: &Call| match (call.method.as_str(), call.path.as_str()) {
            ("GET", "/") => Reply::Json(200, json!("<a href=/lists/1>Shopping</a>")),
            ("GET", "/lists/1") => {
                let add = "<form method=post action=/lists/1/add><input name=what value=Milk></form>";
                let close = "<form method=post action=/lists/1/close></form>";
                Reply::Json(200, json!(format!("<p>{}</p>{add}{close}", items.join(" "))))
            }
            ("POST", "/lists/1/add") => {
                items.push(call.body["what"].as_str().unwrap_or_default().to_owned());
                Reply::WithHeader(303, json!(""), "location", "/lists/1".to_owned())
            }
            ("POST", "/lists/1/close") => Reply::Json(200, json!({"closed": side == Side::Base})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let run = Plan::new(serde_json::Value::Null, 100).run(&service);
    assert_eq!(run.causes(), ["POST /lists/{id}/close: closed: true → false"]);
    assert_eq!(run.gaps, []);
}

/// No read shows an account. `refuses` gets the names so far and a new one.
fn sign_ups(is_kept: bool, refuses: fn(&[String], &str) -> bool) -> (Vec<String>, usize) {
    let body = json!({"required": true, "content": {"application/json": {"schema": {
        "type": "object", "required": ["name"], "properties": {"name": {"type": "string"}},
    }}}});
    let paths = json!({"/members": {"post": {"requestBody": body}}, "/motto": {"get": {}, "put": {"requestBody": body}}});
    let kept = Rc::new(RefCell::new(Vec::new()));
    let service = |side, _: &mut fastrand::Rng| {
        let names = if is_kept { Rc::clone(&kept) } else { Rc::default() };
        Box::new(move |call: &Call| match (call.method.as_str(), call.path.as_str()) {
            ("POST", "/members") if refuses(&names.borrow(), &call.body["name"].to_string()) => {
                Reply::Json(400, json!({"error": "already registered"}))
            }
            ("POST", "/members") => {
                names.borrow_mut().push(call.body["name"].to_string());
                Reply::Json(201, json!({}))
            }
            ("GET", "/motto") => Reply::Json(200, json!({"name": "Onward"})),
            ("PUT", "/motto") => Reply::Json(200, json!({"saved": side == Side::Base})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let plan = Plan { takes_turns: is_kept, ..Plan::new(json!({"openapi": "3.1.0", "paths": paths}), 80) };
    let run = plan.run(&service);
    (run.causes(), run.fake.calls.base.iter().filter(|call| call.method == "PUT").count())
}

#[test]
fn a_name_that_is_free_again_proves_that_a_start_undoes_a_sign_up() {
    let is_taken = |names: &[String], name: &str| names.iter().any(|it| it == name);
    assert_eq!(sign_ups(false, is_taken).0, ["PUT /motto: saved: true → false"]);
    assert_eq!(sign_ups(true, is_taken).1, 0);
    // A limit that each process keeps says nothing about where the data is.
    assert_eq!(sign_ups(false, |names, _| names.len() > 1).1, 0);
}

#[test]
fn the_operation_nearest_to_the_change_is_asked_again_after_it_crashed_both_sides() {
    let (source, diff) = source_with(&[(Role::Key, "word")], &["GET /search"]);
    let diff = diff.replace("+new()", "+search()");
    let service = |_, _: &mut fastrand::Rng| {
        Box::new(|call: &Call| match (call.path.as_str(), call.get("word")) {
            ("/search", Some("1")) => Reply::Exit(None),
            ("/search", _) => Reply::Json(200, json!([])),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let run = Plan { source, diff, ..Plan::new(serde_json::Value::Null, 100) }.run(&service);
    let mut searches = run.fake.calls.base.iter().filter(|call| call.path == "/search");
    assert!(searches.any(|call| call.get("word") == Some("1")));
    assert!(searches.count() > 3);
}

#[test]
fn an_own_id_at_the_end_of_a_path_does_not_open_the_data_before_it() {
    let routes = ["GET /docs", "POST /revs", "DELETE /docs/{doc}/revs/{rev}"];
    let (source, diff) = source_with(&[], &routes);
    let service = |_, _: &mut fastrand::Rng| {
        Box::new(|call: &Call| match (call.method.as_str(), &call.segments()[..]) {
            ("GET", ["docs"]) => Reply::Json(200, json!([{"id": "first"}])),
            ("POST", ["revs"]) => Reply::Json(201, json!({"id": "mine"})),
            ("DELETE", ["docs", _, "revs", _]) => Reply::Json(200, json!({"ok": "the document is gone"})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let run = Plan { source, diff, ..Plan::new(serde_json::Value::Null, 300) }.run(&service);

    let calls = &run.fake.calls.base;
    assert!(calls.iter().any(|call| call.method == "POST" && call.path == "/revs"));
    let deleted = Vec::from_iter(calls.iter().filter(|call| call.method == "DELETE").map(|call| &call.path));
    assert!(deleted.iter().all(|path| !path.starts_with("/docs/first")), "{deleted:?}");
}

#[test]
fn a_run_that_ends_at_its_cause_does_not_ask_for_a_reset() {
    let service = |side, _: &mut fastrand::Rng| {
        Box::new(move |call: &Call| match call.path.as_str() {
            "/" => Reply::Json(200, json!(r#"<a href="/logs/clear">Clear</a> <a href="/logs">Logs</a>"#)),
            "/logs" if side == Side::Head => Reply::Json(500, json!({})),
            "/logs" | "/logs/clear" => Reply::Json(200, json!({})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (source, diff) = source_with(&[], &["GET /logs", "GET /logs/clear"]);
    let run = Plan { source, diff, ..Plan::new(Value::Null, 100) }.run(&service);
    assert_eq!(run.causes(), ["GET /logs: status: 200 → 500"]);
    assert!(run.gaps.is_empty(), "{:?}", run.gaps);
}
