//! A cause in one line.

use crate::evidence::{Change, Finding, Harm, Part};
use crate::sides::Sides;
use crate::words::{counted, revealed, shortened};

const LONGEST_VALUE: usize = 60;
const MOST_NAMES: usize = 3;

/// `findings` is not empty.
pub fn summary(findings: &[&Finding]) -> String {
    let first = findings[0];
    let label = label(findings);
    let one_kind = findings.iter().all(|other| other.change == first.change);
    let one_edit = findings.iter().all(|other| other.edit == first.edit);
    let told = first.told.clone().filter(|_| findings.iter().all(|other| other.told == first.told));
    let edit = told.or_else(|| whole_values(findings)).unwrap_or_else(|| first.edit.clone());
    let words = edit.as_ref().map(|word| shortened(word, LONGEST_VALUE));
    let Sides { base: old, head: new } = Sides::BOTH.map(|side| revealed(&words[side], &words[side.other()]));
    let count = findings.len();
    match first.change {
        _ if first.part == Part::Screenshot && one_edit => format!("{label} {new}"),
        _ if !one_kind && first.part == Part::Header => {
            match findings.iter().find(|it| it.change == Change::Added) {
                Some(added) => format!("{label}: now {}", shortened(&added.texts().head, LONGEST_VALUE)),
                None => tally(findings),
            }
        }
        _ if !one_kind => tally(findings),
        _ if first.is_a_whole_effect() => {
            let told = first.told.as_ref().unwrap_or(&first.edit);
            format!("{label}: {}", shortened(&told.head, 3 * LONGEST_VALUE))
        }
        Change::Violation if one_edit => format!("{label} violates the contract: {}", edit.head),
        Change::Violation => format!("{} of the contract: {label}", counted(count, "violation")),
        Change::Removed => format!("{label} removed"),
        Change::Added if first.part != Part::Header => format!("{label} added"),
        _ if !one_edit && findings.iter().any(|other| other.name != first.name) => tally(findings),
        Change::RouteRemoved => "route removed".to_owned(),
        Change::RouteAdded => "route added".to_owned(),
        Change::Added if one_edit && !new.is_empty() && !new.starts_with('{') => {
            format!("{label} added: {new}")
        }
        Change::Added => format!("{label} added"),
        Change::ItemRemoved | Change::ItemAdded
            if one_edit && first.subject == "text" && edit.all(String::is_empty) =>
        {
            format!(
                "an empty line or a line end was {}",
                if first.change == Change::ItemAdded { "added" } else { "removed" }
            )
        }
        Change::ItemRemoved if one_edit => format!("{label}: removed {}", quoted(&old)),
        Change::ItemAdded if one_edit => format!("{label}: added {}", quoted(&new)),
        Change::ItemRemoved => format!("{label}: {} removed", counted(count, "item")),
        Change::ItemAdded => format!("{label}: {} added", counted(count, "item")),
        Change::Order if one_edit => format!("{label}: order changed, {new}"),
        Change::Order => format!("{label}: order changed"),
        Change::Unstable => format!("{label} became unstable: {new}"),
        Change::Constant if one_edit => format!("{label} became constant: {new}"),
        Change::Constant => format!("{label} became constant"),
        Change::Format => format!("{label}: format {old} → {new}"),
        _ if !one_edit => format!("{label}: {} changed", counted(count, "value")),
        Change::Value if old.is_empty() => format!("{label}: added {}", quoted(&new)),
        Change::Value if new.is_empty() => format!("{label}: removed {}", quoted(&old)),
        _ => format!("{label}: {} → {}", quoted(&old), quoted(&new)),
    }
}

/// One finding, with its own path and values.
pub(super) fn line(finding: &Finding) -> String {
    let path = if finding.place.path.is_empty() { &finding.subject } else { &finding.place.path };
    let values = finding.values().map(|it| it.map(|it| shortened(it.as_str(), 2 * LONGEST_VALUE)));
    match (values.base, values.head) {
        (Some(before), Some(after)) => format!("~ {path}: {before} → {after}"),
        (Some(before), None) => format!("- {path}: {before}"),
        (None, after) => format!("+ {path}: {}", after.unwrap_or_default()),
    }
}

/// A header, an error, a part of a call or a reworded string reads best whole, if it has one pair of values wherever it changed.
fn whole_values(findings: &[&Finding]) -> Option<Sides<String>> {
    let values = findings[0].texts();
    let is_plain = |it: &&Finding| {
        (matches!((it.part, it.change), (Part::Header, Change::Value | Change::Added) | (_, Change::Error))
            || (it.change == Change::Value && (it.part == Part::Call || it.edit.base.contains(" … "))))
            && !it.base_varied
            && it.texts() == values
    };
    let is_short = values.iter().all(|value| value.len() <= 2 * LONGEST_VALUE && !value.starts_with('{'));
    (is_short && findings.iter().all(is_plain)).then_some(values)
}

/// Quotes only text whose ends would not show.
fn quoted(text: &str) -> String {
    if text.is_empty() || text.trim() != text { format!("\"{text}\"") } else { text.to_owned() }
}

/// The subject that all share, else their names.
fn label(findings: &[&Finding]) -> String {
    if findings.iter().all(|other| other.subject == findings[0].subject) {
        return shortened(&findings[0].subject, 2 * LONGEST_VALUE).into_owned();
    }
    let parent =
        findings[0].parent().filter(|parent| findings.iter().all(|other| other.parent() == Some(parent)));
    let most = if parent.is_some() { 3 * MOST_NAMES } else { MOST_NAMES };
    let mut names: Vec<&str> = Vec::new();
    for finding in findings {
        if !names.contains(&finding.name.as_str()) {
            if names.len() == most {
                names.push("…");
                break;
            }
            names.push(&finding.name);
        }
    }
    let names = shortened(&names.join(", "), 2 * LONGEST_VALUE).into_owned();
    parent.map_or(names.clone(), |parent| format!("{parent}.{{{names}}}"))
}

fn tally(findings: &[&Finding]) -> String {
    let count = |harm: Harm| findings.iter().filter(|finding| finding.change.class().1 == harm).count();
    let harms = [(Harm::Breaking, "removed or retyped"), (Harm::Value, "changed"), (Harm::Addition, "added")];
    let counts: Vec<_> = harms
        .iter()
        .filter(|(harm, _)| count(*harm) > 0)
        .map(|(harm, what)| format!("{} {what}", count(*harm)))
        .collect();
    format!("{} ({}): {}", counted(findings.len(), "difference"), label(findings), counts.join(", "))
}
