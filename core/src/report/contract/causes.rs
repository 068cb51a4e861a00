//! Changes to a report: one cause for each edit, with every operation that it reaches.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::details::{ContractChange, OpenapiDetails};
use super::edits::{self, Edit};
use crate::contract::diff::{Comparison, Site};
use crate::contract::model::Contract;
use crate::contract::schema::listing;
use crate::contract::unmodelled::differing_extensions;
use crate::evidence::Standing;
use crate::report::gate::{Gate, Places, is_for_routes};
use crate::report::{
    Cause, Command, ContractEvidence, Details, Findings, Harm, Item, Note, NoteKind, Part, Place, Status,
    Verdict,
};
use crate::rules::{FailOn, Rule, aliases};
use crate::sides::Sides;
use crate::words::{counted, printable};
use crate::{Options, Report, limits};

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
        vec![(self.edit.kind(), self.edit.harm())]
    }

    fn fingerprint(&self, operations: &[usize]) -> String {
        self.edit.fingerprint(operations, self.items)
    }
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
    let edits = edits::group(std::mem::take(&mut comparison.changes), options.now);
    for edit in edits::join_copies(edits, &comparison.operations, &findings.items, gate.rules) {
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
    if findings.verdict == Verdict::Same && findings.accepted.is_empty() {
        let names = differing_extensions(contracts.map(|contract| contract.terms.root));
        let text = format!("These extensions differ, and are not judged: {}.", listing(&names));
        findings.notes.extend((!names.is_empty()).then_some(Note { kind: NoteKind::Warning, text }));
    }
    if !contracts.head.unknown.is_empty() {
        let references = Vec::from_iter(contracts.head.unknown.iter().copied());
        let text = format!(
            "What these `$ref`s lead to was not fetched or compared. They read the same on both sides: {}.",
            printable(&listing(&references))
        );
        findings.notes.push(Note { kind: NoteKind::Warning, text });
    }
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
        false => {
            let lines = Vec::from_iter(problems.into_iter().map(printable));
            Item::unanswered(name.to_owned(), Verdict::NotChecked, &lines.join("\n"))
        }
    };
    let (variants, steps) = (limits::SCHEMA_VARIANTS, limits::SCHEMA_STEPS);
    let limit = format!(
        "a schema is past the limit of {variants} alternatives, or the schemas past that of {steps} steps of work"
    );
    let too_large = FxHashSet::from_iter(&comparison.too_large);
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
    // A detail has room for a few short values.
    let is_cut = Sides::BOTH
        .any(|side| !finding.listed[*side].is_empty() && !finding.detail.contains(&finding.values[*side]));
    let listed = if is_cut { finding.listed.clone() } else { Sides::default() };
    let counts =
        listed.as_ref().zip(Sides::new("removed", "added")).into_iter().filter(|(it, _)| !it.is_empty());
    let counts =
        Vec::from_iter(counts.map(|(values, verb)| format!("{} {verb}", counted(values.len(), "value"))));
    let detail = if is_cut { &counts.join(", ") } else { &finding.detail };

    let (summary, places) = (format!("{}: {detail}", edit.subject), sites.iter().copied().map(place));
    let witness = edit.witness_at(sites[0]);
    Cause {
        contract: Some(ContractEvidence {
            location: finding.origin.location(),
            refused_by: witness.as_ref().map(|_| edit.worst.direction.receiver().into()),
            witness,
            removed_values: listed.base,
            added_values: listed.head,
        }),
        ..Cause::new(edit.kind(), edit.harm(), Part::Contract, summary, places.collect())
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
