//! The user's repository, which is only read, and the two commits to compare.

use std::fs::{self, File};
use std::io::{BufRead, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::git::{Git, output_of};

/// The author of the commits that hold uncommitted edits.
const AUTHOR: &str = "samediff";

pub struct Repository {
    /// The top of the user's checkout.
    pub root: PathBuf,
    /// The git folder that all worktrees share.
    pub git_folder: PathBuf,
    /// The git folder of the user's checkout.
    pub own_git_folder: PathBuf,
    pub git: Git,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self> {
        let lines = Git::at(folder).text(&["rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir"]);
        let lines = lines.with_context(|| folder.display().to_string())?;
        let paths =
            lines.lines().map(|line| folder.join(line).canonicalize()).collect::<Result<Vec<_>, _>>()?;
        let Ok([root, git_folder, own_git_folder]) = <[_; 3]>::try_from(paths) else {
            bail!("{}: this is not inside a git checkout", folder.display());
        };
        Ok(Self { git: Git::at(&root), root, git_folder, own_git_folder })
    }

    /// Every worktree has the checkout's name, since tools name projects after their folder.
    pub fn name(&self) -> &Path {
        Path::new(self.root.file_name().unwrap_or("root".as_ref()))
    }

    pub fn merge_base(&self, base: &str, head: &str) -> Result<String> {
        self.git.text(&["merge-base", base, head]).or_else(|_| {
            if self.git.is_shallow()? {
                bail!("the fork point is not in this shallow clone; run `git fetch --unshallow`");
            }
            bail!("base and head have no commit in common")
        })
    }

    /// Whether `commit` is checked out, and whether the checkout then has edits or new files.
    pub fn has_edits_on(&self, commit: &str) -> Result<Option<bool>> {
        let status = self.git.text(&[
            "status",
            "--porcelain=v2",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=normal",
        ])?;
        let is_checked_out = status.lines().any(|line| line.strip_prefix("# branch.oid ") == Some(commit));
        Ok(is_checked_out.then(|| status.lines().any(|line| !line.starts_with('#'))))
    }

    /// Those whose tracked files have edits, which no commit of this repository can hold.
    pub fn edited_submodules(&self) -> Result<Vec<String>> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let entries =
            self.git.paths(&["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no"])?;
        let edited = |entry: &String| match Vec::from_iter(entry.splitn(9, ' '))[..] {
            ["1", _, state, .., path] if state.starts_with('S') && state.contains('M') => {
                Some(path.to_owned())
            }
            _ => None,
        };
        Ok(entries.iter().filter_map(edited).collect())
    }

    /// The bytes of each of these files that `commit` has. Links are followed, as they are in a checkout.
    pub fn files_at(&self, commit: &str, paths: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut names = tempfile::tempfile().context("cannot make a temporary file")?;
        paths.iter().try_for_each(|path| writeln!(names, "{commit}:{}", path.replace('\n', "")))?;
        names.rewind()?;
        let mut command =
            self.git.command(&["cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"]);
        let output = output_of(command.stdin(names))?;

        let (mut rest, mut files) = (&output[..], Vec::new());
        for _ in paths {
            let mut header = String::new();
            rest.read_line(&mut header)?;
            let sized =
                header.trim_end().split_once(' ').and_then(|(kind, size)| Some((kind, size.parse().ok()?)));
            let Some((kind, size)) = sized else {
                files.push(None);
                continue;
            };
            let (content, after) = rest.split_at_checked(size).context("git cut a file short")?;
            files.push((kind == "blob").then(|| content.to_vec()));
            rest = after.get(1..).unwrap_or_default();
        }
        Ok(files)
    }

    /// The commit itself, or its parent if it is one that [`Self::commit_edits`] made.
    pub fn without_edits(&self, commit: &str) -> Result<String> {
        let line = self.git.text(&["rev-list", "-1", "--format=%an <%ae> %P", commit, "--"])?;
        let parent = line.lines().last().and_then(|line| line.strip_prefix(&format!("{AUTHOR} <> ")));
        Ok(parent.unwrap_or(commit).to_owned())
    }

    /// A commit of the checkout as it is, on top of `HEAD`. No ref points to it. The same files give the same
    /// commit, so a second run stores nothing new.
    pub fn commit_edits(&self) -> Result<String> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let (index, copy) = (self.own_git_folder.join("index"), folder.path().join("index"));
        fs::copy(&index, &copy).with_context(|| format!("{}: cannot copy the file", index.display()))?;
        // Git trusts the entries that are older than the index, so the copy must not be newer.
        File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)?;
        let date = self.git.text(&["rev-list", "-1", "--format=@%ct +0000", "HEAD", "--"])?;
        let git = |args: &[&str]| -> Result<String> {
            let mut command = self.git.command(args);
            command.env("GIT_INDEX_FILE", &copy);
            for role in ["AUTHOR", "COMMITTER"] {
                command.env(format!("GIT_{role}_NAME"), AUTHOR).env(format!("GIT_{role}_EMAIL"), "");
                command.env(format!("GIT_{role}_DATE"), date.lines().last().unwrap_or_default());
            }
            Ok(String::from_utf8(output_of(&mut command)?)?.trim().to_owned())
        };
        git(&["add", "--all"])?;
        git(&[
            "commit-tree",
            "--no-gpg-sign",
            "-p",
            "HEAD",
            "-m",
            "Uncommitted edits",
            &git(&["write-tree"])?,
        ])
    }
}
