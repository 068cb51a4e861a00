//! Connections over HTTP/1.1 and HTTP/2, kept for the next request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::{http1, http2};
use hyper::header::HOST;
use hyper::{Method, Request, Response, Uri};
use hyper_util::rt::{TokioExecutor, TokioIo};
use samediff_core::limits::{HEADER_BYTES, HEADERS};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::{self, ClientConfig};
use url::{Origin, Url};

use super::fault::Fault;
use super::socket::Socket;
use super::tls::{self, Identity};
use crate::parallel::lock;

/// Servers close an idle connection after two seconds or more.
const IDLE_BEFORE_A_WRITE: Duration = Duration::from_secs(1);
const IDLE_BEFORE_A_READ: Duration = Duration::from_secs(15);

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    Http2(http2::SendRequest<Full<Bytes>>),
}

pub struct Connection {
    sender: Sender,
    replies: usize,
    last_status: u16,
    idle_since: Instant,
}

impl Connection {
    pub fn is_used(&self) -> bool {
        self.replies > 0
    }

    /// `request` has a `Host` header, and only a path and a query as its URI.
    pub async fn send(&mut self, mut request: Request<Full<Bytes>>) -> Result<Response<Incoming>, Fault> {
        let response = match &mut self.sender {
            Sender::Http1(sender) => sender.send_request(request).await?,
            Sender::Http2(sender) => {
                let host = request.headers_mut().remove(HOST);
                let host = host.as_ref().map_or(&[][..], |host| host.as_bytes());
                let whole = Uri::builder().scheme("https").authority(host);
                *request.uri_mut() = whole.path_and_query(request.uri().to_string()).build()?;
                sender.send_request(request).await?
            }
        };
        self.replies += 1;
        self.last_status = response.status().as_u16();
        Ok(response)
    }

    /// A write cannot be sent twice, so it takes only a connection that its server has shown to keep. Many
    /// close one without a word after a refusal.
    fn suits(&self, method: &Method) -> bool {
        match method.is_safe() {
            true => self.idle_since.elapsed() < IDLE_BEFORE_A_READ,
            false => {
                self.replies > 1 && self.last_status < 400 && self.idle_since.elapsed() < IDLE_BEFORE_A_WRITE
            }
        }
    }

    async fn is_open(&mut self) -> bool {
        match &mut self.sender {
            Sender::Http1(sender) => sender.ready().await.is_ok(),
            Sender::Http2(sender) => sender.ready().await.is_ok(),
        }
    }
}

#[derive(Default)]
pub struct Pool {
    identity: Option<Identity>,
    /// Made on first use, since reading the system's certificates takes longer than many requests.
    tls: OnceLock<Result<Arc<ClientConfig>, rustls::Error>>,
    idle: Mutex<HashMap<Origin, Vec<Connection>>>,
}

impl Pool {
    pub fn new(identity: Option<Identity>) -> Self {
        Self { identity, ..Self::default() }
    }

    /// One that does not suit is closed, since some servers take one connection at a time.
    pub async fn take(&self, url: &Url, method: &Method) -> Result<Connection, Fault> {
        let kept = lock(&self.idle).get_mut(&url.origin()).and_then(Vec::pop);
        if let Some(mut kept) = kept.filter(|kept| kept.suits(method))
            && kept.is_open().await
        {
            return Ok(kept);
        }
        self.open(url).await
    }

    /// For a connection whose last reply was read to its end.
    pub fn keep(&self, url: &Url, connection: Connection) {
        let connection = Connection { idle_since: Instant::now(), ..connection };
        lock(&self.idle).entry(url.origin()).or_default().push(connection);
    }

    pub async fn open(&self, url: &Url) -> Result<Connection, Fault> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let socket = Socket::connect(host, url.port_or_known_default().unwrap_or_default()).await?;
        let sender =
            if url.scheme() == "https" { self.secure(host, socket).await? } else { http1(socket).await? };
        Ok(Connection { sender, replies: 0, last_status: 0, idle_since: Instant::now() })
    }

    async fn secure(&self, host: &str, socket: Socket) -> Result<Sender, Fault> {
        let failed = |error: &dyn std::error::Error| Fault::Other(format!("TLS failed: {error}"));
        let config = self.tls.get_or_init(|| tls::config(self.identity.as_ref()));
        let connector = TlsConnector::from(config.clone().map_err(|error| failed(&error))?);
        let name = host.to_owned().try_into().map_err(|error| failed(&error))?;
        let stream = connector.connect(name, socket).await?;
        if stream.get_ref().1.alpn_protocol() != Some(tls::HTTP2) {
            return http1(stream).await;
        }
        let mut builder = http2::Builder::new(TokioExecutor::new());
        let (sender, connection) =
            builder.max_header_list_size(HEADER_BYTES as u32).handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Sender::Http2(sender))
    }
}

async fn http1(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Sender, Fault> {
    let mut builder = http1::Builder::new();
    builder.max_headers(HEADERS).max_header_size(HEADER_BYTES);
    let (sender, connection) = builder.handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(Sender::Http1(sender))
}
