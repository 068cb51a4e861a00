//! Finds out by trying which resources a path takes, where names do not tell, as with `POST /new` and `GET /id/{id}`.

use super::compose::RequestOptions;
use super::counters::Event;
use super::explorer::Explorer;
use super::resources::{Fact, Resource};
use super::settings::Writes;
use super::step_result::StepResult;
use super::tuning::KINDS_FOR_A_PATH;
use crate::catalog::Origin;
use crate::plan::location::Location;
use crate::plan::step::{Input, OperationId, Step};
use crate::plan::value::{Value, is_steady};

impl Explorer<'_, '_> {
    /// Tries each declared read with the resources that no path is known to take: any of them if it has none, and else
    /// those that exploring made.
    pub fn match_kinds(&mut self) {
        let mut reads = Vec::from_iter(self.catalog().ids().filter(|id| {
            let operation = &self.catalog()[*id];
            operation.method == "GET"
                && operation.origins.first() <= Some(&Origin::Declaration)
                && self.may_ask(*id)
        }));
        reads.sort_by_key(|id| self.catalog()[*id].path.matches('/').count());

        let taken = self.catalog().kinds_in_paths();
        for read in reads {
            let mut kinds = self.catalog()[read].kinds_in_path();
            let Some(wanted) = kinds.pop() else { continue };
            if kinds.iter().any(|it| self.resources.alive(it).next().is_none()) {
                continue;
            }
            let mut others = self.resources.kinds();
            others.retain(|it| !taken.contains(it));
            let has_own = |kind: &str| self.resources.of_kind(kind).any(|it| self.resources[it].is_own);
            if self.resources.of_kind(&wanted).next().is_none() {
                others.into_iter().take(KINDS_FOR_A_PATH).find(|other| self.try_kind(read, other, &wanted));
            } else if !has_own(&wanted) {
                others.retain(|it| has_own(it));
                others
                    .into_iter()
                    .take(KINDS_FOR_A_PATH)
                    .find(|other| self.try_own(read, other, &wanted).is_some());
            }
        }
    }

    /// Two paths that name a parameter alike likely take the same ids, as `/tags/{project}` and `/{project}/json` do.
    /// That is enough for a read, and proves nothing for a write.
    pub fn id_from_another_path(&self, parameter: &str) -> Option<Value> {
        let kinds = self.catalog().linker.kinds_taken_by(parameter);
        let resource = kinds.into_iter().find_map(|kind| self.resources.alive(kind).next())?;
        self.resources.name(resource, parameter, self.catalog())
    }

    /// Makes two kinds one if a read shows an own resource of the other kind.
    fn try_own(&mut self, read: OperationId, other: &str, wanted: &str) -> Option<()> {
        let attempt = (Event::OwnOfOtherKind, other, wanted);
        let own = self.resources.alive(other).rfind(|it| self.resources[*it].is_own)?;
        let operation = &self.catalog()[read];
        let parameter = operation.own_parameter()?;
        if self.counters.of(&attempt) > 0.0 || self.room() == 0 || operation.depth() != 1 {
            return None;
        }
        let id = Input::new(Location::Path, parameter, self.resources.name(own, parameter, self.catalog())?);
        let Resource { owner, cookies, facts, .. } = &self.resources[own];
        let (path, inputs, made) = (operation.path.clone(), [&[id], &cookies[..]].concat(), facts.clone());
        let step = Step {
            operation: read,
            caller: *owner,
            method: "GET".to_owned(),
            path,
            inputs,
            ..Step::default()
        };
        self.counters.add(&attempt);

        let outcome = self.send(step).filter(|it| it.is_success() && self.is_about(it, &made))?;
        outcome.subject.into_iter().for_each(|twin| self.resources.delete(twin));
        self.resources.rename_kind(other, wanted);
        self.session.catalog.rename_kind(other, wanted);
        for id in Vec::from_iter(self.records.keys().copied()) {
            if self.catalog()[id].kinds_in_path() == [wanted] {
                self.record(id).release();
            }
        }
        Some(())
    }

    /// Returns whether a read that wants one kind took a resource of another. They are then one, at least for reading.
    fn try_kind(&mut self, read: OperationId, other: &str, wanted: &str) -> bool {
        let attempt = (Event::OtherKind, other, wanted);
        let Some(resource) = self.resources.alive(other).next_back() else { return false };
        if self.counters.of(&attempt) > 0.0
            || self.room() == 0
            || self.resources[resource].parents.len() + 1 != self.catalog()[read].depth()
        {
            return false;
        }
        self.counters.add(&attempt);

        let facts = self.resources[resource].facts.clone();
        self.resources.rename_kind(other, wanted);
        let outcome = self.ask(read, &RequestOptions { focus: vec![resource], ..RequestOptions::default() });
        // To be turned away from a resource, one must have named it.
        let Some(outcome) = outcome.filter(|it| matches!(it.status, 200..300 | 403)) else {
            self.resources.rename_kind(wanted, other);
            return false;
        };
        if !self.resources[resource].is_own || self.is_about(&outcome, &facts) {
            self.session.catalog.rename_kind(other, wanted);
        } else {
            self.resources.disown(wanted);
        }
        true
    }

    /// Whether a read that took a resource's id is surely about that resource. Each kind may count from 1, and exploring
    /// would then take the service's data for its own.
    fn is_about(&self, read: &StepResult, facts: &[Fact]) -> bool {
        let id = read.step.last_path_input().map(|at| read.step.inputs[at].value.to_text());
        let mut pairs =
            facts.iter().filter_map(|own| Some((own, read.facts.iter().find(|it| it.name == own.name)?)));
        let is_rare = |text: &str| !is_steady(text) || self.resources.unique(text).is_some();
        // Where any data may be changed, a wrong guess does no harm.
        let is_enough = self.session.writes == Writes::Anything || id.is_some_and(|id| is_rare(&id));
        pairs.clone().all(|(own, shown)| own.value == shown.value)
            && (is_enough || pairs.any(|(own, _)| is_rare(&own.value.to_text())))
    }
}
