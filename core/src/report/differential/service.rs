//! A service's result, as findings and in the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Status, merge};
use crate::Report;
use crate::document::Json;
use crate::report::behavior_diff::RouteLists;
use crate::report::{
    Cause, Coverage, Details, Findings, Item, MissedOperation, Noise, Note, NoteKind, Verdict,
};
use crate::sides::Sides;

pub struct ServiceResult {
    pub name: String,
    pub rerun_command: String,
    /// The folder with its snapshots and logs.
    pub artifacts: String,
    /// Why it could not be checked, with the end of its log.
    pub error: Option<String>,
    pub starts: Sides<usize>,
    /// The comparison of its snapshots, if both were taken.
    pub report: Option<Report>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServiceJson {
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// As in `compare --json`, or null if the service did not answer.
    #[schemars(with = "Option<Json>")]
    pub result: Option<RouteLists>,
    /// How often each side was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<Sides<usize>>,
    pub causes: Vec<Cause>,
    pub noise: Vec<Noise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    pub rerun_command: String,
    pub artifacts_directory: String,
}

impl ServiceResult {
    pub(super) fn status(&self) -> Status {
        match &self.report {
            Some(report) if self.error.is_none() => Status::of(report),
            _ => Status::Failed,
        }
    }

    pub(super) fn route_statuses(&self) -> impl Iterator<Item = Status> {
        self.report.iter().flat_map(|report| &report.findings.items).map(|item: &Item| item.verdict.into())
    }

    pub(super) fn add_to(&self, whole: &mut Findings) {
        let own = |text: &str| format!("{}: {text}", self.name);
        if let Some(error) = &self.error {
            whole.items.push(merge::unanswered(
                format!("Service: {}", self.name),
                Verdict::NotChecked,
                error,
            ));
        }
        let Some(Report { findings, .. }) = &self.report else { return };
        merge::absorb(whole, findings, own);
        whole.notes.extend(findings.notes.iter().map(|note| match note.kind {
            NoteKind::UnusedRule => note.clone(),
            kind => Note { kind, text: own(&note.text) },
        }));
        if let Some(coverage) = &findings.coverage {
            let sum = whole.coverage.get_or_insert(Coverage { operations: 0, missed: Vec::new() });
            sum.operations += coverage.operations;
            sum.missed.extend(
                coverage
                    .missed
                    .iter()
                    .map(|missed| MissedOperation { operation: own(&missed.operation), ..*missed }),
            );
            sum.missed.sort_by_key(|missed| !missed.changed);
        }
    }

    pub(super) fn json(&self) -> ServiceJson {
        let findings = self.report.as_ref().map(|report| &report.findings);
        let result = |report: &Report| match &report.details {
            Details::Compare(compared) => Some(compared.result.clone()),
            _ => None,
        };
        ServiceJson {
            name: self.name.clone(),
            status: self.status(),
            error: self.error.clone(),
            result: self.report.as_ref().and_then(result),
            starts: Some(self.starts),
            causes: findings.map_or_else(Vec::new, |findings| findings.causes.clone()),
            noise: findings.map_or_else(Vec::new, |findings| findings.noise.clone()),
            coverage: findings.and_then(|findings| findings.coverage.clone()),
            rerun_command: self.rerun_command.clone(),
            artifacts_directory: self.artifacts.clone(),
        }
    }
}
