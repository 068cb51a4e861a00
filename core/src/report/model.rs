//! The part of a report that all four comparing commands share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Coverage, InputDigest, Location};
use crate::document::Json;
use crate::sides::Sides;

/// The version of the JSON report that this build writes.
pub const REPORT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub format_version: u32,
    pub command: Command,
    pub verdict: Verdict,
    /// The counts in one line.
    pub headline: String,
    pub inputs: Vec<InputDigest>,
    /// What a reviewer should know before the causes.
    pub notes: Vec<Note>,
    /// Worst first.
    pub causes: Vec<Cause>,
    /// Causes that a rule accepts. They do not count towards the verdict.
    pub accepted: Vec<Cause>,
    /// Differences that were set aside, with their evidence.
    pub noise: Vec<Noise>,
    /// Every route, probe, operation or document, with its verdict.
    pub items: Vec<Item>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// A shell command that repeats the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun_command: Option<String>,
}

impl Findings {
    pub(crate) fn new(command: Command) -> Self {
        Self {
            format_version: REPORT_VERSION,
            command,
            verdict: Verdict::NotChecked,
            headline: String::new(),
            inputs: Vec::new(),
            notes: Vec::new(),
            causes: Vec::new(),
            accepted: Vec::new(),
            noise: Vec::new(),
            items: Vec::new(),
            coverage: None,
            rerun_command: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Command {
    Compare,
    Openapi,
    Json,
    Differential,
}

/// What became of an item, or of a whole run. Later is worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The user said not to run it.
    Skipped,
    /// Nothing differs but noise and accepted changes.
    Same,
    /// A contract changed, in no way that fails the run.
    Compatible,
    Changed,
    /// No answer, a command that is not found, an unresolved reference, or past a limit.
    NotChecked,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

/// Notes are shown in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    /// Something limits what the run can say: commands not allowed, edits left out, leaked state.
    Warning,
    /// A rule, route or probe differs between the two sides' configs.
    ConfigChanged,
    /// How many routes or probes failed in the same way on both sides.
    FailedAlike,
    UnusedRule,
    Info,
}

/// One change, with every place that shows it.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    /// Twelve hex digits over the kind, the places and both values.
    pub fingerprint: String,
    /// Such as `status-changed`, `type-changed` or a contract kind.
    pub kind: String,
    pub harm: Harm,
    pub part: Part,
    /// One line, such as `price: number → string`.
    pub summary: String,
    pub places: Vec<Place>,
    /// How many places there are, when `places` is capped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_places: Option<usize>,
    /// A rule to paste that sets this aside as noise. An accept rule needs only the fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The reason of the rule that accepts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_because: Option<String>,
    /// For a change of status or shape in a run with a contract: whether the contract says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<ContractEvidence>,
}

/// Causes are listed in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// A status, an exit code or an error changed.
    Failure,
    /// Something was removed or retyped, or a contract breaks.
    Breaking,
    /// A value changed, or a contract change needs review.
    Value,
    /// Something was added, or a contract changed compatibly.
    Addition,
}

/// Where in an item a difference is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Route,
    /// An HTTP status, or a probe's exit code.
    Status,
    Redirect,
    Header,
    Body,
    /// A rendered page's DOM, errors and failed requests.
    Page,
    Screenshot,
    Stdout,
    Stderr,
    Contract,
}

/// One spot that shows a change.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    /// The name of an entry in `items`.
    pub item: String,
    /// For people: `items[3].price`, a header's name, `line 4`, `footer > p`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// For programs: an RFC 6901 pointer into before, or into after for what was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// The pointer into after, where aligning arrays made it differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_pointer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub before: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub after: Option<Json>,
    /// In text, the unchanged words that come before the change.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub leading: String,
    /// In text, the unchanged words that follow it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub trailing: String,
    /// For a new order: the index before and the index after of each item that moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<(usize, usize)>,
    /// The differences that follow from a changed status, one line each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folded: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Box<Images>>,
}

/// Three PNG files in base64.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Images {
    pub before: String,
    pub after: String,
    pub marked: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContractEvidence {
    pub location: Location,
    /// A value that one side accepts and the other does not.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub witness: Option<Json>,
}

/// Differences at one place that one kind of evidence set aside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Noise {
    pub evidence: Evidence,
    pub part: Part,
    pub path: String,
    /// The evidence in words.
    pub why: String,
    pub count: usize,
    /// The items that showed it.
    pub items: Vec<String>,
    /// One example.
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// It varied on base.
    Varied,
    Clock,
    /// The run's own origin, port or folder.
    Place,
    /// A random id first seen in the reply to a write.
    Minted,
    Protocol,
    Rule,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub name: String,
    pub verdict: Verdict,
    /// Why it was skipped or not checked. It may have several lines, such as the end of a log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a changed item of modest size: before and after as text, to show side by side.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "as_array")]
    #[schemars(with = "Option<[String; 2]>")]
    pub sides: Option<Sides<String>>,
}

/// The sides as `[before, after]`.
mod as_array {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::sides::Sides;

    pub fn serialize<S: Serializer>(sides: &Option<Sides<String>>, writer: S) -> Result<S::Ok, S::Error> {
        sides.as_ref().map(|sides| (&sides.base, &sides.head)).serialize(writer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Sides<String>>, D::Error> {
        Ok(Option::deserialize(reader)?.map(|(base, head)| Sides { base, head }))
    }
}
