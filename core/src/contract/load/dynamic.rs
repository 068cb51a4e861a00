//! `$dynamicRef`: a generic schema is read once for each set of anchors that the schemas above it bind.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Loader;
use super::references::unresolved;
use crate::contract::schema::TermId;
use crate::contract::source::{Spot, SpotId};

/// Each one reads the schemas below it again.
const MOST_SCOPES: usize = 2_000;

/// An index into [`Scopes`]. At 0 nothing is bound.
pub(super) type ScopeId = usize;

/// Each set of `$dynamicAnchor`s that is in force somewhere.
pub(super) struct Scopes<'d> {
    all: Vec<BTreeMap<&'d str, Spot<'d>>>,
    /// The scope that binding one more anchor leads to.
    extended: FxHashMap<(ScopeId, SpotId<'d>), ScopeId>,
    /// The one in which schemas are being read.
    pub current: ScopeId,
}

impl<'d> Scopes<'d> {
    pub fn new() -> Self {
        Self { all: vec![BTreeMap::new()], extended: FxHashMap::default(), current: 0 }
    }

    /// Binds the anchors of a schema and of its `$defs`. The outermost of one name stays.
    pub fn enter(&mut self, schema: Spot<'d>) {
        // One with an `$id` is a scope of its own.
        let defined = schema.map("$defs").map(|(_, at)| at).filter(|at| at.get("$id").is_none());
        for at in [schema].into_iter().chain(defined) {
            let Some(name) = at.text("$dynamicAnchor") else { continue };
            if self.all[self.current].contains_key(name) || self.all.len() > MOST_SCOPES {
                continue;
            }
            self.current = *self.extended.entry((self.current, at.id())).or_insert_with(|| {
                let mut bound = self.all[self.current].clone();
                bound.insert(name, at);
                self.all.push(bound);
                self.all.len() - 1
            });
        }
    }
}

impl<'d> Loader<'d> {
    pub(super) fn dynamic_schema(&mut self, reference: Spot<'d>) -> TermId {
        if self.scopes.all.len() > MOST_SCOPES {
            let why =
                format!("the document is past the limit of {MOST_SCOPES} ways to bind a `$dynamicAnchor`");
            return self.unresolved_term(reference, unresolved(reference, &why));
        }
        let name = reference.node.text().rsplit('#').next().unwrap_or_default();
        let is_dynamic =
            self.resolver.resolve(reference).is_ok_and(|to| to.text("$dynamicAnchor") == Some(name));
        match self.scopes.all[self.scopes.current].get(name).filter(|_| is_dynamic) {
            Some(&bound) => self.shared_schema(bound),
            None => self.referenced_schema(reference),
        }
    }
}
