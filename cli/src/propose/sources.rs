//! The files of a repository, and of each project in it, read for what they say of how it starts. Nothing is run.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use regex::Regex;
use samediff_core::contract::is_openapi;
use samediff_core::document::{Document, Node};

use super::ecosystem::Ecosystem;
use crate::checkout::git::Git;
use crate::files;

/// Folders with other people's code, or with code that is not a service.
#[rustfmt::skip]
const ASIDE: [&str; 14] = [
    "node_modules", "vendor", ".venv", "venv", ".yarn", "test", "tests", "__tests__", "spec", "e2e", "testdata", "fixtures",
    "example", "examples",
];

/// Every path starts at the top of the repository, and the folder at the top is `""`.
pub struct Sources {
    /// The folder in which `init` runs.
    pub here: String,
    /// What git does not ignore, the least deep first.
    pub paths: Vec<String>,
    listed: BTreeSet<String>,
    /// Those that hold a manifest or a Procfile, the least deep first.
    pub project_folders: Vec<String>,
}

impl Sources {
    pub fn list() -> Result<Self> {
        let git = Git::at(Path::new("."));
        let here = git.text(&["rev-parse", "--show-prefix"])?.trim_end_matches(['\n', '/']).to_owned();
        let listing =
            git.text(&["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--full-name", ":/"])?;
        let listed = BTreeSet::from_iter(listing.split_terminator('\0').map(str::to_owned));
        let mut paths = Vec::from_iter(listed.iter().cloned());
        paths.sort_by_key(|path| path.matches('/').count());

        let mut project_folders = Vec::new();
        let mut seen = BTreeSet::new();
        for path in &paths {
            let name = file_name(path);
            let is_manifest =
                name == "Procfile" || Ecosystem::ALL.iter().any(|it| it.manifests().contains(&name));
            if is_manifest && !is_aside(below(&here, path).unwrap_or(path)) && seen.insert(parent(path)) {
                project_folders.push(parent(path).to_owned());
            }
        }
        Ok(Self { here, paths, listed, project_folders })
    }

    pub fn project<'s>(&'s self, folder: &'s str) -> Project<'s> {
        Project { sources: self, folder }
    }

    /// Those below the current folder, by content, since contracts have any name. Other people's are left out.
    pub fn contracts(&self) -> Vec<&str> {
        let is_contract = |path: &&str| {
            let Some(path) = below(&self.here, path) else { return false };
            [".json", ".yaml", ".yml"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
                && !path.split('/').any(|step| step == "node_modules" || step == "vendor")
                && files::read(Path::new(path)).is_ok_and(|file| is_openapi(file.input()))
        };
        self.paths.iter().map(String::as_str).filter(is_contract).collect()
    }
}

/// A folder of the repository. The paths that its methods take and give start in that folder.
#[derive(Clone, Copy)]
pub struct Project<'s> {
    pub sources: &'s Sources,
    pub folder: &'s str,
}

impl<'s> Project<'s> {
    pub fn has(self, path: &str) -> bool {
        self.sources.listed.contains(&join(self.folder, path))
    }

    /// Empty for a file that is missing or is no text.
    pub fn text(self, path: &str) -> String {
        if !self.has(path) {
            return String::new();
        }
        let file = files::read(Path::new(&way(&self.sources.here, &join(self.folder, path)))).ok();
        file.and_then(|file| Some(file.input().text().ok()?.into_owned())).unwrap_or_default()
    }

    /// For JSON and YAML.
    pub fn tree<T>(self, path: &str, read: impl FnOnce(Node<'_>) -> Option<T>) -> Option<T> {
        let file = files::read(Path::new(&way(&self.sources.here, &join(self.folder, path)))).ok()?;
        read(Document::read(file.input()).ok()?.root())
    }

    pub fn toml(self, path: &str, keys: &[&str]) -> Option<toml::Value> {
        let root = toml::Value::Table(self.text(path).parse().ok()?);
        keys.iter().try_fold(&root, |value, key| value.get(key)).cloned()
    }

    /// Its own files with one of these endings, each with its text. A project inside it owns the files of its languages.
    pub fn code(self, endings: &[&str]) -> impl Iterator<Item = (&'s str, String)> {
        let mut inner = Vec::new();
        for folder in &self.sources.project_folders {
            let owns = |it: &Ecosystem| {
                self.sources.project(folder).uses(*it)
                    && it.endings().iter().any(|own| endings.iter().any(|end| end.ends_with(own)))
            };
            if Ecosystem::ALL.iter().any(owns) {
                inner.extend(below(self.folder, folder).filter(|folder| !folder.is_empty()));
            }
        }

        let paths = self.sources.paths.iter().filter_map(move |path| below(self.folder, path));
        paths
            .filter(move |path| endings.iter().any(|ending| path.ends_with(ending)) && !is_aside(path))
            .filter(move |path| !inner.iter().any(|folder| below(folder, path).is_some()))
            .map(move |path| (path, self.text(path)))
    }

    /// Itself, and then each folder above it.
    pub fn upwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |it| {
            (!it.folder.is_empty()).then(|| it.sources.project(parent(it.folder)))
        })
    }

    /// The command of a process in the Procfile.
    pub fn process(self, name: &str) -> Option<String> {
        let procfile = self.text("Procfile");
        let mut processes = procfile.lines().filter_map(|line| line.split_once(':'));
        Some(processes.find(|(own, _)| own.trim().eq_ignore_ascii_case(name))?.1.trim().to_owned())
    }
}

pub fn is_aside(path: &str) -> bool {
    path.split('/').any(|step| ASIDE.contains(&step) || step.starts_with("test_"))
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The relative path from a folder to `path`. It is empty if they are the same.
pub fn way(from: &str, path: &str) -> String {
    match below(from, path) {
        Some(rest) => rest.to_owned(),
        None => format!("../{}", way(parent(from), path)).trim_end_matches('/').to_owned(),
    }
}

/// The first group of each match. `pattern` is a constant of the program.
pub fn captures<'t>(pattern: &str, text: &'t str) -> Vec<&'t str> {
    let pattern = Regex::new(pattern).expect("a valid pattern");
    pattern.captures_iter(text).filter_map(|groups| Some(groups.get(1)?.as_str())).collect()
}

/// As a shell reads them.
pub fn quoted(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
