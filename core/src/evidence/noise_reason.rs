//! Why a difference is set aside.

use std::borrow::Cow;

use super::profile::{Profile, Variation};
use super::{Evidence, Part};
use crate::sides::Sides;
use crate::words::shortened;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct NoiseReason {
    pub evidence: Evidence,
    pub why: Cow<'static, str>,
    /// It is a guess, which more samples could have tested.
    pub is_assumed: bool,
}

impl NoiseReason {
    pub(crate) const fn new(evidence: Evidence, why: &'static str) -> Self {
        Self { evidence, why: Cow::Borrowed(why), is_assumed: false }
    }

    pub(crate) const fn assumed(evidence: Evidence, why: &'static str) -> Self {
        Self { evidence, why: Cow::Borrowed(why), is_assumed: true }
    }

    /// Says where a place varied.
    pub(crate) fn varied(profile: &Profile) -> Self {
        use Variation::{BetweenSetups, BetweenStarts, Never, WithinAStart};
        let why = match (profile.variation.base, profile.variation.head) {
            (WithinAStart, WithinAStart) => "it varied within a process, on both sides",
            (WithinAStart, Never) => "it varied within a process of base",
            (BetweenStarts, Never) => "it varied between starts of base",
            (BetweenSetups, _) => "it varied when base was set up anew",
            (Never, _) => "it varied on head, among values that come and go on both sides",
            _ => "it varied between starts, on both sides",
        };
        Self::new(Evidence::Varied, why)
    }
}

/// One difference that is noise.
#[derive(Debug, Clone)]
pub(crate) struct SetAside {
    pub reason: NoiseReason,
    pub part: Part,
    pub subject: String,
    /// Two of the values that it had.
    pub example: Sides<String>,
}

impl SetAside {
    pub(crate) fn new(reason: NoiseReason, part: Part, subject: String, example: Sides<&str>) -> Self {
        Self { reason, part, subject, example: example.map(|value| shortened(value, 80).into_owned()) }
    }
}
