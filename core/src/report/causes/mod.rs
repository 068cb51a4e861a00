//! From the findings of all items to the causes of a report.

mod group;
mod ledger;
mod wording;

use std::cmp::Reverse;

use group::{Member, group};
pub(super) use ledger::noise;
pub(super) use wording::summary;

use super::{Cause, Command, Findings, Harm, Item, Part, Place, Verdict, unused_accepts, unused_note};
use crate::Options;
use crate::document::Json;
use crate::evidence::{Finding, Judged, Judgement, Outcome};
use crate::input::sha256_hex;
use crate::rules::{Rule, accepting};

/// The most places that a cause lists beyond one for each item, and the most lines under a status.
const MOST_PLACES: usize = 200;
const MOST_FOLDED: usize = 50;

impl Item {
    pub(super) fn of(Judged { name, outcome }: &Judged) -> Self {
        let verdict = match (&outcome.unchecked, outcome.open_findings().next()) {
            (_, Some(_)) => Verdict::Changed,
            (Some(_), None) => Verdict::NotChecked,
            (None, None) => Verdict::Same,
        };
        Self { name: name.clone(), verdict, reason: outcome.unchecked.clone(), sides: None }
    }
}

/// Fills in causes, unsettled places, noise and unused rules, and marks the findings that `rules` accept.
pub(super) fn explain(report: &mut Findings, judgement: &mut Judgement, rules: &[Rule], options: &Options) {
    let Judgement { items, unused_rules } = judgement;
    let mut accepted = Vec::new();
    for (mut cause, members) in causes(items, |outcome| &outcome.findings, report.command, options.all) {
        cause.accepted_because = accepting(rules, &cause.fingerprint).map(str::to_owned);
        if cause.accepted_because.is_some() {
            accepted.extend(members);
            report.accepted.push(cause);
        } else {
            report.causes.push(cause);
        }
    }
    report.causes.sort_by_cached_key(|cause| {
        (cause.harm, Reverse(cause.places.chunk_by(|a, b| a.item == b.item).count()))
    });
    accepted.into_iter().for_each(|(item, at)| items[item].outcome.findings[at].accepted = true);

    let unsettled = causes(items, |outcome| &outcome.unsettled, report.command, options.all);
    report.unsettled = unsettled.into_iter().map(|(cause, _)| cause).collect();
    report.noise = noise(items);
    let unused: Vec<_> = unused_accepts(rules, &report.accepted).collect();
    report.notes.extend(unused.into_iter().chain(unused_rules.iter().map(unused_note)));
}

fn causes(
    items: &[Judged],
    findings: fn(&Outcome) -> &Vec<Finding>,
    command: Command,
    all: bool,
) -> Vec<(Cause, Vec<Member>)> {
    let lists: Vec<_> = items.iter().map(|item| findings(&item.outcome).as_slice()).collect();
    let with_cause = |members: Vec<Member>| {
        let found = members.iter().map(|&(item, at)| (items[item].name.as_str(), &lists[item][at]));
        (cause(&Vec::from_iter(found), command, all), members)
    };
    // The `json` verb has one item, and folding its causes would leave one line.
    group(&lists, command != Command::Json).into_iter().map(with_cause).collect()
}

pub(super) fn cause(found: &[(&str, &Finding)], command: Command, all: bool) -> Cause {
    let findings: Vec<_> = found.iter().map(|(_, finding)| *finding).collect();
    let (kind, harm) = findings
        .iter()
        .map(|finding| (finding.change.class().0, finding.harm()))
        .min_by_key(|(_, harm)| *harm)
        .unwrap_or(("", Harm::Value));
    let is_listed = |at: usize| all || at < MOST_PLACES || found[at - 1].0 != found[at].0;
    let places: Vec<_> =
        (0..found.len()).filter(|&at| is_listed(at)).map(|at| place(found[at].0, found[at].1, all)).collect();
    Cause {
        fingerprint: fingerprint(found, command),
        kind: kind.to_owned(),
        harm,
        part: findings.first().map_or(Part::Body, |finding| finding.part),
        summary: summary(&findings),
        total_places: Some(found.len()).filter(|&total| total > places.len()),
        places,
        rule: rule_to_paste(found, command),
        starts: findings.iter().filter_map(|finding| finding.starts).max_by_key(|starts| starts.seen()),
        accepted_because: None,
        declared: findings.iter().filter_map(|finding| finding.declared).min(),
        contract: None,
        reproducer: None,
    }
}

fn place(item: &str, finding: &Finding, all: bool) -> Place {
    let shown = if all { finding.folded.len() } else { finding.folded.len().min(MOST_FOLDED) };
    let mut folded: Vec<_> = finding.folded[..shown].iter().map(wording::line).collect();
    folded.extend(
        (shown < finding.folded.len()).then(|| format!("… and {} more", finding.folded.len() - shown)),
    );
    Place { item: item.to_owned(), folded, ..finding.place.clone() }
}

/// Indexes and line numbers stay out of it, so that it survives an unrelated insertion.
fn fingerprint(found: &[(&str, &Finding)], command: Command) -> String {
    let line = |(item, finding): &(&str, &Finding)| {
        let Finding { part, change, subject, edit, detail, base_varied, .. } = finding;
        // A document is named after its file, which may be anywhere. A whole value that varies has no words of its own.
        let item = if command == Command::Json { "" } else { item };
        let edit = if *base_varied && edit.head.is_empty() { ("", "") } else { (&*edit.base, &*edit.head) };
        Json::of(&(item, part, change.class().0, subject, edit, detail)).as_str().to_owned()
    };
    let mut lines: Vec<_> = found.iter().map(line).collect();
    lines.sort_unstable();
    sha256_hex(lines.concat().as_bytes())[..12].to_owned()
}

fn rule_to_paste(found: &[(&str, &Finding)], command: Command) -> Option<String> {
    let (item, first) = found.first()?;
    let (action, argument) =
        first.rule.as_ref().filter(|_| found.iter().all(|(_, other)| other.rule == first.rule))?;
    let scope = match command {
        Command::Compare => Some("routes"),
        Command::Differential => Some("probes"),
        _ => None,
    };
    let scope = scope.filter(|_| found.iter().all(|(other, _)| other == item));
    let scope = scope.map(|key| format!(r#""{key}": {}, "#, Json::of(item).as_str())).unwrap_or_default();
    Some(format!(r#"{{{scope}"{action}": {}, "reason": "why this is noise"}}"#, Json::of(argument).as_str()))
}
