//! A whole body or parameter that shows a break: the sender's schema accepts it and the receiver's refuses it.

use super::tracing::Way;
use super::{Graph, Operands, PairId, Remark, Step};
use crate::contract::schema::{ArrayShape, Fit, ObjectShape, SPARE_NAMES, Sampler, SchemaId, Shape};
use crate::document::{Document, Json, Kind};
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

/// How many values are tried for one remark.
const TRIED: usize = 200;

impl<'d> Graph<'_, 'd> {
    pub(super) fn witness(&self, way: &Way<'d>, leaf: PairId, remark: &Remark<'d>) -> Option<Json> {
        let Operands::Schemas(roots) = self.pairs[way.first().map_or(leaf, |(root, _)| *root)].operands
        else {
            return None;
        };
        let context = self.pairs[leaf].context;
        let (sender, receiver) = (context.direction.sender(), context.direction.receiver());
        let sampler = |side: Side| Sampler::new(&self.shapes[side], context.direction);
        let (own, other) = (sampler(sender), sampler(receiver));
        let (ids, guesses) = match &self.pairs[leaf].operands {
            Operands::Schemas(ids) if remark.finding.fact == Fact::VariantsCollide => {
                (*ids, Vec::from_iter(self.ambiguous_value(*ids, context)))
            }
            Operands::Schemas(ids) => {
                (*ids, for_shape(&own, ids[sender], &self.shapes[receiver].shape(ids[receiver]), remark))
            }
            Operands::Objects(sides) => (
                sides.as_ref().map(|side| side.rules.id),
                for_object(&own, &sides[sender], &sides[receiver], remark),
            ),
            Operands::Arrays(sides) => (
                sides.as_ref().map(|side| side.rules.id),
                for_array(&own, &sides[sender], &sides[receiver], remark),
            ),
        };
        let shows = |ids: Sides<SchemaId>, value: &str| {
            other.fit(ids[receiver], value) == Fit::No && own.fit(ids[sender], value) == Fit::Yes
        };
        let wrapped = guesses.into_iter().filter(|guess| shows(ids, guess)).take(3).filter_map(|guess| {
            way.iter().rev().try_fold(guess, |inner, (pair, step)| {
                match (&self.pairs[*pair].operands, *step) {
                    (_, Step::Variant) => Some(inner),
                    (Operands::Objects(sides), Step::Field(name)) => {
                        own.object(&sides[sender], &[(name, inner)])
                    }
                    (Operands::Objects(sides), Step::Undeclared) => {
                        own.object(&sides[sender], &[(SPARE_NAMES[0], inner)])
                    }
                    (Operands::Arrays(sides), Step::Item(index, _)) => {
                        own.array(&sides[sender], 0, Some((index, inner)))
                    }
                    _ => None,
                }
            })
        });
        let witness = wrapped.into_iter().find(|whole| shows(roots, whole))?;
        Some(Document::from_json(witness).ok()?.root().to_json())
    }
}

fn for_shape<'d>(
    sampler: &Sampler<'_, 'd>,
    schema: SchemaId,
    other: &Shape<'d>,
    remark: &Remark<'d>,
) -> Vec<String> {
    let (own, other_types) = (sampler.shapes.shape(schema), other.types());
    let is_apt = |guess: &String| {
        let Ok(document) = Document::from_json(guess.as_str()) else { return false };
        let (kind, text) = (document.root().kind(), document.root().text());
        match remark.finding.fact {
            Fact::NullAdded | Fact::NullRemoved => kind == Kind::Null,
            Fact::TypeNarrowed | Fact::TypeWidened | Fact::TypeChanged => {
                kind != Kind::Null && !other_types.allows(kind, text)
            }
            Fact::VariantAdded | Fact::VariantRemoved => kind.is_container(),
            Fact::Undecidable => true,
            Fact::DefaultChanged => false,
            _ => !kind.is_container() && other_types.has(kind),
        }
    };
    sampler.guesses(&own, other).take(TRIED + own.values.len()).filter(is_apt).collect()
}

fn for_object<'d>(
    sampler: &Sampler<'_, 'd>,
    own: &ObjectShape<'d>,
    other: &ObjectShape<'d>,
    remark: &Remark<'d>,
) -> Vec<String> {
    let with = |names: &[&'d str]| {
        let members = names.iter().map(|name| Some((*name, sampler.member(own, name)?)));
        sampler.object(own, &members.collect::<Option<Vec<_>>>()?)
    };
    let is_demanded = |name| other.fields.get(name).is_some_and(|field| field.is_required());
    let guess = match (remark.finding.fact, remark.field) {
        (Fact::ObjectClosed, _) => with(&SPARE_NAMES[..1]),
        (Fact::FieldRefused, Some(name)) if own.fields.contains_key(name) => with(&[name]),
        (Fact::Narrowed | Fact::Widened, Some(name)) => with(&[name]),
        // Leaving it out shows something only where the receiver demands it.
        (_, Some(name)) => with(&[]).filter(|_| is_demanded(name)),
        (_, None) if other.size.most < own.size.most => {
            let names = own
                .fields
                .keys()
                .copied()
                .chain(SPARE_NAMES)
                .take((other.size.most as usize).saturating_add(1));
            with(&names.collect::<Vec<_>>())
        }
        (_, None) => with(&[]),
    };
    Vec::from_iter(guess)
}

fn for_array<'d>(
    sampler: &Sampler<'_, 'd>,
    own: &ArrayShape<'d>,
    other: &ArrayShape<'d>,
    remark: &Remark<'d>,
) -> Vec<String> {
    let sizes = if remark.finding.constraint == Some("uniqueItems") {
        vec![2, own.prefix.len() as u64 + 2]
    } else {
        own.size
            .samples([other.size].into_iter())
            .into_iter()
            .filter(|size| !other.size.holds(*size))
            .collect()
    };
    sizes.into_iter().filter_map(|size| sampler.array(own, size as usize, None)).collect()
}
