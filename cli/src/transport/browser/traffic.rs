//! What a page asks for, and which of its requests fail.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Instant;

use serde_json::Value;

struct Pending {
    /// `GET http://…`
    label: String,
    /// Equal for the rounds of a poll.
    key: String,
    is_awaited: bool,
}

pub struct Traffic {
    pending: HashMap<String, Pending>,
    answered: HashSet<String>,
    pub failed: BTreeSet<String>,
    /// When a request that the page waits for last started or ended.
    pub last_activity: Instant,
}

impl Traffic {
    pub fn new() -> Self {
        let (pending, answered, failed) = Default::default();
        Self { pending, answered, failed, last_activity: Instant::now() }
    }

    /// A request that the page is still waiting for.
    pub fn awaited(&self) -> Option<&str> {
        self.pending.values().filter(|request| request.is_awaited).map(|request| request.label.as_str()).min()
    }

    /// Takes note of an event of the `Network` domain. `page` is the id of the top frame, unless a worker tells it.
    pub fn note(&mut self, event: &str, params: &Value, page: Option<&str>) {
        let id = params["requestId"].as_str().unwrap_or_default();
        match event {
            "Network.requestWillBeSent" => self.start(id, params, page),
            "Network.responseReceived" => {
                let status = params["response"]["status"].as_u64().unwrap_or_default();
                // The status of the route itself is compared already.
                let is_route = params["type"] == "Document" && params["frameId"].as_str() == page;
                if status >= 400 && !is_route {
                    self.end(id, Some(&format!("status {status}")));
                } else if status == 204 || params["response"]["mimeType"] == "text/event-stream" {
                    self.end(id, None);
                }
            }
            "Network.webSocketCreated" => {
                let label = format!("WebSocket {}", params["url"].as_str().unwrap_or_default());
                self.add(id, without_long_numbers(&label), label, true);
            }
            // An open socket never ends, and only its opening is waited for.
            "Network.webSocketHandshakeResponseReceived" if params["response"]["status"] == 101 => {
                self.end(id, None)
            }
            "Network.webSocketFrameError" => self.end(id, params["errorMessage"].as_str()),
            "Network.loadingFinished" | "Network.webSocketClosed" => self.end(id, None),
            "Network.loadingFailed" => {
                self.end(id, params["errorText"].as_str().filter(|_| params["canceled"] != true));
            }
            _ => {}
        }
    }

    fn start(&mut self, id: &str, params: &Value, page: Option<&str>) {
        let text = |key: &str| params["request"][key].as_str().unwrap_or_default();
        // The browser asks for an icon by itself, at a time of its choosing.
        if !text("url").starts_with("http")
            || (params["type"] == "Other" && text("url").ends_with("/favicon.ico"))
        {
            return;
        }
        let is_document = params["type"] == "Document";
        if is_document && params["frameId"].as_str() == page {
            self.pending.clear();
        }
        let label = format!("{} {}", text("method"), text("url"));
        let key = without_long_numbers(&label) + text("postData");
        // A stream never ends. The end of a worker's script or a frame's page is told to another session.
        let ends_here = !matches!(params["type"].as_str(), Some("EventSource" | "Media" | "Ping"))
            && (params["loaderId"] != "" || page.is_none())
            && !is_document;
        self.add(id, key, label, ends_here);
    }

    fn add(&mut self, id: &str, key: String, label: String, ends_here: bool) {
        let is_awaited = ends_here && !self.answered.contains(&key);
        if is_awaited {
            self.last_activity = Instant::now();
        }
        self.pending.insert(id.to_owned(), Pending { label, key, is_awaited });
    }

    fn end(&mut self, id: &str, fault: Option<&str>) {
        let Some(request) = self.pending.remove(id) else { return };
        if request.is_awaited {
            self.last_activity = Instant::now();
        }
        self.failed.extend(fault.map(|fault| format!("{}: {fault}", request.label)));
        self.answered.insert(request.key);
    }
}

/// A poll often carries the time or a random number, to get past caches.
fn without_long_numbers(text: &str) -> String {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.filter(|run| run.len() < 10 || !run[0].is_ascii_digit()).map(String::from_utf8_lossy).collect()
}
