//! From the findings of all items to the causes of a report.

mod group;
mod wording;

use std::cmp::Reverse;

use group::{Member, group};

use super::finding::{Finding, Outcome};
use crate::Options;
use crate::document::Json;
use crate::input::sha256_hex;
use crate::noise::Ledger;
use crate::report::unused_accepts;
use crate::report::{Cause, Command, Findings, Harm, Item, Part, Place, Verdict};
use crate::rules::{Rule, accepting};

/// The most places that a cause lists beyond one for each item, and the most lines under a status.
const MOST_PLACES: usize = 200;
const MOST_FOLDED: usize = 50;

/// A route, a probe or a document, with all that was found in it.
pub(crate) struct Compared {
    pub name: String,
    pub outcome: Outcome,
}

impl Compared {
    pub(super) fn item(&self) -> Item {
        let verdict = match (&self.outcome.unchecked, self.outcome.open_findings().next()) {
            (_, Some(_)) => Verdict::Changed,
            (Some(_), None) => Verdict::NotChecked,
            (None, None) => Verdict::Same,
        };
        Item { name: self.name.clone(), verdict, reason: self.outcome.unchecked.clone(), sides: None }
    }
}

/// Fills in causes, accepted changes and noise, and marks the findings that `rules` accept.
pub(super) fn explain(report: &mut Findings, items: &mut [Compared], rules: &[Rule], options: &Options) {
    let mut accepted = Vec::new();
    // The `json` verb has one item, and folding its causes would leave one line.
    for members in group(items, report.command != Command::Json) {
        let mut cause = cause(items, &members, report.command, options.all);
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
    let unused: Vec<_> = unused_accepts(rules, &report.accepted).collect();
    report.notes.extend(unused);

    let mut ledger = Ledger::default();
    items.iter().for_each(|item| ledger.add(&item.name, &item.outcome.noise));
    report.noise = ledger.into_noise();
}

fn cause(items: &[Compared], members: &[Member], command: Command, all: bool) -> Cause {
    let found: Vec<_> = members
        .iter()
        .map(|&(item, at)| (items[item].name.as_str(), &items[item].outcome.findings[at]))
        .collect();
    let findings: Vec<_> = found.iter().map(|(_, finding)| *finding).collect();
    let (kind, harm) = findings
        .iter()
        .map(|finding| finding.change.class())
        .min_by_key(|(_, harm)| *harm)
        .unwrap_or(("", Harm::Value));
    let is_listed = |at: usize| all || at < MOST_PLACES || found[at - 1].0 != found[at].0;
    let places: Vec<_> =
        (0..found.len()).filter(|&at| is_listed(at)).map(|at| place(found[at].0, found[at].1, all)).collect();
    Cause {
        fingerprint: fingerprint(&found, command),
        kind: kind.to_owned(),
        harm,
        part: findings.first().map_or(Part::Body, |finding| finding.part),
        summary: wording::summary(&findings),
        total_places: Some(found.len()).filter(|&total| total > places.len()),
        places,
        rule: rule_to_paste(&found, command),
        accepted_because: None,
        declared: findings.iter().filter_map(|finding| finding.declared).min(),
        contract: None,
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
        let edit = if *base_varied && edit[1].is_empty() { &Default::default() } else { edit };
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
