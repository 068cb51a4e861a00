//! A seeded walk over a contract's operations, which chooses each request by the replies so far.
//!
//! `catalog` and `slots` say what can be asked, `world` and `lore` what `learn` took from replies, and `hints` what
//! the diff points at. `reads`, `writes`, `lives`, `looks` and `focus` decide what to ask next, `compose` and `pick` fill it
//! in, and `walker` hands it to the session.

mod catalog;
mod compose;
mod focus;
mod fresh;
mod harvest;
mod hints;
mod learn;
mod lives;
mod looks;
mod lore;
mod pick;
mod probes;
mod reads;
mod slots;
mod step;
mod walker;
mod world;
mod writes;

use std::ops::Range;

pub(super) use world::is_steady;

use super::session::{Persistence, Session};
use super::summary::Walked;
use super::{Answer, Brief, NOBODY, Settings, Writes};
use crate::catalog::Operation;
use crate::contract::diff;
use crate::contract::model::{self, Contract};
use crate::document::Json;
use crate::plan::contract::is_read;
use crate::plan::step::OperationId;
use crate::sides::Sides;
use crate::words::names_request;
use catalog::{Catalog, Target};
use hints::Hints;
use walker::Walker;

/// The budget for each operation, and its bounds for a service, where the config gives none.
const USUAL_REQUESTS: (usize, usize, usize) = (80, 500, 5000);
/// The share of the budget that the operations which only head has get on top of it.
const FOR_NEW_OPERATIONS: usize = 4;

type Phase = fn(&mut Walker<'_, '_, '_>);

pub(super) struct Plan<'d> {
    catalogs: Sides<Catalog<'d>>,
    hints: Hints,
    budget: usize,
}

impl<'d> Plan<'d> {
    pub fn new(contracts: Sides<&'d Contract<'d>>, brief: &Brief<'_>) -> Result<Self, String> {
        let settings = &brief.settings;
        let is_idle =
            |pattern: &&String| contracts.all(|it| !it.operations.iter().any(|it| names(pattern, it)));
        if let Some(pattern) = settings.exclude.iter().find(is_idle) {
            return Err(format!(
                "`{pattern}` under `exclude` names no operation of the contract; write it like `POST /admin/*`"
            ));
        }
        let comparison = diff::compare(contracts, &crate::Options::default());
        let witnesses = Vec::from_iter(comparison.changes.iter().filter_map(|change| change.witness.clone()));
        let hints = Hints::new(brief.patch, &witnesses);
        let mut catalogs = contracts.map(|contract| Catalog::new(contract, &hints, settings, brief.routes));
        let open = catalogs.base.open(|_| true).len();
        if open == 0 {
            return Err("base's contract has no operation that exploring may ask".to_owned());
        }
        catalogs.head.focus_on(|operation| {
            comparison
                .operations
                .iter()
                .any(|it| it.sides.base.is_none() && std::ptr::eq(it.shown, operation))
        });
        let (each, least, most) = USUAL_REQUESTS;
        Ok(Self { catalogs, hints, budget: settings.requests.unwrap_or((each * open).clamp(least, most)) })
    }

    pub fn catalog(&self) -> crate::catalog::Catalog {
        let operation = |(target, is_new): (&Target<'_>, bool)| Operation {
            name: target.operation.name.clone(),
            kind: target.kind.clone(),
            is_read: target.is_read,
            is_list: target.is_list,
            is_the_contract: target.is_the_contract,
            is_new,
            left_out: target.left_out.clone(),
        };
        let added = self.catalogs.head.targets.iter().filter(|it| it.weight > 1.0).map(|it| (it, true));
        crate::catalog::Catalog {
            operations: self
                .catalogs
                .base
                .targets
                .iter()
                .map(|it| (it, false))
                .chain(added)
                .map(operation)
                .collect(),
        }
    }

    pub fn walk(&self, session: &mut Session<'_>) -> Walked {
        let mut walked = Walked {
            steps: Vec::new(),
            requests: 0,
            persistence: Persistence::Unknown,
            held_back: Vec::new(),
        };
        self.run(&self.catalogs.base, self.budget, session, &mut walked);
        walked
    }

    /// Returns the ids of its steps.
    pub fn walk_new_operations(&self, session: &mut Session<'_>, walked: &mut Walked) -> Range<usize> {
        let first = session.log.next_id().0;
        if !self.catalogs.head.open(|it| it.weight > 1.0).is_empty() {
            session.leave_base();
            self.run(&self.catalogs.head, self.budget.div_ceil(FOR_NEW_OPERATIONS), session, walked);
        }
        first..session.log.next_id().0
    }

    fn run(&self, catalog: &Catalog<'d>, requests: usize, session: &mut Session<'_>, walked: &mut Walked) {
        let first = session.log.next_id().0;
        let mut walker = Walker::new(catalog, &self.hints, session);
        let has_writes = !walker.writes().is_empty();
        // Each phase may take this share of what is left, and may write or not. Reads come first, so that what they show needs no other step.
        let phases: [(Phase, f64, bool); 15] = [
            (|walker| walker.find_base_path(), 1.0, false),
            (|walker| walker.survey(), 0.2, false),
            (|walker| walker.probe_reads(), if has_writes { 0.13 } else { 0.45 }, false),
            (|walker| walker.combine_parameters(), if has_writes { 0.06 } else { 0.4 }, false),
            (|walker| walker.create_and_restart(), 0.1, true),
            (|walker| walker.act_on_each_state(), 0.08, true),
            (|walker| walker.get_through(), 0.25, true),
            (|walker| walker.repeat_and_intrude(), 0.2, true),
            (|walker| walker.delete_and_remake(), 0.12, true),
            (|walker| walker.probe_writes(), 0.33, true),
            (|walker| walker.dwell(), 0.33, true),
            (|walker| walker.live(), 0.92, true),
            (|walker| walker.combine_parameters(), 0.5, true),
            (|walker| walker.probe_reads(), 1.0, true),
            (|walker| walker.live(), 1.0, true),
        ];
        for (phase, share, may_write) in phases {
            walker.limit = walker.sent + ((requests - walker.sent) as f64 * share).ceil() as usize;
            walker.may_write = may_write && has_writes;
            phase(&mut walker);
        }
        walked.requests += walker.sent;
        walked.held_back.extend(
            (0..catalog.targets.len())
                .filter(|at| walker.lore[*at].was_held_back)
                .filter_map(|at| walker.operations[at]),
        );
        if walker.persistence != Persistence::Unknown {
            walked.persistence = walker.persistence;
        }
        walked.steps.push(first..session.log.next_id().0);
    }
}

impl Settings {
    /// Why an operation must not be asked, if it must not.
    fn reason_against(&self, operation: &model::Operation<'_>) -> Option<String> {
        if self.exclude.iter().any(|pattern| names(pattern, operation)) {
            Some("`exclude` names it".to_owned())
        } else {
            (self.writes == Writes::Nothing && !is_read(operation)).then(|| "`writes` is false".to_owned())
        }
    }
}

fn names(pattern: &str, operation: &model::Operation<'_>) -> bool {
    let mut bases = operation.servers.base_paths.iter().map(String::as_str).chain([""]);
    bases.any(|base| names_request(pattern, &operation.method, &format!("{base}{}", operation.path)))
}

fn operation_of(target: &Target<'_>, session: &Session<'_>) -> Option<OperationId> {
    session.catalog.operations.iter().position(|it| it.name == target.operation.name).map(OperationId)
}

fn json(text: &str) -> Option<Json> {
    serde_json::from_str(text).ok()
}
