//! What one start's replies have shown: the resources that exist, and the values that they hold.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::DateTime;

use super::catalog::Catalog;
use crate::document::{Json, looks_random};
use crate::observation::secrets::sensitivity;
use crate::plan::nouns::{key_rank, noun, words};

/// One value in a reply.
#[derive(Debug, Clone)]
pub(super) struct Fact {
    pub name: String,
    pub value: Json,
    pub step: usize,
    /// As a route's `extract` spells it.
    pub extraction: String,
}

impl Fact {
    /// Whether it can be sent as a literal, and mean the same in another start.
    pub fn is_steady(&self) -> bool {
        sensitivity(&self.name).is_none() && is_steady(&self.value.to_text())
    }
}

/// No id that is drawn, no time, and no template.
pub(in crate::explore) fn is_steady(text: &str) -> bool {
    let is_drawn =
        |word: &str| word.len() >= 8 && (word.contains(|c: char| c.is_ascii_digit()) || looks_random(word));
    let is_dated =
        text.split(['-', ':', '/']).filter(|part| part.ends_with(|c: char| c.is_ascii_digit())).count() > 2;
    !is_dated && !text.contains("{{") && !text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_drawn)
}

pub(super) struct Resource {
    pub kind: String,
    /// As it was first seen, with what identifies it first.
    pub facts: Vec<Fact>,
    /// As it was last seen alone.
    pub latest: Vec<Fact>,
    /// Its status or the like, as it was last seen.
    pub stage: Option<String>,
    /// Its caller chose its id.
    pub chosen_id: Option<Json>,
    /// Those in the path at which it was found.
    pub parents: Vec<usize>,
    /// Those that it names.
    pub related: BTreeSet<usize>,
    /// The caller who made it, or first saw it.
    pub owner: usize,
    /// The callers whose replies have had it.
    pub seen_by: BTreeSet<usize>,
    pub is_made: bool,
    pub is_gone: bool,
}

#[derive(Default)]
pub(super) struct World {
    pub resources: Vec<Resource>,
    /// Those that a request of the walk is known to have created.
    pub created: BTreeSet<usize>,
    /// By kind and id. Ids within different parents may be equal.
    pub indexes: BTreeMap<(String, String), Vec<usize>>,
    /// By the noun of their field.
    pub values: BTreeMap<String, Vec<Fact>>,
    /// By kind: the stage at which a resource is made.
    pub first_stages: BTreeMap<String, String>,
    /// The days and times that the data is about, each with the noun of a field that had it.
    pub moments: BTreeMap<DateTime, String>,
    /// The texts that the walk sent as literals.
    pub given: BTreeSet<String>,
    /// For each kind, the field that `Location` showed to identify it.
    pub located_by: BTreeMap<String, String>,
}

impl World {
    pub fn alive<'w>(&'w self, kind: &'w str) -> impl Iterator<Item = usize> {
        (0..self.resources.len())
            .filter(move |at| self.resources[*at].kind == kind && !self.resources[*at].is_gone)
    }

    /// Whether no parent of a resource is another than the last of its kind in `scope`.
    pub fn lies_within(&self, resource: usize, scope: &[usize]) -> bool {
        self.resources[resource].parents.iter().all(|parent| {
            let rival = scope.iter().rfind(|it| self.resources[**it].kind == self.resources[*parent].kind);
            rival.is_none_or(|rival| rival == parent)
        })
    }

    /// What lay within it goes with it.
    pub fn delete(&mut self, deleted: usize) {
        let is_within =
            |(at, resource): &(usize, &mut Resource)| *at == deleted || resource.parents.contains(&deleted);
        self.resources
            .iter_mut()
            .enumerate()
            .filter(is_within)
            .for_each(|(_, resource)| resource.is_gone = true);
    }

    /// How well a field fits a slot that takes a resource of `kind`, from 0.
    pub fn key_rank(&self, field: &str, slot: &str, kind: &str, catalog: &Catalog<'_>) -> Option<usize> {
        let (own, wanted) = (noun(field), noun(slot));
        let bare = own.strip_prefix(kind).unwrap_or(&own);
        if catalog.linked_fields.get(slot) == Some(&field) || own == wanted {
            Some(0)
        } else if !bare.is_empty() && words(slot).last().is_some_and(|last| last == bare) {
            Some(1)
        } else if self.located_by.get(kind).is_some_and(|name| name == field) {
            Some(2)
        } else {
            key_rank(bare).map(|rank| 3 + rank)
        }
    }
}
