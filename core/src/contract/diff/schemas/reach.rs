//! From remarks to changes: which operations reach each one, and by what way.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::super::{Change, Site};
use super::tracing::{Climb, Descent, Way};
use super::{Graph, PairId, Step};
use crate::kinds::contract::Severity;
use crate::limits::SCHEMA_STEPS;

/// How many of a change's sites are traced down to its field. The rest name only their operation and part.
const TRACED: usize = 50;
/// How many pairs all climbs together may pass. It is high, because each change in a tangled contract passes most.
const CLIMBED: usize = 10 * SCHEMA_STEPS;
/// Up to so many roots, each may get a descent of its own.
const FEW_ROOTS: usize = 32;
/// From so many remarks on, that pays.
const MANY_REMARKS: usize = 200;
/// How many witnesses are tried for in one comparison.
const WITNESSES: usize = 2_000;
/// The work on samples after which no more are tried for.
const WITNESS_WORK: usize = 10_000_000;

impl<'d> Graph<'_, 'd> {
    /// Compares all pairs. Returns their changes, and the operations that reach a pair past a limit.
    pub fn changes(&mut self, roots: &[(PairId, Site)]) -> (Vec<Change<'d>>, Vec<usize>) {
        self.build();
        self.settle();
        let mut sites = vec![Vec::new(); self.pairs.len()];
        roots.iter().for_each(|(pair, site)| sites[*pair].push(site));

        let (reachable, parents) = self.parents(roots);
        let mut changes = Vec::new();
        let (mut witnesses, mut climb) = (0, Climb::over(&parents));
        let mut remarked = reachable.iter().copied().filter(|id| !self.pairs[*id].remarks.is_empty());
        let tops = BTreeSet::from_iter(roots.iter().map(|(pair, _)| *pair));
        let descends = tops.len() <= FEW_ROOTS && remarked.clone().count() >= MANY_REMARKS;
        let descents = Vec::from_iter(
            tops.into_iter().filter(|_| descends).map(|root| Descent::from(root, &self.pairs)),
        );
        while climb.passed < CLIMBED
            && let Some(id) = remarked.next()
        {
            let mut above =
                Vec::from_iter(descents.iter().filter_map(|it| Some((it.depth_of(id)?, it.root))));
            above.sort_unstable();
            let above = Vec::from_iter(above.into_iter().map(|(_, root)| root));
            let above = if descends { &above } else { climb.up_from([id]) };
            let mut reached: Vec<_> =
                above.iter().flat_map(|pair| sites[*pair].iter().map(move |site| (*pair, *site))).collect();
            let mut operations = FxHashSet::default();
            reached.retain(|(_, site)| operations.insert(site.operation));
            let way_from = |root| {
                descents
                    .iter()
                    .find(|it| it.root == root)
                    .map_or_else(|| climb.way_down(root), |it| it.way_to(id))
            };
            let ways: Vec<_> = reached.iter().take(TRACED).map(|(root, _)| way_from(*root)).collect();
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
