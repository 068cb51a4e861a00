//! `samediff openapi`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use samediff_core::sides::Sides;
use samediff_core::{FailOn, Format, compare_openapi};

use crate::checkout::specs::SpecFiles;
use crate::reporting::ReportFlags;

/// Compare two OpenAPI or Swagger documents by what they mean
#[derive(clap::Args)]
pub struct Openapi {
    /// The old document: a file, or REV:path in git
    base: PathBuf,
    /// The new document: a file, or REV:path in git
    head: PathBuf,
    /// The mildest change that exits 2: breaking, review or any
    #[arg(long, value_name = "LEVEL", default_value = "breaking")]
    fail_on: FailOn,
    #[command(flatten)]
    report: ReportFlags,
}

impl Openapi {
    pub fn run(self) -> Result<u8> {
        let options = self.report.options_for_text()?;
        let Sides { base, head } = SpecFiles::open_both(Sides::new(&self.base, &self.head))?;
        let report = compare_openapi(&base.spec(), &head.spec(), self.fail_on, &options)?;
        self.report.deliver(&report, Format::Text, Path::new(""))
    }
}
