//! The `dir` and `paths` keys of a service: which files of the repository are its own.

use anyhow::{Result, anyhow, bail};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use samediff_core::contract::resolve_path;

use super::differential::{Config, Routes, Service};
use super::project::Project;

/// Patterns, from the top of the repository.
pub struct Paths(GlobSet);

impl Paths {
    /// A pattern that names a folder stands for all that is in it.
    pub fn new(project: &Project, patterns: &[String]) -> Result<Self> {
        let top = globset::escape(&project.inside.to_string_lossy());
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let from_top = resolve_path(&format!("{top}/config"), pattern);
            if pattern.starts_with('!') {
                bail!("`{pattern}` leaves files out; list only the files that count");
            }
            if pattern.trim().is_empty() || pattern.starts_with('/') || leads_outside(&from_top) {
                bail!("`{pattern}` must lead from the config's folder to files of the repository");
            }

            let below = if from_top.is_empty() { "**".to_owned() } else { format!("{from_top}/**") };
            for text in [from_top, below] {
                let glob = GlobBuilder::new(&text).literal_separator(true).build();
                set.add(glob.map_err(|error| anyhow!("`{pattern}` is no pattern: {}", error.kind()))?);
            }
        }
        set.build().map(Self).map_err(Into::into)
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// The source of one service, by one config.
pub struct Scope {
    /// From the top of the repository, as the next is.
    dir: String,
    /// Those of other services that lie inside it.
    inner_dirs: Vec<String>,
    paths: Option<Paths>,
}

impl Scope {
    /// Without a `dir`, it is the whole repository.
    pub fn new(project: &Project, config: &Config, service: &Service) -> Self {
        let dir_of = |service: &Service| Some(project.in_repository(service.dir.as_ref()?));
        let dir = dir_of(service);
        let is_inner = |other: &String| dir.as_ref().is_some_and(|own| other != own && is_below(other, own));
        Self {
            inner_dirs: config.services.iter().filter_map(dir_of).filter(is_inner).collect(),
            dir: dir.unwrap_or_default(),
            paths: service.paths.as_ref().and_then(|patterns| Paths::new(project, patterns).ok()),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.is_in_dir(path) || self.is_in_paths(path)
    }

    pub fn is_in_dir(&self, path: &str) -> bool {
        is_below(path, &self.dir) && !self.inner_dirs.iter().any(|inner| is_below(path, inner))
    }

    pub fn is_in_paths(&self, path: &str) -> bool {
        self.paths.as_ref().is_some_and(|paths| paths.has(path))
    }
}

impl Service {
    /// From the config's folder.
    pub fn dir(&self) -> &str {
        self.dir.as_deref().unwrap_or_default()
    }

    /// Makes the files that it names start at the config's folder, as all others do.
    pub(super) fn rebase_files(&mut self) {
        let Some(dir) = &self.dir else { return };
        let routes = match &mut self.routes {
            Some(Routes::File(path)) => Some(path),
            _ => None,
        };
        let coverage = self.coverage.as_mut().map(|coverage| &mut coverage.file);
        for path in [self.openapi.as_mut(), self.graphql.as_mut(), routes, coverage].into_iter().flatten() {
            if !path.starts_with('/') {
                *path = resolve_path(&format!("{dir}/config"), path);
            }
        }
    }

    pub(super) fn fault_of_scope(&self, project: &Project) -> Option<String> {
        let dir = self.dir();
        if dir.starts_with(['/', '~']) || leads_outside(&project.in_repository(dir)) {
            return Some(format!(
                "`dir: {dir}` must lead from the config's folder to a folder of the repository"
            ));
        }
        match self.paths.as_deref()? {
            [] => Some(
                "`paths` is empty, so no change would be checked; list its files, or remove it".to_owned(),
            ),
            patterns => Paths::new(project, patterns).err().map(|fault| format!("`paths`: {fault}")),
        }
    }
}

fn is_below(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}

fn leads_outside(from_top: &str) -> bool {
    is_below(from_top, "..")
}
