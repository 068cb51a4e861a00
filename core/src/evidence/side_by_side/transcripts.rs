//! The parts of a reply, a probe's run or a document, in the order in which they are shown.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::SideBySide;
use super::sheet::Sheet;
use crate::document::{Document, Node};
use crate::evidence::reply::{header_name, hop_title};
use crate::evidence::texts::LINE_ENDS;
use crate::evidence::{Outcome, Part, ProbeRun};
use crate::limits::EXCERPTED_BYTES;
use crate::observation::snapshot::{Body, Reply};
use crate::sides::Sides;

type Replies<'r> = Sides<Option<Reply<'r>>>;

impl SideBySide {
    /// A side that lacks the route is empty. `None` if a body is too large.
    pub(crate) fn of_replies(replies: Replies<'_>, outcome: &Outcome) -> Option<Self> {
        let mut sheet = Sheet::new(outcome)?;
        let bodies = replies.map(|reply| reply.map_or(Some(None), |reply| body(reply).map(Some))).both()?;

        if replies.any(Option::is_none) {
            let texts = replies.zip(bodies).map(|(reply, body)| Some(alone(reply?, &body?)));
            sheet.whole(texts.as_ref().map(Option::as_deref), Part::Route, |_| true);
            return sheet.finish();
        }
        // The start-up has no request.
        if let Some(replies) = replies.both().filter(|both| !both.base.method().is_empty()) {
            let has_headers = replies.all(|reply| reply.has_headers());
            if has_headers {
                redirects(&mut sheet, replies);
            }
            sheet.whole(replies.map(status).as_ref().map(|line| Some(line.as_str())), Part::Status, |_| true);
            if has_headers {
                headers(&mut sheet, replies);
            }
            sheet.shared("");
            text(&mut sheet, Part::Body, bodies.as_ref().map(Option::as_deref));
        }
        sheet.finish()
    }

    pub(crate) fn of_runs(runs: Sides<&ProbeRun>, outcome: &Outcome) -> Option<Self> {
        if runs.any(|run| run.stdout.len() + run.stderr.len() > EXCERPTED_BYTES) {
            return None;
        }
        let mut sheet = Sheet::new(outcome)?;
        let codes = runs.map(|run| format!("exit code {}", run.spelled_exit_code()));
        sheet.whole(codes.as_ref().map(|line| Some(line.as_str())), Part::Status, |_| true);
        sheet.shared("");
        text(&mut sheet, Part::Stdout, runs.map(|run| Some(run.stdout.trim())));
        if runs.any(|run| !run.stderr.is_empty()) {
            sheet.shared("\nstderr:");
            text(&mut sheet, Part::Stderr, runs.map(|run| Some(run.stderr.trim())));
        }
        sheet.finish()
    }

    /// For an outcome that is nothing but one tree.
    pub(crate) fn of_document(outcome: &Outcome) -> Option<Self> {
        let mut sheet = Sheet::new(outcome)?;
        sheet.tree(sheet.find_tree(Part::Body, None)?);
        sheet.finish()
    }
}

fn text(sheet: &mut Sheet<'_>, part: Part, texts: Sides<Option<&str>>) {
    match sheet.find_tree(part, None) {
        Some(tree) => sheet.tree(tree),
        // Marking every line would not show what differs.
        None => sheet.whole(texts, part, |subject| subject != LINE_ENDS),
    }
}

fn status(reply: Reply<'_>) -> String {
    reply.answer().map_or_else(str::to_owned, |status| format!("Status {status}"))
}

fn redirects(sheet: &mut Sheet<'_>, replies: Sides<Reply<'_>>) {
    let chains = replies.map(|reply| reply.redirects());
    for at in 0..chains.base.len().max(chains.head.len()) {
        let location = sheet.find_tree(Part::Redirect, Some(&hop_title(at)));
        let lines = chains.map(|chain| {
            let hop = chain.get(at)?;
            Some(format!("{} to {}", hop.status, if location.is_some() { "…" } else { hop.location() }))
        });
        sheet.whole(lines.as_ref().map(Option::as_deref), Part::Redirect, |_| true);
        if let Some(location) = location {
            sheet.tree(location);
        }
    }
}

/// Those that were compared in detail come last.
fn headers(sheet: &mut Sheet<'_>, replies: Sides<Reply<'_>>) {
    let tree = sheet.find_tree(Part::Header, None);
    let keys = tree.iter().flat_map(|tree| tree.documents.iter()).map(Document::root).flat_map(Node::entries);
    let mut detailed = BTreeSet::from_iter(keys.filter_map(|(key, _)| key.split(' ').next()));
    // The tree has only its parameters.
    detailed.remove("Content-Type");

    let sent = replies.map(|reply| BTreeMap::from_iter(reply.headers()));
    for key in BTreeSet::from_iter(sent.iter().flat_map(BTreeMap::keys)) {
        let name = header_name(key);
        if !detailed.contains(name.as_str()) {
            let lines = sent.as_ref().map(|all| Some(header_lines(&name, all.get(key)?)));
            sheet.whole(lines.as_ref().map(Option::as_deref), Part::Header, |subject| subject == name);
        }
    }
    if let Some(tree) = tree {
        sheet.tree(tree);
    }
}

fn header_lines(name: &str, values: &str) -> String {
    Vec::from_iter(values.split('\n').map(|value| format!("{name}: {value}"))).join("\n")
}

/// A reply that has nothing to be compared with.
fn alone(reply: Reply<'_>, body: &str) -> String {
    let mut lines =
        Vec::from_iter(reply.redirects().iter().map(|hop| format!("{} to {}", hop.status, hop.location())));
    lines.push(status(reply));
    for (key, values) in BTreeMap::from_iter(reply.headers()) {
        lines.push(header_lines(&header_name(key), values));
    }
    format!("{}\n\n{body}", lines.join("\n"))
}

/// `None` if it is too large.
fn body(reply: Reply<'_>) -> Option<Cow<'_, str>> {
    Some(match reply.body() {
        Body::Json(text) | Body::Text(text) if text.len() > EXCERPTED_BYTES => return None,
        Body::Json(text) => Document::from_json(text).ok()?.root().to_indented_json().into(),
        Body::Text(text) => text.into(),
        Body::Hashed => match reply.raw_hash().or(reply.text_hash()) {
            Some((hash, size)) => format!("{size} bytes, SHA-256 {hash}").into(),
            None => "".into(),
        },
    })
}
