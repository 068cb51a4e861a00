//! `samediff openapi`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use samediff_core::sides::Sides;
use samediff_core::{Format, compare_openapi};

use crate::checkout::specs::SpecFiles;
use crate::reporting::ReportFlags;

/// Compare two OpenAPI or Swagger documents by what they mean
#[derive(clap::Args)]
pub struct Openapi {
    /// The old document: a file, or REV:path in git
    base: PathBuf,
    /// The new document: a file, or REV:path in git
    head: PathBuf,
    #[command(flatten)]
    report: ReportFlags,
}

impl Openapi {
    pub fn run(self) -> Result<u8> {
        let options = self.report.options_for_text()?.last_work();
        let Sides { base, head } = SpecFiles::open_both(Sides::new(&self.base, &self.head))?;
        let fail_on = options.fail_on_with(None).unwrap_or_default();
        let report = compare_openapi(&base.spec(), &head.spec(), fail_on, &options)?;
        self.report.deliver(&report, Format::Text, Path::new(""))
    }
}
