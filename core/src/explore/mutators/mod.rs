//! Single changes to a request, each with how likely it is to lead somewhere.
//!
//! `values` sets a value, `inputs` adds, drops, repeats and renames inputs, and `inside` edits a value that holds
//! others. `request` respells the path and changes the method, the user and the media type. `sequence` changes steps.
//! `compared` takes values from the comparisons that a request ran, and `earlier` does so for the steps before it.
//! `approach` finds the number at which two operands meet. `leads` follows up an input that paid.

mod approach;
mod compared;
mod earlier;
mod inputs;
mod inside;
mod leads;
mod plans;
mod request;
mod sequence;
mod values;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use inside::steadied;
pub(super) use plans::Plans;

use super::coverage::Compared;
use super::dictionary::Ranked;
use super::feedback::hash;
use super::fresh::Fresh;
use super::resources::{Fact, Named, Resources};
use super::settings::Settings;
use crate::catalog::domain::Domain;
use crate::catalog::{Catalog, Operation};
use crate::plan::location::{Location, Media};
use crate::plan::step::{Caller, Input, Pointer, Slot, Step};
use crate::plan::value::Value;

const MUTATORS: [fn(&Context<'_>, &mut Candidates<'_>); 9] = [
    compared::solve,
    values::set,
    inputs::add,
    inputs::drop_and_repeat,
    inputs::rename,
    inside::edit,
    request::respell_path,
    request::change_method,
    request::change_caller_and_media,
];

#[derive(Debug, Clone)]
pub(super) enum Mutation {
    Set(Pointer, Value),
    Add(Input),
    /// A member of the object there.
    Insert(Pointer, String, Value),
    Drop(Pointer),
    Rename(Pointer, String),
    Path(String),
    Method(&'static str),
    Caller(Caller),
    Media(Media),
}

pub(super) struct Candidate {
    pub mutation: Mutation,
    /// From 0 to about 1.
    pub prior: f64,
    /// The name of the input that it is about, or empty.
    pub input: String,
    /// Equal for the same change to any request.
    pub key: u64,
}

impl Candidate {
    /// Its weight among mutations that are combined, which should each leave a request that works.
    pub fn plausibility(&self) -> f64 {
        let is_plain = matches!(
            self.mutation,
            Mutation::Set(..) | Mutation::Add(_) | Mutation::Insert(..) | Mutation::Caller(_)
        );
        if is_plain { self.prior.powi(4) } else { 0.0 }
    }
}

/// All that a mutator may know.
pub(super) struct Context<'c> {
    pub step: &'c Step,
    pub operation: &'c Operation,
    pub named: &'c Named,
    /// The fields of the operation's replies, each with some of its values.
    pub fields: &'c BTreeMap<String, Vec<Fact>>,
    /// Inputs that did something, on any operation.
    pub live: &'c BTreeMap<(Location, String), Value>,
    pub words: &'c Ranked,
    /// The values that the change's own words suggest, as JSON.
    pub telling: &'c BTreeSet<&'static str>,
    pub parses_json: bool,
    /// What the code near the change compared for this request.
    pub compared: &'c [Compared],
    pub resources: &'c Resources,
    pub catalog: &'c Catalog,
    pub settings: &'c Settings,
}

pub(super) struct Candidates<'c> {
    all: Vec<Candidate>,
    fresh: Fresh<'c>,
}

impl Candidates<'_> {
    fn add(&mut self, prior: f64, input: &str, mutation: Mutation) {
        let change = match &mutation {
            Mutation::Set(_, value) => key_of(value),
            Mutation::Add(Input { location, value, .. }) => hash((location, key_of(value))),
            Mutation::Insert(object, _, value) => hash((&object.below, key_of(value))),
            Mutation::Drop(pointer) => hash(pointer.below.len()),
            other => hash(format!("{other:?}")),
        };
        self.all.push(Candidate { mutation, prior, input: input.to_owned(), key: hash((input, change)) });
    }

    /// For a change that is the same on any request, though its result is not.
    fn add_as(&mut self, prior: f64, how: &str, mutation: Mutation) {
        self.all.push(Candidate { mutation, prior, input: String::new(), key: hash(how) });
    }

    fn set(&mut self, prior: f64, slot: &Slot<'_>, values: impl IntoIterator<Item = Value>) {
        for value in values.into_iter().filter(|value| value != slot.value && slot.can_carry(value)) {
            let key = match (slot.value, &value) {
                (Value::Unique(old), Value::Unique(new)) => {
                    let put_before = new.prefix.strip_suffix(&old.prefix).unwrap_or_default();
                    hash((slot.name, put_before, key_of(&value)))
                }
                _ => hash((slot.name, key_of(&value))),
            };
            let mutation = Mutation::Set(slot.pointer.clone(), value);
            self.all.push(Candidate { mutation, prior, input: slot.name.to_owned(), key });
        }
    }
}

/// Equal for values that differ only in what was drawn for them.
fn key_of(value: &Value) -> u64 {
    match value {
        Value::Link(link) => hash((&link.name, link.extraction.rsplit('.').next(), link.step)),
        Value::Unique(unique) => hash(&unique.suffix),
        other => hash(other.to_json().as_str()),
    }
}

impl Context<'_> {
    /// Of mutations that are equal, the likeliest stays.
    pub fn candidates(&self, fresh: Fresh<'_>) -> Vec<Candidate> {
        let mut candidates = Candidates { all: Vec::new(), fresh };
        if self.step.inputs.iter().any(|input| input.location == Location::Url) {
            request::change_caller_and_media(self, &mut candidates);
        } else {
            MUTATORS.iter().for_each(|mutator| mutator(self, &mut candidates));
        }
        self.distinct(candidates.all)
    }

    /// Only those that the comparisons suggest.
    pub fn solutions(&self, fresh: Fresh<'_>) -> Vec<Candidate> {
        let mut candidates = Candidates { all: Vec::new(), fresh };
        compared::solve(self, &mut candidates);
        self.distinct(candidates.all)
    }

    fn distinct(&self, mut all: Vec<Candidate>) -> Vec<Candidate> {
        if self.operation.encoding.graphql.is_some() {
            all.retain(|it| it.mutation.is_sent_in_graphql(self));
        }
        all.sort_by(|a, b| b.prior.total_cmp(&a.prior));
        let mut keys = rustc_hash::FxHashSet::default();
        all.retain(|candidate| keys.insert(candidate.key));
        all
    }

    fn domain(&self, slot: &Slot<'_>) -> Option<&Domain> {
        self.operation.domain_at(self.step, &slot.pointer)
    }
}

impl Mutation {
    /// A GraphQL request has only the arguments of its schema, and one method, path and media type.
    fn is_sent_in_graphql(&self, context: &Context<'_>) -> bool {
        match self {
            Self::Path(_) | Self::Method(_) | Self::Media(_) => false,
            Self::Add(input) => input.location != Location::Query,
            Self::Insert(pointer, name, _) => {
                let domain = context.operation.domain_at(context.step, pointer);
                domain.is_some_and(|it| {
                    it.fields_for(&Value::Object(Vec::new())).iter().any(|it| it.name == *name)
                })
            }
            _ => true,
        }
    }

    /// Whether the path stays the same but for its letter case and its slashes.
    pub fn only_respells(&self, step: &Step) -> bool {
        let mut changed = step.clone();
        self.apply(&mut changed);
        let (old, new) = (step.filled_path(), changed.filled_path());
        old != new && old.replace('/', "").eq_ignore_ascii_case(&new.replace('/', ""))
    }

    /// A new method is left to the caller, since it makes another operation.
    pub fn apply(&self, step: &mut Step) {
        match self.clone() {
            Self::Set(pointer, value) => step.set(&pointer, value),
            Self::Add(input) => step.inputs.push(input),
            Self::Insert(pointer, name, value) => step.insert(&pointer, &name, value),
            Self::Drop(pointer) => *step = step.without(&pointer),
            Self::Rename(pointer, name) => {
                if let Some(it) = step.inputs.get_mut(pointer.input) {
                    it.name.clone_from(&name);
                }
            }
            Self::Path(path) => step.path = path,
            Self::Method(method) => method.clone_into(&mut step.method),
            Self::Caller(caller) => step.caller = caller,
            Self::Media(media) => step.media = media,
        }
    }
}

fn texts<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> impl Iterator<Item = Value> {
    texts.into_iter().map(|text| Value::text(text.as_ref()))
}

fn json<'j>(texts: impl IntoIterator<Item = &'j str>) -> impl Iterator<Item = Value> {
    texts.into_iter().filter_map(Value::parse)
}
