//! The one error type: what is wrong with which input, and where.

use std::fmt;

/// An input that cannot be used. Its text names the file, the place and the cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
}

impl Error {
    pub(crate) fn new(file: &str, message: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: None, column: None, message: message.into() }
    }

    /// The name of the input, and the line in it if one is to blame.
    #[doc(hidden)]
    pub fn place(&self) -> (&str, Option<usize>) {
        (&self.file, self.line)
    }

    pub(crate) fn too_new(file: &str, version: u32, known: u32) -> Self {
        Self::new(
            file,
            format!("formatVersion {version} is newer than this samediff reads ({known}); upgrade samediff"),
        )
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn at(self, line: usize, column: usize) -> Self {
        Self { line: Some(line), column: Some(column), ..self }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: file.to_owned(), ..self }
    }
}

/// serde's message without its position, since ours stands in front, and without Rust's names for types.
pub(crate) fn in_plain_words(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = error.to_string();
    let message = message.trim_end_matches(&position);
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.to_owned() };
    // The text that stands in the wrong place may be a credential.
    let found = if found.starts_with("invalid type: string") { "invalid type: text" } else { found };
    let expected = match expected {
        "f64" => "a number",
        "u16" => "a whole number from 0 to 65535",
        "a nonzero u16" => "a whole number from 1 to 65535",
        "u32" | "u64" | "usize" | "i64" => "a whole number",
        "a nonzero u32" | "a nonzero u64" => "a whole number above 0",
        "a sequence" => "a list",
        _ if expected.starts_with("struct ") => "a map",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        for number in [self.line, self.column].into_iter().flatten() {
            write!(f, ":{number}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for Error {}

/// A setting that has none of the values which it may have. Whoever read it adds the file and the place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(pub(crate) String);

/// Why a contract, or a file that it refers to, could not be had.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);
