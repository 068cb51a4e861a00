//! Running a config's probes and services at two commits, and reading its contracts there.

mod artifacts;
mod contracts;
mod coverage;
mod lab;
mod probes;
mod rounds;
mod secrets;
mod services;
mod stage;
mod standalone;
mod start;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use samediff_core::observation::lines::Lines;
use samediff_core::observation::patch::Patch;
use samediff_core::observation::secrets::{MaskKey, Secrets};
use samediff_core::report::differential::{Differential, warning};
use samediff_core::report::{ChangedLines, Note};
use samediff_core::sides::Sides;
use samediff_core::{Format, Options, Report};

use crate::checkout::refs::{Refs, Wanted};
use crate::checkout::repository::Repository;
use crate::checkout::scratch;
use crate::config::project::Project;
use crate::config::{changes, mask_key};
use crate::reporting;
use artifacts::Artifacts;
use probes::ProbeCheck;
use rounds::Check;
use services::ServiceCheck;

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
    /// Nothing that a side made is older than this, in milliseconds since 1970.
    prepared_at: i64,
    patch: OnceLock<Patch>,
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
        prepared_at: Timestamp::now().as_millisecond(),
        patch: OnceLock::new(),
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
            let may_run = has_commands && self.project.config.safety.allow_commands;
            let ran = if may_run { rounds::run(self, checks) } else { Ok(Vec::new()) };
            (ran, reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        notes.extend(ran?.into_iter().chain(services.iter().flat_map(ServiceCheck::warnings)));
        contracts.extend(services.iter().filter_map(ServiceCheck::served_contract));
        let lines = services.iter().filter_map(ServiceCheck::lines).cloned().reduce(Lines::union);
        Ok(Differential {
            changed_lines: lines
                .map(|lines| anyhow::Ok(ChangedLines::new(self.patch()?, &lines)))
                .transpose()?,
            // A part of the config cannot reach what the whole must.
            require: if self.selection.only.is_empty() {
                self.project.config.require.clone()
            } else {
                Default::default()
            },
            refs: self.refs.digests(),
            generated_at: format!("{:.3}", Timestamp::now()),
            duration_ms: 0,
            config_source: self.project.source.as_ref().map(|file| file.display().to_string()),
            config_path: self.project.source_from_top(self.repository),
            artifacts: Some(self.artifacts.folder.clone()),
            rerun_command: self.refs.rerun_command(&self.selection.only),
            partial: !self.selection.only.is_empty(),
            probes: probes.into_iter().map(|probe| probe.into_result(&mut notes)).collect::<Result<_>>()?,
            services: services.into_iter().map(ServiceCheck::into_result).collect::<Result<_>>()?,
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

    fn may_start_again(&self) -> bool {
        let config = &self.project.config;
        let of_services = config.services.iter().map(|service| service.rerun);
        let mut reruns = config.probes.iter().map(|probe| probe.rerun).chain(of_services);
        let follows_up = config.services.iter().any(|service| {
            service.explore.is_some() || service.coverage.is_some() || service.record.is_some()
        });
        follows_up || (!self.strict && reruns.any(|rerun| rerun.most_starts() > 1))
    }

    /// What head changes, with enough around it to hold the constants that it names.
    fn patch(&self) -> Result<&Patch> {
        if let Some(patch) = self.patch.get() {
            return Ok(patch);
        }
        let Sides { base, head } = self.refs.commits();
        let plain = [
            "-c",
            "core.quotePath=false",
            "-c",
            "diff.suppressBlankEmpty=false",
            "diff-tree",
            "-p",
            "-M",
            "--no-prefix",
            "-U400",
        ];
        let diff = self.repository.git.text(&[&plain[..], &[base, head]].concat())?;
        Ok(self.patch.get_or_init(|| Patch::parse(&diff)))
    }
}
