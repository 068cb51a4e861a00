//! Parameters and response headers: which there are, and how their values are written.

use std::borrow::Cow;
use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::declared::Declared;
use super::finding::Presence;
use super::operations::deprecation;
use super::pairing::Pairing;
use super::schemas::Context;
use super::{Differ, Finding, Origin, Site, Where, unmodelled};
use crate::contract::model::{Direction, Parameter, Style, Version, essence, template_names};
use crate::contract::schema::{Field, SchemaId, TEXT, Types};
use crate::contract::source::Spot;
use crate::contract::unmodelled::Part;
use crate::document::Kind;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

const PRESENCE: [Fact; 5] = [
    Fact::RequiredParameterAdded,
    Fact::OptionalParameterAdded,
    Fact::ParameterRemoved,
    Fact::ParameterBecameRequired,
    Fact::ParameterBecameOptional,
];

impl<'d> Differ<'_, 'd> {
    pub(super) fn parameters(&mut self, sides: Sides<Declared<'d>>, direction: Direction, site: Where<'_>) {
        if sides.all(|side| side.all.is_empty()) {
            return;
        }
        let outer = LazyCell::new(site);
        let spread = Sides::BOTH.map(|side| self.spread_objects(side, sides.map(|side| side.all), direction));
        let lists = spread.as_ref().map(|list| &list[..]);
        let mut pairing = Pairing::new(lists.map(<[_]>::len));
        let in_path = LazyCell::new(|| sides.map(|side| Vec::from_iter(template_names(side.path))));
        pairing.round(|side, index| {
            let own = &lists[side][index];
            // Counted from the end, since a base path may have moved into the template.
            let in_template = || in_path[side].iter().rev().position(|name| *name == own.name);
            Some((own.location == "path").then(in_template).flatten().ok_or_else(|| own.key()))
        });
        for pair in pairing.pairs(lists) {
            let Some(shown) =
                pair.head.or(pair.base).filter(|shown| !self.is_ignored(shown) || outer.status.is_some())
            else {
                continue;
            };
            let site = || site_of(shown, &outer);
            let presence = pair.map(|side| Presence::of(side.map(|parameter| parameter.required)));
            // The template says which path parameters there are, whether or not they are declared.
            let is_telling =
                pair.all(Option::is_some) || (sides.base.is_complete && shown.location != "path");
            let origin = Origin::of(pair.map(|side| side.map(|parameter| parameter.at)))
                .filter(|_| is_telling && !presence.agree());
            if let Some(finding) = origin
                .and_then(|origin| Presence::finding(presence, PRESENCE, origin.if_shared(label(shown))))
            {
                self.report(
                    finding.announced_by(pair.base.filter(|_| pair.head.is_none()).map(|it| it.at)),
                    direction,
                    site(),
                );
            }
            match pair {
                Sides { base: Some(base), head: Some(head) } => {
                    self.unless_known(Sides { base, head }, direction, site)
                }
                _ if shown.location == "path" && sides.base.is_complete => {
                    self.undeclared_in_path(pair, sides, direction, site)
                }
                _ => {}
            }
        }
    }

    /// An exploded object in a query is sent as one parameter for each property, and its own name is not sent.
    /// A `deepObject` is sent as `name[property]`. Where the other side has no parameter of that name, either is
    /// compared as its properties.
    fn spread_objects(
        &self,
        side: Side,
        lists: Sides<&'d [Parameter<'d>]>,
        direction: Direction,
    ) -> Cow<'d, [Parameter<'d>]> {
        let in_query = lists[side.other()].iter().filter(|other| other.location == "query");
        let others = FxHashSet::from_iter(in_query.map(|other| other.name));
        let same_place = |index: usize| lists[side.other()].get(index).map(|it| (it.location, it.name));
        if lists[side]
            .iter()
            .enumerate()
            .all(|(index, own)| same_place(index) == Some((own.location, own.name)))
        {
            return lists[side].into();
        }
        let properties = |own: &Parameter<'d>| {
            let is_deep = matches!(own.style, Style::Named { name: "deepObject", .. })
                && others
                    .iter()
                    .any(|other| other.strip_prefix(own.name).is_some_and(|rest| rest.starts_with('[')));
            let shape = (own.location == "query"
                && (own.style == Style::FORM || is_deep)
                && !others.contains(own.name))
            .then(|| self.graph.shapes[side].shape(own.schema))?;
            let [object] = &shape.objects[..] else { return None };
            let property = |(name, field): (&'d str, &Field<'d>)| Parameter {
                at: field.declared_at.unwrap_or(own.at),
                name,
                within: is_deep.then_some(own.name),
                style: Style::FORM,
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
            && self.contracts.any(|contract| contract.version > Version::Swagger)
            && ["accept", "content-type", "authorization"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(parameter.name))
    }

    /// A path parameter that one side leaves undeclared is any text there.
    fn undeclared_in_path(
        &mut self,
        pair: Sides<Option<&Parameter<'d>>>,
        sides: Sides<Declared<'d>>,
        direction: Direction,
        site: impl Fn() -> Site,
    ) {
        let is_in_template = |side: Side| {
            pair[side].is_some_and(|own| template_names(sides[side].path).any(|name| name == own.name))
        };
        if is_in_template(Side::Base) || is_in_template(Side::Head) {
            let schemas = pair.map(|side| side.map_or(TEXT, |parameter| parameter.schema));
            self.compare_schemas(schemas, Context { direction, textual: true }, site);
        }
    }

    fn unless_known(&mut self, sides: Sides<&Parameter<'d>>, direction: Direction, site: impl Fn() -> Site) {
        let key = (sides.map(|side| (side.at.node.address(), side.schema)), direction);
        if self.unchanged.contains(&key) {
            return;
        }
        let before = (self.changes.len(), self.roots.len());
        self.parameter(sides, direction, site);
        // Less is compared of the property of a `deepObject`.
        if before == (self.changes.len(), self.roots.len()) && sides.all(|side| side.within.is_none()) {
            self.unchanged.insert(key);
        }
    }

    fn parameter(&mut self, sides: Sides<&Parameter<'d>>, direction: Direction, site: impl Fn() -> Site) {
        let origin = || Origin::head(sides.head.at).if_shared(label(sides.head));
        let mut schemas = sides.map(|side| side.schema);
        let styles = sides.map(|side| side.style);
        let textual = styles.all(|style| matches!(style, Style::Named { .. }));
        // Swagger's parameter is its own schema, whose comparison reports this.
        let is_own_schema = self
            .contracts
            .head
            .terms
            .all
            .get(schemas.head)
            .and_then(|term| term.at)
            .is_some_and(|at| at.id() == sides.head.at.id());
        let mut findings = Vec::from_iter(deprecation(sides.map(|side| side.at)).filter(|_| !is_own_schema));
        findings.extend(self.serialization(schemas, styles, origin));
        if let Some(item) =
            self.item_of_new_list(schemas).filter(|_| textual && direction == Direction::Request)
        {
            findings.push(Finding::changed(
                Fact::SerializationUnclear,
                origin(),
                "takes",
                Sides::new("one value", "a list"),
            ));
            schemas.head = item;
        }
        findings.extend(spelling(sides.map(|side| Some(side.at)), origin));
        // Swagger's parameter has its keywords compared as a schema's.
        if !is_own_schema {
            findings.extend(unmodelled::differences(
                Part::Parameter,
                sides.map(|side| side.within.is_none().then_some(side.at)),
            ));
        }
        for finding in findings {
            self.report(finding, direction, site());
        }
        self.compare_schemas(schemas, Context { direction, textual }, || {
            site().inside(format_args!("schema"))
        });
    }

    /// Where a single value became a list, the schema of its items: one value is sent like a list of one.
    fn item_of_new_list(&self, schemas: Sides<SchemaId>) -> Option<SchemaId> {
        let Sides { base, head } = &self.graph.shapes;
        if base.hash(schemas.base).is_some_and(|hash| head.hash(schemas.head) == Some(hash)) {
            return None;
        }
        let (old, new) = (base.shape(schemas.base), head.shape(schemas.head));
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
        schemas: Sides<SchemaId>,
        styles: Sides<Style<'_>>,
        origin: impl Fn() -> Origin<'d>,
    ) -> Option<Finding<'d>> {
        if styles.agree() {
            return None;
        }
        let Sides { base: old, head: new } =
            Sides::BOTH.map(|side| self.graph.shapes[side].shape(schemas[side]).types());
        let kinds = [Kind::String, Kind::Number, Kind::Boolean, Kind::Array, Kind::Object];
        let mut shared = kinds.into_iter().filter(|kind| old.has(*kind) && new.has(*kind));
        let describe = |style: Style<'_>| match style {
            Style::Named { name, explode } => format!("style {name} with explode {explode}"),
            Style::Content(media_type) => media_type.to_owned(),
        };
        let differs = shared.any(|kind| on_the_wire(styles.base, kind) != on_the_wire(styles.head, kind));
        differs
            .then(|| Finding::changed(Fact::SerializationChanged, origin(), "sent as", styles.map(describe)))
    }
}

/// What a parameter or a form's field says of its text, besides its style.
pub(super) fn spelling<'d>(
    sides: Sides<Option<Spot<'d>>>,
    origin: impl Fn() -> Origin<'d>,
) -> Vec<Finding<'d>> {
    let allowances = [("allowEmptyValue", Fact::Narrowed), ("allowReserved", Fact::SerializationUnclear)];
    let allowances = allowances.into_iter().filter_map(|(keyword, withdrawn)| {
        let allowed = sides.map(|side| side.and_then(|at| at.flag(keyword)) == Some(true));
        let fact = if allowed.head { Fact::Widened } else { withdrawn };
        (!allowed.agree()).then(|| Finding::changed(fact, origin().keyword(keyword), keyword, allowed))
    });
    // Swagger joins each level of a list of lists in its own way.
    let inner_formats = |at: Option<Spot<'d>>| {
        let lists = std::iter::successors(at, |at| at.get("items")).skip(1);
        lists
            .filter(|at| at.text("type") == Some("array"))
            .map(|at| at.text("collectionFormat").unwrap_or("csv"))
    };
    let inner = inner_formats(sides.base).zip(inner_formats(sides.head)).filter(|(old, new)| old != new);
    let inner = inner.map(|(old, new)| {
        Finding::changed(
            Fact::SerializationChanged,
            origin().keyword("items"),
            "inner lists sent as",
            Sides::new(old, new),
        )
    });
    allowances.chain(inner).collect()
}

/// Equal for styles that write a value of this kind alike.
fn on_the_wire(style: Style<'_>, kind: Kind) -> (String, bool) {
    let (name, explode) = match style {
        Style::Content(media_type) if essence(media_type) == "text/plain" && !kind.is_container() => {
            ("", false)
        }
        Style::Content(media_type) => return (essence(media_type).into_owned(), false),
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
    format!("{} {}", parameter.location, parameter.sent_name())
}

fn site_of(parameter: &Parameter<'_>, outer: &Site) -> Site {
    let (location, name) = (parameter.location, parameter.sent_name());
    match &outer.status {
        Some(status) => Site {
            part: format!("{status} response header {name}"),
            ..outer.clone().inside(format_args!("headers.{name}"))
        },
        None => Site {
            part: format!("{location} parameter {name}"),
            ..outer.clone().inside(format_args!("parameters.{location}:{name}"))
        },
    }
}
