//! Lines up the items of many lists, so that each slot holds one item as every sample has it.
//!
//! All lists are paired with base's record, and what that leaves with the leftovers of head's record. With a
//! reference for each side, one unlucky pairing of the two references would show in every sample, and so
//! look reproduced.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::align::{Alignment, Hints, align_items};
use crate::document::{Kind, Node, mix};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

pub(super) struct Slots<'d> {
    /// For each sample, the index of its item in each slot. The first slots are the items of base's record.
    pub indexes: Vec<Vec<Option<usize>>>,
    /// For each sample, the fewest moves that make its order from that of base's record.
    pub moves: Vec<Vec<(usize, usize)>>,
    /// The member by which head's record was paired.
    pub key: Option<&'d str>,
    /// The slots whose items only took turns in standing for each other.
    pub loose: FxHashSet<usize>,
}

impl<'d> Slots<'d> {
    pub(super) fn of(lists: &Samples<'_, Vec<Node<'d>>>, hints: &Hints<'_>) -> Self {
        let by_content = Self::by_content(lists, hints);
        let length = lists[0].value.len();
        if lists.len() == 2 || lists.values().any(|list| list.len() != length) || hints.key.is_some() {
            return by_content;
        }

        let by_index = Self {
            indexes: vec![(0..length).map(Some).collect(); lists.len()],
            moves: vec![Vec::new(); lists.len()],
            key: None,
            loose: FxHashSet::default(),
        };
        // Noisy values pair by chance, which makes a list of readings look edited or reordered.
        let is_better = by_content.indexes != by_index.indexes
            && varies_on_a_side(lists)
            && by_content.key.is_none()
            && !has_a_wandering_item(lists)
            && (is_a_series(lists) || by_index.shared_values(lists) >= by_content.shared_values(lists));
        if is_better { by_index } else { by_content }
    }

    pub(super) fn count(&self) -> usize {
        self.indexes[0].len()
    }

    fn by_content(lists: &Samples<'_, Vec<Node<'d>>>, hints: &Hints<'_>) -> Self {
        let reference = &lists[0].value;
        let mut alignments = align_each(reference, lists.values().map(Vec::as_slice), hints);
        let shuffles = lists.indexes(Side::Base).any(|sample| !alignments[sample].moves.is_empty());
        if shuffles && !hints.unordered {
            let hints = Hints { unordered: true, ..*hints };
            alignments = align_each(reference, lists.values().map(Vec::as_slice), &hints);
        }

        let loose = release_wanderers(lists, &mut alignments);

        let of_head = lists.record_indexes().head;
        let leftovers: Vec<_> =
            lists.values().zip(&alignments).map(|(list, alignment)| alignment.added(list.len())).collect();
        let nodes: Vec<Vec<_>> = lists
            .values()
            .zip(&leftovers)
            .map(|(list, left)| left.iter().map(|&at| list[at]).collect())
            .collect();
        let newcomers = align_each(&nodes[of_head], nodes.iter().map(Vec::as_slice), hints);

        let mut slots = Self { indexes: Vec::new(), moves: Vec::new(), key: alignments[of_head].key, loose };
        for ((mut alignment, newcomers), left) in alignments.into_iter().zip(newcomers).zip(leftovers) {
            alignment.partners.extend(newcomers.partners.into_iter().map(|at| Some(left[at?])));
            slots.indexes.push(alignment.partners);
            slots.moves.push(alignment.moves);
        }
        slots
    }

    /// How many scalars are equal in all samples of their slot.
    fn shared_values(&self, lists: &Samples<'_, Vec<Node<'_>>>) -> usize {
        let shared = |slot: usize| {
            let mut items =
                lists.values().zip(&self.indexes).map(|(list, at)| Some(scalars(list[at[slot]?])));
            let first = items.next()??;
            items.try_fold(first, |all, own| Some(&all & &own?)).map(|all| all.len())
        };
        (0..self.count()).filter_map(shared).sum()
    }
}

/// A steady item that only head has, shuffled among items that are new each time, is paired with whichever of
/// those stood in its place. It is known by a value that exactly one item has in each of head's samples, and is
/// taken out of its pairs. Returns the slots that it had wandered through.
fn release_wanderers(
    lists: &Samples<'_, Vec<Node<'_>>>,
    alignments: &mut [Alignment<'_>],
) -> FxHashSet<usize> {
    let (of_head, mut loose) = (lists.indexes(Side::Head), FxHashSet::default());
    let first = &lists[of_head.start].value;
    let unlike = |other: &Vec<Node<'_>>| first.iter().zip(other).filter(|(a, b)| !a.equals(**b)).count();
    if lists.of(Side::Head)[1..].iter().all(|list| unlike(&list.value) < 2) {
        return loose;
    }

    let owners: Vec<_> = lists.of(Side::Head).iter().map(|list| sole_owners(&list.value)).collect();
    let in_base: FxHashSet<_> = lists[0].value.iter().flat_map(|item| scalars(*item)).collect();
    let slots: Vec<FxHashMap<_, _>> = alignments[of_head.clone()]
        .iter()
        .map(|it| it.pairs().map(|(slot, item)| (item, slot)).collect())
        .collect();
    for value in owners[0].keys().filter(|value| !in_base.contains(value)) {
        let found = owners
            .iter()
            .zip(&slots)
            .map(|(owners, slots)| Some(slots.get(&(*owners.get(value)?)?).copied()));
        let Some(found) = found.collect::<Option<Vec<_>>>() else { continue };
        if found.iter().any(|slot| *slot != found[0]) {
            for (alignment, slot) in alignments[of_head.clone()].iter_mut().zip(found) {
                slot.into_iter().for_each(|slot| alignment.partners[slot] = None);
                loose.extend(slot);
            }
        }
    }
    loose
}

/// For each scalar in a list, the item that has it, unless several do.
fn sole_owners(list: &[Node<'_>]) -> FxHashMap<u64, Option<usize>> {
    let mut owners = FxHashMap::default();
    for (index, item) in list.iter().enumerate() {
        for value in scalars(*item) {
            owners.entry(value).and_modify(|owner| *owner = None).or_insert(Some(index));
        }
    }
    owners
}

/// Samples that are one and the same text share their nodes, and so their alignment.
fn align_each<'l, 'd: 'l>(
    reference: &[Node<'d>],
    lists: impl Iterator<Item = &'l [Node<'d>]>,
    hints: &Hints<'_>,
) -> Vec<Alignment<'d>> {
    let address = |list: &[Node<'_>]| (list.first().map(|node| node.address()), list.len());
    let mut positions = FxHashMap::default();
    let mut alignments: Vec<Alignment<'d>> = Vec::new();
    for list in lists {
        let first = *positions.entry(address(list)).or_insert(alignments.len());
        let unmoved = |partners| Alignment { partners, moves: Vec::new(), key: None };
        alignments.push(match alignments.get(first) {
            Some(Alignment { partners, moves, key }) => {
                Alignment { partners: partners.clone(), moves: moves.clone(), key: *key }
            }
            None if address(list) == address(reference) => unmoved((0..list.len()).map(Some).collect()),
            None if list.is_empty() || reference.is_empty() => unmoved(vec![None; reference.len()]),
            None => align_items(reference, list, hints),
        });
    }
    alignments
}

fn varies_on_a_side(lists: &Samples<'_, Vec<Node<'_>>>) -> bool {
    lists.map(|list| list.iter().fold(0, |all, item| mix((all, item.content_hash())))).vary_on_a_side()
}

/// Whether some side has one and the same object or array in every sample, which moves both up and down. An
/// item that only moves one way is passing through a window on a feed.
fn has_a_wandering_item(lists: &Samples<'_, Vec<Node<'_>>>) -> bool {
    let wanders = |side: &Side| {
        let places = |list: &[Node<'_>]| {
            let containers = list.iter().enumerate().filter(|(_, item)| item.kind().is_container());
            containers.map(|(at, item)| (item.content_hash(), at)).collect::<FxHashMap<_, _>>()
        };
        let samples: Vec<_> = lists.of(*side).iter().map(|list| places(&list.value)).collect();
        samples[0].keys().any(|item| {
            let path: Option<Vec<_>> = samples.iter().map(|it| it.get(item)).collect();
            path.is_some_and(|path| !path.is_sorted() && !path.iter().rev().is_sorted())
        })
    };
    Sides::BOTH.any(wanders)
}

/// Whether the items are bare numbers, of which each side's samples hold others and not the same in a new order.
fn is_a_series(lists: &Samples<'_, Vec<Node<'_>>>) -> bool {
    let bags = lists.map(|list| list.iter().map(|item| item.content_hash()).fold(0, u64::wrapping_add));
    lists.values().flatten().all(|item| item.kind() == Kind::Number)
        && Sides::BOTH.all(|side| bags.of(*side).len() == 1 || bags.vary_on(*side))
}

/// A hash for each scalar in `item`, with its key.
fn scalars(item: Node<'_>) -> FxHashSet<u64> {
    let members =
        item.descendants().flat_map(|node| node.entries().chain(node.items().map(|item| ("", item))));
    let all = members.chain([("", item)]).filter(|(_, node)| !node.kind().is_container());
    all.map(|(key, node)| mix((key, node.text()))).collect()
}
