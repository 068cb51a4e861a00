//! An HTTP server on a loopback port that answers with a closure and remembers what it was asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// Lower-case names.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// How many requests with this method and path came before.
    pub earlier: usize,
}

impl Request {
    /// Empty if the request has no such header.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    fn read(stream: &mut impl BufRead) -> Option<Self> {
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let pair =
            |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: BTreeMap<_, _> = lines.filter_map(pair).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = String::new();
        stream.take(length).read_to_string(&mut body).ok()?;
        Some(Self { method: words.next()?, path: words.next()?, headers, body, earlier: 0 })
    }
}

type Script = Box<dyn FnOnce(&mut TcpStream)>;

pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    script: Option<Script>,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), script: None }
    }

    pub fn of(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(200).header("Content-Type", content_type) }
    }

    pub fn json(body: Value) -> Self {
        Self::of("application/json", body.to_string())
    }

    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::of("text/plain", body)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::empty(status).header("Location", location)
    }

    /// Hands over the connection, for replies that break the protocol. It is closed afterwards.
    pub fn raw(script: impl FnOnce(&mut TcpStream) + 'static) -> Self {
        Self { script: Some(Box::new(script)), ..Self::empty(0) }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    fn to_bytes(&self, with_body: bool) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} Status\r\nContent-Length: {}\r\n", self.status, self.body.len());
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        [head.as_bytes(), b"\r\n", if with_body { &self.body } else { &[] }].concat()
    }
}

type Handler = dyn Fn(&Request) -> Response + Send + Sync;

/// Stops when it is dropped.
pub struct Server {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (server.requests.clone(), server.stopped.clone());
        let handler: Arc<Handler> = Arc::new(handler);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (handler, requests) = (handler.clone(), requests.clone());
                thread::spawn(move || serve(stream, &*handler, &requests));
            }
        });
        server
    }

    /// In the order of their arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        let _ = TcpStream::connect(self.url.trim_start_matches("http://"));
    }
}

fn serve(stream: TcpStream, handler: &Handler, requests: &Mutex<Vec<Request>>) {
    let mut stream = BufReader::new(stream);
    while let Some(mut request) = Request::read(&mut stream) {
        let mut seen = requests.lock().unwrap();
        request.earlier =
            seen.iter().filter(|old| old.method == request.method && old.path == request.path).count();
        seen.push(request.clone());
        drop(seen);
        let response = handler(&request);
        if let Some(script) = response.script {
            return script(stream.get_mut());
        }
        if stream.get_mut().write_all(&response.to_bytes(request.method != "HEAD")).is_err() {
            return;
        }
    }
}
