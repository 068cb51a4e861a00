//! Tells what a file is, for a host whose user names no verb.

use serde::Serialize;

use crate::document::{Document, Kind};
use crate::{Error, Input};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    Snapshot,
    /// The routes that `capture` asks, which are easily taken for a snapshot.
    Config,
    Spec,
    Report,
    /// Any other JSON or YAML.
    Document,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub kind: FileKind,
    pub captured_at: Option<String>,
    /// Of a snapshot from `differential`.
    pub commit: Option<String>,
    pub side: Option<String>,
    /// A contract's own.
    pub version: Option<String>,
    /// Whether a contract has paths or webhooks, and not only parts for other contracts.
    pub has_operations: bool,
    /// The command that wrote a report.
    pub command: Option<String>,
}

const PLAIN_TEXT: &str = "plain text";

pub fn identify(file: Input<'_>) -> Result<Identity, Error> {
    let document = Document::read(file).map_err(|error| match other_format(file) {
        Some(format) => file.error(format!("this is {format}, not JSON or YAML")),
        None => error,
    })?;
    let root = document.root();
    if !root.kind().is_container() && !file.name.to_ascii_lowercase().ends_with(".json") {
        // To YAML, most text is one long string.
        let format = other_format(file).unwrap_or_else(|| PLAIN_TEXT.to_owned());
        return Err(file.error(format!("this is {format}, not JSON or YAML")));
    }

    let has = |key, kind| root.get(key).is_some_and(|value| value.kind() == kind);
    let has_verdict = has("command", Kind::String) && has("verdict", Kind::String);
    let captured_at = root.get("capturedAt").map(|time| time.text().to_owned());
    let kind = if has("routes", Kind::Array) && captured_at.is_some() {
        FileKind::Snapshot
    } else if has("routes", Kind::Array) && has("baseUrl", Kind::String) {
        FileKind::Config
    } else if has("formatVersion", Kind::Number) && has("exitCode", Kind::Number) && has_verdict {
        FileKind::Report
    } else if ["openapi", "swagger"].into_iter().any(|key| has(key, Kind::String) || has(key, Kind::Number)) {
        FileKind::Spec
    } else {
        FileKind::Document
    };
    let of_snapshot = |key| Some(root.get(key).filter(|_| kind == FileKind::Snapshot)?.text().to_owned());
    let version = root.get("info").and_then(|info| info.get("version")).map(|it| it.text().to_owned());
    let has_operations = kind == FileKind::Spec
        && ["paths", "webhooks", "x-webhooks", "x-ms-paths"]
            .into_iter()
            .any(|key| root.get(key).is_some_and(|all| all.count() > 0));
    let command = root.get("command").filter(|_| kind == FileKind::Report).map(|it| it.text().to_owned());
    let (commit, side) = (of_snapshot("commit"), of_snapshot("side"));
    Ok(Identity { kind, captured_at, commit, side, version, has_operations, command })
}

/// What a file that is no JSON or YAML is, unless it was meant to be one of those.
fn other_format(file: Input<'_>) -> Option<String> {
    if let Some(format) = infer::get(file.bytes) {
        return Some(match format.matcher_type() {
            infer::MatcherType::Image => "a picture".to_owned(),
            _ => format!("in {} format", format.extension().to_ascii_uppercase()),
        });
    }
    if is_binary(file.bytes) {
        return Some("a binary file".to_owned());
    }

    let ending = std::path::Path::new(file.name).extension()?.to_ascii_lowercase();
    let is_data = ["json", "yaml", "yml"].iter().any(|it| ending == *it) || file.bytes.starts_with(b"{");
    (!is_data).then(|| PLAIN_TEXT.to_owned())
}

/// Text in any encoding has no control characters at its start but for zeros, tabs and line ends.
fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(64).any(|byte| matches!(byte, 1..=8 | 14..=26)) && bytes.contains(&0)
}
