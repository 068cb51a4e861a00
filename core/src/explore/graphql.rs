//! Finds a service's GraphQL endpoint and schemas.

use super::Request;
use super::error::SetupError;
use super::session::Session;
use crate::catalog::Catalog;
use crate::catalog::graphql::{INTROSPECTION, Schema, add};
use crate::document::Json;
use crate::plan::Route;
use crate::sides::{Side, Sides};

const USUAL_ENDPOINT: &str = "/graphql";
const MOST_ENDPOINTS: usize = 4;

/// What the config says.
#[derive(Debug, Clone)]
pub enum Graphql {
    Endpoint(String),
    /// The name and the text of a schema file, on each side that has it.
    Files(Sides<Option<(String, String)>>),
}

/// Without the key, a path that is named so is tried, and one that does not answer is no fault.
pub(super) fn add_operations(catalog: &mut Catalog, session: &mut Session<'_>) -> Result<(), SetupError> {
    let mut named = Vec::new();
    for path in catalog.operations.iter().map(|it| &it.path) {
        if path.trim_end_matches('/').ends_with(USUAL_ENDPOINT)
            && !path.contains('{')
            && !named.contains(path)
        {
            named.push(path.clone());
        }
    }
    named.truncate(MOST_ENDPOINTS);

    let (endpoint, schemas) = match &session.settings.graphql {
        None => match named.into_iter().find_map(|path| Some((introspect(&path, session)?, path))) {
            Some((schemas, endpoint)) => (endpoint, schemas),
            None => return Ok(()),
        },
        Some(Graphql::Endpoint(path)) => {
            let fault = || SetupError::NoIntrospection(path.clone());
            (path.clone(), introspect(path, session).ok_or_else(fault)?)
        }
        Some(Graphql::Files(files)) => {
            let parse = |(name, text): &(String, String)| {
                Schema::parse(text).map_err(|source| SetupError::Schema { file: name.clone(), source })
            };
            let schemas = files.as_ref().map(|file| file.as_ref().map(parse).transpose()).both_ok()?;
            let mut paths = named.into_iter().chain([USUAL_ENDPOINT.to_owned()]);
            let is_graphql = |reply: &str| reply.contains("\"__typename\"").then_some(());
            let endpoint =
                paths.find(|path| ask(path, "{ __typename }", session.lead(), session, is_graphql).is_some());
            (endpoint.ok_or(SetupError::NoEndpoint)?, schemas)
        }
    };
    for (side, schema) in Sides::BOTH.zip(schemas) {
        if let Some(schema) = schema {
            add(catalog, &schema, &endpoint, side == Side::Head);
        }
    }
    Ok(())
}

/// Nothing unless base gives its schema. Head is not asked while the sides take turns.
fn introspect(path: &str, session: &mut Session<'_>) -> Option<Sides<Option<Schema>>> {
    let base = ask(path, INTROSPECTION, Side::Base, session, Schema::introspected)?;
    let head =
        session.is_in_step().then(|| ask(path, INTROSPECTION, Side::Head, session, Schema::introspected));
    Some(Sides::new(Some(base), head.flatten()))
}

/// As each caller in turn, until `read` takes a reply.
fn ask<T>(
    path: &str,
    query: &str,
    side: Side,
    session: &mut Session<'_>,
    read: fn(&str) -> Option<T>,
) -> Option<T> {
    let route = Route {
        method: "POST".to_owned(),
        path: path.to_owned(),
        body: Some(Json::object([("query", Json::of(query))])),
        follow: Some(false),
        repeat: Some(1),
        ..Route::default()
    };
    session.settings.callers.iter().find_map(|user| {
        let route = Route { user: user.clone(), ..route.clone() };
        read(&session.peek(side, Request { route, ..Request::default() }).body)
    })
}
