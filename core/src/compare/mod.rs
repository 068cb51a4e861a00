//! Finds the places at which samples differ, and gives each place's value in every sample.
//!
//! Nothing here judges or words a difference. A place whose samples differ within one side is handed on like
//! any other, since only evidence can say what that means.

mod difference;
mod lists;
mod objects;
mod partners;
pub(crate) mod screenshot;
mod slots;
mod spans;
mod trail;
mod walk;

pub(crate) use difference::{Company, Difference, Order, Presence, Scalar, What};
pub(crate) use partners::Partners;
pub(crate) use spans::{Cut, Span, SpanForm, spans};
pub(crate) use trail::{Step, Trail};
pub(crate) use walk::{Lens, Pairing, differences};
