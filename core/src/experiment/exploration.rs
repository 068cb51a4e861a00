//! All that exploring a service found, and how far it reached.

use crate::evidence::{Finding, Gap, Judged, Part, SideBySide};
use crate::explore::signature::Signature;
use crate::explore::{RanLine, Reach, Reached, Summary, Suspect};
use crate::observation::snapshot::Snapshot;
use crate::plan::Reproducer;
use crate::sides::Sides;

#[derive(Default)]
pub struct Exploration {
    pub(crate) seed: u64,
    pub(crate) requests: usize,
    pub(crate) operations: Vec<Reached>,
    pub(crate) confirmed: Vec<Discovery>,
    pub(crate) unsettled: Vec<Discovery>,
    pub(crate) noise: Vec<Judged>,
    /// What a step did to a side, with the steps that lead to it.
    pub(crate) incidents: Vec<(String, Reproducer)>,
    /// `None` unless both sides were traced.
    pub(crate) reach: Option<Reach>,
    pub gaps: Vec<Gap>,
    /// It left the rest of its budget, for a suspect that was sure to be a cause.
    pub(crate) has_ended_early: bool,
    /// All starts in which differences were weighed.
    pub evidence: Option<Sides<Snapshot<'static>>>,
}

/// One difference.
pub(crate) struct Discovery {
    pub signature: Signature,
    /// One for each operation that showed it, with the reproducer's first.
    pub sightings: Vec<(String, Finding)>,
    pub reproducer: Option<Reproducer>,
    /// The replies to the reproducer's last step.
    pub side_by_side: Option<SideBySide>,
    /// The differences in the reproducer's other steps.
    pub earlier: Vec<Finding>,
    /// The one change of the source that it comes from, where that is known.
    pub origin: Option<Vec<usize>>,
    /// The changed lines that its reproducer ran, on either side.
    pub lines: Vec<RanLine>,
    /// Other differences of the same cause. Its fingerprint covers their values too.
    pub merged: Vec<Finding>,
    pub followers: Vec<Discovery>,
    /// How the steps that accept rules keep show it in this run.
    pub replayed: Vec<Vec<Finding>>,
}

impl Discovery {
    pub(super) fn of(suspect: &Suspect) -> Self {
        let unconfirmed = |(operation, finding): &(String, Finding)| {
            (operation.clone(), Finding { starts: None, ..finding.clone() })
        };
        Self {
            signature: suspect.signature.clone(),
            sightings: suspect.sightings.iter().map(unconfirmed).collect(),
            reproducer: None,
            side_by_side: None,
            earlier: Vec::new(),
            origin: suspect.origin.clone(),
            lines: suspect.lines.clone(),
            merged: Vec::new(),
            followers: Vec::new(),
            replayed: Vec::new(),
        }
    }

    fn finding(&self) -> &Finding {
        &self.sightings[0].1
    }

    /// Whether the two are one change, seen in two ways.
    fn is_one_with(&self, other: &Self) -> bool {
        let (own, others) = (self.finding(), other.finding());
        // Two fields of one reply are two, though they have one name.
        let has_the_same_name_only =
            self.sightings[0].0 == other.sightings[0].0 && own.subject != others.subject;
        let has_same_edit = !has_the_same_name_only
            && own.change == others.change
            && own.edit == others.edit
            && (own.part == Part::Status || own.name == others.name);
        let has_same_steps =
            self.reproducer.as_ref().map(|it| &it.routes) == other.reproducer.as_ref().map(|it| &it.routes);
        let are_values = self.signature.is_of_a_value() && other.signature.is_of_a_value();
        match (&self.origin, &other.origin) {
            (Some(own), Some(others)) => own == others,
            _ => self.signature == other.signature || has_same_edit || (are_values && has_same_steps),
        }
    }

    /// Whether it only reads back what an earlier step of its own showed as `other`.
    fn follows(&self, other: &Self) -> bool {
        let is_echoed = |earlier: &Finding| {
            earlier.subject == other.finding().subject && earlier.name == self.finding().name
        };
        self.signature.is_of_a_value() && self.earlier.iter().any(is_echoed)
    }

    /// A place of the same operation goes under its finding, so that the policy covers it.
    fn absorb(&mut self, other: Self) {
        self.merged.extend((other.finding().edit != self.finding().edit).then(|| other.finding().clone()));
        for (operation, finding) in other.sightings {
            match self.sightings.iter_mut().find(|(known, _)| *known == operation) {
                Some((_, known)) => known.folded.push(finding),
                None => self.sightings.push((operation, finding)),
            }
        }
        self.lines.extend(other.lines);
        self.lines.sort();
        self.lines.dedup();
        self.followers.extend(other.followers);
    }
}

impl Exploration {
    pub(super) fn with_summary(mut self, summary: Summary) -> Self {
        let Summary { seed, requests, operations, noise, incidents, reach, gaps, has_ended_early } = summary;
        self.noise.extend(noise);
        self.gaps.splice(..0, gaps);
        Self { seed, requests, operations, incidents, reach, has_ended_early, ..self }
    }

    /// Each cause keeps the reproducer of its worst difference.
    pub(super) fn merge_causes(&mut self) {
        let mut all = std::mem::take(&mut self.confirmed);
        all.sort_by_key(|it| (it.finding().harm(), it.reproducer.as_ref().map(|it| it.routes.len())));
        for discovery in all {
            if let Some(same) = self.confirmed.iter_mut().find(|known| known.is_one_with(&discovery)) {
                same.absorb(discovery);
            } else if let Some(leader) = self.confirmed.iter_mut().find(|known| discovery.follows(known)) {
                leader.followers.push(discovery);
            } else {
                self.confirmed.push(discovery);
            }
        }
    }
}
