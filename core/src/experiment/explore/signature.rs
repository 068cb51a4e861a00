//! What makes the differences of many requests one difference, whatever values those requests had.

use std::collections::BTreeSet;

use crate::document::Json;
use crate::evidence::{Change, Finding, Outcome, Part, SetAside};
use crate::input::sha256_hex;
use crate::plan::explore::{Target, is_steady};
use crate::sides::Sides;

/// Past this many keys that came to one object, or left it, they are one difference.
const MOST_SIBLINGS: usize = 2;
/// Past this many fields that differ in the items of a list, those are other items.
const MOST_FIELDS: usize = 3;
const DOUBT: &str = "doubt";
const LISTS: &str = "lists";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    /// Where one cause can show: an operation, a kind of resource, a status of refusal, or everywhere.
    scope: String,
    part: Part,
    kind: &'static str,
    name: String,
}

impl Signature {
    /// For a place at which so few samples can only raise a doubt.
    pub fn of_doubt(finding: &Finding, target: &Target<'_>) -> Self {
        let name = finding.subject.trim_end_matches("[]").to_owned();
        Self { scope: target.operation.name.clone(), part: finding.part, kind: DOUBT, name }
    }

    pub fn is_a_doubt(&self) -> bool {
        self.kind == DOUBT
    }

    pub fn is_of_a_value(&self) -> bool {
        self.kind == "value" && self.part == Part::Body
    }

    /// Whether it is of a value beside the items of a list, such as their total.
    pub fn is_around_a_list(&self) -> bool {
        self.scope == LISTS && self.is_of_a_value()
    }

    pub fn shares_name_with(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind
    }

    /// It covers the `twins` too, so that accepting it accepts no more than was seen.
    pub fn fingerprint<'s>(&'s self, twins: impl Iterator<Item = &'s Self>) -> String {
        let all = BTreeSet::from_iter(twins.chain([self]));
        let all =
            Vec::from_iter(all.into_iter().map(|Self { scope, part, kind, name }| (scope, part, kind, name)));
        sha256_hex(Json::of(&all).as_str().as_bytes())[..12].to_owned()
    }
}

/// The findings of one request, each with what only comes with it folded under it. `status` is base's.
pub(super) fn of(
    mut findings: Vec<Finding>,
    target: &Target<'_>,
    status: Option<u16>,
) -> Vec<(Signature, Finding)> {
    findings.retain(|finding| !target.is_the_contract || finding.part != Part::Body);
    // Two successes have bodies of one kind, and accepting the status must not accept those.
    if findings.first().is_some_and(|first| first.change == Change::Status && successes(first) == 2) {
        let folded = std::mem::take(&mut findings[0].folded);
        findings.extend(folded);
    } else if findings.first().is_some_and(|first| first.part == Part::Status) {
        fold(&mut findings, 0, |_| true);
    }
    let in_items =
        || findings.iter().filter(|it| it.part == Part::Body && it.in_series && kind(it) == "value");
    let is_another_list =
        target.is_list && BTreeSet::from_iter(in_items().map(|it| &it.subject)).len() > MOST_FIELDS;
    if is_another_list && !findings.iter().any(|it| is_about_items(it) && depth(it) == 0) {
        let list =
            in_items().next().and_then(|it| it.subject.split("[]").next()).filter(|list| !list.is_empty());
        let edit = Sides::new(String::new(), "other items stand in their places".to_owned());
        let starts = in_items().find_map(|it| it.starts);
        let list = Finding::new(Part::Body, Change::Order, list.unwrap_or("body"), Sides::default());
        findings.push(Finding { edit, starts, ..list });
    }
    let lists = (0..findings.len()).filter(|at| is_about_items(&findings[*at]));
    if let Some(list) = lists.min_by_key(|at| (depth(&findings[*at]), findings[*at].change != Change::Order))
    {
        // Other items bring other totals, cursors and places.
        let is_value = |other: &Finding| {
            kind(other) == "value" || (other.part == Part::Header && other.change != Change::ContentType)
        };
        fold(&mut findings, list, |other| is_about_items(other) || is_value(other));
    }
    if let Some(first) = findings.iter().position(|finding| finding.part != Part::Contract) {
        fold(&mut findings, first, |other| other.part == Part::Contract);
    }

    let signatures = Vec::from_iter(findings.iter().map(|it| signature(it, &findings, target, status)));
    let mut once: Vec<(Signature, Finding)> = Vec::new();
    for (signature, finding) in signatures.into_iter().zip(findings) {
        match once.iter_mut().find(|(known, _)| *known == signature) {
            Some((_, first)) => first.folded.push(finding),
            None => once.push((signature, finding)),
        }
    }
    once
}

/// The places that were set aside for now, although more samples may show a change there.
pub(super) fn doubts(outcome: &Outcome, target: &Target<'_>) -> Vec<(Signature, Finding)> {
    if target.is_the_contract
        || outcome.findings.iter().any(|finding| finding.part == Part::Status || is_about_items(finding))
    {
        return Vec::new();
    }
    let is_open = |noise: &&SetAside| outcome.reworded.contains(&noise.subject);
    let open = outcome
        .noise
        .iter()
        .filter(is_open)
        .map(|it| Finding::new(it.part, Change::Value, &it.subject, it.example.clone()));
    open.chain(outcome.unsettled.iter().cloned())
        .map(|finding| (Signature::of_doubt(&finding, target), finding))
        .collect()
}

/// Whether one side did what was asked, and the other did not.
pub(super) fn parts_ways(finding: &Finding) -> bool {
    finding.part == Part::Status && successes(finding) == 1
}

/// On how many sides the status of a finding is a success.
fn successes(finding: &Finding) -> usize {
    finding.edit.iter().filter(|status| status.parse::<u16>().is_ok_and(|status| status < 400)).count()
}

fn fold(findings: &mut Vec<Finding>, leader: usize, follows: impl Fn(&Finding) -> bool) {
    let mut leader = findings.remove(leader);
    leader.folded.extend(findings.extract_if(.., |other| follows(other)));
    findings.insert(0, leader);
}

pub(super) fn is_about_items(finding: &Finding) -> bool {
    finding.part == Part::Body
        && matches!(finding.change, Change::ItemAdded | Change::ItemRemoved | Change::Order)
}

/// In how many lists the list of a finding lies.
fn depth(finding: &Finding) -> usize {
    finding.subject.trim_end_matches("[]").matches("[]").count()
}

/// So coarse that another sample, or other values, give the same.
fn kind(finding: &Finding) -> &'static str {
    match finding.change {
        Change::ItemAdded | Change::ItemRemoved | Change::Order => "items",
        Change::Value | Change::Unstable | Change::Constant | Change::Format => "value",
        Change::Type if finding.edit.any(|kind| kind == "null") => "value",
        change => change.class().0,
    }
}

fn signature(finding: &Finding, all: &[Finding], target: &Target<'_>, status: Option<u16>) -> Signature {
    let (operation, edit) =
        (target.operation.name.clone(), format!("{} → {}", finding.edit.base, finding.edit.head));
    let (scope, name) = match (finding.part, finding.change) {
        (_, Change::Error) => (operation, String::new()),
        (Part::Status, _) if successes(finding) == 0 => (String::new(), edit),
        (Part::Status, _) => (operation, edit),
        (_, Change::ContentType) => (String::new(), edit),
        (Part::Header, _) => (String::new(), finding.name.clone()),
        _ if finding.is_a_whole_effect() => (operation, finding.subject.clone()),
        (Part::Call | Part::Database, _) => {
            (finding.subject.split('.').next().unwrap_or_default().to_owned(), name(finding, all))
        }
        _ if status.is_none_or(|status| status >= 400) => {
            (status.unwrap_or(0).to_string(), name(finding, all))
        }
        _ if target.is_list && is_about_items(finding) && depth(finding) == 0 => (operation, String::new()),
        _ if target.is_list && !finding.in_series => (LISTS.to_owned(), name(finding, all)),
        _ => (target.kind.clone(), name(finding, all)),
    };
    Signature { scope, part: finding.part, kind: kind(finding), name }
}

/// The keys of a map may be values that the walk made up.
fn name(finding: &Finding, all: &[Finding]) -> String {
    let is_sibling = |other: &&Finding| {
        other.change == finding.change && other.parent() == finding.parent() && other.name != finding.name
    };
    let comes_or_goes = matches!(finding.change, Change::Added | Change::Removed);
    let is_one_of_many =
        comes_or_goes && all.iter().filter(is_sibling).take(MOST_SIBLINGS).count() == MOST_SIBLINGS;
    let is_made_up = !is_steady(&finding.name) || finding.name.ends_with(|c: char| c.is_ascii_digit());
    if is_one_of_many || is_made_up {
        return "*".to_owned();
    }
    finding.name.trim_end_matches("[]").rsplit('.').next().unwrap_or_default().to_owned()
}
