//! Where the changed code reads what earlier steps left, changes one of those, or repeats the one that moves a count.

use std::collections::BTreeSet;

use super::approach::Approach;
use super::compared::rounded;
use super::plans::{Change, Plan, Plans};
use super::{Candidate, Mutation};
use crate::explore::compose::RequestOptions;
use crate::explore::coverage::Compared;
use crate::explore::explorer::Explorer;
use crate::explore::feedback::hash;
use crate::explore::log::Script;
use crate::explore::step_result::StepResult;
use crate::explore::tuning::{
    LONGEST_CLIMB, MOST_EARLIER_WRITES, PLANS_OF_A_COMPARISON, VALUES_OF_AN_EARLIER_WRITE, WRITES_SEARCHED,
    closeness, prior,
};
use crate::observation::trace::Operator;
use crate::plan::location::Location;
use crate::plan::step::{Pointer, Step};
use crate::plan::value::{StepId, Value, is_steady};

impl Explorer<'_, '_> {
    /// For a step that ran a changed line in a new way, or comparisons close to one.
    pub(in crate::explore) fn make_plans(&mut self, outcome: &StepResult) {
        let operation = outcome.step.operation;
        let mut is_due = |it: &&Compared| {
            let turn = |turn| hash((it.place.1, &it.text, operation, outcome.is_success(), turn));
            it.closeness >= closeness::OF_THE_FUNCTION
                && (0..PLANS_OF_A_COMPARISON).any(|it| self.plans.made.insert(turn(it)))
        };
        let compared = Vec::from_iter(outcome.run.compared.iter().filter(&mut is_due).cloned());
        let is_first_at_a_goal = outcome.run.ran_a_goal
            && outcome.is_success()
            && self.plans.made.insert(hash((operation, outcome.run.path)));
        if compared.is_empty() && !is_first_at_a_goal {
            return;
        }

        let writes = self.writes_behind(outcome, &compared);
        for (rank, earlier) in writes.into_iter().enumerate() {
            let (step, share) = (self.session.log[earlier].step.clone(), 1.0 / (1.0 + rank as f64 / 4.0));
            let add = |plans: &mut Plans, key: u64, weight: f64, change: Change| {
                if plans.made.insert(hash((operation, step.operation, key))) {
                    plans.due.push((weight * share, Plan { last: outcome.id, earlier, change }));
                }
            };
            if earlier != outcome.id {
                let mut candidates = self.solutions(&step, &compared);
                if is_first_at_a_goal {
                    candidates.extend(self.likeliest_values(&step));
                }
                for candidate in candidates {
                    add(&mut self.plans, candidate.key, candidate.prior, Change::Mutate(candidate));
                }
            }
            let is_a_count = |it: &&Compared| {
                matches!(it.operator, Operator::Order | Operator::Equal)
                    && it.numbers().is_some_and(|[a, b]| a != b)
                    && it.operands.iter().all(|it| is_steady(it.as_str()))
            };
            for count in compared.iter().filter(is_a_count) {
                let share = if count.operator == Operator::Order { 1.0 } else { prior::DERIVED };
                let weight = count.closeness * share;
                if self.session.log[earlier].has_written() {
                    add(&mut self.plans, hash(&count.text), weight, Change::Repeat(count.clone()));
                }
                for slot in step
                    .slots()
                    .iter()
                    .filter(|it| it.location != Location::Path && number_in(it.value).is_some())
                {
                    let change = Change::Approach(count.clone(), slot.pointer.clone());
                    add(&mut self.plans, hash((&count.text, slot.name)), weight, change);
                }
            }
        }
    }

    /// What a write stores may be what the changed code reads, so it gets the words of the change.
    fn likeliest_values(&mut self, step: &Step) -> Vec<Candidate> {
        let mut candidates = self.candidates_near(step, 1.0);
        candidates.retain(|it| match &it.mutation {
            Mutation::Set(pointer, _) => step.inputs[pointer.input].location == Location::Body,
            other => matches!(other, Mutation::Insert(..)),
        });
        candidates.truncate(VALUES_OF_AN_EARLIER_WRITE);
        candidates.iter_mut().for_each(|it| it.prior *= prior::DERIVED);
        candidates
    }

    /// The step itself, and the writes that may have left what it compared. The likeliest come first.
    fn writes_behind(&self, outcome: &StepResult, compared: &[Compared]) -> Vec<StepId> {
        let log = &self.session.log;
        let operands = BTreeSet::from_iter(
            compared.iter().flat_map(|it| &it.operands).map(|it| it.to_text().to_lowercase()),
        );
        let has_sent_one = |id: &StepId| {
            let is_compared = |text: String| operands.iter().any(|it| it.contains(&text));
            log[*id].step.slots().iter().any(|it| {
                matches!(it.value, Value::Unique(_)) && is_compared(it.value.to_text().to_lowercase())
            })
        };
        let recent = log.writes_before(outcome.id).rev().take(WRITES_SEARCHED);
        let of_resources =
            outcome.resources().into_iter().flat_map(|it| self.resources[it].history.iter().rev().copied());
        let kind = &self.catalog()[outcome.step.operation].kind;
        let makes_its_kind = |id: &StepId| {
            let operation = &self.catalog()[log[*id].step.operation];
            operation.kind == *kind && operation.may_create()
        };
        // What was seeded has no steps, so one that made something of its kind stands for them.
        let around = outcome
            .resources()
            .into_iter()
            .flat_map(|it| [it].into_iter().chain(self.resources[it].related.clone()));
        let makers = around.filter_map(|it| {
            let mut own =
                self.resources.of_kind(&self.resources[it].kind).filter(|it| self.resources[*it].is_own);
            own.find_map(|it| self.resources[it].history.first().copied())
        });
        let all = [outcome.id]
            .into_iter()
            .chain(recent.clone().filter(has_sent_one).take(2))
            .chain(of_resources)
            .chain(makers)
            .chain(recent.clone().filter(makes_its_kind).take(1))
            .chain(recent.take(2));

        let mut operations = BTreeSet::new();
        let is_usable = |id: &StepId| {
            let operation = log[*id].step.operation;
            *id <= outcome.id
                && (log[*id].has_written() || *id == outcome.id)
                && !self.catalog()[operation].is_delete()
                && operations.insert(operation)
        };
        all.filter(is_usable).take(MOST_EARLIER_WRITES).collect()
    }

    /// Returns whether a plan was left.
    pub(in crate::explore) fn follow_a_plan(&mut self) -> bool {
        let best = self.plans.due.iter().enumerate().rev().max_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let Some((at, _)) = best else { return false };
        let (_, Plan { last, earlier, change }) = self.plans.due.remove(at);
        let mut script = self.script_through(earlier, last);
        match change {
            Change::Mutate(candidate) => {
                script.entry(earlier).and_modify(|step| self.apply(&candidate.mutation, step));
                let outcome = self
                    .replay_on_new_resources(&script)
                    .and_then(|(_, last)| self.send_mutated(last, Some("")));
                if let Some(it) = outcome {
                    self.look_after(&it);
                }
            }
            Change::Approach(count, pointer) => _ = self.approach(script, earlier, &count, &pointer),
            Change::Repeat(count) => _ = self.climb(&script, earlier, &count),
        }
        true
    }

    /// Both steps, with the writes that make their resources anew.
    fn script_through(&self, earlier: StepId, last: StepId) -> Script {
        let log = &self.session.log;
        let named = self.resources.named_by(&log[last].step, self.catalog());
        let own = named.iter().map(|(_, it)| *it).filter(|it| self.resources[*it].is_own);
        let mut script = self.script_of(&Vec::from_iter(own), last);
        script.extend([earlier, last].map(|id| (id, log[id].step.clone())));
        script
    }

    /// Varies a number of `write` until the operands of a comparison in the script's last step meet.
    fn approach(
        &mut self,
        mut script: Script,
        write: StepId,
        count: &Compared,
        pointer: &Pointer,
    ) -> Option<()> {
        let step = &script[&write];
        let sent = number_in(step.slots().iter().find(|it| it.pointer == *pointer)?.value)?;
        let domain = self.catalog()[step.operation].domain_at(step, pointer);
        let least = domain.and_then(|it| it.least).unwrap_or(f64::MIN);
        let most = domain.and_then(|it| it.most).unwrap_or(f64::MAX);
        let unit = if sent.fract() == 0.0 { 1.0 } else { 0.01 };
        let gap_at = |value: f64| {
            script.get_mut(&write)?.set(pointer, rounded(value, unit));
            let (_, last) = self.replay_on_new_resources(&script)?;
            let outcome = self.send_mutated(last, Some(""))?;
            self.look_after(&outcome);
            gap_in(&outcome, count)
        };
        Approach { gap_at, unit, least, most }.run(sent)
    }

    /// Repeats `mover` until the operands of a comparison in the script's last step have met and passed each other.
    fn climb(&mut self, script: &Script, mover: StepId, count: &Compared) -> Option<()> {
        let gap = |outcome: &StepResult| gap_in(outcome, count);
        let position = script.keys().position(|id| *id == mover)?;
        let (mut outcomes, last) = self.replay_on_new_resources(script)?;
        outcomes.push(self.send_mutated(last, Some(""))?);
        let (first_gap, is_its_own_mover) = (gap(outcomes.last()?)?, position + 1 == outcomes.len());

        let mut before = first_gap;
        for turn in 0..LONGEST_CLIMB {
            let moved = self.again(&outcomes[position])?;
            let outcome = if is_its_own_mover { moved } else { self.again(outcomes.last()?)? };
            let Some(now) = gap(&outcome).filter(|_| outcome.is_success() || is_its_own_mover || turn > 0)
            else {
                // The last step works only once, as a checkout does.
                return self.climb_before(script, position, first_gap, &gap).filter(|_| !is_its_own_mover);
            };
            if now * first_gap < 0.0 || now == 0.0 {
                self.look_after(&outcome);
            }
            let turns_left = now / (before - now);
            if now * first_gap < 0.0
                || !(0.0..=LONGEST_CLIMB as f64)
                    .contains(&turns_left.abs().copysign(before.abs() - now.abs()))
            {
                break;
            }
            before = now;
        }
        Some(())
    }

    /// The same, with the whole script for each try.
    fn climb_before(
        &mut self,
        script: &Script,
        mover: usize,
        first_gap: f64,
        gap: &dyn Fn(&StepResult) -> Option<f64>,
    ) -> Option<()> {
        let mut gap_after = |repeats: usize| {
            let (outcomes, last) = self.replay_on_new_resources(script)?;
            for _ in 0..repeats {
                self.again(outcomes.get(mover)?).filter(StepResult::is_success)?;
            }
            let outcome = self.send_mutated(last, Some(""))?;
            self.look_after(&outcome);
            gap(&outcome)
        };
        let needed = (first_gap / (first_gap - gap_after(1)?)).ceil();
        if (1.0..=LONGEST_CLIMB as f64).contains(&needed) {
            gap_after(needed as usize);
            gap_after(needed as usize + 1);
        }
        Some(())
    }

    /// A step once more, with other values if the same ones are refused.
    fn again(&mut self, outcome: &StepResult) -> Option<StepResult> {
        let Step { operation, caller, .. } = outcome.step;
        let script = Script::from([(outcome.id, outcome.step.clone())]);
        let step = self.session.log.renewed(&script, self.session.log.next_id()).pop()?;
        let same = self.send_mutated(step, Some(""))?;
        if same.is_success() || !outcome.is_success() || !self.catalog()[operation].may_create() {
            return Some(same);
        }
        let focus = Self::last_in_path(&outcome.step, &outcome.named).into_iter().collect();
        self.ask(
            operation,
            &RequestOptions {
                caller: Some(caller),
                focus,
                ventures: true,
                optional: 0.5,
                ..RequestOptions::default()
            },
        )
    }
}

/// How far the operands of a comparison were apart when a step ran it.
fn gap_in(outcome: &StepResult, count: &Compared) -> Option<f64> {
    let [first, second] = outcome.run.compared.iter().rfind(|it| it.text == count.text)?.numbers()?;
    Some(second - first)
}

fn number_in(value: &Value) -> Option<f64> {
    if let Value::Literal(json) | Value::Given(json) = value {
        json.to_text().parse().ok().filter(|it: &f64| it.is_finite())
    } else {
        None
    }
}
