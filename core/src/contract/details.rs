//! The JSON of a contract comparison, with the keys and messages that codedecay's readers expect.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::diff::{Paired, Site};
use super::kinds::{Fact, Severity};
use super::model::{Contract, Operation, Trigger};
use super::report::Edit;
use crate::document::Json;
use crate::report::{Item, Location};

/// The comparison of one contract.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OpenapiDetails")]
pub struct Details {
    pub id: String,
    pub schema_path: String,
    /// `passed`, `changed`, or `failed` if a part could not be checked.
    pub status: &'static str,
    pub breaking_changes: Vec<Entry>,
    pub non_breaking_changes: Vec<Entry>,
    /// Changes that a rule accepts. They are in neither of the other lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_changes: Vec<Entry>,
    pub errors: Vec<String>,
    pub base: Side,
    pub head: Side,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ContractSide")]
pub struct Side {
    schema_path: String,
    exists: bool,
    operation_count: usize,
}

impl Details {
    pub(super) fn new(contracts: [&Contract<'_>; 2], items: &[Item]) -> Self {
        let [base, head] = contracts.map(|contract| Side {
            schema_path: contract.terms.root.file.name.to_owned(),
            exists: true,
            operation_count: contract.operations.len(),
        });
        let errors: BTreeSet<_> =
            items.iter().flat_map(|item| &item.reason).flat_map(|reason| reason.lines()).collect();
        Self {
            id: format!("openapi:{}", head.schema_path),
            schema_path: head.schema_path.clone(),
            status: "failed",
            breaking_changes: Vec::new(),
            non_breaking_changes: Vec::new(),
            accepted_changes: Vec::new(),
            errors: errors.into_iter().map(str::to_owned).collect(),
            base,
            head,
        }
    }

    pub(super) fn add(&mut self, entry: Entry, severity: Severity) {
        if severity == Severity::Breaking {
            &mut self.breaking_changes
        } else {
            &mut self.non_breaking_changes
        }
        .push(entry);
    }
}

/// One change. `path`, `method`, `statusCode`, `schemaPath` and `witness` are for the first of its `operations`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ContractChange")]
pub struct Entry {
    kind: &'static str,
    /// `breaking` or `non-breaking`.
    severity: &'static str,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_path: Option<String>,
    message: String,
    base: String,
    head: String,
    /// What was edited, such as `Pet.name`.
    subject: String,
    operations: Vec<String>,
    location: Location,
    fingerprint: String,
    needs_review: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Json>,
}

impl Entry {
    pub(super) fn new(edit: &Edit<'_>, operations: &[Paired<'_>]) -> Self {
        let (finding, site) = (&edit.worst.finding, &edit.worst.sites[0]);
        let (kind, severity) = edit.worst.verdict();
        let operation = operations[site.operation].shown;
        let section = if operation.trigger == Trigger::Client {
            "paths"
        } else if operation.trigger == Trigger::Webhook {
            "webhooks"
        } else {
            "callbacks"
        };
        let others = edit.sites.keys().filter(|index| **index != site.operation);
        let [base, head] = finding.values.clone();
        Self {
            kind,
            severity: if severity == Severity::Breaking { "breaking" } else { "non-breaking" },
            path: operation.path.to_owned(),
            method: (!matches!(finding.fact, Fact::PathAdded | Fact::PathRemoved))
                .then(|| operation.method.clone()),
            status_code: site.status.clone(),
            schema_path: (!site.schema_path.is_empty()).then(|| {
                format!(
                    "{section}.{}.{}{}",
                    operation.path,
                    operation.method.to_lowercase(),
                    site.schema_path
                )
            }),
            message: message(kind, edit, site, operation),
            base,
            head,
            subject: edit.subject.clone(),
            operations: [&site.operation]
                .into_iter()
                .chain(others)
                .map(|index| operations[*index].shown.name.clone())
                .collect(),
            location: finding.origin.location(),
            fingerprint: edit.fingerprint.clone(),
            needs_review: severity == Severity::Review,
            witness: edit.worst.witness.clone(),
        }
    }
}

fn message(kind: &str, edit: &Edit<'_>, site: &Site, operation: &Operation<'_>) -> String {
    let (Operation { name, path, .. }, Site { part, field, .. }) = (operation, site);
    let status = site.status.as_deref().unwrap_or_default();
    let reply = format!("{name} {status}");
    let (reply, detail) = (reply.trim_end(), &edit.worst.finding.detail);
    match kind {
        "removed-path" => format!("Removed API path {path}."),
        "added-path" => format!("Added API path {path}."),
        "removed-method" | "removed-webhook" | "removed-callback" => format!("Removed {name}."),
        "added-method" | "added-webhook" | "added-callback" => format!("Added {name}."),
        "removed-status-code" => format!("Removed {status} response from {name}."),
        "added-status-code" => format!("Added {status} response to {name}."),
        "removed-response-field" => format!("Removed response field {field} from {reply}."),
        "added-response-field" => format!("Added response field {field} to {reply}."),
        "response-required-field-removed" => {
            format!("Response field {field} is no longer required for {reply}.")
        }
        "response-required-field-added" if edit.worst.finding.fact == Fact::RequiredFieldAdded => {
            format!("Added required response field {field} to {reply}.")
        }
        "required-request-parameter-added" => format!("Added required {part} to {name}."),
        "optional-request-parameter-added" => format!("Added optional {part} to {name}."),
        "request-parameter-became-required" => format!("{part} became required for {name}."),
        _ if part.is_empty() => format!("{name}: {detail}."),
        _ if field.is_empty() => format!("{name}, {part}: {detail}."),
        _ => format!("{name}, {part}, field {field}: {detail}."),
    }
}
