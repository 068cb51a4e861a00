//! A specification as bytes: its main file, and the files that its `$ref`s name.

use std::collections::BTreeMap;

use super::resolve_path;
use crate::Input;
use crate::document::{Document, Node};

/// A Swagger 2.0 or OpenAPI 3 document with the files that it refers to. Nothing is fetched.
#[derive(Debug, Clone)]
pub struct Spec<'a> {
    pub(crate) main: Input<'a>,
    /// By path from the main file's folder. An error says why the host could not read the file.
    pub(crate) files: BTreeMap<String, Result<Input<'a>, &'a str>>,
    pub(crate) is_served: bool,
}

impl<'a> Spec<'a> {
    pub fn new(main: Input<'a>) -> Self {
        Self { main, files: BTreeMap::new(), is_served: false }
    }

    /// Says that a service gave the document, so that the files beside it could only be fetched.
    #[doc(hidden)]
    #[must_use]
    pub fn served(self, is_served: bool) -> Self {
        Self { is_served, ..self }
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
