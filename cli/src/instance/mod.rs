//! One running copy of a side of a service, with all that it has been asked.
//!
//! A `start` owns the ports, the companions, the processes, a proxy for each `upstream`, and the `watch` that says which
//! `calls` and rows belong to which request. The `context` holds what lasts from start to start: the recordings, the
//! `settle_delay` that was learned, and whether `sharing` makes the sides take turns.

mod calls;
mod context;
mod logs;
mod pool;
mod port;
mod server;
mod settle_delay;
mod shared;
mod sharing;
mod start;
mod trace;
mod upstream;
mod variables;
mod watch;

pub use context::{ServedContract, ServiceContext};
pub use logs::Logs;
pub use pool::{Pool, Started};
#[cfg(test)]
pub use port::Port;
pub use server::Server;
pub use start::Start;
pub use trace::TraceReader;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use samediff_core::explore::{Answer, Request, StartTrace};
use samediff_core::observation::snapshot::Snapshot;
use samediff_core::observation::trace::Trace;
use samediff_core::sides::Side;

use crate::config::capture::CaptureConfig;
use crate::kept_error::KeptError;
use crate::parallel::lock;
use crate::process::stop;
use crate::run::capture::{Capture, Guard, Session};
use crate::run::differential::coverage::CoverageCollector;
use crate::run::differential::workspace::Workspace;

pub struct Instance<'i> {
    pub side: Side,
    pub start: Start<'i>,
    pub session: Session<'i>,
    pub logs: Logs,
    /// What each of its snapshots says of where and when it ran.
    origin: Snapshot<'static>,
    has_lost_a_reply: bool,
    /// Only a marked copy has one.
    reader: Option<TraceReader>,
    /// What it ran before exploring got it.
    pub start_trace: Option<StartTrace>,
    /// The least time between two steps, and when the next may be sent.
    pace: Option<(Duration, Instant)>,
}

/// Why a start did not come to its end, with what it printed.
pub struct Failure {
    pub fault: KeptError,
    pub logs: Logs,
}

impl<'i> Instance<'i> {
    /// Nothing has been asked of it yet.
    pub fn new(
        context: &'i ServiceContext<'i>,
        start: Start<'i>,
        mut logs: Logs,
        routes: &'i CaptureConfig,
        workspace: &Workspace<'_>,
    ) -> Result<Self, Failure> {
        match Session::open(routes, &start.site, context.run.secrets.clone(), &context.settings) {
            Ok(session) => {
                let commit = Some(context.run.refs.commits()[workspace.side].to_owned());
                let proxy_ports = start.proxy_ports().to_vec();
                let origin = workspace
                    .place(&context.service.name, Snapshot { commit, proxy_ports, ..Snapshot::default() });
                let pace =
                    context.service.explore.as_ref().and_then(|it| Some((it.pause()?, Instant::now())));
                let (side, has_lost_a_reply, reader, start_trace) = (workspace.side, false, None, None);
                Ok(Self { side, start, session, logs, origin, has_lost_a_reply, reader, start_trace, pace })
            }
            Err(error) => {
                let fault = start.stop(None, &mut logs).err().unwrap_or(error);
                Err(Failure { fault: KeptError::new(fault), logs })
            }
        }
    }

    /// Asks the routes for the state that they leave, and logs every user in. `reader` is that of a marked copy.
    pub fn prepare(&mut self, reader: Option<TraceReader>) -> Result<()> {
        let Some(mut reader) = reader else {
            self.ask_routes();
            return self.session.log_users_in();
        };
        let start_up = reader.take();
        let traced = Mutex::new((&mut reader, Vec::new()));
        self.ask_routes_with(&|| {
            let (reader, routes) = &mut *lock(&traced);
            routes.push(reader.take());
        });
        let routes = std::mem::take(&mut lock(&traced).1);
        self.session.log_users_in()?;
        self.start_trace = Some(StartTrace { start_up, routes, logins: reader.take() });
        self.reader = Some(reader);
        Ok(())
    }

    pub fn ask_routes(&mut self) -> Capture {
        self.ask_routes_with(&|| {})
    }

    fn ask_routes_with(&mut self, after_each: &(dyn Fn() + Sync)) -> Capture {
        self.session.ask_routes(after_each);
        let capture = self.session.capture();
        let replies = capture.snapshot.routes.iter().flat_map(|route| route.samples.iter().chain([route]));
        self.has_lost_a_reply = { replies }.any(|it| it.error.is_some() && !it.unsent);
        self.placed(capture, false)
    }

    /// The answers end with the first that interrupts, or once the run is to stop.
    pub fn send(&mut self, requests: &[Request], forbids: Guard<'_>) -> Vec<Answer> {
        let mut answers: Vec<Answer> = Vec::new();
        for request in requests {
            if answers.last().is_some_and(Answer::interrupts) || stop::is_requested() {
                break;
            }
            if let Some((pause, next)) = &mut self.pace {
                stop::sleep(next.saturating_duration_since(Instant::now()));
                *next = Instant::now() + *pause;
            }
            let late = self.reader.as_mut().map(|it| it.take().ids().collect());
            let answer = self.session.step(request, forbids);
            let trace =
                self.reader.as_mut().zip(late).map(|(it, late)| Arc::new(Trace { late, ..it.take() }));
            answers.push(Answer { trace, ..answer });
        }
        answers
    }

    /// Sends the steps that may show suspects. It ends with one that brings the service down.
    pub fn ask_steps(&mut self, mut requests: &[Request], forbids: Guard<'_>) -> Capture {
        while !requests.is_empty() && !stop::is_requested() {
            let answers = self.send(requests, forbids);
            requests = &requests[answers.len()..];
            if answers.last().is_some_and(|it| it.ending.is_lost()) && !self.start.server.is_up() {
                break;
            }
        }
        let capture = self.session.capture_steps();
        self.placed(capture, self.start.has_strays(false))
    }

    pub fn check_alive(&self) -> Result<()> {
        self.start.server.check_alive(self.has_lost_a_reply)
    }

    /// Adds where and when it ran.
    pub fn place(&self, snapshot: Snapshot<'static>) -> Snapshot<'static> {
        let Snapshot { commit, service, side, folders, proxy_ports, fresh_setups, prepared_at, .. } =
            &self.origin;
        Snapshot {
            commit: commit.clone(),
            service: service.clone(),
            side: *side,
            folders: folders.clone(),
            proxy_ports: proxy_ports.clone(),
            fresh_setups: *fresh_setups,
            prepared_at: *prepared_at,
            ..snapshot
        }
    }

    /// The error says what around it has failed, which makes all that it answered worthless.
    pub fn stop(
        mut self,
        collector: Option<(&mut CoverageCollector<'_>, &Workspace<'_>)>,
    ) -> (Logs, Result<()>) {
        let stopped = self.start.stop(collector, &mut self.logs);
        (self.logs, stopped)
    }

    fn placed(&self, capture: Capture, has_strays: bool) -> Capture {
        Capture { snapshot: self.place(Snapshot { has_strays, ..capture.snapshot }), ..capture }
    }
}
