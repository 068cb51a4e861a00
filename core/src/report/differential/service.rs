//! A service's result, as findings and in the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Status;
use super::explored::{Effort, Explored};
use super::merge::{self, Owner};
use crate::Report;
use crate::document::Json;
use crate::report::behavior_diff::RouteLists;
use crate::report::{
    Cause, Coverage, Details, Findings, Item, ItemKind, MissedOperation, Noise, Note, NoteKind, Reading,
    ServiceCoverage, Verdict,
};
use crate::sides::Sides;

pub struct ServiceResult {
    pub name: String,
    pub rerun_command: String,
    /// The folder with its snapshots and logs.
    pub artifacts: String,
    /// Each reason why it could not be checked, with the end of its log.
    pub errors: Vec<String>,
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
            Some(_) if self.errors.is_empty() && verdicts.contains(&Verdict::Changed) => Status::Changed,
            Some(worst) if self.errors.is_empty() => Status::from(*worst),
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

    pub(super) fn operations(&self) -> impl Iterator<Item = Reading> {
        self.explored.iter().flat_map(|explored| explored.findings.readings()).map(|(_, reading)| reading)
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = Reading> {
        self.report.iter().flat_map(|report| report.findings.readings()).map(|(_, reading)| reading)
    }

    /// `has_peers` says that the config has other services.
    pub(super) fn add_to(&self, whole: &mut Findings, has_peers: bool) {
        let own = |text: &str| format!("{}: {text}", self.name);
        for (error, number) in self.errors.iter().zip(1..) {
            let number = if number == 1 { String::new() } else { format!(" #{number}") };
            let item =
                Item::unanswered(format!("Service: {}{number}", self.name), Verdict::NotChecked, error);
            whole.items.push(Item { owner: Some(self.name.clone()), ..item });
        }
        let kinds = self.report.iter().map(|_| ItemKind::Route).chain([ItemKind::Explored]);
        for (findings, kind) in self.parts().zip(kinds) {
            merge::absorb(whole, findings, &Owner { kind, name: Some(&self.name), has_peers }, own);
            whole.notes.extend(findings.notes.iter().map(|note| match note.kind {
                NoteKind::UnusedRule => note.clone(),
                kind => Note { kind, text: own(&note.text) },
            }));
        }
        if let Some(coverage) = self.coverage() {
            let sum = whole.coverage.get_or_insert_default();
            let (name, operations, reached) = (self.name.clone(), coverage.operations, coverage.reached());
            sum.services.extend(has_peers.then_some(ServiceCoverage { name, operations, reached }));
            sum.operations += coverage.operations;
            sum.missed.extend(
                coverage
                    .missed
                    .iter()
                    .map(|missed| MissedOperation { operation: own(&missed.operation), ..missed.clone() }),
            );
            sum.missed.sort_by_cached_key(|missed| !missed.changed);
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
            error: (!self.errors.is_empty()).then(|| self.errors.join("\n")),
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
