//! Running a probe on each side, and comparing what it printed.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use samediff_core::Report;
use samediff_core::compare::{ProbeRun, compare_probe};
use samediff_core::document::escape_invalid_utf8;
use samediff_core::limits::{MIB, OUTPUT_BYTES};
use samediff_core::observation::secrets::{Masker, Origin};
use samediff_core::report::Note;
use samediff_core::report::differential::{ProbeArtifacts, ProbeResult, ProbeSide, SideStatus, warning};
use samediff_core::sides::Sides;

use super::stage::{Side, Stage};
use super::{Check, Run, artifacts};
use crate::config::differential::Probe;
use crate::parallel::lock;
use crate::process::{Completeness, Ending, Keep, Streams};

const LATE_OUTPUT: &str = "a background job still held its output after it had ended, so later output was not \
    compared. End the command with `wait`, or send the job's output elsewhere.";

/// One run of a probe, unmasked.
struct Observation {
    side: ProbeSide,
    completeness: Completeness,
    started_at: i64,
    folders: Vec<String>,
}

pub struct ProbeCheck<'r> {
    run: &'r Run<'r>,
    /// Its place among the config's probes.
    index: usize,
    id: String,
    name: String,
    /// Base, head, and then the reruns of base.
    observations: Vec<Observation>,
    report: Option<Report>,
    /// Why a rerun was no evidence.
    doubt: Option<String>,
}

impl<'r> ProbeCheck<'r> {
    pub fn all(run: &'r Run<'r>) -> Vec<Self> {
        let probes = &run.project.config.probes;
        let mut uses = BTreeMap::new();
        let check = |(index, id): (usize, String)| {
            let name = &probes[index].name;
            let count = *uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let name = if count == 1 { name.clone() } else { format!("{name} #{count}") };
            Self { run, index, id, name, observations: Vec::new(), report: None, doubt: None }
        };
        artifacts::ids("probe", probes.iter().map(|probe| probe.name.as_str()))
            .into_iter()
            .enumerate()
            .map(check)
            .collect()
    }

    /// What `--only` may call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.name, &self.id]
    }

    fn probe(&self) -> &'r Probe {
        &self.run.project.config.probes[self.index]
    }

    fn execute(&self, probe: &Probe, stage: &Stage<'_>) -> Observation {
        let (timeout, started_at) =
            (self.run.project.config.timeout(probe.timeout_ms), Timestamp::now().as_millisecond());
        let (mut side, completeness) = match stage
            .worktree()
            .and_then(|worktree| worktree.start(&probe.command, &self.id, None, Keep::Output))
        {
            Ok(process) => {
                let ending = process.finish(timeout);
                let (streams, completeness) = process.take_streams();
                (outcome(ending, streams, timeout.as_millis()), completeness)
            }
            Err(error) => {
                (ProbeSide { error: Some(error), ..not_run(SideStatus::Error) }, Completeness::Whole)
            }
        };
        side.duration_ms = Timestamp::now().as_millisecond().abs_diff(started_at);
        Observation {
            side,
            completeness,
            started_at,
            folders: stage.worktree().map(|worktree| worktree.folders()).unwrap_or_default(),
        }
    }

    /// A rerun is evidence only if it ends as base did.
    fn rerun(&self, stage: &Stage<'_>) -> Result<Observation, String> {
        let base = &self.observations[0].side;
        let mut rerun = self.execute(self.probe(), stage);
        let earlier = Vec::from_iter(lock(&self.run.repeatable).range(..self.index).copied());
        if rerun.side.exit_code.is_some_and(|code| Some(code) != base.exit_code) && !earlier.is_empty() {
            // It may need what an earlier probe built.
            earlier
                .into_iter()
                .for_each(|index| drop(self.execute(&self.run.project.config.probes[index], stage)));
            rerun = self.execute(self.probe(), stage);
        }
        match (&rerun.side.error, base.exit_code, rerun.side.exit_code) {
            (Some(error), ..) => {
                Err(format!("the rerun of base failed, so it is no evidence of noise: {error}"))
            }
            (_, Some(first), Some(second)) if first != second => Err(format!(
                "base exited with code {first}, and with {second} when it ran again. State has leaked between runs, \
                 so the rerun is no evidence of noise. Have the probe reset what it keeps outside its worktree."
            )),
            _ => Ok(rerun),
        }
    }

    fn masker(&self) -> Masker {
        let mut secrets = self.run.secrets.clone();
        for stream in self.observations.iter().flat_map(|seen| [&seen.side.stdout, &seen.side.stderr]) {
            secrets.learn_document(stream, Origin::Brought);
        }
        secrets.tagging_masker(&self.run.key)
    }

    fn compare(&self) -> Report {
        let masker = self.masker();
        let masked = |seen: &Observation| ProbeRun {
            exit_code: seen.side.exit_code,
            stdout: masker.document(&seen.side.stdout).into_owned(),
            stderr: masker.document(&seen.side.stderr).into_owned(),
            started_at: seen.started_at,
            ended_at: seen.started_at.saturating_add_unsigned(seen.side.duration_ms),
            folders: seen.folders.clone(),
        };
        let mut base: Vec<_> = self.observations.iter().map(masked).collect();
        let head = base.remove(1);
        compare_probe(&self.probe().name, &base, &[head], self.run.options)
    }

    pub fn into_result(self, notes: &mut Vec<Note>) -> Result<ProbeResult> {
        let masker = self.masker();
        let mask = |text: &str| masker.document(text).into_owned();
        notes.extend(self.doubt.iter().map(|doubt| warning(format!("{}: {}", self.label(), mask(doubt)))));
        if self.observations.iter().any(|seen| seen.completeness == Completeness::StillOpen) {
            notes.push(warning(format!("{}: {LATE_OUTPUT}", self.label())));
        }
        let skipped = ProbeSide {
            stderr: "Command execution is disabled by config safety.allowCommands.".to_owned(),
            ..not_run(SideStatus::Skipped)
        };
        let sides = [0, 1].map(|side| {
            let side = self.observations.get(side).map_or(&skipped, |seen| &seen.side);
            ProbeSide {
                stdout: mask(&side.stdout),
                stderr: mask(&side.stderr),
                error: side.error.as_deref().map(mask),
                ..*side
            }
        });
        let directory = format!("{}/{}", self.run.artifacts.folder, self.id);
        let save = |name: &str, content: &str| {
            let path = format!("{directory}/{name}");
            self.run.artifacts.write(&path, content).map(|()| path)
        };
        let [base, head] = &sides;
        let artifacts = ProbeArtifacts {
            base_result: save("base.result.json", &base.to_file())?,
            head_result: save("head.result.json", &head.to_file())?,
            base_stdout: save("base.stdout.txt", &base.stdout)?,
            head_stdout: save("head.stdout.txt", &head.stdout)?,
            base_stderr: save("base.stderr.txt", &base.stderr)?,
            head_stderr: save("head.stderr.txt", &head.stderr)?,
            directory,
        };
        let (command, rerun_command) =
            (mask(&self.probe().command), self.run.refs.rerun_command(std::slice::from_ref(&self.id)));
        Ok(ProbeResult {
            id: self.id,
            name: self.name,
            command,
            rerun_command,
            artifacts,
            sides: Sides::new(base.clone(), head.clone()),
            report: self.report,
        })
    }
}

impl Check for ProbeCheck<'_> {
    fn label(&self) -> String {
        format!("probe {}", self.name)
    }

    fn observe(&mut self, stage: &Stage<'_>) -> Result<()> {
        let observation = match stage.side {
            Side::Rerun(_) => self.rerun(stage),
            _ => Ok(self.execute(self.probe(), stage)),
        };
        match observation {
            Ok(observation) => self.observations.push(observation),
            Err(doubt) => self.doubt = Some(doubt),
        }
        let has_ended = self.observations.iter().all(|seen| seen.side.error.is_none());
        if has_ended && stage.side != Side::Base {
            self.report = Some(self.compare());
        } else if has_ended && self.probe().rerun.most_starts() > 1 {
            lock(&self.run.repeatable).insert(self.index);
        }
        Ok(())
    }

    fn open_to_rerun(&self) -> Option<&Report> {
        self.report.as_ref().filter(|_| self.probe().rerun.most_starts() > 1 && self.doubt.is_none())
    }
}

fn not_run(status: SideStatus) -> ProbeSide {
    ProbeSide {
        status,
        duration_ms: 0,
        stdout: String::new(),
        stderr: String::new(),
        exit_code: None,
        error: None,
    }
}

fn outcome(ending: Ending, Streams { stdout, stderr }: Streams, timeout_ms: u128) -> ProbeSide {
    let text = |mut stream: Vec<u8>| {
        if ending == Ending::Overflowed {
            stream.truncate(MIB);
        }
        String::from_utf8(stream).unwrap_or_else(|error| escape_invalid_utf8(error.as_bytes()))
    };
    let (stdout, stderr) = (text(stdout), text(stderr));
    let (status, exit_code, error) = match ending {
        Ending::TimedOut => {
            (SideStatus::TimedOut, None, Some(format!("Command timed out after {timeout_ms}ms.")))
        }
        Ending::Overflowed => (
            SideStatus::Error,
            None,
            Some(format!("Command printed more than the limit of {} MiB.", OUTPUT_BYTES / MIB)),
        ),
        Ending::Exited(code) => match missing_command(code, &stderr) {
            Some(message) => (
                SideStatus::Error,
                Some(code),
                Some(format!("Command not found or not executable: {message}")),
            ),
            None => (if code == 0 { SideStatus::Passed } else { SideStatus::Failed }, Some(code), None),
        },
    };
    ProbeSide { status, duration_ms: 0, stdout, stderr, exit_code, error }
}

/// The shell's complaint. The exit code alone would miss `missing | sort`, and dash's missing script.
fn missing_command(exit_code: i32, stderr: &str) -> Option<String> {
    let is_complaint = |line: &&str| {
        (line.starts_with("/bin/sh: ") && line.ends_with("not found"))
            || line.starts_with("sh: 0: cannot open ")
    };
    let by_code = || {
        matches!(exit_code, 126 | 127)
            .then(|| stderr.lines().last().map_or(format!("exit code {exit_code}"), str::to_owned))
    };
    stderr.lines().find(is_complaint).map(str::to_owned).or_else(by_code)
}
