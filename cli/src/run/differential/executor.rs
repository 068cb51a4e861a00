//! Starts a service's sides and sends them requests, as core's exploring asks.

use std::sync::Arc;
use std::time::Duration;

use samediff_core::experiment::Preparation;
use samediff_core::explore::{Answer, Executor, Request, Settings, StartTrace};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::observation::source::DeclaredRoute;
use samediff_core::observation::trace::Mark;
use samediff_core::plan::{Route, Standalone, StepId};
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::coverage::CoverageCollector;
use super::progress;
use super::secrets::masked_log;
use super::standalone::standalone;
use super::tracer::Tracer;
use super::workspace::Workspace;
use super::workspaces::Workspaces;
use crate::config::capture::CaptureConfig;
use crate::instance::{Failure, Instance, Logs, ServiceContext, Start, TraceReader};
use crate::process::stop;
use crate::{parallel, vault};

pub struct LiveExecutor<'l, 'r, 's, 't> {
    pub context: &'r ServiceContext<'r>,
    /// The typed routes and the users.
    pub routes: &'r CaptureConfig,
    pub settings: &'l Settings,
    pub workspaces: &'l mut Workspaces<'t, 's>,
    pub collector: Option<&'l mut CoverageCollector<'r>>,
    /// `None` with `trace: false`.
    pub tracer: Option<Tracer<'r>>,
    pub live: Sides<Option<Instance<'r>>>,
    /// What failed around an instance that has ended.
    pub gaps: Vec<Gap>,
}

impl<'r> LiveExecutor<'_, 'r, '_, '_> {
    /// `lingers` gives the last request time to show its late calls.
    pub fn stop(&mut self, sides: Sides<bool>, lingers: bool) {
        let instances = Sides::BOTH.map(|side| self.live[side].take_if(|_| sides[side]));
        let (context, collectors) = (self.context, Sides::new(None, self.collector.as_deref_mut()));
        let workspaces = Sides::BOTH.map(|side| self.workspaces.workspace(side));
        let stopped = parallel::both(
            instances.zip(collectors).zip(workspaces),
            |((instance, collector), workspace)| {
                instance.map_or(Ok(()), |instance| end(context, instance, collector, workspace, lingers))
            },
        );
        self.gaps.extend(stopped.into_iter().filter_map(Result::err).filter(|_| !stop::is_requested()));
        for side in Sides::BOTH.into_iter().filter(|side| sides[*side]) {
            self.workspaces.clear(side, self.live[side.other()].is_some());
        }
    }

    /// For the first starts, which had only been asked the routes.
    pub fn log_users_in(&mut self) -> Result<(), Gap> {
        let logins = parallel::both(self.live.as_mut(), |instance| {
            let Some(instance) = instance else { return Ok(()) };
            instance
                .session
                .log_users_in()
                .map_err(|fault| gap(format!("on {}: {fault}", instance.side.name())))
        });
        logins.both_ok().map(drop)
    }

    /// A marked side that does not report is built again. If that does not help, neither side is marked.
    fn launch(&mut self, sides: Sides<bool>) -> Result<(), Gap> {
        let mut due = sides;
        loop {
            let failures = self.launch_once(due)?;
            let mut again = Sides::twice(false);
            if let Some(tracer) = self.tracer.as_mut().filter(|it| it.is_on() && !stop::is_requested()) {
                for side in Sides::BOTH.into_iter().filter(|side| due[*side]) {
                    let traces = self.live[side].iter().flat_map(|it| &it.start_trace);
                    let traces = traces.flat_map(|it| it.routes.iter().chain([&it.start_up, &it.logins]));
                    let fault = failures[side].as_ref().map(|it| format!("on {}: {}", side.name(), it.fault));
                    let start = fault.as_deref().map_or_else(|| Ok(traces.collect()), Err);
                    again[side] = tracer.review(self.workspaces.workspace(side), start);
                }
                again = if tracer.is_on() { again } else { sides };
            }

            if again.any(|it| *it) {
                due = Sides::BOTH.map(|side| again[side] || failures[side].is_some());
                self.stop(due, false);
                continue;
            }
            let failure = Sides::BOTH.zip(failures).into_iter().find_map(|(side, it)| Some((side, it?)));
            return failure.map_or(Ok(()), |(side, Failure { fault, logs })| {
                Err(gap(logs.explain(
                    &format!("on {}: {fault}", side.name()),
                    None,
                    &self.context.run.secrets,
                )))
            });
        }
    }

    fn launch_once(&mut self, sides: Sides<bool>) -> Result<Sides<Option<Failure>>, Gap> {
        self.workspaces.refresh(sides, Preparation::Restore).map_err(|error| gap(format!("{error:#}")))?;
        if let Some(collector) = self.collector.as_ref().filter(|_| sides.head) {
            collector.clear(self.workspaces.workspace(Side::Head));
        }
        let (context, routes, tracer) =
            (self.context, self.routes, self.tracer.as_ref().filter(|it| it.is_on()));
        let launch = |workspace: &mut Workspace<'_>| {
            let reader = tracer.map(|tracer| tracer.mark(workspace)).transpose();
            let reader = reader.map_err(|fault| Failure { fault: fault.into(), logs: Logs::default() })?;
            ready_instance(context, routes, workspace, reader)
        };
        let launched =
            parallel::both(self.workspaces.workspaces.as_mut().zip(sides), |(workspace, is_due)| {
                is_due.then(|| launch(workspace))
            });
        Ok(Sides::BOTH
            .zip(launched)
            .map(|(side, it)| it?.map(|instance| self.live[side] = Some(instance)).err()))
    }
}

impl Executor for LiveExecutor<'_, '_, '_, '_> {
    fn takes_turns(&self) -> bool {
        self.context.takes_turns() || self.workspaces.take_turns()
    }

    fn is_running(&self, side: Side) -> bool {
        self.live[side].is_some()
    }

    fn origin(&self, side: Side) -> String {
        self.live[side].as_ref().map(|instance| instance.start.site.url.clone()).unwrap_or_default()
    }

    fn start(&mut self, sides: Sides<bool>) -> Result<(), Gap> {
        self.stop(if self.takes_turns() { Sides::twice(true) } else { sides }, false);
        // One start can fail by bad luck, such as a port that was taken.
        self.launch(sides).or_else(|gap| {
            let failed = Sides::BOTH.map(|side| sides[side] && self.live[side].is_none());
            self.stop(failed, false);
            if stop::is_requested() { Err(gap) } else { self.launch(failed) }
        })
    }

    fn send(&mut self, batch: Sides<&[Request]>) -> Result<Sides<Vec<Answer>>, Gap> {
        let forbids = |route: &Route, values: &_| self.settings.forbids(route, values);
        let work = |(instance, requests): (&mut Option<Instance<'_>>, &[Request])| match instance {
            Some(instance) => instance.send(requests, &forbids),
            None => vec![Answer::default(); requests.len()],
        };
        let sides = self.live.as_mut().zip(batch);
        let answers = if batch.any(|requests| requests.is_empty()) {
            sides.map(work)
        } else {
            parallel::both(sides, work)
        };
        stop::reason().map_or(Ok(answers), |reason| Err(gap(reason)))
    }

    fn record(&mut self, steps: Sides<&[StepId]>) -> Sides<Snapshot<'static>> {
        let work = |(instance, steps): (&mut Option<Instance<'_>>, &[StepId])| match instance {
            Some(instance) if !steps.is_empty() => {
                let snapshot = instance.session.record_steps(steps);
                instance.place(snapshot)
            }
            _ => Snapshot::default(),
        };
        let sides = self.live.as_mut().zip(steps);
        if steps.all(|steps| steps.len() > 1) { parallel::both(sides, work) } else { sides.map(work) }
    }

    fn log_in(&mut self, side: Side, user: &str) -> bool {
        self.live[side].as_mut().is_some_and(|instance| instance.session.log_in_again(user))
    }

    fn is_up(&mut self, side: Side) -> bool {
        self.live[side].as_ref().is_some_and(|instance| instance.start.server.is_up())
    }

    fn wait(&mut self, time: Duration) {
        stop::sleep(time);
    }

    fn has_time_left(&self) -> bool {
        self.context.run.schedule.has_time_left(&self.context.service.name, self.takes_turns())
    }

    fn has_missed_effects(&mut self) -> bool {
        parallel::both(self.live.as_mut(), |it| it.as_ref().map(|instance| instance.start.has_strays(true)));
        self.context.take_missed_effects()
    }

    fn marks(&self) -> Option<Sides<Arc<[Mark]>>> {
        self.tracer.as_ref()?.marks()
    }

    fn take_start_trace(&mut self, side: Side) -> Option<StartTrace> {
        self.live[side].as_mut()?.start_trace.take()
    }

    fn computed_routes(&self, side: Side) -> Vec<(usize, DeclaredRoute)> {
        self.tracer.as_ref().map(|tracer| tracer.computed_routes(side).to_vec()).unwrap_or_default()
    }

    fn tell_suspect(&mut self, place: &str) {
        progress::tell_suspect(&self.context.service.name, place);
    }

    fn standalone(&self, routes: &[Route]) -> Standalone {
        standalone(routes, self.routes, &self.context.run.secrets.masker())
    }
}

fn gap(reason: String) -> Gap {
    stop::reason()
        .map_or_else(|| Gap::new(GapKind::Start, reason), |reason| Gap::new(GapKind::Stopped, reason))
}

/// In the state that the typed routes leave, with every user logged in.
fn ready_instance<'r>(
    context: &'r ServiceContext<'r>,
    routes: &'r CaptureConfig,
    workspace: &Workspace<'_>,
    reader: Option<TraceReader>,
) -> Result<Instance<'r>, Failure> {
    let mut logs = Logs::default();
    let start = match Start::new(context, workspace, &mut logs) {
        Ok(start) => start,
        Err(fault) => return Err(Failure { fault: fault.into(), logs }),
    };
    context.ask_for_contract(&start);
    let mut instance = Instance::new(context, start, logs, routes, workspace)?;
    match instance.prepare(reader) {
        Ok(()) => Ok(instance),
        Err(fault) => {
            let (logs, stopped) = instance.stop(None);
            Err(Failure { fault: stopped.err().unwrap_or(fault).into(), logs })
        }
    }
}

fn end(
    context: &ServiceContext<'_>,
    mut instance: Instance<'_>,
    collector: Option<&mut CoverageCollector<'_>>,
    workspace: &Workspace<'_>,
    lingers: bool,
) -> Result<(), Gap> {
    let (side, has_crashed) = (instance.side, instance.start.server.exit_code().is_some());
    instance.start.has_strays(lingers);
    instance.session.learn_from_steps();
    let secrets = instance.session.secrets().clone();
    // A reproducer must keep the passwords that were made up for it.
    vault::learn(&secrets.unguessable());

    // Marks move the lines that a `coverage` recipe counts.
    let (logs, stopped) =
        instance.stop(collector.zip(Some(workspace).filter(|it| it.trace_variable().is_none())));
    context.save_logs(side, &logs, &secrets);
    if has_crashed {
        context
            .run
            .artifacts
            .add(format!("{}/{}.crash.log", context.folder(), side.name()), masked_log(&logs.own, &secrets));
    }
    let stem = context.log_stem(side, &logs);
    stopped.map_err(|fault| gap(logs.explain(&format!("on {}: {fault}", side.name()), Some(&stem), &secrets)))
}
