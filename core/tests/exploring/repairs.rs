//! A refused write gets through.

use samediff_core::explore::Writes;
use samediff_core::observation::source::Role;
use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Plan, Process, Reply, source_with};

/// The causes in a service whose PUT changed, but only for the requests that `refusal` lets through.
fn causes(contract: Value, refusal: fn(&Call, &str) -> Option<Reply>) -> Vec<String> {
    let service = |side, _: &mut fastrand::Rng| {
        let lamp = json!({"name": "desk", "mode": "warm", "fitting": "bayonet", "timers": {}});
        Box::new(move |call: &Call| match (call.method.as_str(), &call.segments()[..]) {
            ("GET", ["lamps"]) => Reply::Json(200, json!([lamp])),
            ("GET", ["lamps", "desk"]) => Reply::Json(200, lamp.clone()),
            ("PUT", ["lamps", name]) => {
                refusal(call, name).unwrap_or(Reply::Json(200, json!({"saved": side == Side::Base})))
            }
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (source, diff) = source_with(&[], &["GET /lamps", "GET /lamps/{lamp}", "PUT /lamps/{lamp}"]);
    let mut plan = Plan { source, diff, ..Plan::new(contract, 60) };
    plan.settings.writes = Writes::Anything;
    plan.run(&service).causes()
}

const FOUND: [&str; 1] = ["PUT /lamps/{lamp}: saved: true → false"];

fn refused() -> Reply {
    Reply::Json(400, json!({}))
}

#[test]
fn a_body_repeats_the_id_of_its_path() {
    let refusal = |call: &Call, name: &str| (call.body["name"] != name).then(refused);
    assert_eq!(causes(Value::Null, refusal), FOUND);

    let schema = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
    let put = json!({
        "parameters": [{"name": "lamp", "in": "path", "required": true, "schema": {"type": "string"}}],
        "requestBody": {"required": true, "content": {"application/json": {"schema": schema}}},
    });
    let contract = json!({"openapi": "3.1.0", "paths": {"/lamps/{lamp}": {"put": put}}});
    assert_eq!(causes(contract, refusal), FOUND);
}

#[test]
fn a_body_is_sent_back_as_it_was_read() {
    let refusal = |call: &Call, name: &str| {
        let read = json!({"name": name, "mode": "warm", "fitting": "bayonet", "timers": {}});
        (call.body != read).then(refused)
    };
    assert_eq!(causes(Value::Null, refusal), FOUND);
}

#[test]
fn a_body_takes_the_media_type_that_a_refusal_asks_for() {
    const WANTED: &str = "application/vnd.api+json";
    fn is_wrong(call: &Call) -> bool {
        call.headers.get("content-type").is_none_or(|it| it != WANTED)
    }
    let in_the_text = |call: &Call, _: &str| {
        is_wrong(call)
            .then(|| Reply::Json(415, json!({"error": format!("got application/json, not {WANTED}.")})))
    };
    let in_a_header = |call: &Call, _: &str| {
        is_wrong(call).then(|| Reply::WithHeader(415, json!({}), "accept", WANTED.to_owned()))
    };
    assert_eq!(causes(Value::Null, in_the_text), FOUND);
    assert_eq!(causes(Value::Null, in_a_header), FOUND);
}

#[test]
fn a_conflict_gets_the_revision_of_the_resource_in_its_path() {
    let service = |side, _: &mut fastrand::Rng| {
        let docs = json!([{"id": "other", "rev": "one"}, {"id": "plan", "rev": "two"}]);
        Box::new(move |call: &Call| match (call.method.as_str(), call.path.as_str(), call.get("rev")) {
            ("GET", "/docs", _) => Reply::Json(200, json!([docs[1]])),
            ("GET", "/", _) => Reply::Json(200, docs[0].clone()),
            ("POST", "/docs/plan/lock", Some("two")) => Reply::Json(200, json!({"held": side == Side::Base})),
            ("POST", "/docs/plan/lock", _) => Reply::Json(409, json!({})),
            _ => Reply::Json(404, json!({})),
        }) as Process
    };
    let (mut source, diff) = source_with(&[(Role::Key, "rev")], &["GET /docs", "POST /docs/{id}/lock"]);
    source.files[0].routes[1].line = 2;
    let mut plan = Plan { source, diff, ..Plan::new(Value::Null, 16) };
    plan.settings.writes = Writes::Anything;
    assert_eq!(plan.run(&service).causes(), ["POST /docs/{id}/lock: held: true → false"]);
}

#[test]
fn a_write_that_is_allowed_once_is_mutated_on_new_resources() {
    let service = |side, _: &mut fastrand::Rng| {
        let mut is_edited = Vec::new();
        Box::new(move |call: &Call| {
            let at = call.segments().get(1).and_then(|id| id.parse::<usize>().ok());
            match (call.method.as_str(), call.segments()[0], at.filter(|at| *at < is_edited.len())) {
                ("POST", "posts", None) => {
                    is_edited.push(false);
                    Reply::Json(201, json!({"id": is_edited.len() - 1}))
                }
                ("GET", "posts", Some(at)) => Reply::Json(200, json!({"id": at, "text": "Hello"})),
                ("PUT", "posts", Some(at)) if std::mem::replace(&mut is_edited[at], true) => {
                    Reply::Json(403, json!({}))
                }
                ("PUT", "posts", Some(_)) => {
                    Reply::Json(200, json!({"saved": side == Side::Base || call.body["text"] != "a%b"}))
                }
                _ => Reply::Json(404, json!({})),
            }
        }) as Process
    };
    let (source, diff) = source_with(&[], &["POST /posts", "GET /posts/{id}", "PUT /posts/{id}"]);
    let run = Plan { source, diff, ..Plan::new(Value::Null, 1000) }.run(&service);
    assert_eq!(run.causes(), ["PUT /posts/{id}: saved: true → false"]);
}

#[test]
fn a_write_that_misses_a_file_is_sent_one() {
    fn lacks_it(call: &Call) -> bool {
        !call.body["file"]["filename"].is_string()
    }
    let by_its_word =
        |call: &Call, _: &str| lacks_it(call).then(|| Reply::Json(400, json!({"error": "No file was sent"})));
    let by_its_type = |call: &Call, _: &str| {
        lacks_it(call).then(|| Reply::Json(412, json!({"error": "It takes multipart/form-data"})))
    };
    assert_eq!(causes(Value::Null, by_its_word), FOUND);
    assert_eq!(causes(Value::Null, by_its_type), FOUND);
}

#[test]
fn a_choice_that_needs_further_inputs_gets_them() {
    let service = |side, _: &mut fastrand::Rng| {
        Box::new(move |call: &Call| {
            let missing = ["street", "postcode"].into_iter().find(|it| call.body.get(it).is_none());
            match (call.body["way"].as_str(), missing) {
                (Some("courier"), Some(name)) => {
                    Reply::Json(422, json!({"error": format!("{name} is required")}))
                }
                (Some("courier"), None) => Reply::Json(200, json!({"free": side == Side::Base})),
                _ => Reply::Json(200, json!({})),
            }
        }) as Process
    };
    let way = json!({"enum": ["desk", "locker", "shop", "post", "bike", "courier"]});
    let schema = json!({"type": "object", "required": ["way"], "properties": {"way": way}});
    let post =
        json!({"requestBody": {"required": true, "content": {"application/json": {"schema": schema}}}});
    let contract = json!({"openapi": "3.1.0", "paths": {"/parcels": {"post": post}}});
    assert_eq!(Plan::new(contract, 100).run(&service).causes(), ["POST /parcels: free: true → false"]);
}
