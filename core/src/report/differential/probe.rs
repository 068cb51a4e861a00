//! A probe's result, as findings and in codedecay's JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Status;
use super::merge::{self, Owner};
use crate::Report;
use crate::document::{Document, Json};
use crate::limits::MIB;
use crate::report::{Cause, Findings, Item, ItemKind, Note, NoteKind, Part, Place, Verdict};
use crate::sides::{Side, Sides};
use crate::words::{counted, shortened};

/// How much of a stream the report quotes. All of it is compared, and kept among the artifacts.
const QUOTED_BYTES: usize = MIB / 4;
const DIFFERENCES_SHOWN: usize = 50;

pub struct ProbeResult {
    pub id: String,
    /// Unique in the run.
    pub name: String,
    pub command: String,
    pub rerun_command: String,
    pub artifacts: ProbeArtifacts,
    /// Masked.
    pub sides: Sides<ProbeSide>,
    pub starts: Sides<usize>,
    /// Present if both sides ran to their end.
    pub report: Option<Report>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProbeArtifacts {
    pub directory: String,
    pub base_result: String,
    pub head_result: String,
    pub base_stdout: String,
    pub head_stdout: String,
    pub base_stderr: String,
    pub head_stderr: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SideStatus {
    Passed,
    /// It exited with another code than 0.
    Failed,
    TimedOut,
    /// It could not run, or printed more than the limit.
    Error,
    Skipped,
}

/// One run of a probe.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProbeSide {
    pub status: SideStatus,
    pub duration_ms: u64,
    pub stdout: String,
    pub stderr: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SideJson {
    #[serde(flatten)]
    pub side: ProbeSide,
    /// Standard output, if it is JSON.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Json::present")]
    pub structured_output: Option<Json>,
    /// Only the ends of the streams are quoted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl ProbeSide {
    /// The content of `base.result.json` or `head.result.json`.
    pub fn to_file(&self) -> String {
        serde_json::to_string_pretty(&self.json(false)).unwrap_or_default() + "\n"
    }

    fn json(&self, all: bool) -> SideJson {
        let most = if all { usize::MAX } else { QUOTED_BYTES };
        let end = |text: &str| text[text.ceil_char_boundary(text.len().saturating_sub(most))..].to_owned();
        let structured =
            (self.stdout.len() <= most).then(|| Document::from_json(self.stdout.as_str()).ok()).flatten();
        SideJson {
            side: ProbeSide {
                stdout: end(&self.stdout),
                stderr: end(&self.stderr),
                error: self.error.clone(),
                ..*self
            },
            structured_output: structured.map(|document| document.root().to_json()),
            truncated: self.stdout.len().max(self.stderr.len()) > most,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProbeJson {
    pub id: String,
    pub name: String,
    pub command: String,
    pub status: Status,
    pub differences: Vec<String>,
    /// How often each side was started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<Sides<usize>>,

    pub rerun_command: String,
    pub artifacts: ProbeArtifacts,
    pub base: SideJson,
    pub head: SideJson,
}

impl ProbeResult {
    pub(super) fn has_failed_alike(&self) -> bool {
        self.sides.all(|side| side.status == SideStatus::Failed)
            && self.report.as_ref().is_some_and(|report| report.verdict() == Verdict::Same)
    }

    pub(super) fn status(&self) -> Status {
        match &self.report {
            Some(report) => Status::of(report),
            None if self.sides.base.status == SideStatus::Skipped => Status::Skipped,
            None => Status::Failed,
        }
    }

    fn label(&self) -> String {
        format!("Probe: {}", self.name)
    }

    pub(super) fn add_to(&self, whole: &mut Findings) {
        let Some(report) = &self.report else {
            let reason = match (&self.sides.base.error, &self.sides.head.error) {
                (Some(base), Some(head)) if base == head => format!("on both sides: {base}"),
                (Some(base), Some(head)) => format!("on base: {base}\non head: {head}"),
                (Some(base), None) => format!("on base: {base}"),
                (None, Some(head)) => format!("on head: {head}"),
                (None, None) => "safety.allowCommands is not true".to_owned(),
            };
            let item = Item::unanswered(self.label(), self.status().verdict(), &reason);
            return whole.items.push(Item { kind: Some(ItemKind::Probe), ..item });
        };
        let owner = Owner { kind: ItemKind::Probe, name: None, has_peers: false };
        merge::absorb(whole, &report.findings, &owner, |_| self.label());
        if let Some(item) = whole.items.last_mut().filter(|_| self.has_failed_alike()) {
            item.failed_alike = Some(format!("exit code {}", self.sides.head.exit_code.unwrap_or_default()));
        }
        whole
            .notes
            .extend(report.findings.notes.iter().filter(|note| note.kind != NoteKind::FailedAlike).cloned());
    }

    pub(super) fn json(&self, all: bool) -> ProbeJson {
        ProbeJson {
            id: self.id.clone(),
            name: self.label(),
            command: self.command.clone(),
            status: self.status(),
            starts: Some(self.starts),
            differences: self.differences(if all { usize::MAX } else { DIFFERENCES_SHOWN }),
            rerun_command: self.rerun_command.clone(),
            artifacts: self.artifacts.clone(),
            base: self.sides.base.json(all),
            head: self.sides.head.json(all),
        }
    }

    /// One line for each difference, in codedecay's words where it has words for it.
    fn differences(&self, most: usize) -> Vec<String> {
        let causes = self.report.iter().flat_map(|report| &report.findings.causes);
        let ending_differs = self.report.is_none() || causes.clone().any(|cause| cause.part == Part::Status);
        let mut lines = if ending_differs { self.endings() } else { Vec::new() };
        for (part, stream) in [(Part::Stdout, "stdout"), (Part::Stderr, "stderr")] {
            let causes = causes.clone().filter(|cause| cause.part == part);
            if causes.clone().flat_map(|cause| &cause.places).any(|place| place.pointer.is_none()) {
                lines.push(format!("{stream} changed"));
            }
            lines.extend(
                causes.flat_map(|cause| cause.places.iter().map(move |place| describe(stream, cause, place))),
            );
        }
        lines.extend(causes.flat_map(|cause| &cause.places).flat_map(|place| place.folded.iter().cloned()));
        if lines.len() > most {
            let rest = lines.split_off(most).len();
            lines.push(format!("and {rest} more; --all lists them"));
        }
        lines
    }

    fn endings(&self) -> Vec<String> {
        let statuses = self.sides.as_ref().map(|side| Json::of(&side.status).to_text().into_owned());
        let codes =
            self.sides.as_ref().map(|side| side.exit_code.map_or("none".to_owned(), |code| code.to_string()));
        let changed =
            [("status", statuses), ("exit code", codes)].into_iter().filter(|(_, sides)| !sides.agree());
        changed.map(|(what, Sides { base, head })| format!("{what} changed from {base} to {head}")).collect()
    }
}

fn describe(stream: &str, cause: &Cause, place: &Place) -> String {
    let is_structured = place.pointer.is_some();
    let show = |side: Side| {
        let (value, (leading, trailing)) = (place.values()[side]?, place.context(side));
        Some(match is_structured {
            true => shortened(value.as_str(), 200).into_owned(),
            false => Json::of(&format!("{leading}{}{trailing}", shortened(&value.to_text(), 200)))
                .as_str()
                .to_owned(),
        })
    };
    let (path, stream) =
        (&place.path, if is_structured { format!("structured {stream}") } else { stream.to_owned() });
    let field = if is_structured { "field " } else { "" };
    match (show(Side::Base), show(Side::Head)) {
        (Some(before), Some(after)) if path.is_empty() => format!("{stream} changed: {before} -> {after}"),
        (Some(before), Some(after)) => format!("{stream} changed at {path}: {before} -> {after}"),
        (None, Some(after)) => format!("{stream} {field}{path} added: {after}"),
        (Some(before), None) => format!("{stream} {field}{path} removed: {before}"),
        (None, None) => format!("{stream} changed: {}", cause.summary),
    }
}

/// A broken probe is "the same" on both sides, and checks nothing.
pub(super) fn failed_alike(probes: &[ProbeResult]) -> Option<Note> {
    let named = |probe: &ProbeResult| {
        format!("{} (exit code {})", probe.name, probe.sides.head.exit_code.unwrap_or_default())
    };
    let alike: Vec<_> = probes.iter().filter(|probe| probe.has_failed_alike()).map(named).collect();
    let text = format!("{} failed alike on both sides: {}", counted(alike.len(), "probe"), alike.join(", "));
    (!alike.is_empty()).then_some(Note { kind: NoteKind::FailedAlike, text })
}
