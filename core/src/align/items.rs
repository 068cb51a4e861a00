//! Pairs the items of two arrays, from the surest sign to the weakest: an identifying key, equal
//! content, values that no other item has, and last their place between items already paired.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Features;
use super::hints::Hints;
use super::sequence::{Pair, common, gaps, longest_rising, unique_pairs};
use crate::document::{Kind, Node, looks_random, mix};
use crate::sides::{Side, Sides};

pub(crate) struct Alignment<'d> {
    /// For each item of before, its item in after.
    pub partners: Vec<Option<usize>>,
    /// The fewest pairs whose moving explains the new order.
    pub moves: Vec<Pair>,
    /// The member by which items were paired.
    pub key: Option<&'d str>,
}

impl Alignment<'_> {
    pub(crate) fn pairs(&self) -> impl Iterator<Item = Pair> {
        self.partners.iter().enumerate().filter_map(|(i, j)| Some((i, (*j)?)))
    }

    /// The items of after, which has `len` of them, that have no partner.
    pub(crate) fn added(&self, len: usize) -> Vec<usize> {
        let mut taken = vec![false; len];
        self.pairs().for_each(|(_, j)| taken[j] = true);
        (0..len).filter(|&j| !taken[j]).collect()
    }
}

/// Names of identifying members, surest first, in lower case.
const KEYS: [&str; 11] = ["id", "_id", "uuid", "uid", "pk", "key", "slug", "sku", "code", "email", "name"];
/// Percent of shared values from which two items count as one that was edited.
const ALIKE: usize = 50;
/// The same, for items that also stand in the same place.
const ALIKE_IN_PLACE: usize = 30;
/// The most items on a side of a gap for which every pairing is weighed.
const SMALL_GAP: usize = 32;

pub(crate) fn align_items<'d>(before: &[Node<'d>], after: &[Node<'d>], hints: &Hints<'_>) -> Alignment<'d> {
    // Ties break by position, so a fixed choice of side keeps the two directions mirror images.
    let swapped = before.len().cmp(&after.len()).then_with(|| {
        let differing = before.iter().zip(after).find(|(a, b)| !a.equals(**b));
        differing.map_or(std::cmp::Ordering::Equal, |(a, b)| a.written_order(*b))
    });
    let side_of_before = if swapped.is_gt() { Side::Head } else { Side::Base };
    let sides = Sides::placed(side_of_before, before, after);
    let mut matcher = Matcher { sides, hints, partners: sides.map(|items| vec![None; items.len()]) };
    let key = matcher.run();
    let pairs = matcher.pairs();
    let mut stays = longest_rising(&pairs).into_iter().peekable();
    let moves = pairs.into_iter().filter(|pair| stays.next_if_eq(pair).is_none());
    let mut moves: Vec<_> = moves.map(|(i, j)| if swapped.is_gt() { (j, i) } else { (i, j) }).collect();
    moves.sort_unstable();
    Alignment { partners: std::mem::take(&mut matcher.partners[side_of_before]), moves, key }
}

struct Matcher<'m, 'd> {
    sides: Sides<&'m [Node<'d>]>,
    hints: &'m Hints<'m>,
    partners: Sides<Vec<Option<usize>>>,
}

/// The features of each side's unpaired items, by index.
type Leftovers = Sides<FxHashMap<usize, Features>>;

impl<'d> Matcher<'_, 'd> {
    fn run(&mut self) -> Option<&'d str> {
        let key = self.by_key();

        // Equal items have equal keys, so a key that tells all apart has left none to pair.
        if key.is_none() || self.hints.key.is_some() {
            self.by_content();
        }
        let free = self.free_items();
        // A key that the user named, or that pairs others and is no random id, says these are different things.
        let is_random = |&i: &usize| {
            key.and_then(|key| self.sides.base[i].get(key)).is_some_and(|id| looks_random(id.text()))
        };
        let distinct = key.is_some() && !free.base.iter().all(is_random);
        if free.any(Vec::is_empty) || (distinct && self.hints.key.is_some()) {
            return key;
        }
        // On the way down to a deep edit, weighing the one item that differs would read it again at every level.
        if let ([i], [j], false) = (&free.base[..], &free.head[..], distinct)
            && i == j
        {
            self.pair(*i, *j);
            if self.partners.base[*i].is_some() {
                return key;
            }
        }
        let features = |side: Side| {
            free[side].iter().map(|&i| (i, Features::of(self.sides[side][i], self.hints))).collect()
        };
        let leftovers = Sides::BOTH.map(features);
        self.by_rare_values(&leftovers, distinct);
        if !distinct {
            self.by_place(&leftovers);
        }
        key
    }

    fn by_content(&mut self) {
        let free = self.free_items();
        if free.any(Vec::is_empty) {
            return;
        }
        let hashes =
            Sides::BOTH.map(|side| free[side].iter().map(|&i| self.content(side, i)).collect::<Vec<_>>());
        common(&hashes.base, &hashes.head)
            .into_iter()
            .for_each(|(i, j)| self.pair(free.base[i], free.head[j]));
        self.in_turn(|matcher, side, i| matcher.content(side, i));
    }

    fn content(&self, side: Side, index: usize) -> u64 {
        let item = self.sides[side][index];
        item.as_str().map_or_else(|| item.content_hash(), self.hints.identity)
    }

    fn pair(&mut self, i: usize, j: usize) {
        let sort = |item: Node<'d>| self.hints.sort.map(|member| item.get(member).map(Node::text));
        if sort(self.sides.base[i]) == sort(self.sides.head[j]) {
            self.pair_any(i, j);
        }
    }

    fn pair_any(&mut self, i: usize, j: usize) {
        if self.partners.base[i].is_none() && self.partners.head[j].is_none() {
            (self.partners.base[i], self.partners.head[j]) = (Some(j), Some(i));
        }
    }

    fn pairs(&self) -> Vec<Pair> {
        self.partners.base.iter().enumerate().filter_map(|(i, j)| Some((i, (*j)?))).collect()
    }

    fn free_in(&self, side: Side, range: std::ops::Range<usize>) -> Vec<usize> {
        range.filter(|&i| self.partners[side][i].is_none()).collect()
    }

    fn free_items(&self) -> Sides<Vec<usize>> {
        Sides::BOTH.map(|side| self.free_in(side, 0..self.sides[side].len()))
    }

    /// Pairs unpaired items of equal `hash`, first with first.
    fn in_turn(&mut self, hash: impl Fn(&Self, Side, usize) -> u64) {
        let Sides { base: left, head: right } = self.free_items();
        let mut waiting: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
        for j in right {
            waiting.entry(hash(self, Side::Head, j)).or_default().push_back(j);
        }
        for i in left {
            if let Some(j) = waiting.get_mut(&hash(self, Side::Base, i)).and_then(VecDeque::pop_front) {
                self.pair(i, j);
            }
        }
    }

    fn by_key(&mut self) -> Option<&'d str> {
        let first = self.sides.base.first()?;
        let rank = |name: &str| match self.hints.key {
            Some(key) => (key == name).then_some(0),
            None => (KEYS.iter().position(|key| key.eq_ignore_ascii_case(name)))
                .or((name.ends_with("_id") || name.ends_with("Id")).then_some(KEYS.len())),
        };
        let members = first.entries().filter(|(_, value)| !(self.hints.ignored)(*value));
        let mut names: Vec<_> = members.filter_map(|(name, _)| Some((rank(name)?, name))).collect();
        names.sort_unstable();
        for (_, name) in names.into_iter().take(4) {
            let (Some(left), Some(right)) = (self.keys(Side::Base, name), self.keys(Side::Head, name)) else {
                continue;
            };
            let pairs = unique_pairs(left.iter().copied().enumerate(), right.into_iter().enumerate());
            if !pairs.is_empty() || self.hints.key.is_some() {
                for (i, j) in pairs {
                    self.pair(i, j);
                }
                return Some(name);
            }
        }
        None
    }

    /// Each item's value for `name`, if that tells them all apart. `7` and `"7"` are one key.
    fn keys(&self, side: Side, name: &str) -> Option<Vec<u64>> {
        let named_by_user = self.hints.key.is_some();
        let mut seen = FxHashSet::with_capacity_and_hasher(self.sides[side].len(), Default::default());
        let key = |item: &Node<'_>| match item.get(name) {
            Some(id) if matches!(id.kind(), Kind::Number | Kind::String) => {
                Some((self.hints.identity)(id.text())).filter(|hash| named_by_user || seen.insert(*hash))
            }
            other => named_by_user.then(|| other.map_or(0, Node::content_hash)),
        };
        self.sides[side].iter().map(key).collect()
    }

    /// Pairs items that share values which no other unpaired item has.
    fn by_rare_values(&mut self, leftovers: &Leftovers, distinct: bool) {
        let free = self.free_items();
        let values = |side: Side| {
            free[side]
                .iter()
                .flat_map(move |&i| leftovers[side][&i].values.iter().map(move |&value| (i, value)))
        };
        let mut candidates = unique_pairs(values(Side::Base), values(Side::Head));
        // An outline without words, such as any lone number's, says nothing about which item it is.
        let outlines = |side: Side| {
            let telling = free[side].iter().filter(move |i| !distinct && leftovers[side][i].values.len() > 1);
            telling.map(move |&i| (i, leftovers[side][&i].outline))
        };
        candidates.extend(unique_pairs(outlines(Side::Base), outlines(Side::Head)));
        candidates.sort_unstable();
        candidates.dedup();
        let weigh = |(i, j): Pair| {
            let (a, b) = (&leftovers.base[&i], &leftovers.head[&j]);
            let likeness = a.likeness(b) + if !distinct && a.outline == b.outline { ALIKE } else { 0 };
            (likeness >= ALIKE).then_some((std::cmp::Reverse(likeness), i.abs_diff(j), i, j))
        };
        let mut weighed: Vec<_> = candidates.into_iter().filter_map(weigh).collect();
        weighed.sort_unstable();
        for (_, _, i, j) in weighed {
            self.pair_any(i, j);
        }
    }

    fn by_place(&mut self, leftovers: &Leftovers) {
        let pairs = self.pairs();
        let mut anchors = longest_rising(&pairs);
        if self.hints.unordered || 4 * anchors.len() < 3 * pairs.len() {
            self.in_turn(|_, side, i| mix(leftovers[side][&i].outline));
            anchors.clear();
        }
        for (left, right) in gaps(&anchors, 0..self.sides.base.len(), 0..self.sides.head.len()) {
            if left.is_empty() || right.is_empty() {
                continue;
            }
            let free = Sides::new(self.free_in(Side::Base, left), self.free_in(Side::Head, right));
            let outlines = Sides::BOTH
                .map(|side| free[side].iter().map(|i| leftovers[side][i].outline).collect::<Vec<_>>());
            let alike = common(&outlines.base, &outlines.head);
            alike.iter().for_each(|&(i, j)| self.pair(free.base[i], free.head[j]));
            for (left, right) in gaps(&alike, 0..free.base.len(), 0..free.head.len()) {
                self.within_gap(&free.base[left], &free.head[right], leftovers);
            }
        }
    }

    fn within_gap(&mut self, left: &[usize], mut right: &[usize], leftovers: &Leftovers) {
        if left.len() == right.len() {
            return left.iter().zip(right).for_each(|(&i, &j)| self.pair(i, j));
        }
        for &i in left.iter().filter(|_| left.len() <= SMALL_GAP) {
            let likeness = |at: &usize| leftovers.base[&i].likeness(&leftovers.head[&right[*at]]);
            let best = (0..right.len().min(SMALL_GAP)).rev().max_by_key(likeness);
            if let Some(at) = best.filter(|at| likeness(at) >= ALIKE_IN_PLACE) {
                self.pair(i, right[at]);
                right = &right[at + 1..];
            }
        }
    }
}
