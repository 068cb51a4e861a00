//! `samediff differential`.

use anyhow::Result;
use samediff_core::sides::Sides;
use samediff_core::{Format, Report};

use crate::checkout::refs::Wanted;
use crate::process::stop;
use crate::reporting::ReportFlags;
use crate::run::differential::{self, Selection};

/// Run a config's services, probes and contracts at two git refs and compare them
#[derive(clap::Args)]
pub struct Differential {
    /// The ref to compare against
    #[arg(long, value_name = "REF")]
    base: String,
    /// The ref with the change
    #[arg(long, value_name = "REF")]
    head: String,
    /// Compare against the commit where head forked from base
    #[arg(long)]
    merge_base: bool,
    /// Take head with the checkout's uncommitted edits and new files
    #[arg(long)]
    include_uncommitted: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl Differential {
    pub fn run(self) -> Result<u8> {
        let Self { base, head, merge_base, include_uncommitted, flags } = self;
        let names = Sides::new(base.as_str(), head.as_str());
        flags.run(&Wanted::Refs { names, merge_base, include_uncommitted }, Format::Markdown)
    }
}

// The flags that `check` has too. Clap would take a doc comment for the text of both verbs.
#[derive(clap::Args)]
pub struct RunFlags {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: ReportFlags,
}

impl RunFlags {
    pub fn run(mut self, wanted: &Wanted<'_>, format: Format) -> Result<u8> {
        let mut verdict_flags = Vec::from_iter(self.report.strict.then(|| "--strict".to_owned()));
        let cwd = self.selection.cwd.clone().unwrap_or_default();
        for file in &mut self.report.rules {
            verdict_flags.extend(["--rules".to_owned(), file.display().to_string()]);
            *file = cwd.join(&*file);
        }
        verdict_flags
            .extend(self.report.fail_on.iter().flat_map(|level| ["--fail-on".to_owned(), level.to_string()]));
        let deliver = |report: &Report| self.report.deliver(report, format, &cwd);
        let code = differential::run(
            wanted,
            &self.selection,
            self.report.options()?,
            self.report.strict,
            &verdict_flags,
            deliver,
        );
        stop::pass_on_signal();
        code
    }
}
