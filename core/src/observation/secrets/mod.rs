//! Keeping secrets out of snapshots, reports and logs.
//!
//! A secret is known by its source, never by its look alone. The work has two passes, because a
//! reply can hold a value before a later request shows it to be a secret: [`Secrets`] learns from
//! everything that was seen, and then its [`Masker`] replaces each secret and its echoes.
//!
//! A mask keeps identity: two different secrets get two tags, and no tag lets a guess be tested.

mod addresses;
mod candidate;
mod code;
mod echoes;
mod effects;
mod finder;
mod guessing;
mod jwt;
mod key;
mod language;
mod markup;
mod mask;
mod masker;
mod names;
mod nearby;
mod old_snapshots;
mod sources;
mod values;
mod variables;

use std::borrow::Cow;
use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub(crate) use code::without_credentials;
pub use key::MaskKey;
pub use mask::variable_mask;
pub(crate) use mask::{MaskToken, masks_as_variables};
pub use masker::Masker;
pub use names::{Sensitivity, sensitivity, variable_sensitivity};
pub(crate) use old_snapshots::{Hidden, mask_old_snapshots};
pub use values::looks_like_a_token;

use crate::document::{Document, Kind, Node};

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
    /// For those that came from the environment.
    sources: BTreeMap<String, variables::Source>,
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
            let sensitivity = if names::is_password_hash(name) { Sensitivity::Password } else { sensitivity };
            let secret = Secret { origin, sensitivity };
            let [written, in_url, in_form] = spellings(value);
            self.add(&written, secret);
            if in_url != written {
                self.add(&in_url, secret);
            }
            if origin == Origin::Given {
                self.add(&in_form, secret);
            }
            if let Some(password) = sources::basic_password(text, value) {
                self.add(&password, Secret { origin, sensitivity: Sensitivity::Password });
            }
        }
    }

    /// Learns from a shell command that the user gave.
    pub fn learn_command(&mut self, command: &str) {
        // `TOKEN=$NAME` only refers to a secret, as a placeholder does.
        let command = command.replace('$', "{{env.");
        self.learn("", &command, Origin::Given);
        for (range, sensitivity) in sources::after_flags(&command) {
            if values::is_secret(&command[range.clone()], sensitivity, Origin::Given) {
                self.add(&command[range], Secret { origin: Origin::Given, sensitivity });
            }
        }
    }

    /// Learns from a variable of the environment.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        let mut found = Self::default();
        match variable_sensitivity(name) {
            Some(Sensitivity::IfRandom) if looks_like_a_token(value) && !value.contains("://") => {
                found.give(value)
            }
            // It may be a URL, a connection string or the JSON of an account.
            Some(Sensitivity::IfRandom) | None => found.learn_document(value, Origin::Given),
            Some(_) => found.give(value.trim()),
        }
        addresses::keys_in_path(name, value).for_each(|key| found.give(key));
        self.extend_from_variable(name, value, &found);
    }

    /// Learns from the path of an address that is given under `name`, and that may still have placeholders.
    pub fn learn_address(&mut self, name: &str, template: &str) {
        addresses::keys_in_path(name, template).for_each(|key| self.give(key));
    }

    /// Those that may be masked wherever they stand, since none can be a word or a name.
    #[must_use]
    pub fn unmistakable(&self) -> Self {
        self.only(|value, _| values::is_unmistakable(value))
    }

    /// Those that a service made at random, as against what a request may have made up.
    #[must_use]
    pub fn unguessable(&self) -> Self {
        self.only(|value, secret| {
            secret.sensitivity != Sensitivity::Password && guessing::is_unguessable(value)
        })
    }

    fn only(&self, keeps: impl Fn(&str, Secret) -> bool) -> Self {
        let known = self.known.iter().filter(|(value, secret)| keeps(value, **secret));
        Self {
            known: known.map(|(value, secret)| (value.clone(), *secret)).collect(),
            sources: self.sources.clone(),
        }
    }

    /// Learns from every field of a JSON value.
    pub fn learn_json(&mut self, root: Node<'_>, origin: Origin) {
        self.learn_json_under("", root, origin);
    }

    /// `owner` says what the value is, as a table's name does of a row.
    fn learn_json_under(&mut self, owner: &str, root: Node<'_>, origin: Origin) {
        self.learn_value("", root, origin);
        for (node, sensitivity) in nearby::announced(owner, root) {
            let value = sources::without_scheme(node.text());
            if values::is_secret(value, sensitivity, origin) {
                self.add(value, Secret { origin, sensitivity });
            }
        }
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
        other.sources.iter().for_each(|(value, source)| self.add_source(value, source.clone()));
    }

    /// Takes over what was `found` in the `value` of an environment variable.
    pub fn extend_from_variable(&mut self, variable: &str, value: &str, found: &Self) {
        self.extend(found);
        for secret in found.values() {
            self.add_source(secret, variables::Source::of(secret, variable, value, found.values()));
        }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &str> {
        self.known.keys().map(String::as_str)
    }

    /// For names and logs, which must not depend on a key: every given secret is `[secret:text]`.
    /// What is compared needs [`Self::tagging_masker`].
    pub fn masker(&self) -> Masker {
        Masker::new(self, None)
    }

    /// For what is compared: each secret gets a tag of its own.
    pub fn tagging_masker(&self, key: &MaskKey) -> Masker {
        let brought = self.known.iter().filter(|(_, secret)| secret.origin == Origin::Brought);
        let tokens: Vec<_> =
            brought.filter_map(|(value, _)| Some((value.as_str(), jwt::decoded(value)?))).collect();
        let mut secrets = Cow::Borrowed(self);
        for (_, content) in &tokens {
            secrets.to_mut().learn_document(content.as_str(), Origin::Brought);
        }
        Masker::new(&secrets, Some(key)).with_tokens(&tokens)
    }

    fn add_source(&mut self, value: &str, source: variables::Source) {
        if self.sources.get(value).is_none_or(|known| source < *known) {
            self.sources.insert(value.to_owned(), source);
        }
    }

    fn add(&mut self, value: &str, secret: Secret) {
        if !value.is_empty() {
            let known = self.known.entry(value.to_owned()).or_insert(secret);
            *known = secret.min(*known);
        }
    }
}

/// A value as it is written, as a URL means it, and as a form means it.
fn spellings(value: &str) -> [Cow<'_, str>; 3] {
    let in_url = percent_decode_str(value).decode_utf8_lossy();
    let in_form = match value.contains('+') {
        true => percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned().into(),
        false => in_url.clone(),
    };
    [value.into(), in_url, in_form]
}

/// Under any other name, a number is a count or a row's id.
fn is_numeric_password(name: &str, node: Node<'_>) -> bool {
    node.kind() == Kind::Number && node.text().len() >= 4 && sensitivity(name) == Some(Sensitivity::Password)
}

#[cfg(test)]
mod tests;
