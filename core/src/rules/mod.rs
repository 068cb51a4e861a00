//! What the user says is noise, which known changes they accept, and which changes fail a run.

mod policy;
mod rewrite;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use policy::{FailOn, Level};
pub use rewrite::rewrite_rules;

use crate::document::read_config;
use crate::document::{Document, Json, Kind, Node, Selector};
use crate::words::{escaped_for_json, matches_wildcards};
use crate::{Error, Input};

/// One rule: a reason, an optional scope, and exactly one action.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    /// Only routes and operations whose name matches, with or without `SERVICE: `; `*` stands for any text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routes: Option<String>,
    /// Only probes whose name matches; `*` stands for any text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probes: Option<String>,
    /// A JSONPath to values that are not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore: Option<Selector>,
    /// A header that is not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore_header: Option<String>,
    /// A regular expression for text that is not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore_text: Option<String>,
    /// A JSONPath to arrays whose order means nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unordered: Option<Selector>,
    /// A JSONPath to arrays whose items are paired by `key`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<Selector>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// A JSONPath to numbers that may differ by `tolerance`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<Selector>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// The fingerprint of one known change.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "fingerprint")]
    pub accept: Option<String>,
    /// With `accept`, for what exploring found: the requests that showed it. `samediff accept` writes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    /// With `level`: only changes of this kind, such as `added`; `*` stands for any text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What becomes of the changes, whatever `failOn` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// Why. Reports show it beside what the rule set aside.
    pub reason: String,
}

/// The reproducer of an explored cause.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    /// That of the last step.
    pub operation: String,
    /// The kind of change that the last step showed.
    pub kind: String,
    /// Routes, from a fresh start.
    pub steps: Vec<Json>,
}

/// YAML reads a fingerprint such as `12345678e901` as a number.
fn fingerprint<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<Option<String>, D::Error> {
    Ok(Some(format!("{:0>12}", Json::deserialize(reader)?.to_text().to_ascii_lowercase())))
}

impl Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, writer)
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let rule = Self::deserialize(reader)?;
        rule.fault().map_or(Ok(rule), |fault| Err(serde::de::Error::custom(fault)))
    }
}

/// What a rule is held against, by one of its names.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'s> {
    /// Or an operation.
    Route(&'s str),
    Probe(&'s str),
    Document(&'s str),
}

/// All that a rule may call a route: its name and its label, each also after any of its owners.
pub(crate) fn aliases(name: &str, label: Option<String>, owners: &[impl AsRef<str>]) -> Vec<String> {
    let bare = Vec::from_iter([name.to_owned()].into_iter().chain(label));
    let owned = owners.iter().flat_map(|owner| bare.iter().map(|name| format!("{}: {name}", owner.as_ref())));
    owned.chain(bare.iter().cloned()).collect()
}

impl Rule {
    pub(crate) fn holds_for(&self, subject: Subject<'_>) -> bool {
        match (subject, &self.routes, &self.probes) {
            (_, None, None) => true,
            (Subject::Route(name), Some(pattern), _) | (Subject::Probe(name), _, Some(pattern)) => {
                matches_wildcards(&pattern.to_lowercase(), &name.to_lowercase())
            }
            _ => false,
        }
    }

    /// On one line as people would type it, which is both JSON and YAML.
    pub(crate) fn spaced(&self) -> String {
        let compact = Json::of(self);
        let member = |(key, value): (&str, Node<'_>)| format!("\"{key}\": {}", value.to_json().as_str());
        let members =
            Document::from_json(compact.as_str()).map(|it| Vec::from_iter(it.root().entries().map(member)));
        escaped_for_json(&format!("{{{}}}", members.unwrap_or_default().join(", "))).into_owned()
    }

    /// The others are the gate's.
    pub(crate) fn is_for_noise(&self) -> bool {
        self.accept.is_none() && self.level.is_none()
    }

    /// Whether a change that would fail the run may pass with this rule. An accept rule names its one change.
    pub fn may_hide(&self) -> bool {
        self.accept.is_none() && self.array.is_none() && self.level != Some(Level::Fail)
    }

    fn fault(&self) -> Option<String> {
        let selectors = [&self.ignore, &self.unordered, &self.array, &self.number];
        let texts = [&self.ignore_header, &self.ignore_text, &self.accept];
        let actions = selectors.into_iter().flatten().count() + texts.into_iter().flatten().count();
        let fault = if self.kind.is_some() && self.level.is_none() {
            "`kind` goes with a `level`: fail, note or ignore"
        } else if actions + usize::from(self.level.is_some()) != 1 {
            "a rule needs exactly one of ignore, ignoreHeader, ignoreText, unordered, array, number, accept and level"
        } else if self.seen.is_some() && self.accept.is_none() {
            "`seen` goes with `accept`"
        } else if self.reason.trim().is_empty() {
            "a rule needs a reason"
        } else if self.array.is_some() != self.key.is_some() {
            "`array` and `key` go together"
        } else if self.number.is_some() != self.tolerance.is_some_and(|tolerance| tolerance >= 0.0) {
            "`number` goes with a `tolerance` of 0 or more"
        } else if let Some(kind) = &self.kind {
            return policy::fault_of_kind(kind);
        } else {
            let error = regex_lite::Regex::new(self.ignore_text.as_ref()?).err()?;
            return Some(format!("`ignoreText` is not a regular expression: {error}"));
        };
        Some(fault.to_owned())
    }
}

/// One line that is both JSON and YAML, without the steps under `seen`.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escaped_for_json(Json::of(&Self { seen: None, ..self.clone() }).as_str()))
    }
}

/// A rules file. Other keys are left alone, so that a config can be given as one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RulesFile {
    pub(crate) rules: Option<Vec<Rule>>,
    /// The mildest harm that fails a run.
    pub(crate) fail_on: Option<FailOn>,
}

impl RulesFile {
    /// Reads a list of rules, bare or under `rules`.
    pub(crate) fn read(input: Input<'_>) -> Result<Self, Error> {
        let document = Document::read(input)?;
        let root = document.root();
        if root.kind() == Kind::Array {
            return Ok(Self { rules: Some(read_config(input)?.0), fail_on: None });
        }
        if root.get("rules").or(root.get("failOn")).is_none() {
            return Err(input.error("missing field `rules`; write a list of rules, bare or under that key"));
        }
        Ok(read_config(input)?.0)
    }
}
