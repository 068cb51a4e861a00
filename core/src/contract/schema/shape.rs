//! The normal form of a schema: for each JSON type, the alternatives that it accepts.
//!
//! `$ref`, `allOf`, wrappers and the spellings of nullable all vanish here, so a refactor leaves
//! the shape as it was. Shapes are built on demand, one level at a time.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::containers::{ArrayShape, ObjectShape, Rules};
use super::numbers::NumberRange;
use super::patterns::Patterns;
use super::schemas::{SchemaId, Schemas};
use super::strings::TextRule;
use super::summary::Null;
use super::term::{Keyword, Literal, Opaque, TermId, Terms, Types};
use crate::contract::model::Direction;
use crate::document::{Decimal, Kind, mix};

#[derive(Default)]
pub struct Shape<'d> {
    /// Every term that went into it, the outermost first.
    pub terms: Vec<TermId>,
    pub null: Null,
    /// The strings, numbers and booleans that are accepted by name, sorted.
    pub values: Vec<Literal<'d>>,
    pub numbers: Vec<NumberRange<'d>>,
    pub strings: Vec<TextRule<'d>>,
    pub arrays: Vec<Rc<ArrayShape<'d>>>,
    pub objects: Vec<Rc<ObjectShape<'d>>>,
    /// Those that apply to scalars. Arrays and objects hold their own.
    pub opaque: Vec<Opaque>,
    /// How many alternatives allow a scalar, before they were joined.
    pub scalar_alternatives: usize,
    /// One alternative accepts every value.
    pub is_any: bool,
    /// The `$ref`s that are left out because they lead nowhere, sorted.
    pub unresolved: Vec<&'d str>,
    /// It is past a limit, and nothing else here may be relied on.
    pub too_large: bool,
    /// For each direction, the fields that some object leaves out of it.
    unsent_in_requests: OnceCell<FxHashSet<&'d str>>,
    unsent_in_responses: OnceCell<FxHashSet<&'d str>>,
}

impl Shape<'_> {
    /// Null aside.
    pub fn types(&self) -> Types {
        let of_number = |integer| if integer { Types::INTEGER } else { Types::of(Kind::Number) };
        let listed = self.values.iter().map(|value| match value.kind {
            Kind::Number => of_number(Decimal::parse(&value.text).is_integer()),
            kind => Types::of(kind),
        });
        let ranges = self.numbers.iter().map(|range| of_number(range.only_integers()));
        let counts = [
            (Kind::String, self.strings.len()),
            (Kind::Array, self.arrays.len()),
            (Kind::Object, self.objects.len()),
        ];
        let others = counts.into_iter().filter(|(_, count)| *count > 0).map(|(kind, _)| Types::of(kind));
        listed.chain(ranges).chain(others).fold(Types::NONE, Types::or)
    }

    /// Whether it accepts a scalar other than null. A pattern that cannot be run gives no answer.
    pub fn accepts(&self, value: &Literal<'_>, patterns: &Patterns) -> Option<bool> {
        if self.values.binary_search_by(|own| (own.kind, &*own.text).cmp(&(value.kind, &value.text))).is_ok()
        {
            return Some(true);
        }
        match value.kind {
            Kind::Number => {
                Some(self.numbers.iter().any(|range| range.accepts(&Decimal::parse(&value.text))))
            }
            Kind::String => {
                let answers = self.strings.iter().map(|rule| rule.accepts(&value.text, patterns));
                answers
                    .max_by_key(|answer| answer.map_or(1, |fits| 2 * u8::from(fits)))
                    .unwrap_or(Some(false))
            }
            _ => Some(false),
        }
    }

    /// Whether one of its objects marks the field `name` as only for the other direction.
    pub(super) fn never_sends(&self, name: &str, direction: Direction) -> bool {
        let known = match direction {
            Direction::Request => &self.unsent_in_requests,
            Direction::Response => &self.unsent_in_responses,
        };
        let unsent = known.get_or_init(|| {
            let fields = self.objects.iter().flat_map(|object| &object.fields);
            fields.filter(|(_, field)| !field.is_sent(direction)).map(|(name, _)| *name).collect()
        });
        unsent.contains(name)
    }

    /// Whether it accepts only scalars that it lists.
    pub fn is_listed(&self) -> bool {
        !self.values.is_empty()
            && self.numbers.len() + self.strings.len() + self.arrays.len() + self.objects.len() == 0
    }
}

/// The schemas of one spec, with the shapes that were built of them.
pub struct Shapes<'d> {
    schemas: Schemas<'d>,
    pub sampling: Sampling,
    shapes: RefCell<FxHashMap<SchemaId, Rc<Shape<'d>>>>,
    objects: RefCell<FxHashMap<SchemaId, Rc<ObjectShape<'d>>>>,
}

impl<'d> std::ops::Deref for Shapes<'d> {
    type Target = Schemas<'d>;

    fn deref(&self) -> &Schemas<'d> {
        &self.schemas
    }
}

impl<'d> Shapes<'d> {
    pub fn new(terms: &'d Terms<'d>) -> Self {
        let (sampling, shapes, objects) = Default::default();
        Self { schemas: Schemas::new(terms), sampling, shapes, objects }
    }

    /// `object` with only `value` left in its property `tag`.
    pub fn with_tag(&self, object: &ObjectShape<'d>, tag: &'d str, value: &Literal<'d>) -> ObjectShape<'d> {
        let limited = |schema, name| self.limited_to(schema, name, value);
        let mut object = object.clone();
        object.rules.id = limited(object.rules.id, Some(tag));
        object.fields.entry(tag).and_modify(|field| field.schema = limited(field.schema, None));
        object
    }

    pub fn shape(&self, schema: SchemaId) -> Rc<Shape<'d>> {
        if let Some(shape) = self.shapes.borrow().get(&schema) {
            return shape.clone();
        }
        let shape = Rc::new(self.build(schema));
        self.shapes.borrow_mut().insert(schema, shape.clone());
        shape
    }

    fn build(&self, schema: SchemaId) -> Shape<'d> {
        let parts = self.parts(schema);
        let Some(ways) = self.ways(&parts) else { return Shape { too_large: true, ..Shape::default() } };
        let mut shape = Shape { null: Null::Refused, ..Shape::default() };
        for terms in &ways {
            self.add_alternative(&mut shape, terms, ways.len() > 1);
        }
        match parts.iter().map(|term| self.terms.summaries[*term].null).min() {
            Some(Null::Unsaid) | None => {}
            Some(said) => shape.null = said,
        }
        let mut seen = FxHashSet::default();
        shape.terms = ways.into_iter().flatten().filter(|term| seen.insert(*term)).collect();
        shape.values.sort();
        shape.values.dedup();
        if let Some(only) = self.only_value(schema) {
            shape.values.retain(|value| *value == only);
        }
        shape.unresolved.sort_unstable();
        shape.unresolved.dedup();
        shape.numbers = NumberRange::joined(shape.numbers, &shape.values);
        shape.strings = TextRule::joined(shape.strings);
        let mut seen = FxHashSet::default();
        shape.objects.retain(|object| seen.insert(self.hash(object.rules.id).ok_or(object.rules.id)));
        shape
    }

    /// Adds the values that satisfy all of `terms`, whose unions are decided.
    fn add_alternative(&self, shape: &mut Shape<'d>, terms: &[TermId], has_siblings: bool) {
        let keywords = self.keywords(terms);
        let structural = |keyword: &&Keyword<'_>| {
            keyword.demands_nothing_itself() || matches!(keyword, Keyword::Unresolved { .. })
        };
        let says_nothing = keywords.clone().all(|keyword| structural(&keyword));
        let unresolved = shape.unresolved.len();
        shape.unresolved.extend(keywords.clone().filter_map(|keyword| match keyword {
            Keyword::Unresolved { reference, .. } => Some(*reference),
            _ => None,
        }));
        if says_nothing && shape.unresolved.len() > unresolved {
            return;
        }
        shape.is_any |= says_nothing;
        let rules = Rules::new(self, terms);
        let types = rules.types;
        if types.has(Kind::Null) && rules.values.is_none() {
            shape.null = Null::Allowed;
        }
        self.add_scalars(shape, &rules);
        if [Kind::Null, Kind::Boolean, Kind::Number, Kind::String].iter().any(|kind| types.has(*kind)) {
            shape.scalar_alternatives += 1;
            // In a union it matters which branch holds the keyword, so it carries a mark of the branch.
            let branch = mix((types, &rules.values));
            let marked =
                |opaque: &Opaque| Opaque { branch: has_siblings.then_some(branch), ..opaque.clone() };
            shape.opaque.extend(rules.opaque.iter().map(marked));
        }
        if let Some(rules) = rules.only(Kind::Array) {
            shape.arrays.extend(ArrayShape::new(self, rules).map(Rc::new));
        }
        if let Some(rules) = rules.only(Kind::Object) {
            let known = self.objects.borrow().get(&rules.id).cloned();
            let object = known.unwrap_or_else(|| Rc::new(ObjectShape::new(self, rules)));
            self.objects.borrow_mut().insert(object.rules.id, object.clone());
            shape.objects.push(object);
        }
    }

    fn add_scalars(&self, shape: &mut Shape<'d>, rules: &Rules<'d>) {
        let (types, keywords) = (rules.types, self.keywords(&rules.terms));
        let range = types.has(Kind::Number).then(|| NumberRange::new(types, keywords.clone())).flatten();
        let text = types.has(Kind::String).then(|| TextRule::new(keywords)).flatten();
        let Some(values) = &rules.values else {
            let booleans = ["false", "true"].map(|text| Literal::new(Kind::Boolean, text));
            shape.values.extend(booleans.into_iter().filter(|_| types.has(Kind::Boolean)));
            shape.numbers.extend(range);
            shape.strings.extend(text);
            return;
        };
        self.spend(values.len());
        let fits = |value: &&Literal<'d>| match value.kind {
            Kind::Boolean => types.has(Kind::Boolean),
            Kind::Number => range.as_ref().is_some_and(|range| range.accepts(&Decimal::parse(&value.text))),
            Kind::String => {
                text.as_ref().is_some_and(|rule| rule.accepts(&value.text, &self.patterns) != Some(false))
            }
            _ => false,
        };
        shape.values.extend(values.iter().filter(fits).cloned());
    }
}

/// What all samplers of one spec share.
#[derive(Default)]
pub struct Sampling {
    /// The small value of each schema, which witnesses need again and again.
    pub(super) found: RefCell<FxHashMap<(SchemaId, Direction), String>>,
    /// The fields, values and bytes that have been handled.
    pub work: Cell<usize>,
}
