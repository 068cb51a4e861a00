//! A specification as bytes: its main file, and the files that its `$ref`s name.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;

use crate::Input;
use crate::document::{Document, Node};

/// A Swagger 2.0 or OpenAPI 3 document with the files that it refers to. Nothing is fetched.
#[derive(Debug, Clone)]
pub struct Spec<'a> {
    pub(crate) main: Input<'a>,
    /// By path from the main file's folder. An error says why the host could not read the file.
    pub(crate) files: BTreeMap<String, Result<Input<'a>, &'a str>>,
}

impl<'a> Spec<'a> {
    pub fn new(main: Input<'a>) -> Self {
        Self { main, files: BTreeMap::new() }
    }

    /// Adds a referenced file. `path` leads from the main file's folder, as in `schemas/pet.yaml`.
    #[must_use]
    pub fn file(mut self, path: &str, file: Input<'a>) -> Self {
        self.files.insert(resolve_path("", path), Ok(file));
        self
    }

    /// Records why a referenced file is missing, for the report.
    #[doc(hidden)]
    #[must_use]
    pub fn unreadable_file(mut self, path: &str, reason: &'a str) -> Self {
        self.files.insert(resolve_path("", path), Err(reason));
        self
    }

    /// The path by which other files refer back to the main file.
    pub(crate) fn main_path(&self) -> &'a str {
        self.main.name.rsplit(['/', '\\', ':']).next().unwrap_or_default()
    }
}

/// Whether `file` is JSON or YAML with an `openapi` or `swagger` key at its top.
pub fn is_openapi(file: Input<'_>) -> bool {
    let names_a_version = |root: Node<'_>| {
        root.entries()
            .any(|(key, value)| matches!(key, "openapi" | "swagger") && !value.kind().is_container())
    };
    file.text().is_ok_and(|text| text.contains("openapi") || text.contains("swagger"))
        && Document::read(file).is_ok_and(|document| names_a_version(document.root()))
}

/// The local files that `file` refers to. Its `path`, and theirs, lead from the main file's folder.
/// The main file's own path is its name without a folder.
pub fn referenced_files(path: &str, file: Input<'_>) -> BTreeSet<String> {
    if !file.text().is_ok_and(|text| may_refer_to_files(&text)) {
        return BTreeSet::new();
    }
    let Ok(document) = Document::read(file) else { return BTreeSet::new() };
    let mut references = Vec::new();
    for (key, value) in document.root().descendants().flat_map(Node::entries) {
        match key {
            "$ref" => references.extend(value.as_str()),
            "discriminator" => {
                let targets = value.get("mapping").into_iter().flat_map(Node::entries);
                references.extend(targets.map(|(_, target)| target.text()).filter(|to| names_a_file(to)));
            }
            _ => {}
        }
    }
    let addresses = references.into_iter().filter_map(|reference| reference.split('#').next());
    addresses
        .filter(|address| !address.is_empty() && is_local(address))
        .map(|address| resolve_path(path, &percent_decode_str(address).decode_utf8_lossy()))
        .collect()
}

/// Most specs are one file, and this spares them a second parse.
fn may_refer_to_files(text: &str) -> bool {
    let find = |word| memchr::memmem::find_iter(text.as_bytes(), word);
    let outward = |at: usize| {
        let Some(value) = text[at + "$ref".len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
        else {
            return false;
        };
        // A property that is itself named `$ref` is followed by a schema, not by a path.
        let first_word = words(value).next().unwrap_or_default();
        !first_word.starts_with('#') && !value.trim_start().starts_with('{') && !first_word.ends_with(':')
    };
    let maps_to_a_file = |at: usize| words(&text[at..]).take(8).any(names_a_file);
    find("$ref").any(outward) || find("mapping").any(maps_to_a_file)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || "\"',{}".contains(c));
    pieces.filter(|word| !word.trim_matches(['>', '|', '-']).is_empty())
}

/// A discriminator's target is a schema's name unless it looks like a file's.
pub(super) fn names_a_file(target: &str) -> bool {
    let address = target.split('#').next().unwrap_or_default();
    [".json", ".yaml", ".yml"].iter().any(|extension| address.ends_with(extension))
}

/// Whether `address` is a relative path, and no URL or absolute path.
pub(super) fn is_local(address: &str) -> bool {
    !address.starts_with(['/', '\\']) && !address.split('/').next().is_some_and(|first| first.contains(':'))
}

/// The path of `relative` as seen from the file at `from`, with `..` left only at its start.
pub fn resolve_path(from: &str, relative: &str) -> String {
    let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut steps = Vec::new();
    for step in folder.split('/').chain(relative.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
