//! One request over HTTP, with its redirects followed as a browser's `fetch` follows them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};
use samediff_core::document::escape_invalid_utf8;
use samediff_core::limits::{BODY_BYTES, HEADER_BYTES, MIB, REDIRECTS};
use samediff_core::observation::snapshot::{Headers, Redirect, timeout_error};
use ureq::http::{HeaderMap, HeaderValue, Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body, Error};
use url::{Position, Url};

use super::body::decompress;
use super::cookies::Jar;

/// Any other header may hold a credential, and stays with the origin that it was written for.
const SAFE_FOR_ANY_ORIGIN: [&str; 6] =
    ["accept", "accept-encoding", "accept-language", "content-type", "range", "user-agent"];

#[derive(Clone)]
pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    /// Such a body is not sent on to another origin.
    pub body_has_secret: bool,
}

pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    pub redirects: Vec<Redirect>,
    /// Decompressed. Equal samples share it.
    pub body: Arc<Vec<u8>>,
}

impl Reply {
    pub fn content_type(&self) -> String {
        self.headers.get("content-type").map(|value| value.replace('\n', ", ")).unwrap_or_default()
    }
}

pub struct Client {
    agent: Agent,
    jar: Option<Jar>,
}

impl Client {
    pub fn new(keep_cookies: bool, connections: usize) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .allow_non_standard_methods(true)
            .proxy(None)
            .user_agent(concat!("samediff/", env!("CARGO_PKG_VERSION")))
            .max_response_header_size(HEADER_BYTES)
            .input_buffer_size(2 * HEADER_BYTES)
            .max_idle_connections(connections + 1)
            .max_idle_connections_per_host(connections)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Self { agent: config.build().into(), jar: keep_cookies.then(Jar::default) }
    }

    /// The timeout covers the whole chain of redirects and the last body.
    pub fn fetch(&self, request: &Outgoing, timeout: Duration) -> Result<Reply, String> {
        let started = Instant::now();
        let explain = |error| explain(error, timeout);
        let mut request = request.clone();
        let mut redirects = Vec::new();
        loop {
            let left = || timeout.saturating_sub(started.elapsed());
            let mut response = match self.send(&request, left()) {
                // A server may close an idle connection just as it is used again.
                Err(error) if was_dropped(&error) && request.method.is_safe() => self.send(&request, left()),
                sent => sent,
            }
            .map_err(explain)?;
            let (status, headers) = (response.status().as_u16(), headers_of(response.headers()));
            if let (Some(jar), Some(cookies)) = (&self.jar, headers.get("set-cookie")) {
                jar.keep(&request.url, cookies);
            }
            let Some(next) = redirected(&request, status, response.headers()) else {
                let raw = response.body_mut().with_config().limit(BODY_BYTES as u64 + 1).read_to_vec();
                let body = decompress(raw.map_err(explain)?, &headers)?;
                return Ok(Reply { status, headers, redirects, body: Arc::new(body) });
            };
            if redirects.len() == REDIRECTS {
                return Err(format!("redirect loop: more than the limit of {REDIRECTS} redirects"));
            }
            redirects.push(Redirect { status, headers });
            request = next;
        }
    }

    /// Adds the jar's cookies for `url`, and the user and password in it.
    pub fn add_credentials(&self, url: &Url, headers: &mut Headers) {
        if let Some(kept) = self.jar.as_ref().and_then(|jar| jar.header(url)) {
            let both = headers.remove("cookie").map(|configured| format!("{configured}; {kept}"));
            headers.insert("cookie".to_owned(), both.unwrap_or(kept));
        }
        if let Some(credentials) = basic_credentials(url) {
            headers.entry("authorization".to_owned()).or_insert(credentials);
        }
    }

    fn send(&self, request: &Outgoing, timeout: Duration) -> Result<Response<Body>, Error> {
        let url = &request.url;
        let mut headers = request.headers.clone();
        // A part of a compressed body cannot be decoded.
        let encodings = if headers.contains_key("range") { "identity" } else { "gzip, deflate, br" };
        headers.entry("accept-encoding".to_owned()).or_insert_with(|| encodings.to_owned());
        headers.retain(|name, _| name != "content-length" && name != "transfer-encoding");
        self.add_credentials(url, &mut headers);
        // Browsers send these bare, and the `http` crate refuses them.
        let target = url[Position::BeforeHost..Position::AfterQuery].replace('`', "%60").replace('^', "%5E");
        let mut builder =
            Request::builder().method(&request.method).uri(format!("{}://{target}", url.scheme()));
        for (name, value) in &headers {
            builder = builder
                .header(name, HeaderValue::from_bytes(value.as_bytes()).map_err(ureq::http::Error::from)?);
        }
        match request.body.as_deref() {
            Some(body) => self.run(builder.body(body)?, timeout),
            None if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) => {
                self.run(builder.body("")?, timeout)
            }
            None => self.run(builder.body(())?, timeout),
        }
    }

    fn run(&self, request: Request<impl AsSendBody>, timeout: Duration) -> Result<Response<Body>, Error> {
        // A write cannot be sent twice, so it never risks a connection that has been idle.
        let idle = Duration::from_secs(if request.method().is_safe() { 15 } else { 0 });
        let configured =
            self.agent.configure_request(request).timeout_global(Some(timeout)).max_idle_age(idle);
        self.agent.run(configured.build())
    }
}

/// The `Authorization` value for a URL's `user:password@`.
pub fn basic_credentials(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    (pair != ":")
        .then(|| format!("Basic {}", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>())))
}

fn headers_of(map: &HeaderMap) -> Headers {
    let joined = |name| {
        let values: Vec<_> =
            map.get_all(name).iter().map(|value| escape_invalid_utf8(value.as_bytes())).collect();
        values.join("\n")
    };
    map.keys().map(|name| (name.to_string(), joined(name))).collect()
}

/// The request that a redirect asks for. Without one, the redirect is itself the reply.
fn redirected(request: &Outgoing, status: u16, headers: &HeaderMap) -> Option<Outgoing> {
    let location = headers.get("location").filter(|_| matches!(status, 301..=303 | 307 | 308))?;
    let url = request.url.join(&percent_encode(location.as_bytes(), CONTROLS).to_string()).ok()?;
    let mut next = Outgoing { url, ..request.clone() };
    let becomes_get = match status {
        301 | 302 => request.method == Method::POST,
        303 => !matches!(request.method, Method::GET | Method::HEAD),
        _ => false,
    };
    if becomes_get {
        next = Outgoing { method: Method::GET, body: None, body_has_secret: false, ..next };
        next.headers.retain(|name, _| !name.starts_with("content-"));
    }
    let leaves = next.url.origin() != request.url.origin();
    if leaves {
        next.headers.retain(|name, _| SAFE_FOR_ANY_ORIGIN.contains(&name.as_str()));
    } else if let Some(credentials) = basic_credentials(&request.url) {
        next.headers.entry("authorization".to_owned()).or_insert(credentials);
    }
    (matches!(next.url.scheme(), "http" | "https") && !(leaves && next.body_has_secret)).then_some(next)
}

fn was_dropped(error: &Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error, Error::Io(io) if matches!(io.kind(), UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe))
}

/// Words that name no address or port, so that one fault reads the same in two captures.
fn explain(error: Error, timeout: Duration) -> String {
    match error {
        Error::Timeout(_) => timeout_error(timeout),
        _ if was_dropped(&error) => "the connection closed before the reply was complete".to_owned(),
        Error::Io(io) if io.kind() == ErrorKind::ConnectionRefused => "connection refused".to_owned(),
        // rustls reports a failed handshake as invalid data.
        Error::Io(io) if io.kind() == ErrorKind::InvalidData => format!("TLS failed: {io}"),
        Error::Io(io) => io.to_string(),
        Error::Rustls(tls) => format!("TLS failed: {tls}"),
        Error::BodyExceedsLimit(_) => {
            format!("the body is larger than the limit of {} MiB", BODY_BYTES / MIB)
        }
        Error::LargeResponseHeader(..) => {
            format!("the headers are larger than the limit of {} KiB", HEADER_BYTES / 1024)
        }
        Error::Protocol(fault) => format!("the reply is not valid HTTP: {fault}"),
        other => other.to_string(),
    }
}
