//! Keyword by keyword: whether a bound, step, length, pattern or format allows less, or more.

use std::cmp::Ordering;

use super::{Blame, Finding};
use crate::contract::schema::{Bound, NumberRange, Patterns, Size, TextRule, format_sample, is_multiple};
use crate::document::{Decimal, Kind};
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

pub(super) struct Difference {
    /// The first names it; any of them may be the one that is written.
    pub keywords: &'static [&'static str],
    pub fact: Fact,
    pub values: Sides<String>,
}

impl Difference {
    pub fn finding<'d>(self, blame: Blame<'_, 'd>) -> Finding<'d> {
        let (origin, keyword) = (blame.origin(self.keywords), self.keywords[0]);
        Finding { constraint: Some(keyword), ..Finding::changed(self.fact, origin, keyword, self.values) }
    }
}

/// `lost`: base accepts a value that head refuses. `gained`: the reverse.
pub(super) fn effect(lost: bool, gained: bool) -> Option<Fact> {
    match (lost, gained) {
        (false, false) => None,
        (true, false) => Some(Fact::Narrowed),
        (false, true) => Some(Fact::Widened),
        (true, true) => Some(Fact::Shifted),
    }
}

fn or_none(values: impl IntoIterator<Item = impl ToString>) -> String {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    if values.is_empty() { "none".to_owned() } else { values.join(" and ") }
}

pub(super) fn sizes(kind: Kind, sides: Sides<Size>) -> Vec<Difference> {
    let (of_least, of_most): (&[&str], &[&str]) = match kind {
        Kind::String => (&["minLength"], &["maxLength"]),
        Kind::Array => (&["minItems"], &["maxItems", "items", "additionalItems"]),
        _ => (&["minProperties"], &["maxProperties"]),
    };
    let difference = |keywords, limits: Sides<u64>, unset: u64, inward: Ordering| {
        (!limits.agree()).then(|| Difference {
            keywords,
            fact: if limits.head.cmp(&limits.base) == inward { Fact::Narrowed } else { Fact::Widened },
            values: limits.map(|limit| or_none((limit != unset).then_some(limit))),
        })
    };
    let least = difference(of_least, sides.map(|size| size.least), 0, Ordering::Greater);
    let most = difference(of_most, sides.map(|size| size.most), u64::MAX, Ordering::Less);
    least.into_iter().chain(most).collect()
}

/// `is_retyped`: the move between integer and number is reported as a change of type.
pub(super) fn numbers(sides: Sides<&NumberRange<'_>>, is_retyped: bool) -> Vec<Difference> {
    let mut found = Vec::new();
    found.extend(bound(sides, Ordering::Greater));
    found.extend(bound(sides, Ordering::Less));
    // Whether every number of `own` is a multiple of every step of the other side.
    let is_on_grid = |own: Side| {
        let divides =
            |step| sides[own].steps.iter().map(|own| is_multiple(own, step)).max().unwrap_or(Some(false));
        sides[own.other()].steps.iter().map(divides).min().unwrap_or(Some(true))
    };
    let only_the_type =
        is_retyped && sides.iter().flat_map(|side| &side.steps).all(|step| *step == Decimal::parse("1"));
    let fact = match is_on_grid(Side::Base).zip(is_on_grid(Side::Head)) {
        Some((kept, not_grown)) => effect(!kept, !not_grown).filter(|_| !only_the_type),
        None => Some(Fact::Undecidable),
    };
    let values = sides.map(|side| or_none(&side.steps));
    found.extend(fact.map(|fact| Difference { keywords: &["multipleOf", "type"], fact, values }));
    found.extend(number_format(sides));
    found
}

fn bound(sides: Sides<&NumberRange<'_>>, inward: Ordering) -> Option<Difference> {
    let (bounds, keywords): (_, &[&str]) = match inward {
        Ordering::Greater => (sides.map(|side| side.minimum.as_ref()), &["minimum", "exclusiveMinimum"]),
        _ => (sides.map(|side| side.maximum.as_ref()), &["maximum", "exclusiveMaximum"]),
    };
    // A bound that its side's format already implies, or that moved only because the step did, says nothing new.
    let cuts = |own: Side| {
        let bound = bounds[own.other()].map(|bound| sides[own].snapped(bound, inward));
        let implied = sides[own].format.and_then(|format| format_bound(format, inward));
        Bound::is_tighter(bound.as_ref(), bounds[own], inward)
            && Bound::is_tighter(bound.as_ref(), implied.as_ref(), inward)
    };
    let moved_with_step = |own: Side| {
        bounds[own].map(|bound| sides[own.other()].snapped(bound, inward)).as_ref() == bounds[own.other()]
    };
    let is_regridded =
        sides.base.steps != sides.head.steps && (moved_with_step(Side::Base) || moved_with_step(Side::Head));
    let fact = effect(cuts(Side::Base), cuts(Side::Head)).filter(|_| !is_regridded)?;
    let shown =
        |bound: &Bound<'_>| format!("{}{}", bound.value, if bound.exclusive { " (exclusive)" } else { "" });
    Some(Difference { keywords, fact, values: bounds.map(|bound| or_none(bound.map(shown))) })
}

fn format_bound(format: &str, inward: Ordering) -> Option<Bound<'static>> {
    let (least, most) = match format {
        "int8" => ("-128", "127"),
        "uint8" => ("0", "255"),
        "int16" => ("-32768", "32767"),
        "uint16" => ("0", "65535"),
        "int32" => ("-2147483648", "2147483647"),
        "uint32" => ("0", "4294967295"),
        "int64" => ("-9223372036854775808", "9223372036854775807"),
        "uint64" => ("0", "18446744073709551615"),
        _ => return None,
    };
    Some(Bound {
        value: Decimal::parse(if inward == Ordering::Less { most } else { least }),
        exclusive: false,
    })
}

fn number_format(sides: Sides<&NumberRange<'_>>) -> Option<Difference> {
    let formats = sides.map(|side| side.format);
    // Whether the other side's format refuses a number of `own`, if that can be told.
    let cuts = |own: Side| {
        let Some(other) = formats[own.other()] else { return Some(false) };
        let ends = [(Ordering::Greater, &sides[own].minimum), (Ordering::Less, &sides[own].maximum)];
        let is_cut = |(inward, stated): (Ordering, &Option<Bound<'_>>)| {
            let (limit, implied) =
                (format_bound(other, inward)?, formats[own].and_then(|own| format_bound(own, inward)));
            Some([stated, &implied].iter().all(|own| Bound::is_tighter(Some(&limit), own.as_ref(), inward)))
        };
        match (formats[own], other) {
            (Some("float" | "int8" | "int16" | "int32" | "int64"), "double")
            | (Some("int8" | "int16" | "int32"), "float") => Some(false),
            (Some("double"), "float") => Some(true),
            // Few mean more than 64 bits by a bare `integer`.
            (None, "int64") => ends.into_iter().map(is_cut).max()?.filter(|cut| !cut),
            _ => ends.into_iter().map(is_cut).max()?,
        }
    };
    let fact = doubtful_effect(cuts(Side::Base), cuts(Side::Head)).filter(|_| !formats.agree())?;
    Some(Difference { keywords: &["format"], fact, values: formats.map(or_none) })
}

/// Like [`effect`], where either answer may be unknown.
fn doubtful_effect(lost: Option<bool>, gained: Option<bool>) -> Option<Fact> {
    match (lost, gained) {
        (Some(lost), Some(gained)) => effect(lost, gained),
        (None, Some(false)) => Some(Fact::MayBeNarrowed),
        (Some(false), None) => Some(Fact::MayBeWidened),
        (None, None) => Some(Fact::Undecidable),
        _ => Some(Fact::Shifted),
    }
}

pub(super) fn strings(sides: Sides<&TextRule<'_>>, patterns: &Patterns) -> Vec<Difference> {
    let mut found = sizes(Kind::String, sides.map(|side| side.length));
    let new_to = |own: Side| {
        sides[own.other()].patterns.iter().filter(move |pattern| !sides[own].patterns.contains(pattern))
    };
    // A pattern that only one side has is a break once a string shows that it refuses something.
    let refuses = |own: Side| {
        let samples = sides[own].samples(&[], patterns);
        let is_refused = new_to(own)
            .any(|pattern| samples.iter().any(|sample| patterns.matches(pattern, sample) == Some(false)));
        is_refused.then_some(true)
    };
    let fact = match Sides::BOTH.map(|own| new_to(own).next().is_some()) {
        Sides { base: false, head: false } => None,
        Sides { base: true, head: false } => doubtful_effect(refuses(Side::Base), Some(false)),
        Sides { base: false, head: true } => doubtful_effect(Some(false), refuses(Side::Head)),
        Sides { base: true, head: true } => Some(Fact::PatternChanged),
    };
    found.extend(fact.map(|fact| Difference {
        keywords: &["pattern"],
        fact,
        values: sides.map(|side| or_none(&side.patterns)),
    }));
    let cuts = |own: Side| {
        let demands = sides[own.other()]
            .formats
            .iter()
            .filter(|format| !sides[own].formats.iter().any(|own| is_within(own, format)));
        let is_enforced = |format: &&str| {
            format_sample(format).is_some() || (*format == "binary" && !sides[own].formats.is_empty())
        };
        demands.map(|format| is_enforced(format).then_some(true)).max().unwrap_or(Some(false))
    };
    let values = sides.map(|side| or_none(&side.formats));
    found.extend(doubtful_effect(cuts(Side::Base), cuts(Side::Head)).map(|fact| Difference {
        keywords: &["format", "contentEncoding"],
        fact,
        values,
    }));
    found
}

/// Whether every string in the format `narrow` is in the format `wide`.
fn is_within(narrow: &str, wide: &str) -> bool {
    narrow == wide
        || matches!(
            (narrow, wide),
            ("url", "uri")
                | ("uri", "url")
                | ("uri" | "url", "uri-reference" | "iri" | "iri-reference")
                | ("iri" | "uri-reference", "iri-reference")
                | ("email", "idn-email")
                | ("hostname", "idn-hostname")
                | ("uuid4", "uuid")
        )
}
