//! How far exploring reached, and what it meant to compare and could not.

use std::collections::BTreeMap;
use std::ops::Range;

use super::coverage::Reach;
use super::executor::TOO_MANY_REQUESTS;
use super::session::{End, IncidentKind, Persistence, Session};
use super::settings::Writes;
use super::suspects::candidate;
use crate::catalog::Origin;
use crate::evidence::{Gap, GapKind, Judged};
use crate::observation::access::Denial;
use crate::plan::Reproducer;
use crate::plan::step::{Caller, OperationId};
use crate::sides::Side;
use crate::words::counted;

const PROTECTED: &str = "it would change data that exploring did not create, and no fresh start was seen to bring data \
    back. Give the service a `reset`, or set `explore: {writes: true}` if its data is disposable";
const KEPT: &str = "what exploring wrote was still there after a fresh start, so the sides do not begin from the same \
    data. Give the service a `reset` or a database of its own, or set `explore: {writes: false}`";
pub(crate) const USED_UP: &str = "it worked in the first start and in no later one, so head never got to do it. Give the service a \
    `reset` that brings its data back";

#[derive(Default)]
pub(crate) struct Summary {
    pub seed: u64,
    pub requests: usize,
    pub operations: Vec<Reached>,
    pub noise: Vec<Judged>,
    /// What a step did to a side, with the steps that lead to it.
    pub incidents: Vec<(String, Reproducer)>,
    pub reach: Option<Reach>,
    pub gaps: Vec<Gap>,
    /// It left the rest of its budget, for a suspect that was sure to be a cause.
    pub has_ended_early: bool,
}

/// What became of one operation.
#[derive(Default)]
pub(crate) struct Reached {
    pub name: String,
    pub origins: Vec<Origin>,
    /// The service has shown that it has it, or the contract says so.
    pub is_known: bool,
    /// The start of its last refusal of a plain request.
    pub refusal: Option<String>,
    /// Why it was not asked.
    pub left_out: Option<String>,
    /// How often it gave each.
    pub statuses: BTreeMap<u16, usize>,
    /// How many of those let the caller in, and did what was asked.
    pub successes: usize,
    /// How many of its requests were compared. `None` if only head has it.
    pub compared: Option<usize>,
}

/// What the walk knows beside the log.
pub(super) struct Progress {
    /// The other steps only served to shrink.
    pub steps: Vec<Range<usize>>,
    pub requests: usize,
    /// The operations of which a request was not sent, to protect data.
    pub held_back: Vec<OperationId>,
    /// Those that ran a changed line, but only with made-up ids.
    pub tried_only_on_nothing: Vec<OperationId>,
    pub refusals: BTreeMap<OperationId, String>,
}

impl Summary {
    pub(super) fn of(session: &mut Session<'_>, progress: &Progress) -> Self {
        let mut operations = reached(session, &progress.steps);
        for (id, refusal) in &progress.refusals {
            operations[id.0].refusal = Some(refusal.clone());
        }
        // A guess that a declaration names was not asked, so the service could not show it.
        for id in &progress.held_back {
            operations[id.0].is_known |= operations[id.0].origins.contains(&Origin::Declaration)
                && !session.catalog.is_misspelled(*id);
        }
        let mut gaps = Vec::from_iter(session.settings.users().filter_map(|user| of_access(session, user)));
        if let Some(End::Lost(gap)) = &session.end {
            gaps.push(gap.clone());
        }
        if gaps.is_empty()
            && progress.held_back.is_empty()
            && operations.iter().all(|it| it.successes == 0 || !it.is_known)
        {
            let reason =
                "base refused every request; check the contract's paths, or list a route that it serves";
            gaps.push(Gap::new(GapKind::Exploring, reason));
        }
        gaps.extend(
            of_rate_limit(&operations).filter(|_| gaps.iter().all(|gap| gap.kind != GapKind::RateLimit)),
        );
        for (at, reached) in
            operations.iter().enumerate().filter(|(_, it)| it.is_known && it.left_out.is_none())
        {
            let (id, is_write) = (OperationId(at), !session.catalog.operations[at].is_read);
            let is_protected = (progress.held_back.contains(&id) && reached.successes == 0)
                || (session.writes == Writes::OwnData && progress.tried_only_on_nothing.contains(&id));
            let gap = if is_protected {
                Gap::new(GapKind::ProtectedData, PROTECTED)
            } else if session.persistence == Persistence::Kept && is_write {
                Gap::new(GapKind::UsedUpData, KEPT)
            } else if session.access.replayed.get(&id) == Some(&false) {
                Gap::new(GapKind::UsedUpData, USED_UP)
            } else {
                continue;
            };
            gaps.push(gap.about(&reached.name));
        }

        operations.retain(|it| it.is_known);
        let noise = session.triage.take_noise(&session.log, &session.catalog);
        Self {
            seed: session.settings.seed,
            requests: progress.requests,
            operations,
            noise,
            incidents: incidents(session),
            reach: reach(session),
            gaps,
            has_ended_early: false,
        }
    }
}

fn reached(session: &Session<'_>, steps: &[Range<usize>]) -> Vec<Reached> {
    let unasked = |operation: &crate::catalog::Operation| Reached {
        name: operation.name.clone(),
        origins: operation.origins.iter().copied().collect(),
        is_known: !operation.is_guess,
        left_out: operation.left_out.clone(),
        compared: (!operation.is_new).then_some(0),
        ..Reached::default()
    };
    let mut all = Vec::from_iter(session.catalog.operations.iter().map(unasked));
    for (id, exchange) in session.log.iter().filter(|(id, _)| steps.iter().any(|it| it.contains(&id.0))) {
        let own = &mut all[exchange.step.operation.0];
        let side = if own.compared.is_some() { Side::Base } else { Side::Head };
        let Some(status) = exchange.endings[side].status() else { continue };
        *own.statuses.entry(status).or_default() += 1;
        own.successes += usize::from(exchange.endings[side].is_success());
        let is_answered = exchange.endings.head.status().is_some() || exchange.endings.head.is_lost();
        let is_compared =
            is_answered && status != TOO_MANY_REQUESTS && !session.triage.unchecked.contains(&id);
        own.compared = own.compared.map(|count| count + usize::from(is_compared));
    }
    for ((operation, _), denials) in &session.access.denials {
        let own = &mut all[operation.0].successes;
        *own = own.saturating_sub(denials.get(&Denial::LoginRedirect).copied().unwrap_or(0));
    }
    all
}

/// Refusals are equal on both sides, whatever lies behind them.
fn of_access(session: &Session<'_>, user: Caller) -> Option<Gap> {
    let (access, name) = (&session.access, session.settings.name_of(user));
    if access.lost.contains(&user) {
        let who = name.map_or("the caller".to_owned(), |name| format!("the user `{name}`"));
        return Some(Gap::new(
            GapKind::Access,
            format!(
                "{who} was let in at first, and then no more; give it a `login`, or credentials that last"
            ),
        ));
    }
    let operations = || session.catalog.ids().filter(|id| !session.catalog[*id].is_guess);
    let is_let_in = |operation: OperationId, caller: Caller| access.let_in.contains(&(operation, caller));
    let is_open =
        |operation: OperationId| session.settings.nobody().is_some_and(|nobody| is_let_in(operation, nobody));
    let own = operations().filter(|it| is_let_in(*it, user) && !is_open(*it)).count();

    let is_guarded = |it: OperationId| {
        session.settings.nobody().is_some_and(|nobody| access.denials.contains_key(&(it, nobody)))
    };
    // It gets further than nobody, so its other refusals are for what is not its own.
    if operations().any(|it| is_let_in(it, user) && is_guarded(it) && !is_open(it)) {
        return None;
    }

    [Denial::Unauthorized, Denial::LoginRedirect, Denial::Forbidden].into_iter().find_map(|denial| {
        let is_denied =
            |it: &OperationId| access.denials.get(&(*it, user)).is_some_and(|all| all.contains_key(&denial));
        let refused = operations().filter(is_denied).filter(|it| !is_let_in(*it, user)).count();
        // A user with few rights gets many 403s, but gets further than nobody somewhere.
        let is_lost = refused > own
            && (denial != Denial::Forbidden
                || (own == 0 && !access.recognised.contains(&user))
                || name.is_none());
        let (denial, refused) = (denial.words(), counted(refused, "operation"));
        let reason = match name {
            Some(name) => {
                format!("the user `{name}` got {denial} from {refused}; check its `headers` or its `login`")
            }
            None => format!("{refused} answered only {denial}; give the service `users`"),
        };
        is_lost.then(|| Gap::new(GapKind::Access, reason))
    })
}

fn of_rate_limit(operations: &[Reached]) -> Option<Gap> {
    let limited: usize = operations.iter().filter_map(|it| it.statuses.get(&TOO_MANY_REQUESTS)).sum();
    let all: usize = operations.iter().flat_map(|it| it.statuses.values()).sum();
    let reason = format!("{limited} of {all} requests got 429; raise the service's rate limit for this run");
    (4 * limited > all).then(|| Gap::new(GapKind::RateLimit, reason))
}

fn reach(session: &mut Session<'_>) -> Option<Reach> {
    // Where the sides take turns, head's marks may have failed after base's worked.
    let coverage = session.coverage.take().filter(|_| session.executor.marks().is_some())?;
    Some(coverage.reach(|step| {
        let operation = session.catalog[session.log[step].step.operation].name.clone();
        (operation, candidate(&session.log.script([step]), session).reproducer)
    }))
}

/// What head alone suffered is a suspect, and is told as one.
fn incidents(session: &mut Session<'_>) -> Vec<(String, Reproducer)> {
    let mut told = BTreeMap::new();
    for incident in session.incidents.iter().filter(|it| it.side == Side::Base) {
        let harm = match incident.kind {
            IncidentKind::Crash => "brought base down, which was started again".to_owned(),
            IncidentKind::Hang => "got no reply from base in time".to_owned(),
            IncidentKind::LockedOut(user) => {
                format!(
                    "locked {} out of base, which was started again",
                    session.settings.name_of(user).unwrap_or("the caller")
                )
            }
        };
        let operation = &session.catalog[session.log[incident.step].step.operation].name;
        told.entry(format!("{operation} {harm}")).or_insert(incident.step);
    }
    told.into_iter()
        .map(|(what, step)| (what, candidate(&session.log.script([step]), session).reproducer))
        .collect()
}
