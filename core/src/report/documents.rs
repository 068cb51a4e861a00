//! The report on any two JSON or YAML documents.

use super::behavior_diff::JsonChanges;
use super::causes::{Terms, explain};
use super::gate::Gate;
use super::{Command, Details, Findings, Item, Role, Verdict};
use crate::document::Document;
use crate::evidence::{SideBySide, weigh_documents};
use crate::limits::SIDE_BYTES;
use crate::rules::Subject;
use crate::sides::Sides;
use crate::words::counted;
use crate::{Error, Input, Options, Report};

/// Compares two JSON or YAML documents: numbers by exact value, arrays aligned.
///
/// ```
/// use samediff_core::{Input, Options, Verdict, compare_json};
///
/// let before = Input::new("before.json", br#"{"price": 1.50}"#);
/// let after = Input::new("after.yaml", b"price: 1.5");
/// assert_eq!(compare_json(before, after, &Options::default())?.verdict(), Verdict::Same);
/// # Ok::<(), samediff_core::Error>(())
/// ```
pub fn compare_json(before: Input<'_>, after: Input<'_>, options: &Options) -> Result<Report, Error> {
    let read = |&(input, role): &(_, Role)| {
        Document::read(input).map(|document| (document, options.digest(input, role)))
    };
    let files = options.both(Sides::new((before, Role::Before), (after, Role::After)), read).both_ok()?;
    let roots = files.as_ref().map(|(document, _)| document.root());

    let is_small = before.bytes.len().max(after.bytes.len()) <= SIDE_BYTES;
    let mut judgement = weigh_documents(after.name, roots, options.active_rules(), is_small);
    let mut report = Findings::new(Command::Json);
    report.inputs = files.iter().map(|(_, digest)| digest.clone()).collect();
    let terms = Terms {
        gate: Gate::new(options),
        is_in_scope: &|_, rule| rule.holds_for(Subject::Document(after.name)),
        service: None,
        all: options.all,
    };
    explain(&mut report, &mut judgement, &terms);

    let (mut item, outcome) = (Item::of(&judgement.items[0]), &judgement.items[0].outcome);
    let changed = outcome.open_findings().next().is_some();
    report.verdict = item.verdict;
    report.headline = match outcome.open_findings().count() {
        0 if item.verdict == Verdict::NotChecked => "Not checked in full".to_owned(),
        0 if !report.accepted.is_empty() => counted(report.accepted.len(), "accepted change"),
        0 => "No differences".to_owned(),
        count => format!("{}, from {}", counted(count, "difference"), counted(report.causes.len(), "cause")),
    };
    report.headline += &report.caveats();
    if changed || !report.accepted.is_empty() {
        item.show(SideBySide::of_document(outcome));
    }
    report.items.push(item);

    let is_whole = report.noise.is_empty() && outcome.unsettled.is_empty() && report.accepted.is_empty();
    let changes = match changed && is_whole {
        true => JsonChanges::between(roots, options.all),
        false => JsonChanges::of(outcome.open_findings(), options.all),
    };
    let exit_code = if report.verdict >= Verdict::Changed { 2 } else { 0 };
    Ok(Report::new(report, Details::Json(changes), exit_code, options.all))
}
