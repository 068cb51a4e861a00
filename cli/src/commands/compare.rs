//! `samediff compare`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use samediff_core::{Format, Snapshots};

use crate::files;
use crate::reporting::ReportFlags;

/// Compare two snapshots
#[derive(clap::Args)]
pub struct Compare {
    before: PathBuf,
    after: PathBuf,
    /// A further capture of before, best from another process, as evidence of noise
    #[arg(long, value_name = "SNAPSHOT")]
    noise: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
}

impl Compare {
    pub fn run(self) -> Result<u8> {
        let [before, after] = files::read_both([&self.before, &self.after])?;
        let noise = self.noise.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
        let snapshots = Snapshots::new(before.input(), after.input());
        let snapshots = noise.iter().fold(snapshots, |snapshots, file| snapshots.noise(file.input()));
        self.report.deliver(&snapshots.compare(&self.report.options()?)?, Format::Text, Path::new(""))
    }
}
