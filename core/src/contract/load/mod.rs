//! Parsed files to a [`Contract`]. Whatever cannot be read becomes a problem of the operations that
//! reach it, and the rest is still compared.

mod discriminator;
mod dynamic;
mod keywords;
mod messages;
mod operations;
mod references;
mod schemas;
mod security;
mod servers;
mod swagger;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::model::{Contract, Servers, Version};
use super::schema::{Term, TermId, Terms};
use super::source::{Files, Spot, SpotId};
use crate::Error;
use crate::document::Kind;
use dynamic::{ScopeId, Scopes};
use references::Resolver;

/// Real contracts have more keys and values than this for each schema.
const VALUES_FOR_A_TERM: usize = 8;

struct Loader<'d> {
    root: Spot<'d>,
    version: Version,
    resolver: Resolver<'d>,
    terms: Vec<Term<'d>>,
    /// The terms of schemas that may be reached more than once.
    shared: FxHashMap<(SpotId<'d>, ScopeId), TermId>,
    scopes: Scopes<'d>,
    /// Terms whose keywords are still to be read.
    unread: Vec<(TermId, ScopeId)>,
    /// Terms with a discriminator, which is applied once all its branches are read.
    discriminated: Vec<(TermId, ScopeId)>,
    /// For each component, the components that extend it with `allOf`. Built when first needed.
    heirs: Option<FxHashMap<SpotId<'d>, Vec<(&'d str, Spot<'d>)>>>,
    /// By the `servers` or `schemes` list that they come from, which most operations share.
    servers: FxHashMap<SpotId<'d>, Result<Arc<Servers<'d>>, Error>>,
    /// What could not be read of the operation in hand.
    problems: Vec<String>,
}

pub fn load<'d>(files: &'d Files<'d>) -> Result<Contract<'d>, Error> {
    let root = Spot::root(&files.main);
    let mut loader = Loader {
        root,
        version: version_of(root)?,
        resolver: Resolver::new(files),
        terms: schemas::built_in_terms(),
        shared: FxHashMap::default(),
        scopes: Scopes::new(),
        unread: Vec::new(),
        discriminated: Vec::new(),
        heirs: None,
        servers: FxHashMap::default(),
        problems: Vec::new(),
    };
    // Growing would copy them all, several times.
    loader.terms.reserve(root.node.size() / VALUES_FOR_A_TERM);
    let (mut operations, unread_paths) = loader.operations()?;
    loader.read_terms();
    let terms = Terms::new(root, loader.terms);
    for operation in &mut operations {
        let in_schemas = terms.problems(operation.schemas());
        operation.problems.extend(in_schemas.into_iter().map(str::to_owned));
        operation.problems.sort();
        operation.problems.dedup();
    }
    Ok(Contract {
        version: loader.version,
        operations,
        terms,
        unread_paths,
        unfetched: loader.resolver.unfetched,
        unknown: Default::default(),
    })
}

fn version_of(root: Spot<'_>) -> Result<Version, Error> {
    let Some(stated) = root.get("openapi").or(root.get("swagger")) else {
        let why = match root.node.kind() {
            Kind::Array => "it is a list, or several YAML documents",
            _ => "it has no `openapi` or `swagger` key at its top",
        };
        return Err(Error::new(root.file.name, format!("this is not an OpenAPI document: {why}")));
    };
    let mut numbers = stated.node.text().trim().split('.');
    match (numbers.next(), numbers.next()) {
        (Some("2"), _) => Ok(Version::Swagger),
        (Some("3"), Some("0") | None) => Ok(Version::OpenApi30),
        (Some("3"), Some("1" | "2")) => Ok(Version::OpenApi31),
        _ => Err(stated.error(format!(
            "version {:?} is not supported; samediff reads Swagger 2.0 and OpenAPI 3.0, 3.1 and 3.2",
            stated.node
        ))),
    }
}
