//! Pairing: which piece of one side answers to which piece of the other. Nothing here judges.

mod features;
mod items;
mod sequence;
mod tokens;

pub(crate) use items::{Alignment, Hints, align_items};
pub(crate) use sequence::common;
pub(crate) use tokens::align_tokens;
