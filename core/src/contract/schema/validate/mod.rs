//! Checks a value against a schema as written. It proves witnesses and judges recorded replies.

#[cfg(test)]
mod suite;
mod unevaluated;

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use crate::contract::model::Direction;
use crate::contract::schema::numbers::is_multiple;
use crate::contract::schema::schemas::SchemaId;
use crate::contract::schema::shape::Shapes;
use crate::contract::schema::summary::Null;
use crate::contract::schema::term::{
    ANY, Keyword, Literal, Members, NOTHING, Opaque, TermId, Types, Union, listing,
};
use crate::document::{Kind, Node};

/// Each level costs a few stack frames, and WebAssembly has little stack.
const DEEPEST: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// A keyword that is not evaluated, an unresolved `$ref` or a limit stands in the way.
    Unknown,
    Yes,
}

impl Fit {
    fn of(answer: Option<bool>) -> Self {
        answer.map_or(Self::Unknown, |fits| if fits { Self::Yes } else { Self::No })
    }
}

/// What sort of thing a rule asks of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// To be one of an `enum`'s values.
    Listed,
    /// To have a type or, as a number, to keep to a bound or a step.
    TypeOrRange,
    /// To have a certain property.
    Property,
    /// Not to fit the schema under `not`.
    Exclusion,
    /// To fit only one branch of a `oneOf`.
    OneBranch,
    Other,
}

/// A value that does not fit, and the rule that it breaks.
pub struct Violation<'v> {
    pub value: Node<'v>,
    pub demand: Demand,
    pub rule: String,
}

pub struct Validator<'s, 'd, 'v> {
    shapes: &'s Shapes<'d>,
    direction: Direction,
    pub violations: Vec<Violation<'v>>,
    /// The terms being checked, each with the id of its value, the outermost first.
    open: Vec<(TermId, usize)>,
    steps_left: usize,
    /// Without it, the first violation ends a check and none is recorded.
    explains: bool,
}

impl<'s, 'd, 'v> Validator<'s, 'd, 'v> {
    /// `size` is the length of the value's text, which bounds the work.
    pub fn new(shapes: &'s Shapes<'d>, direction: Direction, size: usize) -> Self {
        let steps_left = size.saturating_mul(20).saturating_add(50_000);
        Self { shapes, direction, violations: Vec::new(), open: Vec::new(), steps_left, explains: true }
    }

    /// For a caller that needs only the answer, which is much quicker on large unions.
    pub fn unexplained(self) -> Self {
        Self { explains: false, ..self }
    }

    fn worst<T>(&mut self, checks: impl Iterator<Item = T>, check: impl Fn(&mut Self, T) -> Fit) -> Fit {
        let mut worst = Fit::Yes;
        for next in checks {
            worst = worst.min(check(self, next));
            if worst == Fit::No && !self.explains {
                break;
            }
        }
        worst
    }

    pub fn check(&mut self, schema: SchemaId, value: Node<'v>) -> Fit {
        self.all(self.shapes.parts(schema).into_iter().map(|term| (term, value)))
    }

    fn all(&mut self, checks: impl Iterator<Item = (TermId, Node<'v>)>) -> Fit {
        self.worst(checks, |validator, (term, value)| validator.term(term, value))
    }

    /// Checks without recording violations.
    fn probe(&mut self, term: TermId, value: Node<'v>) -> Fit {
        let recorded = self.violations.len();
        let fit = self.term(term, value);
        self.violations.truncate(recorded);
        fit
    }

    fn demand(&mut self, fit: Fit, value: Node<'v>, rule: impl FnOnce() -> (Demand, String)) -> Fit {
        if fit == Fit::No && self.explains {
            let (demand, rule) = rule();
            self.violations.push(Violation { value, demand, rule });
        }
        fit
    }

    fn term(&mut self, term: TermId, value: Node<'v>) -> Fit {
        let terms = self.shapes.terms;
        let of_this_value = self.open.iter().rev().take_while(|(_, id)| *id == value.id());
        if term == ANY || { of_this_value }.any(|(open, _)| *open == term) {
            return Fit::Yes;
        }
        if self.open.len() == DEEPEST || self.steps_left == 0 {
            return Fit::Unknown;
        }
        self.steps_left -= 1;
        if value.kind() == Kind::Null {
            let is_nullable = |keyword: &_| matches!(keyword, Keyword::Nullable { .. });
            let in_part = |keyword: &_| matches!(keyword, Keyword::AllOf(parts) if parts.iter().any(|part| matches!(terms.keywords(*part), [Keyword::Nullable { .. }])));
            match terms.summaries[term].null {
                Null::Intended => return Fit::Unknown,
                Null::Allowed if terms.keywords(term).iter().any(|one| is_nullable(one) || in_part(one)) => {
                    return Fit::Yes;
                }
                _ => {}
            }
        }
        self.open.push((term, value.id()));
        let relevant =
            terms.keywords(term).iter().filter(|one| one.concerns().is_none_or(|kind| kind == value.kind()));
        let fit = self.worst(relevant, |validator, keyword| validator.keyword(keyword, value));
        self.open.pop();
        fit
    }

    fn keyword(&mut self, keyword: &'d Keyword<'d>, value: Node<'v>) -> Fit {
        match keyword {
            Keyword::AllOf(parts) => self.all(parts.iter().map(|part| (*part, value))),
            Keyword::Union(union) => self.union(union, value),
            Keyword::Members(members) => self.members(members, value),
            Keyword::Items { prefix, rest, .. } => {
                self.all(prefix.iter().chain(std::iter::repeat(rest)).copied().zip(value.items()))
            }
            Keyword::Required(names) => self.worst(names.iter(), |validator, name| {
                let present =
                    Fit::of(Some(value.get(name).is_some() || validator.is_never_sent(name, value)));
                validator.demand(present, value, || (Demand::Property, format!("must have `{name}`")))
            }),
            Keyword::Opaque(opaque) => self.opaque(opaque, value),
            Keyword::UnevaluatedProperties(term) => self.unevaluated(*term, value),
            Keyword::PropertyNames(term) => {
                let names = self.shapes.shape(*term);
                let answers = value
                    .entries()
                    .map(|(name, _)| names.accepts(&Literal::new(Kind::String, name), &self.shapes.patterns));
                let fit = answers.map(Fit::of).min().unwrap_or(Fit::Yes);
                let is_sure = names.opaque.is_empty() && names.unresolved.is_empty() && !names.too_large;
                self.demand(if is_sure { fit } else { Fit::Unknown }, value, || {
                    (Demand::Other, "must fit propertyNames".into())
                })
            }
            Keyword::Unresolved { .. } => Fit::Unknown,
            _ => self.demand(Fit::of(self.satisfies(keyword, value)), value, || {
                (demand_of(keyword), describe(keyword))
            }),
        }
    }

    /// For the keywords that hold no schema.
    fn satisfies(&self, keyword: &Keyword<'_>, value: Node<'v>) -> Option<bool> {
        let size =
            || if value.kind() == Kind::String { value.text().chars().count() } else { value.count() } as u64;
        Some(match keyword {
            Keyword::Types(types) => types.allows(value.kind(), value.text()),
            Keyword::Values(values) => {
                let value = Literal::of(value);
                values.binary_search_by(|own| (own.kind, &*own.text).cmp(&(value.kind, &value.text))).is_ok()
            }
            Keyword::Minimum(bound) => bound.admits(&value.as_decimal()?, Ordering::Greater),
            Keyword::Maximum(bound) => bound.admits(&value.as_decimal()?, Ordering::Less),
            Keyword::MultipleOf(step) => is_multiple(&value.as_decimal()?, step)?,
            Keyword::MinSize(_, least) => size() >= *least,
            Keyword::MaxSize(_, most) => size() <= *most,
            Keyword::Pattern(pattern) => self.shapes.patterns.matches(pattern, value.text())?,
            Keyword::Format("int32") if value.kind() == Kind::Number => {
                let text = Literal::of(value).text;
                text.parse::<i32>().is_ok() || text.parse::<i128>().is_err()
            }
            Keyword::UniqueItems => {
                value.items().map(Literal::of).collect::<FxHashSet<_>>().len() == value.count()
            }
            Keyword::Requires(present, needed) => value.get(present).is_none() || value.get(needed).is_some(),
            _ => true,
        })
    }

    fn union(&mut self, union: &Union, value: Node<'v>) -> Fit {
        let (mut fitting, mut unknown) = (0, 0);
        let mut nearest: Option<(usize, Vec<Violation<'v>>)> = None;
        for branch in &union.branches {
            let recorded = self.violations.len();
            let fit = self.all([(branch.tag, value), (branch.term, value)].into_iter());
            let violations = self.violations.split_off(recorded);
            (fitting, unknown) =
                (fitting + usize::from(fit == Fit::Yes), unknown + usize::from(fit == Fit::Unknown));
            if fitting > usize::from(union.exclusive) {
                break;
            }
            // A branch of the wrong type or tag is not the one that was meant.
            let weight = |one: &Violation<'_>| match one.demand {
                Demand::Listed => 100,
                Demand::TypeOrRange if one.value.id() == value.id() => 100,
                _ => 1,
            };
            let distance = violations.iter().map(weight).sum();
            if fit == Fit::No && nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                nearest = Some((distance, violations));
            }
        }
        match (fitting, unknown) {
            (0, 0) => {
                self.violations.extend(nearest.into_iter().flat_map(|(_, violations)| violations));
                Fit::No
            }
            (2.., _) if union.exclusive => self
                .demand(Fit::No, value, || (Demand::OneBranch, "must fit only one branch of oneOf".into())),
            (1.., _) if unknown == 0 || !union.exclusive => Fit::Yes,
            _ => Fit::Unknown,
        }
    }

    fn members(&mut self, members: &Members<'_>, value: Node<'v>) -> Fit {
        let mut fit = Fit::Yes;
        for (name, member) in value.entries() {
            let mut by_pattern = Vec::new();
            for (pattern, term) in &members.patterns {
                match self.shapes.patterns.matches(pattern, name) {
                    Some(matches) => by_pattern.extend(matches.then_some(*term)),
                    None => return fit.min(Fit::Unknown),
                }
            }
            let by_name = members.property(name).or(by_pattern.is_empty().then_some(members.rest));
            fit = fit.min(self.all(by_name.into_iter().chain(by_pattern).map(|term| (term, member))));
            if fit == Fit::No && !self.explains {
                break;
            }
        }
        fit
    }

    fn contains(&mut self, wanted: TermId, value: Node<'v>) -> Fit {
        let owner = self.open.last().and_then(|(term, _)| self.shapes.terms.all[*term].at);
        let count = |key| owner?.text(key)?.parse::<f64>().ok().map(|count| count as usize);
        let (least, most) = (count("minContains").unwrap_or(1), count("maxContains").unwrap_or(usize::MAX));
        let fits: Vec<_> = value.items().map(|item| self.probe(wanted, item)).collect();
        let [sure, possible] =
            [Fit::Yes, Fit::Unknown].map(|at| fits.iter().filter(|fit| **fit >= at).count());
        let fit = match (possible < least || sure > most, sure >= least && possible <= most) {
            (true, _) => Fit::No,
            (_, true) => Fit::Yes,
            _ => Fit::Unknown,
        };
        let bound = if sure > most { format!("at most {most}") } else { format!("at least {least}") };
        self.demand(fit, value, || {
            (Demand::Other, format!("must have {bound} of the items under `contains`"))
        })
    }

    fn opaque(&mut self, opaque: &Opaque, value: Node<'v>) -> Fit {
        match (opaque.keyword, &opaque.parts[..]) {
            ("not", &[refused]) => {
                let fit = match self.probe(refused, value) {
                    Fit::Yes => Fit::No,
                    Fit::No => Fit::Yes,
                    Fit::Unknown => Fit::Unknown,
                };
                self.demand(fit, value, || (Demand::Exclusion, "must not fit the schema under `not`".into()))
            }
            ("if", &[condition, then, otherwise]) => match self.probe(condition, value) {
                Fit::Yes => self.term(then, value),
                Fit::No => self.term(otherwise, value),
                Fit::Unknown => Fit::Unknown,
            },
            ("dependentSchemas", &[schema]) => {
                self.term(if value.get(&opaque.detail).is_some() { schema } else { ANY }, value)
            }
            ("contains" | "unevaluatedItems", _) if value.kind() != Kind::Array => Fit::Yes,
            ("contains", &[wanted]) => self.contains(wanted, value),
            ("unevaluatedItems", &[rest]) => self.unevaluated(rest, value),
            ("xml" | "contentMediaType" | "contentEncoding" | "contentSchema", _) => Fit::Yes,
            _ => Fit::Unknown,
        }
    }

    /// A required property that is read-only is not required in a request, nor a write-only one in a response.
    fn is_never_sent(&self, name: &str, value: Node<'v>) -> bool {
        let outermost = self.open.iter().find(|(_, id)| *id == value.id()).map_or(NOTHING, |(term, _)| *term);
        self.shapes.shape(outermost).never_sends(name, self.direction)
    }
}

fn demand_of(keyword: &Keyword<'_>) -> Demand {
    match keyword {
        Keyword::Values(_) => Demand::Listed,
        Keyword::Types(Types::NONE) => Demand::Other,
        Keyword::Types(_) | Keyword::Minimum(_) | Keyword::Maximum(_) | Keyword::MultipleOf(_) => {
            Demand::TypeOrRange
        }
        Keyword::Requires(..) => Demand::Property,
        _ => Demand::Other,
    }
}

fn describe(keyword: &Keyword<'_>) -> String {
    let unit = |kind: &Kind| match kind {
        Kind::String => "characters",
        Kind::Array => "items",
        _ => "properties",
    };
    match keyword {
        Keyword::Types(Types::NONE) => "must not be there".to_owned(),
        Keyword::Types(types) => format!("must be {types}"),
        Keyword::Values(values) => format!("must be one of {}", listing(values)),
        Keyword::Minimum(bound) => {
            format!("must be {} {}", if bound.exclusive { "above" } else { "at least" }, bound.value)
        }
        Keyword::Maximum(bound) => {
            format!("must be {} {}", if bound.exclusive { "below" } else { "at most" }, bound.value)
        }
        Keyword::MultipleOf(step) => format!("must be a multiple of {step}"),
        Keyword::MinSize(kind, least) => format!("must have at least {least} {}", unit(kind)),
        Keyword::MaxSize(kind, most) => format!("must have at most {most} {}", unit(kind)),
        Keyword::Pattern(pattern) => format!("must match {pattern}"),
        Keyword::Format(format) => format!("must fit in {format}"),
        Keyword::Requires(present, needed) => format!("must have `{needed}` beside `{present}`"),
        _ => "must have unique items".to_owned(),
    }
}
