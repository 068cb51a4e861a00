//! What comes after a service's first starts: exploring, and its coverage.

use anyhow::{Result, bail};
use samediff_core::experiment::Confirmation;
use samediff_core::explore::{Brief, Executor, Findings, Graphql, Settings, explore};
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::ServiceCheck;
use crate::config::capture::CaptureConfig;
use crate::process::stop;
use crate::run::capture;
use crate::run::differential::contracts;
use crate::run::differential::executor::LiveExecutor;
use crate::run::differential::progress::tell_step;
use crate::run::differential::selection::means_route;
use crate::run::differential::standalone::{planned, without_secrets};
use crate::run::differential::tracer::Tracer;
use crate::run::differential::workspaces::Workspaces;

impl<'r> ServiceCheck<'r> {
    /// A route that is typed needs no exploring.
    pub(super) fn is_to_explore(&self) -> bool {
        self.service.explore.is_some()
            && (self.only.is_empty() || !self.only.iter().all(|it| self.has_route(it)))
    }

    pub(super) fn settings(&self) -> Settings {
        let both = self.service.explore.as_ref().zip(self.routes.as_ref());
        let settings =
            both.map(|(how, routes)| how.settings(routes, self.context.contract_route(), self.service));
        if self.run.selection.quick {
            settings.unwrap_or_default().quick()
        } else {
            settings.unwrap_or_default()
        }
    }

    pub(super) fn explore_and_measure(&mut self, workspaces: &mut Workspaces<'_, '_>) -> Result<()> {
        let is_due = self.gaps.is_empty()
            && self.has_both_sides()
            && (self.is_to_explore() || self.collector.is_some());
        if !is_due || workspaces.take_turns() {
            self.end_first_starts();
            for side in Sides::BOTH {
                workspaces.clear(side, false);
            }
        }
        stop::check()?;
        let Some(routes) = self.routes_to_prepare().filter(|_| is_due) else { return Ok(()) };

        let (settings, mut collector) = (self.settings(), self.collector.take());
        let needs_a_start = collector.as_mut().is_some_and(|collector| collector.wants_an_interrupt());
        let mut executor = LiveExecutor {
            context: self.context,
            routes: self.context.routes_for_exploring.get_or_init(|| routes),
            settings: &settings,
            workspaces,
            collector: collector.as_mut(),
            tracer: None,
            live: std::mem::take(&mut self.first_starts),
            gaps: Vec::new(),
        };
        let found = match self.is_to_explore() {
            true => executor.log_users_in().and_then(|()| self.explore(&settings, &mut executor)).map(Some),
            false if needs_a_start => executor.start(Sides::new(false, true)).map(|()| None),
            false => Ok(None),
        };
        executor.stop(Sides::twice(true), true);
        self.gaps.append(&mut executor.gaps);
        let was_traced = executor.tracer.as_ref().is_some_and(Tracer::is_on);
        let untraced = executor.tracer.and_then(|tracer| tracer.fault);
        self.warnings.extend(untraced.map(|fault| format!("exploring went by replies alone, since {fault}")));

        match found {
            Err(gap) => self.gaps.push(gap),
            Ok(found) => {
                let fault = collector
                    .as_ref()
                    .and_then(|collector| collector.lines.as_ref().err())
                    .filter(|_| !was_traced);
                self.gaps
                    .extend(fault.map(|fault| Gap::new(GapKind::Coverage, format!("`coverage`: {fault}"))));
                self.confirmation = found.map(|found| self.confirmation_of(found));
            }
        }
        self.collector = collector;
        Ok(())
    }

    /// The routes, for the state that they leave.
    fn routes_to_prepare(&self) -> Option<CaptureConfig> {
        let mut routes = self.routes.clone().filter(|_| self.has_both_sides())?;
        routes.routes.iter_mut().for_each(|route| route.render = None);
        let mut timed_out = (0..).map(|index| self.timed_out_on_both_sides(index));
        routes.routes.retain(|_| timed_out.next() == Some(false));
        Some(routes)
    }

    fn explore(
        &self,
        settings: &Settings,
        executor: &mut LiveExecutor<'_, 'r, '_, '_>,
    ) -> Result<Findings, Gap> {
        let failed = |reason: String| Gap::new(GapKind::Exploring, reason);
        if let Some(fault) = self.contract.iter().flatten().find_map(|read| read.as_ref().err()) {
            return Err(failed(format!("its contract cannot be read: {fault}")));
        }
        let (specs, masker) = (self.specs(), self.run.secrets.masker());
        let users = executor.routes.users.iter();
        let logins = users
            .flat_map(|user| user.login.iter().map(|it| planned(&user.login_route(it), executor.routes)));
        let logins = Vec::from_iter(logins);
        let all = self.routes.iter().flat_map(|all| &all.routes);
        let typed =
            Vec::from_iter(all.map(|route| without_secrets(planned(route, executor.routes), &masker)));
        let patch = self.run.patch_of(self.service).map_err(|error| failed(format!("{error:#}")))?;
        let brief = Brief {
            settings: Settings {
                graphql: self.graphql().map_err(|error| failed(error.to_string()))?,
                is_second_try: self.is_second_try,
                ..settings.clone()
            },
            contracts: specs.as_ref().map(Sides::as_ref),
            sources: self.context.sources().as_ref(),
            logins: &logins,
            patch: &patch,
            routes: &typed,
            snapshots: self.both_snapshots().ok_or_else(|| failed("it was not started".to_owned()))?,
            options: self.run.options,
        };
        if self.service.trace != Some(false) {
            let roots = Sides::BOTH.map(|side| executor.workspaces.workspace(side).root());
            let tracer = Tracer::new(self.context.sources().as_ref(), brief.patch, roots);
            executor.stop(Sides::twice(tracer.is_on()), false);
            executor.tracer = Some(tracer);
        }
        tell_step(&format!("service {}: exploring", self.service.name));
        // What the typed routes missed is asked again by their own later starts.
        self.context.take_missed_effects();
        Ok(explore(&brief, executor))
    }

    fn graphql(&self) -> Result<Option<Graphql>> {
        let Some(path) = &self.service.graphql else { return Ok(None) };
        if path.starts_with('/') {
            return Ok(Some(Graphql::Endpoint(path.clone())));
        }
        let files = contracts::read(self.run, path).both_ok()?;
        if files.all(Option::is_none) {
            bail!("`graphql`: {path} is missing at base and at head");
        }
        let texts =
            files.map(|it| it.map(|it| (it.main.name, String::from_utf8_lossy(&it.main.bytes).into_owned())));
        Ok(Some(Graphql::Files(texts)))
    }

    fn confirmation_of(&self, mut found: Findings) -> Confirmation {
        if !self.only.is_empty() {
            found.narrow(|operation| {
                self.only.iter().any(|it| means_route(it, &self.service.name, operation))
            });
        }
        let rules = self.run.options.rules_with(self.snapshots.head.as_ref().map_or(&[], |head| &head.rules));
        let typed = self.routes.as_ref().map_or(0, |config| config.routes.len());
        // What a watched service does as it starts counts as one more route.
        Confirmation::new(found, rules, typed + 1, self.run.fallback.has_setup())
    }

    /// After the last round. `is_cut_short` says that the run ended early.
    pub(super) fn conclude_exploring(
        &mut self,
        is_cut_short: bool,
    ) -> Option<samediff_core::experiment::Exploration> {
        let mut exploration =
            self.confirmation.take()?.finish(is_cut_short, self.service.rerun.most_starts());
        self.gaps.append(&mut exploration.gaps);
        if let Some(snapshots) = exploration.evidence.take() {
            for (side, mut snapshot) in Sides::<Side>::BOTH.zip(snapshots) {
                self.artifact(
                    &format!("explored-1/{}.snapshot.json", side.name()),
                    capture::to_file(&mut snapshot),
                );
            }
        }
        Some(exploration)
    }
}
