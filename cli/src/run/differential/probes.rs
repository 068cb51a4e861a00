//! A probe: its runs on each side, and its result.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use samediff_core::document::escape_invalid_utf8;
use samediff_core::evidence::ProbeRun;
use samediff_core::experiment::{Question, Round};
use samediff_core::limits::{MIB, OUTPUT_BYTES};
use samediff_core::observation::secrets::{Masker, Origin, Secrets};
use samediff_core::report::differential::{ProbeArtifacts, ProbeResult, ProbeSide, SideStatus, warning};
use samediff_core::report::{Note, compare_probe};
use samediff_core::sides::{Side, Sides};

use super::check::{Check, Fault, Observed};
use super::secrets::masked_log;
use super::workspace::Workspace;
use super::{Run, artifacts};
use crate::config::differential::Probe;
use crate::process::{Completeness, Ending, Keep, Streams, stop};
use crate::timing::{self, Activity};
use crate::vault;

const NOT_ALLOWED: &str = "Command execution is disabled by config safety.allowCommands.";
const LATE_OUTPUT: &str = "a background job still held its output after it had ended, so later output was not \
    compared. End the command with `wait`, or send the job's output elsewhere.";

/// One run of a probe, unmasked.
struct Observation {
    side: ProbeSide,
    completeness: Completeness,
    started_at: i64,
    fresh_setups: usize,
    folders: Vec<String>,
}

pub struct ProbeCheck<'r> {
    run: &'r Run<'r>,
    probe: &'r Probe,
    id: String,
    name: String,
    /// A first run is kept even if it failed.
    observations: Sides<Vec<Observation>>,
    /// Those that its runs showed.
    secrets: Secrets,
    /// The run ended before it was settled.
    is_open: bool,
}

impl<'r> ProbeCheck<'r> {
    pub fn all(run: &'r Run<'r>) -> Vec<Self> {
        let probes = &run.project.config.probes;
        let mut uses = BTreeMap::new();
        let check = |(probe, id): (&'r Probe, String)| {
            let name = &probe.name;
            let count = *uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let name = if count == 1 { name.clone() } else { format!("{name} #{count}") };
            Self {
                run,
                probe,
                id,
                name,
                observations: Sides::default(),
                secrets: Secrets::default(),
                is_open: false,
            }
        };
        probes
            .iter()
            .zip(artifacts::ids("probe", probes.iter().map(|probe| probe.name.as_str())))
            .map(check)
            .collect()
    }

    /// What `--only` may call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.name, &self.id]
    }

    fn execute(&self, workspace: &Workspace<'_>) -> Observation {
        let (timeout, started_at) =
            (self.run.project.config.timeout(self.probe.timeout_ms), Timestamp::now().as_millisecond());
        let (mut side, completeness) = match workspace.worktree().and_then(|worktree| {
            worktree.start(&self.probe.command, "", &self.id, &Default::default(), Keep::Output)
        }) {
            Ok(process) => {
                let _timer = timing::begin(Activity::Command);
                let ending = process.finish(timeout);
                let (streams, completeness) = process.take_streams();
                (outcome(ending, streams, timeout.as_millis()), completeness)
            }
            Err(error) => (
                ProbeSide { error: Some(error.to_string()), ..not_run(SideStatus::Error) },
                Completeness::Whole,
            ),
        };
        side.duration_ms = Timestamp::now().as_millisecond().abs_diff(started_at);
        Observation {
            side,
            completeness,
            started_at,
            fresh_setups: workspace.fresh_setups,
            folders: workspace.folders(),
        }
    }

    fn masker(&self) -> Masker {
        let mut secrets = vault::secrets();
        secrets.extend(&self.run.secrets);
        secrets.extend(&self.secrets);
        secrets.tagging_masker(&self.run.key)
    }

    /// All runs, masked, if the first of each side came to its end.
    fn runs(&self, masker: &Masker) -> Option<Sides<Vec<ProbeRun>>> {
        let masked = |seen: &Observation| ProbeRun {
            exit_code: seen.side.exit_code,
            stdout: masker.document(&seen.side.stdout).into_owned(),
            stderr: masker.document(&seen.side.stderr).into_owned(),
            prepared_at: self.run.prepared_at,
            fresh_setups: seen.fresh_setups,
            started_at: seen.started_at,
            ended_at: seen.started_at.saturating_add_unsigned(seen.side.duration_ms),
            folders: seen.folders.clone(),
            tokens: masker.tokens().clone(),
        };
        let has_ended = self.observations.all(|runs| runs.first().is_some_and(|it| it.side.error.is_none()));
        has_ended.then(|| self.observations.as_ref().map(|runs| runs.iter().map(masked).collect()))
    }

    pub fn has_both_sides(&self) -> bool {
        self.observations.all(|runs| !runs.is_empty())
    }

    /// `stopped` says why the run ended early, if it did.
    pub fn into_result(self, notes: &mut Vec<Note>, stopped: Option<&str>) -> ProbeResult {
        if self.observations.iter().flatten().any(|seen| seen.completeness == Completeness::StillOpen) {
            notes.push(warning(format!("{}: {LATE_OUTPUT}", self.label())));
        }
        let masker = self.masker();
        let report = self.runs(&masker).map(|runs| {
            let runs = runs.as_ref().map(Vec::as_slice);
            let mut report = compare_probe(&self.probe.name, runs, self.most_starts(), self.run.options);
            if self.is_open {
                report.leave_open(&[0]);
            }
            report
        });

        let directory = format!("{}/{}", self.run.artifacts.folder, self.id);
        let sides = Sides::BOTH.map(|side| self.save(side, &directory, &masker, stopped));
        let file = |name: &str| format!("{directory}/{name}");
        let artifacts = ProbeArtifacts {
            base_result: file("base.result.json"),
            head_result: file("head.result.json"),
            base_stdout: file("base.stdout.txt"),
            head_stdout: file("head.stdout.txt"),
            base_stderr: file("base.stderr.txt"),
            head_stderr: file("head.stderr.txt"),
            directory,
        };
        ProbeResult {
            command: masker.document(&self.probe.command).into_owned(),
            rerun_command: self.run.refs.rerun_command(std::slice::from_ref(&self.id)),
            starts: self.observations.as_ref().map(Vec::len),
            id: self.id,
            name: self.name,
            artifacts,
            sides,
            report,
        }
    }

    /// Writes each run of a side, masked, and returns the first.
    fn save(&self, side: Side, directory: &str, masker: &Masker, stopped: Option<&str>) -> ProbeSide {
        let mask = |text: &str| masker.document(text).into_owned();
        let write = |earlier: usize, run: &ProbeSide| {
            let error = run.error.as_deref().map(mask);
            let run = ProbeSide { stdout: mask(&run.stdout), stderr: mask(&run.stderr), error, ..*run };
            let stem = format!("{directory}/{}", artifacts::stem(side, earlier));
            for (name, content) in
                [("result.json", &run.to_file()), ("stdout.txt", &run.stdout), ("stderr.txt", &run.stderr)]
            {
                self.run.artifacts.add(format!("{stem}.{name}"), content.clone());
            }
            run
        };
        for (earlier, seen) in self.observations[side].iter().enumerate().skip(1) {
            write(earlier, &seen.side);
        }
        let skipped = match stopped {
            Some(reason) => ProbeSide { error: Some(reason.to_owned()), ..not_run(SideStatus::Error) },
            None => ProbeSide { stderr: NOT_ALLOWED.to_owned(), ..not_run(SideStatus::Skipped) },
        };
        write(0, self.observations[side].first().map_or(&skipped, |seen| &seen.side))
    }
}

impl Check for ProbeCheck<'_> {
    fn label(&self) -> String {
        format!("probe {}", self.name)
    }

    fn most_starts(&self) -> usize {
        self.probe.rerun.most_starts()
    }

    fn observe(
        &mut self,
        workspaces: Sides<Option<&Workspace<'_>>>,
        round: Option<&Round>,
    ) -> Result<Observed> {
        let mut faults = Sides::default();
        for workspace in workspaces.into_iter().flatten() {
            let observation = self.execute(workspace);
            for output in [&observation.side.stdout, &observation.side.stderr] {
                self.secrets.learn_document(output, Origin::Brought);
            }
            vault::learn(&self.secrets);
            stop::check()?;
            let fault =
                observation.side.error.as_ref().map(|fault| masked_log(fault.as_bytes(), &self.run.secrets));
            if fault.is_none() || round.is_none() {
                self.observations[workspace.side].push(observation);
            }
            faults[workspace.side] = fault.map(Fault::new);
        }
        Ok(Observed::Started(faults))
    }

    fn questions(&mut self) -> Vec<Question> {
        let Some(runs) = self.runs(&self.masker()) else { return Vec::new() };
        Question::of_probe(
            &self.probe.name,
            runs.as_ref().map(Vec::as_slice),
            self.most_starts(),
            self.run.options,
        )
    }

    fn leave_open(&mut self) {
        self.is_open = !self.questions().is_empty();
    }

    fn forget_base(&mut self) {
        let latest = self.observations.base.len() - 1;
        self.observations.base.drain(1..latest.max(1));
    }

    fn may_prepare_others(&self) -> bool {
        self.most_starts() > 1 && self.observations.iter().flatten().all(|seen| seen.side.error.is_none())
    }

    fn rehearse(&self, workspace: &Workspace<'_>) {
        self.execute(workspace);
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
