//! The lines of a differential report that readers of codedecay's markdown look for.
//!
//! They restate the keys that the JSON report keeps for the same readers.

use super::Comment;
use super::escape::{code, words};
use crate::Report;
use crate::document::{Document, Node};

const COUNTS: [(&str, &[&str]); 8] = [
    ("Total", &["total"]),
    ("Unchanged", &["unchanged"]),
    ("Changed", &["changed"]),
    ("Failed", &["failed"]),
    ("Skipped", &["skipped"]),
    ("API contracts", &["apiContracts", "total"]),
    ("Breaking API contract changes", &["apiContracts", "breakingChanges"]),
    ("Non-breaking API contract changes", &["apiContracts", "nonBreakingChanges"]),
];

const SECTIONS: [(&str, &str); 3] =
    [("results", "Probe Results"), ("services", "Service Results"), ("apiContracts", "API Contract Results")];

/// What stands before the causes, and what follows them.
pub(super) fn sections(report: &Report, comment: &Comment<'_>) -> [String; 2] {
    let title = "## samediff Differential Report\n\n".to_owned();
    let Ok(details) = Document::from_json(report.details.as_str()) else { return [title, String::new()] };
    let root = details.root();
    let mut lines = vec![format!("**Overall status:** {}", status(root.get("summary")))];
    for (label, key) in [("Base", "base"), ("Head", "head"), ("Config", "configSource")] {
        lines.extend(
            root.get(key)
                .map(|value| format!("**{label}:** {}", code(&comment.caps.line(value.text(), 300)))),
        );
    }
    let results = SECTIONS.into_iter().filter_map(|(key, heading)| {
        let results: Vec<_> = root.get(key)?.items().collect();
        let list = comment.list(&results, 4000, |entry| result(*entry, comment));
        (!results.is_empty()).then(|| format!("### {heading}\n\n{list}"))
    });
    [format!("{title}{}\n\n", lines.join("\n")), results.collect::<String>() + &table(root)]
}

fn status(owner: Option<Node<'_>>) -> &'static str {
    match owner.and_then(|owner| owner.get("status")).map(Node::text) {
        Some("passed") => "Passed",
        Some("changed") => "Changed",
        Some("skipped") => "Skipped",
        _ => "Failed",
    }
}

fn table(root: Node<'_>) -> String {
    let count = |path: &[&str]| {
        path.iter().try_fold(root.get("summary")?, |node, key| node.get(key))?.text().parse::<u64>().ok()
    };
    let rows =
        COUNTS.into_iter().filter_map(|(label, path)| Some(format!("| {label} | {} |\n", count(path)?)));
    let duration = count(&["durationMs"]).map(|duration| format!("| Duration | {duration}ms |\n"));
    format!("| Result | Count |\n| --- | ---: |\n{}\n", rows.chain(duration).collect::<String>())
}

fn result(result: Node<'_>, comment: &Comment<'_>) -> String {
    let line = |text| comment.caps.line(text, 300);
    let name = result.get("name").or(result.get("schemaPath")).map_or("", Node::text);
    let command = result.get("command").map(|command| format!(": {}", code(&line(command.text()))));
    let mut entry =
        format!("- **{}** {}{}\n", words(&line(name)), status(Some(result)), command.unwrap_or_default());
    let differences: Vec<_> =
        result.get("differences").into_iter().flat_map(Node::items).map(Node::text).collect();
    if !differences.is_empty() {
        entry += &format!("  - Differences: {}\n", words(&comment.caps.line(&differences.join("; "), 500)));
    }
    if let Some(folder) = result.get("artifacts").and_then(|artifacts| artifacts.get("directory")) {
        entry += &format!("  - Artifacts: {}\n", code(&line(folder.text())));
    }
    entry
}
