//! What makes the differences of many requests one difference, whatever values those requests had.

use std::collections::BTreeSet;

use crate::catalog::Operation;
use crate::evidence::{Change, Finding, Part};
use crate::plan::value::is_steady;
use crate::sides::Sides;

/// Past this many keys that came to one object, or left it, they are one difference.
const MOST_SIBLINGS: usize = 2;
/// Past this many fields that differ in the items of a list, those are other items.
const MOST_FIELDS: usize = 3;

/// The identity of an explored cause.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Signature {
    scope: Scope,
    part: Part,
    family: Family,
    /// From the top of the body, or of an item of the list that the operation reads. `*` stands for a made-up key.
    path: Vec<String>,
    /// As rules name it.
    kind: &'static str,
    /// For a new status, type or content type: the old one and the new one.
    turn: Option<(String, String)>,
}

/// Where one cause can show.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Everywhere,
    Operation(String),
    /// The replies about one kind of resource.
    Resource(String),
    /// What stands around the items of any list.
    Lists,
    /// The replies with this status of 400 or more, or with none.
    Refusal(Option<u16>),
    /// One upstream, or one table.
    Effect(String),
}

/// More samples of one request may turn a kind of change into another of its family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Items,
    Value,
    Alone(&'static str),
}

impl Signature {
    pub(crate) fn is_of_a_value(&self) -> bool {
        self.family == Family::Value && self.part == Part::Body
    }

    /// Among the differences of a request that showed this one before: the same, or what more samples made of it.
    pub(crate) fn find_among(&self, mut all: Vec<(Self, Finding)>) -> Option<(Self, Finding)> {
        let is_akin = |(other, _): &(Self, Finding)| {
            let varies_by_sample = matches!(self.family, Family::Items | Family::Value);
            let in_family = Self { kind: self.kind, turn: self.turn.clone(), ..other.clone() };
            (varies_by_sample && in_family == *self)
                || (self.part == Part::Status && other.part == Part::Status)
        };
        let at = all.iter().position(|(other, _)| other == self).or_else(|| all.iter().position(is_akin))?;
        Some(all.swap_remove(at))
    }
}

/// The findings of one request, each with what only comes with it folded under it. `status` is base's.
pub(crate) fn of(
    mut findings: Vec<Finding>,
    operation: &Operation,
    status: Option<u16>,
) -> Vec<(Signature, Finding)> {
    findings.retain(|finding| !operation.is_the_contract || finding.part != Part::Body);
    // Two successes have bodies of one kind, and accepting the status must not accept those.
    if findings.first().is_some_and(|first| first.change == Change::Status && successes(first) == 2) {
        let folded = std::mem::take(&mut findings[0].folded);
        findings.extend(folded);
    } else if findings.first().is_some_and(|first| first.part == Part::Status) {
        fold(&mut findings, 0, |_| true);
    }
    let in_items =
        || findings.iter().filter(|it| it.part == Part::Body && it.in_series && family(it) == Family::Value);
    let is_another_list =
        operation.is_list && BTreeSet::from_iter(in_items().map(|it| &it.subject)).len() > MOST_FIELDS;
    if is_another_list && !findings.iter().any(|it| is_about_items(it) && depth(it) == 0) {
        let list =
            in_items().next().and_then(|it| it.subject.split("[]").next()).filter(|list| !list.is_empty());
        let edit = Sides::new(String::new(), "other items stand in their places".to_owned());
        let starts = in_items().find_map(|it| it.starts);
        let list = Finding::new(Part::Body, Change::Order, list.unwrap_or("body"), Sides::default());
        findings.push(Finding { edit, starts, ..list });
    }
    let lists = (0..findings.len()).filter(|at| is_about_items(&findings[*at]));
    if let Some(list) = lists.min_by_key(|at| (depth(&findings[*at]), findings[*at].harm())) {
        // Other items bring other totals, cursors and places.
        let is_value = |other: &Finding| {
            family(other) == Family::Value
                || (other.part == Part::Header && other.change != Change::ContentType)
        };
        fold(&mut findings, list, |other| is_about_items(other) || is_value(other));
    }
    if let Some(first) = findings.iter().position(|finding| finding.part != Part::Contract) {
        fold(&mut findings, first, |other| other.part == Part::Contract);
    }

    let signatures = Vec::from_iter(findings.iter().map(|it| signature(it, &findings, operation, status)));
    let mut once: Vec<(Signature, Finding)> = Vec::new();
    for (signature, finding) in signatures.into_iter().zip(findings) {
        match once.iter_mut().find(|(known, _)| *known == signature) {
            Some((_, first)) => first.folded.push(finding),
            None => once.push((signature, finding)),
        }
    }
    once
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

pub(crate) fn is_about_items(finding: &Finding) -> bool {
    finding.part == Part::Body
        && matches!(finding.change, Change::ItemAdded | Change::ItemRemoved | Change::Order)
}

/// In how many lists the list of a finding lies.
fn depth(finding: &Finding) -> usize {
    finding.subject.trim_end_matches("[]").matches("[]").count()
}

fn family(finding: &Finding) -> Family {
    match finding.change {
        Change::ItemAdded | Change::ItemRemoved | Change::Order => Family::Items,
        Change::Value | Change::Unstable | Change::Constant | Change::Format => Family::Value,
        Change::Type if finding.edit.any(|kind| kind == "null") => Family::Value,
        change => Family::Alone(change.class().0),
    }
}

/// A request that also breaks the contract, or loses items, must not hide behind one that does not.
fn kind(finding: &Finding) -> &'static str {
    let counts = |other: &&Finding| other.part == Part::Contract || is_about_items(other);
    let folded = finding.folded.iter().filter(counts);
    let worst = [finding].into_iter().chain(folded).min_by_key(|it| it.harm()).unwrap_or(finding);
    match worst.change {
        // One start of head cannot tell these apart.
        Change::Unstable | Change::Constant => Change::Value.class().0,
        change => change.class().0,
    }
}

fn signature(finding: &Finding, all: &[Finding], operation: &Operation, status: Option<u16>) -> Signature {
    let own = Scope::Operation(operation.name.clone());
    let whole = || path(&finding.subject, finding, all);
    let (scope, path) = match (finding.part, finding.change) {
        (_, Change::Error) => (own, Vec::new()),
        (Part::Status, _) if successes(finding) == 0 => (Scope::Everywhere, Vec::new()),
        (Part::Status, _) => (own, Vec::new()),
        (_, Change::ContentType) => (Scope::Everywhere, Vec::new()),
        (Part::Header, _) => (Scope::Everywhere, vec![finding.name.clone()]),
        _ if finding.is_a_whole_effect() => (own, vec![finding.subject.clone()]),
        (Part::Call | Part::Database, _) => {
            (Scope::Effect(finding.subject.split('.').next().unwrap_or_default().to_owned()), whole())
        }
        _ if status.is_none_or(|status| status >= 400) => (Scope::Refusal(status), whole()),
        _ if operation.is_list && is_about_items(finding) && depth(finding) == 0 => (own, whole()),
        _ if operation.is_list && !finding.in_series => (Scope::Lists, whole()),
        _ if operation.is_list => {
            let in_item = finding.subject.split_once("[].").map_or(&*finding.subject, |(_, inner)| inner);
            (Scope::Resource(operation.kind.clone()), path(in_item, finding, all))
        }
        _ => (Scope::Resource(operation.kind.clone()), whole()),
    };
    let has_turn = matches!(finding.change, Change::ContentType | Change::Type)
        || (finding.part == Part::Status && finding.change != Change::Error);
    let turn = has_turn.then(|| (finding.edit.base.clone(), finding.edit.head.clone()));
    Signature { scope, part: finding.part, family: family(finding), path, kind: kind(finding), turn }
}

/// `subject` is the finding's own, or its end. The keys of a map may be values that exploring made up.
fn path(subject: &str, finding: &Finding, all: &[Finding]) -> Vec<String> {
    let is_sibling = |other: &&Finding| {
        other.change == finding.change && other.parent() == finding.parent() && other.name != finding.name
    };
    let comes_or_goes = matches!(finding.change, Change::Added | Change::Removed);
    let is_one_of_many =
        comes_or_goes && all.iter().filter(is_sibling).take(MOST_SIBLINGS).count() == MOST_SIBLINGS;
    let step = |key: &str| {
        let key = key.trim_end_matches("[]");
        let is_made_up = !is_steady(key) || key.ends_with(|c: char| c.is_ascii_digit());
        if is_made_up { "*" } else { key }.to_owned()
    };
    // A list is `body` where its order changed, and `[]` where an item came or went.
    let keys = subject.split('.').filter(|_| !matches!(subject, "body" | "[]"));
    let mut path = Vec::from_iter(keys.map(step));
    if let Some(last) = path.last_mut().filter(|_| is_one_of_many) {
        "*".clone_into(last);
    }
    path
}
