//! A report as text, in each format.

mod text;

use std::str::FromStr;

use crate::Report;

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
    type Err = String;

    /// Reads the names that `--format` takes, in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "markdown" => Ok(Self::Markdown),
            "json" => Ok(Self::Json),
            "html" => Ok(Self::Html),
            "junit" => Ok(Self::Junit),
            "sarif" => Ok(Self::Sarif),
            _ => Err("the formats are text, markdown, json, html, junit and sarif".to_owned()),
        }
    }
}

impl Report {
    /// The report in `format`. The same report always gives the same bytes.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => self.to_json(),
            Format::Ansi => text::render(self, true),
            _ => text::render(self, false),
        }
    }
}
