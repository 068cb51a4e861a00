//! The twelve digits by which a rule accepts a cause. They cover all that was seen of it, and nothing that is new
//! in each run.

use std::collections::BTreeSet;

use crate::document::{Class, Json, tokenize};
use crate::evidence::{Change, Finding};
use crate::input::sha256_hex;
use crate::report::Command;

/// An item's name with one of its findings.
pub(super) type Found<'f> = (&'f str, &'f Finding);

pub(super) fn fingerprint(found: &[Found<'_>], command: Command) -> String {
    digest(found.iter().map(|found| line(found, command) + &later_detail(found, command)))
}

/// What version 1 gave, where that differs. It covered less: not the body that came with a new status, nor how a
/// page set its new words.
pub(super) fn of_version_1(found: &[Found<'_>], command: Command) -> Option<String> {
    let differs = found.iter().any(|(_, it)| it.change == Change::Status || !it.later_detail.is_empty());
    differs.then(|| digest(found.iter().map(|found| line(found, command))))
}

fn digest(lines: impl Iterator<Item = String>) -> String {
    let mut lines = Vec::from_iter(lines);
    lines.sort_unstable();
    sha256_hex(lines.concat().as_bytes())[..12].to_owned()
}

/// Indexes and line numbers stay out of it, so that it survives an unrelated insertion.
fn line((item, finding): &Found<'_>, command: Command) -> String {
    let Finding { part, change, subject, edit, detail, base_varied, .. } = finding;
    // A document is named after its file, which may be anywhere. A whole value that varies has no words of its own.
    let item = if command == Command::Json { "" } else { item };
    let edit = if *base_varied && edit.head.is_empty() { ("", "") } else { (&*edit.base, &*edit.head) };
    serde_json::to_string(&(item, part, change.class().0, subject, edit, detail)).unwrap_or_default()
}

fn later_detail(found: &Found<'_>, command: Command) -> String {
    let (item, finding) = *found;
    match finding.statuses() {
        _ if finding.change != Change::Status => finding.later_detail.clone(),
        Some(statuses) if statuses.head < 400 => {
            digest(finding.folded.iter().map(|it| line(&(item, it), command)))
        }
        _ => Json::of(&complaint(found)).as_str().to_owned(),
    }
}

/// The steady words that came with a new failure, but for those of the request, which many failures quote.
pub(super) fn complaint((item, finding): &Found<'_>) -> BTreeSet<String> {
    let words = |text: &str| {
        let steady = tokenize(text, &[]).into_iter().filter(|it| it.class == Class::Word && !it.may_vary());
        Vec::from_iter(steady.map(|word| word.text.to_lowercase()))
    };
    let new = finding.folded.iter().filter(|it| !matches!(it.change, Change::Removed | Change::ItemRemoved));
    let mut complaint = BTreeSet::from_iter(new.flat_map(|it| words(&it.edit.head)));
    words(item).iter().for_each(|word| _ = complaint.remove(word));
    complaint
}
