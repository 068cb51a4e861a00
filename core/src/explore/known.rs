//! The differences that typed routes report, which exploring need not report again.

use std::collections::BTreeSet;

use super::signature::{self, Signature};
use crate::catalog::Catalog;
use crate::contract::conformance::Conformance;
use crate::evidence::Captures;
use crate::observation::snapshot::Snapshot;
use crate::rules::{Rule, Subject, aliases};
use crate::sides::Sides;

/// Each with the name of an operation that shows it. A route speaks only for its own operation.
#[derive(Default)]
pub(super) struct Known(BTreeSet<(Signature, String)>);

impl Known {
    pub fn from_routes<'s>(
        snapshots: Sides<&'s Snapshot<'s>>,
        rules: &[Rule],
        conformance: Option<&Conformance<'_>>,
        catalog: &Catalog,
    ) -> Self {
        let (captures, service) = (Captures::new(snapshots, &[]), snapshots.head.service.as_slice());
        let judgement = captures.weigh(rules, false, conformance);
        let mut known = Self::default();
        for (route, judged) in captures.routes().iter().zip(judgement.items) {
            let operation = route.entries().and_then(|entries| {
                let path = entries.base.path.as_deref()?.split('?').next()?;
                Some(&catalog[catalog.get(&entries.base.method, catalog.template_of(path)?)?])
            });
            let Some((operation, records)) = operation.zip(route.records()) else { continue };

            let names = [aliases(route.key, route.label(), service), aliases(&operation.name, None, service)];
            if rules.iter().any(|rule| sets_apart(rule, &names)) {
                continue;
            }
            for (signature, _) in
                signature::of(judged.outcome.findings, operation, records.base.answer().ok())
            {
                known.0.insert((signature, operation.name.clone()));
            }
        }
        known
    }

    pub fn has(&self, signature: &Signature, operation: &str) -> bool {
        self.0.contains(&(signature.clone(), operation.to_owned()))
    }
}

/// Whether a rule gives a level to a route and not to its operation, or the other way round.
fn sets_apart(rule: &Rule, names: &[Vec<String>; 2]) -> bool {
    let holds = |names: &[String]| names.iter().any(|name| rule.holds_for(Subject::Route(name)));
    rule.level.is_some() && holds(&names[0]) != holds(&names[1])
}
