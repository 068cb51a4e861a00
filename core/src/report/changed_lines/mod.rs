//! Which of the changed lines ran, by tracing and by coverage files.

mod count;
mod diff;
mod of_causes;
#[cfg(test)]
mod tests;
mod wording;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use diff::{DiffFile, DiffLine, LineState};
pub use of_causes::CauseLines;
pub(crate) use wording::LineGap;

use super::Reproducer;

/// The lines that head adds or edits, as far as they can run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedLines {
    pub total: usize,
    pub ran: usize,
    /// The others.
    pub missed: Vec<LineRange>,
    /// Changed files of a language that is measured, on which the coverage file is silent. Their lines did not run.
    pub unmeasured: Vec<String>,
    #[serde(default, skip_serializing_if = "DeletedLines::is_empty")]
    pub deleted: DeletedLines,
    /// Changed files of which tracing cannot say what ran. Their lines are not in `total`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untraced: Vec<UntracedFile>,
    /// Exploring stopped at a cause, and did not try to reach the other lines.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ended_at_cause: bool,
    /// The change to each traced source file. Those with a line that never ran or made a difference come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<DiffFile>,
    /// How many lines `diff` leaves out for its size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_lines_left_out: Option<usize>,
}

/// The statements that head deletes with no other in their place, and whether they ran on base.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeletedLines {
    pub total: usize,
    pub ran: usize,
    /// The others, by their files and numbers in base.
    pub missed: Vec<LineRange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UntracedFile {
    pub file: String,
    /// Its changed lines of code, which `require` counts as not run. A data file or a template has none.
    pub code_lines: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    /// From the top of the repository.
    pub file: String,
    pub first: usize,
    pub last: usize,
    /// For traced lines of head, if any request came near.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<NearestRequest>,
}

/// The request that came nearest to lines that never ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NearestRequest {
    pub service: String,
    /// Such as `POST /orders`.
    pub operation: String,
    pub reproducer: Reproducer,
    /// The last statement on the way to those lines that it ran.
    pub stopped_at: Statement,
}

/// In head.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Statement {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl DeletedLines {
    fn is_empty(&self) -> bool {
        self.total == 0
    }
}

impl ChangedLines {
    /// How many lines ran on either side, and of how many.
    pub(crate) fn on_both_sides(&self) -> (usize, usize) {
        (self.ran + self.deleted.ran, self.total + self.deleted.total)
    }

    pub(crate) fn untraced_code_lines(&self) -> usize {
        self.untraced.iter().map(|file| file.code_lines).sum()
    }
}
