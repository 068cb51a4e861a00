//! The part of a report that all four comparing commands share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CauseLines, ChangedLines, Coverage, InputDigest, Location, Reproducer, Role, TimeSpent};
use crate::document::Json;
use crate::evidence::{Evidence, GapKind, Harm, Layout, Part, Place, SideBySide, Starts};
use crate::rules::{Level, Rule};
use crate::sides::Sides;
use crate::words::counted;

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
    /// Those that fail the run, and then those that are only noted. Worst first.
    pub causes: Vec<Cause>,
    /// Causes that a rule accepts. They do not count towards the verdict.
    pub accepted: Vec<Cause>,
    /// Places at which the samples neither show a change nor rule one out. They do not count towards the verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsettled: Vec<Cause>,
    /// Differences that were set aside, with their evidence.
    pub noise: Vec<Noise>,
    /// Every route, probe, operation or document, with its verdict.
    pub items: Vec<Item>,
    /// How many different requests were sent to each side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_lines: Option<ChangedLines>,
    /// The accept and noise rules that matched nothing. It is empty after a part of a run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused_rules: Vec<Rule>,
    /// A shell command that repeats the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun_command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<TimeSpent>,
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
            unsettled: Vec::new(),
            noise: Vec::new(),
            items: Vec::new(),
            requests: None,
            coverage: None,
            unused_rules: Vec::new(),
            changed_lines: None,
            rerun_command: None,
            time: None,
        }
    }

    /// What a headline adds where its counts rest on less than evidence: `; 1 unsettled; 3 assumed`.
    pub(crate) fn caveats(&self) -> String {
        let unsettled = self.unsettled.iter().map(Cause::place_count).sum();
        let assumed = self.noise.iter().filter(|noise| noise.assumed).map(|noise| noise.count).sum();
        let caveats = [(unsettled, "place", "unsettled"), (assumed, "difference", "assumed to be noise")];
        let due = caveats.into_iter().filter(|(count, ..)| *count > 0);
        due.map(|(count, noun, what)| format!("; {} {what}", counted(count, noun))).collect()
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
    /// Something changed, in no way that fails the run.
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
    /// How often it was seen, unless each side was started once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<Starts>,
    /// The reason of the rule that accepts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_because: Option<String>,
    /// Whether it fails the run, unless it is accepted or unsettled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// The reason of the rule that gave it that level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level_because: Option<String>,
    /// Among several services or contracts: the `routes` that keep an accept rule to the one that shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// For a change of status or shape in a run with a contract: whether the contract says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<ContractEvidence>,
    /// Where its service was traced: the changed lines that its requests ran. Head's come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<CauseLines>,
    /// In `differential`: the changed line at which to show it. Without `lines` that is just the first changed line of
    /// code, which may have nothing to do with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub near: Option<Location>,
    /// For what exploring found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Reproducer>,
    /// For a route: the request of its first place as a shell command, after those that it takes values from.
    /// They need `$BASE_URL`, and a variable for each secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curl: Vec<String>,
    /// In `differential` and `check`: a shell command that accepts it. It needs `$REASON`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accept_command: Option<String>,
}

impl Cause {
    pub(crate) fn new(kind: &str, harm: Harm, part: Part, summary: String, places: Vec<Place>) -> Self {
        Self {
            fingerprint: String::new(),
            kind: kind.to_owned(),
            harm,
            part,
            summary,
            places,
            total_places: None,
            rule: None,
            starts: None,
            accepted_because: None,
            level: None,
            level_because: None,
            scope: None,
            declared: None,
            contract: None,
            lines: Vec::new(),
            near: None,
            reproducer: None,
            curl: Vec::new(),
            accept_command: None,
        }
    }

    pub(crate) fn place_count(&self) -> usize {
        self.total_places.unwrap_or(self.places.len())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContractEvidence {
    pub location: Location,
    /// A value that one side accepts and the other does not.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub witness: Option<Json>,
    /// The side whose contract refuses the witness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_by: Option<Role>,
    /// Of an `enum` or its like, if the summary cannot name them all: the values that only before lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_values: Vec<String>,
    /// The same for after.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_values: Vec<String>,
}

/// Differences at one place that one kind of evidence set aside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Noise {
    pub evidence: Evidence,
    pub part: Part,
    pub path: String,
    /// The evidence in words.
    pub why: String,
    /// It is a guess from how the values look, made because nothing could be asked again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assumed: bool,
    pub count: usize,
    /// The items that showed it.
    pub items: Vec<String>,
    /// One example.
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    Route,
    /// An operation that exploring asked.
    Explored,
    Probe,
    /// An operation of a contract, which was only read.
    Contract,
}

impl ItemKind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Route => "route",
            Self::Explored => "explored operation",
            Self::Probe => "probe",
            Self::Contract => "contract operation",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub name: String,
    pub verdict: Verdict,
    /// In a `differential` report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ItemKind>,
    /// Its service or its contract, in a `differential` report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// How it failed in the same way on both sides, such as `401`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_alike: Option<String>,
    /// Why it was skipped or not checked. It may have several lines, such as the end of a log. An empty line parts
    /// one reason from the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// In a `differential` report: what kept it from being checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<GapKind>,
    /// For a route that shows a cause, but is not its first place: its request, as the `curl` of a cause has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curl: Vec<String>,
    /// For an item that differs: before and after as text, to show side by side. Of a large one, only the lines around
    /// its changes.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "as_array")]
    #[schemars(with = "Option<[String; 2]>")]
    pub sides: Option<Sides<String>>,
    /// How the comparison paired the lines of `sides`, and what it found in them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Layout>,
}

impl Item {
    pub(crate) const REASON_BREAK: &str = "\n\n";

    pub(crate) fn new(name: String, verdict: Verdict) -> Self {
        Self {
            name,
            verdict,
            kind: None,
            owner: None,
            failed_alike: None,
            reason: None,
            gap: None,
            curl: Vec::new(),
            sides: None,
            layout: None,
        }
    }

    /// One at least, which may be empty.
    pub(crate) fn reasons(&self) -> impl Iterator<Item = &str> {
        self.reason.as_deref().unwrap_or_default().split(Self::REASON_BREAK)
    }

    pub(crate) fn show(&mut self, view: Option<SideBySide>) {
        (self.sides, self.layout) = view.map(|view| (view.texts, view.layout)).unzip();
    }

    pub(crate) fn unanswered(name: String, verdict: Verdict, reason: &str) -> Self {
        Self { reason: Some(reason.to_owned()), ..Self::new(name, verdict) }
    }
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
