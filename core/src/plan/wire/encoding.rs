//! What a contract says of how an operation's values are written.

use std::collections::{BTreeMap, BTreeSet};

use super::style::Style;
use super::xml::Xml;
use crate::contract::model::{self, Direction, MULTIPART, Operation, URL_ENCODED, is_json};
use crate::contract::schema::{SchemaId, Shapes};
use crate::plan::location::{Location, Media};

#[derive(Debug, Clone, Default)]
pub(crate) struct Encoding {
    pub is_from_contract: bool,
    /// Of parameters, and of the fields of a form.
    pub styles: BTreeMap<(Location, String), Style>,
    /// The fields of a multipart form that take files.
    pub files: BTreeSet<String>,
    /// The media types that its parts may have, with commas between them.
    pub part_types: BTreeMap<String, String>,
    pub xml: Xml,
    /// With one, a step's method, path and media type are not what is sent.
    pub graphql: Option<super::Call>,
}

impl Encoding {
    pub fn of<'d>(operation: &Operation<'d>, shapes: &Shapes<'d>) -> Self {
        let mut encoding = Self { is_from_contract: true, ..Self::default() };
        for parameter in &operation.parameters {
            let key = (Location::named(parameter.location), parameter.name.to_owned());
            encoding.styles.insert(key, Style::of(parameter.style));
        }
        let Some(body) = body_of(operation) else { return encoding };

        for field in &body.encodings {
            // Swagger's parameters always have a style, by default if not in words.
            if ["style", "explode", "collectionFormat", "in"].iter().any(|key| field.at.get(key).is_some()) {
                encoding.styles.insert((Location::Body, field.field.to_owned()), Style::of(field.style));
            }
            if let Some(types) = field.content_types.filter(|it| !it.contains("{{")) {
                encoding.part_types.insert(field.field.to_owned(), types.to_owned());
            }
        }
        if body.essence() == MULTIPART {
            for object in &shapes.shape(body.schema).objects {
                for (name, field) in object.sent(Direction::Request) {
                    encoding.note_file(name, field.schema, shapes);
                }
            }
        }
        if body.essence().ends_with("xml") || encoding.part_types.values().any(|it| it.ends_with("xml")) {
            encoding.xml = Xml::of(body.schema, shapes);
        }
        encoding
    }

    fn note_file<'d>(&mut self, name: &str, schema: SchemaId, shapes: &Shapes<'d>) {
        let mut shape = shapes.shape(schema);
        if let Some(item) = shape.arrays.first().filter(|_| !shape.is_any).map(|list| list.item(0)) {
            shape = shapes.shape(item);
        }
        let spots = || shape.terms.iter().filter_map(|term| shapes.terms.all[*term].at);
        let content_type = spots().find_map(|at| at.text("contentMediaType")).filter(|it| !it.contains("{{"));
        let is_binary = shape.strings.iter().any(|rule| rule.formats.contains(&"binary"))
            || spots().any(|at| at.text("type") == Some("file"));
        // From OpenAPI 3.1 on, a file is a value without a type.
        let is_untyped = shape.is_any && self.part_types.get(name).is_some_and(|it| !is_json(it));

        if is_binary || is_untyped || content_type.is_some_and(|it| !is_json(it)) {
            self.files.insert(name.to_owned());
        }
        if let Some(content_type) = content_type.filter(|it| !is_json(it)) {
            self.part_types.entry(name.to_owned()).or_insert_with(|| content_type.to_owned());
        }
    }
}

/// An operation's path as it is sent. A fragment only keeps two entries of one path apart.
pub(crate) fn path<'d>(operation: &Operation<'d>) -> &'d str {
    operation.path.split('#').next().unwrap_or_default()
}

/// The form of an operation's body that is easiest to make up.
pub(crate) fn body_of<'o, 'd>(operation: &'o Operation<'d>) -> Option<&'o model::Media<'d>> {
    let body =
        operation.body.as_ref().filter(|body| body.required || !crate::plan::contract::is_read(operation))?;
    body.content.iter().min_by_key(|media| {
        let essence = media.essence();
        (!is_json(&essence), essence != URL_ENCODED, essence != MULTIPART, !essence.ends_with("xml"))
    })
}

pub(crate) fn media_of<'d>(body: &model::Media<'d>, shapes: &Shapes<'d>) -> Media {
    let shape = shapes.shape(body.schema);
    let is_tree = !shape.objects.is_empty() || !shape.arrays.is_empty();
    match &*body.essence() {
        URL_ENCODED => Media::Form,
        MULTIPART => Media::Multipart,
        "application/json" | "*/*" | "application/*" if is_tree => Media::Plain,
        other => Media::Named(other.replace("*+", "")),
    }
}
