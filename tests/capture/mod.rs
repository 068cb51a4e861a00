//! `samediff capture` against real servers on loopback.

mod bad_input;
mod bodies;
mod flows;
mod masks;
mod old_snapshots;
mod replies;
mod secrets;
mod transport;

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Run, Sandbox};

const CAPTURE: [&str; 5] = ["capture", "--config", "config.json", "--out", "out.json"];

struct Captured {
    run: Run,
    /// The snapshot's text.
    file: String,
    routes: Vec<Value>,
}

/// `config` is a list of routes, or a whole config without its `baseUrl`.
fn capture_with(server: &Server, config: Value, flags: &[&str], env: &[(&str, &str)]) -> Captured {
    let mut config = if config.is_array() { json!({"routes": config}) } else { config };
    config["baseUrl"] = json!(server.url);
    let sandbox = Sandbox::new();
    sandbox.write("config.json", config.to_string());
    let run = Run::of(sandbox.command(&CAPTURE).args(flags).envs(env.iter().copied())).exits(0);
    let file = sandbox.read("out.json");
    let routes = serde_json::from_str::<Value>(&file).unwrap()["routes"].as_array().unwrap().clone();
    Captured { run, file, routes }
}

fn capture(server: &Server, config: Value) -> Captured {
    capture_with(server, config, &[], &[])
}

/// Routes that ask each path once.
fn gets(paths: &[&str]) -> Value {
    paths.iter().map(|path| json!({"method": "GET", "path": path, "repeat": 1})).collect()
}

fn asked(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| format!("{} {}", request.method, request.path)).collect()
}
