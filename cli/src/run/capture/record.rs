//! What was observed, masked, as the entries of a snapshot.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use samediff_core::document::Json;
use samediff_core::input::sha256_hex;
use samediff_core::limits::TEXT_BYTES;
use samediff_core::observation::secrets::Masker;
use samediff_core::observation::snapshot::{
    BodyKind, Content, Effects, Entry, Headers, Member, Redirect, Request, TextHash, is_read,
};
use serde_json::json;
use url::Position;

use super::learn;
use super::observed::{Asked, Attempt, Observed, Sample};
use crate::config::capture::CaptureConfig;
use crate::transport::archive;
use crate::transport::body::{Decoded, decode, format_of};
use crate::transport::client::{Reply, basic_credentials};
use crate::transport::request::{BaseUrl, Filled};

pub fn without_credentials(written: &str, base: &BaseUrl, masker: &Masker) -> String {
    let origin = base.url.origin().ascii_serialization();
    let rest = &base.url[Position::BeforePath..];
    match (basic_credentials(&base.url), masker.text(rest)) {
        (None, Cow::Borrowed(_)) => written.to_owned(),
        (_, rest) => origin + rest.trim_end_matches('/'),
    }
}

/// `given` knows only the config's secrets and gives no tags, so that a route has one key and one
/// digest whatever the replies and the masks' key are.
pub fn entry(
    observed: &Observed<'_>,
    config: &CaptureConfig,
    given: &Masker,
    masker: &Masker,
) -> Entry<'static> {
    let route = &*observed.route;
    let configured = masked_request(&learn::unfilled(route, config), given);
    let digest = json!([route.method, configured.target, configured.headers, configured.body]);
    let digest = if route.render.is_some() { json!([digest, route.render]) } else { digest };
    let digest = sha256_hex(digest.to_string().as_bytes());
    let is_refused = |sample: &Sample| sample.reply.as_ref().is_ok_and(|reply| reply.status >= 400);
    let quotable = || match &observed.outcome {
        Attempt::Asked(asked) if asked.samples.iter().any(is_refused) => learn::quotable(route, config),
        _ => Vec::new(),
    };
    let mut entry = match &observed.outcome {
        Attempt::Skipped => {
            let skip_reason = route.skip_reason().map(|reason| given.text(reason).into_owned());
            Entry { skipped: true, skip_reason, ..Entry::default() }
        }
        Attempt::Unsent(reason) => {
            Entry { error: Some(masker.text(reason).into_owned()), unsent: true, ..Entry::default() }
        }
        Attempt::Asked(asked) => Entry {
            request: Some(Request { digest, ..masked_request(&asked.shown, masker) }),
            ..replies(asked, &quotable(), masker)
        },
    };
    entry.method = route.method.0.to_string();
    entry.path = Some(configured.target);
    entry.name = route.name.as_ref().map(|name| given.text(name).into_owned());
    entry.read = Some(route.is_read()).filter(|read| *read != is_read(&entry.method));
    entry.expect.clone_from(&route.expect.0);
    entry
}

pub fn effects(effects: &Effects, masker: &Masker) -> Option<Box<Effects>> {
    (!effects.is_empty()).then(|| Box::new(masker.effects(effects.clone())))
}

fn masked_request(request: &Filled, masker: &Masker) -> Request {
    Request {
        digest: String::new(),
        target: masker.text(&request.target).into_owned(),
        headers: masked_headers(&request.headers, masker),
        body: masker.document(request.body.as_deref().unwrap_or_default()).into_owned(),
    }
}

fn masked_headers(headers: &Headers, masker: &Masker) -> Headers {
    headers.iter().map(|(name, value)| (name.clone(), masker.field(name, value).into_owned())).collect()
}

fn replies(asked: &Asked, quotable: &[String], masker: &Masker) -> Entry<'static> {
    let Some((first, later)) = asked.samples.split_first() else { return Entry::default() };
    let record = |sample: &Sample, same_body: bool| {
        let times = Entry {
            sent_at: Some(sample.sent_at),
            received_at: Some(sample.received_at),
            page: sample.page.as_ref().map(|page| Box::new(page.masked(masker))),
            effects: effects(&sample.effects, masker),
            ..Entry::default()
        };
        match &sample.reply {
            Err(error) => Entry { error: Some(masker.text(error).into_owned()), ..times },
            Ok(reply) if same_body => with_head(times, reply, masker),
            Ok(reply) => with_body(with_head(times, reply, masker), reply, quotable, masker),
        }
    };
    let same_body = |sample: &Sample| match (&first.reply, &sample.reply) {
        (Ok(first), Ok(later)) => {
            Arc::ptr_eq(&first.body, &later.body) && first.content_type() == later.content_type()
        }
        _ => false,
    };
    let mut entry = record(first, false);
    entry.samples =
        later.iter().map(|sample| without_repeats(record(sample, same_body(sample)), &entry)).collect();
    entry
}

fn with_head(entry: Entry<'static>, reply: &Reply, masker: &Masker) -> Entry<'static> {
    let hop = |hop: &Redirect| Redirect { status: hop.status, headers: masked_headers(&hop.headers, masker) };
    Entry {
        status: Some(reply.status),
        content_type: Some(masker.text(&reply.content_type()).into_owned()),
        redirects: Some(reply.redirects.iter().map(hop).collect()),
        headers: Some(masked_headers(&reply.headers, masker)),
        ..entry
    }
}

fn with_body(
    mut entry: Entry<'static>,
    reply: &Reply,
    quotable: &[String],
    masker: &Masker,
) -> Entry<'static> {
    let raw = reply.body.as_slice();
    let (kind, body, masked) = match decode(raw, &reply.content_type()) {
        Decoded::Json(document) => {
            let quoted: Vec<_> =
                quotable.iter().filter(|_| reply.status >= 400).map(String::as_str).collect();
            let masked = masker.json(document.root(), &quoted);
            let bytes = masked.as_ref().map(|json| json.as_str().as_bytes().to_vec());
            (BodyKind::Json, Some(masked.unwrap_or_else(|| document.root().to_json())), bytes)
        }
        Decoded::Text(text) => {
            let masked = masker.text(&text);
            entry.text = (text.len() <= TEXT_BYTES).then(|| masked.to_string());
            (BodyKind::Text, None, (masked != text).then(|| masked.as_bytes().to_vec()))
        }
        Decoded::Binary => (
            BodyKind::Binary,
            None,
            Some(masker.bytes(raw)).filter(|bytes| *bytes != raw).map(Cow::into_owned),
        ),
    };
    let bytes = masked.as_deref().unwrap_or(raw);
    let can_tag =
        kind == BodyKind::Text && masked.is_some() && !masker.holds_guessable(&String::from_utf8_lossy(raw));
    entry.content = Some(Content {
        kind,
        sha256: sha256_hex(bytes),
        size: bytes.len(),
        format: (kind == BodyKind::Binary).then(|| format_of(raw).to_owned()),
        bom: (kind != BodyKind::Binary).then(|| encoding_rs::Encoding::for_bom(raw).is_some()),
        members: (kind == BodyKind::Binary).then(|| members(raw, masker)).flatten(),
        endless: reply.is_endless,
        masked: masked.is_some(),
        unmasked_tag: can_tag.then(|| TextHash::of(raw).text_hash[..8].to_owned()),
    });
    Entry { body: Some(body.unwrap_or_else(|| Json::of(&TextHash::of(bytes))).into()), ..entry }
}

fn members(archive: &[u8], masker: &Masker) -> Option<BTreeMap<String, Member>> {
    let mut members = BTreeMap::new();
    archive::read(archive, |name, bytes| {
        let bytes = masker.bytes(bytes);
        let member = Member { sha256: sha256_hex(&bytes), size: bytes.len() };
        members.insert(masker.text(name).into_owned(), member).is_none().then_some(())
    })?;
    Some(members)
}

/// Leaves out of a later reply each part that equals the first reply's.
fn without_repeats(mut later: Entry<'static>, first: &Entry<'_>) -> Entry<'static> {
    later.status.take_if(|status| Some(*status) == first.status);
    later.content_type.take_if(|content_type| Some(&*content_type) == first.content_type.as_ref());
    later.redirects.take_if(|redirects| Some(&*redirects) == first.redirects.as_ref());
    if let (Some(headers), Some(first)) = (&mut later.headers, &first.headers) {
        later.missing_headers = first.keys().filter(|name| !headers.contains_key(*name)).cloned().collect();
        headers.retain(|name, value| first.get(name) != Some(value));
    }
    later.headers.take_if(|headers| headers.is_empty());
    if let (Some(page), Some(first)) = (&mut later.page, &first.page) {
        if page.dom == first.dom {
            page.dom.clear();
        }
        if page.screenshot.take_if(|picture| Some(&*picture) == first.screenshot.as_ref()).is_some() {
            page.text_boxes.clear();
        }
    }
    if later.content == first.content {
        (later.content, later.body, later.text) = (None, None, None);
    }
    later
}
