//! The parsed files of one spec, places in them, and the names by which reports call those places.

use std::collections::BTreeMap;

use super::Spec;
use crate::document::{Document, Node};
use crate::{Error, Input};

#[derive(Debug)]
pub struct File<'a> {
    /// From the main file's folder.
    pub path: &'a str,
    /// As reports show it.
    pub name: &'a str,
    pub document: Document<'a>,
    /// It is no whole spec, so the names of its parts start with its path.
    is_fragment: bool,
}

impl<'a> File<'a> {
    fn read(path: &'a str, input: Input<'a>) -> Result<Self, Error> {
        let document = Document::read(input)?;
        let is_fragment = ["openapi", "swagger"].iter().all(|key| document.root().get(key).is_none());
        Ok(Self { path, name: input.name, document, is_fragment })
    }
}

pub struct Files<'a> {
    pub main: File<'a>,
    /// A file that cannot be used matters only once an operation reaches it.
    pub referenced: BTreeMap<&'a str, Result<File<'a>, crate::Unreadable>>,
    pub is_served: bool,
}

impl<'a> Files<'a> {
    pub fn parse(spec: &'a Spec<'a>) -> Result<Self, Error> {
        let main = File::read(spec.main_path(), spec.main)?;
        let referenced = spec.files.iter().map(|(path, input)| {
            let file = input
                .map_err(str::to_owned)
                .and_then(|input| File::read(path, input).map_err(|error| error.to_string()))
                .map_err(crate::Unreadable);
            (path.as_str(), file)
        });
        Ok(Self { main, referenced: referenced.collect(), is_served: spec.is_served })
    }
}

/// A value, and the file that holds it.
#[derive(Debug, Clone, Copy)]
pub struct Spot<'d> {
    pub file: &'d File<'d>,
    pub node: Node<'d>,
}

/// Tells the spots of one spec apart.
pub type SpotId<'d> = (&'d str, usize);

impl<'d> Spot<'d> {
    pub fn root(file: &'d File<'d>) -> Self {
        Self { file, node: file.document.root() }
    }

    pub fn id(self) -> SpotId<'d> {
        (self.file.path, self.node.id())
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.node.get(key).map(|node| Self { node, ..self })
    }

    /// The member `key` if there is one, to point at its line.
    pub fn at(self, key: &str) -> Self {
        self.get(key).unwrap_or(self)
    }

    pub fn text(self, key: &str) -> Option<&'d str> {
        self.node.get(key).filter(|value| !value.kind().is_container()).map(Node::text)
    }

    /// A boolean member, which some specs put in quotes.
    pub fn flag(self, key: &str) -> Option<bool> {
        self.text(key).and_then(|text| text.parse().ok())
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.node.items().map(move |node| Self { node, ..self })
    }

    pub fn entries(self) -> impl Iterator<Item = (&'d str, Self)> {
        self.node.entries().map(move |(key, node)| (key, Self { node, ..self }))
    }

    /// The items of the list under `key`, if there is one.
    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'d> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// The members of the map under `key`, if there is one.
    pub fn map(self, key: &str) -> impl Iterator<Item = (&'d str, Self)> + use<'d> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    /// The line that a reader would point to: the key's, or for an item its own.
    pub fn line(self) -> usize {
        match self.node.lineage().last() {
            Some((Some(_), _)) => self.node.key_line(),
            _ => self.node.line(),
        }
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(self.file.name, message).on_line(self.line())
    }

    /// A name such as `Pet.tags[]` or `GET /pets query limit`. It holds no index or line, so
    /// edits elsewhere in the file leave it alone.
    pub fn subject(self) -> String {
        let lineage = self.node.lineage();
        let mut steps = lineage.iter().copied().peekable();
        let (mut name, mut has_method) = (String::new(), false);
        if self.file.is_fragment {
            name.push_str(self.file.path);
        }
        while let Some((key, node)) = steps.next() {
            let mut next_key = || steps.next_if(|(key, _)| key.is_some()).and_then(|(key, _)| key);
            match key.unwrap_or_default() {
                "properties" => name.extend(next_key().into_iter().flat_map(|field| [".", field])),
                "additionalProperties" => name.push_str(".*"),
                "items" | "prefixItems" => name.push_str("[]"),
                "components" => {
                    next_key();
                    push_word(&mut name, next_key());
                }
                "paths"
                | "webhooks"
                | "definitions"
                | "$defs"
                | "parameters"
                | "responses"
                | "headers"
                | "callbacks"
                | "securityDefinitions" => push_word(&mut name, next_key()),
                "content" => drop(next_key()),
                "requestBody" => push_word(&mut name, Some("body")),
                "schema" | "allOf" | "oneOf" | "anyOf" => {}
                "" => ["in", "name"]
                    .into_iter()
                    .for_each(|key| push_word(&mut name, node.get(key).and_then(Node::as_str))),
                // A callback has a method of its own, after that of its operation.
                method if METHODS.contains(&method) && std::mem::replace(&mut has_method, true) => {
                    push_word(&mut name, Some(&method.to_uppercase()))
                }
                method if METHODS.contains(&method) => {
                    name = format!("{} {name}", method.to_uppercase());
                }
                other => push_word(&mut name, Some(other)),
            }
        }
        name
    }
}

fn push_word(name: &mut String, word: Option<&str>) {
    if let Some(word) = word {
        name.extend([if name.is_empty() { "" } else { " " }, word]);
    }
}

pub const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
