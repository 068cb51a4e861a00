//! Two whole schemas: their types, null, annotations and undecidable keywords.

use std::collections::{BTreeMap, BTreeSet};

use super::super::operations::deprecated;
use super::super::pairing::Pairing;
use super::super::unmodelled;
use super::{Blame, Finding, Graph, Pair};
use crate::contract::model::Direction;
use crate::contract::schema::{ANY, Keyword, Literal, Null, Opaque, Rules, SchemaId, Shape, Types};
use crate::document::Kind;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

impl<'d> Graph<'_, 'd> {
    pub(super) fn compare_shapes(&mut self, pair: &mut Pair<'d>, schemas: Sides<SchemaId>) {
        let shapes = Sides::BOTH.map(|side| self.shapes[side].shape(schemas[side]));
        let sides = shapes.as_ref().map(AsRef::as_ref);
        pair.too_large = sides.any(|side| side.too_large);
        // What only one side lacks would read as a change. The operation is reported as not checked.
        if pair.too_large || sides.base.unresolved != sides.head.unresolved {
            return;
        }
        let blame = Blame { shapes: self.shapes, terms: sides.map(|side| &side.terms[..]) };
        pair.remark(self.annotations(blame));
        if sides.any(|side| side.is_any) {
            return self.compare_with_anything(pair, sides, blame);
        }
        pair.remark(null(sides, blame).filter(|_| !pair.context.textual));
        pair.remark(super::scalars::compare(sides, blame, pair.context));
        self.compare_opaque(pair, sides.map(|side| &side.opaque[..]), blame);
        if pair.remarks.is_empty() {
            pair.remark(branch_beside_condition(sides, blame, pair.context.direction));
        }
        self.match_variants(pair, sides);
    }

    fn compare_with_anything(&mut self, pair: &mut Pair<'d>, sides: Sides<&Shape<'d>>, blame: Blame<'_, 'd>) {
        let accepts_all =
            |side: &Shape<'_>| side.is_any || (pair.context.textual && super::scalars::takes_any_text(side));
        let fact = match sides.map(accepts_all) {
            Sides { base: true, head: true } => return,
            Sides { base: true, head: false } => Fact::TypeNarrowed,
            _ => Fact::TypeWidened,
        };
        // A union of every type is as wide, and is compared part by part.
        if sides.all(|side| side.types().or(Types::of(Kind::Null)) == Types::ALL) {
            pair.remark(null(sides, blame).into_iter().chain(super::scalars::compare(
                sides,
                blame,
                pair.context,
            )));
            self.compare_opaque(pair, sides.map(|side| &side.opaque[..]), blame);
            return self.match_variants(pair, sides);
        }
        pair.remark([Finding::changed(fact, blame.origin(&["type"]), "type", sides.map(Shape::types))]);
    }

    fn annotations(&self, blame: Blame<'_, 'd>) -> Vec<Finding<'d>> {
        let keywords = |side: Side| self.shapes[side].keywords(blame.terms[side]);
        let is_deprecated =
            Sides::BOTH.map(|side| keywords(side).any(|keyword| matches!(keyword, Keyword::Deprecated)));
        let mut findings = Vec::new();
        if !is_deprecated.agree() {
            findings.extend(deprecated(is_deprecated, blame.origin(&["deprecated"])));
        }
        findings.extend(self.unmodelled(blame));
        let defaults = Sides::BOTH.map(|side| self.defaults(side, blame));
        if !defaults.agree() {
            let shown = defaults.map(|all| if all.is_empty() { "none".to_owned() } else { all.join(", ") });
            findings.push(Finding::changed(
                Fact::DefaultChanged,
                blame.origin(&["default"]),
                "default",
                shown,
            ));
        }
        let discriminator = |side| {
            keywords(side)
                .filter_map(
                    |keyword| if let Keyword::Discriminator(name) = keyword { Some(*name) } else { None },
                )
                .min()
        };
        if let Some((old, new)) =
            discriminator(Side::Base).zip(discriminator(Side::Head)).filter(|(old, new)| old != new)
        {
            findings.push(Finding::changed(
                Fact::Undecidable,
                blame.origin(&["discriminator"]),
                "discriminator",
                Sides::new(old, new),
            ));
        }
        findings
    }

    fn unmodelled(&self, blame: Blame<'_, 'd>) -> Vec<Finding<'d>> {
        let mut written: BTreeMap<&str, Sides<BTreeSet<&str>>> = BTreeMap::new();
        for side in Sides::BOTH {
            for keyword in self.shapes[side].keywords(blame.terms[side]) {
                if let Keyword::Unmodelled(key, value) = keyword {
                    written.entry(key).or_default()[side].insert(value);
                }
            }
        }
        let changed = written.into_iter().filter(|(_, values)| !values.agree()).map(|(key, values)| {
            let values = values.map(|all| (!all.is_empty()).then(|| Vec::from_iter(all).join(", ")));
            let finding = unmodelled::finding(key, values, blame.origin(&[key]));
            let listed = Sides::BOTH.map(|side| {
                BTreeSet::from_iter(
                    blame.spots(side).flat_map(|at| at.list(key)).map(|it| Literal::of(it.node)),
                )
            });
            let finding = with_listed(finding, listed.as_ref());
            match key {
                "x-extensible-enum" if listed.base.is_subset(&listed.head) => {
                    Finding { fact: Fact::SuggestionAdded, ..finding }
                }
                "x-extensible-enum" => Finding { fact: Fact::MayBeNarrowed, ..finding },
                _ => finding,
            }
        });
        changed.collect()
    }

    /// The outermost schema's default, which overrides those of its parts; else all of theirs, sorted.
    fn defaults(&self, side: Side, blame: Blame<'_, 'd>) -> Vec<String> {
        let of = |terms| {
            let keywords = self.shapes[side].keywords(terms);
            keywords.filter_map(|keyword| {
                if let Keyword::Default(value) = keyword { Some(value.to_string()) } else { None }
            })
        };
        let (outermost, parts) = blame.terms[side].split_at(blame.terms[side].len().min(1));
        let mut defaults: Vec<_> = of(outermost).next().map_or_else(|| of(parts).collect(), |own| vec![own]);
        defaults.sort();
        defaults.dedup();
        defaults
    }

    /// What arrays and objects have in common.
    pub(super) fn compare_rules(
        &mut self,
        pair: &mut Pair<'d>,
        sides: Sides<&Rules<'d>>,
        blame: Blame<'_, 'd>,
    ) {
        self.compare_opaque(pair, sides.map(|side| &side.opaque[..]), blame);
        if sides.base.implied != sides.head.implied && sides.all(|side| side.types != Types::ALL) {
            let fact = if sides.base.implied { Fact::MayBeNarrowed } else { Fact::MayBeWidened };
            let shown =
                sides.map(|side| if side.implied { "not stated".to_owned() } else { side.types.to_string() });
            pair.remark([Finding::changed(fact, blame.origin(&["type"]), "type", shown)]);
        }
        let values = sides.map(|side| side.values.as_ref());
        let exceeds = |own: Side| {
            values[own.other()].is_some_and(|other| {
                values[own].is_none_or(|own| own.iter().any(|value| other.binary_search(value).is_err()))
            })
        };
        if let Some(fact) = super::constraints::effect(exceeds(Side::Base), exceeds(Side::Head)) {
            let shown = values.map(|side| {
                side.map_or("none".to_owned(), |values| {
                    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
                })
            });
            let finding = Finding::changed(fact, blame.origin(&["enum", "const"]), "enum", shown);
            pair.remark([match values.both() {
                Some(both) => with_listed(finding, both.map(|it| it.iter().cloned().collect()).as_ref()),
                None => finding,
            }]);
        }
    }

    fn compare_opaque(&mut self, pair: &mut Pair<'d>, sides: Sides<&[Opaque]>, blame: Blame<'_, 'd>) {
        if sides.all(|side| side.is_empty()) {
            return;
        }
        let mut pairing = Pairing::new(sides.map(<[_]>::len));
        let hashes = |side: Side, one: &Opaque| {
            one.parts.iter().map(|part| self.shapes[side].hash(*part)).collect::<Vec<_>>()
        };
        // Only a union on both sides lets a keyword move from one branch to another.
        let is_union = sides.all(|side| side.iter().any(|one| one.branch.is_some()));
        for exact in [true, false] {
            pairing.round(|side, index| {
                let one = &sides[side][index];
                Some((
                    one.keyword,
                    one.branch.filter(|_| is_union),
                    exact.then(|| (&one.detail, hashes(side, one))),
                ))
            });
        }
        for both in pairing.pairs(sides) {
            let Some(Opaque { keyword, .. }) = both.head.or(both.base) else { continue };
            let keywords: &[_] = if *keyword == "if" { &["if", "then", "else"] } else { &[*keyword] };
            let (origin, shown) =
                (blame.origin(keywords), Sides::BOTH.map(|side| self.opaque_text(side, both[side])));
            let how = match both {
                Sides { head: None, .. } => "removed",
                Sides { base: None, .. } => "added",
                _ => "changed",
            };
            let finding =
                Finding::new(Fact::Undecidable, origin, format!("`{}` {how}", keywords.join("/")), shown);
            match both {
                Sides { base: Some(old), head: Some(new) } if old.detail == new.detail => {
                    // A condition looks at the value as it is, even where that travels as text.
                    let context = super::Context { textual: false, ..pair.context };
                    let parts = old
                        .parts
                        .iter()
                        .zip(&new.parts)
                        .filter_map(|(old, new)| self.schemas(Sides::new(*old, *new), context));
                    pair.conditional.push((finding, parts.collect()));
                }
                _ => pair.remark([finding]),
            }
        }
    }

    fn opaque_text(&self, side: Side, opaque: Option<&Opaque>) -> String {
        let Some(opaque) = opaque else { return "none".to_owned() };
        let written =
            |part: &usize| self.shapes[side].terms.all[*part].at.map(|at| Literal::of(at.node).to_string());
        let parts =
            opaque.parts.iter().map(|part| written(part).unwrap_or_else(|| (*part == ANY).to_string()));
        Vec::from_iter(
            Some(opaque.detail.clone()).filter(|detail| !detail.is_empty()).into_iter().chain(parts),
        )
        .join(", ")
    }
}

fn null<'d>(sides: Sides<&Shape<'d>>, blame: Blame<'_, 'd>) -> Option<Finding<'d>> {
    let nulls = sides.map(|side| side.null);
    let (fact, detail) = match (nulls.base, nulls.head) {
        // These are one schema's spellings in 3.0 and in 3.1.
        (Null::Intended, Null::Unlisted) | (Null::Unlisted, Null::Intended) => return None,
        (Null::Allowed, Null::Intended) => {
            (Fact::MayBeNarrowed, "null is now allowed in a way that validators ignore")
        }
        (Null::Intended, Null::Allowed) => return None,
        (old, new) if old.is_allowed() == new.is_allowed() => return None,
        (old, _) if old.is_allowed() => (Fact::NullRemoved, "no longer nullable"),
        _ => (Fact::NullAdded, "became nullable"),
    };
    let shown = nulls.map(|null| if null.is_allowed() { "nullable" } else { "not nullable" });
    let origin = blame.origin(&["nullable", "x-nullable", "anyOf", "oneOf", "type", "enum"]);
    Some(Finding::new(fact, origin, detail, shown))
}

/// A branch that only the sender has may seem covered by another, whose `not` or `if` refuses its values.
fn branch_beside_condition<'d>(
    sides: Sides<&Shape<'d>>,
    blame: Blame<'_, 'd>,
    direction: Direction,
) -> Option<Finding<'d>> {
    let (sender, receiver) = (sides[direction.sender()], sides[direction.receiver()]);
    let condition = receiver.opaque.iter().find(|one| matches!(one.keyword, "not" | "if"))?;
    (sender.scalar_alternatives > receiver.scalar_alternatives).then(|| {
        let topic = format!("branches beside `{}`", condition.keyword);
        Finding::changed(
            Fact::Undecidable,
            blame.origin(&["oneOf", "anyOf"]),
            &topic,
            sides.map(|side| side.scalar_alternatives),
        )
    })
}

fn with_listed<'d>(finding: Finding<'d>, listed: Sides<&BTreeSet<Literal<'_>>>) -> Finding<'d> {
    let only_on = Sides::BOTH.map(|side| Vec::from_iter(listed[side].difference(listed[side.other()])));
    finding.listing(only_on.as_ref().map(Vec::as_slice))
}
