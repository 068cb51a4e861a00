//! Whether a further capture of before is what it claims to be. One of after would unsettle every change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Captures, Change, Finding};
use crate::observation::snapshot::Snapshot;
use crate::rules::Rule;
use crate::sides::Sides;

const ADVICE: &str = "--noise takes another capture of before, best from a new process";

/// `is_file_of` says whether it has the very bytes of a side's file.
pub(crate) fn fault_of_second_capture<'s>(
    noise: &'s Snapshot<'s>,
    sides: Sides<&'s Snapshot<'s>>,
    is_file_of: Sides<bool>,
) -> Option<String> {
    let has_commit_of = sides.map(|side| noise.commit.is_some() && noise.commit == side.commit);
    let known = FxHashSet::from_iter(sides.base.keys());
    let fault = if is_file_of.base {
        "this is the before snapshot itself".to_owned()
    } else if is_file_of.head || (has_commit_of.head && !has_commit_of.base) {
        "this is a capture of after".to_owned()
    } else if noise.keys().iter().all(|key| !known.contains(key)) {
        "it has none of before's routes".to_owned()
    } else if has_commit_of.base && !has_commit_of.head {
        return None;
    } else {
        format!(
            "this looks like a capture of after: it shows after's change on {}",
            sides_with_head(noise, sides)?
        )
    };
    Some(format!("{fault}; {ADVICE}"))
}

/// Why `swapped.head`, which was given as noise, may be the capture of after. `others` are all the other captures but
/// before. This is for a comparison that found nothing, which it would also do if the two files changed places.
pub(crate) fn fault_of_order<'s>(
    swapped: Sides<&'s Snapshot<'s>>,
    others: &'s [Snapshot<'s>],
    rules: &[Rule],
) -> Option<String> {
    let items = Captures::new(swapped, others).weigh(rules, false, None).items;
    let route = &items.iter().find(|item| item.outcome.open_findings().any(is_telling))?.name;
    Some(format!(
        "this looks like the capture of after: the other files agree on {route}, and this one differs; \
         give it as after, or leave it out if it is of before"
    ))
}

/// A route on which `noise` has head's value, if it has head's for more changes than it has base's.
fn sides_with_head<'s>(noise: &'s Snapshot<'s>, sides: Sides<&'s Snapshot<'s>>) -> Option<String> {
    let against_base = |head| Captures::new(Sides { head, ..sides }, &[]).weigh(&[], false, None).items;
    let (to_head, to_noise) = (against_base(sides.head), against_base(noise));
    let spot =
        |item: &str, it: &Finding| (item.to_owned(), it.part, it.place.path.clone(), it.subject.clone());
    let in_noise: FxHashMap<_, _> = to_noise
        .iter()
        .flat_map(|item| item.outcome.findings.iter().map(|it| (spot(&item.name, it), &it.edit.head)))
        .collect();

    let asked = FxHashSet::from_iter(noise.keys());
    let (mut with_head, mut with_base, mut example) = (FxHashSet::default(), FxHashSet::default(), None);
    for item in to_head.iter().filter(|item| asked.contains(&item.name)) {
        for finding in item.outcome.findings.iter().filter(|finding| is_telling(finding)) {
            match in_noise.get(&spot(&item.name, finding)) {
                Some(value) if **value == finding.edit.head => {
                    with_head.insert(&finding.name);
                    example.get_or_insert(&item.name);
                }
                Some(_) => {}
                None => _ = with_base.insert(&finding.name),
            }
        }
    }
    example.filter(|_| with_head.len() > with_base.len()).cloned()
}

/// Two processes of any version can agree by chance on an order or a timing.
fn is_telling(finding: &Finding) -> bool {
    let by_chance = match finding.change {
        Change::Order | Change::Unstable | Change::RouteAdded | Change::RouteRemoved => true,
        Change::Value => finding.steady_differences.iter().any(|steady| steady.is_timing()),
        _ => false,
    };
    !by_chance && !finding.base_varied
}
