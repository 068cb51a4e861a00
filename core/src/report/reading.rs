//! Verdicts as people read them, and the order in which they read the causes.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Cause, Findings, Harm, Item, ItemKind, Note, NoteKind, Part, Verdict};
use crate::rules::Level;
use crate::words::{counted, first_few};

const MOST_NAMED: usize = 10;

/// An item's verdict, with `Same` told apart by why it passes. Earlier needs more attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reading {
    Changed,
    NotChecked,
    /// It changed, in no way that fails the run.
    Noted,
    Accepted,
    FailedAlike,
    Same,
    Skipped,
}

impl Reading {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::NotChecked => "not checked",
            Self::Noted => "noted",
            Self::Accepted => "accepted",
            Self::FailedAlike => "failed alike",
            Self::Same => "same",
            Self::Skipped => "skipped",
        }
    }
}

impl Findings {
    pub(crate) fn readings(&self) -> impl Iterator<Item = (&Item, Reading)> {
        let accepted = self.accepted.iter().flat_map(|cause| &cause.places);
        let accepted = FxHashSet::from_iter(accepted.map(|place| place.item.as_str()));
        self.items.iter().map(move |item| {
            let reading = match item.verdict {
                Verdict::Changed => Reading::Changed,
                Verdict::NotChecked => Reading::NotChecked,
                Verdict::Compatible => Reading::Noted,
                Verdict::Skipped => Reading::Skipped,
                Verdict::Same if accepted.contains(item.name.as_str()) => Reading::Accepted,
                Verdict::Same if item.failed_alike.is_some() => Reading::FailedAlike,
                Verdict::Same => Reading::Same,
            };
            (item, reading)
        })
    }

    pub(crate) fn count(&self, wanted: Reading) -> usize {
        self.readings().filter(|(_, reading)| *reading == wanted).count()
    }

    /// The indexes of the items by kind and reading. Every count of items in a report is the length of one of these.
    pub(crate) fn groups(&self) -> BTreeMap<(Option<ItemKind>, Reading), Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, (item, reading)) in self.readings().enumerate() {
            groups.entry((item.kind, reading)).or_default().push(index);
        }
        groups
    }

    /// An expired token makes every route the same 401, which proves nothing about what lies behind it. `name` gives
    /// the name of each route that the note is about.
    pub(crate) fn note_on_failed_alike(&self, name: impl Fn(&Item) -> Option<&str>) -> Option<Note> {
        let (mut names, mut failures) = (Vec::new(), BTreeMap::<_, usize>::new());
        for (item, reading) in self.readings() {
            if let (Reading::FailedAlike, Some(name), Some(failure)) =
                (reading, name(item), &item.failed_alike)
            {
                names.push(name);
                *failures.entry(failure).or_default() += 1;
            }
        }
        let counts =
            Vec::from_iter(failures.iter().map(|(failure, count)| format!("{count} × {failure}"))).join(", ");
        let (routes, listed) = (counted(names.len(), "route"), first_few(&names, MOST_NAMED));
        let text = format!("{routes} failed alike on both sides ({counts}): {listed}");
        (!names.is_empty()).then_some(Note { kind: NoteKind::FailedAlike, text })
    }

    /// A changed item, too, may have a part that could not be compared.
    pub(crate) fn unchecked(&self) -> Vec<&Item> {
        let is_partial = |item: &Item| item.verdict == Verdict::Changed && item.reason.is_some();
        self.items.iter().filter(|item| item.verdict == Verdict::NotChecked || is_partial(item)).collect()
    }

    /// A change that fails the run is the news, and then what was not checked.
    pub(crate) fn verdict_of_items(&self) -> Option<Verdict> {
        let has = |verdict: &Verdict| self.items.iter().any(|item| item.verdict == *verdict);
        [Verdict::Changed, Verdict::NotChecked, Verdict::Compatible, Verdict::Same].into_iter().find(has)
    }

    /// Worst first. Equals keep their order.
    pub(crate) fn sort_causes(&mut self) {
        self.causes.sort_by_cached_key(|cause| (!cause.fails(), cause.harm, cause.turn()));
        self.accepted.sort_by_cached_key(|cause| (cause.harm, cause.turn()));
    }
}

/// Which way a status or an exit code went. Earlier is worse.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Outage,
    Refusal,
    Neither,
    Recovery,
}

impl Cause {
    /// Reports of version 1 give no level.
    pub(crate) fn fails(&self) -> bool {
        self.accepted_because.is_none()
            && self.level.map_or(self.fails_by_default(), |level| level == Level::Fail)
    }

    pub(super) fn fails_by_default(&self) -> bool {
        self.part != Part::Contract || self.harm <= Harm::Breaking
    }

    fn turn(&self) -> Turn {
        let Some(place) = self.places.first().filter(|_| self.part == Part::Status) else {
            return if self.kind == "route-removed" { Turn::Refusal } else { Turn::Neither };
        };
        let [before, after] =
            [&place.before, &place.after].map(|it| it.as_ref()?.to_text().parse::<i32>().ok());
        let has_worked = |ending: Option<i32>| matches!(ending, Some(0 | 200..400));
        match after {
            _ if has_worked(after) && has_worked(before) => Turn::Neither,
            _ if has_worked(after) => Turn::Recovery,
            Some(400..500) if has_worked(before) => Turn::Refusal,
            Some(400..500) => Turn::Neither,
            _ => Turn::Outage,
        }
    }
}
