//! The snapshot file: behavior-diff's format, with observations added beside its keys.

mod effects;
mod failure;
mod format;
mod read;
mod reply;
mod skim;
mod text_hash;

pub use effects::{Call, Columns, Effects, Row, START_UP, StartingRows, Write};
pub use failure::{CLOSED, FailureKind, REFUSED, timeout_error};
pub use format::*;
pub use reply::is_read;
pub(crate) use reply::{Body, Reply, media_type};
pub(crate) use skim::{CheckedBodies, is_same, share_bodies};
pub use text_hash::TextHash;
