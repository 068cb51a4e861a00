//! The cookies that replies set, kept as RFC 6265 says, but apart for each origin.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use cookie_store::CookieStore;
use url::{Origin, Url};

use crate::parallel::lock;

/// One store for each origin, because cookies by themselves do not tell ports apart.
#[derive(Default)]
pub struct Jar(Mutex<HashMap<Origin, CookieStore>>);

impl Jar {
    /// `lines` are the `Set-Cookie` headers of the reply from `url`.
    pub fn keep(&self, url: &Url, lines: &str) {
        let mut stores = lock(&self.0);
        for cookie in lines.lines() {
            // A browser, too, drops a cookie that is malformed or meant for another domain.
            let _ = stores.entry(url.origin()).or_default().parse(&with_expiry_in_gmt(cookie), url);
        }
    }

    /// The `Cookie` header for `url`.
    pub fn header(&self, url: &Url) -> Option<String> {
        let stores = lock(&self.0);
        let mut cookies = stores.get(&url.origin())?.matches(url);
        // RFC 6265 puts longer paths first.
        cookies.sort_by_key(|cookie| (Reverse(cookie.path.len()), cookie.name()));
        let pairs: Vec<_> =
            cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }
}

/// RFC 6265 passes over the zone of a date, and the library reads only dates that name GMT.
fn with_expiry_in_gmt(cookie: &str) -> String {
    let is_zone = |word: &str| word.starts_with(['+', '-']) || word.starts_with(char::is_alphabetic);
    let attribute = |(index, text): (usize, &str)| match text.trim_end().rsplit_once(' ') {
        Some((date, zone))
            if index > 0 && is_zone(zone) && date.to_lowercase().trim().starts_with("expires") =>
        {
            format!("{date} GMT")
        }
        _ => text.to_owned(),
    };
    cookie.split(';').enumerate().map(attribute).collect::<Vec<_>>().join(";")
}
