//! Sends one request after another, and starts again after doing harm.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use std::rc::Rc;

use super::catalog::{Catalog, Target};
use super::compose::{Request, Wish};
use super::hints::Hints;
use super::lore::{Lore, Restraint};
use super::probes::Origin;
use super::step::{Given, Session, Step};
use super::world::{Fact, World};
use super::{Answer, NOBODY, Settings, Writes};
use crate::explore::harmless::harmless_json;
use crate::explore::session::{self, IncidentKind, Persistence, is_named_destructive};
use crate::limits::MIB;
use crate::observation::access::Denial;
use crate::plan::step::{self, Caller, OperationId};
use crate::plan::value::{Link, StepId, Value};

/// Replies are kept until a session ends, so an operation with large ones is asked less.
const MOST_BYTES_OF_AN_OPERATION: usize = 32 * MIB;
/// How many other values of an enum are tried at once, where a resource's stage refused one.
const MOST_MOVES: usize = 3;
/// Episodes in a row that send nothing, before it is taken that none will.
const IDLE_EPISODES: usize = 50;

/// What became of a request.
pub(super) struct Outcome {
    pub request: Request,
    pub status: u16,
    /// The resource that the reply was about, and those that it was the first to show after a write.
    pub subject: Option<usize>,
    pub made: Vec<usize>,
    /// The values outside the reply's lists.
    pub outer: Vec<Fact>,
    /// Of the reply's longest list.
    pub length: usize,
    /// The slots that a refusal names.
    pub mentioned: Vec<usize>,
    /// The operation had given no such reply before.
    pub is_novel: bool,
    /// It was refused at its resource's stage with one value of an enum, and others are yet to be tried there.
    has_other_moves: bool,
}

impl Outcome {
    pub fn got_through(&self) -> bool {
        self.status < 400
    }

    /// It was refused for the state of things, it seems, and not for what it said.
    pub fn is_blocked(&self) -> bool {
        matches!(self.status, 409 | 423) || (matches!(self.status, 400 | 422) && !self.request.is_probe)
    }
}

pub(super) struct Walker<'w, 's, 'd> {
    pub catalog: &'w Catalog<'d>,
    pub hints: &'w Hints,
    pub settings: &'s Settings,
    session: &'w mut session::Session<'s>,
    /// By target.
    pub operations: Vec<Option<OperationId>>,
    pub rng: Rng,
    pub serial: usize,
    /// How many requests were sent, and at how many the present phase ends.
    pub sent: usize,
    pub limit: usize,
    pub may_write: bool,
    pub lore: Vec<Lore>,
    /// The kinds that are being made, one for the other.
    pub making: Vec<String>,
    /// The kinds of which only those that the walk made are written, since a write to another locked a user out.
    pub spared: BTreeSet<String>,
    pub persistence: Persistence,
    pub sent_steps: Session,
    /// The id of each of those in the log.
    ids: Vec<StepId>,
    pub world: World,
    pub link_indexes: BTreeMap<(usize, String), usize>,
    /// By target, from its last success.
    pub outer_facts: BTreeMap<usize, Vec<Fact>>,
    /// By target: the length of its longest list, and the resource in the path of that.
    pub fullest: BTreeMap<usize, (usize, usize)>,
    /// Each target with a resource on which it was refused.
    pub refusals: BTreeSet<(usize, usize)>,
}

impl<'w, 's, 'd> Walker<'w, 's, 'd> {
    pub fn new(catalog: &'w Catalog<'d>, hints: &'w Hints, session: &'w mut session::Session<'s>) -> Self {
        Self {
            catalog,
            hints,
            settings: session.settings,
            operations: catalog.targets.iter().map(|target| super::operation_of(target, session)).collect(),
            rng: Rng::with_seed(session.settings.seed),
            session,
            serial: 0,
            sent: 0,
            limit: 0,
            may_write: false,
            lore: catalog.targets.iter().map(|_| Lore::default()).collect(),
            making: Vec::new(),
            spared: BTreeSet::new(),
            persistence: Persistence::Unknown,
            sent_steps: Session::default(),
            ids: Vec::new(),
            world: World::default(),
            link_indexes: BTreeMap::new(),
            outer_facts: BTreeMap::new(),
            fullest: BTreeMap::new(),
            refusals: BTreeSet::new(),
        }
    }

    pub fn checkpoint(&mut self) {
        self.persistence = self.session.checkpoint(!self.catalog.open(Target::may_change_data).is_empty());
    }

    /// The callers but nobody.
    pub fn people(&self) -> Range<usize> {
        let callers = &self.settings.callers;
        0..callers.iter().take_while(|name| name.as_deref() != Some(NOBODY)).count().max(1)
    }

    /// `false` once the phase is over.
    pub fn begin_episode(&mut self) -> bool {
        self.is_open()
    }

    /// Begins one episode after another, until the phase is over or they have stopped sending anything.
    pub fn keep_at(&mut self, mut episode: impl FnMut(&mut Self)) {
        let mut idle = 0;
        while idle < IDLE_EPISODES && self.begin_episode() {
            let before = self.sent;
            episode(self);
            idle = if self.sent == before { idle + 1 } else { 0 };
        }
    }

    pub fn is_open(&self) -> bool {
        self.sent < self.limit && self.session.end.is_none() && self.session.executor.has_time_left()
    }

    /// `None` if nothing was sent, or no reply came.
    pub fn ask(&mut self, target: usize, wish: &Wish) -> Option<Outcome> {
        let is_held_back = match self.lore[target].restraint {
            Restraint::None => false,
            Restraint::Gentle => !wish.probes.is_empty(),
            Restraint::Banned => true,
        };
        if is_held_back || !self.is_open() {
            return None;
        }
        let mut outcome = self.compose(target, wish).and_then(|request| self.send(request))?;
        for _ in 0..MOST_MOVES {
            if !outcome.has_other_moves || !wish.probes.is_empty() {
                break;
            }
            let (caller, circle) =
                (Some(outcome.request.step.caller), outcome.request.named.into_values().collect());
            let again = Wish { caller, circle, ..wish.clone() };
            outcome = self.compose(target, &again).and_then(|request| self.send(request))?;
        }
        Some(outcome)
    }

    pub fn send(&mut self, mut request: Request) -> Option<Outcome> {
        if self.session.writes == Writes::Nothing && !self.catalog.targets[request.step.target].is_read {
            return None;
        }
        if self.session.writes == Writes::OwnData && self.changes_foreign_data(&request) {
            self.lore[request.step.target].was_held_back = true;
            return None;
        }
        let slots = &self.catalog.targets[request.step.target].slots;
        for (at, given) in &mut request.step.inputs {
            if let Given::Literal(value) = given
                && !slots[*at].choices.contains(value)
            {
                *value = harmless_json(slots[*at].name, value);
            }
        }
        request.step.resources = request.named.values().copied().collect();
        let answer = self.exchange(request.step.clone())?;
        let (index, Step { target, caller, .. }) = (self.sent_steps.steps.len() - 1, request.step.clone());
        // A redirect to the login page is no success.
        let is_turned_away =
            session::denial(&self.session.log[self.ids[index]].step, &answer) == Some(Denial::LoginRedirect);
        let status = if is_turned_away { 401 } else { answer.ending.status()? };
        *self.lore[target].statuses.entry((caller, status)).or_default() += 1;
        self.lore[target].bytes += answer.body.len();
        if self.lore[target].bytes > MOST_BYTES_OF_AN_OPERATION {
            self.lore[target].restraint = Restraint::Banned;
        }

        let (made, outer, mentioned) = Default::default();
        let mut outcome = Outcome {
            request,
            status,
            subject: None,
            made,
            outer,
            length: 0,
            mentioned,
            is_novel: false,
            has_other_moves: false,
        };
        let refusal =
            if outcome.got_through() { String::new() } else { answer.body.chars().take(2000).collect() };
        let gist = refusal
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| super::is_steady(word) && word.len() > 4);
        let gist = gist.filter(|word| word.chars().all(char::is_alphabetic)).take(6).collect();
        outcome.is_novel = self.lore[target].kinds_of_reply.insert((status, gist));
        let before = self.stage(&outcome.request);
        if let Some(before) = before.clone().filter(|_| outcome.got_through() || outcome.is_blocked()) {
            outcome.has_other_moves = self.learn_about_stage(before, &outcome);
        }
        if outcome.got_through() {
            let known = (self.world.resources.len(), self.world.values.len());
            self.learn_from_success(index, &answer, &mut outcome);
            if known != (self.world.resources.len(), self.world.values.len()) {
                self.session.keep_for_links(self.ids[index]);
            }
            let is_new =
                |subject: &usize| self.catalog.targets[target].may_create() && outcome.made.contains(subject);
            self.world.created.extend(outcome.subject.filter(is_new));
            let after = self
                .stage(&outcome.request)
                .filter(|after| Some(after) != before.as_ref() && !self.catalog.targets[target].is_read);
            self.lore[target].leads_to.extend(after);
        } else {
            self.lore[target].is_choosy |= outcome.is_blocked() && !outcome.request.named.is_empty();
            self.learn_from_refusal(&refusal, &mut outcome);
        }
        Some(outcome)
    }

    fn changes_foreign_data(&self, request: &Request) -> bool {
        let target = &self.catalog.targets[request.step.target];
        let is_plain_post = target.operation.method == "POST" && !is_named_destructive(target.operation.path);
        let Some(slot) = target.last_in_path().filter(|_| !target.is_read) else {
            let has_shown_data = !self.world.resources.is_empty() || target.operation.method != "POST";
            return !target.is_read && !is_plain_post && has_shown_data;
        };
        match (request.named.get(&slot), request.step.inputs.get(&slot)) {
            _ if is_plain_post && target.may_create() => false,
            (Some(resource), _) => !self.world.created.contains(resource),
            // A made-up number may be the id of anything.
            (None, Some(Given::Literal(id))) => {
                request.origins.get(&slot) != Some(&Origin::Fresh)
                    || !id.to_text().starts_with(char::is_alphabetic)
                    || !target.slots[slot].choices.is_empty()
            }
            (None, _) => true,
        }
    }

    /// The status of a plain read, which is no part of the plan.
    pub fn peek(&mut self, target: usize) -> Option<u16> {
        let step = self.compose(target, &Wish::default())?.step;
        let request = self.session.request(&self.linked(&step)?, None);
        self.session.peek(self.session.lead(), request).ending.status()
    }

    fn linked(&self, step: &Step) -> Option<step::Step> {
        let route = self.sent_steps.route(step, self.catalog, &self.settings.callers);
        let link = |name: &str| {
            let link = step
                .links()
                .map(|at| &self.sent_steps.links[at])
                .find(|it| name.strip_prefix("vars.") == Some(&it.variable))?;
            let name = link.variable.rsplit_once('_').unwrap_or_default().0.to_owned();
            Some(Value::Link(Rc::new(Link {
                step: self.ids[link.step],
                extraction: link.extraction.clone(),
                name,
                value: link.value.clone(),
            })))
        };
        let mut linked =
            step::Step::from_route(&route, self.catalog.targets[step.target].operation.path, &link);
        linked.for_each_leaf_mut(|_, _, leaf| {
            if let Some(unique) =
                matches!(leaf, Value::Literal(_)).then(|| super::fresh::as_unique(&leaf.to_text())).flatten()
            {
                *leaf = Value::Unique(unique);
            }
        });
        Some(step::Step { operation: self.operations[step.target]?, caller: Caller(step.caller), ..linked })
    }

    fn exchange(&mut self, step: Step) -> Option<Answer> {
        if !self.is_open() || self.lore[step.target].restraint == Restraint::Banned {
            return None;
        }
        let incidents = self.session.incidents.len();
        let (id, answer) = self.session.send(vec![self.linked(&step)?]).pop()?;
        self.sent_steps.steps.push(step);
        self.ids.push(id);
        self.sent += 1;

        for (culprit, kind) in
            Vec::from_iter(self.session.incidents[incidents..].iter().map(|it| (it.step, it.kind)))
        {
            let Ok(culprit) = self.ids.binary_search(&culprit) else { continue };
            let kind_in_path = self.catalog.targets[self.sent_steps.steps[culprit].target].kind_in_path();
            if !(matches!(kind, IncidentKind::LockedOut(_))
                && kind_in_path.is_some_and(|kind| self.spared.insert(kind.to_owned())))
            {
                self.restrain(culprit);
            }
        }
        Some(answer)
    }

    pub fn new_serial(&mut self) -> usize {
        self.session.log.new_serial()
    }

    /// An index, by the weight that stands beside it.
    pub fn choose(&mut self, weighted: &[(usize, f64)]) -> Option<usize> {
        let mut left = self.rng.f64() * weighted.iter().map(|(_, weight)| weight).sum::<f64>();
        let is_hit = |(_, weight): &&(usize, f64)| {
            left -= weight;
            left < 0.0
        };
        weighted.iter().find(is_hit).map(|(index, _)| *index)
    }

    /// Whether an operation gets only resources of this kind that the walk made.
    pub fn spares(&self, target: usize, kind: &str) -> bool {
        self.lore[target].restraint == Restraint::Gentle
            || (self.session.writes == Writes::OwnData && self.catalog.targets[target].may_change_data())
            || (!self.catalog.targets[target].is_read && self.spared.contains(kind))
    }

    /// Holds back the operation of a step that did harm. Without inputs, it has no gentler form.
    fn restrain(&mut self, step: usize) {
        let Step { target, inputs, .. } = &self.sent_steps.steps[step];
        let restraint = &mut self.lore[*target].restraint;
        *restraint = if *restraint == Restraint::None && !inputs.is_empty() {
            Restraint::Gentle
        } else {
            Restraint::Banned
        };
    }
}
