//! One operation as a request: its required parameters, its credentials and its body.

use std::collections::BTreeMap;

use crate::contract::model::{
    Credential, Direction, Media, Operation, Parameter, Scheme, is_json, template_names,
};
use crate::contract::schema::{Fit, Sampler, SchemaId, Shapes};
use crate::contract::source::Spot;
use crate::plan::config::Route;
use crate::plan::location::Location;
use crate::plan::value::Value;
use crate::plan::wire::{self, Draft, Encoding};

/// `variables` name the path parameters that earlier routes supply.
pub(super) fn route<'d>(
    operation: &Operation<'d>,
    variables: &BTreeMap<String, String>,
    shapes: &Shapes<'d>,
) -> Route {
    let encoding = Encoding::of(operation, shapes);
    let path = format!("{}{}", operation.servers.base_paths[0], wire::path(operation));
    let draft = Draft::new(&operation.method, &path, &encoding, &|link| link.name.clone());
    let mut request = RequestBuilder { shapes, draft };
    for name in template_names(&path) {
        let declared = operation.parameters.iter().find(|one| one.location == "path" && one.name == name);
        match (variables.get(name), declared) {
            (Some(variable), _) => {
                request.draft.place(Location::Path, name, vec![format!("{{{{vars.{variable}}}}}")]);
            }
            (None, Some(parameter)) => request.add(parameter),
            (None, None) => request.draft.add(Location::Path, name, &Value::number(1.0)),
        }
    }
    operation.parameters.iter().filter(|one| one.required).for_each(|parameter| request.parameter(parameter));
    let alternatives = operation.security.alternatives.iter();
    alternatives.min_by_key(|all| all.len()).into_iter().flatten().for_each(|one| request.credential(one));
    if let Some(media) = wire::body_of(operation) {
        request.body(media);
    }

    let route = request.draft.finish();
    Route { name: (route.path != operation.path).then(|| operation.name.clone()), ..route }
}

/// A request that has nothing else.
pub(super) fn with_credentials<'d>(credentials: &[Credential<'d>], shapes: &Shapes<'d>) -> Route {
    let encoding = Encoding::default();
    let mut request =
        RequestBuilder { shapes, draft: Draft::new("GET", "/", &encoding, &|link| link.name.clone()) };
    credentials.iter().for_each(|credential| request.credential(credential));
    request.draft.finish()
}

/// The examples that a parameter or a media type gives, as JSON.
pub(crate) fn examples(owner: Spot<'_>) -> impl Iterator<Item = String> {
    let named =
        owner.map("examples").filter_map(|(_, example)| example.get("value").or(example.get("dataValue")));
    let all = owner.get("example").into_iter().chain(owner.get("x-example")).chain(named);
    all.map(|example| example.node.to_json().as_str().to_owned()).filter(|json| json != "null")
}

struct RequestBuilder<'s, 'd> {
    shapes: &'s Shapes<'d>,
    draft: Draft<'s>,
}

impl<'d> RequestBuilder<'_, 'd> {
    /// An example that `owner` gives and that fits, else a value from the schema.
    fn value(&mut self, owner: Spot<'d>, schema: SchemaId, what: &str) -> Option<Value> {
        let sampler = Sampler::new(self.shapes, Direction::Request).preferring_examples();
        let value =
            examples(owner).find(|json| sampler.fit(schema, json) != Fit::No).or_else(|| sampler.any(schema));
        // A contract must not be able to put the environment into a request.
        let value = value.filter(|json| !(json.contains("{{") && json.contains("env.")));
        if value.is_none() {
            self.draft.route.skip =
                Some(format!("no value was found for {what}; write one, and remove `skip`"));
        }
        Value::parse(&value?)
    }

    fn add(&mut self, parameter: &Parameter<'d>) {
        let value = self.value(parameter.at, parameter.schema, parameter.name).unwrap_or(Value::number(1.0));
        self.draft.add(Location::named(parameter.location), parameter.name, &value);
    }

    fn parameter(&mut self, parameter: &Parameter<'d>) {
        if parameter.location == "header" && parameter.name.eq_ignore_ascii_case("authorization") {
            let whole = self.secret("API_AUTHORIZATION");
            return drop(self.draft.route.headers.insert("Authorization".to_owned(), whole));
        }
        if parameter.location != "path" {
            self.add(parameter);
        }
    }

    fn secret(&mut self, variable: &str) -> String {
        self.draft.route.secrets.insert(variable.to_owned());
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
                    format!("{}={secret}", wire::percent_encoded(name))
                };
                self.draft
                    .route
                    .headers
                    .retain(|own, _| location != "header" || !own.eq_ignore_ascii_case(name));
                return self.draft.place(Location::named(location), name, vec![piece]);
            }
            Scheme::Http(word) if word == "basic" => format!("Basic {}", self.secret("API_BASIC")),
            Scheme::Http(word) if word != "bearer" => self.secret("API_AUTHORIZATION"),
            Scheme::Http(_) | Scheme::Oauth { .. } | Scheme::OpenIdConnect { .. } => {
                format!("Bearer {}", self.secret("API_TOKEN"))
            }
            Scheme::Other(_) => return,
        };
        self.draft.route.headers.insert("Authorization".to_owned(), authorization);
    }

    fn body(&mut self, media: &Media<'d>) {
        let is_free = self.shapes.shape(media.schema).is_any && media.at.get("example").is_none();
        let value = if is_free { Value::parse("{}") } else { self.value(media.at, media.schema, "the body") };
        let Some(value) = value else { return };

        let kind = wire::media_of(media, self.shapes);
        let is_tree = !is_free && matches!(value, Value::Object(_) | Value::List(_));
        match &kind {
            crate::plan::location::Media::Named(name)
                if is_tree && !is_json(name) && !name.ends_with("xml") =>
            {
                self.draft.route.skip =
                    Some(format!("a body in {name} cannot be made up; write one, and remove `skip`"));
            }
            _ => self.draft.set_body(&kind, &value),
        }
    }
}
