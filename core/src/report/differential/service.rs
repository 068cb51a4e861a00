//! A service's result, as findings and in the JSON report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::explored::{Effort, Explored};
use super::merge::{self, Owner};
use super::{Gap, Status, gaps};
use crate::Report;
use crate::document::Json;
use crate::explore::Reach;
use crate::report::behavior_diff::RouteLists;
use crate::report::{
    Cause, Coverage, Details, Findings, Item, ItemKind, MissedOperation, Noise, Note, NoteKind,
    ServiceCoverage, Verdict,
};
use crate::sides::Sides;

pub struct ServiceResult {
    pub name: String,
    pub rerun_command: String,
    /// The folder with its snapshots and logs.
    pub artifacts: String,
    /// All that it meant to compare and did not.
    pub gaps: Vec<Gap>,
    pub starts: Sides<usize>,
    /// The comparison of its snapshots, if both were taken.
    pub report: Option<Report>,
    /// How many of its routes failed in the same way on both sides.
    pub failed_alike: usize,
    pub explored: Option<Explored>,
    /// Only head has it, so it has nothing to be compared with.
    pub is_new: bool,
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
        if self.is_new && self.gaps.is_empty() {
            return Status::Passed;
        }
        gaps::status(&Vec::from_iter(self.parts().map(|findings| findings.verdict)), &self.gaps)
    }

    pub fn is_traced(&self) -> bool {
        self.reach().is_some()
    }

    pub(crate) fn reach(&self) -> Option<&Reach> {
        self.explored.as_ref()?.reach.as_ref()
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

    /// `has_peers` says that the config has other services.
    pub(super) fn add_to(&self, whole: &mut Findings, has_peers: bool) {
        let own = |text: &str| format!("{}: {text}", self.name);
        let (of_parts, of_all): (Vec<_>, Vec<_>) = self.gaps.iter().partition(|gap| gap.subject.is_some());
        let owned = |name, gap| Item { owner: Some(self.name.clone()), ..Item::of_gap(name, gap) };
        if let Some(first) = of_all.first() {
            let reason =
                Vec::from_iter(of_all.iter().map(|gap| gap.reason.as_str())).join(Item::REASON_BREAK);
            whole
                .items
                .push(Item { reason: Some(reason), ..owned(format!("Service: {}", self.name), *first) });
        }
        for gap in of_parts {
            merge::add_item(&mut whole.items, owned(own(gap.subject.as_deref().unwrap_or_default()), gap));
        }
        let kinds = self.report.iter().map(|_| ItemKind::Route).chain([ItemKind::Explored]);
        for (findings, kind) in self.parts().zip(kinds) {
            merge::absorb(whole, findings, &Owner { kind, name: Some(&self.name), has_peers }, own);
            whole.notes.extend(findings.notes.iter().filter_map(|note| match note.kind {
                NoteKind::UnusedRule => Some(note.clone()),
                // Exploring may have found a change in such a route, so they are counted anew.
                NoteKind::FailedAlike => None,
                kind => Some(Note { kind, text: own(&note.text) }),
            }));
        }
        let prefix = own("");
        let failed_alike = whole.note_on_failed_alike(|item| {
            item.name.strip_prefix(&prefix).filter(|_| item.owner.as_ref() == Some(&self.name))
        });
        whole.notes.extend(failed_alike.map(|note| Note { text: own(&note.text), ..note }));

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
        let reasons = Vec::from_iter(self.gaps.iter().map(|gap| match &gap.subject {
            Some(subject) => format!("{subject}: {}", gap.reason),
            None => gap.reason.clone(),
        }));
        ServiceJson {
            name: self.name.clone(),
            status: self.status(),
            error: (!reasons.is_empty()).then(|| reasons.join("\n")),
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

const UNTOUCHED: &str = "the change touches none of its `paths`";

pub(super) fn add_untouched(whole: &mut Findings, name: &str) {
    let item = Item::new(format!("Service: {name}"), Verdict::Skipped);
    whole.items.push(Item { owner: Some(name.to_owned()), reason: Some(UNTOUCHED.to_owned()), ..item });
}

pub(super) fn untouched_json(name: &str, rerun_command: &str) -> ServiceJson {
    ServiceJson {
        name: name.to_owned(),
        status: Status::Skipped,
        error: None,
        result: None,
        starts: Some(Sides::twice(0)),
        causes: Vec::new(),
        noise: Vec::new(),
        coverage: None,
        explored: None,
        rerun_command: rerun_command.to_owned(),
        artifacts_directory: String::new(),
    }
}
