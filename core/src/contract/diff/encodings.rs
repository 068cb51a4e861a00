//! How the fields of a form, and the parts of a multipart list, are sent.

use std::collections::BTreeMap;

use super::declared::Declared;
use super::parameters::spelling;
use super::{Differ, Finding, Origin, Site, unmodelled};
use crate::contract::model::{Direction, Encoding, Media, Style, covers, essence};
use crate::contract::schema::{ANY, SchemaId, Shapes};
use crate::contract::unmodelled::Part;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

impl<'d> Differ<'_, 'd> {
    pub(super) fn encodings(&mut self, sides: Sides<&'d Media<'d>>, direction: Direction, site: &Site) {
        let mut fields: BTreeMap<&str, Sides<Option<&Encoding<'d>>>> = BTreeMap::new();
        for (side, media) in Sides::BOTH.zip(sides) {
            media.encodings.iter().for_each(|one| fields.entry(one.field).or_default()[side] = Some(one));
        }
        let shapes = Sides::BOTH.map(|side| self.graph.shapes[side].shape(sides[side].schema));
        for (field, encodings) in fields {
            let declared = shapes
                .as_ref()
                .map(|it| it.objects.iter().find_map(|it| Some(it.field(field, direction)?.schema)));
            // A field that came or went has been reported as such.
            if declared.base.is_some() == declared.head.is_some() {
                self.encoding(encodings, declared.map(|schema| schema.unwrap_or(ANY)), direction, site);
            }
        }
        for index in 0..=sides.base.prefix_encodings.len().max(sides.head.prefix_encodings.len()) {
            let encodings = sides.map(|it| it.prefix_encodings.get(index).or(it.item_encoding.as_deref()));
            let schemas = shapes.as_ref().map(|it| it.arrays.first().map_or(ANY, |list| list.item(index)));
            self.encoding(encodings, schemas, direction, site);
        }
    }

    fn encoding(
        &mut self,
        encodings: Sides<Option<&'d Encoding<'d>>>,
        schemas: Sides<SchemaId>,
        direction: Direction,
        site: &Site,
    ) {
        let spots = encodings.map(|side| side.map(|encoding| encoding.at));
        let Some((origin, Encoding { field, .. })) = Origin::of(spots).zip(encodings.head.or(encodings.base))
        else {
            return;
        };
        let site =
            Site { field: (*field).to_owned(), ..site.clone().inside(format_args!("encoding.{field}")) };
        let styles = encodings.map(|side| side.map_or(Style::FORM, |encoding| encoding.style));
        let mut findings = spelling(spots, || origin.clone());
        findings.extend(self.serialization(schemas, styles, || origin.clone()));
        findings.extend(self.part_types(schemas, encodings, origin));
        // Swagger's field is a parameter.
        findings.extend(unmodelled::differences(
            Part::Encoding,
            spots.map(|at| at.filter(|at| at.get("in").is_none())),
        ));
        for finding in findings {
            self.report(finding, direction, site.clone());
        }
        let headers = encodings.map(|side| side.map_or(&[][..], |encoding| &encoding.headers));
        self.parameters(headers.map(|all| Declared { all, path: "", is_complete: true }), direction, &|| {
            site.clone()
        });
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
            stated[side].unwrap_or_else(|| default_part_type(&self.graph.shapes[side], schemas[side]))
        });
        let includes = |ranges: &str, types: &str| {
            // Any bytes may be sent as a stream of bytes.
            let ranges = ranges
                .split(',')
                .map(essence)
                .map(|range| if range == "application/octet-stream" { "*/*".into() } else { range });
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

/// A list is sent as one part for each item, so its items decide.
fn default_part_type(shapes: &Shapes<'_>, schema: SchemaId) -> &'static str {
    let mut shape = shapes.shape(schema);
    if let Some(list) = shape.arrays.first().filter(|_| !shape.is_any) {
        shape = shapes.shape(list.item(0));
    }
    if !shape.objects.is_empty() && !shape.is_any {
        "application/json"
    } else if shape.arrays.is_empty() && shape.strings.iter().all(|rule| !rule.formats.contains(&"binary")) {
        "text/plain"
    } else {
        "application/octet-stream"
    }
}
