//! How a place varied among its samples.

use crate::observation::sample::{Samples, Seen, are_equal};
use crate::sides::{Side, Sides};
use rustc_hash::FxHashSet;
use std::hash::Hash;

/// What a place's values look like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Look {
    /// A key's presence or a value's type.
    Structure,
    /// An answer that did not come in time, which is slow to ask for again.
    Timeout,
    /// One of a few labels, such as a status.
    Label,
    Word,
    /// A count or a measurement.
    Number,
    /// An id, a hash or a time.
    Id,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variation {
    Never,
    /// Starts agree until the side is set up anew.
    BetweenSetups,
    BetweenStarts,
    WithinAStart,
}

/// How firmly a place is the same place in every sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stability {
    Firm,
    /// Others beside it come and go on both sides, so it may too.
    InACrowd,
    /// Whatever stands here may be gone in the next start: an item in a window, or a field of one.
    Passing,
}

/// What is known of one place, beside its leads.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Profile {
    pub look: Look,
    pub stability: Stability,
    pub variation: Sides<Variation>,
    /// Two starts of this side began with the same value.
    pub recurs: Sides<bool>,
    /// It could have been made by `setup`, or with the checkout, and so hold still in every start of a side.
    pub may_come_from_setup: bool,
}

impl Profile {
    pub(crate) fn of<K: Eq + Hash>(keys: &Samples<'_, K>, look: Look, stability: Stability) -> Self {
        let variation = Sides::BOTH.map(|side| match keys.vary_on(side) {
            false => Variation::Never,
            true if keys.vary_within_a_start(side) => Variation::WithinAStart,
            true if follows_setup(keys.of(side)) => Variation::BetweenSetups,
            true => Variation::BetweenStarts,
        });
        let recurs = Sides::BOTH.map(|side| {
            let mut seen = FxHashSet::default();
            keys.starts(side).nth(1).is_some() && keys.starts(side).any(|it| !seen.insert(&it[0].value))
        });
        Self { look, stability, variation, recurs, may_come_from_setup: false }
    }

    pub(crate) fn varies_on(&self, side: Side) -> bool {
        self.variation[side] != Variation::Never
    }

    pub(crate) fn varies(&self) -> bool {
        Sides::BOTH.any(|side| self.varies_on(*side))
    }
}

pub(super) fn follows_setup<K: PartialEq>(samples: &[Seen<'_, K>]) -> bool {
    let setups = || samples.chunk_by(|a, b| a.scene.start.setup == b.scene.start.setup);
    let has_two_starts =
        |setup: &[Seen<'_, K>]| setup.iter().any(|it| it.scene.start.number != setup[0].scene.start.number);
    setups().all(are_equal) && setups().any(has_two_starts)
}
