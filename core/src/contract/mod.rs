//! Compares two API contracts by what they mean on the wire.
//!
//! `load` turns each spec into one `model`, `diff` finds facts, `kinds` gives each fact its verdict,
//! and `report` groups them into causes.

mod addresses;
pub(crate) mod conformance;
mod details;
mod diff;
mod kinds;
pub(crate) mod load;
pub(crate) mod model;
mod report;
pub(crate) mod schema;
pub(crate) mod source;
mod spec;

pub use addresses::{referenced_files, resolve_path};
pub use details::Details as OpenapiDetails;
pub(crate) use kinds::Severity;
pub use spec::{Spec, is_openapi};

use crate::report::{InputDigest, Role};
use crate::{Error, Options, Report};
use model::{Contract, Direction, Operation};
use source::Files;

/// Which contract changes fail a run. Each level includes those before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    #[default]
    Breaking,
    Review,
    Any,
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
    with_contracts([base, head], options, |contracts, digests| {
        let mut report = report::build(contracts, diff::compare(contracts), fail_on, options);
        report.findings.inputs = digests.into();
        report
    })
}

/// Loads both sides at once, and lends them to `work`.
pub(crate) fn with_contracts<T>(
    [base, head]: [&Spec<'_>; 2],
    options: &Options,
    work: impl for<'d> FnOnce([&'d Contract<'d>; 2], [InputDigest; 2]) -> T,
) -> Result<T, Error> {
    let sides = [(base, Role::Before), (head, Role::After)];
    let [(base, base_digest), (head, head_digest)] =
        options.both(sides, |(spec, role)| (Files::parse(spec), options.digest(spec.main, *role)));
    let files = [base?, head?];
    let [base, head] = options.both(files.each_ref(), |files| load::load(files));
    Ok(work([&base?, &head?], [base_digest, head_digest]))
}

/// For each change, each operation that it reaches.
pub(crate) fn changed_operations<'d>(
    contracts: [&'d Contract<'d>; 2],
) -> Vec<(&'d Operation<'d>, Direction, Severity)> {
    let diff::Comparison { operations, changes, .. } = diff::compare(contracts);
    let reached = changes.iter().flat_map(|change| change.sites.iter().map(move |site| (change, site)));
    reached
        .map(|(change, site)| (operations[site.operation].shown, change.direction, change.verdict().1))
        .collect()
}
