//! The order of a capture: samples of a route in a row, and neighbouring reads side by side.

use std::num::NonZeroU32;
use std::sync::Arc;

use jiff::Timestamp;
use samediff_core::document::{Document, Json, Kind};
use ureq::http::{HeaderName, HeaderValue};

use super::{Settings, learn};
use crate::config::routes::{CaptureConfig, Extraction, Route};
use crate::parallel;
use crate::transport::body::{Decoded, decode};
use crate::transport::browser::{Browser, Seen, Visit};
use crate::transport::client::{Client, Outgoing, Reply};
use crate::transport::request::{BaseUrl, Filled};
use crate::transport::variables::{Filler, Variables};

const TOO_MANY_REQUESTS: u16 = 429;

/// A route and what became of it, unmasked.
pub struct Observed<'c> {
    pub route: &'c Route,
    pub outcome: Outcome,
}

pub enum Outcome {
    Skipped,
    /// The request could not be made, for this reason.
    Unsent(String),
    Asked(Asked),
}

pub struct Asked {
    pub sent: Filled,
    /// As sent, but with masks for the environment's values.
    pub shown: Filled,
    /// At least one.
    pub samples: Vec<Sample>,
}

pub struct Sample {
    pub sent_at: i64,
    pub received_at: i64,
    pub reply: Result<Reply, String>,
    pub page: Option<Seen>,
}

struct Asker<'c> {
    config: &'c CaptureConfig,
    base: &'c BaseUrl,
    settings: &'c Settings,
    client: Client,
    browser: Browser,
    variables: Variables,
}

pub fn ask_all<'c>(
    config: &'c CaptureConfig,
    base: &'c BaseUrl,
    settings: &'c Settings,
) -> Vec<Observed<'c>> {
    let client = Client::new(config.cookies, settings.jobs);
    let mut asker =
        Asker { config, base, settings, client, browser: Browser::default(), variables: Variables::new() };
    // With a jar, any read may set a cookie that the next one needs.
    let is_independent = |route: &Route| {
        (route.is_read() || route.is_skipped()) && route.extract.is_empty() && !config.cookies
    };
    let mut observed = Vec::new();
    for batch in config.routes.chunk_by(|first, second| is_independent(first) && is_independent(second)) {
        for route in
            parallel::map(batch, settings.jobs, |route| Observed { route, outcome: asker.outcome(route) })
        {
            asker.variables.extend(extracted(&route));
            observed.push(route);
        }
    }
    observed
}

impl Asker<'_> {
    fn outcome(&self, route: &Route) -> Outcome {
        let outcome = match route.is_skipped() {
            true => Outcome::Skipped,
            false => self.ask(route).map_or_else(Outcome::Unsent, Outcome::Asked),
        };
        self.settings.progress.inc(1);
        outcome
    }

    fn ask(&self, route: &Route) -> Result<Asked, String> {
        let fill = |hide_env| {
            Filled::new(route, &self.config.headers, Filler { variables: &self.variables, hide_env })
        };
        let (sent, shown) = (fill(false)?, fill(true)?);
        for (name, value) in &sent.headers {
            HeaderName::try_from(name).map_err(|_| format!("`{name}` is not a header name"))?;
            HeaderValue::from_bytes(value.as_bytes())
                .map_err(|_| format!("the header `{name}` holds a line break or a control character"))?;
        }
        let request = Outgoing {
            method: route.method.0.clone(),
            url: self.base.join(&sent.target)?,
            headers: sent.headers.clone(),
            body: sent.body.clone(),
            body_has_secret: sent.body != shown.body || learn::body_has_secret(&sent),
        };
        let mut samples = self.samples(route, &request);
        self.render(route, request, &mut samples);
        Ok(Asked { sent, shown, samples })
    }

    /// Shows the route in a browser once for each reply, until that fails.
    fn render(&self, route: &Route, mut request: Outgoing, samples: &mut [Sample]) {
        let Some(render) = &route.render else { return };
        self.client.add_credentials(&request.url, &mut request.headers);
        let visit =
            Visit { url: &request.url, headers: &request.headers, render, timeout: route.page_timeout() };
        for sample in samples.iter_mut().take_while(|sample| sample.reply.is_ok()) {
            if sample.page.insert(self.browser.see(&visit)).failed() {
                break;
            }
        }
    }

    fn samples(&self, route: &Route, request: &Outgoing) -> Vec<Sample> {
        let count =
            route.repeat.map_or(if route.is_read() { self.settings.samples } else { 1 }, NonZeroU32::get);
        let mut samples: Vec<Sample> = Vec::new();
        for _ in 0..count {
            let sent_at = Timestamp::now().as_millisecond();
            let mut reply = self.client.fetch(request, route.timeout());
            let received_at = Timestamp::now().as_millisecond();
            let is_throttled = reply.as_ref().is_ok_and(|reply| reply.status == TOO_MANY_REQUESTS);
            if let (Some(Sample { reply: Ok(first), .. }), Ok(later)) = (samples.first(), &mut reply)
                && first.body == later.body
            {
                later.body = Arc::clone(&first.body);
            }
            let is_last = is_throttled || reply.is_err();
            samples.push(Sample { sent_at, received_at, reply, page: None });
            if is_last {
                break;
            }
        }
        samples
    }
}

fn extracted(observed: &Observed<'_>) -> Variables {
    let route = observed.route;
    let reply = match &observed.outcome {
        Outcome::Skipped => Err("is skipped".to_owned()),
        Outcome::Unsent(_) => Err("could not be sent".to_owned()),
        Outcome::Asked(asked) => {
            let mut replies = asked.samples.iter().filter_map(|sample| sample.reply.as_ref().ok());
            let first = replies.next();
            // A page that hands out a new token each time honours only the latest.
            let latest = replies
                .rfind(|later| route.is_read() && first.is_some_and(|first| first.status == later.status));
            latest.or(first).ok_or_else(|| "got no reply".to_owned())
        }
    };
    let value = |extraction: &Extraction| {
        let reply = reply.clone()?;
        let missing = || format!("answered {} without `{}`", reply.status, String::from(extraction.clone()));
        find(reply, extraction).ok_or_else(missing)
    };
    let named = |reason| format!("{} {reason}", route.label());
    route.extract.iter().map(|(name, extraction)| (name.clone(), value(extraction).map_err(named))).collect()
}

fn find(reply: &Reply, extraction: &Extraction) -> Option<Json> {
    match extraction {
        Extraction::Header(name) => {
            let all =
                std::iter::once(&reply.headers).chain(reply.redirects.iter().rev().map(|hop| &hop.headers));
            all.filter_map(|headers| headers.get(name.as_str())?.lines().next()).map(Json::of).next()
        }
        Extraction::Body(selector) => {
            let document = match decode(&reply.body, &reply.content_type()) {
                Decoded::Json(document) => document,
                Decoded::Text(text) => Document::from_json(text).ok()?,
                Decoded::Binary => return None,
            };
            let found = selector.select(document.root()).into_iter().find(|node| node.kind() != Kind::Null);
            found.map(|node| node.to_json())
        }
    }
}
