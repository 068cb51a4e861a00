//! What a test route knows of its request, and the noise that it can make.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;

use crate::support::server::{Request, Response};

pub struct Visit<'v> {
    pub is_head: bool,
    pub request: &'v Request,
    /// The same for every request to one server.
    pub process: u64,
    pub ids: &'v Mutex<Vec<String>>,
}

impl Visit<'_> {
    pub fn pick<T>(&self, base: T, head: T) -> T {
        if self.is_head { head } else { base }
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.request.header("host"))
    }

    pub fn counter(&self) -> u64 {
        self.process % 1000 + self.request.earlier as u64
    }

    /// Another order on each request.
    pub fn shuffled<T>(&self, mut items: Vec<T>) -> Vec<T> {
        let turn = self.counter() as usize % items.len();
        items.rotate_left(turn);
        items
    }

    pub fn mint(&self) -> String {
        let id = uuid();
        self.ids.lock().unwrap().push(id.clone());
        id
    }

    pub fn minted(&self) -> Vec<String> {
        self.ids.lock().unwrap().clone()
    }
}

pub fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// With a varying number of digits.
pub fn duration() -> f64 {
    (random() % 10_u64.pow(4 + (random() % 3) as u32)) as f64 / 100.0
}

pub fn drawn(alphabet: &str, length: usize) -> String {
    (0..length).map(|_| alphabet.as_bytes()[random() as usize % alphabet.len()] as char).collect()
}

pub fn hex(length: usize) -> String {
    drawn("0123456789abcdef", length)
}

/// `extra` completes the alphabet: `-_` or `+/`.
pub fn base64(extra: &str, length: usize) -> String {
    drawn(&format!("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789{extra}"), length)
}

pub fn uuid() -> String {
    [8, 4, 4, 4, 12].map(hex).join("-")
}

/// The time `ahead` seconds from now.
pub fn time(format: &str, ahead: i64) -> String {
    (Timestamp::now() + jiff::SignedDuration::from_secs(ahead)).strftime(format).to_string()
}

pub fn iso() -> String {
    time("%FT%T.%6fZ", 0)
}

pub fn epoch_millis() -> i64 {
    Timestamp::now().as_millisecond()
}

/// A page with a token, a timing and the time around `content`.
pub fn page(content: &str) -> Response {
    let (token, took, now) = (base64("-_", 32), duration(), iso());
    let form = format!(r#"<form><input type=hidden name=state value="{token}">{content}</form>"#);
    Response::of(
        "text/html",
        format!("<!doctype html><title>Shop</title>{form}<footer>Took {took}ms at {now}</footer>"),
    )
}

/// A token with a fresh id and an expiry beside its role.
pub fn jwt(role: &str) -> String {
    let claims = serde_json::json!({"role": role, "jti": uuid(), "exp": epoch_millis() / 1000 + 900});
    let parts = [r#"{"alg":"HS256"}"#.to_owned(), claims.to_string(), hex(32)];
    parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}
