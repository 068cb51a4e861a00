//! The one value that every comparison yields and every format renders.

pub mod differential;
mod model;
mod render;
mod saved;
mod schema;

use serde::Serialize;

pub use model::*;
pub use render::Format;
pub use schema::report_schema;

use crate::document::Json;

/// The result of a comparison.
#[derive(Debug, Clone)]
pub struct Report {
    pub(crate) findings: Findings,
    /// The keys that only this command's JSON has, as an object.
    pub(crate) details: Json,
    pub(crate) exit_code: u8,
    /// Show everything, without caps.
    pub(crate) all: bool,
}

impl Report {
    pub(crate) fn new(findings: Findings, details: &impl Serialize, exit_code: u8, all: bool) -> Self {
        Self { findings, details: Json::of(details), exit_code, all }
    }

    pub fn verdict(&self) -> Verdict {
        self.findings.verdict
    }

    /// Lifts the caps on what a saved report shows.
    #[doc(hidden)]
    #[must_use]
    pub fn showing_all(self, all: bool) -> Self {
        Self { all, ..self }
    }

    /// The exit code of the command that makes this kind of report.
    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }
}
