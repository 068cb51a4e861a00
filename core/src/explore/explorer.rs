//! Sends one step, and takes in all that its reply teaches.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::corpus::{Corpus, CorpusEntry};
use super::counters::Counters;
use super::coverage::Run;
use super::dictionary::Dictionary;
use super::executor::Ending;
use super::feedback::{Feedback, Novelty, fingerprint, hash};
use super::frontier::Frontier;
use super::mailbox::Mailbox;
use super::mutators::Plans;
use super::resources::{Extracted, Fact, Named, ResourceId, Resources, Shown};
use super::session::{Session, denial};
use super::settings::Settings;
use super::step_result::StepResult;
use super::tuning::{MOST_FIELDS, MOST_WORKING, REPLIES_READ_FOR_LINKS, VALUES_OF_A_FIELD, merit};
use crate::catalog::replies::{form_errors, text_of_page};
use crate::catalog::{Catalog, Origin, conventions};
use crate::document::{Document, Node};
use crate::nouns::has_word;
use crate::observation::access::Denial;
use crate::plan::location::Location;
use crate::plan::step::{Caller, OperationId, Step};
use crate::plan::value::{StepId, Value};
use crate::words::shortened;

pub(super) struct Explorer<'e, 's> {
    pub session: &'e mut Session<'s>,
    pub settings: &'s Settings,
    pub rng: Rng,
    pub resources: Resources,
    pub dictionary: Dictionary,
    pub feedback: Feedback,
    pub corpus: Corpus,
    pub frontier: Frontier,
    pub mailbox: Mailbox,
    pub counters: Counters,
    pub plans: Plans,
    pub records: BTreeMap<OperationId, OperationStats>,
    /// The inputs that did something, each with a value that it took.
    pub live: BTreeMap<(Location, String), Value>,
    /// Each write of the config's routes with the next one.
    pub flows: BTreeSet<(OperationId, OperationId)>,
    /// The steps that wait for the end, since they may destroy a session or its data. `None` once that has come.
    pub deferred: Option<Vec<Step>>,
    /// The kinds that are being made, one for the other.
    pub making: Vec<String>,
    /// The requests with which the config logs its users in.
    pub logins: Vec<Step>,
    /// The status and the fingerprint of a path that the service does not have.
    pub unknown: Option<(u16, u64)>,
    /// How many steps were sent, and at how many the present phase ends.
    pub sent: usize,
    pub limit: usize,
    /// How many had been sent when one last gave something new that bears on the change.
    pub last_gain: usize,
    /// And when one last was the first to run a changed statement.
    pub last_new_goal: usize,
    /// That of the coverage, when the closeness of the entries was last worked out.
    pub revision: usize,
    /// By the unique texts of a write whose reply did not show what it made: that write.
    unshown: BTreeMap<String, StepId>,
}

/// How an operation has fared.
#[derive(Default)]
pub(super) struct OperationStats {
    pub sent: usize,
    pub successes: usize,
    pub bytes: usize,
    /// Requests that got through, and were no mutations.
    pub working: Vec<Step>,
    /// The fields of its replies, each with some of its values.
    pub fields: BTreeMap<String, Vec<Fact>>,
    /// The status and the start of its last refusal of a plain request.
    pub refusal: Option<String>,
    /// How often it let each caller through, and how often not.
    pub callers: BTreeMap<Caller, (usize, usize)>,
    /// The same for each stage of the resource in its path.
    pub stages: BTreeMap<String, (usize, usize)>,
    /// The same for requests that were made from its parameters alone.
    pub declared: (usize, usize),
    /// How often it brought a side down or locked a user out.
    pub harms: usize,
    pub was_repaired: bool,
    pub was_deferred: bool,
    /// It is a guess that was asked with a made-up id, for want of a resource.
    pub lacked_a_resource: bool,
    pub was_held_back: bool,
    /// How many of its successes were writes to a made-up id, which names nothing.
    pub successes_on_nothing: usize,
    /// One of those ran a changed line.
    pub ran_the_change_on_nothing: bool,
    /// From 0 to 1.
    pub closeness: f64,
}

impl OperationStats {
    /// Gives it another turn if it was held back. A guess may have been refused only for its made-up id.
    pub fn release(&mut self) {
        self.lacked_a_resource |= std::mem::take(&mut self.was_held_back);
    }
}

impl<'e, 's> Explorer<'e, 's> {
    pub fn new(session: &'e mut Session<'s>, dictionary: Dictionary) -> Self {
        Self {
            settings: session.settings,
            rng: Rng::with_seed(session.settings.seed),
            session,
            resources: Resources::default(),
            dictionary,
            feedback: Feedback::default(),
            corpus: Corpus::default(),
            frontier: Frontier::default(),
            mailbox: Mailbox::default(),
            counters: Counters::default(),
            plans: Plans::default(),
            records: BTreeMap::new(),
            live: BTreeMap::new(),
            flows: BTreeSet::new(),
            deferred: Some(Vec::new()),
            making: Vec::new(),
            logins: Vec::new(),
            unknown: None,
            sent: 0,
            limit: 0,
            last_gain: 0,
            last_new_goal: 0,
            revision: 0,
            unshown: BTreeMap::new(),
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.session.catalog
    }

    pub fn record(&mut self, operation: OperationId) -> &mut OperationStats {
        // Traces tell it better, once the operation is asked.
        let share = if self.is_aiming() { 0.0 } else { 1.0 };
        let closeness = || share * self.dictionary.closeness(operation, &self.session.catalog[operation]);
        self.records
            .entry(operation)
            .or_insert_with(|| OperationStats { closeness: closeness(), ..OperationStats::default() })
    }

    pub fn is_open(&self) -> bool {
        self.sent < self.limit && self.session.end.is_none() && self.session.executor.has_time_left()
    }

    /// `None` if it was not sent, or got no reply.
    pub fn send(&mut self, step: Step) -> Option<StepResult> {
        self.send_mutated(step, None)
    }

    /// `lead` is the input that a mutation changed, or empty for any other mutation.
    pub fn send_mutated(&mut self, step: Step, lead: Option<&str>) -> Option<StepResult> {
        let step = if lead.is_some() { self.with_unspent_token(step) } else { step };
        let step = self.permitted(step)?;
        let (named, incidents) =
            (self.resources.named_by(&step, self.catalog()), self.session.incidents.len());
        let (id, answer, other) = self.session.send(vec![step.clone()]).pop()?;
        self.resources.note_shared_words(&answer, other.as_ref());
        // A read may keep a choice in a cookie, or take a message out of it. A fresh start must be sent it too.
        if !answer.header("set-cookie").is_empty() {
            self.session.keep_for_links(id);
        }
        self.sent += 1;
        self.record(step.operation).sent += 1;
        self.record(step.operation).bytes += answer.body.len();
        for incident in incidents..self.session.incidents.len() {
            self.record(self.session.log[self.session.incidents[incident].step].step.operation).harms += 1;
        }

        let is_turned_away = denial(&step, &answer) == Some(Denial::LoginRedirect);
        let status = match answer.meant_status()? {
            _ if is_turned_away => 401,
            200 if step.method == "POST" && form_errors(&answer.headers, &answer.body).is_some() => 422,
            status => status,
        };
        let closeness = self.record(step.operation).closeness;
        let mut outcome = StepResult { id, step, answer, status, named, closeness, ..StepResult::default() };
        self.learn_from_traces(&mut outcome, other.as_ref(), lead);
        let body = outcome.answer.body.clone();
        // The names in a contract are no data.
        let json = Document::from_json(body.as_str())
            .ok()
            .filter(|_| !self.catalog()[outcome.step.operation].is_the_contract);
        self.learn(&mut outcome, json.as_ref().map(Document::root), lead);
        self.note_mail(&outcome);
        if outcome.novelty != Novelty::None {
            self.keep(&outcome, lead);
        }
        if outcome.is_new_near_the_change {
            self.last_gain = self.sent;
        }
        self.make_plans(&outcome);
        Some(outcome)
    }

    /// The resource that a step's path ends in, or lies within.
    pub fn last_in_path(step: &Step, named: &Named) -> Option<ResourceId> {
        let last = step.last_path_input()?;
        named.iter().find(|(at, _)| at.input == last).map(|(_, resource)| *resource)
    }

    /// Whether a step's path takes an id, and that id is of no known resource.
    pub fn has_unknown_id(step: &Step, named: &Named) -> bool {
        step.last_path_input().is_some() && Self::last_in_path(step, named).is_none()
    }

    pub fn keep(&mut self, outcome: &StepResult, lead: Option<&str>) {
        // A read is the same request whatever the data has become.
        let is_the_same = |it: &CorpusEntry| {
            it.step == outcome.step
                && it.is_success == outcome.is_success()
                && it.closeness >= outcome.closeness
                && it.run.path == outcome.run.path
        };
        if self.corpus.entries.iter().any(is_the_same) {
            return;
        }
        let mut entry = CorpusEntry::new(outcome, lead, self.corpus.count(outcome.step.operation));
        if outcome.is_new_near_the_change && outcome.run.ran_a_goal {
            // The trace speaks for it, whatever is known of its operation.
        } else if self.catalog()[outcome.step.operation].is_guess {
            (entry.merit, entry.closeness, entry.run) =
                (entry.merit * merit::UNKNOWN_PATH, 0.0, Run::default());
        } else if self.catalog().is_beside_the_contract(outcome.step.operation) {
            entry.merit *= merit::UNPROVEN;
        }
        self.corpus.entries.push(entry);
        self.session.keep_for_links(outcome.id);
    }

    fn learn(&mut self, outcome: &mut StepResult, json: Option<Node<'_>>, lead: Option<&str>) {
        let (operation, is_success) = (outcome.step.operation, outcome.is_success());
        // Where every path gets a page, another input only gets another page.
        let may_confirm = lead.is_none() || self.unknown.is_none_or(|(status, _)| status >= 300);
        if self.catalog()[operation].is_guess && may_confirm && self.shows_the_operation(outcome) {
            self.session.catalog.confirm(operation);
        }
        if is_success || lead.is_none() {
            self.resources.note_access(&outcome.step, &outcome.named, outcome.status);
        }
        let subject = Self::last_in_path(&outcome.step, &outcome.named).map(|it| &self.resources[it]);
        let (stage, is_known) =
            (subject.and_then(|it| it.stage.clone()), !self.catalog()[operation].is_guess);
        let previous =
            subject.and_then(|it| it.history.last()).map(|it| self.session.log[*it].step.operation);
        let state = [hash(&stage), hash(previous.filter(|_| !self.catalog()[operation].is_read))];
        let of_reply =
            self.feedback.judge(&outcome.step, &outcome.answer, json, &state, lead.unwrap_or_default());
        outcome.novelty = outcome.novelty.max(of_reply);
        if !is_known {
            // All paths that a service lacks are one.
            outcome.novelty =
                if outcome.novelty == Novelty::ToTheService { outcome.novelty } else { Novelty::None };
            return self.follow_allowed_methods(outcome);
        }

        if let Some(stage) = &stage {
            self.note_move(outcome, stage);
        }
        let is_on_nothing = is_success && self.writes_to_nothing(outcome);
        let record = self.record(operation);
        record.successes_on_nothing += usize::from(is_on_nothing);
        record.ran_the_change_on_nothing |= is_on_nothing && outcome.run.ran_a_goal;
        let count =
            |(passed, refused): &mut (usize, usize)| *(if is_success { passed } else { refused }) += 1;
        record.successes += usize::from(is_success);
        if is_success || matches!(outcome.status, 401 | 403) {
            count(record.callers.entry(outcome.step.caller).or_default());
        }
        if lead.is_none() {
            if let Some(stage) = stage {
                count(record.stages.entry(stage).or_default());
            }
            if !is_success {
                let status =
                    if let Ending::Errors(sent) = outcome.answer.ending { sent } else { outcome.status };
                record.refusal = Some(format!("{status} {}", plain_start(&outcome.answer.body)));
            } else if record.working.len() < MOST_WORKING
                && outcome.step.inputs.iter().all(|it| it.location != Location::Url)
            {
                record.working.push(outcome.step.clone());
            }
        }
        if is_success {
            self.learn_from_success(outcome, json, lead);
        }
        let is_unread = lead.is_none() && self.record(operation).sent <= REPLIES_READ_FOR_LINKS;
        if is_unread || outcome.novelty != Novelty::None || !self.catalog()[operation].is_read {
            self.follow_links(outcome, json);
        }
        self.follow_allowed_methods(outcome);
    }

    fn writes_to_nothing(&self, outcome: &StepResult) -> bool {
        let operation = &self.catalog()[outcome.step.operation];
        !operation.is_read && !operation.may_create() && Self::has_unknown_id(&outcome.step, &outcome.named)
    }

    /// Takes in whether a resource could go from its stage to the one that a step named.
    fn note_move(&mut self, outcome: &StepResult, stage: &str) -> Option<()> {
        let (pointer, _) = self.stages_in(&outcome.step, stage)?;
        let chosen = outcome.step.slots().into_iter().find(|it| it.pointer == pointer)?.value.to_json();
        if outcome.is_success() || matches!(outcome.status, 400 | 409 | 422) {
            self.counters.add((outcome.step.operation, stage, chosen.as_str(), outcome.is_success()));
        }
        let subject = Self::last_in_path(&outcome.step, &outcome.named).filter(|_| outcome.is_success())?;
        self.resources.all[subject].stage = Some(chosen.to_text().into_owned());
        Some(())
    }

    fn shows_the_operation(&self, outcome: &StepResult) -> bool {
        let is_as_unknown = |(status, print): (u16, u64)| {
            status == outcome.status && (outcome.status >= 300 || print == fingerprint(&outcome.answer, ""))
        };
        // A service may fail at a method that it does not have, or miss a form's token before it looks at the path.
        let is_a_long_shot =
            self.catalog()[outcome.step.operation].origins.first() >= Some(&Origin::Convention);
        let is_vague = is_a_long_shot
            && matches!(outcome.status, 300..400 | 403 | 500..)
            && outcome.step.method != "GET";
        let is_only_asked_about = matches!(outcome.step.method.as_str(), "OPTIONS" | "HEAD");
        !(matches!(outcome.status, 404 | 405 | 501)
            || self.unknown.is_some_and(is_as_unknown)
            || is_vague
            || is_only_asked_about)
    }

    fn learn_from_success(&mut self, outcome: &mut StepResult, json: Option<Node<'_>>, lead: Option<&str>) {
        let (StepResult { id, step, answer, .. }, catalog) = (&*outcome, &self.session.catalog);
        let (is_read, known) = (catalog[step.operation].is_read, self.resources.all.len());
        self.resources.has_written |= !is_read;
        if !is_read {
            self.resources.note_sent(step);
        }
        let mut in_path = Vec::from_iter(
            outcome
                .named
                .iter()
                .filter(|(at, _)| step.inputs[at.input].location == Location::Path)
                .map(|(_, it)| *it),
        );
        if lead.is_none() || catalog[step.operation].may_create() {
            in_path = self.resources.note_path(step, catalog);
        }
        let cookies = self.cookies_after(step, *id, answer);
        let shown =
            Shown { catalog, step, id: *id, headers: &answer.headers, in_path: &in_path, cookies: &cookies };
        let extracted = self.resources.extract(&shown, json);
        if extracted.news > 0 {
            self.session.keep_for_links(*id);
        }

        (outcome.subject, outcome.listed) = (extracted.subject, extracted.listed.len());
        if is_read {
            self.claim_unshown(known);
            let is_first = self.record(outcome.step.operation).successes == 1;
            if let Some(body) = json.filter(|_| {
                lead.is_none() && outcome.step.method == "GET" && (is_first || extracted.news > 0)
            }) {
                conventions::add(
                    &mut self.session.catalog,
                    outcome.step.operation,
                    body,
                    !extracted.listed.is_empty(),
                    &|name, text| self.resources.is_steady(name, text),
                );
            }
        } else {
            self.note_write(outcome, &extracted, known);
        }
        self.note_fields(outcome.step.operation, &extracted.facts);
        outcome.facts = extracted.facts;
    }

    /// The resources from `known` on are new.
    fn note_write(&mut self, outcome: &StepResult, extracted: &Extracted, known: usize) {
        let operation = &self.session.catalog[outcome.step.operation];
        let made = extracted
            .subject
            .filter(|it| operation.may_create() && (*it >= known || self.resources[*it].is_gone));
        if let Some(made) = made.map(|it| &mut self.resources.all[it]) {
            (made.is_own, made.is_gone) = (true, false);
            made.related.extend(outcome.named.iter().map(|(_, it)| *it));
        } else if operation.may_create() {
            let uniques = outcome
                .step
                .slots()
                .into_iter()
                .filter(|it| matches!(it.value, Value::Unique(_)) && it.location == Location::Body);
            self.unshown.extend(uniques.map(|it| (it.value.to_text(), outcome.id)));
        }
        for resource in BTreeSet::from_iter(outcome.resources()) {
            self.resources.all[resource].history.push(outcome.id);
        }

        if operation.is_delete() {
            let is_a_member = operation.own_parameter().is_some() || operation.is_action;
            let own = Self::last_in_path(&outcome.step, &outcome.named).filter(|_| is_a_member);
            // A list that is deleted names all that it held.
            own.iter().chain(&extracted.listed).for_each(|deleted| self.resources.delete(*deleted));
        }
    }

    /// A new resource that shows a text which a write of its kind was given was made by that write.
    fn claim_unshown(&mut self, known: usize) {
        for resource in &mut self.resources.all[known..] {
            let maker = resource.facts.iter().find_map(|it| self.unshown.get(&*it.value.to_text()));
            let kind_of = |id: &&StepId| {
                self.session.catalog[self.session.log[**id].step.operation].kind == resource.kind
            };
            if let Some(maker) = maker.filter(kind_of) {
                (resource.is_own, resource.history) = (true, vec![*maker]);
            }
        }
    }

    fn note_fields(&mut self, operation: OperationId, facts: &[Fact]) {
        let is_own = |it: &&Fact| !self.feedback.made_up.contains(&it.name) && !it.name.is_empty();
        let fields = &mut self.records.entry(operation).or_default().fields;
        for fact in facts.iter().filter(is_own) {
            // A table's reply may name its columns in a list.
            let is_a_column = has_word(&fact.name, &["column"]) && fact.extraction.ends_with(']');
            let column = is_a_column.then(|| Fact {
                name: fact.value.to_text().into_owned(),
                value: crate::document::Json::of(&1),
                ..fact.clone()
            });
            let fact = column.as_ref().unwrap_or(fact);
            if fields.len() < MOST_FIELDS || fields.contains_key(&fact.name) {
                let known = fields.entry(fact.name.clone()).or_default();
                let is_empty = matches!(fact.value.as_str(), "null" | "false" | "0" | "\"\"");
                if (known.len() < VALUES_OF_A_FIELD || is_empty)
                    && !(fact.is_steady && known.iter().any(|it| it.value == fact.value))
                {
                    known.push(fact.clone());
                }
            }
        }
    }

    /// By the weight that stands beside it.
    pub fn choose<T: Copy>(&mut self, weighted: &[(T, f64)]) -> Option<T> {
        let mut left = self.rng.f64() * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
        let is_hit = |(_, weight): &&(T, f64)| {
            left -= weight;
            left < 0.0
        };
        weighted.iter().find(is_hit).map(|(item, _)| *item)
    }
}

/// On one line, and without tags.
fn plain_start(body: &str) -> String {
    shortened(&Vec::from_iter(text_of_page(body).split_whitespace().take(40)).join(" "), 120).into_owned()
}
