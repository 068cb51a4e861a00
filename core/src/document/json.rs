//! The JSON parser (RFC 8259).

use super::{Kind, Tape, too_deep};
use crate::{Error, limits};

pub(super) fn parse(source: &str) -> Result<Tape, Error> {
    let mut parser = Parser { source, at: 0, line: 1, tape: Tape::default() };
    parser.value(0)?;
    match parser.peek() {
        None => Ok(parser.tape),
        Some(_) => Err(parser.expected("the end of the document")),
    }
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    line: u32,
    tape: Tape,
}

impl Parser<'_> {
    fn byte(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.byte()? {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' => {}
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    fn eat(&mut self, allowed: &[u8]) -> bool {
        let found = self.byte().is_some_and(|byte| allowed.contains(&byte));
        self.at += usize::from(found);
        found
    }

    fn value(&mut self, depth: usize) -> Result<(), Error> {
        match self.peek() {
            Some(b'"') => self.string(),
            Some(b'{' | b'[') if depth == limits::NESTING => Err(self.error(too_deep())),
            Some(b'{') => self.container(Kind::Object, b'}', depth),
            Some(b'[') => self.container(Kind::Array, b']', depth),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word(Kind::Boolean, "true"),
            Some(b'f') => self.word(Kind::Boolean, "false"),
            _ => self.word(Kind::Null, "null"),
        }
    }

    fn container(&mut self, kind: Kind, closer: u8, depth: usize) -> Result<(), Error> {
        let container = self.tape.open(kind, self.line);
        self.at += 1;
        let mut len = 0;
        while self.peek() != Some(closer) {
            if len > 0 && !self.eat(b",") {
                return Err(self.expected(&format!("`,` or `{}`", closer as char)));
            }
            if self.peek() == Some(closer) {
                return Err(self.error("invalid JSON: remove the comma before this bracket".into()));
            }
            if kind == Kind::Object {
                self.key()?;
            }
            self.value(depth + 1)?;
            len += 1;
        }
        self.at += 1;
        self.tape.close(container, len);
        Ok(())
    }

    fn key(&mut self) -> Result<(), Error> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        self.string()?;
        self.peek();
        if self.eat(b":") { Ok(()) } else { Err(self.expected("`:`")) }
    }

    fn word(&mut self, kind: Kind, word: &str) -> Result<(), Error> {
        if !self.source[self.at..].starts_with(word) {
            return Err(self.expected("a value"));
        }
        self.tape.push_source(kind, self.line, self.at, word.len());
        self.at += word.len();
        Ok(())
    }

    fn number(&mut self) -> Result<(), Error> {
        let start = self.at;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        self.tape.push_source(Kind::Number, self.line, start, self.at - start);
        Ok(())
    }

    fn digits(&mut self) -> Result<(), Error> {
        let count = self.source.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn string(&mut self) -> Result<(), Error> {
        let bytes = self.source.as_bytes();
        let quote = self.at;
        let mut escaped = false;
        self.at += 1;
        loop {
            let rest = bytes.get(self.at..).unwrap_or_default();
            match rest.iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < b' ') {
                Some(run) if rest[run] == b'"' => break self.at += run + 1,
                Some(run) if rest[run] == b'\\' => (self.at, escaped) = (self.at + run + 2, true),
                run => {
                    self.at = run.map_or(bytes.len(), |run| self.at + run);
                    return Err(self.expected("the closing `\"`"));
                }
            }
        }
        if !escaped {
            self.tape.push_source(Kind::String, self.line, quote + 1, self.at - quote - 2);
            return Ok(());
        }
        let Some(text) = unescape(&self.source[quote..self.at]) else {
            self.at = quote;
            return Err(
                self.error("invalid JSON: this string has a bad escape; write a backslash as `\\\\`".into())
            );
        };
        self.tape.push_decoded(Kind::String, self.line, &text);
        Ok(())
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.source[self.at..].chars().next() {
            Some(found) => format!("`{}`", found.escape_debug()),
            None => "the end of the file".to_owned(),
        };
        self.error(format!("invalid JSON: expected {what}, found {found}"))
    }

    fn error(&self, message: String) -> Error {
        let column = self.source[..self.at].chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::new("JSON", message).at(self.line as usize, column)
    }
}

/// JavaScript writes half a surrogate pair when it cuts an emoji. That is valid JSON but no Rust
/// string, so it is read as bytes, and what is not UTF-8 stays distinct as `\xNN`.
fn unescape(quoted: &str) -> Option<String> {
    let bytes = serde_json::from_str::<serde_bytes::ByteBuf>(quoted).ok()?.into_vec();
    Some(String::from_utf8(bytes).unwrap_or_else(|error| super::escape_invalid_utf8(error.as_bytes())))
}
