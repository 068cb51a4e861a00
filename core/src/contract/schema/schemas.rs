//! Gives an id to each schema of a spec, and to each combination of them that is needed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::patterns::Patterns;
use super::summarize::unordered;
use super::term::{ANY, Keyword, Literal, NOTHING, TermId, Terms};
use crate::document::mix;
use crate::limits;

/// A term's id, or past those the id of a [`Derived`] schema.
pub type SchemaId = usize;

/// A schema that no single term stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Derived<'d> {
    /// They all apply.
    terms: Rc<[TermId]>,
    /// Of their values only this one is left. For an object: in this property.
    only: Option<(Option<&'d str>, Literal<'d>)>,
}

pub struct Schemas<'d> {
    pub terms: &'d Terms<'d>,
    pub patterns: Patterns,
    derived: RefCell<Vec<Derived<'d>>>,
    ids: RefCell<FxHashMap<Derived<'d>, SchemaId>>,
    steps: Cell<usize>,
}

impl<'d> Schemas<'d> {
    pub(super) fn new(terms: &'d Terms<'d>) -> Self {
        let (patterns, derived, ids, steps) = Default::default();
        Self { terms, patterns, derived, ids, steps }
    }

    /// Counts work, and says whether it is still within the limit.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= limits::SCHEMA_STEPS
    }

    /// The schema that accepts what all of `terms` accept.
    pub fn all_of(&self, terms: impl IntoIterator<Item = TermId>) -> SchemaId {
        let mut terms: Vec<_> = terms.into_iter().filter(|term| *term != ANY).collect();
        terms.sort_unstable();
        terms.dedup();
        self.spend(terms.len());
        match terms[..] {
            [] => ANY,
            [only] => only,
            _ if terms[0] == NOTHING => NOTHING,
            _ => self.derive(Derived { terms: terms.into(), only: None }),
        }
    }

    fn derive(&self, schema: Derived<'d>) -> SchemaId {
        *self.ids.borrow_mut().entry(schema).or_insert_with_key(|schema| {
            let mut derived = self.derived.borrow_mut();
            derived.push(schema.clone());
            self.terms.all.len() + derived.len() - 1
        })
    }

    /// The schema with only `value` left. For an object: in its property `name`.
    pub(super) fn limited_to(
        &self,
        schema: SchemaId,
        name: Option<&'d str>,
        value: &Literal<'d>,
    ) -> SchemaId {
        self.derive(Derived { terms: self.parts(schema).into(), only: Some((name, value.clone())) })
    }

    /// The value that a schema was [limited to](Self::limited_to).
    pub(super) fn only_value(&self, schema: SchemaId) -> Option<Literal<'d>> {
        Some(self.derived(schema)?.only?.1)
    }

    fn derived(&self, schema: SchemaId) -> Option<Derived<'d>> {
        Some(self.derived.borrow()[schema.checked_sub(self.terms.all.len())?].clone())
    }

    pub fn parts(&self, schema: SchemaId) -> Vec<TermId> {
        self.derived(schema).map_or_else(|| vec![schema], |derived| derived.terms.to_vec())
    }

    /// Equal for schemas that are written alike, in either spec.
    pub fn hash(&self, schema: SchemaId) -> Option<u64> {
        let Some(Derived { terms, only }) = self.derived(schema) else {
            return self.terms.summaries[schema].hash;
        };
        Some(mix((unordered(terms.iter().map(|term| self.terms.summaries[*term].hash))?, only)))
    }

    pub fn keywords(&self, terms: &[TermId]) -> impl Iterator<Item = &'d Keyword<'d>> + Clone {
        terms.iter().flat_map(|term| self.terms.keywords(*term))
    }
}
