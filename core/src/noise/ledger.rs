//! The count of all that was set aside.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::report::{Evidence, Noise, Part};
use crate::words::shortened;

/// Why a difference is noise.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Excuse {
    pub evidence: Evidence,
    pub why: Cow<'static, str>,
}

impl Excuse {
    pub(crate) const VARIED: Self = Self::new(Evidence::Varied, "it varied between samples of before");

    pub(crate) const fn new(evidence: Evidence, why: &'static str) -> Self {
        Self { evidence, why: Cow::Borrowed(why) }
    }
}

/// One difference that is noise.
#[derive(Debug, Clone)]
pub(crate) struct SetAside {
    excuse: Excuse,
    pub part: Part,
    subject: String,
    values: [String; 2],
}

impl SetAside {
    pub(crate) fn new(excuse: Excuse, part: Part, subject: String, values: [&str; 2]) -> Self {
        Self { excuse, part, subject, values: values.map(|value| shortened(value, 80).into_owned()) }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    entries: Vec<Noise>,
    positions: FxHashMap<(Excuse, Part, String), usize>,
}

impl Ledger {
    /// All that one item set aside comes in one call.
    pub(crate) fn add(&mut self, item: &str, set_aside: &[SetAside]) {
        for SetAside { excuse, part, subject, values: [before, after] } in set_aside.iter().cloned() {
            let at =
                *self.positions.entry((excuse, part, subject)).or_insert_with_key(|(excuse, _, subject)| {
                    let (evidence, why, path) = (excuse.evidence, excuse.why.to_string(), subject.clone());
                    self.entries.push(Noise {
                        evidence,
                        part,
                        path,
                        why,
                        count: 0,
                        items: Vec::new(),
                        before,
                        after,
                    });
                    self.entries.len() - 1
                });
            let entry = &mut self.entries[at];
            entry.count += 1;
            if entry.items.last().is_none_or(|last| last != item) {
                entry.items.push(item.to_owned());
            }
        }
    }

    pub(crate) fn into_noise(mut self) -> Vec<Noise> {
        self.entries.sort_by_key(|entry| entry.evidence);
        self.entries
    }
}
