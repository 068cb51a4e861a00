//! What exploring a service found, as findings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{merge, warning};
use crate::evidence::Finding;
use crate::experiment::explore::{Discovery, Exploration, Reached};
use crate::report::snapshots::transcript;
use crate::report::{
    Cause, Command, Coverage, Findings, Item, MissedOperation, Note, NoteKind, Verdict, causes,
};
use crate::rules::{Rule, accepting};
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
}

/// Its items are operations.
pub struct Explored {
    pub(super) findings: Findings,
    pub(super) effort: Effort,
}

impl Explored {
    /// `routes` is the report on the typed routes, whose coverage this adds to. `rules` are those of their config.
    pub fn new(
        exploration: &Exploration,
        rules: &[Rule],
        routes: Option<&Report>,
        options: &Options,
    ) -> Self {
        let (rules, all) = (&options.rules_with(rules), options.all);
        let mut findings = Findings::new(Command::Differential);
        findings.items = exploration.operations.iter().filter_map(item).collect();
        for discovery in &exploration.confirmed {
            let mut cause = cause(discovery, all);
            cause.accepted_because = accepting(rules, &cause.fingerprint).map(str::to_owned);
            if cause.accepted_because.is_some() {
                findings.accepted.push(cause);
            } else {
                mark_changed(&mut findings.items, discovery);
                findings.causes.push(cause);
            }
        }
        findings.unsettled = exploration.unsettled.iter().map(|discovery| cause(discovery, all)).collect();
        for (operation, finding) in exploration.untried.iter().flat_map(|discovery| &discovery.sightings) {
            let reason =
                format!("`{}` differed, among too many other differences to reproduce each", finding.subject);
            merge::add_item(
                &mut findings.items,
                merge::unanswered(operation.clone(), Verdict::NotChecked, &reason),
            );
        }
        findings.noise = causes::noise(&exploration.noise);
        for noise in &mut findings.noise {
            noise.items.sort_unstable();
            noise.items.dedup();
        }
        findings.notes = notes(exploration);
        findings.coverage =
            routes.and_then(|it| it.findings.coverage.as_ref()).map(|it| coverage(it, exploration));
        let has = |verdict: &Verdict| findings.items.iter().any(|item| item.verdict == *verdict);
        findings.verdict =
            [Verdict::Changed, Verdict::NotChecked].into_iter().find(has).unwrap_or(Verdict::Same);
        Self { findings, effort: Effort { seed: exploration.seed, requests: exploration.requests } }
    }
}

fn item(operation: &Reached) -> Option<Item> {
    let name = operation.name.clone();
    match operation.compared? {
        0 if operation.statuses.is_empty() => None,
        0 => Some(merge::unanswered(
            name,
            Verdict::NotChecked,
            "its requests need what an earlier step failed to give on head",
        )),
        _ => Some(Item { name, verdict: Verdict::Same, reason: None, sides: None }),
    }
}

fn mark_changed(items: &mut Vec<Item>, discovery: &Discovery) {
    let replies =
        discovery.replies.as_ref().and_then(|it| it.as_ref().map(|entry| entry.replies().next()).both());
    let mut sides = replies.and_then(transcript::of_both);
    for (operation, _) in &discovery.sightings {
        merge::add_item(
            items,
            Item { name: operation.clone(), verdict: Verdict::Changed, reason: None, sides: sides.take() },
        );
    }
}

fn cause(discovery: &Discovery, all: bool) -> Cause {
    let found: Vec<(&str, &Finding)> =
        discovery.sightings.iter().map(|(name, finding)| (name.as_str(), finding)).collect();
    let (first, whole) =
        (causes::cause(&found[..1], Command::Compare, all), causes::cause(&found, Command::Compare, all));
    let mut cause = Cause {
        fingerprint: discovery.fingerprint.clone(),
        places: whole.places,
        rule: whole.rule,
        reproducer: discovery.reproducer.clone(),
        ..first
    };
    let followers = discovery.followers.iter().filter_map(|follower| follower.sightings.first());
    let line = |(operation, finding): &(String, Finding)| {
        format!("later, {operation}: {}", causes::summary(&[finding]))
    };
    cause.places[0]
        .folded
        .splice(..0, followers.take(if all { usize::MAX } else { MOST_FOLLOWERS }).map(line));
    cause
}

fn notes(exploration: &Exploration) -> Vec<Note> {
    let mishaps = exploration
        .mishaps
        .iter()
        .map(|(what, steps)| warning(format!("{what}:\n{}", steps.curl.join("\n"))));
    let mut notes = Vec::from_iter(mishaps);
    notes.extend(exploration.is_cut_short.then(|| {
        warning("Exploring ended early, after too many fresh starts. Name what brings them about under `exclude`.")
    }));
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

fn coverage(of_routes: &Coverage, exploration: &Exploration) -> Coverage {
    let still_missed = |missed: &MissedOperation| {
        let why = match exploration.operations.iter().find(|operation| operation.name == missed.operation) {
            Some(Reached { left_out: Some(why), .. }) => why.clone(),
            Some(operation) if operation.statuses.keys().any(|status| *status < 400) => return None,
            Some(operation) if !operation.statuses.is_empty() => format!("it got only {}", tally(operation)),
            _ => "no request could be made for it".to_owned(),
        };
        Some(MissedOperation { why: Some(why), ..missed.clone() })
    };
    Coverage {
        operations: of_routes.operations,
        missed: of_routes.missed.iter().filter_map(still_missed).collect(),
    }
}
