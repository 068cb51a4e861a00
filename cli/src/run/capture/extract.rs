//! The variables that a route takes from its reply.

use anyhow::{Context, Result};
use samediff_core::document::{Document, Json, Kind};
use samediff_core::plan::{Mail, last_segment, split_css};

use super::observed::{Attempt, Observed};
use crate::config::extraction::Extraction;
use crate::kept_error::KeptError;
use crate::transport::body::{Decoded, decode};
use crate::transport::client::Reply;
use crate::transport::variables::Variables;

pub fn extracted(observed: &Observed<'_>) -> Variables {
    let route = &observed.route;
    let values = values_of(observed, route.extract.values());
    route.extract.keys().cloned().zip(values).collect()
}

/// Each value, or why there is none.
pub fn values_of<'e>(
    observed: &Observed<'_>,
    extractions: impl ExactSizeIterator<Item = &'e Extraction>,
) -> Vec<Result<Json, KeptError>> {
    let route = &observed.route;
    if extractions.len() == 0 {
        return Vec::new();
    }
    let reply = match &observed.outcome {
        Attempt::Skipped => Err("is skipped"),
        Attempt::Unsent(_) => Err("could not be sent"),
        Attempt::Asked(asked) => {
            let mut replies = asked.samples.iter().filter_map(|sample| sample.reply.as_ref().ok());
            let first = replies.next();
            // A page that hands out a new token each time honours only the latest.
            let latest = replies
                .rfind(|later| route.is_read() && first.is_some_and(|first| first.status == later.status));
            latest.or(first).ok_or("got no reply")
        }
    };
    let body = reply.as_ref().ok().and_then(|reply| json_body(reply));
    let mails = match &observed.outcome {
        // A later mail replaces the token of an earlier one.
        Attempt::Asked(asked) => {
            Vec::from_iter(asked.samples.iter().rev().flat_map(|it| Mail::among(&it.effects)))
        }
        _ => Vec::new(),
    };
    let value = |extraction: &Extraction| {
        let reply = reply.map_err(anyhow::Error::msg)?;
        let missing = || format!("answered {} without `{}`", reply.status, String::from(extraction.clone()));
        find(reply, body.as_ref(), &mails, extraction).with_context(missing)
    };
    let named = |reason| KeptError::new(format_args!("{} {reason}", route.label()));
    extractions.map(|extraction| value(extraction).map_err(named)).collect()
}

/// Whatever its content type says.
pub fn json_body(reply: &Reply) -> Option<Document<'_>> {
    match decode(&reply.body, &reply.content_type()) {
        Decoded::Json(document) => Some(document),
        Decoded::Text(text) => Document::from_json(text).ok(),
        Decoded::Binary => None,
    }
}

fn in_page(reply: &Reply, css: &str) -> Option<Json> {
    let Decoded::Text(text) = decode(&reply.body, &reply.content_type()) else { return None };
    let ((selector, attribute), page) = (split_css(css), scraper::Html::parse_document(&text));
    let selector = scraper::Selector::parse(selector).ok()?;
    page.select(&selector).find_map(|element| match attribute {
        Some(name) => element.attr(name).map(Json::of),
        None => Some(Json::of(element.text().collect::<String>().trim())),
    })
}

fn find(reply: &Reply, body: Option<&Document<'_>>, mails: &[Mail], extraction: &Extraction) -> Option<Json> {
    let all = || std::iter::once(&reply.headers).chain(reply.redirects.iter().rev().map(|hop| &hop.headers));
    let header = |name: &str| all().find_map(|headers| headers.get(name)?.lines().next());
    match extraction {
        Extraction::Css(css) => in_page(reply, css),
        Extraction::Mail(place) => place.find(mails).map(|value| Json::of(&value)),
        Extraction::Cookie(name) => {
            let lines = all().filter_map(|headers| headers.get("set-cookie")).flat_map(|it| it.lines().rev());
            let mut pairs = lines.filter_map(|line| line.split(';').next()?.split_once('='));
            pairs.find(|(own, _)| own.trim() == name).map(|(_, value)| Json::of(value.trim()))
        }
        Extraction::Header(name) => header(name.as_str()).map(Json::of),
        Extraction::Segment(name) => last_segment(header(name.as_str())?),
        Extraction::Body(selector) => {
            let found = selector.select(body?.root()).into_iter().find(|node| node.kind() != Kind::Null);
            found.map(|node| node.to_json())
        }
    }
}
