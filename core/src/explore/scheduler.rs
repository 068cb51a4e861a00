//! Chooses the next mutation: the likeliest one, on the entry that is nearest to the change and has paid most.

use super::compose::RequestOptions;
use super::corpus::CorpusEntry;
use super::counters::{Counters, Event};
use super::coverage::Compared;
use super::dictionary::{Ranked, Words};
use super::explorer::Explorer;
use super::feedback::{Novelty, fingerprint, hash};
use super::mutators::{Candidate, Context, Mutation};
use super::resources::ResourceId;
use super::step_result::StepResult;
use super::tuning::{LEAST_SCORE, OTHER_RESOURCES, REFRESH_AFTER, fatigue, merit, prior, pull};
use crate::catalog::{Operation, Origin};
use crate::nouns::has_word;
use crate::plan::location::Location;
use crate::plan::step::{Input, Step};
use crate::plan::value::{Unique, Value};

impl Counters {
    fn score(&self, entry: &CorpusEntry, candidate: &Candidate) -> f64 {
        let is_lead = !candidate.input.is_empty() && entry.lead.as_ref() == Some(&candidate.input);
        // Two filters, or a filter and a user, may do together what neither does alone.
        let is_a_pair = matches!(candidate.mutation, Mutation::Add(_) | Mutation::Caller(_))
            && candidate.prior >= prior::CHOICE;
        let of_input =
            if candidate.input.is_empty() { 0.0 } else { self.of((&candidate.input, entry.tier())) };
        candidate.prior * if is_lead { pull::OF_THE_LEAD } else { 1.0 }
            / (1.0
                + if is_a_pair { fatigue::OF_A_PAIR } else { fatigue::IN_A_CONTEXT }
                    * self.of((entry.context, candidate.key)))
            / (1.0
                + if candidate.prior > prior::GIVEN { fatigue::OF_A_KEY } else { fatigue::ANYWHERE }
                    * self.of((candidate.key, entry.tier())))
            / (1.0 + fatigue::OF_AN_INPUT * of_input)
    }

    fn weight(&self, entry: &CorpusEntry) -> f64 {
        entry.merit * pull::of(entry.closeness)
            / (1.0 + fatigue::OF_AN_OPERATION * self.of((entry.step.operation, entry.tier()))).sqrt()
            / (1.0 + fatigue::OF_A_PATH * self.of((Event::Path, entry.run.path))).sqrt()
            / (1.0 + fatigue::OF_AN_ENTRY * entry.tried.len() as f64)
    }
}

impl CorpusEntry {
    /// What gave nothing far from the change may still pay near it.
    fn tier(&self) -> u8 {
        (self.closeness * 4.0) as u8
    }
}

impl Explorer<'_, '_> {
    /// Sends the single step that scores highest. Returns whether one was left.
    pub fn mutate(&mut self) -> bool {
        let is_open = |it: &CorpusEntry| {
            self.may_ask(it.step.operation)
                && self.catalog()[it.step.operation].is_new == self.session.has_left_base()
        };
        let weights = Vec::from_iter(
            self.corpus.entries.iter().map(|it| if is_open(it) { self.counters.weight(it) } else { 0.0 }),
        );
        loop {
            let hopes = self
                .corpus
                .entries
                .iter()
                .zip(&weights)
                .map(|(it, weight)| it.bound.min(prior::COMPARED * pull::OF_THE_LEAD) * weight);
            let best = hopes.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((at, _)) = best.filter(|(_, hope)| *hope > LEAST_SCORE) else { return false };
            if self.corpus.entries[at].bound.is_infinite() {
                self.corpus.entries[at].candidates = self.candidates(at);
            }

            // Scores only fall, so an entry whose best is still as good as was hoped is the best of all.
            let entry = &mut self.corpus.entries[at];
            let scores = entry.candidates.iter().map(|it| self.counters.score(entry, it)).enumerate();
            let (index, score) = scores.rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            let was = std::mem::replace(&mut entry.bound, score);
            if score > 0.0 && score >= was {
                let candidate = entry.candidates.remove(index);
                entry.tried.push(candidate.key);
                if entry.tried.len().is_multiple_of(REFRESH_AFTER) {
                    entry.bound = f64::INFINITY;
                }
                self.try_out(at, &candidate);
                return true;
            }
        }
    }

    /// Sends several mutations at once.
    pub fn combine(&mut self) -> Option<()> {
        let is_open =
            |it: &CorpusEntry| it.is_success && self.may_ask(it.step.operation) && !it.candidates.is_empty();
        let weights = self.corpus.entries.iter().enumerate().filter(|(_, it)| is_open(it));
        let at =
            self.choose(&Vec::from_iter(weights.map(|(at, it)| (at, it.merit * pull::of(it.closeness)))))?;
        let mut step = self.ready(at)?;
        if self.rng.bool() && self.splice(&mut step) {
            return self.send_mutated(step, Some("")).map(drop);
        }
        let candidates = self.candidates_on(&step);
        let mut weights = Vec::from_iter(candidates.iter().map(|it| it.plausibility()).enumerate());
        for _ in 0..self.rng.usize(2..=3) {
            let chosen = &candidates[self.choose(&weights)?];
            self.apply(&chosen.mutation, &mut step);
            weights.retain(|(other, _)| candidates[*other].input != chosen.input);
        }
        self.send_mutated(step, Some("")).map(drop)
    }

    /// Adds the inputs by which other requests of its operation got somewhere new. Returns whether there were any.
    fn splice(&mut self, step: &mut Step) -> bool {
        let of_path =
            |it: &Step| Vec::from_iter(it.inputs.iter().filter(|it| it.location == Location::Path).cloned());
        let (own_path, before) = (of_path(step), step.inputs.len());
        let donors =
            self.corpus.entries.iter().filter(|it| it.is_success && it.step.operation == step.operation);
        let leads = donors.filter_map(|entry| {
            let is_the_lead =
                |it: &&Input| it.location == Location::Query && Some(&it.name) == entry.lead.as_ref();
            let weight = entry.merit * if of_path(&entry.step) == own_path { 1.0 } else { merit::REFUSED };
            Some((entry.step.inputs.iter().rfind(is_the_lead)?.clone(), weight))
        });
        let leads = Vec::from_iter(leads);
        for _ in 0..self.rng.usize(1..=3) {
            let is_open =
                |(_, (input, _)): &(usize, &(Input, f64))| step.inputs.iter().all(|it| it.name != input.name);
            let open = leads.iter().enumerate().filter(is_open).map(|(at, (_, weight))| (at, *weight));
            let chosen = self.choose(&Vec::from_iter(open));
            step.inputs.extend(chosen.map(|at| leads[at].0.clone()));
        }
        step.inputs.len() > before
    }

    /// A candidate's unique texts get their serial only now.
    pub fn apply(&mut self, mutation: &Mutation, step: &mut Step) {
        mutation.apply(step);
        step.for_each_leaf_mut(|_, _, leaf| {
            if let Value::Unique(unique @ Unique { serial: 0, .. }) = leaf {
                unique.serial = self.session.log.new_serial();
            }
        });
    }

    pub fn candidates_on(&mut self, step: &Step) -> Vec<Candidate> {
        let closeness = self.record(step.operation).closeness;
        self.candidates_near(step, closeness)
    }

    pub fn candidates_near(&mut self, step: &Step, closeness: f64) -> Vec<Candidate> {
        self.record(step.operation);
        let words = self.dictionary.words_for(step.operation, closeness, &Words::default());
        let fresh = self.fresh(self.settings, 0, 0.0);
        self.with_context(step, &words, &[], |context| context.candidates(fresh))
    }

    /// The mutations of a step that comparisons suggest.
    pub fn solutions(&mut self, step: &Step, compared: &[Compared]) -> Vec<Candidate> {
        self.record(step.operation);
        let fresh = self.fresh(self.settings, 0, 0.0);
        self.with_context(step, &Ranked::default(), compared, |context| context.solutions(fresh))
    }

    fn candidates(&mut self, at: usize) -> Vec<Candidate> {
        let fresh = self.fresh(self.settings, 0, 0.0);
        let CorpusEntry { step, answer, closeness, run, words, tried, .. } = &self.corpus.entries[at];
        let words = self.dictionary.words_for(step.operation, *closeness, words);
        let mut candidates =
            self.with_context(step, &words, &run.compared, |context| context.candidates(fresh));
        candidates.retain(|it| !tried.contains(&it.key));
        // There are few other spellings, methods and media types, and many values.
        for candidate in candidates.iter_mut().filter(|it| it.input.is_empty() && run.ran_a_goal) {
            candidate.prior = candidate.prior.max(prior::CHOICE);
        }
        // A check of rights may miss a spelling that the code behind it takes, and each path has its own check.
        if run.ran_a_goal
            && matches!(answer.1.ending.status(), Some(401 | 403))
            && self.records[&step.operation].successes > 0
        {
            for candidate in candidates.iter_mut().filter(|it| it.mutation.only_respells(step)) {
                (candidate.prior, candidate.key) = (prior::GIVEN, hash((candidate.key, step.operation)));
            }
            candidates.retain(|it| !tried.contains(&it.key));
        }
        candidates
    }

    fn with_context<T>(
        &self,
        step: &Step,
        words: &Ranked,
        compared: &[Compared],
        work: impl FnOnce(&Context<'_>) -> T,
    ) -> T {
        let catalog = self.catalog();
        work(&Context {
            step,
            operation: &catalog[step.operation],
            named: &self.resources.named_by(step, catalog),
            fields: &self.records[&step.operation].fields,
            live: &self.live,
            words,
            telling: &self.dictionary.telling,
            parses_json: self.dictionary.parses_json,
            compared,
            resources: &self.resources,
            catalog,
            settings: self.settings,
        })
    }

    fn try_out(&mut self, at: usize, candidate: &Candidate) {
        let entry = &self.corpus.entries[at];
        let (id, was_success, tier, operation, path) =
            (entry.id, entry.is_success, entry.tier(), entry.step.operation, entry.run.path);
        self.counters.add((entry.context, candidate.key));
        self.counters.add((operation, tier));
        if path != 0 {
            self.counters.add((Event::Path, path));
        }
        let Some(mut step) = self.ready(at) else { return self.corpus.entries[at].merit /= 2.0 };
        self.apply(&candidate.mutation, &mut step);
        let lead = match &candidate.mutation {
            Mutation::Rename(_, name) => name,
            _ => &candidate.input,
        };
        match &candidate.mutation {
            Mutation::Method(method) => {
                step.operation =
                    self.session.catalog.add(Operation::guess(method, &step.path, Origin::Convention));
            }
            Mutation::Add(_) | Mutation::Insert(..) | Mutation::Rename(..)
                if !self.is_declared(&step, lead) =>
            {
                self.feedback.made_up.insert(lead.clone());
            }
            _ => {}
        }

        let mut outcome = self.send_mutated(step, Some(lead)).map(|it| self.past_a_missing_input(it, lead));
        if was_success && outcome.as_ref().is_some_and(|it| it.status == 412) && !has_word(lead, &["match"]) {
            self.counters.add((Event::Stale, id));
        }
        if was_success && outcome.as_ref().is_some_and(|it| it.status == 409) {
            self.counters.add((Event::Stale, id));
            self.counters.add((Event::Conflict, operation));
            if candidate.prior >= prior::WRONG {
                outcome = outcome.and_then(|it| self.past_a_conflict(it, lead));
            }
        }
        let is_denied_its_body = |it: &StepResult| {
            matches!(it.status, 401 | 403)
                && it.step.slots().iter().any(|slot| slot.location == Location::Body && slot.name == lead)
                && !matches!(candidate.mutation, Mutation::Caller(_))
        };
        if was_success && outcome.as_ref().is_some_and(is_denied_its_body) {
            self.counters.add((Event::Denied, id));
        }
        let is_of_the_path = |it: &StepResult| {
            it.step.inputs.iter().any(|it| it.location == Location::Path && it.name == *lead)
        };
        if was_success && self.corpus.entries[at].run.ran_a_goal && candidate.prior >= prior::EDGE {
            let is_another_caller = matches!(candidate.mutation, Mutation::Caller(_));
            outcome = outcome.map(|it| match it.status {
                403 | 404 if is_another_caller => self.on_other_resources(it, lead),
                409 if !is_of_the_path(&it) && !it.run.ran_a_goal => self.on_other_resources(it, lead),
                _ => it,
            });
        }
        let is_added =
            matches!(&candidate.mutation, Mutation::Add(input) if input.location == Location::Query);
        let is_live = outcome.as_ref().is_some_and(|it| is_added && self.is_live(at, it, lead));
        if !is_live && outcome.as_ref().is_none_or(|it| it.novelty == Novelty::None) {
            self.counters.add((candidate.key, tier));
            self.counters.add((&candidate.input, tier));
        }
        let Some(outcome) = outcome else { return };
        // An input that is declared, or that nearby code reads, may do nothing until it has the right value.
        let is_named = candidate.prior >= prior::GIVEN
            && matches!(candidate.mutation, Mutation::Add(_) | Mutation::Insert(..));
        if is_live {
            self.note_live(&outcome, lead);
        } else if is_named && outcome.is_success() && self.feedback.is_new((outcome.step.operation, lead)) {
            self.keep(&outcome, Some(lead));
            let is_declared = self.is_declared(&outcome.step, lead);
            let kept = self.corpus.entries.last_mut().filter(|it| it.id == outcome.id && !is_declared);
            if let Some(it) = kept {
                it.merit *= merit::UNPROVEN;
            }
        }
        self.look_after(&outcome);
        if outcome.is_new_near_the_change || outcome.novelty == Novelty::ToTheService {
            self.send_alone(&outcome, lead);
        }
        if outcome.is_new_near_the_change && outcome.run.ran_a_goal {
            self.send_elsewhere(&outcome, lead);
        }
    }

    /// A mutated step may have been refused for the resource that it names, and not for the mutation.
    fn on_other_resources(&mut self, mut outcome: StepResult, lead: &str) -> StepResult {
        let Some(subject) = Self::last_in_path(&outcome.step, &outcome.named) else { return outcome };
        let (step, status) = (outcome.step.clone(), outcome.status);
        let is_another =
            |it: &ResourceId| *it != subject && self.resources[*it].seen_by.contains(&step.caller);
        let mut others =
            Vec::from_iter(self.resources.alive(&self.resources[subject].kind).filter(is_another));
        self.rng.shuffle(&mut others);
        // What was seeded is richer, and what has had few writes is likelier to take one.
        others.sort_by_key(|it| self.resources[*it].history.len());
        for other in others.into_iter().take(OTHER_RESOURCES) {
            let options = RequestOptions { focus: vec![other], keeps: true, ..RequestOptions::default() };
            let again =
                self.bound(step.clone(), &options).and_then(|step| self.send_mutated(step, Some(lead)));
            outcome = again.unwrap_or(outcome);
            if status == 409 && outcome.status != status {
                break;
            }
        }
        outcome
    }

    fn is_declared(&self, step: &Step, name: &str) -> bool {
        let operation = &self.catalog()[step.operation];
        let is_in_a_reply = self.records.values().any(|it| it.fields.contains_key(name));
        is_in_a_reply
            || step
                .slots()
                .iter()
                .any(|it| it.name == name && operation.domain_at(step, &it.pointer).is_some())
    }

    /// Whether an input that was added to an entry changed its reply, and not as any other name would.
    fn is_live(&mut self, at: usize, outcome: &StepResult, name: &str) -> bool {
        let (own, operation) = (fingerprint(&outcome.answer, name), outcome.step.operation);
        let differs = |explorer: &Self| fingerprint(&explorer.corpus.entries[at].answer.1, name) != own;
        if !self.catalog()[operation].is_read
            || self.counters.of((Event::Live, operation, name)) > 0.0
            || !differs(self)
        {
            return false;
        }
        self.counters.add((Event::SameReply, operation, own));
        if self.counters.of((Event::SameReply, operation, own)) > 2.0 {
            return false;
        }

        let entry = &self.corpus.entries[at];
        if self.session.log.writes_before(outcome.id).next_back() > Some(entry.answer.0) {
            let Some(again) = self.send_mutated(entry.step.clone(), Some("")) else { return false };
            self.corpus.entries[at].answer = (again.id, again.answer);
        }
        differs(self)
    }

    pub fn note_live(&mut self, outcome: &StepResult, name: &str) {
        self.counters.add((Event::Live, outcome.step.operation, name));
        if let Some(input) =
            outcome.step.inputs.iter().rfind(|it| it.name == name).filter(|_| outcome.is_success())
        {
            self.live.entry((input.location, name.to_owned())).or_insert_with(|| input.value.clone());
        }
        match self.corpus.entries.iter_mut().rfind(|it| it.id == outcome.id) {
            Some(entry) => entry.lead = Some(name.to_owned()),
            None => self.keep(outcome, Some(name)),
        }
    }
}
