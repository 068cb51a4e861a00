//! A service's result, as findings and in the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::explored::{Effort, Explored};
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
    /// How many of its routes failed in the same way on both sides.
    pub failed_alike: usize,
    pub explored: Option<Explored>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explored: Option<Effort>,
    pub rerun_command: String,
    pub artifacts_directory: String,
}

impl ServiceResult {
    pub(super) fn status(&self) -> Status {
        let verdicts = Vec::from_iter(self.parts().map(|findings| findings.verdict));
        match verdicts.iter().max() {
            Some(_) if self.error.is_none() && verdicts.contains(&Verdict::Changed) => Status::Changed,
            Some(worst) if self.error.is_none() => Status::from(*worst),
            _ => Status::Failed,
        }
    }

    /// The findings of its routes, and of exploring.
    fn parts(&self) -> impl DoubleEndedIterator<Item = &Findings> {
        self.report
            .iter()
            .map(|report| &report.findings)
            .chain(self.explored.iter().map(|explored| &explored.findings))
    }

    fn coverage(&self) -> Option<&Coverage> {
        self.parts().next_back()?.coverage.as_ref()
    }

    pub(super) fn operation_statuses(&self) -> impl Iterator<Item = Status> {
        self.explored.iter().flat_map(|explored| &explored.findings.items).map(|item| item.verdict.into())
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
        for findings in self.parts() {
            merge::absorb(whole, findings, own);
            whole.notes.extend(findings.notes.iter().map(|note| match note.kind {
                NoteKind::UnusedRule => note.clone(),
                kind => Note { kind, text: own(&note.text) },
            }));
        }
        if let Some(coverage) = self.coverage() {
            let sum = whole.coverage.get_or_insert(Coverage { operations: 0, missed: Vec::new() });
            sum.operations += coverage.operations;
            sum.missed.extend(
                coverage
                    .missed
                    .iter()
                    .map(|missed| MissedOperation { operation: own(&missed.operation), ..missed.clone() }),
            );
            sum.missed.sort_by_key(|missed| !missed.changed);
        }
    }

    pub(super) fn json(&self) -> ServiceJson {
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
            causes: self.parts().flat_map(|findings| findings.causes.clone()).collect(),
            noise: self.parts().flat_map(|findings| findings.noise.clone()).collect(),
            coverage: self.coverage().cloned(),
            explored: self.explored.as_ref().map(|explored| explored.effort.clone()),
            rerun_command: self.rerun_command.clone(),
            artifacts_directory: self.artifacts.clone(),
        }
    }
}
