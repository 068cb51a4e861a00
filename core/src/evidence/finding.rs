//! One difference that is no noise, in words, before it is grouped with its like.

use super::guess::varied::SteadyDifference;
use super::spots::Spot;
use super::{Change, Harm, NoiseReason, Part, Place, SetAside, Starts};
use crate::compare::{Step, Trail};
use crate::document::{Dialect, Json};
use crate::sides::{Side, Sides};

/// What the gate made of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Fails,
    Noted,
    Accepted,
    Ignored,
}

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub part: Part,
    pub change: Change,
    /// The path without indexes: `items[].price`.
    pub subject: String,
    /// The last name in the path: `price`.
    pub name: String,
    /// What changed into what, in words that are the same on every run. Fingerprints cover them.
    pub edit: Sides<String>,
    /// The edit for people, where those words would say too little.
    pub told: Option<Sides<String>>,
    /// More that a fingerprint should cover, such as a removed value.
    pub detail: String,
    /// For a screenshot whose words changed: the heights and colours of its text. Fingerprints cover it too.
    pub lettering: String,
    pub place: Place,
    /// Where it lies in the two records, if their trees were kept.
    pub spots: Vec<Spot>,
    /// With indexes, where the place's path has keys.
    pub indexed_path: Option<String>,
    /// It tells of a failure, whatever its kind.
    pub is_failure: bool,
    /// None where each side was started once.
    pub starts: Option<Starts>,
    /// It is one of many like values, such as a field of every item, and groups with them.
    pub in_series: bool,
    /// It is about a list of strings or numbers.
    pub is_of_scalars: bool,
    /// Base's own samples differ here.
    pub base_varied: bool,
    /// Where guesses are allowed: the single tokens of which it consists, if it is nothing else.
    pub steady_differences: Vec<SteadyDifference>,
    /// The action and argument of a rule that would set it aside.
    pub rule: Option<(&'static str, String)>,
    /// What follows from it, if it is a change of status.
    pub folded: Vec<Finding>,
    pub standing: Standing,
    /// For a change of status or shape in a run with a contract: whether the contract says so.
    pub declared: Option<bool>,
}

impl Finding {
    /// A difference that is told by its two values alone.
    pub(crate) fn new(part: Part, change: Change, subject: &str, edit: Sides<String>) -> Self {
        let values = edit.as_ref().map(|value| (!value.is_empty()).then(|| Json::of(value)));
        Self {
            part,
            change,
            subject: subject.to_owned(),
            name: subject.to_owned(),
            edit,
            told: None,
            detail: String::new(),
            lettering: String::new(),
            place: Place::default(),
            spots: Vec::new(),
            indexed_path: None,
            is_failure: false,
            starts: None,
            in_series: false,
            is_of_scalars: false,
            base_varied: false,
            steady_differences: Vec::new(),
            rule: None,
            folded: Vec::new(),
            standing: Standing::Fails,
            declared: None,
        }
        .showing(values)
    }

    /// A difference in a tree, without its values.
    pub(super) fn at(trail: &Trail<'_>, part: Part, change: Change, edit: Sides<String>) -> Self {
        let is_addition = matches!(change, Change::Added | Change::ItemAdded);
        let side = if is_addition { Side::Head } else { Side::Base };
        let is_json = trail.dialect.is_json();
        let has_pointer = is_json && trail.dialect != Dialect::Records;
        let pointer = has_pointer.then(|| trail.pointer(side));
        let after_pointer =
            has_pointer.then(|| trail.pointer(Side::Head)).filter(|it| Some(it) != pointer.as_ref());
        let (path, indexed_path) = match (trail.keyed_path(side), trail.path(Some(side))) {
            (Some(keyed), indexed) => (keyed, Some(indexed)),
            (None, indexed) => (indexed, None),
        };

        let subject = trail.subject();
        let name = match trail.steps.last() {
            Some(Step::Key(_)) if is_json => trail.name(),
            _ if trail.dialect.is_markup() => subject.rsplit(" > ").next().unwrap_or_default(),
            _ => &subject,
        };
        // A step's only call or row is no series.
        let is_a_list = |at: usize, of: usize| trail.dialect != Dialect::Records || at > 1 || of > 1;
        let mut steps = trail.steps.iter().enumerate();
        let is_in_an_item =
            steps.any(|(at, step)| matches!(step, Step::Item { of, .. } if is_a_list(at, *of)));
        Self {
            name: name.to_owned(),
            in_series: (is_json && is_in_an_item) || matches!(trail.dialect, Dialect::Table(_)),
            place: Place { path, pointer, after_pointer, ..Place::default() },
            indexed_path,
            rule: rule_for(trail, change),
            edit,
            ..Self::new(part, change, &subject, Sides::default())
        }
    }

    pub(super) fn showing(mut self, values: Sides<Option<Json>>) -> Self {
        (self.place.before, self.place.after) = (values.base, values.head);
        self
    }

    pub(crate) fn values(&self) -> Sides<Option<&Json>> {
        self.place.values()
    }

    /// The two values as text, empty where a side has none.
    pub(crate) fn texts(&self) -> Sides<String> {
        self.values().map(|value| value.map(|value| value.to_text().into_owned()).unwrap_or_default())
    }

    /// Makes it a change of how the place behaves, where no pair of values would be the same on the next run.
    pub(super) fn became(self, change: Change, behaviour: &str) -> Self {
        let edit = Sides::new(String::new(), behaviour.to_owned());
        Self { change, edit, told: None, detail: String::new(), steady_differences: Vec::new(), ..self }
    }

    /// Whether a reviewer has yet to look at it.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.standing, Standing::Fails | Standing::Noted)
    }

    /// For a changed HTTP status.
    pub(crate) fn statuses(&self) -> Option<Sides<u16>> {
        let statuses = self.edit.as_ref().map(|status| status.parse().ok().filter(|status| *status >= 100));
        statuses.both().filter(|_| self.change == Change::Status && self.subject == "status")
    }

    pub(crate) fn harm(&self) -> Harm {
        if self.is_failure { Harm::Failure } else { self.change.class().1 }
    }

    /// Whether it is a whole call or row that only one side has.
    pub(crate) fn is_a_whole_effect(&self) -> bool {
        matches!(self.part, Part::Call | Part::Database)
            && matches!(self.change, Change::ItemAdded | Change::ItemRemoved)
            && !self.subject.ends_with("[]")
    }

    /// The subject of the object that holds it, unless that is the root.
    pub(crate) fn parent(&self) -> Option<&str> {
        self.subject.strip_suffix(&self.name)?.strip_suffix('.')
    }

    pub(crate) fn set_aside(&self, reason: NoiseReason) -> SetAside {
        SetAside::new(reason, self.part, self.subject.clone(), self.texts().as_ref().map(String::as_str))
    }
}

fn rule_for(trail: &Trail<'_>, change: Change) -> Option<(&'static str, String)> {
    match (trail.dialect, trail.steps.first()) {
        (Dialect::Headers, Some(Step::Key(header))) => {
            Some(("ignoreHeader", header.base.split(' ').next()?.to_owned()))
        }
        (dialect, _) if !dialect.is_json() => None,
        _ if change == Change::Order => Some(("unordered", trail.selector())),
        _ => Some(("ignore", trail.selector())),
    }
}
