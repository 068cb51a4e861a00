//! A run's counts in one line: `12 routes: 3 changed, 9 same; 2 probes same; 1 contract breaking`.

use super::{ContractResult, Differential, ProbeResult, ServiceResult};
use crate::report::{ChangedLines, Reading};
use crate::words::counted;

/// `unmet` counts the requirements that the run fell short of.
pub(super) fn of(run: &Differential, unmet: usize) -> String {
    let services = || run.services.iter();
    let requests = services().filter_map(|it| Some(it.explored.as_ref()?.effort.requests)).sum();
    let broken = services().filter(|it| !it.gaps.is_empty()).map(|_| Reading::NotChecked);
    let mut contracts = Vec::from_iter(&run.contracts);
    contracts.sort_by_cached_key(|contract| contract.reading());
    let is_unchanged = run.working_tree.as_ref().is_some_and(|tree| tree.is_unchanged);
    let parts = [
        is_unchanged.then(|| "No difference to compare".to_owned()),
        run.stopped.as_ref().map(|_| "The run ended early".to_owned()),
        part("service", words(broken)),
        part(
            "new service",
            services().filter(|it| it.is_new && it.gaps.is_empty()).map(|_| "started").collect(),
        ),
        part("service", vec![Reading::Skipped.label(); run.untouched.len()]),
        part("route", words(services().flat_map(ServiceResult::routes))),
        part("operation", words(services().flat_map(ServiceResult::operations)))
            .map(|it| format!("{it}, in {}", counted(requests, "explored request"))),
        part("probe", words(run.probes.iter().map(ProbeResult::reading))),
        part("contract", contracts.into_iter().map(word_for_contract).collect()),
        run.changed_lines.as_ref().map(ChangedLines::summary),
        (!run.left_out.is_empty()).then(|| format!("{} left out", counted(run.left_out.len(), "check"))),
        (unmet > 0).then(|| format!("{} not met", counted(unmet, "requirement"))),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    if parts.is_empty() { "Nothing was compared".to_owned() } else { parts.join("; ") }
}

fn words(readings: impl Iterator<Item = Reading>) -> Vec<&'static str> {
    // A note of its own counts those that failed alike.
    let mut readings =
        Vec::from_iter(readings.map(|it| if it == Reading::FailedAlike { Reading::Same } else { it }));
    readings.sort_unstable();
    readings.into_iter().map(Reading::label).collect()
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
