//! Running a config's probes and services at two commits, and reading its contracts there.

mod added_routes;
pub mod artifacts;
mod check;
mod contracts;
pub mod coverage;
mod executor;
mod fallback;
mod keep_running;
pub mod log_excerpt;
mod outside;
mod probes;
mod progress;
mod rounds;
mod schedule;
mod scopes;
pub mod secrets;
mod selection;
mod services;
mod setup_cache;
mod standalone;
mod tracer;
mod working_tree;
pub mod workspace;
mod workspaces;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use samediff_core::observation::lines::Lines;
use samediff_core::observation::patch::Patch;
use samediff_core::observation::secrets::{MaskKey, Secrets};
use samediff_core::report::differential::{Differential, ServiceResult, WorkingTree, warning};
use samediff_core::report::{ChangedLines, Note};
use samediff_core::sides::{Side, Sides};
use samediff_core::{Format, Options, Report};

use crate::checkout::diff;
use crate::checkout::refs::{Refs, Wanted};
use crate::checkout::repository::Repository;
use crate::checkout::scratch::{self, Scratch};
use crate::config::changes::Changes;
use crate::config::differential::Service;
use crate::config::mask_key;
use crate::config::project::Project;
use crate::config::routes::Route;
use crate::instance::ServiceContext;
use crate::process::stop::{self, Deadline};
use crate::{parallel, reporting, timing, vault};
use artifacts::Artifacts;
use check::Check;
use fallback::Fallback;
use probes::ProbeCheck;
use progress::Progress;
use schedule::Schedule;
use scopes::Untouched;
pub use selection::Selection;
use services::ServiceCheck;
use setup_cache::SetupCache;
use workspace::Workspace;

const QUICK: &str = "This was a quick run, with a small budget and two starts to confirm a difference. It finds less, and \
    may take noise for a change. Run it without --quick before you rely on it.";

/// What all parts of a run share.
pub struct Run<'r> {
    selection: &'r Selection,
    repository: &'r Repository,
    pub project: &'r Project,
    changes: Changes,
    pub fallback: Fallback<'r>,
    schedule: Schedule,
    untouched: Untouched,
    /// Those of `--routes`, by the name of their service.
    added_routes: BTreeMap<String, Vec<Route>>,
    /// Only `check` has it.
    working_tree: Option<WorkingTree>,
    /// What the verb and its flags have to say.
    own_notes: Vec<Note>,
    started: Instant,
    pub refs: &'r Refs,
    options: &'r Options,
    /// No rerun can change a strict verdict.
    pub strict: bool,
    /// Those of the environment and the config.
    pub secrets: Secrets,
    /// One for all starts of both sides, so that their masks can be compared. It is never stored.
    pub key: MaskKey,
    pub artifacts: Artifacts,
    /// Nothing that a side made is older than this, in milliseconds since 1970.
    prepared_at: i64,
    patch: OnceLock<Patch>,
    setup_cache: OnceLock<Option<SetupCache>>,
}

/// `flags` are the report's own, for the command that repeats the run. `deliver` gives the exit code.
pub fn run(
    wanted: &Wanted<'_>,
    selection: &Selection,
    options: Options,
    strict: bool,
    flags: &[String],
    deliver: impl FnOnce(&Report) -> Result<u8>,
) -> Result<u8> {
    let started = Instant::now();
    let cwd = selection.cwd.as_deref().unwrap_or(Path::new("."));
    let cwd = cwd.canonicalize().with_context(|| format!("{}: cannot open the folder", cwd.display()))?;
    let repository = Repository::around(&cwd)?;
    let refs = Refs::resolve(&repository, wanted, &selection.with_own_flags(flags))?;
    let mut project = Project::find(&repository, &cwd, selection.config.as_deref())?;
    let mut secrets = secrets::given(&project.config);
    let mut changes = Changes::review(&repository, &mut project, refs.commits(), &secrets)?;
    if let Some(base) = &changes.base {
        secrets.extend(&secrets::given(base));
    }
    if selection.quick {
        project.config.start_at_most_twice();
    }
    let masker = secrets.masker();
    let rules = Vec::from_iter(project.config.rules.iter().map(|rule| masker.rule(rule)));
    let options = options.with_config(&rules, project.config.fail_on);
    scratch::clear_abandoned(&repository.git_folder);
    let mut run = Run {
        selection,
        repository: &repository,
        project: &project,
        fallback: Fallback::new(&project.config, std::mem::take(&mut changes.of_base)),
        schedule: Schedule::new(0),
        untouched: Untouched::default(),
        added_routes: BTreeMap::new(),
        working_tree: None,
        own_notes: Vec::new(),
        started,
        changes,
        refs: &refs,
        options: &options,
        strict,
        secrets,
        key: mask_key::random()?,
        artifacts: Artifacts::new(&project.folder)?,
        prepared_at: Timestamp::now().as_millisecond(),
        patch: OnceLock::new(),
        setup_cache: OnceLock::new(),
    };
    if matches!(wanted, Wanted::WorkingTree { .. }) {
        run.review_working_tree()?;
    }
    if run.has_nothing_to_compare() {
        return run.deliver(Differential { notes: run.own_notes.clone(), ..run.without_results() }, deliver);
    }
    run.untouched = run.untouched()?;
    for file in &selection.routes {
        run.add_routes(&selection.cwd.clone().unwrap_or_default().join(file))?;
    }
    let explored = project.config.services.iter().filter(|it| it.explore.is_some() && !run.skips(it));
    run.schedule = Schedule::new(explored.count());

    let contexts = ServiceCheck::contexts(&run);
    let (probes, mut services) = run.select(&contexts)?;
    run.fallback.select(services.iter().map(|check| check.service.name.clone()).collect());
    let may_run = project.config.safety.allow_commands && !(probes.is_empty() && services.is_empty());
    let scratch = may_run.then(|| Scratch::new(&repository.git_folder)).transpose()?;

    let Observed { whole, mut workspaces, error } = run.observe(probes, &mut services, scratch.as_ref())?;
    let finish = || run.deliver(whole, deliver).and_then(|code| error.map_or(Ok(code), Err));
    if let Some(workspaces) = workspaces.as_mut().filter(|_| selection.keep_running && !stop::is_requested())
    {
        let code = finish()?;
        return keep_running::until_interrupted(workspaces, &services).map(|()| code);
    }
    drop(workspaces);
    // The report needs no worktree, and removing them is slow.
    let (code, ()) = parallel::join(finish, move || drop(scratch));
    code
}

struct Observed<'s> {
    whole: Differential,
    workspaces: Option<Sides<Workspace<'s>>>,
    /// What ended the run early, such as a full disk.
    error: Option<anyhow::Error>,
}

impl Run<'_> {
    /// Saves the report among the artifacts too. It is delivered even if they cannot be written.
    fn deliver(&self, whole: Differential, deliver: impl FnOnce(&Report) -> Result<u8>) -> Result<u8> {
        let mut report = whole.report(self.options);
        if let Some(patch) = report.has_causes().then(|| self.patch().ok()).flatten() {
            report.point_into(patch);
        }
        let report = report.masked(&vault::masker())?;

        let Self { artifacts, project, .. } = self;
        for (ending, format) in [
            ("json", Format::Json),
            ("md", Format::Markdown),
            ("html", Format::Html),
            ("sarif", Format::Sarif),
        ] {
            artifacts.add(format!("{}/report.{ending}", artifacts.folder), report.render(format));
        }
        let saved = artifacts.save();
        reporting::tell(&format!("artifacts: {}", project.folder.join(&artifacts.folder).display()));
        deliver(&report).and_then(|code| saved.map(|()| code))
    }

    /// The probes and services that `--only` leaves.
    fn select<'s>(
        &'s self,
        contexts: &'s [ServiceContext<'s>],
    ) -> Result<(Vec<ProbeCheck<'s>>, Vec<ServiceCheck<'s>>)> {
        let (mut probes, mut services) =
            (ProbeCheck::all(self), Vec::from_iter(contexts.iter().map(ServiceCheck::new)));
        let names =
            probes.iter().flat_map(ProbeCheck::names).chain(services.iter().flat_map(ServiceCheck::names));
        let names = Vec::from_iter(names.chain(self.project.config.contracts()));
        let routes =
            Vec::from_iter(self.selection.only.iter().filter(|it| !names.contains(&it.as_str())).cloned());
        for wanted in &routes {
            ensure!(
                services.iter().any(|service| service.may_have_route(wanted)),
                "--only {wanted}: the config has no such name or route; it has {}",
                names.join(", ")
            );
        }
        services.retain(|check| !self.skips(check.service));
        probes.retain(|probe| self.selection.takes(&probe.names()));
        services.retain_mut(|service| self.selection.takes(&service.names()) || service.take_only(&routes));
        for name in self.added_routes.keys() {
            let runs = services.iter().any(|check| check.service.name == *name);
            ensure!(runs, "--routes is for the service `{name}`, which --only leaves out");
        }
        ensure!(
            !self.selection.keep_running || !services.is_empty(),
            "--keep-running needs a service to run"
        );
        Ok((probes, services))
    }

    fn skips(&self, service: &Service) -> bool {
        self.untouched.services.contains(&service.name)
    }

    /// Without `scratch`, no command may run.
    fn observe<'s>(
        &'s self,
        mut probes: Vec<ProbeCheck<'_>>,
        services: &mut [ServiceCheck<'_>],
        scratch: Option<&'s Scratch>,
    ) -> Result<Observed<'s>> {
        let files = self.project.config.contracts();
        let mut checks: Vec<&mut dyn Check> =
            probes.iter_mut().map(|probe| probe as &mut dyn Check).collect();
        checks.extend(services.iter_mut().map(|service| service as &mut dyn Check));
        let has_commands = !checks.is_empty();
        let compare =
            |path: &&'s str| self.selection.takes(&[path]).then(|| (*path, contracts::from_file(self, path)));
        let read = || (self.notes(has_commands), Vec::from_iter(files.iter().filter_map(compare)));
        let (ran, (mut notes, contracts)) = match scratch {
            None => (None, read()),
            // Base waits neither for head's files nor for what only reads from git.
            Some(scratch) => std::thread::scope(|scope| {
                let limit = self.selection.time_limit.or(self.project.config.time_limit);
                let _deadline = limit.map(|limit| Deadline::set(self.started, limit, scratch.stopper()));
                let _progress = Progress::show(self.started, limit);
                let head = scope.spawn(|| Workspace::check_out(self, scratch, Side::Head));
                let base = Workspace::check_out(self, scratch, Side::Base)?;
                let (ran, read) =
                    parallel::join(|| rounds::run(self, base, || parallel::result(head), checks), read);
                anyhow::Ok((Some(ran), read))
            })?,
        };
        let (workspaces, warnings) = ran.map(|ran| (ran.workspaces, ran.warnings)).unzip();
        let (workspaces, error) = match workspaces.transpose() {
            Ok(workspaces) => (workspaces, None),
            Err(_) if stop::is_requested() => (None, None),
            Err(error)
                if probes.iter().any(ProbeCheck::has_both_sides)
                    || services.iter().any(ServiceCheck::has_both_sides) =>
            {
                (None, Some(error))
            }
            Err(error) => return Err(error),
        };
        let stopped =
            stop::reason().or_else(|| Some(format!("an error ended the run: {:#}", error.as_ref()?)));
        for wanted in services.iter().flat_map(ServiceCheck::wanted_routes) {
            let is_found = services.iter().any(|service| service.has_found(wanted));
            ensure!(is_found, "--only {wanted}: no service has such a route or operation");
        }
        notes.extend(warnings.into_iter().flatten().chain(services.iter().flat_map(ServiceCheck::warnings)));
        notes.extend(self.fallback.notes());
        let mut left_out = self.changes.left_out.clone();
        let cut_short = self.schedule.notes();
        if !cut_short.is_empty() && self.selection.time_limit.is_none() {
            left_out.extend(self.changes.shorter_time.clone());
        }
        notes.extend(cut_short);

        let contracts =
            contracts.into_iter().filter(|(path, _)| !self.fallback.is_contract_of_new_service(path));
        let mut contracts = Vec::from_iter(contracts.map(|(_, contract)| contract));
        contracts.extend(services.iter().filter_map(ServiceCheck::served_contract));
        let covered = services.iter().filter_map(ServiceCheck::lines).cloned().reduce(Lines::union);
        let results =
            Vec::from_iter(services.iter_mut().map(|service| service.take_result(stopped.as_deref())));
        let changed_lines = match covered.is_some() || results.iter().any(ServiceResult::is_traced) {
            true => {
                let patch = self.patch_for(&Vec::from_iter(services.iter().map(|check| check.service)))?;
                Some(ChangedLines::new(&patch, covered.unwrap_or_default(), &results))
            }
            false => None,
        };
        let whole = Differential {
            changed_lines,
            left_out,
            probes: probes
                .into_iter()
                .map(|probe| probe.into_result(&mut notes, stopped.as_deref()))
                .collect(),
            services: results,
            untouched: self.untouched.services.iter().cloned().collect(),
            contracts,
            notes,
            stopped,
            // A part of a run cannot reach what the whole must.
            require: if self.selection.is_partial() {
                Default::default()
            } else {
                self.project.config.require.clone()
            },
            ..self.without_results()
        };
        Ok(Observed { whole, workspaces, error })
    }

    fn without_results(&self) -> Differential {
        Differential {
            refs: self.refs.digests(),
            working_tree: self.working_tree.clone(),
            generated_at: format!("{:.3}", Timestamp::now()),
            time: timing::spent(self.started.elapsed()),
            config_source: self.project.source.as_ref().map(|file| file.display().to_string()),
            config_path: self.project.source_from_top(self.repository),
            artifacts: Some(self.artifacts.folder.clone()),
            rerun_command: self.refs.rerun_command(&self.selection.only),
            accept_command: self.selection.accept_command(),
            partial: self.selection.is_partial(),
            has_many_services: self.project.config.services.len() > 1,
            notes: Vec::new(),
            probes: Vec::new(),
            services: Vec::new(),
            untouched: Vec::new(),
            contracts: Vec::new(),
            changed_lines: None,
            require: Default::default(),
            stopped: None,
            left_out: Vec::new(),
        }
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
            (self.selection.quick, QUICK),
            (self.project.source.is_none(), "There is no samediff.yml. `samediff init` writes one."),
            (self.project.source.is_some() && is_empty, "The config has no service, probe or contract."),
            (
                self.refs.leaves_out_edits(self.repository),
                "The checkout has uncommitted edits, which were left out. --include-uncommitted brings them in.",
            ),
        ];
        let warnings = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| warning(text));
        warnings
            .chain(self.untouched.warnings.iter().chain(&self.changes.notes).chain(&self.own_notes).cloned())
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

    fn setup_cache(&self) -> Option<&SetupCache> {
        self.setup_cache.get_or_init(|| SetupCache::open(self)).as_ref()
    }

    fn patch(&self) -> Result<&Patch> {
        if let Some(patch) = self.patch.get() {
            return Ok(patch);
        }
        let patch = diff::patch(&self.repository.git, self.refs.commits())?;
        Ok(self.patch.get_or_init(|| patch))
    }
}
