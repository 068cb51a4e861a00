//! The requests that a reply suggests: its links and forms, and the URLs in its headers and fields.

use super::domain::Field;
use super::pages;
pub(crate) use super::pages::{FormErrors, text_of_page};
use crate::document::{Kind, Node};
use crate::observation::snapshot::Headers;
use crate::plan::contract::step;
use crate::plan::step::Media;
use crate::words::plain_path;

const MOST_LINKS: usize = 400;
const DEEPEST: usize = 5;
const LONGEST_URL: usize = 2000;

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

/// An input of a form.
#[derive(Debug)]
pub(crate) struct Control {
    pub field: Field,
    /// What the page filled in.
    pub value: Option<String>,
    pub is_hidden: bool,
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

pub(crate) fn form_errors(headers: &Headers, body: &str) -> Option<FormErrors> {
    headers.get("content-type").filter(|it| it.contains("html"))?;
    pages::errors(body)
}

pub(crate) fn suggestions(headers: &Headers, body: &str, json: Option<Node<'_>>) -> Vec<Suggestion> {
    let mut found = Vec::new();
    for (name, value) in headers {
        if name == "link" {
            let urls = value.split('<').skip(1).filter_map(|it| it.split_once('>'));
            found.extend(urls.map(|(url, _)| Suggestion::link(url, None)));
        } else if is_url(value) || name == "location" {
            found.push(Suggestion::link(value, Some(format!("header:{name}"))));
        }
    }
    match json {
        Some(root) => in_json(root, "$".to_owned(), 0, &mut found),
        None if headers.get("content-type").is_some_and(|it| it.contains("html")) => {
            found.extend(pages::read(body))
        }
        None => {}
    }
    found.truncate(MOST_LINKS);
    found
}

fn is_url(text: &str) -> bool {
    (text.starts_with('/') || text.starts_with("http://")) && !text.contains(char::is_whitespace)
}

fn in_json(node: Node<'_>, path: String, depth: usize, found: &mut Vec<Suggestion>) {
    if node.kind() == Kind::String && is_url(node.text()) {
        return found.push(Suggestion::link(node.text(), Some(path)));
    }
    if depth == DEEPEST || found.len() >= MOST_LINKS {
        return;
    }
    let is_worth = |inner: &Node<'_>| inner.kind().is_container() || is_url(inner.text());
    for (name, inner) in node.entries().filter(|(_, inner)| is_worth(inner)) {
        in_json(inner, format!("{path}{}", step(name)), depth + 1, found);
    }
    for (index, item) in node.items().take(DEEPEST).enumerate().filter(|(_, item)| is_worth(item)) {
        in_json(item, format!("{path}[{index}]"), depth + 1, found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_on_the_own_origin_is_followed() {
        let target = |url| Suggestion::link(url, None).target("/a/b", "http://127.0.0.1:81");
        for (url, expected) in [
            ("c?x=1#top", "/a/c?x=1"),
            ("?x=1", "/a/b?x=1"),
            ("../d/", "/d/"),
            ("http://127.0.0.1:81/e", "/e"),
            ("http://localhost:81/", "/"),
        ] {
            assert_eq!(target(url).as_deref(), Some(expected));
        }
        for url in [
            "//other.test/",
            "http://127.0.0.1:812/",
            "http://127.0.0.1:81@other.test/",
            "mailto:a",
            "/{{env.A}}",
        ] {
            assert_eq!(target(url), None, "{url}");
        }
    }
}
