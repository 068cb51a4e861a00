//! Snapshots of a server that always gives the same replies.

use serde_json::{Value, json};

use super::Sandbox;
use super::server::{Response, Server};

/// A path, its status and its body. A body that is a string goes as HTML if it starts with `<`, and else as text.
pub type Canned = (&'static str, u16, Value);

impl Sandbox {
    pub fn snapshot(&self, name: &str, replies: &[Canned]) -> &Self {
        let routes = Vec::from_iter(replies.iter().map(|(path, ..)| json!({"path": path})));
        let replies = replies.to_vec();
        let server = Server::start(move |request| {
            let (_, status, body) = replies.iter().find(|(path, ..)| *path == request.path).unwrap();
            let reply = match body.as_str() {
                Some(text) => {
                    Response::of(if text.starts_with('<') { "text/html" } else { "text/plain" }, text)
                }
                None => Response::json(body.clone()),
            };
            reply.status(*status)
        });
        self.write("routes.json", json!({"baseUrl": server.url, "routes": routes}).to_string());
        self.run(&["capture", "--config", "routes.json", "--out", name]).exits(0);
        self
    }

    pub fn with_snapshots(before: &[Canned], after: &[Canned]) -> Self {
        let sandbox = Self::new();
        sandbox.snapshot("before.json", before).snapshot("after.json", after);
        sandbox
    }

    pub fn compare(&self, flags: &[&str]) -> super::Run {
        self.run(&[&["compare", "before.json", "after.json"], flags].concat())
    }
}
