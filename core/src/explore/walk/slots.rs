//! The inputs of one operation as a flat list: parameters, and the body with every field in it.

use crate::contract::model::{Direction, Operation, Parameter, template_names};
use crate::contract::schema::{ANY, Fit, Sampler, SchemaId, Shape, Shapes};
use crate::document::{Document, Json, Kind};
use crate::plan::contract::{examples, is_read};
use crate::plan::{Route, wire};

const DEEPEST: usize = 4;
const MOST_SLOTS: usize = 200;
const MOST_VARIANTS: usize = 4;
/// A second item brings out what a loop over them gets wrong.
const ITEMS: usize = 2;
/// The transport and the users set these.
const OWN_HEADERS: [&str; 5] = ["authorization", "content-type", "content-length", "cookie", "host"];

#[derive(Clone, Copy)]
pub(super) enum Place<'d> {
    /// Contracts often forget to declare one.
    Path(Option<&'d Parameter<'d>>),
    Parameter(&'d Parameter<'d>),
    /// `If-Match` or `If-None-Match`, which few contracts declare.
    Condition,
    Body,
    /// In this variant of the object in that slot.
    Field {
        of: usize,
        variant: usize,
    },
    Item {
        of: usize,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// It has slots of its own.
    Object,
    List,
    /// An object whose members the contract leaves open.
    Bag,
    Text,
    Integer,
    Number,
    Flag,
}

pub(super) struct Slot<'d> {
    pub place: Place<'d>,
    /// An item has its list's.
    pub name: &'d str,
    /// Whenever what holds it is sent.
    pub is_required: bool,
    pub schema: SchemaId,
    pub form: Form,
    /// The values of an enum, or both booleans.
    pub choices: Vec<Json>,
    pub examples: Vec<Json>,
    /// A parameter that takes a list. All else here is about one item.
    pub takes_many: bool,
    /// The kind of resource that it names.
    pub refers_to: Option<String>,
}

impl Slot<'_> {
    pub fn holder(&self) -> Option<usize> {
        match self.place {
            Place::Field { of, .. } | Place::Item { of } => Some(of),
            _ => None,
        }
    }

    pub fn is_in_path(&self) -> bool {
        matches!(self.place, Place::Path(_))
    }

    pub fn is_in_body(&self) -> bool {
        matches!(self.place, Place::Body | Place::Field { .. } | Place::Item { .. })
    }

    pub fn is_header(&self) -> bool {
        match self.place {
            Place::Parameter(parameter) => parameter.location == "header",
            place => matches!(place, Place::Condition),
        }
    }

    pub fn is_container(&self) -> bool {
        matches!(self.form, Form::Object | Form::List)
    }

    pub fn is_condition(&self) -> bool {
        self.is_header()
            && ["if-match", "if-none-match"].iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }
}

/// Path parameters come first, in their order, and a slot comes before those in it.
pub(super) fn of<'d>(operation: &'d Operation<'d>, shapes: &Shapes<'d>, typed: &[&Route]) -> Vec<Slot<'d>> {
    let mut builder = Builder { shapes, slots: Vec::new() };
    for name in template_names(wire::path(operation)) {
        let declared = operation.parameters.iter().find(|one| one.location == "path" && one.name == name);
        builder.parameter(Place::Path(declared), name, declared);
    }
    let is_ours = |one: &&Parameter<'_>| {
        one.location != "path"
            && !(one.location == "header" && OWN_HEADERS.contains(&&*one.name.to_lowercase()))
    };
    for parameter in operation.parameters.iter().filter(is_ours) {
        builder.parameter(Place::Parameter(parameter), parameter.name, Some(parameter));
    }
    if !builder.slots.iter().any(Slot::is_condition) {
        builder.parameter(
            Place::Condition,
            if is_read(operation) { "If-None-Match" } else { "If-Match" },
            None,
        );
    }
    if let Some(media) = wire::media(operation) {
        let typed = typed.iter().filter_map(|route| route.body.as_ref().or(route.form.as_ref()));
        let given = examples(media.at).chain(typed.map(|body| body.as_str().to_owned()));
        builder.add(Place::Body, "", true, media.schema, given.collect(), DEEPEST);
    }
    builder.slots
}

struct Builder<'b, 'd> {
    shapes: &'b Shapes<'d>,
    slots: Vec<Slot<'d>>,
}

impl<'d> Builder<'_, 'd> {
    fn parameter(&mut self, place: Place<'d>, name: &'d str, declared: Option<&'d Parameter<'d>>) {
        let is_required = matches!(place, Place::Path(_)) || declared.is_some_and(|one| one.required);
        let schema = declared.map_or(ANY, |one| one.schema);
        let shape = self.shapes.shape(schema);
        let item = shape.arrays.first().filter(|_| !shape.is_any).map(|list| list.item(0));
        let given = declared.into_iter().flat_map(|one| examples(one.at)).collect();
        let at = self.add(place, name, is_required, item.unwrap_or(schema), given, 0);
        self.slots[at].takes_many = item.is_some();
    }

    /// `given` are examples from what holds it. Below `depth`, a container is sent as one value.
    fn add(
        &mut self,
        place: Place<'d>,
        name: &'d str,
        is_required: bool,
        schema: SchemaId,
        mut given: Vec<String>,
        depth: usize,
    ) -> usize {
        let (shape, at) = (self.shapes.shape(schema), self.slots.len());
        let sampler = Sampler::new(self.shapes, Direction::Request).preferring_examples();
        given.extend(sampler.examples(&shape));
        let form = match form(&shape, place) {
            Form::Object | Form::List if depth == 0 || at >= MOST_SLOTS => Form::Bag,
            form => form,
        };
        let documents: Vec<_> =
            given.iter().filter_map(|json| Document::from_json(json.as_str()).ok()).collect();
        // A contract must not be able to put the environment into a request.
        let fitting = documents
            .iter()
            .map(|it| it.root().to_json())
            .filter(|json| !["{{", "[secret:"].iter().any(|mark| json.as_str().contains(mark)));
        let listed = shape.values.iter().filter(|value| !shape.is_any && !value.text.contains("{{"));
        self.slots.push(Slot {
            place,
            name,
            is_required,
            schema,
            form,
            choices: listed.filter_map(|value| super::json(&value.to_string())).collect(),
            examples: fitting.filter(|json| sampler.fit(schema, json.as_str()) != Fit::No).collect(),
            takes_many: false,
            refers_to: None,
        });

        let parts = |step: &str| {
            let found = documents.iter().filter_map(|document| document.root().child(step));
            found.map(|node| node.to_json().as_str().to_owned()).collect()
        };
        for (variant, object) in
            shape.objects.iter().take(MOST_VARIANTS).enumerate().filter(|_| form == Form::Object)
        {
            for (name, field) in object.sent(Direction::Request).filter(|(name, _)| !name.contains("{{")) {
                if field.is_required() || self.slots.len() < MOST_SLOTS {
                    let place = Place::Field { of: at, variant };
                    self.add(place, name, field.is_required(), field.schema, parts(name), depth - 1);
                }
            }
        }
        for list in shape.arrays.first().into_iter().filter(|_| form == Form::List) {
            for index in 0..ITEMS.min(usize::try_from(list.size.most).unwrap_or(ITEMS)) {
                let is_required = index == 0 || (index as u64) < list.size.least;
                self.add(Place::Item { of: at }, name, is_required, list.item(index), parts("0"), depth - 1);
            }
        }
        at
    }
}

fn form(shape: &Shape<'_>, place: Place<'_>) -> Form {
    let has_fields = shape.objects.iter().any(|object| object.sent(Direction::Request).next().is_some());
    let first_listed = shape.values.first().map(|value| value.kind);
    match shape.numbers.first() {
        _ if has_fields => Form::Object,
        _ if shape.is_any && matches!(place, Place::Body) => Form::Bag,
        _ if shape.is_any => Form::Text,
        Some(range) if range.only_integers() => Form::Integer,
        Some(_) => Form::Number,
        None if !shape.strings.is_empty() => Form::Text,
        None if first_listed == Some(Kind::Boolean) => Form::Flag,
        None if first_listed == Some(Kind::Number) => Form::Integer,
        None if !shape.arrays.is_empty() => Form::List,
        None if !shape.objects.is_empty() => Form::Bag,
        None => Form::Text,
    }
}
