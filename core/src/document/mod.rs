//! JSON and YAML as one read-only tree with exact numbers and source lines.
//!
//! No general-purpose value type keeps both, so this module has its own. Values lie in one flat
//! list in document order and strings borrow from the source: parsing is one pass with almost no
//! allocation, and the price is that looking up a key or an index is a scan of its container.

mod config;
mod dialect;
mod equality;
pub mod graphql;
mod json;
mod lineage;
mod list_edit;
pub(crate) mod markup;
mod number;
mod pointer;
mod scan;
mod select;
mod skim;
mod table;
mod tape;
mod time;
mod tokens;
mod write;
mod yaml;

use std::borrow::Cow;
use std::sync::OnceLock;

pub use config::{UnknownKey, read_config};
pub(crate) use dialect::Dialect;
pub(crate) use equality::mix;
pub(crate) use list_edit::ListEdit;
pub(crate) use markup::{CHILDREN, NAME, html_tokens, is_void, source_of};
pub use number::Decimal;
pub(crate) use pointer::{pointer_steps, push_pointer_key};
pub use select::Selector;
pub(crate) use skim::Skimmer;
pub(crate) use table::{COLUMNS, ROWS};
use tape::{Slot, Tape};
pub(crate) use time::{DAY, Moment};
pub(crate) use tokens::{Class, Token, join_base64, looks_random, next_tokens, tokenize};
pub use write::Json;

use crate::{Error, Input, limits};

/// The six JSON types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    pub fn is_container(self) -> bool {
        matches!(self, Self::Array | Self::Object)
    }
}

fn too_deep() -> String {
    format!("nesting is deeper than the limit of {} levels", limits::NESTING)
}

/// A parsed file or body.
#[derive(Debug)]
pub struct Document<'a> {
    source: Cow<'a, str>,
    tape: Tape,
    hashes: OnceLock<Vec<u64>>,
    outline: OnceLock<lineage::Outline>,
}

impl<'a> Document<'a> {
    fn new(source: Cow<'a, str>, tape: Tape) -> Self {
        Self { source, tape, hashes: OnceLock::new(), outline: OnceLock::new() }
    }

    /// Reads JSON or YAML. The name's extension decides; without one, the first character.
    pub fn read(input: Input<'a>) -> Result<Self, Error> {
        Self::read_with(input, yaml::parse)
    }

    fn read_with(input: Input<'a>, parse_yaml: fn(&str) -> Result<Tape, Error>) -> Result<Self, Error> {
        let mut source = input.text()?;
        if source.trim_start().is_empty() {
            return Err(input.error("the file is empty"));
        }
        let name = input.name.to_ascii_lowercase();
        let named_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        let is_json = name.ends_with(".json") || (!named_yaml && source.trim_start().starts_with(['{', '[']));
        // YAML reads every line end as a line feed, and the quick reader knows no other.
        if !is_json && memchr::memchr(b'\r', source.as_bytes()).is_some() {
            source = source.replace("\r\n", "\n").into();
        }
        let tape = if is_json { json::parse(&source) } else { parse_yaml(&source) };
        let tape = tape.map_err(|error| error.in_file(input.name))?;
        Ok(Self::new(source, tape))
    }

    /// Parses JSON text that is no file, such as a reply's body.
    pub fn from_json(text: impl Into<Cow<'a, str>>) -> Result<Self, Error> {
        let source = text.into();
        let tape = json::parse(&source)?;
        Ok(Self::new(source, tape))
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: self.tape.root }
    }
}

/// A value inside a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document<'d>,
    index: usize,
}

impl<'d> Node<'d> {
    fn slot(self) -> &'d Slot {
        &self.document.tape.slots[self.index]
    }

    /// Tells the values of one document apart.
    pub fn id(self) -> usize {
        self.index
    }

    /// Tells the values of all open documents apart.
    pub(crate) fn address(self) -> usize {
        std::ptr::from_ref(self.slot()).addr()
    }

    /// A document of its own with this value as its root, in which every value keeps its id.
    pub(crate) fn detached(self) -> Document<'static> {
        let Document { source, tape, .. } = self.document;
        Document::new(source.to_string().into(), Tape { root: self.index, ..tape.clone() })
    }

    /// The memory that its document takes.
    pub(crate) fn document_bytes(self) -> usize {
        let Document { source, tape, .. } = self.document;
        source.len() + tape.decoded.len() + size_of_val(&tape.slots[..])
    }

    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    /// The line on which the value starts, from 1.
    pub fn line(self) -> usize {
        self.slot().line as usize
    }

    /// For an object's member, the line of its key.
    pub fn key_line(self) -> usize {
        self.document.tape.slots[self.index.saturating_sub(1)].line as usize
    }

    /// The number of items or members; 0 for a scalar.
    pub fn count(self) -> usize {
        if self.kind().is_container() { self.slot().len as usize } else { 0 }
    }

    /// The number of keys and values at any depth, itself included.
    pub(crate) fn size(self) -> usize {
        self.slot().span()
    }

    /// A string's content, or another scalar's JSON spelling. Empty for a container.
    #[inline]
    pub fn text(self) -> &'d str {
        let Document { source, tape, .. } = self.document;
        if self.kind().is_container() { "" } else { tape.text(source, self.slot()) }
    }

    pub fn as_str(self) -> Option<&'d str> {
        (self.kind() == Kind::String).then(|| self.text())
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.kind() == Kind::Boolean).then(|| self.text() == "true")
    }

    pub fn as_decimal(self) -> Option<Decimal<'d>> {
        (self.kind() == Kind::Number).then(|| Decimal::parse(self.text()))
    }

    /// An array's items; nothing for any other kind.
    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'d>> + Clone {
        let count = if self.kind() == Kind::Array { self.count() } else { 0 };
        let mut next = self.index + 1;
        (0..count).map(move |_| {
            let item = Node { index: next, ..self };
            next += item.slot().span();
            item
        })
    }

    /// An object's members in source order; nothing for any other kind.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (&'d str, Node<'d>)> + Clone {
        let count = if self.kind() == Kind::Object { self.count() } else { 0 };
        let mut next = self.index + 1;
        (0..count).map(move |_| {
            let (key, value) = (Node { index: next, ..self }, Node { index: next + 1, ..self });
            next += 1 + value.slot().span();
            (key.text(), value)
        })
    }

    /// The member named `key`. Of repeated keys the last counts, as in most parsers.
    pub fn get(self, key: &str) -> Option<Node<'d>> {
        if self.kind() != Kind::Object {
            return None;
        }
        // The hottest loop after parsing, so it compares lengths and first bytes before whole keys.
        let Document { source, tape, .. } = self.document;
        let slots = &tape.slots;
        let is_key = |text: &[u8]| text.first() == key.as_bytes().first() && text == key.as_bytes();
        let (mut index, end, mut found) = (self.index + 1, self.index + self.slot().span(), None);
        while index < end {
            if slots[index].len as usize == key.len() && is_key(tape.bytes(source, &slots[index])) {
                found = Some(Node { index: index + 1, ..self });
            }
            index += 1 + slots[index + 1].span();
        }
        found
    }

    /// Draws the start of this value into the processor's cache. Memory answers one sweep much faster than the
    /// hops from key to key that follow.
    pub(crate) fn warm(self) {
        const MOST_SLOTS: usize = 10_000;
        let Document { source, tape, .. } = self.document;
        let slots = &tape.slots[self.index..][..self.slot().span().min(MOST_SLOTS)];
        let firsts = slots.iter().filter_map(|slot| source.as_bytes().get(slot.start_or_span as usize));
        std::hint::black_box(firsts.fold(0, |all, byte| all ^ byte));
    }

    /// A member by key, or an item by its index in decimal.
    pub fn child(self, step: &str) -> Option<Node<'d>> {
        match self.kind() {
            Kind::Array => self.items().nth(step.parse().ok()?),
            _ => self.get(step),
        }
    }

    /// This value and all values inside it, keys aside, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Node<'d>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let first_child = pending.len();
            pending.extend(node.items().chain(node.entries().map(|(_, value)| value)));
            pending[first_child..].reverse();
            Some(node)
        })
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.to_json().as_str())
    }
}

/// Text in which bytes that are not UTF-8 stay distinct, as `\xNN`.
pub fn escape_invalid_utf8(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
