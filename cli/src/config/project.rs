//! Finding the config, with the route files that it names, in the checkout or in a commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use samediff_core::contract::resolve_path;

use super::capture::CaptureConfig;
use super::differential::{Config, Routes, Service, refuse_unknown};
use crate::checkout::repository::Repository;
use crate::files::{self, Loaded};

const CONFIG_NAMES: [&str; 9] = [
    "samediff.yml",
    "samediff.yaml",
    "samediff.json",
    ".codedecay/config.yml",
    ".codedecay/config.yaml",
    ".codedecay/config.json",
    "codedecay.config.yml",
    "codedecay.config.yaml",
    "codedecay.config.json",
];

/// Where each run leaves a folder, from the project's.
pub const RUNS: &str = ".codedecay/local/differential";

pub fn config_in(folder: &Path) -> Option<PathBuf> {
    CONFIG_NAMES.iter().map(|name| folder.join(name)).find(|file| file.exists())
}

pub struct Project {
    /// In the user's checkout. The config's paths start here, and commands run in its copies.
    pub folder: PathBuf,
    /// The same folder, from the top of the repository.
    pub inside: PathBuf,
    pub source: Option<PathBuf>,
    pub config: Config,
    /// Where the config was looked for, in order.
    places: Vec<Place>,
}

struct Place {
    file: PathBuf,
    /// Where the paths of a config in that file start.
    folder: PathBuf,
}

impl Project {
    /// Without `named`, takes the nearest config from `cwd` up to the top of the repository.
    pub fn find(repository: &Repository, cwd: &Path, named: Option<&Path>) -> Result<Self> {
        let place = |folder: &Path, file: &Path| Place { file: folder.join(file), folder: folder.to_owned() };
        let folders = cwd.ancestors().take_while(|folder| folder.starts_with(&repository.root));
        let places = match named {
            Some(file) => vec![place(cwd, file)],
            None => folders.flat_map(|it| CONFIG_NAMES.map(|name| place(it, Path::new(name)))).collect(),
        };
        let found = places.iter().find(|place| named.is_some() || place.file.exists());
        let (folder, source) = found.map_or((cwd, None), |it| (&it.folder, Some(it.file.clone())));
        let config = match &source {
            Some(file) => with_routes(&files::read(file)?, |path| files::read(&folder.join(path)))?,
            None => Config::default(),
        };
        let inside = folder.strip_prefix(&repository.root).unwrap_or(Path::new("")).to_owned();
        let project = Self { folder: folder.to_owned(), inside, source, config, places };
        project
            .check_services()
            .with_context(|| project.source.as_deref().unwrap_or(cwd).display().to_string())?;
        Ok(project)
    }

    /// A path of the config, from the top of the repository.
    pub fn in_repository(&self, path: &str) -> String {
        resolve_path(&self.inside.join("config").to_string_lossy(), path)
    }

    /// The config's file from the top of the repository, or just its name if it lies outside.
    pub fn source_from_top(&self, repository: &Repository) -> Option<String> {
        let source = self.source.as_ref()?.canonicalize().ok()?;
        let path =
            source.strip_prefix(&repository.root).map_or(source.file_name(), |path| Some(path.as_os_str()));
        Some(path?.to_string_lossy().into_owned())
    }

    /// The contract file of a service that serves none: its own, or else the config's only one.
    pub fn contract_file<'p>(&'p self, service: &'p Service) -> Option<&'p str> {
        match (&service.openapi, self.config.contracts().as_slice()) {
            (Some(own), _) => (!own.starts_with('/')).then_some(own),
            (None, [only]) => self
                .config
                .services
                .iter()
                .all(|other| other.openapi.as_deref() != Some(only))
                .then_some(only),
            (None, _) => None,
        }
    }

    /// Whether the config in use lies outside the repository, is not tracked, or was edited since the last commit.
    pub fn has_uncommitted_config(&self, repository: &Repository) -> bool {
        self.source.as_ref().is_some_and(|file| {
            let file = file.to_string_lossy();
            let status = ["--literal-pathspecs", "status", "--porcelain", "--ignored", "-uall", "--", &file];
            !file.starts_with(&*repository.root.to_string_lossy())
                || repository.git.text(&status).is_ok_and(|lines| !lines.is_empty())
        })
    }

    /// The config that the same search finds in `commit`, which may be another file than the checkout's.
    pub fn config_at(&self, repository: &Repository, commit: &str) -> Result<Option<Config>> {
        let from_top = |path: &Path| Some(path.strip_prefix(&repository.root).ok()?.to_str()?.to_owned());
        let places = self.places.iter().filter_map(|Place { file, folder }| {
            let file = file
                .parent()?
                .canonicalize()
                .map_or(file.clone(), |it| it.join(file.file_name().unwrap_or_default()));
            Some((from_top(&file)?, Path::new(&from_top(folder)?).join("config")))
        });
        let places = Vec::from_iter(places);
        let files =
            repository.files_at(commit, &Vec::from_iter(places.iter().map(|(file, _)| file.as_str())))?;
        let Some((bytes, (name, beside))) =
            files.into_iter().zip(places).find_map(|(bytes, it)| Some((bytes?, it)))
        else {
            return Ok(None);
        };

        let read = |path: &str| -> Result<Loaded> {
            let name = resolve_path(&beside.to_string_lossy(), path);
            let bytes = repository.files_at(commit, &[&name])?.pop().flatten();
            Ok(Loaded { bytes: bytes.with_context(|| format!("{name} is not in the commit"))?, name })
        };
        with_routes(&Loaded { name, bytes }, read).map(Some)
    }

    fn check_services(&self) -> Result<()> {
        for service in &self.config.services {
            let name = &service.name;
            let has_contract = service.openapi.is_some() || self.contract_file(service).is_some();
            let fault_of_users = service.routes_and_users().fault_of_users();
            let fault =
                fault_of_users.or_else(|| service.fault_around()).or_else(|| service.fault_of_scope(self));
            if let Some(fault) = fault.or_else(|| service.explore.as_ref()?.fault()) {
                bail!("the service `{name}`: {fault}");
            }
            ensure!(
                service.graphql.is_none() || service.explore.is_some(),
                "the service `{name}` has `graphql`, which only exploring uses; add `explore: true`"
            );
            if service.explore.is_some() {
                ensure!(
                    service.rerun.most_starts() > 1,
                    "the service `{name}` cannot `explore` without starting again; remove its `rerun`"
                );
            }
            match service.capture_config() {
                Some(config) => {
                    ensure!(!config.routes.is_empty(), "the service `{name}` has an empty list of routes")
                }
                None if has_contract || service.record.is_some() || service.explore.is_some() => {}
                None => {
                    bail!(
                        "the service `{name}` needs `explore: true`, or `routes`, or an `openapi` contract to make them from, or tests to `record`"
                    )
                }
            }
            let is_path = service.ready.as_ref().is_none_or(|ready| ready.starts_with('/'));
            ensure!(is_path, "`ready` of the service `{name}` must be a path that starts with `/`");
        }
        let is_measured = self
            .config
            .services
            .iter()
            .any(|it| (it.explore.is_some() && it.trace != Some(false)) || it.coverage.is_some());
        ensure!(
            is_measured || self.config.require.changed_lines.is_none(),
            "`require.changedLines` needs a service with `explore` that is traced, or one with `coverage`"
        );
        Ok(())
    }
}

impl Service {
    pub fn with_users(&self, routes: CaptureConfig) -> CaptureConfig {
        CaptureConfig { users: self.users.clone(), ..routes }
    }

    /// All that the config spells out for it to send.
    pub fn routes_and_users(&self) -> CaptureConfig {
        self.with_users(self.capture_config().cloned().unwrap_or_default())
    }

    /// Its routes, once [`Project`] has read their file.
    pub fn capture_config(&self) -> Option<&CaptureConfig> {
        match &self.routes {
            Some(Routes::Inline(config)) => Some(config),
            _ => None,
        }
    }
}

/// Reads a config, and puts the content of each routes file in place of its name.
fn with_routes(file: &Loaded, read: impl Fn(&str) -> Result<Loaded>) -> Result<Config> {
    let mut config = Config::read(file)?;
    for service in &mut config.services {
        service.rebase_files();
        if let Some(Routes::File(path)) = &service.routes {
            let (routes, unknown) = CaptureConfig::read(&read(path)?)?;
            refuse_unknown(unknown.iter())?;
            service.routes = Some(Routes::Inline(routes));
        }
    }
    Ok(config)
}
