//! A long common subsequence in near-linear time.
//!
//! Keys that occur once on each side anchor the match, and Myers' algorithm fills short windows
//! between them. The result is not always the longest, but no input makes it slow.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Token};
use rustc_hash::FxHashMap;

use crate::sides::Sides;

/// An index into before and an index into after.
pub(crate) type Pair = (usize, usize);

/// Myers' cost grows with the square of this.
const WINDOW: usize = 512;

/// Pairs of equal keys, rising on both sides.
pub(crate) fn common(before: &[u64], after: &[u64]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    trimmed(before, after, (0..before.len(), 0..after.len()), &mut pairs, |left, right, pairs| {
        let unique = unique_pairs(left.clone().map(|i| (i, before[i])), right.clone().map(|j| (j, after[j])));
        let anchors =
            if left.len().max(right.len()) <= WINDOW { Vec::new() } else { longest_rising(&unique) };
        for (gap, anchor) in gaps(&anchors, left, right).zip(anchors.iter().map(Some).chain([None])) {
            trimmed(before, after, gap, pairs, |left, right, pairs| {
                windows(before, after, left, right, pairs)
            });
            pairs.extend(anchor);
        }
    });
    pairs
}

/// Pairs the equal ends of a gap, and hands what lies between them to `middle`.
fn trimmed(
    before: &[u64],
    after: &[u64],
    (left, right): (Range<usize>, Range<usize>),
    pairs: &mut Vec<Pair>,
    middle: impl FnOnce(Range<usize>, Range<usize>, &mut Vec<Pair>),
) {
    let equal = |&(i, j): &Pair| before[i] == after[j];
    let start = left.clone().zip(right.clone()).take_while(equal).count();
    pairs.extend(left.clone().zip(right.clone()).take(start));
    let (left, right) = (left.start + start..left.end, right.start + start..right.end);
    let end = left.clone().rev().zip(right.clone().rev()).take_while(equal).count();
    if left.len() > end && right.len() > end {
        middle(left.start..left.end - end, right.start..right.end - end, pairs);
    }
    pairs.extend((left.end - end..left.end).zip(right.end - end..right.end));
}

fn windows(
    before: &[u64],
    after: &[u64],
    mut left: Range<usize>,
    mut right: Range<usize>,
    pairs: &mut Vec<Pair>,
) {
    while !left.is_empty() && !right.is_empty() {
        let ends = (left.end.min(left.start + WINDOW), right.end.min(right.start + WINDOW));
        let mut found = myers(&before[left.start..ends.0], &after[right.start..ends.1]);
        // A window's tail is matched again in the next, where its true partners may lie.
        if ends != (left.end, right.end) {
            found.truncate(found.len().div_ceil(2));
        }
        let (i, j) = found.last().map_or((0, 0), |&(i, j)| (i + 1, j + 1));
        pairs.extend(found.iter().map(|&(i, j)| (left.start + i, right.start + j)));
        let step = if i.max(j) < WINDOW / 4 { (WINDOW / 4, WINDOW / 4) } else { (i, j) };
        if ends == (left.end, right.end) {
            break;
        }
        (left.start, right.start) = (left.start + step.0, right.start + step.1);
    }
}

fn myers(before: &[u64], after: &[u64]) -> Vec<Pair> {
    let mut ids = FxHashMap::default();
    let Sides { base: left, head: right } = Sides::new(before, after).map(|keys| {
        let intern = |key: &u64| {
            let next = Token(ids.len() as u32);
            *ids.entry(*key).or_insert(next)
        };
        keys.iter().map(intern).collect::<Vec<_>>()
    });
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &left, &right, ids.len() as u32);
    let kept = (0..before.len()).filter(|&i| !diff.is_removed(i as u32));
    kept.zip((0..after.len()).filter(|&j| !diff.is_added(j as u32))).collect()
}

/// Pairs the indexes whose key occurs exactly once on each side, in before's order.
pub(crate) fn unique_pairs(
    before: impl Iterator<Item = (usize, u64)> + Clone,
    after: impl Iterator<Item = (usize, u64)>,
) -> Vec<Pair> {
    const NONE: u32 = u32::MAX;
    const MANY: u32 = u32::MAX - 1;
    let note = |slot: &mut u32, index: usize| *slot = if *slot == NONE { index as u32 } else { MANY };
    let mut seen: FxHashMap<u64, Sides<u32>> = FxHashMap::default();
    seen.reserve(before.size_hint().0);
    before.clone().for_each(|(i, key)| note(&mut seen.entry(key).or_insert(Sides::twice(NONE)).base, i));
    after.for_each(|(j, key)| seen.get_mut(&key).into_iter().for_each(|slots| note(&mut slots.head, j)));
    let slots = before.map(|(_, key)| seen[&key]);
    slots
        .filter(|slots| slots.all(|index| *index < MANY))
        .map(|slots| (slots.base as usize, slots.head as usize))
        .collect()
}

/// The most pairs that rise on both sides, of pairs that rise in before.
pub(crate) fn longest_rising(pairs: &[Pair]) -> Vec<Pair> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, &(_, j)) in pairs.iter().enumerate() {
        let extends = tails.last().is_none_or(|&tail| pairs[tail].1 < j);
        let length = if extends { tails.len() } else { tails.partition_point(|&tail| pairs[tail].1 < j) };
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        if extends { tails.push(index) } else { tails[length] = index }
    }
    let chain = std::iter::successors(tails.last().copied(), |&index| previous[index]);
    let mut rising: Vec<_> = chain.map(|index| pairs[index]).collect();
    rising.reverse();
    rising
}

/// What lies before each of the rising `pairs`, and after the last. A gap may be empty.
pub(crate) fn gaps(
    pairs: &[Pair],
    before: Range<usize>,
    after: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let mut start = (before.start, after.start);
    pairs.iter().copied().chain([(before.end, after.end)]).map(move |(i, j)| {
        let gap = (start.0..i, start.1..j);
        start = (i + 1, j + 1);
        gap
    })
}

#[cfg(test)]
mod tests {
    use super::common;

    #[test]
    fn an_insertion_among_repeats_leaves_the_rest_paired() {
        let before: Vec<u64> = (0..20_000_u64).map(|n| n * n / 7 % 11).collect();
        let mut after = before.clone();
        after.splice(15_000..15_000, [99; 40]);
        after.splice(100..100, [99; 40]);
        let pairs = common(&before, &after);
        assert_eq!(pairs.len(), before.len());
        assert!(pairs.iter().all(|&(i, j)| before[i] == after[j]));
    }
}
