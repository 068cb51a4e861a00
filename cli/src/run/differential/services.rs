//! Capturing a service on each side, and comparing the snapshots.

use anyhow::Result;
use indicatif::ProgressBar;
use samediff_core::document::Document;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::report::Note;
use samediff_core::report::differential::{ContractResult, ServiceResult, leaked_routes, warning};
use samediff_core::sides::Sides;
use samediff_core::{Report, Snapshots};

use super::secrets::masked_log;
use super::server::Server;
use super::stage::{Side, Stage, with_end_of_log};
use super::{Check, Run, artifacts, contracts};
use crate::checkout::specs::SpecFiles;
use crate::config::differential::Service;
use crate::config::routes::{CaptureConfig, Skip};
use crate::files::Loaded;
use crate::run::capture::{self, Capture, SAMPLES, Settings};
use crate::transport;

pub struct ServiceCheck<'r> {
    run: &'r Run<'r>,
    service: &'r Service,
    id: String,
    /// From the config, or made once from base's contract.
    routes: Option<CaptureConfig>,
    /// Base's and head's, if it has one.
    contract: Sides<Option<contracts::Read>>,
    base: Option<Snapshot<'static>>,
    /// The snapshots of base, head, and then the reruns of base.
    files: Vec<Loaded>,
    errors: Vec<String>,
    report: Option<Report>,
    /// Why a rerun was no evidence.
    doubt: Option<String>,
}

impl<'r> ServiceCheck<'r> {
    pub fn all(run: &'r Run<'r>) -> Vec<Self> {
        let services = &run.project.config.services;
        let check = |(service, id): (&'r Service, String)| Self {
            run,
            service,
            id,
            routes: service.capture_config().cloned(),
            contract: Sides::default(),
            base: None,
            files: Vec::new(),
            errors: Vec::new(),
            report: None,
            doubt: None,
        };
        services
            .iter()
            .zip(artifacts::ids("service", services.iter().map(|service| service.name.as_str())))
            .map(check)
            .collect()
    }

    /// What `--only` may call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.service.name, &self.id]
    }

    pub fn served_contract(&self) -> Option<ContractResult> {
        let route = self.contract_route()?;
        let sides = self.contract.as_ref().map(Option::as_ref).both()?;
        Some(contracts::compare(self.run, format!("{}:{route}", self.service.name), sides))
    }

    pub fn into_result(self, notes: &mut Vec<Note>) -> ServiceResult {
        notes.extend(self.doubt.iter().map(|doubt| warning(format!("{}: {doubt}", self.label()))));
        let error = match &self.report {
            _ if !self.errors.is_empty() => Some(self.errors.join("\n")),
            None => Some("safety.allowCommands is not true".to_owned()),
            Some(_) => None,
        };
        let (name, artifacts) = (self.service.name.clone(), self.folder());
        ServiceResult {
            name,
            rerun_command: self.run.refs.rerun_command(&[self.id]),
            artifacts,
            error,
            report: self.report,
        }
    }

    fn folder(&self) -> String {
        format!("{}/{}", self.run.artifacts.folder, self.id)
    }

    fn artifact(&self, side: Side, name: &str, bytes: Vec<u8>) -> Result<Loaded> {
        let name = format!("{}/{}.{name}", self.folder(), side.name());
        self.run.artifacts.write(&name, &bytes)?;
        Ok(Loaded { name, bytes })
    }

    fn contract_route(&self) -> Option<&'r str> {
        self.service.openapi.as_deref().filter(|path| path.starts_with('/'))
    }

    /// Starts, captures and stops. A service that dies on the way gives a fault beside its capture.
    fn visit(&mut self, stage: &Stage<'_>, log: &mut Vec<u8>) -> (Option<Capture>, Result<(), String>) {
        let config = &self.run.project.config;
        let server = match Server::start(self.service, &self.id, stage, config.timeout(None), log) {
            Ok(server) => server,
            Err(fault) => return (None, Err(fault)),
        };
        let url =
            server.wait_until_ready(self.service.ready.as_deref(), config.timeout(self.service.timeout_ms));
        let visited =
            match url.and_then(|url| self.capture(&url, stage.side).map_err(|error| format!("{error:#}"))) {
                Ok(capture) => {
                    let replies =
                        capture.snapshot.routes.iter().flat_map(|route| route.samples.iter().chain([route]));
                    let alive =
                        server.check_alive({ replies }.any(|reply| reply.error.is_some() && !reply.unsent));
                    (Some(capture), alive)
                }
                Err(fault) => (None, Err(fault)),
            };
        log.extend(server.stop());
        visited
    }

    fn capture(&mut self, url: &str, side: Side) -> Result<Capture> {
        if let Some(route) = self.contract_route() {
            let served = self.fetch_contract(url, route, side);
            if !matches!(side, Side::Rerun(_)) {
                self.contract[side.version()] = Some(
                    served.map(Some).map_err(|error| format!("on {}: GET {route}: {error:#}", side.name())),
                );
            }
        }
        let mut routes = match &self.routes {
            Some(routes) => routes.clone(),
            None => self.routes.insert(contracts::routes(self.contract.base.as_ref())?).clone(),
        };
        if let (Side::Rerun(_), Some(base)) = (side, &self.base) {
            let timed_out = routes.routes.iter_mut().zip(&base.routes).filter(|(_, seen)| seen.timed_out());
            timed_out.for_each(|(route, _)| route.skip = Some(Skip::Flag(true)));
        }
        let settings = Settings {
            key: self.run.key.clone(),
            samples: SAMPLES,
            jobs: 1,
            progress: ProgressBar::hidden(),
        };
        capture::capture(&routes, url, self.run.secrets.clone(), &settings)
    }

    /// Indented and saved, so that the lines which a report names can be looked up.
    fn fetch_contract(&self, url: &str, route: &str, side: Side) -> Result<SpecFiles> {
        let headers = self.routes.as_ref().map(|routes| routes.headers.clone()).unwrap_or_default();
        let (status, body) = transport::get(url, route, &headers, self.run.project.config.timeout(None))
            .map_err(anyhow::Error::msg)?;
        anyhow::ensure!(status == 200, "it answered {status}");
        let text =
            self.run.secrets.tagging_masker(&self.run.key).document(std::str::from_utf8(&body)?).into_owned();
        let indented = Document::from_json(text.as_str()).map(|json| json.root().to_indented_json());
        let file = match indented {
            Ok(json) => self.artifact(side, "openapi.json", json.into_bytes()),
            Err(_) => self.artifact(side, "openapi.yaml", text.into_bytes()),
        };
        file.map(SpecFiles::single)
    }

    fn keep(&mut self, stage: &Stage<'_>, mut snapshot: Snapshot<'static>) -> Result<()> {
        snapshot.commit = Some(self.run.refs.commits()[stage.side.version()].to_owned());
        snapshot.folders = stage.worktree().map(|worktree| worktree.folders()).unwrap_or_default();
        let file = self.artifact(stage.side, "snapshot.json", capture::to_file(&mut snapshot))?;
        match (stage.side, &self.base) {
            (Side::Base, _) => self.base = Some(snapshot),
            (Side::Rerun(_), Some(base)) => self.doubt = self.doubt.take().or(leak(base, &snapshot)),
            _ => {}
        }
        if self.doubt.is_none() {
            self.files.push(file);
        }
        Ok(())
    }

    fn compare(&mut self) {
        let [base, head, reruns @ ..] = self.files.as_slice() else { return };
        let snapshots = reruns
            .iter()
            .fold(Snapshots::new(base.input(), head.input()), |all, rerun| all.noise(rerun.input()));
        let against_contracts = match &self.contract {
            Sides { base: Some(Ok(Some(base))), head: Some(Ok(Some(head))) } => {
                snapshots.clone().contracts(base.spec(), head.spec()).compare(self.run.options).ok()
            }
            _ => None,
        };
        // A contract that cannot be read fails its own check, and the replies are still compared.
        match against_contracts.map_or_else(|| snapshots.compare(self.run.options), Ok) {
            Ok(report) => self.report = Some(report),
            Err(error) if reruns.is_empty() => self.errors.push(error.to_string()),
            Err(error) => {
                self.doubt =
                    Some(format!("the rerun of base is no evidence of noise: {error}. {RESET_ADVICE}"))
            }
        }
    }
}

const RESET_ADVICE: &str =
    "Give the service a `reset` command that restores what it keeps outside its worktree.";

fn leak(base: &Snapshot<'_>, rerun: &Snapshot<'_>) -> Option<String> {
    let routes = leaked_routes(&base.routes, &rerun.routes);
    let example = routes.first()?;
    Some(format!(
        "base gave other statuses when it ran again ({example}). State has leaked between runs, so the rerun is \
         no evidence of noise, and the changes below may not be real. {RESET_ADVICE}"
    ))
}

impl Check for ServiceCheck<'_> {
    fn label(&self) -> String {
        format!("service {}", self.service.name)
    }

    fn observe(&mut self, stage: &Stage<'_>) -> Result<()> {
        if let (Side::Base, Some(path)) = (stage.side, self.run.project.contract_file(self.service)) {
            self.contract = contracts::read(self.run, path).map(Some);
        }
        let mut log = Vec::new();
        let (capture, outcome) = self.visit(stage, &mut log);
        let secrets: &Secrets = capture.as_ref().map_or(&self.run.secrets, |capture| &capture.secrets);
        let log = masked_log(&log, secrets);
        if let Err(fault) = outcome {
            let fault = if stage.worktree().is_ok() { with_end_of_log(&fault, &log) } else { fault };
            match stage.side {
                Side::Rerun(_) => {
                    self.doubt =
                        Some(format!("the rerun of base failed, so it is no evidence of noise: {fault}"))
                }
                side => self.errors.push(format!("on {}: {fault}", side.name())),
            }
        }
        self.artifact(stage.side, "log", log.into_bytes())?;
        if let Some(capture) = capture {
            self.keep(stage, capture.snapshot)?;
            self.compare();
        }
        Ok(())
    }

    fn open_to_rerun(&self) -> Option<&Report> {
        let is_open = self.service.rerun.most_starts() > 1 && self.errors.is_empty() && self.doubt.is_none();
        self.report.as_ref().filter(|_| is_open)
    }
}
