//! Finds out by trying which resources a path takes, where names do not tell, as with `POST /new` and `GET /id/{id}`.

use super::compose::RequestOptions;
use super::counters::Event;
use super::explorer::Explorer;
use super::tuning::KINDS_FOR_A_PATH;
use crate::catalog::Origin;
use crate::plan::step::OperationId;

impl Explorer<'_, '_> {
    /// Gives each declared read that lacks only its last resource those that no path is known to take.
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
            let Some(wanted) = kinds.pop().filter(|it| self.resources.of_kind(it).next().is_none()) else {
                continue;
            };
            if kinds.iter().any(|it| self.resources.alive(it).next().is_none()) {
                continue;
            }
            let mut others = self.resources.kinds();
            others.retain(|it| !taken.contains(it));
            others.into_iter().take(KINDS_FOR_A_PATH).find(|other| self.try_kind(read, other, &wanted));
        }
    }

    /// Returns whether a read that wants one kind took a resource of another. They are then one.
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

        self.resources.rename_kind(other, wanted);
        let outcome = self.ask(read, &RequestOptions { focus: vec![resource], ..RequestOptions::default() });
        // To be turned away from a resource, one must have named it.
        let is_taken = outcome.is_some_and(|it| matches!(it.status, 200..300 | 403));
        match is_taken {
            true => self.session.catalog.rename_kind(other, wanted),
            false => self.resources.rename_kind(wanted, other),
        }
        is_taken
    }
}
