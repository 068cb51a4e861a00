//! A difference, where it is written, and where it shows.

use std::fmt::Write;

use super::retirement::Notice;
use crate::contract::Location;
use crate::contract::model::Direction;
use crate::contract::source::Spot;
use crate::document::Json;
use crate::kinds::contract::{Fact, Severity};

use crate::sides::{Side, Sides};

/// The place in a file to which a difference goes back.
#[derive(Clone)]
pub struct Origin<'d> {
    side: Side,
    at: Spot<'d>,
    /// The member of `at` whose line is meant.
    keyword: &'d str,
    naming: Naming<'d>,
}

#[derive(Clone)]
enum Naming<'d> {
    Own,
    Member(&'d str),
    Given(String),
    /// For when `at` is a component, whose own name says little.
    IfShared(String),
}

impl<'d> Origin<'d> {
    pub fn on(side: Side, at: Spot<'d>) -> Self {
        Self { side, at, keyword: "", naming: Naming::Own }
    }

    pub fn base(at: Spot<'d>) -> Self {
        Self::on(Side::Base, at)
    }

    pub fn head(at: Spot<'d>) -> Self {
        Self::on(Side::Head, at)
    }

    /// In head, unless only base has the thing.
    pub fn of(Sides { base, head }: Sides<Option<Spot<'d>>>) -> Option<Self> {
        head.map(Self::head).or(base.map(Self::base))
    }

    pub fn keyword(self, keyword: &'d str) -> Self {
        Self { keyword, ..self }
    }

    pub fn member(self, name: &'d str) -> Self {
        Self { naming: Naming::Member(name), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { naming: Naming::Given(name.to_owned()), ..self }
    }

    pub fn if_shared(self, name: String) -> Self {
        Self { naming: Naming::IfShared(name), ..self }
    }

    pub fn subject(&self) -> String {
        match &self.naming {
            Naming::IfShared(name) => {
                Some(self.at.subject()).filter(|own| own.contains(' ')).unwrap_or_else(|| name.clone())
            }
            Naming::Own => self.at.subject(),
            Naming::Given(name) => name.clone(),
            Naming::Member(name) => match self.at.subject() {
                own if own.rsplit([' ', '.']).next() == Some(name) => own,
                own => format!("{own}.{name}"),
            },
        }
    }

    pub fn location(&self) -> Location {
        Location {
            file: self.at.file.name.to_owned(),
            line: self.at.at(self.keyword).line(),
            side: self.side.into(),
        }
    }
}

#[derive(Clone)]
pub struct Finding<'d> {
    pub fact: Fact,
    pub origin: Origin<'d>,
    /// What happened to the origin's subject, in the same words for both directions.
    pub detail: String,
    /// Base and head in full, where `detail` may be cut short.
    pub values: Sides<String>,
    /// For a list of values: those that only each side has.
    pub listed: Sides<Vec<String>>,
    /// For a bound, step, length, pattern or the like: its keyword.
    pub constraint: Option<&'static str>,
    /// For a removal, what base had announced.
    pub notice: Notice,
}

impl<'d> Finding<'d> {
    pub fn new(
        fact: Fact,
        origin: Origin<'d>,
        detail: impl Into<String>,
        values: Sides<impl ToString>,
    ) -> Self {
        Self {
            fact,
            origin,
            detail: detail.into(),
            values: values.map(|value| value.to_string()),
            listed: Sides::default(),
            constraint: None,
            notice: Notice::default(),
        }
    }

    pub fn listing(self, only_on: Sides<&[&impl ToString]>) -> Self {
        Self { listed: only_on.map(|values| values.iter().map(|value| value.to_string()).collect()), ..self }
    }

    /// Notes what `removed`, which is in base, says of its own end.
    pub fn announced_by(self, removed: impl IntoIterator<Item = Spot<'d>>) -> Self {
        Self { notice: Notice::given_by(removed), ..self }
    }

    /// One that reads `topic before → after`.
    pub fn changed(fact: Fact, origin: Origin<'d>, topic: &str, values: Sides<impl ToString>) -> Self {
        let values = values.map(|value| value.to_string());
        let Sides { base: before, head: after } =
            values.as_ref().map(|value| crate::words::shortened(value, 160));
        Self::new(fact, origin, format!("{topic} {before} → {after}"), values.as_ref())
    }
}

/// Whether a parameter, body or property is there, and must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Missing,
    Optional,
    Required,
}

impl Presence {
    pub fn of(required: Option<bool>) -> Self {
        required.map_or(Self::Missing, |required| if required { Self::Required } else { Self::Optional })
    }

    /// `facts` are those for: added as required, added as optional, removed, became required, became optional.
    pub fn finding<'d>(sides: Sides<Self>, facts: [Fact; 5], origin: Origin<'d>) -> Option<Finding<'d>> {
        let (fact, detail) = match sides {
            Sides { base: Self::Missing, head: Self::Required } => (facts[0], "added, required"),
            Sides { base: Self::Missing, head: Self::Optional } => (facts[1], "added"),
            Sides { base: Self::Optional | Self::Required, head: Self::Missing } => (facts[2], "removed"),
            Sides { base: Self::Optional, head: Self::Required } => (facts[3], "became required"),
            Sides { base: Self::Required, head: Self::Optional } => (facts[4], "became optional"),
            _ => return None,
        };
        Some(Finding::new(
            fact,
            origin,
            detail,
            sides.map(|side| ["missing", "optional", "required"][side as usize]),
        ))
    }
}

/// A spot in one operation.
#[derive(Clone, Default)]
pub struct Site {
    pub operation: usize,
    pub status: Option<String>,
    /// From the operation down, as in `.responses.200.content.application/json.schema`.
    pub schema_path: String,
    /// Such as `query parameter limit` or `request body`.
    pub part: String,
    /// Inside that part's value, as in `owner.tags[]`.
    pub field: String,
}

/// Spells out a site, which is worth its time only once something is found there.
pub type Where<'w> = &'w dyn Fn() -> Site;

impl Site {
    pub fn inside(mut self, schema_path: std::fmt::Arguments<'_>) -> Self {
        // Writing to a string cannot fail.
        let _ = write!(self.schema_path, ".{schema_path}");
        self
    }
}

pub struct Change<'d> {
    pub finding: Finding<'d>,
    pub direction: Direction,
    /// Never empty.
    pub sites: Vec<Site>,
    /// A whole body or parameter for the first site, which the sender's schema accepts and the other refuses.
    pub witness: Option<Json>,
}

impl Change<'_> {
    pub fn verdict(&self) -> (&'static str, Severity) {
        self.finding.fact.verdict(self.direction)
    }
}
