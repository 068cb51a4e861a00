//! One start of a service on one side or on both, for its routes and for the suspects of exploring.

use std::num::NonZeroU32;

use anyhow::Result;
use samediff_core::experiment::{MANY_SAMPLES, Round};
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::ServiceCheck;
use super::anonymous::AnonymousReads;
use crate::config::capture::CaptureConfig;
use crate::config::routes::Skip;
use crate::instance::{Failure, Instance, Logs, Start, Started};
use crate::parallel;
use crate::process::stop;
use crate::run::capture::Capture;
use crate::run::differential::check::{Check, Fault, Observed};
use crate::run::differential::contracts;
use crate::run::differential::workspace::Workspace;

/// What one start showed.
#[derive(Default)]
struct Visit {
    routes: Option<Capture>,
    suspects: Option<Capture>,
    fault: Option<Fault>,
    /// None while it stays up.
    logs: Option<Logs>,
}

impl<'r> ServiceCheck<'r> {
    pub(super) fn visit(
        &mut self,
        workspaces: Sides<Option<&Workspace<'_>>>,
        round: Option<&Round>,
    ) -> Result<Observed> {
        let context = self.context;
        if let Some((collector, head)) =
            self.collector.as_ref().zip(workspaces.head).filter(|_| round.is_none())
        {
            collector.clear(head);
        }
        let taken = parallel::both(self.pools.as_mut().zip(workspaces), |(pool, workspace)| {
            Some(pool.take(context, workspace?))
        });
        let workspaces = taken.as_ref().map(|it| it.as_ref().map(|(workspace, _)| *workspace));
        let mut started = taken.map(|it| it.map(|(_, started)| started));
        if self.are_in_each_others_way(&started, round) {
            for (start, logs) in started.as_mut().into_iter().flatten().filter_map(|it| {
                Some((std::mem::replace(&mut it.0, Err(anyhow::anyhow!("it was stopped"))).ok()?, &mut it.1))
            }) {
                _ = start.stop(None, logs);
            }
            self.end_first_starts();
            self.end_spares();
            return stop::check().map(|()| Observed::NotAtOnce);
        }

        // Every start is asked for it, so that all are in one state when their routes begin. The first one counts.
        let served =
            parallel::both(started.as_ref(), |it| context.ask_for_contract(it.as_ref()?.0.as_ref().ok()?));
        for (side, served) in Sides::BOTH.zip(served) {
            if let Some(served) = served.filter(|_| self.contract[side].is_none()) {
                self.contract[side] = Some(self.save_contract(served, side));
            }
        }
        let visits = match (self.routes_for(round), round) {
            (Err(error), _) => {
                started.map(|it| it.map(|(start, logs)| Visit::unasked(start, logs, Fault::new(&error))))
            }
            (Ok(routes), None) => {
                self.routes = Some(routes.clone());
                let routes =
                    self.anonymous_reads.get_or_insert_with(|| AnonymousReads::of(&routes)).after(routes);
                self.first_visits(started, context.routes.get_or_init(|| routes), workspaces)
            }
            (Ok(routes), Some(round)) => self.later_visits(started, &routes, workspaces, round),
        };
        Sides::BOTH
            .zip(visits)
            .zip(workspaces)
            .map(|((side, visit), workspace)| match visit.zip(workspace) {
                Some((visit, workspace)) => self.keep(side, visit, workspace, round),
                None => Ok(None),
            })
            .both_ok()
            .map(Observed::Started)
    }

    /// From then on, the sides take turns.
    fn are_in_each_others_way(&self, started: &Sides<Option<Started<'_>>>, round: Option<&Round>) -> bool {
        let is_at_once = started.all(Option::is_some) || self.first_starts.any(Option::is_some);
        let has_failed = started.iter().flatten().any(|(start, _)| start.is_err());
        let shared = || started.iter().flatten().find_map(|(start, _)| start.as_ref().ok()?.shared_state());
        let reason = if has_failed {
            Some("a start failed while the other side ran".to_owned())
        } else {
            round.is_none().then(shared).flatten()
        };
        if let Some(reason) = &reason.filter(|_| (is_at_once || !has_failed) && !stop::is_requested()) {
            self.context.take_turns(reason);
            return is_at_once;
        }
        false
    }

    fn first_visits(
        &mut self,
        started: Sides<Option<Started<'r>>>,
        routes: &'r CaptureConfig,
        workspaces: Sides<Option<&Workspace<'_>>>,
    ) -> Sides<Option<Visit>> {
        let asked = self.ask_routes(started, routes, workspaces, true);
        let may_stay = self.may_keep_first_starts
            && self.is_to_explore()
            && self.collector.is_none()
            && !self.context.takes_turns();
        let mut staying = Sides::<Option<_>>::default();
        let collectors = Sides::new(None, self.collector.as_mut().zip(workspaces.head));
        let visits =
            parallel::both(asked.zip(collectors).zip(staying.as_mut()), |((asked, collector), staying)| {
                let (instance, visit) = asked?;
                match instance {
                    Some(instance) if may_stay && visit.fault.is_none() => {
                        *staying = Some(instance);
                        Some(visit)
                    }
                    instance => Some(visit.ended(instance, collector)),
                }
            });
        for (side, instance) in Sides::BOTH.zip(staying) {
            self.first_starts[side] = self.first_starts[side].take().or(instance);
        }
        visits
    }

    fn later_visits<'v>(
        &self,
        started: Sides<Option<Started<'v>>>,
        routes: &'v CaptureConfig,
        workspaces: Sides<Option<&Workspace<'_>>>,
        round: &Round,
    ) -> Sides<Option<Visit>>
    where
        'r: 'v,
    {
        let (requests, settings) = (self.confirmation.as_ref().map(|it| it.requests(round)), self.settings());
        parallel::both(self.ask_routes(started, routes, workspaces, false), |asked| {
            let (mut instance, mut visit) = asked?;
            if let Some((instance, requests)) =
                instance.as_mut().zip(requests.as_ref()).filter(|_| visit.fault.is_none())
            {
                visit.fault = if requests.is_empty() {
                    None
                } else {
                    instance.session.log_users_in().err().map(Fault::new)
                };
                visit.suspects = visit
                    .fault
                    .is_none()
                    .then(|| instance.ask_steps(requests, &|route, values| settings.forbids(route, values)));
            }
            Some(visit.ended(instance, None))
        })
    }

    /// Base's writes come before head's, so that their order is always the same if the sides share data unnoticed.
    fn ask_routes<'v>(
        &self,
        started: Sides<Option<Started<'v>>>,
        routes: &'v CaptureConfig,
        workspaces: Sides<Option<&Workspace<'_>>>,
        is_first: bool,
    ) -> Sides<Option<(Option<Instance<'v>>, Visit)>>
    where
        'r: 'v,
    {
        let context = self.context;
        let ask = |(started, workspace): (Option<Started<'v>>, Option<&Workspace<'_>>)| {
            let ((start, logs), workspace) = started.zip(workspace)?;
            let instance = match start {
                Ok(start) => Instance::new(context, start, logs, routes, workspace),
                Err(fault) => Err(Failure { fault: fault.into(), logs }),
            };
            Some(instance.map(|mut instance| (instance.ask_routes(), instance)))
        };
        let has_writes = routes.routes.iter().any(|route| !route.is_read());
        let asked = if has_writes {
            started.zip(workspaces).map(ask)
        } else {
            parallel::both(started.zip(workspaces), ask)
        };
        parallel::both(asked, |asked| match asked? {
            Ok((mut capture, instance)) => {
                let fault = instance.check_alive().err().map(Fault::new);
                capture.snapshot.has_strays =
                    instance.start.has_strays(is_first && !routes.routes.is_empty());
                Some((Some(instance), Visit { routes: Some(capture), fault, ..Visit::default() }))
            }
            Err(Failure { fault, logs }) => {
                Some((None, Visit { fault: Some(fault), logs: Some(logs), ..Visit::default() }))
            }
        })
    }

    /// Returns its fault, with the end of its log.
    fn keep(
        &mut self,
        side: Side,
        visit: Visit,
        workspace: &Workspace<'_>,
        round: Option<&Round>,
    ) -> Result<Option<Fault>> {
        let Visit { routes, suspects, mut fault, logs } = visit;
        let mut secrets = routes.as_ref().map_or(&self.run.secrets, |capture| &capture.secrets).clone();
        crate::vault::learn(&secrets);
        if let Some(capture) = &suspects {
            // A reproducer must keep the passwords that were made up for it.
            crate::vault::learn(&capture.secrets.unguessable());
            secrets.extend(&capture.secrets);
        }
        if let Some(logs) = &logs {
            let stem = self.context.log_stem(side, logs);
            fault = fault.map(|it| {
                if workspace.worktree().is_ok() {
                    Fault::new(logs.explain(&it, Some(&stem), &secrets))
                } else {
                    it
                }
            });
            self.context.save_logs(side, logs, &secrets);
        }
        stop::check()?;

        if round.is_none() && !(side == Side::Base && self.is_new()) {
            self.secrets.extend(&secrets);
            self.gaps.extend(
                fault.iter().map(|fault| Gap::new(GapKind::Start, format!("on {}: {fault}", side.name()))),
            );
        }
        if let Some((confirmation, capture)) =
            self.confirmation.as_mut().zip(suspects).filter(|_| fault.is_none())
        {
            confirmation.add(side, capture.snapshot);
        }
        let is_evidence = |snapshot: &Snapshot<'_>| match round {
            None => fault.is_none() || !snapshot.routes.is_empty(),
            Some(_) => fault.is_none() && self.has_open_routes,
        };
        if let Some(snapshot) = routes.map(|capture| capture.snapshot).filter(is_evidence) {
            let most_starts = self.service.rerun.most_starts();
            match &mut self.snapshots[side] {
                Some(first) if first.restarts.len() + 1 < most_starts => {
                    first.restarts.push(Snapshot { commit: None, ..snapshot })
                }
                Some(_) => {}
                none => *none = Some(Snapshot { most_starts: Some(most_starts), ..snapshot }),
            }
        }
        Ok(fault)
    }

    /// Those that had stayed up for exploring.
    pub(super) fn end_first_starts(&mut self) {
        for instance in std::mem::take(&mut self.first_starts).into_iter().flatten() {
            let (side, secrets): (Side, Secrets) = (instance.side, instance.session.secrets().clone());
            self.context.save_logs(side, &instance.stop(None).0, &secrets);
        }
    }

    pub(super) fn routes_for(&self, round: Option<&Round>) -> Result<CaptureConfig> {
        let mut routes = match &self.routes {
            Some(routes) => routes.clone(),
            None if self.is_new() => CaptureConfig::default(),
            None => {
                let mut generated = self.service.with_users(contracts::routes(self.contract.base.as_ref())?);
                if let Some(user) = generated.users.first() {
                    generated.routes.iter_mut().for_each(|route| route.user = Some(user.name.clone()));
                }
                self.run.with_added_routes(self.service, generated)
            }
        };
        self.keep_wanted(&mut routes);
        if let Some(round) = round {
            self.narrow(&mut routes, round);
        }
        Ok(routes)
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
            route.render.take_if(|_| !self.has_open_routes);
            if route.is_read() && route.render.is_none() && round.repeated.contains(&index) {
                route.repeat = route.repeat.or(NonZeroU32::new(MANY_SAMPLES));
            }
        }
    }
}

impl Visit {
    fn unasked(start: Result<Start<'_>>, mut logs: Logs, fault: Fault) -> Self {
        let fault = start.and_then(|start| start.stop(None, &mut logs)).err().map_or(fault, Fault::new);
        Self { fault: Some(fault), logs: Some(logs), ..Self::default() }
    }

    fn ended(
        self,
        instance: Option<Instance<'_>>,
        collector: Option<(&mut super::CoverageCollector<'_>, &Workspace<'_>)>,
    ) -> Self {
        match instance.map(|instance| instance.stop(collector)) {
            None => self,
            Some((logs, Ok(()))) => Self { logs: Some(logs), ..self },
            // What it answered without its database says nothing of the change.
            Some((logs, Err(fault))) => {
                let routes = self.routes.map(|it| Capture { snapshot: Snapshot::default(), ..it });
                Self { routes, suspects: self.suspects, fault: Some(fault.into()), logs: Some(logs) }
            }
        }
    }
}
