//! Each kind of text as a tree, so that one diff and one noise model serve them all.

use super::markup::Spacing;
use super::{Document, Json, markup, table};
use crate::limits::BODY_VALUES;

/// How a text is read, and how places in it are named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Json,
    /// An array with one JSON value for each line.
    JsonLines,
    /// An array of lines.
    Lines,
    Html,
    /// HTML with its white space as it was written.
    SpacedHtml,
    Xml,
    /// Values separated by this byte.
    Table(u8),
    /// An object of header values and cookies.
    Headers,
    /// An object with one list, whose order means nothing: the calls to an upstream, or the rows of a table.
    Records,
}

impl Dialect {
    /// The ways to read a text of this media type, the most telling first.
    pub(crate) fn candidates(media_type: &str) -> &'static [Self] {
        match media_type {
            "text/html" => &[Self::Html],
            "text/csv" | "application/csv" => &[Self::Table(b','), Self::Table(b';')],
            "text/tab-separated-values" => &[Self::Table(b'\t')],
            _ if media_type.ends_with("xml") => &[Self::Xml],
            _ => &[Self::Json, Self::JsonLines],
        }
    }

    /// Whether users can point into it with JSONPath.
    pub(crate) fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::JsonLines | Self::Records)
    }

    pub(crate) fn is_markup(self) -> bool {
        matches!(self, Self::Html | Self::SpacedHtml | Self::Xml)
    }

    /// Whether its strings are running text, in which each edit is a place of its own.
    pub(crate) fn is_prose(self) -> bool {
        self == Self::Lines || self.is_markup()
    }

    /// Whether the text has more lines, or commas between values, than a tree may have.
    pub(crate) fn is_too_large(self, text: &str) -> bool {
        let separator = if self == Self::Lines { b'\n' } else { b',' };
        text.len() > BODY_VALUES && memchr::memchr_iter(separator, text.as_bytes()).count() > BODY_VALUES
    }

    /// `None` if the text is not of this kind.
    pub(crate) fn read(self, text: &str) -> Option<Document<'_>> {
        let json = match self {
            Self::Json | Self::Headers | Self::Records => return Document::from_json(text).ok(),
            Self::JsonLines => json_lines(text)?,
            Self::Lines => Json::of(&text.split('\n').collect::<Vec<_>>()).as_str().to_owned(),
            Self::Html => markup::html(text, Spacing::Collapsed)?.to_string(),
            Self::SpacedHtml => markup::html(text, Spacing::Kept)?.to_string(),
            Self::Xml => markup::xml(text)?.to_string(),
            Self::Table(separator) => table::read(text, separator)?,
        };
        Document::from_json(json).ok()
    }
}

fn json_lines(text: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_record = |line: &&str| line.starts_with(['{', '[']) && Document::from_json(*line).is_ok();
    lines.iter().all(is_record).then(|| format!("[{}]", lines.join(",")))
}
