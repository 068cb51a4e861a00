//! A named file's bytes, and the ways to read them.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::document::Document;
use crate::error::in_plain_words;
use crate::{Error, limits};

/// One file to compare: its bytes, and the name that reports and errors call it by.
#[derive(Debug, Clone, Copy)]
pub struct Input<'a> {
    pub(crate) name: &'a str,
    pub(crate) bytes: &'a [u8],
    sha256: Option<&'a str>,
}

impl<'a> Input<'a> {
    /// `bytes` are UTF-8, or UTF-16 with a byte order mark.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, sha256: None }
    }

    /// Supplies the bytes' SHA-256 in hex, for hosts that hash faster than WebAssembly can.
    #[must_use]
    pub fn with_sha256(self, sha256: &'a str) -> Self {
        Self { sha256: Some(sha256), ..self }
    }

    pub(crate) fn text(&self) -> Result<Cow<'a, str>, Error> {
        if self.bytes.len() > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES / limits::MIB;
            return Err(self.error(format!("the file is larger than the limit of {limit} MiB")));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(self.bytes);
        match if malformed { text.find('\u{fffd}') } else { memchr::memchr(0, text.as_bytes()) } {
            Some(offset) => Err(self
                .error("this is not UTF-8 text; save the file as UTF-8")
                .on_line(text[..offset].matches('\n').count() + 1)),
            None => Ok(text),
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.name, message)
    }

    pub(crate) fn sha256(&self) -> String {
        self.sha256.map_or_else(|| sha256_hex(self.bytes), str::to_owned)
    }
}

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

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
    let document = Document::read(input)?;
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
