//! Objects: members by their keys, and maps whose keys are themselves new in each sample.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lists::ListItem;
use super::walk::{Walk, are_equal};
use super::{Company, Presence, Step, What};
use crate::document::{Dialect, Node, Token, mix, tokenize};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

/// With more keys than this that come and go, an object is a map, whatever its keys look like.
const MOST_OPTIONAL_KEYS: usize = 32;

/// One key, in the samples that have it.
struct Member<'d> {
    /// The index of each such sample, with its key and value there.
    found: Vec<(usize, &'d str, Node<'d>)>,
}

impl<'d> Member<'d> {
    fn key(&self) -> &'d str {
        self.found[0].1
    }

    fn count_on(&self, side: Side, objects: &Samples<'_, Node<'_>>) -> usize {
        self.found.iter().filter(|(sample, ..)| objects[*sample].side() == side).count()
    }

    /// Whether neither side has it in every sample.
    fn is_fleeting(&self, objects: &Samples<'_, Node<'_>>) -> bool {
        Sides::BOTH.all(|side| self.count_on(*side, objects) < objects.of(*side).len())
    }
}

fn may_vary(key: &str) -> bool {
    tokenize(key, &[]).iter().any(Token::may_vary)
}

impl<'d> Walk<'_, 'd> {
    pub(super) fn object(&mut self, objects: &Samples<'d, Node<'d>>) {
        let mut members = self.members(objects);
        let entries = self.take_map_entries(&mut members, objects);
        let company = company(&members, objects);

        for member in &members {
            if member.found.len() == objects.len()
                && member.found.iter().all(|(_, key, _)| *key == member.key())
                && are_equal(member.found.iter().map(|(.., node)| *node))
            {
                continue;
            }
            self.member(member, objects, company);
        }
        if let Some(entries) = entries {
            self.map_entries(&entries);
        }
    }

    fn member(&mut self, member: &Member<'d>, objects: &Samples<'d, Node<'d>>, company: Company) {
        let present = member.found.iter().map(|&(sample, key, node)| objects[sample].with((key, node)));
        let present = Samples::new(present);
        let keys =
            present.as_ref().map_or(Sides::twice(member.key()), |it| it.records().map(|it| it.value.0));

        self.at(Step::Key(keys), |walk| {
            // A column that came or went shows once, in the list of columns.
            let is_cell = matches!(walk.trail.dialect, Dialect::Table(_));
            if member.found.len() < objects.len() && !is_cell {
                let mut found = member.found.iter().peekable();
                let nodes = objects.map_index(|sample| found.next_if(|it| it.0 == sample).map(|it| it.2));
                walk.found(What::Presence(Presence { nodes, company }));
            }
            if let Some(present) = present {
                if let Some(partners) = walk.partners(&present).filter(|_| !keys.agree()) {
                    let Sides { base, head } = present.records().map(|member| member.value.1);
                    partners.note(base, Some(head));
                }
                walk.keys(&present);
                walk.value(&present.map(|(_, node)| *node));
            }
        });
    }

    /// In the order in which they first occur. Of a repeated key the last value counts.
    fn members(&self, objects: &Samples<'d, Node<'d>>) -> Vec<Member<'d>> {
        let have_same_keys = objects.values().all(|object| object.has_keys_of(objects[0].value));
        let mut positions: FxHashMap<u64, usize> = FxHashMap::default();
        let mut members: Vec<Member<'d>> = Vec::new();

        for (sample, object) in objects.iter().enumerate() {
            for (key, node) in object.value.entries() {
                let mut identity =
                    if have_same_keys { mix(key) } else { self.lens.key_identity(object.with(key)) };
                let is_taken = |position: &usize| {
                    members[*position].found.last().is_some_and(|last| last.0 == sample && last.1 != key)
                };
                if positions.get(&identity).is_some_and(is_taken) {
                    identity = mix((key, identity));
                }
                let position = *positions.entry(identity).or_insert_with(|| {
                    members.push(Member { found: Vec::new() });
                    members.len() - 1
                });
                let found = &mut members[position].found;
                found.pop_if(|last| last.0 == sample);
                found.push((sample, key, node));
            }
        }
        members
    }

    /// Takes out the members that cannot be paired by their keys, since those are new each time.
    fn take_map_entries(
        &self,
        members: &mut Vec<Member<'d>>,
        objects: &Samples<'d, Node<'d>>,
    ) -> Option<Samples<'d, Vec<ListItem<'d>>>> {
        let is_stray = |member: &Member<'_>| member.found.len() < objects.len();
        let fleeting: Vec<_> = members.iter().filter(|it| is_stray(it) && it.is_fleeting(objects)).collect();
        let is_crowded = fleeting.len() > MOST_OPTIONAL_KEYS;
        let has_fresh_keys = fleeting.iter().any(|member| may_vary(member.key()));

        let taken = members.extract_if(.., |member| {
            is_stray(member)
                && ((is_crowded && member.is_fleeting(objects))
                    || (has_fresh_keys && may_vary(member.key()))
                    || self.lens.may_be_fresh(member.key()))
        });
        let mut entries = vec![Vec::new(); objects.len()];
        for (sample, key, node) in taken.flat_map(|member| member.found) {
            entries[sample].push(ListItem { key: Some(key), node });
        }
        entries.iter_mut().for_each(|entries| entries.sort_unstable_by_key(|entry| entry.node.id()));
        let has_any = entries.iter().any(|entries| !entries.is_empty());
        has_any.then(|| objects.map_index(|sample| std::mem::take(&mut entries[sample])))
    }
}

fn company(members: &[Member<'_>], objects: &Samples<'_, Node<'_>>) -> Company {
    let (mut fuller, mut partial) = (FxHashSet::default(), Sides::twice(0));
    for member in members.iter().filter(|member| member.found.len() < objects.len()) {
        for side in Sides::BOTH {
            let count = member.count_on(side, objects);
            if count > 0 && member.count_on(side.other(), objects) == 0 {
                fuller.insert(side);
                partial[side] += usize::from(count < objects.of(side).len());
            }
        }
    }
    match fuller.len() {
        _ if partial.all(|count| *count > 0) => Company::Crowd,
        0 | 1 => Company::OneWay,
        _ => Company::Mixed,
    }
}
