//! A reply's content type and body.

use crate::compare::finding::{Change, Finding, Outcome};
use crate::compare::samples::{Samples, compare_as};
use crate::compare::texts::compare_text;
use crate::compare::walk::Context;
use crate::document::Dialect;
use crate::document::Document;
use crate::noise::Excuse;
use crate::observation::snapshot::{Body, BodyKind, Reply, media_type};
use crate::report::Part;

pub(super) fn compare_bodies(context: Context<'_>, replies: &Samples<'_, Reply<'_>>) -> Outcome {
    let is_redirect = |reply: &&Reply<'_>| {
        matches!(reply.answer(), Ok(301..=303 | 307 | 308))
            && reply.headers().any(|(name, _)| name == "location")
    };
    let [before, after] = replies.records();
    // Most bodies are equal, and are worth one pass over their bytes and no more.
    let is_unchanged = replies.head.iter().all(|later| later.value.repeats_body_of(*after))
        && before.has_body_of(*after)
        && !context.rules.has_unmatched();
    if is_unchanged || [before, after].iter().all(is_redirect) {
        return Outcome::default();
    }
    let types = replies.map(|reply| media_type(reply.content_type()));
    let mut outcome = match context.rules.ignoring_header("content-type") {
        Some(_) => Outcome::default(),
        None => compare_labels(context, &types, Part::Header, Change::ContentType, "Content-Type"),
    };
    let bodies = replies.map(|reply| reply.body());
    let json = bodies.part(|body| if let Body::Json(text) = body { Some(*text) } else { None });
    let text = bodies.part(|body| if let Body::Text(text) = body { Some(*text) } else { None });
    let kinds = || bodies.map(|body| if let Body::Json(_) = body { "JSON" } else { "not JSON" }.to_owned());
    outcome.extend(compare_labels(context, &kinds(), Part::Body, Change::Type, "body"));
    outcome.extend(match (json, text) {
        (Some(json), _) => {
            compare_as(context, Part::Body, Dialect::Json, &json).unwrap_or_else(|| unreadable(&json))
        }
        // Undecodable bytes all read as one character, so only the hash can tell them apart.
        (_, Some(text)) if text.all_as_recorded() && text.base[0].value.contains('\u{fffd}') => {
            compare_hashes(context, replies)
        }
        (_, Some(text)) => compare_text(context, Part::Body, Dialect::candidates(types.records()[1]), &text),
        _ if bodies.records().iter().any(|body| matches!(body, Body::Json(_))) => Outcome::default(),
        _ => compare_hashes(context, replies),
    });
    outcome
}

fn unreadable(json: &Samples<'_, &str>) -> Outcome {
    if json.all_as_recorded() {
        return Outcome::default();
    }
    let fault = json.records().into_iter().find_map(|text| Document::from_json(*text).err());
    Outcome {
        unchecked: fault.map(|fault| format!("the body differs, but cannot be read: {fault}")),
        ..Outcome::default()
    }
}

/// Compares a word that is either the same or not.
fn compare_labels(
    context: Context<'_>,
    labels: &Samples<'_, String>,
    part: Part,
    change: Change,
    subject: &str,
) -> Outcome {
    labels.compare_whole(context.strict, Excuse::VARIED, String::eq, |labels| {
        let edit = labels.map(|label| if label.value.is_empty() { "none" } else { &label.value }.to_owned());
        Finding::new(part, change, subject, edit)
    })
}

fn compare_hashes(context: Context<'_>, replies: &Samples<'_, Reply<'_>>) -> Outcome {
    let Some(hashes) =
        replies.part(|reply| reply.raw_hash()).or_else(|| replies.part(|reply| reply.text_hash()))
    else {
        // Something other than behavior-diff stored the body itself under a type that is not JSON.
        let stored = replies.map(|reply| reply.stored_body());
        return compare_as(context, Part::Body, Dialect::Json, &stored)
            .unwrap_or_else(|| Outcome::unchecked("the body cannot be read"));
    };
    let record = hashes.base[0].value;
    let considered = if hashes.base.len() > 1 { &hashes.head[..] } else { &hashes.head[..1] };
    let Some(other) = considered.iter().find(|hash| hash.value != record) else { return Outcome::default() };
    let is_binary = replies.records().iter().any(|reply| reply.kind() == Some(BodyKind::Binary));
    let subject = if is_binary { "binary body" } else { "body (by hash, as its text is not stored)" };
    let words = [record, other.value].map(|(hash, size)| format!("{size} bytes, SHA-256 {hash:.12}"));
    let mut finding = Finding::new(Part::Body, Change::Value, subject, words);
    if hashes.head.iter().any(|hash| hash.value != other.value) {
        (finding.change, finding.edit) = (Change::Unstable, [String::new(), "its bytes vary".to_owned()]);
    }
    finding.in_series = !is_binary;
    finding.place.path = "body".to_owned();
    match (!context.strict && hashes.base.iter().any(|hash| hash.value != record), is_binary) {
        (false, _) => finding.into(),
        (true, true) => Outcome { noise: vec![finding.set_aside(Excuse::VARIED)], ..Outcome::default() },
        (true, false) => Outcome::unchecked(
            "its text varies, and is stored only as a hash, so a change in it cannot be seen",
        ),
    }
}
