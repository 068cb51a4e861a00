//! What is assumed where nothing can be asked again: between two files, or with `rerun: false`.
//!
//! Each guess rests on how a value looks, and is counted in the report's headline. No guess is made where a
//! side was started twice, or could have been.

pub(super) mod expiry;
pub(super) mod minted;
pub(super) mod same_field;
pub(super) mod varied;

use super::{Evidence, NoiseReason};

/// For a place that would be unsettled.
pub(super) const VARIES_BY_ITSELF: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: it varies by itself, though one start cannot show that");
pub(super) const OWN_REPEATS: NoiseReason =
    NoiseReason::assumed(Evidence::Varied, "assumed: samediff's own repeats caused the 429");
