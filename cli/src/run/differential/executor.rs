//! Starts a service's sides and sends them requests, as core's exploring asks.

use std::time::Duration;

use samediff_core::experiment::Preparation;
use samediff_core::explore::{Answer, Executor, Request, Settings};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::plan::{Route, Standalone, StepId};
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::coverage::Meter;
use super::progress;
use super::secrets::masked_log;
use super::stage::Stage;
use super::stages::Stages;
use super::standalone::standalone;
use crate::config::routes::CaptureConfig;
use crate::instance::{Failure, Instance, Logs, ServiceContext, Start};
use crate::process::stop;
use crate::{parallel, vault};

pub struct LiveExecutor<'l, 'r, 's, 't> {
    pub context: &'r ServiceContext<'r>,
    /// The typed routes and the users.
    pub routes: &'r CaptureConfig,
    pub settings: &'l Settings,
    pub stages: &'l mut Stages<'t, 's>,
    pub meter: Option<&'l mut Meter<'r>>,
    pub live: Sides<Option<Instance<'r>>>,
    /// What failed around an instance that has ended.
    pub gaps: Vec<Gap>,
}

impl<'r> LiveExecutor<'_, 'r, '_, '_> {
    /// `lingers` gives the last request time to show its late calls.
    pub fn stop(&mut self, sides: Sides<bool>, lingers: bool) {
        let instances = Sides::BOTH.map(|side| self.live[side].take_if(|_| sides[side]));
        let (context, meters) = (self.context, Sides::new(None, self.meter.as_deref_mut()));
        let stages = Sides::BOTH.map(|side| self.stages.stage(side));
        let stopped = parallel::both(instances.zip(meters).zip(stages), |((instance, meter), stage)| {
            instance.map_or(Ok(()), |instance| end(context, instance, meter, stage, lingers))
        });
        self.gaps.extend(stopped.into_iter().filter_map(Result::err).filter(|_| !stop::is_requested()));
        for side in Sides::BOTH.into_iter().filter(|side| sides[*side]) {
            self.stages.clear(side, self.live[side.other()].is_some());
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

    fn launch(&mut self, sides: Sides<bool>) -> Result<(), Gap> {
        self.stages.refresh(sides, Preparation::Restore).map_err(|error| gap(format!("{error:#}")))?;
        let stages = Sides::BOTH.map(|side| sides[side].then(|| self.stages.stage(side)));
        if let Some((meter, stage)) = self.meter.as_ref().zip(stages.head) {
            meter.clear(stage);
        }
        let (context, routes) = (self.context, self.routes);
        let launched =
            parallel::both(stages, |stage| stage.map(|stage| ready_instance(context, routes, stage)));

        let mut outcome = Ok(());
        for (side, launched) in Sides::BOTH.zip(launched) {
            match launched {
                Some(Ok(instance)) => self.live[side] = Some(instance),
                Some(Err(Failure { fault, logs })) => {
                    outcome =
                        Err(gap(logs.explain(&format!("on {}: {fault}", side.name()), &context.run.secrets)));
                }
                None => {}
            }
        }
        outcome
    }
}

impl Executor for LiveExecutor<'_, '_, '_, '_> {
    fn takes_turns(&self) -> bool {
        self.context.takes_turns() || self.stages.take_turns()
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
    stage: &Stage<'_>,
) -> Result<Instance<'r>, Failure> {
    let mut logs = Logs::default();
    let start = match Start::new(context, stage, &mut logs) {
        Ok(start) => start,
        Err(fault) => return Err(Failure { fault, logs }),
    };
    context.ask_for_contract(&start);
    let mut instance = Instance::new(context, start, logs, routes, stage)?;
    instance.ask_routes();
    match instance.session.log_users_in() {
        Ok(()) => Ok(instance),
        Err(fault) => {
            let (logs, stopped) = instance.stop(None);
            Err(Failure { fault: stopped.err().unwrap_or(fault), logs })
        }
    }
}

fn end(
    context: &ServiceContext<'_>,
    mut instance: Instance<'_>,
    meter: Option<&mut Meter<'_>>,
    stage: &Stage<'_>,
    lingers: bool,
) -> Result<(), Gap> {
    let (side, has_crashed) = (instance.side, instance.start.server.exit_code().is_some());
    instance.start.has_strays(lingers);
    instance.session.learn_from_steps();
    let secrets = instance.session.secrets().clone();
    // A reproducer must keep the passwords that were made up for it.
    vault::learn(&secrets.unguessable());

    let (logs, stopped) = instance.stop(meter.zip(Some(stage)));
    context.save_logs(side, &logs, &secrets);
    if has_crashed {
        context
            .run
            .artifacts
            .add(format!("{}/{}.crash.log", context.folder(), side.name()), masked_log(&logs.own, &secrets));
    }
    stopped.map_err(|fault| gap(logs.explain(&format!("on {}: {fault}", side.name()), &secrets)))
}
