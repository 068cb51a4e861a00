//! The suspects of exploring, as routes for the starts that settle the typed routes.
//!
//! All suspects share each start. If one does not show, the next start tries longer steps for it, in another order.

use super::exploration::{Discovery, Exploration};
use super::{MANY_SAMPLES, Question, Round, SAMPLES};
use crate::Options;
use crate::contract::Spec;
use crate::contract::conformance::{Conformance, with_conformance};
use crate::document::Json;
use crate::evidence::{FEW_STARTS, Finding, Gap, GapKind, Judged, Outcome, SideBySide, Want};
use crate::explore::signature::{self, Signature};
use crate::explore::{Criteria, Findings, Request, Suspect, USED_UP};
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::rules::{Rule, Seen};
use crate::sides::{Side, Sides};

/// Each costs a start of both sides.
const MOST_ARRANGEMENTS: usize = 3;

pub struct Confirmation {
    findings: Findings,
    rules: Vec<Rule>,
    /// How many typed routes come before these in each start.
    typed: usize,
    has_setup: bool,
    /// Nothing showed again, perhaps because each `setup` installs over the other's. Both are then run for each start.
    pub needs_fresh_setups: bool,
    /// A typed route has a cause, which may be the one that exploring ended for.
    pub has_changed_routes: bool,
    current: Arrangement,
    /// The best before the current one, while that is being tried.
    best: Option<Arrangement>,
    arrangements: usize,
    is_arranged: bool,
}

/// The steps of all cases in one order, and what they gave.
#[derive(Default)]
struct Arrangement {
    cases: Vec<Case>,
    routes: Vec<Route>,
    starts: Sides<Vec<Snapshot<'static>>>,
    outcomes: Vec<Outcome>,
}

/// Steps of which the last may show a suspect.
#[derive(Clone, Copy)]
struct Case {
    suspect: usize,
    steps: Steps,
    /// Among the routes.
    first: usize,
    last: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Steps {
    /// One of the suspect's scripts.
    Script(usize),
    /// Those that this accept rule keeps. Another seed may lead to another reproducer of the same cause, so only they
    /// can tell whether the accepted values still stand.
    Accepted(usize),
}

impl Confirmation {
    pub fn new(findings: Findings, rules: Vec<Rule>, typed: usize, has_setup: bool) -> Self {
        let mut this = Self {
            findings,
            rules,
            typed,
            has_setup,
            needs_fresh_setups: false,
            has_changed_routes: false,
            current: Arrangement::default(),
            best: None,
            arrangements: 1,
            is_arranged: false,
        };
        this.current = this.arrange(this.first_order());
        this
    }

    /// What a start of this round is sent after the typed routes.
    pub fn requests(&self, round: &Round) -> Vec<Request> {
        let mut routes = self.current.routes
            [..round.routes.saturating_sub(self.typed).min(self.current.routes.len())]
            .to_vec();
        for route in round.repeated.iter().filter_map(|at| at.checked_sub(self.typed)) {
            if let Some(Route { repeat: Some(repeat), .. }) = routes.get_mut(route) {
                *repeat = MANY_SAMPLES.max(*repeat);
            }
        }
        Request::chain(&routes, 0)
    }

    pub fn add(&mut self, side: Side, snapshot: Snapshot<'static>) {
        self.current.starts[side].push(snapshot);
    }

    pub fn operations(&self) -> impl Iterator<Item = &str> {
        self.findings.summary.operations.iter().map(|operation| operation.name.as_str())
    }

    /// After the last round: exploring ended early for a difference that fresh starts did not confirm.
    pub fn has_ended_in_vain(&self) -> bool {
        let is_confirmed = |case: &Case| self.shown(&self.current, case, |it| &it.findings).is_some();
        self.findings.summary.has_ended_early
            && !self.has_changed_routes
            && !self.current.cases.iter().any(is_confirmed)
    }

    pub fn writes(&self) -> bool {
        !self.current.cases.iter().all(|case| self.is_quiet(case))
    }

    /// How many starts of each side the present steps have had.
    pub fn starts(&self) -> Option<Sides<usize>> {
        (!self.current.cases.is_empty()).then(|| self.current.starts.as_ref().map(Vec::len))
    }

    /// Weighs what the starts so far gave. After the first start of each side, it may arrange the steps anew.
    pub fn review(&mut self, contracts: Option<Sides<&Spec<'_>>>, options: &Options) {
        if self.current.starts.any(Vec::is_empty) {
            return;
        }
        let starts = self.current.starts.as_ref().map(Vec::from_iter);
        let weigh = |conformance: Option<&Conformance<'_>>| {
            Criteria(&|captures| captures.weigh_to_show(&self.rules, false, conformance))
                .weigh(starts.clone())
        };
        self.current.outcomes = with_conformance(contracts, options, weigh).unwrap_or_else(|_| weigh(None));
        if self.is_arranged {
            return;
        }

        if let Some(best) =
            self.best.take().filter(|best| self.shown_by(best) >= self.shown_by(&self.current))
        {
            self.current = best;
        }
        let is_any_strong = self.findings.suspects.iter().any(|it| !it.is_weak && !it.may_only_follow);
        let order = self.next_order().filter(|_| self.arrangements < MOST_ARRANGEMENTS);
        let may_be_shared = order.is_none()
            && self.has_setup
            && !self.needs_fresh_setups
            && is_any_strong
            && self.shown_by(&self.current) == 0;
        self.needs_fresh_setups |= may_be_shared;
        match order.or_else(|| may_be_shared.then(|| self.first_order())) {
            Some(order) => {
                let next = self.arrange(order);
                self.best = Some(std::mem::replace(&mut self.current, next));
                self.arrangements += 1;
            }
            None => self.is_arranged = true,
        }
    }

    /// `passes` says that the policy lets a cause pass, which then needs no more starts than it takes to name it.
    pub(crate) fn questions(&self, passes: &dyn Fn(&Discovery) -> bool) -> Vec<Question> {
        let current = &self.current;
        let question = |case: &Case, want: Want| {
            let (operation, finding) = &self.findings.suspects[case.suspect].sightings[0];
            Question {
                route: self.typed + case.last,
                place: format!("{operation}: {}", finding.subject),
                want,
            }
        };
        if current.starts.any(Vec::is_empty) {
            return current.cases.iter().map(|case| question(case, Want::default())).collect();
        }

        let mut questions = Vec::new();
        for case in current.cases.iter().filter(|case| matches!(case.steps, Steps::Script(_))) {
            let suspect = &self.findings.suspects[case.suspect];
            let found = self.shown(current, case, |it| &it.findings);
            if current.starts.all(|starts| starts.len() > 1)
                && found.clone().is_some_and(|it| passes(&self.discovery(case, it)))
            {
                continue;
            }
            let found = found.or_else(|| self.shown(current, case, |it| &it.unsettled));
            let subject = &found.as_ref().map_or(&suspect.sightings[0].1, |(_, finding)| finding).subject;
            // It takes two starts of a side to tell a version from a hash of a noisy body.
            if subject == "ETag" && current.starts.any(|starts| starts.len() < 2) {
                questions.push(question(case, Want::default()));
            }
            // Noise beside a difference is not for these starts to settle.
            let wants = current.outcomes.get(case.last).into_iter().flat_map(|outcome| &outcome.wants);
            let own = wants.filter(|(place, _)| is_within(place, subject));
            questions
                .extend(own.map(|(_, want)| question(case, Want { suspects_shared_state: false, ..*want })));
        }
        let reach = questions
            .iter()
            .map(|it| it.route)
            .max()
            .zip(current.cases.iter().rfind(|it| matches!(it.steps, Steps::Accepted(_))));
        questions.extend(
            reach
                .filter(|_| current.starts.any(|it| it.len() < FEW_STARTS))
                .map(|(_, case)| question(case, Want::default())),
        );
        questions
    }

    /// `is_cut_short` says that the run ended while there were questions.
    pub fn finish(mut self, is_cut_short: bool, most_starts: usize) -> Exploration {
        if let Some(best) = self.best.take() {
            self.current = best;
        }
        let is_open = Vec::from_iter(
            self.questions(&|_| false).into_iter().filter(|_| is_cut_short).map(|it| it.route - self.typed),
        );
        let mut exploration = Exploration::default();
        if self.has_ended_in_vain() {
            let reason = "exploring ended early for a difference that fresh starts did not show again";
            exploration.gaps.push(Gap::new(GapKind::Exploring, reason));
            self.findings.summary.has_ended_early = false;
        }
        let mut others = Vec::new();
        for (at, suspect) in self.findings.suspects.iter().enumerate() {
            let case =
                self.current.cases.iter().find(|it| it.suspect == at && matches!(it.steps, Steps::Script(_)));
            let Some(case) = case.filter(|case| !is_open.contains(&case.last)) else {
                let gap = match case {
                    Some(_) => {
                        Gap::new(GapKind::Stopped, "it differed, and the run ended before that was settled")
                    }
                    None => Gap::new(
                        GapKind::Exploring,
                        "it differed, among too many other differences to reproduce each",
                    ),
                };
                exploration.gaps.push(gap.about(&suspect.sightings[0].0));
                exploration.unsettled.push(Discovery::of(suspect));
                continue;
            };
            if let Some(found) = self.shown(&self.current, case, |it| &it.findings) {
                exploration.confirmed.push(self.discovery(case, found));
            } else if let Some(found) = self.shown(&self.current, case, |it| &it.unsettled) {
                exploration.unsettled.push(self.discovery(case, found));
            } else if let Some(noise) = self.noise(case) {
                exploration.noise.push(noise);
            } else if !suspect.is_weak {
                let is_refused = |start: &Snapshot<'_>| {
                    start.routes.get(case.last).is_none_or(|it| matches!(it.status, Some(400..500)))
                };
                others.push((
                    suspect,
                    suspect.worked_on_one_side && self.current.starts.iter().flatten().all(is_refused),
                ));
            }
        }

        exploration.merge_causes();
        for (suspect, is_used_up) in others {
            match exploration.confirmed.first_mut().filter(|_| suspect.may_only_follow) {
                Some(leader) => leader.followers.push(Discovery::of(suspect)),
                None => {
                    exploration.gaps.extend(
                        is_used_up
                            .then(|| Gap::new(GapKind::UsedUpData, USED_UP).about(&suspect.sightings[0].0)),
                    );
                    exploration.unsettled.push(Discovery::of(suspect));
                }
            }
        }
        let evidence = self.current.starts.map(|mut starts| {
            let first = (!starts.is_empty()).then(|| starts.remove(0))?;
            Some(Snapshot {
                restarts: starts,
                most_starts: Some(most_starts),
                rules: self.rules.clone(),
                ..first
            })
        });
        exploration.evidence = evidence.both();
        exploration.with_summary(self.findings.summary)
    }

    /// Each suspect with the script to try.
    fn arrange(&self, order: Vec<(usize, usize)>) -> Arrangement {
        let mut arrangement = Arrangement::default();
        for (at, script) in order {
            let suspect = &self.findings.suspects[at];
            let own = &suspect.scripts[script];
            for (number, seen) in
                self.rules.iter().enumerate().filter_map(|(number, rule)| Some((number, rule.seen.as_ref()?)))
            {
                if let Some(routes) = accepted_steps(seen, suspect)
                    .filter(|_| own.reproducer.routes != seen.steps && !suspect.ends_the_start)
                {
                    arrangement.push(at, Steps::Accepted(number), routes, suspect);
                }
            }
            arrangement.push(at, Steps::Script(script), own.routes.clone(), suspect);
        }
        arrangement
    }

    fn first_order(&self) -> Vec<(usize, usize)> {
        let suspects = &self.findings.suspects;
        let mut order = Vec::from_iter((0..suspects.len()).filter(|at| !suspects[*at].scripts.is_empty()));
        // What showed later may only follow from what showed before it, so it is tried before that.
        order.sort_by_key(|at| {
            (suspects[*at].ends_the_start, !suspects[*at].scripts[0].is_quiet, std::cmp::Reverse(*at))
        });
        order.into_iter().map(|suspect| (suspect, 0)).collect()
    }

    /// Those that did not show come first, each with its next script. `None` if that is not worth a start.
    fn next_order(&self) -> Option<Vec<(usize, usize)>> {
        let suspects = &self.findings.suspects;
        let cases = self.current.cases.iter().filter_map(|case| match case.steps {
            Steps::Script(script) => Some((case, script)),
            Steps::Accepted(_) => None,
        });
        let (shown, mut missing): (Vec<_>, Vec<_>) =
            cases.partition(|(case, _)| self.is_shown(&self.current, case) || suspects[case.suspect].is_weak);
        missing.sort_by_key(|(case, _)| case.suspect);
        let has_a_cause =
            shown.iter().any(|(case, _)| !suspects[case.suspect].is_weak && self.noise(case).is_none());
        // The longest script has every write. It is sent only for want of anything else, and for one suspect.
        let is_last_resort = self.arrangements + 1 == MOST_ARRANGEMENTS;
        if has_a_cause
            && (is_last_resort || missing.iter().all(|(case, _)| suspects[case.suspect].may_only_follow))
        {
            return None;
        }

        let next = |(rank, (case, script)): (usize, &(&Case, usize))| {
            let longest = suspects[case.suspect].scripts.len() - 1;
            (
                case.suspect,
                if rank == 0 && is_last_resort {
                    longest
                } else {
                    (script + 1).min(longest.saturating_sub(1)).max(*script)
                },
            )
        };
        let mut order = Vec::from_iter(missing.iter().enumerate().map(next));
        let is_first = |case: &Case| {
            self.current.cases.iter().take_while(|it| it.last < case.first).all(|it| self.is_quiet(it))
        };
        if missing.iter().zip(&order).all(|((case, script), (_, next))| script == next && is_first(case)) {
            let longest = order
                .first()
                .map(|(suspect, _)| suspects[*suspect].scripts.len() - 1)
                .filter(|longest| !has_a_cause && *longest > order[0].1)?;
            order[0].1 = longest;
        }
        order.extend(shown.iter().map(|(case, script)| (case.suspect, *script)));
        order.sort_by_key(|(suspect, script)| {
            (suspects[*suspect].ends_the_start, !suspects[*suspect].scripts[*script].is_quiet)
        });
        Some(order)
    }

    fn is_quiet(&self, case: &Case) -> bool {
        matches!(case.steps, Steps::Script(script) if self.findings.suspects[case.suspect].scripts[script].is_quiet)
    }

    fn shown_by(&self, arrangement: &Arrangement) -> usize {
        let counts = |case: &&Case| {
            matches!(case.steps, Steps::Script(_)) && !self.findings.suspects[case.suspect].is_weak
        };
        arrangement.cases.iter().filter(counts).filter(|case| self.is_shown(arrangement, case)).count()
    }

    fn is_shown(&self, arrangement: &Arrangement, case: &Case) -> bool {
        let subject = &self.findings.suspects[case.suspect].sightings[0].1.subject;
        let is_noise = arrangement
            .outcomes
            .get(case.last)
            .is_some_and(|it| it.noise.iter().any(|noise| noise.subject == *subject));
        is_noise
            || self
                .shown(arrangement, case, |it| &it.findings)
                .or_else(|| self.shown(arrangement, case, |it| &it.unsettled))
                .is_some()
    }

    /// The suspect among the findings of a case's last step.
    fn shown(
        &self,
        arrangement: &Arrangement,
        case: &Case,
        among: fn(&Outcome) -> &Vec<Finding>,
    ) -> Option<(Signature, Finding)> {
        let suspect = &self.findings.suspects[case.suspect];
        let status = arrangement.starts.base.first()?.routes.get(case.last)?.status;
        let all =
            signature::of(among(arrangement.outcomes.get(case.last)?).clone(), &suspect.operation, status);
        suspect.signature.find_among(all)
    }

    fn noise(&self, case: &Case) -> Option<Judged> {
        let (operation, finding) = &self.findings.suspects[case.suspect].sightings[0];
        let all = self.current.outcomes.get(case.last)?.noise.iter();
        let noise = Vec::from_iter(
            all.filter(|it| {
                it.subject.starts_with(&finding.subject) || finding.subject.starts_with(&it.subject)
            })
            .cloned(),
        );
        (!noise.is_empty())
            .then(|| Judged { name: operation.clone(), outcome: Outcome { noise, ..Outcome::default() } })
    }

    fn discovery(&self, case: &Case, (signature, finding): (Signature, Finding)) -> Discovery {
        let (current, suspect) = (&self.current, &self.findings.suspects[case.suspect]);
        let mut discovery = Discovery { signature, ..Discovery::of(suspect) };
        discovery.sightings[0].1 = finding;
        if let Steps::Script(script) = case.steps {
            discovery.reproducer = Some(suspect.scripts[script].reproducer.clone());
        }
        let replies = current.starts.as_ref().map(|starts| starts[0].routes.get(case.last)?.replies().next());
        discovery.side_by_side = SideBySide::of_replies(replies, &current.outcomes[case.last]);
        discovery.earlier =
            current.outcomes[case.first..case.last].iter().flat_map(|it| it.findings.clone()).collect();
        let accepted = current
            .cases
            .iter()
            .filter(|it| it.suspect == case.suspect && matches!(it.steps, Steps::Accepted(_)));
        discovery.replayed =
            accepted.filter_map(|it| Some(vec![self.shown(current, it, |it| &it.findings)?.1])).collect();
        discovery
    }
}

impl Arrangement {
    fn push(&mut self, at: usize, steps: Steps, mut routes: Vec<Route>, suspect: &Suspect) {
        let Some(last) = routes.last_mut() else { return };
        last.repeat = suspect
            .repeats
            .map(|repeats| repeats.max(MANY_SAMPLES))
            .or(suspect.operation.is_read.then_some(SAMPLES));
        let twin = self.cases.iter().find(|case| self.routes[case.first..=case.last] == routes[..]);
        let (first, last) = twin.map_or((self.routes.len(), self.routes.len() + routes.len() - 1), |twin| {
            (twin.first, twin.last)
        });
        if first == self.routes.len() {
            self.routes.extend(routes);
        }
        self.cases.push(Case { suspect: at, steps, first, last });
    }
}

/// The steps of an accept rule that may be about this suspect.
fn accepted_steps(seen: &Seen, suspect: &Suspect) -> Option<Vec<Route>> {
    let is_there = |(operation, finding): &(String, Finding)| {
        *operation == seen.operation && seen.kind == finding.change.class().0
    };
    let read = |step: &Json| Some(Route { follow: Some(false), ..serde_json::from_str(step.as_str()).ok()? });
    let mut routes: Vec<Route> = seen
        .steps
        .iter()
        .map(read)
        .collect::<Option<_>>()
        .filter(|_| suspect.sightings.iter().any(is_there))?;
    // Noise rules know an explored request by its operation.
    routes.last_mut()?.name = Some(seen.operation.clone());
    Some(routes).filter(|routes| suspect.may_write || !routes.iter().any(Route::is_write))
}

/// Items that stand in each other's places show in all their fields.
fn is_within(place: &str, subject: &str) -> bool {
    let subject = subject.trim_end_matches(" (now flaky)");
    place.trim_end_matches(" (now flaky)") == subject
        || place.strip_prefix(subject).is_some_and(|rest| rest.starts_with("[]"))
        || (subject == "body" && place.starts_with("[]"))
}
