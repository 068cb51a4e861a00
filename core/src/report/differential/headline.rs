//! A run's counts in one line: `12 routes: 3 changed, 9 same; 2 probes same; 1 contract breaking`.

use super::{ContractResult, Differential};
use crate::report::{ChangedLines, Findings, ItemKind, Reading};
use crate::words::counted;

/// `unmet` counts the requirements that the run fell short of.
pub(super) fn of(run: &Differential, findings: &Findings, unmet: usize) -> String {
    let groups = findings.groups();
    let items = |kind: ItemKind| {
        let own = groups.iter().filter(|((other, _), _)| *other == Some(kind));
        part(kind.noun(), own.flat_map(|((_, reading), items)| vec![reading.label(); items.len()]).collect())
    };
    let services = || run.services.iter();
    let broken = services().filter(|it| !it.gaps.is_empty()).map(|_| Reading::NotChecked.label());
    let mut contracts = Vec::from_iter(&run.contracts);
    contracts.sort_by_cached_key(|contract| contract.reading());
    let is_unchanged = run.working_tree.as_ref().is_some_and(|tree| tree.is_unchanged);
    let parts = [
        is_unchanged.then(|| "No difference to compare".to_owned()),
        run.stopped.as_ref().map(|_| "The run ended early".to_owned()),
        part("service", broken.collect()),
        part(
            "new service",
            services().filter(|it| it.is_new && it.gaps.is_empty()).map(|_| "started").collect(),
        ),
        part("service", vec![Reading::Skipped.label(); run.untouched.len()]),
        items(ItemKind::Route),
        items(ItemKind::Explored),
        items(ItemKind::Probe),
        part("contract", contracts.into_iter().map(word_for_contract).collect()),
        (!run.left_out.is_empty()).then(|| format!("{} left out", counted(run.left_out.len(), "check"))),
        (unmet > 0).then(|| format!("{} not met", counted(unmet, "requirement"))),
        findings.changed_lines.as_ref().map(ChangedLines::summary),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    if parts.is_empty() { "Nothing was compared".to_owned() } else { parts.join("; ") }
}

fn word_for_contract(contract: &ContractResult) -> &'static str {
    match (contract.reading(), contract.breaks()) {
        (Reading::Changed, true) => "breaking",
        (Reading::Noted, false) => "compatible",
        (reading, _) => reading.label(),
    }
}

fn part(noun: &str, words: Vec<&str>) -> Option<String> {
    let total = counted(words.len(), noun);
    let counts = words.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), same[0]));
    match &Vec::from_iter(counts)[..] {
        [] => None,
        [_] => Some(format!("{total} {}", words[0])),
        counts => Some(format!("{total}: {}", counts.join(", "))),
    }
}
