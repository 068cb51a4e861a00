//! `samediff differential`.

use anyhow::Result;
use samediff_core::{Format, Report};

use crate::process::stop;
use crate::reporting::ReportFlags;
use crate::run::differential::{self, Selection};

/// Run a config's services, probes and contracts at two git refs and compare them
#[derive(clap::Args)]
pub struct Differential {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    report: ReportFlags,
}

impl Differential {
    pub fn run(mut self) -> Result<u8> {
        let mut verdict_flags = Vec::from_iter(self.report.strict.then(|| "--strict".to_owned()));
        let cwd = self.selection.cwd.clone().unwrap_or_default();
        for file in &mut self.report.rules {
            verdict_flags.extend(["--rules".to_owned(), file.display().to_string()]);
            *file = cwd.join(&*file);
        }
        verdict_flags
            .extend(self.report.fail_on.iter().flat_map(|level| ["--fail-on".to_owned(), level.to_string()]));
        let deliver = |report: &Report| self.report.deliver(report, Format::Markdown, &cwd);
        let code = differential::run(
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
