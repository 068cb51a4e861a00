//! Running the `git` program.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::process::children::as_helper;

/// Git sets these for its hooks. They would point every command at the hook's own checkout.
pub const CHECKOUT_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"];

/// Git, run in one folder.
#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new("git");
        // The user's hooks are for their own work, not for our worktrees and copies of the index.
        command
            .args(["-c", "core.hooksPath=/dev/null", "-C"])
            .arg(&self.folder)
            .args(args)
            .stdin(Stdio::null());
        // Without optional locks, `git status` does not rewrite the user's index.
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        for name in CHECKOUT_VARIABLES {
            command.env_remove(name);
        }
        as_helper(&mut command);
        command
    }

    /// Standard output. A failure carries git's own message.
    pub fn bytes(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        output_of(&mut self.command(args))
    }

    /// Standard output without its last line break.
    pub fn text(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end_matches('\n').to_owned())
    }

    /// The output of a command with `-z`.
    pub fn paths(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.text(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// From the top of the repository.
    pub fn files_of(&self, commit: &str) -> Result<Vec<String>> {
        self.paths(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit])
    }

    /// The id of the commit that `reference` names.
    pub fn commit(&self, reference: &str) -> Result<String> {
        if reference.starts_with('-') {
            bail!("`{reference}` is not a ref: a ref cannot start with a dash");
        }
        let verify = |name: &str| self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        // A suffix would become part of a search such as `:/fix`, which only finds commits anyway.
        let suffix = if reference.starts_with(":/") { "" } else { "^{commit}" };
        verify(&format!("{reference}{suffix}")).or_else(|_| {
            if self.is_shallow()? {
                bail!("`{reference}` is not in this shallow clone; run `{}`", fetch_command(reference));
            }
            bail!("`{reference}` names no commit in this repository")
        })
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.text(&["rev-parse", "--is-shallow-repository"])? == "true")
    }
}

/// Runs a command that [`Git::command`] made, and returns its standard output.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git; install it and put it on PATH")?;
    if !output.status.success() {
        bail!("git: {}", String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: "));
    }
    Ok(output.stdout)
}

/// The command that brings `reference` into a shallow clone.
fn fetch_command(reference: &str) -> String {
    let name = reference.split(['~', '^']).next().unwrap_or(reference);
    let depth = if name == reference { "--depth=1" } else { "--unshallow" };
    let is_id = name.bytes().all(|byte| byte.is_ascii_hexdigit());
    match name.strip_prefix("origin/") {
        Some(branch) => format!("git fetch {depth} origin {branch}:refs/remotes/origin/{branch}"),
        None if is_id && name.len() >= 40 => format!("git fetch {depth} origin {name}"),
        None if name == "HEAD" || name == "@" || (is_id && name.len() >= 7) => {
            "git fetch --unshallow origin".to_owned()
        }
        None => format!("git fetch {depth} origin {name}:{name}"),
    }
}
