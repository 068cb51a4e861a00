//! A JSON or YAML file read into a type, with errors that point into the file.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Document;
use crate::error::in_plain_words;
use crate::{Error, Input};

/// A key in a config that no setting has.
#[derive(Debug, Clone)]
pub struct UnknownKey {
    /// Keys and indexes from the root, the unknown key last.
    pub path: Vec<String>,
    pub nearest: Option<String>,
    /// Names the file, the line, the key and the nearest known key.
    pub error: Error,
}

/// Reads a JSON or YAML config. The caller decides whether an unknown key is fatal.
pub fn read_config<T: DeserializeOwned + JsonSchema>(
    input: Input<'_>,
) -> Result<(T, Vec<UnknownKey>), Error> {
    let document = Document::read_with(input, super::yaml::parse_as_typed)?;
    // JSON that keeps each value on its line lets serde's errors point into a YAML file too.
    let json = document.root().to_json_on_source_lines();
    let mut paths = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| paths.push(steps(&path));
    let mut reader = serde_json::Deserializer::from_str(&json);
    let config = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note))
        .map_err(|error| {
        let cause = in_plain_words(error.inner());
        let message = match error.path().iter().len() {
            0 => cause,
            _ => format!("{}: {cause}", error.path()),
        };
        input.error(message).on_line(error.inner().line())
    })?;
    let known = if paths.is_empty() { Vec::new() } else { known_keys::<T>() };
    let unknown = paths.into_iter().map(|path| unknown_key(input, &document, path, &known));
    Ok((config, unknown.filter(|key| key.path != ["$schema"]).collect()))
}

fn steps(path: &serde_ignored::Path<'_>) -> Vec<String> {
    use serde_ignored::Path;
    match path {
        Path::Root => Vec::new(),
        Path::Seq { parent, index } => [steps(parent), vec![index.to_string()]].concat(),
        Path::Map { parent, key } => [steps(parent), vec![key.clone()]].concat(),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => {
            steps(parent)
        }
    }
}

fn known_keys<T: JsonSchema>() -> Vec<String> {
    let schema = schemars::schema_for!(T).to_value();
    let definitions = schema["$defs"].as_object().into_iter().flat_map(|all| all.values());
    std::iter::once(&schema)
        .chain(definitions)
        .filter_map(|object| object["properties"].as_object())
        .flat_map(|properties| properties.keys().cloned())
        .collect()
}

fn unknown_key(input: Input<'_>, document: &Document<'_>, path: Vec<String>, known: &[String]) -> UnknownKey {
    let key = path.last().map_or("", String::as_str);
    let distance = |name: &&String| strsim::osa_distance(&name.to_lowercase(), &key.to_lowercase());
    let nearest = known.iter().min_by_key(distance).cloned();
    let advice = match &nearest {
        Some(name) if name == key => "; it belongs at another level".to_owned(),
        Some(name) => format!("; the nearest known key is `{name}`"),
        None => String::new(),
    };
    let node = path.iter().try_fold(document.root(), |node, step| node.child(step));
    let error = input
        .error(format!("unknown key `{}`{advice}", path.join(".")))
        .on_line(node.map_or(1, |node| node.key_line()));
    UnknownKey { path, nearest, error }
}
