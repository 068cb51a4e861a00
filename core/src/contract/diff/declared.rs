//! The parameters that an operation declares.

use crate::contract::model::Parameter;

/// One side's parameters.
#[derive(Clone, Copy)]
pub(super) struct Declared<'d> {
    pub all: &'d [Parameter<'d>],
    /// The template that the path parameters fill.
    pub path: &'d str,
    /// No parameter of either side is missing for want of a `$ref`'s target.
    pub is_complete: bool,
}
