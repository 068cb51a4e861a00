//! Joining the findings of many comparisons.

use std::collections::BTreeMap;

use crate::Report;
use crate::report::{Cause, Findings, Item, NoteKind, Verdict, unused_accepts, unused_note};
use crate::rules::Rule;

/// Adds `part`'s items, causes and noise under the names that `rename` gives.
pub(super) fn absorb(whole: &mut Findings, part: &Findings, rename: impl Fn(&str) -> String) {
    let renamed = |cause: &Cause| {
        let mut cause = cause.clone();
        cause.places.iter_mut().for_each(|place| place.item = rename(&place.item));
        cause
    };
    whole.causes.extend(part.causes.iter().map(renamed));
    whole.accepted.extend(part.accepted.iter().map(renamed));
    whole.unsettled.extend(part.unsettled.iter().map(renamed));
    let earlier: BTreeMap<_, _> = whole.items.iter().map(|item| item.name.clone()).zip(0..).collect();
    for item in part.items.iter().map(|item| Item { name: rename(&item.name), ..item.clone() }) {
        match earlier.get(&item.name) {
            Some(at) => join(&mut whole.items[*at], item),
            None => whole.items.push(item),
        }
    }
    for noise in &part.noise {
        let mut noise = noise.clone();
        noise.items.iter_mut().for_each(|item| *item = rename(item));
        whole.noise.push(noise);
    }
}

/// Adds an item, or joins it with the one of its name.
pub(super) fn add_item(items: &mut Vec<Item>, item: Item) {
    match items.iter_mut().find(|known| known.name == item.name) {
        Some(known) => join(known, item),
        None => items.push(item),
    }
}

/// A change is the news, with what was not checked as its reason.
fn join(known: &mut Item, other: Item) {
    let verdicts = [known.verdict, other.verdict];
    known.reason.take_if(|_| known.verdict == Verdict::Skipped);
    known.verdict = if verdicts.contains(&Verdict::Changed) {
        Verdict::Changed
    } else {
        known.verdict.max(other.verdict)
    };
    known.reason = known.reason.take().or(other.reason);
    known.sides = known.sides.take().or(other.sides);
}

pub(super) fn unanswered(name: String, verdict: Verdict, reason: &str) -> Item {
    Item { name, verdict, reason: Some(reason.to_owned()), sides: None }
}

/// Puts all in order. `observed` are the reports of every probe and service, if all of them ran.
pub(super) fn settle(whole: &mut Findings, rules: &[Rule], observed: Option<&Vec<&Report>>) {
    for causes in [&mut whole.causes, &mut whole.accepted] {
        *causes = once_each(std::mem::take(causes));
        causes.sort_by_key(|cause| cause.harm);
    }
    whole.noise.sort_by_key(|noise| noise.evidence);

    // Each part calls a rule unused that only another part uses.
    let of_shared_rules: Vec<_> = rules.iter().map(unused_note).collect();
    whole.notes.retain(|note| note.kind != NoteKind::UnusedRule || !of_shared_rules.contains(note));
    if let Some(reports) = observed {
        let noise_rules = rules.iter().filter(|rule| rule.accept.is_none()).map(unused_note);
        let unused =
            noise_rules.filter(|note| reports.iter().all(|report| report.findings.notes.contains(note)));
        whole.notes.extend(unused.chain(unused_accepts(rules, &whole.accepted)));
    }
    let mut seen = std::collections::BTreeSet::new();
    whole.notes.retain(|note| seen.insert(note.text.clone()));
    whole.notes.sort_by_key(|note| note.kind);
}

/// One change that two parts both found becomes one cause.
fn once_each(causes: Vec<Cause>) -> Vec<Cause> {
    let (mut merged, mut positions) = (Vec::<Cause>::new(), BTreeMap::new());
    for cause in causes {
        let position = *positions.entry(cause.fingerprint.clone()).or_insert(merged.len());
        let Some(first) = merged.get_mut(position) else {
            merged.push(cause);
            continue;
        };
        let total = first.place_count() + cause.place_count();
        first.places.extend(cause.places);
        first.total_places = (total > first.places.len()).then_some(total);
    }
    merged
}
