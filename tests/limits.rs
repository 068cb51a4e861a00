//! Files and replies that are past a limit, on each verb that can meet them.

use std::process::Command;

use serde_json::json;

use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox};

const MANY: usize = 200_000;

fn nested(open: &str, leaf: &str, close: &str) -> String {
    format!("{}{leaf}{}", open.repeat(MANY), close.repeat(MANY))
}

/// A sandbox with the snapshots `1.json` and `2.json`, of the bodies that `body` makes of `1` and `2`.
fn captured(content_type: &'static str, body: fn(&str) -> String) -> Sandbox {
    let server =
        Server::start(move |request| Response::of(content_type, body(&(request.earlier + 1).to_string())));
    let sandbox = Sandbox::new();
    sandbox
        .write("c.json", json!({"baseUrl": server.url, "routes": [{"path": "/", "repeat": 1}]}).to_string());
    for out in ["1.json", "2.json"] {
        sandbox.run(&["capture", "--config", "c.json", "--out", out]).exits(0);
    }
    sandbox
}

fn compared(content_type: &'static str, body: fn(&str) -> String) -> Run {
    captured(content_type, body).run(&["compare", "1.json", "2.json"]).exits(2)
}

#[test]
fn deep_brackets_and_alias_bombs_are_refused_in_every_kind_of_file() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(", "));
    let bomb = format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>());
    let sandbox = Sandbox::new();
    let git = "git init && git -c user.name=A -c user.email=a@b.test commit --allow-empty -m first";
    Run::of(
        Command::new("sh")
            .args(["-c", git])
            .current_dir(sandbox.root())
            .env("GIT_CONFIG_GLOBAL", "/dev/null"),
    )
    .exits(0);
    for (content, fault) in
        [(nested("[", "", "]"), "limit of 512 levels"), (bomb, "aliases expand past the limit")]
    {
        sandbox.write("bad", content).write("good", "{}");
        for (command, code) in [
            ("json good good --rules bad", 1),
            ("capture --config bad --out out", 1),
            ("init --har bad", 1),
            ("init --openapi bad", 1),
            ("differential --base HEAD --head HEAD --config bad", 2),
        ] {
            sandbox.run(&Vec::from_iter(command.split(' '))).exits(code).says("bad:").says(fault);
        }
    }
}

#[test]
fn a_reply_that_gives_no_tree_is_compared_by_line() {
    compared("application/json", |leaf| nested("[", leaf, "]")).says("line 1").says("1 → 2");
    compared("text/html", |leaf| nested("<div>", leaf, "</div>")).says("line 1").says("1 → 2");
    compared("application/xml", |leaf| nested("<a>", leaf, "</a>")).says("line 1").says("1 → 2");
    let attributes =
        |leaf: &str| format!("<a {} z='{leaf}'>", (0..2000).map(|n| format!("a{n} ")).collect::<String>());
    compared("text/html", attributes).says("line 1").says("1 → 2");
    compared("text/csv", |leaf| format!("{},b\n{leaf},y\n{}", "a".repeat(MANY), "x,y\n".repeat(2000)))
        .says("line 2");
}

#[test]
fn a_huge_number_in_a_reply_is_compared_without_being_expanded() {
    compared("application/json", |leaf| format!("[{leaf}e999999999]")).says("1e999999999 → 2e999999999");
}

#[test]
fn a_reply_with_too_many_values_is_not_checked() {
    compared("application/json", |leaf| format!("[{}{leaf}]", "0,".repeat(3_000_001)))
        .says("! GET /: it differs, but has more than the limit of 3000000 values");
}

#[test]
fn each_of_many_tokens_is_masked_with_its_echo() {
    let sandbox = captured("application/json", |_| {
        let item =
            |n: u32| json!({"token": format!("tok-{n}-of-many"), "link": format!("/t/tok-{n}-of-many")});
        json!((0..20_000).map(item).collect::<Vec<_>>()).to_string()
    });
    let snapshot = sandbox.read("1.json");
    assert_eq!((snapshot.matches("[secret:").count(), snapshot.contains("-of-many")), (40_000, false));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_keeps_the_verdict() {
    let sandbox = captured("text/plain", str::to_owned);
    let server = Server::start(|_| Response::empty(204));
    sandbox.write("c.json", json!({"baseUrl": server.url, "routes": [{"path": "/"}]}).to_string());
    sandbox.write("spec.json", r#"{"openapi": "3.1.0", "paths": {"/": {"get": {}}}}"#);
    for (command, code) in [
        ("capture --config c.json --out 3.json", 0),
        ("compare 1.json 2.json", 2),
        ("openapi spec.json spec.json", 0),
        ("schema report", 0),
    ] {
        let mut command = sandbox.command(&Vec::from_iter(command.split(' ')));
        Run::of(command.stdout(std::fs::File::create("/dev/full").unwrap())).exits(1).says("No space left");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::of(command.stdout(writer)).exits(code);
    }
    sandbox
        .run(&["capture", "--config", "c.json", "--out", "/dev/full"])
        .exits(1)
        .says("/dev/full: cannot write");
}
