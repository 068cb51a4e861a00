//! The live instances of both sides, kept in step: each gets every step, and what they answer is compared at once.
//!
//! `recovery` deals with whatever interrupts that, and `access` with users who lose their login. `persistence` tells
//! whether a fresh start undoes a write.

mod access;
mod persistence;
mod recovery;
mod redrawn;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub(crate) use access::denial;
pub(crate) use persistence::{Persistence, UniqueWrite};
pub(crate) use recovery::{Incident, IncidentKind};

use super::aliases::Aliases;
use super::coverage::Coverage;
use super::executor::{Answer, Binding, Ending, Executor, Request, Values};
use super::log::{Log, Script};
use super::noise::Variation;
use super::settings::{Settings, Writes};
use super::signature::Signature;
use super::triage::{Criteria, Sightings, Triage, may_be_drawn};
use super::tuning::SUSPECTS_OF_ONE_CAUSE;
use crate::catalog::Catalog;
use crate::evidence::{Evidence, Finding, Gap, GapKind, Outcome, Part};
use crate::observation::snapshot::Snapshot;
use crate::plan::Route;
use crate::plan::step::{OperationId, Step};
use crate::plan::value::{Link, StepId};
use crate::sides::{Side, Sides};
use access::Access;
use persistence::OwnWrites;
use redrawn::RedrawnIds;

const SHARED_DATA: &str = "head showed what only base had been sent, so the sides share their data. Give the service a \
    `reset` or a database of its own, or set `explore: {writes: false}`";

/// The answers to a batch, by step.
type Answers = Sides<BTreeMap<StepId, Answer>>;

pub(crate) struct Session<'s> {
    pub executor: &'s mut dyn Executor,
    pub settings: &'s Settings,
    pub catalog: Catalog,
    pub log: Log,
    pub writes: Writes,
    pub persistence: Persistence,
    pub incidents: Vec<Incident>,
    /// Why nothing more is sent.
    pub end: Option<End>,
    /// Reads come first, so that what they show needs no other step.
    pub may_write_yet: bool,
    /// The steps that may destroy a session have begun, so a user who is turned away stays out.
    pub ending_since: Option<StepId>,
    /// `None` unless the live instances are marked.
    pub(super) coverage: Option<Coverage<'s>>,
    pub(super) triage: Triage,
    /// For each suspect that a read showed: whether it did so again at once.
    pub(super) recurs: BTreeMap<Signature, bool>,
    /// The suspects that no noise seems to explain.
    firm: BTreeSet<Signature>,
    pub(super) access: Access,
    criteria: Criteria<'s>,
    aliases: Aliases,
    /// What each side answered to each write, to pair their ids again after a fresh start.
    written: BTreeMap<StepId, Sides<Answer>>,
    redrawn: RedrawnIds,
    /// The sides that get each step.
    live: Sides<bool>,
    /// `None` once a start has been tested for them, or none has to be.
    own_writes: Option<OwnWrites>,
    /// For a service in which no read shows one.
    pub(super) unique_write: Option<UniqueWrite>,
    has_had_checkpoint: bool,
    /// Where the sides take turns: what base answered, for each of its starts and for each step.
    recorded: Vec<(Vec<StepId>, Snapshot<'static>)>,
    of_base: BTreeMap<StepId, Answer>,
    /// The last step that each side answered, which a fresh start may have been sent out of its turn.
    last_answered: Sides<Option<StepId>>,
    recoveries: usize,
    waited: Duration,
    throttled_in_a_row: usize,
    /// The operations that answer 429 however long they are left alone.
    always_throttled: BTreeSet<OperationId>,
}

pub(crate) enum End {
    /// Head has gone down often enough for a cause.
    HeadFailed,
    Lost(Gap),
}

impl<'s> Session<'s> {
    /// It goes on with the instances that are running.
    pub fn new(
        executor: &'s mut dyn Executor,
        settings: &'s Settings,
        catalog: Catalog,
        criteria: Criteria<'s>,
    ) -> Self {
        let live = Sides::new(true, !executor.takes_turns());
        let due = Sides::BOTH.map(|side| live[side] && !executor.is_running(side));
        let end = if due.any(|it| *it) { executor.start(due).err().map(End::Lost) } else { None };
        Self {
            executor,
            settings,
            catalog,
            log: Log::default(),
            writes: settings.writes,
            persistence: Persistence::Unknown,
            incidents: Vec::new(),
            end,
            may_write_yet: false,
            ending_since: None,
            coverage: None,
            triage: Triage::default(),
            recurs: BTreeMap::new(),
            firm: BTreeSet::new(),
            access: Access::default(),
            criteria,
            aliases: Aliases::default(),
            written: BTreeMap::new(),
            redrawn: RedrawnIds::default(),
            live,
            own_writes: Some(OwnWrites::default()),
            unique_write: None,
            has_had_checkpoint: false,
            recorded: Vec::new(),
            of_base: BTreeMap::new(),
            last_answered: Sides::default(),
            recoveries: 0,
            waited: Duration::ZERO,
            throttled_in_a_row: 0,
            always_throttled: BTreeSet::new(),
        }
    }

    pub(super) fn trace(&mut self, coverage: Coverage<'s>) {
        self.coverage = Some(coverage);
        self.note_starts();
    }

    fn note_starts(&mut self) {
        for side in Sides::BOTH {
            if let Some((coverage, trace)) = self.coverage.as_mut().zip(self.executor.take_start_trace(side))
            {
                coverage.note_start(side, trace);
            }
        }
    }

    /// The side whose answers exploring learns from.
    pub fn lead(&self) -> Side {
        if self.live.base { Side::Base } else { Side::Head }
    }

    pub fn is_in_step(&self) -> bool {
        self.live.all(|it| *it) && self.end.is_none()
    }

    /// The steps get ids from the log's next one on, so they may link to each other. Returns the lead's answers,
    /// each with the other side's if that got the step too.
    pub fn send(&mut self, steps: Vec<Step>) -> Vec<(StepId, Answer, Option<Answer>)> {
        let (ids, mut answers) = self.exchange(steps);
        if self.live.all(|it| *it) {
            let (differing, outcomes) = self.compare(&ids, &answers);
            let both = |id: &StepId| Some((*id, answers.as_ref().map(|own| own.get(id).cloned()).both()?));
            self.written.extend(ids.iter().filter(|id| self.log[**id].has_written()).filter_map(both));
            let suspects = self.triage.add(&differing, outcomes, &self.log, &self.catalog);
            self.look_again(&suspects);
        }

        let mut own = std::mem::take(&mut answers[self.lead()]);
        let both = |id| (id, own.remove(&id).unwrap_or_default(), answers.head.remove(&id));
        let mut own = Vec::from_iter(ids.into_iter().map(both));
        if let Some(mut writes) = self.own_writes.take() {
            for (id, answer, _) in &own {
                writes.observe(&self.request(&self.log[*id].step, None).route, self.log[*id].is_read, answer);
            }
            self.own_writes = Some(writes);
        }
        if self.live == Sides::new(true, false) {
            self.of_base.extend(own.iter().map(|(id, answer, _)| (*id, answer.clone())));
        }
        own.iter_mut().for_each(|(_, answer, _)| self.redrawn.restore(answer));
        own
    }

    /// A call or a row that nothing waited for was not compared, so the steps are sent again with new resources.
    pub fn resend_for_late_effects(&mut self) {
        let may_write = self.writes != Writes::Nothing;
        let sent = self.log.iter().filter(|(_, it)| it.endings.base.status().is_some() && !it.did_harm);
        let script = self.log.script(sent.map(|(id, _)| id));
        let script = self.log.without(&script, |id| !may_write && !self.log[id].is_read);
        let mut earlier = Vec::from_iter(script.keys().copied());
        while self.end.is_none() && self.executor.has_time_left() && self.executor.has_missed_effects() {
            let steps = self.log.renewed(&script, self.log.next_id());
            for (old, (new, ..)) in earlier.iter_mut().zip(self.send(steps)) {
                if self.log[*old].endings == self.log[new].endings {
                    self.triage.forget_effects(std::mem::replace(old, new));
                }
            }
        }
    }

    /// Sends a script again with new resources. Returns base's ending and the suspects of its last step.
    pub(super) fn attempt(&mut self, script: &Script) -> (Ending, Vec<(Signature, Finding)>) {
        let steps = self.log.renewed(script, self.log.next_id());
        let (ids, answers) = self.exchange(steps);
        let Some(last) = ids.last().copied() else { return Default::default() };
        let outcome = self.compare(&[last], &answers).1.pop().unwrap_or_default();
        (self.log[last].endings.base, self.triage.suspects_of(last, outcome, &self.log, &self.catalog))
    }

    /// Whether it is still open if a fresh start undoes a write, and no reply has shown one.
    pub fn lacks_a_shown_write(&self) -> bool {
        self.writes == Writes::OwnData
            && self.unique_write.is_none()
            && self.own_writes.as_ref().is_some_and(OwnWrites::is_empty)
    }

    /// Starts base afresh, if that shows whether its writes are undone or, the first time, what each process draws
    /// for itself. `has_protected_writes` says that some operation waits for the former.
    pub fn checkpoint(&mut self, has_protected_writes: bool) {
        let Some(mut own_writes) = self.own_writes.take() else { return };
        let is_first = !std::mem::replace(&mut self.has_had_checkpoint, true);
        if self.writes == Writes::Anything && self.is_in_step() && self.shares_data(&own_writes) {
            self.end = Some(End::Lost(Gap::new(GapKind::UsedUpData, SHARED_DATA)));
        }

        let has_doubts = is_first && self.has_doubts();
        let is_to_test = self.writes == Writes::OwnData
            && (has_protected_writes || has_doubts)
            && (self.shows_own_writes(&mut own_writes) || self.unique_write.is_some());
        if self.writes == Writes::OwnData && !is_to_test {
            // A later write may yet be shown.
            self.own_writes = Some(std::mem::take(&mut own_writes));
        }
        if self.end.is_some() || !(is_to_test || has_doubts) {
            return;
        }

        let open = match self.live.head {
            true => self.triage.open_steps(&self.log),
            false => self.of_base.keys().copied().collect(),
        };
        let earlier = self.record(Side::Base, &open);
        if !self.restart(Sides::new(true, false)) {
            return;
        }
        if is_to_test {
            self.persistence = own_writes.after_restart(|request| self.peek(Side::Base, request));
        }
        if self.persistence != Persistence::Kept {
            self.catch_up(Sides::new(true, false), &open);
        }
        if let Some(write) = self.unique_write.take().filter(|it| it.persistence != Persistence::Unknown)
            && self.persistence != Persistence::Kept
        {
            self.persistence = write.persistence;
        }
        match self.persistence {
            Persistence::Undone => self.writes = Writes::Anything,
            Persistence::Kept => return self.writes = Writes::Nothing,
            Persistence::Unknown => {}
        }
        let later = self.record(Side::Base, &open);
        self.triage.learn_noise(&open, &self.criteria.compare(Sides::new(&earlier, &later)), &self.log);

        // Another start of base has answered these steps as the first did.
        for suspect in self.triage.suspects(&self.log, &self.catalog) {
            let recurs = self.recurs.get(&suspect.signature) == Some(&true);
            if recurs && suspect.steps.iter().any(|(id, finding)| self.may_come_from_the_change(*id, finding))
            {
                self.firm.insert(suspect.signature);
            }
        }
    }

    /// Whether some difference may be what each process draws for itself.
    fn has_doubts(&self) -> bool {
        let suspects = self.triage.suspects(&self.log, &self.catalog);
        !self.live.head || suspects.iter().any(|it| it.steps.values().any(may_be_drawn))
    }

    /// Where the sides take turns, head now gets all that base got.
    pub fn give_head_its_turn(&mut self) {
        if self.live.head || self.end.is_some() {
            return;
        }
        self.keep_record_of_base();
        self.live = Sides::new(false, true);
        if !self.restart(self.live) {
            return;
        }
        let ids = Vec::from_iter(
            self.log
                .iter()
                .filter(|(_, it)| it.endings.base != Ending::Unsent && !it.did_harm)
                .map(|(id, _)| id),
        );
        for (own, base) in std::mem::take(&mut self.recorded) {
            let answers = self.deliver(Sides::new(
                Vec::new(),
                Vec::from_iter(ids.iter().copied().filter(|id| own.binary_search(id).is_ok())),
            ));
            let mut comparisons = Vec::new();
            let mut differs = |id: &StepId| {
                let both = Sides::new(self.of_base.get(id), answers.head.get(id)).both();
                let comparison = both.and_then(|both| self.aliases.compare(both, self.log[*id].is_read));
                comparisons.extend(comparison);
                comparison.is_some()
            };
            let (differing, routes): (Vec<_>, Vec<_>) =
                own.into_iter().zip(base.routes).filter(|(id, _)| differs(id)).unzip();
            let head = self.record(Side::Head, &differing);
            let (base, head) = (Snapshot { routes, ..base }, self.renamed(head, &comparisons));
            let outcomes = self.criteria.compare(Sides::new(&base, &head));
            self.triage.add(&differing, outcomes, &self.log, &self.catalog);
        }
    }

    /// From now on only head gets the steps, for operations that base does not have.
    pub fn leave_base(&mut self) {
        self.give_head_its_turn();
        self.live.base = false;
        let Some(first) = self.ending_since.take() else { return };
        let last_steps = Vec::from_iter((first.0..self.log.next_id().0).map(StepId));
        last_steps.iter().for_each(|id| self.log.mark_harmful(*id));
        let has_destroyed = last_steps.iter().any(|id| self.log[*id].endings.head.is_success());
        if has_destroyed && self.end.is_none() && self.restart(self.live) {
            self.catch_up(self.live, &[]);
        }
    }

    pub fn has_left_base(&self) -> bool {
        !self.live.base
    }

    pub fn request(&self, step: &Step, id: Option<StepId>) -> Request {
        let links = step.links();
        let position = |link: &Link| links.iter().position(|it| *it == link).unwrap_or_default();
        let variable = |link: &Link| format!("{}_{}", variable_stem(link), position(link));
        let binding = |link: &&Link| Binding {
            variable: variable(link),
            step: link.step,
            extraction: link.extraction.clone(),
        };
        Request {
            id,
            route: Route { repeat: Some(1), ..self.route(step, &variable) },
            bindings: links.iter().map(binding).collect(),
            values: Values::new(),
        }
    }

    pub fn route(&self, step: &Step, variable: &dyn Fn(&Link) -> String) -> Route {
        let (name, user) =
            (Some(self.catalog[step.operation].name.clone()), self.settings.callers[step.caller.0].clone());
        Route { name, user, ..step.to_route(&self.catalog[step.operation].encoding, variable) }
    }

    /// Sends one side a read that is no part of the log.
    pub fn peek(&mut self, side: Side, request: Request) -> Answer {
        let answers = self.executor.send(Sides::placed(side, &[request][..], &[]));
        answers.ok().and_then(|answers| answers.take(side).pop()).unwrap_or_default()
    }

    fn record(&mut self, side: Side, steps: &[StepId]) -> Snapshot<'static> {
        let snapshot = self.executor.record(Sides::placed(side, steps, &[])).take(side);
        self.with_lost_entries(side, steps, snapshot)
    }

    fn exchange(&mut self, steps: Vec<Step>) -> (Vec<StepId>, Answers) {
        // A link in a mail confirms or cancels something, whatever its method.
        let is_read =
            |step: &Step| self.catalog[step.operation].is_read && step.mail_links().next().is_none();
        let steps = Vec::from_iter(steps.into_iter().map(|step| (is_read(&step), step)));
        let ids = Vec::from_iter(steps.into_iter().map(|(is_read, step)| self.log.push(step, is_read)));
        let mut answers =
            self.deliver(self.live.map(|is_live| if is_live { ids.clone() } else { Vec::new() }));
        if self.ending_since.is_none() {
            self.check_users(&ids, &mut answers);
        }
        (ids, answers)
    }

    /// The steps whose answers are not plainly equal, and their outcomes.
    fn compare(&mut self, ids: &[StepId], answers: &Answers) -> (Vec<StepId>, Vec<Outcome>) {
        let differs = |id: &StepId| {
            Some((
                *id,
                self.aliases
                    .compare(answers.as_ref().map(|own| own.get(id)).both()?, self.log[*id].is_read)?,
            ))
        };
        let (differing, comparisons): (Vec<_>, Vec<_>) = ids.iter().filter_map(differs).unzip();
        if differing.is_empty() {
            return Default::default();
        }
        let snapshots = Sides::BOTH.zip(self.executor.record(Sides::twice(&differing)));
        let Sides { base, head } = snapshots.map(|(side, it)| self.with_lost_entries(side, &differing, it));
        let outcomes = self.criteria.compare(Sides::new(&base, &self.renamed(head, &comparisons)));

        if let ([id], [outcome]) = (ids, &outcomes[..])
            && outcome.noise.iter().any(|it| it.reason.evidence == Evidence::Place)
            && outcome
                .findings
                .iter()
                .all(|it| it.part == Part::Header && self.triage.is_noise(self.log[*id].step.operation, it))
        {
            self.aliases.set_last_aside();
        }
        (differing, outcomes)
    }

    fn renamed(&self, mut head: Snapshot<'static>, comparisons: &[usize]) -> Snapshot<'static> {
        let entries = head.routes.drain(..).zip(comparisons);
        Snapshot {
            routes: entries.map(|(entry, comparison)| self.aliases.rename(entry, *comparison)).collect(),
            ..head
        }
    }

    /// Notes of each new suspect whether it recurs, and whether it is firm.
    fn look_again(&mut self, suspects: &[Sightings]) {
        let mut recurring = BTreeMap::new();
        for suspect in suspects {
            let Some((id, finding)) = suspect.steps.first_key_value() else { continue };
            let operation = self.log[*id].step.operation;
            if self.recurs.contains_key(&suspect.signature) || self.triage.is_noise(operation, finding) {
                continue;
            }

            let shown = recurring.entry(*id).or_insert_with(|| self.ask_twice_more(*id));
            let recurs = shown.as_ref().is_none_or(|all| all.contains(&suspect.signature));
            self.recurs.insert(suspect.signature.clone(), recurs);
            if !recurs {
                continue;
            }
            if !self.triage.is_doubtful(operation, finding)
                && (self.has_had_checkpoint || self.log[*id].is_read)
            {
                self.executor.tell_suspect(&format!("{}: {}", self.catalog[operation].name, finding.subject));
            }
            if self.is_firm(*id, finding) {
                self.firm.insert(suspect.signature.clone());
            }
        }
    }

    /// Returns the suspects that a read showed both times, or `None` if it is not to be sent again. What base varies
    /// in is noise.
    fn ask_twice_more(&mut self, id: StepId) -> Option<BTreeSet<Signature>> {
        let exchange = &self.log[id];
        if !exchange.is_read || self.ending_since.is_some() || exchange.endings.any(|ending| ending.is_lost())
        {
            return None;
        }
        let (ids, answers) = self.exchange(vec![exchange.step.clone(); 2]);
        let twice = Sides::new(ids[0], ids[1]).map(|id| self.record(Side::Base, &[id]));
        self.triage.learn_noise(&ids[..1], &self.criteria.compare(twice.as_ref()), &self.log);

        let (differing, outcomes) = self.compare(&ids, &answers);
        let shown = differing.into_iter().zip(outcomes).map(|(id, outcome)| {
            let suspects = self.triage.suspects_of(id, outcome, &self.log, &self.catalog);
            BTreeSet::from_iter(suspects.into_iter().map(|(signature, _)| signature))
        });
        Some(match &Vec::from_iter(shown)[..] {
            [first, second] => first & second,
            _ => BTreeSet::new(),
        })
    }

    /// Whether no noise seems to explain a difference that has recurred.
    fn is_firm(&self, id: StepId, finding: &Finding) -> bool {
        let exchange = &self.log[id];
        let is_plain =
            matches!(Variation::of(finding), Variation::Words | Variation::Structure | Variation::Items);
        if !self.coverage.as_ref().is_some_and(Coverage::is_aiming) {
            let is_a_failure = exchange.endings.map(Ending::is_failure) == Sides::new(false, true);
            let is_self_contained = exchange.step.links().is_empty() && finding.part == Part::Status;
            return (is_plain && self.log.writes_before(id).next().is_none())
                || (exchange.is_read && (is_a_failure || is_self_contained));
        }
        // What differs in every reply may be drawn by each process, which only the checkpoint can show.
        self.may_come_from_the_change(id, finding)
            && (finding.part == Part::Status
                || (is_plain && !self.has_had_checkpoint)
                || self.triage.had_equal_replies(id, &self.log))
    }

    fn may_come_from_the_change(&self, id: StepId, finding: &Finding) -> bool {
        let follows_a_write = self.log.writes_before(id).next().is_some();
        self.coverage.as_ref().is_some_and(|coverage| coverage.follows_the_change(id))
            && !self.triage.is_doubtful(self.log[id].step.operation, finding)
            && !(follows_a_write && self.triage.may_be_shuffled(id, finding, &self.log))
    }

    /// Whether each change of the source that has run may be behind a firm suspect.
    pub fn has_a_suspect_for_each_change(&self) -> bool {
        let all = self.triage.suspects(&self.log, &self.catalog);
        let steps =
            all.iter().filter(|it| self.firm.contains(&it.signature)).flat_map(|it| it.steps.keys().copied());
        self.coverage.as_ref().is_some_and(|coverage| coverage.are_in_every_change(steps))
    }

    /// For a change that can have only one cause. More suspects would cost requests in every start, and add nothing.
    pub fn keep_first_suspects(&mut self) {
        let mut all = self.triage.suspects(&self.log, &self.catalog);
        all.sort_by_key(|it| !self.firm.contains(&it.signature));
        self.triage.dropped.extend(all.into_iter().skip(SUSPECTS_OF_ONE_CAUSE).map(|it| it.signature));
    }

    pub fn has_a_firm_suspect(&mut self) -> bool {
        if !self.firm.is_empty() {
            let open = self.triage.suspects(&self.log, &self.catalog);
            let is_known = |id: &StepId| !self.catalog[self.log[*id].step.operation].is_guess;
            let is_open = |signature: &Signature| {
                open.iter().any(|it| it.signature == *signature && it.steps.keys().any(is_known))
            };
            self.firm.retain(is_open);
        }
        !self.firm.is_empty()
    }

    /// Sends one write to base before head gets it, and looks whether head shows it by then.
    fn shares_data(&mut self, own_writes: &OwnWrites) -> bool {
        let is_a_creation = |id: &StepId| {
            self.catalog[self.log[*id].step.operation].may_create() && self.log.script([*id]).len() == 1
        };
        let with_read = |id: StepId| {
            let read = own_writes.read_back(&self.catalog[self.log[id].step.operation].name)?;
            read.values.is_empty().then_some((id, read))
        };
        let found = self.log.writes_before(self.log.next_id()).filter(is_a_creation).find_map(with_read);
        let Some((model, read)) = found else { return false };
        let Some(step) = self.log.renewed(&self.log.script([model]), self.log.next_id()).pop() else {
            return false;
        };

        let id = self.log.push(step, false);
        let before = self.peek(Side::Head, read.clone());
        let base = self.deliver(Sides::new(vec![id], Vec::new())).base.remove(&id).unwrap_or_default();
        let after = self.peek(Side::Head, read);
        let head = self.deliver(Sides::new(Vec::new(), vec![id])).head.remove(&id).unwrap_or_default();
        let is_shared = persistence::shows_write(&before, &base, &after);
        self.aliases.compare(Sides::new(&base, &head), false);
        self.written.insert(id, Sides::new(base, head));
        is_shared
    }

    /// A write that only its own login can see is gone after a fresh start too, and proves nothing.
    fn shows_own_writes(&mut self, own_writes: &mut OwnWrites) -> bool {
        if !own_writes.keep_visible(|request| self.peek(Side::Base, request)) {
            return false;
        }
        for user in self.settings.users().filter_map(|user| self.settings.name_of(user)) {
            self.executor.log_in(Side::Base, user);
        }
        own_writes.keep_visible(|request| self.peek(Side::Base, request))
    }
}

pub(super) fn variable_stem(link: &Link) -> String {
    let name = link.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Some(name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()))
        .filter(|it| !it.is_empty())
        .unwrap_or("value")
        .to_owned()
}
