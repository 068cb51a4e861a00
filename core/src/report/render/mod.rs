//! A report as text, in each format.

mod excerpt;
mod html;
mod junit;
mod labels;
mod markdown;
mod sarif;
#[cfg(test)]
mod tests;
mod text;

use std::str::FromStr;

pub(super) use text::cause_as_text;

use crate::InvalidValue;
use crate::Report;
use crate::words::escaped_for_json;

/// The ways to write a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Text,
    /// Text with terminal colours.
    Ansi,
    Markdown,
    Json,
    Html,
    Junit,
    Sarif,
}

impl FromStr for Format {
    type Err = InvalidValue;

    /// Reads the names that `--format` takes, in any letter case.
    fn from_str(name: &str) -> Result<Self, InvalidValue> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "markdown" => Ok(Self::Markdown),
            "json" => Ok(Self::Json),
            "html" => Ok(Self::Html),
            "junit" => Ok(Self::Junit),
            "sarif" => Ok(Self::Sarif),
            _ => Err(InvalidValue("the formats are text, markdown, json, html, junit and sarif".to_owned())),
        }
    }
}

impl Report {
    /// The report in `format`. The same report always gives the same bytes.
    // Inlined, so that the viewer's module leaves out the formats that it never asks for.
    #[inline(always)]
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => escaped_for_json(&self.to_json()).into_owned(),
            Format::Ansi => text::render(self, true),
            Format::Text => text::render(self, false),
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
            Format::Junit => junit::render(self),
            Format::Sarif => sarif::render(self),
        }
    }
}
