//! What becomes of each change: accepted by a rule, or given a level by a rule or by its harm.

use super::{Cause, Evidence, Harm, Noise};
use crate::Options;
use crate::evidence::Standing;
use crate::rules::{FailOn, Level, Rule, Subject};

pub(super) struct Gate<'g> {
    pub rules: &'g [Rule],
    pub fail_on: FailOn,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decision<'g> {
    Accepted(&'g Rule),
    /// With the rule that says so, unless its harm does.
    Level(Level, Option<&'g Rule>),
}

/// The places of one change, as the gate sees them. `P` points to one.
pub(super) trait Places<P> {
    fn is_in_scope(&self, place: &P, rule: &Rule) -> bool;
    /// Its own, and those of what is listed under it without following from it.
    fn kinds(&self, place: &P) -> Vec<(&'static str, Harm)>;
    fn fingerprint(&self, places: &[P]) -> String;
}

/// Places that fare alike, which make one cause.
pub(super) struct Ruled<'g, P> {
    pub places: Vec<P>,
    pub fingerprint: String,
    pub decision: Decision<'g>,
}

pub(super) fn is_for_routes(rule: &Rule, aliases: impl FnOnce() -> Vec<String>) -> bool {
    (rule.routes.is_none() && rule.probes.is_none())
        || aliases().iter().any(|alias| rule.holds_for(Subject::Route(alias)))
}

impl<'g> Gate<'g> {
    /// For what has no rules of its own, and fails on any change unless told otherwise.
    pub fn new(options: &'g Options) -> Self {
        Self { rules: options.active_rules(), fail_on: options.fail_on_with(None).unwrap_or(FailOn::Any) }
    }

    /// A rule may hold for only some places of a change. The rest is then a cause with its own fingerprint.
    pub fn rule<P>(&self, mut places: Vec<P>, view: &impl Places<P>) -> Vec<Ruled<'g, P>> {
        if places.is_empty() {
            return Vec::new();
        }
        let fingerprint = view.fingerprint(&places);
        let mut ruled = self.take_accepted(&mut places, &fingerprint, view);
        if !ruled.is_empty() {
            ruled.extend(self.rule(places, view));
            return ruled;
        }

        let decision = self.level(&places[0], view);
        let others = Vec::from_iter(places.extract_if(1.., |place| self.level(place, view) != decision));
        if others.is_empty() {
            return vec![Ruled { places, fingerprint, decision }];
        }
        [places, others].into_iter().flat_map(|part| self.rule(part, view)).collect()
    }

    /// Takes out the places that the rules for `fingerprint` hold for.
    fn take_accepted<P>(
        &self,
        places: &mut Vec<P>,
        fingerprint: &str,
        view: &impl Places<P>,
    ) -> Vec<Ruled<'g, P>> {
        let rules = self.rules.iter().filter(|rule| rule.accept.as_deref() == Some(fingerprint));
        let accepted = rules.map(|rule| Ruled {
            places: places.extract_if(.., |place| view.is_in_scope(place, rule)).collect(),
            fingerprint: fingerprint.to_owned(),
            decision: Decision::Accepted(rule),
        });
        accepted.filter(|ruled| !ruled.places.is_empty()).collect()
    }

    fn level<P>(&self, place: &P, view: &impl Places<P>) -> Decision<'g> {
        let of_kind = |(kind, harm): (&str, Harm)| {
            let rules = self.rules.iter().filter(|it| it.level.is_some() && it.is_for_kind(kind));
            let rule =
                rules.filter(|rule| view.is_in_scope(place, rule)).max_by_key(|rule| rule.narrowness());
            let by_harm = if self.fail_on.includes(harm) { Level::Fail } else { Level::Note };
            (rule.and_then(|rule| rule.level).unwrap_or(by_harm), rule)
        };
        let strictest = view.kinds(place).into_iter().map(of_kind).min_by_key(|(level, _)| *level);
        let (level, rule) = strictest.unwrap_or((Level::Fail, None));
        Decision::Level(level, rule)
    }
}

impl Decision<'_> {
    pub fn standing(self) -> Standing {
        match self {
            Self::Accepted(_) => Standing::Accepted,
            Self::Level(Level::Fail, _) => Standing::Fails,
            Self::Level(Level::Note, _) => Standing::Noted,
            Self::Level(Level::Ignore, _) => Standing::Ignored,
        }
    }
}

impl super::Findings {
    /// Lists a cause where the gate put it.
    pub(super) fn enter<P>(&mut self, cause: Cause, ruled: &Ruled<'_, P>) {
        let cause = Cause { fingerprint: ruled.fingerprint.clone(), ..cause };
        match ruled.decision {
            Decision::Accepted(rule) => {
                self.accepted.push(Cause { accepted_because: Some(rule.reason.clone()), ..cause })
            }
            Decision::Level(Level::Ignore, rule) => self.noise.extend(rule.map(|it| ignored(&cause, it))),
            Decision::Level(level, rule) => self.causes.push(Cause {
                level: Some(level),
                level_because: rule.map(|it| it.reason.clone()),
                ..cause
            }),
        }
    }
}

/// A change that a rule gives the level `ignore`.
fn ignored(cause: &Cause, rule: &Rule) -> Noise {
    Noise {
        evidence: Evidence::Rule,
        part: cause.part,
        path: cause.summary.clone(),
        why: rule.reason.clone(),
        assumed: false,
        count: cause.place_count(),
        items: cause.item_names().into_iter().map(str::to_owned).collect(),
        before: String::new(),
        after: String::new(),
    }
}
