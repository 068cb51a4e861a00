//! The lines of a differential report that readers of codedecay's markdown look for.
//!
//! They restate the keys that the JSON report keeps for the same readers.

use super::Comment;
use super::escape::{code, words};
use crate::report::Status;
use crate::report::differential::{DifferentialDetails, ProbeJson, Summary};

/// What stands before the causes.
pub(super) fn opening(details: &DifferentialDetails, comment: &Comment<'_>) -> String {
    let mut lines = vec![format!("**Overall status:** {}", word(details.summary.status))];
    let config = details.config_source.as_ref().map(|source| ("Config", source));
    for (label, value) in [("Base", &details.base), ("Head", &details.head)].into_iter().chain(config) {
        lines.push(format!("**{label}:** {}", code(&comment.caps.line(value, 300))));
    }
    format!("## samediff Differential Report\n\n{}\n\n", lines.join("\n"))
}

/// What follows the causes.
pub(super) fn results(details: &DifferentialDetails, comment: &Comment<'_>) -> String {
    let plain = |name: &str, status| entry(name, status, comment) + "\n";
    [
        section("Probe Results", &details.results, comment, |result| probe(result, comment)),
        section("Service Results", &details.services, comment, |it| plain(&it.name, it.status)),
        section("API Contract Results", &details.api_contracts, comment, |it| {
            plain(&it.schema_path, it.status)
        }),
        table(&details.summary),
    ]
    .concat()
}

fn section<T>(heading: &str, results: &[T], comment: &Comment<'_>, entry: impl Fn(&T) -> String) -> String {
    if results.is_empty() {
        return String::new();
    }
    format!("### {heading}\n\n{}", comment.list(results, 4000, entry))
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Passed => "Passed",
        Status::Changed => "Changed",
        Status::Skipped => "Skipped",
        Status::Failed => "Failed",
    }
}

fn table(summary: &Summary) -> String {
    let counts = [
        ("Total", summary.total),
        ("Unchanged", summary.unchanged),
        ("Changed", summary.changed),
        ("Failed", summary.failed),
        ("Skipped", summary.skipped),
        ("API contracts", summary.api_contracts.total),
        ("Breaking API contract changes", summary.api_contracts.breaking_changes),
        ("Non-breaking API contract changes", summary.api_contracts.non_breaking_changes),
    ];
    let rows = counts.map(|(label, count)| format!("| {label} | {count} |\n")).concat();
    format!("| Result | Count |\n| --- | ---: |\n{rows}| Duration | {}ms |\n\n", summary.duration_ms)
}

fn entry(name: &str, status: Status, comment: &Comment<'_>) -> String {
    format!("- **{}** {}", words(&comment.caps.line(name, 300)), word(status))
}

fn probe(probe: &ProbeJson, comment: &Comment<'_>) -> String {
    let quoted = |text| code(&comment.caps.line(text, 300));
    let mut lines = format!("{}: {}\n", entry(&probe.name, probe.status, comment), quoted(&probe.command));
    if !probe.differences.is_empty() {
        let differences = comment.caps.line(&probe.differences.join("; "), 500);
        lines += &format!("  - Differences: {}\n", words(&differences));
    }
    lines + &format!("  - Artifacts: {}\n", quoted(&probe.artifacts.directory))
}
