//! Comparing observations: documents, probe outputs and snapshots.
//!
//! Each part of an observation is read as a tree and walked beside its counterpart, with base's
//! other samples in hand as evidence. What no evidence explains is grouped into causes.

mod causes;
mod documents;
mod finding;
mod http;
mod legacy;
mod probe;
mod samples;
mod screenshot;
mod texts;
mod walk;

pub use documents::compare_json;
pub use http::Snapshots;
pub use probe::{ProbeRun, compare_probe};
