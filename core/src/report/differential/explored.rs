//! What exploring a service found, as findings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{merge, warning};
use crate::catalog::Origin;
use crate::evidence::{Finding, Harm, Standing};
use crate::experiment::{Confirmation, Discovery, Exploration, Question};
use crate::explore::{Reach, Reached};
use crate::observation::snapshot::Snapshot;
use crate::report::causes::fingerprint::of_explored;
use crate::report::gate::{Gate, Places, Ruled, is_for_routes};
use crate::report::{
    Cause, CauseLines, Command, Coverage, Findings, Item, MissedOperation, Note, NoteKind, Verdict, causes,
};
use crate::rules::{FailOn, Rule, aliases};
use crate::words::counted;
use crate::{Options, Report};

const MOST_FOLLOWERS: usize = 20;

/// How much exploring asked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Effort {
    /// With the same commits, it gives the same requests.
    pub seed: u64,
    /// Those that were made up, each counted once.
    pub requests: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<FoundOperation>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FoundOperation {
    pub operation: String,
    /// `contract`, `config`, `replies`, `source`, `tests` or `guessed`, the surest first.
    pub found_in: Vec<String>,
}

/// Its items are operations.
pub struct Explored {
    pub(super) findings: Findings,
    pub(super) effort: Effort,
    pub(super) reach: Option<Reach>,
    pub(crate) has_ended_early: bool,
}

impl Explored {
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// `routes` is the report on the typed routes, whose coverage this adds to. `head` is their snapshot.
    pub fn new(
        exploration: &Exploration,
        head: &Snapshot<'_>,
        routes: Option<&Report>,
        options: &Options,
    ) -> Self {
        let (rules, all, service) = (&options.rules_with(&head.rules), options.all, head.service.as_deref());
        let gate = Gate { rules, fail_on: options.fail_on_with(head.fail_on).unwrap_or(FailOn::Any) };
        let mut findings = Findings::new(Command::Differential);
        findings.requests = Some(exploration.requests);
        findings.items = exploration.operations.iter().filter_map(item).collect();
        findings.noise = causes::noise(&exploration.noise);
        for discovery in &exploration.confirmed {
            let view = Sightings { discovery, service, rules };
            for ruled in gate.rule(discovery.sightings.iter().collect(), &view) {
                findings.enter(view.cause(&ruled.places, all), &ruled);
                view.mark(&mut findings.items, &ruled);
            }
        }
        let unsettled = |discovery| {
            Sightings { discovery, service, rules }.cause(&Vec::from_iter(&discovery.sightings), all)
        };
        findings.unsettled = exploration.unsettled.iter().map(unsettled).collect();
        for noise in &mut findings.noise {
            noise.items.sort_unstable();
            noise.items.dedup();
        }
        findings.notes = notes(exploration);
        findings.notes.extend(origins(exploration));
        findings.coverage = Some(coverage(routes.and_then(|it| it.findings.coverage.as_ref()), exploration));
        let operations = exploration.operations.iter().map(found).collect();
        findings.verdict = findings.verdict_of_items().unwrap_or(Verdict::Same);
        Self {
            findings,
            effort: Effort { seed: exploration.seed, requests: exploration.requests, operations },
            reach: exploration.reach.as_ref().map(of_lines),
            has_ended_early: exploration.has_ended_early,
        }
    }
}

/// What the starts so far leave open of the suspects. `head` is the snapshot of the typed routes.
pub fn open_suspects(confirmation: &Confirmation, head: &Snapshot<'_>, options: &Options) -> Vec<Question> {
    let (rules, service) = (&options.rules_with(&head.rules), head.service.as_deref());
    let gate = Gate { rules, fail_on: options.fail_on_with(head.fail_on).unwrap_or(FailOn::Any) };
    confirmation.questions(&|discovery| {
        let ruled = gate.rule(discovery.sightings.iter().collect(), &Sightings { discovery, service, rules });
        ruled.iter().all(|it| it.decision.standing() != Standing::Fails)
    })
}

/// The lines of the typed routes are in their own report.
fn of_lines(reach: &Reach) -> Reach {
    Reach { lines: reach.lines.clone(), near_misses: reach.near_misses.clone(), ..Reach::default() }
}

fn item(operation: &Reached) -> Option<Item> {
    let name = operation.name.clone();
    match operation.compared? {
        0 if operation.statuses.is_empty() => None,
        0 => Some(Item::unanswered(
            name,
            Verdict::NotChecked,
            "its requests need what an earlier step failed to give on head",
        )),
        _ => Some(Item::new(name, Verdict::Same)),
    }
}

/// An operation, and how a difference showed there.
type Sighting = (String, Finding);

struct Sightings<'s> {
    discovery: &'s Discovery,
    service: Option<&'s str>,
    rules: &'s [Rule],
}

impl Places<&Sighting> for Sightings<'_> {
    fn is_in_scope(&self, (operation, _): &&Sighting, rule: &Rule) -> bool {
        is_for_routes(rule, || aliases(operation, None, self.service.as_slice()))
    }

    fn kinds(&self, (_, finding): &&Sighting) -> Vec<(&'static str, Harm)> {
        // What only follows from it has no cause of its own, and must not pass with a milder one.
        let followers = self.discovery.followers.iter().flat_map(|it| &it.sightings).map(|(_, it)| it);
        let others = finding.folded.iter().chain(followers).filter(|_| finding.harm() != Harm::Failure);
        [finding].into_iter().chain(others).flat_map(causes::kinds).collect()
    }

    /// It covers the values of the reproducer, or those of an accept rule's steps if they still give what was accepted.
    fn fingerprint(&self, sightings: &[&Sighting]) -> String {
        let operations = Vec::from_iter(sightings.iter().map(|(operation, _)| operation.as_str()));
        let of = |showed: &[Finding]| of_explored(&Vec::from_iter(showed), &operations);
        let is_accepted = |it: &String| self.rules.iter().any(|rule| rule.accept.as_ref() == Some(it));

        let own = of(&[std::slice::from_ref(&sightings[0].1), &self.discovery.merged].concat());
        let mut replayed = self.discovery.replayed.iter().map(|showed| of(showed));
        if is_accepted(&own) { own } else { replayed.find(is_accepted).unwrap_or(own) }
    }
}

impl Sightings<'_> {
    fn mark(&self, items: &mut Vec<Item>, ruled: &Ruled<'_, &Sighting>) {
        let verdict = match ruled.decision.standing() {
            Standing::Fails => Verdict::Changed,
            Standing::Noted => Verdict::Compatible,
            Standing::Accepted => Verdict::Same,
            Standing::Ignored => return,
        };
        let Discovery { side_by_side, sightings, .. } = self.discovery;
        for (operation, _) in &ruled.places {
            let mut item = Item::new(operation.clone(), verdict);
            if *operation == sightings[0].0 {
                item.show(side_by_side.clone());
            }
            merge::add_item(items, item);
        }
    }

    fn cause(&self, sightings: &[&Sighting], all: bool) -> Cause {
        let found = Vec::from_iter(sightings.iter().map(|(name, finding)| (name.as_str(), finding)));
        let [first, whole] =
            [&found[..1], &found].map(|it| causes::cause(it, Command::Compare, self.service, all));
        let discoveries = [self.discovery].into_iter().chain(&self.discovery.followers);
        let mut cause = Cause {
            lines: CauseLines::of(discoveries.flat_map(|it| &it.lines)),
            fingerprint: self.fingerprint(sightings),
            places: whole.places,
            rule: whole.rule,
            reproducer: self.discovery.reproducer.clone(),
            ..first
        };
        let followers = self.discovery.followers.iter().filter_map(|follower| follower.sightings.first());
        let line =
            |(operation, finding): &Sighting| format!("later, {operation}: {}", causes::summary(&[finding]));
        cause.places[0]
            .folded
            .splice(..0, followers.take(if all { usize::MAX } else { MOST_FOLLOWERS }).map(line));
        cause
    }
}

fn notes(exploration: &Exploration) -> Vec<Note> {
    let incidents = exploration
        .incidents
        .iter()
        .map(|(what, steps)| warning(format!("{what}:\n{}", steps.curl.join("\n"))));
    let mut notes = Vec::from_iter(incidents);
    let added = Vec::from_iter(
        exploration.operations.iter().filter(|it| it.compared.is_none() && !it.statuses.is_empty()),
    );
    let names =
        Vec::from_iter(added.iter().map(|operation| format!("{} ({})", operation.name, tally(operation))));
    let text = format!(
        "{} that only head has had nothing to be compared with: {}",
        counted(added.len(), "operation"),
        names.join("; ")
    );
    notes.extend((!added.is_empty()).then_some(Note { kind: NoteKind::Info, text }));
    notes
}

/// `12 × 403, 3 × 404`.
fn tally(operation: &Reached) -> String {
    Vec::from_iter(operation.statuses.iter().map(|(status, count)| format!("{count} × {status}"))).join(", ")
}

fn found(operation: &Reached) -> FoundOperation {
    let mut found_in = Vec::from_iter(operation.origins.iter().map(|origin| origin.words().to_owned()));
    found_in.dedup();
    FoundOperation { operation: operation.name.clone(), found_in }
}

/// How many operations each source was the surest for, unless all are the contract's.
fn origins(exploration: &Exploration) -> Option<Note> {
    let mut counts = BTreeMap::<_, usize>::new();
    for origin in exploration.operations.iter().filter_map(|it| it.origins.first()) {
        let place = match origin.words() {
            "guessed" => "by guessing".to_owned(),
            "replies" => "in replies".to_owned(),
            other => format!("in the {other}"),
        };
        *counts.entry(place).or_default() += 1;
    }
    let parts = Vec::from_iter(counts.iter().rev().map(|(place, count)| format!("{count} {place}")));
    let text = format!("found {}: {}", counted(exploration.operations.len(), "operation"), parts.join(", "));
    exploration
        .operations
        .iter()
        .any(|it| !it.origins.contains(&Origin::Contract))
        .then_some(Note { kind: NoteKind::Info, text })
}

/// Of the contract's operations, or without a contract of those that were found.
fn coverage(of_routes: Option<&Coverage>, exploration: &Exploration) -> Coverage {
    let still_missed = |missed: MissedOperation| {
        let why = match exploration.operations.iter().find(|operation| operation.name == missed.operation) {
            Some(Reached { left_out: Some(why), .. }) => why.clone(),
            Some(operation) if operation.successes > 0 => return None,
            Some(operation @ Reached { refusal: Some(refusal), .. }) => {
                format!("it got only {}, such as {}", tally(operation), refusal.trim_end())
            }
            Some(operation) if !operation.statuses.is_empty() => format!("it got only {}", tally(operation)),
            _ => "no request could be made for it".to_owned(),
        };
        Some(MissedOperation { why: Some(why), ..missed })
    };
    let all_missed = || {
        let missed = |it: &Reached| MissedOperation { operation: it.name.clone(), changed: false, why: None };
        let missed = Vec::from_iter(exploration.operations.iter().map(missed));
        Coverage { operations: missed.len(), missed, ..Coverage::default() }
    };
    let coverage = of_routes.cloned().unwrap_or_else(all_missed);
    Coverage { missed: coverage.missed.into_iter().filter_map(still_missed).collect(), ..coverage }
}
