//! The snapshot file: behavior-diff's format, with observations added beside its keys.

mod format;
mod read;
mod reply;
mod skim;

pub use format::*;
pub use reply::is_read;
pub(crate) use reply::{Body, Reply, media_type};
pub(crate) use skim::CheckedBodies;
