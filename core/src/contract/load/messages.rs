//! Parameters, bodies and responses as OpenAPI 3 writes them.

use super::Loader;
use super::swagger::collection_style;
use crate::contract::model::{Body, Encoding, Media, Parameter, Response, Style, Version};
use crate::contract::schema::{ANY, Keyword, TermId};
use crate::contract::source::Spot;
use crate::document::Kind;

impl<'d> Loader<'d> {
    pub(super) fn parameters(&mut self, declared: &[Spot<'d>]) -> Vec<Parameter<'d>> {
        let named = declared.iter().filter_map(|at| Some((*at, at.text("name")?, at.text("in")?)));
        let outside_body = named.filter(|(_, _, location)| !matches!(*location, "body" | "formData"));
        outside_body.map(|(at, name, location)| self.parameter(at, name, location)).collect()
    }

    fn parameter(&mut self, at: Spot<'d>, name: &'d str, written_location: &'d str) -> Parameter<'d> {
        let known = ["path", "query", "header", "cookie"]
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(written_location));
        let location = known.unwrap_or(written_location);
        let (schema, style) = match (self.content(at).into_iter().next(), at.get("schema")) {
            (Some(media), _) => (media.schema, Style::Content(media.name)),
            // Swagger puts the schema's keywords on the parameter itself.
            (None, None) if self.version == Version::Swagger => {
                (self.shared_schema(at), collection_style(at, location))
            }
            (None, None) if at.get("type").is_some() => (self.shared_schema(at), style(at, location)),
            (None, schema) => (schema.map_or(ANY, |schema| self.shared_schema(schema)), style(at, location)),
        };
        Parameter {
            at,
            name,
            within: None,
            location,
            required: location == "path" || at.flag("required") == Some(true),
            schema,
            style,
        }
    }

    fn headers(&mut self, owner: Spot<'d>) -> Vec<Parameter<'d>> {
        let headers = owner.map("headers").filter(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
        let read = |(name, at)| {
            let at = self.follow(at)?;
            Some(self.parameter(at, name, "header"))
        };
        headers.filter_map(read).collect()
    }

    pub(super) fn request_body(&mut self, operation: Spot<'d>) -> Option<Body<'d>> {
        let at = self.follow(operation.get("requestBody")?)?;
        Some(Body { at, required: at.flag("required") == Some(true), content: self.content(at) })
    }

    fn content(&mut self, owner: Spot<'d>) -> Vec<Media<'d>> {
        let read = |(name, at)| {
            let at = self.follow(at)?;
            Some(Media {
                encodings: at.map("encoding").map(|(field, at)| self.encoding(field, at)).collect(),
                prefix_encodings: at.list("prefixEncoding").map(|at| self.encoding("[]", at)).collect(),
                item_encoding: at.get("itemEncoding").map(|at| self.encoding("[]", at).into()),
                ..Media::new(at, name, self.media_schema(at))
            })
        };
        last_of_each(owner.map("content").filter_map(read).collect(), |media| media.name)
    }

    fn encoding(&mut self, field: &'d str, at: Spot<'d>) -> Encoding<'d> {
        Encoding {
            at,
            field,
            style: style(at, "query"),
            content_types: at.text("contentType"),
            headers: self.headers(at),
        }
    }

    /// In 3.2 a stream of items stands for an array of them.
    fn media_schema(&mut self, media: Spot<'d>) -> TermId {
        let whole = media.get("schema").map_or(ANY, |schema| self.shared_schema(schema));
        let Some(item) = media.get("itemSchema") else { return whole };
        let items = Keyword::Items { prefix: Vec::new(), rest: self.shared_schema(item), states_rest: true };
        let array = Keyword::Types(crate::contract::schema::Types::of(Kind::Array));
        self.implied_term(item, vec![array, items, Keyword::AllOf(vec![whole])])
    }

    pub(super) fn responses(&mut self, operation: Spot<'d>) -> Vec<Response<'d>> {
        let listed = operation.get("responses").and_then(|responses| self.follow(responses));
        let listed =
            listed.into_iter().flat_map(Spot::entries).filter(|(status, _)| !status.starts_with("x-"));
        let read = |(status, written): (&str, Spot<'d>)| {
            let before = self.problems.len();
            // Only a description is a slip whose meaning is clear.
            let at = if written.node.kind() == Kind::String {
                written
            } else {
                self.follow(written).unwrap_or(written)
            };
            let content = if at.get("schema").is_some() {
                self.swagger_content(operation, "produces", at)
            } else {
                self.content(at)
            };
            let status = if status.eq_ignore_ascii_case("default") {
                "default".to_owned()
            } else {
                status.trim().to_ascii_uppercase()
            };
            let headers = self.headers(at);
            Response {
                listed_at: written,
                at,
                status,
                content,
                headers,
                incomplete: self.problems.len() > before,
            }
        };
        last_of_each(listed.map(read).collect(), |response| response.status.clone())
    }
}

fn style<'d>(at: Spot<'d>, location: &str) -> Style<'d> {
    let name =
        at.text("style").unwrap_or(if matches!(location, "query" | "cookie") { "form" } else { "simple" });
    Style::Named { name, explode: at.flag("explode").unwrap_or(matches!(name, "form" | "cookie")) }
}

/// Of repeated keys the last counts, as in most parsers.
fn last_of_each<T, K: Ord>(mut all: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    if all.is_sorted_by(|one, next| key(one) < key(next)) {
        return all;
    }
    let mut seen = std::collections::BTreeSet::new();
    all.reverse();
    all.retain(|one| seen.insert(key(one)));
    all.reverse();
    all
}
