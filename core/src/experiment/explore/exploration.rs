//! All that exploring a service found, and how far it reached.

use std::collections::BTreeMap;

use super::gaps;
use super::runner::{Purpose, Runner};
use super::search::{Searched, Suspect};
use super::signature::Signature;
use crate::evidence::{Change, Finding, Gap, Judged, Part};
use crate::observation::snapshot::{Entry, Snapshot};
use crate::plan::Reproducer;
use crate::plan::explore::{Catalog, Harm, Target, Walk};
use crate::rules::Rule;
use crate::sides::{Side, Sides};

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
    pub gaps: Vec<Gap>,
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
    /// Its own, and those of the differences that come and go with it in the same replies.
    pub signatures: Vec<Signature>,
    /// One for each operation that showed it, with the reproducer's first.
    pub sightings: Vec<(String, Finding)>,
    pub reproducer: Option<Reproducer>,
    /// To the reproducer's last step.
    pub replies: Option<Sides<Entry<'static>>>,
    pub followers: Vec<Discovery>,
    /// How the steps that accept rules keep show it in this run.
    pub replayed: Vec<Vec<Finding>>,
}

impl Discovery {
    pub(super) fn of(suspect: &Suspect, catalog: &Catalog<'_>) -> Self {
        let named = |(target, finding): (&usize, &Finding)| {
            (catalog.targets[*target].operation.name.clone(), Finding { starts: None, ..finding.clone() })
        };
        Self {
            signatures: vec![suspect.signature.clone()],
            sightings: suspect.targets.iter().map(named).collect(),
            reproducer: None,
            replies: None,
            followers: Vec::new(),
            replayed: Vec::new(),
        }
    }

    fn of_new_operation(target: &Target<'_>, finding: Finding, reproducer: Reproducer) -> Self {
        Self {
            signatures: Vec::new(),
            sightings: vec![(target.operation.name.clone(), finding)],
            reproducer: Some(reproducer),
            replies: None,
            followers: Vec::new(),
            replayed: Vec::new(),
        }
    }
}

impl Exploration {
    pub(super) fn add_base(&mut self, walk: &Walk, catalog: &Catalog<'_>, runner: &Runner<'_, '_>) {
        self.operations.extend(
            (0..catalog.targets.len()).map(|at| Reached { compared: Some(0), ..reached(walk, catalog, at) }),
        );
        self.add_walk("base", walk, catalog, runner);
    }

    /// Forgets all but the operations that `is_wanted` names.
    pub fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.operations.retain(|operation| is_wanted(&operation.name));
        self.gaps.retain(|gap| gap.subject.as_deref().is_none_or(&is_wanted));
        self.noise.retain(|judged| is_wanted(&judged.name));
        for discoveries in [&mut self.confirmed, &mut self.unsettled, &mut self.untried] {
            discoveries.retain(|it| it.sightings.iter().any(|(operation, _)| is_wanted(operation)));
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &str> {
        self.operations.iter().map(|operation| operation.name.as_str())
    }

    pub(super) fn add_search(&mut self, searched: &Searched) {
        self.gaps.extend(searched.used_up.iter().map(|at| gaps::of_used_up_data(&self.operations[*at].name)));
        searched.compared.iter().for_each(|(target, count)| self.operations[*target].compared = Some(*count));
    }

    pub(super) fn add_new_operations(
        &mut self,
        walk: &Walk,
        added: &[usize],
        catalog: &Catalog<'_>,
        runner: &mut Runner<'_, '_>,
    ) -> Result<(), String> {
        self.operations.extend(added.iter().map(|at| reached(walk, catalog, *at)));
        self.add_walk("head", walk, catalog, runner);
        self.gaps.extend(added.iter().filter_map(|at| gaps::of_protected_data(walk, catalog, *at)));
        for target in added {
            let name = &catalog.targets[*target].operation.name;
            let steps =
                walk.sessions.iter().flat_map(|it| it.steps.iter().enumerate().map(move |step| (it, step)));
            let mut failed = steps
                .filter(|(_, (_, step))| step.target == *target && step.status.is_none_or(|it| it >= 500));
            let crash = failed.clone().find(|(_, (_, step))| step.status.is_none());
            let Some((session, (index, step))) = crash.or_else(|| failed.next()) else { continue };
            let (script, failure) =
                (session.script([index]), step.status.map_or("no reply".to_owned(), |it| it.to_string()));
            let reproducer = runner.reproducer(session, &script, catalog);
            if step.status.is_some() && walk.lore[*target].successes() > 0 {
                self.mishaps.push((format!("{name}, which only head has, answered {failure}"), reproducer));
                continue;
            }

            let routes = session.routes(&script, catalog, &runner.settings.callers);
            let again = runner.run(Side::Head, &routes, Purpose::Reproduce(name))?.snapshot;
            let recurs =
                again.routes.get(routes.len() - 1).is_some_and(|it| !it.unsent && it.status == step.status);
            let edit = Sides::new("no such operation".to_owned(), failure);
            let discovery = Discovery::of_new_operation(
                &catalog.targets[*target],
                Finding::new(Part::Status, Change::Error, "error", edit),
                reproducer,
            );
            if recurs { &mut self.confirmed } else { &mut self.unsettled }.push(discovery);
        }
        Ok(())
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
