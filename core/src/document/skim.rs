//! Steps through JSON text without building it, and hands out its values as checked slices.

use memchr::arch::all::is_prefix;

use super::json::Parser;

/// Each method gives `None` where the text is not JSON of the kind that was asked for.
pub(crate) struct Skimmer<'a> {
    parser: Parser<'a, false>,
    at: usize,
}

impl<'a> Skimmer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { parser: Parser::new(text), at: 0 }
    }

    /// The next value. If the text goes on as `checked`, an earlier result of this method, that is the answer.
    pub fn value(&mut self, checked: Option<&'a str>) -> Option<&'a str> {
        let start = self.parser.space(self.at);
        let rest = &self.parser.source[start..];
        // A number could go on past the same digits. WebAssembly's own `starts_with` goes byte by byte.
        let recurs =
            |checked: &&str| checked.ends_with(['}', ']']) && is_prefix(rest.as_bytes(), checked.as_bytes());
        let value = checked.filter(recurs).or_else(|| Some(&rest[..self.parser.value(start, 0)? - start]))?;
        self.at = start + value.len();
        Some(value)
    }

    /// `item` must read one value.
    pub fn items(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.list(*b"[]", item)
    }

    /// `member` gets the key as it is written, in its quotes, and must read one value.
    pub fn members(&mut self, mut member: impl FnMut(&mut Self, &'a str) -> Option<()>) -> Option<()> {
        self.list(*b"{}", |skimmer| {
            let start = skimmer.parser.space(skimmer.at);
            skimmer.at = skimmer.parser.key(start)?;
            member(skimmer, skimmer.parser.source[start..skimmer.at - 1].trim_end())
        })
    }

    pub fn end(mut self) -> Option<()> {
        self.parser.end(self.at)
    }

    fn list(
        &mut self,
        [opener, closer]: [u8; 2],
        mut one: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.eat(opener)?;
        if self.eat(closer).is_some() {
            return Some(());
        }
        loop {
            one(self)?;
            if self.eat(b',').is_none() {
                return self.eat(closer);
            }
        }
    }

    fn eat(&mut self, mark: u8) -> Option<()> {
        self.at = self.parser.space(self.at);
        (self.parser.byte(self.at) == mark).then(|| self.at += 1)
    }
}
