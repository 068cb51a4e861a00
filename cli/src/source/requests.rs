//! The requests that a test sends.

use std::collections::HashSet;

use samediff_core::document::Json;
use samediff_core::observation::source::TestRequest;
use serde_json::{Map, Value};

use super::languages::Language;
use super::syntax::{Kind, Node, Values};
use super::words::{self, is_among};
use super::{paths, routes};

/// Of one body. Variables that hold each other would make it grow without end.
const MOST_VALUES: usize = 500;
const BODIES: &str = "json data body payload form params send content sendjson bodyvalue";
const QUERIES: &str = "query query_string query_params qs searchparams";
/// Options of a client, which are no members of a body.
const SETTINGS: &str = "headers method status as format content_type auth xhr env";

pub fn read(root: &Node<'_>, language: &Language) -> Vec<TestRequest> {
    let mut reader = Reader { language, values: Values::default(), requests: Vec::new() };
    reader.visit(root, &mut Vec::new());

    let mut seen = HashSet::new();
    reader.requests.retain(|it| {
        seen.insert((it.method.clone(), it.path.clone(), it.body.as_ref().map(|it| it.as_str().to_owned())))
    });
    reader.requests
}

struct Reader<'n> {
    language: &'n Language,
    values: Values<'n>,
    requests: Vec<TestRequest>,
}

impl<'n> Reader<'n> {
    /// `chain` has the calls that are made on the node's result, the last one first.
    fn visit(&mut self, node: &'n Node<'n>, chain: &mut Vec<&'n Node<'n>>) {
        if node.kind == Kind::Call {
            self.requests.extend(self.request(node, chain));
        }
        match node.receiver().filter(|_| node.kind == Kind::Call) {
            Some(receiver) => {
                chain.push(node);
                self.visit(receiver, chain);
                node.arguments().iter().for_each(|it| self.visit(it, &mut Vec::new()));
            }
            None => node.children.iter().for_each(|it| self.visit(it, &mut Vec::new())),
        }
        self.values.note(node);
    }

    fn request(&self, call: &'n Node<'n>, chain: &[&'n Node<'n>]) -> Option<TestRequest> {
        let arguments = call.arguments();
        // A test may declare routes of its own, and `describe("GET /a", …)` sends nothing.
        if arguments.iter().any(Node::is_function) {
            return None;
        }
        let is_plain_get = is_among(call.name(), "fetch request inject visit urlopen");
        let method = routes::methods(call).into_iter().next().or(is_plain_get.then(|| "GET".to_owned()))?;
        let mut places =
            arguments.iter().enumerate().chain(call.option("url path uri").map(|it| (arguments.len(), it)));
        let (at, mut path) = places.find_map(|(at, it)| Some((at, path(&self.values.template(it)?)?)))?;

        let has_body = !matches!(method.as_str(), "GET" | "HEAD");
        let (mut body, mut query, mut fields) = (None, Map::new(), Map::new());
        let mut is_form = self.language.posts_forms && !call.source.to_lowercase().contains("json");
        let given =
            arguments.iter().skip(at + 1).filter(|it| it.kind != Kind::Pair).find_map(|it| self.json(it));
        let is_options = |it: &Value| {
            it.as_object().is_some_and(|it| {
                it.keys().all(|it| [BODIES, QUERIES, SETTINGS].iter().any(|list| is_among(it, list)))
            })
        };
        let given = given.filter(|it| !is_options(it) && (it.is_object() || it.is_array()));

        let chained = chain.iter().rev().filter_map(|it| Some((it.name(), it.arguments().first()?)));
        let options = Vec::from_iter(call.options().filter(|_| given.is_none()).chain(chained));
        for (name, value) in options {
            let is_query = is_among(name, QUERIES) || (is_among(name, "params data") && !has_body);
            match self.json(value) {
                Some(Value::Object(members)) if is_query => query.extend(members),
                Some(json @ (Value::Object(_) | Value::Array(_))) if is_among(name, BODIES) => {
                    is_form |= name == "form";
                    body = Some(json);
                }
                Some(Value::String(text)) if name == "type" => is_form |= text.contains("form"),
                _ => {}
            }
        }
        for link in chain.iter().rev().filter(|it| is_among(it.name(), "param queryparam formparam field")) {
            if let [key, value] = link.arguments() {
                fields.extend(key.text().map(str::to_owned).zip(self.json(value)));
            }
        }

        match given {
            Some(Value::Object(members)) if !has_body => query.extend(members),
            given => body = body.or(given),
        }
        if has_body && body.is_none() && !fields.is_empty() {
            (body, is_form) = (Some(Value::Object(fields)), true);
        } else {
            query.extend(fields);
        }
        for (key, value) in query {
            let value = value.as_str().map_or(value.to_string(), str::to_owned);
            let pair =
                url::form_urlencoded::Serializer::new(String::new()).append_pair(&key, &value).finish();
            path = format!("{path}{}{pair}", if path.contains('?') { '&' } else { '?' });
        }
        let body = body.filter(|_| has_body).map(|it| Json::of(&it));
        Some(TestRequest { method, path, is_form: is_form && body.is_some(), body })
    }

    fn json(&self, node: &'n Node<'n>) -> Option<Value> {
        let mut left = MOST_VALUES;
        match self.literal(node, &mut left)? {
            Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
                serde_json::from_str(&text).ok()
            }
            value => Some(value),
        }
    }

    fn literal(&self, node: &'n Node<'n>, left: &mut usize) -> Option<Value> {
        *left = left.checked_sub(1)?;
        let node = self.values.resolve(node);
        match &node.kind {
            Kind::Text(text) | Kind::Regex(text) => Some(text.as_str().into()),
            Kind::Number(number) => serde_json::from_str(number).ok(),
            Kind::List => Some(node.children.iter().filter_map(|it| self.literal(it, left)).collect()),
            Kind::Object => {
                let mut members = Map::new();
                for part in &node.children {
                    let key =
                        part.children.first().filter(|_| part.kind == Kind::Pair).unwrap_or(part).word();
                    let value = self.literal(part.value().unwrap_or(part), left).filter(|_| !key.is_empty());
                    members.extend(value.map(|value| (key.to_owned(), value)));
                }
                Some(Value::Object(members))
            }
            Kind::Call if is_among(node.name(), words::ENCODERS) => {
                self.literal(node.arguments().first().or(node.receiver())?, left)
            }
            _ if is_among(node.source, "true false") => Some(is_among(node.source, "true").into()),
            _ if is_among(node.source, "null none nil") => Some(Value::Null),
            // Go's `map[string]any{…}` and `[]byte(…)`.
            Kind::Other => {
                let last = node.children.last();
                self.literal(
                    last.filter(|it| it.kind == Kind::Object || node.source.starts_with("[]byte"))?,
                    left,
                )
            }
            _ => None,
        }
    }
}

fn path(template: &str) -> Option<String> {
    let text = paths::without_origin(template);
    if !text.starts_with('/') || !paths::is_absolute(text) || text.contains('\n') {
        return None;
    }
    let text = ["%s", "%d", "%v", "{}"].iter().fold(text.to_owned(), |text, it| text.replace(it, "{id}"));
    Some(paths::finish(&text))
}
