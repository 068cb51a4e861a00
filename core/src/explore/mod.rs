//! Exploring: making up requests, sending each to both sides, and keeping the differences that are worth confirming.
//!
//! `phases` orders a run. The `scheduler` takes an entry of the `corpus` and one of its `mutators`, which draw on the
//! `dictionary`. `compose` makes new requests from `fresh` values and `resources`, whose `kinds` are tried out.
//! `repair` gets them past a `complaint`. `crawl` follows replies, as `mail` does what is in the `mailbox`.
//! The `explorer` sends each past the `guard`, and keeps what `feedback` finds new.
//! Where the instances are marked, `coverage` says what each request ran, and `aim` spends the budget by that.
//!
//! A `session` keeps the live instances in step through an [`Executor`], and writes the `log`. `triage` tells their
//! differences from `noise`, and `signature` says which are one. `suspects` gives each the steps that should show it
//! from a fresh start, which `shrink` cuts down. Nothing here judges: the experiment does that.

mod aim;
mod aliases;
mod checkpoint;
mod complaint;
mod compose;
mod corpus;
mod counters;
mod coverage;
mod crawl;
mod dictionary;
mod error;
mod executor;
mod explorer;
mod feedback;
mod fresh;
mod frontier;
mod graphql;
mod guard;
mod harmless;
mod kinds;
mod known;
mod log;
mod mail;
mod mailbox;
mod mutators;
mod noise;
mod phases;
mod repair;
mod repeated_id;
mod resources;
mod scheduler;
mod seeds;
mod session;
mod settings;
mod shrink;
pub(crate) mod signature;
mod step_result;
mod summary;
mod suspects;
mod triage;
mod tuning;
mod upload;

#[cfg(test)]
pub(crate) use coverage::{NearMiss, Stop};
pub(crate) use coverage::{RanLine, Reach};
pub use executor::{Answer, Binding, Ending, Executor, Request, StartTrace, Values};
pub use graphql::Graphql;
pub use settings::{NOBODY, Settings, Writes};
pub(crate) use summary::{Reached, Summary, USED_UP};
pub(crate) use suspects::Suspect;
pub(crate) use triage::Criteria;

use crate::Options;
use crate::catalog::Catalog;
use crate::contract::conformance::Conformance;
use crate::contract::model::Contract;
use crate::contract::{Spec, with_contracts};
use crate::evidence::{Captures, Gap, GapKind};
use crate::observation::nearness::Nearness;
use crate::observation::patch::Patch;
use crate::observation::snapshot::Snapshot;
use crate::observation::source::Source;
use crate::plan::Route;
use crate::rules::FailOn;
use crate::sides::Sides;
use coverage::Coverage;
use error::SetupError;
use explorer::Explorer;
use known::Known;
use phases::AfterASuspect;
use session::Session;
use summary::Progress;

/// What exploring a service starts from.
pub struct Brief<'b> {
    pub settings: Settings,
    pub contracts: Option<Sides<&'b Spec<'b>>>,
    pub sources: Sides<&'b Source>,
    pub patch: &'b Patch,
    /// The routes of the config, without their secrets, and what they gave.
    pub routes: &'b [Route],
    /// The users' logins, as the config has them.
    pub logins: &'b [Route],
    pub snapshots: Sides<&'b Snapshot<'b>>,
    pub options: &'b Options,
}

/// What the live instances showed.
#[derive(Default)]
pub struct Findings {
    pub(crate) summary: Summary,
    pub(crate) suspects: Vec<Suspect>,
}

impl Findings {
    /// Forgets all but the operations that `is_wanted` names.
    pub fn narrow(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.summary.operations.retain(|operation| is_wanted(&operation.name));
        self.summary.gaps.retain(|gap| gap.subject.as_deref().is_none_or(&is_wanted));
        self.summary.noise.retain(|judged| is_wanted(&judged.name));
        self.suspects.retain(|it| it.sightings.iter().any(|(operation, _)| is_wanted(operation)));
    }
}

/// What was found before a failure is kept, and the failure is among the gaps.
pub fn explore(brief: &Brief<'_>, executor: &mut dyn Executor) -> Findings {
    let found = match brief.contracts {
        Some(specs) => with_contracts(specs, brief.options, |contracts, _| {
            explore_with(Some(contracts), brief, executor)
        })
        .unwrap_or_else(|error| Err(error.into())),
        None => explore_with(None, brief, executor),
    };
    found.unwrap_or_else(|fault| {
        let gaps = vec![Gap::new(GapKind::Exploring, format!("exploring: {fault}"))];
        Findings {
            summary: Summary { seed: brief.settings.seed, gaps, ..Summary::default() },
            suspects: Vec::new(),
        }
    })
}

fn explore_with<'d>(
    contracts: Option<Sides<&'d Contract<'d>>>,
    brief: &Brief<'_>,
    executor: &mut dyn Executor,
) -> Result<Findings, SetupError> {
    let (conformance, rules) =
        (contracts.map(Conformance::new), brief.options.rules_with(&brief.snapshots.head.rules));
    let weigh = |captures: &Captures<'_>| captures.weigh(&rules, false, conformance.as_ref());
    let mut session = Session::new(executor, &brief.settings, Catalog::default(), Criteria(&weigh));
    let nearness = Sides::BOTH.map(|side| Nearness::new(brief.sources[side], side, brief.patch));
    if let Some(marks) = session.executor.marks() {
        session.trace(Coverage::new(brief.sources, marks, &nearness, brief.patch));
    }
    let seeds = seeds::gather(contracts, brief, &nearness, &mut session)?;
    let mut explorer = Explorer::new(&mut session, seeds.dictionary);
    explorer.flows.extend(seeds.flows);
    explorer.logins = seeds.logins;

    let has_levels = rules.iter().any(|it| it.level.is_some())
        || brief.options.fail_on_with(brief.snapshots.head.fail_on).is_some_and(|it| it != FailOn::Any);
    // All that one change of the source does is one cause, unless the policy tells its differences apart.
    let is_one_cause = brief.patch.has_one_change() && !has_levels;
    let may_pass = has_levels || rules.iter().any(|it| it.accept.is_some());
    let after_a_suspect = match may_pass || brief.settings.is_second_try {
        true => AfterASuspect::GoOn,
        false if is_one_cause => AfterASuspect::End,
        false => AfterASuspect::EndSooner,
    };
    let has_ended_early = explorer.explore(after_a_suspect);
    let has_its_cause = has_ended_early && after_a_suspect == AfterASuspect::End;
    if has_its_cause {
        explorer.session.keep_first_suspects();
    }
    let searched = 0..explorer.session.log.next_id().0;
    explorer.session.resend_for_late_effects();

    let known = Known::from_routes(brief.snapshots, &rules, conformance.as_ref(), &explorer.session.catalog);

    // Suspects are cut down before the last steps destroy what that needs.
    let mut suspects = match explorer.session.executor.takes_turns() {
        true => Vec::new(),
        false => suspects::collect(explorer.session, &known, &[]),
    };
    let first = explorer.session.log.next_id().0;
    if !has_its_cause {
        explorer.finish();
    }
    let last_steps = first..explorer.session.log.next_id().0;
    explorer.session.give_head_its_turn();
    suspects.extend(suspects::collect(explorer.session, &known, &suspects));

    let first = explorer.session.log.next_id().0;
    explorer.ask_new_operations();
    let of_new_operations = first..explorer.session.log.next_id().0;
    suspects.extend(suspects::of_new_operations(of_new_operations.clone(), explorer.session));

    let origin = is_one_cause.then(Vec::new);
    for suspect in &mut suspects {
        suspect.origin.clone_from(&origin);
    }
    // A run that ends at its cause has not tried to learn whether a fresh start brings data back.
    let held_back = explorer.records.iter().filter(|(_, it)| it.was_held_back && !has_its_cause);
    let progress = Progress {
        steps: vec![searched, last_steps, of_new_operations],
        requests: explorer.sent,
        held_back: held_back.map(|(id, _)| *id).collect(),
        tried_only_on_nothing: explorer.tried_only_on_nothing().collect(),
        refusals: explorer.records.into_iter().filter_map(|(id, it)| Some((id, it.refusal?))).collect(),
    };
    Ok(Findings { summary: Summary { has_ended_early, ..Summary::of(&mut session, &progress) }, suspects })
}
