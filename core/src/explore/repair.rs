//! Gets a refused request through, by what its refusal says.

use std::collections::BTreeSet;

use super::complaint::{Complaint, asked_media};
use super::compose::{OF_REVISIONS, RequestOptions};
use super::counters::Event;
use super::explorer::Explorer;
use super::feedback::gist;
use super::step_result::StepResult;
use super::tuning::{MOST_REPAIRS, REPAIRS_OF_A_MUTATION, REPAIRS_OF_WHAT_WORKED};
use crate::catalog::Origin;
use crate::catalog::domain::{Domain, Form};
use crate::nouns::{has_word, noun};
use crate::plan::location::{Location, Media};
use crate::plan::step::{Caller, Input, OperationId, Slot, Step};
use crate::plan::value::Value;

impl Explorer<'_, '_> {
    /// Asks until an operation works, or nothing is left to try. `first` is an outcome to go on from.
    pub fn get_through(
        &mut self,
        operation: OperationId,
        options: &RequestOptions,
        first: Option<StepResult>,
    ) -> Option<StepResult> {
        let record = self.record(operation);
        let attempts =
            if record.was_repaired || record.successes > 0 { REPAIRS_OF_WHAT_WORKED } else { MOST_REPAIRS };
        record.was_repaired = true;
        let (mut outcome, mut reasons) = (first.or_else(|| self.ask(operation, options))?, Vec::new());
        for attempt in 0..attempts {
            if outcome.is_success()
                || self.catalog()[operation].is_guess
                || matches!(outcome.status, 405 | 429 | 501)
            {
                break;
            }
            let reason =
                (outcome.status, gist(&outcome.step, &outcome.answer.body), outcome.step.input_names());
            // What the refusal named has not helped, so it may lack an input that it does not name.
            let is_stuck = attempt == 3 && reasons.last().is_some_and(|last: &(_, _, _)| last.1 == reason.1);
            let repeats = reasons.iter().filter(|it| **it == reason).count();
            reasons.push(reason);
            if repeats > 2 {
                break;
            }

            let other = RequestOptions {
                ventures: true,
                optional: [0.0, 1.0, 0.3][attempt % 3],
                caller: None,
                ..options.clone()
            };
            let other = RequestOptions {
                focus: if attempt == 0 { other.focus.clone() } else { Vec::new() },
                ..other
            };
            // A PUT that makes nothing may still change what is there.
            let is_no_maker = self.catalog()[operation].method == "PUT"
                && matches!(outcome.status, 401 | 403 | 404)
                && options.creates;
            if is_no_maker {
                self.counters.add((Event::MakesNothing, operation));
                self.record(operation).was_repaired = self.making.is_empty();
                return self
                    .making
                    .is_empty()
                    .then(|| self.get_through_as_update(operation, options))
                    .flatten();
            }
            let guess = is_stuck.then(|| self.guessed(&outcome)).flatten();
            let next =
                match guess.or_else(|| self.repaired(&outcome, repeats)).filter(|it| *it != outcome.step) {
                    Some(step) => self
                        .bound(step, &RequestOptions { keeps: true, focus: Vec::new(), ..options.clone() })
                        .and_then(|it| self.send(it)),
                    None => self.ask(operation, &other),
                };
            let Some(next) = next else { break };
            outcome = next;
        }
        Some(outcome)
    }

    /// A mutation may lead to new code that needs further inputs, as a `type` does. Adds those, and keeps the mutation.
    pub fn past_a_missing_input(&mut self, mut outcome: StepResult, lead: &str) -> StepResult {
        let mutated = |step: &Step| step.slots().iter().find(|it| it.name == lead).map(|it| it.value.clone());
        let value = mutated(&outcome.step);
        if value.is_none() || !matches!(outcome.status, 400 | 422) {
            return outcome;
        }
        let attempt =
            &(Event::MissingInput, outcome.step.operation, gist(&outcome.step, &outcome.answer.body));
        if self.counters.of(attempt) > 0.0 {
            return outcome;
        }
        for _ in 0..REPAIRS_OF_A_MUTATION {
            if !matches!(outcome.status, 400 | 422) || !Complaint::of(&outcome.answer).misses_an_input() {
                break;
            }
            self.counters.add(attempt);
            let step = self.repaired(&outcome, 0).filter(|it| *it != outcome.step && mutated(it) == value);
            let Some(next) = step.and_then(|it| self.send_mutated(it, Some(lead))) else { break };
            outcome = next;
        }
        outcome
    }

    /// Sends a mutated creation again, since earlier ones have used up a resource or reached a limit.
    pub fn past_a_conflict(&mut self, mut outcome: StepResult, lead: &str) -> Option<StepResult> {
        let (operation, caller) = (outcome.step.operation, outcome.step.caller);
        let is_of_a_reference = outcome
            .step
            .slots()
            .iter()
            .any(|slot| slot.name == lead && outcome.named.iter().any(|(at, _)| *at == slot.pointer));
        if is_of_a_reference
            || !self.catalog()[operation].may_create()
            || self.counters.of((Event::StillInConflict, operation))
                > 5.0 + self.counters.of((Event::Freed, operation))
        {
            return Some(outcome);
        }
        for attempt in 0..3 {
            self.free_one(operation, caller);
            let options = RequestOptions {
                is_anew: attempt == 1,
                ventures: true,
                keeps: attempt == 0,
                ..RequestOptions::default()
            };
            let script = [(outcome.id, outcome.step.clone())].into();
            let step = self.session.log.renewed(&script, self.session.log.next_id()).pop()?;
            outcome = self.bound(step, &options).and_then(|step| self.send_mutated(step, Some(lead)))?;
            if outcome.status != 409 {
                break;
            }
        }
        self.counters
            .add((if outcome.status == 409 { Event::StillInConflict } else { Event::Freed }, operation));
        Some(outcome)
    }

    /// Deletes the latest resource that an operation made for a caller, or else does to it all that can be done.
    fn free_one(&mut self, maker: OperationId, caller: Caller) -> Option<()> {
        let kind = self.catalog()[maker].kind.clone();
        let is_held = |it: &usize| {
            self.resources[*it].is_own
                && self.resources[*it].owner == caller
                && self.counters.of((Event::Free, it)) == 0.0
        };
        let held = self.resources.alive(&kind).rfind(is_held)?;
        self.counters.add((Event::Free, held));

        let ends_it = |id: &OperationId| {
            let operation = &self.catalog()[*id];
            let has_worked = self.records.get(id).is_some_and(|it| it.successes > 0);
            has_worked
                && (operation.is_delete() || operation.is_action)
                && operation.kinds_in_path().last() == Some(&kind)
        };
        let mut ways = Vec::from_iter(self.catalog().ids().filter(ends_it));
        ways.sort_by_key(|id| !self.catalog()[*id].is_delete());
        for way in ways.into_iter().take(3) {
            let outcome = self.ask(
                way,
                &RequestOptions { caller: Some(caller), focus: vec![held], ..RequestOptions::default() },
            );
            if outcome.is_some_and(|it| it.status == 403) {
                self.ask(
                    way,
                    &RequestOptions {
                        caller: self.settings.users().find(|it| *it != caller),
                        focus: vec![held],
                        ..RequestOptions::default()
                    },
                );
            }
            if self.resources[held].is_gone {
                break;
            }
        }
        Some(())
    }

    fn get_through_as_update(
        &mut self,
        operation: OperationId,
        options: &RequestOptions,
    ) -> Option<StepResult> {
        self.record(operation).was_repaired = false;
        self.get_through(operation, &RequestOptions { creates: false, ..options.clone() }, None)
    }

    /// `repeats` is how often the same refusal has come before.
    fn repaired(&mut self, outcome: &StepResult, repeats: usize) -> Option<Step> {
        if matches!(outcome.status, 400 | 412 | 415 | 422)
            && let Some(step) = self.with_a_file(&outcome.step, &Complaint::of(&outcome.answer))
        {
            return Some(step);
        }
        let mut step = outcome.step.clone();
        let other_media = if step.media == Media::Plain { Media::Form } else { Media::Plain };
        let operation = &self.catalog()[step.operation];
        let lacks_a_body = !operation.is_read
            && !operation.is_delete()
            && (outcome.status == 415 || !operation.origins.contains(&Origin::Contract))
            && step.inputs.iter().all(|input| input.location != Location::Body);
        match outcome.status {
            401 | 403 => step.caller = self.settings.users().find(|it| *it > step.caller)?,
            400 | 415 | 422 | 500 if lacks_a_body => {
                step.inputs.push(Input::new(Location::Body, "", Value::Object(Vec::new())))
            }
            415 => {
                let asked =
                    asked_media(&outcome.answer).into_iter().map(Media::Named).find(|it| *it != step.media);
                step.media = asked.unwrap_or(other_media)
            }
            428 => step.inputs.push(Input::new(Location::Header, "If-Match", Value::text("*"))),
            400 | 409 | 422 | 500 => {
                let mut complaint = Complaint::of(&outcome.answer);
                let mut keys = self.dictionary.keys_read_by(step.operation);
                keys.retain(|key| complaint.mentions(key) && !complaint.names.contains(key));
                complaint.names.extend(keys);
                let names_the_id =
                    self.id_field(&step).is_some_and(|(field, _)| complaint.mentions(field.name));
                if names_the_id && self.repeat_id(&mut step) {
                    return Some(step);
                }
                let is_changed = self.change_named_inputs(&mut step, &complaint, outcome.status, repeats);
                if !self.add_named_inputs(
                    &mut step,
                    &complaint,
                    outcome.status == 409 || (is_changed && repeats == 0),
                ) && step == outcome.step
                {
                    return self.guessed(outcome);
                }
                // An input that is missed though it was sent may have been sent in the wrong way.
                let is_missed = complaint.misses_an_input() && repeats == 1;
                if is_missed && self.catalog()[step.operation].origins.first() != Some(&Origin::Contract) {
                    step.media = other_media;
                }
            }
            _ => return None,
        }
        Some(step)
    }

    /// For a refusal that names nothing.
    fn guessed(&mut self, outcome: &StepResult) -> Option<Step> {
        let mut step = outcome.step.clone();
        if outcome.status == 409 {
            return self.with_a_revision(outcome);
        }
        if self.repeat_id(&mut step) || self.use_example(&mut step).is_some() {
            return Some(step);
        }
        self.with_keys_of_the_code(outcome)
    }

    /// A conflict may ask for the revision of a resource in the path, under a key that the code reads.
    fn with_a_revision(&self, outcome: &StepResult) -> Option<Step> {
        let (mut step, sent) = (outcome.step.clone(), outcome.step.input_names());
        let mut keys = self.dictionary.keys_read_by(step.operation);
        keys.retain(|key| has_word(key, &OF_REVISIONS) && !sent.contains(key));
        let resources = outcome.named.iter().rev().map(|(_, it)| &self.resources[*it]);
        let mut facts = resources.flat_map(|it| it.latest.iter().chain(&it.facts));
        let (key, fact) =
            facts.find_map(|fact| Some((keys.iter().find(|key| noun(key) == noun(&fact.name))?, fact)))?;
        match step.inputs.iter().any(|it| it.location == Location::Body) {
            true => step.insert_in_body("", key, fact.link(key)),
            false => step.inputs.push(Input::new(Location::Query, key, fact.link(key))),
        }
        Some(step)
    }

    /// Once for each operation: the body of the contract's example, or the one that a read gave.
    fn use_example(&mut self, step: &mut Step) -> Option<()> {
        let attempt = (Event::ExampleBody, step.operation);
        let field = self.catalog()[step.operation].parameter(Location::Body, "")?;
        let example = field.domain.examples.first().filter(|_| self.counters.of(&attempt) == 0.0)?;
        step.inputs.iter_mut().find(|it| it.location == Location::Body)?.value = Value::literal(example);
        self.repeat_id(step);
        self.counters.add(&attempt);
        Some(())
    }

    /// Where no contract gives the body: the keys that the code reads. They go as texts, then as numbers, and then as a
    /// form.
    fn with_keys_of_the_code(&mut self, outcome: &StepResult) -> Option<Step> {
        let (mut step, id) = (outcome.step.clone(), outcome.step.operation);
        let operation = &self.catalog()[id];
        let is_declared = operation.origins.contains(&Origin::Contract);
        if operation.is_read || operation.is_delete() || is_declared {
            return None;
        }
        let turn = self.counters.of((Event::GuessedBody, id));
        self.counters.add((Event::GuessedBody, id));

        let serial = self.session.log.new_serial();
        let mut fresh = self.fresh(self.settings, serial, 0.0);
        let domain = if turn == 1.0 { Domain::of(Form::Integer) } else { Domain::default() };
        for key in self.dictionary.keys_read_by(id) {
            let slots = outcome.step.slots();
            let value = fresh.value(&domain, &key);
            match slots.iter().find(|it| it.name == key) {
                None => step.insert_in_body("", &key, value),
                Some(slot) if slot.location == Location::Body && turn > 0.0 => step.set(&slot.pointer, value),
                Some(_) => {}
            }
        }
        step.media = if turn == 2.0 { Media::Form } else { step.media };
        (turn < 3.0).then_some(step)
    }

    fn change_named_inputs(
        &mut self,
        step: &mut Step,
        complaint: &Complaint,
        status: u16,
        repeats: usize,
    ) -> bool {
        let (model, serial) = (step.clone(), self.session.log.new_serial());
        let is_taken = complaint.is_of_a_duplicate(status);
        let is_named = |it: &Slot<'_>| match it.location {
            Location::Path | Location::Url | Location::Cookie => false,
            _ => it.value.children().is_empty() && complaint.mentions(it.name),
        };
        let named = Vec::from_iter(model.slots().into_iter().filter(is_named));
        let is_declared = self.catalog()[step.operation].origins.contains(&Origin::Contract);
        let is_unwanted = has_word(
            &complaint.text,
            &["unknown", "unexpected", "unrecognized", "additional", "extra", "readonly"],
        );
        if let Some(unwanted) = named.last().filter(|_| is_unwanted || repeats > 1) {
            *step = model.without(&unwanted.pointer);
            return true;
        }

        let is_free_text = |it: &Slot<'_>| {
            matches!(it.value, Value::Literal(json) if json.as_str().starts_with('"'))
                && it.location == Location::Body
        };
        let slots = if named.is_empty() && is_taken {
            model.slots().into_iter().filter(is_free_text).collect()
        } else if named.is_empty()
            && !complaint.misses_an_input()
            && complaint.domain().is_some()
            && repeats == 0
        {
            // It wants another type, and most likely of what was added last.
            let is_a_leaf = |it: &Slot<'_>| it.location == Location::Body && !it.pointer.below.is_empty();
            Vec::from_iter(model.slots().into_iter().rfind(is_a_leaf).filter(|_| !is_declared))
        } else {
            named
        };
        let mut fresh = self.fresh(self.settings, serial, 0.0);
        for slot in &slots {
            let declared = self.session.catalog[step.operation].domain_at(&model, &slot.pointer);
            let asked = complaint.domain().filter(|_| {
                slots.len() <= 2 && repeats == 0 && declared.is_none_or(|it| it.choices.is_empty())
            });
            let seen = self.resources.values.get(&noun(slot.name)).and_then(|it| self.rng.choice(it));
            let example = declared.and_then(|it| self.rng.choice(&it.examples)).map(Value::literal);
            let known = example
                .or(seen.map(|it| self.resources.quote(it, slot.name)))
                .filter(|it| !is_taken && it != slot.value);
            let value = match (asked, known) {
                (Some(asked), _) if !is_taken => fresh.value(&asked, slot.name),
                (_, Some(known)) => known,
                _ => fresh.value(declared.unwrap_or(&Domain::like(slot.value)), slot.name),
            };
            step.set(&slot.pointer, value);
        }
        !slots.is_empty()
    }

    /// `only_declared` leaves out the names that nothing else knows of, since a refusal also quotes values.
    fn add_named_inputs(&mut self, step: &mut Step, complaint: &Complaint, only_declared: bool) -> bool {
        let (model, serial) = (step.clone(), self.session.log.new_serial());
        let (mut fresh, operation) =
            (self.fresh(self.settings, serial, 0.0), &self.session.catalog[step.operation]);
        let mut sent = BTreeSet::from_iter(
            model.slots().into_iter().flat_map(|it| [it.name.to_owned(), it.value.to_text()]),
        );
        let mut is_due = |name: &str| complaint.mentions(name) && sent.insert(name.to_owned());
        for parameter in operation.parameters.iter().filter(|it| is_due(&it.field.name)) {
            let value = fresh.value(&parameter.field.domain, &parameter.field.name);
            step.inputs.push(Input::new(parameter.location, &parameter.field.name, value));
        }
        for slot in model.slots() {
            let fields =
                operation.domain_at(&model, &slot.pointer).map_or(&[][..], |it| it.fields_for(slot.value));
            for field in fields.iter().filter(|it| is_due(&it.name)) {
                step.insert(&slot.pointer, &field.name, fresh.value(&field.domain, &field.name));
            }
        }
        if *step != model || only_declared {
            return *step != model;
        }

        let is_in_query = operation.is_read || has_word(&complaint.text, &["query", "querystring"]);
        for path in &complaint.names {
            let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
            if !is_due(name) {
                continue;
            }
            let seen =
                self.resources.values.get(&noun(name)).and_then(|it| it.first()).filter(|it| it.is_steady);
            let like = seen.map(|it| Domain::like(&Value::Literal(it.value.clone())));
            let is_the_only = complaint.names.iter().all(|it| it == path);
            let value =
                fresh.value(&like.or(complaint.domain().filter(|_| is_the_only)).unwrap_or_default(), name);
            if is_in_query {
                step.inputs.push(Input::new(Location::Query, name, value));
            } else {
                step.insert_in_body(holder.trim_start_matches("body").trim_start_matches('.'), name, value);
            }
        }
        *step != model
    }
}
