//! One commit checked out in a temporary folder, with its submodules.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use samediff_core::sides::Side;

use super::cache::Slot;
use super::git::{CHECKOUT_VARIABLES, Git, output_of};
use super::repository::Repository;
use super::restore::SavedTree;
use super::scratch::{Scratch, take_turn};
use super::state::{Clock, Fingerprint, fingerprint};
use crate::parallel::lock;
use crate::process::{self, Ending, Keep, Owner, Process};
use crate::transport::variables::Environment;

pub const SIDE_VARIABLE: &str = "SAMEDIFF_SIDE";
/// The user's settings for their own checkout would leave files out, or start a watcher.
const PLAIN_CHECKOUT: [&str; 6] =
    ["-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"];

pub struct Worktree<'s> {
    repository: &'s Repository,
    scratch: &'s Scratch,
    side: Side,
    /// Names its folder in the scratch folder, and marks its commands.
    name: String,
    root: PathBuf,
    /// The config's folder.
    folder: PathBuf,
    /// Where git keeps this worktree's `HEAD`, index and submodules.
    git_folder: PathBuf,
    /// The content of its `.git` file.
    link: Vec<u8>,
    /// From before any file was checked out.
    empty: RestorePoint,
    clock: Clock,
}

/// A worktree as it was, for [`Worktree::restore`]. Dropping it frees the copy.
pub struct RestorePoint(Mutex<Saved>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    pub files: Fingerprint,
    git: Fingerprint,
}

struct Saved {
    files: SavedTree,
    git_folder: SavedTree,
}

impl RestorePoint {
    pub fn files(&self) -> usize {
        lock(&self.0).files.files()
    }
}

/// Starting afresh in place. Nothing may run in the worktree meanwhile.
impl Worktree<'_> {
    pub fn save(&self) -> Result<RestorePoint> {
        let save = |folder| SavedTree::save(folder, self.scratch.folder(), &self.clock);
        Ok(RestorePoint(Mutex::new(Saved { files: save(&self.root)?, git_folder: save(&self.git_folder)? })))
    }

    /// Puts back the files, the index and `HEAD`, and touches only what differs.
    pub fn restore(&self, point: &RestorePoint) -> Result<()> {
        let mut saved = lock(&point.0);
        process::uninterrupted(|| {
            saved.files.restore(&self.clock)?;
            let _turn = take_turn(&self.repository.git_folder)?;
            saved.git_folder.restore(&self.clock).map(drop)
        })
    }

    /// Not in place, since the file may be a hard link into a package manager's store.
    pub fn replace(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        let replace = || {
            let permissions = path.metadata()?.permissions();
            std::fs::remove_file(&path)?;
            std::fs::write(&path, text)?;
            std::fs::set_permissions(&path, permissions)
        };
        replace().with_context(|| path.display().to_string())
    }

    /// Empties the folder, and checks the commit out anew.
    pub fn check_out_again(&self) -> Result<()> {
        self.restore(&self.empty)?;
        self.check_out()
    }

    /// Equal for as long as nothing changes the worktree. A restore is a change too.
    pub fn state(&self) -> State {
        State { files: fingerprint(&self.root, &self.clock), git: fingerprint(&self.git_folder, &self.clock) }
    }

    pub fn has_submodules(&self) -> bool {
        self.git_folder.join("modules").exists()
    }
}

impl<'s> Worktree<'s> {
    /// In the `slot`, whose files stay if it has any, or else in the scratch folder.
    pub fn add(
        repository: &'s Repository,
        scratch: &'s Scratch,
        side: Side,
        commit: &str,
        project: &Path,
        slot: Option<&Slot<'_>>,
    ) -> Result<Self> {
        let failed = || format!("cannot check out {commit}");
        let root = slot.map(|slot| &*slot.root);
        let worktree = Self::empty(repository, scratch, side, side.name().to_owned(), commit, project, root)
            .with_context(failed)?;
        match slot.map(|slot| slot.content.as_ref()) {
            None => worktree.check_out(),
            Some(None) => worktree.check_out_again(),
            Some(Some(content)) => worktree.adopt_files(&content.commit),
        }
        .with_context(failed)?;
        Ok(worktree)
    }

    /// Whether the files of `point` would work in another folder.
    pub fn can_copy(&self, point: &RestorePoint) -> bool {
        // The name of the scratch folder or of the slot is in the path, however that is escaped.
        let unique = self.root.ancestors().nth(2).and_then(Path::file_name).unwrap_or_default();
        !self.has_submodules() && !lock(&point.0).files.holds(unique.as_bytes())
    }

    /// A further worktree of the same side with the files of `point`, and its own point to go back to.
    pub fn copy(&self, point: &RestorePoint, commit: &str, number: usize) -> Result<(Self, RestorePoint)> {
        let (name, project) =
            (format!("{}/copy-{number}", self.side.name()), self.folder.strip_prefix(&self.root)?);
        let copy = Self::empty(self.repository, self.scratch, self.side, name, commit, project, None)?;
        let mut files = lock(&point.0).files.copy_for(&copy.root);
        process::uninterrupted(|| files.restore(&copy.clock))?;
        copy.adopt_files(commit)?;
        let point = copy.save()?;
        Ok((copy, point))
    }

    /// Git knows every worktree by a place in the scratch folder, so its record goes when that folder does.
    fn empty(
        repository: &'s Repository,
        scratch: &'s Scratch,
        side: Side,
        name: String,
        commit: &str,
        project: &Path,
        root: Option<&Path>,
    ) -> Result<Self> {
        let registered = scratch.folder().join(name.replace('/', "-")).join(repository.name());
        let root = root.unwrap_or(&registered).to_owned();
        let folder = root.components().chain(project.components()).collect();
        let git_folder = register(repository, &registered, commit)?;
        let link = std::fs::read(registered.join(".git"))?;

        let clock = Clock::of(scratch.folder())?;
        let save = |folder| SavedTree::save(folder, scratch.folder(), &clock);
        let empty = Saved { files: save(&registered)?.copy_for(&root), git_folder: save(&git_folder)? };
        let empty = RestorePoint(Mutex::new(empty));
        Ok(Self { repository, scratch, side, name, root, folder, git_folder, link, empty, clock })
    }

    /// The places that a command's output may name.
    pub fn folders(&self) -> Vec<String> {
        vec![self.root.display().to_string()]
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the commands of a service with this `dir` run. An empty one gives the config's folder.
    pub fn folder(&self, dir: &str) -> PathBuf {
        let mut folder = self.folder.clone();
        for part in Path::new(dir).components() {
            match part {
                Component::ParentDir => _ = folder.pop(),
                Component::Normal(name) => folder.push(name),
                _ => {}
            }
        }
        folder
    }

    /// What every command is told.
    pub fn variables(&self) -> Environment {
        let checkout = self.repository.root.display().to_string();
        [(SIDE_VARIABLE.to_owned(), self.side.name().to_owned()), ("SAMEDIFF_CHECKOUT".to_owned(), checkout)]
            .into()
    }

    /// Starts `script` under `/bin/sh`, in `dir`. `part` names the probe or service that it belongs to.
    pub fn start(
        &self,
        script: &str,
        dir: &str,
        part: &str,
        variables: &Environment,
        keep: Keep,
    ) -> Result<Process> {
        let (mut command, folder) = (Command::new("/bin/sh"), self.folder(dir));
        command.arg("-c").arg(script).current_dir(&folder).env("PWD", &folder).env("CI", "1");
        command.envs(self.variables()).envs(variables);
        for name in CHECKOUT_VARIABLES {
            command.env_remove(name);
        }
        if !folder.is_dir() {
            let project = folder.strip_prefix(&self.root).unwrap_or(&folder);
            bail!("the folder {} is not in this commit", project.display());
        }
        Process::start(
            command,
            self.scratch.mark(&format!("{}/{part}", self.name)),
            Owner::Side(self.side),
            keep,
        )
        .map_err(|error| anyhow!("cannot start /bin/sh: {error}"))
    }

    /// Ties the files that came from another worktree to this one's git folder. They are those of `commit`, and each that
    /// differs in this worktree's is checked out.
    fn adopt_files(&self, commit: &str) -> Result<()> {
        crate::files::write(&self.root.join(".git"), &self.link)?;
        self.git(&self.root, &["read-tree", commit])?;
        // Without the stats in the index, some commands of git take every file for changed.
        self.git(&self.root, &["update-index", "-q", "--refresh"])?;
        self.git(&self.root, &["read-tree", "-m", "-u", commit, "HEAD"])
    }

    fn check_out(&self) -> Result<()> {
        self.git(&self.root, &["read-tree", "--reset", "-u", "HEAD"])?;
        self.add_submodules(&self.root, &self.repository.root, &self.repository.own_git_folder)
    }

    /// Copies each submodule from the user's own clone of it, and fetches only what that lacks.
    /// Settings go on the command line, because `submodule init` would edit the user's config.
    fn add_submodules(&self, folder: &Path, users_folder: &Path, users_git_folder: &Path) -> Result<()> {
        if !folder.join(".gitmodules").is_file() {
            return Ok(());
        }
        let git = Git::at(folder);
        let listed =
            git.text(&["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        for (key, path) in listed.unwrap_or_default().split('\0').filter_map(|entry| entry.split_once('\n')) {
            let name =
                key.strip_prefix("submodule.").and_then(|key| key.strip_suffix(".path")).unwrap_or(key);
            let staged = git.text(&["--literal-pathspecs", "ls-files", "--stage", "--", path])?;
            let Some(commit) = staged.strip_prefix("160000 ").and_then(|rest| rest.split(' ').next()) else {
                continue;
            };
            let clones = [users_git_folder.join("modules").join(name), users_folder.join(path).join(".git")];
            let has_commit = |clone: &&PathBuf| {
                git.bytes(&[
                    &format!("--git-dir={}", clone.display()),
                    "--work-tree=.",
                    "cat-file",
                    "-e",
                    commit,
                ])
                .is_ok()
            };
            let clone = clones.iter().find(has_commit);
            let is_never_updated = || {
                let key = format!("submodule.{name}.update");
                let own = Git::at(users_folder).text(&["config", &key]);
                own.or_else(|_| git.text(&["config", "--file", ".gitmodules", &key]))
                    .is_ok_and(|it| it == "none")
            };
            if clone.is_none() && is_never_updated() {
                continue;
            }
            let mut settings = vec![format!("submodule.{name}.active=true")];
            if let Some(clone) = clone {
                settings.extend([
                    format!("submodule.{name}.url={}", clone.display()),
                    "protocol.file.allow=always".to_owned(),
                    // Large files come from that clone's store too.
                    format!("lfs.storage={}", clone.join("lfs").display()),
                ]);
            }
            let mut args: Vec<_> = settings.iter().flat_map(|setting| ["-c", setting]).collect();
            args.extend(["submodule", "update", "--quiet", "--checkout", "--", path]);
            self.git(folder, &args).with_context(|| format!("submodule {path}"))?;
            self.add_submodules(&folder.join(path), &users_folder.join(path), clone.unwrap_or(&clones[0]))?;
        }
        Ok(())
    }

    /// As a watched process, so that an interrupt ends it before its folder is removed.
    fn git(&self, folder: &Path, args: &[&str]) -> Result<()> {
        let command = Git::at(folder).command(&[&PLAIN_CHECKOUT, args].concat());
        let process = Process::start(
            command,
            self.scratch.mark(&format!("git-{}", self.name.replace('/', "-"))),
            Owner::Samediff,
            Keep::Log,
        )?;
        let ending = process.finish(Duration::MAX);
        let log = process.take_log();
        ensure!(ending == Ending::Exited(0), "git: {}", String::from_utf8_lossy(&log).trim());
        Ok(())
    }
}

/// Makes an empty worktree at `root`, and returns its git folder.
fn register(repository: &Repository, root: &Path, commit: &str) -> Result<PathBuf> {
    let mut add = repository.git.command(&PLAIN_CHECKOUT);
    add.args(["worktree", "add", "--quiet", "--detach", "--no-checkout"]).arg(root).arg(commit);
    process::uninterrupted(|| take_turn(&repository.git_folder).and_then(|_turn| output_of(&mut add)))?;

    let link = std::fs::read(root.join(".git"))?;
    let path =
        link.trim_ascii_end().strip_prefix(b"gitdir: ").context("git wrote a .git file with no `gitdir`")?;
    Ok(root.join(OsStr::from_bytes(path)).canonicalize()?)
}
