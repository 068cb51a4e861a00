//! Pairing: which piece of one side answers to which piece of the other. Nothing here judges.

mod features;
mod items;
mod sequence;
mod time;
mod tokens;

pub(crate) use items::{Alignment, Hints, align_items};
pub(crate) use sequence::gaps;
pub(crate) use time::{DAY, Moment};
pub(crate) use tokens::{Class, Token, align_tokens, join_base64, looks_random, tokenize};
