//! What a run meant to compare and did not, and what that does to its verdict.

use std::collections::BTreeSet;

use super::Status;
use crate::evidence::FEW_STARTS;
pub use crate::evidence::{Gap, GapKind};
use crate::report::{Cause, Item, Report, Verdict};

/// The status of a part with these verdicts. No part with a gap passes, and neither does one that compared nothing.
pub(super) fn status(verdicts: &[Verdict], gaps: &[Gap]) -> Status {
    match verdicts.iter().max() {
        Some(_) if gaps.is_empty() && verdicts.contains(&Verdict::Changed) => Status::Changed,
        Some(worst) if gaps.is_empty() => Status::from(*worst),
        _ => Status::Failed,
    }
}

impl Item {
    pub(super) fn of_gap(name: String, gap: &Gap) -> Self {
        Self { gap: Some(gap.kind), ..Self::unanswered(name, Verdict::NotChecked, &gap.reason) }
    }
}

impl Report {
    /// For a run that ended early: the items at these indexes are not checked, and what they showed is unsettled.
    pub fn leave_open(&mut self, open: &[usize]) {
        let findings = &mut self.findings;
        let gap = Gap::new(GapKind::Stopped, "it differed, and the run ended before that was settled");
        let names =
            BTreeSet::from_iter(open.iter().filter_map(|at| Some(findings.items.get(*at)?.name.clone())));
        let is_open = |cause: &mut Cause| {
            let is_reproduced = cause.starts.is_some_and(|it| it.base.of.min(it.head.of) >= FEW_STARTS);
            !is_reproduced && cause.places.iter().all(|place| names.contains(&place.item))
        };
        findings.unsettled.extend(findings.causes.extract_if(.., is_open));

        let changed =
            BTreeSet::from_iter(findings.causes.iter().flat_map(|it| &it.places).map(|it| &it.item));
        for item in
            findings.items.iter_mut().filter(|it| names.contains(&it.name) && !changed.contains(&it.name))
        {
            let (sides, layout) = (item.sides.take(), item.layout.take());
            *item = Item { sides, layout, ..Item::of_gap(item.name.clone(), &gap) };
        }
        findings.verdict = findings.verdict_of_items().unwrap_or(findings.verdict);
    }
}
