//! Compares two API contracts by what they mean on the wire.

mod spec;

pub use spec::{Spec, is_openapi, referenced_files, resolve_path};

use crate::{Error, Options, Report};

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
pub fn compare_openapi(base: &Spec<'_>, _: &Spec<'_>, _: FailOn, _: &Options) -> Result<Report, Error> {
    Err(base.main.error("contracts cannot be compared yet"))
}
