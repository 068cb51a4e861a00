//! Contracts, read from the two commits without running anything.

use samediff_core::plan::routes_from_openapi;
use samediff_core::report::differential::ContractResult;
use samediff_core::sides::Sides;
use samediff_core::{FailOn, compare_openapi};

use super::Run;
use crate::capture::config::CaptureConfig;
use crate::files::Loaded;
use crate::parallel;
use crate::specs::SpecFiles;

/// One side's contract: nothing if it has none, or why it cannot be read.
pub type Read = Result<Option<SpecFiles>, String>;

/// Base's and head's.
pub fn read(run: &Run<'_>, path: &str) -> Vec<Read> {
    parallel::map(&[0, 1], 2, |side| {
        let (commit, name) = (run.refs.commits()[*side], &run.refs.names[*side]);
        SpecFiles::from_commit(&run.repository.git, commit, name, &run.project.in_repository(path))
            .map_err(|error| format!("{error:#}"))
    })
}

pub fn from_file(run: &Run<'_>, path: &str) -> ContractResult {
    compare(run, path.to_owned(), &read(run, path))
}

pub fn compare(run: &Run<'_>, path: String, sides: &[Read]) -> ContractResult {
    let exists = [0, 1].map(|side| !matches!(sides.get(side), None | Some(Ok(None))));
    let report = match sides {
        [Ok(Some(base)), Ok(Some(head))] => {
            compare_openapi(&base.spec(), &head.spec(), FailOn::Breaking, run.options)
                .map_err(|error| error.to_string())
        }
        [Err(error), _] | [_, Err(error)] => Err(error.clone()),
        _ => Err(match exists {
            [true, _] => format!("{path} is missing at head"),
            [_, true] => format!("{path} is missing at base"),
            _ => format!("{path} is missing at base and at head"),
        }),
    };
    ContractResult { path, exists: Sides::new(exists[0], exists[1]), report }
}

/// Routes for a service that lists none. They come from base's contract, which is what callers know.
pub fn routes(sides: &[Read]) -> anyhow::Result<CaptureConfig> {
    let base = match sides.first() {
        Some(Ok(Some(base))) => base,
        Some(Err(error)) => {
            anyhow::bail!("the service has no `routes`, and its contract cannot be read: {error}")
        }
        _ => anyhow::bail!("the service needs `routes`, or a contract at base to take them from"),
    };
    let generated = routes_from_openapi(&base.spec(), false)?.config;
    Ok(CaptureConfig::read(&Loaded {
        name: format!("the routes of {}", base.main.name),
        bytes: generated.into_bytes(),
    })?
    .0)
}
