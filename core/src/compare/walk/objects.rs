//! Objects: members that changed, left or arrived, and maps whose keys are themselves noise.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrays::{CAME_AND_WENT, MOST_EXAMPLES, is_usual_size};
use super::{Others, Step, Walk};
use crate::compare::finding::Change;
use crate::document::Dialect;
use crate::document::Node;
use crate::document::{Token, tokenize};
use crate::noise::Seen;

type Member<'w> = (&'w str, Node<'w>);

/// An object with lookup by key. Of repeated keys the last counts.
struct Members<'w> {
    object: Node<'w>,
    /// Empty for an object so small that a scan is quicker.
    index: FxHashMap<&'w str, Node<'w>>,
}

impl<'w> Members<'w> {
    fn of(object: Node<'w>) -> Self {
        Self {
            object,
            index: if object.count() > 12 { object.entries().collect() } else { FxHashMap::default() },
        }
    }

    fn get(&self, key: &str) -> Option<Node<'w>> {
        if self.index.is_empty() { self.object.get(key) } else { self.index.get(key).copied() }
    }

    fn iter(&self) -> impl Iterator<Item = Member<'w>> {
        self.object.entries().filter(|(key, value)| self.get(key).is_some_and(|last| last.id() == value.id()))
    }

    fn not_in(&self, other: &Self) -> impl Iterator<Item = Member<'w>> {
        self.iter().filter(|(key, _)| other.get(key).is_none())
    }
}

fn may_vary((key, _): &Member<'_>) -> bool {
    tokenize(key, &[]).iter().any(Token::may_vary)
}

struct Objects<'w> {
    before: Members<'w>,
    after: Members<'w>,
    samples: Vec<Seen<'w, Members<'w>>>,
}

impl<'w> Objects<'w> {
    fn others(&self, key: &str) -> Vec<Seen<'w, Node<'w>>> {
        self.samples.iter().filter_map(|sample| Some(sample.with(sample.value.get(key)?))).collect()
    }

    fn has_usual_size(&self) -> bool {
        let sizes = self.samples.iter().map(|sample| sample.value.object.count());
        is_usual_size(self.before.object.count(), sizes, self.after.object.count())
    }
}

impl<'w> Walk<'w> {
    pub(super) fn object(&mut self, base: Node<'w>, head: Node<'w>, others: Others<'_, 'w>) {
        let samples = others.iter().map(|other| other.with(Members::of(other.value))).collect();
        let objects = Objects { before: Members::of(base), after: Members::of(head), samples };
        // A column that came or went shows once, in the list of columns.
        let is_row = matches!(self.trail.dialect, Dialect::Table(_));
        let renamed =
            if self.context.judge.lenient && !is_row { self.rekeyed(&objects) } else { Default::default() };

        for (key, value) in objects.before.iter() {
            match objects.after.get(key) {
                Some(new) if value.equals(new) => {}
                Some(new) => {
                    self.at(Step::Key([key; 2]), |walk| walk.value(value, new, &objects.others(key)))
                }
                None if is_row || renamed[0].contains(key) => {}
                None => self.at(Step::Key([key; 2]), |walk| walk.removed_member((key, value), &objects)),
            }
        }
        let mut fleeting = None;
        for member in
            objects.after.not_in(&objects.before).filter(|(key, _)| !is_row && !renamed[1].contains(key))
        {
            let fleeting = fleeting.get_or_insert_with(|| fleeting_members(&objects));
            self.at(Step::Key([member.0; 2]), |walk| walk.added_member(member, &objects, fleeting));
        }
    }

    fn removed_member(&mut self, member: Member<'w>, objects: &Objects<'w>) {
        let others = objects.others(member.0);
        if others.len() < objects.samples.len() && (!may_vary(&member) || objects.has_usual_size()) {
            self.set_aside(CAME_AND_WENT, [Some(member.1), None]);
        } else {
            self.one_sided(Change::Removed, [Some(member.1), None], &others);
        }
    }

    fn added_member(
        &mut self,
        (key, value): Member<'w>,
        objects: &Objects<'w>,
        fleeting: &[Seen<'w, Member<'w>>],
    ) {
        if let [first, rest @ ..] = &objects.others(key)[..] {
            self.set_aside(CAME_AND_WENT, [None, Some(value)]);
            return self.against_sample(*first, value, rest);
        }
        let is_like_them = |walk: &mut Self, first: &Seen<'w, Member<'w>>| {
            walk.is_only_noise(|walk| walk.member_under_new_key(*first, (key, value), fleeting))
        };
        if !fleeting.first().is_some_and(|first| is_like_them(self, first)) {
            self.one_sided(Change::Added, [None, Some(value)], &[]);
        }
    }

    /// Finds nothing if the key and the value both differ only by noise.
    fn member_under_new_key(
        &mut self,
        old: Seen<'w, Member<'w>>,
        new: Member<'w>,
        others: &[Seen<'w, Member<'w>>],
    ) {
        let keys: Vec<_> = others.iter().map(|other| other.with(other.value.0)).collect();
        self.key(old.with(old.value.0), new.0, &keys);
        let values: Vec<_> = others.iter().map(|other| other.with(other.value.1)).collect();
        self.against_sample(old.with(old.value.1), new.1, &values);
    }

    /// Compares the members whose keys differ only by noise, and returns those keys for each side.
    fn rekeyed(&mut self, objects: &Objects<'w>) -> [FxHashSet<&'w str>; 2] {
        let mut renamed: [FxHashSet<_>; 2] = Default::default();
        let pairs = self.pair_strays(&objects.before, &objects.after);
        if pairs.is_empty() {
            return renamed;
        }
        let partners = |sample: &Seen<'w, Members<'w>>| -> FxHashMap<_, _> {
            self.pair_strays(&objects.before, &sample.value)
                .into_iter()
                .map(|((key, _), other)| (key, other))
                .collect()
        };
        let partners: Vec<_> = objects.samples.iter().map(partners).collect();
        for ((key, value), (new_key, new_value)) in pairs {
            let in_samples = objects.samples.iter().zip(&partners).filter_map(|(sample, partners)| {
                Some(
                    sample
                        .with(sample.value.get(key).map(|same| (key, same)).or(partners.get(key).copied())?),
                )
            });
            let (keys, values): (Vec<_>, Vec<_>) =
                in_samples.map(|it| (it.with(it.value.0), it.with(it.value.1))).unzip();
            self.at(Step::Key([key, new_key]), |walk| {
                if walk.is_only_noise(|walk| walk.key(Seen { value: key, scene: walk.base }, new_key, &keys))
                {
                    renamed[0].insert(key);
                    renamed[1].insert(new_key);
                    walk.value(value, new_value, &values);
                }
            });
        }
        renamed
    }

    /// Pairs the members that only one side has and whose keys could be ids or times.
    fn pair_strays(&self, before: &Members<'w>, after: &Members<'w>) -> Vec<(Member<'w>, Member<'w>)> {
        let gone: Vec<_> = before.not_in(after).filter(may_vary).collect();
        if gone.is_empty() {
            return Vec::new();
        }
        let identity = |member: &Member<'_>| self.context.judge.minted.identity(member.0);
        let came: Vec<_> = after.not_in(before).filter(may_vary).collect();
        let mut by_identity: FxHashMap<_, _> =
            came.iter().map(|member| (identity(member), *member)).collect();
        let (mut pairs, mut left) = (Vec::new(), Vec::new());
        for member in gone {
            match by_identity.remove(&identity(&member)) {
                Some(partner) => pairs.push((member, partner)),
                None => left.push(member),
            }
        }
        let right: Vec<_> =
            came.into_iter().filter(|member| by_identity.contains_key(&identity(member))).collect();
        let values = |members: &[Member<'w>]| members.iter().map(|member| member.1).collect::<Vec<_>>();
        pairs.extend(
            self.align(&values(&left), &values(&right), None, true).pairs().map(|(i, j)| (left[i], right[j])),
        );
        pairs
    }
}

/// Members under id-like keys that only later samples of base have, if head's size could hold such.
fn fleeting_members<'w>(objects: &Objects<'w>) -> Vec<Seen<'w, Member<'w>>> {
    let samples = objects.samples.iter().filter(|_| objects.has_usual_size());
    let members = samples
        .flat_map(|sample| sample.value.not_in(&objects.before).filter(may_vary).map(|it| sample.with(it)));
    members.take(MOST_EXAMPLES).collect()
}
