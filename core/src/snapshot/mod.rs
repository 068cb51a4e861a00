//! The snapshot file: behavior-diff's format, with observations added beside its keys.

mod format;

pub use format::*;
