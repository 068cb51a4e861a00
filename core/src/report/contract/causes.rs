//! Changes to a report: one cause for each edit, with every operation that it reaches.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::FailOn;
use super::details::{ContractChange, OpenapiDetails};
use crate::contract::diff::{Change, Comparison, Finding, Site};
use crate::contract::kinds::{Fact, Severity};
use crate::contract::model::Contract;
use crate::document::Json;
use crate::input::sha256_hex;
use crate::report::{
    Cause, Command, ContractEvidence, Details, Findings, Harm, Item, Note, NoteKind, Part, Place, Status,
    Verdict, unused_accepts,
};
use crate::sides::Sides;
use crate::words::counted;
use crate::{Options, Report, limits, rules};

/// The changes that go back to one edit. It speaks with the voice of the worst of them.
pub(super) struct Edit<'d> {
    pub worst: Change<'d>,
    pub subject: String,
    /// One site for each operation, by its index.
    pub sites: BTreeMap<usize, Site>,
    pub fingerprint: String,
}

impl Edit<'_> {
    pub fn severity(&self) -> Severity {
        self.worst.verdict().1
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
            edits.push(Edit { worst: change, subject, sites: BTreeMap::new(), fingerprint: String::new() });
            edits.len() - 1
        });
        for site in sites {
            edits[index].sites.entry(site.operation).or_insert(site);
        }
    }
    edits.sort_by_key(|edit| (edit.severity(), edit.worst.sites[0].operation));
    edits
}

fn fingerprint(edit: &Edit<'_>, items: &[Item]) -> String {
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
        edit.sites.keys().filter(|_| is_per_operation).map(|index| &items[*index].name).collect();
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
    for mut edit in group(std::mem::take(&mut comparison.changes)) {
        edit.fingerprint = fingerprint(&edit, &findings.items);
        let accepted_because = rules::accepting(options.active_rules(), &edit.fingerprint).map(str::to_owned);
        let cause = Cause { accepted_because, ..cause(&edit, &findings.items) };
        let entry = ContractChange::new(&edit, &comparison.operations);
        if cause.accepted_because.is_some() {
            details.accepted_changes.push(entry);
            findings.accepted.push(cause);
            continue;
        }
        for operation in edit.sites.keys() {
            let item = &mut findings.items[*operation];
            item.verdict = item.verdict.max(if fail_on.includes(edit.severity()) {
                Verdict::Changed
            } else {
                Verdict::Compatible
            });
        }
        details.add(entry, edit.severity());
        findings.causes.push(cause);
    }
    findings.verdict = findings.items.iter().map(|item| item.verdict).max().unwrap_or(Verdict::Same);
    findings.headline = headline(&findings);
    findings.notes.extend(unused_accepts(options.active_rules(), &findings.accepted));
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
    let item = |name: &str, problems: BTreeSet<&str>| Item {
        name: name.to_owned(),
        verdict: if problems.is_empty() { Verdict::Same } else { Verdict::NotChecked },
        reason: (!problems.is_empty()).then(|| Vec::from_iter(problems).join("\n")),
        sides: None,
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

fn cause(edit: &Edit<'_>, items: &[Item]) -> Cause {
    let finding = &edit.worst.finding;
    let place = |site: &Site| Place {
        item: items[site.operation].name.clone(),
        path: [&site.part[..], &site.field].join(if site.field.is_empty() { "" } else { ": " }),
        ..Place::default()
    };
    // The witness is for the first place.
    let first = edit.worst.sites[0].operation;
    let others = edit.sites.values().filter(|site| site.operation != first);
    Cause {
        reproducer: None,
        fingerprint: edit.fingerprint.clone(),
        kind: edit.worst.verdict().0.to_owned(),
        harm: match edit.severity() {
            Severity::Breaking => Harm::Breaking,
            Severity::Review => Harm::Value,
            Severity::Safe => Harm::Addition,
        },
        part: Part::Contract,
        summary: format!("{}: {}", edit.subject, finding.detail),
        places: edit.worst.sites.iter().chain(others).map(place).collect(),
        total_places: None,
        rule: None,
        starts: None,
        accepted_because: None,
        declared: None,
        contract: Some(ContractEvidence {
            location: finding.origin.location(),
            witness: edit.worst.witness.clone(),
        }),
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
    match (findings.causes.len(), unchecked) {
        (0, 0) if findings.accepted.is_empty() && !findings.items.is_empty() => {
            format!("No changes in {operations}")
        }
        (_, 0) => format!("{counts}, in {operations}"),
        _ => format!("{unchecked} of {operations} not checked in full; {counts}"),
    }
}
