//! No snapshot makes the comparison panic: neither a whole file, nor any text as its headers and
//! bodies. The input is split at NULs into before's record, another sample of it, and after's two.

#![no_main]

use samediff_core::{Format, Input, Options, Snapshots};
use serde_json::json;

const TYPES: [&str; 4] = ["text/plain", "text/html", "text/xml", "text/csv"];

fn snapshot(method: &str, content_type: &str, texts: &[&str], port: u16) -> String {
    let reply = |text: &str| {
        json!({
            "sentAt": 1_709_993_107_000_u64,
            "receivedAt": 1_709_993_107_020_u64,
            "headers": {"set-cookie": text.lines().next().unwrap_or_default(), "vary": text.lines().last().unwrap_or_default()},
            "content": {"kind": "text", "sha256": text, "size": text.len()},
            "body": null,
            "text": text,
        })
    };
    let mut route = reply(texts[0]);
    let more = json!({"method": method, "path": "/", "status": 200, "contentType": content_type, "samples": [reply(texts[1])]});
    route.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"formatVersion": 1, "baseUrl": format!("http://localhost:{port}"), "routes": [route]}).to_string()
}

fn compare(before: &str, after: &str) {
    let snapshots = Snapshots::new(Input::new("a", before.as_bytes()), Input::new("b", after.as_bytes()));
    if let Ok(report) = snapshots.compare(&Options::default()) {
        report.render(Format::Text);
        report.render(Format::Html);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let texts: Vec<_> = text.split('\0').collect();
    match texts[..] {
        [before, after] => compare(before, after),
        [_, _, _, _] => {
            let (method, content_type) = (["GET", "POST"][text.len() / 4 % 2], TYPES[text.len() % 4]);
            compare(
                &snapshot(method, content_type, &texts[..2], 81),
                &snapshot(method, content_type, &texts[2..], 82),
            );
        }
        _ => {}
    }
});
