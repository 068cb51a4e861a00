//! Which roots lie above a pair, and the shortest way down from each.

use super::{Pair, PairId, Step};

/// The longest way down that is spelled out.
const LONGEST_WAY: usize = 200;

/// The pairs from a root down to a remark, each with the step that leaves it.
pub(super) type Way<'d> = Vec<(PairId, Step<'d>)>;

/// A breadth-first walk up from some pairs, which finds the shortest way down from each pair above them.
pub(super) struct Climb<'p, 'd> {
    parents: &'p [Way<'d>],
    order: Vec<PairId>,
    /// The length of all walks so far.
    pub passed: usize,
    /// For each pair that was reached, the step to the pair below it. A start leads to itself.
    below: Vec<Option<(Step<'d>, PairId)>>,
}

impl<'p, 'd> Climb<'p, 'd> {
    pub fn over(parents: &'p [Way<'d>]) -> Self {
        Self { parents, order: Vec::new(), passed: 0, below: vec![None; parents.len()] }
    }

    /// Forgets the last walk. Returns `starts` and all pairs above them, the nearest first.
    pub fn up_from(&mut self, starts: impl IntoIterator<Item = PairId>) -> &[PairId] {
        self.order.drain(..).for_each(|pair| self.below[pair] = None);
        self.order.extend(starts);
        self.order.iter().for_each(|&start| self.below[start] = Some((Step::Variant, start)));
        let mut visited = 0;
        while let Some(&child) = self.order.get(visited) {
            for &(parent, step) in &self.parents[child] {
                if self.below[parent].is_none() {
                    self.below[parent] = Some((step, child));
                    self.order.push(parent);
                }
            }
            visited += 1;
        }
        self.passed += visited;
        &self.order
    }

    pub fn way_down(&self, mut from: PairId) -> Way<'d> {
        let mut way = Vec::new();
        while let Some((step, child)) =
            self.below[from].filter(|(_, child)| *child != from && way.len() < LONGEST_WAY)
        {
            way.push((from, step));
            from = child;
        }
        way
    }
}

/// A breadth-first walk down from one root. Where roots are few and remarks many, it spares a climb for each remark.
pub(super) struct Descent<'d> {
    pub root: PairId,
    visits: Vec<Option<Visit<'d>>>,
}

#[derive(Clone, Copy)]
struct Visit<'d> {
    depth: usize,
    above: (PairId, Step<'d>),
    /// The last pair on the way here that is spelled out.
    end: PairId,
}

impl<'d> Descent<'d> {
    pub fn from(root: PairId, pairs: &[Pair<'d>]) -> Self {
        let start = Visit { depth: 0, above: (root, Step::Variant), end: root };
        let (mut visits, mut pending) =
            (vec![None; pairs.len()], std::collections::VecDeque::from([(root, start)]));
        visits[root] = Some(start);
        while let Some((pair, Visit { depth, end, .. })) = pending.pop_front() {
            for &(step, child) in &pairs[pair].edges {
                if visits[child].is_none() {
                    let end = if depth < LONGEST_WAY { child } else { end };
                    pending.push_back((
                        child,
                        *visits[child].insert(Visit { depth: depth + 1, above: (pair, step), end }),
                    ));
                }
            }
        }
        Self { root, visits }
    }

    pub fn depth_of(&self, pair: PairId) -> Option<usize> {
        Some(self.visits[pair]?.depth)
    }

    pub fn way_to(&self, pair: PairId) -> Way<'d> {
        let last = self.visits[pair].and_then(|visit| self.visits[visit.end]);
        let upward = std::iter::successors(last, |visit| self.visits[visit.above.0]);
        let mut way = Vec::from_iter(upward.take_while(|visit| visit.depth > 0).map(|visit| visit.above));
        way.reverse();
        way
    }
}
