//! Swagger 2.0's bodies, forms and collection formats in the terms of OpenAPI 3.

use super::Loader;
use crate::contract::model::{Body, Encoding, MULTIPART, Media, Style, URL_ENCODED, essence};
use crate::contract::schema::{ANY, Keyword, Members, Property, Types};
use crate::contract::source::Spot;
use crate::document::Kind;

impl<'d> Loader<'d> {
    pub(super) fn swagger_body(&mut self, operation: Spot<'d>, parameters: &[Spot<'d>]) -> Option<Body<'d>> {
        let located = |location| parameters.iter().copied().filter(move |at| at.text("in") == Some(location));
        if let Some(at) = located("body").next() {
            let content = self.swagger_content(operation, "consumes", at);
            return Some(Body { at, required: at.flag("required") == Some(true), content });
        }
        let fields: Vec<_> = located("formData").collect();
        (!fields.is_empty()).then(|| self.form(operation, &fields))
    }

    /// The schema of a body parameter or a response, under each media type in the list `key`.
    pub(super) fn swagger_content(
        &mut self,
        operation: Spot<'d>,
        key: &str,
        owner: Spot<'d>,
    ) -> Vec<Media<'d>> {
        let schema = owner.get("schema").map_or(ANY, |schema| self.shared_schema(schema));
        let mut types = self.media_types(operation, key);
        types.extend(types.is_empty().then_some(("application/json", owner)));
        types.into_iter().map(|(name, at)| Media::new(at, name, schema)).collect()
    }

    fn media_types(&self, operation: Spot<'d>, key: &str) -> Vec<(&'d str, Spot<'d>)> {
        let Some(at) = operation.get(key).or(self.root.get(key)) else { return Vec::new() };
        at.items().map(|name| name.node.text()).chain(at.node.as_str()).map(|name| (name, at)).collect()
    }

    fn form(&mut self, operation: Spot<'d>, fields: &[Spot<'d>]) -> Body<'d> {
        let mut parts = Vec::new();
        let mut encodings = Vec::new();
        for &at in fields {
            let name = at.text("name").unwrap_or_default();
            let property = Property { name, at, term: self.shared_schema(at) };
            let mut keywords = vec![Keyword::Members(Members::of(property))];
            keywords.extend((at.flag("required") == Some(true)).then(|| Keyword::Required(vec![name])));
            parts.push(self.implied_term(at, keywords));
            let style = collection_style(at, "query");
            encodings.push(Encoding { at, field: name, style, content_types: None, headers: Vec::new() });
        }
        let at = operation.at("parameters");
        let schema =
            self.implied_term(at, vec![Keyword::Types(Types::of(Kind::Object)), Keyword::AllOf(parts)]);
        let mut types = self.media_types(operation, "consumes");
        types.retain(|(name, _)| [MULTIPART, URL_ENCODED].contains(&&*essence(name)));
        let has_file = fields.iter().any(|field| field.text("type") == Some("file"));
        types.extend(types.is_empty().then_some((if has_file { MULTIPART } else { URL_ENCODED }, at)));
        let content = types
            .into_iter()
            .map(|(name, at)| Media { encodings: encodings.clone(), ..Media::new(at, name, schema) });
        let required = fields.iter().any(|field| field.flag("required") == Some(true));
        Body { at, required, content: content.collect() }
    }
}

pub(super) fn collection_style<'d>(parameter: Spot<'d>, location: &str) -> Style<'d> {
    let name = match parameter.text("collectionFormat").unwrap_or("csv") {
        "multi" => return Style::FORM,
        "csv" if location == "query" => "form",
        "csv" => "simple",
        "ssv" => "spaceDelimited",
        "pipes" => "pipeDelimited",
        other => other,
    };
    Style::Named { name, explode: false }
}
