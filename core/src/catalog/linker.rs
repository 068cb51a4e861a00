//! Which kind of resource an input or a field of a reply names, so that `author_id`, `authorId` and `/authors/{id}` meet.

use std::collections::{BTreeMap, BTreeSet};

use super::Operation;
use super::kinds::kind_in_path;
use crate::contract::model::template_names;
use crate::nouns::{field_rank, has_word, key_rank, noun, referent, words};
use crate::plan::location::Location;
use crate::plan::step::Slot;
use crate::plan::value::Value;

/// An id such as `assignee_id` that names no kind is likely that of one of these.
const PEOPLE: [&str; 7] = ["user", "member", "account", "customer", "person", "employee", "agent"];

#[derive(Default)]
pub(crate) struct Linker {
    kinds: BTreeSet<String>,
    /// By the noun of a path's parameter: its kind.
    by_parameter: BTreeMap<String, String>,
    /// By kind: the fewest parameters that stand before one in a path, and that parameter's name.
    parameters: BTreeMap<String, (usize, String)>,
    /// From a contract's `links`: by the name of a parameter, the field or header of a reply that fills it.
    pub linked_fields: BTreeMap<String, String>,
}

impl Linker {
    pub(super) fn learn(&mut self, operation: &Operation) {
        for (depth, name) in template_names(&operation.path).enumerate() {
            let kind = kind_in_path(&operation.path, name);
            self.by_parameter.entry(noun(name)).or_insert_with(|| kind.clone());
            let known = self.parameters.entry(kind.clone()).or_insert_with(|| (depth, name.to_owned()));
            known.0 = known.0.min(depth);
            self.kinds.insert(kind);
        }
        if !operation.is_guess && (operation.is_list || operation.may_create()) {
            self.kinds.insert(operation.kind.clone());
        }
    }

    pub fn knows(&self, kind: &str) -> bool {
        self.kinds.contains(kind)
    }

    /// The kinds that paths take under this name, unless it is a name such as `id`, which says nothing.
    pub fn kinds_taken_by(&self, parameter: &str) -> Vec<&str> {
        let is_telling = key_rank(&noun(parameter)).is_none();
        let alike =
            self.parameters.iter().filter(|(_, (_, name))| is_telling && noun(name) == noun(parameter));
        alike.map(|(kind, _)| kind.as_str()).collect()
    }

    pub fn depth_of(&self, kind: &str) -> usize {
        self.parameters.get(kind).map_or(0, |(depth, _)| *depth)
    }

    /// The kind that a field of a reply names, as `author` and `author_id` do.
    pub fn kind_named(&self, field: &str) -> Option<&str> {
        let words = referent(field).unwrap_or_else(|| words(field));
        (0..words.len()).find_map(|start| self.kinds.get(&words[start..].concat())).map(String::as_str)
    }

    /// The kind of resource that an input of an operation takes.
    pub fn kind_of(&self, operation: &Operation, slot: &Slot<'_>) -> Option<String> {
        match slot.location {
            Location::Path => return Some(kind_in_path(&operation.path, slot.name)),
            Location::Query | Location::Body if !matches!(slot.value, Value::Object(_) | Value::List(_)) => {}
            _ => return None,
        }
        let own = noun(slot.name);
        let (is_bare_key, is_id) = (key_rank(&own).is_some(), has_word(slot.name, &["id", "uuid"]));
        let is_generic = is_bare_key && (is_id || has_word(slot.name, &["name", "key", "code", "number"]));
        let by_role = || match has_word(slot.name, &["parent"]) {
            true => Some(operation.kind.clone()),
            false => PEOPLE.iter().map(|word| noun(word)).find(|kind| self.knows(kind)),
        };
        let kind = (self.kind_named(if is_bare_key { slot.holder } else { slot.name }).map(str::to_owned))
            .or_else(|| self.by_parameter.get(&own).filter(|_| !is_generic).cloned())
            .or_else(|| by_role().filter(|_| is_id && !is_bare_key))?;

        let is_named_as_one = self.parameters.contains_key(&kind) || referent(slot.name).is_some();
        // The `sku` that a new product is given names no other product.
        (is_named_as_one && (kind != operation.kind || operation.is_read || (is_id && !is_bare_key)))
            .then_some(kind)
    }

    /// How well a field identifies a resource for an input, from 0. Without an input, for any that takes its kind.
    pub fn key_rank(&self, field: &str, kind: &str, input: Option<&str>) -> Option<usize> {
        let input = input.or(self.parameters.get(kind).map(|(_, name)| name.as_str())).unwrap_or("id");
        let is_linked =
            self.linked_fields.get(input).is_some_and(|linked| linked.eq_ignore_ascii_case(field));
        if is_linked { Some(0) } else { field_rank(field, kind, input).map(|rank| 1 + rank) }
    }
}
