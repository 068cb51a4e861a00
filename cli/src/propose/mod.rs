//! A first `samediff.yml`, guessed from the files of a repository.

mod compose;
mod contracts;
mod database;
mod ecosystem;
mod engines;
mod entries;
mod installers;
mod mail;
mod manifests;
mod service;
mod settings;
mod sources;
mod stacks;
mod yaml;

use std::collections::BTreeSet;

use anyhow::Result;

use compose::Compose;
use ecosystem::Ecosystem;
use service::Service;
use sources::{Sources, below, file_name, is_aside, join, way};
pub use yaml::SCHEMA_FILE;

#[derive(Default)]
pub struct Proposal {
    pub contracts: Vec<String>,
    setup: Vec<String>,
    services: Vec<Service>,
    /// What was guessed, and what is left to do.
    pub notes: Vec<String>,
}

impl Proposal {
    /// For the current folder.
    pub fn new() -> Result<Self> {
        let sources = Sources::list()?;
        let contracts = sources.contracts().into_iter().map(|path| way(&sources.here, path)).collect();
        let mut proposal = Self { contracts, services: find_services(&sources), ..Self::default() };
        proposal.take_compose_file(&sources);
        proposal.name_services();
        proposal.share_out_contracts();
        proposal.take_paths(&sources);
        proposal.gather_from_services();

        let is_codedecays =
            |path: &&str| path.starts_with(".codedecay/config.") || path.starts_with("codedecay.config.");
        if let Some(path) =
            sources.paths.iter().filter_map(|path| below(&sources.here, path)).find(is_codedecays)
        {
            proposal
                .notes
                .push(format!("warning: samediff.yml is read in place of {path}; copy its probes over."));
        }
        Ok(proposal)
    }

    /// Those that are not only a comment.
    pub fn service_count(&self) -> usize {
        self.services.iter().filter(|service| !service.is_left_out).count()
    }

    fn take_compose_file(&mut self, sources: &Sources) {
        let Some(compose) = Compose::find(sources.project(&sources.here)) else { return };
        let (file, has_services) = (&compose.file, !self.services.is_empty());
        match &compose.own {
            Some(_) if !has_services && !compose.outside.is_empty() => self.notes.push(format!(
                "Took no `command` from {file}, since a run would share {} with your own containers.",
                compose.outside.join(", ")
            )),
            Some(own) if !has_services => {
                let mut notes =
                    vec![format!("Guessed `command` from {file}: its service `{}`, in Docker.", own.name)];
                for name in &compose.shared_volumes {
                    notes.push(format!("Each start gets an empty volume in place of {name}."));
                }
                let (folder, command) = (sources.here.clone(), compose.command(own));
                self.services.push(Service { folder, command, notes, ..Service::default() });
            }
            _ if compose.others.is_empty() => {}
            _ => self.notes.push(format!(
                "{file} also starts {}. Add what a service still needs under `companions`.",
                compose.others.join(", ")
            )),
        }
    }

    fn name_services(&mut self) {
        let dirs = Vec::from_iter(self.services.iter().map(|service| service.dir.clone()));
        let mut taken = BTreeSet::new();
        for service in &mut self.services {
            let last = file_name(&service.dir);
            let is_unique = dirs.iter().filter(|dir| file_name(dir) == last).count() == 1;
            let name = if last.is_empty() {
                "api"
            } else if is_unique {
                last
            } else {
                &service.dir
            };
            service.name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            while !taken.insert(service.name.clone()) {
                service.name.push('_');
            }
        }
    }

    /// A contract belongs to the service whose folder is nearest above it.
    fn share_out_contracts(&mut self) {
        let dirs = Vec::from_iter(self.services.iter().map(|service| service.dir.clone()));
        let owner =
            |file: &str| dirs.iter().filter(|dir| below(dir, file).is_some()).max_by_key(|dir| dir.len());
        for service in &mut self.services {
            let own = self.contracts.iter().filter(|file| owner(file) == Some(&service.dir));
            service.take_contract(own.min_by_key(|file| is_aside(file)).map(String::as_str));
        }
    }

    /// A service that is skipped by mistake passes unseen. So `paths` holds all that is not another service.
    fn take_paths(&mut self, sources: &Sources) {
        // Below the top, a lock file or a library may lie outside the config's folder.
        if !sources.here.is_empty() {
            return;
        }
        let folders = Vec::from_iter(self.services.iter().map(|service| service.folder.clone()));
        for service in self.services.iter_mut().filter(|service| !service.folder.is_empty()) {
            let is_needed = |other: &str| {
                service.libraries.iter().chain([&service.folder]).any(|own| below(other, own).is_some())
            };
            let others = Vec::from_iter(folders.iter().map(String::as_str).filter(|other| !is_needed(other)));
            if !others.is_empty() {
                service.paths = patterns_without(&others, &sources.paths);
            }
        }
    }

    fn gather_from_services(&mut self) {
        if self.services.is_empty() {
            self.notes.push("Found no service to start. Write its `command` under `services`.".to_owned());
        }
        let is_alone = self.services.len() == 1;
        let mut notes = Vec::new();
        for service in &mut self.services {
            self.setup.extend(service.shared_setup.take().filter(|command| !self.setup.contains(command)));
            if is_alone && service.dir.is_empty() && !service.is_left_out {
                self.setup.append(&mut service.setup);
            }
            if !is_alone || !service.dir.is_empty() {
                notes.push(format!(
                    "{}, in {}/:",
                    service.name,
                    if service.dir.is_empty() { "." } else { &service.dir }
                ));
                notes.extend(service.notes.iter().map(|note| format!("  {note}")));
            } else {
                notes.append(&mut service.notes);
            }
        }
        self.notes.splice(0..0, notes);
    }
}

fn find_services(sources: &Sources) -> Vec<Service> {
    let folders = sources.project_folders.iter().filter(|folder| below(&sources.here, folder).is_some());
    let mut services = Vec::from_iter(folders.filter_map(|folder| Service::find(sources.project(folder))));

    // The `start` script at the top of a workspace starts its members, which are services already.
    let mut tops = BTreeSet::new();
    for service in services.iter().filter(|service| service.shared_setup.is_some()) {
        tops.insert(sources.project(&service.folder).workspace(Ecosystem::Node).folder.to_owned());
    }
    services.retain(|service| {
        let project = sources.project(&service.folder);
        let is_only_node = Ecosystem::ALL.into_iter().find(|it| project.uses(*it)) == Some(Ecosystem::Node);
        !(tops.contains(&service.folder) && is_only_node)
    });
    services
}

/// The fewest patterns for all files but those in `folders`.
fn patterns_without(folders: &[&str], files: &[String]) -> Vec<String> {
    let mut patterns = BTreeSet::new();
    for file in files.iter().filter(|file| !folders.iter().any(|folder| below(folder, file).is_some())) {
        let mut steps = file.match_indices('/').map(|(end, _)| &file[..end]);
        let whole = steps.find(|above| !folders.iter().any(|folder| below(above, folder).is_some()));
        patterns.insert(match whole {
            Some(folder) => join(&globset::escape(folder), "**"),
            // `*` would take in the folders too.
            None if file_name(file).contains('.') => join(&globset::escape(sources::parent(file)), "*.*"),
            None => globset::escape(file),
        });
    }
    patterns.into_iter().collect()
}
