//! `samediff compare`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use samediff_core::sides::Sides;
use samediff_core::{Format, Snapshots};

use crate::checkout::specs::SpecFiles;
use crate::files;
use crate::reporting::ReportFlags;

/// Compare two snapshots
#[derive(clap::Args)]
pub struct Compare {
    before: PathBuf,
    after: PathBuf,
    /// A further capture of before, best from another process, as evidence in place of guesses
    #[arg(long, value_name = "SNAPSHOT")]
    noise: Vec<PathBuf>,
    /// The OpenAPI document of before: a file, or REV:path in git
    #[arg(long, value_name = "FILE", requires = "head_spec")]
    base_spec: Option<PathBuf>,
    /// The OpenAPI document of after. With both, replies are held against their contracts
    #[arg(long, value_name = "FILE", requires = "base_spec")]
    head_spec: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
}

impl Compare {
    pub fn run(self) -> Result<u8> {
        let Sides { base: before, head: after } = files::read_both(Sides::new(&self.before, &self.after))?;
        let noise = self.noise.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
        let paths = self.base_spec.as_deref().zip(self.head_spec.as_deref());
        let specs = paths.map(|(base, head)| SpecFiles::open_both(Sides { base, head })).transpose()?;
        let mut snapshots = Snapshots::new(before.input(), after.input());
        if let Some(Sides { base, head }) = &specs {
            snapshots = snapshots.contracts(base.spec(), head.spec());
        }
        let snapshots = noise.iter().fold(snapshots, |snapshots, file| snapshots.noise(file.input()));
        self.report.deliver(
            &snapshots.compare(&self.report.options_for_text()?.last_work())?,
            Format::Text,
            Path::new(""),
        )
    }
}
