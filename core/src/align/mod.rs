//! Pairing: which piece of one side answers to which piece of the other. Nothing here judges.

mod features;
mod hints;
mod items;
mod sequence;
mod tokens;

pub(crate) use hints::Hints;
pub(crate) use items::{Alignment, align_items};
pub(crate) use sequence::{common, longest_rising};
pub(crate) use tokens::align_tokens;
