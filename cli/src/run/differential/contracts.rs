//! Contracts, read from the two commits without running anything.

use anyhow::{Result, anyhow};
use samediff_core::Unreadable;
use samediff_core::compare_openapi;
use samediff_core::plan::routes_from_openapi;
use samediff_core::report::differential::ContractResult;
use samediff_core::sides::Sides;

use super::Run;
use crate::checkout::specs::SpecFiles;
use crate::config::capture::CaptureConfig;
use crate::config::differential::Service;
use crate::files::Loaded;
use crate::kept_error::KeptError;
use crate::parallel;

/// One side's contract: nothing if it has none, or why it cannot be read.
pub type Read = Result<Option<SpecFiles>, KeptError>;

pub fn read(run: &Run<'_>, path: &str) -> Sides<Read> {
    parallel::both(Sides::BOTH, |side| {
        let (commit, name) = (run.refs.commits()[side], &run.refs.names[side]);
        SpecFiles::from_commit(&run.repository.git, commit, name, &run.project.in_repository(path))
            .map_err(KeptError::new)
    })
}

pub fn from_file(run: &Run<'_>, path: &str) -> ContractResult {
    compare(run, path.to_owned(), read(run, path).as_ref())
}

pub fn compare(run: &Run<'_>, path: String, sides: Sides<&Read>) -> ContractResult {
    let exists = sides.map(|side| !matches!(side, Ok(None)));
    let report = match (sides.base, sides.head) {
        (Ok(Some(base)), Ok(Some(head))) => {
            let options = run.options.clone().owned_by(owners(run, &path));
            compare_openapi(
                &base.spec(),
                &head.spec(),
                options.fail_on_with(None).unwrap_or_default(),
                &options,
            )
            .map_err(Into::into)
        }
        (Err(error), _) | (_, Err(error)) => Err(error.clone().into()),
        (Ok(Some(_)), Ok(None)) => Err(anyhow!("{path} is missing at head")),
        (Ok(None), Ok(Some(_))) => Err(anyhow!("{path} is missing at base")),
        (Ok(None), Ok(None)) => Err(anyhow!("{path} is missing at base and at head")),
    };
    ContractResult { path, exists, report: report.map_err(|error| Unreadable(error.to_string())) }
}

/// What a rule may call a contract: its own name, and those of the services that have it.
fn owners(run: &Run<'_>, path: &str) -> Vec<String> {
    let has_it = |service: &&Service| match run.project.contract_file(service) {
        Some(file) => file.trim_start_matches("./") == path.trim_start_matches("./"),
        None => service.openapi.as_ref().is_some_and(|route| path == format!("{}:{route}", service.name)),
    };
    let services = run.project.config.services.iter().filter(has_it).map(|service| service.name.clone());
    services.chain([path.to_owned()]).collect()
}

/// Routes for a service that lists none. They come from base's contract, which is what callers know.
pub fn routes(base: Option<&Read>) -> anyhow::Result<CaptureConfig> {
    let base = match base {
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
