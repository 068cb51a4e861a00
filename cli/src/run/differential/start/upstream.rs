//! One upstream: a proxy that keeps each call, and has it answered by a stand-in, a recording or the config.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use samediff_core::document::Json;
use samediff_core::input::sha256_hex;
use samediff_core::observation::snapshot::{Call, Headers};
use samediff_core::sides::Side;
use samediff_core::words::{names_request, shortened};

use super::surroundings::Shared;
use crate::config::around::{self, Canned, Companion};
use crate::parallel::lock;
use crate::transport::body::{Decoded, decode, decompress};
use crate::transport::client::{Client, Reply};
use crate::transport::proxy::{Proxy, Request, bad_gateway};
use crate::transport::request::BaseUrl;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Upstream {
    proxy: Proxy,
    answers: Arc<Answers>,
    has_been_live: AtomicBool,
}

struct Answers {
    config: around::Upstream,
    /// Where calls go in this start, if anywhere.
    onward: Mutex<Option<Arc<(BaseUrl, Client)>>>,
    recording: Mutex<Vec<Recorded>>,
    /// Of this start.
    fault: Mutex<Option<String>>,
    /// Of all starts, as `POST /send`.
    unmatched: Mutex<BTreeSet<String>>,
}

struct Recorded {
    request: Request,
    reply: Reply,
    /// In this start.
    is_used: bool,
}

impl Upstream {
    pub(super) fn new(config: &around::Upstream, shared: Arc<Shared>) -> Result<Self, String> {
        let (onward, recording, fault, unmatched) = Default::default();
        let answers = Arc::new(Answers { config: config.clone(), onward, recording, fault, unmatched });
        let own = Arc::clone(&answers);
        let proxy = Proxy::start(move |request| {
            match own
                .config
                .exclude
                .iter()
                .any(|it| names_request(it, request.method.as_str(), request.path()))
            {
                true => own.answer(&request),
                false => shared.calls.answer(call(&own.config.name, &request), || own.answer(&request)),
            }
        });
        let proxy =
            proxy.map_err(|error| format!("the upstream `{}` cannot listen: {error}", config.name))?;
        Ok(Self { proxy, answers, has_been_live: AtomicBool::new(false) })
    }

    pub fn name(&self) -> &str {
        &self.answers.config.name
    }

    pub fn port(&self) -> u16 {
        self.proxy.port
    }

    pub fn stand_in(&self) -> Option<Companion> {
        let command = self.answers.config.command.clone()?;
        Some(Companion { name: self.name().to_owned(), command, ready: None, timeout_ms: None })
    }

    /// Its `url`, only for base and only once, so that nothing is charged or mailed twice or by unreviewed code.
    pub fn live_url(&self, side: Side) -> Option<&str> {
        self.answers
            .config
            .url
            .as_deref()
            .filter(|_| side == Side::Base && !self.has_been_live.swap(true, Ordering::Relaxed))
    }

    /// For a new start, whose calls go on to `url`.
    pub fn begin(&self, url: Option<&str>) -> Result<(), String> {
        let onward = url.map(|url| anyhow::Ok(Arc::new((BaseUrl::parse(url)?, Client::new(None)?))));
        *lock(&self.answers.onward) =
            onward.transpose().map_err(|it| format!("the upstream `{}`: {it:#}", self.name()))?;
        *lock(&self.answers.fault) = None;
        lock(&self.answers.recording).iter_mut().for_each(|recorded| recorded.is_used = false);
        Ok(())
    }

    /// With its name.
    pub fn fault(&self) -> Option<(String, String)> {
        Some((self.name().to_owned(), lock(&self.answers.fault).clone()?))
    }

    pub fn warning(&self) -> Option<String> {
        let unmatched = Vec::from_iter(lock(&self.answers.unmatched).clone()).join(", ");
        let source = if self.answers.config.url.is_some() {
            "base's first start did not make"
        } else {
            "no reply fits"
        };
        (!unmatched.is_empty()).then(|| {
            format!(
                "the upstream `{}` answered 502 to calls that {source}: {}",
                self.name(),
                shortened(&unmatched, 300)
            )
        })
    }
}

impl Drop for Upstream {
    /// The proxy's own thread may not end a client.
    fn drop(&mut self) {
        lock(&self.answers.onward).take();
    }
}

impl Answers {
    fn answer(&self, request: &Request) -> Reply {
        let onward = lock(&self.onward).clone();
        let reply = match (onward, &self.config.replies) {
            (Some(onward), _) => Some(self.send_on(request, &onward.0, &onward.1)),
            (None, Some(replies)) => replies.iter().find_map(|canned| canned_reply(canned, request)),
            (None, None) => self.recorded(request),
        };
        reply.unwrap_or_else(|| {
            lock(&self.unmatched).insert(outline(request));
            bad_gateway("there is no reply for this call")
        })
    }

    fn send_on(&self, request: &Request, base: &BaseUrl, client: &Client) -> Reply {
        // The start is lost, and should not wait for each further call to time out.
        if lock(&self.fault).is_some() {
            return bad_gateway("the upstream has failed");
        }
        let mut onward = request.clone();
        onward.headers.remove("host");
        let timeout = self.config.timeout_ms.map_or(TIMEOUT, |millis| Duration::from_millis(millis.get()));
        match onward.send_on(client, base, timeout) {
            Ok(reply) => {
                let recorded = || Recorded { request: onward, reply: reply.clone(), is_used: true };
                lock(&self.recording).extend(self.config.url.is_some().then(recorded));
                reply
            }
            Err(error) => {
                let name = &self.config.name;
                *lock(&self.fault) =
                    Some(format!("the upstream `{name}` did not answer {}: {error}", outline(request)));
                bad_gateway(&error)
            }
        }
    }

    /// Ids and keys in a call are new in each start, so the closest that is not used up answers it.
    fn recorded(&self, request: &Request) -> Option<Reply> {
        let (mut recording, wanted) = (lock(&self.recording), outline(request));
        let distance = |(at, it): &(usize, &mut Recorded)| {
            let order = if it.is_used { usize::MAX - at } else { *at };
            (it.request.target != request.target, it.request.body != request.body, it.is_used, order)
        };
        let alike = recording.iter_mut().enumerate().filter(|(_, it)| outline(&it.request) == wanted);
        let (_, closest) = alike.min_by_key(distance)?;
        closest.is_used = true;
        Some(closest.reply.clone())
    }
}

/// Its method and path, with `*` for each segment that may be an id.
fn outline(request: &Request) -> String {
    let is_an_id = |segment: &str| {
        let is_a_version = segment.strip_prefix('v').is_some_and(|rest| rest.parse::<f32>().is_ok());
        (segment.contains(|c: char| c.is_ascii_digit()) && !is_a_version) || segment.len() >= 20
    };
    let segments = request.path().split('/').map(|segment| if is_an_id(segment) { "*" } else { segment });
    format!("{} {}", request.method, Vec::from_iter(segments).join("/"))
}

fn canned_reply(canned: &Canned, request: &Request) -> Option<Reply> {
    let method = canned.method.as_ref().map_or("*", |method| method.0.as_str());
    let pattern = format!("{method} {}", canned.path.as_deref().unwrap_or("*"));
    names_request(&pattern, request.method.as_str(), request.path()).then(|| {
        let kind = canned
            .body
            .as_ref()
            .map(|it| if it.as_str().starts_with('"') { "text/plain" } else { "application/json" });
        let mut headers = Headers::from_iter(kind.map(|kind| ("content-type".to_owned(), kind.to_owned())));
        headers.extend(
            canned.headers.iter().map(|(name, value)| (name.to_lowercase(), value.to_text().into_owned())),
        );
        let body = canned.body.as_ref().map(|body| body.to_text().into_owned()).unwrap_or_default();
        Reply {
            status: canned.status.unwrap_or(200),
            headers,
            redirects: Vec::new(),
            is_endless: false,
            body: Arc::new(body.into()),
        }
    })
}

fn call(upstream: &str, request: &Request) -> Call {
    let Request { method, target, headers, body } = request;
    let bytes = decompress(body.to_vec(), headers).unwrap_or_else(|_| body.to_vec());
    let content_type = headers.get("content-type").map_or("", String::as_str);
    let body = (!bytes.is_empty()).then(|| match decode(&bytes, content_type) {
        Decoded::Json(json) => json.root().to_json(),
        Decoded::Text(text)
            if content_type.contains("x-www-form-urlencoded") && !text.starts_with(['{', '[']) =>
        {
            form(&bytes)
        }
        Decoded::Text(text) => serde_json::from_str(&text).unwrap_or_else(|_| Json::of(&text)),
        Decoded::Binary => Json::of(&serde_json::json!({"sha256": sha256_hex(&bytes), "bytes": bytes.len()})),
    });
    Call {
        upstream: upstream.to_owned(),
        method: method.to_string(),
        path: target.clone(),
        headers: headers.clone(),
        body,
    }
}

/// A field that is repeated becomes a list.
fn form(bytes: &[u8]) -> Json {
    let mut pairs = Vec::from_iter(url::form_urlencoded::parse(bytes));
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    Json::object(pairs.chunk_by(|a, b| a.0 == b.0).map(|same| match same {
        [(name, value)] => (&**name, Json::of(value)),
        _ => (&*same[0].0, Json::of(&Vec::from_iter(same.iter().map(|(_, value)| value)))),
    }))
}
