//! `samediff schema`.

use anyhow::Result;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::report::report_schema;
use samediff_core::rules::RulesFile;
use schemars::schema_for;

use crate::config::capture::CaptureConfig;
use crate::config::differential::Config;
use crate::reporting;

/// Print the JSON Schema of a kind of file, for an editor or a validator
#[derive(clap::Args)]
pub struct Schema {
    file: FileKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum FileKind {
    /// samediff.yml
    Config,
    /// The routes that `capture` asks
    Capture,
    /// A file for --rules
    Rules,
    /// What `capture` writes
    Snapshot,
    /// What --format json prints
    Report,
}

impl Schema {
    pub fn run(self) -> Result<u8> {
        reporting::print(&self.file.schema()?).map(|()| 0)
    }
}

impl FileKind {
    pub fn schema(self) -> Result<String> {
        let schema = match self {
            FileKind::Config => schema_for!(Config),
            FileKind::Capture => schema_for!(CaptureConfig),
            FileKind::Rules => schema_for!(RulesFile),
            FileKind::Snapshot => schema_for!(Snapshot<'_>),
            FileKind::Report => report_schema(),
        };
        Ok(serde_json::to_string_pretty(&schema)? + "\n")
    }
}
