//! From remarks to changes: which operations reach each one, and by what way.

use std::collections::VecDeque;
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::super::{Change, Site};
use super::{Graph, PairId, Step};
use crate::kinds::contract::Severity;
use crate::limits::SCHEMA_STEPS;

/// How many of a change's sites are traced down to its field. The rest name only their operation and part.
const TRACED: usize = 50;
/// The longest way down that is spelled out.
const LONGEST_WAY: usize = 200;
/// How many pairs all climbs together may pass. It is high, because each change in a tangled contract passes most.
const CLIMBED: usize = 10 * SCHEMA_STEPS;
/// How many witnesses are tried for in one comparison.
const WITNESSES: usize = 2_000;
/// The work on samples after which no more are tried for.
const WITNESS_WORK: usize = 10_000_000;

/// The pairs from a root down to a remark, each with the step that leaves it.
pub(super) type Way<'d> = Vec<(PairId, Step<'d>)>;

impl<'d> Graph<'_, 'd> {
    /// Compares all pairs. Returns their changes, and the operations that reach a pair past a limit.
    pub fn changes(mut self, roots: &[(PairId, Site)]) -> (Vec<Change<'d>>, Vec<usize>) {
        self.build();
        self.settle();
        let mut sites = vec![Vec::new(); self.pairs.len()];
        roots.iter().for_each(|(pair, site)| sites[*pair].push(site));

        let (reachable, parents) = self.parents(roots);
        let mut changes = Vec::new();
        let (mut witnesses, mut climb) = (0, Climb::over(&parents));
        let mut remarked = reachable.iter().copied().filter(|id| !self.pairs[*id].remarks.is_empty());
        while climb.passed < CLIMBED
            && let Some(id) = remarked.next()
        {
            let mut reached: Vec<_> = climb
                .up_from([id])
                .iter()
                .flat_map(|pair| sites[*pair].iter().map(move |site| (*pair, *site)))
                .collect();
            let mut operations = FxHashSet::default();
            reached.retain(|(_, site)| operations.insert(site.operation));
            let ways: Vec<_> = reached.iter().take(TRACED).map(|(root, _)| climb.way_down(*root)).collect();
            let direction = self.pairs[id].context.direction;
            for remark in &self.pairs[id].remarks {
                let traced = |(index, (_, site)): (usize, &(PairId, &Site))| match ways.get(index) {
                    Some(way) => {
                        descend(site, way.iter().map(|(_, step)| *step).chain(remark.field.map(Step::Field)))
                    }
                    None => Site { operation: site.operation, part: site.part.clone(), ..Site::default() },
                };
                let wants_witness = remark.finding.fact.verdict(direction).1 != Severity::Safe
                    && witnesses < WITNESSES
                    && self.shapes.all(|side| side.sampling.work.get() < WITNESS_WORK);
                witnesses += usize::from(wants_witness);
                let witness =
                    ways.first().filter(|_| wants_witness).and_then(|way| self.witness(way, id, remark));
                let sites = reached.iter().enumerate().map(traced).collect();
                changes.push(Change { finding: remark.finding.clone(), direction, sites, witness });
            }
        }
        let past_limit =
            climb.up_from(remarked.chain(reachable.iter().copied().filter(|id| self.pairs[*id].too_large)));
        (changes, past_limit.iter().flat_map(|pair| &sites[*pair]).map(|site| site.operation).collect())
    }

    /// The pairs that the roots reach, and for each pair those of them that lead to it.
    fn parents(&self, roots: &[(PairId, Site)]) -> (Vec<PairId>, Vec<Way<'d>>) {
        let mut parents = vec![Vec::new(); self.pairs.len()];
        let mut is_seen = vec![false; self.pairs.len()];
        let mut reachable = Vec::new();
        let mut pending: VecDeque<_> = roots.iter().map(|(pair, _)| *pair).collect();
        while let Some(id) = pending.pop_front() {
            if !std::mem::replace(&mut is_seen[id], true) {
                reachable.push(id);
                for &(step, child) in &self.pairs[id].edges {
                    parents[child].push((id, step));
                    pending.push_back(child);
                }
            }
        }
        (reachable, parents)
    }
}

/// A breadth-first walk up from some pairs, which finds the shortest way down from each pair above them.
struct Climb<'p, 'd> {
    parents: &'p [Way<'d>],
    order: Vec<PairId>,
    /// The length of all walks so far.
    passed: usize,
    /// For each pair that was reached, the step to the pair below it. A start leads to itself.
    below: Vec<Option<(Step<'d>, PairId)>>,
}

impl<'p, 'd> Climb<'p, 'd> {
    fn over(parents: &'p [Way<'d>]) -> Self {
        Self { parents, order: Vec::new(), passed: 0, below: vec![None; parents.len()] }
    }

    /// Forgets the last walk. Returns `starts` and all pairs above them, the nearest first.
    fn up_from(&mut self, starts: impl IntoIterator<Item = PairId>) -> &[PairId] {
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

    fn way_down(&self, mut from: PairId) -> Way<'d> {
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

fn descend<'d>(site: &Site, steps: impl Iterator<Item = Step<'d>>) -> Site {
    let mut site = site.clone();
    for step in steps {
        let dot = if site.field.is_empty() { "" } else { "." };
        let Site { schema_path: path, field, .. } = &mut site;
        // Writing to a string cannot fail.
        let _ = match step {
            Step::Variant => Ok(()),
            Step::Field(name) => write!(path, ".properties.{name}").and(write!(field, "{dot}{name}")),
            Step::Undeclared => write!(path, ".additionalProperties").and(write!(field, "{dot}*")),
            Step::Pattern(pattern) => {
                write!(path, ".patternProperties.{pattern}").and(write!(field, "{dot}*"))
            }
            Step::Name => write!(path, ".propertyNames").and(write!(field, "{dot}(names)")),
            Step::Item(_, true) => write!(path, ".items").and(write!(field, "[]")),
            Step::Item(index, false) => write!(path, ".prefixItems.{index}").and(write!(field, "[{index}]")),
        };
    }
    site
}
