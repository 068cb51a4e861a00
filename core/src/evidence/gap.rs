//! Something that a part of a run meant to compare, and did not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq)]
pub struct Gap {
    pub kind: GapKind,
    /// The operation, table or upstream that it is about. `None` is the whole part.
    pub subject: Option<String>,
    /// What was lost, and the fix. It may have several lines, such as the end of a log.
    pub reason: String,
}

/// Why something was not checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GapKind {
    /// `safety.allowCommands` is not true.
    NotAllowed,
    /// A side did not start, or went down.
    Start,
    /// The service did not let a user in.
    Access,
    RateLimit,
    /// Writes were left out, because no fresh start is known to bring the data back.
    ProtectedData,
    /// The data that a request needs was gone before both sides had been asked.
    UsedUpData,
    /// No request could be made, or none got through.
    Exploring,
    /// The tests could not be recorded.
    Recording,
    Coverage,
    /// The service was not told the address of an upstream.
    UnseenCalls,
    /// A table has rows that cannot be read, or that changed unwatched.
    UnseenRows,
    /// Calls or rows kept coming when no request was waited on.
    StrayEffects,
    /// A signal or the time limit ended the run.
    Stopped,
    /// The run fell short of `require`.
    Requirement,
    /// A submodule has edits, which `check` cannot take.
    Uncommitted,
}

impl Gap {
    pub fn new(kind: GapKind, reason: impl Into<String>) -> Self {
        Self { kind, subject: None, reason: reason.into() }
    }

    #[must_use]
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }
}
