//! Holds a route's findings and replies against the two sides' contracts.

use rustc_hash::FxHashSet;

use super::Replies;
use crate::contract::conformance::{Breach, Conformance, Exchange, Observed, Operations};
use crate::document::Document;
use crate::evidence::classifier::{Classifier, Mode};
use crate::evidence::profile::{Look, Stability};
use crate::evidence::ruling::Ruling;
use crate::evidence::{Change, Finding, Outcome, Part, Place};
use crate::sides::{Side, Sides};

impl Classifier<'_> {
    /// Marks each change of status or shape as declared or not, and weighs each violation that head's record has.
    pub(in crate::evidence) fn contracts<'d>(
        &self,
        conformance: &Conformance<'d>,
        operations: Operations<'d>,
        replies: &Replies<'_>,
        outcome: &mut Outcome,
    ) {
        let Some(exchange) = conformance.exchange(operations, replies.records().map(|it| it.value)) else {
            return;
        };
        for finding in &mut outcome.findings {
            finding.declared = is_declared(&exchange, finding);
        }

        let breaches = exchange.new_breaches();
        if breaches.is_empty() {
            return;
        }
        let replies = if self.mode == Mode::Sampling { replies.clone() } else { replies.only_records() };
        let broken = replies.map_seen(|reply| {
            let breaches = conformance.breaches(reply.side(), operations, reply.value);
            breaches.iter().map(Breach::key).collect::<FxHashSet<_>>()
        });
        for breach in breaches {
            let weighed = self.weigh_keys(
                &broken.map(|keys| keys.contains(&breach.key())),
                Look::Structure,
                Stability::Firm,
            );
            let is_heads = weighed.lead.as_ref().is_some_and(|lead| lead.contrast.side == Side::Head);
            // What base breaks too, if only now and then, is no news.
            if is_heads && !matches!(weighed.ruling, Ruling::Noise(_)) {
                self.enter(&weighed, violation(breach), outcome);
            }
        }
    }
}

fn violation(breach: Breach) -> Finding {
    let place = Place {
        path: breach.subject.clone(),
        pointer: breach.pointer,
        after: breach.value,
        ..Place::default()
    };
    let edit = Sides::new(String::new(), breach.rule);
    Finding { place, ..Finding::new(Part::Contract, Change::Violation, &breach.subject, edit) }
}

fn is_declared(exchange: &Exchange<'_, '_>, finding: &Finding) -> Option<bool> {
    let pointer = finding.place.pointer.as_deref();
    let after = finding.place.after.as_ref().and_then(|value| Document::from_json(value.as_str()).ok());
    exchange.declares(match (finding.part, finding.change) {
        (_, Change::Status) => Observed::Status,
        (_, Change::ContentType) => Observed::ContentType,
        (Part::Header, Change::Added) => Observed::HeaderAdded(&finding.name),
        (Part::Header, Change::Removed) => Observed::HeaderRemoved(&finding.name),
        (Part::Body, Change::Added) => Observed::FieldAdded(pointer?),
        (Part::Body, Change::Removed) => Observed::FieldRemoved(pointer?),
        (Part::Body, Change::Type) => Observed::Type(pointer?, after.as_ref()?.root()),
        (Part::Body, Change::Format) => Observed::Format(pointer?),
        _ => return None,
    })
}
