//! The requests that a service sent to its upstreams.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Replies;
use crate::document::{Document, Json, Node};
use crate::evidence::classifier::Classifier;
use crate::evidence::facts::shape::{without_any_values, without_fresh_values};
use crate::evidence::reply::is_of_transport;
use crate::evidence::{Outcome, Part};
use crate::observation::snapshot::{Call, Reply};

#[derive(Serialize)]
struct Compared<'c> {
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'c str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: &'c Option<Json>,
    headers: BTreeMap<&'c str, &'c str>,
}

fn calls<'r>(reply: &Reply<'r>) -> &'r [Call] {
    reply.effects().map_or(&[], |effects| &effects.calls)
}

impl Classifier<'_> {
    pub(super) fn calls(&mut self, replies: &Replies<'_>) -> Outcome {
        let mut outcome = Outcome::default();
        for upstream in BTreeSet::from_iter(replies.values().flat_map(calls).map(|call| &call.upstream)) {
            let lists = replies.map_seen(|reply| {
                let own = calls(&reply.value).iter().filter(|call| call.upstream == *upstream);
                let mut list = Vec::from_iter(own.map(|call| self.compared(call)));
                // Calls that are made side by side come in any order.
                if list.len() > 1 {
                    list.sort_by_cached_key(|call| {
                        let call = call.as_str();
                        (
                            without_any_values(call),
                            without_fresh_values(call, reply.places()),
                            call.to_owned(),
                        )
                    });
                }
                list
            });
            let is_mail = replies.values().flat_map(calls).any(|it| it.upstream == *upstream && it.is_mail());
            let tell = |is_lost, call: &str| {
                let (time, verb) =
                    (if is_lost { "no longer" } else { "now" }, if is_mail { "sent" } else { "called with" });
                format!("{time} {verb} {}", line(call))
            };
            outcome.extend(
                self.records(Part::Call, upstream, &lists, tell).titled(|| format!("Calls to {upstream}")),
            );
        }
        outcome
    }

    fn compared(&mut self, call: &Call) -> Json {
        let mut headers = BTreeMap::from_iter(call.headers.iter().map(|(name, value)| (&**name, &**value)));
        headers.retain(|name, _| {
            !is_of_transport(name)
                && !["host", "accept-encoding"].contains(name)
                && self.ignored_header(name).is_none()
        });
        // Clients draw one for each mail, so only its presence is compared.
        if let Some(id) = headers.get_mut("message-id").filter(|_| call.is_mail()) {
            *id = "(any)";
        }
        Json::of(&Compared {
            method: (!call.is_mail()).then_some(&call.method),
            path: with_sorted_query(&call.path),
            body: &call.body,
            headers,
        })
    }
}

/// The values of a field that is repeated keep their order, since they are a list.
fn with_sorted_query(target: &str) -> String {
    let Some((path, query)) = target.split_once('?') else { return target.to_owned() };
    let mut fields = Vec::from_iter(query.split('&'));
    fields.sort_by_key(|field| field.split('=').next());
    format!("{path}?{}", fields.join("&"))
}

/// `POST /send {"to":"ada"}`.
fn line(call: &str) -> String {
    let Ok(call) = Document::from_json(call) else { return String::new() };
    let parts = ["method", "path", "body"].map(|key| call.root().get(key).map(Node::to_json));
    Vec::from_iter(parts.iter().flatten().map(Json::to_text)).join(" ")
}
