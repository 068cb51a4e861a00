//! A report as a JSON file: the command's own keys, then the keys that all reports share.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Command, Details, Findings, REPORT_VERSION, Report};
use crate::document::{Document, Json};
use crate::observation::secrets::Masker;
use crate::{Error, Input};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Saved<'r> {
    #[serde(flatten)]
    details: &'r Details,
    #[serde(flatten)]
    findings: &'r Findings,
    exit_code: u8,
}

impl Report {
    pub(crate) fn to_json(&self) -> String {
        let compact =
            Json::of(&Saved { details: &self.details, findings: &self.findings, exit_code: self.exit_code });
        // A value at the nesting limit lies deeper still in a report, which then stays on one line.
        let indented = Document::from_json(compact.as_str()).map(|whole| whole.root().to_indented_json());
        indented.unwrap_or_else(|_| compact.as_str().to_owned()) + "\n"
    }

    /// Without the secrets that `masker` knows, in whichever format it is then rendered.
    #[doc(hidden)]
    pub fn masked(self, masker: &Masker) -> Result<Self, Error> {
        match masker.leaving(&self.to_json()) {
            Cow::Borrowed(_) => Ok(self),
            Cow::Owned(json) => {
                Ok(Self { all: self.all, ..Self::open(Input::new("report.json", json.as_bytes()))? })
            }
        }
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

        // Each half reads the whole text and skips the other's keys, since `flatten` cannot read exact numbers.
        let text = root.to_json_on_source_lines();
        let findings: Findings = read(file, &text)?;
        let details = match findings.command {
            Command::Compare => Details::Compare(read(file, &text)?),
            Command::Json => Details::Json(read(file, &text)?),
            Command::Openapi => Details::Openapi(read(file, &text)?),
            Command::Differential => Details::Differential(read(file, &text)?),
        };
        Ok(Self { details, findings, exit_code, all: false })
    }
}

fn read<T: DeserializeOwned>(file: Input<'_>, text: &str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| {
        file.error(format!("the report is damaged: {}", crate::error::in_plain_words(&error)))
            .on_line(error.line())
    })
}
