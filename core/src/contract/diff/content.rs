//! Bodies: their media types, and how the fields of a form are sent.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Presence;
use super::parameters::Declared;
use super::schemas::Context;
use super::{Differ, Finding, Origin, Site};
use crate::contract::model::{
    Body, Direction, Encoding, Media, Style, URL_ENCODED, covers, essence, is_json,
};
use crate::contract::schema::{SchemaId, Shape, Size, Types};
use crate::document::Kind;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

const PRESENCE: [Fact; 5] = [
    Fact::RequiredBodyAdded,
    Fact::OptionalBodyAdded,
    Fact::BodyRemoved,
    Fact::BodyBecameRequired,
    Fact::BodyBecameOptional,
];

impl<'d> Differ<'_, 'd> {
    pub(super) fn bodies(&mut self, sides: Sides<Option<&'d Body<'d>>>, direction: Direction, site: &Site) {
        let Some(origin) = Origin::of(sides.map(|side| side.map(|body| body.at))) else { return };
        let site = Site { part: "request body".to_owned(), ..site.inside(format_args!("requestBody")) };
        let mut presence = sides.map(|side| Presence::of(side.map(|body| body.required)));
        // Swagger cannot say whether a form is required, except through its fields, which are compared.
        let is_required_form = |body: &&Body<'_>| body.required && body.at.node.kind() == Kind::Array;
        if sides.all(Option::is_some) && sides.iter().flatten().any(is_required_form) {
            presence.head = presence.base;
        }
        if let Some(finding) = Presence::finding(presence, PRESENCE, origin.keyword("required")) {
            self.report(finding, direction, &site);
        }
        if let Some(bodies) = sides.both() {
            self.content(bodies.map(|body| &body.content[..]), direction, &site);
        }
    }

    pub(super) fn content(
        &mut self,
        Sides { base, head }: Sides<&'d [Media<'d>]>,
        direction: Direction,
        site: &Site,
    ) {
        let site_of = |media: &Media<'_>| site.inside(format_args!("content.{}", media.name));
        let mut accounted = BTreeSet::new();
        for old in base {
            let is_new = |new: &&Media<'_>| base.iter().all(|other| other.essence() != new.essence());
            let narrower = head.iter().filter(is_new).filter(|new| covers(&old.essence(), &new.essence()));
            let heirs: Vec<_> = closest(head, old).map_or_else(|| narrower.collect(), |new| vec![new]);
            if let Some(finding) = media_type(old, &heirs) {
                self.report(finding, direction, &site_of(old));
            }
            for new in heirs {
                accounted.insert(new.name);
                self.media(Sides::new(old, new), direction, &site_of(old));
            }
        }
        for new in head.iter().filter(|new| !accounted.contains(new.name)) {
            let detail = format!("media type {} added", new.name);
            self.report(
                Finding::new(
                    Fact::MediaTypeAdded,
                    Origin::head(new.at),
                    detail,
                    Sides::new("missing", new.name),
                ),
                direction,
                &site_of(new),
            );
            // It takes over from a range that used to stand for it.
            if let Some(old) = closest(base, new).filter(|old| old.essence() != new.essence()) {
                self.media(Sides::new(old, new), direction, &site_of(new));
            }
        }
    }

    fn media(&mut self, sides: Sides<&'d Media<'d>>, direction: Direction, site: &Site) {
        let essence = sides.head.essence();
        let schemas = sides.map(|side| side.schema);
        let is_form = essence == URL_ENCODED || essence.starts_with("multipart/");
        if is_form {
            self.encodings(sides, direction, site);
        } else if !is_json(&essence)
            && Sides::BOTH.all(|&side| is_any_bytes(&self.graph.shapes[side].shape(schemas[side])))
        {
            return;
        }
        let context = Context { direction, textual: essence == URL_ENCODED };
        self.compare_schemas(schemas, context, || site.inside(format_args!("schema")));
    }

    fn encodings(&mut self, sides: Sides<&'d Media<'d>>, direction: Direction, site: &Site) {
        let mut fields: BTreeMap<&str, Sides<Option<&Encoding<'d>>>> = BTreeMap::new();
        for (side, media) in Sides::BOTH.zip(sides) {
            media.encodings.iter().for_each(|one| fields.entry(one.field).or_default()[side] = Some(one));
        }
        for (field, encodings) in fields {
            let schema_of = |side: Side| {
                let shape = self.graph.shapes[side].shape(sides[side].schema);
                shape.objects.iter().find_map(|object| Some(object.field(field, direction)?.schema))
            };
            let origin = Origin::of(encodings.map(|side| side.map(|encoding| encoding.at)));
            let (Some(old), Some(new), Some(origin)) = (schema_of(Side::Base), schema_of(Side::Head), origin)
            else {
                continue;
            };
            let site = Site { field: field.to_owned(), ..site.inside(format_args!("encoding.{field}")) };
            let styles = encodings.map(|side| side.map_or(Style::FORM, |encoding| encoding.style));
            let findings = [
                self.serialization(Sides::new(old, new), styles, origin.clone()),
                self.part_types(Sides::new(old, new), encodings, origin),
            ];
            findings.into_iter().flatten().for_each(|finding| self.report(finding, direction, &site));
            let headers = encodings.map(|side| side.map_or(&[][..], |encoding| &encoding.headers));
            self.parameters(
                headers.map(|all| Declared { all, path: "", is_complete: true }),
                direction,
                &site,
            );
        }
    }

    /// Compares the `contentType` of one part of a multipart body.
    fn part_types(
        &self,
        schemas: Sides<SchemaId>,
        encodings: Sides<Option<&Encoding<'d>>>,
        origin: Origin<'d>,
    ) -> Option<Finding<'d>> {
        let stated = encodings.map(|side| side.and_then(|encoding| encoding.content_types));
        if stated.agree() {
            return None;
        }
        let lists = Sides::BOTH.map(|side| {
            stated[side]
                .unwrap_or_else(|| default_part_type(self.graph.shapes[side].shape(schemas[side]).as_ref()))
        });
        let includes = |ranges: &str, types: &str| {
            // Any bytes may be sent as a stream of bytes.
            let ranges = ranges
                .split(',')
                .map(essence)
                .map(|range| if range == "application/octet-stream" { "*/*".to_owned() } else { range });
            types.split(',').all(|one| ranges.clone().any(|range| covers(&range, &essence(one))))
        };
        let fact = match (includes(lists.head, lists.base), includes(lists.base, lists.head)) {
            (true, true) => return None,
            (true, false) => Fact::Widened,
            (false, true) => Fact::Narrowed,
            (false, false) => Fact::SerializationChanged,
        };
        Some(Finding::changed(fact, origin.keyword("contentType"), "contentType", lists))
    }
}

fn default_part_type(shape: &Shape<'_>) -> &'static str {
    if !shape.objects.is_empty() && !shape.is_any {
        "application/json"
    } else if shape.arrays.is_empty() && shape.strings.iter().all(|rule| !rule.formats.contains(&"binary")) {
        "text/plain"
    } else {
        "application/octet-stream"
    }
}

/// A file or plain text: 3.1 leaves out the schema where 3.0 writes a binary string.
fn is_any_bytes(shape: &Shape<'_>) -> bool {
    let is_plain = shape.types() == Types::of(Kind::String)
        && shape.opaque.iter().all(|one| one.keyword == "contentMediaType");
    let is_free = |rule: &crate::contract::schema::TextRule<'_>| {
        rule.length == Size::ANY
            && rule.patterns.is_empty()
            && rule.formats.iter().all(|format| *format == "binary")
    };
    shape.is_any || (is_plain && shape.strings.iter().any(is_free))
}

/// The parameters of a media type, such as `charset`.
fn parameters(media_type: &str) -> BTreeMap<String, String> {
    let clean = |text: &str| text.trim().trim_matches('"').to_ascii_lowercase();
    media_type
        .split(';')
        .skip(1)
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (clean(name), clean(value)))
        .collect()
}

/// The most specific of `all` that includes `media`.
fn closest<'m, 'd>(all: &'m [Media<'d>], media: &Media<'_>) -> Option<&'m Media<'d>> {
    let (own, own_parameters) = (media.essence(), parameters(media.name));
    let including = all.iter().filter(|other| {
        covers(&other.essence(), &own)
            && parameters(other.name)
                .iter()
                .all(|(name, value)| own_parameters.get(name).is_none_or(|own| own == value))
    });
    including.min_by_key(|other| {
        let essence = other.essence();
        (
            other.name != media.name,
            essence != own,
            std::cmp::Reverse(essence.len()),
            parameters(other.name) != own_parameters,
        )
    })
}

fn media_type<'d>(old: &Media<'d>, heirs: &[&Media<'d>]) -> Option<Finding<'d>> {
    let Some(new) = heirs.first() else {
        let detail = format!("media type {} removed", old.name);
        return Some(Finding::new(
            Fact::MediaTypeRemoved,
            Origin::base(old.at),
            detail,
            Sides::new(old.name, "missing"),
        ));
    };
    let Sides { base: mut before, head: mut after } = Sides::new(old.name, new.name).map(parameters);
    let fact = if old.essence() != new.essence() {
        if covers(&new.essence(), &old.essence()) {
            Fact::MediaRangeWidened
        } else {
            Fact::MediaRangeNarrowed
        }
    } else if before == after {
        return None;
    } else {
        [&mut before, &mut after]
            .into_iter()
            .for_each(|all| all.retain(|name, value| name != "charset" || value != "utf-8"));
        if before == after { Fact::CharsetStated } else { Fact::MediaParameterChanged }
    };
    let names: Vec<_> = heirs.iter().map(|media| media.name).collect();
    Some(Finding::changed(fact, Origin::head(new.at), "media type", Sides::new(old.name, &names.join(", "))))
}
