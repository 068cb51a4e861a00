//! What the user says is noise, and which known changes they accept.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::read_config;
use crate::document::{Document, Json, Kind, Selector};
use crate::{Error, Input};

/// One rule: a reason, an optional scope, and exactly one action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    /// Only routes whose key matches; `*` stands for any text.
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
    /// Why. Reports show it beside what the rule set aside.
    pub reason: String,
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

impl Rule {
    fn fault(&self) -> Option<String> {
        let selectors = [&self.ignore, &self.unordered, &self.array, &self.number];
        let texts = [&self.ignore_header, &self.ignore_text, &self.accept];
        let actions = selectors.into_iter().flatten().count() + texts.into_iter().flatten().count();
        let fault = if actions != 1 {
            "a rule needs exactly one of ignore, ignoreHeader, ignoreText, unordered, array, number and accept"
        } else if self.reason.trim().is_empty() {
            "a rule needs a reason"
        } else if self.array.is_some() != self.key.is_some() {
            "`array` and `key` go together"
        } else if self.number.is_some() != self.tolerance.is_some_and(|tolerance| tolerance >= 0.0) {
            "`number` goes with a `tolerance` of 0 or more"
        } else {
            let error = regex_lite::Regex::new(self.ignore_text.as_ref()?).err()?;
            return Some(format!("`ignoreText` is not a regular expression: {error}"));
        };
        Some(fault.to_owned())
    }
}

/// One line that is both JSON and YAML.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Json::of(self).as_str())
    }
}

/// A rules file. Other keys are left alone, so that a config can be given as one.
#[derive(Deserialize, JsonSchema)]
pub struct RulesFile {
    rules: Vec<Rule>,
}

/// Reads a list of rules, bare or under `rules`.
pub fn read_rules(input: Input<'_>) -> Result<Vec<Rule>, Error> {
    if Document::read(input)?.root().kind() == Kind::Array {
        Ok(read_config(input)?.0)
    } else {
        Ok(read_config::<RulesFile>(input)?.0.rules)
    }
}

/// The reason for which a rule accepts the change with this fingerprint, if one does.
pub(crate) fn accepting<'r>(rules: &'r [Rule], fingerprint: &str) -> Option<&'r str> {
    rules.iter().find(|rule| rule.accept.as_deref() == Some(fingerprint)).map(|rule| rule.reason.as_str())
}
