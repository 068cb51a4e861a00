//! Which findings are one cause.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Json, mix};
use crate::evidence::{Change, Finding, Part};
use crate::sides::Sides;

/// The index of an item, and of a finding in it.
pub(super) type Member = (usize, usize);

/// Past this many causes that only one part of one item shows, that part was rewritten: they become one.
const MOST_OWN_CAUSES: usize = 10;
/// Past this many keys that came to one nested object, or left it, they are one cause.
const MOST_SIBLING_CAUSES: usize = 2;

type Key<'f> = (Part, Change, &'f str, Sides<&'f str>);

/// Groups in the order of their first findings.
pub(super) fn group(items: &[&[Finding]], fold: bool) -> Vec<Vec<Member>> {
    let all = || {
        items
            .iter()
            .enumerate()
            .flat_map(|(item, it)| it.iter().enumerate().map(move |(at, finding)| ((item, at), finding)))
    };
    let shared = Shared::among(all().map(|(_, finding)| finding));
    let mut positions: FxHashMap<Key<'_>, usize> = FxHashMap::default();
    let mut groups: Vec<Vec<Member>> = Vec::new();
    for (member, finding) in all() {
        let at = *positions.entry(shared.key(finding)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(member);
    }
    if fold { fold_rewrites(groups, items) } else { groups }
}

/// What findings in different places have in common.
struct Shared<'f> {
    /// For each telling edit, its first subject and whether another has it too.
    edits: FxHashMap<&'f Sides<String>, (&'f str, bool)>,
    added_headers: FxHashSet<(&'f str, &'f str)>,
}

fn new_value(finding: &Finding) -> &str {
    finding.place.after.as_ref().map_or("", Json::as_str)
}

impl<'f> Shared<'f> {
    fn among(findings: impl Iterator<Item = &'f Finding>) -> Self {
        let mut shared = Self { edits: FxHashMap::default(), added_headers: FxHashSet::default() };
        // Two fields can go from 1 to 2 for two reasons, but hardly from `0.64.8` to `0.65.7`.
        let is_telling =
            |word: &String| word.len() >= 3 && word.parse::<f64>().is_err() && word.parse::<bool>().is_err();
        for finding in findings {
            match (finding.part, finding.change) {
                (Part::Header, Change::Added) => {
                    _ = shared.added_headers.insert((&finding.subject, new_value(finding)))
                }
                (_, Change::Value) if finding.edit.iter().any(is_telling) => {
                    let (first, recurs) =
                        shared.edits.entry(&finding.edit).or_insert((&finding.subject, false));
                    *recurs |= *first != finding.subject;
                }
                _ => {}
            }
        }
        shared
    }

    fn key(&self, finding: &'f Finding) -> Key<'f> {
        let Finding { part, change, subject, name, in_series, .. } = finding;
        let (edit, any) = (finding.edit.as_ref().map(String::as_str), Sides::twice(""));
        let (place, edit) = match change {
            Change::Value
                if *part == Part::Header
                    && self.added_headers.contains(&(subject.as_str(), new_value(finding))) =>
            {
                return (*part, Change::Added, name, any);
            }
            Change::Value if self.edits.get(&finding.edit).is_some_and(|(_, recurs)| *recurs) => ("", edit),
            Change::Value | Change::ItemRemoved | Change::ItemAdded if *in_series => (subject.as_str(), any),
            Change::Format => ("", edit),
            Change::Removed | Change::Added => (name.as_str(), any),
            Change::Order => (subject.as_str(), any),
            _ => (name.as_str(), edit),
        };
        (*part, *change, place, edit)
    }
}

fn finding<'f>(items: &[&'f [Finding]], (item, at): Member) -> &'f Finding {
    &items[item][at]
}

/// The key that all of a group's members have.
fn shared_key<K: PartialEq>(group: &[Member], key: impl Fn(Member) -> Option<K>) -> Option<K> {
    key(group[0]).filter(|first| group.iter().all(|&member| key(member).as_ref() == Some(first)))
}

/// Joins the groups that share a key, where more than `most` do.
fn join<K: Hash + Eq + Copy>(
    groups: Vec<Vec<Member>>,
    most: usize,
    key: impl Fn(&[Member]) -> Option<K>,
) -> Vec<Vec<Member>> {
    let keys: Vec<_> = groups.iter().map(|group| key(group)).collect();
    let mut counts: FxHashMap<K, usize> = FxHashMap::default();
    keys.iter().flatten().for_each(|key| *counts.entry(*key).or_default() += 1);
    let mut positions = FxHashMap::default();
    let mut joined: Vec<Vec<Member>> = Vec::new();
    for (group, key) in groups.into_iter().zip(keys) {
        let at = key
            .filter(|key| counts[key] > most)
            .map_or(joined.len(), |key| *positions.entry(key).or_insert(joined.len()));
        joined.resize_with(joined.len().max(at + 1), Vec::new);
        joined[at].extend(group);
    }
    joined.iter_mut().for_each(|group| group.sort_unstable());
    joined
}

fn fold_rewrites(mut groups: Vec<Vec<Member>>, items: &[&[Finding]]) -> Vec<Vec<Member>> {
    let owner = |member: Member| {
        Some((member.0, finding(items, member).part)).filter(|(_, part)| *part != Part::Header)
    };
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    groups
        .iter()
        .filter_map(|group| shared_key(group, owner))
        .for_each(|owner| *counts.entry(owner).or_default() += 1);
    // In a rewritten document, a key shares its name with another route's by chance.
    let is_stray = |member: &mut Member| {
        matches!(finding(items, *member).change, Change::Added | Change::Removed)
            && owner(*member)
                .and_then(|owner| counts.get(&owner))
                .is_some_and(|&count| count > MOST_OWN_CAUSES)
    };
    let strays: Vec<_> =
        groups.iter_mut().flat_map(|group| group.extract_if(.., is_stray).collect::<Vec<_>>()).collect();
    groups.retain(|group| !group.is_empty());
    groups.extend(strays.into_iter().map(|member| vec![member]));
    let groups = join(groups, MOST_OWN_CAUSES, |group| shared_key(group, owner));
    // One document can be served by several routes.
    let groups = join(groups, 3 * MOST_OWN_CAUSES, |group| {
        let routes = group.chunk_by(|a, b| a.0 == b.0).fold(0, |all, same| mix((all, same[0].0)));
        Some((routes, owner(group[0])?.1))
    });
    let sibling = |member: Member| {
        let found = finding(items, member);
        matches!(found.change, Change::Added | Change::Removed).then_some((
            found.part,
            found.change,
            found.parent()?,
        ))
    };
    join(groups, MOST_SIBLING_CAUSES, |group| shared_key(group, sibling))
}
