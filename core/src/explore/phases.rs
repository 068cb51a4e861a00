//! The order of a run: every operation once, then the search, then what destroys, and then what only head has.

use std::collections::BTreeSet;

use super::compose::RequestOptions;
use super::counters::Event;
use super::explorer::{Explorer, OperationStats};
use super::feedback::fingerprint;
use super::settings::Writes;
use super::step_result::StepResult;
use super::tuning::{BETWEEN_LOOKS_AT_SUSPECTS, FOR_NEW_OPERATIONS, IDLE_TURNS, budget, mail, share, stall};
use crate::catalog::{Operation, Origin};
use crate::contract::model::template_names;
use crate::plan::Route;
use crate::plan::step::{Caller, OperationId, Step};
use crate::plan::value::Value;

/// The ways to spend a request.
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    Crawl,
    Mutate,
    Sequence,
    Combine,
    Plan,
}

/// What a search does once it has a suspect that no noise seems to explain.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AfterASuspect {
    /// The change can have no other cause.
    End,
    /// It looks for other causes only while it reaches new changed lines, or some change has no suspect.
    EndSooner,
    GoOn,
}

impl Explorer<'_, '_> {
    /// It grows with the operations that are found.
    fn budget(&self) -> usize {
        let askable = || self.catalog().ids().filter(|it| self.may_ask(*it));
        let known = askable().filter(|it| !self.catalog()[*it].is_guess).count();
        let usual = if self.settings.is_quick {
            budget::QUICK
        } else {
            (budget::FOR_AN_OPERATION * known).clamp(budget::LEAST, budget::MOST)
        };
        self.settings.requests.unwrap_or(usual.max(budget::TO_ASK_ONCE * known) + askable().count() - known)
    }

    /// Returns whether it ended early for a suspect.
    pub fn explore(&mut self, after_a_suspect: AfterASuspect) -> bool {
        self.ask_reads();
        if after_a_suspect == AfterASuspect::End && self.session.has_a_firm_suspect() {
            return true;
        }
        self.ask_writes();
        self.search(after_a_suspect)
    }

    fn ask_reads(&mut self) {
        self.limit = self.budget();
        self.ask_entry_points();
        self.ask_each(|it| it.is_read, false);
        let end = self.sent + (self.room() as f64 * share::OF_FIRST_LINKS) as usize;
        while self.sent < end && self.is_open() && self.crawl() {
            self.ask_each(|it| it.is_read, false);
        }
        self.repair_each(|it| it.is_read && it.depth() == 0);
        self.match_kinds();
        self.ask_each(|it| it.is_read, false);
    }

    fn ask_writes(&mut self) {
        self.session.may_write_yet = true;
        for login in self.logins.clone() {
            self.send(login);
        }
        self.ask_each(Operation::may_create, false);
        self.repair_each(Operation::may_create);
        self.match_kinds();
        self.ask_each(|it| it.is_read, false);
        let has_changes = self
            .catalog()
            .operations
            .iter()
            .any(|it| !it.is_read && it.left_out.is_none() && (it.method != "POST" || !it.may_create()));
        if has_changes {
            self.look_for_a_write();
        }
        self.checkpoint(has_changes);

        self.ask_each(|_| true, false);
        self.match_kinds();
        self.ask_each(|_| true, true);
        self.repair_each(|_| true);
        self.use_mail();
        self.ask_as_other_callers();
    }

    /// Asks each read that worked as nobody, and as the other users if nobody is refused. Those try each write too.
    fn ask_as_other_callers(&mut self) {
        let Some(nobody) = self.settings.nobody() else { return };
        let reads = self
            .records
            .iter()
            .filter(|(id, _)| self.catalog()[**id].is_read)
            .filter_map(|(_, it)| it.working.first());
        let reads = Vec::from_iter(reads.cloned());
        let end = self.sent + (self.room() as f64 * share::OF_OTHER_CALLERS) as usize;
        for step in reads {
            for caller in [nobody].into_iter().chain(self.settings.users()).filter(|it| *it != step.caller) {
                let outcome = (self.sent < end)
                    .then(|| self.send_mutated(Step { caller, ..step.clone() }, Some("")))
                    .flatten();
                if caller == nobody && outcome.is_none_or(|it| it.is_success()) {
                    break;
                }
            }
        }
        let worked = |(id, record): &(&OperationId, &OperationStats)| {
            record.successes > 0 && !self.session.catalog[**id].is_read
        };
        for id in Vec::from_iter(self.records.iter().filter(worked).map(|(id, _)| *id)) {
            for user in self.settings.users() {
                if self.sent < end && !self.record(id).callers.contains_key(&user) {
                    self.ask(id, &RequestOptions { caller: Some(user), ..RequestOptions::default() });
                }
            }
        }
    }

    fn search(&mut self, after_a_suspect: AfterASuspect) -> bool {
        let mut spent =
            [Strategy::Crawl, Strategy::Mutate, Strategy::Sequence, Strategy::Combine, Strategy::Plan]
                .map(|way| (way, 0.0_f64));
        self.last_gain = self.sent;
        let (mut idle, mut next_look, mut suspect_since) = (0, 0, None);
        while idle < IDLE_TURNS && self.is_open() && !self.has_nothing_to_gain() {
            let is_due = self.sent >= next_look;
            if is_due {
                next_look = self.sent + BETWEEN_LOOKS_AT_SUSPECTS;
            }
            if is_due && self.records.values().any(|it| it.was_held_back) {
                self.look_for_a_write();
                if !self.session.lacks_a_shown_write() {
                    self.checkpoint(true);
                }
            }
            if is_due && after_a_suspect != AfterASuspect::GoOn && self.session.has_a_firm_suspect() {
                let since = self.last_new_goal.max(*suspect_since.get_or_insert(self.sent));
                let has_looked_on = self.is_aiming()
                    && self.settings.requests.is_none()
                    && self.sent > since + stall::WITH_A_SUSPECT;
                if after_a_suspect == AfterASuspect::End
                    || (has_looked_on && self.session.has_a_suspect_for_each_change())
                {
                    return true;
                }
            }
            let (before, deferred) = (self.sent, self.deferred.as_ref().map_or(0, Vec::len));
            self.ask_each(|_| true, false);
            self.repair_each(|_| true);
            self.use_mail();
            self.limit = self.budget().saturating_sub(deferred);

            let (way, cost) = spent.iter_mut().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are ways");
            let first = self.sent;
            match way {
                Strategy::Crawl => _ = self.crawl(),
                Strategy::Mutate => _ = self.mutate(),
                Strategy::Sequence => _ = self.extend_a_sequence(),
                Strategy::Combine => _ = self.combine(),
                Strategy::Plan => _ = self.follow_a_plan(),
            }
            *cost += (self.sent - first).max(1) as f64 / self.share(*way);
            idle = if self.sent == before { idle + 1 } else { 0 };
        }
        false
    }

    /// What may destroy a session or its data. Logging out comes last of all.
    pub fn finish(&mut self) {
        let mut deferred = self.deferred.take().unwrap_or_default();
        deferred.extend(self.tried_only_on_nothing().filter_map(|id| self.with_a_likely_id(id)));
        deferred.sort_by_key(|it| {
            let operation = &self.session.catalog[it.operation];
            let ends_a_session = operation.is_read || crate::observation::access::is_logout(&it.path);
            (
                ends_a_session,
                crate::observation::access::is_about_accounts(&it.path),
                operation.is_delete(),
                std::cmp::Reverse(it.path.matches('/').count()),
            )
        });
        self.session.ending_since = Some(self.session.log.next_id());
        let is_due = |id: &OperationId| {
            let operation = &self.catalog()[*id];
            let is_plain = operation.own_parameter().is_some()
                && !crate::observation::access::is_about_accounts(&operation.path);
            operation.is_delete()
                && !operation.is_guess
                && is_plain
                && self.session.writes == Writes::Anything
        };
        let mut deletes = Vec::from_iter(self.catalog().ids().filter(is_due));
        deletes.sort_by_key(|id| std::cmp::Reverse(self.catalog()[*id].depth()));
        self.limit = self.sent + deletes.len() + deferred.len();

        // What was seeded has more that hangs on it than what exploring made.
        for id in deletes {
            let seeded =
                self.resources.alive(&self.catalog()[id].kind).find(|it| self.resources[*it].is_seeded);
            if let Some(seeded) = seeded {
                self.ask(id, &RequestOptions { focus: vec![seeded], ..RequestOptions::default() });
            }
        }
        for step in deferred {
            self.send_mutated(step, Some(""));
        }
        // A password reset for a user of the config was among those.
        self.limit = self.sent + mail::LAST_REQUESTS;
        self.use_mail();
    }

    /// A working step of the operation, aimed at the id that data most often has.
    fn with_a_likely_id(&self, id: OperationId) -> Option<Step> {
        let mut step = self.records[&id].working.first()?.clone();
        let last = step.last_path_input()?;
        step.inputs[last].value = Value::number(1.0);
        Some(step)
    }

    /// The others are asked only for the resources that those need.
    pub fn ask_new_operations(&mut self) {
        if !self.catalog().operations.iter().any(|it| it.is_new && it.left_out.is_none()) {
            return;
        }
        self.session.leave_base();
        self.limit = self.sent + self.budget() / FOR_NEW_OPERATIONS;
        self.ask_each(|it| it.is_new, true);
        self.repair_each(|it| it.is_new);
        while self.is_open() && self.mutate() {}
    }

    /// Whether the service has actions or stages, so that a write may depend on earlier ones.
    pub fn has_rules(&self) -> bool {
        self.working_writes().any(|id| {
            let operation = &self.catalog()[id];
            (operation.is_action && !operation.is_delete()) || self.counters.of((Event::Conflict, id)) > 2.0
        })
    }

    pub fn working_writes(&self) -> impl Iterator<Item = OperationId> {
        let records =
            self.records.iter().filter(|(id, it)| !self.catalog()[**id].is_read && it.successes > 0);
        records.map(|(id, _)| *id)
    }

    fn share(&self, way: Strategy) -> f64 {
        match way {
            Strategy::Crawl if self.has_run_all_goals() => share::CRAWL_WITH_ALL_RUN,
            Strategy::Crawl => share::CRAWL,
            Strategy::Mutate => 1.0,
            Strategy::Sequence if self.has_rules() => share::SEQUENCES_WITH_RULES,
            Strategy::Sequence if self.working_writes().next().is_some() => share::SEQUENCES,
            Strategy::Sequence => share::SEQUENCES / 20.0,
            Strategy::Combine if self.is_aiming() => share::COMBINE_WITH_TRACES,
            Strategy::Combine => share::COMBINE,
            Strategy::Plan => share::PLANS,
        }
    }

    /// What the budget has beyond one request for each operation that is yet to be asked.
    pub fn room(&self) -> usize {
        let is_due = |id: &OperationId| !self.catalog()[*id].is_guess && self.is_unasked(*id);
        self.limit
            .saturating_sub(self.sent + budget::TO_ASK_ONCE * self.catalog().ids().filter(is_due).count())
    }

    fn is_unasked(&self, id: OperationId) -> bool {
        let is_due_again = |it: &OperationStats| {
            it.lacked_a_resource && self.catalog()[id].is_guess && self.has_resources_for(id)
        };
        let is_due =
            |it: &OperationStats| (it.sent == 0 || is_due_again(it)) && !it.was_deferred && !it.was_held_back;
        self.may_ask(id) && self.records.get(&id).is_none_or(is_due)
    }

    fn ask_entry_points(&mut self) {
        let get = |path: &str| Route { method: "GET".to_owned(), path: path.to_owned(), ..Route::default() };
        let unknown = self.session.catalog.add(Operation::guess("GET", "/unknown-path", Origin::Convention));
        let step = Step { operation: unknown, ..Step::from_route(&get("/unknown-path"), "") };
        let answer = self.session.peek(self.session.lead(), self.session.request(&step, None));
        self.unknown = answer.ending.status().map(|status| (status, fingerprint(&answer, "")));

        for path in BTreeSet::from_iter(["/"].into_iter().chain(self.settings.ready.as_deref())) {
            let step = self.session.catalog.step_of(&get(path), "GET", Origin::Convention).trusted();
            // A page that any path gets is the service's own at its root.
            let has_contract = self.catalog().has_contract;
            let unknown = self.unknown.take_if(|(status, _)| *status < 300 && !has_contract);
            let mut prints = Vec::new();
            for caller in (0..self.settings.callers.len()).map(Caller) {
                prints.push(self.send(Step { caller, ..step.clone() }).map(|it| fingerprint(&it.answer, "")));
            }
            let is_greeted = |user: &Caller| {
                self.settings.nobody().is_some_and(|nobody| prints[nobody.0] != prints[user.0])
            };
            self.session.access.recognised.extend(self.settings.users().filter(is_greeted));
            self.unknown = self.unknown.or(unknown);
        }
    }

    /// Asks those that are wanted and were not asked yet, and those that turn up meanwhile. Unless `is_forced`, one
    /// that needs a resource waits until there is one.
    fn ask_each(&mut self, is_wanted: fn(&Operation) -> bool, is_forced: bool) {
        let mut tried = BTreeSet::new();
        loop {
            let is_due = |id: &OperationId| {
                let operation = &self.catalog()[*id];
                let is_worth_forcing = is_forced && operation.origins.first() < Some(&Origin::Convention);
                is_wanted(operation)
                    && self.is_unasked(*id)
                    && !tried.contains(id)
                    && (is_worth_forcing || self.has_resources_for(*id))
            };
            let mut due = Vec::from_iter(self.catalog().ids().filter(is_due));
            due.sort_by_key(|id| {
                let operation = &self.catalog()[*id];
                (
                    operation.is_guess,
                    operation.is_delete(),
                    operation.depth(),
                    operation.origins.first().copied(),
                )
            });
            if due.is_empty() || !self.is_open() {
                return;
            }
            for id in due {
                tried.insert(id);
                self.ask_first_time(id);
            }
            self.limit = self.limit.max(self.budget());
        }
    }

    pub fn has_resources_for(&self, id: OperationId) -> bool {
        let operation = &self.catalog()[id];
        let is_chosen = operation.may_create() && operation.own_parameter().is_some() && !operation.is_guess;
        let kinds = operation.kinds_in_path();
        let has_one = |(kind, parameter): (&String, &str)| {
            self.resources.alive(kind).next().is_some()
                || (operation.is_read && self.id_from_another_path(parameter).is_some())
        };
        kinds[..kinds.len() - usize::from(is_chosen)].iter().zip(template_names(&operation.path)).all(has_one)
    }

    fn ask_first_time(&mut self, id: OperationId) {
        if !self.is_unasked(id) {
            return;
        }
        let options = RequestOptions {
            creates: self.catalog()[id].may_create() && !self.catalog()[id].is_guess,
            ..RequestOptions::default()
        };
        let outcome = match self.frontier.take(id) {
            Some(link) => self.send(link),
            None => self.ask(id, &options),
        };
        if self.has_resources_for(id) {
            self.record(id).lacked_a_resource = false;
        }
        match outcome {
            Some(outcome) => self.look_at(&outcome),
            None if self.is_open() && !self.record(id).was_held_back => self.record(id).was_deferred = true,
            None => {}
        }
    }

    /// A read that shows a write also shows later whether a fresh start has undone it.
    fn look_at(&mut self, outcome: &StepResult) {
        let operation = &self.catalog()[outcome.step.operation];
        if !outcome.is_success() || operation.is_read || self.room() == 0 {
            return;
        }
        let is_of_its_kind = |id: &OperationId| {
            let read = &self.catalog()[*id];
            read.method == "GET"
                && read.is_read
                && read.kind == operation.kind
                && (read.path == operation.path || read.own_parameter().is_some())
        };
        let options = RequestOptions {
            caller: Some(outcome.step.caller),
            focus: outcome.resources(),
            ..RequestOptions::default()
        };
        for read in Vec::from_iter(self.catalog().ids().filter(is_of_its_kind).take(2)) {
            self.ask(read, &options);
        }
    }

    fn repair_each(&mut self, is_wanted: fn(&Operation) -> bool) {
        let is_due = |(id, record): &(&OperationId, &OperationStats)| {
            let operation = &self.catalog()[**id];
            record.sent > 0
                && record.successes == 0
                && !record.was_repaired
                && !operation.is_guess
                && is_wanted(operation)
        };
        let mut due = Vec::from_iter(self.records.iter().filter(is_due).map(|(id, _)| *id));
        due.sort_by_key(|id| (!self.catalog()[*id].may_create(), self.catalog()[*id].depth()));
        for id in due {
            let options =
                RequestOptions { creates: self.catalog()[id].may_create(), ..RequestOptions::default() };
            if let Some(outcome) = (self.room() > 0).then(|| self.get_through(id, &options, None)).flatten() {
                self.look_at(&outcome);
            }
        }
    }
}
