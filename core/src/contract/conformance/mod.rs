//! Contract against behaviour: which observed changes the contracts declare, which replies newly
//! violate theirs, and which operations no route reached.

mod coverage;
mod declared;
mod matching;
mod violations;

pub use coverage::{Coverage, MissedOperation, ServiceCoverage};
pub(crate) use declared::Observed;
pub(crate) use matching::Router;
pub(crate) use violations::Breach;

use crate::contract::model::{Contract, Direction, Media, Operation, Response, covers, essence};
use crate::contract::schema::Shapes;
use crate::contract::{Severity, Spec, changed_operations, with_contracts};
use crate::document::Document;
use crate::observation::snapshot::{Body, Entry, Reply, Snapshot};
use crate::{Error, Options};

use crate::sides::{Side, Sides};

/// The two sides' contracts, ready to judge the two sides' replies.
pub(crate) struct Conformance<'d> {
    contracts: Sides<&'d Contract<'d>>,
    routers: Sides<Router<'d>>,
    shapes: Sides<Shapes<'d>>,
    /// For each operation that changed, by its name in head: the worst change in what it demands of a request.
    changed: rustc_hash::FxHashMap<&'d str, Option<Severity>>,
}

pub(crate) type Operations<'d> = Sides<Option<&'d Operation<'d>>>;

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
    sides: Sides<Answer<'c, 'd>>,
    request_change: Option<Severity>,
}

impl<'d> Conformance<'d> {
    pub(crate) fn new(contracts: Sides<&'d Contract<'d>>) -> Self {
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

    /// What each side's contract calls a route.
    pub(crate) fn operations(
        &self,
        snapshots: Sides<&Snapshot<'_>>,
        entries: Sides<&Entry<'_>>,
    ) -> Operations<'d> {
        Sides::BOTH.map(|side| self.routers[side].find(&snapshots[side].base_url, entries[side]))
    }

    pub(crate) fn exchange<'c>(
        &'c self,
        operations: Operations<'d>,
        replies: Sides<Reply<'c>>,
    ) -> Option<Exchange<'c, 'd>> {
        let described = operations.head.or(operations.base)?;
        Some(Exchange {
            sides: Sides::BOTH.map(|side| self.answer(side, operations, replies[side])).both()?,
            request_change: self.changed.get(described.name.as_str()).copied().flatten(),
        })
    }

    /// The rules of its side's contract that one reply breaks.
    pub(crate) fn breaches(&self, side: Side, operations: Operations<'d>, reply: Reply<'_>) -> Vec<Breach> {
        self.answer(side, operations, reply).map(|answer| answer.breaches()).unwrap_or_default()
    }

    fn answer<'c>(
        &'c self,
        side: Side,
        operations: Operations<'d>,
        reply: Reply<'c>,
    ) -> Option<Answer<'c, 'd>> {
        let body = if let Body::Json(json) = reply.body() { Document::from_json(json).ok() } else { None };
        Some(Answer {
            reply,
            status: own_status(reply)?,
            operation: operations[side],
            shapes: &self.shapes[side],
            body,
        })
    }
}

/// Loads the contracts, if there are any, and lends them to `work`.
pub(crate) fn with_conformance<T>(
    specs: Option<Sides<&Spec<'_>>>,
    options: &Options,
    work: impl FnOnce(Option<&Conformance<'_>>) -> T,
) -> Result<T, Error> {
    match specs {
        Some(specs) => {
            with_contracts(specs, options, |contracts, _| work(Some(&Conformance::new(contracts))))
        }
        None => Ok(work(None)),
    }
}

fn own_status(reply: Reply<'_>) -> Option<u16> {
    let last = reply.answer().ok()?;
    Some(reply.redirects().first().map_or(last, |redirect| redirect.status))
}
