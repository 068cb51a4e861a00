//! Whether a `setup` installs outside its worktree, where the other side would find the same files.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::checkout::repository::Repository;

/// Of the folders that the environment and the commands name. The nearest entries come first.
const MOST_ENTRIES: usize = 2_000;
/// What is written below these is read by no service as its code.
const IGNORED_VARIABLES: [&str; 9] =
    ["HOME", "PWD", "TMP", "TEMP", "CACHE", "ROOT", "WORKSPACE", "GOPATH", "XDG"];

/// The places outside the worktrees where code gets installed, as they were at one moment.
pub struct Outside {
    /// Folders of programs and of global packages.
    packages: Vec<PathBuf>,
    named: Vec<PathBuf>,
    /// What samediff itself writes to.
    own: PathBuf,
    before: [Listing; 2],
}

/// What a `setup` did outside its worktree.
pub enum Reach {
    Inside,
    /// Files that do not look like code, such as a log.
    Wrote,
    Installed(PathBuf),
}

/// The size of each file, and the time of its last change.
type Listing = BTreeMap<PathBuf, (u64, i64, i64)>;

impl Outside {
    /// `texts` are the commands and settings that may name a folder. `worktrees` are the folders that hold those.
    pub fn before_setup(texts: &[&str], worktrees: &[&Path], repository: &Repository) -> Self {
        let (packages, mut named) = (package_folders(), named_folders(texts, &repository.root));
        named
            .retain(|folder| !worktrees.iter().any(|own| own.starts_with(folder) || folder.starts_with(own)));
        let before = list(&packages, &named);
        Self { packages, named, own: repository.git_folder.clone(), before }
    }

    /// An install is a package that has changed since, a program, or a copy of a file of the `worktree`.
    pub fn reach(&self, worktree: &Path) -> Reach {
        let [packages, named] = list(&self.packages, &self.named);
        let changed = |now: Listing, before: &Listing| {
            let is_changed =
                |path: &PathBuf, stamp| before.get(path) != Some(&stamp) && !path.starts_with(&self.own);
            Vec::from_iter(now.into_iter().filter(|(path, stamp)| is_changed(path, *stamp)))
        };
        if let Some((package, _)) = changed(packages, &self.before[0]).into_iter().next() {
            return Reach::Installed(package);
        }
        let changed = changed(named, &self.before[1]);
        if changed.is_empty() {
            return Reach::Inside;
        }

        let own = files_below(worktree, usize::MAX).0.into_iter();
        let own: BTreeSet<(Option<OsString>, u64)> =
            own.map(|(path, (size, ..))| (path.file_name().map(Into::into), size)).collect();
        let is_code = |(path, (size, ..)): &(PathBuf, (u64, i64, i64))| {
            own.contains(&(path.file_name().map(Into::into), *size))
                || path.metadata().is_ok_and(|found| found.mode() & 0o100 != 0)
        };
        changed.into_iter().find(is_code).map_or(Reach::Wrote, |(path, _)| Reach::Installed(path))
    }
}

/// The programs, the global packages, and the files outside the worktree that `commands` name. `None` if a folder that
/// they name is too large to list.
pub fn inputs(commands: &[String], checkout: &Path) -> Option<Listing> {
    let [mut inputs, _] = list(&package_folders(), &[]);
    for path in commands.iter().flat_map(|command| named_paths(command, checkout)) {
        // A pattern, or a file that is yet to come, stands for its folder.
        let mut places = path.ancestors().take(2);
        match places.find_map(|place| Some((place, place.metadata().ok()?))) {
            Some((file, found)) if !found.is_dir() => _ = inputs.insert(file.to_owned(), stamp(&found)),
            Some((folder, _)) => {
                let (files, is_whole) = files_below(folder, MOST_ENTRIES);
                inputs.extend(is_whole.then_some(files)?);
            }
            None => {}
        }
    }
    Some(inputs)
}

fn package_folders() -> Vec<PathBuf> {
    let mut programs = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    if let Some(home) = std::env::home_dir() {
        programs.extend([".local/bin", "go/bin", ".cargo/bin"].map(|folder| home.join(folder)));
        // A version manager puts only shims on the path.
        programs.extend(entries(&home.join(".pyenv/versions")).map(|(version, _)| version.join("bin")));
    }
    programs.retain(|folder| folder.is_absolute());

    let mut folders = BTreeSet::from_iter(programs.iter().cloned());
    for libraries in programs.iter().filter_map(|folder| Some(folder.parent()?.join("lib"))) {
        folders.insert(libraries.join("node_modules"));
        let pythons =
            entries(&libraries).map(|(path, _)| path).filter(|it| it.to_string_lossy().contains("/python3"));
        folders
            .extend(pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|it| python.join(it))));
    }
    folders.into_iter().collect()
}

fn named_folders(texts: &[&str], checkout: &Path) -> Vec<PathBuf> {
    let is_ignored = |name: &str| name == "PATH" || IGNORED_VARIABLES.iter().any(|word| name.contains(word));
    let variables = std::env::vars_os().filter(|(name, _)| !is_ignored(&name.to_string_lossy()));
    let mut paths =
        BTreeSet::from_iter(variables.flat_map(|(_, value)| Vec::from_iter(std::env::split_paths(&value))));

    for path in texts.iter().flat_map(|text| named_paths(text, checkout)) {
        paths.extend(if path.is_dir() { Some(&*path) } else { path.parent() }.map(Path::to_owned));
    }
    paths.into_iter().filter(|path| is_outside(path) && path.is_dir()).collect()
}

/// The words of a command that are absolute paths, once a variable or a `~` at their start is filled in.
fn named_paths(text: &str, checkout: &Path) -> Vec<PathBuf> {
    let path_of = |word: &str| {
        let (first, rest) = word.split_once('/').unwrap_or((word, ""));
        let start = match first.strip_prefix('$').map(|name| name.trim_matches(['{', '}'])) {
            Some("PWD" | "PATH") => return None,
            Some("SAMEDIFF_CHECKOUT") => checkout.to_owned(),
            Some(name) => std::env::var_os(name)?.into(),
            None if first == "~" => std::env::home_dir()?,
            None => return Some(word.into()),
        };
        Some(if rest.is_empty() { start } else { start.join(rest) })
    };
    let text = text.replace(['"', '\''], "");
    let words = text.split(|c: char| c.is_whitespace() || "=;&|<>()".contains(c));
    words.filter_map(path_of).filter(|path| is_outside(path)).collect()
}

fn is_outside(path: &Path) -> bool {
    path.is_absolute() && !path.starts_with("/dev")
}

fn list(packages: &[PathBuf], named: &[PathBuf]) -> [Listing; 2] {
    let packages = packages.iter().flat_map(|folder| entries(folder));
    // Python writes there when it only imports a package.
    let packages = packages.filter(|(path, found)| {
        !found.is_dir() || !path.join("__pycache__").exists() && !path.ends_with("__pycache__")
    });
    let named = named.iter().flat_map(|folder| files_below(folder, MOST_ENTRIES).0);
    [packages.map(|(path, found)| (path, stamp(&found))).collect(), named.collect()]
}

/// Also returns whether those are all.
fn files_below(top: &Path, most_entries: usize) -> (Listing, bool) {
    let (mut files, mut due, mut seen) = (Listing::new(), VecDeque::from([top.to_owned()]), 0);
    while let Some(folder) = due.pop_front_if(|_| seen < most_entries) {
        for (path, found) in entries(&folder) {
            seen += 1;
            if found.is_dir() {
                due.push_back(path);
            } else {
                files.insert(path, stamp(&found));
            }
        }
    }
    (files, due.is_empty())
}

fn entries(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
}

fn stamp(found: &Metadata) -> (u64, i64, i64) {
    (found.size(), found.ctime(), found.ctime_nsec())
}
