//! YAML 1.2 events to values: the core schema, aliases and merge keys.
//! A file of several documents reads as an array of them.

mod block;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use granit_parser::{Event, Options, Parser, ScalarStyle, ScanError, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Slot, Tape, too_deep};
use crate::{Error, limits};

pub(super) fn parse(source: &str) -> Result<Tape, Error> {
    block::read(source).map_or_else(|| read_events(Builder::new(source)), Ok)?.into_tape()
}

/// For what is sent on: `01234` and `+4930` are text, since as numbers they would lose a character.
pub(super) fn parse_as_typed(source: &str) -> Result<Tape, Error> {
    read_events(Builder { keeps_codes: true, ..Builder::new(source) })?.into_tape()
}

pub(super) fn events(source: &str) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    options.strict_indentation = false;
    // One level more than ours, so that our message is the one that users see.
    options.flow_nesting_limit = limits::NESTING + 1;
    options.block_nesting_limit = limits::NESTING + 1;
    Parser::new_from_str_with_options(source, options)
}

fn read_events(mut builder: Builder<'_>) -> Result<Builder<'_>, Error> {
    let source = builder.source;
    for event in events(source) {
        let fail = |message: String, at: &granit_parser::Marker| {
            Error::new("YAML", message).at(at.line(), at.col() + 1)
        };
        let (event, span) = event.map_err(|error| match error.info() {
            cause if cause.contains("recursion limit") => fail(too_deep(), error.marker()),
            cause if source.contains(":\u{a0}") => fail(
                format!(
                    "invalid YAML: {cause}; a colon is followed by a no-break space, so retype that space"
                ),
                error.marker(),
            ),
            cause => fail(format!("invalid YAML: {cause}"), error.marker()),
        })?;
        builder
            .take(event, span.start.line() as u32)
            .map_err(|error| fail(error.to_string(), &span.start))?;
    }
    Ok(builder)
}

/// What is wrong with YAML that parses.
#[derive(Debug, thiserror::Error)]
enum BuildError {
    #[error("{}", too_deep())]
    TooDeep,
    #[error("an alias cannot stand inside its own anchor")]
    AliasInItsAnchor,
    #[error("invalid YAML")]
    NothingToClose,
    #[error("a key must be text, not a list or a mapping; quote a value that starts with `{{` or `[`")]
    KeyIsNoText,
    #[error("aliases expand past the limit of {} values or {} MiB", limits::ALIAS_VALUES, limits::ALIAS_BYTES / limits::MIB)]
    TooManyCopies,
    #[error("`<<` takes a mapping or a list of mappings")]
    MergeOfNoMapping,
}

struct Container {
    slot: usize,
    is_mapping: bool,
    anchor: usize,
    /// Keys and values both count.
    children: usize,
    /// Levels of nesting below it.
    height: usize,
    merges: bool,
}

#[derive(Default)]
struct Builder<'a> {
    source: &'a str,
    keeps_codes: bool,
    tape: Tape,
    open: Vec<Container>,
    /// Each anchored value with its height.
    anchors: FxHashMap<usize, (Vec<Slot>, usize)>,
    copied_values: usize,
    copied_bytes: usize,
}

impl<'a> Builder<'a> {
    /// The outermost container is the stream of documents.
    fn new(source: &'a str) -> Self {
        let mut builder = Self { source, tape: Tape::for_text(source), ..Self::default() };
        builder.open(Kind::Array, 1, 0);
        builder
    }

    fn into_tape(mut self) -> Result<Tape, Error> {
        let documents = self.open.pop().map_or(0, |stream| stream.children);
        if documents == 0 {
            return Err(Error::new("YAML", "the file holds only comments"));
        }
        self.tape.close(0, documents);
        Ok(Tape { root: usize::from(documents == 1), ..self.tape })
    }

    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), BuildError> {
        let start = self.tape.slots.len();
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // A lone `!` makes a scalar a string.
                let is_plain = matches!(style, ScalarStyle::Plain { .. })
                    && tag.as_ref().is_none_or(|tag| tag.to_string() != "!");
                let typed =
                    tag.as_ref().and_then(|tag| tag.core_suffix()).map_or(is_plain, |tag| tag != "str");
                self.scalar(&value, typed, line);
                self.finish(start, anchor_id, 0)
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } if self.open.len() > limits::NESTING => {
                Err(BuildError::TooDeep)
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.open(Kind::Array, line, anchor_id);
                Ok(())
            }
            Event::MappingStart { anchor_id, .. } => {
                self.open(Kind::Object, line, anchor_id);
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, anchor_id: usize) -> Result<(), BuildError> {
        let start = self.tape.slots.len();
        let (slots, height) = self.anchors.get(&anchor_id).ok_or(BuildError::AliasInItsAnchor)?;
        let height = *height;
        self.tape.slots.extend_from_slice(slots);
        self.charge(start)?;
        if self.open.len() + height > limits::NESTING + 1 {
            return Err(BuildError::TooDeep);
        }
        self.finish(start, 0, height)
    }

    fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|parent| parent.is_mapping && parent.children % 2 == 0)
    }

    fn scalar(&mut self, value: &str, typed: bool, line: u32) {
        let is_key = self.expects_key();
        if let Some(parent) = self.open.last_mut() {
            parent.merges |= is_key && typed && value == "<<";
        }
        let offset = (value.as_ptr() as usize).wrapping_sub(self.source.as_ptr() as usize);
        let is_code = self.keeps_codes && matches!(value.as_bytes(), [b'0' | b'+', b'0'..=b'9', ..]);
        match (typed && !is_key && !is_code).then(|| resolve(value)).flatten() {
            Some((kind, spelling)) => self.tape.push_decoded(kind, line, &spelling),
            None if offset < self.source.len() => {
                self.tape.push_source(Kind::String, line, offset, value.len())
            }
            None => self.tape.push_decoded(Kind::String, line, value),
        }
    }

    fn open(&mut self, kind: Kind, line: u32, anchor: usize) {
        let slot = self.tape.open(kind, line);
        self.open.push(Container {
            slot,
            is_mapping: kind == Kind::Object,
            anchor,
            children: 0,
            height: 0,
            merges: false,
        });
    }

    fn close(&mut self) -> Result<(), BuildError> {
        let Container { slot, is_mapping, anchor, children, height, merges } =
            self.open.pop().ok_or(BuildError::NothingToClose)?;
        let len = match is_mapping {
            true if merges => self.merge(slot)?,
            true => children / 2,
            false => children,
        };
        self.tape.close(slot, len);
        self.finish(slot, anchor, height + 1)
    }

    /// Counts the finished value at `start` as a child of the open container.
    fn finish(&mut self, start: usize, anchor: usize, height: usize) -> Result<(), BuildError> {
        if anchor != 0 {
            self.charge(start)?;
            self.anchors.insert(anchor, (self.tape.slots[start..].to_vec(), height));
        }
        if self.expects_key() {
            if height > 0 {
                return Err(BuildError::KeyIsNoText);
            }
            self.tape.slots[start].kind = Kind::String;
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.height = parent.height.max(height);
        }
        Ok(())
    }

    /// Counts the slots from `start` on as copied.
    fn charge(&mut self, start: usize) -> Result<(), BuildError> {
        let copied = &self.tape.slots[start..];
        self.copied_values += copied.len();
        self.copied_bytes += copied.iter().map(|slot| slot.len as usize).sum::<usize>();
        if self.copied_values > limits::ALIAS_VALUES || self.copied_bytes > limits::ALIAS_BYTES {
            return Err(BuildError::TooManyCopies);
        }
        Ok(())
    }

    /// Replaces `<<` members by the members they bring. Own keys win, then earlier sources.
    fn merge(&mut self, mapping: usize) -> Result<usize, BuildError> {
        let body = self.tape.slots.split_off(mapping + 1);
        let key = |member: &[Slot]| self.tape.text(self.source, &member[0]);
        let (sources, mut kept): (Vec<_>, Vec<_>) = members(&body).partition(|member| key(member) == "<<");
        let mut seen: FxHashSet<&str> = kept.iter().map(|member| key(member)).collect();
        for source in sources {
            let mut rest = &source[if source[1].kind == Kind::Array { 2 } else { 1 }..];
            while let Some(first) = rest.first() {
                if first.kind != Kind::Object {
                    return Err(BuildError::MergeOfNoMapping);
                }
                kept.extend(members(&rest[1..first.span()]).filter(|member| seen.insert(key(member))));
                rest = &rest[first.span()..];
            }
        }
        self.tape.slots.extend(kept.concat());
        Ok(kept.len())
    }
}

/// Splits an object's slots into one run for each key and its value.
fn members(mut slots: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    std::iter::from_fn(move || {
        let member;
        (member, slots) = slots.split_at(1 + slots.get(1)?.span());
        Some(member)
    })
}

/// The type and JSON spelling of a plain scalar that is no string.
fn resolve(plain: &str) -> Option<(Kind, Cow<'_, str>)> {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Some((Kind::Null, "null".into())),
        "true" | "True" | "TRUE" => Some((Kind::Boolean, "true".into())),
        "false" | "False" | "FALSE" => Some((Kind::Boolean, "false".into())),
        _ if matches!(plain.as_bytes()[0], b'0'..=b'9' | b'+' | b'-' | b'.') => {
            Some((Kind::Number, number(plain)?.into()))
        }
        _ => None,
    }
}

fn number(plain: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = plain.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u128::from_str_radix(digits, radix).ok().map(|value| value.to_string());
        }
    }
    // Rust's float grammar is the core schema's, once `inf` and `nan` are ruled out.
    if !plain.contains(|c: char| c.is_ascii_digit()) || plain.parse::<f64>().is_err() {
        return None;
    }
    let unsigned = plain.trim_start_matches(['+', '-']);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let mantissa = mantissa.trim_start_matches('0').trim_end_matches('.');
    let sign = if plain.starts_with('-') { "-" } else { "" };
    let zero = if mantissa.is_empty() || mantissa.starts_with('.') { "0" } else { "" };
    Some(format!("{sign}{zero}{mantissa}{exponent}"))
}
