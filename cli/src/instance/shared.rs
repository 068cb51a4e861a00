//! What all starts of a service share.

use super::calls::CallCounts;
use super::settle_delay::SettleDelay;
use crate::parallel::lock;
use samediff_core::report::differential::Gap;
use samediff_core::sides::Sides;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

/// What each start's watch uses and adds to.
pub(super) struct Shared {
    pub call_counts: Sides<CallCounts>,
    pub settle_delay: Mutex<SettleDelay>,
    /// A call or a row has strayed, and waiting is now likely to catch it.
    pub has_missed_effects: AtomicBool,
    pub gaps: Mutex<Vec<Gap>>,
}

impl Shared {
    /// Each start may find the same one.
    pub fn note_gap(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.iter().any(|known| known.kind == gap.kind && known.subject == gap.subject) {
            gaps.push(gap);
        }
    }
}
