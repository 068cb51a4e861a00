//! What replies have taught about one operation: who may ask it, and which values get through.

use std::collections::{BTreeMap, BTreeSet};

use super::probes::{Origin, Probe};

const FAIR_TRIES: u32 = 8;

/// How far an operation is held back after it did harm.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Restraint {
    #[default]
    None,
    /// It gets only values that should get through, and only resources that the walk made.
    Gentle,
    Banned,
}

#[derive(Default)]
pub(in crate::explore) struct Lore {
    /// How often each caller got each status.
    pub statuses: BTreeMap<(usize, u16), usize>,
    /// A request was not sent, since it would have changed data that exploring did not create.
    pub was_held_back: bool,
    pub(super) restraint: Restraint,
    /// Optional slots without which it is refused.
    pub(super) needed: BTreeSet<usize>,
    /// The nouns of the fields in its replies.
    pub(super) fields: BTreeSet<String>,
    /// The kinds of resource that it has made.
    pub(super) makes: BTreeSet<String>,
    /// How many items it lists without parameters.
    pub(super) length: usize,
    /// Its first page has been long.
    pub(super) is_paged: bool,
    /// It has been refused for the state of a resource that it named.
    pub(super) is_choosy: bool,
    /// How often it took the same request again and again without refusing one.
    pub(super) endless_runs: u32,
    pub(super) has_etag: bool,
    pub(super) bytes: usize,
    /// Each status with the words of its refusal.
    pub(super) kinds_of_reply: BTreeSet<(u16, String)>,
    /// For each stage of the resource in its path, how often it got through there and how often it did not.
    pub(super) stages: BTreeMap<String, (u32, u32)>,
    /// By such a stage, a slot and one of its choices: whether that ever got through.
    pub(super) moves: BTreeMap<(String, usize, String), bool>,
    /// For a list: the values that were tried alone, by slot, and whether each found an item.
    pub(super) finds: Vec<((usize, Probe), bool)>,
    /// The stages to which it has brought that resource.
    pub(super) leads_to: BTreeSet<String>,
    /// By slot: how often a value from there got through, and how often it was blamed.
    records: BTreeMap<(usize, Origin), (u32, u32)>,
}

impl Lore {
    pub fn count(&self, wanted: impl Fn(usize, u16) -> bool) -> usize {
        self.statuses
            .iter()
            .filter(|((caller, status), _)| wanted(*caller, *status))
            .map(|(_, count)| count)
            .sum()
    }

    pub fn successes(&self) -> usize {
        self.count(|_, status| status < 400)
    }

    pub fn lets_through(&self, caller: usize) -> bool {
        self.count(|own, status| own == caller && status < 400) > 0
    }

    /// How often it has refused this caller for who it is, unless it ever let it through.
    pub(super) fn rebuffs(&self, caller: usize) -> usize {
        let rebuffs = self.count(|own, status| own == caller && matches!(status, 401 | 403));
        if self.lets_through(caller) { 0 } else { rebuffs }
    }

    /// One refusal may be for a field, or for another's resource.
    pub(super) fn shuts_out(&self, caller: usize) -> bool {
        self.rebuffs(caller) > 2
    }

    /// Whether a resource at this stage is worth trying.
    pub(super) fn takes(&self, stage: Option<&str>) -> bool {
        let record = stage.and_then(|stage| self.stages.get(stage));
        record.is_none_or(|(successes, refusals)| *successes > 0 || *refusals < 2)
    }

    pub(super) fn credit(&mut self, slot: usize, origin: Origin) {
        self.records.entry((slot, origin)).or_default().0 += 1;
    }

    pub(super) fn blame(&mut self, slot: usize, origin: Origin) {
        self.records.entry((slot, origin)).or_default().1 += 1;
    }

    /// Whether an origin may have failed only by bad luck, and so deserves another try now and then.
    pub(super) fn may_be_unlucky(&self, slot: usize, origin: Origin) -> bool {
        self.records.get(&(slot, origin)).is_none_or(|(wins, losses)| *losses < FAIR_TRIES * (wins + 1))
    }

    /// The best first. Among those that were never tried, the given order holds.
    pub(super) fn ranked(&self, slot: usize, mut origins: Vec<Origin>) -> Vec<Origin> {
        let promise = |origin: &Origin| {
            let (wins, losses) = self.records.get(&(slot, *origin)).copied().unwrap_or_default();
            let credit = match origin {
                // A resource is mostly refused for its state, which says nothing against naming one.
                Origin::Resource if wins > 0 => return 1.0,
                Origin::Resource => 4.0,
                _ => 3.0 * f64::from(wins) + 1.0,
            };
            credit / (credit + f64::from(losses) + 1.0)
        };
        origins.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        origins
    }
}
