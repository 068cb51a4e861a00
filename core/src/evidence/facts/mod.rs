//! What can hold in every sample of one side. Each fact that the other side then breaks is a lead.

pub(super) mod clock;
pub(super) mod links;
pub(super) mod magnitude;
pub(super) mod members;
pub(super) mod order;
pub(super) mod shape;
pub(super) mod values;

use super::contrast::Contrast;
use crate::sides::{Side, Sides};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fact {
    /// One value: `17`.
    Constant,
    /// The same values in turn in each start: `miss, hit, hit`.
    Sequence,
    /// A value that each start gives at some time: `bypass`, among `hit` and `miss`.
    OwnValue,
    /// A new value with each request, where the other side keeps one for its process.
    Freshness,
    /// The words that only base's text always has, and those that only head's has.
    Members(Sides<Vec<String>>),
    /// Ids of one form, or sizes of one order.
    Shape,
    /// Times that are written in one way.
    Spelling,
    /// Numbers of one sign, or within a range that the other side's are far from.
    Magnitude,
    /// The value that an earlier place had in the same start.
    Link,
    /// One distance from the clock.
    Distance,
    /// An order between two groups of items, whatever ties lie within them.
    Ranking,
}

impl Fact {
    /// Whether chance plays no part in seeing it, however few values there are to see it in.
    pub(crate) fn needs_no_examples(&self) -> bool {
        matches!(self, Self::Link | Self::Distance | Self::Spelling)
    }
}

/// How far a lead can be trusted when asking ends before chance is ruled out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strength {
    /// It is a change if each start shows it.
    Firm,
    /// It is a change if each sample shows it.
    Plain,
    /// A few samples easily show it by chance.
    Faint,
}

#[derive(Debug, Clone)]
pub(crate) struct Lead {
    pub fact: Fact,
    pub contrast: Contrast,
    pub strength: Strength,
}

impl Lead {
    /// For a fact that describes `described`. Head often has fewer samples than base, so what it alone
    /// seems to keep is faint.
    fn describing(described: Side, fact: Fact, contrast: Contrast) -> Option<Self> {
        let strength = if described == Side::Base { Strength::Plain } else { Strength::Faint };
        contrast.is_in_every_start().then_some(Self { fact, contrast, strength })
    }

    fn faint(self) -> Self {
        Self { strength: Strength::Faint, ..self }
    }
}

/// The first lead that describing base, or else head, gives.
fn on_either_side(lead: impl FnMut(Side) -> Option<Lead>) -> Option<Lead> {
    Sides::BOTH.into_iter().find_map(lead)
}
