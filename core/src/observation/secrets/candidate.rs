//! A spot in a text that may hold a secret.

use std::ops::Range;

use super::names::Sensitivity;

/// A value that may be a secret, and how much its name says.
pub(super) type Candidate = (Range<usize>, Sensitivity);

/// Where `part`, a slice of `text`, lies in it.
pub(super) fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}
