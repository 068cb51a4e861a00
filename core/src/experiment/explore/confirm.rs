//! Weighs the steps that were found as typed routes are weighed: in as many starts as it takes.

use std::collections::BTreeMap;

use super::exploration::{Discovery, Exploration};
use super::runner::{Purpose, Runner};
use super::search::{Fate, Searched, Suspect};
use super::signature::Signature;
use super::trials::{Case, in_a_row};
use crate::evidence::{Change, Finding, Judged, Outcome, Part};
use crate::experiment::{Experiment, MANY_SAMPLES, Next, Preparation, Question, SAMPLES};
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::sides::Sides;

type Starts = Sides<Vec<Snapshot<'static>>>;

pub(super) fn confirm(
    runner: &mut Runner<'_, '_>,
    searched: Searched,
    most_starts: usize,
    exploration: &mut Exploration,
) -> Result<(), String> {
    let suspects = &searched.suspects;
    let cases = suspects
        .iter()
        .filter_map(|it| if let Fate::Shown(case) = &it.fate { Some((it, case)) } else { None });
    let mut pending = Vec::from_iter(cases);
    pending.sort_by_key(|(_, case)| (!case.is_quiet(runner), case.may_be_a_coin, case.script.len()));

    let mut confirmed = BTreeMap::new();
    while !pending.is_empty() {
        let mut batch = Batch::new(runner, &pending, None)?;
        // The others may be disturbed by the steps before them, and get a start of their own.
        let shows = Vec::from_iter((0..pending.len()).map(|at| {
            at == 0
                || batch.cases[at].may_be_a_coin
                || !batch.questions(runner, at).is_empty()
                || batch.finding(runner, at, |it| &it.findings).is_some()
        }));
        batch.settle(runner, &shows, most_starts)?;

        for (at, (suspect, case)) in pending.iter().enumerate().filter(|(at, _)| shows[*at]) {
            let discovery = |found| batch.discovery(runner, at, suspect, found, suspects);
            if let Some(found) = batch.finding(runner, at, |it| &it.findings) {
                // A doubt may turn out to be what another case, or a route, has shown.
                if !confirmed.contains_key(&found.0) && !searched.known.has(&found.0, case.target()) {
                    confirmed.insert(found.0.clone(), exploration.confirmed.len());
                    exploration.confirmed.push(discovery(found));
                }
            } else if let Some(found) = batch.finding(runner, at, |it| &it.unsettled) {
                exploration.unsettled.push(discovery(found));
            } else if let Some(noise) = batch.noise(runner, at, case) {
                exploration.noise.push(noise);
            } else if !case.may_be_a_coin || suspect.targets.values().any(|it| it.change == Change::Order) {
                exploration.unsettled.push(Discovery::of(suspect, runner.catalog));
            }
        }
        exploration.keep(batch.starts, most_starts, runner.rules);
        pending = pending.into_iter().zip(shows).filter(|(_, shows)| !shows).map(|(it, _)| it).collect();
    }
    add_the_rest(runner, suspects, &confirmed, exploration);
    let is_open = |it: &&Suspect| {
        !confirmed.contains_key(&it.signature) && matches!(it.fate, Fate::Shown(_) | Fate::Vanished)
    };
    let flaky =
        Vec::from_iter(suspects.iter().filter(is_open).filter_map(|it| Some((it, it.plainest.as_ref()?))));
    if !flaky.is_empty() {
        let mut batch = Batch::new(runner, &flaky, Some(MANY_SAMPLES))?;
        batch.settle(runner, &vec![true; flaky.len()], most_starts)?;
        for (at, (suspect, _)) in flaky.iter().enumerate() {
            if let Some(found) = batch.finding(runner, at, |it| &it.findings) {
                let discovery = batch.discovery(runner, at, suspect, found, suspects);
                exploration.unsettled.retain(|it| {
                    it.sightings[0].0 != discovery.sightings[0].0 || it.sightings[0].1.part != Part::Status
                });
                exploration.confirmed.push(discovery);
            }
        }
        exploration.keep(batch.starts, most_starts, runner.rules);
    }
    exploration.noise.extend(searched.noise);
    Ok(())
}

/// The differences that have no steps of their own.
fn add_the_rest(
    runner: &Runner<'_, '_>,
    suspects: &[Suspect],
    confirmed: &BTreeMap<Signature, usize>,
    exploration: &mut Exploration,
) {
    let leader = |signature: &Signature| match &suspects.iter().find(|it| it.signature == *signature)?.fate {
        Fate::Follows(leader) | Fate::Twin(leader) => Some(leader.clone()),
        _ => None,
    };
    for suspect in suspects {
        let discovery = Discovery::of(suspect, runner.catalog);
        let leaders = std::iter::successors(leader(&suspect.signature), leader).take(suspects.len());
        let root = leaders.last().filter(|root| *root != suspect.signature);
        match (&suspect.fate, root) {
            (Fate::Shown(_), _) => {}
            (Fate::Twin(_), Some(root)) if confirmed.contains_key(&root) => {}
            (Fate::Untried, _) => exploration.untried.push(discovery),
            (_, Some(root)) if confirmed.contains_key(&root) => {
                exploration.confirmed[confirmed[&root]].followers.push(discovery)
            }
            // It follows from what a typed route reports.
            (_, Some(root)) if suspects.iter().all(|it| it.signature != root) => {}
            _ => exploration.unsettled.push(discovery),
        }
    }
}

/// Cases that are sent one after another in each start.
struct Batch<'b> {
    cases: Vec<&'b Case>,
    routes: Vec<Route>,
    lasts: Vec<usize>,
    starts: Starts,
    outcomes: Vec<Outcome>,
}

impl<'b> Batch<'b> {
    /// `repeat` is how often each last step is sent, even if it is a write.
    fn new(
        runner: &mut Runner<'_, '_>,
        pending: &[(&Suspect, &'b Case)],
        repeat: Option<u32>,
    ) -> Result<Self, String> {
        let cases = Vec::from_iter(pending.iter().map(|(_, case)| *case));
        let (mut routes, lasts) = in_a_row(&cases, runner);
        for last in &lasts {
            routes[*last].repeat = repeat.or((!routes[*last].is_write()).then_some(SAMPLES));
        }
        let mut batch = Self { cases, routes, lasts, starts: Starts::default(), outcomes: Vec::new() };
        let label = batch.cases[0].label(runner);
        batch.start(runner, 0, Sides::twice(Some(Preparation::Restore)), &batch.routes.clone(), &label)?;
        if batch.cases.iter().any(|case| case.is_noisy) {
            batch.start(
                runner,
                0,
                Sides::new(Some(Preparation::Restore), None),
                &batch.routes.clone(),
                &label,
            )?;
        }
        Ok(batch)
    }

    fn start(
        &mut self,
        runner: &mut Runner<'_, '_>,
        round: usize,
        starts: Sides<Option<Preparation>>,
        routes: &[Route],
        label: &str,
    ) -> Result<(), String> {
        for side in Experiment::order(round) {
            if let Some(preparation) = starts[side] {
                self.starts[side]
                    .push(runner.run_after(preparation, side, routes, Purpose::Reproduce(label))?.snapshot);
            }
        }
        self.outcomes = runner.weigh(self.starts.as_ref().map(|starts| starts.iter().collect()));
        Ok(())
    }

    /// Starts the sides until the cases that are `wanted` are decided.
    fn settle(
        &mut self,
        runner: &mut Runner<'_, '_>,
        wanted: &[bool],
        most_starts: usize,
    ) -> Result<(), String> {
        let mut experiment = Experiment::after(self.starts.as_ref().map(Vec::len), most_starts);
        for number in 1.. {
            let asked = (0..wanted.len()).filter(|at| wanted[*at]);
            let questions = Vec::from_iter(asked.flat_map(|at| self.questions(runner, at)));
            let Next::Run(round) = experiment.next(&questions) else { break };
            let mut routes = self.routes[..round.routes].to_vec();
            round
                .repeated
                .iter()
                .for_each(|at| routes[*at].repeat = routes[*at].repeat.and(Some(MANY_SAMPLES)));
            self.start(runner, number, round.starts, &routes, &round.settling[0])?;
        }
        Ok(())
    }

    /// Noise beside a difference is not this search's to settle.
    fn questions(&self, runner: &Runner<'_, '_>, at: usize) -> Vec<Question> {
        let finding = self
            .finding(runner, at, |it| &it.findings)
            .or_else(|| self.finding(runner, at, |it| &it.unsettled));
        let (case, route) = (self.cases[at], self.lasts[at]);
        let subject = finding.as_ref().map_or(&case.subject, |(_, finding)| &finding.subject);
        let wants = self.outcomes.get(route).into_iter().flat_map(|outcome| &outcome.wants);
        // Items that stand in each other's places show in all their fields.
        let own = wants.filter(|(place, _)| {
            place == subject
                || place.strip_prefix(subject).is_some_and(|rest| rest.starts_with("[]"))
                || (subject == "body" && place.starts_with("[]"))
        });
        own.map(|(_, want)| Question { route, place: case.label(runner), want: *want }).collect()
    }

    fn finding(
        &self,
        runner: &Runner<'_, '_>,
        at: usize,
        among: fn(&Outcome) -> &Vec<Finding>,
    ) -> Option<(Signature, Finding)> {
        let findings = among(self.outcomes.get(self.lasts[at])?).clone();
        self.cases[at].pick(findings, &self.starts.base[0], self.lasts[at], runner)
    }

    fn noise(&self, runner: &Runner<'_, '_>, at: usize, case: &Case) -> Option<Judged> {
        let all = &self.outcomes.get(self.lasts[at])?.noise;
        let noise = Vec::from_iter(
            all.iter()
                .filter(|noise| {
                    noise.subject.starts_with(&case.subject) || case.subject.starts_with(&noise.subject)
                })
                .cloned(),
        );
        let name = runner.catalog.targets[case.target()].operation.name.clone();
        (!noise.is_empty()).then(|| Judged { name, outcome: Outcome { noise, ..Outcome::default() } })
    }

    fn discovery(
        &self,
        runner: &Runner<'_, '_>,
        at: usize,
        suspect: &Suspect,
        (signature, mut finding): (Signature, Finding),
        suspects: &[Suspect],
    ) -> Discovery {
        let (case, mut discovery) = (self.cases[at], Discovery::of(suspect, runner.catalog));
        let twins = suspects.iter().filter(|it| matches!(&it.fate, Fate::Twin(twin) if *twin == signature));
        discovery.signatures = twins.clone().map(|it| &it.signature).chain([&signature]).cloned().collect();
        for twin in twins {
            let as_twin = Case { signature: twin.signature.clone(), ..case.clone() };
            let findings = self.outcomes[self.lasts[at]].findings.clone();
            finding.folded.extend(
                as_twin.pick(findings, &self.starts.base[0], self.lasts[at], runner).map(|(_, it)| it),
            );
        }
        let operation = runner.catalog.targets[case.target()].operation.name.clone();
        discovery.sightings.retain(|(other, _)| *other != operation);
        discovery.sightings.insert(0, (operation, finding));
        discovery.reproducer = Some(runner.reproducer(&case.session, &case.script, runner.catalog));
        discovery.replies =
            self.starts.as_ref().map(|starts| starts[0].routes.get(self.lasts[at]).cloned()).both();
        discovery
    }
}
