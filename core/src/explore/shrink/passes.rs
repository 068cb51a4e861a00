//! The ways in which a script is made simpler.

use std::collections::BTreeSet;

use super::Shrinker;
use crate::explore::log::Script;
use crate::plan::location::Location;
use crate::plan::step::{Pointer, Step};
use crate::plan::value::StepId;

/// Leaves out runs of steps, the longest first.
pub(super) fn drop_steps(shrinker: &mut Shrinker<'_>) {
    let mut length = spare_steps(shrinker).len();
    while length > 0 {
        for run in spare_steps(shrinker).rchunks(length) {
            let candidate = shrinker.oracle.log().without(&shrinker.best, |id| run.contains(&id));
            shrinker.consider(candidate);
        }
        length = if length == 1 { 0 } else { length.div_ceil(2).min(spare_steps(shrinker).len()) };
    }
}

/// The live instances still hold what the steps did to other resources than the script's own. So a try shows whether
/// a step is needed only if the last step is about a resource that the script makes.
fn spare_steps(shrinker: &Shrinker<'_>) -> Vec<StepId> {
    let (log, script) = (shrinker.oracle.log(), &shrinker.best);
    let Some(last) = script.keys().next_back().copied() else { return Vec::new() };
    let mut needed = BTreeSet::from([last]);
    for (id, step) in script.iter().rev() {
        if needed.contains(id) {
            needed.extend(log.suppliers(*id, step));
        }
    }
    let can_be_judged = log.names_own_resource(last, script);
    script.keys().copied().filter(|id| !needed.contains(id) && (can_be_judged || log[*id].is_read)).collect()
}

/// Leaves out the inputs of each step, the last step first.
pub(super) fn drop_inputs(shrinker: &mut Shrinker<'_>) {
    let ids = Vec::from_iter(shrinker.best.keys().rev().copied());
    let can_be_judged =
        ids.first().is_some_and(|last| shrinker.oracle.log().names_own_resource(*last, &shrinker.best));
    for id in ids.iter().take(if can_be_judged { ids.len() } else { 1 }) {
        let mut kept = 0;
        while let Some(pointer) =
            shrinker.best.get(id).and_then(|step| optional_values(step).into_iter().nth(kept))
        {
            let mut candidate: Script = shrinker.best.clone();
            candidate.insert(*id, shrinker.best[id].without(&pointer));
            kept += usize::from(!shrinker.consider(candidate));
        }
    }
}

fn optional_values(step: &Step) -> Vec<Pointer> {
    let is_optional = |location: Location, pointer: &Pointer| match location {
        Location::Url | Location::Path | Location::Cookie => false,
        Location::Body => !pointer.below.is_empty(),
        _ => true,
    };
    step.slots()
        .into_iter()
        .filter(|slot| is_optional(slot.location, &slot.pointer))
        .map(|slot| slot.pointer)
        .collect()
}
