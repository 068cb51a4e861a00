//! The array and object alternatives of a shape, each merged from all the terms that apply to it.

use std::collections::{BTreeMap, BTreeSet};

use super::patterns::Size;
use super::schemas::{SchemaId, Schemas};
use super::term::{ANY, Keyword, Literal, Members, NOTHING, Opaque, TEXT, TermId, Types};
use crate::contract::model::Direction;
use crate::contract::source::Spot;
use crate::document::Kind;

/// What every alternative has, whatever its type.
#[derive(Clone)]
pub struct Rules<'d> {
    /// Tells the alternatives of one spec apart.
    pub id: SchemaId,
    /// The outermost first.
    pub terms: Vec<TermId>,
    pub types: Types,
    /// No `type` is stated, and the other keywords leave no doubt about the one that is meant.
    pub implied: bool,
    pub values: Option<Vec<Literal<'d>>>,
    pub opaque: Vec<Opaque>,
}

impl<'d> Rules<'d> {
    pub(super) fn new(schemas: &Schemas<'d>, terms: &[TermId]) -> Self {
        let (mut stated, mut values, mut opaque) = (None, None::<Vec<Literal<'d>>>, Vec::new());
        let mut concerned = Types::NONE;
        for keyword in schemas.keywords(terms) {
            match (keyword, &mut values) {
                (Keyword::Types(types), _) => stated = Some(types.and(stated.unwrap_or(Types::ALL))),
                (Keyword::Values(listed), Some(values)) => {
                    values.retain(|one| listed.binary_search(one).is_ok())
                }
                (Keyword::Values(listed), None) => values = Some(listed.clone()),
                (Keyword::Opaque(one), _) => opaque.push(Opaque::clone(one)),
                _ => concerned = concerned.or(keyword.concerns().map_or(Types::NONE, Types::of)),
            }
        }
        let implied = stated.is_none()
            && values.is_none()
            && [Kind::Array, Kind::Object].map(Types::of).contains(&concerned);
        let types = stated.unwrap_or(if implied { concerned } else { Types::ALL });
        // Terms that only lead to others are left out, so a component is one alternative wherever it is used.
        let says_something = |term: &TermId| {
            let leads_on = |keyword: &Keyword<'_>| {
                keyword.demands_nothing_itself() || matches!(keyword, Keyword::Discriminator(_))
            };
            !schemas.terms.keywords(*term).iter().all(leads_on)
        };
        let id = schemas.all_of(terms.iter().copied().filter(says_something));
        Self { id, terms: terms.to_vec(), types, implied, values, opaque }
    }

    /// The rules for values of one kind, if they allow any.
    pub(super) fn only(&self, kind: Kind) -> Option<Self> {
        let of_kind =
            |values: &Vec<Literal<'d>>| values.iter().filter(|one| one.kind == kind).cloned().collect();
        let values: Option<Vec<_>> = self.values.as_ref().filter(|_| self.types.has(kind)).map(of_kind);
        let possible = self.types.has(kind) && values.as_ref().is_none_or(|values| !values.is_empty());
        possible.then(|| Self { values, terms: self.terms.clone(), opaque: self.opaque.clone(), ..*self })
    }
}

pub struct ArrayShape<'d> {
    pub rules: Rules<'d>,
    pub size: Size,
    pub unique: bool,
    pub prefix: Vec<SchemaId>,
    pub rest: SchemaId,
}

impl<'d> ArrayShape<'d> {
    /// Nothing if no length satisfies the rules.
    pub(super) fn new(schemas: &Schemas<'d>, rules: Rules<'d>) -> Option<Self> {
        let keywords = schemas.keywords(&rules.terms);
        let lists = keywords.clone().filter_map(|keyword| match keyword {
            Keyword::Items { prefix, rest, .. } => Some((prefix, *rest)),
            _ => None,
        });
        let at = |index| {
            schemas.all_of(lists.clone().map(|(prefix, rest)| prefix.get(index).copied().unwrap_or(rest)))
        };
        let positions = lists.clone().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        let (prefix, rest): (Vec<_>, _) = ((0..positions).map(at).collect(), at(positions));
        let mut size = Size::of(Kind::Array, keywords.clone());
        if let Some(end) = prefix.iter().chain([&rest]).position(|schema| *schema == NOTHING) {
            size.most = size.most.min(end as u64);
        }
        let unique = size.most > 1 && keywords.clone().any(|keyword| matches!(keyword, Keyword::UniqueItems));
        drop((keywords, lists));
        size.overlaps(Size::ANY).then_some(Self { rules, size, unique, prefix, rest })
    }

    pub fn item(&self, index: usize) -> SchemaId {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }
}

#[derive(Clone, Default)]
pub struct Field<'d> {
    pub schema: SchemaId,
    /// Nothing for a name that only `required` lists.
    pub declared_at: Option<Spot<'d>>,
    pub required_by: Option<TermId>,
    /// A part of an `allOf` that is closed to it, or its schema is `false`.
    pub forbidden: bool,
    read_only: bool,
    write_only: bool,
}

impl Field<'_> {
    pub fn is_required(&self) -> bool {
        self.required_by.is_some()
    }

    pub fn is_sent(&self, direction: Direction) -> bool {
        match direction {
            Direction::Request => !self.read_only,
            Direction::Response => !self.write_only,
        }
    }
}

#[derive(Clone)]
pub struct ObjectShape<'d> {
    pub rules: Rules<'d>,
    pub size: Size,
    pub fields: BTreeMap<&'d str, Field<'d>>,
    pub patterns: BTreeMap<&'d str, SchemaId>,
    /// For names that neither `fields` nor `patterns` cover.
    pub rest: SchemaId,
    pub names: SchemaId,
    /// If the first field is there, so is the second.
    pub dependencies: BTreeSet<(&'d str, &'d str)>,
}

impl<'d> ObjectShape<'d> {
    pub(super) fn new(schemas: &Schemas<'d>, rules: Rules<'d>) -> Self {
        let mut declared: BTreeMap<&str, (Field<'d>, Vec<TermId>)> = BTreeMap::new();
        let mut patterns: BTreeMap<&str, Vec<TermId>> = BTreeMap::new();
        let (mut limiting, mut unevaluated, mut names) = (Vec::new(), Vec::new(), vec![TEXT]);
        let mut dependencies = BTreeSet::new();
        for &term in &rules.terms {
            for keyword in schemas.terms.keywords(term) {
                match keyword {
                    Keyword::Members(members) => {
                        for property in &members.properties {
                            let (field, terms) = declared.entry(property.name).or_default();
                            field.declared_at.get_or_insert(property.at);
                            terms.push(property.term);
                        }
                        members
                            .patterns
                            .iter()
                            .for_each(|(pattern, term)| patterns.entry(pattern).or_default().push(*term));
                        limiting.extend(
                            Some(members)
                                .filter(|members| members.rest != ANY || !members.patterns.is_empty()),
                        );
                    }
                    Keyword::Required(names) => names.iter().for_each(|name| {
                        declared.entry(name).or_default().0.required_by.get_or_insert(term);
                    }),
                    Keyword::Requires(present, needed) => drop(dependencies.insert((*present, *needed))),
                    Keyword::UnevaluatedProperties(rest) => {
                        unevaluated.extend(Unevaluated::new(schemas, term, *rest))
                    }
                    Keyword::PropertyNames(term) => names.push(*term),
                    _ => {}
                }
            }
        }
        schemas.spend(declared.len() * (1 + limiting.len()));
        for one in &unevaluated {
            let unseen = declared.iter_mut().filter(|(name, _)| !one.sees(schemas, name));
            unseen.for_each(|(_, (_, terms))| terms.push(one.rest));
        }
        let rests = limiting.iter().map(|members| members.rest).chain(unevaluated.iter().map(|one| one.rest));
        let finished = |(name, (field, terms))| (name, finish_field(schemas, name, field, terms, &limiting));
        Self {
            size: Size::of(Kind::Object, schemas.keywords(&rules.terms)),
            fields: declared.into_iter().map(finished).collect(),
            patterns: patterns.into_iter().map(|(pattern, terms)| (pattern, schemas.all_of(terms))).collect(),
            rest: schemas.all_of(rests),
            names: schemas.all_of(names),
            dependencies,
            rules,
        }
    }

    /// The fields that a message in this direction may hold.
    pub fn sent(&self, direction: Direction) -> impl Iterator<Item = (&'d str, &Field<'d>)> {
        self.fields
            .iter()
            .filter(move |(_, field)| field.is_sent(direction))
            .map(|(name, field)| (*name, field))
    }

    pub fn field(&self, name: &str, direction: Direction) -> Option<&Field<'d>> {
        self.fields.get(name).filter(|field| field.is_sent(direction))
    }

    /// The schema for a name that `fields` lacks.
    pub fn undeclared(&self, name: &str, schemas: &Schemas<'d>) -> SchemaId {
        let matching =
            self.patterns.iter().filter(|(pattern, _)| schemas.patterns.matches(pattern, name) == Some(true));
        let terms: Vec<_> = matching.flat_map(|(_, schema)| schemas.parts(*schema)).collect();
        if terms.is_empty() { self.rest } else { schemas.all_of(terms) }
    }

    /// The name of the component that it comes from.
    pub fn name(&self, schemas: &Schemas<'d>) -> Option<&'d str> {
        let is_union =
            |term| schemas.terms.keywords(term).iter().any(|keyword| matches!(keyword, Keyword::Union(_)));
        self.rules
            .terms
            .iter()
            .filter(|term| !is_union(**term))
            .find_map(|term| schemas.terms.all[*term].name)
    }
}

/// An `unevaluatedProperties`, which knows only the properties that its own schema and the parts of that declare.
struct Unevaluated<'d> {
    rest: TermId,
    seen: Vec<&'d Members<'d>>,
}

impl<'d> Unevaluated<'d> {
    /// Nothing if another keyword has already taken every property.
    fn new(schemas: &Schemas<'d>, owner: TermId, rest: TermId) -> Option<Self> {
        // With each term, whether it applies to every value.
        let (mut pending, mut visited, mut seen) = (vec![(owner, true)], BTreeSet::new(), Vec::new());
        while let Some((term, is_certain)) = pending.pop().filter(|_| schemas.spend(1)) {
            for keyword in schemas.terms.keywords(term).iter().filter(|_| !visited.contains(&term)) {
                match keyword {
                    Keyword::Members(members) if members.states_rest && is_certain => return None,
                    Keyword::UnevaluatedProperties(_) if term != owner && is_certain => return None,
                    Keyword::Members(members) => seen.push(members),
                    Keyword::AllOf(parts) => pending.extend(parts.iter().map(|part| (*part, is_certain))),
                    Keyword::Opaque(it) if !matches!(it.keyword, "if" | "dependentSchemas") => {}
                    Keyword::Union(_) | Keyword::Opaque(_) => {
                        keyword.for_each_term(|part| pending.push((part, false)));
                    }
                    _ => {}
                }
            }
            visited.insert(term);
        }
        Some(Self { rest, seen })
    }

    fn sees(&self, schemas: &Schemas<'d>, name: &str) -> bool {
        schemas.spend(self.seen.len());
        self.seen.iter().any(|members| {
            members.states_rest
                || members.property(name).is_some()
                || members.patterns.iter().any(|(it, _)| schemas.patterns.matches(it, name) != Some(false))
        })
    }
}

/// Adds what the `limiting` parts, which have patterns or `additionalProperties`, demand of a field.
fn finish_field<'d>(
    schemas: &Schemas<'d>,
    name: &str,
    field: Field<'d>,
    mut terms: Vec<TermId>,
    limiting: &[&Members<'d>],
) -> Field<'d> {
    for members in limiting {
        let before = terms.len();
        let matching = members
            .patterns
            .iter()
            .filter(|(pattern, _)| schemas.patterns.matches(pattern, name) == Some(true));
        terms.extend(matching.map(|(_, term)| *term));
        if terms.len() == before && members.property(name).is_none() {
            terms.push(members.rest);
        }
    }
    let summaries = terms.iter().map(|term| &schemas.terms.summaries[*term]);
    Field {
        read_only: summaries.clone().any(|summary| summary.read_only),
        write_only: summaries.clone().any(|summary| summary.write_only),
        // Generators close every part of an `allOf` by habit. The field's own schema is kept, so
        // that a change in it still shows.
        forbidden: terms.contains(&NOTHING),
        schema: schemas.all_of(terms.iter().copied().filter(|term| *term != NOTHING)),
        ..field
    }
}
