//! Rendered pages: a route as headless Chromium shows it once it has settled.

mod devtools;
mod tab;
mod traffic;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use samediff_core::input::sha256_hex;
use samediff_core::observation::secrets::{Masker, Origin, Secrets};
use samediff_core::observation::snapshot::{Page, TextBox};
use serde::Deserialize;
use url::{Position, Url};

use devtools::Chromium;
use tab::Tab;

use crate::config::render::Render;
use crate::kept_error::KeptError;
use crate::parallel::lock;

const SETTING: &str = "SAMEDIFF_BROWSER";
/// Chrome comes first, because Ubuntu lets only that one start its sandbox.
const PROGRAMS: [&str; 6] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

pub struct Visit<'a> {
    pub url: &'a Url,
    /// Lower-case names. `cookie` holds the jar's cookies too.
    pub headers: &'a BTreeMap<String, String>,
    pub render: &'a Render,
    pub timeout: Duration,
}

impl Visit<'_> {
    /// Without a user and password, which are in the headers, and with which a page may not call `fetch`.
    fn address(&self) -> String {
        self.url.origin().ascii_serialization() + &self.url[Position::BeforePath..]
    }

    fn cookies(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.headers.get("cookie").into_iter().flat_map(|all| all.split(';'));
        pairs.filter_map(|pair| pair.trim().split_once('='))
    }

    /// Those that a browser lets a request be given.
    fn sent_headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let managed =
            ["cookie", "host", "connection", "content-length", "transfer-encoding", "accept-encoding"];
        let headers = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        headers.filter(move |(name, _)| !managed.contains(name))
    }
}

/// A page as it was seen, before its secrets are masked.
#[derive(Default, Deserialize)]
pub struct Seen {
    page: Page,
    /// Each visible piece of text, and where it stands.
    texts: Vec<(String, [u32; 4])>,
}

impl Seen {
    pub fn failed(&self) -> bool {
        self.page.error.is_some()
    }

    pub fn learn(&self, secrets: &mut Secrets) {
        for text in self.page.errors.iter().chain(&self.page.failed_requests).chain([&self.page.dom]) {
            secrets.learn("", text, Origin::Brought);
        }
    }

    pub fn masked(&self, masker: &Masker) -> Page {
        let mask = |text: &String| masker.text(text).into_owned();
        let text_box =
            |(text, area): &(String, _)| TextBox(sha256_hex(mask(text).as_bytes())[..8].to_owned(), *area);
        Page {
            error: self.page.error.as_ref().map(mask),
            dom: mask(&self.page.dom),
            errors: self.page.errors.iter().map(mask).collect(),
            failed_requests: self.page.failed_requests.iter().map(mask).collect(),
            text_boxes: self.texts.iter().map(text_box).collect(),
            screenshot: self.page.screenshot.clone(),
            ..self.page
        }
    }
}

/// Starts Chromium when the first page is asked for, and shows one page at a time.
#[derive(Default)]
pub struct Browser(Mutex<Option<Result<Chromium, KeptError>>>);

impl Browser {
    pub fn see(&self, visit: &Visit<'_>) -> Seen {
        let mut running = lock(&self.0);
        let started = running.get_or_insert_with(|| start().map_err(KeptError::new));
        let seen = match started {
            Ok(chromium) => Tab::visit(chromium, visit).map_err(KeptError::new),
            Err(fault) => Err(fault.clone()),
        };
        if seen.is_err() && started.is_ok() {
            // A page that failed may have left the browser hung, and the next route deserves a sound one.
            *running = None;
        }
        seen.unwrap_or_else(|fault| Seen {
            page: Page { error: Some(fault.to_string()), ..Page::default() },
            ..Seen::default()
        })
    }
}

fn start() -> Result<Chromium> {
    let advice = format!(
        "install Chromium or Chrome (on Debian: `apt install chromium`), or set {SETTING} to its path"
    );
    let program: PathBuf = match std::env::var_os(SETTING).filter(|setting| !setting.is_empty()) {
        Some(setting) => which::which(&setting)
            .ok()
            .with_context(|| format!("no browser at {}: {advice}", setting.display()))?,
        None => PROGRAMS
            .iter()
            .find_map(|name| which::which(name).ok())
            .with_context(|| format!("no browser was found: {advice}"))?,
    };
    Chromium::start(&program)
}
