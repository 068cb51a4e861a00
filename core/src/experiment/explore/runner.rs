//! Has the lab start a side, and walks it or sends it a script.

use std::collections::BTreeSet;

use crate::Options;
use crate::contract::conformance::Conformance;
use crate::evidence::{Captures, Outcome};
use crate::experiment::Preparation;
use crate::observation::snapshot::Snapshot;
use crate::plan::explore::{
    self, Answer, Catalog, Hints, OwnWrites, Script, Service, Session, Settings, Step, Values, Walk,
};
use crate::plan::{Reproducer, Route, Standalone};
use crate::rules::Rule;
use crate::sides::{Side, Sides};

/// How often a start is made again because calls or rows came when nothing waited for them.
const MOST_REPEATS: usize = 2;
/// Enough to create something and to read it back.
const REQUESTS_BEFORE_A_RESTART: usize = 300;

/// Why a side is started.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose<'p> {
    /// For so many requests, which is where coverage is worth measuring.
    Walk(usize),
    Replay(usize),
    /// For a few steps that may show this.
    Reproduce(&'p str),
}

/// Runs one side of a service at a time.
pub trait Lab {
    /// Starts it afresh, asks the config's routes, and logs the users in.
    fn start(&mut self, side: Side, preparation: Preparation, purpose: Purpose<'_>) -> Result<(), String>;
    /// Sends a route, and records it.
    fn send(&mut self, route: &Route, values: &Values) -> Answer;
    /// The status of a read that is not recorded.
    fn peek(&mut self, route: &Route) -> Option<u16>;
    fn is_up(&mut self) -> bool;
    /// Ends it. The snapshot has one entry for each route that was sent.
    fn stop(&mut self) -> Result<Snapshot<'static>, String>;
    /// All that someone needs who sends these routes by hand, with variables in place of secrets.
    fn standalone(&self, routes: &[Route]) -> Standalone;
}

/// What one start answered.
pub(super) struct Run {
    pub snapshot: Snapshot<'static>,
    /// What its routes extracted.
    pub values: Values,
    /// It went down with the last route of its snapshot.
    pub has_crashed: bool,
}

pub(super) struct Runner<'r, 'd> {
    pub lab: &'r mut dyn Lab,
    pub settings: Settings,
    pub catalog: &'r Catalog<'d>,
    pub rules: &'r [Rule],
    pub conformance: &'r Conformance<'d>,
    pub options: &'r Options,
}

impl Runner<'_, '_> {
    /// The snapshots are one for each of the walk's sessions.
    pub fn walk(
        &mut self,
        side: Side,
        catalog: &Catalog<'_>,
        hints: &Hints,
        requests: usize,
    ) -> Result<(Walk, Vec<Snapshot<'static>>), String> {
        let mut walked = Walked { lab: self.lab, side, requests, snapshots: Vec::new(), writes: None };
        walked.start()?;
        let walk = explore::walk(catalog, hints, &self.settings, requests, &mut walked)?;
        walked.snapshots.push(walked.lab.stop()?);
        Ok((walk, walked.snapshots))
    }

    /// Creates a few resources on base, and looks for them after a fresh start.
    pub fn sees_writes_undone(&mut self, hints: &Hints, budget: usize) -> Result<bool, String> {
        let (requests, writes) = (budget.min(REQUESTS_BEFORE_A_RESTART), Some(OwnWrites::default()));
        let mut walked = Walked { lab: self.lab, side: Side::Base, requests, snapshots: Vec::new(), writes };
        walked.start()?;
        let mut settings = self.settings.clone();
        settings.exclude.push("DELETE /*".to_owned());
        explore::walk(self.catalog, hints, &settings, requests, &mut walked)?;
        let mut writes = walked.writes.unwrap_or_default();
        let are_visible = writes.keep_visible(|route, values| self.lab.send(route, values));
        self.lab.stop()?;
        if !are_visible {
            return Ok(false);
        }

        self.lab.start(Side::Base, Preparation::Restore, Purpose::Reproduce("its own writes"))?;
        let are_undone = writes.are_undone(|route, values| self.lab.send(route, values));
        self.lab.stop().map(|_| are_undone)
    }

    pub fn routes(&self, session: &Session, script: &Script) -> Vec<Route> {
        session.routes(script, self.catalog, &self.settings.callers)
    }

    pub fn run(&mut self, side: Side, routes: &[Route], purpose: Purpose<'_>) -> Result<Run, String> {
        self.run_after(Preparation::Restore, side, routes, purpose)
    }

    pub fn run_after(
        &mut self,
        preparation: Preparation,
        side: Side,
        routes: &[Route],
        purpose: Purpose<'_>,
    ) -> Result<Run, String> {
        let mut run = self.run_once(preparation, side, routes, purpose)?;
        // The lab has learned from those how long to wait.
        for _ in 0..MOST_REPEATS {
            if run.snapshot.has_strays {
                run = self.run_once(Preparation::Restore, side, routes, purpose)?;
            }
        }
        Ok(run)
    }

    fn run_once(
        &mut self,
        preparation: Preparation,
        side: Side,
        routes: &[Route],
        purpose: Purpose<'_>,
    ) -> Result<Run, String> {
        self.lab.start(side, preparation, purpose)?;
        let (mut values, mut has_crashed) = (Values::new(), false);
        for route in routes {
            let needed =
                route.variables().filter_map(|name| Some((name.to_owned(), values.get(name)?.clone())));
            let needed = needed.collect();
            // This side's replies may lead where the walk's did not.
            let answer = match self.settings.forbids(route, &needed) {
                true => self
                    .lab
                    .send(&Route { skip: Some("it is excluded".to_owned()), ..route.clone() }, &needed),
                false => self.lab.send(route, &needed),
            };
            route.extract.keys().for_each(|name| _ = values.remove(name));
            values.extend(answer.extracted);
            has_crashed = answer.is_lost && !self.lab.is_up();
            if has_crashed {
                break;
            }
        }
        Ok(Run { snapshot: self.lab.stop()?, values, has_crashed })
    }

    pub fn weigh(&self, starts: Sides<Vec<&Snapshot<'_>>>) -> Vec<Outcome> {
        weigh(starts, self.rules, Some(self.conformance))
    }

    pub fn reproducer(&self, session: &Session, script: &Script, catalog: &Catalog<'_>) -> Reproducer {
        let session = session.with_plain_names(script);
        let links = script.values().flat_map(Step::links).map(|link| &session.links[link]);
        let numbers = links.filter(|link| !link.is_constant && !link.value.as_str().starts_with('"'));
        let numbers = BTreeSet::from_iter(numbers.map(|link| link.variable.as_str()));
        let mut routes = session.routes(script, catalog, &self.settings.callers);
        for (route, step) in routes.iter_mut().zip(script.values()) {
            route.follow = route.follow.filter(|_| matches!(step.status, Some(300..400)));
        }
        Reproducer::new(self.lab.standalone(&routes), &numbers)
    }
}

/// One outcome for each route that the first starts of both sides reached.
pub(super) fn weigh(
    starts: Sides<Vec<&Snapshot<'_>>>,
    rules: &[Rule],
    conformance: Option<&Conformance<'_>>,
) -> Vec<Outcome> {
    let reached = starts.iter().map(|starts| starts[0].routes.len()).min().unwrap_or(0);
    let judgement = Captures::of_steps(starts).weigh(rules, false, conformance);
    judgement.items.into_iter().take(reached).map(|item| item.outcome).collect()
}

/// The side that is being walked.
struct Walked<'w> {
    lab: &'w mut dyn Lab,
    side: Side,
    requests: usize,
    snapshots: Vec<Snapshot<'static>>,
    writes: Option<OwnWrites>,
}

impl Walked<'_> {
    fn start(&mut self) -> Result<(), String> {
        let sent: usize = self.snapshots.iter().map(|snapshot| snapshot.routes.len()).sum();
        self.lab.start(self.side, Preparation::Restore, Purpose::Walk(self.requests.saturating_sub(sent)))
    }
}

impl Service for Walked<'_> {
    fn send(&mut self, route: &Route, values: &Values) -> Answer {
        let answer = self.lab.send(route, values);
        if let Some(writes) = &mut self.writes {
            writes.observe(route, values, &answer);
        }
        answer
    }

    fn peek(&mut self, route: &Route) -> Option<u16> {
        self.lab.peek(route)
    }

    fn is_up(&mut self) -> bool {
        self.lab.is_up()
    }

    fn restart(&mut self) -> Result<(), String> {
        self.snapshots.push(self.lab.stop()?);
        self.start()
    }
}
