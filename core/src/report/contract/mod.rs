//! The report of a comparison of two contracts.

mod causes;
mod details;

pub(crate) use details::{ContractChange, ContractSide, OpenapiDetails};

use super::Report;
use crate::contract::{Severity, Spec, diff, with_contracts};
use crate::sides::Sides;
use crate::{Error, Options};

/// Which contract changes fail a run. Each level includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    #[default]
    Breaking,
    Review,
    Any,
}

impl FailOn {
    fn includes(self, severity: Severity) -> bool {
        match self {
            Self::Breaking => severity == Severity::Breaking,
            Self::Review => severity <= Severity::Review,
            Self::Any => true,
        }
    }
}

impl std::str::FromStr for FailOn {
    type Err = String;

    /// Reads the names that `--fail-on` takes, in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "breaking" => Ok(Self::Breaking),
            "review" => Ok(Self::Review),
            "any" => Ok(Self::Any),
            _ => Err("the levels are breaking, review and any".to_owned()),
        }
    }
}

/// Compares two contracts.
///
/// A main file that cannot be parsed, or is not OpenAPI, is an error. A `$ref` that cannot be followed
/// is not: the report has what could be compared, and marks the operations that reach it as not checked.
pub fn compare_openapi(
    base: &Spec<'_>,
    head: &Spec<'_>,
    fail_on: FailOn,
    options: &Options,
) -> Result<Report, Error> {
    with_contracts(Sides { base, head }, options, |contracts, digests| {
        let mut report = causes::build(contracts, diff::compare(contracts), fail_on, options);
        report.findings.inputs = Vec::from_iter(digests);
        report
    })
}
