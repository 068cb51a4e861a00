//! `samediff json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use samediff_core::sides::Sides;
use samediff_core::{Format, compare_json};

use crate::files;
use crate::reporting::ReportFlags;

/// Compare any two JSON or YAML documents
#[derive(clap::Args)]
pub struct JsonVerb {
    before: PathBuf,
    after: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
}

impl JsonVerb {
    pub fn run(self) -> Result<u8> {
        let Sides { base: before, head: after } = files::read_both(Sides::new(&self.before, &self.after))?;
        let report = compare_json(before.input(), after.input(), &self.report.options_for_text()?)?;
        self.report.deliver(&report, Format::Text, Path::new(""))
    }
}
