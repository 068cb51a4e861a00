//! How near each function of a side is to the change, counted in calls.

use std::collections::{BTreeMap, BTreeSet};

use super::patch::Patch;
use super::source::{FunctionId, Source};
use crate::sides::Side;

const FURTHEST: u8 = 2;
/// A name that more functions use, such as `get`, is mostly that of something else.
const MOST_USERS: usize = 30;

#[derive(Debug, Default)]
pub struct Nearness {
    /// 0 for a function with a changed line, and 1 for one that uses that.
    pub distances: BTreeMap<FunctionId, u8>,
    /// By file. Where only the other side has lines, those beside the gap stand for them.
    pub lines: BTreeSet<(usize, usize)>,
}

impl Nearness {
    pub fn new(source: &Source, side: Side, patch: &Patch) -> Self {
        let paths =
            BTreeMap::from_iter(source.files.iter().enumerate().map(|(at, it)| (it.path.as_str(), at)));
        let mut nearness = Self::default();
        let mut other_files = BTreeSet::new();
        for changed in &patch.files {
            match paths.get(changed.path.as_str()) {
                Some(file) => {
                    nearness.lines.extend(changed.touched_lines(side).into_iter().map(|it| (*file, it)))
                }
                None => other_files.extend(changed.path.rsplit('/').next()),
            }
        }
        let changed = nearness.lines.iter().filter_map(|(file, line)| source.function_at(*file, *line));
        nearness.distances.extend(changed.map(|id| (id, 0)));

        // A template or a table is named by the code that loads it.
        for (id, function) in source.functions().filter(|_| !other_files.is_empty()) {
            if function
                .literals
                .iter()
                .filter_map(|it| it.text.rsplit('/').next())
                .any(|it| other_files.contains(it))
            {
                nearness.distances.entry(id).or_insert(1);
            }
        }
        for distance in 1..=FURTHEST {
            for user in nearness.users_of(distance - 1, source) {
                nearness.distances.entry(user).or_insert(distance);
            }
        }
        nearness
    }

    /// The functions that use those at a distance, or hold them.
    fn users_of(&self, distance: u8, source: &Source) -> Vec<FunctionId> {
        let used =
            Vec::from_iter(self.distances.iter().filter(|(_, it)| **it == distance).map(|(id, _)| *id));
        let mut by_name = BTreeMap::from_iter(used.iter().map(|id| (source[*id].name.as_str(), Vec::new())));
        for (id, function) in source.functions() {
            for name in &function.uses {
                by_name.entry(name).and_modify(|users| users.push(id));
            }
        }

        let mut users = Vec::from_iter(by_name.into_values().filter(|it| it.len() <= MOST_USERS).flatten());
        for id in used {
            let (own, functions) = (&source[id].lines, source.files[id.file].functions.iter().enumerate());
            let holders =
                functions.filter(|(_, it)| it.lines.contains(own.start()) && it.lines.contains(own.end()));
            users.extend(holders.map(|(function, _)| FunctionId { function, ..id }));
        }
        users
    }
}
