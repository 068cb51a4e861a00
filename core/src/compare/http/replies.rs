//! The parts of a reply that lie behind its status: redirects, headers, body and rendered page.

use super::bodies::compare_bodies;
use super::headers::{compare_headers, spelled};
use super::pages::compare_pages;
use crate::compare::finding::{Change, Finding, Outcome};
use crate::compare::samples::{Samples, compare_as};
use crate::compare::walk::Context;
use crate::document::Dialect;
use crate::document::{Document, Json};
use crate::limits::SIDE_BYTES;
use crate::noise::{Excuse, without_fresh_values};
use crate::observation::snapshot::{Body, Redirect, Reply};
use crate::report::Part;

/// Which parts to compare.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Parts {
    headers: bool,
    body: bool,
    page: bool,
}

impl Parts {
    pub(super) const ALL: Self = Self { headers: true, body: true, page: true };

    pub(super) fn add(&mut self, part: Part) {
        *match part {
            Part::Header | Part::Redirect => &mut self.headers,
            Part::Page => &mut self.page,
            _ => &mut self.body,
        } = true;
    }
}

pub(super) fn compare_replies(
    context: Context<'_>,
    replies: &Samples<'_, Reply<'_>>,
    parts: Parts,
) -> Outcome {
    let mut outcome = Outcome::default();
    if let Some(replies) = replies.part(|reply| (parts.headers && reply.has_headers()).then_some(*reply)) {
        outcome.extend(compare_redirects(context, &replies));
        let hashes = replies.map(|reply| reply.raw_hash());
        outcome.extend(compare_headers(
            context,
            &replies.map(|reply| reply.headers()),
            !hashes.all_as_recorded(),
        ));
    }
    if parts.body {
        outcome.extend(compare_bodies(context, replies));
    }
    if parts.page {
        outcome.extend(compare_pages(context, replies));
    }
    outcome
}

fn location(hop: &Redirect) -> &str {
    hop.headers.get("location").map_or("", String::as_str)
}

fn compare_redirects(context: Context<'_>, replies: &Samples<'_, Reply<'_>>) -> Outcome {
    let chains = replies.map(|reply| reply.redirects());
    let alike =
        |a: &&[Redirect], b: &&[Redirect]| a.iter().map(|hop| hop.status).eq(b.iter().map(|hop| hop.status));
    let mut outcome = chains.compare_whole(context.strict, Excuse::VARIED, alike, |chains| {
        let words = chains.map(|chain| {
            let hops: Vec<_> =
                chain.value.iter().map(|hop| format!("{} to {}", hop.status, location(hop))).collect();
            if hops.is_empty() {
                "none".to_owned()
            } else {
                without_fresh_values(&hops.join(", "), &chain.scene.run.places)
            }
        });
        Finding::new(Part::Redirect, Change::Redirect, "redirect", words)
    });
    let [before, after] = chains.records();
    for index in (0..before.len()).filter(|_| before.len() == after.len()) {
        let Some(hops) = chains.part(|chain| chain.get(index).filter(|_| chain.len() == before.len())) else {
            continue;
        };
        let targets = hops.map(|hop| format!(r#"{{"Location":{}}}"#, Json::of(location(hop)).as_str()));
        if context.rules.ignoring_header("location").is_none() {
            outcome.extend(
                compare_as(context, Part::Redirect, Dialect::Headers, &targets.map(String::as_str))
                    .unwrap_or_default(),
            );
        }
        let headers = hops.map(|hop| {
            let all = hop.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            all.filter(|(name, _)| !["location", "content-type"].contains(name))
        });
        let mut of_hop = compare_headers(context, &headers, true);
        of_hop
            .findings
            .iter_mut()
            .for_each(|finding| finding.place.path += &format!(" (redirect {})", index + 1));
        outcome.extend(of_hop);
    }
    outcome
}

/// The reply as text to show beside the other side's, if it is small enough.
pub(super) fn transcript(reply: Reply<'_>, with_headers: bool) -> Option<String> {
    let hops = reply
        .redirects()
        .iter()
        .filter(|_| with_headers)
        .map(|hop| format!("{} to {}", hop.status, location(hop)));
    let mut lines: Vec<_> = hops
        .chain([reply.answer().map_or_else(str::to_owned, |status| format!("Status {status}"))])
        .collect();
    let mut headers: Vec<_> = reply.headers().filter(|_| with_headers).collect();
    headers.sort_unstable();
    lines.extend(
        headers
            .iter()
            .flat_map(|(name, values)| values.lines().map(|value| format!("{}: {value}", spelled(name)))),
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
