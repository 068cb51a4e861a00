//! Arrays: items that changed, left, arrived or moved.

use super::{Others, Step, Walk};
use crate::align::{Alignment, Hints, align_items};
use crate::compare::finding::{Change, Finding};
use crate::document::NAME;
use crate::document::{Json, Kind, Node, mix};
use crate::noise::{Excuse, Scene, Seen, Slip};
use crate::report::Evidence;
use crate::words::{counted, shortened};

pub(super) const CAME_AND_WENT: Excuse =
    Excuse::new(Evidence::Varied, "such entries came and went between samples of before");
const ORDER_VARIED: Excuse = Excuse::new(Evidence::Varied, "the order varied between samples of before");
const SORTED_BY_MINTED: Excuse =
    Excuse::new(Evidence::Minted, "both sides are sorted by ids that were made for the run");
/// How many of the entries that came and went a new one is held against.
pub(super) const MOST_EXAMPLES: usize = 24;

/// The array in another sample of base, paired with the record's.
struct Sample<'w> {
    items: Seen<'w, Vec<Node<'w>>>,
    alignment: Alignment<'w>,
}

struct Arrays<'a, 'w> {
    before: &'a [Node<'w>],
    after: &'a [Node<'w>],
    samples: &'a [Sample<'w>],
}

impl<'w> Arrays<'_, 'w> {
    fn step(&self, at: [usize; 2], node: Node<'w>) -> Step<'w> {
        Step::Item { at, of: self.before.len(), node }
    }

    fn others(&self, index: usize) -> Vec<Seen<'w, Node<'w>>> {
        let partner = |sample: &Sample<'w>| {
            Some(sample.items.with(sample.items.value[sample.alignment.partners[index]?]))
        };
        self.samples.iter().filter_map(partner).collect()
    }

    fn is_fleeting(&self, index: usize) -> bool {
        self.samples.iter().any(|sample| sample.alignment.partners[index].is_none())
    }

    /// In a window over a longer list, or a random pick from one, any item can be next to go.
    fn turns_over(&self) -> bool {
        let (len, fleeting) =
            (self.before.len(), (0..self.before.len()).filter(|&i| self.is_fleeting(i)).count());
        fleeting > 0 && (self.lengths().all(|other| other == len) || 2 * fleeting >= len)
    }

    fn has_usual_size(&self) -> bool {
        is_usual_size(self.before.len(), self.lengths(), self.after.len())
    }

    /// The items that only some samples of base have.
    fn fleeting(&self, base: Scene<'w>) -> Vec<Seen<'w, Node<'w>>> {
        let came = self.samples.iter().flat_map(|Sample { items, alignment }| {
            alignment.added(items.value.len()).into_iter().map(|j| items.with(items.value[j]))
        });
        let went = (0..self.before.len()).filter(|&i| self.is_fleeting(i));
        came.chain(went.map(|i| Seen { value: self.before[i], scene: base })).collect()
    }

    fn lengths(&self) -> impl Iterator<Item = usize> + Clone {
        self.samples.iter().map(|sample| sample.items.value.len())
    }
}

fn by_index<'w>(len: usize) -> Alignment<'w> {
    Alignment { partners: (0..len).map(Some).collect(), moves: Vec::new(), key: None }
}

/// Whether head's size is one that base's sizes allow: the same if they never varied, else not empty.
pub(super) fn is_usual_size(record: usize, mut others: impl Iterator<Item = usize>, head: usize) -> bool {
    head == record || others.any(|other| other == head || (other != record && head > 0))
}

impl<'w> Walk<'w> {
    pub(super) fn align(
        &self,
        before: &[Node<'w>],
        after: &[Node<'w>],
        key: Option<&str>,
        unordered: bool,
    ) -> Alignment<'w> {
        let hints = Hints {
            key,
            unordered,
            sort: self.trail.dialect.is_markup().then_some(NAME),
            ignored: &|node| self.marks.ignoring(&[node]).is_some(),
            identity: &|text| self.context.judge.minted.identity(text),
        };
        align_items(before, after, &hints)
    }

    pub(super) fn array(&mut self, base: Node<'w>, head: Node<'w>, others: Others<'_, 'w>) {
        let (before, after): (Vec<_>, Vec<_>) = (base.items().collect(), head.items().collect());
        let keyed = self.marks.find(&[base, head], |rule| rule.array.is_some());
        let key = keyed.and_then(|entry| entry.rule.key.as_deref());
        let sample = |other: &Seen<'w, Node<'w>>| {
            let items: Vec<_> = other.value.items().collect();
            let alignment = if other.value.equals(base) {
                by_index(items.len())
            } else {
                self.align(&before, &items, key, false)
            };
            Sample { items: other.with(items), alignment }
        };
        let samples: Vec<_> = others.iter().map(sample).collect();
        let arrays = Arrays { before: &before, after: &after, samples: &samples };
        let shuffled = samples.iter().any(|sample| !sample.alignment.moves.is_empty());
        let unordered =
            self.marks.find(&[base, head], |rule| rule.unordered.is_some()).map(|entry| entry.excuse());
        let free_order = unordered.or(shuffled.then_some(ORDER_VARIED));
        let alignment = self.align(&before, &after, key, free_order.is_some());

        // Noisy numbers pair by chance, which can make a list of readings look edited or reordered.
        let paired_by_chance = !self.retrying
            && alignment.partners != by_index(before.len()).partners
            && arrays.lengths().chain([after.len()]).all(|len| len == before.len())
            && others.iter().any(|other| !other.value.equals(base))
            && samples.iter().all(|sample| is_a_series(&before, sample));
        if paired_by_chance && self.is_only_noise(|walk| walk.index_by_index(&arrays)) {
            return;
        }
        self.paired_items(&arrays, &alignment);
        self.removed_items(&arrays, &alignment);
        self.added_items(&arrays, &alignment);
        if !alignment.moves.is_empty() {
            let finding = self.reordered(&arrays, &alignment);
            match free_order.or(self.is_sorted_by_minted(&arrays, &alignment).then_some(SORTED_BY_MINTED)) {
                Some(excuse) => self.out.noise.push(finding.set_aside(excuse)),
                None => self.out.findings.push(finding),
            }
        }
    }

    fn index_by_index(&mut self, arrays: &Arrays<'_, 'w>) {
        for (i, (&base, &head)) in arrays.before.iter().zip(arrays.after).enumerate() {
            let others: Vec<_> =
                arrays.samples.iter().map(|sample| sample.items.with(sample.items.value[i])).collect();
            self.at(arrays.step([i, i], base), |walk| walk.value(base, head, &others));
        }
    }

    fn paired_items(&mut self, arrays: &Arrays<'_, 'w>, alignment: &Alignment<'w>) {
        let Arrays { before, after, .. } = *arrays;
        let edited: Vec<_> = alignment.pairs().filter(|&(i, j)| !before[i].equals(after[j])).collect();
        // When a whole window has moved on, its items pair only for want of better partners.
        let all_new =
            alignment.key.is_none() && edited.len() == alignment.pairs().count() && arrays.turns_over();
        let fleeting = if all_new { arrays.fleeting(self.base) } else { Vec::new() };
        for (i, j) in edited {
            self.at(arrays.step([i, j], before[i]), |walk| {
                if !walk.is_like_fleeting(after[j], &fleeting, 0) {
                    walk.value(before[i], after[j], &arrays.others(i));
                }
            });
        }
    }

    fn removed_items(&mut self, arrays: &Arrays<'_, 'w>, alignment: &Alignment<'w>) {
        let (usual_size, turns_over) = (arrays.has_usual_size(), arrays.turns_over());
        for (i, &item) in arrays.before.iter().enumerate().filter(|&(i, _)| alignment.partners[i].is_none()) {
            self.at(arrays.step([i, i], item), |walk| {
                match usual_size && (turns_over || arrays.is_fleeting(i)) {
                    true => walk.set_aside(CAME_AND_WENT, [Some(item), None]),
                    false => walk.one_sided(Change::ItemRemoved, [Some(item), None], &arrays.others(i)),
                }
            });
        }
    }

    fn added_items(&mut self, arrays: &Arrays<'_, 'w>, alignment: &Alignment<'w>) {
        let added = alignment.added(arrays.after.len());
        let fleeting = if !added.is_empty() && arrays.has_usual_size() {
            arrays.fleeting(self.base)
        } else {
            Vec::new()
        };
        let newcomers: Vec<_> = added.iter().map(|&j| arrays.after[j]).collect();
        let examples: Vec<_> = fleeting.iter().map(|item| item.value).collect();
        let likest = self.align(&newcomers, &examples, None, true).partners;
        for ((j, item), likest) in added.into_iter().zip(newcomers).zip(likest) {
            self.at(arrays.step([j, j], item), |walk| {
                match walk.is_like_fleeting(item, &fleeting, likest.unwrap_or(0)) {
                    true => walk.set_aside(CAME_AND_WENT, [None, Some(item)]),
                    false => walk.one_sided(Change::ItemAdded, [None, Some(item)], &[]),
                }
            });
        }
    }

    /// Whether `item` differs from the `likest` of the `fleeting` only as they differ from each other.
    fn is_like_fleeting(&mut self, item: Node<'w>, fleeting: Others<'_, 'w>, likest: usize) -> bool {
        let examples = &fleeting[..fleeting.len().min(MOST_EXAMPLES)];
        fleeting
            .get(likest)
            .is_some_and(|example| self.is_only_noise(|walk| walk.against_sample(*example, item, examples)))
    }

    fn reordered(&self, arrays: &Arrays<'_, 'w>, alignment: &Alignment<'w>) -> Finding {
        const SHOWN: usize = 6;
        let mut pairs: Vec<_> = alignment.pairs().collect();
        let how = match pairs.is_sorted_by(|a, b| a.1 > b.1) {
            true => "reversed".to_owned(),
            false => format!("{} of {} moved", alignment.moves.len(), counted(pairs.len(), "item")),
        };
        let mut finding = self.trail.finding(self.part, Change::Order, [String::new(), how]);
        finding.detail = format!("{:?}", alignment.moves);
        finding.place.moves.clone_from(&alignment.moves);

        let in_order = pairs.clone();
        pairs.sort_unstable_by_key(|&(_, j)| j);
        let unmoved = in_order.iter().zip(&pairs).take_while(|(a, b)| a == b).count();
        let label = |&(i, _): &(usize, usize)| {
            let item = arrays.before[i];
            let telling = alignment.key.and_then(|key| item.get(key)).unwrap_or(item);
            shortened(&self.shown(telling).to_text(), 24).into_owned()
        };
        [finding.place.before, finding.place.after] = [&in_order, &pairs].map(|order| {
            let labels: Vec<_> = order[unmoved..].iter().take(SHOWN).map(label).collect();
            let [start, end] = [(unmoved > 0, "…, "), (order.len() > unmoved + SHOWN, ", …")]
                .map(|(cut, mark)| if cut { mark } else { "" });
            Some(Json::of(&format!("{start}{}{end}", labels.join(", "))))
        });
        finding.spot = mix((finding.spot, Change::Order));
        let (field, values) = (finding.subject.clone(), Default::default());
        finding.slips.push(Slip {
            field,
            spot: finding.spot,
            values,
            held_still: true,
            siblings: self.trail.siblings(),
        });
        Finding { only_slips: true, ..finding }
    }

    fn is_sorted_by_minted(&self, arrays: &Arrays<'_, 'w>, alignment: &Alignment<'w>) -> bool {
        let id = |item: &Node<'w>| alignment.key.and_then(|key| item.get(key)).unwrap_or(*item).text();
        let is_minted = |item: &Node<'w>| {
            self.context
                .judge
                .minted
                .partner(id(item))
                .is_some_and(|(_, excuse)| excuse.evidence == Evidence::Minted)
        };
        let both_run = |rising: bool| {
            [arrays.before, arrays.after]
                .iter()
                .all(|items| items.is_sorted_by(|a, b| (id(a) < id(b)) == rising))
        };
        arrays.before.iter().any(is_minted) && (both_run(true) || both_run(false))
    }
}

/// Whether a sample differs from the record by new readings in the same places, and not by a shuffle or by other things.
fn is_a_series(record: &[Node<'_>], sample: &Sample<'_>) -> bool {
    let Sample { items, alignment } = sample;
    if record.iter().all(|item| item.kind() == Kind::Number) {
        let all_kept =
            alignment.pairs().filter(|&(i, j)| record[i].equals(items.value[j])).count() == record.len();
        return alignment.moves.is_empty() || !all_kept;
    }
    alignment.moves.is_empty() && (alignment.key.is_none() || alignment.partners.iter().all(Option::is_some))
}
