//! Bodies and their media types.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Presence;
use super::schemas::Context;
use super::{Differ, Finding, Origin, Site, Where};
use crate::contract::model::{Body, Direction, Media, URL_ENCODED, Version, covers, is_json};
use crate::contract::schema::{Shape, Size, Types};
use crate::contract::unmodelled::Part;
use crate::document::Kind;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

const PRESENCE: [Fact; 5] = [
    Fact::RequiredBodyAdded,
    Fact::OptionalBodyAdded,
    Fact::BodyRemoved,
    Fact::BodyBecameRequired,
    Fact::BodyBecameOptional,
];

impl<'d> Differ<'_, 'd> {
    pub(super) fn bodies(
        &mut self,
        sides: Sides<Option<&'d Body<'d>>>,
        direction: Direction,
        site: Where<'_>,
    ) {
        let Some(origin) = Origin::of(sides.map(|side| side.map(|body| body.at))) else { return };
        let site = || Site { part: "request body".to_owned(), ..site().inside(format_args!("requestBody")) };
        let mut presence = sides.map(|side| Presence::of(side.map(|body| body.required)));
        // Swagger cannot say whether a form is required, except through its fields, which are compared.
        let is_required_form = |body: &&Body<'_>| body.required && body.at.node.kind() == Kind::Array;
        if sides.all(Option::is_some) && sides.iter().flatten().any(is_required_form) {
            presence.head = presence.base;
        }
        if let Some(finding) = Presence::finding(presence, PRESENCE, origin.keyword("required")) {
            self.report(finding, direction, site());
        }
        if let Some(bodies) = sides.both() {
            // Swagger's body is a parameter.
            let written = bodies.map(|body| Some(body.at).filter(|at| at.get("in").is_none()));
            self.unmodelled(Part::RequestBody, written, direction, &site);
            self.content(bodies.map(|body| &body.content[..]), direction, &site);
        }
    }

    pub(super) fn content(
        &mut self,
        Sides { base, head }: Sides<&'d [Media<'d>]>,
        direction: Direction,
        site: Where<'_>,
    ) {
        let site_of = |media: &Media<'_>| site().inside(format_args!("content.{}", media.name));
        if base.iter().map(|media| media.name).eq(head.iter().map(|media| media.name)) {
            let pairs = base.iter().zip(head);
            return pairs
                .for_each(|(old, new)| self.media(Sides::new(old, new), direction, &|| site_of(old)));
        }
        let mut accounted = BTreeSet::new();
        for old in base {
            let is_new = |new: &&Media<'_>| base.iter().all(|other| other.essence() != new.essence());
            let narrower = head.iter().filter(is_new).filter(|new| covers(&old.essence(), &new.essence()));
            let heirs: Vec<_> = closest(head, old).map_or_else(|| narrower.collect(), |new| vec![new]);
            if let Some(finding) = media_type(old, &heirs) {
                self.report(finding, direction, site_of(old));
            }
            for new in heirs {
                accounted.insert(new.name);
                self.media(Sides::new(old, new), direction, &|| site_of(old));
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
                site_of(new),
            );
            // It takes over from a range that used to stand for it.
            if let Some(old) = closest(base, new).filter(|old| old.essence() != new.essence()) {
                self.media(Sides::new(old, new), direction, &|| site_of(new));
            }
        }
    }

    fn media(&mut self, sides: Sides<&'d Media<'d>>, direction: Direction, site: Where<'_>) {
        let essence = sides.head.essence();
        let schemas = sides.map(|side| side.schema);
        // Swagger has no such object.
        let written = Sides::BOTH
            .map(|side| (self.contracts[side].version > Version::Swagger).then_some(sides[side].at));
        self.unmodelled(Part::Media, written, direction, site);
        let is_form = essence == URL_ENCODED || essence.starts_with("multipart/");
        if is_form {
            self.encodings(sides, direction, &site());
        } else if !is_json(&essence)
            && Sides::BOTH.all(|&side| is_any_bytes(&self.graph.shapes[side].shape(schemas[side])))
        {
            return;
        }
        let context = Context { direction, textual: essence == URL_ENCODED };
        self.compare_schemas(schemas, context, || site().inside(format_args!("schema")));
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
