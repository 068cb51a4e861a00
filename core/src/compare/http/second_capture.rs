//! Whether a further capture of before is what it claims to be. One of after would excuse every change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::capture::Capture;
use super::routes::Pairing;
use crate::compare::finding::{Change, Finding};
use crate::noise::{Rulebook, Slip};

const ADVICE: &str = "--noise takes another capture of before, best from a new process";

pub(super) fn fault(
    noise: &Capture<'_>,
    base: &Capture<'_>,
    head: &Capture<'_>,
    [is_base_file, is_head_file]: [bool; 2],
) -> Option<String> {
    let same_commit = |other: &Capture<'_>| {
        noise.snapshot.commit.is_some() && noise.snapshot.commit == other.snapshot.commit
    };
    let fault = if is_base_file {
        "this is the before snapshot itself".to_owned()
    } else if is_head_file || (same_commit(head) && !same_commit(base)) {
        "this is a capture of after".to_owned()
    } else if noise.keys.iter().all(|key| base.index_of(key).is_none()) {
        "it has none of before's routes".to_owned()
    } else if same_commit(base) && !same_commit(head) {
        return None;
    } else {
        format!(
            "this looks like a capture of after: it shows after's change on {}",
            sides_with_head(noise, base, head)?
        )
    };
    Some(format!("{fault}; {ADVICE}"))
}

/// A route on which `noise` has head's value, if it has head's for more changes than it has base's.
fn sides_with_head(noise: &Capture<'_>, base: &Capture<'_>, head: &Capture<'_>) -> Option<String> {
    let [to_head, to_noise] =
        [head, noise].map(|head| Pairing { base, head, noise: &[] }.compare(&Rulebook::new(&[]), false).1);
    let in_noise: FxHashMap<_, _> = to_noise
        .iter()
        .flat_map(|item| {
            item.outcome.findings.iter().map(move |it| ((&item.name, it.part, it.spot), it.edit[1].as_str()))
        })
        .collect();
    let (mut with_head, mut with_base, mut example) = (FxHashSet::default(), FxHashSet::default(), None);
    for item in to_head.iter().filter(|item| noise.index_of(&item.name).is_some()) {
        for finding in item.outcome.findings.iter().filter(|finding| is_telling(finding)) {
            match in_noise.get(&(&item.name, finding.part, finding.spot)) {
                Some(value) if *value == finding.edit[1] => {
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

/// Two processes of any version can agree by chance on an order, a timing or the second they started.
fn is_telling(finding: &Finding) -> bool {
    let by_chance = match finding.change {
        Change::Order | Change::Unstable | Change::RouteAdded | Change::RouteRemoved => true,
        Change::Value => {
            finding.base_varied
                || finding.slips.iter().any(Slip::is_timing)
                || finding.edit[0].starts_with("now")
        }
        _ => finding.base_varied,
    };
    !by_chance
}
