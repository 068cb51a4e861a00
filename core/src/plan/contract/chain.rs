//! Finds the operations whose replies supply the path parameters of others.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::is_read;
use crate::contract::model::{Direction, Operation, is_json, template, template_names};
use crate::contract::schema::{ObjectShape, SchemaId, Shapes};
use crate::document::{Json, Kind};
use crate::nouns::noun;

/// One operation's part in the chains.
#[derive(Default)]
pub(super) struct Links {
    /// For each path parameter that another operation supplies, the variable that holds it.
    pub variables: BTreeMap<String, String>,
    /// The variables that this operation supplies, each with its JSONPath.
    pub extract: BTreeMap<String, String>,
}

/// In `/pets/{id}`, `id` comes from the first item of `GET /pets`, or from the reply to `POST /pets`.
pub(super) fn link<'d>(operations: &[&Operation<'d>], shapes: &Shapes<'d>) -> Vec<Links> {
    let key = |method: &str, path: &str| format!("{method} {}", template(path).trim_end_matches('/'));
    let usable =
        operations.iter().enumerate().filter(|(_, operation)| super::reason_to_skip(operation).is_none());
    let indexes: FxHashMap<_, _> = usable.map(|(index, one)| (key(&one.method, one.path), index)).collect();
    let mut links: Vec<Links> = operations.iter().map(|_| Links::default()).collect();
    let mut taken = BTreeSet::new();
    for (index, operation) in operations.iter().enumerate() {
        for name in template_names(operation.path) {
            let Some((collection, _)) = operation.path.split_once(&format!("{{{name}}}")) else { continue };
            // A write changes what this run made, where it can, and not what was there.
            let methods = if is_read(operation) { ["GET", "POST"] } else { ["POST", "GET"] };
            let ending = &operation.path[operation.path.rfind(['}', '/']).map_or(0, |at| at + 1)..];
            let collections =
                [collection.to_owned(), format!("{}{ending}", collection.trim_end_matches('/'))];
            let keys = methods.iter().flat_map(|method| collections.iter().map(|path| key(method, path)));
            let mut suppliers =
                keys.filter_map(|key| indexes.get(&key).copied()).filter(|supplier| *supplier < index);
            let Some((supplier, selector)) =
                suppliers.find_map(|at| Some((at, selector(operations[at], name, shapes)?)))
            else {
                continue;
            };
            let extract = &mut links[supplier].extract;
            let known =
                extract.iter().find(|(_, own)| **own == selector).map(|(variable, _)| variable.clone());
            let variable = known.unwrap_or_else(|| fresh_name(collection, name, &mut taken));
            extract.insert(variable.clone(), selector);
            links[index].variables.insert(name.to_owned(), variable);
        }
    }
    links
}

fn fresh_name(collection: &str, parameter: &str, taken: &mut BTreeSet<String>) -> String {
    let owner = collection.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let name =
        if parameter.len() > "name".len() { parameter.to_owned() } else { format!("{owner}_{parameter}") };
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(name)
}

/// The JSONPath to the value for `parameter` in the reply of `supplier`.
fn selector<'d>(supplier: &Operation<'d>, parameter: &str, shapes: &Shapes<'d>) -> Option<String> {
    let successes = supplier.responses.iter().filter(|response| response.status.starts_with('2'));
    let schema = successes
        .flat_map(|response| &response.content)
        .find(|media| is_json(&media.essence()) || media.name == "*/*")?
        .schema;
    let in_object = |schema: SchemaId| {
        shapes.shape(schema).objects.iter().find_map(|object| identifier(object, parameter, shapes))
    };
    let in_list = |schema: SchemaId| {
        let item = shapes.shape(schema).arrays.first()?.item(0);
        let is_scalar = shapes.shape(item).objects.is_empty() && shapes.shape(item).arrays.is_empty();
        Some(format!("[0]{}", if is_scalar { String::new() } else { in_object(item)? }))
    };
    let enveloped = |find: &dyn Fn(SchemaId) -> Option<String>| {
        let shape = shapes.shape(schema);
        let mut fields: Vec<_> = shape.objects.first()?.sent(Direction::Response).collect();
        fields.sort_by_key(|(name, _)| !["data", "items", "results"].contains(name));
        fields.into_iter().find_map(|(name, field)| Some(format!("{}{}", step(name), find(field.schema)?)))
    };
    let path = if supplier.method == "GET" {
        in_list(schema).or_else(|| enveloped(&|schema| in_list(schema).filter(|path| path != "[0]")))
    } else {
        in_object(schema).or_else(|| enveloped(&in_object))
    };
    Some(format!("${}", path?))
}

/// The steps to the property that is named like `parameter`, or like its end: `pet_id` finds `id`.
fn identifier<'d>(object: &ObjectShape<'d>, parameter: &str, shapes: &Shapes<'d>) -> Option<String> {
    let find = |object: &ObjectShape<'d>, falls_back: bool| {
        let rank = |name: &str| {
            let is_like = noun(parameter).ends_with(&noun(name)) || (falls_back && name == "id");
            crate::nouns::field_rank(name, "", parameter).filter(|_| is_like)
        };
        let is_scalar =
            |schema| [Kind::String, Kind::Number].iter().any(|kind| shapes.shape(schema).types().has(*kind));
        let ranked = object
            .sent(Direction::Response)
            .filter_map(|(name, field)| Some((rank(name)?, name, field.schema)));
        ranked.filter(|(_, _, schema)| is_scalar(*schema)).min().map(|(_, name, _)| step(name))
    };
    find(object, true).or_else(|| {
        let metadata = shapes.shape(object.fields.get("metadata")?.schema);
        Some(format!(".metadata{}", find(metadata.objects.first()?, false)?))
    })
}

/// One member's step in a JSONPath.
pub(crate) fn step(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { format!(".{name}") } else { format!("[{}]", Json::of(name).as_str()) }
}
