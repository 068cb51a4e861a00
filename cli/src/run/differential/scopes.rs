//! Which services a change touches, and which part of the source and of the change is each one's.

use std::collections::BTreeSet;

use anyhow::Result;
use samediff_core::observation::patch::Patch;
use samediff_core::observation::source::Source;
use samediff_core::report::Note;
use samediff_core::report::differential::warning;
use samediff_core::sides::Sides;

use super::Run;
use crate::checkout::diff;
use crate::config::differential::Service;
use crate::config::scope::{Paths, Scope};
use crate::{reporting, source};

#[derive(Default)]
pub struct Untouched {
    /// The names of the services to skip.
    pub services: BTreeSet<String>,
    pub warnings: Vec<Note>,
}

impl Run<'_> {
    pub(super) fn untouched(&self) -> Result<Untouched> {
        let (project, mut untouched) = (self.project, Untouched::default());
        // What is asked for by name runs in any case.
        if !self.selection.only.is_empty() || project.config.services.iter().all(|it| it.paths.is_none()) {
            return Ok(untouched);
        }
        let (git, commits) = (&self.repository.git, self.refs.commits());
        let changed = diff::changed_paths(git, commits)?;
        // A commit is compared with itself only to try the config.
        if changed.is_empty() {
            return Ok(untouched);
        }
        let files = [git.files_of(commits.head)?, changed.clone()].concat();

        for service in &project.config.services {
            let Some(patterns) = &service.paths else { continue };
            for pattern in patterns {
                let paths = Paths::new(project, std::slice::from_ref(pattern)).map_err(anyhow::Error::msg)?;
                if !files.iter().any(|file| paths.has(file)) {
                    untouched.warnings.push(warning(format!(
                        "service {}: `{pattern}` under `paths` names no file. Patterns start at the config's folder.",
                        service.name
                    )));
                }
            }

            // A misspelled pattern must not skip a service for a change to its own folder.
            let scope = Scope::new(project, &project.config, service);
            let misses_its_dir = !files.iter().any(|file| scope.is_in_dir(file) && scope.is_in_paths(file));
            let schemas = service.openapi.iter().chain(&service.graphql);
            let schemas = Vec::from_iter(schemas.map(|path| project.in_repository(path)));
            let is_own = |file: &String| {
                scope.is_in_paths(file) || schemas.contains(file) || (misses_its_dir && scope.is_in_dir(file))
            };
            // A submodule is one path, whatever changed in it.
            let holds_own = |file: &String| {
                let mut named = patterns.iter().map(|pattern| project.in_repository(pattern));
                named.any(|pattern| pattern.starts_with(&format!("{file}/")))
            };
            let is_touched = changed.iter().any(|file| is_own(file) || holds_own(file));
            if !is_touched && !self.changes.edited_services.contains(&service.name) {
                untouched.services.insert(service.name.clone());
            }
        }
        Ok(untouched)
    }

    /// Base's config counts too, since a change may move a service or narrow its `paths`.
    fn files_of(&self, service: &Service) -> impl Fn(&str) -> bool + use<> {
        let mut scopes = vec![Scope::new(self.project, &self.project.config, service)];
        if let Some(base) = &self.changes.base {
            scopes.extend(base.service(&service.name).map(|own| Scope::new(self.project, base, own)));
        }
        move |path| scopes.iter().any(|scope| scope.has(path))
    }

    /// They only guide exploring, so a run goes on without them.
    pub fn sources_of(&self, service: &Service) -> Sides<Source> {
        source::read(self.repository, self.refs.commits(), &self.files_of(service)).unwrap_or_else(|error| {
            reporting::tell(&format!("warning: cannot read the source code: {error:#}"));
            Sides::default()
        })
    }

    pub(super) fn patch_of(&self, service: &Service) -> Result<Patch> {
        Ok(self.patch()?.of_files(self.files_of(service)))
    }

    /// The part of the change that these services may run. Without `paths`, that includes what is no service's.
    pub(super) fn patch_for(&self, services: &[&Service]) -> Result<Patch> {
        let own = Vec::from_iter(services.iter().map(|service| self.files_of(service)));
        let all = Vec::from_iter(self.project.config.services.iter().map(|service| self.files_of(service)));
        let takes_the_rest = services.iter().any(|service| service.paths.is_none());
        Ok(self.patch()?.of_files(|path| {
            own.iter().any(|has| has(path)) || (takes_the_rest && !all.iter().any(|has| has(path)))
        }))
    }
}
