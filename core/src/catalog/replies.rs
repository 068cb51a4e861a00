//! The requests that a reply suggests: its links and forms, and the URLs in its headers and fields.

use super::pages;
pub(crate) use super::pages::{FormErrors, text_of_page};
use super::suggestion::Suggestion;
use crate::document::{Kind, Node};
use crate::observation::snapshot::Headers;
use crate::plan::contract::step;

const MOST_LINKS: usize = 400;
const DEEPEST: usize = 5;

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
