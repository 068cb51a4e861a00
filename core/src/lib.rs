//! Finds what a change does that a caller can see.
//!
//! Bytes go in and a [`Report`] comes out. This crate touches no file, network, clock, process or
//! thread, so it gives the same bytes natively and in WebAssembly.

mod body;
mod compare;
mod conformance;
mod diff;
mod differential;
mod document;
mod error;
mod har;
mod identify;
mod input;
mod limits;
mod noise;
mod openapi;
mod options;
mod render;
mod replay;
mod report;
mod rules;
mod screenshot;
mod secrets;
mod snapshot;
mod words;

#[doc(hidden)]
pub mod host;

pub use compare::{Snapshots, compare_json};
pub use error::Error;
pub use input::Input;
pub use openapi::{FailOn, Spec, compare_openapi};
pub use options::Options;
pub use render::Format;
pub use report::{Report, Verdict};
