//! Makes a request that should get through: fills an operation's inputs, and chooses or makes the resources that it names.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::{DateTime, datetime};

use super::counters::Event;
use super::explorer::Explorer;
use super::fresh::Fresh;
use super::mutators::{Candidate, Mutation};
use super::resources::ResourceId;
use super::settings::{Settings, Writes};
use super::step_result::StepResult;
use super::tuning::{DEEPEST_MAKING, FRUITLESS_CREATIONS, HOPELESS_AFTER, REFUSALS_OF_A_CALLER};
use crate::catalog::Origin;
use crate::catalog::domain::Domain;
use crate::document::Json;
use crate::nouns::{has_word, noun};
use crate::plan::location::Location;
use crate::plan::step::Slot;
use crate::plan::step::{Caller, Input, OperationId, Pointer, Step};
use crate::plan::value::Value;

pub(super) const OF_REVISIONS: [&str; 4] = ["rev", "revision", "etag", "match"];
/// Exploring knows no clock.
const FAR_AHEAD: DateTime = datetime(2041, 3, 4, 0, 0, 0, 0);

/// What a request is to be like.
#[derive(Debug, Clone, Default)]
pub(super) struct RequestOptions {
    /// Any who is likely to get through, unless given.
    pub caller: Option<Caller>,
    /// The chance of each optional input.
    pub optional: f64,
    /// Resources to name before any others, the last one first.
    pub focus: Vec<ResourceId>,
    /// It is to make a resource, under an id of its own choice if it is a PUT.
    pub creates: bool,
    /// It may name any resource, and not only the most promising.
    pub ventures: bool,
    /// The resources that it is about are made for it.
    pub is_anew: bool,
    /// Its body has a text that no other request has, if it has any free text.
    pub has_made_up_word: bool,
    /// It gets one likely mutation.
    pub mutates: bool,
    /// Resources of a kind that the focus lacks stay as they are.
    pub keeps: bool,
}

impl Explorer<'_, '_> {
    pub fn fresh<'f>(&mut self, settings: &'f Settings, serial: usize, optional: f64) -> Fresh<'f> {
        // Mostly near a day that the data has, since a service may take only some, and ranges should meet.
        let known = self.rng.choice(&self.resources.moments).copied().filter(|_| self.rng.u8(0..4) > 0);
        let days = if known.is_some() {
            [-3, -2, -1, 0, 0, 0, 1, 2, 7, 14][self.rng.usize(0..10)]
        } else {
            self.rng.i32(0..60)
        };
        let day = known.unwrap_or(FAR_AHEAD).saturating_add(days.days());
        let moment =
            if day.hour() > 0 && self.rng.bool() { day } else { day.date().at(self.rng.i8(9..16), 0, 0, 0) };
        Fresh { rng: self.rng.fork(), serial, moment, optional, given: &settings.values }
    }

    /// Composes a request, and sends it.
    pub fn ask(&mut self, operation: OperationId, options: &RequestOptions) -> Option<StepResult> {
        if !self.is_open() || !self.may_ask(operation) {
            return None;
        }
        let record = self.record(operation);
        let ((passed, refused), working) = (record.declared, record.working.clone());
        let examples = if working.is_empty() {
            self.catalog().examples.get(&operation).cloned().unwrap_or_default()
        } else {
            working
        };
        let has_contract = self.catalog()[operation].origins.contains(&Origin::Contract);
        let trust = if has_contract { (passed as f64 + 0.5) / (passed + refused + 1) as f64 } else { 0.0 };
        let model = self.rng.choice(examples).filter(|_| self.rng.f64() >= trust);

        let (is_declared, caller) = (model.is_none(), self.likely_caller(operation, options, model.as_ref()));
        let step = match model {
            Some(model) => self.varied(model, options),
            None => self.declared(operation, options),
        };
        let mut step = self.bound(Step { caller, ..step }, options)?;
        self.choose_for_the_stage(&mut step);
        if options.has_made_up_word {
            self.add_made_up_word(&mut step);
        }
        if options.mutates {
            let candidates = self.candidates_on(&step);
            let is_of_the_body = |it: &&Candidate| {
                it.input.is_empty() == matches!(it.mutation, Mutation::Caller(_))
                    && step.inputs.iter().all(|own| own.location != Location::Path || own.name != it.input)
            };
            let chosen = self.choose(&Vec::from_iter(
                candidates.iter().filter(is_of_the_body).map(|it| (it, it.plausibility())),
            ));
            if let Some(it) = chosen {
                self.apply(&it.mutation, &mut step);
            }
            return self.send_mutated(step, Some(""));
        }
        let outcome = self.send(step)?;
        let (passed, refused) = &mut self.record(operation).declared;
        *passed += usize::from(is_declared && outcome.is_success());
        *refused += usize::from(is_declared && matches!(outcome.status, 400 | 415 | 422 | 500));
        Some(outcome)
    }

    fn add_made_up_word(&mut self, step: &mut Step) {
        let (model, serial) = (step.clone(), self.session.log.new_serial());
        let operation = &self.catalog()[step.operation];
        let is_free = |slot: &Slot<'_>| {
            let text = slot.value.to_text();
            slot.location == Location::Body
                && matches!(slot.value, Value::Literal(_))
                && text.contains(char::is_lowercase)
                && text.chars().all(|c| c.is_alphabetic() || c == ' ')
                && operation.domain_at(&model, &slot.pointer).is_none_or(|it| it.choices.is_empty())
        };
        if let Some(slot) = model.slots().into_iter().find(is_free) {
            let text = self.fresh(self.settings, serial, 0.0).value(&Domain::default(), slot.name);
            step.set(&slot.pointer, text);
        } else if model.inputs.iter().any(|it| it.value == Value::Object(Vec::new())) {
            step.insert_in_body(
                "",
                "name",
                self.fresh(self.settings, serial, 0.0).value(&Domain::default(), "name"),
            );
        }
    }

    /// Where a body names the stage to go to, it seldom takes one that this stage has refused.
    fn choose_for_the_stage(&mut self, step: &mut Step) -> Option<()> {
        let subject = Self::last_in_path(step, &self.resources.named_by(step, self.catalog()))?;
        let stage = self.resources[subject].stage.clone()?;
        let (pointer, choices) = self.stages_in(step, &stage)?;
        let weight = |choice: &Json| {
            let [passed, refused] =
                [true, false].map(|it| self.counters.of((step.operation, &stage, choice.as_str(), it)));
            if passed > 0.0 { 1.0 / passed.sqrt() } else { 2.0 / (1.0 + 20.0 * refused) }
        };
        let chosen = self.choose(&Vec::from_iter(choices.iter().map(|it| (it, weight(it)))))?;
        step.set(&pointer, Value::given(chosen));
        Some(())
    }

    /// The input that has a stage among its choices, with those.
    pub fn stages_in(&self, step: &Step, stage: &str) -> Option<(Pointer, Vec<Json>)> {
        let operation = &self.catalog()[step.operation];
        step.slots().into_iter().filter(|_| !operation.is_read).find_map(|slot| {
            let choices = &operation.domain_at(step, &slot.pointer)?.choices;
            choices.iter().any(|it| it.to_text() == stage).then(|| (slot.pointer, choices.clone()))
        })
    }

    fn likely_caller(
        &mut self,
        operation: OperationId,
        options: &RequestOptions,
        model: Option<&Step>,
    ) -> Caller {
        // A form's token holds only for whoever was shown it.
        let is_personal = |it: &&Step| it.links().iter().any(|link| link.extraction.starts_with('c'));
        if let Some(model) = model.filter(is_personal) {
            return model.caller;
        }
        let callers = self.record(operation).callers.clone();
        let rank = |caller: &Caller| match callers.get(caller) {
            Some((0, refused)) => 1 + refused,
            Some(_) => 0,
            None => 1,
        };
        // A refusal may have been for the resource, and not for the operation.
        let owner = options.focus.last().map(|it| self.resources[*it].owner);
        let wanted = options.caller.into_iter().chain(owner).find(|it| rank(it) <= REFUSALS_OF_A_CALLER);
        wanted.or(self.settings.users().min_by_key(rank)).unwrap_or_default()
    }

    /// From its parameters alone.
    fn declared(&mut self, id: OperationId, options: &RequestOptions) -> Step {
        let serial = self.session.log.new_serial();
        let (mut fresh, operation) =
            (self.fresh(self.settings, serial, options.optional), &self.session.catalog[id]);
        let (method, path, media) =
            (operation.method.clone(), operation.path.clone(), operation.media.clone());
        let mut step = Step { operation: id, method, path, media, ..Step::default() };
        for parameter in &operation.parameters {
            let (field, is_body) = (&parameter.field, parameter.location == Location::Body);
            if field.is_required
                || (parameter.location == Location::Query
                    && !operation.is_delete()
                    && self.rng.f64() < options.optional / 2.0)
            {
                let seen = self.resources.values.get(&noun(&field.name)).and_then(|it| self.rng.choice(it));
                let seen = seen
                    .filter(|_| !is_body && field.domain.choices.is_empty())
                    .map(|it| self.resources.quote(it, &field.name));
                let example = self
                    .rng
                    .choice(&field.domain.examples)
                    .map(Value::literal)
                    .filter(|_| !is_body || self.rng.u8(0..4) == 0);
                let known = example.or(seen).filter(|_| !self.settings.values.contains_key(&field.name));
                step.inputs.push(Input::new(
                    parameter.location,
                    &field.name,
                    known.unwrap_or_else(|| fresh.value(&field.domain, &field.name)),
                ));
            }
        }
        step
    }

    /// With new unique texts, and now and then with other values.
    fn varied(&mut self, mut step: Step, options: &RequestOptions) -> Step {
        let (serial, model) = (self.session.log.new_serial(), step.clone());
        let repeated_id = self.repeated_id(&model);
        let (mut fresh, operation) =
            (self.fresh(self.settings, serial, options.optional), &self.session.catalog[step.operation]);
        for slot in model
            .slots()
            .into_iter()
            .filter(|it| it.location == Location::Body && it.value.children().is_empty())
        {
            let domain = operation.domain_at(&model, &slot.pointer);
            let value = match (slot.value, domain) {
                _ if repeated_id.as_ref() == Some(&slot.pointer) => continue,
                (Value::Unique(unique), _) => {
                    Value::Unique(crate::plan::value::Unique { serial, ..unique.clone() })
                }
                (Value::Literal(_) | Value::Given(_), Some(domain)) if self.rng.f64() < options.optional => {
                    if matches!(slot.value, Value::Given(_)) && domain.choices.is_empty() {
                        continue;
                    }
                    fresh.value(domain, slot.name)
                }
                _ => continue,
            };
            step.set(&slot.pointer, value);
        }
        step
    }

    /// With a resource in each input that takes one. `None` if a guess needs one that cannot be had.
    pub fn bound(&mut self, mut step: Step, options: &RequestOptions) -> Option<Step> {
        let (model, operation) = (step.clone(), self.catalog()[step.operation].clone());
        let (mut slots, mut named) = (model.slots(), Vec::new());
        // The innermost resource of a path decides those around it.
        slots.sort_by_key(|it| {
            if it.location == Location::Path { (0, usize::MAX - it.pointer.input) } else { (1, 0) }
        });
        let current = BTreeMap::from_iter(self.resources.named_by(&model, self.catalog()));
        for (number, slot) in slots.iter().enumerate() {
            let Some(kind) = self.catalog().linker.kind_of(&operation, slot) else { continue };
            let is_listed =
                operation.domain_at(&model, &slot.pointer).is_some_and(|it| !it.choices.is_empty());
            if self.settings.values.contains_key(slot.name) || (is_listed && slot.location == Location::Path)
            {
                continue;
            }
            let is_subject = slot.location == Location::Path && number == 0;
            let is_chosen = is_subject && options.creates && operation.own_parameter().is_some();
            let has_rival = named.iter().chain(&options.focus).any(|it| self.resources[*it].kind == kind)
                || !named.is_empty();
            let kept = current.get(&slot.pointer).copied().filter(|it| {
                options.keeps
                    && !has_rival
                    && !self.resources[*it].is_gone
                    && self.resources.lies_within(*it, &options.focus)
            });
            let picked = if is_chosen {
                None
            } else {
                kept.or_else(|| self.pick(&step, slot.location, &kind, &named, options))
            };

            if let Some(resource) = picked {
                step.set(&slot.pointer, self.resources.name(resource, slot.name, self.catalog())?);
                named.push(resource);
            } else if is_chosen || (is_subject && self.spares_others(step.operation)) {
                let has_others = !is_chosen && self.resources.alive(&kind).next().is_some();
                self.record(step.operation).was_held_back |=
                    has_others && self.session.writes == Writes::OwnData;
                let serial = self.session.log.new_serial();
                let text = Domain::default();
                let domain =
                    operation.domain_at(&model, &slot.pointer).filter(|_| is_chosen).unwrap_or(&text);
                step.set(&slot.pointer, self.fresh(self.settings, serial, 0.0).value(domain, "id"));
            } else if slot.location == Location::Path
                && operation.is_read
                && let Some(id) = self.id_from_another_path(slot.name)
            {
                step.set(&slot.pointer, id);
            } else if slot.location == Location::Path
                && operation.is_guess
                && matches!(slot.value, Value::Unique(_))
            {
                step.set(&slot.pointer, Value::number(1.0));
                self.record(step.operation).lacked_a_resource = true;
            }
        }

        if self.repeated_id(&model).is_some() {
            self.repeat_id(&mut step);
        }
        if options.creates && !operation.origins.contains(&Origin::Contract) {
            // What does not exist yet has no revision.
            let is_a_revision =
                |it: &&Slot<'_>| it.location == Location::Body && has_word(it.name, &OF_REVISIONS[..3]);
            if let Some(revision) = slots.iter().find(is_a_revision) {
                return Some(step.without(&revision.pointer));
            }
        }
        if let Some(subject) = named.first().map(|it| &self.resources[*it]) {
            self.refresh_versions(&mut step, named[0]);
            if subject.owner == step.caller {
                let sent = step.cookies();
                let is_missing = |it: &&Input| sent.iter().all(|own| own.name != it.name);
                step.inputs.extend(subject.cookies.iter().filter(is_missing).cloned());
            }
        }
        Some(step)
    }

    /// A version or a tag must be that of the resource as it is now.
    pub fn refresh_versions(&self, step: &mut Step, subject: ResourceId) {
        let (model, subject) = (step.clone(), &self.resources[subject]);
        for slot in model
            .slots()
            .iter()
            .filter(|it| has_word(it.name, &OF_REVISIONS) || has_word(it.name, &["version"]))
        {
            let name = if slot.location == Location::Header { "etag" } else { slot.name };
            let fact = subject.latest.iter().chain(&subject.facts).find(|it| it.name == name);
            if let Some(it) = fact {
                step.set(&slot.pointer, it.link(slot.name));
            }
        }
    }

    /// `named` are those that the step names already, the innermost first.
    fn pick(
        &mut self,
        step: &Step,
        location: Location,
        kind: &str,
        named: &[ResourceId],
        options: &RequestOptions,
    ) -> Option<ResourceId> {
        let (operation, resources) = (&self.session.catalog[step.operation], &self.resources);
        let is_subject = location == Location::Path && named.is_empty();
        let (is_careful, is_write) =
            (is_subject && self.spares_others(step.operation) && self.deferred.is_some(), !operation.is_read);
        let fits = |it: &ResourceId| {
            resources[*it].kind == kind && (resources[*it].is_own || !is_careful) && !named.contains(it)
        };
        let scope = [&options.focus, named].concat();
        let mut around = named
            .iter()
            .flat_map(|it| resources[*it].parents.iter().rev().chain(&resources[*it].related))
            .copied();
        let given = around.find(fits).filter(|_| location == Location::Path);
        if let Some(given) = given.or_else(|| {
            options.focus.iter().copied().rfind(|it| fits(it) && resources.lies_within(*it, &scope))
        }) {
            return Some(given);
        }

        let is_futile = resources.is_futile_to_make(kind);
        let anywhere = Vec::from_iter(resources.alive(kind).filter(fits));
        let within = Vec::from_iter(anywhere.iter().copied().filter(|it| resources.lies_within(*it, &scope)));
        let visible = Vec::from_iter(
            within
                .iter()
                .copied()
                .filter(|it| options.ventures || resources[*it].seen_by.contains(&step.caller))
                .filter(|it| {
                    !(resources.is_barred(*it, step.caller) || (is_futile && resources[*it].is_own))
                }),
        );
        // What was seeded is richer than what exploring can make, so reads take it and writes leave it.
        let wants_own = if is_write && location == Location::Path {
            self.rng.u8(0..5) > 0
        } else {
            self.rng.u8(0..4) == 0
        };
        let is_first = self.records.get(&step.operation).is_none_or(|it| it.sent == 0);
        let wants_own = if is_first { is_write && location == Location::Path } else { wants_own };
        let best = Vec::from_iter(
            visible.iter().copied().filter(|it| options.ventures || resources[*it].is_own == wants_own),
        );

        let is_used_up = (is_subject && operation.is_delete())
            || (options.is_anew && (is_subject || location != Location::Path));
        let may_make = (!operation.is_guess || (is_write && within.is_empty())) && !is_futile;
        if may_make
            && (is_used_up || within.is_empty() || (best.is_empty() && wants_own && is_write))
            && let Some(made) = self.make(kind, step.caller, &scope)
        {
            return Some(made);
        }
        let best = [best, visible, within, anywhere].into_iter().find(|it| !it.is_empty())?;
        if is_first { best.first().copied() } else { self.rng.choice(best) }
    }

    /// Makes a resource, as `caller` if it may, and within those of `scope` that can hold it.
    pub fn make(&mut self, kind: &str, caller: Caller, scope: &[ResourceId]) -> Option<ResourceId> {
        if !self.session.may_write_yet
            || self.making.len() >= DEEPEST_MAKING
            || self.making.iter().any(|it| it == kind)
        {
            return None;
        }
        let weight = |id: OperationId| {
            let (sent, successes) = self.records.get(&id).map_or((0, 0), |it| (it.sent, it.successes));
            let patience = if self.catalog()[id].is_guess { 1 } else { HOPELESS_AFTER };
            let is_fruitless = self.counters.of((Event::Fruitless, id)) >= FRUITLESS_CREATIONS
                && !self.resources.of_kind(kind).any(|it| self.resources[it].is_own);
            if is_fruitless || self.counters.of((Event::MakesNothing, id)) > 0.0 {
                0.0
            } else if successes > 0 {
                1.0
            } else {
                f64::from(u8::from(sent < patience)) / 10.0
            }
        };
        let makes = |id: &OperationId| {
            self.catalog()[*id].kind == kind && self.catalog()[*id].may_create() && self.may_ask(*id)
        };
        let maker =
            self.choose(&Vec::from_iter(self.catalog().ids().filter(makes).map(|id| (id, weight(id)))))?;

        let focus = scope
            .iter()
            .copied()
            .filter(|it| self.resources[*it].kind != kind && !self.resources[*it].is_gone)
            .collect();
        let mut options = RequestOptions {
            caller: Some(caller),
            optional: self.rng.f64() * 0.5,
            focus,
            creates: true,
            ..RequestOptions::default()
        };
        self.making.push(kind.to_owned());
        let mut outcome = self.ask(maker, &options);
        if outcome.as_ref().is_some_and(|it| !it.is_success()) {
            options.optional = 0.0;
            outcome = self.get_through(maker, &options, outcome);
        }
        self.making.pop();

        let made = outcome.filter(StepResult::is_success)?.subject.filter(|it| self.resources[*it].is_own);
        if made.is_none() {
            self.counters.add((Event::Fruitless, maker));
        }
        made
    }
}
