//! Each mutator finds a change that only it leads to.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use samediff_core::observation::source::Role;
use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Plan, Process, Reply, source_with};
use crate::notes::{contract, counter, fails_on_head, process};

/// Head fails the requests that `is_hit` names. `words` stand in the changed function.
#[track_caller]
fn finds(words: &[(Role, &str)], is_hit: fn(&Call) -> bool) {
    let (source, diff) = source_with(words, &[]);
    let service = fails_on_head(is_hit);
    let run = Plan { source, diff, ..Plan::new(contract(), 1000).with_users(&["ada", "ben"]) }.run(&service);
    assert!(matches!(&run.causes()[..], [cause] if cause.contains("→ 500")), "{:?}", run.causes());
}

#[test]
fn it_sets_a_bound_and_one_past_it() {
    finds(&[], |call| call.get("limit") == Some("21"));
    finds(&[], |call| call.body["text"].as_str().is_some_and(|text| text.len() == 40));
}

#[test]
fn it_sets_a_wrong_type_and_an_odd_character() {
    finds(&[], |call| call.body["size"] == true);
    finds(&[], |call| call.method == "GET" && call.path.contains('('));
}

#[test]
fn it_sets_a_value_from_the_code_or_beside_it() {
    finds(&[(Role::Number, "731")], |call| call.body["size"] == 732);
    finds(&[(Role::Affix, "urgent:")], |call| {
        call.body["text"].as_str().is_some_and(|it| it.len() > 7 && it.starts_with("urgent:"))
    });
}

#[test]
fn it_puts_each_prefix_of_the_code_before_a_text() {
    fn has(call: &Call, prefix: &str) -> bool {
        call.body["text"].as_str().is_some_and(|it| it.len() > prefix.len() && it.starts_with(prefix))
    }
    let prefixes = [(Role::Affix, "done:"), (Role::Affix, "todo:")];
    finds(&prefixes, |call| has(call, "done:"));
    finds(&prefixes, |call| has(call, "todo:"));
}

#[test]
fn it_adds_a_key_or_a_header_that_the_code_reads() {
    finds(&[(Role::Key, "page")], |call| call.get("page") == Some("1"));
    finds(&[(Role::Header, "X-Tenant")], |call| call.headers.contains_key("x-tenant"));
}

#[test]
fn it_adds_a_field_of_a_reply_as_a_filter_with_an_operator_of_the_code() {
    finds(&[], |call| call.get("colour") == Some("red"));
    finds(&[(Role::Affix, "_not")], |call| call.get("colour_not") == Some("red"));
}

#[test]
fn it_drops_and_repeats_an_input() {
    finds(&[], |call| call.path == "/notes" && call.body.is_object() && call.body.get("text").is_none());
    finds(&[], |call| call.query.iter().filter(|(key, _)| key == "limit").count() == 2);
}

#[test]
fn it_edits_inside_a_token() {
    let service = |side, _: &mut fastrand::Rng| {
        process(counter(), move |call, reply| {
            let token = call
                .get("after")
                .and_then(|it| serde_json::from_slice::<Value>(&STANDARD.decode(it).ok()?).ok());
            match reply {
                _ if side == samediff_core::sides::Side::Head && token.is_some_and(|it| it["skip"] == -1) => {
                    Reply::Json(500, Value::Null)
                }
                Reply::Json(200, body) if call.path == "/notes" => Reply::WithHeader(
                    200,
                    body,
                    "next-page",
                    format!("/notes?after={}", STANDARD.encode(json!({"skip": 20}).to_string())),
                ),
                reply => reply,
            }
        })
    };
    assert_eq!(Plan::new(contract(), 600).run(&service).causes(), ["GET /notes: status: 200 → 500"]);
}

#[test]
fn it_respells_the_path() {
    finds(&[], |call| call.path == "/stats/");
    finds(&[(Role::Affix, ".csv")], |call| call.path == "/notes.csv");
}

#[test]
fn it_changes_the_method_the_user_and_the_media_type() {
    finds(&[], |call| call.method == "POST" && call.path == "/stats");
    finds(&[], |call| call.user == "nobody" && call.path.ends_with("/pin"));
    finds(&[], |call| call.headers.get("content-type").is_some_and(|it| it == "text/plain"));
}

#[test]
fn it_repeats_and_appends_steps_and_reads_back() {
    let service = |side, _: &mut fastrand::Rng| {
        let mut has_lost_a_pinned_one = false;
        process(counter(), move |call, reply| match reply {
            Reply::Json(200, body) if call.method == "DELETE" => {
                has_lost_a_pinned_one |= body["pins"] == 2 && side == samediff_core::sides::Side::Head;
                Reply::Json(200, body)
            }
            Reply::Json(200, _) if call.path == "/stats" && has_lost_a_pinned_one => {
                Reply::Json(500, Value::Null)
            }
            reply => reply,
        })
    };
    assert_eq!(Plan::new(contract(), 1000).run(&service).causes(), ["GET /stats: status: 200 → 500"]);
}

#[test]
fn the_config_gives_what_cannot_be_guessed() {
    let service = fails_on_head(|call| call.body["text"] == "open sesame");
    let mut plan = Plan::new(contract(), 200);
    plan.run(&service).assert_green();
    plan.settings.values.insert("text".to_owned(), vec![samediff_core::document::Json::of("open sesame")]);
    assert!(plan.run(&service).causes().contains(&"POST /notes: status: 201 → 500".to_owned()));
}

#[test]
fn a_null_or_a_new_key_gets_a_value_of_the_format_that_its_name_suggests() {
    for key in ["website", "homepage"] {
        let service = move |side, _: &mut fastrand::Rng| {
            Box::new(move |call: &Call| match (call.method.as_str(), call.path.as_str()) {
                ("GET", "/cards") => Reply::Json(200, json!([{"id": 1, "state": "open", "website": null}])),
                ("POST", "/cards") if !call.body["website"].is_null() && key != "website" => {
                    Reply::Json(400, json!({}))
                }
                ("POST", "/cards") => {
                    let is_hit = call.body[key].as_str().is_some_and(|it| it.starts_with("https://"));
                    Reply::Json(201, json!({"saved": !is_hit || side == Side::Base}))
                }
                _ => Reply::Json(404, json!({})),
            }) as Process
        };
        let (source, diff) = source_with(&[(Role::Key, "homepage")], &["GET /cards", "POST /cards"]);
        let run = Plan { source, diff, ..Plan::new(Value::Null, 500) }.run(&service);
        assert_eq!(run.causes(), ["POST /cards: saved: true → false"], "{key}");
    }
}

#[test]
fn a_key_of_the_code_is_first_tried_on_a_list_of_several_items() {
    let service = |_, _: &mut fastrand::Rng| {
        Box::new(|call: &Call| match call.path.as_str() {
            "/admins" => Reply::Json(200, json!([{"id": 1}])),
            "/visits" => Reply::Json(200, json!([{"id": 1}, {"id": 2}, {"id": 3}])),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (source, diff) = source_with(&[(Role::Key, "take")], &["GET /admins", "GET /visits"]);
    let run = Plan { source, diff, ..Plan::new(json!(null), 60) }.run(&service);
    let first = run.fake.calls.base.iter().find(|it| it.get("take").is_some());
    assert_eq!(first.unwrap().path, "/visits");
}
