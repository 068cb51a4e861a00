//! Holds the routes' findings and replies against the two sides' contracts.

use super::routes::{Pairing, Route};
use crate::compare::causes::Compared;
use crate::compare::finding::{Change, Finding};
use crate::contract::conformance::{Conformance, Exchange, Observed};
use crate::document::Document;
use crate::report::{Part, Place};
use crate::sides::Sides;

/// Marks each change of status or shape as declared or not, and adds a finding for each new violation.
pub(super) fn judge(
    conformance: &Conformance<'_>,
    pairing: &Pairing<'_>,
    routes: &[Route<'_>],
    compared: &mut [Compared],
) {
    let snapshots = Sides::new(pairing.base.snapshot, pairing.head.snapshot);
    for (route, Compared { outcome, .. }) in routes.iter().zip(compared) {
        let Some(exchange) =
            route.entries().and_then(|[base, head]| conformance.exchange(snapshots, Sides { base, head }))
        else {
            continue;
        };
        for finding in &mut outcome.findings {
            finding.declared = is_declared(&exchange, finding);
        }
        outcome.findings.extend(exchange.new_breaches().into_iter().map(|breach| Finding {
            place: Place {
                path: breach.subject.clone(),
                pointer: breach.pointer,
                after: breach.value,
                ..Place::default()
            },
            ..Finding::new(Part::Contract, Change::Violation, &breach.subject, [String::new(), breach.rule])
        }));
    }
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
