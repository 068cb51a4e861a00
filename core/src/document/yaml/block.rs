//! A quick reader for block-style YAML, the style of nearly every large file.
//!
//! The general parser takes most of the time of a whole comparison. This one reads line by line, hands
//! flow collections and unusual quoted strings to the general parser one value at a time, and gives
//! up on anything else, errors included. The general parser then reads the whole file.

use granit_parser::Event;
use rustc_hash::FxHashMap;

use super::{Builder, Kind, events};
use crate::document::scan::{past_spaces, until_control_or};

const DEEPEST: usize = 100;

pub(super) fn read(source: &str) -> Option<Builder<'_>> {
    if memchr::memchr2(b'\r', 0x7f, source.as_bytes()).is_some() {
        return None;
    }
    let builder = Builder::new(source);
    let mut reader =
        Reader { rest: source, line: 1, column: 0, builder, anchors: FxHashMap::default(), last_anchor: 0 };
    reader.next_content()?;
    if reader.rest.starts_with("---\n") && reader.column == 0 {
        reader.advance("---".len());
        reader.next_content()?;
    }
    reader.key_here()?;
    reader.mapping(0)?;
    reader.rest.is_empty().then_some(reader.builder)
}

/// After each value it stands at the next content, or at the end with a column of -1.
struct Reader<'a> {
    rest: &'a str,
    line: u32,
    column: isize,
    builder: Builder<'a>,
    anchors: FxHashMap<&'a str, usize>,
    last_anchor: usize,
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

#[inline(always)]
fn indent_of(text: &str) -> usize {
    past_spaces(text.as_bytes(), 0)
}

/// Whether `text` starts with the indicator `mark`, as against a word that starts with that character.
fn starts_with_mark(text: &[u8], mark: u8) -> bool {
    text.first() == Some(&mark) && matches!(text.get(1), None | Some(b' ' | b'\n'))
}

/// The part of a plain scalar that lies on the first line of `text`.
fn plain(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let mut at = until_control_or(*b":#", bytes, 0);
    loop {
        match bytes.get(at) {
            None | Some(b'\n') => break,
            Some(b':') if starts_with_mark(&bytes[at..], b':') => break,
            Some(b'#') if at > 0 && bytes[at - 1] == b' ' => break,
            Some(b':' | b'#') => at = until_control_or(*b":#", bytes, at + 1),
            _ => return None,
        }
    }
    Some(text[..at].trim_ascii_end())
}

fn can_start_plain(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] | [] => false,
        [b'-' | b'?' | b':', next, ..] => next.is_ascii_alphanumeric(),
        [first, ..] if first.is_ascii_alphanumeric() => true,
        [first, ..] => !b"-?:,[]{}#&*!|>'\"%@`".contains(first) && !text.starts_with('\u{feff}'),
    }
}

/// The content of a quoted string that ends on its own line and has no escape.
fn simply_quoted(text: &str) -> Option<&str> {
    let quote = *text.as_bytes().first().filter(|first| matches!(first, b'"' | b'\''))?;
    let end = until_control_or([quote, if quote == b'"' { b'\\' } else { quote }], text.as_bytes(), 1);
    (text.as_bytes().get(end) == Some(&quote) && text.as_bytes().get(end + 1) != Some(&quote))
        .then(|| &text[1..end])
}

impl<'a> Reader<'a> {
    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
        self.column += bytes as isize;
    }

    fn next_line(&mut self) {
        self.skip_line(if self.rest.starts_with('\n') { 0 } else { first_line(self.rest).len() });
    }

    fn skip_line(&mut self, length: usize) {
        self.rest = self.rest.get(length + 1..).unwrap_or_default();
        (self.line, self.column) = (self.line + 1, 0);
    }

    /// Skips spaces, and says whether only a comment is left of the line.
    fn is_at_line_end(&mut self) -> bool {
        let spaces = indent_of(self.rest);
        self.advance(spaces);
        self.rest.is_empty()
            || self.rest.starts_with('\n')
            || (self.rest.starts_with('#') && (spaces > 0 || self.column == 0))
    }

    fn next_content(&mut self) -> Option<()> {
        while self.is_at_line_end() {
            if self.rest.is_empty() {
                self.column = -1;
                return Some(());
            }
            self.next_line();
        }
        (!self.rest.starts_with('\t')).then_some(())
    }

    fn end_line(&mut self) -> Option<()> {
        self.is_at_line_end().then(|| self.next_line())?;
        self.next_content()
    }

    fn is_at(&self, mark: u8) -> bool {
        starts_with_mark(self.rest.as_bytes(), mark)
    }

    fn scalar(&mut self, text: &str, typed: bool, line: u32, anchor: usize) -> Option<()> {
        let start = self.builder.tape.slots.len();
        self.builder.scalar(text, typed, line);
        self.builder.finish(start, anchor, 0).ok()
    }

    /// A key with its colon: its text, whether it is plain, and its length in the source.
    fn key_here(&self) -> Option<(&'a str, bool, usize)> {
        let (text, is_plain) = match simply_quoted(self.rest) {
            Some(text) => (text, false),
            None => (plain(self.rest).filter(|_| can_start_plain(self.rest))?, true),
        };
        let length = text.len() + if is_plain { 0 } else { 2 };
        (length < 1_000 && starts_with_mark(&self.rest.as_bytes()[length..], b':')).then_some((
            text,
            is_plain,
            length + 1,
        ))
    }

    fn mapping(&mut self, anchor: usize) -> Option<()> {
        let column = self.column;
        self.builder.open(Kind::Object, self.line, anchor);
        while self.column == column {
            let is_explicit = self.is_at(b'?');
            if is_explicit {
                self.advance(1);
                (!self.is_at_line_end()).then(|| self.leaf(column, 0))??;
                (self.column == column && self.is_at(b':')).then(|| self.advance(1))?;
            } else {
                let (key, is_plain, length) = self.key_here()?;
                self.scalar(key, is_plain, self.line, 0)?;
                self.advance(length);
            }
            self.value(column, true, is_explicit)?;
        }
        self.builder.close().ok().filter(|()| self.column < column)
    }

    fn sequence(&mut self, anchor: usize) -> Option<()> {
        let column = self.column;
        self.builder.open(Kind::Array, self.line, anchor);
        while self.column == column && self.is_at(b'-') {
            self.advance(1);
            self.value(column, false, true)?;
        }
        self.builder.close().ok().filter(|()| self.column <= column)
    }

    /// What follows a colon or a dash at the column `parent`. `may_nest`: a container may start on this line.
    fn value(&mut self, parent: isize, in_mapping: bool, may_nest: bool) -> Option<()> {
        let (line, mut anchor) = (self.line, 0);
        let mut is_below = self.is_at_line_end();
        if self.rest.starts_with('&') {
            self.last_anchor += 1;
            anchor = self.last_anchor;
            let name = self.name()?;
            self.anchors.insert(name, anchor);
            is_below = self.is_at_line_end();
        }
        if is_below {
            self.next_line();
            self.next_content()?;
            if self.column < parent || (self.column == parent && !(in_mapping && self.is_at(b'-'))) {
                return self.scalar("", true, line, anchor);
            }
        }
        match is_below || (may_nest && anchor == 0) {
            true if self.builder.open.len() > DEEPEST => None,
            true if self.is_at(b'-') => self.sequence(anchor),
            true if self.is_at(b'?') || self.key_here().is_some() => self.mapping(anchor),
            _ => self.leaf(parent, anchor),
        }
    }

    /// The name after `&` or `*`.
    fn name(&mut self) -> Option<&'a str> {
        let name = self.rest[1..].split([' ', '\n']).next()?;
        self.advance(1 + name.len());
        Some(name).filter(|name| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        })
    }

    fn leaf(&mut self, parent: isize, anchor: usize) -> Option<()> {
        match (self.rest.as_bytes().first()?, simply_quoted(self.rest)) {
            (_, Some(text)) => {
                self.scalar(text, false, self.line, anchor)?;
                self.advance(text.len() + 2);
                self.end_line()
            }
            (b'*', _) if anchor == 0 => {
                let name = self.name()?;
                self.builder.alias(*self.anchors.get(name)?).ok()?;
                self.end_line()
            }
            (b'|' | b'>', _) => self.block_scalar(parent, anchor),
            (b'"' | b'\'' | b'[' | b'{', _) if anchor == 0 => self.delegate(parent),
            _ => self.plain_scalar(parent, anchor),
        }
    }

    fn plain_scalar(&mut self, parent: isize, anchor: usize) -> Option<()> {
        let (first, line) = (plain(self.rest).filter(|_| can_start_plain(self.rest))?, self.line);
        let mut folded = String::new();
        let mut piece = first;
        loop {
            let (before, previous) = (self.rest, self.line);
            self.advance(piece.len());
            self.end_line()?;
            if self.column <= parent {
                return self.scalar(if folded.is_empty() { first } else { &folded }, true, line, anchor);
            }
            // A comment ends the scalar, so more text after one is an error.
            if before[piece.len()..before.len() - self.rest.len()].contains('#') {
                return None;
            }
            piece = plain(self.rest).filter(|piece| !piece.is_empty())?;
            let blank_lines = (self.line - previous - 1) as usize;
            folded.push_str(if folded.is_empty() { first } else { "" });
            folded.extend(std::iter::repeat_n('\n', blank_lines).chain((blank_lines == 0).then_some(' ')));
            folded.push_str(piece);
        }
    }

    fn block_scalar(&mut self, parent: isize, anchor: usize) -> Option<()> {
        let (style, header) = first_line(self.rest).split_at(1);
        let stated = header.trim_matches(['+', '-']);
        let stated = if stated.is_empty() {
            None
        } else {
            Some(stated.parse::<u8>().ok().filter(|_| stated.len() == 1)?)
        };
        self.next_line();
        let line = self.line;
        let (blank, first) =
            self.rest.split_at(self.rest.len() - self.rest.trim_start_matches([' ', '\n']).len());
        let found = blank.rsplit('\n').next()?.len();
        if header.len() > 1 + usize::from(stated.is_some()) || first.is_empty() {
            return None;
        }
        if found as isize <= parent && stated.is_none() {
            let kept = if header == "+" { blank.matches('\n').count() } else { 0 };
            self.scalar(&"\n".repeat(kept), false, line, anchor)?;
            return self.next_content();
        }
        let indent = stated.map_or(found, |stated| (parent + isize::from(stated)) as usize);
        let is_unclear = stated.is_none()
            && (first.starts_with('\t') || blank.split('\n').any(|spaces| spaces.len() > indent));
        if indent as isize <= parent || is_unclear {
            return None;
        }
        let (mut text, mut breaks, mut could_fold) = (String::new(), 0, false);
        while !self.rest.is_empty() {
            let whole = Some(first_line(self.rest)).filter(|whole| whole.len() < self.rest.len())?;
            let own_indent = indent_of(whole);
            if own_indent < indent && own_indent < whole.len() {
                break;
            }
            if let Some(content) = whole.get(indent..).filter(|content| !content.is_empty()) {
                let can_fold = style == ">" && !content.starts_with([' ', '\t']);
                let folds = std::mem::replace(&mut could_fold, can_fold) && can_fold;
                text.extend(
                    std::iter::repeat_n('\n', breaks - usize::from(folds))
                        .chain((folds && breaks == 1).then_some(' ')),
                );
                text.push_str(content);
                breaks = 0;
            }
            breaks += 1;
            self.skip_line(whole.len());
        }
        let kept = if header.contains('+') { breaks } else { usize::from(!header.contains('-')) };
        (!text.is_empty()).then(|| text.extend(std::iter::repeat_n('\n', kept)))?;
        self.scalar(&text, false, line, anchor)?;
        self.next_content()
    }

    /// Has the general parser read the value that runs from here to the next line that is not indented.
    fn delegate(&mut self, parent: isize) -> Option<()> {
        let (start, line) = (self.rest, self.line);
        self.next_line();
        while !self.rest.is_empty()
            && (indent_of(self.rest) as isize > parent || self.rest.trim_start_matches(' ').starts_with('\n'))
        {
            self.next_line();
        }
        let (depth, mut values) = (self.builder.open.len(), 0);
        for event in events(&start[..start.len() - self.rest.len()]) {
            let (event, span) = event.ok()?;
            match event {
                Event::Scalar { anchor_id, .. }
                | Event::SequenceStart { anchor_id, .. }
                | Event::MappingStart { anchor_id, .. } => {
                    let is_outermost = self.builder.open.len() == depth;
                    values += usize::from(is_outermost);
                    let is_keyed = is_outermost
                        && start.starts_with(['"', '\''])
                        && !matches!(event, Event::Scalar { .. });
                    (anchor_id == 0 && values == 1 && !is_keyed).then_some(())?;
                }
                Event::Alias { .. } => return None,
                _ => {}
            }
            self.builder.take(event, line + span.start.line() as u32 - 1).ok()?;
        }
        self.next_content()
    }
}
