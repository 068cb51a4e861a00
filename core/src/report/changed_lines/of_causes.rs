//! The changed lines that each cause ran, and the one at which code scanning shows it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::count::is_code;
use crate::experiment::Exploration;
use crate::explore::RanLine;
use crate::observation::file_kind::FileKind;
use crate::observation::patch::{Edit, File, Patch};
use crate::report::{Findings, Location, Report, Role};
use crate::sides::Side;

/// Changed lines in a row that a cause's requests ran.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CauseLines {
    /// From the top of the repository.
    pub file: String,
    pub first: usize,
    pub last: usize,
    /// `before` for lines of base.
    pub side: Role,
}

impl CauseLines {
    /// Head's come first.
    pub(crate) fn of<'l>(lines: impl IntoIterator<Item = &'l RanLine>) -> Vec<Self> {
        let sorted = BTreeSet::from_iter(lines.into_iter().map(|it| (it.side == Side::Base, it)));
        let mut ranges = Vec::<Self>::new();
        for (_, RanLine { file, side, line }) in sorted {
            let side = Role::from(*side);
            match ranges.last_mut() {
                Some(range) if range.side == side && range.file == *file && range.last + 1 == *line => {
                    range.last = *line
                }
                _ => ranges.push(Self { file: file.clone(), first: *line, last: *line, side }),
            }
        }
        ranges
    }
}

impl Report {
    /// For the report on a service's typed routes, whose items are in the order of the routes.
    #[doc(hidden)]
    pub fn name_lines(&mut self, exploration: &Exploration) {
        let Some(reach) = &exploration.reach else { return };
        let Findings { causes, accepted, unsettled, items, .. } = &mut self.findings;
        // Of two items with one name, the first counts.
        let of_items = FxHashMap::from_iter(items.iter().map(|item| &item.name).zip(&reach.of_routes).rev());
        for cause in causes.iter_mut().chain(accepted).chain(unsettled) {
            let ran = cause.places.iter().filter_map(|place| of_items.get(&place.item).copied());
            cause.lines = CauseLines::of(ran.flatten());
        }
    }

    #[doc(hidden)]
    pub fn has_causes(&self) -> bool {
        !self.findings.causes.is_empty()
    }

    /// Gives each cause a line of the diff, since code scanning shows only such lines.
    #[doc(hidden)]
    pub fn point_into(&mut self, patch: &Patch) {
        let fallback = first_changed_line(patch);
        for cause in &mut self.findings.causes {
            let own = cause.lines.iter().find_map(|lines| match lines.side {
                Role::After => Some(in_head(&lines.file, lines.first)),
                _ => {
                    let file = patch.files.iter().find(|file| file.path_in_base == lines.file)?;
                    let mut removed = file.lines.iter().filter(|line| line.edit == Edit::Removed);
                    beside(file, removed.find(|line| line.number_in_base == lines.first)?.number)
                }
            });
            let in_contract = || in_its_file(&cause.contract.as_ref()?.location, patch);
            cause.near = own.or_else(in_contract).or_else(|| fallback.clone());
        }
    }
}

/// Code comes before comments, and source before tests, documents and data.
/// The changed line that is nearest to a place in a contract. Base's file is named `REF:PATH`.
fn in_its_file(place: &Location, patch: &Patch) -> Option<Location> {
    let is_named =
        |path: &str| place.file.strip_suffix(path).is_some_and(|it| it.is_empty() || it.ends_with(':'));
    let file = patch.files.iter().find(|file| is_named(&file.path_in_base))?;
    let changed = file.lines.iter().filter(|line| line.edit != Edit::Kept);
    beside(file, changed.min_by_key(|line| line.number_in_base.abs_diff(place.line))?.number)
}

fn first_changed_line(patch: &Patch) -> Option<Location> {
    let of_files = patch.files.iter().filter_map(|file| {
        let changed = file.lines.iter().filter(|line| line.edit != Edit::Kept);
        let line = changed.min_by_key(|line| !is_code(line))?;
        Some(((FileKind::of(&file.path) != FileKind::Source, !is_code(line)), beside(file, line.number)?))
    });
    of_files.min_by_key(|(rank, _)| *rank).map(|(_, location)| location)
}

/// A line that was removed from the end is shown at the last one. A file that is gone has no line in head.
fn beside(file: &File, number: usize) -> Option<Location> {
    let last = file.lines.iter().rfind(|line| line.edit != Edit::Removed)?;
    Some(in_head(&file.path, number.min(last.number)))
}

fn in_head(file: &str, line: usize) -> Location {
    Location { file: file.to_owned(), line, side: Side::Head.into() }
}
