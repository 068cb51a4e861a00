//! Whether a `setup` installs outside its worktree, where the other side would find the same files.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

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
    before: [Listing; 2],
}

/// The size of each file, and the time of its last change.
type Listing = BTreeMap<PathBuf, (u64, i64, i64)>;

impl Outside {
    /// `own` is the folder of the worktrees.
    pub fn before_setup(commands: &[String], own: &Path) -> Self {
        let (packages, mut named) = (package_folders(), named_folders(commands));
        named.retain(|folder| !own.starts_with(folder) && !folder.starts_with(own));
        let before = list(&packages, &named);
        Self { packages, named, before }
    }

    /// A package that has changed since, or a copy of a file of the `worktree`. A log or a cache is neither.
    pub fn installed(&self, worktree: &Path) -> Option<PathBuf> {
        let [packages, named] = list(&self.packages, &self.named);
        let changed = |now: Listing, before: &Listing| {
            Vec::from_iter(now.into_iter().filter(|(path, stamp)| before.get(path) != Some(stamp)))
        };
        if let Some((package, _)) = changed(packages, &self.before[0]).into_iter().next() {
            return Some(package);
        }
        let changed = Some(changed(named, &self.before[1])).filter(|changed| !changed.is_empty())?;
        let own = files_below(worktree, usize::MAX).into_iter();
        let own: BTreeSet<(Option<OsString>, u64)> =
            own.map(|(path, (size, ..))| (path.file_name().map(Into::into), size)).collect();
        let is_code = |(path, (size, ..)): &(PathBuf, (u64, i64, i64))| {
            own.contains(&(path.file_name().map(Into::into), *size))
                || path.metadata().is_ok_and(|found| found.mode() & 0o100 != 0)
        };
        changed.into_iter().find(is_code).map(|(path, _)| path)
    }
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

fn named_folders(commands: &[String]) -> Vec<PathBuf> {
    let is_ignored = |name: &str| name == "PATH" || IGNORED_VARIABLES.iter().any(|word| name.contains(word));
    let variables = std::env::vars_os().filter(|(name, _)| !is_ignored(&name.to_string_lossy()));
    let mut paths =
        BTreeSet::from_iter(variables.flat_map(|(_, value)| Vec::from_iter(std::env::split_paths(&value))));

    let home = std::env::home_dir().unwrap_or_default().display().to_string();
    let words = commands
        .iter()
        .flat_map(|command| command.split(|c: char| c.is_whitespace() || "=;&\"'".contains(c)));
    for word in words.map(|word| word.replace("$HOME/", "~/").replacen("~/", &format!("{home}/"), 1)) {
        let path = Path::new(&word);
        paths.extend(if path.is_dir() { Some(path) } else { path.parent() }.map(Path::to_owned));
    }
    paths
        .into_iter()
        .filter(|path| path.is_absolute() && path.is_dir() && !path.starts_with("/dev"))
        .collect()
}

fn list(packages: &[PathBuf], named: &[PathBuf]) -> [Listing; 2] {
    let packages = packages.iter().flat_map(|folder| entries(folder));
    // Python writes there when it only imports a package.
    let packages = packages.filter(|(path, found)| {
        !found.is_dir() || !path.join("__pycache__").exists() && !path.ends_with("__pycache__")
    });
    let named = named.iter().flat_map(|folder| files_below(folder, MOST_ENTRIES));
    [packages.map(|(path, found)| (path, stamp(&found))).collect(), named.collect()]
}

fn files_below(top: &Path, most_entries: usize) -> Listing {
    let (mut files, mut due, mut seen) = (Listing::new(), VecDeque::from([top.to_owned()]), 0);
    while let Some(folder) = due.pop_front().filter(|_| seen < most_entries) {
        for (path, found) in entries(&folder) {
            seen += 1;
            if found.is_dir() {
                due.push_back(path);
            } else {
                files.insert(path, stamp(&found));
            }
        }
    }
    files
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
