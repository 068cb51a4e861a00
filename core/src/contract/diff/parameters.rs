//! Parameters and response headers: which there are, and how their values are written.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::finding::Presence;
use super::operations::deprecation;
use super::pairing::Pairing;
use super::schemas::Context;
use super::{Differ, Finding, Origin, Site};
use crate::contract::kinds::Fact;
use crate::contract::model::{Direction, Parameter, Style, Version, essence, template_names};
use crate::contract::schema::{Field, SchemaId, TEXT, Types};
use crate::document::Kind;

const PRESENCE: [Fact; 5] = [
    Fact::RequiredParameterAdded,
    Fact::OptionalParameterAdded,
    Fact::ParameterRemoved,
    Fact::ParameterBecameRequired,
    Fact::ParameterBecameOptional,
];

/// One side's parameters.
#[derive(Clone, Copy)]
pub(super) struct Declared<'d> {
    pub all: &'d [Parameter<'d>],
    /// The template that the path parameters fill.
    pub path: &'d str,
    /// No parameter of either side is missing for want of a `$ref`'s target.
    pub is_complete: bool,
}

impl<'d> Differ<'_, 'd> {
    pub(super) fn parameters(&mut self, sides: [Declared<'d>; 2], direction: Direction, site: &Site) {
        let spread = [0, 1].map(|side| self.spread_objects(side, sides.map(|side| side.all), direction));
        let lists = spread.each_ref().map(|list| &list[..]);
        let mut pairing = Pairing::new(lists.map(<[_]>::len));
        pairing.round(|side, index| {
            let Parameter { location, name, .. } = lists[side][index];
            // Counted from the end, since a base path may have moved into the template.
            let names: Vec<_> = template_names(sides[side].path).filter(|_| location == "path").collect();
            Some(
                names
                    .iter()
                    .rev()
                    .position(|own| *own == name)
                    .ok_or_else(|| Parameter::key_of(location, name)),
            )
        });
        for pair in pairing.pairs(lists) {
            let Some(shown) =
                pair[1].or(pair[0]).filter(|shown| site.status.is_some() || !self.is_ignored(shown))
            else {
                continue;
            };
            let site = || site_of(shown, site);
            let presence = pair.map(|side| Presence::of(side.map(|parameter| parameter.required)));
            // The template says which path parameters there are, whether or not they are declared.
            let is_telling =
                pair.iter().all(Option::is_some) || (sides[0].is_complete && shown.location != "path");
            let origin =
                Origin::of(pair.map(|side| side.map(|parameter| parameter.at))).filter(|_| is_telling);
            if let Some(finding) = origin
                .and_then(|origin| Presence::finding(presence, PRESENCE, origin.if_shared(label(shown))))
            {
                self.report(finding, direction, &site());
            }
            match pair {
                [Some(base), Some(head)] => self.parameter([base, head], direction, site),
                _ if shown.location == "path" && sides[0].is_complete => {
                    self.undeclared_in_path(pair, sides, direction, site)
                }
                _ => {}
            }
        }
    }

    /// An exploded object in a query is sent as one parameter for each property, and its own name is not sent.
    /// Where the other side has no parameter of that name, it is compared as those.
    fn spread_objects(
        &self,
        side: usize,
        lists: [&'d [Parameter<'d>]; 2],
        direction: Direction,
    ) -> Cow<'d, [Parameter<'d>]> {
        let in_query = lists[1 - side].iter().filter(|other| other.location == "query");
        let others: FxHashSet<_> = in_query.map(|other| other.name).collect();
        let properties = |own: &Parameter<'d>| {
            let shape = (own.location == "query" && own.style == Style::FORM && !others.contains(own.name))
                .then(|| self.graph.shapes[side].shape(own.schema))?;
            let [object] = &shape.objects[..] else { return None };
            let property = |(name, field): (&'d str, &Field<'d>)| Parameter {
                at: field.declared_at.unwrap_or(own.at),
                name,
                required: own.required && field.is_required(),
                schema: field.schema,
                ..*own
            };
            (shape.types() == Types::of(Kind::Object) && !object.fields.is_empty())
                .then(|| object.sent(direction).map(property).collect())
        };
        if lists[side].iter().all(|own| properties(own).is_none()) {
            return lists[side].into();
        }
        lists[side].iter().flat_map(|own| properties(own).unwrap_or_else(|| vec![own.clone()])).collect()
    }

    /// OpenAPI 3 says to ignore these, since media types and security schemes describe them.
    fn is_ignored(&self, parameter: &Parameter<'_>) -> bool {
        parameter.location == "header"
            && self.contracts.iter().any(|contract| contract.version > Version::Swagger)
            && ["accept", "content-type", "authorization"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(parameter.name))
    }

    /// A path parameter that one side leaves undeclared is any text there.
    fn undeclared_in_path(
        &mut self,
        pair: [Option<&Parameter<'d>>; 2],
        sides: [Declared<'d>; 2],
        direction: Direction,
        site: impl Fn() -> Site,
    ) {
        let is_in_template = |side: usize| {
            pair[side].is_some_and(|own| template_names(sides[side].path).any(|name| name == own.name))
        };
        if is_in_template(0) || is_in_template(1) {
            let schemas = pair.map(|side| side.map_or(TEXT, |parameter| parameter.schema));
            self.compare_schemas(schemas, Context { direction, textual: true }, site);
        }
    }

    fn parameter(&mut self, sides: [&Parameter<'d>; 2], direction: Direction, site: impl Fn() -> Site) {
        let origin = Origin::head(sides[1].at).if_shared(label(sides[1]));
        let mut schemas = sides.map(|side| side.schema);
        let styles = sides.map(|side| side.style);
        let textual = styles.iter().all(|style| matches!(style, Style::Named { .. }));
        // Swagger's parameter is its own schema, whose comparison reports this.
        let is_own_schema = self.contracts[1]
            .terms
            .all
            .get(schemas[1])
            .and_then(|term| term.at)
            .is_some_and(|at| at.id() == sides[1].at.id());
        let mut findings = Vec::from_iter(deprecation(sides.map(|side| side.at)).filter(|_| !is_own_schema));
        findings.extend(self.serialization(schemas, styles, origin.clone()));
        if let Some(item) =
            self.item_of_new_list(schemas).filter(|_| textual && direction == Direction::Request)
        {
            findings.push(Finding::changed(
                Fact::SerializationUnclear,
                origin.clone(),
                "takes",
                ["one value", "a list"],
            ));
            schemas[1] = item;
        }
        let allowances = [
            ("allowEmptyValue", [Fact::Narrowed, Fact::Widened]),
            ("allowReserved", [Fact::SerializationUnclear, Fact::Widened]),
        ];
        for (keyword, facts) in allowances {
            let allowed = sides.map(|side| side.at.flag(keyword) == Some(true));
            if allowed[0] != allowed[1] {
                findings.push(Finding::changed(
                    facts[usize::from(allowed[1])],
                    origin.clone().keyword(keyword),
                    keyword,
                    allowed,
                ));
            }
        }
        findings.into_iter().for_each(|finding| self.report(finding, direction, &site()));
        self.compare_schemas(schemas, Context { direction, textual }, || {
            site().inside(format_args!("schema"))
        });
    }

    /// Where a single value became a list, the schema of its items: one value is sent like a list of one.
    fn item_of_new_list(&self, schemas: [SchemaId; 2]) -> Option<SchemaId> {
        let [base, head] = &self.graph.shapes;
        if base.hash(schemas[0]).is_some_and(|hash| head.hash(schemas[1]) == Some(hash)) {
            return None;
        }
        let (old, new) = (base.shape(schemas[0]), head.shape(schemas[1]));
        let is_single = old.arrays.is_empty() && old.objects.is_empty() && old.types() != Types::NONE;
        match &new.arrays[..] {
            [list] if is_single && new.types() == Types::of(Kind::Array) && list.size.holds(1) => {
                Some(list.item(0))
            }
            _ => None,
        }
    }

    /// Compares how the kinds of value that both sides allow are written.
    pub(super) fn serialization(
        &self,
        schemas: [SchemaId; 2],
        styles: [Style<'_>; 2],
        origin: Origin<'d>,
    ) -> Option<Finding<'d>> {
        if styles[0] == styles[1] {
            return None;
        }
        let [old, new] = [0, 1].map(|side| self.graph.shapes[side].shape(schemas[side]).types());
        let kinds = [Kind::String, Kind::Number, Kind::Boolean, Kind::Array, Kind::Object];
        let mut shared = kinds.into_iter().filter(|kind| old.has(*kind) && new.has(*kind));
        let describe = |style: Style<'_>| match style {
            Style::Named { name, explode } => format!("style {name} with explode {explode}"),
            Style::Content(media_type) => media_type.to_owned(),
        };
        let differs = shared.any(|kind| on_the_wire(styles[0], kind) != on_the_wire(styles[1], kind));
        differs.then(|| Finding::changed(Fact::SerializationChanged, origin, "sent as", styles.map(describe)))
    }
}

/// Equal for styles that write a value of this kind alike.
fn on_the_wire(style: Style<'_>, kind: Kind) -> (String, bool) {
    let (name, explode) = match style {
        Style::Content(media_type) if essence(media_type) == "text/plain" && !kind.is_container() => {
            ("", false)
        }
        Style::Content(media_type) => return (essence(media_type), false),
        Style::Named { name, explode } => match (name, kind) {
            ("label" | "matrix", _) => (name, explode && kind.is_container()),
            (_, Kind::String | Kind::Number | Kind::Boolean) => ("", false),
            ("deepObject", _) | ("simple", Kind::Array) => (name, false),
            ("spaceDelimited" | "pipeDelimited", _) if explode => ("form", true),
            _ => (name, explode),
        },
    };
    (name.to_owned(), explode)
}

fn label(parameter: &Parameter<'_>) -> String {
    format!("{} {}", parameter.location, parameter.name)
}

fn site_of(parameter: &Parameter<'_>, outer: &Site) -> Site {
    let Parameter { location, name, .. } = parameter;
    match &outer.status {
        Some(status) => Site {
            part: format!("{status} response header {name}"),
            ..outer.inside(format_args!("headers.{name}"))
        },
        None => Site {
            part: format!("{location} parameter {name}"),
            ..outer.inside(format_args!("parameters.{location}:{name}"))
        },
    }
}
