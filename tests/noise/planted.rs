//! Routes with one real change each, most of them right beside noise.

use serde_json::{Map, json};

use super::visit::{Visit, duration, epoch_millis, hex, iso, jwt, page, time, uuid};
use crate::support::server::Response as R;

const STORED_IDS: [&str; 2] =
    ["0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01", "5d92a7c4-61e8-4b3f-8a07-c1f3e9d24b62"];

/// A route's key, the start of its one cause, and how it answers.
type Planted = (&'static str, &'static str, fn(&Visit) -> R);

pub const ROUTES: &[Planted] = &[
    ("GET /stored-time", "value-changed: opened: 2023-04-01T09:30:00Z → 2023-04-01T09:30:01Z", |v| {
        R::json(json!({"opened": v.pick("2023-04-01T09:30:00Z", "2023-04-01T09:30:01Z"), "at": iso()}))
    }),
    ("GET /stored-id", "value-changed: id, owner: 0c6f1f0e", |v| {
        R::json(json!({"id": STORED_IDS[v.pick(0, 1)], "trace": uuid()}))
    }),
    ("GET /due-date", "value-changed: due", |v| R::json(json!({"due": time("%F", v.pick(0, 86_400))}))),
    ("GET /time-format", "format-changed: at: format", |v| {
        R::json(json!({"at": time(v.pick("%FT%T.%6f+00:00", "%FT%T.%6fZ"), 0)}))
    }),
    ("GET /time-precision", "format-changed: at: format", |v| {
        R::json(json!({"at": time(v.pick("%FT%T.%3fZ", "%FT%TZ"), 0)}))
    }),
    ("GET /time-unit", "format-changed: at: format epoch milliseconds → epoch seconds", |v| {
        R::json(json!({"at": epoch_millis() / v.pick(1, 1000)}))
    }),
    ("GET /time-frozen", "value-changed: at: now → 1970", |v| {
        R::json(json!({"at": v.pick(iso(), "1970-01-01T00:00:00.000000Z".into())}))
    }),
    ("GET /expiry", "value-changed: until: now + 60 min → now + 120 min", |v| {
        R::json(json!({"until": time("%FT%T.%3fZ", v.pick(3600, 7200))}))
    }),
    ("POST /expiry", "value-changed: until: now + 60 min → now + 1 min", |v| {
        R::json(json!({"until": epoch_millis() / 1000 + v.pick(3600, 60)}))
    }),
    ("GET /duration-unit", "format-changed: after `took`: format <number>ms → <number>s", |v| {
        R::text(format!("took {}{}", duration(), v.pick("ms", "s")))
    }),
    ("GET /id-type", "type-changed: trace: string → number", |v| {
        R::json(json!({"trace": v.pick(json!(uuid()), json!(v.counter()))}))
    }),
    ("GET /id-format", "format-changed: trace: format <uuid> → <id>", |v| {
        R::json(json!({"trace": v.pick(uuid(), hex(32))}))
    }),
    ("GET /id-gone", "removed: span removed", |v| R::json(v.pick(json!({"span": uuid()}), json!({})))),
    ("GET /id-new", "added: nonce_of_day added", |v| {
        R::json(v.pick(json!({}), json!({"nonce_of_day": duration()})))
    }),
    ("GET /page-word", "value-changed: form > p: Welcome → Goodbye", |v| {
        page(v.pick("<p>Welcome back</p>", "<p>Goodbye back</p>"))
    }),
    ("GET /page-element", "item-removed: form > button", |v| {
        page(v.pick("<p>Hi</p><button>Buy</button>", "<p>Hi</p>"))
    }),
    ("GET /page-renamed", "value-changed: form > div#main (element name): div → main", |v| {
        page(&format!("<{0} id=main><p>Tea and jam</p></{0}>", v.pick("div", "main")))
    }),
    ("GET /page-attribute", "added: form > input[disabled] added", |v| {
        page(v.pick("<input>", "<input disabled>"))
    }),
    ("GET /same-line", "value-changed: before `rows`: 42 → 43", |v| {
        R::text(format!("{} rows in {} ms at {}", v.pick(42, 43), duration(), iso()))
    }),
    ("GET /link-path", "value-changed: next: v1 → v2", |v| {
        R::json(json!({"next": format!("{}/{}/a?c={}", v.origin(), v.pick("v1", "v2"), hex(20))}))
    }),
    ("GET /link-host", "value-changed: home", |v| {
        R::json(json!({"home": v.pick(v.origin(), "http://127.0.0.1:80".into())}))
    }),
    ("GET /shuffled-word", "value-changed: []: rye → soy", |v| {
        R::json(v.shuffled(vec!["tea", "jam", v.pick("rye", "soy"), "oats"]).into())
    }),
    ("GET /shuffled-number", "value-changed: n[]: 3 → 7", |v| {
        R::json(json!({"n": v.shuffled(vec![1, 2, v.pick(3, 7), 4, 5])}))
    }),
    ("GET /shuffled-field", "value-changed: [].price: 8 → 9", |v| {
        let item = |(label, price)| json!({"label": label, "price": price, "id": uuid(), "ms": duration()});
        R::json(
            v.shuffled([("tea", 5), ("jam", v.pick(8, 9)), ("rye", 5), ("oats", 2)].map(item).to_vec())
                .into(),
        )
    }),
    ("GET /shuffled-loss", "item-removed: kept[]: removed oats", |v| {
        R::json(json!({"kept": v.shuffled(["tea", "jam", "rye", "oats"][..v.pick(4, 3)].to_vec())}))
    }),
    ("GET /reversed", "order-changed: ranks: order changed, reversed", |v| {
        R::json(json!({"ranks": v.pick([1, 2, 3], [3, 2, 1]).map(|id| json!({"id": id, "ms": duration()}))}))
    }),
    ("GET /now-random", "became-unstable: sorted became unstable: its order varies", |v| {
        R::json(json!({"sorted": v.pick(vec![1, 2, 3, 4], v.shuffled(vec![1, 2, 3, 4]))}))
    }),
    ("GET /now-racy", "became-unstable: state", |v| {
        R::json(json!({"state": if v.is_head && v.request.earlier == 2 { "stale" } else { "fresh" }}))
    }),
    ("GET /now-flaky", "status-changed: status (now flaky): 200 → 500", |v| {
        R::empty(if v.is_head && v.request.earlier == 1 { 500 } else { 200 })
    }),
    ("GET /new-word", "value-changed: cache", |v| {
        R::json(json!({"cache": (["hit", v.pick("miss", "bypass")][v.request.earlier % 2])}))
    }),
    ("GET /namesake", "value-changed: hits: 5 → 6", |v| R::json(json!({"hits": v.pick(5, 6)}))),
    ("GET /one-gauge", "value-changed: [].value: 100 → 50", |v| {
        R::json(
            json!([{"name": "in", "value": v.counter()}, {"name": "out", "value": v.counter()}, {"name": "limit", "value": v.pick(100, 50)}]),
        )
    }),
    ("GET /map-value", "value-changed: *.n: 2 → 20", |v| {
        R::json(
            [1, v.pick(2, 20), 3]
                .map(|n| (uuid(), json!({"n": n})))
                .into_iter()
                .collect::<Map<_, _>>()
                .into(),
        )
    }),
    ("GET /cookie-flag", "removed: Set-Cookie sid HttpOnly removed", |v| {
        R::empty(200).header("Set-Cookie", &format!("sid={}{}", hex(32), v.pick("; HttpOnly", "")))
    }),
    ("GET /cookie-role", "value-changed: Set-Cookie role value: user → admin", |v| {
        R::empty(200).header("Set-Cookie", v.pick("role=user", "role=admin"))
    }),
    ("GET /header", "value-changed: Cache-Control: max-age=5 → max-age=50", |v| {
        page("").header("Cache-Control", v.pick("max-age=5", "max-age=50"))
    }),
    ("GET /redirect-target", "value-changed: Location: login → signin", |v| {
        R::redirect(302, &format!("{}/{}?state={}", v.origin(), v.pick("login", "signin"), hex(16)))
    }),
    ("GET /redirect-kind", "redirect-changed: redirect: 302 to /a → 301 to /a", |v| {
        R::redirect(v.pick(302, 301), "/a")
    }),
    ("GET /cell.csv", "value-changed: column stock: 4 → 0", |v| {
        R::of(
            "text/csv",
            format!("name,stock,ms\ntea,{},{}\njam,1,{}\n", v.pick(4, 0), duration(), duration()),
        )
    }),
    ("GET /column.csv", "item-removed: columns: removed stock", |v| {
        R::of("text/csv", v.pick("name,stock,kind\ntea,4,a\njam,1,b\n", "name,kind\ntea,a\njam,b\n"))
    }),
    ("GET /line.ndjson", "value-changed: level: info → warn", |v| {
        R::of(
            "application/x-ndjson",
            format!("{}\n{}\n", json!({"at": iso()}), json!({"level": v.pick("info", "warn")})),
        )
    }),
    ("GET /text.xml", "value-changed: feed > Title: Teas → Jams", |v| {
        R::of("text/xml", format!("<feed at='{}'><Title>{}</Title></feed>", iso(), v.pick("Teas", "Jams")))
    }),
    ("GET /image", "value-changed: binary body: 3 bytes", |v| {
        R::of("image/png", [0, 0xff, v.pick(0xfe, 0xfd)])
    }),
    ("GET /download-format", "format-changed: binary body: format application/pdf → image/jpeg", |v| {
        R::of(
            "application/octet-stream",
            [v.pick(&b"%PDF-1.7\0"[..], b"\xff\xd8\xff\xe0\0JFIF"), hex(900).as_bytes()].concat(),
        )
    }),
    ("GET /download-size", "value-changed: size of the binary body: 905 bytes → 95 bytes", |v| {
        R::of("application/pdf", format!("%PDF\0{}", hex(v.pick(900, 90))))
    }),
    ("HEAD /length", "value-changed: Content-Length: 5 → 0", |v| R::text(v.pick("bytes", ""))),
    ("GET /second-refused", "status-changed: status (now flaky): 200 → 429", |v| {
        R::empty(if v.is_head && v.request.earlier > 0 { 429 } else { 200 })
    }),
    ("GET /claim", "value-changed: token (JWT) claims.role: reader → admin", |v| {
        R::json(json!({"token": jwt(v.pick("reader", "admin"))}))
    }),
    ("GET /page-space", "value-changed: form > p", |v| {
        let tip = ["Try tea", "Free delivery on all orders", "Hi"][v.request.earlier % 3];
        page(&format!("<p>Hello{}<b>Ada</b></p><aside>{tip}</aside>", v.pick(" ", "")))
    }),
    ("GET /policy", "value-changed: policy: removed img-src *", |v| {
        R::json(
            json!({"policy": v.shuffled(["img-src *", "media-src *", "style-src x", "font-src y"][v.pick(0, 1)..].to_vec()).join("; ")}),
        )
    }),
    ("GET /big-number", "value-changed: big: 9007199254740992 → 9007199254740993", |v| {
        R::json(json!({"big": 9_007_199_254_740_992_u64 + v.pick(0, 1)}))
    }),
    ("GET /broken", "status-changed: status: 200 → 503", |v| {
        v.pick(R::json(json!({"at": iso()})), R::json(json!({"error": "down"})).status(503))
    }),
    ("GET /wrong-reference", "value-changed: latest", |v| {
        R::json(json!({"latest": v.minted()[v.pick(1, 0)]}))
    }),
    ("POST /echo-of-stored", "value-changed: id, owner: 0c6f1f0e", |v| {
        R::json(json!({"id": uuid(), "owner": STORED_IDS[v.pick(0, 1)]}))
    }),
    ("POST /total", "value-changed: total: 17 → 18", |v| {
        R::json(json!({"id": uuid(), "total": v.pick(17, 18), "at": iso()}))
    }),
];
