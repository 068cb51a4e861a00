//! One operation as a request: its required parameters, its credentials and its body.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::contract::model::{
    Credential, Direction, MULTIPART, Media, Operation, Parameter, Scheme, Style, URL_ENCODED, is_json,
    template_names,
};
use crate::contract::schema::{Fit, Sampler, SchemaId, Shapes};
use crate::contract::source::Spot;
use crate::document::{Document, Json, Kind, Node};
use crate::plan::config::Route;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const BOUNDARY: &str = "samediff-boundary";

/// `variables` name the path parameters that earlier routes supply.
pub(super) fn route<'d>(
    operation: &Operation<'d>,
    variables: &BTreeMap<String, String>,
    shapes: &Shapes<'d>,
) -> Route {
    let mut request = Request { shapes, route: Route::default(), query: Vec::new(), cookies: Vec::new() };
    // A fragment only keeps two entries of one path apart, and is never sent.
    let written = operation.path.split('#').next().unwrap_or_default();
    let mut path = format!("{}{written}", operation.servers.base_paths[0]);
    for name in template_names(&path.clone()) {
        let declared = operation.parameters.iter().find(|one| one.location == "path" && one.name == name);
        let value = match (variables.get(name), declared) {
            (Some(variable), _) => format!("{{{{vars.{variable}}}}}"),
            (None, Some(parameter)) => request.pieces(parameter).join(""),
            (None, None) => "1".to_owned(),
        };
        path = path.replacen(&format!("{{{name}}}"), &value, 1);
    }
    operation.parameters.iter().filter(|one| one.required).for_each(|parameter| request.parameter(parameter));
    let alternatives = operation.security.alternatives.iter();
    alternatives.min_by_key(|all| all.len()).into_iter().flatten().for_each(|one| request.credential(one));
    let body = operation.body.as_ref().filter(|body| body.required || !super::is_read(operation));
    let preference = |media: &&Media<'_>| (!is_json(&media.essence()), media.essence() != URL_ENCODED);
    body.and_then(|body| body.content.iter().min_by_key(preference))
        .into_iter()
        .for_each(|media| request.body(media));

    let Request { mut route, query, cookies, .. } = request;
    if !query.is_empty() {
        path = format!("{path}{}{}", if path.contains('?') { '&' } else { '?' }, query.join("&"));
    }
    route.headers.extend((!cookies.is_empty()).then(|| ("Cookie".to_owned(), cookies.join("; "))));
    let name = (path != operation.path).then(|| operation.name.clone());
    Route { name, method: operation.method.clone(), path, ..route }
}

struct Request<'s, 'd> {
    shapes: &'s Shapes<'d>,
    route: Route,
    query: Vec<String>,
    cookies: Vec<String>,
}

impl<'d> Request<'_, 'd> {
    /// An example that `owner` gives and that fits, else a value from the schema.
    fn value(&mut self, owner: Spot<'d>, schema: SchemaId, what: &str) -> Option<Document<'static>> {
        let sampler = Sampler::new(self.shapes, Direction::Request).preferring_examples();
        let named = owner
            .map("examples")
            .filter_map(|(_, example)| example.get("value").or(example.get("dataValue")));
        let examples = owner.get("example").into_iter().chain(owner.get("x-example")).chain(named);
        let mut examples = examples.map(|example| example.node.to_json().as_str().to_owned());
        let value = examples
            .find(|json| json != "null" && sampler.fit(schema, json) != Fit::No)
            .or_else(|| sampler.any(schema));
        // A contract must not be able to put the environment into a request.
        let value = value.filter(|json| !(json.contains("{{") && json.contains("env.")));
        if value.is_none() {
            self.route.skip = Some(format!("no value was found for {what}; write one, and remove `skip`"));
        }
        Document::from_json(value?).ok()
    }

    /// A parameter's value in its style: for a query or cookie its `name=value` pairs, else one piece.
    fn pieces(&mut self, parameter: &Parameter<'d>) -> Vec<String> {
        let Some(document) = self.value(parameter.at, parameter.schema, parameter.name) else {
            return vec!["1".to_owned()];
        };
        let value = document.root();
        let encoded = |text: &str| {
            if parameter.location == "header" {
                text.to_owned()
            } else {
                utf8_percent_encode(text, RESERVED).to_string()
            }
        };
        let name = encoded(parameter.name);
        let is_named = matches!(parameter.location, "query" | "cookie");
        let Style::Named { name: style, explode } = parameter.style else {
            let json = encoded(value.to_json().as_str());
            return vec![if is_named { format!("{name}={json}") } else { json }];
        };
        let members = value.entries().map(|(key, member)| (encoded(key), encoded(&text(member))));
        let parts: Vec<_> = match value.kind() {
            Kind::Object if style == "deepObject" => {
                return members.map(|(key, member)| format!("{name}%5B{key}%5D={member}")).collect();
            }
            Kind::Object if explode && is_named => {
                return members.map(|(key, member)| format!("{key}={member}")).collect();
            }
            Kind::Object => members
                .map(|(key, member)| format!("{key}{}{member}", if explode { '=' } else { ',' }))
                .collect(),
            Kind::Array => value.items().map(|item| encoded(&text(item))).collect(),
            _ => vec![encoded(value.text())],
        };
        match style {
            "label" => vec![format!(".{}", parts.join(if explode { "." } else { "," }))],
            "matrix" => vec![format!(";{name}={}", parts.join(","))],
            _ if !is_named => vec![parts.join(",")],
            _ if explode => parts.iter().map(|part| format!("{name}={part}")).collect(),
            "spaceDelimited" => vec![format!("{name}={}", parts.join("%20"))],
            "pipeDelimited" => vec![format!("{name}={}", parts.join("%7C"))],
            _ => vec![format!("{name}={}", parts.join(","))],
        }
    }

    fn parameter(&mut self, parameter: &Parameter<'d>) {
        if parameter.location == "header" && parameter.name.eq_ignore_ascii_case("authorization") {
            let whole = self.secret("API_AUTHORIZATION");
            return drop(self.route.headers.insert("Authorization".to_owned(), whole));
        }
        let pieces = if parameter.location == "path" { return } else { self.pieces(parameter) };
        self.place(parameter.location, parameter.name, pieces);
    }

    fn place(&mut self, location: &str, name: &str, pieces: Vec<String>) {
        match location {
            "header" => drop(self.route.headers.insert(name.to_owned(), pieces.join(""))),
            "cookie" => self.cookies.extend(pieces),
            _ => self.query.extend(pieces),
        }
    }

    fn secret(&mut self, variable: &str) -> String {
        self.route.secrets.insert(variable.to_owned());
        format!("{{{{env.{variable}}}}}")
    }

    /// Variables all start with `API_`, so that a contract cannot name one that is meant for something else.
    fn credential(&mut self, credential: &Credential<'_>) {
        let authorization = match &credential.scheme {
            Scheme::ApiKey { location, name } => {
                let label = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let label = label.trim_start_matches("X_").trim_start_matches("API").trim_start_matches('_');
                let secret = self.secret(&format!("API_{}", if label.is_empty() { "KEY" } else { label }));
                let piece = if location == "header" {
                    secret
                } else {
                    format!("{}={secret}", utf8_percent_encode(name, RESERVED))
                };
                self.route.headers.retain(|own, _| location != "header" || !own.eq_ignore_ascii_case(name));
                return self.place(location, name, vec![piece]);
            }
            Scheme::Http(word) if word == "basic" => format!("Basic {}", self.secret("API_BASIC")),
            Scheme::Http(word) if word != "bearer" => self.secret("API_AUTHORIZATION"),
            Scheme::Http(_) | Scheme::Token(_) => format!("Bearer {}", self.secret("API_TOKEN")),
            Scheme::Other(_) => return,
        };
        self.route.headers.insert("Authorization".to_owned(), authorization);
    }

    fn body(&mut self, media: &Media<'d>) {
        let essence = media.essence();
        let is_free = self.shapes.shape(media.schema).is_any && media.at.get("example").is_none();
        let document = if is_free {
            Document::from_json("{}").ok()
        } else {
            self.value(media.at, media.schema, "the body")
        };
        let Some(document) = document else { return };
        let value = document.root();
        let (body, content_type) = match (essence.as_str(), value.kind()) {
            (URL_ENCODED, Kind::Object) => return self.route.form = Some(value.to_json()),
            (MULTIPART, Kind::Object) => {
                (Json::of(&self.multipart(media, value)), format!("{MULTIPART}; boundary={BOUNDARY}"))
            }
            ("application/json" | "*/*", Kind::Object | Kind::Array) => {
                return self.route.body = Some(value.to_json());
            }
            (_, Kind::Object | Kind::Array) if is_json(&essence) => {
                (value.to_json(), essence.replace("*+", ""))
            }
            _ if is_json(&essence) => (Json::of(value.to_json().as_str()), essence.replace("*+", "")),
            (_, Kind::Object | Kind::Array) if !is_free => {
                return self.route.skip =
                    Some(format!("a body in {essence} cannot be made up; write one, and remove `skip`"));
            }
            _ => (
                Json::of(&text(value)),
                if essence.contains('*') { "application/octet-stream".to_owned() } else { essence },
            ),
        };
        self.route.body = Some(body);
        self.route.headers.insert("Content-Type".to_owned(), content_type);
    }

    fn multipart(&self, media: &Media<'d>, fields: Node<'_>) -> String {
        let shape = self.shapes.shape(media.schema);
        let is_file = |name: &str| {
            let mut declared = shape.objects.iter().filter_map(|object| object.fields.get(name));
            declared.any(|field| {
                self.shapes.shape(field.schema).strings.iter().any(|rule| rule.formats.contains(&"binary"))
            })
        };
        let part = |(name, value): (&str, Node<'_>)| {
            let file = if is_file(name) { r#"; filename="sample.txt""# } else { "" };
            let name = Json::of(name);
            format!(
                "--{BOUNDARY}\r\nContent-Disposition: form-data; name={}{file}\r\n\r\n{}\r\n",
                name.as_str(),
                text(value)
            )
        };
        format!("{}--{BOUNDARY}--\r\n", fields.entries().map(part).collect::<String>())
    }
}

fn text(value: Node<'_>) -> String {
    value.to_json().to_text().into_owned()
}
