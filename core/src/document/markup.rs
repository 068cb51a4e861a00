//! HTML and XML as arrays of texts and elements: `{"<": name, "@attribute": value, ">": children}`.
//!
//! The tree follows the tags as written. It is no browser's tree, which only a rendered page gives.

use html5gum::{DefaultEmitter, Token, Tokenizer};
use quick_xml::events::Event;
use serde_json::{Map, Value};

use crate::document::Node;

pub(crate) const NAME: &str = "<";
pub(crate) const CHILDREN: &str = ">";

/// Markup past either bound gives no tree, and is compared line by line, which still shows every change.
const DEEPEST: usize = 120;
const MOST_ATTRIBUTES: usize = 1000;
const VOID: [&str; 13] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
/// Elements in which line breaks count.
const VERBATIM: [&str; 4] = ["pre", "script", "style", "textarea"];

/// What becomes of the white space in a text.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Spacing {
    /// One space between words, and none around them.
    #[default]
    Collapsed,
    Kept,
}

#[derive(Default)]
struct Builder {
    spacing: Spacing,
    /// Each open element with the siblings that came before it.
    open: Vec<(Map<String, Value>, Vec<Value>)>,
    children: Vec<Value>,
    text: String,
}

impl Builder {
    fn innermost(&self) -> &str {
        self.open.last().and_then(|(element, _)| element[NAME].as_str()).unwrap_or_default()
    }

    fn end_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        if VERBATIM.contains(&self.innermost()) {
            self.children.extend(text.lines().map(Value::from));
        } else if self.spacing == Spacing::Kept && !text.is_empty() {
            self.children.push(text.into());
        } else if !text.trim_ascii().is_empty() {
            self.children.push(text.split_ascii_whitespace().collect::<Vec<_>>().join(" ").into());
        }
    }

    fn leaf(&mut self, text: String) {
        self.end_text();
        self.children.push(text.into());
    }

    fn start(
        &mut self,
        name: &str,
        attributes: impl Iterator<Item = (String, String)>,
        is_empty: bool,
    ) -> Option<()> {
        self.end_text();
        let attributes = attributes.map(|(key, value)| (format!("@{key}"), value.into()));
        let element: Map<_, _> = std::iter::once((NAME.to_owned(), name.into())).chain(attributes).collect();
        if self.open.len() >= DEEPEST || element.len() > MOST_ATTRIBUTES {
            return None;
        }
        self.open.push((element, std::mem::take(&mut self.children)));
        if is_empty {
            self.close_to(self.open.len() - 1);
        }
        Some(())
    }

    fn end(&mut self, name: &str) {
        match self.open.iter().rposition(|(element, _)| element[NAME] == name) {
            Some(depth) => self.close_to(depth),
            None => self.leaf(format!("</{name}>")),
        }
    }

    fn close_to(&mut self, depth: usize) {
        self.end_text();
        for (mut element, siblings) in self.open.split_off(depth).into_iter().rev() {
            element.insert(CHILDREN.to_owned(), std::mem::replace(&mut self.children, siblings).into());
            self.children.push(element.into());
        }
    }

    fn finish(mut self) -> Value {
        self.close_to(0);
        self.children.into()
    }
}

/// Whether HTML gives this element no end tag.
pub(crate) fn is_void(name: &str) -> bool {
    VOID.contains(&name)
}

/// Whether HTML ends the `open` element, without an end tag, when `next` starts.
fn is_ended_by(open: &str, next: &str) -> bool {
    match open {
        "p" | "li" | "option" | "tr" => next == open,
        "dt" | "dd" => matches!(next, "dt" | "dd"),
        "td" | "th" => matches!(next, "td" | "th" | "tr"),
        _ => false,
    }
}

pub(super) fn html(source: &str, spacing: Spacing) -> Option<Value> {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut builder = Builder { spacing, ..Builder::default() };
    for token in html_tokens(source, true) {
        match token {
            Token::StartTag(tag) => {
                let name = string(&tag.name);
                while is_ended_by(builder.innermost(), &name) {
                    builder.close_to(builder.open.len() - 1);
                }
                let attributes = tag.attributes.iter().map(|(key, value)| (string(key), string(value)));
                builder.start(&name, attributes, tag.self_closing || is_void(&name))?;
            }
            Token::EndTag(tag) => builder.end(&string(&tag.name)),
            Token::String(text) => builder.text += &string(&text),
            Token::Comment(text) => builder.leaf(format!("<!--{}-->", string(&text))),
            Token::Doctype(doctype) => {
                let id = doctype.public_identifier.as_ref().map(|id| format!(" {}", string(id)));
                builder.leaf(format!("<!doctype {}{}>", string(&doctype.name), id.unwrap_or_default()));
            }
            Token::ProcessingInstruction(it) => {
                builder.leaf(format!("<?{} {}>", string(&it.target), string(&it.data)))
            }
            Token::Error(_) => {}
        }
    }
    Some(builder.finish())
}

/// With `raw_scripts`, the content of `<script>` and its like is text, as in a browser.
pub(crate) fn html_tokens(source: &str, raw_scripts: bool) -> impl Iterator<Item = Token<usize>> {
    let mut emitter = DefaultEmitter::new_with_span();
    emitter.naively_switch_states(raw_scripts);
    Tokenizer::new_with_emitter(source, emitter).flatten()
}

/// Entities stay as they are written, so none is ever expanded. `None` if the XML is malformed.
pub(super) fn xml(source: &str) -> Option<Value> {
    let mut reader = quick_xml::Reader::from_str(source);
    let mut builder = Builder::default();
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().ok()?;
        let written = source.get(start..reader.buffer_position() as usize)?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                let attributes = tag.attributes().collect::<Result<Vec<_>, _>>().ok()?;
                let attributes =
                    attributes.iter().map(|it| (it.key.as_ref().to_owned(), it.value.to_string()));
                builder.start(tag.name().as_ref(), attributes, matches!(event, Event::Empty(_)))?;
            }
            Event::End(tag) => builder.end(tag.name().as_ref()),
            Event::Text(_) | Event::GeneralRef(_) => builder.text += written,
            Event::Eof => return Some(builder.finish()),
            _ => builder.leaf(written.to_owned()),
        }
    }
}

/// An element or a text of such a tree, written as markup again for people to read.
pub(crate) fn source_of(node: Node<'_>) -> String {
    let Some(name) = node.get(NAME).map(Node::text) else { return node.text().to_owned() };
    let attribute =
        |(key, value): (&str, Node<'_>)| Some(format!(r#" {}="{}""#, key.strip_prefix('@')?, value.text()));
    let attributes: String = node.entries().filter_map(attribute).collect();
    let inner: Vec<_> = node.get(CHILDREN).into_iter().flat_map(Node::items).map(source_of).collect();
    let end = if inner.is_empty() { String::new() } else { format!("</{name}>") };
    format!("<{name}{attributes}>{}{end}", inner.join(" "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn unclosed_and_void_elements_do_not_nest() {
        let item = |text: &str| json!({"<": "li", ">": [text]});
        let list = json!({"<": "ul", "@id": "a", ">": [item("one two"), item("&")]});
        let tree =
            super::html("<br><UL id=a><li>one\n two<li>&amp;</ul>", super::Spacing::Collapsed).unwrap();
        assert_eq!(tree, json!([{"<": "br", ">": []}, list]));
    }
}
