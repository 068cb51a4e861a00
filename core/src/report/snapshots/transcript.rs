//! Two replies as text, to show side by side.

use crate::document::{Document, Json};
use crate::evidence::{Route, header_name};
use crate::limits::SIDE_BYTES;
use crate::observation::snapshot::{Body, Effects, Reply};
use crate::sides::Sides;

/// A side that lacks the route is empty.
pub fn of_route(route: &Route<'_>) -> Option<Sides<String>> {
    let replies = route.sides.map(|side| side?.1.replies().next());
    match replies.both() {
        Some(both) => of_both(both),
        None => replies
            .map(|it| it.map_or(Some(String::new()), |it| Some(of_both(Sides::twice(it))?.head)))
            .both(),
    }
}

/// `None` unless both are small enough.
pub fn of_both(replies: Sides<Reply<'_>>) -> Option<Sides<String>> {
    let with_headers = replies.all(|reply| reply.has_headers());
    let whole = |reply: Reply<'_>| {
        // The start-up has no request.
        let own = if reply.method().is_empty() { None } else { Some(transcript(reply, with_headers)?) };
        let parts = Vec::from_iter(own.into_iter().chain(reply.effects().into_iter().flat_map(effects)));
        Some(parts.join("\n\n")).filter(|text| text.len() <= SIDE_BYTES)
    };
    replies.map(whole).both()
}

fn indented(json: &Json) -> String {
    Document::from_json(json.as_str()).map(|it| it.root().to_indented_json()).unwrap_or_default()
}

/// One paragraph for each call, row and table.
fn effects(Effects { calls, rows, tables, .. }: &Effects) -> impl Iterator<Item = String> {
    let calls = calls.iter().map(|call| {
        let headers = call.headers.iter().map(|(name, value)| format!("{}: {value}", header_name(name)));
        let first = format!("Call to {}: {} {}", call.upstream, call.method, call.path);
        Vec::from_iter([first].into_iter().chain(headers).chain(call.body.as_ref().map(indented))).join("\n")
    });
    let rows = rows.iter().map(|row| {
        let before = row.before.as_ref().map(|it| format!(", from {}", it.as_str())).unwrap_or_default();
        format!("Row {} in {}{before}\n{}", row.was.verb(), row.table, indented(&row.values))
    });
    calls
        .chain(rows)
        .chain(tables.iter().map(|(name, it)| format!("Table {name}\n{}", indented(&Json::of(it)))))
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
    Some(format!("{}\n\n{body}", lines.join("\n")))
}
