//! The wording of findings. Nothing here decides.

pub(super) mod edits;
pub(super) mod prose;
