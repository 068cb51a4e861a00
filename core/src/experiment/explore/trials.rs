//! Trying whether a few steps show a difference from a fresh start.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::runner::{Purpose, Runner};
use super::signature::{self, Signature};
use crate::evidence::Finding;
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::plan::explore::{Script, Session, Shrinker};
use crate::sides::{Side, Sides};

/// Each takes a start of both sides.
const MOST_TRIALS: usize = 300;
/// Both are counted in requests.
const MOST_SPENT_ON_A_CASE: usize = 10_000;
const COST_OF_A_START: usize = 100;

/// Steps of which the last may show a difference.
#[derive(Clone)]
pub(super) struct Case {
    pub signature: Signature,
    /// For progress.
    pub subject: String,
    pub session: Rc<Session>,
    pub script: Script,
    /// One start of base does not tell the difference from the noise beside it.
    pub is_noisy: bool,
    /// Trials would chase its tosses, so it gets none. The starts that confirm the others decide it too.
    pub may_be_a_coin: bool,
}

impl Case {
    /// Base changes nothing for it, so it can share a start with others.
    pub fn is_quiet(&self, runner: &Runner<'_, '_>) -> bool {
        self.script.values().all(|step| runner.catalog.targets[step.target].is_read || !step.got_through())
    }

    pub fn target(&self) -> usize {
        self.script.values().next_back().map_or(0, |last| last.target)
    }

    pub fn label(&self, runner: &Runner<'_, '_>) -> String {
        format!("{}: {}", runner.catalog.targets[self.target()].operation.name, self.subject)
    }

    /// Its own among the findings of its last step, which is at `last` in `base`.
    pub fn pick(
        &self,
        findings: Vec<Finding>,
        base: &Snapshot<'_>,
        last: usize,
        runner: &Runner<'_, '_>,
    ) -> Option<(Signature, Finding)> {
        let target = &runner.catalog.targets[self.target()];
        self.signature.find_among(signature::of(findings, target, base.routes.get(last)?.status), target)
    }
}

/// The routes of several cases in a row, and the index of each case's last.
pub(super) fn in_a_row(cases: &[&Case], runner: &Runner<'_, '_>) -> (Vec<Route>, Vec<usize>) {
    let (mut routes, mut lasts) = (Vec::new(), Vec::<usize>::new());
    let mut scripts: Vec<Vec<Route>> = Vec::new();
    for case in cases {
        let own = runner.routes(&case.session, &case.script);
        let twin = scripts.iter().position(|other| *other == own).map(|twin| lasts[twin]);
        routes.extend(own.iter().filter(|_| twin.is_none()).cloned());
        lasts.push(twin.unwrap_or(routes.len().saturating_sub(1)));
        scripts.push(own);
    }
    (routes, lasts)
}

#[derive(Default)]
pub(super) struct Trials {
    made: usize,
    results: Vec<Tried>,
}

struct Tried {
    routes: Vec<Route>,
    /// Base's.
    statuses: Vec<Option<u16>>,
    /// The differences of its last step, and those of the writes before it.
    shown: BTreeSet<Signature>,
    earlier: Vec<Signature>,
}

impl Trials {
    pub fn are_used_up(&self) -> bool {
        self.made >= MOST_TRIALS
    }

    /// Cuts down the quiet ones side by side, so that they share their starts. [`Self::shrunk`] then needs none.
    pub fn shrink_together<'c>(
        &mut self,
        runner: &mut Runner<'_, '_>,
        cases: impl Iterator<Item = &'c Case>,
    ) -> Result<(), String> {
        let mut due = Vec::from_iter(cases.filter(|case| case.is_quiet(runner)).map(|it| (it.clone(), None)));
        while due.len() > 1 {
            let untried =
                Vec::from_iter(due.iter().map(|it| &it.0).filter(|it| self.tried(runner, it).is_none()));
            if !untried.is_empty() && !self.are_used_up() {
                self.run(runner, &untried, None)?;
            }
            due.retain_mut(|(case, shrinker)| {
                // It came after a write that only head did, and is due again.
                if self.tried(runner, case).is_none() {
                    return !self.are_used_up();
                }
                match (&mut *shrinker, self.showing(runner, case)) {
                    (None, Some(script)) => *shrinker = Some(Shrinker::new(script)),
                    (None, None) => return false,
                    (Some(shrinker), showing) => shrinker.learn(showing),
                }
                let next = shrinker.as_mut().and_then(|it| it.next(&case.session, runner.catalog));
                next.map(|script| case.script = script).is_some() && case.is_quiet(runner)
            });
        }
        Ok(())
    }

    /// `None` if it does not show its difference.
    pub fn shrunk(&mut self, runner: &mut Runner<'_, '_>, case: Case) -> Result<Option<Case>, String> {
        self.attempt(runner, &case, None)?;
        let Some(script) = self.showing(runner, &case) else { return Ok(None) };
        let status = script.values().next_back().and_then(|last| last.status);
        let (mut shrinker, mut cost) = (Shrinker::new(script), 0);
        while let Some(script) =
            shrinker.next(&case.session, runner.catalog).filter(|_| cost < MOST_SPENT_ON_A_CASE)
        {
            cost += COST_OF_A_START + script.len();
            let smaller = Case { script, ..case.clone() };
            self.attempt(runner, &smaller, status)?;
            shrinker.learn(self.showing(runner, &smaller));
        }
        Ok(Some(Case { script: shrinker.best, ..case }))
    }

    pub fn shows(&mut self, runner: &mut Runner<'_, '_>, case: &Case) -> Result<bool, String> {
        self.attempt(runner, case, None)?;
        Ok(self.has_shown(runner, case, &case.signature))
    }

    fn attempt(
        &mut self,
        runner: &mut Runner<'_, '_>,
        case: &Case,
        status: Option<u16>,
    ) -> Result<(), String> {
        let is_due = !self.are_used_up() && self.tried(runner, case).is_none();
        if is_due { self.run(runner, &[case], status) } else { Ok(()) }
    }

    /// Its script with the statuses that base gave, if it was seen to show its difference.
    fn showing(&self, runner: &Runner<'_, '_>, case: &Case) -> Option<Script> {
        let tried = self.tried(runner, case).filter(|tried| tried.shown.contains(&case.signature))?;
        let mut script = case.script.clone();
        script.values_mut().zip(&tried.statuses).for_each(|(step, status)| step.status = *status);
        Some(script)
    }

    fn tried(&self, runner: &Runner<'_, '_>, case: &Case) -> Option<&Tried> {
        let routes = runner.routes(&case.session, &case.script);
        self.results.iter().find(|tried| tried.routes == routes)
    }

    /// Whether the steps of a case were seen to show this difference, which need not be its own.
    pub fn has_shown(&self, runner: &Runner<'_, '_>, case: &Case, signature: &Signature) -> bool {
        self.tried(runner, case).is_some_and(|tried| tried.shown.contains(signature))
    }

    /// The differences that the writes of a case showed on the way to its last step.
    pub fn earlier(&self, runner: &Runner<'_, '_>, case: &Case) -> &[Signature] {
        self.tried(runner, case).map_or(&[], |tried| &tried.earlier)
    }

    /// Head is spared its start if base's last step does not get the `status` at which the difference showed.
    fn run(
        &mut self,
        runner: &mut Runner<'_, '_>,
        cases: &[&Case],
        status: Option<u16>,
    ) -> Result<(), String> {
        self.made += 1;
        let ((routes, lasts), label) = (in_a_row(cases, runner), cases[0].label(runner));
        let mut send = |side| runner.run(side, &routes, Purpose::Reproduce(&label)).map(|run| run.snapshot);
        let first = send(Side::Base)?;
        if status.is_some() && first.routes.get(lasts[0]).and_then(|last| last.status) != status {
            return Ok(());
        }
        let head = send(Side::Head)?;
        let second = cases.iter().any(|case| case.is_noisy).then(|| send(Side::Base)).transpose()?;
        let outcomes =
            runner.weigh(Sides::new(Vec::from_iter([&first].into_iter().chain(&second)), vec![&head]));

        // What head does for a write that base refuses may bear on the cases after it.
        let has_parted =
            |at: &usize| routes[*at].is_write() && outcomes[*at].findings.iter().any(signature::parts_ways);
        let sound =
            (0..outcomes.len()).find(has_parted).map_or(outcomes.len(), |at| at + 1).max(lasts[0] + 1);
        for (case, last) in cases.iter().zip(lasts).filter(|(_, last)| *last < sound) {
            let signed = |at: usize, target: usize| match outcomes.get(at) {
                Some(outcome) => signature::of(
                    outcome.findings.clone(),
                    &runner.catalog.targets[target],
                    first.routes[at].status,
                ),
                None => Vec::new(),
            };
            let shown = signed(last, case.target()).into_iter().map(|(it, _)| it).collect();
            let writes = case
                .script
                .values()
                .rev()
                .zip((0..=last).rev())
                .skip(1)
                .filter(|(_, at)| routes[*at].is_write());
            let earlier = writes.flat_map(|(step, at)| signed(at, step.target)).map(|(it, _)| it).collect();
            let own = first.routes.iter().take(last + 1).skip(last + 1 - case.script.len());
            let statuses = own.map(|entry| entry.status).collect();
            let routes = runner.routes(&case.session, &case.script);
            self.results.push(Tried { routes, statuses, shown, earlier });
        }
        Ok(())
    }
}
