//! Ending head so that it writes which lines ran, and reading that.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use rustix::process::Signal;
use samediff_core::observation::lines::{Checkout, Lines};

use super::Run;
use super::log_excerpt::with_end_of_log;
use super::secrets::masked_log;
use super::workspace::Workspace;
use crate::config::explore::Coverage;
use crate::files;
use crate::instance::Server;
use crate::kept_error::KeptError;
use crate::transport::variables::Environment;

/// How long a service may take to write its counts.
const GRACE: Duration = Duration::from_secs(20);

pub struct CoverageCollector<'r> {
    run: &'r Run<'r>,
    coverage: &'r Coverage,
    /// The service's.
    dir: &'r str,
    /// Runtimes differ in which of the two lets them write.
    signal: Signal,
    /// Those of all starts, or why the last one gave none.
    pub lines: Result<Lines, KeptError>,
}

impl<'r> CoverageCollector<'r> {
    pub fn new(run: &'r Run<'r>, coverage: &'r Coverage, dir: &'r str) -> Self {
        Self { run, coverage, dir, signal: Signal::TERM, lines: Err(KeptError::new("head was not started")) }
    }

    /// Says whether another start is worth making, which is then ended as Ctrl-C would end it.
    pub fn wants_an_interrupt(&mut self) -> bool {
        let is_untried = self.lines.is_err() && self.signal == Signal::TERM;
        if is_untried {
            self.signal = Signal::INT;
        }
        is_untried
    }

    /// Before a start: a file that was committed, or that `setup` left, is not of this run.
    pub fn clear(&self, workspace: &Workspace<'_>) {
        if let Ok(worktree) = workspace.worktree() {
            // If it stays, head cannot write it either, which is then reported.
            _ = std::fs::remove_file(worktree.folder("").join(&self.coverage.file));
        }
    }

    /// Stops head so that it writes what ran, and returns its log.
    pub fn stop(&mut self, server: Server, variables: &Environment, workspace: &Workspace<'_>) -> Vec<u8> {
        let log = server.stop_gently(self.signal, GRACE);
        let (earlier, mut lines) = match std::mem::replace(&mut self.lines, Ok(Lines::default())) {
            Ok(lines) => (true, lines),
            Err(_) => (false, Lines::default()),
        };
        // A start that crashed writes nothing, and what the others ran still stands.
        self.lines = match self.read(variables, workspace, &mut lines) {
            Err(error) if !earlier => Err(error.into()),
            _ => Ok(lines),
        };
        log
    }

    fn read(&self, variables: &Environment, workspace: &Workspace<'_>, lines: &mut Lines) -> Result<()> {
        let (run, mut log) = (self.run, Vec::new());
        let ran = workspace.prepare(
            self.coverage.command.as_slice(),
            self.dir,
            "coverage",
            variables,
            run.project.config.timeout(None),
            &mut log,
        );
        ran.map_err(|fault| {
            anyhow!(with_end_of_log(&format!("its `command` {fault}"), &masked_log(&log, &run.secrets), None))
        })?;

        let path = workspace.worktree().map_err(anyhow::Error::msg)?.folder("").join(&self.coverage.file);
        anyhow::ensure!(path.is_file(), "{} was not written", self.coverage.file);
        let file = files::Loaded { name: self.coverage.file.clone(), ..files::read(&path)? };
        let checkout = Checkout {
            root: &workspace.folders()[0],
            project: &run.project.in_repository(self.dir),
            files: &BTreeSet::from_iter(run.repository.git.files_of(run.refs.commits().head)?),
        };
        Ok(lines.add(file.input(), &checkout)?)
    }
}
