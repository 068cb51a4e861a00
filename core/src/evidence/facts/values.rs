//! Facts that need no more than telling equal values from unequal ones.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fact, Lead, Strength, on_either_side};
use crate::evidence::contrast::Contrast;
use crate::evidence::profile::{Look, Profile, Stability, Variation};
use crate::observation::sample::{Samples, are_equal};
use crate::sides::{Side, Sides};

/// Every start asks a read this often, and some ask it more.
const TURNS: usize = 3;

/// All such leads that are worth following for values of this look.
pub(crate) fn leads<K: Eq + Hash>(keys: &Samples<'_, K>, profile: &Profile) -> Vec<Lead> {
    let mut leads = Vec::from_iter(constant(keys));
    if profile.variation.any(|it| *it == Variation::WithinAStart) {
        let is_measured = matches!(profile.look, Look::Number | Look::Id);
        // Two first starts always differ in their ids and timings, which is no reason to start again.
        if profile.stability == Stability::Firm && (!is_measured || keys.starts(Side::Head).count() > 1) {
            leads.extend(sequence(keys));
        }
        if profile.look != Look::Number {
            leads.extend(own_value(keys, profile.look));
        }
    }
    if profile.look == Look::Label && !profile.varies_on(Side::Head) && profile.varies_on(Side::Base) {
        leads.extend(own_value(keys, Look::Label));
    }
    leads
}

fn constant<K: PartialEq>(keys: &Samples<'_, K>) -> Option<Lead> {
    let steady = Sides::BOTH.into_iter().find(|side| !keys.vary_on(*side))?;
    let value = &keys.of(steady)[0].value;
    let contrast = Contrast::of(keys, steady.other(), |at| keys[at].value != *value)?;
    Some(Lead { fact: Fact::Constant, contrast, strength: Strength::Firm })
}

pub(crate) fn sequence<K: PartialEq>(keys: &Samples<'_, K>) -> Option<Lead> {
    let opening = |side| {
        let mut openings = keys.starts(side).map(|start| start.iter().take(TURNS).map(|it| &it.value));
        let first = Vec::from_iter(openings.next()?);
        openings.all(|other| other.eq(first.iter().copied())).then_some(first)
    };
    let openings = Sides::BOTH.map(opening).both()?;
    let turn = openings.base.iter().zip(&openings.head).position(|(base, head)| base != head)?;

    let shows = |at: usize| keys[at].scene.turn == turn && keys[at].value != *openings.base[turn];
    let mut contrast = Contrast::of(keys, Side::Head, shows)?;
    contrast.witness.base = turn;
    Lead::describing(Side::Base, Fact::Sequence, contrast).map(Lead::faint)
}

fn own_value<K: Eq + Hash>(keys: &Samples<'_, K>, look: Look) -> Option<Lead> {
    let sets = Sides::BOTH.map(|side| keys.of(side).iter().map(|it| &it.value).collect::<FxHashSet<_>>());
    let repeats = Sides::BOTH.map(|side| sets[side].len() < keys.of(side).len());

    let lead = |side: Side| {
        let mut counts: FxHashMap<&K, usize> = FxHashMap::default();
        keys.of(side).iter().for_each(|it| *counts.entry(&it.value).or_default() += 1);
        let own = keys
            .starts(side)
            .next()?
            .iter()
            .map(|it| &it.value)
            .filter(|it| !sets[side.other()].contains(it));
        let commonest = own.rev().max_by_key(|value| counts[value])?;
        let contrast = Contrast::of(keys, side, |at| keys[at].value == *commonest)?;

        // Of many rare values, one will by chance show once in each start of one side.
        let is_common = contrast.starts_shown < TURNS || contrast.samples_shown >= 2 * contrast.starts_shown;
        let is_new_to_a_small_set = side == Side::Head && (look == Look::Label || repeats.base);
        let strength =
            if is_new_to_a_small_set && look != Look::Id { Strength::Firm } else { Strength::Faint };
        let counts = contrast.is_in_every_start() && (is_common || look == Look::Label);
        (counts && (look != Look::Id || repeats[side])).then_some(Lead {
            fact: Fact::OwnValue,
            contrast,
            strength,
        })
    };
    lead(Side::Head).or_else(|| lead(Side::Base))
}

/// For ids, which are either made for each request or for each process.
pub(crate) fn freshness<K: PartialEq>(keys: &Samples<'_, K>) -> Option<Lead> {
    on_either_side(|kept| {
        let is_kept = keys.starts(kept).all(|start| start.len() > 1 && are_equal(start));
        let first_of = |at: usize| &keys[at - keys[at].scene.turn.min(at)];
        let is_new = |at: usize| {
            let first = first_of(at);
            std::ptr::eq(first.scene.start, keys[at].scene.start) && first.value != keys[at].value
        };
        let contrast = is_kept.then(|| Contrast::of(keys, kept.other(), is_new))??;
        Lead::describing(kept, Fact::Freshness, contrast).map(Lead::faint)
    })
}
