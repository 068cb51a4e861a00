//! One side's worktree: set up once, and put back as `setup` left it for each fresh start.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow, bail};
use samediff_core::experiment::Preparation;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::sides::{Side, Sides};

use super::Run;
use super::log_excerpt::with_end_of_log;
use super::outside::{Outside, Reach};
use super::secrets::masked_log;
use crate::checkout::cache::{Content, Slot};
use crate::checkout::reads::{Reads, Unread};
use crate::checkout::scratch::Scratch;
use crate::checkout::worktree::{RestorePoint, SIDE_VARIABLE, State, Worktree};
use crate::config::differential::{Service, Setup};
use crate::kept_error::KeptError;
use crate::process::{Ending, Keep, Process};
use crate::source::marks::TRACE_VARIABLE;
use crate::timing::{self, Activity};
use crate::transport::variables::Environment;
use crate::{parallel, reporting};

pub struct Workspace<'s> {
    pub side: Side,
    /// How often it was checked out and set up anew.
    pub fresh_setups: usize,
    /// Further worktrees for spares, each as `setup` left this one.
    pub copies: Vec<Self>,
    is_copy: bool,
    /// Copies were tried or ruled out. They are made only once.
    has_tried_copies: bool,
    run: &'s Run<'s>,
    scratch: &'s Scratch,
    worktree: Worktree<'s>,
    /// What `setup` left running, or why it failed.
    setup: Result<Vec<Process>, KeptError>,
    /// Why a service's own `setup` failed, by its name. The other services still run.
    service_faults: BTreeMap<String, KeptError>,
    /// The worktree as `setup` left it. Without one, a fresh start begins with the checkout.
    point: Option<RestorePoint>,
    /// The worktree with marks in its source, and built from that, with a hash of the marked files. Each service has its own.
    marked_point: Option<(u64, RestorePoint)>,
    is_marked: bool,
    /// Its `setup` was seen to install nothing outside the worktree.
    installs_inside: bool,
    /// Something has run in it since it was last made ready.
    is_used: AtomicBool,
    /// Its place in the setup cache, if it has one.
    slot: Option<Slot<'s>>,
    /// When `setup` ran, if the worktree's files are all that it left and nothing has put that in doubt.
    self_contained_since: Option<SystemTime>,
    /// What `setup` did not look at. It is learned only for the working tree.
    unread: Unread,
}

struct SetupFailure {
    fault: anyhow::Error,
    /// Without secrets.
    log: String,
    /// Where the whole log is saved.
    file: String,
}

impl SetupFailure {
    fn explained(&self) -> KeptError {
        KeptError::new(with_end_of_log(&format!("`setup` {}", self.fault), &self.log, Some(&self.file)))
    }
}

impl<'s> Workspace<'s> {
    pub fn check_out(run: &'s Run<'s>, scratch: &'s Scratch, side: Side) -> Result<Self> {
        let commit = run.refs.commits()[side];
        let slot = run.setup_cache().and_then(|cache| cache.slot(run, side));
        let worktree =
            Worktree::add(run.repository, scratch, side, commit, &run.project.inside, slot.as_ref())?;
        Ok(Self::new(run, scratch, side, worktree, slot))
    }

    fn new(
        run: &'s Run<'s>,
        scratch: &'s Scratch,
        side: Side,
        worktree: Worktree<'s>,
        slot: Option<Slot<'s>>,
    ) -> Self {
        Self {
            side,
            fresh_setups: 0,
            copies: Vec::new(),
            is_copy: false,
            has_tried_copies: false,
            run,
            scratch,
            worktree,
            setup: Ok(Vec::new()),
            service_faults: BTreeMap::new(),
            point: None,
            marked_point: None,
            is_marked: false,
            installs_inside: false,
            is_used: AtomicBool::new(false),
            slot,
            self_contained_since: None,
            unread: Unread::default(),
        }
    }

    /// Whether an earlier run saw the `setup` of both sides keep inside its worktree.
    pub fn may_set_up_at_once(&self) -> bool {
        self.run.setup_cache().is_some_and(|cache| Sides::BOTH.all(|side| cache.keeps_inside(*side)))
    }

    /// The first `setup`, unless the cache has it. Returns what it installed outside the worktree, where the other
    /// side would run it too.
    pub fn set_up(&mut self) -> Result<Option<PathBuf>> {
        let (config, cache) = (&self.run.project.config, self.run.setup_cache());
        if !self.run.fallback.has_setup() {
            return Ok(None);
        }
        if let Some(Content { set_up_at, unread, .. }) =
            self.slot.as_ref().and_then(|slot| slot.content.clone())
        {
            reporting::tell(&format!("{}: reusing the setup of an earlier run", self.side.name()));
            (self.point, self.self_contained_since) = (Some(self.worktree.save()?), Some(set_up_at));
            self.unread = unread;
            self.installs_inside = true;
            return Ok(None);
        }

        let commands = self.setup_commands();
        let of_services = config.services.iter().flat_map(Service::templates);
        let texts = Vec::from_iter(commands.iter().map(String::as_str).chain(of_services));
        let worktrees =
            Vec::from_iter(cache.map(|it| it.cache.folder()).into_iter().chain([self.scratch.folder()]));
        let outside = Outside::before_setup(&texts, &worktrees, self.run.repository);
        let (time, checked_out) = (SystemTime::now(), cache.map(|_| self.worktree.state().files));
        self.run_setup()?;

        let reach = outside.reach(&self.worktree.folder(""));
        self.installs_inside = !matches!(reach, Reach::Installed(_));
        // A `setup` that leaves no file must have done its work elsewhere.
        let is_self_contained = matches!(reach, Reach::Inside)
            && self.point.is_some()
            && self.service_faults.is_empty()
            // The cache knows a worktree by the checkout's `setup`.
            && !self.run.fallback.runs_own_setup(self.side)
            && checked_out.is_some_and(|files| files != self.worktree.state().files);
        self.self_contained_since = is_self_contained.then_some(time);
        Ok(if let Reach::Installed(path) = reach { Some(path) } else { None })
    }

    fn run_setup(&mut self) -> Result<()> {
        if !self.run.fallback.has_setup() {
            return Ok(());
        }
        reporting::tell(&format!("{}: setup", self.side.name()));
        let _timer = timing::begin(Activity::Setup);
        let reads = self.watch_reads();
        let (processes, mut faults) = self.run_setups(self.run.fallback.setups(self.side), "setup.log");
        self.unread = reads.map(Reads::unread).unwrap_or_default();
        if let Some(first) = faults.values().next()
            && self.run.fallback.has_another_setup(self.side, &format!("it {}", first.fault))
        {
            drop(processes);
            return self.worktree.check_out_again().and_then(|()| self.run_setup());
        }
        self.setup = faults.remove(&None).map_or(Ok(processes), |failure| Err(failure.explained()));
        self.service_faults =
            faults.into_iter().filter_map(|(name, failure)| Some((name?, failure.explained()))).collect();

        // A daemon cannot be put back with the files, so a `setup` that leaves one is a part of each start.
        let is_wanted = self.run.may_start_again() || self.run.setup_cache().is_some();
        if self.setup.is_ok() && is_wanted && !self.scratch.has_leftovers(self.side) {
            self.point = Some(self.worktree.save()?);
        }
        Ok(())
    }

    fn watch_reads(&self) -> Option<Reads> {
        self.slot.as_ref().filter(|_| self.run.is_working_tree(self.side))?;
        let files = self.run.repository.git.files_of(self.run.refs.commits()[self.side]).ok()?;
        Reads::watch(self.worktree.root(), &files)
    }

    /// Returns what they leave running, and each failure by the name of its service. Nothing runs after a top-level
    /// `setup` that fails.
    fn run_setups(
        &self,
        setups: Vec<Setup>,
        log_name: &str,
    ) -> (Vec<Process>, BTreeMap<Option<String>, SetupFailure>) {
        let (mut processes, mut faults, mut whole_log) = (Vec::new(), BTreeMap::new(), String::new());
        let timeout = self.run.project.config.timeout(None);
        let file = format!("{}/{}.{log_name}", self.run.artifacts.folder, self.side.name());
        for setup in setups {
            let mut log = Vec::new();
            let outcome =
                self.prepare(&setup.commands, &setup.dir, "setup", &Environment::new(), timeout, &mut log);
            let log = masked_log(&log, &self.run.secrets);
            whole_log.push_str(&log);
            match outcome {
                Ok(left) => processes.extend(left),
                Err(fault) => {
                    _ = faults.insert(setup.service, SetupFailure { fault, log, file: file.clone() })
                }
            }
            if faults.contains_key(&None) {
                break;
            }
        }

        self.run.artifacts.add(file, whole_log);
        (processes, faults)
    }

    pub fn has_setup(&self) -> bool {
        !self.setup_commands().is_empty()
    }

    fn setup_commands(&self) -> Vec<String> {
        self.run.fallback.setups(self.side).into_iter().flat_map(|setup| setup.commands).collect()
    }

    /// Makes the side ready for a fresh start.
    pub fn refresh(&mut self, preparation: Preparation) -> Result<()> {
        if !std::mem::take(self.is_used.get_mut()) && preparation == Preparation::Restore {
            return Ok(());
        }
        self.is_marked = false;
        if let Some(point) = self.point.as_ref().filter(|_| preparation == Preparation::Restore) {
            return self.worktree.restore(point);
        }
        (self.point, self.marked_point, self.self_contained_since) = (None, None, None);
        let has_setup = self.run.fallback.has_setup();
        self.fresh_setups += usize::from(has_setup || preparation == Preparation::SetUpAgain);
        self.copies.clear();
        self.worktree.check_out_again()?;
        // Checking out is slow enough to do only once more.
        if !has_setup {
            self.point = Some(self.worktree.save()?);
        }
        self.run_setup()
    }

    /// Whether `setup` can run on marked source, and leave no mark outside the worktree.
    pub fn may_build_again(&self) -> bool {
        let publishes = |command: &String| {
            let words = Vec::from_iter(command.split_whitespace());
            let is_of_java = words.iter().any(|it| it.contains("mvn") || it.contains("gradle"));
            is_of_java
                && words.iter().any(|it| ["install", "deploy"].contains(it) || it.starts_with("publish"))
        };
        self.installs_inside && self.point.is_some() && !self.setup_commands().iter().any(publishes)
    }

    /// Puts these texts in place of the source files, until the next refresh. With `builds`, `setup` then runs on them.
    /// Returns the file that they report to.
    pub fn mark(&mut self, files: &[(String, String)], builds: bool) -> Result<PathBuf> {
        let failed = |error: anyhow::Error| anyhow!("its worktree could not be written: {error:#}");
        self.is_marked = true;
        let worktree = self.worktree()?;
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(files);
        if let Some((_, point)) = self.marked_point.as_ref().filter(|(marked, _)| builds && *marked == hash) {
            worktree.restore(point).map_err(failed)?;
            return Ok(self.trace_file());
        }
        files.iter().try_for_each(|(path, text)| worktree.replace(path, text)).map_err(failed)?;

        if builds {
            reporting::tell(&format!("{}: setup, with marks for tracing", self.side.name()));
            let _timer = timing::begin(Activity::Setup);
            let (_, faults) = self
                .run_setups(without_first_install(self.run.fallback.setups(self.side)), "marked.setup.log");
            // A service that was not set up without marks says nothing about them.
            let is_new =
                |name: &Option<String>| name.as_ref().is_none_or(|it| !self.service_faults.contains_key(it));
            if let Some((_, failure)) = faults.iter().find(|(name, _)| is_new(name)) {
                bail!("`setup` {}", failure.fault);
            }
            self.marked_point = Some((hash, self.worktree.save().map_err(failed)?));
        }
        Ok(self.trace_file())
    }

    pub fn trace_variable(&self) -> Option<(String, String)> {
        self.is_marked.then(|| (TRACE_VARIABLE.to_owned(), self.trace_file().to_string_lossy().into_owned()))
    }

    /// It is outside the worktree, where it would make a service reload itself.
    fn trace_file(&self) -> PathBuf {
        self.scratch.folder().join(format!("{}.trace", self.side.name()))
    }

    /// Makes up to `count` copies ready for a fresh start. It ends all that this side runs. Spares only save time, so
    /// a copy that cannot be made is done without.
    pub fn ready_copies(&mut self, count: usize) {
        self.clear(true);
        if self.point.is_some() && !std::mem::replace(&mut self.has_tried_copies, true) {
            self.copies = self.make_copies(count).unwrap_or_default();
        }
        self.copies.truncate(count);
        self.copies.retain_mut(|copy| copy.refresh(Preparation::Restore).is_ok());
    }

    fn make_copies(&self, count: usize) -> Option<Vec<Self>> {
        let commit = self.run.refs.commits()[self.side];
        // What is named after the side, such as a database or a port, would be shared by its spares.
        let mut templates = self.run.project.config.services.iter().flat_map(Service::templates);
        if templates.any(|text| text.contains(SIDE_VARIABLE))
            || self.run.repository.git.bytes(&["grep", "-qF", SIDE_VARIABLE, commit]).is_ok()
        {
            return None;
        }

        let point = self.point.as_ref().filter(|point| self.worktree.can_copy(point))?;
        let copy = |number: &usize| {
            let (worktree, point) = self.worktree.copy(point, commit, *number).ok()?;
            let mut copy = Self::new(self.run, self.scratch, self.side, worktree, None);
            (copy.point, copy.is_copy, copy.fresh_setups) = (Some(point), true, self.fresh_setups);
            copy.service_faults.clone_from(&self.service_faults);
            Some(copy)
        };
        parallel::map(&Vec::from_iter(1..=count), count, copy).into_iter().collect()
    }

    /// How many files a copy would have.
    pub fn saved_files(&self) -> usize {
        self.point.as_ref().map_or(0, RestorePoint::files)
    }

    pub fn is_copy(&self) -> bool {
        self.is_copy
    }

    pub fn is_used(&self) -> bool {
        self.is_used.load(Ordering::Relaxed)
    }

    /// Ends all that this side left running, so that the other is never served by it.
    pub fn clear(&mut self, spares_the_other: bool) {
        self.setup.iter_mut().for_each(Vec::clear);
        self.scratch.stop_daemons(spares_the_other.then_some(self.side));
    }

    pub fn is_self_contained(&self) -> bool {
        self.self_contained_since.is_some()
    }

    /// Its `setup` leaves a daemon, which cannot be put back with the files.
    pub fn needs_setup_for_each_start(&self) -> bool {
        self.point.is_none() && self.run.fallback.has_setup() && self.run.may_start_again()
    }

    /// Equal for as long as no command leaves a file or a process behind.
    pub fn traces(&self) -> (State, bool) {
        (self.worktree.state(), self.scratch.has_leftovers(self.side))
    }

    /// The worktree, unless `setup` failed in it.
    pub fn worktree(&self) -> Result<&Worktree<'s>> {
        self.is_used.store(true, Ordering::Relaxed);
        self.setup.as_ref().map(|_| &self.worktree).map_err(|error| error.clone().into())
    }

    /// The same, unless the service's own `setup` failed.
    pub fn worktree_for(&self, service: &str) -> Result<&Worktree<'s>> {
        let worktree = self.worktree()?;
        self.service_faults.get(service).map_or(Ok(worktree), |fault| Err(fault.clone().into()))
    }

    pub fn root(&self) -> &Path {
        self.worktree.root()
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
        dir: &str,
        part: &str,
        variables: &Environment,
        timeout: Duration,
        log: &mut Vec<u8>,
    ) -> Result<Vec<Process>> {
        let run = |command: &String| {
            let process = self
                .worktree
                .start(command, dir, part, variables, Keep::Log)
                .map_err(|fault| anyhow!("did not start: {fault}"))?;
            let ending = process.finish(timeout);
            log.extend(process.take_log());
            match ending {
                Ending::Exited(0) => Ok(process),
                Ending::Exited(code) => Err(anyhow!("exited with code {code}")),
                _ => Err(anyhow!("timed out after {}ms", timeout.as_millis())),
            }
        };
        commands.iter().map(run).collect()
    }
}

impl Drop for Workspace<'_> {
    /// Leaves the worktree in the cache, without anything that came after `setup`.
    fn drop(&mut self) {
        if let Some(cache) = self.run.setup_cache().filter(|_| !self.is_copy) {
            cache.set_keeps_inside(self.side, self.self_contained_since.is_some());
        }
        let Some(slot) = self.slot.take() else { return };
        self.clear(true);
        // The repositories of submodules are in the git folder, which goes with the run.
        if let Some((point, time)) = self.point.as_ref().zip(self.self_contained_since)
            && !self.worktree.has_submodules()
            && self.worktree.restore(point).is_ok()
        {
            let commit = self.run.refs.commits()[self.side].to_owned();
            slot.seal(Content { set_up_at: time, commit, unread: std::mem::take(&mut self.unread) });
        }
    }
}

/// The packages of a lock file do not depend on the source, and take longest. An install that stands alone may build too.
fn without_first_install(mut setups: Vec<Setup>) -> Vec<Setup> {
    let is_an_install = |command: &String| {
        let words = Vec::from_iter(command.split_whitespace().filter(|word| !word.starts_with('-')));
        matches!(words[..], ["npm" | "pnpm" | "yarn" | "bun", "ci" | "install"])
    };
    let has_more = setups.iter().map(|setup| setup.commands.len()).sum::<usize>() > 1;
    if let Some(first) =
        setups.first_mut().filter(|it| has_more && it.commands.first().is_some_and(is_an_install))
    {
        first.commands.remove(0);
    }
    setups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_build_leaves_out_only_an_install_that_something_follows() {
        let left = |commands: &[&str]| {
            let commands = commands.iter().map(|it| (*it).to_owned()).collect();
            without_first_install(vec![Setup { service: None, dir: String::new(), commands }])
                .remove(0)
                .commands
        };
        assert_eq!(left(&["pnpm install --frozen-lockfile", "pnpm run build"]), ["pnpm run build"]);
        assert_eq!(left(&["npm ci"]), ["npm ci"]);
        assert_eq!(left(&["npm ci && npm run build", "./seed"]).len(), 2);
    }
}
