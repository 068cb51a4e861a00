//! `oneOf` refuses a value that fits two branches, so a wider branch or a new one can narrow it.

use std::rc::Rc;

use super::settle::Outlook;
use super::{Blame, Context, Finding, Graph};
use crate::contract::model::Direction;
use crate::contract::schema::{
    Demand, Fit, Keyword, NOTHING, ObjectShape, Sampler, SchemaId, Shape, Shapes, Union, Validator,
};
use crate::document::Document;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

impl<'d> Graph<'_, 'd> {
    pub(super) fn overlap(
        &self,
        schemas: Sides<SchemaId>,
        context: Context,
        outlook: Outlook,
    ) -> Option<Finding<'d>> {
        let (sender, receiver) = (context.direction.sender(), context.direction.receiver());
        let shapes = Sides::BOTH.map(|side| self.shapes[side].shape(schemas[side]));
        if shapes.any(|shape| shape.too_large || !shape.unresolved.is_empty()) {
            return None;
        }
        let unions = |side: Side, exclusive: bool| {
            let all = self.shapes[side]
                .keywords(&shapes[side].terms)
                .filter_map(|keyword| if let Keyword::Union(union) = keyword { Some(union) } else { None });
            all.filter(move |union| union.exclusive == exclusive && union.branches.len() > 1)
        };
        let branches =
            |side, exclusive| unions(side, exclusive).map(|union| union.branches.len()).sum::<usize>();
        // A branch of `anyOf` that is gone may have covered a hole that a `oneOf` beside it leaves.
        let has_moved_branches = branches(receiver, true) > branches(sender, true)
            || branches(receiver, false) < branches(sender, false);
        let has_hidden_change = || {
            let branches_of = |side: Side| {
                let terms = unions(side, true).flat_map(|union| &union.branches).map(|branch| branch.term);
                terms.map(|term| (self.shapes[side].shape(term), self.shapes[side].hash(term))).collect()
            };
            has_new_branch(branches_of(sender), branches_of(receiver), shapes[receiver].is_any)
        };
        let is_suspect = outlook.loosened || has_moved_branches || (!outlook.differs && has_hidden_change());
        let mut exclusive = unions(receiver, true).filter(|_| is_suspect);
        exclusive
            .find(|union| may_overlap(&self.shapes[receiver], schemas[receiver], union, context.direction))?;

        let origin = Blame { shapes: self.shapes, terms: Sides::new(&shapes.base.terms, &shapes.head.terms) }
            .origin(&["oneOf", "anyOf"]);
        // A response that drops a branch only becomes less ambiguous, whatever a validator makes of the old one.
        // A discriminator on a `oneOf` lets no more values through, as `anyOf` does.
        let sender_terms =
            shapes[sender].terms.iter().filter_map(|term| self.shapes[sender].terms.all[*term].at);
        let is_strict = context.direction == Direction::Request
            || (branches(sender, false) > 0 && { sender_terms }.any(|at| at.get("anyOf").is_some()));
        let (fact, detail) = if is_strict && self.ambiguous_value(schemas, context).is_some() {
            (Fact::VariantsCollide, "oneOf refuses values that fit two of its branches")
        } else {
            (Fact::VariantsMayCollide, "oneOf changed, and refuses any value that fits two of its branches")
        };
        Some(Finding::new(
            fact,
            origin,
            detail,
            Sides::BOTH.map(|side| format!("{} exclusive branches", branches(side, true))),
        ))
    }

    /// A value of the sender that the receiver refuses for fitting two branches.
    pub(super) fn ambiguous_value(&self, schemas: Sides<SchemaId>, context: Context) -> Option<String> {
        let (sender, receiver) = (context.direction.sender(), context.direction.receiver());
        let sampler = Sampler::new(&self.shapes[sender], context.direction);
        let (own, other) =
            (self.shapes[sender].shape(schemas[sender]), self.shapes[receiver].shape(schemas[receiver]));
        let full = own.objects.iter().filter_map(|object| {
            let members = object
                .sent(context.direction)
                .filter_map(|(name, _)| Some((name, sampler.member(object, name)?)));
            sampler.object(object, &members.collect::<Vec<_>>())
        });
        // The quick check comes first, since only the few values that it refuses need a reason.
        let quick = Sampler::new(&self.shapes[receiver], context.direction);
        let guesses = sampler.guesses(&own, &other).chain(full).take(200);
        guesses.filter(|value| quick.fit(schemas[receiver], value) == Fit::No).find(|value| {
            let Ok(document) = Document::from_json(value.as_str()) else { return false };
            let mut validator = Validator::new(&self.shapes[receiver], context.direction, value.len());
            validator.check(schemas[receiver], document.root()) == Fit::No
                && validator
                    .violations
                    .iter()
                    .any(|one| one.demand == Demand::OneBranch && one.value.id() == document.root().id())
                && sampler.fit(schemas[sender], value) == Fit::Yes
        })
    }
}

/// A branch of a union, with its hash.
type Branch<'d> = (Rc<Shape<'d>>, Option<u64>);

/// A branch can change unseen inside a wider one, and still decides which values fit two.
/// Arrays and objects are compared branch by branch elsewhere, unless the union `takes_any` value.
fn has_new_branch(mut old: Vec<Branch<'_>>, new: Vec<Branch<'_>>, takes_any: bool) -> bool {
    new.iter().any(|(new, new_hash)| {
        let counts_whole = takes_any && !new.is_any && new.arrays.len() + new.objects.len() > 0;
        let twin = old.iter().position(|(old, old_hash)| {
            (&old.values, &old.numbers, &old.strings) == (&new.values, &new.numbers, &new.strings)
                && old.null.is_allowed() == new.null.is_allowed()
                && (old_hash == new_hash || !counts_whole)
        });
        twin.map(|at| old.swap_remove(at)).is_none()
    })
}

fn may_overlap<'d>(shapes: &Shapes<'d>, schema: SchemaId, union: &Union, direction: Direction) -> bool {
    let within = |term| shapes.shape(shapes.all_of(shapes.parts(schema).into_iter().chain([term])));
    let branches: Vec<_> = union.branches.iter().map(|branch| within(branch.term)).collect();
    if !shapes.spend(branches.len().saturating_mul(branches.len())) {
        return true;
    }
    let mut pairs =
        branches.iter().enumerate().flat_map(|(index, a)| branches[..index].iter().map(move |b| (a, b)));
    pairs.any(|(a, b)| {
        scalars_overlap(shapes, a, b)
            || a.arrays.iter().any(|a| b.arrays.iter().any(|b| a.size.overlaps(b.size)))
            || a.objects.iter().any(|a| {
                b.objects
                    .iter()
                    .any(|b| !excludes(shapes, a, b, direction) && !excludes(shapes, b, a, direction))
            })
    })
}

fn scalars_overlap(shapes: &Shapes<'_>, a: &Shape<'_>, b: &Shape<'_>) -> bool {
    let takes = |own: &Shape<'_>, other: &Shape<'_>| {
        own.values.iter().any(|value| other.accepts(value, &shapes.patterns) != Some(false))
    };
    a.too_large
        || b.too_large
        || (a.null.is_allowed() && b.null.is_allowed())
        || takes(a, b)
        || takes(b, a)
        || a.numbers.iter().any(|a| b.numbers.iter().any(|b| a.may_overlap(b)))
        || a.strings.iter().any(|a| b.strings.iter().any(|b| a.length.overlaps(b.length)))
}

/// Whether `a` requires a property that no value of `b` has in a form that `a` accepts.
fn excludes<'d>(shapes: &Shapes<'d>, a: &ObjectShape<'d>, b: &ObjectShape<'d>, direction: Direction) -> bool {
    a.sent(direction).filter(|(_, field)| field.is_required()).any(|(name, own)| match b.fields.get(name) {
        // A message holds only declared properties, so each of the two must lack one that the other requires.
        None => {
            b.undeclared(name, shapes) == NOTHING
                || b.sent(direction).any(|(name, field)| field.is_required() && !a.fields.contains_key(name))
        }
        Some(other) => {
            let (own, other) = (shapes.shape(own.schema), shapes.shape(other.schema));
            let share = |a: usize, b: usize| a > 0 && b > 0;
            let containers =
                share(own.arrays.len(), other.arrays.len()) || share(own.objects.len(), other.objects.len());
            !(containers || scalars_overlap(shapes, &own, &other))
        }
    })
}
