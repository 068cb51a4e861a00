//! A contract's result, as findings and in codedecay's JSON.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Status, count, merge};
use crate::Report;
use crate::document::{Document, Json, Node};
use crate::report::{Findings, Verdict};

pub struct ContractResult {
    /// The file as the config names it, or the service and the route that serves it.
    pub path: String,
    /// Whether base and head have it.
    pub exists: [bool; 2],
    pub report: Result<Report, String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ContractSummary {
    total: usize,
    passed: usize,
    changed: usize,
    failed: usize,
    breaking_changes: usize,
    non_breaking_changes: usize,
}

impl ContractSummary {
    pub(super) fn of(contracts: &[ContractResult]) -> Self {
        let statuses: Vec<_> = contracts.iter().map(ContractResult::status).collect();
        let details: Vec<_> = contracts.iter().filter_map(ContractResult::details).collect();
        let sum = |key| details.iter().filter_map(|details| details.root().get(key)).map(Node::count).sum();
        Self {
            total: contracts.len(),
            passed: count(&statuses, Status::Passed),
            changed: count(&statuses, Status::Changed),
            failed: count(&statuses, Status::Failed),
            breaking_changes: sum("breakingChanges"),
            non_breaking_changes: sum("nonBreakingChanges"),
        }
    }
}

impl ContractResult {
    pub(super) fn status(&self) -> Status {
        self.report.as_ref().map_or(Status::Failed, Status::of)
    }

    pub(super) fn has_compatible_changes(&self) -> bool {
        self.report.as_ref().is_ok_and(|report| report.verdict() == Verdict::Compatible)
    }

    fn details(&self) -> Option<Document<'_>> {
        Document::from_json(self.report.as_ref().ok()?.details.as_str()).ok()
    }

    /// With `qualify`, operations are named after their contract too.
    pub(super) fn add_to(&self, whole: &mut Findings, qualify: bool) {
        match &self.report {
            Ok(Report { findings, .. }) => {
                merge::absorb(whole, findings, |name| {
                    if qualify { format!("{}: {name}", self.path) } else { name.to_owned() }
                });
                whole.notes.extend_from_slice(&findings.notes);
            }
            Err(error) => whole.items.push(merge::unanswered(
                format!("Contract: {}", self.path),
                Verdict::NotChecked,
                error,
            )),
        }
    }

    /// The comparison's own object, with files named as the config names them.
    pub(super) fn json(&self, rerun_command: &str) -> Json {
        let details = self.details();
        let root = details.as_ref().map(Document::root);
        let side = |key, exists: bool| {
            let operations =
                root.and_then(|root| root.get(key)?.get("operationCount")?.text().parse::<u64>().ok());
            Json::of(
                &json!({"schemaPath": self.path, "exists": exists, "operationCount": operations.unwrap_or(0)}),
            )
        };
        let listed = |key| root.and_then(|root| root.get(key)).map_or(Json::of(&json!([])), Node::to_json);
        let mut members = vec![
            ("id", Json::of(&format!("openapi:{}", self.path))),
            ("schemaPath", Json::of(&self.path)),
            ("status", Json::of(&self.status())),
            ("breakingChanges", listed("breakingChanges")),
            ("nonBreakingChanges", listed("nonBreakingChanges")),
            (
                "errors",
                self.report.as_ref().err().map_or_else(|| listed("errors"), |error| Json::of(&[error])),
            ),
            ("rerunCommand", Json::of(rerun_command)),
            ("base", side("base", self.exists[0])),
            ("head", side("head", self.exists[1])),
        ];
        for (key, value) in root.into_iter().flat_map(Node::entries) {
            if members.iter().all(|(known, _)| *known != key) {
                members.push((key, value.to_json()));
            }
        }
        Json::object(&members)
    }
}
