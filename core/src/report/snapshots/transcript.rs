//! Two replies as text, to show side by side.

use crate::document::Document;
use crate::evidence::header_name;
use crate::limits::SIDE_BYTES;
use crate::observation::snapshot::{Body, Reply};
use crate::sides::Sides;

/// `None` unless both are small enough.
pub fn of_both(replies: Sides<Reply<'_>>) -> Option<Sides<String>> {
    let with_headers = replies.all(|reply| reply.has_headers());
    replies.map(|reply| transcript(reply, with_headers)).both()
}

fn transcript(reply: Reply<'_>, with_headers: bool) -> Option<String> {
    let hops = reply
        .redirects()
        .iter()
        .filter(|_| with_headers)
        .map(|hop| format!("{} to {}", hop.status, hop.location()));
    let mut lines: Vec<_> = hops
        .chain([reply.answer().map_or_else(str::to_owned, |status| format!("Status {status}"))])
        .collect();
    let mut headers: Vec<_> = reply.headers().filter(|_| with_headers).collect();
    headers.sort_unstable();
    lines.extend(
        headers
            .iter()
            .flat_map(|(name, values)| values.lines().map(|value| format!("{}: {value}", header_name(name)))),
    );
    let body = match reply.body() {
        Body::Json(text) | Body::Text(text) if text.len() > SIDE_BYTES => return None,
        Body::Json(text) => Document::from_json(text).ok()?.root().to_indented_json(),
        Body::Text(text) => text.to_owned(),
        Body::Hashed => reply
            .raw_hash()
            .or(reply.text_hash())
            .map(|(hash, size)| format!("{size} bytes, SHA-256 {hash}"))
            .unwrap_or_default(),
    };
    Some(format!("{}\n\n{body}", lines.join("\n"))).filter(|text| text.len() <= SIDE_BYTES)
}
