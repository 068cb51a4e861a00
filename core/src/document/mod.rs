//! JSON and YAML as one read-only tree with exact numbers and source lines.
//!
//! No general-purpose value type keeps both, so this module has its own. Values lie in one flat
//! list in document order and strings borrow from the source: parsing is one pass with almost no
//! allocation, and the price is that looking up a key or an index is a scan of its container.

mod json;
mod number;
mod pointer;
mod scan;
mod select;
mod skim;
mod write;
mod yaml;

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

pub use number::Decimal;
pub(crate) use pointer::{pointer_steps, push_pointer_key};
pub use select::Selector;
pub(crate) use skim::Skimmer;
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

/// One value. An object is followed by key, value, key, value; an array by its items.
#[derive(Debug, Clone, Copy)]
struct Slot {
    kind: Kind,
    /// The text is in `Tape::decoded`, because the source spells it differently.
    decoded: bool,
    line: u32,
    /// For a scalar, where its text starts. For a container, how many slots it spans.
    start_or_span: u32,
    /// For a scalar, its length in bytes. For a container, its number of items or members.
    len: u32,
}

impl Slot {
    #[inline(always)]
    fn span(&self) -> usize {
        if self.kind.is_container() { self.start_or_span as usize } else { 1 }
    }
}

/// What the two parsers build.
#[derive(Debug, Default)]
struct Tape {
    slots: Vec<Slot>,
    decoded: String,
}

impl Tape {
    #[inline(always)]
    fn push_source(&mut self, kind: Kind, line: u32, start: usize, len: usize) {
        self.slots.push(Slot { kind, decoded: false, line, start_or_span: start as u32, len: len as u32 });
    }

    fn push_decoded(&mut self, kind: Kind, line: u32, text: &str) {
        let start_or_span = self.decoded.len() as u32;
        self.decoded.push_str(text);
        self.slots.push(Slot { kind, decoded: true, line, start_or_span, len: text.len() as u32 });
    }

    fn open(&mut self, kind: Kind, line: u32) -> usize {
        self.push_source(kind, line, 0, 0);
        self.slots.len() - 1
    }

    fn close(&mut self, container: usize, len: usize) {
        let span = (self.slots.len() - container) as u32;
        self.slots[container] = Slot { start_or_span: span, len: len as u32, ..self.slots[container] };
    }

    #[inline(always)]
    fn text<'t>(&'t self, source: &'t str, slot: &Slot) -> &'t str {
        let start = slot.start_or_span as usize;
        let text = if slot.decoded { &self.decoded } else { source };
        &text[start..start + slot.len as usize]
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
}

impl<'a> Document<'a> {
    /// Reads JSON or YAML. The name's extension decides; without one, the first character.
    pub fn read(input: Input<'a>) -> Result<Self, Error> {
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
        let tape = if is_json { json::parse(&source) } else { yaml::parse(&source) };
        let tape = tape.map_err(|error| error.in_file(input.name))?;
        Ok(Self { source, tape, hashes: OnceLock::new() })
    }

    /// Parses JSON text that is no file, such as a reply's body.
    pub fn from_json(text: impl Into<Cow<'a, str>>) -> Result<Self, Error> {
        let source = text.into();
        let tape = json::parse(&source)?;
        Ok(Self { source, tape, hashes: OnceLock::new() })
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// Children follow their parent, so one backward pass hashes every value.
    fn hash_all(&self) -> Vec<u64> {
        let mut hashes = vec![0_u64; self.tape.slots.len()];
        for index in (0..hashes.len()).rev() {
            let node = Node { document: self, index };
            let content = match node.kind() {
                Kind::Array => node.items().fold(0, |all, item| mix((all, hashes[item.index]))),
                Kind::Object => node.entries().fold(0, |all: u64, (_, value)| {
                    all.wrapping_add(mix((hashes[value.index - 1], hashes[value.index])))
                }),
                Kind::Number => mix(Decimal::parse(node.text())),
                _ => mix(node.text()),
            };
            hashes[index] = mix((node.kind() as u8, content));
        }
        hashes
    }
}

/// Only equality of these hashes may be relied on: their values differ between platforms.
pub(crate) fn mix(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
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

    /// A string's content, or another scalar's JSON spelling. Empty for a container.
    #[inline(always)]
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
        // The hottest loop after parsing, so it compares lengths before it looks at any text.
        let slots = &self.document.tape.slots;
        let (mut index, end, mut found) = (self.index + 1, self.index + self.slot().span(), None);
        while index < end {
            if slots[index].len as usize == key.len() && (Node { index, ..self }).text() == key {
                found = Some(Node { index: index + 1, ..self });
            }
            index += 1 + slots[index + 1].span();
        }
        found
    }

    /// A member by key, or an item by its index in decimal.
    pub fn child(self, step: &str) -> Option<Node<'d>> {
        match self.kind() {
            Kind::Array => self.items().nth(step.parse().ok()?),
            _ => self.get(step),
        }
    }

    /// The values on the way down from the root to this one, each with its key; an item has none.
    pub fn lineage(self) -> Vec<(Option<&'d str>, Node<'d>)> {
        let holds_self = |(_, child): &(_, Node<'_>)| self.index < child.index + child.slot().span();
        let next = |&(_, parent): &(Option<&'d str>, Node<'d>)| {
            let members = parent.entries().map(|(key, value)| (Some(key), value));
            let mut children = members.chain(parent.items().map(|item| (None, item)));
            if parent.index == self.index { None } else { children.find(holds_self) }
        };
        std::iter::successors(Some((None, self.document.root())), next).skip(1).collect()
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

    /// Equal for equal values, whatever their key order and spelling of numbers.
    pub fn content_hash(self) -> u64 {
        self.document.hashes.get_or_init(|| self.document.hash_all())[self.index]
    }

    /// Equality of values: key order and the spelling of numbers do not matter.
    pub fn equals(self, other: Node<'_>) -> bool {
        if self.kind() != other.kind() || self.count() != other.count() {
            return false;
        }
        match self.kind() {
            Kind::Array => self.items().zip(other.items()).all(|(a, b)| a.equals(b)),
            Kind::Object if self.has_keys_of(other) => {
                self.entries().zip(other.entries()).all(|((_, a), (_, b))| a.equals(b))
            }
            Kind::Object => {
                let ours: FxHashMap<_, _> = self.entries().collect();
                let theirs: FxHashMap<_, _> = other.entries().collect();
                ours.len() == theirs.len()
                    && ours.iter().all(|(key, a)| theirs.get(key).is_some_and(|b| a.equals(*b)))
            }
            Kind::Number => self.text() == other.text() || self.as_decimal() == other.as_decimal(),
            _ => self.text() == other.text(),
        }
    }

    /// Whether both objects list the same keys in the same order.
    pub fn has_keys_of(self, other: Node<'_>) -> bool {
        self.entries().map(|(key, _)| key).eq(other.entries().map(|(key, _)| key))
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
