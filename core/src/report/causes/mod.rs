//! From the findings of all items to the causes of a report.

pub(super) mod fingerprint;
mod group;
mod ledger;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fingerprint::Found;
use group::{Member, group};
pub(super) use ledger::noise;
pub(super) use wording::summary;

use super::gate::{Gate, Places};
use super::{Cause, Command, Findings, Harm, Item, Part, Place, Verdict};
use crate::document::Json;
use crate::evidence::{Finding, Judged, Judgement, Outcome, Standing};
use crate::rules::Rule;
use crate::words::escaped_for_json;

/// The most places that a cause lists beyond one for each item, and the most lines under a status.
const MOST_PLACES: usize = 200;
const MOST_FOLDED: usize = 50;

impl Item {
    pub(super) fn of(Judged { name, outcome }: &Judged) -> Self {
        let has = |standing| outcome.findings.iter().any(|finding| finding.standing == standing);
        let verdict = match &outcome.unchecked {
            _ if has(Standing::Fails) => Verdict::Changed,
            Some(_) => Verdict::NotChecked,
            None if has(Standing::Noted) => Verdict::Compatible,
            None => Verdict::Same,
        };
        Self { reason: outcome.unchecked.clone(), ..Self::new(name.clone(), verdict) }
    }
}

/// How the findings of one comparison become causes.
pub(super) struct Terms<'t> {
    pub gate: Gate<'t>,
    /// Whether a rule holds for the item at an index.
    pub is_in_scope: &'t dyn Fn(usize, &Rule) -> bool,
    /// The service whose routes the items are.
    pub service: Option<&'t str>,
    pub all: bool,
}

struct Members<'m> {
    items: &'m [Judged],
    command: Command,
    terms: &'m Terms<'m>,
}

impl<'m> Members<'m> {
    fn found(&self, members: &[Member]) -> Vec<Found<'m>> {
        let found =
            |&(item, at): &Member| (self.items[item].name.as_str(), &self.items[item].outcome.findings[at]);
        members.iter().map(found).collect()
    }

    /// Requests that are newly refused for different reasons are different causes.
    fn by_complaint(&self, members: Vec<Member>) -> Vec<Vec<Member>> {
        let mut parts: BTreeMap<_, Vec<Member>> = BTreeMap::new();
        for (member, found) in members.iter().zip(self.found(&members)) {
            let is_refused =
                found.1.statuses().is_some_and(|it| it.base < 400 && (400..500).contains(&it.head));
            parts.entry(is_refused.then(|| fingerprint::complaint(&found))).or_default().push(*member);
        }
        let mut parts = Vec::from_iter(parts.into_values());
        parts.sort_unstable();
        parts
    }
}

impl Places<Member> for Members<'_> {
    fn is_in_scope(&self, (item, _): &Member, rule: &Rule) -> bool {
        (self.terms.is_in_scope)(*item, rule)
    }

    fn kinds(&self, &(item, at): &Member) -> Vec<(&'static str, Harm)> {
        kinds(&self.items[item].outcome.findings[at])
    }

    fn fingerprint(&self, members: &[Member]) -> String {
        fingerprint::fingerprint(&self.found(members), self.command)
    }
}

/// Between two successes, what came with the status is a change of its own.
pub(super) fn kinds(finding: &Finding) -> Vec<(&'static str, Harm)> {
    let folded =
        finding.folded.iter().filter(|_| finding.statuses().is_some_and(|it| it.all(|it| *it < 400)));
    [finding].into_iter().chain(folded).map(|it| (it.change.class().0, it.harm())).collect()
}

/// Fills in causes, unsettled places, noise and unused rules, and gives each finding its standing.
pub(super) fn explain(report: &mut Findings, judgement: &mut Judgement, terms: &Terms<'_>) {
    let (Judgement { items, unused_rules }, command) = (judgement, report.command);
    report.noise = noise(items);
    let (view, mut ruled) = (Members { items, command, terms }, Vec::new());
    for members in groups(items, |outcome| &outcome.findings, command) {
        ruled.extend(view.by_complaint(members).into_iter().flat_map(|part| terms.gate.rule(part, &view)));
    }
    for ruled in &ruled {
        report.enter(cause(&view.found(&ruled.places), command, terms.service, terms.all), ruled);
    }
    report.causes.sort_by_cached_key(|cause| Reverse(cause.places.chunk_by(|a, b| a.item == b.item).count()));
    report.sort_causes();
    for ruled in ruled {
        let standing = ruled.decision.standing();
        ruled.places.into_iter().for_each(|(item, at)| items[item].outcome.findings[at].standing = standing);
    }

    for members in groups(items, |outcome| &outcome.unsettled, command) {
        let found =
            members.iter().map(|&(item, at)| (items[item].name.as_str(), &items[item].outcome.unsettled[at]));
        let found = Vec::from_iter(found);
        let fingerprint = fingerprint::fingerprint(&found, command);
        report.unsettled.push(Cause { fingerprint, ..cause(&found, command, terms.service, terms.all) });
    }
    report.note_unused(terms.gate.rules, std::mem::take(unused_rules));
}

fn groups(items: &[Judged], findings: fn(&Outcome) -> &Vec<Finding>, command: Command) -> Vec<Vec<Member>> {
    let lists: Vec<_> = items.iter().map(|item| findings(&item.outcome).as_slice()).collect();
    // The `json` verb has one item, and folding its causes would leave one line.
    group(&lists, command != Command::Json)
}

/// Without its fingerprint.
pub(super) fn cause(found: &[Found<'_>], command: Command, service: Option<&str>, all: bool) -> Cause {
    let findings: Vec<_> = found.iter().map(|(_, finding)| *finding).collect();
    let (kind, harm) = findings
        .iter()
        .map(|finding| (finding.change.class().0, finding.harm()))
        .min_by_key(|(_, harm)| *harm)
        .unwrap_or(("", Harm::Value));
    let is_listed = |at: usize| all || at < MOST_PLACES || found[at - 1].0 != found[at].0;
    let places: Vec<_> =
        (0..found.len()).filter(|&at| is_listed(at)).map(|at| place(found[at].0, found[at].1, all)).collect();
    let part = findings.first().map_or(Part::Body, |finding| finding.part);
    Cause {
        total_places: Some(found.len()).filter(|&total| total > places.len()),
        rule: rule_to_paste(found, command, service),
        starts: findings.iter().filter_map(|finding| finding.starts).max_by_key(|starts| starts.seen()),
        declared: findings.iter().filter_map(|finding| finding.declared).min(),
        ..Cause::new(kind, harm, part, summary(&findings), places)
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

fn rule_to_paste(found: &[Found<'_>], command: Command, service: Option<&str>) -> Option<String> {
    let (item, first) = found.first()?;
    let (action, argument) =
        first.rule.as_ref().filter(|_| found.iter().all(|(_, other)| other.rule == first.rule))?;
    let item = Some(*item).filter(|item| found.iter().all(|(other, _)| other == item));
    let scope = match (command, service) {
        (Command::Compare, Some(service)) => Some(("routes", format!("{service}: {}", item.unwrap_or("*")))),
        (Command::Compare, None) => item.map(|item| ("routes", item.to_owned())),
        (Command::Differential, _) => item.map(|item| ("probes", item.to_owned())),
        _ => None,
    };
    let scope =
        scope.map(|(key, name)| format!(r#""{key}": {}, "#, Json::of(&name).as_str())).unwrap_or_default();
    let rule =
        format!(r#"{{{scope}"{action}": {}, "reason": "why this is noise"}}"#, Json::of(argument).as_str());
    Some(escaped_for_json(&rule).into_owned())
}
