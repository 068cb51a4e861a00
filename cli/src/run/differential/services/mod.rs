//! A service: its starts on each side, and its result.

mod anonymous;
mod exploring;
mod result;
mod settings;
mod steps;
mod suite;
mod visit;

use anyhow::Result;
use samediff_core::Spec;
use samediff_core::contract::served::without_own_port;
use samediff_core::document::Document;
use samediff_core::experiment::{Confirmation, Question, Round};
use samediff_core::observation::lines::Lines;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::report::differential::{ContractResult, Gap, open_suspects, warning};
use samediff_core::report::{Note, has_changed_routes, open_routes};
use samediff_core::sides::{Side, Sides};

use super::check::{Check, Observed};
use super::coverage::CoverageCollector;
use super::workspace::Workspace;
use super::workspaces::Workspaces;
use super::{Run, artifacts, contracts};
use crate::checkout::specs::SpecFiles;
use crate::config::capture::CaptureConfig;
use crate::config::differential::Service;
use crate::files::Loaded;
use crate::instance::{Instance, Pool, ServedContract, ServiceContext};
use crate::kept_error::KeptError;
use crate::run::capture::Settings;

pub struct ServiceCheck<'r> {
    run: &'r Run<'r>,
    pub service: &'r Service,
    context: &'r ServiceContext<'r>,
    /// From the config and then from its suite, or made once from base's contract.
    routes: Option<CaptureConfig>,
    anonymous_reads: Option<anonymous::AnonymousReads>,
    /// The routes that `--only` names, unless it is wanted as a whole.
    only: Vec<String>,
    contract: Sides<Option<contracts::Read>>,
    /// Each side's first start, which holds the later ones.
    snapshots: Sides<Option<Snapshot<'static>>>,
    /// Those that have stayed up for exploring.
    first_starts: Sides<Option<Instance<'r>>>,
    may_keep_first_starts: bool,
    pools: Sides<Pool<'r>>,
    /// The present round is for its routes too, and not only for the suspects of exploring.
    has_open_routes: bool,
    gaps: Vec<Gap>,
    /// The indexes of the routes that were not settled when the run ended.
    open_routes: Vec<usize>,
    warnings: Vec<String>,
    /// The run's, and those that its first starts showed.
    secrets: Secrets,
    collector: Option<CoverageCollector<'r>>,
    confirmation: Option<Confirmation>,
    is_second_try: bool,
}

impl<'r> ServiceCheck<'r> {
    pub fn contexts(run: &'r Run<'r>) -> Vec<ServiceContext<'r>> {
        let services = &run.project.config.services;
        let ids = artifacts::ids("service", services.iter().map(|service| service.name.as_str()));
        services.iter().zip(ids).map(|(service, id)| ServiceContext::new(run, service, id)).collect()
    }

    pub fn new(context: &'r ServiceContext<'r>) -> Self {
        let ServiceContext { run, service, .. } = *context;
        Self {
            run,
            service,
            context,
            routes: configured_routes(run, service),
            anonymous_reads: None,
            only: Vec::new(),
            contract: Sides::default(),
            snapshots: Sides::default(),
            first_starts: Sides::default(),
            may_keep_first_starts: false,
            pools: Sides::default(),
            has_open_routes: false,
            gaps: Vec::new(),
            open_routes: Vec::new(),
            warnings: Vec::new(),
            secrets: run.secrets.clone(),
            collector: service
                .coverage
                .as_ref()
                .map(|coverage| CoverageCollector::new(run, coverage, service.dir())),
            confirmation: None,
            is_second_try: false,
        }
    }

    /// What `--only` may call it.
    pub fn names(&self) -> [&str; 2] {
        [&self.service.name, &self.context.id]
    }

    pub fn warnings(&self) -> Vec<Note> {
        let (all, masker) =
            (self.warnings.iter().cloned().chain(self.context.warnings()), self.run.secrets.masker());
        all.map(|text| warning(format!("{}: {}", self.label(), masker.text(&text)))).collect()
    }

    pub fn has_both_sides(&self) -> bool {
        self.snapshots.all(Option::is_some)
    }

    pub fn served_contract(&self) -> Option<ContractResult> {
        let route = self.context.contract_route().filter(|_| self.only.is_empty())?;
        let sides = self.contract.as_ref().map(Option::as_ref).both()?;
        Some(contracts::compare(self.run, format!("{}:{route}", self.service.name), sides))
    }

    /// The lines of head that ran.
    pub fn lines(&self) -> Option<&Lines> {
        self.collector.as_ref()?.lines.as_ref().ok()
    }

    fn specs(&self) -> Option<Sides<Spec<'_>>> {
        self.contract.as_ref().map(|read| Some(read.as_ref()?.as_ref().ok()?.as_ref()?.spec())).both()
    }

    fn both_snapshots(&self) -> Option<Sides<&Snapshot<'static>>> {
        self.snapshots.as_ref().map(Option::as_ref).both()
    }

    /// Returns its path.
    fn artifact(&self, name: &str, content: String) -> String {
        let path = format!("{}/{name}", self.context.folder());
        self.run.artifacts.add(path.clone(), content);
        path
    }

    /// For routes that are asked only for the state that they leave.
    fn with_one_sample(&self) -> Settings {
        Settings { samples: 1, ..self.context.settings.clone() }
    }

    fn timed_out_on_both_sides(&self, route: usize) -> bool {
        self.snapshots.all(|snapshot| snapshot.iter().any(|it| it.routes[route].timed_out()))
    }

    /// Indented, so that the lines which a report names can be looked up.
    fn save_contract(&self, ServedContract { reply, port }: ServedContract, side: Side) -> contracts::Read {
        let save = |(status, body): (u16, Vec<u8>)| {
            anyhow::ensure!(status == 200, "it answered {status}");
            let text = without_own_port(std::str::from_utf8(&body)?, port);
            let text = self.run.secrets.tagging_masker(&self.run.key).document(&text).into_owned();
            let (ending, text) =
                match Document::from_json(text.as_str()).map(|json| json.root().to_indented_json()) {
                    Ok(json) => ("json", json),
                    Err(_) => ("yaml", text),
                };
            let name = self.artifact(&format!("{}.openapi.{ending}", side.name()), text.clone());
            Ok(Some(SpecFiles::served(Loaded { name, bytes: text.into_bytes() })))
        };
        let route = self.context.contract_route().unwrap_or_default();
        reply
            .map_err(anyhow::Error::msg)
            .and_then(save)
            .map_err(|error| KeptError::new(format_args!("on {}: GET {route}: {error:#}", side.name())))
    }

    /// No further start can change a strict verdict.
    fn questions_of_routes(&self) -> Vec<Question> {
        let has_starts_left =
            |it: &Sides<&Snapshot<'_>>| it.any(|first| first.restarts.len() + 1 < self.most_starts());
        let Some(snapshots) = self.both_snapshots().filter(|it| !self.run.strict && has_starts_left(it))
        else {
            return Vec::new();
        };
        open_routes(snapshots, self.specs().as_ref().map(Sides::as_ref), self.run.options)
    }
}

impl Check for ServiceCheck<'_> {
    fn label(&self) -> String {
        format!("service {}", self.service.name)
    }

    fn most_starts(&self) -> usize {
        self.service.rerun.most_starts()
    }

    fn observe(
        &mut self,
        workspaces: Sides<Option<&Workspace<'_>>>,
        round: Option<&Round>,
    ) -> Result<Observed> {
        if let Some(path) =
            self.run.project.contract_file(self.service).filter(|_| self.contract.base.is_none())
        {
            self.contract = contracts::read(self.run, path).map(Some);
        }
        let observed = self.visit(workspaces, round);
        if self.has_both_sides() {
            self.settle_anonymous_reads();
        }
        observed
    }

    fn questions(&mut self) -> Vec<Question> {
        let mut questions = self.questions_of_routes();
        self.has_open_routes = !questions.is_empty();
        if let Some((confirmation, head)) = self.confirmation.as_ref().zip(self.snapshots.head.as_ref()) {
            questions.extend(open_suspects(confirmation, head, self.run.options));
        }
        questions
    }

    fn leave_open(&mut self) {
        self.end_first_starts();
        self.open_routes = self.questions_of_routes().iter().map(|question| question.route).collect();
    }

    fn forget_base(&mut self) {
        if let Some(Snapshot { restarts, .. }) = &mut self.snapshots.base {
            restarts.drain(..restarts.len().saturating_sub(1));
        }
    }

    fn is_isolated(&self) -> bool {
        !self.context.takes_turns()
    }

    fn needs_fresh_setups(&self) -> bool {
        self.confirmation.as_ref().is_some_and(|confirmation| confirmation.needs_fresh_setups)
    }

    fn writes(&self) -> bool {
        self.routes.iter().flat_map(|config| &config.routes).any(|route| !route.is_read())
            || self.confirmation.as_ref().is_some_and(Confirmation::writes)
    }

    fn has_a_suite(&self) -> bool {
        self.service.record.is_some()
    }

    fn record(&mut self, workspace: &Workspace<'_>) {
        self.record_suite(workspace);
    }

    fn may_keep_first_starts(&mut self) {
        self.may_keep_first_starts = true;
    }

    /// What a start calls is recorded and counted, even if that start is never asked.
    fn room_for_spares(&self, workspace: &Workspace<'_>) -> usize {
        if self.service.upstreams.is_empty() { self.pools[workspace.side].room(workspace) } else { 0 }
    }

    fn end_spares(&mut self) {
        crate::parallel::both(self.pools.as_mut(), Pool::end);
    }

    fn is_running(&self) -> bool {
        self.first_starts.any(Option::is_some) || !self.pools.all(Pool::is_empty)
    }

    fn explore(&mut self, workspaces: &mut Workspaces<'_, '_>) -> Result<()> {
        let explored = self.explore_and_measure(workspaces);
        self.context.is_exploring.store(false, std::sync::atomic::Ordering::Relaxed);
        explored
    }

    fn must_explore_again(&mut self) -> bool {
        if let Some((confirmation, snapshots)) =
            self.confirmation.as_mut().zip(self.snapshots.as_ref().map(Option::as_ref).both())
        {
            confirmation.has_changed_routes = has_changed_routes(snapshots, self.run.options);
        }
        self.is_second_try = self.confirmation.take_if(|it| it.has_ended_in_vain()).is_some();
        self.context.is_exploring.store(self.is_second_try, std::sync::atomic::Ordering::Relaxed);
        self.is_second_try
    }

    fn review(&mut self) -> Option<Sides<usize>> {
        let mut confirmation = self.confirmation.take()?;
        confirmation.review(self.specs().as_ref().map(Sides::as_ref), self.run.options);
        self.confirmation.insert(confirmation).starts()
    }
}

/// `None` if they are to be made from the contract.
fn configured_routes(run: &Run<'_>, service: &Service) -> Option<CaptureConfig> {
    (service.routes.is_some() || service.explore.is_some() || service.record.is_some())
        .then(|| run.with_added_routes(service, service.routes_and_users()))
}
