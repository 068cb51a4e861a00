//! One side's worktree: set up once, and put back as `setup` left it for each fresh start.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use samediff_core::experiment::Preparation;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::sides::Side;
use samediff_core::words::shortened;

use super::Run;
use super::outside::Outside;
use super::secrets::masked_log;
use crate::checkout::scratch::Scratch;
use crate::checkout::worktree::{RestorePoint, Worktree};
use crate::config::differential::each;
use crate::process::{Ending, Keep, Process};
use crate::reporting;
use crate::transport::variables::Environment;

const LOG_LINES_SHOWN: usize = 20;

pub struct Stage<'s> {
    pub side: Side,
    /// How often it was checked out and set up anew.
    pub fresh_setups: usize,
    run: &'s Run<'s>,
    scratch: &'s Scratch,
    worktree: Worktree<'s>,
    /// What `setup` left running, or why it failed.
    setup: Result<Vec<Process>, String>,
    /// The worktree as `setup` left it. Without one, a fresh start begins with the checkout.
    point: Option<RestorePoint>,
    /// Something has run in it since it was last made ready.
    is_used: AtomicBool,
}

impl<'s> Stage<'s> {
    pub fn check_out(run: &'s Run<'s>, scratch: &'s Scratch, side: Side) -> Result<Self> {
        let commit = run.refs.commits()[side];
        let worktree = Worktree::add(run.repository, scratch, side, commit, &run.project.inside)?;
        Ok(Self {
            side,
            fresh_setups: 0,
            run,
            scratch,
            worktree,
            setup: Ok(Vec::new()),
            point: None,
            is_used: AtomicBool::new(false),
        })
    }

    pub fn set_up(&mut self) -> Result<()> {
        let (config, mut log) = (&self.run.project.config, Vec::new());
        let commands = each(&config.setup);
        if commands.is_empty() {
            return Ok(());
        }
        reporting::tell(&format!("{}: setup", self.side.name()));
        let outcome = self.prepare(commands, "setup", &Environment::new(), config.timeout(None), &mut log);
        let (log, artifacts) = (masked_log(&log, &self.run.secrets), &self.run.artifacts);
        artifacts.add(format!("{}/{}.setup.log", artifacts.folder, self.side.name()), log.clone());
        self.setup = outcome.map_err(|fault| with_end_of_log(&format!("`setup` {fault}"), &log));

        // A daemon cannot be put back with the files, so a `setup` that leaves one is a part of each start.
        if self.setup.is_ok() && self.run.may_start_again() && !self.scratch.has_leftovers(self.side) {
            self.point = Some(self.worktree.save()?);
        }
        Ok(())
    }

    /// Returns what it installed outside the worktree, where the other side would run it too.
    pub fn set_up_watching_outside(&mut self) -> Result<Option<PathBuf>> {
        let commands = each(&self.run.project.config.setup);
        let outside = (!commands.is_empty()).then(|| Outside::before_setup(commands, self.scratch.folder()));
        self.set_up()?;
        let installed = outside.and_then(|outside| outside.installed(self.worktree.folder()));
        if let Some(path) = &installed {
            reporting::tell(&format!(
                "`setup` installs outside its worktree ({}), so it runs again before each start",
                path.display()
            ));
        }
        Ok(installed)
    }

    /// Makes the side ready for a fresh start.
    pub fn refresh(&mut self, preparation: Preparation) -> Result<()> {
        if !std::mem::take(self.is_used.get_mut()) && preparation == Preparation::Restore {
            return Ok(());
        }
        if let Some(point) = self.point.as_ref().filter(|_| preparation == Preparation::Restore) {
            return self.worktree.restore(point);
        }
        self.point = None;
        let has_setup = self.run.project.config.setup.is_some();
        self.fresh_setups += usize::from(has_setup || preparation == Preparation::SetUpAgain);
        self.worktree.check_out_again()?;
        // Checking out is slow enough to do only once more.
        if !has_setup {
            self.point = Some(self.worktree.save()?);
        }
        self.set_up()
    }

    /// Ends all that this side left running, so that the other is never served by it.
    pub fn clear(&mut self, spares_the_other: bool) {
        self.setup.iter_mut().for_each(Vec::clear);
        self.scratch.stop_daemons(spares_the_other.then_some(self.side));
    }

    /// Its `setup` leaves a daemon, which cannot be put back with the files.
    pub fn needs_setup_for_each_start(&self) -> bool {
        self.point.is_none() && self.run.project.config.setup.is_some() && self.run.may_start_again()
    }

    /// Equal for as long as no command leaves a file or a process behind.
    pub fn traces(&self) -> (u64, bool) {
        (self.worktree.state(), self.scratch.has_leftovers(self.side))
    }

    /// The worktree, unless `setup` failed in it.
    pub fn worktree(&self) -> Result<&Worktree<'s>, String> {
        self.is_used.store(true, Ordering::Relaxed);
        self.setup.as_ref().map(|_| &self.worktree).map_err(String::clone)
    }

    pub fn folders(&self) -> Vec<String> {
        self.worktree.folders()
    }

    /// Adds where and when the start of a snapshot was prepared.
    pub fn place(&self, service: &str, snapshot: Snapshot<'static>) -> Snapshot<'static> {
        let fresh_setups = Some(self.fresh_setups).filter(|count| *count > 0);
        Snapshot {
            service: Some(service.to_owned()),
            side: Some(self.side.into()),
            folders: self.folders(),
            fresh_setups,
            prepared_at: Some(self.run.prepared_at),
            ..snapshot
        }
    }

    /// Runs commands that must all succeed. What they leave running lives as long as the result.
    pub fn prepare(
        &self,
        commands: &[String],
        part: &str,
        variables: &Environment,
        timeout: Duration,
        log: &mut Vec<u8>,
    ) -> Result<Vec<Process>, String> {
        let run = |command: &String| {
            let process = self
                .worktree
                .start(command, part, variables, Keep::Log)
                .map_err(|fault| format!("did not start: {fault}"))?;
            let ending = process.finish(timeout);
            log.extend(process.take_log());
            match ending {
                Ending::Exited(0) => Ok(process),
                Ending::Exited(code) => Err(format!("exited with code {code}")),
                _ => Err(format!("timed out after {}ms", timeout.as_millis())),
            }
        };
        commands.iter().map(run).collect()
    }
}

pub fn with_end_of_log(fault: &str, log: &str) -> String {
    // Colours mean nothing outside a terminal.
    let log = anstream::adapter::strip_str(log).to_string();
    let mut lines: Vec<_> =
        log.trim_end().lines().rev().take(LOG_LINES_SHOWN).map(|line| shortened(line, 300)).collect();
    lines.reverse();
    if lines.is_empty() {
        format!("{fault}. Its log is empty.")
    } else {
        format!("{fault}. The end of its log:\n{}", lines.join("\n"))
    }
}
