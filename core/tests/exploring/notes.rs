//! A small service with a contract, to plant changes in.

use samediff_core::sides::Side;
use serde_json::{Value, json};

use crate::fake::{Call, Process, Reply};

pub fn contract() -> Value {
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let fields = json!({"text": {"type": "string", "maxLength": 40}, "colour": {"enum": ["red", "blue"]}, "size": {"type": "integer"}});
    let body = json!({"required": true, "content": {"application/json": {"schema": {"type": "object", "required": ["text"], "properties": fields}}}});
    let limit =
        json!([{"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": 20}}]);
    json!({"openapi": "3.1.0", "paths": {
        "/notes": {"get": {"parameters": limit}, "post": {"requestBody": body}},
        "/notes/{id}": {"parameters": id, "get": {}, "delete": {}},
        "/notes/{id}/pin": {"parameters": id, "post": {}},
        "/stats": {"get": {}},
    }})
}

/// `draw` makes an id. `change` may answer in the service's place.
pub fn process(
    mut draw: impl FnMut() -> String + 'static,
    mut change: impl FnMut(&Call, Reply) -> Reply + 'static,
) -> Process {
    let mut notes = vec![json!({"id": "first", "text": "Buy tea", "colour": "red", "pins": 0})];
    Box::new(move |call| {
        let reply = answer(call, &mut notes, &mut draw);
        change(call, reply)
    })
}

/// Head fails the requests that `is_hit` names.
pub fn fails_on_head(is_hit: fn(&Call) -> bool) -> impl Fn(Side, &mut fastrand::Rng) -> Process {
    move |side, _| {
        process(counter(), move |call, reply| {
            if side == Side::Head && is_hit(call) { Reply::Json(500, Value::Null) } else { reply }
        })
    }
}

pub fn counter() -> impl FnMut() -> String {
    let mut count = 0;
    move || {
        count += 1;
        format!("n{count}")
    }
}

fn answer(call: &Call, notes: &mut Vec<Value>, draw: &mut dyn FnMut() -> String) -> Reply {
    let at = call.segments().get(1).and_then(|id| notes.iter().position(|note| note["id"] == *id));
    match (call.method.as_str(), &call.segments()[..], at) {
        ("GET", ["stats"], _) => Reply::Json(200, json!({"count": notes.len()})),
        ("GET", ["notes"], _) => match call.get("limit").map_or(Ok(20), str::parse) {
            Ok(limit @ 1..=20) => Reply::Json(200, notes.iter().rev().take(limit).cloned().collect()),
            _ => Reply::Json(400, json!({"error": "limit"})),
        },
        ("POST", ["notes"], _) if call.body["text"].as_str().is_some_and(|text| text.len() <= 40) => {
            notes.push(json!({"id": draw(), "text": call.body["text"], "colour": call.body["colour"].as_str().unwrap_or("red"), "pins": 0}));
            Reply::Json(201, notes[notes.len() - 1].clone())
        }
        ("POST", ["notes"], _) => Reply::Json(422, json!({"error": "text"})),
        ("GET", ["notes", _], Some(at)) => Reply::Json(200, notes[at].clone()),
        ("DELETE", ["notes", _], Some(at)) => Reply::Json(200, notes.remove(at)),
        ("POST", ["notes", _, "pin"], Some(at)) if notes[at]["pins"] == 2 => {
            Reply::Json(409, json!({"error": "pinned enough"}))
        }
        ("POST", ["notes", _, "pin"], Some(at)) => {
            notes[at]["pins"] = json!(notes[at]["pins"].as_u64().unwrap() + 1);
            Reply::Json(200, notes[at].clone())
        }
        _ => Reply::Json(404, json!({"error": "there is none"})),
    }
}
