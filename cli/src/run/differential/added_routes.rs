//! Gives the requests of each `--routes` file to one service.

use std::path::Path;

use anyhow::{Context, Result, bail};
use samediff_core::report::{Note, NoteKind};
use samediff_core::words::counted;

use super::{Run, artifacts};
use crate::config::added_routes::AddedRoutes;
use crate::config::capture::CaptureConfig;
use crate::config::differential::Service;
use crate::run::capture;
use crate::{files, vault};

impl<'r> Run<'r> {
    pub(super) fn add_routes(&mut self, path: &Path) -> Result<()> {
        let file = files::read(path)?;
        let added = AddedRoutes::read(&file)?;
        let service = self.service_for(added.service.as_deref()).context(file.name.clone())?;
        let count = counted(added.routes.len(), "route");
        self.added_routes.entry(service.name.clone()).or_default().extend(added.routes);
        self.untouched.services.remove(&service.name);

        let routes = self.with_added_routes(service, service.routes_and_users());
        self.secrets.extend(&capture::given_secrets(&routes));
        vault::learn(&self.secrets);
        if let Some(fault) = routes.fault_of_users() {
            bail!("{}: {fault}", file.name);
        }
        let text = format!("service {}: --routes adds {count} for this run.", service.name);
        self.own_notes.push(Note { kind: NoteKind::Info, text });
        Ok(())
    }

    /// They come last, so that the others meet the same state as in any run.
    pub(super) fn with_added_routes(&self, service: &Service, mut config: CaptureConfig) -> CaptureConfig {
        config.routes.extend(self.added_routes.get(&service.name).cloned().unwrap_or_default());
        config.anchor(&self.project.folder.join(service.dir()));
        config
    }

    /// The one that the file names, or else the only one that `--only` and `paths` leave.
    fn service_for(&self, name: Option<&str>) -> Result<&'r Service> {
        let all = &self.project.config.services;
        if all.is_empty() {
            bail!("the config has no service to send its routes to");
        }
        let names = Vec::from_iter(all.iter().map(|service| service.name.as_str()));
        if let Some(name) = name {
            let service = self.project.config.service(name);
            return service.with_context(|| {
                format!("there is no service `{name}`; the config has {}", names.join(", "))
            });
        }

        let ids = artifacts::ids("service", names.iter().copied());
        let due =
            all.iter().zip(&ids).filter(|(it, id)| self.selection.takes(&[&it.name, id]) && !self.skips(it));
        match (&all[..], &Vec::from_iter(due)[..]) {
            ([only], _) => Ok(only),
            (_, [(only, _)]) => Ok(only),
            _ => bail!(
                "say which service gets its routes: write `service: NAME` beside `routes`, or give `--only NAME`; the \
                 config has {}",
                names.join(", ")
            ),
        }
    }
}
