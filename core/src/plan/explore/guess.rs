//! The steps of a walk that a difference most likely needs. Each trial costs starts, so small guesses come first.

use std::collections::BTreeSet;

use super::catalog::Catalog;
use super::step::{Script, Session, Step};

const LATEST_WRITES: usize = 3;
const FEWEST_TIES_OF_A_HUB: usize = 20;

/// The scripts that may show what the last step of `script` showed in it, the likeliest and shortest first.
pub(crate) fn guesses(session: &Session, script: &Script, last: usize, catalog: &Catalog<'_>) -> Vec<Script> {
    let own = session.script([last]);
    let earlier = || script.range(..last);
    let changes =
        |index: &usize| script[index].got_through() && !catalog.targets[script[index].target].is_read;
    let episode = script[&last].episode;
    let in_episode = earlier().filter(|(_, step)| step.episode == episode).map(|(_, step)| step);
    let resources: Vec<_> = own.values().flat_map(|step| &step.resources).collect();
    let around: Vec<_> =
        in_episode.flat_map(|step| &step.resources).chain(resources.iter().copied()).collect();

    let touches = |index: &usize, resources: &[&usize]| {
        script[index].resources.iter().any(|it| resources.contains(&it))
    };
    let is_near = |index: &usize| script[index].episode == episode || touches(index, &around);
    let writes = Vec::from_iter(earlier().filter(|(index, _)| changes(index)).map(|(_, step)| step));
    let family = &family(&script[&last], &writes) | &resources.iter().map(|it| **it).collect();
    let is_of_the_family = |index: &usize| !script[index].ties().is_disjoint(&family);
    let kind = |index: &usize| &catalog.targets[script[index].target].kind;
    let latest = Vec::from_iter(earlier().rev().map(|(index, _)| *index).filter(changes).take(LATEST_WRITES));
    let tiers: [&dyn Fn(&usize) -> bool; 7] = [
        &|index| changes(index) && script[index].episode == episode,
        &|index| changes(index) && is_of_the_family(index),
        &|index| changes(index) && (is_near(index) || is_of_the_family(index) || latest.contains(index)),
        &|index| is_near(index),
        &|index| changes(index) && (is_near(index) || kind(index) == kind(&last)),
        &|index| changes(index) || is_near(index),
        &|_| true,
    ];
    let mut guesses = vec![own.clone()];
    guesses.extend(
        tiers.map(|tier| session.script(earlier().map(|(index, _)| *index).filter(tier).chain([last]))),
    );
    guesses.dedup_by_key(|guess| Vec::from_iter(guess.keys().copied()));
    guesses
}

/// The resources that a step is tied to, but for those that many `writes` are tied to, as to their user.
pub(super) fn family(step: &Step, writes: &[&Step]) -> BTreeSet<usize> {
    let is_a_hub = |resource: &usize| {
        let tied = writes.iter().filter(|write| write.kin.contains(resource)).count();
        tied > FEWEST_TIES_OF_A_HUB.max(writes.len() / 8)
    };
    let kin = step.kin.iter().filter(|resource| !is_a_hub(resource));
    step.resources.iter().chain(kin).copied().collect()
}
