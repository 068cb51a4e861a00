//! Keeping secrets out of snapshots, reports and logs.
//!
//! A secret is known by its source, never by its look alone. The work has two passes, because a
//! reply can hold a value before a later request shows it to be a secret: [`Secrets`] learns from
//! everything that was seen, and then its [`Masker`] replaces each secret and its echoes.

mod echoes;
mod finder;
mod masker;
mod names;
mod old_snapshots;
mod sources;
mod values;

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub use masker::Masker;
pub use names::{Sensitivity, sensitivity};
pub(crate) use old_snapshots::{Hidden, mask_old_snapshots};

use crate::document::{Document, Kind, Node};

/// What stands for a secret that the user gave. It says nothing of the value, so two runs with
/// different passwords compare as the same.
pub const GIVEN_MASK: &str = "[secret:text]";

/// Where a secret came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A config or the environment.
    Given,
    /// A reply, or a command's output.
    Brought,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Secret {
    origin: Origin,
    sensitivity: Sensitivity,
}

/// The secrets of one run.
#[derive(Debug, Clone, Default)]
pub struct Secrets {
    known: BTreeMap<String, Secret>,
}

impl Secrets {
    /// Learns a value that the user gave as a secret.
    pub fn give(&mut self, value: &str) {
        self.add(value, Secret { origin: Origin::Given, sensitivity: Sensitivity::Credential });
    }

    /// Learns from a header or a field. Free text, such as a URL or a page, has the name `""`.
    pub fn learn(&mut self, name: &str, text: &str, origin: Origin) {
        for (range, sensitivity) in sources::candidates(name, text) {
            let value = &text[range];
            if !values::is_secret(value, sensitivity, origin) {
                continue;
            }
            let secret = Secret { origin, sensitivity };
            self.add(value, secret);
            self.add(&percent_decode_str(value).decode_utf8_lossy(), secret);
            if origin == Origin::Given {
                self.add(&percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy(), secret);
            }
            if let Some(password) = sources::basic_password(text, value) {
                self.add(&password, secret);
            }
        }
    }

    /// Learns from every field of a JSON value.
    pub fn learn_json(&mut self, root: Node<'_>, origin: Origin) {
        self.learn_value("", root, origin);
    }

    fn learn_value(&mut self, name: &str, node: Node<'_>, origin: Origin) {
        if node.kind() == Kind::String || is_numeric_password(name, node) {
            self.learn(name, node.text(), origin);
        }
        node.items().for_each(|item| self.learn_value(name, item, origin));
        node.entries().for_each(|(name, value)| self.learn_value(name, value, origin));
    }

    /// Learns from text that may be JSON, such as a request's body or a command's output.
    pub fn learn_document(&mut self, text: &str, origin: Origin) {
        match Document::from_json(text) {
            Ok(document) => self.learn_json(document.root(), origin),
            Err(_) => self.learn("", text, origin),
        }
    }

    /// Takes over what `other` knows.
    pub fn extend(&mut self, other: &Self) {
        other.known.iter().for_each(|(value, secret)| self.add(value, *secret));
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.known.keys().map(String::as_str)
    }

    pub fn masker(&self) -> Masker {
        Masker::new(self, false)
    }

    /// For two sides that are masked together: a password that would get no tag gets a serial
    /// number, so that a change shows and nothing about the password does.
    pub fn masker_for_both_sides(&self) -> Masker {
        Masker::new(self, true)
    }

    fn add(&mut self, value: &str, secret: Secret) {
        if !value.is_empty() {
            let known = self.known.entry(value.to_owned()).or_insert(secret);
            *known = secret.min(*known);
        }
    }
}

/// Under any other name, a number is a count or a row's id.
fn is_numeric_password(name: &str, node: Node<'_>) -> bool {
    node.kind() == Kind::Number && node.text().len() >= 4 && sensitivity(name) == Some(Sensitivity::Password)
}

#[cfg(test)]
mod tests;
