//! How the marks of one side lie to the change. Nothing here depends on what has run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::observation::nearness::Nearness;
use crate::observation::patch::{Edit, Patch};
use crate::observation::source::{Function, FunctionId, Source};
use crate::observation::trace::{Mark, MarkId, MarkKind};
use crate::sides::Side;

pub(super) struct Map<'s> {
    pub source: &'s Source,
    pub marks: Arc<[Mark]>,
    /// The marks that report each time.
    pub near: BTreeMap<MarkId, Place>,
    /// The statements that the change edits, or that stand beside lines which only the other side has.
    pub touched: BTreeSet<MarkId>,
    /// Each line that the side adds or removes in a marked file, with its statements. Most have one.
    pub changed_lines: BTreeMap<(usize, usize), Vec<MarkId>>,
    /// The statements near the change, by each word of their source.
    by_word: FxHashMap<String, BTreeSet<MarkId>>,
}

pub(super) struct Place {
    pub function: Option<FunctionId>,
    /// In calls, from a changed function. `None` for one that only lies within a near function.
    pub distance: Option<u8>,
    /// Equal on both sides for a statement that the change leaves as it is.
    pub identity: Option<u64>,
}

impl<'s> Map<'s> {
    pub fn new(
        source: &'s Source,
        marks: Arc<[Mark]>,
        side: Side,
        nearness: &Nearness,
        patch: &Patch,
    ) -> Self {
        let mut map = Self {
            source,
            marks,
            near: BTreeMap::new(),
            touched: BTreeSet::new(),
            changed_lines: BTreeMap::new(),
            by_word: FxHashMap::default(),
        };
        let mut by_file = BTreeMap::<usize, Vec<MarkId>>::new();
        for (id, mark) in map.marks.iter().enumerate() {
            if !matches!(mark.kind, MarkKind::Block | MarkKind::RoutePath) {
                by_file.entry(mark.file).or_default().push(MarkId(id));
            }
        }

        for (file, own) in by_file {
            let path = &source.files[file].path;
            let changed = patch.files.iter().find(|it| it.path == *path);
            for (_, line) in nearness.lines.range((file, 0)..(file + 1, 0)) {
                map.touched.extend(map.statements_at(&own, *line));
            }
            let edit = if side == Side::Base { Edit::Removed } else { Edit::Added };
            for line in changed.iter().flat_map(|it| &it.lines).filter(|line| line.edit == edit) {
                let number = if side == Side::Base { line.number_in_base } else { line.number };
                map.changed_lines.insert((file, number), map.statements_at(&own, number));
            }

            for id in own {
                let mark = &map.marks[id.0];
                let line = *mark.lines.start();
                let function = source.function_at(file, line);
                let in_head = match changed.filter(|_| side == Side::Base) {
                    Some(changed) => changed.line_in_head(line),
                    None => Some(line),
                };
                let identity = in_head.map(|line| crate::explore::feedback::hash((path, line, &mark.text)));
                let distance = function.and_then(|it| nearness.distances.get(&it)).copied();
                if !matches!(mark.kind, MarkKind::Comparison(_)) {
                    for word in mark
                        .text
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .filter(|it| !it.is_empty())
                    {
                        map.by_word.entry(word.to_owned()).or_default().insert(id);
                    }
                }
                map.near.insert(id, Place { function, distance, identity });
            }
        }
        map
    }

    /// The innermost ones.
    fn statements_at(&self, among: &[MarkId], line: usize) -> Vec<MarkId> {
        let mut around = Vec::from_iter(among.iter().copied().filter(|id| {
            !matches!(self[*id].kind, MarkKind::Comparison(_)) && self[*id].lines.contains(&line)
        }));
        let length = |id: &MarkId| self[*id].lines.end() - self[*id].lines.start();
        let least = around.iter().map(length).min();
        around.retain(|id| Some(length(id)) == least);
        around
    }

    /// The statements that must run before one does, the nearest first.
    pub fn way_to(&self, id: MarkId) -> impl Iterator<Item = MarkId> {
        std::iter::successors(self[id].after, |id| self[*id].after).take(self.near.len())
    }

    /// The statements near the change that name the function or the constant which a mark is in.
    pub fn users_of(&self, id: MarkId) -> Vec<MarkId> {
        let Some(function) = self.near.get(&id).and_then(|it| it.function) else { return Vec::new() };
        let naming = self.by_word.get(&self.source[function].name).into_iter().flatten();
        naming.copied().filter(|id| self.near[id].function != Some(function)).collect()
    }

    pub fn function_of(&self, id: MarkId) -> Option<&'s Function> {
        Some(&self.source[self.source.function_at(self[id].file, *self[id].lines.start())?])
    }
}

impl std::ops::Index<MarkId> for Map<'_> {
    type Output = Mark;

    fn index(&self, id: MarkId) -> &Mark {
        &self.marks[id.0]
    }
}
