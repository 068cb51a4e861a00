//! Schemas, twice over: as written (`Term`), and as the set of values that they accept (`Shape`).

mod bound;
mod containers;
mod numbers;
mod pattern_sample;
mod pattern_syntax;
pub mod patterns;
mod sample;
mod schemas;
mod shape;
mod strings;
mod summarize;
mod summary;
mod term;
mod validate;
mod ways;

pub use bound::Bound;
pub use containers::{ArrayShape, Field, ObjectShape, Rules};
pub use numbers::{NumberRange, is_multiple};
pub use pattern_sample::{long_texts, texts_around};
pub use patterns::{Patterns, Size};
pub use sample::{SPARE_NAMES, Sampler};
pub use schemas::SchemaId;
pub use shape::{Shape, Shapes};
pub use strings::{TextRule, format_sample};
pub use summary::Null;
pub use term::*;
pub use validate::{Demand, Fit, Validator, Violation};
