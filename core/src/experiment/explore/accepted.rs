//! Sends the steps that accept rules keep.
//!
//! A fingerprint covers the values that one reproducer showed. Another seed or a later commit may lead to another
//! reproducer of the same cause, so only the rule's own steps can tell whether those values still stand.

use super::exploration::Discovery;
use super::runner::{Purpose, Runner};
use super::signature::{self, Signature};
use crate::document::Json;
use crate::evidence::Finding;
use crate::experiment::SAMPLES;
use crate::plan::Route;
use crate::plan::explore::{Target, Writes};
use crate::rules::Seen;
use crate::sides::{Side, Sides};

/// Enough to tell what varies by itself, which a fingerprint covers only by its shape.
const STARTS: usize = 2;

pub(super) fn replay(runner: &mut Runner<'_, '_>, confirmed: &mut [Discovery]) -> Result<(), String> {
    let (rules, catalog) = (runner.rules, runner.catalog);
    for seen in rules.iter().filter_map(|rule| rule.seen.as_ref()) {
        let target = catalog.targets.iter().find(|target| target.operation.name == seen.operation);
        let mut due = Vec::from_iter(confirmed.iter_mut().filter(|it| may_be_shown_by(it, seen)));
        let Some(target) = target.filter(|_| !due.is_empty()) else { continue };

        let shown = send(runner, seen, target)?;
        for discovery in &mut due {
            let own = shown.iter().filter(|(signature, _)| discovery.signatures.contains(signature));
            discovery.replayed.push(own.map(|(_, finding)| finding.clone()).collect());
        }
    }
    Ok(())
}

/// A cause whose reproducer is the rule's has its values already.
fn may_be_shown_by(discovery: &Discovery, seen: &Seen) -> bool {
    let is_own = discovery.reproducer.as_ref().is_some_and(|it| it.routes == seen.steps);
    let is_there = |(operation, finding): &(String, Finding)| {
        *operation == seen.operation && seen.kind == finding.change.class().0
    };
    !is_own && discovery.sightings.iter().any(is_there)
}

/// The differences of the last step.
fn send(
    runner: &mut Runner<'_, '_>,
    seen: &Seen,
    target: &Target<'_>,
) -> Result<Vec<(Signature, Finding)>, String> {
    let read = |step: &Json| serde_json::from_str::<Route>(step.as_str());
    let routes = seen.steps.iter().map(read).collect::<Result<Vec<_>, _>>();
    let mut routes = routes.map_err(|error| format!("a step under `seen` of an accept rule: {error}"))?;
    for route in &mut routes {
        route.follow = Some(false);
    }
    // The steps may be from a run in which the service's data was disposable.
    let may_write = match runner.settings.writes {
        Writes::Nothing => false,
        Writes::OwnData => runner.catalog.open(Target::may_change_data).is_empty(),
        Writes::Anything => true,
    };
    if !may_write && routes.iter().any(Route::is_write) {
        return Ok(Vec::new());
    }
    let Some(last) = routes.last_mut() else { return Ok(Vec::new()) };
    // Noise rules know an explored request by its operation.
    last.name = Some(seen.operation.clone());
    last.repeat = (!last.is_write()).then_some(SAMPLES);

    let mut starts = Sides::<Vec<_>>::default();
    for side in [Side::Base, Side::Head].repeat(STARTS) {
        starts[side].push(runner.run(side, &routes, Purpose::Reproduce(&seen.operation))?.snapshot);
    }
    let (last, outcomes) = (routes.len() - 1, runner.weigh(starts.as_ref().map(|it| it.iter().collect())));
    let status = starts.base[0].routes.get(last).and_then(|entry| entry.status);
    let findings = outcomes.into_iter().nth(last).map(|outcome| outcome.findings).unwrap_or_default();
    Ok(signature::of(findings, target, status))
}
