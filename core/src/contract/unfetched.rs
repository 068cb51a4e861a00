//! A `$ref` that only a fetch could follow. Where both sides have it, the change cannot have altered what it leads to.

use rustc_hash::FxHashMap;

use super::model::{Contract, Gaps, Operation};
use crate::sides::Sides;

/// Takes such references out of the problems of each operation and path that has the same ones on both sides.
pub(super) fn settle(contracts: &mut Sides<Contract<'_>>) {
    if contracts.any(|it| it.unfetched.is_empty()) {
        return;
    }
    let Sides { base, head } = contracts;
    let in_base =
        FxHashMap::from_iter(base.operations.iter().enumerate().map(|(at, it)| (it.name.clone(), at)));
    for new in &mut head.operations {
        let Some(old) = in_base.get(&new.name).map(|at| &mut base.operations[*at]) else { continue };
        let both = references(old, &base.unfetched).zip(references(new, &head.unfetched));
        if let Some((shared, _)) = both.filter(|(own, other)| own == other && old.gaps.all == new.gaps.all) {
            head.unknown.extend(shared);
            [old, new].into_iter().for_each(take_as_read);
        }
    }

    head.unread_paths.retain(|(path, problem)| {
        let Some(reference) = head.unfetched.get(problem) else { return true };
        let is_alike =
            |(own, problem): &(&str, String)| own == path && base.unfetched.get(problem) == Some(reference);
        let Some(at) = base.unread_paths.iter().position(is_alike) else { return true };
        base.unread_paths.remove(at);
        head.unknown.insert(reference);
        false
    });
}

/// Sorted. Nothing if the operation has a problem of another kind.
fn references<'d>(operation: &Operation<'_>, unfetched: &FxHashMap<String, &'d str>) -> Option<Vec<&'d str>> {
    let mut all: Vec<_> =
        operation.problems.iter().map(|it| unfetched.get(it).copied()).collect::<Option<_>>()?;
    all.sort_unstable();
    all.dedup();
    Some(all)
}

/// What is missing from it is missing from both sides, so the rest can be compared in full.
fn take_as_read(operation: &mut Operation<'_>) {
    operation.problems.clear();
    operation.gaps = Gaps { all: operation.gaps.all, ..Gaps::default() };
    for response in &mut operation.responses {
        response.incomplete &= response.at.get("$ref").is_some();
    }
}
