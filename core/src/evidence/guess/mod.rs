//! What is assumed where nothing can be asked again: between two files, or with `rerun: false`.
//!
//! Each guess rests on how a value looks, and is counted in the report's headline. No guess is made where a
//! side was started twice, or could have been.

pub(super) mod expiry;
pub(super) mod minted;
pub(super) mod namesakes;

use super::{Evidence, Excuse};

/// For a place that would be unsettled.
pub(super) const VARIES_BY_ITSELF: Excuse =
    Excuse::assumed(Evidence::Varied, "assumed: it varies by itself, though one start cannot show that");
pub(super) const OWN_REPEATS: Excuse =
    Excuse::assumed(Evidence::Varied, "assumed: samediff's own repeats caused the 429");
