//! `{{env.NAME}}` and `{{vars.NAME}}`. Any other braces are plain text.

use crate::kept_error::KeptError;
use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use samediff_core::document::{Json, Kind, Node};
use samediff_core::observation::secrets::variable_mask;
use samediff_core::plan::split_at_placeholder;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Placeholder<'t> {
    Env(&'t str),
    Var(&'t str),
}

/// Splits at the first placeholder: the text before it, the placeholder, and the text after it.
fn split(template: &str) -> Option<(&str, Placeholder<'_>, &str)> {
    let (before, name, after) = split_at_placeholder(template)?;
    let placeholder = match name.split_once('.')? {
        ("env", name) => Placeholder::Env(name),
        (_, name) => Placeholder::Var(name),
    };
    Some((before, placeholder, after))
}

pub fn placeholders(template: &str) -> impl Iterator<Item = Placeholder<'_>> {
    std::iter::successors(split(template), |(_, _, rest)| split(rest)).map(|(_, found, _)| found)
}

/// For each variable that a route has tried to extract, its value or the reason why it has none.
pub type Variables = BTreeMap<String, Result<Json, KeptError>>;

/// A service's own variables, which stand before those of this process.
pub type Environment = BTreeMap<String, String>;

/// Fills templates. An error says which variable is missing.
#[derive(Clone, Copy)]
pub struct Filler<'v> {
    pub variables: &'v Variables,
    pub environment: &'v Environment,
    /// Write masks for the environment's values, for the record of a request.
    pub hide_env: bool,
}

impl<'v> Filler<'v> {
    /// For where no route has been asked yet.
    pub fn of(environment: &'v Environment) -> Self {
        Self { variables: const { &Variables::new() }, environment, hide_env: false }
    }

    pub fn fill(self, template: &str) -> Result<String> {
        self.fill_escaping(template, |_, value| value.to_owned())
    }

    /// `escape` gets the text so far and the value to append to it.
    pub fn fill_escaping(self, template: &str, escape: impl Fn(&str, &str) -> String) -> Result<String> {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, placeholder, after)) = split(rest) {
            filled.push_str(before);
            let value = match placeholder {
                Placeholder::Env(name) if self.hide_env => variable_mask(name),
                Placeholder::Env(name) => escape(
                    &filled,
                    &self.environment.get(name).cloned().map_or_else(|| environment(name), Ok)?,
                ),
                Placeholder::Var(name) => escape(&filled, &self.variable(name)?.to_text()),
            };
            filled.push_str(&value);
            rest = after;
        }
        Ok(filled + rest)
    }

    /// A string that is one variable and nothing else takes that variable's JSON type.
    pub fn fill_json_string(self, template: &str) -> Result<Json> {
        match split(template) {
            Some(("", Placeholder::Var(name), "")) => self.variable(name),
            _ => Ok(Json::of(&self.fill(template)?)),
        }
    }

    fn variable(self, name: &str) -> Result<Json> {
        let value = self.variables.get(name).cloned();
        value
            .unwrap_or_else(|| Err(KeptError::new("no earlier route extracts it")))
            .map_err(|reason| anyhow!("the variable `{name}` has no value: {reason}"))
    }
}

/// Without the line break that a value read from a file often ends in.
pub fn environment(name: &str) -> Result<String> {
    let value = std::env::var(name).map_err(|_| anyhow!("the environment variable `{name}` is not set"))?;
    Ok(value.trim_end_matches(['\r', '\n']).to_owned())
}

pub(super) fn filled_json(node: Node<'_>, filler: Filler<'_>) -> Result<String> {
    let joined = |parts: Result<Vec<String>>| parts.map(|parts| parts.join(","));
    let member = |(key, value)| {
        Ok(format!("{}:{}", Json::of(&filler.fill(key)?).as_str(), filled_json(value, filler)?))
    };
    Ok(match node.kind() {
        Kind::Array => format!("[{}]", joined(node.items().map(|item| filled_json(item, filler)).collect())?),
        Kind::Object => format!("{{{}}}", joined(node.entries().map(member).collect())?),
        Kind::String => filler.fill_json_string(node.text())?.as_str().to_owned(),
        _ => node.text().to_owned(),
    })
}
