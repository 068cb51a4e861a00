//! Gives each schema its term. A queue stands in for recursion, so chains of any length are safe.

use rustc_hash::FxHashSet;

use super::Loader;
use super::references::{Unresolved, unresolved};
use crate::contract::model::Version;
use crate::contract::schema::{ANY, Keyword, NOTHING, Term, TermId, Types};
use crate::contract::source::Spot;
use crate::contract::unmodelled;
use crate::document::Kind;

/// `ANY`, `NOTHING` and `TEXT`.
pub(super) fn built_in_terms<'d>() -> Vec<Term<'d>> {
    let typed = |types| Term { keywords: [Keyword::Types(types)].into(), ..Term::default() };
    vec![Term::default(), typed(Types::NONE), typed(Types::of(Kind::String))]
}

impl<'d> Loader<'d> {
    /// The term of a schema that only its parent holds.
    pub(super) fn schema(&mut self, at: Spot<'d>) -> TermId {
        match self.bare_reference(at) {
            Some(reference) => self.referenced_schema(reference),
            None => self.new_term(at, None),
        }
    }

    /// The term of a schema that may be reached again. A bare `$ref` gets its target's.
    pub(super) fn shared_schema(&mut self, at: Spot<'d>) -> TermId {
        self.named_schema(at, None)
    }

    pub(super) fn named_schema(&mut self, mut at: Spot<'d>, mut name: Option<&'d str>) -> TermId {
        let mut chain = FxHashSet::default();
        let term = loop {
            if let Some(term) = self.shared.get(&(at.id(), self.scopes.current)) {
                break *term;
            }
            let is_new = chain.insert(at.id());
            let Some(reference) = self.bare_reference(at) else { break self.new_term(at, name) };
            match if is_new {
                self.resolver.resolve(reference)
            } else {
                Err(unresolved(reference, Unresolved::Circular))
            } {
                Ok(target) => (at, name) = (target, Some(name_in(reference.node.text()))),
                Err(problem) => break self.unresolved_term(reference, problem),
            }
        };
        self.shared.extend(chain.into_iter().map(|link| ((link, self.scopes.current), term)));
        term
    }

    /// The term that the value of a `$ref` leads to.
    pub(super) fn referenced_schema(&mut self, reference: Spot<'d>) -> TermId {
        match self.resolver.resolve(reference) {
            Ok(target) => self.named_schema(target, Some(name_in(reference.node.text()))),
            Err(problem) => self.unresolved_term(reference, problem),
        }
    }

    /// The `$ref` of a schema that says nothing else. Before 3.1, whatever stands beside one is ignored.
    fn bare_reference(&self, at: Spot<'d>) -> Option<Spot<'d>> {
        let is_wording = |key: &str| {
            (key.starts_with("x-") && !unmodelled::may_alter_wire(key))
                || matches!(key, "$ref" | "description" | "summary" | "title" | "$comment")
        };
        let is_bare = || self.version < Version::OpenApi31 || at.entries().all(|(key, _)| is_wording(key));
        at.get("$ref").filter(|_| is_bare())
    }

    fn new_term(&mut self, at: Spot<'d>, name: Option<&'d str>) -> TermId {
        match at.node.as_bool() {
            Some(true) => ANY,
            Some(false) => NOTHING,
            None => {
                self.unread.push((self.terms.len(), self.scopes.current));
                self.terms.push(Term { at: Some(at), name, keywords: Box::default() });
                self.terms.len() - 1
            }
        }
    }

    pub(super) fn unresolved_term(&mut self, reference: Spot<'d>, problem: crate::Error) -> TermId {
        let problem = problem.to_string();
        self.implied_term(reference, vec![Keyword::Unresolved { reference: reference.node.text(), problem }])
    }

    /// A term for something that is not written as a schema.
    pub(super) fn implied_term(&mut self, at: Spot<'d>, keywords: Vec<Keyword<'d>>) -> TermId {
        self.terms.push(Term { at: Some(at), name: None, keywords: keywords.into() });
        self.terms.len() - 1
    }

    /// Reads every term that has been asked for, and all that those reach.
    pub(super) fn read_terms(&mut self) {
        // Most terms have one keyword or two, and a list of their own would keep room for four.
        let mut keywords = Vec::new();
        loop {
            if let Some((term, scope)) = self.unread.pop() {
                self.scopes.current = scope;
                self.read_keywords(term, &mut keywords);
                self.terms[term].keywords = keywords.drain(..).collect();
            } else if let Some((term, scope)) = self.discriminated.pop() {
                self.scopes.current = scope;
                self.apply_discriminator(term);
            } else {
                return;
            }
        }
    }
}

/// The name of the schema that a reference leads to: its last step, or its file without the extension.
pub(super) fn name_in(reference: &str) -> &str {
    let last = reference.rsplit('/').next().unwrap_or_default();
    if reference.contains('#') { last } else { last.rsplit_once('.').map_or(last, |(stem, _)| stem) }
}
