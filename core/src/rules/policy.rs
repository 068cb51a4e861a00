//! Which changes fail a run: by their harm, and by rules for their kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rule;
use crate::InvalidValue;
use crate::kinds::{self, Harm};
use crate::words::matches_wildcards;

/// The mildest change that fails a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[schemars(!try_from)]
#[non_exhaustive]
pub enum FailOn {
    /// Also what was removed or retyped, and what breaks a contract.
    #[default]
    Breaking,
    /// Also changed values, and what needs review in a contract.
    #[serde(rename = "value")]
    Review,
    /// Also what was added.
    Any,
    /// Only a changed status, exit code, error or redirect.
    Failure,
}

impl FailOn {
    /// Whether `new` lets a change pass that fails under `old`. Unset is `any` for replies and `breaking` for contracts.
    #[doc(hidden)]
    pub fn is_looser(new: Option<Self>, old: Option<Self>) -> bool {
        let harms = [Harm::Breaking, Harm::Value, Harm::Addition];
        [Self::Any, Self::Breaking].into_iter().any(|unset| {
            let [new, old] = [new, old].map(|level| level.unwrap_or(unset));
            harms.into_iter().any(|harm| old.includes(harm) && !new.includes(harm))
        })
    }

    pub(crate) fn includes(self, harm: Harm) -> bool {
        harm <= match self {
            Self::Failure => Harm::Failure,
            Self::Breaking => Harm::Breaking,
            Self::Review => Harm::Value,
            Self::Any => Harm::Addition,
        }
    }
}

impl std::str::FromStr for FailOn {
    type Err = InvalidValue;

    /// Reads the names that `--fail-on` takes, in any letter case.
    fn from_str(name: &str) -> Result<Self, InvalidValue> {
        match name.trim().to_ascii_lowercase().as_str() {
            "failure" => Ok(Self::Failure),
            "breaking" => Ok(Self::Breaking),
            "value" | "review" => Ok(Self::Review),
            "any" => Ok(Self::Any),
            _ => Err(InvalidValue("the levels are failure, breaking, value (or review) and any".to_owned())),
        }
    }
}

impl std::fmt::Display for FailOn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::document::Json::of(self).to_text())
    }
}

impl TryFrom<String> for FailOn {
    type Error = InvalidValue;

    fn try_from(name: String) -> Result<Self, InvalidValue> {
        name.parse()
    }
}

/// What becomes of a change. Earlier is stricter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[schemars(!try_from)]
pub enum Level {
    /// It fails the run.
    Fail,
    /// It is listed, and the run passes.
    Note,
    /// It is counted with the noise.
    Ignore,
}

impl TryFrom<String> for Level {
    type Error = InvalidValue;

    fn try_from(name: String) -> Result<Self, InvalidValue> {
        match name.trim().to_ascii_lowercase().as_str() {
            "fail" => Ok(Self::Fail),
            "note" => Ok(Self::Note),
            "ignore" => Ok(Self::Ignore),
            _ => Err(InvalidValue(format!("`{name}` is no level; the levels are fail, note and ignore"))),
        }
    }
}

fn names_kind(pattern: &str, kind: &str) -> bool {
    matches_wildcards(&pattern.trim().to_ascii_lowercase(), kind)
}

/// A mistyped kind would leave the gate as it was, without a word.
pub(super) fn fault_of_kind(pattern: &str) -> Option<String> {
    if kinds::names().any(|kind| names_kind(pattern, kind)) {
        return None;
    }
    let nearest = kinds::names().min_by_key(|kind| strsim::osa_distance(kind, &pattern.to_lowercase()))?;
    Some(format!("no change is of the kind `{pattern}`; the nearest is `{nearest}`"))
}

impl Rule {
    pub(crate) fn is_for_kind(&self, kind: &str) -> bool {
        self.kind.as_ref().is_none_or(|pattern| names_kind(pattern, kind))
    }

    /// Of two rules that fit a change, the one that spells out more of its place decides, and then of its kind.
    pub(crate) fn narrowness(&self) -> (usize, usize) {
        let spelled =
            |pattern: &Option<String>| pattern.iter().flat_map(|it| it.split('*')).map(str::len).sum();
        (usize::max(spelled(&self.routes), spelled(&self.probes)), spelled(&self.kind))
    }
}
