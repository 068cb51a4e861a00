//! All that exploring asks of the outside world: one live instance of each side, and batches of requests for them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::document::Json;
use crate::evidence::Gap;
use crate::observation::snapshot::{Headers, Snapshot};
use crate::observation::source::DeclaredRoute;
use crate::observation::trace::{Mark, Trace};
use crate::plan::{Mail, Route, Standalone, StepId};
use crate::sides::{Side, Sides};

pub const TOO_MANY_REQUESTS: u16 = 429;

/// By the name of a variable.
pub type Values = BTreeMap<String, Json>;

pub trait Executor {
    /// The sides may share state, so starting one ends the other.
    fn takes_turns(&self) -> bool;

    fn is_running(&self, side: Side) -> bool;

    /// Such as `http://127.0.0.1:8000`, of a side that is running.
    fn origin(&self, side: Side) -> String;

    /// Starts these sides afresh, asks the config's routes, and logs the users in.
    fn start(&mut self, sides: Sides<bool>) -> Result<(), Gap>;

    /// Sends each side its requests in order, and both sides at once. A side's answers end with the first that
    /// [`Answer::interrupts`]. The error says why nothing more can be sent, such as the time limit.
    fn send(&mut self, batch: Sides<&[Request]>) -> Result<Sides<Vec<Answer>>, Gap>;

    /// What each running instance answered to these requests, with one entry for each.
    fn record(&mut self, steps: Sides<&[StepId]>) -> Sides<Snapshot<'static>>;

    /// Logs a user in again. Returns whether it has a login, and that worked.
    fn log_in(&mut self, side: Side, user: &str) -> bool;

    /// After a reply was lost.
    fn is_up(&mut self, side: Side) -> bool;

    fn wait(&mut self, time: Duration);

    /// False once a time limit leaves only what it takes to confirm the suspects. Requests can still be sent.
    fn has_time_left(&self) -> bool;

    /// Waits for late calls and rows. Returns whether any was missed since it was last asked, and would not be again.
    fn has_missed_effects(&mut self) -> bool {
        false
    }

    /// Those of both sides, unless they are not traced. There are none if the change has no line to aim at.
    fn marks(&self) -> Option<Sides<Arc<[Mark]>>>;

    /// What a side's latest start ran before it was sent a batch. It is given once.
    fn take_start_trace(&mut self, side: Side) -> Option<StartTrace>;

    /// The routes whose computed paths a marked start of the side has reported, each with its file.
    fn computed_routes(&self, side: Side) -> Vec<(usize, DeclaredRoute)>;

    /// Tells of a difference that is not confirmed yet.
    fn tell_suspect(&mut self, place: &str);

    /// All that someone needs who sends these routes by hand, with variables in place of secrets.
    fn standalone(&self, routes: &[Route]) -> Standalone;
}

#[derive(Debug, Clone, Default)]
pub struct StartTrace {
    pub start_up: Trace,
    /// One for each of the config's routes.
    pub routes: Vec<Trace>,
    pub logins: Trace,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// It replaces an earlier request with this id. Without one, its reply is not kept.
    pub id: Option<StepId>,
    pub route: Route,
    /// The variables that the side takes from its own earlier replies.
    pub bindings: Vec<Binding>,
    /// The variables that are given.
    pub values: Values,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Binding {
    pub variable: String,
    pub step: StepId,
    /// As a route's `extract` spells it.
    pub extraction: String,
}

impl Request {
    /// For routes that extract what the later ones need. Their ids count from `first`.
    pub fn chain(routes: &[Route], first: usize) -> Vec<Self> {
        let mut known = BTreeMap::<&str, Binding>::new();
        let mut requests = Vec::new();
        for (route, step) in routes.iter().zip((first..).map(StepId)) {
            let bindings = route.variables().filter_map(|name| known.get(name).cloned()).collect();
            let own = Route { extract: BTreeMap::new(), ..route.clone() };
            requests.push(Self { id: Some(step), route: own, bindings, values: Values::new() });
            for (name, extraction) in &route.extract {
                known.insert(name, Binding { variable: name.clone(), step, extraction: extraction.clone() });
            }
        }
        requests
    }
}

/// What came of one request.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    pub ending: Ending,
    pub headers: Headers,
    pub body: String,
    /// A hash of what else is compared: the calls, the rows, and a body that is no text.
    pub rest: u64,
    /// What the service sent for it.
    pub mails: Vec<Mail>,
    /// What its variables stood for.
    pub values: Values,
    /// What a marked copy ran for it.
    pub trace: Option<Arc<Trace>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ending {
    Status(u16),
    /// GraphQL gave `errors` and no data, under this status of a success.
    Errors(u16),
    /// A value that it needs was not there, or its path is excluded.
    #[default]
    Unsent,
    TimedOut,
    /// The connection ended with no reply.
    Closed,
    /// Nothing listened, so the request itself did no harm.
    Refused,
}

impl Ending {
    pub fn status(self) -> Option<u16> {
        if let Self::Status(status) | Self::Errors(status) = self { Some(status) } else { None }
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::Status(..400))
    }

    pub fn is_lost(self) -> bool {
        matches!(self, Self::TimedOut | Self::Closed | Self::Refused)
    }

    pub fn is_failure(self) -> bool {
        self.is_lost() || matches!(self, Self::Status(500..))
    }
}

impl Answer {
    /// Whether the next request would likely go the same way, unless something is done first.
    pub fn interrupts(&self) -> bool {
        self.ending.is_lost() || self.ending == Ending::Status(TOO_MANY_REQUESTS)
    }

    /// For a refusal by GraphQL, the status that says the same.
    pub fn meant_status(&self) -> Option<u16> {
        match self.ending {
            Ending::Errors(_) => crate::document::graphql::refusal(&self.body),
            other => other.status(),
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}
