//! An error that is kept: for the report, or for each of several callers.

use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub struct KeptError(String);

impl KeptError {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(format!("{message:#}"))
    }
}

impl std::ops::Deref for KeptError {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<anyhow::Error> for KeptError {
    fn from(error: anyhow::Error) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for KeptError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for KeptError {}
