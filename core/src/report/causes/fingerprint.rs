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
    digest(found.iter().map(|found| line(found, command) + &accompaniment(found, command)))
}

/// For what exploring found: the values that one request `showed`, and the names of the `operations` that show the
/// same kind of change at the same path.
pub(in crate::report) fn of_explored(showed: &[&Finding], operations: &[&str]) -> String {
    let (mut lines, mut pending) = (BTreeSet::new(), showed.to_vec());
    while let Some(finding) = pending.pop() {
        lines.insert(fingerprint(&[("", finding)], Command::Compare));
        if finding.change != Change::Status {
            pending.extend(&finding.folded);
        }
    }
    let operations = operations.iter().map(|name| Json::of(name).as_str().to_owned());
    digest(lines.into_iter().chain(operations))
}

pub(in crate::report) fn digest(lines: impl Iterator<Item = String>) -> String {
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

/// The reply that came with a new status, or how a screenshot sets its new words.
fn accompaniment(found: &Found<'_>, command: Command) -> String {
    let (item, finding) = *found;
    match finding.statuses() {
        _ if finding.change != Change::Status => finding.lettering.clone(),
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
