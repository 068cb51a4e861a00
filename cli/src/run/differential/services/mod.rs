//! A service: its starts on each side, and its result.

mod follow_up;
mod result;
mod steps;
mod suite;

use std::num::NonZeroU32;

use anyhow::Result;
use indicatif::ProgressBar;
use samediff_core::Spec;
use samediff_core::document::Document;
use samediff_core::evidence::without_own_port;
use samediff_core::experiment::explore::Exploration;
use samediff_core::experiment::{MANY_SAMPLES, Question, Round, SAMPLES};
use samediff_core::observation::lines::Lines;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::report::Note;
use samediff_core::report::differential::{ContractResult, Gap, GapKind, warning};
use samediff_core::sides::{Side, Sides};

use super::coverage::Meter;
use super::rounds::{Check, Fault, Stages, go_on};
use super::stage::Stage;
use super::start::{Logs, Start, Surroundings};
use super::{Run, artifacts, contracts};
use crate::checkout::specs::SpecFiles;
use crate::config::differential::Service;
use crate::config::routes::{CaptureConfig, Skip};
use crate::files::Loaded;
use crate::run::capture::{self, Capture, Settings, Site};
use crate::transport;

pub struct ServiceCheck<'r> {
    run: &'r Run<'r>,
    service: &'r Service,
    surroundings: Surroundings<'r>,
    /// From the config and then from its suite, or made once from base's contract.
    routes: Option<CaptureConfig>,
    /// How many of the last of those are its suite's.
    recorded: usize,
    /// The routes that `--only` names, unless it is wanted as a whole.
    only: Vec<String>,
    contract: Sides<Option<contracts::Read>>,
    /// Each side's first start, which holds the later ones.
    snapshots: Sides<Option<Snapshot<'static>>>,
    /// Those that failed count too.
    starts: Sides<usize>,
    gaps: Vec<Gap>,
    /// The indexes of the routes that were not settled when the run ended.
    open_routes: Vec<usize>,
    warnings: Vec<String>,
    /// The run's, and those that its first starts showed.
    secrets: Secrets,
    meter: Option<Meter<'r>>,
    exploration: Option<Exploration>,
}

impl<'r> ServiceCheck<'r> {
    pub fn all(run: &'r Run<'r>) -> Vec<Self> {
        let services = &run.project.config.services;
        let check = |(service, id): (&'r Service, String)| Self {
            run,
            service,
            surroundings: Surroundings::new(run, service, id),
            routes: configured_routes(run, service),
            recorded: 0,
            only: Vec::new(),
            contract: Sides::default(),
            snapshots: Sides::default(),
            starts: Sides::default(),
            gaps: Vec::new(),
            open_routes: Vec::new(),
            warnings: Vec::new(),
            secrets: run.secrets.clone(),
            meter: service.coverage.as_ref().map(|coverage| Meter::new(run, coverage)),
            exploration: None,
        };
        let ids = artifacts::ids("service", services.iter().map(|service| service.name.as_str()));
        services.iter().zip(ids).map(check).collect()
    }

    /// What `--only` may call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.service.name, &self.surroundings.id]
    }

    pub fn warnings(&self) -> Vec<Note> {
        let (all, masker) =
            (self.warnings.iter().cloned().chain(self.surroundings.warnings()), self.run.secrets.masker());
        all.map(|text| warning(format!("{}: {}", self.label(), masker.text(&text)))).collect()
    }

    pub fn has_both_sides(&self) -> bool {
        self.snapshots.all(Option::is_some)
    }

    pub fn served_contract(&self) -> Option<ContractResult> {
        let route = self.contract_route().filter(|_| self.only.is_empty())?;
        let sides = self.contract.as_ref().map(Option::as_ref).both()?;
        Some(contracts::compare(self.run, format!("{}:{route}", self.service.name), sides))
    }

    /// The lines of head that ran.
    pub fn lines(&self) -> Option<&Lines> {
        self.meter.as_ref()?.lines.as_ref().ok()
    }

    fn specs(&self) -> Option<Sides<Spec<'_>>> {
        self.contract.as_ref().map(|read| Some(read.as_ref()?.as_ref().ok()?.as_ref()?.spec())).both()
    }

    fn folder(&self) -> String {
        format!("{}/{}", self.run.artifacts.folder, self.surroundings.id)
    }

    /// Returns its path.
    fn artifact(&self, name: &str, content: String) -> String {
        let path = format!("{}/{name}", self.folder());
        self.run.artifacts.add(path.clone(), content);
        path
    }

    fn contract_route(&self) -> Option<&'r str> {
        self.service.openapi.as_deref().filter(|path| path.starts_with('/'))
    }

    /// Starts, captures and stops. A service that dies on the way gives a fault beside its capture.
    fn visit(
        &mut self,
        stage: &Stage<'_>,
        round: Option<&Round>,
        logs: &mut Logs,
    ) -> (Option<Capture>, Result<(), Fault>) {
        let is_measured = stage.side == Side::Head && round.is_none();
        self.meter.iter().filter(|_| is_measured).for_each(|meter| meter.clear(stage));
        let start = match Start::new(&self.surroundings, stage, logs) {
            Ok(start) => start,
            Err(fault) => return (None, Err(fault)),
        };
        // Every start is asked for it, so that all are in one state when their routes begin. The first one counts.
        if let Some(served) = self.served_by(&start, stage.side) {
            self.contract[stage.side].get_or_insert(served);
        }
        let routes = self.routes_for(round);
        if let (None, Ok(routes)) = (round, &routes) {
            self.routes = Some(routes.clone());
        }
        let (secrets, settings) = (self.run.secrets.clone(), self.settings(SAMPLES));
        let captured = routes.and_then(|routes| capture::capture(&routes, &start.site, secrets, &settings));
        let (capture, alive) = match captured {
            Ok(mut capture) => {
                let replies =
                    capture.snapshot.routes.iter().flat_map(|route| route.samples.iter().chain([route]));
                let alive = start.server.check_alive({ replies }.any(|it| it.error.is_some() && !it.unsent));
                capture.snapshot.has_strays = start.has_strays(round.is_none());
                (Some(capture), alive)
            }
            Err(error) => (None, Err(format!("{error:#}"))),
        };
        match start.stop(self.meter.as_mut().filter(|_| is_measured), stage, logs) {
            Ok(()) => (capture, alive),
            // What it answered without its database says nothing of the change.
            Err(fault) => (capture.map(|it| Capture { snapshot: Snapshot::default(), ..it }), Err(fault)),
        }
    }

    fn routes_for(&self, round: Option<&Round>) -> Result<CaptureConfig> {
        let mut routes = match &self.routes {
            Some(routes) => routes.clone(),
            None => {
                let mut generated = self.service.with_users(contracts::routes(self.contract.base.as_ref())?);
                if let Some(user) = generated.users.first() {
                    generated.routes.iter_mut().for_each(|route| route.user = Some(user.name.clone()));
                }
                generated
            }
        };
        self.keep_wanted(&mut routes);
        round.into_iter().for_each(|round| self.narrow(&mut routes, round));
        Ok(routes)
    }

    fn settings(&self, samples: u32) -> Settings {
        Settings { key: self.run.key.clone(), samples, jobs: 1, progress: ProgressBar::hidden() }
    }

    /// Leaves of the routes what a round asks for.
    fn narrow(&self, config: &mut CaptureConfig, round: &Round) {
        config.routes.truncate(round.routes);
        config.rules.clear();
        for (index, route) in config.routes.iter_mut().enumerate() {
            if self.timed_out_on_both_sides(index) {
                route.skip = Some(Skip::Flag(true));
            }
            // A page takes a browser's time for each sample.
            if route.is_read() && route.render.is_none() && round.repeated.contains(&index) {
                route.repeat = route.repeat.or(NonZeroU32::new(MANY_SAMPLES));
            }
        }
    }

    fn timed_out_on_both_sides(&self, route: usize) -> bool {
        self.snapshots.all(|snapshot| snapshot.iter().any(|it| it.routes[route].timed_out()))
    }

    /// Its contract, if it serves one and that of this side is not known yet.
    fn served_by(&self, start: &Start<'_>, side: Side) -> Option<contracts::Read> {
        let (route, Site { url, environment, .. }) = (self.contract_route()?, &start.site);
        let routes = self.service.routes_and_users();
        let user = routes.users.first().filter(|_| routes.headers.is_empty());
        let headers = routes.headers_as(user.map(|user| user.name.as_str()));
        let reply = transport::get(url, route, &headers, environment, self.run.project.config.timeout(None));
        self.contract[side].is_none().then(|| {
            let saved = reply
                .map_err(anyhow::Error::msg)
                .and_then(|it| self.save_contract(it, start.server.port.number, side));
            saved.map(Some).map_err(|error| format!("on {}: GET {route}: {error:#}", side.name()))
        })
    }

    /// Indented, so that the lines which a report names can be looked up.
    fn save_contract(&self, (status, body): (u16, Vec<u8>), port: u16, side: Side) -> Result<SpecFiles> {
        anyhow::ensure!(status == 200, "it answered {status}");
        let text = without_own_port(std::str::from_utf8(&body)?, port);
        let text = self.run.secrets.tagging_masker(&self.run.key).document(&text).into_owned();
        let (ending, text) =
            match Document::from_json(text.as_str()).map(|json| json.root().to_indented_json()) {
                Ok(json) => ("json", json),
                Err(_) => ("yaml", text),
            };
        let name = self.artifact(&format!("{}.openapi.{ending}", side.name()), text.clone());
        Ok(SpecFiles::single(Loaded { name, bytes: text.into_bytes() }))
    }

    fn keep(&mut self, stage: &Stage<'_>, snapshot: Snapshot<'static>) {
        let snapshot = stage.place(&self.service.name, snapshot);
        let (commit, most_starts) =
            (Some(self.run.refs.commits()[stage.side].to_owned()), Some(self.most_starts()));
        match &mut self.snapshots[stage.side] {
            Some(first) => first.restarts.push(snapshot),
            none => *none = Some(Snapshot { commit, most_starts, ..snapshot }),
        }
    }
}

impl Check for ServiceCheck<'_> {
    fn label(&self) -> String {
        format!("service {}", self.service.name)
    }

    fn most_starts(&self) -> usize {
        self.service.rerun.most_starts()
    }

    fn observe(&mut self, stage: &Stage<'_>, round: Option<&Round>) -> Result<Result<(), Fault>> {
        let side = stage.side;
        if let Some(path) =
            self.run.project.contract_file(self.service).filter(|_| self.contract.base.is_none())
        {
            self.contract = contracts::read(self.run, path).map(Some);
        }
        let mut logs = Logs::default();
        let (capture, outcome) = self.visit(stage, round, &mut logs);
        let secrets = capture.as_ref().map_or(&self.run.secrets, |capture| &capture.secrets);
        crate::vault::learn(secrets);
        let outcome =
            outcome.map_err(|it| if stage.worktree().is_ok() { logs.explain(&it, secrets) } else { it });
        for (name, log) in logs.files(&artifacts::stem(side, self.starts[side]), secrets) {
            self.artifact(&name, log);
        }
        go_on()?;
        self.starts[side] += 1;
        capture.iter().filter(|_| round.is_none()).for_each(|capture| self.secrets.extend(&capture.secrets));

        if let (None, Err(fault)) = (round, &outcome) {
            self.gaps.push(Gap::new(GapKind::Start, format!("on {}: {fault}", side.name())));
        }
        let has_replies = |capture: &Capture| round.is_none() && !capture.snapshot.routes.is_empty();
        if let Some(capture) = capture.filter(|capture| outcome.is_ok() || has_replies(capture)) {
            self.keep(stage, capture.snapshot);
        }
        Ok(outcome)
    }

    fn questions(&self) -> Vec<Question> {
        let Some(snapshots) = self.snapshots.as_ref().map(Option::as_ref).both() else { return Vec::new() };
        Question::of_service(snapshots, self.specs().as_ref().map(Sides::as_ref), self.run.options)
    }

    fn leave_open(&mut self) {
        self.open_routes = self.questions().iter().map(|question| question.route).collect();
    }

    fn forget_base(&mut self) {
        if let Some(Snapshot { restarts, .. }) = &mut self.snapshots.base {
            restarts.drain(..restarts.len().saturating_sub(1));
        }
    }

    fn may_prepare_others(&self) -> bool {
        false
    }

    fn rehearse(&self, _: &Stage<'_>) {}

    fn has_a_suite(&self) -> bool {
        self.service.record.is_some()
    }

    fn record(&mut self, stage: &Stage<'_>) {
        self.record_suite(stage);
    }

    fn follow_up(&mut self, stages: &mut Stages<'_, '_>) -> Result<()> {
        self.explore_and_measure(stages)
    }
}

/// `None` if they are to be made from the contract.
fn configured_routes(run: &Run<'_>, service: &Service) -> Option<CaptureConfig> {
    (service.routes.is_some() || service.explore.is_some() || service.record.is_some()).then(|| {
        let mut routes = service.routes_and_users();
        routes.anchor(&run.project.folder);
        routes
    })
}
