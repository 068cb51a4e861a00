//! Exploring as an experiment: walk base, send the same to head, and reproduce whatever differs.
//!
//! `runner` has the [`Lab`] make the starts. `survey` finds the differences of a whole walk that are worth a
//! closer look, and `signature` says which of them are one. `search` finds the fewest steps that show each,
//! through `trials`, and `confirm` weighs those as typed routes are weighed.

mod accepted;
mod confirm;
mod exploration;
mod gaps;
mod known;
mod runner;
mod search;
mod signature;
mod survey;
mod trials;

pub use exploration::Exploration;
pub(crate) use exploration::{Discovery, Reached};
pub use runner::{Lab, Purpose};

use crate::Options;
use crate::contract::conformance::Conformance;
use crate::contract::model::{Contract, Operation};
use crate::contract::{Spec, diff, with_contracts};
use crate::evidence::{Gap, GapKind};
use crate::observation::patch::Patch;
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::plan::explore::{Catalog, Hints, Settings, Target, Walk, Writes};
use crate::rules::Rule;
use crate::sides::{Side, Sides};
use known::Known;
use runner::Runner;
use search::Search;

/// The share of the budget that the operations which only head has get on top of it.
const FOR_NEW_OPERATIONS: usize = 4;

/// What exploring a service starts from.
pub struct Brief<'b> {
    pub settings: Settings,
    pub contracts: Sides<&'b Spec<'b>>,
    pub patch: &'b Patch,
    /// The routes of the config, without their secrets, and what they gave.
    pub routes: &'b [Route],
    pub snapshots: Sides<&'b Snapshot<'b>>,
    pub most_starts: usize,
    pub options: &'b Options,
}

/// What was found before a failure is kept, and the failure is among the gaps.
pub fn explore(brief: &Brief<'_>, lab: &mut dyn Lab) -> Exploration {
    let mut exploration = Exploration { seed: brief.settings.seed, ..Exploration::default() };
    let explored = with_contracts(brief.contracts, brief.options, |contracts, _| {
        explore_with(contracts, brief, lab, &mut exploration)
    });
    if let Err(fault) = explored.unwrap_or_else(|error| Err(format!("its contract cannot be used: {error}")))
    {
        exploration.gaps.push(Gap::new(GapKind::Exploring, format!("exploring: {fault}")));
    }
    exploration
}

fn explore_with<'d>(
    contracts: Sides<&'d Contract<'d>>,
    brief: &Brief<'_>,
    lab: &mut dyn Lab,
    exploration: &mut Exploration,
) -> Result<(), String> {
    let settings = &brief.settings;
    let is_idle = |pattern: &&str| settings.idle_patterns(contracts.head).contains(pattern);
    if let Some(pattern) = settings.idle_patterns(contracts.base).into_iter().find(is_idle) {
        return Err(format!(
            "`{pattern}` under `exclude` names no operation of the contract; write it like `POST /admin/*`"
        ));
    }
    let comparison = diff::compare(contracts, &Options::default());
    let witnesses = Vec::from_iter(comparison.changes.iter().filter_map(|change| change.witness.clone()));
    let hints = Hints::new(brief.patch, &witnesses);
    let catalog = Catalog::new(contracts.base, &hints, settings, brief.routes);
    if catalog.open(|_| true).is_empty() {
        return Err("base's contract has no operation that exploring may ask".to_owned());
    }

    let conformance = Conformance::new(contracts);
    let rules: Vec<Rule> = brief.options.rules_with(&brief.snapshots.head.rules);
    let mut runner = Runner {
        lab,
        settings: settings.clone(),
        catalog: &catalog,
        rules: &rules,
        conformance: &conformance,
        options: brief.options,
    };
    let budget = settings.budget(&catalog);
    let needs_a_test =
        settings.writes == Writes::OwnData && !catalog.open(Target::may_change_data).is_empty();
    if needs_a_test && runner.sees_writes_undone(&hints, budget)? {
        runner.settings.writes = Writes::Anything;
    }
    let (walk, snapshots) = runner.walk(Side::Base, &catalog, &hints, budget)?;
    exploration.add_base(&walk, &catalog, &runner);
    exploration.gaps.extend(gaps::of_walk(&walk, &catalog, &settings.callers));

    let known = Known::from_routes(brief.snapshots, &runner);
    let mut search = Search::new(&mut runner, known);
    let Walk { sessions, .. } = walk;
    for (session, snapshot) in sessions.into_iter().zip(snapshots) {
        search.examine(session, snapshot)?;
    }
    let searched = search.finish();
    exploration.add_search(&searched);
    confirm::confirm(&mut runner, searched, brief.most_starts, exploration)?;
    accepted::replay(&mut runner, &mut exploration.confirmed)?;

    let is_new = |operation: &Operation<'_>| {
        comparison.operations.iter().any(|it| it.sides.base.is_none() && std::ptr::eq(it.shown, operation))
    };
    if !contracts.head.operations.iter().any(is_new) {
        return Ok(());
    }
    let mut of_head = Catalog::new(contracts.head, &hints, settings, brief.routes);
    of_head.focus_on(is_new);
    let added = of_head.open(|target| is_new(target.operation));
    if !added.is_empty() {
        let (walk, _) = runner.walk(Side::Head, &of_head, &hints, budget.div_ceil(FOR_NEW_OPERATIONS))?;
        exploration.add_new_operations(&walk, &added, &of_head, &mut runner)?;
    }
    Ok(())
}
