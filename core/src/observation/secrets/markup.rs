//! The credentials in the attributes of HTML and XML elements.

use html5gum::{StartTag, Token};

use super::candidate::{Candidate, range_in};
use super::names::{Sensitivity, sensitivity};
use crate::document::markup::html_tokens;

/// The value of an `<input>` or a `<meta>` whose name announces a credential, and that of an attribute whose own does.
pub(super) fn fields(text: &str) -> Vec<Candidate> {
    // Most texts have no element with an attribute.
    if !memchr::memchr(b'<', text.as_bytes()).is_some_and(|start| text[start..].contains('=')) {
        return Vec::new();
    }
    // A script's text is read as markup too, since it may hold a template.
    let tags = html_tokens(text, false)
        .filter_map(|token| if let Token::StartTag(tag) = token { Some(tag) } else { None });
    tags.flat_map(|tag| in_tag(text, &tag)).collect()
}

fn in_tag(text: &str, tag: &StartTag<usize>) -> Vec<Candidate> {
    let attributes = tag.attributes.iter().filter_map(|(name, value)| {
        let written = text.get(value.span.start..value.span.end)?.split_once('=')?.1;
        // Inside a string, the quotes are escaped.
        Some((str::from_utf8(name).ok()?, written.trim().trim_matches(['"', '\'', '\\'])))
    });
    let announced = attributes.clone().filter_map(|attribute| match attribute {
        ("name" | "id" | "property" | "key", name) => sensitivity(name),
        ("type", kind) => kind.eq_ignore_ascii_case("password").then_some(Sensitivity::Password),
        _ => None,
    });
    let announced = announced.min();
    let candidate = |(name, value)| {
        let sensitivity = if matches!(name, "value" | "content") { announced } else { sensitivity(name) };
        Some((range_in(text, value), sensitivity?))
    };
    attributes.filter_map(candidate).collect()
}
