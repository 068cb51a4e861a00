//! What a text always holds, however the rest of it varies or is shuffled.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Fact, Lead, Strength};
use crate::document::{Class, tokenize};
use crate::evidence::contrast::Contrast;
use crate::observation::sample::{Samples, Seen};
use crate::sides::{Side, Sides};

/// With fewer samples, a word is in all of them by chance.
const FEWEST_SAMPLES: usize = 3;

/// How often a sample holds each member.
pub(crate) type Bag<'t> = FxHashMap<&'t str, usize>;

pub(crate) fn bag<'t>(members: impl Iterator<Item = &'t str>) -> Bag<'t> {
    let mut bag = Bag::default();
    members.for_each(|member| *bag.entry(member).or_default() += 1);
    bag
}

/// Its words, and the parts between its separators, so that a word cannot move from one part to another unseen.
pub(crate) fn of_text<'t>(text: &Seen<'_, &'t str>) -> Bag<'t> {
    let tokens = tokenize(text.value, text.places());
    let words = tokens.iter().filter(|it| !matches!(it.class, Class::Space | Class::Mark | Class::Place(_)));
    let parts = text.value.split([',', ';', '|', '&', '\n']).map(str::trim);
    let is_own = |part: &&str| text.places().iter().any(|(place, _)| part.contains(place));
    bag(words.map(|word| word.text).chain(parts.filter(|part| part.contains([' ', '=']) && !is_own(part))))
}

pub(crate) fn lead(bags: &Samples<'_, Bag<'_>>) -> Option<Lead> {
    let count = |at: usize, member: &str| bags[at].value.get(member).copied().unwrap_or(0);
    let mut members = Sides::twice(BTreeSet::new());
    let mut best: Option<(bool, Contrast)> = None;

    for side in Sides::BOTH {
        let mut steady = Vec::from_iter(&bags.of(side)[0].value);
        steady.sort_unstable();
        for (member, usual) in steady {
            let broken = Contrast::of(bags, side.other(), |at| count(at, member) != *usual);
            let Some(contrast) = broken.filter(Contrast::is_in_every_start) else { continue };
            let fuller =
                if count(contrast.witness[side.other()], member) < *usual { side } else { side.other() };
            members[fuller].insert(*member);

            let is_plain = contrast.is_in_every_sample() && bags.of(side).len() >= FEWEST_SAMPLES;
            if best.is_none_or(|(was_plain, _)| is_plain && !was_plain) {
                best = Some((is_plain, contrast));
            }
        }
    }

    let (is_plain, contrast) = best?;
    let strength = if is_plain { Strength::Plain } else { Strength::Faint };
    Some(Lead { fact: Fact::Members(Sides::BOTH.map(|side| outermost(&members, side))), contrast, strength })
}

/// A part says all that its words do.
fn outermost(members: &Sides<BTreeSet<&str>>, side: Side) -> Vec<String> {
    let parts = members[side].iter().filter(|member| member.contains([' ', '=']));
    let inner: BTreeSet<_> = parts
        .flat_map(|part| {
            tokenize(part, &[]).into_iter().map(|word| word.text).filter(move |word| word != part)
        })
        .collect();
    members[side].difference(&inner).map(|member| (*member).to_owned()).collect()
}
