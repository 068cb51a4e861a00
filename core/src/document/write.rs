//! Values back to JSON text, with their numbers spelled as they were read.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Document, Kind, Node};

/// An owned JSON value in compact spelling. Unlike `serde_json::Value`, it never rounds a number.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// An object with its members in this order.
    pub fn object<'k>(members: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        let mut text = Vec::new();
        // Writing to a vector cannot fail.
        _ = serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut text), members);
        Self(RawValue::from_string(String::from_utf8(text).unwrap_or_default()).unwrap_or_default())
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// A string's content, or any other value's JSON.
    pub fn to_text(&self) -> Cow<'_, str> {
        serde_json::from_str::<String>(self.as_str()).map_or(self.as_str().into(), Cow::Owned)
    }

    /// For `deserialize_with` on an `Option`, where `null` is a value and not absence.
    pub fn present<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Self>, D::Error> {
        Self::deserialize(reader).map(Some)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(reader)?;
        let document = Document::from_json(raw.get()).map_err(serde::de::Error::custom)?;
        Ok(document.root().to_json())
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Compact,
    Indented,
    SourceLines,
}

struct Writer<'r> {
    out: Vec<u8>,
    layout: Layout,
    line: usize,
    replace: &'r mut dyn FnMut(Option<&str>, Node<'_>) -> Option<String>,
}

impl Writer<'_> {
    fn value(&mut self, key: Option<&str>, node: Node<'_>, depth: usize) {
        self.reach(node.line());
        let brackets = match node.kind() {
            Kind::Array => b"[]",
            Kind::Object => b"{}",
            kind => {
                return match (self.replace)(key, node) {
                    Some(text) => self.string(&text),
                    None if kind == Kind::String => self.string(node.text()),
                    None => self.out.extend_from_slice(node.text().as_bytes()),
                };
            }
        };
        self.out.push(brackets[0]);
        let children = node
            .items()
            .map(|item| (None, item))
            .chain(node.entries().map(|(key, value)| (Some(key), value)));
        for (index, (name, child)) in children.enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            self.indent(depth + 1);
            if let Some(name) = name {
                self.reach(child.key_line());
                self.string(name);
                self.out.extend_from_slice(if matches!(self.layout, Layout::Indented) {
                    b": "
                } else {
                    b":"
                });
            }
            self.value(name.or(key), child, depth + 1);
        }
        if node.count() > 0 {
            self.indent(depth);
        }
        self.out.push(brackets[1]);
    }

    fn string(&mut self, text: &str) {
        // Writing to a vector cannot fail.
        let _ = serde_json::to_writer(&mut self.out, text);
    }

    fn indent(&mut self, depth: usize) {
        if let Layout::Indented = self.layout {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * depth, b' ');
        }
    }

    fn reach(&mut self, line: usize) {
        if matches!(self.layout, Layout::SourceLines) && line > self.line {
            self.out.resize(self.out.len() + line - self.line, b'\n');
            self.line = line;
        }
    }
}

impl Node<'_> {
    fn write(
        self,
        layout: Layout,
        replace: &mut dyn FnMut(Option<&str>, Node<'_>) -> Option<String>,
    ) -> String {
        let mut writer = Writer { out: Vec::new(), layout, line: 1, replace };
        writer.value(None, self, 0);
        String::from_utf8(writer.out).unwrap_or_default()
    }

    pub fn to_json(self) -> Json {
        self.to_json_replacing(|_, _| None)
    }

    /// Offers each scalar, with the nearest key above it, to `replace`; an answer becomes a string.
    pub fn to_json_replacing(
        self,
        mut replace: impl FnMut(Option<&str>, Node<'_>) -> Option<String>,
    ) -> Json {
        Json(RawValue::from_string(self.write(Layout::Compact, &mut replace)).unwrap_or_default())
    }

    pub fn to_indented_json(self) -> String {
        self.write(Layout::Indented, &mut |_, _| None)
    }

    pub(crate) fn to_json_on_source_lines(self) -> String {
        self.write(Layout::SourceLines, &mut |_, _| None)
    }
}
