//! Finds what a change does that a caller can see.
//!
//! Bytes go in and a [`Report`] comes out. This crate touches no file, network, clock, process or
//! thread, so it gives the same bytes natively and in WebAssembly.

// Each module uses only those above it, and a test holds that. The hidden ones are for samediff's own CLI
// and WASM facade, which pin this crate's exact version; nothing in them is promised to anyone else.
#[doc(hidden)]
pub mod limits;

#[doc(hidden)]
pub mod words;

#[doc(hidden)]
pub mod sides;

mod error;

#[doc(hidden)]
pub mod input;

#[doc(hidden)]
pub mod document;

mod align;

mod kinds;

#[doc(hidden)]
pub mod rules;

#[doc(hidden)]
pub mod options;

#[doc(hidden)]
pub(crate) mod nouns;
pub mod observation;

#[doc(hidden)]
pub mod identify;

#[doc(hidden)]
pub mod contract;

#[doc(hidden)]
pub mod plan;

mod catalog;

mod compare;

#[doc(hidden)]
pub mod evidence;

#[doc(hidden)]
pub mod explore;

#[doc(hidden)]
pub mod experiment;

#[doc(hidden)]
pub mod report;

pub use contract::Spec;
pub use error::{Error, InvalidValue, Unreadable};
pub use input::Input;
pub use options::Options;
pub use report::{Format, Report, Snapshots, Verdict, compare_json, compare_openapi};
pub use rules::FailOn;
