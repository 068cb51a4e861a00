//! One difference in one item, before it is grouped with its like.

use crate::document::{Json, mix};
use crate::noise::{Excuse, Pool, SetAside, Slip};
use crate::report::{Harm, Part, Place};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    RouteRemoved,
    RouteAdded,
    Error,
    Status,
    Redirect,
    ContentType,
    Type,
    Format,
    Value,
    Order,
    Unstable,
    /// A key, an attribute or a header.
    Removed,
    Added,
    /// An array's item, a line, a row or an element.
    ItemRemoved,
    ItemAdded,
    /// A reply breaks a rule of its contract that base's reply kept.
    Violation,
}

impl Change {
    /// Its `kind` in reports, and its harm.
    pub(super) fn class(self) -> (&'static str, Harm) {
        match self {
            Self::RouteRemoved => ("route-removed", Harm::Failure),
            Self::RouteAdded => ("route-added", Harm::Addition),
            Self::Error => ("error-changed", Harm::Failure),
            Self::Status => ("status-changed", Harm::Failure),
            Self::Redirect => ("redirect-changed", Harm::Failure),
            Self::ContentType => ("content-type-changed", Harm::Breaking),
            Self::Type => ("type-changed", Harm::Breaking),
            Self::Format => ("format-changed", Harm::Breaking),
            Self::Value => ("value-changed", Harm::Value),
            Self::Order => ("order-changed", Harm::Value),
            Self::Unstable => ("became-unstable", Harm::Value),
            Self::Removed => ("removed", Harm::Breaking),
            Self::Added => ("added", Harm::Addition),
            Self::ItemRemoved => ("item-removed", Harm::Breaking),
            Self::ItemAdded => ("item-added", Harm::Addition),
            Self::Violation => ("contract-violation", Harm::Breaking),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub part: Part,
    pub change: Change,
    /// The path without indexes: `items[].price`.
    pub subject: String,
    /// The last name in the path: `price`.
    pub name: String,
    /// What changed into what, in words that are the same on every run.
    pub edit: [String; 2],
    /// More that a fingerprint should cover, such as a removed value.
    pub detail: String,
    pub place: Place,
    /// Equal for the same difference in another sample of head.
    pub spot: u64,
    /// It is one of many like values, such as a field of every item, and groups with them.
    pub in_series: bool,
    /// Base's own samples differ here.
    pub base_varied: bool,
    /// Its one-token differences.
    pub slips: Vec<Slip>,
    /// It is nothing but its slips, so it is noise if they all are.
    pub only_slips: bool,
    /// The action and argument of a rule that would set it aside.
    pub rule: Option<(&'static str, String)>,
    /// What follows from it, if it is a change of status.
    pub folded: Vec<Finding>,
    pub accepted: bool,
    /// For a change of status or shape in a run with a contract: whether the contract says so.
    pub declared: Option<bool>,
}

impl Finding {
    /// A difference that is told by its two values alone.
    pub(crate) fn new(part: Part, change: Change, subject: &str, edit: [String; 2]) -> Self {
        let [before, after] = edit.each_ref().map(|value| (!value.is_empty()).then(|| Json::of(value)));
        Self {
            place: Place { before, after, ..Place::default() },
            spot: mix((part, subject)),
            subject: subject.to_owned(),
            name: subject.to_owned(),
            ..Self::bare(part, change, edit)
        }
    }

    pub(super) fn bare(part: Part, change: Change, edit: [String; 2]) -> Self {
        Self {
            part,
            change,
            subject: String::new(),
            name: String::new(),
            edit,
            detail: String::new(),
            place: Place::default(),
            spot: 0,
            in_series: false,
            base_varied: false,
            slips: Vec::new(),
            only_slips: false,
            rule: None,
            folded: Vec::new(),
            accepted: false,
            declared: None,
        }
    }

    /// The subject of the object that holds it, unless that is the root.
    pub(super) fn parent(&self) -> Option<&str> {
        self.subject.strip_suffix(&self.name)?.strip_suffix('.')
    }

    pub(super) fn set_aside(&self, excuse: Excuse) -> SetAside {
        let values = [&self.place.before, &self.place.after]
            .map(|value| value.as_ref().map(Json::to_text).unwrap_or_default());
        SetAside::new(excuse, self.part, self.subject.clone(), [&values[0], &values[1]])
    }
}

/// All that was found in an item or a part of it.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub findings: Vec<Finding>,
    pub noise: Vec<SetAside>,
    /// Why some of it could not be compared.
    pub unchecked: Option<String>,
}

impl From<Finding> for Outcome {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

impl Outcome {
    pub(crate) fn unchecked(reason: impl Into<String>) -> Self {
        Self { unchecked: Some(reason.into()), ..Self::default() }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.noise.extend(other.noise);
        self.unchecked = self.unchecked.take().or(other.unchecked);
    }

    /// The findings that no rule accepts.
    pub(super) fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.accepted)
    }

    pub(super) fn into_slips(self) -> impl Iterator<Item = (Part, Slip)> {
        self.findings
            .into_iter()
            .flat_map(|finding| finding.slips.into_iter().map(move |slip| (finding.part, slip)))
    }

    /// Sets aside the findings that variation elsewhere on base explains.
    pub(super) fn apply(&mut self, pool: &Pool, item: &str) {
        self.findings.retain(|finding| {
            let excuses = finding.slips.iter().map(|slip| pool.excuse(item, finding.part, slip));
            let excuse = excuses.reduce(Option::and).flatten().filter(|_| finding.only_slips);
            excuse.map(|excuse| self.noise.push(finding.set_aside(excuse))).is_none()
        });
    }

    /// Puts what a new status explains under the finding for that status, which is the first.
    pub(super) fn fold_under_status(&mut self, follows: impl Fn(&Finding) -> bool) {
        if self.findings.first().is_some_and(|first| first.change == Change::Status) {
            self.findings[0].folded = self.findings.extract_if(1.., |finding| follows(finding)).collect();
        }
    }
}
