//! The differences that typed routes report, which exploring need not report again.

use std::collections::{BTreeMap, BTreeSet};

use super::runner::Runner;
use super::signature::{self, Signature};
use super::survey::Sightings;
use crate::evidence::Captures;
use crate::observation::snapshot::Snapshot;
use crate::plan::explore::Script;
use crate::rules::{Rule, Subject, aliases};
use crate::sides::Sides;

/// Each with the targets that show it. A route speaks only for its own operation.
#[derive(Default)]
pub(super) struct Known(BTreeMap<Signature, BTreeSet<usize>>);

impl Known {
    pub fn from_routes<'s>(snapshots: Sides<&'s Snapshot<'s>>, runner: &Runner<'_, '_>) -> Self {
        let Runner { catalog, conformance, rules, .. } = runner;
        let (captures, service) = (Captures::new(snapshots, &[]), snapshots.head.service.as_slice());
        let judgement = captures.weigh(rules, false, Some(conformance));
        let mut known = Self::default();
        for (route, judged) in captures.routes().iter().zip(judgement.items) {
            let operation = route.entries().and_then(|it| conformance.operations(snapshots, it).base);
            let at = operation
                .and_then(|own| catalog.targets.iter().position(|it| std::ptr::eq(own, it.operation)));
            let Some((at, records)) = at.zip(route.records()) else { continue };
            let target = &catalog.targets[at];

            let names =
                [aliases(route.key, route.label(), service), aliases(&target.operation.name, None, service)];
            if rules.iter().any(|rule| sets_apart(rule, &names)) {
                continue;
            }
            for (signature, _) in signature::of(judged.outcome.findings, target, records.base.answer().ok()) {
                known.0.entry(signature).or_default().insert(at);
            }
        }
        known
    }

    pub fn has(&self, signature: &Signature, target: usize) -> bool {
        self.0.get(signature).is_some_and(|targets| targets.contains(&target))
    }

    pub fn has_all(&self, signature: &Signature, seen: &Sightings, script: &Script) -> bool {
        seen.keys().all(|index| self.has(signature, script[index].target))
    }

    /// Of a difference that more operations show than the routes do, keeps the sightings on those others.
    pub fn leave_the_rest(&self, suspects: &mut BTreeMap<Signature, Sightings>, script: &Script) {
        for (signature, seen) in suspects {
            if !self.has_all(signature, seen, script) {
                seen.retain(|index, _| !self.has(signature, script[index].target));
            }
        }
    }
}

/// Whether a rule gives a level to a route and not to its operation, or the other way round.
fn sets_apart(rule: &Rule, names: &[Vec<String>; 2]) -> bool {
    let holds = |names: &[String]| names.iter().any(|name| rule.holds_for(Subject::Route(name)));
    rule.level.is_some() && holds(&names[0]) != holds(&names[1])
}
