//! Exploring: making up requests, sending each to both sides, and keeping the differences that are worth confirming.
//!
//! A `session` keeps the live instances in step through an [`Executor`], and writes the `log`. `triage` tells their
//! differences from `noise`, and `signature` says which are one. `suspects` gives each the steps that should show it
//! from a fresh start, which `shrink` cuts down. Nothing here judges: the experiment does that.

mod aliases;
mod executor;
mod harmless;
mod known;
mod log;
mod noise;
mod session;
mod settings;
mod shrink;
pub(crate) mod signature;
mod summary;
mod suspects;
mod triage;
mod tuning;
mod walk;

pub use executor::{Answer, Binding, Ending, Executor, Request, Values};
pub use settings::{NOBODY, Settings, Writes};
pub(crate) use summary::{Reached, Summary, USED_UP};
pub(crate) use suspects::Suspect;
pub(crate) use triage::Criteria;

use crate::Options;
use crate::contract::conformance::Conformance;
use crate::contract::model::Contract;
use crate::contract::{Spec, with_contracts};
use crate::evidence::{Captures, Gap, GapKind};
use crate::observation::patch::Patch;
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::sides::Sides;
use known::Known;
use session::Session;

/// What exploring a service starts from.
pub struct Brief<'b> {
    pub settings: Settings,
    pub contracts: Sides<&'b Spec<'b>>,
    pub patch: &'b Patch,
    /// The routes of the config, without their secrets, and what they gave.
    pub routes: &'b [Route],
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
    let found = with_contracts(brief.contracts, brief.options, |contracts, _| {
        explore_with(contracts, brief, executor)
    });
    found.unwrap_or_else(|error| Err(format!("its contract cannot be used: {error}"))).unwrap_or_else(
        |fault| {
            let gaps = vec![Gap::new(GapKind::Exploring, format!("exploring: {fault}"))];
            Findings {
                summary: Summary { seed: brief.settings.seed, gaps, ..Summary::default() },
                suspects: Vec::new(),
            }
        },
    )
}

fn explore_with<'d>(
    contracts: Sides<&'d Contract<'d>>,
    brief: &Brief<'_>,
    executor: &mut dyn Executor,
) -> Result<Findings, String> {
    let plan = walk::Plan::new(contracts, brief)?;
    let (conformance, rules) =
        (Conformance::new(contracts), brief.options.rules_with(&brief.snapshots.head.rules));
    let weigh = |captures: &Captures<'_>| captures.weigh(&rules, false, Some(&conformance));
    let mut session = Session::new(executor, &brief.settings, plan.catalog(), Criteria(&weigh));
    let mut walked = plan.walk(&mut session);
    session.resend_for_late_effects();
    session.give_head_its_turn();

    let known = Known::from_routes(brief.snapshots, &rules, &conformance, &session.catalog);
    let mut suspects = suspects::collect(&mut session, &known);
    let of_new_operations = plan.walk_new_operations(&mut session, &mut walked);
    suspects.extend(suspects::of_new_operations(of_new_operations, &mut session));
    let origin = brief.patch.has_one_change().then(Vec::new);
    for suspect in &mut suspects {
        suspect.origin.clone_from(&origin);
    }
    Ok(Findings { summary: Summary::of(&mut session, &walked), suspects })
}
