//! The count of all that was set aside.

use rustc_hash::FxHashMap;

use crate::evidence::{Judged, SetAside};
use crate::report::Noise;

/// One entry for each reason at each place.
pub fn noise(items: &[Judged]) -> Vec<Noise> {
    let (mut entries, mut positions) = (Vec::new(), FxHashMap::default());
    for item in items {
        for set_aside in &item.outcome.noise {
            let key = (&set_aside.reason, set_aside.part, &set_aside.subject);
            let position = *positions.entry(key).or_insert_with(|| {
                entries.push(first_of_its_kind(set_aside));
                entries.len() - 1
            });
            let entry = &mut entries[position];
            entry.count += 1;
            if entry.items.last() != Some(&item.name) {
                entry.items.push(item.name.clone());
            }
        }
    }
    entries.sort_by_cached_key(|entry| entry.evidence);
    entries
}

fn first_of_its_kind(SetAside { reason, part, subject, example }: &SetAside) -> Noise {
    Noise {
        evidence: reason.evidence,
        part: *part,
        path: subject.clone(),
        why: reason.why.to_string(),
        assumed: reason.is_assumed,
        count: 0,
        items: Vec::new(),
        before: example.base.clone(),
        after: example.head.clone(),
    }
}
