//! Contract against behaviour: which observed changes the contracts declare, which replies newly
//! violate theirs, and which operations no route reached.

mod declared;
mod matching;
mod violations;

pub(crate) use declared::Observed;

use matching::Router;

use crate::contract::model::{Contract, Direction, Media, Operation, Response, Trigger, covers, essence};
use crate::contract::schema::Shapes;
use crate::contract::{Severity, changed_operations};
use crate::document::Document;
use crate::observation::snapshot::{Body, Entry, Reply, Snapshot};
use crate::report::{Coverage, MissedOperation};

/// The two sides' contracts, ready to judge the two sides' replies.
pub(crate) struct Conformance<'d> {
    contracts: [&'d Contract<'d>; 2],
    routers: [Router<'d>; 2],
    shapes: [Shapes<'d>; 2],
    /// For each operation that changed, by its name in head: the worst change in what it demands of a request.
    changed: rustc_hash::FxHashMap<&'d str, Option<Severity>>,
}

/// One side's reply to a route, beside what its contract says of it.
struct Answer<'c, 'd> {
    reply: Reply<'c>,
    /// The operation's own status: the first redirect's, if the reply came from somewhere else.
    status: u16,
    operation: Option<&'d Operation<'d>>,
    shapes: &'c Shapes<'d>,
    body: Option<Document<'c>>,
}

impl<'d> Answer<'_, 'd> {
    fn response_for(&self, status: u16) -> Option<&'d Response<'d>> {
        let (responses, code) = (&self.operation?.responses, status.to_string());
        let with = |status: &str| responses.iter().find(|response| response.status == status);
        with(&code)
            .or_else(|| responses.iter().find(|response| response.is_range_of(&code)))
            .or_else(|| with("default"))
    }

    /// Nothing after a redirect, where the headers and body are another operation's.
    fn response(&self) -> Option<&'d Response<'d>> {
        self.response_for(self.status).filter(|_| self.reply.redirects().is_empty())
    }

    fn media(&self) -> Option<&'d Media<'d>> {
        let sent = essence(self.reply.content_type());
        let including = self.response()?.content.iter().filter(|media| covers(&media.essence(), &sent));
        including.min_by_key(|media| media.name.matches('*').count())
    }
}

/// One route that both sides answered, and that at least one contract describes.
pub(crate) struct Exchange<'c, 'd> {
    sides: [Answer<'c, 'd>; 2],
    request_change: Option<Severity>,
}

impl<'d> Conformance<'d> {
    pub(crate) fn new(contracts: [&'d Contract<'d>; 2]) -> Self {
        let mut changed = rustc_hash::FxHashMap::default();
        for (operation, direction, severity) in changed_operations(contracts) {
            let worst: &mut Option<Severity> = changed.entry(operation.name.as_str()).or_default();
            if direction == Direction::Request {
                *worst = Some(worst.map_or(severity, |worst| worst.min(severity)));
            }
        }
        let shapes = contracts.map(|contract| Shapes::new(&contract.terms));
        Self { contracts, routers: contracts.map(Router::new), shapes, changed }
    }

    pub(crate) fn exchange<'c>(
        &'c self,
        snapshots: [&Snapshot<'_>; 2],
        entries: [&'c Entry<'c>; 2],
    ) -> Option<Exchange<'c, 'd>> {
        let operations = [0, 1].map(|side| self.routers[side].find(&snapshots[side].base_url, entries[side]));
        let described = operations[1].or(operations[0])?;
        let answer = |side: usize| {
            let reply = entries[side].replies().next()?;
            let body =
                if let Body::Json(json) = reply.body() { Document::from_json(json).ok() } else { None };
            Some(Answer {
                reply,
                status: own_status(reply)?,
                operation: operations[side],
                shapes: &self.shapes[side],
                body,
            })
        };
        Some(Exchange {
            sides: [answer(0)?, answer(1)?],
            request_change: self.changed.get(described.name.as_str()).copied().flatten(),
        })
    }

    pub(crate) fn coverage(&self, head: &Snapshot<'_>) -> Coverage {
        let succeeded = |entry: &&Entry<'_>| {
            entry.replies().next().and_then(own_status).is_some_and(|status| (200..400).contains(&status))
        };
        let reached = head
            .routes
            .iter()
            .filter(succeeded)
            .filter_map(|entry| self.routers[1].find(&head.base_url, entry));
        let reached: rustc_hash::FxHashSet<_> = reached.map(|operation| &operation.name).collect();
        let called =
            self.contracts[1].operations.iter().filter(|operation| operation.trigger == Trigger::Client);
        let missed = called.clone().filter(|operation| !reached.contains(&operation.name));
        let mut missed: Vec<_> = missed
            .map(|Operation { name, .. }| MissedOperation {
                operation: name.clone(),
                changed: self.changed.contains_key(name.as_str()),
            })
            .collect();
        missed.sort_by_key(|missed| !missed.changed);
        Coverage { operations: called.count(), missed }
    }
}

fn own_status(reply: Reply<'_>) -> Option<u16> {
    let last = reply.answer().ok()?;
    Some(reply.redirects().first().map_or(last, |redirect| redirect.status))
}
