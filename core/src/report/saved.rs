//! A report as a JSON file: the command's own keys, then the keys that all reports share.

use super::{Findings, REPORT_VERSION, Report};
use crate::document::{Document, Json};
use crate::{Error, Input};

/// Any other key is the command's own.
const SHARED_KEYS: &str = "formatVersion command verdict headline inputs notes causes accepted noise items coverage rerunCommand exitCode";

impl Report {
    pub(crate) fn to_json(&self) -> String {
        let shared = Json::of(&self.findings);
        let members = [self.details.as_str(), shared.as_str()].map(|object| &object[1..object.len() - 1]);
        let comma = if members[0].is_empty() { "" } else { "," };
        let compact = format!(r#"{{{}{comma}{},"exitCode":{}}}"#, members[0], members[1], self.exit_code);
        // A value at the nesting limit lies deeper still in a report, which then stays on one line.
        let indented = Document::from_json(compact.as_str()).map(|whole| whole.root().to_indented_json());
        indented.unwrap_or(compact) + "\n"
    }

    /// Opens a report that was saved in JSON format.
    pub fn open(file: Input<'_>) -> Result<Self, Error> {
        let document = Document::read(file)?;
        let root = document.root();
        let version = root.get("formatVersion").and_then(|version| version.text().parse().ok());
        if let Some(version) = version.filter(|&version| version > REPORT_VERSION) {
            return Err(Error::too_new(file.name, version, REPORT_VERSION));
        }
        let Some(exit_code) = version.and(root.get("exitCode")).and_then(|code| code.text().parse().ok())
        else {
            return Err(file.error("this is not a samediff report; save one with `--format json`"));
        };
        let findings: Findings = serde_json::from_str(&root.to_json_on_source_lines()).map_err(|error| {
            file.error(format!("the report is damaged: {}", crate::error::in_plain_words(&error)))
                .on_line(error.line())
        })?;
        let own = root.entries().filter(|(key, _)| !SHARED_KEYS.split(' ').any(|shared| shared == *key));
        let details = Json::object(&Vec::from_iter(own.map(|(key, value)| (key, value.to_json()))));
        Ok(Self { details, findings, exit_code, all: false })
    }
}
