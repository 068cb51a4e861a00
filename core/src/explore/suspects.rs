//! From each difference that the live instances showed, to steps that should show it from a fresh start.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::coverage::RanLine;
use super::executor::Ending;
use super::known::Known;
use super::log::{Log, Script};
use super::session::{Session, variable_stem};
use super::settings::Writes;
use super::shrink::{Oracle, shrink};
use super::signature::Signature;
use super::triage::Sightings;
use super::tuning::{
    FAILURES_IN_A_START, MOST_RELATED_WRITES, MOST_REPEATS, MOST_SUSPECTS, REQUESTS_TO_SHRINK_ALL,
    REQUESTS_TO_SHRINK_ONE, TRIES_OF_A_FAILURE,
};
use crate::catalog::{Operation, Origin};
use crate::evidence::{Change, Finding, Part};
use crate::plan::step::Step;
use crate::plan::value::{Link, StepId};
use crate::plan::{Reproducer, Route};
use crate::sides::{Side, Sides};

/// One difference that is yet to be confirmed.
pub(crate) struct Suspect {
    pub signature: Signature,
    /// That of the scripts' last step.
    pub operation: Operation,
    /// One for each operation that showed it, with the scripts' first.
    pub sightings: Vec<(String, Finding)>,
    /// Ever longer. There are none if there were too many other suspects.
    pub scripts: Vec<Candidate>,
    /// It looks drawn at random, or did not recur. If the first script does not show it, it was noise.
    pub is_weak: bool,
    /// It first showed after a write that went differently on the two sides.
    pub may_only_follow: bool,
    /// Its step got through on only one of the live instances.
    pub worked_on_one_side: bool,
    /// For a failure that shows by chance: how often to send the last step.
    pub repeats: Option<u32>,
    /// Nothing can be sent to head after it.
    pub ends_the_start: bool,
    /// Whether exploring may write to this service.
    pub may_write: bool,
    /// The changed lines that the steps of its shortest script ran.
    pub lines: Vec<RanLine>,
    /// The changes of the source that it comes from, where that is known.
    pub origin: Option<Vec<usize>>,
}

/// Steps of which the last may show a suspect.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub routes: Vec<Route>,
    pub reproducer: Reproducer,
    /// It changes nothing on either side.
    pub is_quiet: bool,
}

struct LiveOracle<'o, 's> {
    session: &'o mut Session<'s>,
    signature: &'o Signature,
    ending: Ending,
}

impl Oracle for LiveOracle<'_, '_> {
    fn log(&self) -> &Log {
        &self.session.log
    }

    fn shows_the_difference(&mut self, script: &Script) -> bool {
        let (ending, shown) = self.session.attempt(script);
        ending == self.ending && shown.iter().any(|(signature, _)| signature == self.signature)
    }
}

/// Those that are neither `known` nor among the `earlier` ones.
pub(super) fn collect(session: &mut Session<'_>, known: &Known, earlier: &[Suspect]) -> Vec<Suspect> {
    let mut all = session.triage.suspects(&session.log, &session.catalog);
    let is_certain = |it: &&Sightings| !is_weak(it, session);
    let writes = all
        .iter()
        .filter(is_certain)
        .flat_map(|it| &it.steps)
        .filter(|(id, it)| session.log[**id].has_written() && may_leave_other_data(it));
    let diverging = BTreeSet::from_iter(writes.map(|(id, _)| *id));
    drop_guesses(&mut all, session);
    for suspect in &mut all {
        let name = |id: &StepId| &session.catalog[session.log[*id].step.operation].name;
        suspect.steps.retain(|id, _| !known.has(&suspect.signature, name(id)));
    }
    all.retain(|suspect| {
        !suspect.steps.is_empty() && earlier.iter().all(|it| it.signature != suspect.signature)
    });
    all.sort_by_key(|suspect| is_weak(suspect, session));

    let mut budget = REQUESTS_TO_SHRINK_ALL;
    let suspect = |(number, sightings): (usize, Sightings)| {
        let last = plainest(&sightings, &diverging, session);
        let mut suspect = describe(&sightings, last, session);
        suspect.may_only_follow =
            diverging.first().is_some_and(|first| sightings.steps.keys().all(|id| id > first));
        if earlier.len() + number < MOST_SUSPECTS {
            let mut scripts = scripts(last, &sightings.steps[&last], &diverging, session);
            let is_flaky = session.recurs.get(&sightings.signature) == Some(&false);
            let is_searched = session.is_in_step()
                && session.ending_since.is_none()
                && !suspect.is_weak
                && !suspect.ends_the_start
                && !is_flaky;
            let recurs = is_searched && search(&mut scripts, &sightings.signature, session, &mut budget);
            if !suspect.ends_the_start
                && session.log[last].endings.head.is_failure()
                && !(recurs && always_fails(&scripts[0], session))
            {
                suspect.repeats = repeats(last, &sightings, &session.log);
            }
            suspect.lines = lines_of(scripts[0].keys().copied(), session);
            // A line that only earlier writes ran may have left what the last step shows.
            if let Some(longer) = scripts.get(1).filter(|_| suspect.lines.is_empty()) {
                suspect.lines = lines_of(longer.keys().copied(), session);
            }
            suspect.scripts = scripts.iter().map(|script| candidate(script, session)).collect();
        }
        suspect
    };
    let mut suspects = Vec::from_iter(all.into_iter().enumerate().map(suspect));

    // One crash shows in whichever request came next.
    let mut blamed = BTreeSet::new();
    suspects.retain(|it| !it.ends_the_start || blamed.insert(it.sightings[0].0.clone()));
    // After the first crash of a start, any steps would seem to show another.
    suspects.iter_mut().filter(|it| it.ends_the_start).skip(1).for_each(|it| it.scripts.clear());
    suspects
}

/// Where a known operation shows a difference, a guess that shows it too adds nothing, and depends on the seed.
fn drop_guesses(all: &mut [Sightings], session: &Session<'_>) {
    let is_sure = |id: &StepId| {
        let (step, catalog) = (&session.log[*id].step, &session.catalog);
        let operation = &catalog[step.operation];
        !operation.is_guess
            && step.path == operation.path
            && (!catalog.has_contract || operation.origins.first() <= Some(&Origin::Replies))
    };
    let change = |it: &Finding| (it.subject.clone(), it.change.class().0);
    let sure = all.iter().flat_map(|it| &it.steps).filter(|(id, _)| is_sure(id));
    let sure = BTreeSet::from_iter(sure.map(|(_, it)| change(it)));
    for suspect in all {
        suspect.steps.retain(|id, it| is_sure(id) || !sure.contains(&change(it)));
    }
}

/// An operation that only head has is suspect if it brings head down, or fails and never works.
pub(super) fn of_new_operations(steps: Range<usize>, session: &mut Session<'_>) -> Vec<Suspect> {
    let mut by_operation = BTreeMap::<_, Vec<_>>::new();
    let is_new = |step: &Step| {
        let operation = &session.catalog[step.operation];
        operation.is_new
            && step.path == operation.path
            && operation.origins.first() < Some(&Origin::Convention)
    };
    for id in steps.map(StepId).filter(|id| is_new(&session.log[*id].step)) {
        by_operation
            .entry(session.log[id].step.operation)
            .or_default()
            .push((id, session.log[id].endings.head));
    }
    let failure = |sent: Vec<(StepId, Ending)>| {
        let never_works = !sent.iter().any(|(_, ending)| ending.is_success());
        let lost = sent.iter().find(|(_, ending)| ending.is_lost());
        Some(lost.or(sent.iter().find(|(_, ending)| never_works && ending.is_failure()))?.0)
    };
    by_operation
        .into_values()
        .filter_map(failure)
        .filter_map(|last| of_new_operation(last, session))
        .collect()
}

fn of_new_operation(last: StepId, session: &mut Session<'_>) -> Option<Suspect> {
    let ending = session.log[last].endings.head;
    let (change, subject) =
        if ending.is_lost() { (Change::Error, "error") } else { (Change::Status, "status") };
    let edit = Sides::new(
        "no such operation".to_owned(),
        ending.status().map_or("no reply".to_owned(), |it| it.to_string()),
    );
    let operation = &session.catalog[session.log[last].step.operation];
    let (signature, finding) =
        super::signature::of(vec![Finding::new(Part::Status, change, subject, edit)], operation, None)
            .pop()?;
    let suspect = describe(&Sightings { signature, steps: [(last, finding)].into() }, last, session);
    Some(Suspect { scripts: vec![candidate(&session.log.script([last]), session)], ..suspect })
}

fn is_weak(suspect: &Sightings, session: &Session<'_>) -> bool {
    let is_a_failure = suspect.steps.keys().any(|id| session.log[*id].endings.head.is_failure());
    let is_fleeting = session.recurs.get(&suspect.signature) == Some(&false) && suspect.steps.len() == 1;
    !is_a_failure
        && (is_fleeting
            || suspect
                .steps
                .iter()
                .all(|(id, it)| session.triage.is_doubtful(session.log[*id].step.operation, it)))
}

/// A new field or header is in a write's wording. Another status or value is likely in what it stored.
fn may_leave_other_data(finding: &Finding) -> bool {
    match finding.part {
        Part::Status | Part::Database => true,
        Part::Body => {
            !matches!(finding.change, Change::Added | Change::Removed | Change::Type | Change::Format)
        }
        _ => false,
    }
}

/// The step that needs the least before it. A list seems to need nothing, but may show what any write stored. So a step
/// comes first if it ran a changed line, or a write to its own resource did.
fn plainest(suspect: &Sightings, diverging: &BTreeSet<StepId>, session: &Session<'_>) -> StepId {
    let log = &session.log;
    let first_write = log.writes_before(log.next_id()).next();
    let cost = |id: &StepId| {
        let script = log.script([*id]);
        let is_tainted = script.keys().any(|it| it != id && diverging.contains(it));
        let is_late = |first: Option<&StepId>| first.is_some_and(|first| id > first);
        let related = log.related_writes(&script);
        let is_unexplained = lines_of(script.keys().chain(&related).copied(), session).is_empty();
        let steps = script.len() + related.len();
        (is_tainted, is_unexplained, is_late(first_write.as_ref()), is_late(diverging.first()), steps, *id)
    };
    suspect.steps.keys().copied().take(MOST_SUSPECTS).min_by_key(cost).unwrap_or_default()
}

fn describe(suspect: &Sightings, last: StepId, session: &Session<'_>) -> Suspect {
    let operation = |id: StepId| &session.catalog[session.log[id].step.operation];
    let incident = session.incidents.iter().find(|it| it.witness == last && it.side == Side::Head);
    let blamed = incident.filter(|it| it.step != last).map(|it| operation(it.step).name.clone());
    let mut sightings =
        vec![(blamed.unwrap_or_else(|| operation(last).name.clone()), suspect.steps[&last].clone())];
    for (id, finding) in suspect.steps.iter().filter(|(id, _)| **id != last) {
        if sightings.iter().all(|(known, _)| *known != operation(*id).name) {
            sightings.push((operation(*id).name.clone(), finding.clone()));
        }
    }
    Suspect {
        signature: suspect.signature.clone(),
        operation: operation(last).clone(),
        may_write: session.writes != Writes::Nothing,
        lines: lines_of(session.log.script([last]).into_keys(), session),
        origin: None,
        sightings,
        scripts: Vec::new(),
        is_weak: is_weak(suspect, session),
        may_only_follow: false,
        worked_on_one_side: !session.log[last].endings.map(Ending::is_success).agree(),
        repeats: None,
        ends_the_start: session.log[last].endings.head.is_lost() && incident.is_some(),
    }
}

fn lines_of(steps: impl Iterator<Item = StepId>, session: &Session<'_>) -> Vec<RanLine> {
    session.coverage.as_ref().map(|coverage| coverage.lines_of(steps)).unwrap_or_default()
}

/// Ever longer scripts that end in `last`. Only the longest has the writes that went differently.
fn scripts(
    last: StepId,
    finding: &Finding,
    diverging: &BTreeSet<StepId>,
    session: &Session<'_>,
) -> Vec<Script> {
    let log = &session.log;
    let culprit =
        session.incidents.iter().find(|it| it.witness == last && it.side == Side::Head).map(|it| it.step);
    let own = log.script([last].into_iter().chain(culprit));
    let with = |writes: Vec<StepId>| {
        let script = log.script(own.keys().copied().chain(writes));
        log.without(&script, |id| diverging.contains(&id) && !own.contains_key(&id))
    };
    let latest = |mut writes: Vec<StepId>| writes.split_off(writes.len().saturating_sub(MOST_RELATED_WRITES));

    let shown =
        [finding].into_iter().chain(&finding.folded).flat_map(Finding::texts).collect::<Vec<_>>().join(" ");
    let named = log.script(own.keys().copied().chain(log.makers_named_in(&shown, last).into_iter().take(3)));
    let mut related = [Vec::from_iter(named.keys().copied()), latest(log.related_writes(&named))].concat();
    let ran_the_change = |id: &StepId| !lines_of([*id].into_iter(), session).is_empty();
    if !related.iter().any(ran_the_change) {
        related.extend(latest(log.writes_before(last).filter(ran_the_change).collect()));
    }
    related.extend(latest(log.writes_that_use(&related, last)));
    let related = with(related);
    let kind = |id: &StepId| &session.catalog[log[*id].step.operation].kind;
    let mut around = latest(log.related_writes(&related));
    around.extend(latest(log.writes_before(last).filter(|id| kind(id) == kind(&last)).collect()));
    around.extend(log.writes_before(last).rev().take(3).chain(related.keys().copied()));
    let all = log.script(log.writes_before(last).chain(own.keys().copied()));

    let mut scripts = vec![related, with(around), all];
    // Without a resource of its own, a live try cannot tell whether the writes before it matter.
    if !log.names_own_resource(last, &own) || session.executor.takes_turns() {
        scripts.insert(0, own);
    }
    scripts.dedup();
    scripts
}

/// Cuts down the first of the shorter scripts that shows the suspect on the live instances, and puts that first.
fn search(
    scripts: &mut Vec<Script>,
    signature: &Signature,
    session: &mut Session<'_>,
    all_left: &mut usize,
) -> bool {
    let Some(last) = scripts[0].keys().next_back().copied() else { return false };
    let (ending, given) = (session.log[last].endings.base, REQUESTS_TO_SHRINK_ONE.min(*all_left));
    let (own, mut left) = (session.log.script([last]), given);
    let mut writes = session.log.writes_to_its_resource(last);
    writes.extend(session.log.writes_that_use(&writes, last));
    writes.retain(|id| scripts.iter().take(2).any(|script| script.contains_key(id)));
    let nearest = session.log.script(writes.into_iter().chain([last]));
    let mut oracle = LiveOracle { session, signature, ending };
    let mut tried = Vec::from_iter([own, nearest].into_iter().chain(scripts.iter().take(2).cloned()));
    tried.dedup();
    let showing = tried.into_iter().find(|script| {
        let is_affordable = script.len() <= left;
        left = left.saturating_sub(script.len());
        is_affordable && oracle.shows_the_difference(script)
    });

    let shrunk = showing.map(|script| shrink(script, &mut oracle, &mut left));
    *all_left -= given - left;
    let Some(shrunk) = shrunk else { return false };
    // A script that was only made plainer shows no more than the plainer one.
    scripts.retain(|script| !script.keys().eq(shrunk.keys()));
    scripts.insert(0, shrunk);
    true
}

/// A failure that shows by chance may have shown in the search too.
fn always_fails(script: &Script, session: &mut Session<'_>) -> bool {
    (0..TRIES_OF_A_FAILURE).all(|_| !session.attempt(script).1.is_empty())
}

/// `None` unless the same operation also worked on head.
fn repeats(last: StepId, suspect: &Sightings, log: &Log) -> Option<u32> {
    let operation = log[last].step.operation;
    let sent = log
        .iter()
        .filter(|(_, it)| it.step.operation == operation && it.endings.base == log[last].endings.base)
        .count();
    let failed = suspect.steps.keys().filter(|id| log[**id].step.operation == operation).count();
    (sent > failed).then(|| (FAILURES_IN_A_START * sent / failed).min(MOST_REPEATS) as u32)
}

pub(super) fn candidate(script: &Script, session: &mut Session<'_>) -> Candidate {
    let is_quiet = script.keys().all(|id| !session.log[*id].has_written());
    let steps = session.log.renewed(script, StepId(0));
    let links = Vec::from_iter(steps.iter().flat_map(Step::links));
    let (mut names, mut counts) = (BTreeMap::new(), BTreeMap::<String, usize>::new());
    for link in &links {
        names.entry((link.step, &link.extraction)).or_insert_with(|| {
            let count = counts.entry(variable_stem(link)).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 { format!("{}_{count}", variable_stem(link)) } else { variable_stem(link) }
        });
    }

    let variable = |link: &Link| names[&(link.step, &link.extraction)].clone();
    let mut routes = Vec::from_iter(steps.iter().map(|step| session.route(step, &variable)));
    for link in &links {
        if let Some(supplier) = routes.get_mut(link.step.0) {
            supplier.extract.insert(variable(link), link.extraction.clone());
        }
    }
    let redirects =
        |id: &StepId| session.log[*id].endings.any(|ending| matches!(ending, Ending::Status(300..400)));
    let shown = routes
        .iter()
        .zip(script.keys())
        .map(|(route, id)| Route { follow: route.follow.filter(|_| redirects(id)), ..route.clone() });
    let numbers = Vec::from_iter(
        links.iter().filter(|link| !link.value.as_str().starts_with('"')).map(|link| variable(link)),
    );
    let standalone = session.executor.standalone(&Vec::from_iter(shown));
    Candidate {
        routes,
        reproducer: Reproducer::new(standalone, &numbers.iter().map(String::as_str).collect()),
        is_quiet,
    }
}
