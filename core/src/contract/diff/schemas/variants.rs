//! Pairs the object and array alternatives of two unions by what they are, not by their order or names.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::super::pairing::Pairing;
use super::tags::split_by_tag;
use super::{Blame, Choice, Finding, Graph, Operands, Origin, Pair, Step};
use crate::contract::model::Direction;
use crate::contract::schema::{ArrayShape, Literal, ObjectShape, Shape, Shapes, listing};
use crate::contract::source::Spot;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

/// How many alternatives besides its partner are tried for one that changed.
const TRIED: usize = 4;
/// Of 1,000: the likeness at which two alternatives count as one that changed.
const RELATED: usize = 500;

const UNIONS: [&str; 3] = ["oneOf", "anyOf", "discriminator"];

/// What is known of an alternative at a glance.
struct Outline<'d> {
    /// Equal for alternatives that are written alike.
    hash: Option<u64>,
    name: Option<&'d str>,
    /// Each property with whether it is required and the hash of its schema.
    fields: BTreeMap<&'d str, (bool, Option<u64>)>,
    /// The properties that allow only listed values.
    tags: BTreeMap<&'d str, Rc<Shape<'d>>>,
}

impl<'d> Outline<'d> {
    fn of_object(shapes: &Shapes<'d>, object: &ObjectShape<'d>, direction: Direction) -> Self {
        let fields = object
            .sent(direction)
            .map(|(name, field)| (name, (field.is_required(), shapes.hash(field.schema))));
        let tags = object.sent(direction).map(|(name, field)| (name, shapes.shape(field.schema)));
        let tags = tags.filter(|(_, shape)| shape.is_listed()).collect();
        Self { hash: shapes.hash(object.rules.id), name: object.name(shapes), fields: fields.collect(), tags }
    }

    /// An array is known by its items.
    fn of_array(shapes: &Shapes<'d>, array: &ArrayShape<'d>, direction: Direction) -> Self {
        let items = shapes.shape(array.item(0));
        let mut outline = match &items.objects[..] {
            [object] => Self::of_object(shapes, object, direction),
            _ => Self { hash: None, name: None, fields: BTreeMap::new(), tags: BTreeMap::new() },
        };
        let kinds = super::KINDS.into_iter().filter(|kind| items.types().has(*kind));
        outline.fields.extend(kinds.map(|kind| (kind.name(), (true, shapes.hash(array.item(0))))));
        Self { hash: shapes.hash(array.rules.id), ..outline }
    }

    /// Whether some property has no value that both allow.
    fn conflicts_with(&self, other: &Self) -> bool {
        let disjoint =
            |a: &[Literal<'_>], b: &[Literal<'_>]| a.iter().all(|value| b.binary_search(value).is_err());
        self.tags
            .iter()
            .any(|(name, own)| other.tags.get(name).is_some_and(|other| disjoint(&own.values, &other.values)))
    }

    /// Higher for alternatives that are more alike. [`RELATED`] or more means that they are one.
    fn likeness(&self, other: &Self) -> usize {
        let shared: Vec<_> =
            self.fields.iter().filter_map(|(name, own)| Some((own, other.fields.get(name)?))).collect();
        let all = self.fields.len() + other.fields.len() - shared.len();
        let share = |count: usize, of: usize| (count * of).checked_div(all).unwrap_or(of);
        let names = share(shared.len(), 1_000);
        let details = share(
            shared.iter().filter(|(a, b)| a.0 == b.0).count()
                + shared.iter().filter(|(a, b)| a.1 == b.1).count(),
            100,
        );
        let same_name = self.name.is_some() && self.name == other.name;
        if self.conflicts_with(other) {
            // Only the tag changed, as when a schema whose name is on the wire is renamed.
            let is_alike =
                |(name, own): (&&str, _)| self.tags.contains_key(name) || other.fields.get(name) == Some(own);
            let is_twin = names == 1_000 && all > 1 && self.fields.iter().all(is_alike);
            return if same_name || is_twin { RELATED + details / 10 } else { 0 };
        }
        let is_tag = |(name, own): (&&str, &Rc<Shape<'_>>)| {
            own.values.len() == 1 && other.tags.get(name).is_some_and(|other| other.values == own.values)
        };
        let same_tag = self.tags.iter().any(is_tag);
        let score = names + RELATED * usize::from(same_name) + 2 * RELATED * usize::from(same_tag);
        if score >= RELATED { score + details + 100 } else { score }
    }

    fn label(&self) -> String {
        let tags = self.tags.iter().filter(|(_, shape)| shape.values.len() == 1).take(2);
        let mut traits: Vec<_> = tags.map(|(name, shape)| format!("{name}: {}", shape.values[0])).collect();
        if traits.is_empty() || self.name.is_none() {
            let is_tag = |name: &str| self.tags.get(name).is_some_and(|shape| shape.values.len() == 1);
            traits.extend(self.fields.keys().filter(|name| !is_tag(name)).map(|name| (*name).to_owned()));
        }
        format!("{}{{{}}}", self.name.map(|name| format!("{name} ")).unwrap_or_default(), listing(&traits))
    }
}

impl<'d> Graph<'_, 'd> {
    pub(super) fn match_variants(&mut self, pair: &mut Pair<'d>, sides: Sides<&Shape<'d>>) {
        let blame = Blame { shapes: self.shapes, terms: sides.map(|side| &side.terms[..]) };
        let objects = split_by_tag(self.shapes, sides.map(|side| &side.objects[..]));
        self.match_kind(
            pair,
            Sides::new(&objects.base, &objects.head),
            blame,
            Outline::of_object,
            Operands::Objects,
        );
        self.match_kind(pair, sides.map(|side| &side.arrays[..]), blame, Outline::of_array, Operands::Arrays);
    }

    fn match_kind<T>(
        &mut self,
        pair: &mut Pair<'d>,
        sides: Sides<&[Rc<T>]>,
        blame: Blame<'_, 'd>,
        outline: fn(&Shapes<'d>, &T, Direction) -> Outline<'d>,
        paired: fn(Sides<Rc<T>>) -> Operands<'d>,
    ) {
        let context = pair.context;
        match sides {
            // A whole type that came or went has been reported as such.
            Sides { base: [], .. } | Sides { head: [], .. } => return,
            Sides { base: [base], head: [head] } => {
                let child = self.pair(paired(Sides::new(base.clone(), head.clone())), context);
                return pair.edges.extend(child.map(|child| (Step::Variant, child)));
            }
            _ => {}
        }
        let outlines = Sides::BOTH.map(|side| {
            sides[side]
                .iter()
                .map(|one| outline(&self.shapes[side], one, context.direction))
                .collect::<Vec<_>>()
        });
        let Some(pairing) = self.partners(&outlines) else {
            pair.too_large = true;
            return;
        };
        let (sender, receiver) = (context.direction.sender(), context.direction.receiver());
        let lonely = |side: Side, index: usize| variant_finding(side, &outlines[side][index], blame);
        let first_spare = pair.spare.len();
        for (own, outline) in outlines[sender].iter().enumerate() {
            let partner = pairing.partners[sender][own];
            let mut candidate = |other: usize| {
                let indexes = Sides::placed(sender, own, other);
                (
                    first_spare + other,
                    self.pair(paired(sides.zip(indexes).map(|(all, index)| all[index].clone())), context),
                )
            };
            let mut choice =
                Choice { partner: partner.map(&mut candidate), others: Vec::new(), unmatched: None };
            if !matches!(choice.partner, Some((_, None))) {
                let others = outlines[receiver]
                    .iter()
                    .enumerate()
                    .filter(|(index, other)| Some(*index) != partner && !outline.conflicts_with(other));
                let mut others: Vec<_> =
                    others.map(|(index, other)| (Reverse(outline.likeness(other)), index)).collect();
                others.sort_unstable();
                choice.others = others.into_iter().take(TRIED).map(|(_, index)| candidate(index)).collect();
            }
            choice.unmatched = partner.is_none().then(|| lonely(sender, own));
            pair.choices.push(choice);
        }
        let spare = pairing.partners[receiver].iter().enumerate();
        pair.spare.extend(spare.map(|(index, partner)| (partner.is_some(), lonely(receiver, index))));
    }

    /// Pairs those that are written alike, then the most alike of the rest. Nothing past the limit of work.
    fn partners(&self, outlines: &Sides<Vec<Outline<'d>>>) -> Option<Pairing> {
        let mut pairing = Pairing::new(outlines.as_ref().map(Vec::len));
        pairing.round(|side, index| outlines[side][index].hash);
        pairing.round(|side, index| {
            let Outline { name, tags, .. } = &outlines[side][index];
            let single = tags.iter().filter(|(_, shape)| shape.values.len() == 1);
            Some(((*name)?, single.map(|(name, shape)| (name, &shape.values)).collect::<Vec<_>>()))
                .filter(|(_, tags)| !tags.is_empty())
        });
        let (base, head) = (pairing.single(Side::Base), pairing.single(Side::Head));
        let width = outlines.iter().flatten().map(|outline| outline.fields.len() + 1).sum::<usize>();
        if !self.shapes.base.spend(base.len().max(head.len()).saturating_mul(width) / 4) {
            return None;
        }
        let all = base.iter().flat_map(|old| head.iter().map(move |new| (*old, *new)));
        let scored =
            all.map(|(old, new)| (Reverse(outlines.base[old].likeness(&outlines.head[new])), old, new));
        let mut related: Vec<_> = scored.filter(|(likeness, ..)| likeness.0 >= RELATED).collect();
        related.sort_unstable();
        for (_, old, new) in related {
            if pairing.partners.base[old].is_none() && pairing.partners.head[new].is_none() {
                pairing.join(old, new);
            }
        }
        Some(pairing)
    }
}

/// The finding for an alternative that only `side` has.
fn variant_finding<'d>(side: Side, outline: &Outline<'d>, blame: Blame<'_, 'd>) -> Finding<'d> {
    let label = outline.label();
    // A union that only wraps another to add null is passed over, so that the cause is the shared one.
    let unions =
        blame.spots(side).filter_map(|at| Some((at, UNIONS.into_iter().find(|key| at.get(key).is_some())?)));
    let is_wrapper = |(at, key): &(Spot<'_>, &str)| {
        at.list(key).filter(|branch| branch.text("type") != Some("null")).count() == 1
    };
    let union = unions.clone().find(|union| !is_wrapper(union)).or(unions.into_iter().next());
    let origin =
        union.map_or_else(|| blame.outermost(), |(at, keyword)| Origin::on(side, at).keyword(keyword));
    match side {
        Side::Base => Finding::new(
            Fact::VariantRemoved,
            origin,
            format!("variant {label} removed"),
            Sides::new(label.as_str(), "missing"),
        ),
        Side::Head => Finding::new(
            Fact::VariantAdded,
            origin,
            format!("variant {label} added"),
            Sides::new("missing", &label),
        ),
    }
}
