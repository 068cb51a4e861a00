//! One request over HTTP, with its redirects followed as a browser's `fetch` follows them.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderMap, HeaderValue};
use hyper::{Method, Request, Response};
use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};
use samediff_core::document::escape_invalid_utf8;
use samediff_core::limits::{BODY_BYTES, MIB, REDIRECTS};
use samediff_core::observation::snapshot::{Headers, Redirect, timeout_error};
use tokio::runtime::Runtime;
use tokio::time::{Instant, timeout_at};
use url::{Position, Url};

use super::body::decompress;
use super::cookies::Jar;
use super::events::Events;
use super::fault::Fault;
use super::pool::{Connection, Pool};
use super::request::Address;
use super::tls::Identity;

/// Any other header may hold a credential, and stays with the origin that it was written for.
const SAFE_FOR_ANY_ORIGIN: [&str; 6] =
    ["accept", "accept-encoding", "accept-language", "content-type", "range", "user-agent"];

#[derive(Clone)]
pub struct Outgoing {
    pub method: Method,
    pub address: Address,
    pub headers: BTreeMap<String, String>,
    pub body: Option<Bytes>,
    /// Such a body is not sent on to another origin.
    pub body_has_secret: bool,
    pub follows_redirects: bool,
    /// How many events to read of a stream.
    pub events: Option<NonZeroUsize>,
    /// For the whole chain of redirects and the last body.
    pub timeout: Duration,
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    /// Trailers too.
    pub headers: Headers,
    pub redirects: Vec<Redirect>,
    /// Decompressed. Equal samples share it.
    pub body: Arc<Vec<u8>>,
    /// The body is the start of a stream whose events were still coming when the time ran out.
    pub is_endless: bool,
}

impl Reply {
    pub fn content_type(&self) -> String {
        self.headers.get("content-type").map(|value| value.replace('\n', ", ")).unwrap_or_default()
    }
}

/// Its connections are served by whichever threads are waiting in [`Client::fetch`].
pub struct Client {
    pool: Pool,
    runtime: Runtime,
}

/// How far a body was read.
enum Extent {
    Whole,
    FirstEvents,
    /// Events were still coming when the time ran out.
    Endless,
}

impl Client {
    pub fn new(identity: Option<Identity>) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { pool: Pool::new(identity), runtime })
    }

    pub fn fetch(&self, request: &Outgoing, jar: Option<&Jar>) -> Result<Reply> {
        self.runtime.block_on(self.follow(request.clone(), jar)).map_err(|fault| anyhow!("{fault}"))
    }

    async fn follow(&self, mut request: Outgoing, jar: Option<&Jar>) -> Result<Reply, Fault> {
        let deadline = Instant::now() + request.timeout.min(Duration::from_secs(u32::MAX.into()));
        let mut redirects = Vec::new();
        loop {
            let sent = timeout_at(deadline, self.send(&request, jar)).await;
            let (connection, response) = sent.map_err(|_| request.timed_out())??;
            let (url, status) = (&request.address.url, response.status().as_u16());
            let mut headers = Headers::new();
            add_headers(&mut headers, response.headers());
            if let (Some(jar), Some(cookies)) = (jar, headers.get("set-cookie")) {
                jar.keep(url, cookies);
            }

            let Some(next) = redirected(&request, status, response.headers()) else {
                let (raw, extent) = read(response.into_body(), &mut headers, &request, deadline).await?;
                if matches!(extent, Extent::Whole) {
                    self.pool.keep(url, connection);
                }
                let body = decompress(raw, &headers).map_err(|error| Fault::Other(error.to_string()))?;
                let is_endless = matches!(extent, Extent::Endless);
                return Ok(Reply { status, headers, redirects, body: Arc::new(body), is_endless });
            };
            if redirects.len() == REDIRECTS {
                return Err(Fault::Other(format!(
                    "redirect loop: more than the limit of {REDIRECTS} redirects"
                )));
            }
            redirects.push(Redirect { status, headers });
            request = next;
        }
    }

    async fn send(
        &self,
        request: &Outgoing,
        jar: Option<&Jar>,
    ) -> Result<(Connection, Response<Incoming>), Fault> {
        let url = &request.address.url;
        let mut connection = self.pool.take(url, &request.method).await?;
        let response = match connection.send(request.to_wire(jar)?).await {
            // A server may close an idle connection just as it is used again.
            Err(Fault::Dropped) if request.method.is_safe() && connection.is_used() => {
                connection = self.pool.open(url).await?;
                connection.send(request.to_wire(jar)?).await
            }
            sent => sent,
        };
        Ok((connection, response?))
    }
}

impl Outgoing {
    pub fn get(address: Address, headers: BTreeMap<String, String>, timeout: Duration) -> Self {
        let (method, body, events) = (Method::GET, None, None);
        Self {
            method,
            address,
            headers,
            body,
            body_has_secret: false,
            follows_redirects: true,
            events,
            timeout,
        }
    }

    /// Its headers, with the jar's cookies and the user and password in its URL.
    pub fn headers_with_credentials(&self, jar: Option<&Jar>) -> Headers {
        let (url, mut headers) = (&self.address.url, self.headers.clone());
        if let Some(kept) = jar.and_then(|jar| jar.header(url)) {
            let both = headers.remove("cookie").map(|configured| format!("{configured}; {kept}"));
            headers.insert("cookie".to_owned(), both.unwrap_or(kept));
        }
        if let Some(credentials) = basic_credentials(url) {
            headers.entry("authorization".to_owned()).or_insert(credentials);
        }
        headers
    }

    fn to_wire(&self, jar: Option<&Jar>) -> Result<Request<Full<Bytes>>, hyper::http::Error> {
        let mut headers = self.headers_with_credentials(jar);
        headers.retain(|name, _| name != "content-length" && name != "transfer-encoding");
        // A part of a compressed body cannot be decoded.
        let is_partial = headers.contains_key("range") || self.events.is_some();
        let usual = [
            ("host", &self.address.url[Position::BeforeHost..Position::AfterPort]),
            ("user-agent", concat!("samediff/", env!("CARGO_PKG_VERSION"))),
            ("accept", "*/*"),
            ("accept-encoding", if is_partial { "identity" } else { "gzip, deflate, br" }),
        ];

        let mut builder = Request::builder().method(&self.method).uri(&self.address.target);
        let usual = usual.into_iter().filter(|(name, _)| !headers.contains_key(*name));
        for (name, value) in usual.chain(headers.iter().map(|(name, value)| (&**name, &**value))) {
            builder = builder.header(name, HeaderValue::from_bytes(value.as_bytes())?);
        }
        let body = self.body.clone().unwrap_or_default();
        if self.body.is_some() || matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            builder = builder.header("content-length", body.len());
        }
        builder.body(Full::new(body))
    }

    fn timed_out(&self) -> Fault {
        Fault::Other(timeout_error(self.timeout))
    }
}

/// A stream ends with the last event that is wanted, or else with the last one that came in time.
async fn read(
    mut body: Incoming,
    headers: &mut Headers,
    request: &Outgoing,
    deadline: Instant,
) -> Result<(Vec<u8>, Extent), Fault> {
    let (mut bytes, mut events) = (Vec::new(), Events::of(headers, request.events.is_some()));
    let (end, extent) = loop {
        let Ok(frame) = timeout_at(deadline, body.frame()).await else {
            let events = events.ok_or_else(|| request.timed_out())?;
            let end = *events.ends.last().ok_or_else(|| request.timed_out())?;
            let is_endless = events.are_still_coming(Instant::now().into_std(), request.timeout);
            break (end, if is_endless { Extent::Endless } else { Extent::FirstEvents });
        };
        let Some(frame) = frame.transpose()? else { return Ok((bytes, Extent::Whole)) };
        if let Some(trailers) = frame.trailers_ref() {
            add_headers(headers, trailers);
        }
        if let Some(data) = frame.data_ref() {
            bytes.extend_from_slice(data);
        }
        if bytes.len() > BODY_BYTES {
            return Err(Fault::Other(format!(
                "the body is larger than the limit of {} MiB",
                BODY_BYTES / MIB
            )));
        }

        let Some(events) = &mut events else { continue };
        events.scan(&bytes, Instant::now().into_std());
        if let Some(end) = request.events.and_then(|wanted| events.ends.get(wanted.get() - 1)) {
            break (*end, Extent::FirstEvents);
        }
    };
    bytes.truncate(end);
    Ok((bytes, extent))
}

/// The `Authorization` value for a URL's `user:password@`.
pub fn basic_credentials(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    (pair != ":")
        .then(|| format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>())))
}

pub(super) fn add_headers(headers: &mut Headers, received: &HeaderMap) {
    for (name, value) in received {
        let value = escape_invalid_utf8(value.as_bytes());
        match headers.get_mut(name.as_str()) {
            Some(earlier) => earlier.extend(["\n", &value]),
            None => _ = headers.insert(name.as_str().to_owned(), value),
        }
    }
}

/// The request that a redirect asks for. Without one, the redirect is itself the reply.
fn redirected(request: &Outgoing, status: u16, headers: &HeaderMap) -> Option<Outgoing> {
    let is_followed = request.follows_redirects && matches!(status, 301..=303 | 307 | 308);
    let (location, from) = (headers.get("location").filter(|_| is_followed)?, &request.address.url);
    let url = from.join(&percent_encode(location.as_bytes(), CONTROLS).to_string()).ok()?;
    let (leaves, is_http) = (url.origin() != from.origin(), matches!(url.scheme(), "http" | "https"));

    let mut next = Outgoing { address: url.into(), ..request.clone() };
    let becomes_get = match status {
        301 | 302 => request.method == Method::POST,
        303 => !matches!(request.method, Method::GET | Method::HEAD),
        _ => false,
    };
    if becomes_get {
        next = Outgoing { method: Method::GET, body: None, body_has_secret: false, ..next };
        next.headers.retain(|name, _| !name.starts_with("content-"));
    }
    if leaves {
        next.headers.retain(|name, _| SAFE_FOR_ANY_ORIGIN.contains(&name.as_str()));
    } else if let Some(credentials) = basic_credentials(from) {
        next.headers.entry("authorization".to_owned()).or_insert(credentials);
    }
    (is_http && !(leaves && next.body_has_secret)).then_some(next)
}
