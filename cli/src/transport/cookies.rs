//! The cookies that replies set, kept as RFC 6265 says, but apart for each origin.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::Mutex;

use cookie_store::CookieStore;
use jiff::civil::DateTime;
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
            let _ = stores.entry(url.origin()).or_default().parse(&with_usual_expiry(cookie), url);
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

/// The library reads only a few of the spellings of a date that RFC 6265 allows.
fn with_usual_expiry(cookie: &str) -> String {
    let respelled = |attribute: &str| {
        let (name, value) = attribute.split_once('=')?;
        let date = name.trim().eq_ignore_ascii_case("expires").then(|| read_date(value))??;
        Some(date.strftime("Expires=%a, %d %b %Y %H:%M:%S GMT").to_string())
    };
    let mut parts = cookie.split(';');
    let pair = parts.next().map(str::to_owned);
    let attributes = parts.map(|attribute| respelled(attribute).unwrap_or_else(|| attribute.to_owned()));
    Vec::from_iter(pair.into_iter().chain(attributes)).join(";")
}

/// Section 5.1.1 of RFC 6265: the parts come in any order, and the weekday and the zone are passed over.
fn read_date(text: &str) -> Option<DateTime> {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let read_time = |token: &str| {
        let mut fields = token.split(':').map(|field| leading_number(field, 1..=2));
        Some((fields.next()??, fields.next()??, fields.next()??))
    };
    let read_month = |token: &str| MONTHS.into_iter().zip(1..).find(|(name, _)| token.starts_with(name));

    let (mut time, mut day, mut month, mut year) = (None, None, None, None::<i16>);
    for token in text.to_ascii_lowercase().split(|c: char| !c.is_alphanumeric() && c != ':') {
        if let (None, Some(found)) = (time, read_time(token)) {
            time = Some(found);
        } else if let (None, Some(found)) = (day, leading_number(token, 1..=2)) {
            day = Some(found);
        } else if let (None, Some((_, found))) = (month, read_month(token)) {
            month = Some(found);
        } else if year.is_none() {
            year = leading_number(token, 2..=4);
        }
    }

    let year = match year? {
        short @ 0..70 => short + 2000,
        short @ 70..100 => short + 1900,
        full => full,
    };
    let (hour, minute, second) = time?;
    DateTime::new(year, month?, day?, hour, minute, second, 0).ok()
}

fn leading_number<N: FromStr>(token: &str, lengths: RangeInclusive<usize>) -> Option<N> {
    let length = token.bytes().take_while(u8::is_ascii_digit).count();
    token[..length].parse().ok().filter(|_| lengths.contains(&length))
}
