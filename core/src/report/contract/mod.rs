//! The report of a comparison of two contracts.

mod causes;
mod details;
mod edits;

pub(crate) use details::{ContractChange, ContractSide, OpenapiDetails};

use super::Report;
use crate::contract::{Spec, diff, with_contracts};
use crate::sides::Sides;
use crate::{Error, FailOn, Options};

/// Compares two contracts.
///
/// A main file that cannot be parsed, or is not OpenAPI, is an error. A `$ref` that cannot be followed
/// is not: the report has what could be compared, and marks the operations that reach it as not checked.
/// A URL that reads the same on both sides is only a note.
pub fn compare_openapi(
    base: &Spec<'_>,
    head: &Spec<'_>,
    fail_on: FailOn,
    options: &Options,
) -> Result<Report, Error> {
    with_contracts(Sides { base, head }, options, |contracts, digests| {
        let mut report = causes::build(contracts, diff::compare(contracts, options), fail_on, options);
        report.findings.inputs = Vec::from_iter(digests);
        report
    })
}
