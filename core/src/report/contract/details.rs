//! The JSON of a contract comparison, with the keys and messages that codedecay's readers expect.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edits::Edit;
use crate::contract::diff::{Paired, Site};
use crate::contract::model::{Contract, Direction, Operation, Trigger};
use crate::document::Json;
use crate::kinds::contract::{Fact, Severity};
use crate::report::{Item, Location, Status};
use crate::sides::Sides;

/// The comparison of one contract.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenapiDetails {
    pub id: String,
    pub schema_path: String,
    /// `passed`, `changed`, or `failed` if a part could not be checked.
    #[schemars(with = "String")]
    pub status: Status,
    pub breaking_changes: Vec<ContractChange>,
    pub non_breaking_changes: Vec<ContractChange>,
    /// Changes that a rule accepts. They are in neither of the other lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_changes: Vec<ContractChange>,
    pub errors: Vec<String>,
    pub base: ContractSide,
    pub head: ContractSide,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContractSide {
    pub schema_path: String,
    pub exists: bool,
    pub operation_count: usize,
}

impl OpenapiDetails {
    pub(super) fn new(contracts: Sides<&Contract<'_>>, items: &[Item]) -> Self {
        let Sides { base, head } = contracts.map(|contract| ContractSide {
            schema_path: contract.terms.root.file.name.to_owned(),
            exists: true,
            operation_count: contract.operations.len(),
        });
        let errors: BTreeSet<_> =
            items.iter().flat_map(|item| &item.reason).flat_map(|reason| reason.lines()).collect();
        Self {
            id: format!("openapi:{}", head.schema_path),
            schema_path: head.schema_path.clone(),
            status: Status::Failed,
            breaking_changes: Vec::new(),
            non_breaking_changes: Vec::new(),
            accepted_changes: Vec::new(),
            errors: errors.into_iter().map(str::to_owned).collect(),
            base,
            head,
        }
    }

    pub(super) fn add(&mut self, entry: ContractChange, severity: Severity) {
        if severity == Severity::Breaking {
            &mut self.breaking_changes
        } else {
            &mut self.non_breaking_changes
        }
        .push(entry);
    }
}

/// One change. `path`, `method`, `statusCode`, `schemaPath` and `witness` are for the first of its `operations`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContractChange {
    kind: String,
    /// `breaking` or `non-breaking`.
    #[schemars(with = "String")]
    severity: Impact,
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
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    witness: Option<Json>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Impact {
    Breaking,
    NonBreaking,
}

impl ContractChange {
    pub(super) fn new(
        edit: &Edit<'_>,
        sites: &[&Site],
        fingerprint: &str,
        operations: &[Paired<'_>],
    ) -> Self {
        let (finding, site) = (&edit.worst.finding, sites[0]);
        let (kind, severity) = (edit.kind(), edit.severity());
        let operation = operations[site.operation].shown;
        let section = match operation.trigger {
            Trigger::Client => "paths",
            Trigger::Webhook => "webhooks",
            Trigger::Callback { .. } => "callbacks",
        };
        let Sides { base, head } = finding.values.clone();
        Self {
            kind: kind.to_owned(),
            severity: if severity == Severity::Breaking { Impact::Breaking } else { Impact::NonBreaking },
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
            message: message(edit, site, operation),
            base,
            head,
            subject: edit.subject.clone(),
            operations: sites.iter().map(|site| operations[site.operation].shown.name.clone()).collect(),
            location: finding.origin.location(),
            fingerprint: fingerprint.to_owned(),
            needs_review: severity == Severity::Review,
            witness: edit.witness_at(site),
        }
    }
}

fn message(edit: &Edit<'_>, site: &Site, operation: &Operation<'_>) -> String {
    use Direction::{Request, Response};
    use Fact::*;
    let (Operation { name, path, .. }, Site { part, field, .. }) = (operation, site);
    let status = site.status.as_deref().unwrap_or_default();
    let reply = format!("{name} {status}");
    let (reply, detail) = (reply.trim_end(), &edit.worst.finding.detail);
    match (edit.worst.finding.fact, edit.worst.direction) {
        (PathRemoved, _) => format!("Removed API path {path}."),
        (PathAdded, _) => format!("Added API path {path}."),
        (MethodRemoved | WebhookRemoved | CallbackRemoved, _) => format!("Removed {name}."),
        (MethodAdded | WebhookAdded | CallbackAdded, _) => format!("Added {name}."),
        (StatusRemoved, _) => format!("Removed {status} response from {name}."),
        (StatusAdded, _) => format!("Added {status} response to {name}."),
        (FieldRemoved | FieldRefused, Response) => format!("Removed response field {field} from {reply}."),
        (OptionalFieldAdded, Response) => format!("Added response field {field} to {reply}."),
        (FieldBecameOptional, Response) => {
            format!("Response field {field} is no longer required for {reply}.")
        }
        (RequiredFieldAdded, Response) => {
            format!("Added required response field {field} to {reply}.")
        }
        (RequiredParameterAdded, Request) => format!("Added required {part} to {name}."),
        (OptionalParameterAdded, Request) => format!("Added optional {part} to {name}."),
        (ParameterBecameRequired, Request) => format!("{part} became required for {name}."),
        _ if part.is_empty() => format!("{name}: {detail}."),
        _ if field.is_empty() => format!("{name}, {part}: {detail}."),
        _ => format!("{name}, {part}, field {field}: {detail}."),
    }
}
