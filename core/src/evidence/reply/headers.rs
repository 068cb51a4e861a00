//! Headers, once what the protocol and the rules make meaningless is out of the way.

use std::collections::BTreeMap;

use super::protocol::{self, Context, header_name, meaning};
use crate::document::{Dialect, Json};
use crate::evidence::classifier::Classifier;
use crate::evidence::{Change, Finding, Outcome, Part, SetAside};
use crate::observation::sample::Samples;

/// Lower-case names with their values.
type Headers<'h> = Vec<(&'h str, &'h str)>;

fn find<'h>(sorted: &Headers<'h>, name: &str) -> Option<&'h str> {
    sorted.binary_search_by_key(&name, |(other, _)| other).ok().map(|at| sorted[at].1)
}

impl Classifier<'_> {
    pub(super) fn headers(&mut self, headers: &Samples<'_, Headers<'_>>, context: Context) -> Outcome {
        let headers = headers.map(|headers| {
            let mut sorted = headers.clone();
            sorted.sort_unstable();
            sorted
        });
        if self.has_unmatched_rules() {
            for (name, value) in &headers.records().head.value {
                _ = (self.ignored_header(name), self.note_ignored_text(value));
            }
        }

        let mut outcome = Outcome::default();
        let values = |name: &str| headers.map(|sample| find(sample, name));
        let mut names = differing(&headers);
        names.retain(|name| {
            let reason = protocol::reason(name, values, context).or_else(|| self.ignored_header(name));
            let Some(reason) = reason else { return true };
            let example = headers.records().map(|sample| find(&sample.value, name));
            if !example.agree() {
                let example = example.map(Option::unwrap_or_default);
                outcome.noise.push(SetAside::new(reason, Part::Header, header_name(name), example));
            }
            false
        });
        if names.is_empty() {
            return outcome;
        }

        let texts = headers.map(|sample| {
            let values = names.iter().flat_map(|name| meaning(name, find(sample, name)));
            Json::of(&values.collect::<BTreeMap<_, _>>())
        });
        outcome
            .extend(self.trees(Part::Header, Dialect::Headers, &texts.map(Json::as_str)).unwrap_or_default());
        outcome.findings.iter_mut().for_each(|finding| show_as_sent(finding, &headers));
        outcome
    }
}

/// Only headers that differ somewhere are worth reading closely.
fn differing<'h>(headers: &Samples<'_, Headers<'h>>) -> Vec<&'h str> {
    let record = &headers[0].value;
    let mut names = Vec::new();
    for sample in headers.chunk_by(|a, b| a.value == b.value).skip(1).map(|alike| &alike[0].value) {
        let changed = sample.iter().filter(|(name, value)| find(record, name) != Some(value));
        let gone = record.iter().filter(|(name, _)| find(sample, name).is_none());
        names.extend(changed.chain(gone).map(|(name, _)| *name));
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// Reviewers see a header as it was sent, not as it was sorted for comparing.
fn show_as_sent(finding: &mut Finding, headers: &Samples<'_, Headers<'_>>) {
    let name = finding.subject.to_ascii_lowercase();
    let sent = headers.records().map(|sample| find(&sample.value, &name));
    if !sent.agree() && finding.change != Change::Unstable {
        let sent = sent.map(|value| value.map(|value| Json::of(&value.replace('\n', ", "))));
        (finding.place.before, finding.place.after) = (sent.base, sent.head);
    }
}
