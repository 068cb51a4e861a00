//! The sizes and the patterns that a text must fit.

use super::pattern_syntax::{split_look_aheads, with_ascii_classes};
use super::term::Keyword;
use crate::document::Kind;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// How many characters, items or properties there may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub least: u64,
    pub most: u64,
}

impl Size {
    pub const ANY: Self = Self { least: 0, most: u64::MAX };

    pub fn of<'k, 'd: 'k>(kind: Kind, keywords: impl Iterator<Item = &'k Keyword<'d>>) -> Self {
        keywords.fold(Self::ANY, |size, keyword| match *keyword {
            Keyword::MinSize(of, least) if of == kind => Self { least: size.least.max(least), ..size },
            Keyword::MaxSize(of, most) if of == kind => Self { most: size.most.min(most), ..size },
            _ => size,
        })
    }

    pub fn holds(self, size: u64) -> bool {
        (self.least..=self.most).contains(&size)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.least.max(other.least) <= self.most.min(other.most)
    }

    /// Sizes in it that are small, or just outside one of `near`.
    pub fn samples(self, near: impl Iterator<Item = Self>) -> Vec<u64> {
        let outside = near.flat_map(|size| [size.least.checked_sub(1), size.most.checked_add(1)]).flatten();
        let sizes = [self.least.max(1), self.least].into_iter().chain(outside);
        sizes.filter(|size| self.holds(*size) && *size <= LARGEST_SAMPLE).collect()
    }
}

/// Regular expressions, each compiled once.
#[derive(Default)]
pub struct Patterns(RefCell<FxHashMap<String, Option<Regex>>>);

impl Patterns {
    /// No answer for syntax that the engine lacks, such as look-behind.
    pub fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        // The engine knows only the white space of ASCII, and ECMAScript that of Unicode.
        let is_wide_space = |c: char| !c.is_ascii() && (c.is_whitespace() || c == '\u{feff}');
        if (pattern.contains("\\s") || pattern.contains("\\S")) && text.contains(is_wide_space) {
            return None;
        }
        if let Some(answer) = self.search(pattern, text) {
            return Some(answer);
        }

        let (look_aheads, rest) = split_look_aheads(pattern)?;
        let search =
            |pattern: &str| self.search(&with_ascii_classes(pattern).filter(|_| text.is_ascii())?, text);
        let mut is_match = search(&rest)?;
        for (ahead, is_wanted) in look_aheads {
            is_match &= search(&format!("^(?:{ahead})"))? == is_wanted;
        }
        Some(is_match)
    }

    fn search(&self, pattern: &str, text: &str) -> Option<bool> {
        let mut compiled = self.0.borrow_mut();
        if !compiled.contains_key(pattern) {
            let regex = regex_lite::RegexBuilder::new(pattern).size_limit(1 << 20).build();
            compiled.insert(pattern.to_owned(), regex.ok());
        }
        compiled.get(pattern)?.as_ref().map(|regex| regex.is_match(text))
    }
}

/// The longest string or array that is built as an example.
pub const LARGEST_SAMPLE: u64 = 10_000;
