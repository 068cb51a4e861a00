//! The order that holds beside ties.
//!
//! A cut is a point in a side's list that no item crosses in any of its samples. Between two cuts lie tied
//! items. Cuts grow with the length of a list, where pairs of items would grow with its square.

use super::{Fact, Lead, Strength, on_either_side};
use crate::evidence::contrast::Contrast;
use crate::observation::sample::Samples;
use crate::sides::Side;

/// A shuffled list can keep one cut by chance in a few samples, but not this many.
const PLAIN_CUTS: usize = 3;

/// `sequences` are permutations of one range from 0.
pub(crate) fn ranking(sequences: &Samples<'_, Vec<usize>>) -> Option<Lead> {
    on_either_side(|side| {
        let reference = &sequences.of(side)[0].value;
        let mut ranks = vec![0; reference.len()];
        reference.iter().enumerate().for_each(|(rank, item)| ranks[*item] = rank);
        let crossed = sequences.map(|sequence| {
            let highest = sequence.iter().scan(0, |highest, item| {
                *highest = ranks[*item].max(*highest);
                Some(*highest)
            });
            highest.enumerate().map(|(cut, highest)| highest > cut).collect::<Vec<_>>()
        });

        let broken = |cut: usize| Contrast::of(&crossed, side.other(), |at| crossed[at].value[cut]);
        let broken: Vec<_> =
            (0..ranks.len()).filter_map(broken).filter(Contrast::is_in_every_start).collect();
        let always = broken.iter().filter(|contrast| contrast.is_in_every_sample()).count();
        let strength =
            if side == Side::Base && always >= PLAIN_CUTS { Strength::Plain } else { Strength::Faint };
        let contrast = broken.into_iter().max_by_key(|contrast| contrast.samples_shown)?;
        Some(Lead { fact: Fact::Ranking, contrast, strength })
    })
}
