//! Follows what replies suggest: links, forms, redirects and allowed methods.

use std::collections::BTreeSet;

use super::executor::Answer;
use super::explorer::Explorer;
use super::feedback::hash;
use super::guard::may_end_a_session;
use super::mutators::steadied;
use super::resources::Fact;
use super::step_result::StepResult;
use crate::catalog::domain::{Domain, Field, Form};
use crate::catalog::replies::suggestions;
use crate::catalog::suggestion::{Control, Suggestion};
use crate::catalog::{Operation, Origin, Parameter};
use crate::document::{Json, Node};
use crate::plan::Route;
use crate::plan::location::Location;
use crate::plan::step::{Input, Step};
use crate::plan::value::{StepId, Value};

/// A script, a style, a font or an image is the same for every caller.
fn is_a_file(target: &str) -> bool {
    const ENDINGS: [&str; 11] =
        ["css", "js", "png", "jpg", "jpeg", "gif", "svg", "ico", "webp", "woff", "woff2"];
    let path = target.split('?').next().unwrap_or_default();
    path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

impl Explorer<'_, '_> {
    /// Sends the link that promises most. Returns whether there was one.
    pub fn crawl(&mut self) -> bool {
        let promise = |step: &Step| {
            let names =
                step.inputs.iter().filter(|it| matches!(it.location, Location::Query | Location::Url));
            let rarest = names.map(|it| self.frontier.names.get(&it.name).copied().unwrap_or(0)).min();
            let closeness = self.records.get(&step.operation).map_or(0.0, |it| it.closeness);
            (1.0 + closeness) / (1 + rarest.unwrap_or(1)) as f64 / (step.inputs.len() as f64 + 4.0)
        };
        let promises = self.frontier.due.iter().map(promise).enumerate();
        let Some((at, _)) = promises.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { return false };

        let step = self.frontier.due.remove(at);
        for input in &step.inputs {
            *self.frontier.names.entry(input.name.clone()).or_default() += 1;
        }
        let is_unusual = step
            .inputs
            .iter()
            .rfind(|it| it.location == Location::Query && self.frontier.names[&it.name] == 1);
        let lead = is_unusual.map(|it| it.name.clone());
        let outcome = self.send(step);
        if let Some((outcome, lead)) = outcome.filter(StepResult::is_success).zip(lead) {
            self.note_live(&outcome, &lead);
        }
        true
    }

    pub fn follow_links(&mut self, outcome: &StepResult, json: Option<Node<'_>>) {
        let (page, origin) = (outcome.step.filled_path(), self.session.executor.origin(self.session.lead()));
        let cookies = self.cookies_after(&outcome.step, outcome.id, &outcome.answer);
        for suggestion in suggestions(&outcome.answer.headers, &outcome.answer.body, json) {
            let Some(target) = suggestion.target(&page, &origin) else { continue };
            let names = Vec::from_iter(suggestion.controls.iter().map(|it| &it.field.name));
            let cookies = if is_a_file(&target) { &[][..] } else { &cookies };
            if self.frontier.seen.insert(hash((&suggestion.method, &target, names, cookies.len()))) {
                self.follow(&suggestion, target, outcome, cookies);
            }
        }
    }

    /// Where a person would go from a page: along its redirect, or else through its first form that writes.
    pub fn next_step_on_page(&mut self, outcome: &StepResult) -> Option<Step> {
        let (page, origin) = (outcome.step.filled_path(), self.session.executor.origin(self.session.lead()));
        let cookies = self.cookies_after(&outcome.step, outcome.id, &outcome.answer);
        let location = outcome.answer.header("location");
        let leads_on = |it: &Suggestion| it.method == "POST" || (!location.is_empty() && it.url == location);

        let mut ways =
            suggestions(&outcome.answer.headers, &outcome.answer.body, None).into_iter().filter(leads_on);
        let (suggestion, target) = ways.find_map(|it| {
            let target = it.target(&page, &origin).filter(|target| !may_end_a_session(target))?;
            Some((it, target))
        })?;
        self.follow(&suggestion, target, outcome, &cookies)
    }

    pub fn follow_allowed_methods(&mut self, outcome: &StepResult) {
        let path = self.catalog()[outcome.step.operation].path.clone();
        for method in outcome.answer.header("allow").split(',').map(str::trim) {
            if ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method) {
                self.session.catalog.add(Operation::guess(method, &path, Origin::Replies));
            }
        }
    }

    /// What a browser would send next, for a caller that has no cookie jar.
    pub fn cookies_after(&self, step: &Step, id: StepId, answer: &Answer) -> Vec<Input> {
        let mut cookies = step.cookies();
        let set =
            answer.header("set-cookie").lines().filter_map(|line| line.split(';').next()?.split_once('='));
        for (name, value) in set.filter(|_| !self.settings.with_jars.contains(&step.caller.0)) {
            let (name, value) = (name.trim(), value.trim());
            cookies.retain(|it| it.name != name);
            let fact = Fact::drawn(name, value, id, format!("cookie:{name}"));
            cookies.extend(
                (fact.value.as_str().len() > 2).then(|| Input::new(Location::Cookie, name, fact.link(name))),
            );
        }
        cookies
    }

    /// Keeps the step for later, and returns it if it can be sent as it stands.
    fn follow(
        &mut self,
        suggestion: &Suggestion,
        path: String,
        outcome: &StepResult,
        cookies: &[Input],
    ) -> Option<Step> {
        // A form may stand for another method.
        let overridden =
            suggestion.controls.iter().find(|it| it.field.name == "_method" && suggestion.method == "POST");
        let method = overridden
            .and_then(|it| it.value.as_ref())
            .map_or(suggestion.method.clone(), |it| it.to_uppercase());
        if !["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method.as_str()) {
            return None;
        }
        let route = Route { method: suggestion.method.clone(), path, ..Route::default() };
        let mut step = self.session.catalog.step_of(&route, &method, Origin::Replies).trusted();
        step.caller = outcome.step.caller;
        let is_literal = self.link_drawn_values(&mut step);
        step.inputs.extend_from_slice(cookies);
        self.session.keep_for_links(outcome.id);

        if let Some(extraction) = suggestion
            .extraction
            .clone()
            .filter(|_| is_literal != Some(true) && !suggestion.url.starts_with('?'))
        {
            let url = Fact::drawn("url", &suggestion.url, outcome.id, extraction);
            let inputs = [&[Input::new(Location::Url, "url", url.link("url"))], cookies].concat();
            self.frontier.add(Step { inputs, ..step.clone() });
        }
        is_literal?;
        self.resources.note_path(&step, &self.session.catalog);
        self.fill_in(&mut step, suggestion, outcome.id);
        if self.catalog()[step.operation].is_read {
            self.frontier.add(step.clone());
        } else {
            self.session.catalog.add_example(step.clone());
        }
        Some(step)
    }

    /// Gives each side its own value for what only the lead has. `None` if that cannot be done, and false if a token
    /// had to be changed.
    fn link_drawn_values(&self, step: &mut Step) -> Option<bool> {
        for (pointer, resource) in self.resources.named_by(step, self.catalog()) {
            let name = self.resources.name(resource, &step.inputs[pointer.input].name, self.catalog())?;
            if name.to_text() == step.inputs[pointer.input].value.to_text() {
                step.inputs[pointer.input].value = name;
            }
        }
        let mut is_unchanged = true;
        for input in step.inputs.iter_mut().filter(|it| matches!(it.value, Value::Given(_))) {
            let text = input.value.to_text();
            // A word in a path is no secret, whatever the route calls its place.
            let name = if input.location == Location::Path { "" } else { &input.name };
            if let Some(own) = self.resources.unique(&text) {
                input.value = own;
            } else if let Some(token) = steadied(&text) {
                (is_unchanged, input.value) = (false, token);
            } else if !self.resources.is_steady(name, &text) {
                input.value = self.resources.source_of(&text, &input.name)?;
            }
        }
        Some(is_unchanged)
    }

    /// Adds the inputs of a form to a step and to its operation.
    fn fill_in(&mut self, step: &mut Step, form: &Suggestion, page: StepId) {
        let (settings, serial) = (self.settings, self.session.log.new_serial());
        let mut fresh = self.fresh(settings, serial, 0.0);
        let mut members = Vec::new();
        for Control { field, value, is_hidden } in form.controls.iter().filter(|it| it.field.is_required) {
            let value = match value {
                Some(text)
                    if self.resources.is_steady(&field.name, text)
                        && self.resources.unique(text).is_none() =>
                {
                    if *is_hidden || !field.domain.choices.is_empty() {
                        Value::given(&Json::of(text))
                    } else {
                        Value::text(text)
                    }
                }
                Some(text) if *is_hidden => {
                    let extraction = format!("css:input[name={}]@value", Json::of(&field.name).as_str());
                    Fact::drawn(&field.name, text, page, extraction).link(&field.name)
                }
                _ => fresh.value(&field.domain, &field.name),
            };
            members.push((field.name.clone(), value));
        }

        // A search with a made-up word in each of its boxes finds nothing.
        let is_blank =
            |name: &str| form.controls.iter().any(|it| it.field.name == name && it.value.is_none());
        members.retain(|(name, value)| {
            form.method != "GET" || !is_blank(name) || !matches!(value, Value::Unique(_))
        });

        let mut operation = self.catalog()[step.operation].clone();
        let fields = form.controls.iter().map(|it| it.field.clone());
        if form.method == "GET" {
            let optional = fields.map(|field| Field { is_required: false, ..field });
            operation.parameters.extend(optional.map(|field| Parameter { location: Location::Query, field }));
            let names = BTreeSet::from_iter(members.iter().map(|(name, _)| name.clone()));
            self.frontier.add(step.clone());
            step.inputs.retain(|it| it.location != Location::Query || !names.contains(&it.name));
            step.inputs
                .extend(members.into_iter().map(|(name, value)| Input::new(Location::Query, &name, value)));
        } else {
            let field = Field {
                name: String::new(),
                is_required: true,
                domain: Domain::of(Form::Object(fields.collect())).into(),
            };
            operation.parameters.push(Parameter { location: Location::Body, field });
            (operation.media, step.media) = (form.media.clone(), form.media.clone());
            step.inputs.push(Input::new(Location::Body, "", Value::Object(members)));
        }
        if !form.controls.is_empty() {
            self.session.catalog.add(operation);
        }
    }
}
