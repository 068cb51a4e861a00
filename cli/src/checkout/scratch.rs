//! The temporary folder that holds a run's worktrees, and its removal however the run ends.
//!
//! Each run holds a lock on a claim file in git's own folder. The system frees the lock when the
//! run dies, which is how the next run tells leftovers from a run that is still going.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use samediff_core::sides::Side;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::process::{self, Leftovers, stop};
use crate::{parallel, reporting};

const PREFIX: &str = "samediff-";

pub struct Scratch {
    claim: Claim,
    _lock: File,
}

#[derive(Clone)]
struct Claim {
    git_folder: PathBuf,
    /// Unique, and the last part of `folder`.
    name: String,
    folder: PathBuf,
}

/// As under `nohup`.
#[allow(unsafe_code, reason = "no safe library tells how a signal is handled")]
fn ignores_hang_up() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

impl Scratch {
    pub fn new(git_folder: &Path) -> Result<Self> {
        let mut signals = Signals::new(
            [SIGINT, SIGTERM, SIGQUIT].into_iter().chain((!ignores_hang_up()).then_some(SIGHUP)),
        )?;
        process::adopt_orphans();
        let _turn = take_turn(git_folder)?;
        let temporary = tempfile::Builder::new().prefix(PREFIX).rand_bytes(8).tempdir();
        let temporary = temporary.context("cannot make a temporary folder")?;
        let folder = temporary.path().canonicalize()?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let claim = Claim { git_folder: git_folder.to_owned(), name, folder };
        let lock =
            claim.stake().with_context(|| format!("{}: cannot write the file", claim.file().display()))?;
        drop(temporary.keep());

        let interrupted = claim.clone();
        std::thread::spawn(move || {
            for signal in signals.forever() {
                let is_first = stop::request(signal);
                let _stopped = process::stop_all(&interrupted.name);
                // Whoever asks twice does not want to wait for the report.
                if !is_first {
                    interrupted.clear();
                    stop::pass_on_signal();
                }
            }
        });
        Ok(Self { claim, _lock: lock })
    }

    /// For another thread to end all that the run has started.
    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        let name = self.claim.name.clone();
        move || drop(process::stop_all(&name))
    }

    pub fn folder(&self) -> &Path {
        &self.claim.folder
    }

    /// Between two sides, so that one is never served by the other's daemon. It ends all that any
    /// command started, or `only` those of one side, and returns at once if there is nothing.
    pub fn stop_daemons(&self, only: Option<Side>) {
        process::with_leftovers(&self.claim.name, only, |leftovers| leftovers.stop());
    }

    /// Whether anything that a command of this side started still runs.
    pub fn has_leftovers(&self, side: Side) -> bool {
        process::with_leftovers(&self.claim.name, Some(side), |leftovers| leftovers.exist())
    }

    /// The mark for the commands of one part of this run.
    pub fn mark(&self, part: &str) -> String {
        format!("{}/{part}", self.claim.name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _stopped = process::stop_all(&self.claim.name);
        self.claim.clear();
    }
}

/// Git fails when it meets a worktree that is half made or half removed, so runs take turns.
pub fn take_turn(git_folder: &Path) -> Result<File> {
    let path = git_folder.join("samediff/lock");
    let locked = fs::create_dir_all(git_folder.join("samediff")).and_then(|()| File::create(&path));
    locked
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("{}: cannot lock the file", path.display()))
}

/// Ends the processes and removes the worktrees of runs that were killed.
pub fn clear_abandoned(git_folder: &Path) {
    let abandoned = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(PREFIX))?;
        // A new claim is written and locked within one turn.
        let _turn = take_turn(git_folder).ok()?;
        let lock = File::options().write(true).open(entry.path()).ok()?;
        lock.try_lock().ok()?;
        let folder = PathBuf::from(OsStr::from_bytes(&fs::read(entry.path()).ok()?));
        folder.ends_with(&name).then(|| (Claim { git_folder: git_folder.to_owned(), name, folder }, lock))
    };
    for (claim, _lock) in entries(&git_folder.join("samediff")).filter_map(abandoned) {
        Leftovers::marked(&[], &claim.name).stop();
        claim.clear();
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

impl Claim {
    fn file(&self) -> PathBuf {
        self.git_folder.join("samediff").join(&self.name)
    }

    fn stake(&self) -> std::io::Result<File> {
        let mut file = File::create_new(self.file())?;
        file.lock()?;
        file.write_all(self.folder.as_os_str().as_bytes())?;
        Ok(file)
    }

    /// The claim goes last, so that what cannot be removed now is tried again by the next run.
    fn clear(&self) {
        self.unregister_worktrees();
        let sides: Vec<_> = entries(&self.folder).map(|entry| entry.path()).collect();
        parallel::map(&sides, sides.len(), fs::remove_dir_all);
        if fs::remove_dir_all(&self.folder).is_err() && self.folder.exists() {
            // Some tools, such as Go, leave folders that even their owner may not write to.
            let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.folder).output();
            if let Err(error) = fs::remove_dir_all(&self.folder) {
                return reporting::tell(&format!(
                    "warning: cannot remove {}: {error}",
                    self.folder.display()
                ));
            }
        }
        let _ = fs::remove_file(self.file());
    }

    /// Not `git worktree prune`, which would also forget the user's worktrees on absent drives.
    fn unregister_worktrees(&self) {
        let _turn = take_turn(&self.git_folder);
        let records = self.git_folder.join("worktrees");
        for record in entries(&records).map(|entry| entry.path()) {
            let link = fs::read(record.join("gitdir")).unwrap_or_default();
            if Path::new(OsStr::from_bytes(&link)).iter().any(|part| *part == *self.name) {
                let _ = fs::remove_dir_all(record);
            }
        }
        // Fails, as it should, while another worktree exists.
        let _ = fs::remove_dir(records);
    }
}
