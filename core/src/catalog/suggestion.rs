//! A request that a reply suggests.

use super::domain::Field;
use crate::plan::location::Media;
use crate::words::plain_path;

#[derive(Debug, Default)]
pub(crate) struct Suggestion {
    pub method: String,
    /// As the reply wrote it.
    pub url: String,
    /// How each side finds that URL in its own reply, if it can.
    pub extraction: Option<String>,
    pub controls: Vec<Control>,
    pub media: Media,
}

impl Suggestion {
    pub fn link(url: &str, extraction: Option<String>) -> Self {
        Self { method: "GET".to_owned(), url: url.trim().to_owned(), extraction, ..Self::default() }
    }

    /// Its path and query, if it is on the service's own `origin`. `page` is the path that gave it.
    pub fn target(&self, page: &str, origin: &str) -> Option<String> {
        let url = self
            .url
            .split('#')
            .next()
            .filter(|it| it.len() <= LONGEST_URL && !it.contains(['{', '}', '\\']))?;
        let port = origin.rsplit(':').next().unwrap_or_default();
        let own = [origin.to_owned(), format!("http://localhost:{port}")];
        let url = own
            .iter()
            .find_map(|it| url.strip_prefix(it).filter(|rest| rest.starts_with('/')))
            .unwrap_or(url);
        let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        if path.starts_with("//") || path.split('/').next().is_some_and(|first| first.contains(':')) {
            return None;
        }

        let whole = match path.chars().next() {
            None => page.to_owned(),
            Some('/') => path.to_owned(),
            Some(_) => format!("{}{path}", &page[..=page.rfind('/')?]),
        };
        let plain = Some(plain_path(&whole)).filter(|it| !it.starts_with(".."))?;
        let end = if whole.ends_with('/') && !plain.is_empty() { "/" } else { "" };
        Some(format!("/{}{end}{query}", plain.replace(' ', "%20")))
    }
}

/// An input of a form.
#[derive(Debug)]
pub(crate) struct Control {
    pub field: Field,
    /// What the page filled in.
    pub value: Option<String>,
    pub is_hidden: bool,
}

pub(super) const LONGEST_URL: usize = 2000;
