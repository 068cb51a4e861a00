//! The JSON grammar (RFC 8259): parsed into a tape, or only checked and passed over.

use super::scan::{past_spaces, until_control_or};
use super::{Kind, Tape, too_deep};
use crate::{Error, limits};

pub(super) fn parse(source: &str) -> Result<Tape, Error> {
    let mut parser = Parser::<true>::new(source);
    match parser.value(0, 0).and_then(|at| parser.end(at)) {
        Some(()) => Ok(parser.tape),
        None => Err(parser.error()),
    }
}

#[derive(Clone, Copy)]
enum Fault {
    Expected(&'static str),
    TrailingComma,
    BadEscape,
    TooDeep,
}

/// Each method takes the offset at which to start, and returns the one past what it read.
/// `None` means that `fault` is set.
pub(super) struct Parser<'a, const BUILDS: bool> {
    pub source: &'a str,
    line: u32,
    tape: Tape,
    fault: (usize, Fault),
}

impl<'a, const BUILDS: bool> Parser<'a, BUILDS> {
    pub fn new(source: &'a str) -> Self {
        let tape = if BUILDS { Tape::for_text(source) } else { Tape::default() };
        Self { source, line: 1, tape, fault: (0, Fault::Expected("a value")) }
    }

    /// Past the end, zero.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        if at < self.source.len() { self.source.as_bytes()[at] } else { 0 }
    }

    #[inline(always)]
    pub fn space(&mut self, mut at: usize) -> usize {
        while self.byte(at) <= b' ' {
            match self.byte(at) {
                b'\n' => self.line += u32::from(BUILDS),
                b' ' | b'\t' | b'\r' => {}
                _ => break,
            }
            at = past_spaces(self.source.as_bytes(), at + 1);
        }
        at
    }

    pub fn end(&mut self, at: usize) -> Option<()> {
        match self.space(at) {
            at if at == self.source.len() => Some(()),
            at => self.fail(at, Fault::Expected("the end of the document")),
        }
    }

    #[inline(always)]
    pub fn value(&mut self, at: usize, depth: usize) -> Option<usize> {
        let at = self.space(at);
        match self.byte(at) {
            b'"' => self.string(at),
            b'{' => self.container(at, Kind::Object, depth),
            b'[' => self.container(at, Kind::Array, depth),
            b'-' | b'0'..=b'9' => self.number(at),
            b't' => self.word(at, Kind::Boolean, b"true"),
            b'f' => self.word(at, Kind::Boolean, b"false"),
            _ => self.word(at, Kind::Null, b"null"),
        }
    }

    fn container(&mut self, at: usize, kind: Kind, depth: usize) -> Option<usize> {
        if depth == limits::NESTING {
            return self.fail(at, Fault::TooDeep);
        }
        let container = if BUILDS { self.tape.open(kind, self.line) } else { 0 };
        let is_object = kind == Kind::Object;
        let closer = if is_object { b'}' } else { b']' };
        let (mut at, mut len) = (self.space(at + 1), 0);
        while self.byte(at) != closer {
            if len > 0 {
                if self.byte(at) != b',' {
                    return self
                        .fail(at, Fault::Expected(if is_object { "`,` or `}`" } else { "`,` or `]`" }));
                }
                at = self.space(at + 1);
                if self.byte(at) == closer {
                    return self.fail(at, Fault::TrailingComma);
                }
            }
            if is_object {
                at = self.key(at)?;
            }
            at = self.value(at, depth + 1)?;
            (at, len) = (self.space(at), len + 1);
        }
        if BUILDS {
            self.tape.close(container, len);
        }
        Some(at + 1)
    }

    /// A key with its colon.
    #[inline(always)]
    pub fn key(&mut self, at: usize) -> Option<usize> {
        if self.byte(at) != b'"' {
            return self.fail(at, Fault::Expected("a key in double quotes"));
        }
        let at = self.string(at)?;
        let at = self.space(at);
        if self.byte(at) == b':' { Some(at + 1) } else { self.fail(at, Fault::Expected("`:`")) }
    }

    #[inline(always)]
    fn scalar(&mut self, kind: Kind, start: usize, end: usize) {
        if BUILDS {
            self.tape.push_source(kind, self.line, start, end - start);
        }
    }

    #[inline(always)]
    fn word(&mut self, at: usize, kind: Kind, word: &[u8]) -> Option<usize> {
        let end = at + word.len();
        if self.source.as_bytes().get(at..end) != Some(word) {
            return self.fail(at, Fault::Expected("a value"));
        }
        self.scalar(kind, at, end);
        Some(end)
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Option<usize> {
        let mut at = start + usize::from(self.byte(start) == b'-');
        at = if self.byte(at) == b'0' { at + 1 } else { self.digits(at)? };
        if self.byte(at) == b'.' {
            at = self.digits(at + 1)?;
        }
        if matches!(self.byte(at), b'e' | b'E') {
            at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')))?;
        }
        self.scalar(Kind::Number, start, at);
        Some(at)
    }

    #[inline(always)]
    fn digits(&mut self, start: usize) -> Option<usize> {
        let mut at = start;
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        if at > start { Some(at) } else { self.fail(at, Fault::Expected("a digit")) }
    }

    #[inline(always)]
    fn string(&mut self, quote: usize) -> Option<usize> {
        let at = until_control_or(*b"\"\\", self.source.as_bytes(), quote + 1);
        if self.byte(at) != b'"' {
            return self.escaped_string(quote, at);
        }
        self.scalar(Kind::String, quote + 1, at);
        Some(at + 1)
    }

    #[inline(never)]
    fn escaped_string(&mut self, quote: usize, mut at: usize) -> Option<usize> {
        while self.byte(at) == b'\\' {
            at += match self.byte(at + 1) {
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 2,
                b'u' if (2..6).all(|digit| self.byte(at + digit).is_ascii_hexdigit()) => 6,
                _ => return self.fail(at, Fault::BadEscape),
            };
            at = until_control_or(*b"\"\\", self.source.as_bytes(), at);
        }
        if self.byte(at) != b'"' {
            return self.fail(at, Fault::Expected("the closing `\"`"));
        }
        if BUILDS {
            let Some(text) = unescape(&self.source[quote..=at]) else {
                return self.fail(quote, Fault::BadEscape);
            };
            self.tape.push_decoded(Kind::String, self.line, &text);
        }
        Some(at + 1)
    }

    #[cold]
    fn fail<T>(&mut self, at: usize, fault: Fault) -> Option<T> {
        self.fault = (at, fault);
        None
    }

    fn error(&self) -> Error {
        let (read, rest) = self.source.split_at(self.fault.0);
        let message = match (self.fault.1, rest.chars().next()) {
            (Fault::Expected(what), Some(found)) => {
                format!("invalid JSON: expected {what}, found `{}`", found.escape_debug())
            }
            (Fault::Expected(what), None) => {
                format!("invalid JSON: expected {what}, found the end of the file")
            }
            (Fault::TrailingComma, _) => "invalid JSON: remove the comma before this bracket".into(),
            (Fault::BadEscape, _) => {
                "invalid JSON: this string has a bad escape; write a backslash as `\\\\`".into()
            }
            (Fault::TooDeep, _) => too_deep(),
        };
        let column = read.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::new("JSON", message).at(self.line as usize, column)
    }
}

/// JavaScript writes half a surrogate pair when it cuts an emoji. That is valid JSON but no Rust
/// string, so it is read as bytes, and what is not UTF-8 stays distinct as `\xNN`.
fn unescape(quoted: &str) -> Option<String> {
    let bytes = serde_json::from_str::<serde_bytes::ByteBuf>(quoted).ok()?.into_vec();
    Some(String::from_utf8(bytes).unwrap_or_else(|error| super::escape_invalid_utf8(error.as_bytes())))
}
