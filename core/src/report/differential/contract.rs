//! A contract's result, as findings and in codedecay's JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::merge::{self, Owner};
use super::{Status, count};
use crate::Report;
use crate::report::contract::{ContractChange, ContractSide, OpenapiDetails};
use crate::report::{Details, Findings, Item, ItemKind, Reading, Verdict};
use crate::sides::Sides;

pub struct ContractResult {
    /// The file as the config names it, or the service and the route that serves it.
    pub path: String,
    /// Whether each side has it.
    pub exists: Sides<bool>,
    pub report: Result<Report, crate::Unreadable>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContractSummary {
    pub total: usize,
    pub passed: usize,
    pub changed: usize,
    pub failed: usize,
    pub breaking_changes: usize,
    pub non_breaking_changes: usize,
}

/// As [`OpenapiDetails`], with files named as the config names them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContractJson {
    pub id: String,
    pub schema_path: String,
    pub status: Status,
    pub breaking_changes: Vec<ContractChange>,
    pub non_breaking_changes: Vec<ContractChange>,
    pub errors: Vec<String>,
    pub rerun_command: String,
    pub base: ContractSide,
    pub head: ContractSide,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_changes: Vec<ContractChange>,
}

impl ContractSummary {
    pub(super) fn of(contracts: &[ContractResult]) -> Self {
        let statuses: Vec<_> = contracts.iter().map(ContractResult::status).collect();
        let details = || contracts.iter().filter_map(ContractResult::details);
        Self {
            total: contracts.len(),
            passed: count(&statuses, Status::Passed),
            changed: count(&statuses, Status::Changed),
            failed: count(&statuses, Status::Failed),
            breaking_changes: details().map(|details| details.breaking_changes.len()).sum(),
            non_breaking_changes: details().map(|details| details.non_breaking_changes.len()).sum(),
        }
    }
}

impl ContractResult {
    pub(super) fn status(&self) -> Status {
        self.report.as_ref().map_or(Status::Failed, Status::of)
    }

    pub(super) fn reading(&self) -> Reading {
        match &self.report {
            Ok(report) if report.verdict() != Verdict::NotChecked => {
                report.findings.readings().map(|(_, reading)| reading).min().unwrap_or(Reading::Same)
            }
            _ => Reading::NotChecked,
        }
    }

    pub(super) fn breaks(&self) -> bool {
        self.details().is_some_and(|details| !details.breaking_changes.is_empty())
    }

    fn details(&self) -> Option<&OpenapiDetails> {
        match &self.report {
            Ok(Report { details: Details::Openapi(details), .. }) => Some(details),
            _ => None,
        }
    }

    /// With `qualify`, operations are named after their contract too.
    pub(super) fn add_to(&self, whole: &mut Findings, qualify: bool) {
        match &self.report {
            Ok(Report { findings, .. }) => {
                let owner = Owner { kind: ItemKind::Contract, name: Some(&self.path), has_peers: qualify };
                merge::absorb(whole, findings, &owner, |name| {
                    if qualify { format!("{}: {name}", self.path) } else { name.to_owned() }
                });
                whole.notes.extend_from_slice(&findings.notes);
            }
            Err(error) => whole.items.push(Item::unanswered(
                format!("Contract: {}", self.path),
                Verdict::NotChecked,
                &error.0,
            )),
        }
    }

    pub(super) fn json(&self, rerun_command: &str) -> ContractJson {
        let details = self.details();
        let counts =
            details.map(|details| Sides::new(&details.base, &details.head).map(|side| side.operation_count));
        let Sides { base, head } =
            self.exists.zip(counts.unwrap_or_default()).map(|(exists, operation_count)| ContractSide {
                schema_path: self.path.clone(),
                exists,
                operation_count,
            });
        let errors = details
            .into_iter()
            .flat_map(|details| &details.errors)
            .chain(self.report.as_ref().err().map(|error| &error.0));
        ContractJson {
            id: format!("openapi:{}", self.path),
            schema_path: self.path.clone(),
            status: self.status(),
            breaking_changes: details.map_or_else(Vec::new, |details| details.breaking_changes.clone()),
            non_breaking_changes: details
                .map_or_else(Vec::new, |details| details.non_breaking_changes.clone()),
            errors: errors.cloned().collect(),
            rerun_command: rerun_command.to_owned(),
            base,
            head,
            accepted_changes: details.map_or_else(Vec::new, |details| details.accepted_changes.clone()),
        }
    }
}
