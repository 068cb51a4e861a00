//! How a contract says that a value is written into a request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::config::Route;
use crate::contract::model::{Encoding, MULTIPART, Media, Operation, Parameter, Style, URL_ENCODED, is_json};
use crate::contract::schema::Shapes;
use crate::document::{Json, Kind, Node};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const BOUNDARY: &str = "samediff-boundary";

pub(crate) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// An operation's path as it is sent. A fragment only keeps two entries of one path apart.
pub(crate) fn path<'d>(operation: &Operation<'d>) -> &'d str {
    operation.path.split('#').next().unwrap_or_default()
}

/// The form of an operation's body that is easiest to make up.
pub(crate) fn media<'o, 'd>(operation: &'o Operation<'d>) -> Option<&'o Media<'d>> {
    let body =
        operation.body.as_ref().filter(|body| body.required || !super::contract::is_read(operation))?;
    body.content.iter().min_by_key(|media| (!is_json(&media.essence()), media.essence() != URL_ENCODED))
}

/// A request without its path, as its parameters are added.
#[derive(Default)]
pub(crate) struct Draft {
    pub route: Route,
    query: Vec<String>,
    cookies: Vec<String>,
}

impl Draft {
    /// `pieces` are as [`pieces`] gives them.
    pub fn place(&mut self, location: &str, name: &str, pieces: Vec<String>) {
        match location {
            "header" => drop(self.route.headers.insert(name.to_owned(), pieces.join(""))),
            "cookie" => self.cookies.extend(pieces),
            _ => self.query.extend(pieces),
        }
    }

    pub fn finish(self, method: &str, mut path: String) -> Route {
        let Self { mut route, query, cookies } = self;
        if !query.is_empty() {
            path = format!("{path}{}{}", if path.contains('?') { '&' } else { '?' }, query.join("&"));
        }
        route.headers.extend((!cookies.is_empty()).then(|| ("Cookie".to_owned(), cookies.join("; "))));
        Route { method: method.to_owned(), path, ..route }
    }

    /// Fails for an object or a list in a media type that has no known way to write one.
    pub fn set_body<'d>(
        &mut self,
        media: &Media<'d>,
        value: Node<'_>,
        shapes: &Shapes<'d>,
    ) -> Result<(), String> {
        let essence = media.essence().into_owned();
        let (body, content_type) = match (essence.as_str(), value.kind()) {
            (URL_ENCODED, Kind::Object) => {
                self.route.form = Some(form(media, value));
                return Ok(());
            }
            ("application/json" | "*/*", Kind::Object | Kind::Array) => {
                self.route.body = Some(value.to_json());
                return Ok(());
            }
            (MULTIPART, Kind::Object) => {
                (Json::of(&multipart(media, value, shapes)), format!("{MULTIPART}; boundary={BOUNDARY}"))
            }
            (_, Kind::Object | Kind::Array) if is_json(&essence) => {
                (value.to_json(), essence.replace("*+", ""))
            }
            _ if is_json(&essence) => (Json::of(value.to_json().as_str()), essence.replace("*+", "")),
            (_, Kind::Object | Kind::Array) if !shapes.shape(media.schema).is_any => {
                return Err(format!("a body in {essence} cannot be made up"));
            }
            _ if essence.contains('*') => (Json::of(&text(value)), "application/octet-stream".to_owned()),
            _ => (Json::of(&text(value)), essence),
        };
        self.route.body = Some(body);
        self.route.headers.insert("Content-Type".to_owned(), content_type);
        Ok(())
    }
}

/// A parameter's value in its style: for a query or cookie its `name=value` pairs, else one piece.
pub(crate) fn pieces(parameter: &Parameter<'_>, value: Node<'_>) -> Vec<String> {
    let encoded =
        |text: &str| if parameter.location == "header" { text.to_owned() } else { percent_encoded(text) };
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
        Kind::Object => {
            members.map(|(key, member)| format!("{key}{}{member}", if explode { '=' } else { ',' })).collect()
        }
        Kind::Array => value.items().map(|item| encoded(&text(item))).collect(),
        _ => vec![encoded(value.text())],
    };
    match style {
        "label" => vec![format!(".{}", parts.join(if explode { "." } else { "," }))],
        "matrix" if explode && value.kind() == Kind::Object => vec![format!(";{}", parts.join(";"))],
        "matrix" if explode => vec![parts.iter().map(|part| format!(";{name}={part}")).collect()],
        "matrix" => vec![format!(";{name}={}", parts.join(","))],
        _ if is_named && explode => parts.iter().map(|part| format!("{name}={part}")).collect(),
        _ => {
            // An escaped comma would be a part of an item.
            let joined = parts.join(&match separator(style) {
                "," => ",".to_owned(),
                other => encoded(other),
            });
            vec![if is_named { format!("{name}={joined}") } else { joined }]
        }
    }
}

/// What stands between the items of a list that is sent as one value.
fn separator(style: &str) -> &'static str {
    match style {
        "spaceDelimited" => " ",
        "pipeDelimited" => "|",
        "tsv" => "\t",
        _ => ",",
    }
}

/// A field's style, where the contract states one. Swagger's parameters always do, by default if not in words.
fn stated_style<'d>(media: &Media<'d>, field: &str) -> Option<Style<'d>> {
    let is_stated = |it: &&Encoding<'_>| {
        it.field == field
            && ["style", "explode", "collectionFormat", "in"].iter().any(|key| it.at.get(key).is_some())
    };
    media.encodings.iter().find(is_stated).map(|encoding| encoding.style)
}

/// The fields of a form, of which a list is sent once for each item. A stated `style` spells them otherwise.
fn form(media: &Media<'_>, fields: Node<'_>) -> Json {
    let mut spelled = Vec::new();
    for (name, value) in fields.entries() {
        let members = value.entries().map(|(key, member)| (key.to_owned(), member.to_json()));
        match (stated_style(media, name), value.kind()) {
            (Some(Style::Named { name: "deepObject", .. }), Kind::Object) => {
                spelled.extend(members.map(|(key, member)| (format!("{name}[{key}]"), member)));
            }
            (Some(Style::Named { explode: true, .. }), Kind::Object) => spelled.extend(members),
            (Some(Style::Named { name: style, explode: false }), Kind::Object | Kind::Array) => {
                let pairs = value.entries().flat_map(|(key, member)| [key.to_owned(), text(member)]);
                spelled.push((
                    name.to_owned(),
                    Json::of(&Vec::from_iter(value.items().map(text).chain(pairs)).join(separator(style))),
                ));
            }
            _ => spelled.push((name.to_owned(), value.to_json())),
        }
    }
    let members =
        spelled.iter().map(|(name, value)| format!("{}:{}", Json::of(name).as_str(), value.as_str()));
    serde_json::from_str(&format!("{{{}}}", Vec::from_iter(members).join(",")))
        .unwrap_or_else(|_| fields.to_json())
}

fn multipart<'d>(media: &Media<'d>, fields: Node<'_>, shapes: &Shapes<'d>) -> String {
    let shape = shapes.shape(media.schema);
    let is_file = |name: &str| {
        let mut declared = shape.objects.iter().filter_map(|object| object.fields.get(name));
        declared.any(|field| {
            shapes.shape(field.schema).strings.iter().any(|rule| rule.formats.contains(&"binary"))
        })
    };
    let mut body = String::new();
    for (name, value) in fields.entries() {
        let items = || Vec::from_iter(value.items().map(text));
        let parts = match (stated_style(media, name), value.kind()) {
            (Some(Style::Named { explode: true, .. }), Kind::Array) => items(),
            (Some(Style::Named { name: style, .. }), Kind::Array) => vec![items().join(separator(style))],
            _ => vec![text(value)],
        };
        let file = if is_file(name) { r#"; filename="sample.txt""# } else { "" };
        let disposition = format!("Content-Disposition: form-data; name={}{file}", Json::of(name).as_str());
        body.extend(parts.iter().map(|part| format!("--{BOUNDARY}\r\n{disposition}\r\n\r\n{part}\r\n")));
    }
    format!("{body}--{BOUNDARY}--\r\n")
}

fn text(value: Node<'_>) -> String {
    value.to_json().to_text().into_owned()
}
