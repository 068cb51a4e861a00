//! Routes that differ on every run and never change.

use serde_json::{Map, json};

use super::Route;
use super::visit::{base64, drawn, duration, epoch_millis, hex, iso, jwt, page, random, time, uuid};
use crate::support::server::Response as R;

pub const ROUTES: &[Route] = &[
    ("GET /durations", |_| R::json(json!({"took": duration(), "text": format!("took {} ms", duration())}))),
    ("GET /counter", |v| R::json(json!({"hits": v.counter(), "id": format!("req-{}", v.counter())}))),
    ("GET /ids", |_| {
        R::json(json!({"a": uuid(), "b": hex(32), "c": hex(10), "d": base64("-_", 21), "e": random()}))
    }),
    ("GET /base64", |_| R::text(format!("tag {} and {}= end", base64("+/", 32), base64("+/", 43)))),
    ("GET /base36", |_| {
        R::json(json!({"ref": format!("ref_{}", drawn("abcdefghijklmnopqrstuvwxyz0123456789", 11))}))
    }),
    ("GET /clock", |_| R::json(json!({"iso": iso(), "ms": epoch_millis(), "s": epoch_millis() / 1000}))),
    ("GET /clock.txt", |_| {
        R::text(["%a, %d %b %Y %T GMT", "%a %b %e %T UTC %Y", "%T", "%F %R"].map(|it| time(it, 0)).join("\n"))
    }),
    ("GET /links", |v| {
        R::json(json!({"next": format!("{}/links?page=2", v.origin())}))
            .header("Link", &format!("<{}/a>", v.origin()))
    }),
    ("GET /port", |v| {
        R::json(json!({"port": v.origin().rsplit(':').next().unwrap().parse::<u16>().unwrap()}))
    }),
    ("GET /redirect", |v| R::redirect(302, &format!("{}/sign-in?state={}", v.origin(), hex(16)))),
    ("GET /page", |_| page("<p>Welcome</p>")),
    ("GET /page-shuffled", |v| page(&v.shuffled(vec!["<li>tea", "<li>jam", "<li>rye", "<li>oats"]).concat())),
    ("GET /feed.xml", |_| {
        R::of("application/xml", format!(r#"<feed id="{}"><updated>{}</updated></feed>"#, uuid(), iso()))
    }),
    ("GET /table.csv", |_| {
        R::of(
            "text/csv",
            format!("name,ms,at\r\ntea,{},{}\r\njam,{},{}\r\n", duration(), iso(), duration(), iso()),
        )
    }),
    ("GET /lines", |_| {
        R::of(
            "application/x-ndjson",
            format!("{}\n{}\n", json!({"n": 1, "at": iso()}), json!({"n": 2, "id": uuid()})),
        )
    }),
    ("GET /metrics", |v| {
        R::text(format!(
            "# TYPE hits counter\nhits {}\nload{{cpu=\"0\"}} {}\nlimit 8\n",
            v.counter(),
            duration()
        ))
    }),
    ("GET /set", |v| R::json(json!({"tags": v.shuffled(vec!["a", "b", "c", "d", "e"])}))),
    ("GET /set-of-noisy", |v| {
        R::json(
            v.shuffled(
                ["tea", "jam", "rye", "oats"]
                    .map(|it| json!({"label": it, "id": uuid(), "ms": duration()}))
                    .to_vec(),
            )
            .into(),
        )
    }),
    ("GET /readings", |v| R::json((0..8).map(|n| (v.counter() + n * n) % 9).collect())),
    ("GET /map", |_| {
        R::json((1..4).map(|n| (uuid(), json!({"n": n, "at": iso()}))).collect::<Map<_, _>>().into())
    }),
    ("GET /growing-map", |v| {
        R::json((0..=v.counter() % 3).map(|_| (hex(24), json!("open"))).collect::<Map<_, _>>().into())
    }),
    ("GET /window", |v| R::json((0..4).map(|n| json!({"id": v.counter() + n, "kind": "visit"})).collect())),
    ("GET /growing", |v| {
        R::json((0..=v.counter() % 3).map(|_| json!({"at": iso(), "kind": "visit"})).collect())
    }),
    ("GET /words", |v| {
        R::json(json!({"cache": (["hit", "miss"][v.counter() as usize % 2]), "warm": v.counter() % 2 == 0}))
    }),
    ("GET /optional", |v| {
        R::json(if v.counter() % 2 == 0 { json!({"a": null}) } else { json!({"a": 1, "retried": true}) })
    }),
    ("GET /cookie", |_| {
        R::empty(200).header(
            "Set-Cookie",
            &format!("sid={}; HttpOnly; Expires={}", hex(32), time("%a, %d %b %Y %T GMT", 86_400)),
        )
    }),
    ("GET /etag", |_| R::json(json!({"at": iso()})).header("ETag", &format!("\"{}\"", hex(12)))),
    ("HEAD /etag", |_| R::empty(200).header("ETag", &format!("W/\"ae-{}\"", base64("+/", 27)))),
    ("GET /token", |_| R::json(json!({"token": jwt("reader")}))),
    ("GET /download", |_| R::of("application/pdf", format!("%PDF\0{}", hex(900)))),
    ("GET /exponent", |v| R::text(format!("heap_bytes {}e+0{}", duration(), v.pick(7, 6)))),
    ("GET /spelling", |v| {
        let body = v.pick(r#"{"a":1.0,"b":2}"#, r#"{"b": 2, "a": 1.00}"#);
        R::of("application/json", body).header(v.pick("Allow", "allow"), v.pick("GET, HEAD", "HEAD,GET"))
    }),
    ("GET /charset", |v| {
        v.pick(R::of("text/plain; charset=utf-8", "thé"), R::of("text/plain; charset=iso-8859-1", *b"th\xe9"))
    }),
    ("GET /compressed", |v| {
        let mut packed = Vec::new();
        std::io::Read::read_to_end(
            &mut flate2::read::GzEncoder::new(&b"tea"[..], Default::default()),
            &mut packed,
        )
        .unwrap();
        let gzip = R::text(packed)
            .header("Content-Encoding", "gzip")
            .header("Vary", "Accept-Encoding")
            .header("ETag", "W/\"1\"");
        v.pick(R::text("tea").header("ETag", "\"1\""), gzip)
    }),
    ("POST /orders", |v| {
        let id = v.mint();
        R::json(json!({"id": id, "at": iso(), "expires": epoch_millis() / 1000 + 3600}))
            .header("Location", &format!("/orders/{id}"))
    }),
    ("POST /orders?again", |v| {
        R::json(json!({"id": v.mint(), "took": duration(), "ref": format!("ord_{}", base64("", 14))}))
    }),
    ("GET /orders", |v| {
        let mut ids = v.minted();
        ids.sort();
        R::json(ids.iter().map(|id| json!({"id": id, "state": "new"})).collect())
    }),
    ("GET /orders-by-id", |v| {
        R::json(v.minted().into_iter().map(|id| (id, json!("new"))).collect::<Map<_, _>>().into())
    }),
];

/// These hold still within one process, so they need a second.
pub const PER_PROCESS: &[Route] = &[
    ("GET /process", |v| {
        R::json(json!({"pid": v.process % 4_000_000, "instance": format!("api-{:016x}", v.process)}))
    }),
    ("GET /hash-order", |v| {
        let mut names: Vec<_> = (0..12_u64).collect();
        names.sort_by_key(|n| v.process.rotate_left(5 * *n as u32) % 1009);
        R::json(names.into())
    }),
];
