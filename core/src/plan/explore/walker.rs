//! Sends one request after another, and starts again after doing harm.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::catalog::Catalog;
use super::compose::{Request, Wish};
use super::harmless::harmless_json;
use super::hints::Hints;
use super::lore::{Lore, Restraint};
use super::persistence::is_named_destructive;
use super::probes::Origin;
use super::step::{Given, Session, Step};
use super::world::{Fact, World};
use super::{Answer, Harm, Mishap, NOBODY, Service, Settings, Values, Walk, Writes};
use crate::limits::MIB;
use crate::observation::access::Denial;

/// Each costs a start of each side, and of base once more.
const MOST_SESSIONS: usize = 12;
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

pub(super) struct Walker<'w, 'd> {
    pub catalog: &'w Catalog<'d>,
    pub hints: &'w Hints,
    pub settings: &'w Settings,
    service: &'w mut dyn Service,
    pub rng: Rng,
    pub serial: usize,
    pub episode: usize,
    /// How many requests were sent, and at how many the present phase ends.
    pub sent: usize,
    pub limit: usize,
    pub may_write: bool,
    pub lore: Vec<Lore>,
    /// The kinds that are being made, one for the other.
    pub making: Vec<String>,
    /// The kinds of which only those that the walk made are written, since a write to another locked a user out.
    pub spared: BTreeSet<String>,
    mishaps: Vec<Mishap>,
    ended: Vec<Session>,
    /// For each user, a read that needs it to be logged in.
    pub canaries: BTreeMap<usize, Step>,

    // All below is about the present start.
    pub session: Session,
    pub world: World,
    pub link_indexes: BTreeMap<(usize, String), usize>,
    /// By target, from its last success.
    pub outer_facts: BTreeMap<usize, Vec<Fact>>,
    /// By target: the length of its longest list, and the resource in the path of that.
    pub fullest: BTreeMap<usize, (usize, usize)>,
    /// Each target with a resource on which it was refused.
    pub refusals: BTreeSet<(usize, usize)>,
    /// For each user, the writes that got through since it last did.
    pub unproven_writes: BTreeMap<usize, Vec<usize>>,
    is_broken: bool,
    fault: Option<String>,
}

impl<'w, 'd> Walker<'w, 'd> {
    pub fn new(
        catalog: &'w Catalog<'d>,
        hints: &'w Hints,
        settings: &'w Settings,
        service: &'w mut dyn Service,
    ) -> Self {
        Self {
            catalog,
            hints,
            settings,
            service,
            rng: Rng::with_seed(settings.seed),
            serial: 0,
            episode: 0,
            sent: 0,
            limit: 0,
            may_write: false,
            lore: catalog.targets.iter().map(|_| Lore::default()).collect(),
            making: Vec::new(),
            spared: BTreeSet::new(),
            mishaps: Vec::new(),
            ended: Vec::new(),
            canaries: BTreeMap::new(),
            session: Session::default(),
            world: World::default(),
            link_indexes: BTreeMap::new(),
            outer_facts: BTreeMap::new(),
            fullest: BTreeMap::new(),
            refusals: BTreeSet::new(),
            unproven_writes: BTreeMap::new(),
            is_broken: false,
            fault: None,
        }
    }

    pub fn finish(mut self) -> Result<Walk, String> {
        self.ended.push(self.session);
        let is_cut_short = self.ended.len() >= MOST_SESSIONS && self.is_broken;
        let walk = Walk { sessions: self.ended, lore: self.lore, mishaps: self.mishaps, is_cut_short };
        self.fault.map_or(Ok(walk), Err)
    }

    /// The callers but nobody.
    pub fn people(&self) -> Range<usize> {
        let callers = &self.settings.callers;
        0..callers.iter().take_while(|name| name.as_deref() != Some(NOBODY)).count().max(1)
    }

    /// Begins a series of steps, after a fresh start if one is due. `false` once the phase is over.
    pub fn begin_episode(&mut self) -> bool {
        while self.is_broken
            && self.sent < self.limit
            && self.fault.is_none()
            && self.ended.len() + 1 < MOST_SESSIONS
        {
            let next = Session { omits_base_path: self.session.omits_base_path, ..Session::default() };
            self.ended.push(std::mem::replace(&mut self.session, next));
            (
                self.world,
                self.link_indexes,
                self.outer_facts,
                self.fullest,
                self.refusals,
                self.unproven_writes,
            ) = Default::default();
            self.fault = self.service.restart().err();
            self.is_broken = self.fault.is_some();
            self.look_around();
        }
        self.episode += 1;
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
        self.sent < self.limit && !self.is_broken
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
        if self.settings.writes == Writes::OwnData && self.changes_foreign_data(&request) {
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
        let related = request.named.values().flat_map(|named| &self.world.resources[*named].related);
        request.step.kin = related.copied().collect();
        let answer = self.exchange(request.step.clone())?;
        let (index, Step { target, caller, .. }) = (self.session.steps.len() - 1, request.step.clone());
        let (operation, location) = (self.catalog.targets[target].operation, answer.headers.get("location"));
        let denial = Denial::of(
            &operation.method,
            operation.path,
            answer.status?,
            location.map_or("", String::as_str),
        );
        // A redirect to the login page is no success.
        let status = if denial == Some(Denial::LoginRedirect) { 401 } else { answer.status? };
        if let Some(denial) = denial {
            *self.lore[target].denials.entry((caller, denial)).or_default() += 1;
        }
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
            self.learn_from_success(index, &answer, &mut outcome);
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
            self.check_access(index, status);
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
        let route = self.session.route(&step, self.catalog, &self.settings.callers);
        let values = Values::new();
        (!self.settings.forbids(&route, &values)).then(|| self.service.peek(&route))?
    }

    /// Sends a step and adds it to the session.
    fn exchange(&mut self, step: Step) -> Option<Answer> {
        let route = self.session.route(&step, self.catalog, &self.settings.callers);
        let links = step.links().map(|link| &self.session.links[link]);
        let values = links.map(|link| (link.variable.clone(), link.value.clone())).collect();
        if !self.is_open()
            || self.lore[step.target].restraint == Restraint::Banned
            || self.settings.forbids(&route, &values)
        {
            return None;
        }
        let answer = self.service.send(&route, &values);
        self.session.steps.push(Step { status: answer.status, episode: self.episode, ..step });
        self.sent += 1;

        if answer.is_lost {
            let is_down = !self.service.is_up();
            self.restrain(self.session.steps.len() - 1);
            if is_down {
                self.give_up(self.session.steps.len() - 1, Harm::Crash);
            }
        }
        Some(answer)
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

    /// It takes more than being nobody.
    pub fn is_guarded(&self, target: usize) -> bool {
        let alternatives = &self.catalog.targets[target].operation.security.alternatives;
        self.lore[target].rebuffs(self.people().end) > 0
            || (!alternatives.is_empty() && alternatives.iter().all(|it| !it.is_empty()))
    }

    /// Asks what a refused user could always ask, to tell whether a write has locked it out.
    fn check_access(&mut self, index: usize, status: u16) {
        let Step { caller, target, .. } = self.session.steps[index];
        let is_new =
            self.lore[target].lets_through(caller) && self.session.steps[index].links().next().is_none();
        if !(matches!(status, 401 | 429) || (status == 403 && is_new)) {
            return;
        }
        let Some(writes) = self.unproven_writes.remove(&caller).or((status == 429).then(Vec::new)) else {
            return;
        };
        let Some(answer) = self.canaries.get(&caller).cloned().and_then(|canary| self.exchange(canary))
        else {
            return;
        };
        let steps = &self.session.steps;
        let is_about_access = |at: &&usize| {
            let words =
                ["account", "user", "me", "password", "logout", "session", "token", "role", "auth", "key"];
            crate::plan::nouns::has_word(self.catalog.targets[steps[**at].target].operation.path, &words)
        };
        match (answer.status, writes.iter().rfind(is_about_access).or(writes.last())) {
            (Some(429), _) => self.is_broken = true,
            (Some(401 | 403), Some(culprit)) => {
                let kind = self.catalog.targets[steps[*culprit].target].kind_in_path();
                if !kind.is_some_and(|kind| self.spared.insert(kind.to_owned())) {
                    self.restrain(*culprit);
                }
                self.give_up(*culprit, Harm::LockedOut(caller));
            }
            _ => {}
        }
    }

    /// Whether an operation gets only resources of this kind that the walk made.
    pub fn spares(&self, target: usize, kind: &str) -> bool {
        self.lore[target].restraint == Restraint::Gentle
            || (self.settings.writes == Writes::OwnData && self.catalog.targets[target].may_change_data())
            || (!self.catalog.targets[target].is_read && self.spared.contains(kind))
    }

    /// Holds back the operation of a step that did harm. Without inputs, it has no gentler form.
    fn restrain(&mut self, step: usize) {
        let Step { target, inputs, .. } = &self.session.steps[step];
        let restraint = &mut self.lore[*target].restraint;
        *restraint = if *restraint == Restraint::None && !inputs.is_empty() {
            Restraint::Gentle
        } else {
            Restraint::Banned
        };
    }

    fn give_up(&mut self, step: usize, harm: Harm) {
        self.mishaps.push(Mishap { session: self.ended.len(), step, harm });
        self.is_broken = true;
    }
}
