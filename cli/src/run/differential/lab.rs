//! Starts a service and sends it requests, as core's exploring asks.

use samediff_core::experiment::Preparation;
use samediff_core::experiment::explore::{Lab, Purpose};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::plan::explore::{Answer, Values};
use samediff_core::plan::{Route, Standalone};
use samediff_core::sides::{Side, Sides};

use super::coverage::Meter;
use super::rounds::{Stages, go_on};
use super::secrets::masked_log;
use super::standalone::standalone;
use super::start::{Logs, Start, Surroundings};
use crate::config::routes::CaptureConfig;
use crate::reporting;
use crate::run::capture::{Session, Settings};

/// The service's part of a run.
pub struct Subject<'l> {
    pub surroundings: &'l Surroundings<'l>,
    /// Its typed routes and its users.
    pub routes: &'l CaptureConfig,
    pub settings: &'l Settings,
}

pub struct ServiceLab<'l, 'm, 's, 't> {
    subject: Subject<'l>,
    stages: &'l mut Stages<'t, 's>,
    meter: Option<&'l mut Meter<'m>>,
    running: Option<Running<'l>>,
    last_told: String,
    pub starts: Sides<usize>,
}

struct Running<'l> {
    side: Side,
    start: Start<'l>,
    session: Session<'l>,
    logs: Logs,
    /// It is for a whole walk, and not for a few steps.
    is_long: bool,
    has_crashed: bool,
}

impl<'l, 'm, 's, 't> ServiceLab<'l, 'm, 's, 't> {
    pub fn new(
        subject: Subject<'l>,
        stages: &'l mut Stages<'t, 's>,
        meter: Option<&'l mut Meter<'m>>,
    ) -> Self {
        Self { subject, stages, meter, running: None, last_told: String::new(), starts: Sides::default() }
    }

    fn tell(&mut self, side: Side, purpose: Purpose<'_>) {
        let (side, name) = (side.name(), &self.subject.surroundings.service.name);
        let line = match purpose {
            Purpose::Walk(requests) => {
                format!("{side}: service {name}, exploring with up to {requests} requests")
            }
            Purpose::Replay(requests) => {
                format!("{side}: service {name}, sending the same {requests} requests")
            }
            Purpose::Reproduce(what) => format!("service {name}: reproducing {what}"),
        };
        if line != self.last_told {
            reporting::tell(&line);
            self.last_told = line;
        }
    }

    fn launch(&mut self, side: Side, preparation: Preparation, is_long: bool) -> Result<Running<'l>, String> {
        let Subject { surroundings, routes, settings } = self.subject;
        let (stage, mut logs) =
            (self.stages.fresh(side, preparation).map_err(|error| format!("{error:#}"))?, Logs::default());
        self.starts[side] += 1;
        self.meter.iter().filter(|_| is_long && side == Side::Head).for_each(|meter| meter.clear(stage));
        let secrets = &surroundings.run.secrets;
        let fault = match Start::new(surroundings, stage, &mut logs) {
            Err(fault) => fault,
            Ok(start) => match Session::ready_for_steps(routes, &start.site, secrets.clone(), settings) {
                Ok(session) => {
                    return Ok(Running { side, start, session, logs, is_long, has_crashed: false });
                }
                Err(fault) => start.stop(None, stage, &mut logs).err().unwrap_or(fault),
            },
        };
        self.stages.clear(side);
        Err(logs.explain(&format!("on {}: {fault}", side.name()), secrets))
    }
}

impl Lab for ServiceLab<'_, '_, '_, '_> {
    fn start(&mut self, side: Side, preparation: Preparation, purpose: Purpose<'_>) -> Result<(), String> {
        self.tell(side, purpose);
        let is_long = !matches!(purpose, Purpose::Reproduce(_));
        // One start can fail by bad luck, such as a port that was taken.
        let running = self.launch(side, preparation, is_long);
        self.running = Some(running.or_else(|_| self.launch(side, Preparation::Restore, is_long))?);
        Ok(())
    }

    fn send(&mut self, route: &Route, values: &Values) -> Answer {
        self.running.as_mut().map(|running| running.session.step(route, values)).unwrap_or_default()
    }

    fn peek(&mut self, route: &Route) -> Option<u16> {
        self.running.as_mut()?.session.peek(route)
    }

    fn is_up(&mut self) -> bool {
        let Some(running) = &mut self.running else { return false };
        running.has_crashed = !running.start.server.is_up();
        !running.has_crashed
    }

    fn stop(&mut self) -> Result<Snapshot<'static>, String> {
        let Running { side, start, session, mut logs, is_long, has_crashed } =
            self.running.take().ok_or("it was not started")?;
        let Surroundings { run, id, service, .. } = self.subject.surroundings;
        let (has_strays, stage, capture) =
            (start.has_strays(is_long), self.stages.stage(side), session.finish());
        // A reproducer must keep the passwords that were made up for it.
        crate::vault::learn(&capture.secrets.unguessable());
        let stopped =
            start.stop(self.meter.as_deref_mut().filter(|_| is_long && side == Side::Head), stage, &mut logs);
        let snapshot = stage.place(
            &service.name,
            Snapshot { commit: Some(run.refs.commits()[side].to_owned()), has_strays, ..capture.snapshot },
        );
        self.stages.clear(side);
        go_on().map_err(|error| error.to_string())?;
        stopped.map_err(|fault| logs.explain(&format!("on {}: {fault}", side.name()), &capture.secrets))?;

        if has_crashed {
            let file = format!("{}/{id}/{}.crash.log", run.artifacts.folder, side.name());
            run.artifacts.add(file, masked_log(&logs.own, &capture.secrets));
        }
        Ok(snapshot)
    }

    fn standalone(&self, routes: &[Route]) -> Standalone {
        standalone(routes, self.subject.routes, &self.subject.surroundings.run.secrets.masker())
    }
}
