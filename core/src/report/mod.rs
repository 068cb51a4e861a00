//! The one value that every comparison yields and every format renders.

mod behavior_diff;
mod causes;
mod changed_lines;
mod contract;
pub mod differential;
mod documents;
mod gate;
mod json_changes;
mod model;
mod probe;
mod reading;
mod render;
mod review;
mod rule_notes;
mod saved;
mod schema;
mod snapshots;
mod status;
mod time_spent;

use serde::Serialize;

pub use changed_lines::{
    CauseLines, ChangedLines, DeletedLines, DiffFile, DiffLine, LineRange, LineState, NearestRequest,
    Statement, UntracedFile,
};
pub use contract::compare_openapi;
pub use documents::compare_json;
pub use model::*;
pub use probe::compare_probe;
pub(crate) use reading::Reading;
pub use render::Format;
pub use review::{CauseName, OpenCause, Provenance};
pub use schema::report_schema;
pub use snapshots::{Snapshots, compare_starts, failed_alike, has_changed_routes, open_routes};
pub(crate) use status::Status;
pub use time_spent::TimeSpent;

pub use crate::contract::Location;
pub use crate::contract::conformance::{Coverage, MissedOperation, ServiceCoverage};
pub use crate::evidence::{Evidence, Harm, Images, Layout, Mark, MarkKind, Part, Place, StartCount, Starts};
pub use crate::input::{InputDigest, Role};
pub use crate::plan::Reproducer;

use behavior_diff::{CompareResult, JsonChanges};
use contract::OpenapiDetails;
use differential::DifferentialDetails;

/// The result of a comparison.
#[derive(Debug, Clone)]
pub struct Report {
    pub(crate) findings: Findings,
    pub(crate) details: Details,
    pub(crate) exit_code: u8,
    /// Show everything, without caps.
    pub(crate) all: bool,
}

/// The keys that only one command's JSON has.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Details {
    Compare(CompareResult),
    Json(JsonChanges),
    Openapi(OpenapiDetails),
    Differential(Box<DifferentialDetails>),
    /// One probe's comparison is only a part of a `differential` report, and has no keys of its own.
    Probe,
}

impl Report {
    pub(crate) fn new(findings: Findings, details: Details, exit_code: u8, all: bool) -> Self {
        Self { findings, details, exit_code, all }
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
