//! Changes to a report: one cause for each edit, with every operation that it reaches.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::details::{ContractChange, OpenapiDetails};
use crate::contract::diff::{Change, Comparison, Finding, Site};
use crate::contract::model::Contract;
use crate::document::Json;
use crate::evidence::Standing;
use crate::input::sha256_hex;
use crate::kinds::contract::{Fact, Severity};
use crate::report::gate::{Gate, Places, is_for_routes};
use crate::report::{
    Cause, Command, ContractEvidence, Details, Findings, Harm, Item, Note, NoteKind, Part, Place, Status,
    Verdict,
};
use crate::rules::{FailOn, Rule, aliases};
use crate::sides::Sides;
use crate::words::counted;
use crate::{Options, Report, limits};

/// The changes that go back to one edit. It speaks with the voice of the worst of them.
pub(super) struct Edit<'d> {
    pub worst: Change<'d>,
    pub subject: String,
    /// One site for each operation, by its index.
    pub sites: BTreeMap<usize, Site>,
}

impl Edit<'_> {
    pub fn severity(&self) -> Severity {
        self.worst.verdict().1
    }

    fn harm(&self) -> Harm {
        match self.severity() {
            Severity::Breaking => Harm::Breaking,
            Severity::Review => Harm::Value,
            Severity::Safe => Harm::Addition,
        }
    }

    pub fn witness_at(&self, site: &Site) -> Option<Json> {
        self.worst.witness.clone().filter(|_| site.operation == self.worst.sites[0].operation)
    }

    /// Its sites in `operations`. The witness is for the first of all, which leads if it is among them.
    fn sites_in(&self, operations: &[usize]) -> Vec<&Site> {
        let first = &self.worst.sites[0];
        let others = operations.iter().filter(|it| **it != first.operation).map(|it| &self.sites[it]);
        operations.contains(&first.operation).then_some(first).into_iter().chain(others).collect()
    }
}

fn group(mut changes: Vec<Change<'_>>) -> Vec<Edit<'_>> {
    changes.sort_by_key(|change| (change.verdict().1, change.witness.is_none()));
    let mut edits: Vec<Edit<'_>> = Vec::new();
    let mut known = FxHashMap::default();
    for mut change in changes {
        let subject = change.finding.origin.subject();
        let sites = change.sites.clone();
        change.sites.truncate(1);
        let key = (subject.clone(), change.finding.detail.clone(), change.finding.values.clone());
        let index = *known.entry(key).or_insert_with(|| {
            edits.push(Edit { worst: change, subject, sites: BTreeMap::new() });
            edits.len() - 1
        });
        for site in sites {
            edits[index].sites.entry(site.operation).or_insert(site);
        }
    }
    edits.sort_by_key(|edit| (edit.severity(), edit.worst.sites[0].operation));
    edits
}

/// An edit as the gate sees it, with an operation's index for each place.
struct Reach<'r> {
    edit: &'r Edit<'r>,
    items: &'r [Item],
    owners: &'r [String],
}

impl Places<usize> for Reach<'_> {
    fn is_in_scope(&self, operation: &usize, rule: &Rule) -> bool {
        is_for_routes(rule, || aliases(&self.items[*operation].name, None, self.owners))
    }

    fn kinds(&self, _: &usize) -> Vec<(&'static str, Harm)> {
        vec![(self.edit.worst.verdict().0, self.edit.harm())]
    }

    fn fingerprint(&self, operations: &[usize]) -> String {
        fingerprint(self.edit, operations, self.items)
    }
}

fn fingerprint(edit: &Edit<'_>, operations: &[usize], items: &[Item]) -> String {
    use Fact::*;
    let Finding { fact, detail, values, .. } = &edit.worst.finding;
    // A shared parameter comes to each operation by an edit of its own, and accepting one must not accept the next.
    let is_per_operation = matches!(
        fact,
        RequiredParameterAdded
            | OptionalParameterAdded
            | ParameterRemoved
            | RequiredBodyAdded
            | BodyRemoved
            | StatusAdded
    );
    let operations: BTreeSet<_> =
        operations.iter().filter(|_| is_per_operation).map(|index| &items[*index].name).collect();
    let covered =
        Json::of(&(edit.worst.verdict().0, &edit.subject, detail, (&values.base, &values.head), operations));
    sha256_hex(covered.as_str().as_bytes())[..12].to_owned()
}

pub(super) fn build(
    contracts: Sides<&Contract<'_>>,
    mut comparison: Comparison<'_>,
    fail_on: FailOn,
    options: &Options,
) -> Report {
    let mut findings = Findings::new(Command::Openapi);
    findings.items = items(contracts, &comparison);
    let mut details = OpenapiDetails::new(contracts, &findings.items);
    let gate = Gate { rules: options.active_rules(), fail_on };
    for edit in group(std::mem::take(&mut comparison.changes)) {
        let reach = Reach { edit: &edit, items: &findings.items, owners: &options.owners };
        for ruled in gate.rule(edit.sites.keys().copied().collect(), &reach) {
            let sites = edit.sites_in(&ruled.places);
            findings.enter(cause(&edit, &sites, &findings.items), &ruled);
            let entry = ContractChange::new(&edit, &sites, &ruled.fingerprint, &comparison.operations);
            let verdict = match ruled.decision.standing() {
                Standing::Fails => Verdict::Changed,
                Standing::Noted => Verdict::Compatible,
                Standing::Accepted => {
                    details.accepted_changes.push(entry);
                    continue;
                }
                Standing::Ignored => continue,
            };
            details.add(entry, edit.severity());
            for operation in ruled.places {
                findings.items[operation].verdict = findings.items[operation].verdict.max(verdict);
            }
        }
    }
    findings.sort_causes();
    findings.verdict = findings.items.iter().map(|item| item.verdict).max().unwrap_or(Verdict::Same);
    findings.headline = headline(&findings);
    findings.note_unused(options.active_rules(), []);
    if findings.items.is_empty() {
        findings.notes.push(Note {
            kind: NoteKind::Warning,
            text: "Neither document has an operation, so nothing was compared.".to_owned(),
        });
        findings.verdict = Verdict::NotChecked;
        details.errors.push("neither document has an operation".to_owned());
    }
    details.status = findings.verdict.into();
    let exit_code = match details.status {
        Status::Failed => 1,
        Status::Changed => 2,
        Status::Passed | Status::Skipped => 0,
    };
    Report::new(findings, Details::Openapi(details), exit_code, options.all)
}

/// One for each operation, in the comparison's order, then one for each path that could not be read.
fn items(contracts: Sides<&Contract<'_>>, comparison: &Comparison<'_>) -> Vec<Item> {
    let item = |name: &str, problems: BTreeSet<&str>| match problems.is_empty() {
        true => Item::new(name.to_owned(), Verdict::Same),
        false => Item::unanswered(name.to_owned(), Verdict::NotChecked, &Vec::from_iter(problems).join("\n")),
    };
    let (variants, steps) = (limits::SCHEMA_VARIANTS, limits::SCHEMA_STEPS);
    let limit = format!(
        "a schema is past the limit of {variants} alternatives, or the schemas past that of {steps} steps of work"
    );
    let too_large = BTreeSet::from_iter(&comparison.too_large);
    let unread = || contracts.iter().flat_map(|contract| &contract.unread_paths);
    let operations = comparison.operations.iter().enumerate().map(|(index, paired)| {
        let own = paired.sides.iter().flatten().flat_map(|side| &side.problems);
        let of_path = unread().filter(|(path, _)| *path == paired.shown.path).map(|(_, problem)| problem);
        item(
            &paired.shown.name,
            own.chain(of_path)
                .chain(too_large.contains(&index).then_some(&limit))
                .map(String::as_str)
                .collect(),
        )
    });
    let mut paths: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (path, problem) in unread() {
        paths.entry(path).or_default().insert(problem);
    }
    operations.chain(paths.into_iter().map(|(path, problems)| item(path, problems))).collect()
}

fn cause(edit: &Edit<'_>, sites: &[&Site], items: &[Item]) -> Cause {
    let finding = &edit.worst.finding;
    let place = |site: &Site| Place {
        item: items[site.operation].name.clone(),
        path: [&site.part[..], &site.field].join(if site.field.is_empty() { "" } else { ": " }),
        ..Place::default()
    };
    let (summary, places) =
        (format!("{}: {}", edit.subject, finding.detail), sites.iter().copied().map(place));
    Cause {
        contract: Some(ContractEvidence {
            location: finding.origin.location(),
            witness: edit.witness_at(sites[0]),
        }),
        ..Cause::new(edit.worst.verdict().0, edit.harm(), Part::Contract, summary, places.collect())
    }
}

fn headline(findings: &Findings) -> String {
    let causes = |harm| findings.causes.iter().filter(|cause| cause.harm == harm).count();
    let unchecked = findings.items.iter().filter(|item| item.verdict == Verdict::NotChecked).count();
    let operations = counted(findings.items.len(), "operation");
    let counts = format!(
        "{}, {} to review, {} safe",
        counted(causes(Harm::Breaking), "breaking change"),
        causes(Harm::Value),
        causes(Harm::Addition)
    );
    let counts = match findings.accepted.len() {
        0 => counts,
        accepted => format!("{counts}, {accepted} accepted"),
    };
    match (findings.causes.len(), unchecked) {
        (0, 0) if findings.accepted.is_empty() && findings.noise.is_empty() && !findings.items.is_empty() => {
            format!("No changes in {operations}")
        }
        (_, 0) => format!("{counts}, in {operations}"),
        _ => format!("{unchecked} of {operations} not checked in full; {counts}"),
    }
}
