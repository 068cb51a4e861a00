//! A server on loopback that hands each request to a function, which may send it on.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Method, Response};
use hyper_util::rt::TokioIo;
use samediff_core::limits::BODY_BYTES;
use samediff_core::observation::snapshot::Headers;

use super::client::{Client, Outgoing, Reply, add_headers};
use super::listener::Listener;
use super::request::BaseUrl;

/// These describe one connection, or a body as it was packed.
const NOT_SENT_ON: [&str; 9] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone)]
pub struct ProxiedRequest {
    pub method: Method,
    /// The path and the query.
    pub target: String,
    pub headers: Headers,
    pub body: Bytes,
}

type Handler = dyn Fn(ProxiedRequest) -> Reply + Send + Sync;
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Each request gets a thread, so `answer` may wait.
pub fn start(answer: impl Fn(ProxiedRequest) -> Reply + Send + Sync + 'static) -> std::io::Result<Listener> {
    let answer = Arc::new(answer) as Arc<Handler>;
    Listener::start(move |stream| {
        let answer = Arc::clone(&answer);
        let service = hyper::service::service_fn(move |request| serve(request, Arc::clone(&answer)));
        // A caller that does not wait for the answer has still made its call.
        http1::Builder::new().half_close(true).serve_connection(TokioIo::new(stream), service)
    })
}

pub fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

async fn serve(
    request: hyper::Request<Incoming>,
    answer: Arc<Handler>,
) -> Result<Response<Full<Bytes>>, Failure> {
    let (head, body) = request.into_parts();
    let (mut headers, is_head) = (Headers::new(), head.method == Method::HEAD);
    add_headers(&mut headers, &head.headers);
    let target = head.uri.path_and_query().map_or("/", |it| it.as_str()).to_owned();
    let body = Limited::new(body, BODY_BYTES).collect().await?.to_bytes();
    let request = ProxiedRequest { method: head.method, target, headers, body };
    let reply = tokio::task::spawn_blocking(move || answer(request)).await?;

    let is_kept = |name: &str| {
        (is_head && name == "content-length") || !(name == "content-encoding" || NOT_SENT_ON.contains(&name))
    };
    let mut response = Response::builder().status(reply.status);
    for (name, values) in reply.headers.iter().filter(|(name, _)| is_kept(name)) {
        response =
            values.split('\n').fold(response, |response, value| response.header(name, value.as_bytes()));
    }
    Ok(response.body(Full::new(Arc::unwrap_or_clone(reply.body).into()))?)
}

impl ProxiedRequest {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn send_on(&self, client: &Client, base: &BaseUrl, timeout: Duration) -> Result<Reply> {
        let kept = self.headers.iter().filter(|(name, _)| !NOT_SENT_ON.contains(&name.as_str()));
        let headers = kept.map(|(name, value)| (name.clone(), value.replace('\n', ", "))).collect();
        let request = Outgoing {
            method: self.method.clone(),
            body: Some(self.body.clone()).filter(|body| !body.is_empty()),
            follows_redirects: false,
            ..Outgoing::get(base.join(&self.target)?, headers, timeout)
        };
        client.fetch(&request, None)
    }
}

/// The reply where there is none to give.
pub fn bad_gateway(reason: &str) -> Reply {
    let headers = Headers::from([("content-type".to_owned(), "text/plain".to_owned())]);
    Reply {
        status: 502,
        headers,
        redirects: Vec::new(),
        is_endless: false,
        body: Arc::new(format!("samediff: {reason}\n").into()),
    }
}
