//! A worktree that `setup` has made ready for probes and services.

use std::time::Duration;

use anyhow::Result;
use samediff_core::sides;
use samediff_core::words::shortened;

use super::Run;
use super::secrets::masked_log;
use crate::checkout::worktree::Worktree;
use crate::config::differential::each;
use crate::process::{Ending, Keep, Process};
use crate::reporting;

const LOG_LINES_SHOWN: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Base,
    Head,
    /// Base again, counted from 1.
    Rerun(usize),
}

impl Side {
    pub fn version(self) -> sides::Side {
        if self == Self::Head { sides::Side::Head } else { sides::Side::Base }
    }

    /// All have one length, so that a worktree's path moves no column in a probe's output.
    pub fn name(self) -> String {
        match self {
            Self::Base => "base".to_owned(),
            Self::Head => "head".to_owned(),
            Self::Rerun(round) => format!("re-{round}"),
        }
    }
}

pub struct Stage<'s> {
    pub side: Side,
    worktree: Worktree<'s>,
    /// What `setup` left running ends with the stage.
    setup: Result<Vec<Process>, String>,
}

impl<'s> Stage<'s> {
    pub fn set_up(run: &Run<'_>, side: Side, worktree: Worktree<'s>) -> Result<Self> {
        let mut stage = Self { side, worktree, setup: Ok(Vec::new()) };
        let (commands, mut log) = (each(&run.project.config.setup), Vec::new());
        if commands.is_empty() {
            return Ok(stage);
        }
        stage.announce("setup");
        let outcome = stage.prepare(commands, "setup", None, run.project.config.timeout(None), &mut log);
        let log = masked_log(&log, &run.secrets);
        run.artifacts.write(&format!("{}/{}.setup.log", run.artifacts.folder, side.name()), &log)?;
        stage.setup = outcome.map_err(|fault| with_end_of_log(&format!("`setup` {fault}"), &log));
        Ok(stage)
    }

    /// The worktree, unless `setup` failed in it.
    pub fn worktree(&self) -> Result<&Worktree<'s>, String> {
        self.setup.as_ref().map(|_| &self.worktree).map_err(String::clone)
    }

    pub fn announce(&self, label: &str) {
        let side = if let Side::Rerun(_) = self.side { "base again".to_owned() } else { self.side.name() };
        reporting::tell(&format!("{side}: {label}"));
    }

    /// Runs commands that must all succeed. What they leave running lives as long as the result.
    pub fn prepare(
        &self,
        commands: &[String],
        part: &str,
        port: Option<u16>,
        timeout: Duration,
        log: &mut Vec<u8>,
    ) -> Result<Vec<Process>, String> {
        let run = |command: &String| {
            let process = self
                .worktree
                .start(command, part, port, Keep::Log)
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
    let mut lines: Vec<_> =
        log.trim_end().lines().rev().take(LOG_LINES_SHOWN).map(|line| shortened(line, 300)).collect();
    lines.reverse();
    if lines.is_empty() {
        format!("{fault}, and printed nothing")
    } else {
        format!("{fault}. The end of its log:\n{}", lines.join("\n"))
    }
}
