//! Builds JSON values that a schema accepts, for witnesses and for generated requests.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::containers::{ArrayShape, ObjectShape};
use super::patterns::LARGEST_SAMPLE;
use super::schemas::SchemaId;
use super::shape::{Shape, Shapes};
use super::term::Literal;
use super::validate::{Fit, Validator};
use crate::contract::model::Direction;
use crate::document::{Document, Json, Kind};

const DEEPEST: usize = 24;
const MOST_STEPS: usize = 20_000;
const LONGEST_TEXT: usize = 100_000;

/// Values are JSON text. They are good guesses; [`Sampler::fit`] says whether one is right.
pub struct Sampler<'s, 'd> {
    pub shapes: &'s Shapes<'d>,
    direction: Direction,
    /// Take a schema's own example or default before making a value up.
    prefers_examples: bool,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'s, 'd> Sampler<'s, 'd> {
    pub fn new(shapes: &'s Shapes<'d>, direction: Direction) -> Self {
        Self { shapes, direction, prefers_examples: false, depth: Cell::new(0), steps: Cell::new(0) }
    }

    pub fn preferring_examples(self) -> Self {
        Self { prefers_examples: true, ..self }
    }

    fn count(&self, work: usize) {
        self.shapes.sampling.work.update(|done| done.saturating_add(work));
    }

    pub fn fit(&self, schema: SchemaId, json: &str) -> Fit {
        self.count(json.len());
        let Ok(document) = Document::from_json(json) else { return Fit::Unknown };
        Validator::new(self.shapes, self.direction, json.len()).unexplained().check(schema, document.root())
    }

    /// A small value.
    pub fn any(&self, schema: SchemaId) -> Option<String> {
        if self.prefers_examples {
            return self.several(schema, 1).pop();
        }
        let known = self.shapes.sampling.found.borrow().get(&(schema, self.direction)).cloned();
        known.or_else(|| {
            let found = self.several(schema, 1).pop()?;
            self.shapes.sampling.found.borrow_mut().insert((schema, self.direction), found.clone());
            Some(found)
        })
    }

    /// Up to `count` distinct values.
    fn several(&self, schema: SchemaId, count: usize) -> Vec<String> {
        self.steps.set(self.steps.get() + 1);
        if self.depth.get() == DEEPEST || self.steps.get() > MOST_STEPS {
            return Vec::new();
        }
        self.depth.set(self.depth.get() + 1);
        let shape = self.shapes.shape(schema);
        let mut found = Vec::new();
        let guesses = self.examples(&shape).into_iter().chain(self.guesses(&shape, &Shape::default()));
        for guess in guesses.take(count + 40) {
            if !found.contains(&guess) && self.fit(schema, &guess) != Fit::No {
                found.push(guess);
            }
            if found.len() == count {
                break;
            }
        }
        self.depth.set(self.depth.get() - 1);
        found
    }

    pub fn examples(&self, shape: &Shape<'d>) -> Vec<String> {
        let spots = shape
            .terms
            .iter()
            .filter(|_| self.prefers_examples)
            .filter_map(|term| self.shapes.terms.all[*term].at);
        let written = spots
            .flat_map(|at| at.get("example").into_iter().chain(at.list("examples")).chain(at.get("default")));
        written
            .filter(|value| value.node.kind() != Kind::Null)
            .map(|value| value.node.to_json().as_str().to_owned())
            .collect()
    }

    /// Values of each alternative of `shape`, among them some that `near` may refuse.
    pub fn guesses<'a>(
        &'a self,
        shape: &'a Shape<'d>,
        near: &Shape<'d>,
    ) -> impl Iterator<Item = String> + use<'a, 's, 'd> {
        self.count(shape.values.len());
        let patterns = &self.shapes.patterns;
        let strings = shape.strings.iter().flat_map(|rule| rule.samples(&near.strings, patterns));
        let numbers = shape.numbers.iter().flat_map(|range| range.samples(&near.numbers));
        let (booleans, listed): (Vec<_>, Vec<_>) =
            shape.values.iter().cloned().partition(|value| value.kind == Kind::Boolean);
        // A field that takes a number or a string mostly wants the string to be a number too.
        let strings = strings.map(|text| Literal::new(Kind::String, text));
        let scalars: Vec<_> = listed.into_iter().chain(numbers).chain(strings).chain(booleans).collect();
        let objects = shape.objects.iter().flat_map(|object| match &object.rules.values {
            Some(values) => values.iter().map(Literal::to_string).collect(),
            None => Vec::from_iter(self.object(object, &[])),
        });
        let arrays = shape.arrays.iter().flat_map(|array| match &array.rules.values {
            Some(values) => values.iter().map(Literal::to_string).collect(),
            None => {
                let sizes = array.size.samples(std::iter::empty()).into_iter();
                Vec::from_iter(sizes.filter_map(|size| self.array(array, size as usize, None)).next())
            }
        });
        let null = shape.null.is_allowed().then(|| "null".to_owned());
        scalars.into_iter().map(|value| value.to_string()).chain(objects).chain(arrays).chain(null)
    }

    /// The smallest object with the `given` members.
    pub fn object(&self, object: &ObjectShape<'d>, given: &[(&str, String)]) -> Option<String> {
        self.count(object.fields.len());
        let mut members = given.to_vec();
        let mut names: FxHashSet<_> = given.iter().map(|(name, _)| *name).collect();
        let required = object.sent(self.direction).filter(|(_, field)| field.is_required());
        let dependent = object.dependencies.iter().map(|(present, needed)| (Some(*present), *needed));
        let mut length = 0;
        for (trigger, name) in required.map(|(name, _)| (None, name)).chain(dependent) {
            if trigger.is_none_or(|trigger| names.contains(trigger)) && names.insert(name) {
                let value = self.member(object, name).filter(|_| length <= LONGEST_TEXT)?;
                length += value.len();
                members.push((name, value));
            }
        }
        for name in object.sent(self.direction).map(|(name, _)| name).chain(SPARE_NAMES) {
            if members.len() as u64 >= object.size.least {
                break;
            }
            if names.insert(name) {
                members.extend(self.member(object, name).map(|value| (name, value)));
            }
        }
        let members = members.iter().map(|(name, value)| format!("{}:{value}", Json::of(name).as_str()));
        enclosed('{', members, '}')
    }

    pub fn member(&self, object: &ObjectShape<'d>, name: &str) -> Option<String> {
        self.any(
            object
                .fields
                .get(name)
                .map_or_else(|| object.undeclared(name, self.shapes), |field| field.schema),
        )
    }

    /// An array of at least `size` items, with the `given` one at its index.
    pub fn array(
        &self,
        array: &ArrayShape<'d>,
        size: usize,
        given: Option<(usize, String)>,
    ) -> Option<String> {
        let size = array.size.least.max(size.max(given.as_ref().map_or(0, |(index, _)| index + 1)) as u64);
        let size = usize::try_from(size).ok().filter(|_| size <= LARGEST_SAMPLE)?;
        let plain = size.saturating_sub(array.prefix.len());
        let rest = if plain == 0 {
            Vec::new()
        } else {
            self.several(array.rest, if array.unique { plain.min(50) + 1 } else { 1 })
        };
        let mut rest = rest
            .iter()
            .filter(|item| !array.unique || given.as_ref().is_none_or(|(_, own)| own != *item))
            .cycle();
        let mut items = Vec::new();
        for index in 0..size {
            items.push(match (&given, array.prefix.get(index)) {
                (Some((at, item)), _) if *at == index => item.clone(),
                (_, Some(schema)) => self.any(*schema)?,
                _ => rest.next().filter(|item| item.len() * plain <= LONGEST_TEXT)?.clone(),
            });
        }
        enclosed('[', items.into_iter(), ']')
    }
}

/// Names for properties that a schema does not declare.
pub const SPARE_NAMES: [&str; 4] = ["extra", "extra2", "extra3", "extra4"];

fn enclosed(open: char, parts: impl Iterator<Item = String>, close: char) -> Option<String> {
    Some(format!("{open}{}{close}", parts.collect::<Vec<_>>().join(",")))
        .filter(|text| text.len() <= LONGEST_TEXT)
}
