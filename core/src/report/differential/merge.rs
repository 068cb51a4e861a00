//! Joining the findings of many comparisons.

use std::collections::{BTreeMap, BTreeSet};

use crate::Report;
use crate::report::rule_notes::unused_note;
use crate::report::{Cause, Findings, Item, ItemKind, NoteKind, Verdict};
use crate::rules::Rule;

/// Whose findings they are.
pub(super) struct Owner<'o> {
    pub kind: ItemKind,
    /// The service or the contract.
    pub name: Option<&'o str>,
    /// The config has others like it, so an accept rule should name it.
    pub has_peers: bool,
}

/// Adds `part`'s items, causes and noise under the names that `rename` gives.
pub(super) fn absorb(
    whole: &mut Findings,
    part: &Findings,
    owner: &Owner<'_>,
    rename: impl Fn(&str) -> String,
) {
    let renamed = |cause: &Cause| {
        let scope = owner.name.filter(|_| owner.has_peers).map(|name| format!("{name}: *"));
        let mut cause = Cause { scope, ..cause.clone() };
        cause.places.iter_mut().for_each(|place| place.item = rename(&place.item));
        cause
    };
    whole.causes.extend(part.causes.iter().map(renamed));
    whole.accepted.extend(part.accepted.iter().map(renamed));
    whole.unsettled.extend(part.unsettled.iter().map(renamed));
    whole.requests = whole.requests.into_iter().chain(part.requests).reduce(|sum, more| sum + more);
    let earlier: BTreeMap<_, _> = whole.items.iter().map(|item| item.name.clone()).zip(0..).collect();
    for item in &part.items {
        let (name, kind, owner) = (rename(&item.name), Some(owner.kind), owner.name.map(str::to_owned));
        let item = Item { name, kind, owner, ..item.clone() };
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
    known.kind = known.kind.or(other.kind);
    if known.sides.is_none() {
        (known.sides, known.layout) = (other.sides, other.layout);
    }
}

/// Puts all in order. `observed` are the reports of every probe and service, if all of them ran.
pub(super) fn settle(whole: &mut Findings, rules: &[Rule], observed: Option<&Vec<&Report>>) {
    for causes in [&mut whole.causes, &mut whole.accepted] {
        *causes = once_each(std::mem::take(causes));
    }
    whole.sort_causes();
    whole.noise.sort_by_cached_key(|noise| noise.evidence);

    // Each part calls a rule unused that only another part uses.
    let of_shared_rules: Vec<_> = rules.iter().map(unused_note).collect();
    whole.notes.retain(|note| note.kind != NoteKind::UnusedRule || !of_shared_rules.contains(note));
    if let Some(reports) = observed {
        let is_unused =
            |rule: &&Rule| reports.iter().all(|report| report.findings.unused_rules.contains(rule));
        whole.note_unused(rules, rules.iter().filter(|rule| rule.is_for_noise()).filter(is_unused).cloned());
    }
    let mut seen = BTreeSet::new();
    whole.notes.retain(|note| seen.insert(note.text.clone()));
    whole.notes.sort_by_cached_key(|note| note.kind);
}

/// One change that two parts both found becomes one cause, unless they have different things to say of it.
fn once_each(causes: Vec<Cause>) -> Vec<Cause> {
    let remarks = |cause: &Cause| {
        let location = cause.contract.as_ref().map(|contract| contract.location.file.clone());
        (cause.declared, location, cause.level, cause.level_because.clone(), cause.accepted_because.clone())
    };
    let mut variants: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for cause in &causes {
        variants.entry(cause.fingerprint.clone()).or_default().insert(remarks(cause));
    }

    let (mut merged, mut positions) = (Vec::<Cause>::new(), BTreeMap::new());
    for cause in causes {
        // A cause of several services has no scope, so its rule would accept the other variants too.
        let scope = cause.scope.clone().filter(|_| variants[&cause.fingerprint].len() > 1);
        let key = (cause.fingerprint.clone(), remarks(&cause), scope);
        let position = *positions.entry(key).or_insert(merged.len());
        let Some(first) = merged.get_mut(position) else {
            merged.push(cause);
            continue;
        };
        let total = first.place_count() + cause.place_count();
        first.scope.take_if(|scope| Some(&*scope) != cause.scope.as_ref());
        first.places.extend(cause.places);
        for lines in cause.lines {
            if !first.lines.contains(&lines) {
                first.lines.push(lines);
            }
        }
        first.total_places = (total > first.places.len()).then_some(total);
    }
    merged
}
