//! Starts a service and sends it requests, as core's exploring asks.

use samediff_core::experiment::Preparation;
use samediff_core::experiment::explore::{Lab, Purpose};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::plan::explore::{Answer, Values};
use samediff_core::plan::{Route, Standalone};
use samediff_core::sides::{Side, Sides};

use super::Run;
use super::coverage::{self, Meter};
use super::rounds::Stages;
use super::secrets::masked_log;
use super::server::Server;
use super::stage::with_end_of_log;
use super::standalone::standalone;
use crate::config::differential::Service;
use crate::config::routes::CaptureConfig;
use crate::reporting;
use crate::run::capture::{Session, Settings};

/// The service's part of a run.
pub struct Subject<'l> {
    pub run: &'l Run<'l>,
    pub service: &'l Service,
    pub id: &'l str,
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
    server: Server,
    session: Session<'l>,
    log: Vec<u8>,
    is_measured: bool,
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
        let (side, name) = (side.name(), &self.subject.service.name);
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

    fn launch(
        &mut self,
        side: Side,
        preparation: Preparation,
        is_measured: bool,
    ) -> Result<Running<'l>, String> {
        let Subject { run, service, id, routes, settings } = self.subject;
        let (stage, mut log) =
            (self.stages.fresh(side, preparation).map_err(|error| format!("{error:#}"))?, Vec::new());
        self.starts[side] += 1;
        self.meter.iter().filter(|_| is_measured).for_each(|meter| meter.clear(stage));
        let fault = match Server::start(&run.project.config, service, id, stage, &mut log) {
            Err(fault) => fault,
            Ok(server) => {
                match Session::ready_for_steps(routes, &server.url, run.secrets.clone(), settings) {
                    Ok(session) => {
                        return Ok(Running { side, server, session, log, is_measured, has_crashed: false });
                    }
                    Err(fault) => {
                        log.extend(server.stop());
                        fault
                    }
                }
            }
        };
        self.stages.clear(side);
        let fault = masked_log(format!("on {}: {fault}", side.name()).as_bytes(), &run.secrets);
        Err(with_end_of_log(&fault, &masked_log(&log, &run.secrets)))
    }
}

impl Lab for ServiceLab<'_, '_, '_, '_> {
    fn start(&mut self, side: Side, preparation: Preparation, purpose: Purpose<'_>) -> Result<(), String> {
        self.tell(side, purpose);
        let is_measured = side == Side::Head && !matches!(purpose, Purpose::Reproduce(_));
        // One start can fail by bad luck, such as a port that was taken.
        let running = self.launch(side, preparation, is_measured);
        self.running = Some(running.or_else(|_| self.launch(side, Preparation::Restore, is_measured))?);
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
        running.has_crashed = !running.server.is_up();
        !running.has_crashed
    }

    fn stop(&mut self) -> Result<Snapshot<'static>, String> {
        let Running { side, server, session, mut log, is_measured, has_crashed } =
            self.running.take().ok_or("it was not started")?;
        let (run, stage, capture) = (self.subject.run, self.stages.stage(side), session.finish());
        log.extend(coverage::stop(server, self.meter.as_deref_mut().filter(|_| is_measured), stage));
        let snapshot =
            stage.place(Snapshot { commit: Some(run.refs.commits()[side].to_owned()), ..capture.snapshot });
        self.stages.clear(side);

        if has_crashed {
            let file = format!("{}/{}/{}.crash.log", run.artifacts.folder, self.subject.id, side.name());
            run.artifacts
                .write(&file, masked_log(&log, &capture.secrets))
                .map_err(|error| format!("{error:#}"))?;
        }
        Ok(snapshot)
    }

    fn standalone(&self, routes: &[Route]) -> Standalone {
        standalone(routes, self.subject.routes, &self.subject.run.secrets.masker())
    }
}
