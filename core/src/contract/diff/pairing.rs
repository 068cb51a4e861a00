//! Which operation of head answers to which of base.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::servers::sent_template;
use crate::contract::model::{Contract, Operation, Parameter, Trigger};
use crate::sides::{Side, Sides};

/// An operation in base, in head, or in both.
#[derive(Clone, Copy)]
pub struct Paired<'d> {
    pub sides: Sides<Option<&'d Operation<'d>>>,
    /// Head's, unless only base has it.
    pub shown: &'d Operation<'d>,
}

/// Pairs two lists in rounds, each with a looser key than the one before.
pub(super) struct Pairing {
    /// For each item of base, and each of head, the index of its partner.
    pub partners: Sides<Vec<Option<usize>>>,
}

impl Pairing {
    pub fn new(counts: Sides<usize>) -> Self {
        Self { partners: counts.map(|count| vec![None; count]) }
    }

    pub fn join(&mut self, base: usize, head: usize) {
        (self.partners.base[base], self.partners.head[head]) = (Some(head), Some(base));
    }

    pub fn single(&self, side: Side) -> Vec<usize> {
        (0..self.partners[side].len()).filter(|index| self.partners[side][*index].is_none()).collect()
    }

    /// Pairs the items that are still single and have equal keys. `key` takes a side and an index.
    pub fn round<K: Hash + Eq>(&mut self, key: impl Fn(Side, usize) -> Option<K>) {
        // Lists mostly start alike, and that part needs no table.
        for index in 0..self.partners.base.len().min(self.partners.head.len()) {
            let keys =
                Sides::BOTH.map(|side| self.partners[side][index].is_none().then(|| key(side, index))?);
            if keys.base.is_none() || !keys.agree() {
                break;
            }
            self.join(index, index);
        }
        let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for (key, head) in
            self.single(Side::Head).into_iter().filter_map(|head| Some((key(Side::Head, head)?, head)))
        {
            waiting.entry(key).or_default().push_back(head);
        }
        for base in if waiting.is_empty() { Vec::new() } else { self.single(Side::Base) } {
            if let Some(head) = key(Side::Base, base).and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.join(base, head);
            }
        }
    }

    /// Base's items in their order, each with its partner, then those that only head has.
    pub fn pairs<'t, T>(&self, Sides { base, head }: Sides<&'t [T]>) -> Vec<Sides<Option<&'t T>>> {
        let kept = base
            .iter()
            .zip(&self.partners.base)
            .map(|(item, partner)| Sides::new(Some(item), partner.map(|index| &head[index])));
        kept.chain(self.single(Side::Head).into_iter().map(|index| Sides::new(None, Some(&head[index]))))
            .collect()
    }
}

pub(super) fn pair_operations<'d>(contracts: Sides<&'d Contract<'d>>) -> Vec<Paired<'d>> {
    let lists = contracts.map(|contract| &contract.operations[..]);
    let mut pairing = Pairing::new(lists.map(<[_]>::len));
    // A fragment only keeps the overloads of one URL apart, so they are known by their parameters.
    pairing.round(|side, index| {
        let operation =
            Some(&lists[side][index]).filter(|it| it.trigger == Trigger::Client && it.path.contains('#'))?;
        let parameters = operation.parameters.iter().map(Parameter::key);
        let bodies = operation.body.iter().flat_map(|body| &body.content).map(|media| media.name);
        Some((
            &operation.method,
            sent_template(operation.path),
            BTreeSet::from_iter(parameters),
            BTreeSet::from_iter(bodies),
        ))
    });
    // By the whole URL first, so that moving `/v1` between the servers and the paths changes nothing.
    for (with_base, exact) in [(true, true), (true, false), (false, true), (false, false)] {
        pairing.round(|side, index| {
            let operation =
                Some(&lists[side][index]).filter(|operation| operation.trigger == Trigger::Client)?;
            let base = if with_base { &operation.servers.base_paths[0] } else { "" };
            let path = [base, operation.path].concat();
            Some((&operation.method, if exact { path } else { sent_template(&path) }))
        });
    }
    let webhook =
        |side: Side, index: usize| Some(&lists[side][index]).filter(|hook| hook.trigger == Trigger::Webhook);
    pairing.round(|side, index| webhook(side, index).map(|hook| (&hook.method, hook.path)));
    // A webhook's name is never sent, so one with the same payload may be the same webhook.
    pairing.round(|side, index| {
        let hook = webhook(side, index)?;
        let payloads = hook
            .body
            .as_ref()?
            .content
            .iter()
            .map(|media| contracts[side].terms.summaries[media.schema].hash);
        Some((&hook.method, payloads.collect::<Option<Vec<_>>>()?))
    });
    let parents = pairing.partners.head.clone();
    for by_name in [true, false] {
        pairing.round(|side, index| {
            let operation = &lists[side][index];
            let Trigger::Callback { parent, name } = operation.trigger else { return None };
            let parent = if side == Side::Base { parent } else { parents[parent]? };
            Some((parent, by_name.then_some(name), &operation.method, operation.path))
        });
    }
    let pairs = pairing.pairs(lists).into_iter();
    pairs.filter_map(|sides| Some(Paired { sides, shown: sides.head.or(sides.base)? })).collect()
}
