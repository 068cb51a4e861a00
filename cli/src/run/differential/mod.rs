//! Running a config's probes and services at two commits, and reading its contracts there.
//!
//! All of base runs before any of head, so that a `setup` that installs outside its worktree cannot
//! make base run head's code. Base runs again, in a fresh worktree, only for what differed.

mod artifacts;
mod contracts;
mod probes;
mod secrets;
mod server;
mod services;
mod stage;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use samediff_core::observation::secrets::{MaskKey, Secrets};
use samediff_core::report::Note;
use samediff_core::report::differential::{Differential, needs_rerun, warning};
use samediff_core::sides::Sides;
use samediff_core::{Format, Options, Report};

use crate::checkout::refs::{Refs, Wanted};
use crate::checkout::repository::Repository;
use crate::checkout::scratch::{self, Scratch};
use crate::checkout::worktree::Worktree;
use crate::config::project::Project;
use crate::config::{changes, mask_key};
use crate::{parallel, reporting};
use artifacts::Artifacts;
use probes::ProbeCheck;
use services::ServiceCheck;
use stage::{Side, Stage};

/// The flags that say what to compare.
#[derive(clap::Args)]
pub struct Selection {
    /// The ref to compare against
    #[arg(long, value_name = "REF")]
    base: String,
    /// The ref with the change
    #[arg(long, value_name = "REF")]
    head: String,
    /// Run as if started in this folder
    #[arg(long, value_name = "FOLDER")]
    pub cwd: Option<PathBuf>,
    /// Use this config, not the nearest samediff.yml or codedecay config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Check only this probe, service or contract
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// How many probes and services to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Compare against the commit where head forked from base
    #[arg(long)]
    merge_base: bool,
    /// Take head with the checkout's uncommitted edits and new files
    #[arg(long)]
    include_uncommitted: bool,
}

impl Selection {
    fn refs(&self) -> Wanted<'_> {
        Wanted {
            names: Sides::new(&self.base, &self.head),
            merge_base: self.merge_base,
            include_uncommitted: self.include_uncommitted,
        }
    }

    /// `flags`, after those that say where the config is.
    fn with_paths(&self, flags: &[String]) -> Vec<String> {
        let paths = [("--cwd", &self.cwd), ("--config", &self.config)].into_iter();
        let given =
            paths.filter_map(|(flag, path)| Some([flag.to_owned(), path.as_ref()?.display().to_string()]));
        given.flatten().chain(flags.iter().cloned()).collect()
    }
}

/// What all parts of a run share.
struct Run<'r> {
    selection: &'r Selection,
    repository: &'r Repository,
    project: &'r Project,
    refs: &'r Refs,
    options: &'r Options,
    /// No rerun can change a strict verdict.
    strict: bool,
    /// Those of the environment and the config.
    secrets: Secrets,
    /// One for all starts of both sides, so that their masks can be compared. It is never stored.
    key: MaskKey,
    artifacts: Artifacts,
    /// The probes that base ran to their end and may run again, by their place in the config.
    repeatable: Mutex<BTreeSet<usize>>,
}

/// A probe or a service.
trait Check: Send {
    fn label(&self) -> String;
    /// Runs it on one side. Fails only if an artifact cannot be written.
    fn observe(&mut self, stage: &Stage<'_>) -> Result<()>;
    /// The latest comparison, unless a rerun is forbidden or has proved useless.
    fn open_to_rerun(&self) -> Option<&Report>;
}

/// `flags` are the report's own, for the command that repeats the run.
pub fn run(selection: &Selection, options: Options, strict: bool, flags: &[String]) -> Result<Report> {
    let started = Instant::now();
    let cwd = selection.cwd.as_deref().unwrap_or(Path::new("."));
    let cwd = cwd.canonicalize().with_context(|| format!("{}: cannot open the folder", cwd.display()))?;
    let repository = Repository::around(&cwd)?;
    let refs = Refs::resolve(&repository, &selection.refs(), &selection.with_paths(flags))?;
    let project = Project::find(&repository, &cwd, selection.config.as_deref())?;
    let options = options.with_rules(&project.config.rules);
    scratch::clear_abandoned(&repository.git_folder);
    let run = Run {
        selection,
        repository: &repository,
        project: &project,
        refs: &refs,
        options: &options,
        strict,
        secrets: secrets::given(&project.config),
        key: mask_key::random()?,
        artifacts: Artifacts::new(&project.folder)?,
        repeatable: Mutex::default(),
    };
    let mut whole = run.observe()?;
    whole.duration_ms = started.elapsed().as_millis() as u64;
    let report = whole.report(&options);
    for (ending, format) in [("json", Format::Json), ("md", Format::Markdown), ("html", Format::Html)] {
        run.artifacts.write(&format!("{}/report.{ending}", run.artifacts.folder), report.render(format))?;
    }
    reporting::tell(&format!("artifacts: {}", project.folder.join(&run.artifacts.folder).display()));
    Ok(report)
}

impl Run<'_> {
    fn observe(&self) -> Result<Differential> {
        let mut probes = ProbeCheck::all(self);
        let mut services = ServiceCheck::all(self);
        let files = self.project.config.contracts();
        let names = probes.iter().flat_map(ProbeCheck::names);
        let names = names.chain(services.iter().flat_map(ServiceCheck::names));
        self.check_selection(names.chain(files.iter().copied()))?;
        probes.retain(|probe| self.selects(&probe.names()));
        services.retain(|service| self.selects(&service.names()));

        let mut checks: Vec<&mut dyn Check> =
            probes.iter_mut().map(|probe| probe as &mut dyn Check).collect();
        checks.extend(services.iter_mut().map(|service| service as &mut dyn Check));
        let has_commands = !checks.is_empty();
        // What only reads from git is done while the commands run.
        let (ran, (mut notes, mut contracts)) = std::thread::scope(|scope| {
            let compare = |path: &&str| self.selects(&[path]).then(|| contracts::from_file(self, path));
            let read = move || (self.notes(has_commands), Vec::from_iter(files.iter().filter_map(compare)));
            let reading = scope.spawn(read);
            let ran = self.execute(&mut checks);
            (ran, reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        ran?;
        contracts.extend(services.iter().filter_map(ServiceCheck::served_contract));
        Ok(Differential {
            refs: self.refs.digests(),
            generated_at: format!("{:.3}", Timestamp::now()),
            duration_ms: 0,
            config_source: self.project.source.as_ref().map(|file| file.display().to_string()),
            config_path: self.project.source_from_top(self.repository),
            artifacts: Some(self.artifacts.folder.clone()),
            rerun_command: self.refs.rerun_command(&self.selection.only),
            partial: !self.selection.only.is_empty(),
            probes: probes.into_iter().map(|probe| probe.into_result(&mut notes)).collect::<Result<_>>()?,
            services: services.into_iter().map(|service| service.into_result(&mut notes)).collect(),
            contracts,
            notes,
        })
    }

    fn selects(&self, names: &[&str]) -> bool {
        let only = &self.selection.only;
        only.is_empty() || only.iter().any(|wanted| names.contains(&wanted.as_str()))
    }

    fn check_selection<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<()> {
        let names: Vec<_> = names.collect();
        for wanted in &self.selection.only {
            let known = names.join(", ");
            ensure!(
                names.contains(&wanted.as_str()),
                "--only {wanted}: the config has no such name; it has {known}"
            );
        }
        Ok(())
    }

    fn notes(&self, has_commands: bool) -> Vec<Note> {
        let config = &self.project.config;
        let is_empty =
            config.probes.is_empty() && config.services.is_empty() && config.contracts().is_empty();
        let warnings = [
            (
                has_commands && !config.safety.allow_commands,
                "Nothing was run, because safety.allowCommands is not true.",
            ),
            (self.project.source.is_none(), "There is no samediff.yml. `samediff init` writes one."),
            (self.project.source.is_some() && is_empty, "The config has no service, probe or contract."),
            (
                self.refs.leaves_out_edits(self.repository),
                "The checkout has uncommitted edits, which were left out. --include-uncommitted brings them in.",
            ),
        ];
        let warnings = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| warning(text));
        warnings
            .chain(changes::notes(self.repository, self.project, self.refs.commits(), &self.secrets))
            .collect()
    }

    fn execute(&self, checks: &mut [&mut dyn Check]) -> Result<()> {
        if checks.is_empty() || !self.project.config.safety.allow_commands {
            return Ok(());
        }
        let scratch = Scratch::new(&self.repository.git_folder)?;
        let add = |side: &Side| {
            let commit = self.refs.commits()[side.version()];
            Worktree::add(self.repository, &scratch, &side.name(), commit, &self.project.inside)
        };
        let sides = [Side::Base, Side::Head];
        let worktrees = parallel::map(&sides, 2, add).into_iter().collect::<Result<Vec<_>>>()?;
        for (side, worktree) in sides.into_iter().zip(worktrees) {
            if side == Side::Head {
                scratch.stop_daemons();
            }
            self.observe_on(&Stage::set_up(self, side, worktree)?, checks.iter_mut().collect())?;
        }
        for round in 1.. {
            let needs_evidence = |report: &Report| !self.strict && needs_rerun(report, round - 1);
            let differing: Vec<_> =
                checks.iter_mut().filter(|check| check.open_to_rerun().is_some_and(needs_evidence)).collect();
            if differing.is_empty() {
                break;
            }
            scratch.stop_daemons();
            let side = Side::Rerun(round);
            self.observe_on(&Stage::set_up(self, side, add(&side)?)?, differing)?;
        }
        Ok(())
    }

    fn observe_on(&self, stage: &Stage<'_>, checks: Vec<&mut &mut dyn Check>) -> Result<()> {
        let checks: Vec<_> = checks.into_iter().map(Mutex::new).collect();
        let observe = |check: &Mutex<&mut &mut dyn Check>| {
            let mut check = parallel::lock(check);
            stage.announce(&check.label());
            check.observe(stage)
        };
        parallel::map(&checks, self.selection.jobs.into(), observe).into_iter().collect()
    }
}
