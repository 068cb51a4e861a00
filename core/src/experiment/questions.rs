//! What the observations so far leave open.

use crate::Options;
use crate::evidence::{Judgement, ProbeRun, Want, weigh_probe};
use crate::sides::Sides;

/// One place that more samples could settle.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    /// The index of its route; 0 for a probe.
    pub route: usize,
    /// In words: `GET /orders: total`.
    pub(super) place: String,
    pub(super) want: Want,
}

impl Question {
    pub(crate) fn of_routes(judgement: Judgement) -> Vec<Self> {
        Self::of(judgement, |route, place| format!("{route}: {place}"))
    }

    pub fn of_probe(
        name: &str,
        runs: Sides<&[ProbeRun]>,
        most_starts: usize,
        options: &Options,
    ) -> Vec<Self> {
        Self::of(weigh_probe(name, runs, most_starts, options), |_, place| place.to_owned())
    }

    fn of(judgement: Judgement, spell: impl Fn(&str, &str) -> String) -> Vec<Self> {
        let mut questions = Vec::new();
        for (route, item) in judgement.items.iter().enumerate() {
            let question =
                |(place, want): &(String, Want)| Self { route, place: spell(&item.name, place), want: *want };
            questions.extend(item.outcome.wants.iter().map(question));
        }
        questions.dedup();
        questions
    }

    pub(super) fn is_about(&self, other: &Self) -> bool {
        self.route == other.route && self.place == other.place
    }
}
