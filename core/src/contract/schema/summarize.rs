//! Works out the summary of every term. Each walk keeps its own stack, so a chain of
//! any length costs no recursion.

use std::mem::discriminant;

use super::summary::{Null, Summary};
use super::term::{Keyword, Term, TermId, Terms, Union};
use crate::contract::source::Spot;
use crate::document::{Kind, mix};

enum Visit {
    Enter(TermId),
    Leave(TermId),
}

impl<'d> Terms<'d> {
    pub fn new(root: Spot<'d>, all: Vec<Term<'d>>) -> Self {
        let mut terms = Self { root, summaries: vec![Summary::default(); all.len()], all };
        let (mut unresolved, mut with_peers) = (Vec::new(), Vec::new());
        terms.summarise(
            0..terms.all.len(),
            |keyword, stack| keyword.for_each_term(|to| stack.push(Visit::Enter(to))),
            |terms, id| {
                let has_peers = |keyword: &_| matches!(keyword, Keyword::AllOf(_) | Keyword::Union(_));
                unresolved.extend(terms.problem(id).map(|_| id));
                let hash = terms.hash_of(id);
                if !terms.keywords(id).iter().any(has_peers) {
                    return terms.summary_of(id, hash);
                }
                with_peers.push(id);
                Summary { hash, ..Summary::default() }
            },
        );
        // A cycle through a property would put these few before their peers.
        with_peers.sort_unstable();
        terms.summarise(
            with_peers,
            |keyword, stack| keyword.for_each_peer(|to| stack.push(Visit::Enter(to))),
            |terms, id| terms.summary_of(id, terms.summaries[id].hash),
        );
        terms.spread_unresolved(unresolved);
        terms
    }

    pub fn keywords(&self, id: TermId) -> &[Keyword<'d>] {
        &self.all[id].keywords
    }

    /// Gives a summary to `firsts` and the terms that they lead to, each after those below it, cycles aside.
    fn summarise(
        &mut self,
        firsts: impl IntoIterator<Item = TermId>,
        lead_on: impl Fn(&Keyword<'_>, &mut Vec<Visit>),
        mut summary: impl FnMut(&Self, TermId) -> Summary,
    ) {
        let (mut entered, mut stack) = (vec![false; self.all.len()], Vec::new());
        for first in firsts {
            stack.push(Visit::Enter(first));
            while let Some(visit) = stack.pop() {
                match visit {
                    Visit::Leave(id) => self.summaries[id] = summary(self, id),
                    Visit::Enter(id) if std::mem::replace(&mut entered[id], true) => {}
                    Visit::Enter(id) => {
                        stack.push(Visit::Leave(id));
                        self.keywords(id).iter().for_each(|keyword| lead_on(keyword, &mut stack));
                    }
                }
            }
        }
    }

    fn summary_of(&self, id: TermId, hash: Option<u64>) -> Summary {
        Summary {
            null: self.null_of(id),
            read_only: self.is_marked(id, &Keyword::ReadOnly, |summary| summary.read_only),
            write_only: self.is_marked(id, &Keyword::WriteOnly, |summary| summary.write_only),
            hash,
            reaches_unresolved: false,
        }
    }

    fn null_of(&self, id: TermId) -> Null {
        let said = |allowed| if allowed { Null::Allowed } else { Null::Refused };
        let (mut types, mut values, mut others, mut nullable) =
            (Null::Unsaid, Null::Unsaid, Null::Unsaid, None);
        for keyword in self.keywords(id) {
            match keyword {
                Keyword::Types(allowed) => types = said(allowed.has(Kind::Null)),
                Keyword::Values(listed) => {
                    values = values.min(said(listed.iter().any(|value| value.kind == Kind::Null)));
                }
                Keyword::Nullable { official } => nullable = Some(*official),
                Keyword::Union(union) => others = others.min(self.null_of_union(union)),
                Keyword::AllOf(parts) => {
                    for &part in parts {
                        others = others.min(self.summaries[part].null);
                        // `allOf: [$ref, {nullable: true}]` is a common way to make a reference nullable.
                        if let [Keyword::Nullable { official }] = self.keywords(part) {
                            nullable = Some(*official);
                        }
                    }
                }
                _ => {}
            }
        }
        let strict = types.min(values).min(others);
        match nullable {
            Some(official) if strict == Null::Allowed || (official && values != Null::Refused) => {
                Null::Allowed
            }
            Some(_) => Null::Intended,
            None if (types, values) == (Null::Allowed, Null::Refused) => others.min(Null::Unlisted),
            None => strict,
        }
    }

    fn null_of_union(&self, union: &Union) -> Null {
        let branches = union.branches.iter().map(|branch| self.summaries[branch.term].null);
        let ambiguous = union.exclusive && branches.clone().filter(|null| null.is_allowed()).count() > 1;
        match branches.clone().filter(|null| *null != Null::Unsaid).max() {
            Some(Null::Allowed) if ambiguous => Null::Intended,
            Some(said) if said.is_allowed() => said,
            _ => branches.max().unwrap_or_default(),
        }
    }

    fn is_marked(&self, id: TermId, mark: &Keyword<'_>, marked: fn(&Summary) -> bool) -> bool {
        let only_null = |id| {
            let is_null = |keyword: &_| matches!(keyword, Keyword::Types(types) if *types == super::Types::of(Kind::Null));
            self.keywords(id).iter().any(is_null)
        };
        self.keywords(id).iter().any(|keyword| match keyword {
            Keyword::AllOf(parts) => parts.iter().any(|part| marked(&self.summaries[*part])),
            Keyword::Union(union) => {
                let mut branches = union.branches.iter().filter(|branch| !only_null(branch.term)).peekable();
                branches.peek().is_some() && branches.all(|branch| marked(&self.summaries[branch.term]))
            }
            _ => discriminant(keyword) == discriminant(mark),
        })
    }

    fn hash_of(&self, id: TermId) -> Option<u64> {
        let keywords = self.keywords(id).iter();
        unordered(keywords.map(|keyword| Some((discriminant(keyword), self.hash_of_keyword(keyword)?))))
    }

    fn hash_of_keyword(&self, keyword: &Keyword<'_>) -> Option<u64> {
        let hash = |id: &TermId| self.summaries[*id].hash;
        let ordered = |ids: &[TermId]| ids.iter().try_fold(0, |all: u64, id| Some(mix((all, hash(id)?))));
        Some(match keyword {
            Keyword::Types(types) => mix(types),
            Keyword::Values(values) => mix(values),
            Keyword::Nullable { official } => mix(official),
            Keyword::Minimum(bound) | Keyword::Maximum(bound) => mix(bound),
            Keyword::MultipleOf(step) => mix(step),
            Keyword::MinSize(kind, size) | Keyword::MaxSize(kind, size) => mix((kind, size)),
            Keyword::Format(text)
            | Keyword::Pattern(text)
            | Keyword::Discriminator(text)
            | Keyword::Unresolved { reference: text, .. } => mix(text),
            Keyword::Items { prefix, rest, states_rest } => mix((ordered(prefix)?, hash(rest)?, states_rest)),
            Keyword::Members(members) => mix((
                unordered(members.properties.iter().map(|one| Some((one.name, hash(&one.term)?))))?,
                unordered(members.patterns.iter().map(|(pattern, term)| Some((pattern, hash(term)?))))?,
                hash(&members.rest)?,
                members.states_rest,
            )),
            Keyword::UnevaluatedProperties(term) | Keyword::PropertyNames(term) => hash(term)?,
            Keyword::Required(names) => unordered(names.iter().map(Some))?,
            Keyword::Requires(present, needed) => mix((present, needed)),
            Keyword::AllOf(parts) => unordered(parts.iter().map(hash))?,
            Keyword::Union(Union { branches, exclusive }) => mix((
                unordered(branches.iter().map(|branch| Some((hash(&branch.term)?, hash(&branch.tag)?))))?,
                exclusive,
            )),
            Keyword::Opaque(opaque) => mix((opaque.keyword, &opaque.detail, ordered(&opaque.parts)?)),
            Keyword::Default(value) => mix(value),
            Keyword::Unmodelled(key, value) => mix((key, value)),
            Keyword::UniqueItems | Keyword::ReadOnly | Keyword::WriteOnly | Keyword::Deprecated => 0,
        })
    }

    /// The message of a term that is an unresolved `$ref`.
    pub fn problem(&self, id: TermId) -> Option<&str> {
        self.keywords(id).iter().find_map(|keyword| match keyword {
            Keyword::Unresolved { problem, .. } => Some(problem.as_str()),
            _ => None,
        })
    }

    /// The messages of all unresolved `$ref`s in reach of `roots`.
    pub fn problems(&self, roots: impl Iterator<Item = TermId>) -> Vec<&str> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<_> = roots.collect();
        let mut problems = Vec::new();
        while let Some(id) = pending.pop() {
            if self.summaries[id].reaches_unresolved && seen.insert(id) {
                problems.extend(self.problem(id));
                self.keywords(id).iter().for_each(|keyword| keyword.for_each_term(|to| pending.push(to)));
            }
        }
        problems
    }

    fn spread_unresolved(&mut self, mut pending: Vec<TermId>) {
        if pending.is_empty() {
            return;
        }
        let mut parents = vec![Vec::new(); self.all.len()];
        for (id, term) in self.all.iter().enumerate() {
            term.keywords.iter().for_each(|keyword| keyword.for_each_term(|child| parents[child].push(id)));
        }
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut self.summaries[id].reaches_unresolved, true) {
                pending.extend(&parents[id]);
            }
        }
    }
}

/// A hash of the items in any order, if each of them has one.
pub fn unordered<T: std::hash::Hash>(mut items: impl Iterator<Item = Option<T>>) -> Option<u64> {
    items.try_fold(0_u64, |all, item| Some(all.wrapping_add(mix(item?))))
}
