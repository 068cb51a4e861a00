//! Which lines ran while exploring, and what kept a request from the others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::{Coverage, OfSide};
use crate::observation::lines::Lines;
use crate::observation::trace::MarkId;
use crate::plan::Reproducer;
use crate::plan::value::StepId;
use crate::sides::{Side, Sides};

/// Each costs a reproducer.
const MOST_NEAR_MISSES: usize = 50;

/// From the marked copies of both sides.
#[derive(Default)]
pub(crate) struct Reach {
    /// For every marked file that the change touches: each changed line that is a part of a statement, and whether
    /// it ran.
    pub lines: Sides<Lines>,
    /// For the changed lines of head that never ran, by their file and number. Several may share one.
    pub near_misses: BTreeMap<(String, usize), Arc<NearMiss>>,
    /// The changed lines that each of the config's routes ran, in the order of the snapshot's routes.
    pub of_routes: Vec<Vec<RanLine>>,
}

/// The request that came nearest to a line.
pub(crate) struct NearMiss {
    /// Such as `POST /orders`.
    pub operation: String,
    pub reproducer: Reproducer,
    /// The last statement on the way to the line that it ran.
    pub stop: Stop,
}

pub(crate) struct Stop {
    pub file: String,
    pub line: usize,
    pub text: String,
}

/// A changed line that a request ran. Paths start at the top of the repository.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RanLine {
    pub file: String,
    pub side: Side,
    pub line: usize,
}

impl Coverage<'_> {
    /// The changed lines that some of these steps ran, or of which they used what a start computed.
    pub fn lines_of(&self, steps: impl IntoIterator<Item = StepId>) -> Vec<RanLine> {
        let marks = steps.into_iter().filter_map(|step| self.goals_of.get(&step)).flatten();
        self.lines_among(&marks.copied().collect())
    }

    fn lines_among(&self, marks: &BTreeSet<(Side, MarkId)>) -> Vec<RanLine> {
        let used =
            marks.iter().filter_map(|(side, id)| Some((*side, self.sides[*side].computed_for.get(id)?)));
        let used = used.flat_map(|(side, all)| all.iter().map(move |id| (side, *id)));
        let (marks, mut lines) = (BTreeSet::from_iter(marks.iter().copied().chain(used)), Vec::new());
        for (side, OfSide { map, .. }) in Sides::BOTH.zip(self.sides.as_ref()) {
            for ((file, line), own) in &map.changed_lines {
                if own.iter().any(|id| marks.contains(&(side, *id))) {
                    lines.push(RanLine { file: map.source.files[*file].path.clone(), side, line: *line });
                }
            }
        }
        lines
    }

    /// `describe` gives the operation and the reproducer of a step.
    pub fn reach(&self, mut describe: impl FnMut(StepId) -> (String, Reproducer)) -> Reach {
        let (head, mut by_stop) = (&self.sides.head, BTreeMap::new());
        let mut near_misses = BTreeMap::new();
        for ((file, line), marks) in &head.map.changed_lines {
            let missed = marks.first().filter(|_| !marks.iter().any(|id| head.has_run(*id)));
            let Some((stop, step)) = missed.and_then(|id| head.stop_before(*id)) else { continue };
            if by_stop.len() < MOST_NEAR_MISSES || by_stop.contains_key(&stop) {
                let near_miss = by_stop.entry(stop).or_insert_with(|| {
                    let ((operation, reproducer), mark) = (describe(step), &head.map[stop]);
                    let file = head.map.source.files[mark.file].path.clone();
                    let stop = Stop { file, line: *mark.lines.start(), text: mark.text.clone() };
                    Arc::new(NearMiss { operation, reproducer, stop })
                });
                near_misses.insert((head.map.source.files[*file].path.clone(), *line), Arc::clone(near_miss));
            }
        }

        let of_route = |at: usize| {
            let of_side = |side: Side| {
                let trace = self.sides[side].of_routes.get(at);
                trace.into_iter().flat_map(|it| it.ids()).map(move |id| (side, id))
            };
            self.lines_among(&Sides::BOTH.into_iter().flat_map(of_side).collect())
        };
        let of_routes = (0..head.of_routes.len()).map(of_route).collect();
        Reach { lines: self.sides.as_ref().map(OfSide::lines), near_misses, of_routes }
    }
}

impl OfSide<'_> {
    fn lines(&self) -> Lines {
        let (mut lines, files) = (Lines::default(), &self.map.source.files);
        for id in &self.map.touched {
            lines.0.entry(files[self.map[*id].file].path.clone()).or_default();
        }
        for ((file, line), marks) in &self.map.changed_lines {
            let of_file = lines.0.entry(files[*file].path.clone()).or_default();
            if !marks.is_empty() {
                of_file.insert(*line, marks.iter().any(|id| self.has_run(*id)));
            }
        }
        lines
    }

    /// The last statement on the way to one that a step ran, in its function or else in those that call it.
    fn stop_before(&self, missed: MarkId) -> Option<(MarkId, StepId)> {
        let (mut due, mut functions) = (VecDeque::from([missed]), BTreeSet::new());
        while let Some(id) = due.pop_front() {
            let mut way = [id].into_iter().chain(self.map.way_to(id));
            if let Some(stop) = way.find_map(|id| Some((id, *self.first_steps.get(&id)?))) {
                return Some(stop);
            }
            if functions.insert(self.map.near.get(&id)?.function) {
                due.extend(self.map.users_of(id));
            }
        }
        None
    }
}
