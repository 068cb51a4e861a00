//! `samediff check`.

use anyhow::Result;
use samediff_core::Format;

use super::differential::RunFlags;
use crate::checkout::refs::Wanted;

/// See what your branch and your uncommitted edits change. Exits with 0 if it passed, 1 if something changed, 2 for an
/// error and 3 if something was not checked
#[derive(clap::Args)]
pub struct Check {
    /// Compare against the commit where the branch left this ref, in place of the default branch
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
}

impl Check {
    pub fn run(self) -> Result<u8> {
        self.flags.run(&Wanted::WorkingTree { base: self.base.as_deref() }, Format::Text)
    }
}
