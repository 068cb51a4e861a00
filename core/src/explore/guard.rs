//! Decides whether a step may be sent now, only at the end, or never. Every step passes here.

use std::borrow::Cow;

use super::explorer::{Explorer, OperationStats};
use super::harmless::{harmless, harmless_json, is_inert};
use super::mailbox::is_an_address;
use super::resources::Named;
use super::settings::Writes;
use super::tuning::{
    DEFERRED_OF_AN_OPERATION, MOST_BYTES_OF_AN_OPERATION, MOST_HARMS, MOST_HARMS_OF_THE_NEAREST,
};
use crate::catalog::Origin;
use crate::nouns::{has_word, is_a_password_reset, is_named_destructive, words};
use crate::observation::access::{is_about_accounts, is_logout};
use crate::observation::secrets::sensitivity;
use crate::plan::location::Location;
use crate::plan::step::{OperationId, Slot, Step};
use crate::plan::value::Value;

/// A request with such a word may end the service.
const STOPPING: [&str; 7] = ["shutdown", "restart", "reboot", "halt", "kill", "quit", "exit"];
/// A change of a user's own profile locks it out only through such a field.
const OF_ACCESS: [&str; 6] = ["role", "active", "disabled", "enabled", "username", "login"];

enum Permit {
    Now,
    Last,
    /// It might change data that no fresh start brings back.
    HeldBack,
    Never,
}

pub(super) fn may_end_a_session(path: &str) -> bool {
    is_logout(path) || has_word(path, &STOPPING)
}

impl Explorer<'_, '_> {
    pub fn may_ask(&self, id: OperationId) -> bool {
        let operation = &self.catalog()[id];
        let is_spent = self
            .records
            .get(&id)
            .is_some_and(|it| self.has_done_enough_harm(it) || it.bytes > MOST_BYTES_OF_AN_OPERATION);
        // A team that keeps writes out of its contract may have no way to undo one.
        let is_uncalled_for =
            self.catalog().has_contract && operation.origins.first() > Some(&Origin::Routes);
        let may_write = self.session.writes == Writes::Anything
            || (self.session.writes == Writes::OwnData && !is_uncalled_for);
        operation.left_out.is_none()
            && !is_spent
            && !self.catalog().is_misspelled(id)
            && (operation.is_read || may_write)
            && (!operation.is_new || self.session.has_left_base())
    }

    /// Each harm costs a start. Giving up the operation that comes nearest to the change may cost the whole run.
    fn has_done_enough_harm(&self, record: &OperationStats) -> bool {
        let is_nearest =
            || record.closeness > 0.0 && self.records.values().all(|it| it.closeness <= record.closeness);
        record.harms > MOST_HARMS_OF_THE_NEAREST || (record.harms > MOST_HARMS && !is_nearest())
    }

    /// The step with harmless values, if it may be sent now.
    pub fn permitted(&mut self, mut step: Step) -> Option<Step> {
        if !self.is_open() || !self.may_ask(step.operation) {
            return None;
        }
        step.for_each_leaf_mut(|_, name, leaf| {
            if let Value::Literal(json) = leaf {
                *json = harmless_json(name, json);
            } else if let Value::Unique(unique) = leaf
                && let Cow::Owned(swapped) = harmless(name, &unique.text())
            {
                *leaf = Value::text(&swapped);
            }
        });

        match self.permit(&step) {
            Permit::Now => return Some(step),
            Permit::Last if self.deferred.is_none() => return Some(step),
            Permit::Last => {
                self.record(step.operation).was_deferred = true;
                let deferred = self.deferred.as_mut()?;
                let own = deferred.iter().filter(|it| it.operation == step.operation).count();
                deferred.extend((own < DEFERRED_OF_AN_OPERATION).then_some(step));
            }
            Permit::HeldBack => self.record(step.operation).was_held_back = true,
            Permit::Never => {}
        }
        None
    }

    /// Whether an operation may be given only resources that exploring made.
    pub fn spares_others(&self, id: OperationId) -> bool {
        let operation = &self.catalog()[id];
        let only_adds = operation.method == "POST" && operation.may_create();
        let did_harm = self.records.get(&id).is_some_and(|it| it.harms > 0);
        let is_careful = self.session.writes == Writes::OwnData || is_about_accounts(&operation.path);
        !operation.is_read && (did_harm || operation.is_delete() || (is_careful && !only_adds))
    }

    /// The writes that ran a changed line, but only with ids that name nothing. A service that answers 200 to any id
    /// gives them successes, which say nothing of what the change does to real data.
    pub fn tried_only_on_nothing(&self) -> impl Iterator<Item = OperationId> {
        let is_untried =
            |it: &OperationStats| it.ran_the_change_on_nothing && it.successes == it.successes_on_nothing;
        self.records.iter().filter(move |(_, it)| is_untried(it)).map(|(id, _)| *id)
    }

    /// A last id may be a mere revision, and the write then changes what stands before it. So each id of the path must
    /// be exploring's own, unless its resource is known to hold the last one.
    fn names_only_own_data(&self, step: &Step, named: &Named) -> bool {
        let holders = Self::last_in_path(step, named).map_or(&[][..], |it| &self.resources[it].parents);
        let mut in_path = step.inputs.iter().enumerate().filter(|(_, it)| it.location == Location::Path);
        in_path.all(|(at, input)| match named.iter().find(|(pointer, _)| pointer.input == at) {
            Some((_, resource)) => self.resources[*resource].is_own || holders.contains(resource),
            // Any other made-up value may be the id of something.
            None => matches!(input.value, Value::Unique(_)),
        })
    }

    fn permit(&self, step: &Step) -> Permit {
        let (operation, writes) = (&self.catalog()[step.operation], self.session.writes);
        // A made-up word may be a command to the service, as in `?action=purge` or `_method=PUT`.
        let is_a_command = |text: &str| {
            let is_a_write =
                is_named_destructive(text) || ["put", "patch", "post"].contains(&&*text.to_lowercase());
            has_word(text, &STOPPING) || (is_a_write && writes != Writes::Anything)
        };
        for slot in step.slots() {
            let is_made_up =
                slot.location != Location::Path && operation.domain_at(step, &slot.pointer).is_none();
            let text =
                matches!(slot.value, Value::Literal(_) | Value::Unique(_)).then(|| slot.value.to_text());
            let is_unsafe = |text: &str| !is_inert(text) || (!text.contains(' ') && is_a_command(text));
            if text.is_some_and(|it| is_unsafe(&it))
                || slot.name.contains("{{")
                || (is_made_up
                    && slot.location != Location::Header
                    && words(slot.name).len() == 1
                    && is_a_command(slot.name))
            {
                return Permit::Never;
            }
        }
        if is_logout(&step.path) || (may_end_a_session(&step.path) && !operation.is_list) {
            return Permit::Last;
        }
        // Each start is sent the config's logins anyway.
        if operation.is_read || self.logins.contains(step) {
            return Permit::Now;
        }

        let named = self.resources.named_by(step, self.catalog());
        let last = step.last_path_input().map(|at| &step.inputs[at]);
        let is_own = last.is_some() && self.names_only_own_data(step, &named);
        let replaces =
            self.catalog().get("GET", &operation.path).is_some_and(|it| self.catalog()[it].is_singular);
        let only_adds = operation.method == "POST" && operation.may_create() && !replaces;
        // A service that has shown nothing has nothing to lose by a POST.
        let is_blank =
            operation.method == "POST" && last.is_none() && self.resources.all.is_empty() && !replaces;
        let is_about_access =
            |slot: &Slot<'_>| has_word(slot.name, &OF_ACCESS) || sensitivity(slot.name).is_some();
        let is_a_profile = last.is_none()
            && step.method != "POST"
            && !operation.is_delete()
            && !step.slots().iter().any(is_about_access);
        let did_harm = self.records.get(&step.operation).is_some_and(|it| it.harms > 0);
        let is_of_another = |slot: &Slot<'_>| is_an_address(slot) && !matches!(slot.value, Value::Unique(_));
        let resets_another = is_a_password_reset(&operation.path) && step.slots().iter().any(is_of_another);
        match writes {
            Writes::Anything if resets_another => Permit::Last,
            _ if resets_another => Permit::HeldBack,
            _ if is_own || only_adds || self.acts_on_own_mail(step) => Permit::Now,
            // It may name data that no reply has shown, but there is no telling that it would have worked.
            Writes::OwnData if Self::has_unknown_id(step, &named) => Permit::Never,
            Writes::OwnData if !is_blank => Permit::HeldBack,
            _ if is_a_profile && !did_harm => Permit::Now,
            _ if self.spares_others(step.operation) => Permit::Last,
            _ => Permit::Now,
        }
    }
}
