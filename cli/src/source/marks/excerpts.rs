//! The source of a mark as a report shows it.
//!
//! A secret is masked only where it stands whole. So a word or a quoted text is kept as it is, or left out.

use std::ops::Range;

use tree_sitter::Node;

use crate::source::languages::{Language, Shape};
use crate::source::words::is_among;

const LONGEST: usize = 120;
const OMISSION: &str = "…";
/// Kinds of node that hold free text, and have no shape that says so.
const TEXTS: &str = "jsx_text heredoc_body subshell string_array symbol_array character_literal rune_literal";

pub struct Excerpts<'a> {
    source: &'a str,
    /// Quoted texts and comments, in order. None holds another.
    texts: Vec<Range<usize>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(language: &Language, source: &'a str, root: Node<'_>) -> Self {
        let (mut texts, mut cursor) = (Vec::new(), root.walk());
        loop {
            let node = cursor.node();
            if matches!(language.shape(node), Shape::Quoted | Shape::Regex)
                || node.kind().ends_with("comment")
                || is_among(node.kind(), TEXTS)
            {
                texts.push(node.byte_range());
            } else if cursor.goto_first_child() {
                continue;
            }

            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Self { source, texts };
                }
            }
        }
    }

    /// On one line, and shortened.
    pub fn of(&self, range: Range<usize>) -> String {
        let (mut words, mut length, mut start) = (Vec::new(), 0, range.start);
        let spaces = self.source[range.clone()].match_indices(|it: char| it.is_ascii_whitespace());
        let ends = spaces.map(|(at, _)| range.start + at).filter(|at| !self.is_in_text(*at));
        for end in ends.chain([range.end]) {
            let word = &self.source[start..end];
            start = end + 1;
            if word.is_empty() {
                continue;
            }

            length += word.chars().count() + 1;
            if length > LONGEST || word.contains(['\n', '\r']) {
                words.push(OMISSION);
                break;
            }
            words.push(word);
        }
        words.join(" ")
    }

    fn is_in_text(&self, at: usize) -> bool {
        let next = self.texts.partition_point(|text| text.end <= at);
        self.texts.get(next).is_some_and(|text| text.start <= at)
    }
}
