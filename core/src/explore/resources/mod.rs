//! What the replies have shown: the resources that exist, and the values that they hold. `extract` reads one reply.

mod extract;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::civil::DateTime;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use extract::{Extracted, Shown};

use super::executor::Answer;
use super::feedback::hash;
use crate::catalog::Catalog;
use crate::document::Json;
use crate::observation::secrets::sensitivity;
use crate::plan::location::Location;
use crate::plan::step::{Caller, Input, Pointer, Step};
use crate::plan::value::{Link, StepId, Unique, Value, is_steady};

const DENIALS_THAT_BAR: usize = 3;

pub(super) type ResourceId = usize;

/// One value in a reply.
#[derive(Debug, Clone)]
pub(super) struct Fact {
    pub name: String,
    pub value: Json,
    pub step: StepId,
    /// As a route's `extract` spells it.
    pub extraction: String,
    /// It can be sent as a literal, and means the same on the other side and in another start.
    pub is_steady: bool,
}

impl Fact {
    /// One that each side must take from its own reply.
    pub fn drawn(name: &str, value: &str, step: StepId, extraction: String) -> Self {
        Self { name: name.to_owned(), value: Json::of(value), step, extraction, is_steady: false }
    }

    /// `name` is what its variable is called.
    pub fn link(&self, name: &str) -> Value {
        let Self { step, extraction, value, .. } = self.clone();
        Value::Link(Rc::new(Link { step, extraction, name: name.to_owned(), value }))
    }
}

#[derive(Default)]
pub(super) struct Resource {
    pub kind: String,
    /// As a path named it, if one was the first to.
    pub id: Option<Value>,
    /// As it was first seen, with what identifies it first.
    pub facts: Vec<Fact>,
    /// As it was last seen alone.
    pub latest: Vec<Fact>,
    /// Its status or the like, as it was last seen.
    pub stage: Option<String>,
    /// Those in the path at which it was found.
    pub parents: Vec<ResourceId>,
    /// Those that it names.
    pub related: BTreeSet<ResourceId>,
    /// The caller who made it, or first saw it.
    pub owner: Caller,
    pub seen_by: BTreeSet<Caller>,
    /// Those who got through with it at the top of a path, and how often others were turned away there.
    pub let_in: BTreeSet<Caller>,
    pub denials: BTreeMap<Caller, usize>,
    /// What a caller without a cookie jar sent to see it.
    pub cookies: Vec<Input>,
    /// The writes that named it and worked. The first made it, if it is exploring's own.
    pub history: Vec<StepId>,
    pub is_own: bool,
    /// It was seen before any write.
    pub is_seeded: bool,
    pub is_gone: bool,
}

/// The resources that a step names, each with its place in the step.
pub(super) type Named = Vec<(Pointer, ResourceId)>;

#[derive(Default)]
pub(super) struct Resources {
    pub all: Vec<Resource>,
    /// By the noun of their field.
    pub values: BTreeMap<String, Vec<Fact>>,
    /// The days and times that the data is about.
    pub moments: BTreeSet<DateTime>,
    pub has_written: bool,
    by_kind: BTreeMap<String, Vec<ResourceId>>,
    /// By kind and id. Ids within different parents may be equal.
    by_id: FxHashMap<(String, String), Vec<ResourceId>>,
    /// The unique texts that were sent.
    uniques: FxHashMap<String, Unique>,
    /// The long words that the other side has shown too, or that were there before any write.
    shared_words: FxHashSet<u64>,
}

impl std::ops::Index<ResourceId> for Resources {
    type Output = Resource;

    fn index(&self, id: ResourceId) -> &Resource {
        &self.all[id]
    }
}

/// Those that are long enough to have been drawn at random.
fn long_words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    words.filter(|word| word.len() >= 5).map(hash)
}

impl Resources {
    /// `other` is the other side's answer, unless the sides take turns.
    pub fn note_shared_words(&mut self, own: &Answer, other: Option<&Answer>) {
        if let Some(answer) = other.or((!self.has_written).then_some(own)) {
            self.shared_words
                .extend(answer.headers.values().chain([&answer.body]).flat_map(|it| long_words(it)));
        }
    }

    /// Whether a value under a name can be sent as a literal.
    pub fn is_steady(&self, name: &str, text: &str) -> bool {
        let is_shared = long_words(text).all(|it| self.shared_words.contains(&it));
        is_steady(text) && is_shared && sensitivity(name).is_none()
    }

    pub fn of_kind(&self, kind: &str) -> impl DoubleEndedIterator<Item = ResourceId> + Clone + use<'_> {
        self.by_kind.get(kind).into_iter().flatten().copied()
    }

    pub fn alive(&self, kind: &str) -> impl DoubleEndedIterator<Item = ResourceId> + Clone + use<'_> {
        self.of_kind(kind).filter(|it| !self[*it].is_gone)
    }

    /// Whether no parent of a resource is another than the last of its kind in `scope`.
    pub fn lies_within(&self, resource: ResourceId, scope: &[ResourceId]) -> bool {
        let rival = |parent: ResourceId| scope.iter().rfind(|it| self[**it].kind == self[parent].kind);
        self[resource].parents.iter().all(|parent| rival(*parent).is_none_or(|rival| rival == parent))
    }

    /// In the order of the latest resource of each, the latest first.
    pub fn kinds(&self) -> Vec<String> {
        let mut kinds = Vec::from_iter(self.by_kind.iter());
        kinds.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.last()));
        kinds.into_iter().map(|(kind, _)| kind.clone()).collect()
    }

    /// Where both kinds have an id, the resource of `old` is the one that is found.
    pub fn rename_kind(&mut self, old: &str, new: &str) {
        let ids = self.by_kind.remove(old).unwrap_or_default();
        ids.iter().for_each(|id| new.clone_into(&mut self.all[*id].kind));
        self.by_kind.entry(new.to_owned()).or_default().extend(ids);

        for ((_, id), all) in Vec::from_iter(self.by_id.extract_if(|(kind, _), _| kind == old)) {
            self.by_id.entry((new.to_owned(), id)).or_default().extend(all);
        }
    }

    pub fn disown(&mut self, kind: &str) {
        self.all.iter_mut().filter(|it| it.kind == kind).for_each(|it| it.is_own = false);
    }

    pub fn note_access(&mut self, step: &Step, named: &Named, status: u16) {
        let outermost = named.first().filter(|(at, _)| step.inputs[at.input].location == Location::Path);
        let Some(resource) = outermost.map(|(_, it)| &mut self.all[*it]) else { return };
        match status {
            ..300 => _ = resource.let_in.insert(step.caller),
            401 => *resource.denials.entry(step.caller).or_default() += DENIALS_THAT_BAR,
            // It may be for the operation, and not for the resource.
            403 => *resource.denials.entry(step.caller).or_default() += 1,
            _ => {}
        }
    }

    /// Whether a caller has only ever been turned away from a resource, or from one that holds it.
    pub fn is_barred(&self, id: ResourceId, caller: Caller) -> bool {
        self[id].parents.iter().chain([&id]).map(|it| &self[*it]).any(|it| {
            !it.let_in.contains(&caller) && it.denials.get(&caller).is_some_and(|it| *it >= DENIALS_THAT_BAR)
        })
    }

    /// Whether no maker could use what it made of a kind, as with accounts that each have their own password.
    pub fn is_futile_to_make(&self, kind: &str) -> bool {
        let own = || self.of_kind(kind).filter(|it| self[*it].is_own);
        own().any(|it| self.is_barred(it, self[it].owner)) && own().all(|it| self[it].let_in.is_empty())
    }

    /// What lay within it goes with it.
    pub fn delete(&mut self, deleted: ResourceId) {
        for (id, resource) in self.all.iter_mut().enumerate() {
            resource.is_gone |= id == deleted || resource.parents.contains(&deleted);
        }
    }

    pub fn find(&self, kind: &str, id: &str, scope: &[ResourceId]) -> Option<ResourceId> {
        let twins = self.by_id.get(&(kind.to_owned(), id.to_owned()))?;
        twins.iter().copied().rfind(|it| self.lies_within(*it, scope))
    }

    /// Those in the path come first, the outermost first.
    pub fn named_by(&self, step: &Step, catalog: &Catalog) -> Named {
        let (mut named, mut scope) = (Named::new(), Vec::new());
        for slot in step.slots() {
            let Some(kind) = catalog.linker.kind_of(&catalog[step.operation], &slot) else { continue };
            if let Some(resource) = self.find(&kind, &slot.value.to_text(), &scope) {
                scope.extend((slot.location == Location::Path).then_some(resource));
                named.push((slot.pointer, resource));
            }
        }
        named
    }

    /// What an input takes to name a resource.
    pub fn name(&self, id: ResourceId, input: &str, catalog: &Catalog) -> Option<Value> {
        let resource = &self[id];
        let rank = |fact: &Fact| catalog.linker.key_rank(&fact.name, &resource.kind, Some(input));
        let best = resource.facts.iter().filter_map(|it| Some((rank(it)?, it))).min_by_key(|(rank, _)| *rank);
        let key = match (best, &resource.id) {
            (Some((0 | 1, key)), Some(id)) if key.value.to_text() != id.to_text() => key,
            (_, Some(id)) => return Some(id.clone()),
            (best, None) => best.map(|(_, key)| key).or(resource.facts.first())?,
        };
        // A number that a write gave may be another in the next start.
        let is_fixed = resource.is_seeded || !key.value.to_text().ends_with(|c: char| c.is_ascii_digit());
        let fixed = (is_fixed && key.is_steady).then(|| Value::Given(key.value.clone()));
        self.unique(&key.value.to_text()).or(fixed).or_else(|| Some(key.link(input)))
    }

    /// A value of a reply, to be sent in an input.
    pub fn quote(&self, fact: &Fact, input: &str) -> Value {
        let literal = || if fact.is_steady { Value::Literal(fact.value.clone()) } else { fact.link(input) };
        self.unique(&fact.value.to_text()).unwrap_or_else(literal)
    }

    pub fn unique(&self, text: &str) -> Option<Value> {
        self.uniques.get(text).cloned().map(Value::Unique)
    }

    /// For a text that only one side has: where a reply showed it.
    pub fn source_of(&self, text: &str, input: &str) -> Option<Value> {
        let facts =
            self.all.iter().rev().flat_map(|it| it.facts.first()).chain(self.values.values().flatten());
        self.unique(text)
            .or_else(|| Some(facts.into_iter().find(|it| it.value.to_text() == text)?.link(input)))
    }

    pub fn note_sent(&mut self, step: &Step) {
        for slot in step.slots() {
            if let Value::Unique(unique) = slot.value {
                self.uniques.insert(unique.text(), unique.clone());
            }
        }
    }

    fn add(&mut self, id: String, resource: Resource) -> ResourceId {
        self.by_id.entry((resource.kind.clone(), id)).or_default().push(self.all.len());
        self.by_kind.entry(resource.kind.clone()).or_default().push(self.all.len());
        self.all.push(Resource { is_seeded: !self.has_written, ..resource });
        self.all.len() - 1
    }

    /// Takes in the resources that the path of a link or of a success names. Returns those, the outermost first.
    pub fn note_path(&mut self, step: &Step, catalog: &Catalog) -> Vec<ResourceId> {
        let mut scope = Vec::new();
        for slot in step.slots().into_iter().filter(|slot| slot.location == Location::Path) {
            let kind = catalog.linker.kind_of(&catalog[step.operation], &slot).unwrap_or_default();
            let (text, owner) = (slot.value.to_text(), step.caller);
            let known = self.find(&kind, &text, &scope);
            let resource = known.unwrap_or_else(|| {
                let (id, parents) = (Some(slot.value.clone()), scope.clone());
                self.add(
                    text,
                    Resource { kind, id, parents, owner, cookies: step.cookies(), ..Resource::default() },
                )
            });
            self.all[resource].seen_by.insert(owner);
            scope.push(resource);
        }
        scope
    }
}
