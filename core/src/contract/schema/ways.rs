//! Multiplies a schema's `allOf`s and unions out, into lists of terms that all apply.

use rustc_hash::FxHashSet;

use super::shape::Shapes;
use super::term::{ANY, Branch, Keyword, TermId, Union};
use crate::document::mix;
use crate::limits;

/// One way through a schema's unions.
#[derive(Clone, Default)]
struct Way<'d> {
    terms: Vec<TermId>,
    seen: FxHashSet<TermId>,
    /// The unions that are still to be decided.
    unions: Vec<&'d Union>,
    /// A hash, in any order, of the terms that do more than lead to others.
    content: u64,
}

impl<'d> Shapes<'d> {
    /// The terms that apply on each way through the unions of `parts`; nothing past a limit.
    pub(super) fn ways(&self, parts: &[TermId]) -> Option<Vec<Vec<TermId>>> {
        let mut start = Way::default();
        self.enter(&mut start, parts);
        if start.unions.is_empty() {
            return self.spend(1).then(|| vec![start.terms]);
        }
        let mut pending = vec![start];
        let mut ways = Vec::new();
        let mut visited = FxHashSet::default();
        while let Some(mut way) = pending.pop() {
            // Nested unions can lead to one place by very many ways.
            if !visited.insert((
                way.content,
                way.unions.iter().map(|union| std::ptr::from_ref(*union)).collect::<Vec<_>>(),
            )) {
                continue;
            }
            let Some(union) = way.unions.pop() else {
                ways.push(way.terms);
                continue;
            };
            // A subtype extends the parent that lists it, and so has decided the parent's union.
            let decided =
                union.branches.iter().filter(|branch| branch.term != ANY && way.seen.contains(&branch.term));
            let decided = decided.min_by_key(|branch| way.terms.iter().position(|term| *term == branch.term));
            let (first, others) =
                decided.map_or(union.branches.split_first(), |branch| Some((branch, &[])))?;
            for Branch { term, tag } in others.iter().rev() {
                let mut next = way.clone();
                self.enter(&mut next, &[*term, *tag]);
                if !self.spend(next.terms.len()) {
                    return None;
                }
                pending.push(next);
            }
            self.enter(&mut way, &[first.term, first.tag]);
            pending.push(way);
            if ways.len() + pending.len() > limits::SCHEMA_VARIANTS {
                return None;
            }
        }
        self.spend(1).then_some(ways)
    }

    fn enter(&self, way: &mut Way<'d>, terms: &[TermId]) {
        let mut pending: Vec<_> = terms.iter().rev().copied().collect();
        while let Some(term) = pending.pop() {
            if term == ANY || !way.seen.insert(term) {
                continue;
            }
            self.spend(1);
            way.terms.push(term);
            for keyword in self.terms.keywords(term) {
                match keyword {
                    Keyword::AllOf(parts) => pending.extend(parts.iter().rev()),
                    Keyword::Union(union) => way.unions.push(union),
                    _ => way.content = way.content.wrapping_add(mix(term)),
                }
            }
        }
    }
}
