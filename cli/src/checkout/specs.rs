//! Reads an OpenAPI document and the files that it refers to, from disk or from a commit.
//!
//! A spec may come from a stranger's pull request, so no `$ref` or symlink leads out of its repository.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use samediff_core::Spec;
use samediff_core::contract::{referenced_files, resolve_path};
use samediff_core::limits::{FILE_BYTES, MIB, SPEC_FILES};
use samediff_core::sides::Sides;

use super::git::Git;
use crate::files::{self, Loaded};
use crate::kept_error::KeptError;
use crate::parallel;

const OUTSIDE: &str = "it lies outside the repository";

/// A spec's bytes, which [`Spec`] borrows.
pub struct SpecFiles {
    pub main: Loaded,
    referenced: BTreeMap<String, Result<Loaded, KeptError>>,
    is_served: bool,
}

impl SpecFiles {
    /// Reads a command-line argument: a file or, where no file has that name, `REV:path` as git spells it.
    pub fn open(argument: &Path) -> Result<Self> {
        let in_git = argument.to_str().and_then(|text| text.split_once(':')).filter(|_| !argument.exists());
        let Some((revision, path)) = in_git else { return Self::from_disk(argument) };
        if path.starts_with("//") {
            bail!("{}: a URL is not fetched; download the spec and name the file", argument.display());
        }
        let git = Git::at(Path::new("."));
        let commit = git.commit(revision).with_context(|| format!("{}: no such file", argument.display()))?;
        Self::from_commit(&git, &commit, revision, path)?
            .ok_or_else(|| anyhow!("{}: `{revision}` has no file `{path}`", argument.display()))
    }

    /// Reads two arguments at once.
    pub fn open_both(arguments: Sides<&Path>) -> Result<Sides<Self>> {
        parallel::both(arguments, Self::open).both_ok()
    }

    /// A document that a service serves, which comes without the files that it refers to.
    pub fn served(main: Loaded) -> Self {
        Self { main, referenced: BTreeMap::new(), is_served: true }
    }

    pub fn from_disk(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let repository = repository_around(folder);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::gather(files::read(path)?, &name, |relative| {
            let file: PathBuf = folder.join(relative).components().collect();
            let real = file.canonicalize()?;
            if repository.as_ref().is_some_and(|repository| !real.starts_with(repository)) {
                bail!(OUTSIDE);
            }
            if !real.is_file() {
                bail!("it is not a regular file");
            }
            files::read(&file)
        }))
    }

    /// Reads `path` in `commit`, or nothing if it is not there. As in git, `path` leads from the top of
    /// the repository unless it starts with `./` or `../`. Files are named `revision:path`.
    pub fn from_commit(git: &Git, commit: &str, revision: &str, path: &str) -> Result<Option<Self>> {
        let from_here = path.starts_with("./") || path.starts_with("../");
        let here = if from_here { git.text(&["rev-parse", "--show-prefix"])? } else { String::new() };
        let path = resolve_path(&here, path);
        let mut blobs = Blobs::start(git)?;
        let mut read = |path: &str| -> Result<Option<Loaded>> {
            let bytes = blobs
                .read(commit, path)?
                .map_or_else(|| in_submodule(git, commit, path), |it| Ok(Some(it)))?;
            Ok(bytes.map(|bytes| Loaded { name: format!("{revision}:{path}"), bytes }))
        };
        let Some(main) = read(&path).with_context(|| format!("{revision}:{path}: cannot read the file"))?
        else {
            return Ok(None);
        };
        let name = path.rsplit('/').next().unwrap_or_default();
        Ok(Some(Self::gather(main, name, |relative| {
            read(&resolve_path(&path, relative))?.ok_or_else(|| anyhow!("`{revision}` has no such file"))
        })))
    }

    fn gather(main: Loaded, main_path: &str, mut read: impl FnMut(&str) -> Result<Loaded>) -> Self {
        let mut pending = referenced_files(main_path, main.input());
        let mut referenced = BTreeMap::new();
        let mut size = main.bytes.len();
        while let Some(path) = pending.pop_first() {
            if path == main_path || referenced.contains_key(&path) {
                continue;
            }
            let file = if referenced.len() >= SPEC_FILES || size > FILE_BYTES {
                Err(anyhow!("the spec is past the limit of {SPEC_FILES} files or {} MiB", FILE_BYTES / MIB))
            } else {
                read(&path)
            };
            if let Ok(file) = &file {
                size += file.bytes.len();
                pending.extend(referenced_files(&path, file.input()));
            }
            referenced.insert(path, file.map_err(KeptError::new));
        }
        Self { main, referenced, is_served: false }
    }

    pub fn spec(&self) -> Spec<'_> {
        self.referenced.iter().fold(
            Spec::new(self.main.input()).served(self.is_served),
            |spec, (path, file)| match file {
                Ok(file) => spec.file(path, file.input()),
                Err(reason) => spec.unreadable_file(path, reason),
            },
        )
    }
}

/// Reads `path` from the user's clone of the submodule that holds it, at the commit that `commit` pins.
fn in_submodule(git: &Git, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
    for (folder, inside) in path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..])) {
        let listed = git.text(&["--literal-pathspecs", "ls-tree", "--full-tree", commit, "--", folder])?;
        let Some(pinned) = listed.strip_prefix("160000 commit ").and_then(|rest| rest.split('\t').next())
        else {
            continue;
        };
        let clone = Git::at(&Path::new(&git.text(&["rev-parse", "--show-toplevel"])?).join(folder));
        if clone.commit(pinned).is_err() {
            bail!(
                "the submodule {folder} lacks commit {pinned}; run `git submodule update --init`, and `git fetch` in it"
            );
        }
        let bytes = Blobs::start(&clone)?.read(pinned, inside)?;
        return bytes.map_or_else(|| in_submodule(&clone, pinned, inside), |bytes| Ok(Some(bytes)));
    }
    Ok(None)
}

fn repository_around(folder: &Path) -> Option<PathBuf> {
    let real = Path::new(".").join(folder).canonicalize().ok()?;
    real.ancestors().find(|ancestor| ancestor.join(".git").exists()).map(Path::to_owned)
}

/// One git process for all of a spec's files. It follows symlinks, but only inside the commit.
struct Blobs {
    git: Child,
    replies: BufReader<ChildStdout>,
}

impl Blobs {
    fn start(git: &Git) -> Result<Self> {
        let mut command = git.command(&["cat-file", "--batch", "--follow-symlinks"]);
        let mut git =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run git")?;
        let replies = BufReader::new(git.stdout.take().context("git has no output")?);
        Ok(Self { git, replies })
    }

    fn read(&mut self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        if path.split('/').next() == Some("..") {
            bail!(OUTSIDE);
        }
        if path.contains(char::is_control) {
            return Ok(None);
        }
        writeln!(self.git.stdin.as_mut().context("git has no input")?, "{commit}:{path}")?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let mut words = header.trim_end().rsplit(' ');
        let (Some(Ok(size)), Some(kind)) = (words.next().map(str::parse::<u64>), words.next()) else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        let mut content = self.replies.by_ref().take(size + "\n".len() as u64);
        content.by_ref().take(size.min(FILE_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
        std::io::copy(&mut content, &mut std::io::sink())?;
        match kind {
            "blob" => Ok(Some(bytes)),
            "symlink" => bail!(OUTSIDE),
            "tree" => bail!("it is a folder"),
            _ => Ok(None),
        }
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes git's input, which ends it. Every reply has been read by then.
        let _ = self.git.wait();
    }
}
