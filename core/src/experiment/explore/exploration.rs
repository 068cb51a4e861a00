//! All that exploring a service found, and how far it reached.

use std::collections::BTreeMap;

use super::runner::Runner;
use super::search::{Searched, Suspect};
use crate::evidence::{Finding, Judged};
use crate::observation::snapshot::{Entry, Snapshot};
use crate::plan::Reproducer;
use crate::plan::explore::{Catalog, Harm, Lore, NOBODY, Walk};
use crate::rules::Rule;
use crate::sides::Sides;

#[derive(Default)]
pub struct Exploration {
    pub(crate) seed: u64,
    pub(crate) requests: usize,
    /// Base's, and then those that only head has.
    pub(crate) operations: Vec<Reached>,
    pub(crate) confirmed: Vec<Discovery>,
    pub(crate) unsettled: Vec<Discovery>,
    /// There were too many differences to reproduce these too.
    pub(crate) untried: Vec<Discovery>,
    pub(crate) noise: Vec<Judged>,
    /// What a step did to the side that was walked, with the steps that lead to it.
    pub(crate) mishaps: Vec<(String, Reproducer)>,
    pub(crate) is_cut_short: bool,
    /// All starts in which differences were weighed.
    pub evidence: Vec<Sides<Snapshot<'static>>>,
}

/// What became of one operation.
pub(crate) struct Reached {
    pub name: String,
    /// Why it was not asked.
    pub left_out: Option<String>,
    /// How often the walk got each.
    pub statuses: BTreeMap<u16, usize>,
    /// How many of its requests were compared. `None` if only head has it.
    pub compared: Option<usize>,
}

/// One difference.
pub(crate) struct Discovery {
    pub fingerprint: String,
    /// One for each operation that showed it, with the reproducer's first.
    pub sightings: Vec<(String, Finding)>,
    pub reproducer: Option<Reproducer>,
    /// To the reproducer's last step.
    pub replies: Option<Sides<Entry<'static>>>,
    pub followers: Vec<Discovery>,
}

impl Discovery {
    pub(super) fn of(suspect: &Suspect, catalog: &Catalog<'_>) -> Self {
        let named = |(target, finding): (&usize, &Finding)| {
            (catalog.targets[*target].operation.name.clone(), Finding { starts: None, ..finding.clone() })
        };
        let (fingerprint, sightings) =
            (suspect.signature.fingerprint([].into_iter()), suspect.targets.iter().map(named).collect());
        Self { fingerprint, sightings, reproducer: None, replies: None, followers: Vec::new() }
    }
}

impl Exploration {
    /// Fails for a walk that shows nothing of what the service does.
    pub(super) fn of(walk: &Walk, catalog: &Catalog<'_>, runner: &Runner<'_, '_>) -> Result<Self, String> {
        if let Some(fault) = fault_of_access(walk, &runner.settings.callers) {
            return Err(fault);
        }
        let operations =
            (0..catalog.targets.len()).map(|at| Reached { compared: Some(0), ..reached(walk, catalog, at) });
        let mut exploration =
            Self { seed: runner.settings.seed, operations: operations.collect(), ..Self::default() };
        exploration.add_walk("base", walk, catalog, runner);
        Ok(exploration)
    }

    /// Forgets all but the operations that `is_wanted` names.
    pub fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.operations.retain(|operation| is_wanted(&operation.name));
        self.noise.retain(|judged| is_wanted(&judged.name));
        for discoveries in [&mut self.confirmed, &mut self.unsettled, &mut self.untried] {
            discoveries.retain(|it| it.sightings.iter().any(|(operation, _)| is_wanted(operation)));
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &str> {
        self.operations.iter().map(|operation| operation.name.as_str())
    }

    pub(super) fn add_search(&mut self, searched: &Searched) {
        searched.compared.iter().for_each(|(target, count)| self.operations[*target].compared = Some(*count));
    }

    pub(super) fn add_new_operations(
        &mut self,
        walk: &Walk,
        added: &[usize],
        catalog: &Catalog<'_>,
        runner: &Runner<'_, '_>,
    ) {
        self.operations.extend(added.iter().map(|at| reached(walk, catalog, *at)));
        self.add_walk("head", walk, catalog, runner);
        for target in added {
            let mut steps = walk
                .sessions
                .iter()
                .flat_map(|session| session.steps.iter().enumerate().map(move |step| (session, step)));
            let failed = steps.find_map(|(session, (index, step))| {
                Some((session, index, step.status.filter(|status| step.target == *target && *status >= 500)?))
            });
            if let Some((session, index, status)) = failed {
                let what = format!(
                    "{}, which only head has, answered {status}",
                    catalog.targets[*target].operation.name
                );
                self.mishaps.push((what, runner.reproducer(session, &session.script([index]), catalog)));
            }
        }
    }

    fn add_walk(&mut self, side: &str, walk: &Walk, catalog: &Catalog<'_>, runner: &Runner<'_, '_>) {
        self.requests += walk.sessions.iter().map(|session| session.steps.len()).sum::<usize>();
        self.is_cut_short |= walk.is_cut_short;
        for mishap in &walk.mishaps {
            let session = &walk.sessions[mishap.session];
            let harm = match mishap.harm {
                Harm::Crash => format!("brought {side} down"),
                Harm::LockedOut(caller) => {
                    format!(
                        "locked {} out of {side}",
                        runner.settings.callers[caller].as_deref().unwrap_or("the caller")
                    )
                }
            };
            let operation = &catalog.targets[session.steps[mishap.step].target].operation.name;
            let what = format!("{operation} {harm}, which was started again");
            if self.mishaps.iter().all(|(known, _)| *known != what) {
                self.mishaps
                    .push((what, runner.reproducer(session, &session.script([mishap.step]), catalog)));
            }
        }
    }

    pub(super) fn keep(&mut self, starts: Sides<Vec<Snapshot<'static>>>, most_starts: usize, rules: &[Rule]) {
        self.evidence.push(starts.map(|mut starts| {
            let first = starts.remove(0);
            Snapshot { restarts: starts, most_starts: Some(most_starts), rules: rules.to_vec(), ..first }
        }));
    }
}

fn reached(walk: &Walk, catalog: &Catalog<'_>, target: usize) -> Reached {
    let mut statuses = BTreeMap::new();
    walk.lore[target]
        .statuses
        .iter()
        .for_each(|((_, status), count)| *statuses.entry(*status).or_default() += count);
    let target = &catalog.targets[target];
    Reached {
        name: target.operation.name.clone(),
        left_out: target.left_out.clone(),
        statuses,
        compared: None,
    }
}

/// Refusals are equal on both sides whatever lies behind them.
fn fault_of_access(walk: &Walk, callers: &[Option<String>]) -> Option<String> {
    let nobody = callers.iter().position(|name| name.as_deref() == Some(NOBODY));
    let operations = |test: &dyn Fn(&Lore) -> bool| walk.lore.iter().filter(|lore| test(lore)).count();
    for (caller, name) in
        callers.iter().enumerate().filter(|(caller, _)| Some(*caller) != nobody || callers.len() == 1)
    {
        let refused = operations(&|lore| {
            lore.count(|own, status| own == caller && status == 401) > 0 && !lore.lets_through(caller)
        });
        let own = operations(&|lore| {
            lore.lets_through(caller)
                && (callers.len() == 1 || !nobody.is_some_and(|it| lore.lets_through(it)))
        });
        match name.as_deref().filter(|name| *name != NOBODY) {
            Some(name) if refused > own => {
                return Some(format!(
                    "the user `{name}` got 401 from {refused} operations; check its `headers` or its `login`"
                ));
            }
            None if refused > own => {
                return Some(format!("{refused} operations answered only 401; give the service `users`"));
            }
            _ => {}
        }
    }
    let never =
        "base refused every request; check that the contract's paths and base path are those that it serves";
    (operations(&|lore| lore.successes() > 0) == 0).then(|| never.to_owned())
}
