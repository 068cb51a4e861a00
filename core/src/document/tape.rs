//! The flat list of values that both parsers build.

use super::Kind;
use crate::limits;

/// One value. An object is followed by key, value, key, value; an array by its items.
#[derive(Debug, Clone, Copy)]
pub(super) struct Slot {
    pub kind: Kind,
    /// The text is in `Tape::decoded`, because the source spells it differently.
    pub decoded: bool,
    pub line: u32,
    /// For a scalar, where its text starts. For a container, how many slots it spans.
    pub start_or_span: u32,
    /// For a scalar, its length in bytes. For a container, its number of items or members.
    pub len: u32,
}

impl Slot {
    #[inline(always)]
    pub fn span(&self) -> usize {
        if self.kind.is_container() { self.start_or_span as usize } else { 1 }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Tape {
    pub slots: Vec<Slot>,
    pub decoded: String,
    /// The slot of the outermost value.
    pub root: usize,
}

impl Tape {
    /// With room for a usual file, because growing copies the slots.
    pub fn for_text(source: &str) -> Self {
        Self { slots: Vec::with_capacity(source.len().min(64 * limits::MIB) / 12), ..Self::default() }
    }

    #[inline(always)]
    pub fn push_source(&mut self, kind: Kind, line: u32, start: usize, len: usize) {
        self.slots.push(Slot { kind, decoded: false, line, start_or_span: start as u32, len: len as u32 });
    }

    pub fn push_decoded(&mut self, kind: Kind, line: u32, text: &str) {
        let start_or_span = self.decoded.len() as u32;
        self.decoded.push_str(text);
        self.slots.push(Slot { kind, decoded: true, line, start_or_span, len: text.len() as u32 });
    }

    pub fn open(&mut self, kind: Kind, line: u32) -> usize {
        self.push_source(kind, line, 0, 0);
        self.slots.len() - 1
    }

    pub fn close(&mut self, container: usize, len: usize) {
        let span = (self.slots.len() - container) as u32;
        self.slots[container] = Slot { start_or_span: span, len: len as u32, ..self.slots[container] };
    }

    #[inline(always)]
    pub fn text<'t>(&'t self, source: &'t str, slot: &Slot) -> &'t str {
        let start = slot.start_or_span as usize;
        let text = if slot.decoded { &self.decoded } else { source };
        &text[start..start + slot.len as usize]
    }

    /// The same, without the checks that a `str` needs.
    #[inline(always)]
    pub fn bytes<'t>(&'t self, source: &'t str, slot: &Slot) -> &'t [u8] {
        let text = if slot.decoded { &self.decoded } else { source };
        &text.as_bytes()[slot.start_or_span as usize..][..slot.len as usize]
    }

    /// The slots directly inside `container`, keys too.
    pub fn children(&self, container: usize) -> impl Iterator<Item = usize> {
        let end = container + self.slots[container].span();
        let inside = move |slot: usize| (slot < end).then_some(slot);
        std::iter::successors(inside(container + 1), move |child| inside(child + self.slots[*child].span()))
    }
}
