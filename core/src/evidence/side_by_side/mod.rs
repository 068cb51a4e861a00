//! An item's two records as rows of text, paired and marked as the comparison found.
//!
//! Nothing here matches text. Pairs come from the walk, and marks from the spots of findings and of noise.

mod lines;
mod sheet;
mod transcripts;

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sides::Sides;

/// What one mark adds to a JSON report.
const MARK_BYTES: usize = 120;

const PAIR: char = '=';
const ONLY_BASE: char = '-';
const ONLY_HEAD: char = '+';

#[derive(Debug, Clone)]
pub(crate) struct SideBySide {
    pub texts: Sides<String>,
    pub layout: Layout,
}

/// How the lines of two texts stand beside each other, and what the comparison found in them.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Layout {
    /// One character for each row: `=` takes the next line of both sides, `-` that of base, and `+` that of head.
    pub rows: String,
    pub marks: Sides<Vec<Mark>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    /// From 0.
    pub line: usize,
    /// In bytes of that line.
    pub start: usize,
    pub end: usize,
    pub kind: MarkKind,
}

/// Later needs more attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    Noise,
    Unsettled,
    Change,
}

/// The marks are in order, and do not overlap.
#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    pub text: String,
    pub marks: Vec<(Range<usize>, MarkKind)>,
}

impl Line {
    fn new(text: &str, kind: Option<MarkKind>) -> Self {
        Self { text: text.to_owned(), marks: Vec::from_iter(kind.map(|kind| (0..text.len(), kind))) }
    }
}

pub(crate) type Row = Sides<Option<Line>>;

pub(crate) fn strongest_mark(row: &Row) -> Option<MarkKind> {
    row.iter().flatten().flat_map(|line| &line.marks).map(|(_, kind)| *kind).max()
}

impl SideBySide {
    fn of_rows(rows: Vec<Row>) -> Self {
        let (mut texts, mut layout) = (Sides::<Vec<String>>::default(), Layout::default());
        for row in rows {
            layout.rows.push(match &row {
                Sides { base: None, .. } => ONLY_HEAD,
                Sides { head: None, .. } => ONLY_BASE,
                _ => PAIR,
            });
            for (side, cell) in Sides::BOTH.zip(row) {
                let Some(Line { text, marks }) = cell else { continue };
                let line = texts[side].len();
                let marks =
                    marks.into_iter().map(|(Range { start, end }, kind)| Mark { line, start, end, kind });
                layout.marks[side].extend(marks);
                texts[side].push(text);
            }
        }
        Self { texts: texts.map(|lines| lines.join("\n")), layout }
    }

    /// The room that it takes in a report.
    pub(crate) fn bytes(&self) -> usize {
        let marks: usize = self.layout.marks.iter().map(Vec::len).sum();
        self.texts.iter().map(String::len).sum::<usize>() + marks * MARK_BYTES
    }
}

impl Layout {
    /// Every line is in some row even if the layout does not fit the texts, as after a secret was masked in them.
    pub(crate) fn rows(&self, texts: Sides<&str>) -> Vec<Row> {
        let mut lines = Sides::BOTH.map(|side| {
            let texts = texts[side].split('\n').filter(|_| !texts[side].is_empty());
            let mut lines = Vec::from_iter(texts.map(|text| Line::new(text, None)));
            for mark in &self.marks[side] {
                let Some(line) = lines.get_mut(mark.line) else { continue };
                let done = line.marks.last().map_or(0, |(range, _)| range.end);
                let start = line.text.floor_char_boundary(mark.start).max(done);
                line.marks.push((start..line.text.floor_char_boundary(mark.end).max(start), mark.kind));
            }
            lines.into_iter()
        });

        let mut rows = Vec::new();
        for sign in self.rows.chars() {
            let takes = Sides::new(sign != ONLY_HEAD, sign != ONLY_BASE);
            rows.push(Sides::BOTH.map(|side| if takes[side] { lines[side].next() } else { None }));
        }
        for (side, rest) in Sides::BOTH.zip(lines) {
            rows.extend(rest.map(|line| Sides::placed(side, Some(line), None)));
        }
        rows.retain(|row| row.any(Option::is_some));
        rows
    }
}
