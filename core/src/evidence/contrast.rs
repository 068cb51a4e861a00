//! A fact that shows on one side and never on the other, with the count of how often it does.

use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

/// Eight starts of eight against none of eight is just this unlikely between two copies of one program.
pub(super) const CHANCE: f64 = 1.6e-4;

/// Starts are what is counted, since the samples of one process need not be independent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Contrast {
    /// Where it shows.
    pub side: Side,
    /// The starts and the samples that have the place at all.
    pub starts: Sides<usize>,
    pub samples: Sides<usize>,
    pub starts_shown: usize,
    pub samples_shown: usize,
    pub in_first_start: bool,
    /// A sample that shows it, and the other side's record.
    pub witness: Sides<usize>,
}

impl Contrast {
    /// `None` unless `shows` holds for a sample of `side`, by its index, and for none of the other side.
    pub(crate) fn of<T>(samples: &Samples<'_, T>, side: Side, shows: impl Fn(usize) -> bool) -> Option<Self> {
        if samples.indexes(side.other()).any(&shows) {
            return None;
        }
        let shown: Vec<_> = samples.indexes(side).filter(|index| shows(*index)).collect();
        let start = |index: &usize| samples[*index].scene.start.number;
        let mut witness = samples.record_indexes();
        witness[side] = *shown.first()?;
        Some(Self {
            side,
            starts: Sides::BOTH.map(|side| samples.starts(side).count()),
            samples: Sides::BOTH.map(|side| samples.of(side).len()),
            starts_shown: shown.chunk_by(|a, b| start(a) == start(b)).count(),
            samples_shown: shown.len(),
            in_first_start: start(&witness[side]) == 0,
            witness,
        })
    }

    pub(crate) fn is_in_every_start(&self) -> bool {
        self.starts_shown == self.starts[self.side]
    }

    pub(crate) fn is_in_every_sample(&self) -> bool {
        self.samples_shown == self.samples[self.side]
    }

    /// Base's first start alone showed it, although both sides were started again.
    pub(crate) fn is_only_in_the_very_first(&self) -> bool {
        self.side == Side::Base
            && self.in_first_start
            && self.starts_shown == 1
            && self.starts.all(|it| *it > 1)
    }

    /// Fisher's exact test, on both tails: how likely chance puts every start that shows it on one side.
    pub(crate) fn is_beyond_chance(&self) -> bool {
        let (own, all) = (self.starts[self.side], self.starts.base + self.starts.head);
        let one_tail: f64 = (0..self.starts_shown).map(|k| (own - k) as f64 / (all - k) as f64).product();
        2.0 * one_tail <= CHANCE
    }
}
