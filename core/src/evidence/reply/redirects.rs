//! The replies that led to a reply.

use super::Replies;
use super::protocol::Context;
use crate::document::{Dialect, Json};
use crate::evidence::classifier::Classifier;
use crate::evidence::facts::shape::without_fresh_values;
use crate::evidence::{Change, Finding, Outcome, Part};
use crate::observation::sample::{Samples, Seen};
use crate::observation::snapshot::Redirect;

fn spelled(chain: &Seen<'_, &[Redirect]>) -> String {
    let hops: Vec<_> =
        chain.value.iter().map(|hop| format!("{} to {}", hop.status, hop.location())).collect();
    if hops.is_empty() { "none".to_owned() } else { without_fresh_values(&hops.join(", "), chain.places()) }
}

pub(in crate::evidence) fn hop_title(index: usize) -> String {
    format!("Redirect {}", index + 1)
}

impl Classifier<'_> {
    pub(super) fn redirects(&mut self, replies: &Replies<'_>) -> Outcome {
        if replies.values().all(|reply| reply.redirects().is_empty()) {
            return Outcome::default();
        }
        let chains = replies.map(|reply| reply.redirects());
        let statuses = chains.map(|chain| Vec::from_iter(chain.iter().map(|hop| hop.status)));
        let mut outcome = self.label(&statuses, |witness| {
            Finding::new(Part::Redirect, Change::Redirect, "redirect", chains.at(witness).map(spelled))
        });

        // A first visit may be sent round where later ones are not.
        let longest = chains.values().map(|chain| chain.len()).max().unwrap_or(0);
        for length in 1..=longest {
            for index in 0..length {
                if let Some(hops) = chains.part(|chain| chain.get(index).filter(|_| chain.len() == length)) {
                    outcome.extend(self.hop(&hops, index));
                }
            }
        }
        outcome
    }

    fn hop(&mut self, hops: &Samples<'_, &Redirect>, index: usize) -> Outcome {
        let mut outcome = Outcome::default();
        if self.ignored_header("location").is_none() {
            let targets = hops.map(|hop| format!(r#"{{"Location":{}}}"#, Json::of(hop.location()).as_str()));
            let targets = targets.map(String::as_str);
            outcome.extend(self.trees(Part::Redirect, Dialect::Headers, &targets).unwrap_or_default());
        }

        let headers = hops.map(|hop| {
            let all = hop.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            all.filter(|(name, _)| !["location", "content-type"].contains(name)).collect()
        });
        let mut of_headers = self.headers(&headers, Context { body_differs: true, is_head_request: false });
        for finding in of_headers.findings.iter_mut().chain(&mut of_headers.unsettled) {
            finding.place.path += &format!(" (redirect {})", index + 1);
        }
        outcome.extend(of_headers);
        outcome.titled(|| hop_title(index))
    }
}
