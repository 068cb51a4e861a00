//! What is sent, and what is recorded of a reply.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use samediff_core::input::sha256_hex;
use serde_json::{Value, json};

use super::{asked, capture, capture_with, gets};
use crate::support::server::{Response, Server};

/// 80 MiB of zeros.
const BROTLI_BOMB: &[u8] = b"\
    \xcf\xff\xff\x7f\x00\x24\x00\xe2\xb1\x40\x72\xef\xff\xf9\xff\xff\x0f\x80\x04\x40\x1c\x16\x80\xee\
    \xfd\x3f\xff\xff\xff\x01\x90\x00\x88\xc3\x02\xd0\xbd\xff\xe7\xff\xff\x3f\x00\x12\x00\x71\x58\x00\
    \xba\xf7\xff\xf9\xff\xff\x0f\x40\x02\x20\x0e\x0b\x40\xf7\xfe\x1f";

fn packed(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn bodies_go_out_as_behavior_diff_sends_them() {
    let server = Server::start(|_| Response::empty(204));
    let routes = json!([
        {"method": "post", "path": "/", "body": {"id": 9007199254740993_u64, "note": "{{other}}"}},
        {"method": "PUT", "path": "/", "body": null},
        {"method": "PUT", "path": "/", "body": [1], "headers": {"content-TYPE": "application/x+json"}},
        {"method": "POST", "path": "/", "body": "é \"x\""},
        {"method": "DELETE", "path": "/", "body": 7},
        {"method": "POST", "path": "/"},
        {"method": "PURGE", "path": "/é x?q=a b|{c}^`[]"},
    ]);
    capture(&server, routes).run.says("captured 7/7 routes → out.json");
    let requests = server.requests();
    let sent: Vec<_> =
        requests.iter().map(|request| (request.header("content-type"), &*request.body)).collect();
    let (json, text) = ("application/json", "text/plain;charset=UTF-8");
    let expected = [
        (json, r#"{"id":9007199254740993,"note":"{{other}}"}"#),
        (json, "null"),
        ("application/x+json", "[1]"),
        (text, "é \"x\""),
        (text, "7"),
        ("", ""),
        ("", ""),
    ];
    assert_eq!(sent, expected);
    assert_eq!((&*requests[0].method, requests[5].header("content-length")), ("POST", "0"));
    assert_eq!(requests[6].path, "/%C3%A9%20x?q=a%20b|{c}%5E%60[]");
}

#[test]
fn each_body_is_recorded_as_what_it_is() {
    let server = Server::start(|request| match &*request.path {
        "/json" => Response::of("application/problem+json", "\u{feff}{ \"n\": 9007199254740993.10 }"),
        "/null" => Response::json(Value::Null),
        "/broken" => Response::of("application/json", "{\"a\":"),
        "/latin" => Response::of("text/plain; charset=ISO-8859-1", b"caf\xe9"),
        "/meta" => Response::of("text/html", b"<meta charset=\"windows-1251\">\xe4\xe0"),
        "/stray" => Response::text(b"a\xffb"),
        "/deep" => Response::of("application/json", "[".repeat(200_000) + &"]".repeat(200_000)),
        _ => Response::of("image/png", b"\x89PNG\0"),
    });
    let captured =
        capture(&server, gets(&["/json", "/null", "/broken", "/latin", "/meta", "/stray", "/deep", "/png"]));
    let routes = &captured.routes;
    assert!(
        captured.file.contains(r#""body":{"n":9007199254740993.10}"#)
            && captured.file.contains(r#""body":null"#)
    );
    let kinds: Vec<_> = routes.iter().map(|route| route["content"]["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["json", "json", "text", "text", "text", "text", "text", "binary"]);
    let texts: Vec<_> = routes[2..6].iter().map(|route| route["text"].as_str().unwrap()).collect();
    assert_eq!(texts, ["{\"a\":", "café", "<meta charset=\"windows-1251\">\\xe4\\xe0", "a\\xffb"]);
    assert_eq!(routes[3]["body"], json!({"textHash": sha256_hex("caf\u{fffd}".as_bytes()), "bytes": 6}));
    assert_eq!(routes[7]["content"]["sha256"], sha256_hex(b"\x89PNG\0"));
}

#[test]
fn compression_is_undone() {
    let server = Server::start(|request| {
        let (plain, level) = (&b"[1]"[..], Compression::fast());
        let (name, bytes) = match &*request.path {
            "/gzip" => ("GZIP", packed(GzEncoder::new(plain, level))),
            "/zlib" => ("deflate", packed(ZlibEncoder::new(plain, level))),
            "/bare" => ("deflate", packed(DeflateEncoder::new(plain, level))),
            "/twice" => ("deflate, gzip", packed(GzEncoder::new(ZlibEncoder::new(plain, level), level))),
            _ => ("br", b"\x0b\x01\x80[1]\x03".to_vec()),
        };
        Response::of("application/json", bytes).header("Content-Encoding", name)
    });
    for route in capture(&server, gets(&["/gzip", "/zlib", "/bare", "/twice", "/br"])).routes {
        assert_eq!(route["body"], json!([1]), "{route}");
    }
    assert_eq!(capture(&server, json!([{"method": "HEAD", "path": "/gzip"}])).routes[0]["status"], 200);
}

#[test]
fn a_broken_reply_is_that_routes_error() {
    let megabyte = packed(GzEncoder::new(&vec![0; 1 << 20][..], Compression::fast()));
    let zlib = packed(ZlibEncoder::new(std::io::repeat(0).take(65 << 20), Compression::fast()));
    let server = Server::start(move |request| match &*request.path {
        "/bomb" => Response::text(megabyte.repeat(4096)).header("Content-Encoding", "gzip"),
        "/zlib-bomb" => Response::text(zlib.clone()).header("Content-Encoding", "deflate"),
        "/br-bomb" => Response::text(BROTLI_BOMB).header("Content-Encoding", "br"),
        "/window" => Response::text(b"\x11\x1e\x03").header("Content-Encoding", "br"),
        "/layers" => Response::text("x").header("Content-Encoding", &["gzip"; 6].join(", ")),
        "/corrupt" => Response::text("not gzip at all").header("Content-Encoding", "gzip"),
        "/loop" => Response::redirect(302, "/loop"),
        "/short" => {
            Response::raw(|stream| drop(stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nab")))
        }
        "/garbage" => Response::raw(|stream| drop(stream.write_all(b"SSH-2.0-OpenSSH\r\n\r\n"))),
        "/stalled" => Response::raw(|stream| {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nstart").and_then(|()| stream.read(&mut [0]));
        }),
        "/endless" => Response::raw(|stream| {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            while stream.write_all(&[b'x'; 65536]).is_ok() {}
        }),
        _ => Response::text("fine"),
    });
    let faults = [
        ("/bomb", "the decompressed body is larger than the limit of 64 MiB"),
        ("/zlib-bomb", "the decompressed body is larger than the limit of 64 MiB"),
        ("/br-bomb", "the decompressed body is larger than the limit of 64 MiB"),
        ("/window", "the body is not valid br: its window is too large"),
        ("/layers", "the body is compressed more than the limit of 5 times"),
        ("/corrupt", "the body is not valid gzip"),
        ("/loop", "redirect loop"),
        ("/short", "the connection closed"),
        ("/garbage", "the reply is not valid HTTP"),
        ("/stalled", "timeout after 300ms"),
        ("/endless", "the body is larger than the limit of 64 MiB"),
    ];
    let route =
        |path: &str| json!({"path": path, "timeoutMs": if path == "/stalled" { 300 } else { 120_000 }});
    let captured = capture(&server, faults.iter().map(|(path, _)| route(path)).chain([route("/")]).collect());
    for (route, (_, fault)) in captured.routes.iter().zip(faults) {
        assert!(route["error"].as_str().unwrap().starts_with(fault), "{route}");
    }
    captured.run.says("captured 1/12 routes (11 errors)").says("! GET /loop: redirect loop");
}

#[test]
fn redirects_are_followed_as_fetch_follows_them_and_recorded() {
    let server = Server::start(|request| match request.path[1..].parse() {
        Ok(status) => Response::redirect(status, "end#part"),
        Err(_) if request.path == "/app" => Response::redirect(302, "myapp://done"),
        Err(_) => {
            Response::text(format!("{} {} {}", request.method, request.header("content-type"), request.body))
        }
    });
    let cases = [
        ("POST", "/301"),
        ("PUT", "/302"),
        ("PUT", "/303"),
        ("POST", "/307"),
        ("POST", "/308"),
        ("POST", "/app"),
    ];
    let routes =
        cases.iter().map(|(method, path)| json!({"method": method, "path": path, "body": [1]})).collect();
    let routes = capture(&server, routes).routes;
    let ends: Vec<_> = routes[..5].iter().map(|route| route["text"].as_str().unwrap().trim()).collect();
    let kept = "POST application/json [1]";
    assert_eq!(ends, ["GET", "PUT application/json [1]", "GET", kept, kept]);
    assert_eq!(routes[0]["redirects"][0]["status"], 301);
    assert_eq!(routes[0]["redirects"][0]["headers"]["location"], "end#part");
    assert_eq!(routes[5]["status"], 302);
}

#[test]
fn a_location_is_resolved_as_a_browser_resolves_it() {
    let cases: [(&[u8], &str); 5] = [
        (b"../up", "/up"),
        (b"?page=2#top", "/a/1?page=2"),
        ("/thé".as_bytes(), "/th%C3%A9"),
        (b"/th\xe9", "/th%E9"),
        (b"/two words", "/two%20words"),
    ];
    let server =
        Server::start(move |request| match request.path.strip_prefix("/a/").map(str::parse::<usize>) {
            Some(Ok(case)) => Response::raw(move |stream| {
                let head = b"HTTP/1.1 303 See Other\r\nConnection: close\r\nLocation: ";
                stream.write_all(&[head, cases[case].0, b"\r\n\r\n"].concat()).unwrap()
            }),
            _ => Response::text(format!("{} {}", request.path, request.header("content-type"))),
        });
    let routes = gets(&["/a/0", "/a/1", "/a/2", "/a/3", "/a/4"]);
    let captured = capture(&server, json!({"headers": {"Content-Type": "a/b"}, "routes": routes}));
    for (route, (_, path)) in captured.routes.iter().zip(cases) {
        assert_eq!(route["text"], format!("{path} a/b"));
    }
}

#[test]
fn a_range_is_asked_for_uncompressed_and_early_hints_are_no_reply() {
    let server = Server::start(|_| {
        let hints = "HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n";
        Response::raw(move |stream| write!(stream, "{hints}HTTP/1.1 206 Partial\r\n\r\nab").unwrap())
    });
    let route = &capture(&server, json!([{"path": "/", "headers": {"Range": "bytes=0-1"}}])).routes[0];
    assert_eq!((&route["status"], &route["text"]), (&json!(206), &json!("ab")));
    assert_eq!(server.requests()[0].header("accept-encoding"), "identity");
}

#[test]
fn reads_are_sampled_and_later_samples_hold_only_what_differs() {
    let server = Server::start(|request| match (&*request.path, request.earlier) {
        ("/limited", 1..) => Response::empty(429),
        ("/count", 0) => Response::json(json!(0)).header("X-First", "yes"),
        ("/count", count) => Response::json(json!(count)).status(201),
        _ => Response::text("steady"),
    });
    let routes = json!([
        {"path": "/steady"}, {"path": "/count"}, {"path": "/limited"},
        {"method": "POST", "path": "/once"}, {"method": "POST", "path": "/twice", "repeat": 2},
    ]);
    let routes = capture(&server, routes).routes;
    let expected =
        [("GET /steady", 3), ("GET /count", 3), ("GET /limited", 2), ("POST /once", 1), ("POST /twice", 2)];
    assert_eq!(
        asked(&server),
        expected.iter().flat_map(|(route, times)| vec![*route; *times]).collect::<Vec<_>>()
    );
    assert_eq!(
        routes[0]["samples"][1].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["sentAt", "receivedAt"]
    );
    let last = &routes[1]["samples"][1];
    assert_eq!(
        [&last["status"], &last["body"], &last["missingHeaders"]],
        [&json!(201), &json!(2), &json!(["x-first"])]
    );
    assert_eq!((&routes[2]["status"], &routes[2]["samples"][0]["status"]), (&json!(200), &json!(429)));

    let more = capture_with(&server, json!([{"path": "/steady"}]), &["--samples", "5", "--json"], &[]);
    assert_eq!(more.routes[0]["samples"].as_array().unwrap().len(), 4);
    assert_eq!(more.run.json(), json!({"out": "out.json", "total": 1, "ok": 1, "errored": 0}));
}

#[test]
fn a_binary_body_is_named_by_its_first_bytes() {
    let server = Server::start(|request| match &*request.path {
        "/pdf" => Response::of("image/png", b"%PDF-1.7\0"),
        "/cut" => Response::of("application/pdf", b"\0"),
        _ => Response::text("%PDF"),
    });
    let routes = capture(&server, gets(&["/pdf", "/cut", "/text"])).routes;
    let formats = Vec::from_iter(routes.iter().map(|route| route["content"]["format"].as_str()));
    assert_eq!(formats, [Some("application/pdf"), Some("unknown"), None]);
}
