//! The types of two schemas, and the strings, numbers and booleans that only one of them accepts.

use super::constraints::{self, Difference};
use super::{Blame, Context, Finding};
use crate::contract::kinds::Fact;
use crate::contract::schema::{Literal, NumberRange, Patterns, Shape, TextRule, Types, listing};
use crate::document::{Document, Kind};

/// The longest range of numbers that is spelled out to compare it with an `enum`.
const LISTED: usize = 1_000;

pub(super) fn takes_any_text(shape: &Shape<'_>) -> bool {
    shape.strings.contains(&TextRule::ANY)
}

pub(super) fn compare<'d>(
    sides: [&Shape<'d>; 2],
    blame: Blame<'_, 'd>,
    context: Context,
) -> Vec<Finding<'d>> {
    let judge = Judge { sides, blame, context, patterns: &blame.shapes[0].patterns };
    let types = sides.map(Shape::types);
    let mut findings = Vec::from_iter(judge.types(types));
    for kind in [Kind::Boolean, Kind::Number, Kind::String] {
        if types.iter().all(|side| side.has(kind)) {
            findings.extend(judge.values(kind));
            findings.extend(judge.constraints(kind));
        }
    }
    findings
}

struct Judge<'a, 'd> {
    sides: [&'a Shape<'d>; 2],
    blame: Blame<'a, 'd>,
    context: Context,
    patterns: &'a Patterns,
}

impl<'d> Judge<'_, 'd> {
    fn types(&self, types: [Types; 2]) -> Option<Finding<'d>> {
        let exceeds = |own: usize| {
            let other = 1 - own;
            let is_missing = |kind: &Kind| types[own].has(*kind) && !types[other].has(*kind);
            let loses_fractions =
                self.only_integers(own) == Some(false) && self.only_integers(other) == Some(true);
            let mut lost =
                super::KINDS.into_iter().filter(is_missing).chain(loses_fractions.then_some(Kind::Number));
            lost.any(|kind| !self.is_taken_as_text(own, kind))
        };
        let fact = match (exceeds(0), exceeds(1)) {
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
    fn only_integers(&self, side: usize) -> Option<bool> {
        let ranges = &self.sides[side].numbers;
        (!ranges.is_empty()).then(|| ranges.iter().all(NumberRange::only_integers))
    }

    /// Whether the other side accepts all of this side's values of `kind` once they are text.
    fn is_taken_as_text(&self, own: usize, kind: Kind) -> bool {
        let other = self.sides[1 - own];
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

    fn listed(&self, side: usize, kind: Kind) -> impl Iterator<Item = &Literal<'d>> {
        self.sides[side].values.iter().filter(move |value| value.kind == kind)
    }

    /// Whether it accepts values of `kind` that it does not list.
    fn is_open(&self, side: usize, kind: Kind) -> bool {
        match kind {
            Kind::Number => !self.sides[side].numbers.is_empty(),
            Kind::String => !self.sides[side].strings.is_empty(),
            _ => false,
        }
    }

    /// The numbers in a side's ranges, where they are few and the other side only lists numbers.
    fn spelled_out(&self, side: usize, kind: Kind) -> Option<Vec<Literal<'d>>> {
        let ranges = self.sides[side].numbers.iter().map(|range| range.listed(LISTED));
        (kind == Kind::Number && !self.is_open(1 - side, kind))
            .then(|| Some(ranges.collect::<Option<Vec<_>>>()?.concat()))?
    }

    fn values(&self, kind: Kind) -> Vec<Finding<'d>> {
        let all = [0, 1].map(|side| {
            let ranges = self.spelled_out(side, kind).unwrap_or_default();
            self.listed(side, kind).cloned().chain(ranges).collect::<Vec<_>>()
        });
        let judged = |side: usize, answer: Option<bool>| -> Vec<_> {
            all[side]
                .iter()
                .filter(|value| self.sides[1 - side].accepts(value, self.patterns) == answer)
                .collect()
        };
        let (lost, gained) = (judged(0, Some(false)), judged(1, Some(false)));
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
        if !lost.is_empty() && !gained.is_empty() && lost.len() == all[0].len() && !self.is_open(0, kind) {
            return vec![Finding::changed(
                Fact::ValuesReplaced,
                origin(),
                "value",
                [whole(&lost), whole(&gained)],
            )];
        }
        let mut findings = Vec::new();
        if !lost.is_empty() {
            findings.push(Finding::new(
                Fact::ValuesRemoved,
                origin(),
                format!("no longer allows {}", listing(&lost)),
                [whole(&lost), "missing".into()],
            ));
        }
        if !gained.is_empty() {
            findings.push(Finding::new(
                Fact::ValuesAdded,
                origin(),
                format!("now also allows {}", listing(&gained)),
                ["missing".into(), whole(&gained)],
            ));
        }
        for (side, fact) in [(0, Fact::MayBeNarrowed), (1, Fact::MayBeWidened)] {
            let unsure = judged(side, None);
            if !unsure.is_empty() {
                findings.push(Finding::new(
                    fact,
                    origin(),
                    format!("a pattern may refuse {}", listing(&unsure)),
                    [whole(&unsure), "pattern".into()],
                ));
            }
        }
        findings
    }

    fn constraints(&self, kind: Kind) -> Vec<Finding<'d>> {
        let [base, head] = self.sides;
        let is_unbounded = |side| self.is_open(side, kind) && self.spelled_out(side, kind).is_none();
        let differences = match (is_unbounded(0), is_unbounded(1)) {
            (false, false) => return Vec::new(),
            (true, true) if kind == Kind::Number => {
                let is_retyped = self.only_integers(0) != self.only_integers(1);
                across([&base.numbers, &head.numbers], |ranges| constraints::numbers(ranges, is_retyped))
            }
            (true, true) => {
                across([&base.strings, &head.strings], |rules| constraints::strings(rules, self.patterns))
            }
            (was_open, _) => {
                let listed: Vec<_> =
                    self.listed(usize::from(was_open), kind).map(ToString::to_string).collect();
                let mut values = [format!("any {}", kind.name()), listed.join(", ")];
                values.rotate_left(usize::from(!was_open));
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
fn across<R>(sides: [&[R]; 2], differences: impl Fn([&R; 2]) -> Vec<Difference>) -> Vec<Difference> {
    if let [[base], [head]] = sides {
        return differences([base, head]);
    }
    let mut found = Vec::new();
    for (side, harmless) in
        [(0, [Fact::Widened, Fact::MayBeWidened]), (1, [Fact::Narrowed, Fact::MayBeNarrowed])]
    {
        for own in sides[side] {
            let against = sides[1 - side].iter().map(|other| {
                let mut all = differences(if side == 0 { [own, other] } else { [other, own] });
                all.retain(|difference| !harmless.contains(&difference.fact));
                all
            });
            let is_unrelated =
                |one: &Difference| matches!(one.fact, Fact::PatternChanged | Fact::Undecidable);
            let excess =
                against.min_by_key(|all| (all.iter().any(is_unrelated), all.len())).unwrap_or_default();
            // What one rule of several loses, it loses in one direction only.
            let one_way = [Fact::Narrowed, Fact::Widened][side];
            found.extend(excess.into_iter().map(|one| Difference {
                fact: if one.fact == Fact::Shifted { one_way } else { one.fact },
                ..one
            }));
        }
    }
    found
}
