//! The types of two schemas, and the strings, numbers and booleans that only one of them accepts.

use super::constraints::{self, Difference};
use super::{Blame, Context, Finding};
use crate::contract::schema::{Literal, NumberRange, Patterns, Shape, TextRule, Types, listing};
use crate::document::{Document, Kind};
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

/// The longest range of numbers that is spelled out to compare it with an `enum`.
const LISTED: usize = 1_000;

pub(super) fn takes_any_text(shape: &Shape<'_>) -> bool {
    shape.strings.contains(&TextRule::ANY)
}

pub(super) fn compare<'d>(
    sides: Sides<&Shape<'d>>,
    blame: Blame<'_, 'd>,
    context: Context,
) -> Vec<Finding<'d>> {
    let judge = Judge { sides, blame, context, patterns: &blame.shapes.base.patterns };
    let types = sides.map(Shape::types);
    let mut findings = Vec::from_iter(judge.types(types));
    for kind in [Kind::Boolean, Kind::Number, Kind::String] {
        if types.all(|side| side.has(kind)) {
            findings.extend(judge.values(kind));
            findings.extend(judge.constraints(kind));
        }
    }
    findings
}

struct Judge<'a, 'd> {
    sides: Sides<&'a Shape<'d>>,
    blame: Blame<'a, 'd>,
    context: Context,
    patterns: &'a Patterns,
}

impl<'d> Judge<'_, 'd> {
    fn types(&self, types: Sides<Types>) -> Option<Finding<'d>> {
        let exceeds = |own: Side| {
            let other = own.other();
            let is_missing = |kind: &Kind| types[own].has(*kind) && !types[other].has(*kind);
            let loses_fractions =
                self.only_integers(own) == Some(false) && self.only_integers(other) == Some(true);
            let mut lost =
                super::KINDS.into_iter().filter(is_missing).chain(loses_fractions.then_some(Kind::Number));
            lost.any(|kind| !self.is_taken_as_text(own, kind))
        };
        let fact = match (exceeds(Side::Base), exceeds(Side::Head)) {
            (false, false) => return None,
            (true, false) => Fact::TypeNarrowed,
            (false, true) => Fact::TypeWidened,
            (true, true) => Fact::TypeChanged,
        };
        Some(Finding::changed(
            fact,
            self.blame.origin(&["type", "oneOf", "anyOf", "enum", "const"]),
            "type",
            types,
        ))
    }

    /// Of a side's ranges, if it has any. Listed numbers are compared one by one.
    fn only_integers(&self, side: Side) -> Option<bool> {
        let ranges = &self.sides[side].numbers;
        (!ranges.is_empty()).then(|| ranges.iter().all(NumberRange::only_integers))
    }

    /// Whether the other side accepts all of this side's values of `kind` once they are text.
    fn is_taken_as_text(&self, own: Side, kind: Kind) -> bool {
        let other = self.sides[own.other()];
        let is_taken = |value: &Literal<'_>| {
            let parsed = Document::from_json(&*value.text).ok();
            let readings = [
                Some(Literal::new(Kind::String, &*value.text)),
                parsed.as_ref().map(|read| Literal::of(read.root())),
            ];
            readings.iter().flatten().any(|reading| other.accepts(reading, self.patterns) == Some(true))
        };
        let all_listed = || !self.is_open(own, kind) && self.listed(own, kind).all(is_taken);
        self.context.textual && !kind.is_container() && (takes_any_text(other) || all_listed())
    }

    fn listed(&self, side: Side, kind: Kind) -> impl Iterator<Item = &Literal<'d>> {
        self.sides[side].values.iter().filter(move |value| value.kind == kind)
    }

    /// Whether it accepts values of `kind` that it does not list.
    fn is_open(&self, side: Side, kind: Kind) -> bool {
        match kind {
            Kind::Number => !self.sides[side].numbers.is_empty(),
            Kind::String => !self.sides[side].strings.is_empty(),
            _ => false,
        }
    }

    /// The numbers in a side's ranges, where they are few and the other side only lists numbers.
    fn spelled_out(&self, side: Side, kind: Kind) -> Option<Vec<Literal<'d>>> {
        let ranges = self.sides[side].numbers.iter().map(|range| range.listed(LISTED));
        (kind == Kind::Number && !self.is_open(side.other(), kind))
            .then(|| Some(ranges.collect::<Option<Vec<_>>>()?.concat()))?
    }

    fn values(&self, kind: Kind) -> Vec<Finding<'d>> {
        let all = Sides::BOTH.map(|side| {
            let ranges = self.spelled_out(side, kind).unwrap_or_default();
            self.listed(side, kind).cloned().chain(ranges).collect::<Vec<_>>()
        });
        let judged = |side: Side, answer: Option<bool>| -> Vec<_> {
            all[side]
                .iter()
                .filter(|value| self.sides[side.other()].accepts(value, self.patterns) == answer)
                .collect()
        };
        let (lost, gained) = (judged(Side::Base, Some(false)), judged(Side::Head, Some(false)));
        let origin = || {
            self.blame.origin(&[
                "enum",
                "const",
                "mapping",
                "oneOf",
                "anyOf",
                "minimum",
                "maximum",
                "minLength",
                "maxLength",
                "pattern",
            ])
        };
        let whole =
            |values: &[&Literal<'_>]| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        if !lost.is_empty()
            && !gained.is_empty()
            && lost.len() == all.base.len()
            && !self.is_open(Side::Base, kind)
        {
            return vec![
                Finding::changed(
                    Fact::ValuesReplaced,
                    origin(),
                    "value",
                    Sides::new(whole(&lost), whole(&gained)),
                )
                .listing(Sides::new(&lost[..], &gained)),
            ];
        }
        let mut findings = Vec::new();
        if !lost.is_empty() {
            findings.push(
                Finding::new(
                    Fact::ValuesRemoved,
                    origin(),
                    format!("no longer allows {}", listing(&lost)),
                    Sides::new(whole(&lost), "missing".into()),
                )
                .listing(Sides::new(&lost[..], &[])),
            );
        }
        if !gained.is_empty() {
            findings.push(
                Finding::new(
                    Fact::ValuesAdded,
                    origin(),
                    format!("now also allows {}", listing(&gained)),
                    Sides::new("missing".into(), whole(&gained)),
                )
                .listing(Sides::new(&[][..], &gained)),
            );
        }
        for (side, fact) in [(Side::Base, Fact::MayBeNarrowed), (Side::Head, Fact::MayBeWidened)] {
            let unsure = judged(side, None);
            if !unsure.is_empty() {
                findings.push(Finding::new(
                    fact,
                    origin(),
                    format!("a pattern may refuse {}", listing(&unsure)),
                    Sides::new(whole(&unsure), "pattern".into()),
                ));
            }
        }
        findings
    }

    fn constraints(&self, kind: Kind) -> Vec<Finding<'d>> {
        let Sides { base, head } = self.sides;
        let is_unbounded = |side| self.is_open(side, kind) && self.spelled_out(side, kind).is_none();
        let differences = match (is_unbounded(Side::Base), is_unbounded(Side::Head)) {
            (false, false) => return Vec::new(),
            (true, true) if kind == Kind::Number => {
                let is_retyped = self.only_integers(Side::Base) != self.only_integers(Side::Head);
                across(Sides::new(&base.numbers, &head.numbers), |ranges| {
                    constraints::numbers(ranges, is_retyped)
                })
            }
            (true, true) => across(Sides::new(&base.strings, &head.strings), |rules| {
                constraints::strings(rules, self.patterns)
            }),
            (was_open, _) => {
                let open = if was_open { Side::Base } else { Side::Head };
                let listed: Vec<_> = self.listed(open.other(), kind).map(ToString::to_string).collect();
                let values = Sides::placed(open, format!("any {}", kind.name()), listed.join(", "));
                vec![Difference {
                    keywords: &["enum", "const"],
                    fact: if was_open { Fact::Narrowed } else { Fact::Widened },
                    values,
                }]
            }
        };
        differences.into_iter().map(|difference| difference.finding(self.blame)).collect()
    }
}

/// The differences between two unions of rules. Each rule is held against the one on the other side
/// that comes nearest to including it.
fn across<R>(sides: Sides<&[R]>, differences: impl Fn(Sides<&R>) -> Vec<Difference>) -> Vec<Difference> {
    if let Sides { base: [base], head: [head] } = sides {
        return differences(Sides { base, head });
    }
    let mut found = Vec::new();
    for (side, harmless) in [
        (Side::Base, [Fact::Widened, Fact::MayBeWidened]),
        (Side::Head, [Fact::Narrowed, Fact::MayBeNarrowed]),
    ] {
        for own in sides[side] {
            let against = sides[side.other()].iter().map(|other| {
                let mut all = differences(Sides::placed(side, own, other));
                all.retain(|difference| !harmless.contains(&difference.fact));
                all
            });
            let is_unrelated =
                |one: &Difference| matches!(one.fact, Fact::PatternChanged | Fact::Undecidable);
            let excess =
                against.min_by_key(|all| (all.iter().any(is_unrelated), all.len())).unwrap_or_default();
            // What one rule of several loses, it loses in one direction only.
            let one_way = Sides::new(Fact::Narrowed, Fact::Widened)[side];
            found.extend(excess.into_iter().map(|one| Difference {
                fact: if one.fact == Fact::Shifted { one_way } else { one.fact },
                ..one
            }));
        }
    }
    found
}
