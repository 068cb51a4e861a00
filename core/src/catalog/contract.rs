//! Operations from an OpenAPI contract, with the types, bounds and examples of their inputs.

use std::sync::Arc;

use fastrand::Rng;

use super::domain::{Domain, Field, Form};
use super::kinds::segment_noun;
use super::{Catalog, Operation, Origin, Parameter};
use crate::contract::model::{self, Contract, Direction, Trigger, is_json};
use crate::contract::schema::{Bound, Fit, ObjectShape, Sampler, SchemaId, Shape, Shapes};
use crate::contract::source::Spot;
use crate::document::{Document, Json, Kind, pointer_steps};
use crate::nouns::{has_word, noun, words};
use crate::plan::contract::{examples, is_stream};
use crate::plan::location::{Location, Media};
use crate::plan::wire::{self, Encoding};

const DEEPEST: usize = 4;
/// Past so many in one operation, optional fields are left out.
const MOST_FIELDS: usize = 300;
const SAMPLES: usize = 12;

/// Adds the operations that the catalog lacks. `is_new` says that they are head's.
pub(crate) fn add<'d>(catalog: &mut Catalog, contract: &'d Contract<'d>, has_base_path: bool, is_new: bool) {
    let shapes = Shapes::new(&contract.terms);
    let mut added = Vec::new();
    for declared in contract.operations.iter().filter(|it| it.trigger == Trigger::Client) {
        let base = if has_base_path { declared.servers.base_paths[0].as_str() } else { "" };
        let path = format!("{base}{}", wire::path(declared));
        if is_new && catalog.get(&declared.method, path.split('?').next().unwrap_or_default()).is_some() {
            continue;
        }
        let operation = Operation { is_new, ..operation(declared, &path, &shapes) };
        added.push((catalog.add(operation), declared));
        catalog.linker.linked_fields.extend(links(declared));
    }

    for (id, declared) in added {
        let is_known = |kind: &String| catalog.linker.knows(kind);
        if let Some(kind) = other_kinds(declared, &shapes).into_iter().find(is_known)
            && !is_known(&catalog[id].kind)
        {
            catalog[id].kind = kind;
        }
    }
}

fn operation<'d>(declared: &'d model::Operation<'d>, path: &str, shapes: &Shapes<'d>) -> Operation {
    let (path, fixed_query) = path.split_once('?').unwrap_or((path, ""));
    let mut operation = Operation::guess(&declared.method, path, Origin::Contract);
    operation.name.clone_from(&declared.name);
    operation.left_out = is_stream(declared).then(|| "it streams, and never ends".to_owned());
    let has_list = reply_shapes(declared, shapes).iter().any(|it| !it.is_any && !it.arrays.is_empty());
    operation.is_list |= operation.is_read && operation.own_parameter().is_none() && has_list;

    for pair in fixed_query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let domain = Domain { choices: vec![Json::of(value)], ..Domain::default() }.into();
        let field = Field { name: name.to_owned(), is_required: true, domain };
        operation.parameters.push(Parameter { location: Location::Query, field });
    }
    let mut reader = Reader { shapes, fields: 0 };
    for parameter in &declared.parameters {
        let location = Location::named(parameter.location);
        if location == Location::Header && super::is_own_header(parameter.name) {
            continue;
        }
        let domain = reader.domain(parameter.schema, examples(parameter.at).collect(), DEEPEST);
        let is_required = parameter.required || location == Location::Path;
        let field = Field { name: parameter.name.to_owned(), is_required, domain };
        match operation
            .parameters
            .iter_mut()
            .find(|it| it.location == location && it.field.name == field.name)
        {
            Some(known) => known.field = field,
            None if location == Location::Path => {}
            None => operation.parameters.push(Parameter { location, field }),
        }
    }
    operation.encoding = Encoding::of(declared, shapes).into();
    if let Some(media) = wire::body_of(declared) {
        let mut domain = reader.domain(media.schema, examples(media.at).collect(), DEEPEST);
        operation.media = wire::media_of(media, shapes);
        offer_files(Arc::make_mut(&mut domain), &operation);
        let field = Field { name: String::new(), is_required: true, domain };
        operation.parameters.push(Parameter { location: Location::Body, field });
    } else if declared.at.get("requestBody").is_some() && !operation.is_read {
        let field = Field { name: String::new(), is_required: true, domain: Arc::default() };
        operation.parameters.push(Parameter { location: Location::Body, field });
    }
    operation
}

/// Makes the names of sample files the values of a body that is a file, or of its parts that are.
fn offer_files(body: &mut Domain, operation: &Operation) {
    let as_file = |domain: &mut Domain, name: &str, accepted: &str| {
        let names = wire::files::names(name, accepted);
        let examples = names.clone();
        *domain = Domain { format: "binary".to_owned(), samples: names, examples, ..Domain::of(Form::Text) };
    };
    let encoding = &operation.encoding;
    match (&mut body.form, &operation.media) {
        (Form::Object(fields), Media::Multipart) => {
            for field in fields.iter_mut().filter(|it| encoding.files.contains(&it.name)) {
                let accepted = encoding.part_types.get(&field.name).map_or("", String::as_str);
                let domain = Arc::make_mut(&mut field.domain);
                match &mut domain.form {
                    Form::List(item) => as_file(Arc::make_mut(item), &field.name, accepted),
                    _ => as_file(domain, &field.name, accepted),
                }
            }
        }
        (Form::Union(branches), Media::Multipart) => {
            branches.iter_mut().for_each(|branch| offer_files(Arc::make_mut(branch), operation));
        }
        (Form::Text | Form::Any, Media::Named(name))
            if name.starts_with("image/") || name.ends_with("/pdf") =>
        {
            as_file(body, "", name);
        }
        _ => {}
    }
}

struct Reader<'r, 'd> {
    shapes: &'r Shapes<'d>,
    fields: usize,
}

impl<'d> Reader<'_, 'd> {
    /// `given` are examples from what holds it.
    fn domain(&mut self, schema: SchemaId, mut given: Vec<String>, depth: usize) -> Arc<Domain> {
        let shape = self.shapes.shape(schema);
        let sampler = Sampler::new(self.shapes, Direction::Request);
        given.extend(Sampler::new(self.shapes, Direction::Request).preferring_examples().examples(&shape));
        let documents =
            Vec::from_iter(given.iter().filter_map(|json| Document::from_json(json.as_str()).ok()));
        let fits = |json: &Json| sampler.fit(schema, json.as_str()) != Fit::No;
        let listed = shape.values.iter().filter(|it| !shape.is_any && it.kind != Kind::Null);

        let mut domain = Domain {
            form: self.form(&shape, &documents, depth),
            // A contract must not be able to put the environment into a request.
            choices: listed
                .filter(|it| !it.text.contains("{{"))
                .filter_map(|it| Json::parse(&it.to_string()))
                .collect(),
            examples: documents.iter().map(|it| it.root().to_json()).filter(fits).collect(),
            format: shape.strings.iter().find_map(|it| it.formats.first()).map_or("", |it| it).to_owned(),
            is_nullable: !shape.is_any && fits(&Json::of(&())),
            ..Domain::default()
        };
        (domain.least, domain.most) = bounds(&shape, &domain.form);

        let usual = match (&domain.form, domain.format.as_str()) {
            (Form::Text, "") if domain.most.is_some_and(|most| most < 10.0) => Some(Json::of("a12345")),
            (Form::Text, "") => Some(Json::of(&format!(
                "{}12345",
                "aloe".repeat((domain.least.unwrap_or(1.0) as usize).div_ceil(4).clamp(1, 64))
            ))),
            (Form::Text, "email") => Some(Json::of("amber12@example.com")),
            (Form::Text, "date" | "date-time" | "time" | "uuid" | "uri" | "password" | "binary") => None,
            (Form::Text, _) => Some(Json::of(&())),
            (Form::Integer | Form::Number, _) => {
                Json::parse(&(domain.least.unwrap_or(0.0).max(1.0) + 1.0).to_string())
            }
            (Form::Object(_) | Form::List(_), _) if depth == 0 => Some(Json::of(&0)),
            _ => None,
        };
        if domain.choices.is_empty() && usual.is_some_and(|usual| !fits(&usual)) {
            let models =
                domain.examples.iter().cloned().chain(sampler.any(schema).and_then(|it| Json::parse(&it)));
            domain.samples = like(&Vec::from_iter(models)).into_iter().filter(fits).collect();
        }
        domain.into()
    }

    fn form(&mut self, shape: &Shape<'d>, examples: &[Document<'_>], depth: usize) -> Form {
        let has_fields = |it: &&std::rc::Rc<ObjectShape<'d>>| it.sent(Direction::Request).next().is_some();
        let objects = Vec::from_iter(shape.objects.iter().filter(has_fields).filter(|_| depth > 0));
        let first_listed = shape.values.iter().map(|value| value.kind).find(|kind| *kind != Kind::Null);
        match (&objects[..], shape.numbers.first(), shape.arrays.first()) {
            ([only], ..) => self.object(only, examples, depth),
            ([_, ..], ..) => {
                Form::Union(objects.iter().map(|it| Domain::of(self.object(it, &[], depth)).into()).collect())
            }
            _ if shape.is_any => Form::Any,
            (_, Some(range), _) if range.only_integers() => Form::Integer,
            (_, Some(_), _) => Form::Number,
            _ if !shape.strings.is_empty() => Form::Text,
            _ if first_listed == Some(Kind::Boolean) => Form::Flag,
            _ if first_listed == Some(Kind::Number) => Form::Integer,
            (.., Some(_)) if depth == 0 => Form::List(Arc::default()),
            (.., Some(list)) => Form::List(self.domain(list.item(0), parts(examples, "0"), depth - 1)),
            _ if !shape.objects.is_empty() => self.map(shape.objects[0].rest, depth),
            _ => Form::Text,
        }
    }

    /// An object whose members have any names.
    fn map(&mut self, member: SchemaId, depth: usize) -> Form {
        let is_typed = depth > 0
            && Sampler::new(self.shapes, Direction::Request).any(member).is_some()
            && !self.shapes.shape(member).is_any;
        let field = is_typed.then(|| Field {
            name: "label".to_owned(),
            is_required: true,
            domain: self.domain(member, Vec::new(), depth - 1),
        });
        Form::Object(Vec::from_iter(field))
    }

    fn object(&mut self, object: &ObjectShape<'d>, examples: &[Document<'_>], depth: usize) -> Form {
        let mut fields = Vec::new();
        for (name, field) in object.sent(Direction::Request) {
            self.fields += 1;
            if field.is_required() || self.fields < MOST_FIELDS {
                let depth = if self.fields < 4 * MOST_FIELDS { depth - 1 } else { 0 };
                let domain = self.domain(field.schema, parts(examples, name), depth);
                fields.push(Field { name: name.to_owned(), is_required: field.is_required(), domain });
            }
        }
        Form::Object(fields)
    }
}

fn parts(examples: &[Document<'_>], step: &str) -> Vec<String> {
    examples
        .iter()
        .filter_map(|it| it.root().child(step))
        .map(|it| it.to_json().as_str().to_owned())
        .collect()
}

fn bounds(shape: &Shape<'_>, form: &Form) -> (Option<f64>, Option<f64>) {
    let number = |bound: &Option<Bound<'_>>| bound.as_ref()?.value.to_string().parse().ok();
    let size = match form {
        Form::Integer | Form::Number => {
            return shape
                .numbers
                .first()
                .map_or((None, None), |it| (number(&it.minimum), number(&it.maximum)));
        }
        Form::Text => shape.strings.first().map(|it| it.length),
        Form::List(_) => shape.arrays.first().map(|it| it.size),
        _ => None,
    };
    let stated = |bound: u64| (bound > 0 && bound < u64::MAX).then_some(bound as f64);
    size.map_or((None, None), |size| (stated(size.least), stated(size.most)))
}

/// The models, and texts with other digits and letters in their second half, where a pattern least often fixes them.
fn like(models: &[Json]) -> Vec<Json> {
    let (mut rng, mut all) = (Rng::with_seed(0), models.to_vec());
    for model in models.iter().filter(|it| it.as_str().starts_with('"')).cycle().take(SAMPLES * SAMPLES) {
        let text = model.to_text();
        let other = |(at, c): (usize, char)| match c {
            _ if 2 * (at + 1) <= text.len() => c,
            '0'..='9' => rng.digit(10),
            'a'..='f' => rng.char('a'..='f'),
            'g'..='z' => rng.lowercase(),
            'A'..='Z' => rng.uppercase(),
            _ => c,
        };
        all.push(Json::of(&String::from_iter(text.chars().enumerate().map(other))));
    }
    all
}

/// The shape of a success, and those of what it wraps.
fn reply_shapes<'d>(operation: &model::Operation<'d>, shapes: &Shapes<'d>) -> Vec<std::rc::Rc<Shape<'d>>> {
    let successes = operation.responses.iter().filter(|response| response.status.starts_with('2'));
    let media = successes.flat_map(|response| &response.content).find(|media| is_json(&media.essence()));
    let mut found = Vec::from_iter(media.map(|media| shapes.shape(media.schema)));
    let is_wrapper = |name: &str| has_word(name, &["data", "item", "result", "content", "record"]);
    while let Some(shape) = found.last().filter(|shape| !shape.is_any && found.len() < DEEPEST) {
        let wrapped = shape.objects.first().and_then(|object| {
            object.sent(Direction::Response).find(|(name, _)| is_wrapper(name)).map(|(_, field)| field.schema)
        });
        let Some(inner) = wrapped.or(shape.arrays.first().map(|list| list.item(0))) else { break };
        found.push(shapes.shape(inner));
    }
    found
}

/// What else a reply may be about: the name of its schema, or the collection of `/books/search`.
fn other_kinds<'d>(operation: &model::Operation<'d>, shapes: &Shapes<'d>) -> Vec<String> {
    let replies = reply_shapes(operation, shapes);
    let names = replies.iter().filter_map(|shape| shape.objects.first()?.name(shapes));
    let names = names.flat_map(|name| std::iter::once(noun(name)).chain(words(name).into_iter().take(1)));
    let before_last =
        operation.path.trim_end_matches('/').rsplit('/').nth(1).filter(|it| !it.starts_with('{'));
    names.chain(before_last.map(segment_noun)).collect()
}

/// `petId: $response.body#/tag` gives `petId` and `tag`.
fn links(operation: &model::Operation<'_>) -> Vec<(String, String)> {
    let all = operation.responses.iter().flat_map(|it| it.at.map("links").chain(it.at.map("x-links")));
    let mut found = Vec::new();
    for link in all.filter_map(|(_, link)| followed(link)) {
        for (parameter, value) in link.map("parameters").chain(link.map("requestBody")) {
            let expression = value.node.text().trim().trim_start_matches('{').trim_end_matches('}');
            let in_body = expression.strip_prefix("$response.body#").and_then(|it| pointer_steps(it).last());
            let in_header = expression.strip_prefix("$response.header.").map(Into::into);
            let located = |place| parameter.strip_prefix(place);
            let name = ["path.", "query.", "header.", "cookie."].into_iter().find_map(located);
            if let Some(field) = in_body.or(in_header) {
                found.push((name.unwrap_or(parameter).to_owned(), field.into_owned()));
            }
        }
    }
    found
}

/// What a chain of `$ref`s within one file leads to.
fn followed(mut at: Spot<'_>) -> Option<Spot<'_>> {
    for _ in 0..DEEPEST {
        let Some(reference) = at.text("$ref") else { return Some(at) };
        at = pointer_steps(reference.strip_prefix('#')?)
            .try_fold(Spot::root(at.file), |at, it| at.get(&it))?;
    }
    None
}
