//! Which findings are one cause.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Compared;
use crate::compare::finding::{Change, Finding};
use crate::document::Json;
use crate::report::Part;

/// The index of an item, and of a finding in it.
pub(super) type Member = (usize, usize);

/// Past this many causes that only one part of one item shows, that part was rewritten: they become one.
const MOST_OWN_CAUSES: usize = 10;

type Key<'f> = (Part, Change, &'f str, [&'f str; 2]);

/// Groups in the order of their first findings.
pub(super) fn group(items: &[Compared], fold: bool) -> Vec<Vec<Member>> {
    let all = || {
        items.iter().enumerate().flat_map(|(item, it)| {
            it.outcome.findings.iter().enumerate().map(move |(at, finding)| ((item, at), finding))
        })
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
    edits: FxHashMap<&'f [String; 2], (&'f str, bool)>,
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
        let (edit, any) = ([finding.edit[0].as_str(), &finding.edit[1]], [""; 2]);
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

fn fold_rewrites(groups: Vec<Vec<Member>>, items: &[Compared]) -> Vec<Vec<Member>> {
    let owner = |group: &[Member]| {
        let (item, at) = group[0];
        let part = items[item].outcome.findings[at].part;
        (part != Part::Header && group.iter().all(|member| member.0 == item)).then_some((item, part))
    };
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    groups.iter().filter_map(|group| owner(group)).for_each(|owner| *counts.entry(owner).or_default() += 1);
    let mut positions = FxHashMap::default();
    let mut folded: Vec<Vec<Member>> = Vec::new();
    for group in groups {
        let rewritten = owner(&group).filter(|owner| counts[owner] > MOST_OWN_CAUSES);
        let at = rewritten.map_or(folded.len(), |owner| *positions.entry(owner).or_insert(folded.len()));
        folded.resize_with(folded.len().max(at + 1), Vec::new);
        folded[at].extend(group);
    }
    folded.iter_mut().for_each(|group| group.sort_unstable());
    folded
}
