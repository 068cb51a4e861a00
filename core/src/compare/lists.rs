//! Arrays, and maps whose keys are new each time: items that changed, left, arrived or moved.

use super::slots::Slots;
use super::walk::{Pairing, Walk, are_equal};
use super::{Company, Order, Partners, Presence, Step, What};
use crate::align::Hints;
use crate::document::{NAME, Node, looks_random};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

const LONGEST_LABEL: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct ListItem<'d> {
    /// An array's item has none.
    pub key: Option<&'d str>,
    pub node: Node<'d>,
}

/// Which samples have the item of a slot.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Everywhere,
    /// Every sample of one side, and not every sample of the other.
    OnOneSide,
    Fleeting,
}

struct Lists<'l, 'd> {
    entries: &'l Samples<'d, Vec<ListItem<'d>>>,
    slots: Slots<'d>,
    standings: Vec<Standing>,
}

impl<'l, 'd> Lists<'l, 'd> {
    fn new(entries: &'l Samples<'d, Vec<ListItem<'d>>>, slots: Slots<'d>) -> Self {
        let always_on = |slot: usize, side| entries.indexes(side).all(|at| slots.indexes[at][slot].is_some());
        let turns_over = |side: Side| {
            let steady = (0..slots.count()).filter(|slot| always_on(*slot, side)).count();
            entries.of(side).iter().any(|list| list.value.len() > steady)
        };
        // A lone sample cannot show that its items stay, where the other side's come and go.
        let can_tell = Sides::BOTH.map(|side| entries.of(side).len() > 1 || !turns_over(side.other()));

        let standing = |slot| match Sides::BOTH.map(|side| always_on(slot, side)) {
            Sides { base: true, head: true } => Standing::Everywhere,
            _ if slots.loose.contains(&slot) => Standing::Fleeting,
            always if Sides::BOTH.any(|side| always[*side] && can_tell[*side]) => Standing::OnOneSide,
            _ => Standing::Fleeting,
        };
        Self { entries, standings: (0..slots.count()).map(standing).collect(), slots }
    }

    fn standing(&self, standing: Standing) -> impl Iterator<Item = usize> {
        (0..self.slots.count()).filter(move |slot| self.standings[*slot] == standing)
    }

    fn entry(&self, sample: usize, slot: usize) -> Option<(usize, ListItem<'d>)> {
        self.slots.indexes[sample][slot].map(|at| (at, self.entries[sample].value[at]))
    }

    fn column(&self, slot: usize) -> Samples<'d, Option<(usize, ListItem<'d>)>> {
        self.entries.map_index(|sample| self.entry(sample, slot))
    }

    /// For each sample, its entries that stand in no lasting slot.
    fn fleeting(&self) -> Samples<'d, Vec<(usize, ListItem<'d>)>> {
        self.entries.map_index(|sample| {
            let mut left: Vec<_> = self.entries[sample].value.iter().copied().enumerate().map(Some).collect();
            let lasting = self.slots.indexes[sample].iter().zip(&self.standings);
            for at in lasting.filter(|(_, it)| **it != Standing::Fleeting).filter_map(|(at, _)| *at) {
                left[at] = None;
            }
            left.into_iter().flatten().collect()
        })
    }

    fn company(&self, fleeting: &Samples<'d, Vec<(usize, ListItem<'d>)>>) -> Company {
        let turns_over = Sides::BOTH.map(|side| fleeting.of(side).iter().any(|it| !it.value.is_empty()));
        let lengths = self.entries.map(Vec::len);
        let is_mostly_fleeting =
            2 * fleeting[0].value.len() >= lengths[0].value && lengths.vary_on(Side::Base);
        match turns_over {
            Sides { base: true, .. } if lengths.agree() || is_mostly_fleeting => Company::Window,
            Sides { base: true, head: true } => Company::Crowd,
            _ => Company::Mixed,
        }
    }

    /// An item that moved has no partner at its place. Those that come and go are laid over each other.
    fn note_partners(&self, fleeting: &Samples<'d, Vec<(usize, ListItem<'d>)>>, partners: &mut Partners) {
        let head = self.entries.record_indexes().head;
        for entry in &self.entries[0].value {
            partners.note(entry.node, None);
        }
        for ((_, own), (_, other)) in fleeting[0].value.iter().zip(&fleeting[head].value) {
            partners.note(own.node, Some(other.node));
        }
        for slot in (0..self.slots.count()).filter(|slot| self.standings[*slot] != Standing::Fleeting) {
            if let Some((_, own)) = self.entry(0, slot) {
                partners.note(own.node, self.entry(head, slot).map(|(_, other)| other.node));
            }
        }
        for (from, _) in &self.slots.moves[head] {
            partners.note(self.entries[0].value[*from].node, None);
        }
    }

    /// The way to an entry, from the first sample of each side that has it.
    fn step(&self, found: impl Fn(Side) -> Option<(usize, ListItem<'d>)>) -> Option<Step<'d>> {
        let entries = Sides::BOTH.map(|side| found(side).or_else(|| found(side.other()))).both()?;
        Some(match entries.map(|(_, entry)| entry.key).both() {
            Some(keys) => Step::Key(keys),
            None => Step::Item {
                at: entries.map(|(at, _)| at),
                of: self.entries[0].value.len(),
                node: entries.base.1.node,
                key: self.slots.key.filter(|key| is_a_label(entries.map(|(_, entry)| entry.node.get(key)))),
            },
        })
    }
}

/// Whether the key of an item is one that a reader can look for, in this run and in the next.
fn is_a_label(keys: Sides<Option<Node<'_>>>) -> bool {
    let is_plain = |text: &str| (1..=LONGEST_LABEL).contains(&text.len()) && !looks_random(text);
    keys.both().is_some_and(|keys| keys.map(Node::text).agree() && is_plain(keys.base.text()))
}

impl<'d> Walk<'_, 'd> {
    pub(super) fn array(&mut self, arrays: &Samples<'d, Node<'d>>) {
        let entries = arrays.map(|array| array.items().map(|node| ListItem { key: None, node }).collect());
        let pairing = self.lens.pairing(arrays);
        if self.trail.is_at_a_set() {
            self.entries(&entries, Pairing { is_unordered: true, ..pairing });
        } else {
            let lists = self.entries(&entries, pairing);
            self.order(arrays, lists);
        }
    }

    pub(super) fn map_entries(&mut self, entries: &Samples<'d, Vec<ListItem<'d>>>) {
        self.entries(entries, Pairing { key: None, is_unordered: true });
    }

    fn entries<'l>(
        &mut self,
        entries: &'l Samples<'d, Vec<ListItem<'d>>>,
        pairing: Pairing<'_>,
    ) -> Lists<'l, 'd> {
        let hints = Hints {
            key: pairing.key,
            unordered: pairing.is_unordered,
            sort: self.trail.dialect.is_markup().then_some(NAME),
            ignored: &|node| self.lens.is_opaque(node),
            identity: &|text| self.lens.identity(text),
        };
        let nodes = entries.map(|entries| entries.iter().map(|entry| entry.node).collect());
        let lists = Lists::new(entries, Slots::of(&nodes, &hints));
        let fleeting = lists.fleeting();
        if let Some(partners) = self.partners(entries) {
            lists.note_partners(&fleeting, partners);
        }

        for slot in lists.standing(Standing::Everywhere) {
            let found = || (0..entries.len()).filter_map(|sample| lists.entry(sample, slot));
            if found().any(|(_, it)| it.key.is_some()) || !are_equal(found().map(|(_, it)| it.node)) {
                self.slot(&lists, slot, None);
            }
        }
        let company = lists.company(&fleeting);
        for slot in lists.standing(Standing::OnOneSide) {
            self.slot(&lists, slot, Some(company));
        }
        self.pool(&lists, &fleeting);
        lists
    }

    /// `company` is given if some samples lack the item.
    fn slot(&mut self, lists: &Lists<'_, 'd>, slot: usize, company: Option<Company>) {
        let column = lists.column(slot);
        let Some(step) = lists.step(|side| column.of(side).iter().find_map(|it| it.value)) else { return };
        self.at(step, |walk| {
            if let Some(company) = company {
                let nodes = column.map(|found| found.map(|(_, entry)| entry.node));
                walk.found(What::Presence(Presence { nodes, company }));
            }
            if let Some(present) = column.part(|found| found.map(|(_, entry)| entry)) {
                walk.entry(&present);
            }
        });
    }

    fn entry(&mut self, entries: &Samples<'d, ListItem<'d>>) {
        if let Some(members) = entries.each(|entry| Some((entry.key?, entry.node))) {
            self.keys(&members);
        }
        self.value(&entries.map(|entry| entry.node));
    }

    /// Items that come and go have no partners, but they have a number, and fields that they all share.
    fn pool(&mut self, lists: &Lists<'_, 'd>, fleeting: &Samples<'d, Vec<(usize, ListItem<'d>)>>) {
        let first = |side| fleeting.of(side).iter().find_map(|it| it.value.first().copied());
        let Some(step) = lists.step(first) else { return };
        self.at(step, |walk| {
            if !fleeting.map(Vec::len).agree() && !lists.entries.map(Vec::len).agree() {
                let nodes = fleeting.map(|entries| entries.iter().map(|(_, entry)| entry.node).collect());
                walk.found(What::Turnover(nodes));
            }
            let all = fleeting.iter().flat_map(|list| list.value.iter().map(|(_, entry)| list.with(*entry)));
            if let Some(pooled) = Samples::new(all) {
                let was_pooled = std::mem::replace(&mut walk.is_pooled, true);
                walk.entry(&pooled);
                walk.is_pooled = was_pooled;
            }
        });
    }

    fn order(&mut self, arrays: &Samples<'d, Node<'d>>, lists: Lists<'_, 'd>) {
        if lists.slots.moves.iter().all(Vec::is_empty) {
            return;
        }
        let lasting: Vec<_> = lists.standing(Standing::Everywhere).collect();
        let sequences = arrays.map_index(|sample| {
            let mut items = vec![None; lists.entries[sample].value.len()];
            for (item, slot) in lasting.iter().enumerate() {
                lists.slots.indexes[sample][*slot].into_iter().for_each(|at| items[at] = Some(item));
            }
            Vec::from_iter(items.into_iter().flatten())
        });
        if !sequences.agree() {
            let items = lasting.iter().filter_map(|slot| Some(lists.entry(0, *slot)?.1.node)).collect();
            let Slots { moves, key, .. } = lists.slots;
            self.found(What::Order(Box::new(Order { lists: arrays.clone(), items, sequences, moves, key })));
        }
    }
}
