//! One sample of a route, with the parts that it shares with the first filled in.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{BodyKind, Effects, Entry, FailureKind, Member, Page, Redirect, Request};
use crate::document::{Document, graphql};

#[derive(Clone, Copy)]
pub(crate) struct Reply<'r> {
    first: &'r Entry<'r>,
    own: &'r Entry<'r>,
}

/// A body, as far as the snapshot holds it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Body<'r> {
    Json(&'r str),
    Text(&'r str),
    /// Binary, past the size limit, or in behavior-diff's format.
    Hashed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct TextHash<'r> {
    text_hash: &'r str,
    bytes: usize,
}

/// A content type in lower case, without parameters.
pub(crate) fn media_type(content_type: &str) -> String {
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// Times too far from 1970 come from no clock, and would overflow sums.
fn window(start: i64, end: i64) -> Option<(i64, i64)> {
    [start, end].iter().all(|time| time.unsigned_abs() < 1 << 53).then_some((start, end))
}

impl Page {
    pub(crate) fn window(&self) -> Option<(i64, i64)> {
        window(self.opened_at, self.settled_at)
    }
}

impl<'r> Entry<'r> {
    /// The record first.
    pub(crate) fn replies(&'r self) -> impl Iterator<Item = Reply<'r>> {
        std::iter::once(self).chain(&self.samples).map(|own| Reply { first: self, own })
    }

    pub(crate) fn is_read(&self) -> bool {
        self.read.unwrap_or_else(|| is_read(&self.method))
    }

    pub(crate) fn graphql(&self) -> Option<graphql::Operation> {
        graphql::Operation::of(&self.request.as_ref()?.body)
    }

    /// Whether its first reply is GraphQL's, with `errors` and no data.
    pub fn has_only_errors(&'r self) -> bool {
        Reply { first: self, own: self }.graphql_body().and_then(graphql::refusal).is_some()
    }

    /// Whether its first request timed out.
    pub fn timed_out(&self) -> bool {
        Reply { first: self, own: self }.failure() == Some(FailureKind::Timeout)
    }
}

impl<'r> Reply<'r> {
    /// The status, or why there is none.
    pub(crate) fn answer(self) -> Result<u16, &'r str> {
        match (&self.own.error, self.own.status.or(self.first.status)) {
            (None, Some(status)) => Ok(status),
            (error, _) => {
                Err(error.as_ref().or(self.first.error.as_ref()).map_or("no reply", String::as_str))
            }
        }
    }

    pub(crate) fn failure(self) -> Option<FailureKind> {
        self.answer().err().map(FailureKind::of)
    }

    pub(crate) fn method(self) -> &'r str {
        &self.first.method
    }

    pub(crate) fn request(self) -> Option<&'r Request> {
        self.first.request.as_ref()
    }

    pub(crate) fn effects(self) -> Option<&'r Effects> {
        self.own.effects.as_deref()
    }

    fn graphql_body(self) -> Option<&'r str> {
        let request = self.request().filter(|it| graphql::is_request(&it.target, &it.body));
        if let Body::Json(text) = request.map(|_| self.body())? { Some(text) } else { None }
    }

    /// GraphQL tells of a failure in the body, whatever the status.
    pub(crate) fn has_graphql_errors(self) -> bool {
        let Some(text) = self.graphql_body() else { return false };
        let has_errors = |body: Document<'_>| body.root().get("errors").is_some_and(|list| list.count() > 0);
        Document::from_json(text).is_ok_and(has_errors)
    }

    pub(crate) fn window(self) -> Option<(i64, i64)> {
        window(self.own.sent_at?, self.own.received_at?)
    }

    pub(crate) fn content_type(self) -> &'r str {
        self.own.content_type.as_ref().or(self.first.content_type.as_ref()).map_or("", String::as_str)
    }

    pub(crate) fn claims_json(self) -> bool {
        let media_type = media_type(self.content_type());
        media_type.contains("application/json") || media_type.contains("+json")
    }

    /// Old snapshots have neither headers nor redirects.
    pub(crate) fn has_headers(self) -> bool {
        self.own.headers.is_some() || self.first.headers.is_some()
    }

    pub(crate) fn headers(self) -> impl Iterator<Item = (&'r str, &'r str)> + Clone {
        let own = self.own.headers.as_ref();
        let earlier = self.first.headers.as_ref().filter(|_| !std::ptr::eq(self.first, self.own));
        let inherited = move |(name, _): &(&String, &String)| {
            !own.is_some_and(|own| own.contains_key(*name)) && !self.own.missing_headers.contains(name)
        };
        let all = earlier.into_iter().flatten().filter(inherited).chain(own.into_iter().flatten());
        all.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn redirects(self) -> &'r [Redirect] {
        self.own.redirects.as_ref().or(self.first.redirects.as_ref()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn page(self) -> Option<&'r Page> {
        self.own.page.as_deref()
    }

    /// The page that holds this sample's screenshot: a later sample leaves out one that equals the first's.
    pub(crate) fn pictured_page(self) -> Option<&'r Page> {
        [self.page()?, self.first.page.as_deref()?].into_iter().find(|page| page.screenshot.is_some())
    }

    pub(crate) fn dom(self) -> Option<&'r str> {
        let own = self.page().filter(|page| page.error.is_none())?;
        Some(if own.dom.is_empty() { &self.first.page.as_ref()?.dom } else { &own.dom })
    }

    fn with_body(self) -> &'r Entry<'r> {
        if self.own.content.is_some() || self.own.body.is_some() { self.own } else { self.first }
    }

    /// Whether both are samples of one route that store their body and its type once.
    pub(crate) fn repeats_body_of(self, other: Self) -> bool {
        std::ptr::eq(self.with_body(), other.with_body()) && self.content_type() == other.content_type()
    }

    pub(crate) fn has_body_of(self, other: Self) -> bool {
        let described = |reply: Self| {
            (reply.content_type(), reply.kind(), reply.bom(), reply.raw_hash(), &reply.with_body().text)
        };
        described(self) == described(other) && super::is_same(self.stored_body(), other.stored_body())
    }

    /// The value of the `body` key, as JSON.
    pub(crate) fn stored_body(self) -> &'r str {
        self.with_body().body.as_deref().unwrap_or("null")
    }

    pub(crate) fn kind(self) -> Option<BodyKind> {
        self.with_body().content.as_ref().map(|content| content.kind)
    }

    /// The media type that the first bytes of a binary body show, or `unknown`. Version 1 has none.
    pub(crate) fn format(self) -> Option<&'r str> {
        self.with_body().content.as_ref()?.format.as_deref()
    }

    pub(crate) fn bom(self) -> Option<bool> {
        self.with_body().content.as_ref()?.bom
    }

    pub(crate) fn is_endless(self) -> bool {
        self.with_body().content.as_ref().is_some_and(|content| content.endless)
    }

    pub(crate) fn members(self) -> Option<&'r BTreeMap<String, Member>> {
        self.with_body().content.as_ref()?.members.as_ref()
    }

    pub(crate) fn body(self) -> Body<'r> {
        match (self.kind(), &self.with_body().text) {
            (_, Some(text)) => Body::Text(text),
            (Some(BodyKind::Json), _) => Body::Json(self.stored_body()),
            (None, _) if self.claims_json() && self.text_hash().is_none() => Body::Json(self.stored_body()),
            (Some(BodyKind::Text), _) if self.raw_hash().is_some_and(|(_, size)| size == 0) => Body::Text(""),
            _ => Body::Hashed,
        }
    }

    /// The hash and size of the body's bytes.
    pub(crate) fn raw_hash(self) -> Option<(&'r str, usize)> {
        self.with_body().content.as_ref().map(|content| (content.sha256.as_str(), content.size))
    }

    /// The hash and size that behavior-diff takes, of the body's lossy text.
    pub(crate) fn text_hash(self) -> Option<(&'r str, usize)> {
        let stored = Some(self.stored_body()).filter(|body| body.starts_with('{'))?;
        serde_json::from_str(stored).ok().map(|TextHash { text_hash, bytes }| (text_hash, bytes))
    }
}

/// Whether a request with this method may be repeated without effect.
pub fn is_read(method: &str) -> bool {
    ["GET", "HEAD", "OPTIONS"].iter().any(|safe| method.eq_ignore_ascii_case(safe))
}
