//! What exploring knows before its first request.

use super::Brief;
use super::dictionary::Dictionary;
use super::error::SetupError;
use super::guard::may_end_a_session;
use super::session::Session;
use super::settings::Writes;
use crate::catalog::{Catalog, Operation, Origin, contract, routes, source};
use crate::contract::model::Contract;
use crate::observation::nearness::Nearness;
use crate::plan::Route;
use crate::plan::step::{OperationId, Step};
use crate::sides::{Side, Sides};

const READS_FOR_THE_BASE_PATH: usize = 3;

pub(super) struct Seeds {
    pub dictionary: Dictionary,
    pub flows: Vec<(OperationId, OperationId)>,
    pub logins: Vec<Step>,
}

/// Fills the session's catalog too.
pub(super) fn gather<'d>(
    contracts: Option<Sides<&'d Contract<'d>>>,
    brief: &Brief<'_>,
    nearness: &Sides<Nearness>,
    session: &mut Session<'_>,
) -> Result<Seeds, SetupError> {
    let settings = &brief.settings;
    let mut catalog = Catalog::new(&settings.exclude, settings.writes == Writes::Nothing);
    catalog.contract_path =
        settings.contract_route.as_ref().and_then(|it| it.split('?').next()).map(str::to_owned);
    catalog.has_contract = contracts.is_some();
    if let Some(contracts) = contracts {
        let has_base_path = has_base_path(contracts.base, session);
        for side in Sides::BOTH {
            contract::add(&mut catalog, contracts[side], has_base_path, side == Side::Head);
        }
    }

    let prefix = &prefix(brief, &catalog);
    let mut dictionary = Dictionary::from_patch(brief.patch);
    for side in Sides::BOTH {
        let computed = session.executor.computed_routes(side);
        let declared =
            source::add_routes(&mut catalog, brief.sources[side], &computed, prefix, side == Side::Head);
        dictionary.add_source(brief.sources[side], &nearness[side]);
        dictionary.add_handlers(&declared, brief.sources[side], &nearness[side]);
    }
    let flows = routes::add(&mut catalog, brief.routes);
    let logins = brief.logins.iter().filter_map(|route| routes::login(&mut catalog, route));
    let caller = settings.nobody().unwrap_or_default();
    let logins = logins.map(|step| Step { caller, ..step }).collect();
    source::add_tests(&mut catalog, brief.sources.base, prefix);
    source::add_literals(&mut catalog, brief.sources.base, &nearness.base, prefix);
    super::graphql::add_operations(&mut catalog, session)?;

    // Without a contract, a pattern may be for an operation that only a reply will show.
    if let Some(pattern) = catalog.idle_pattern().filter(|_| contracts.is_some()) {
        return Err(SetupError::IdleExclude(pattern.to_owned()));
    }
    session.catalog = catalog;
    Ok(Seeds { dictionary, flows, logins })
}

/// A service under `/api/v1` seldom says so where it declares a route.
fn prefix(brief: &Brief<'_>, catalog: &Catalog) -> String {
    let known = brief.settings.ready.iter().chain(brief.routes.iter().chain(brief.logins).map(|it| &it.path));
    let is_a_prefix = |segment: &&str| {
        let is_a_version =
            segment.strip_prefix('v').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        is_a_version || ["api", "rest"].contains(segment)
    };
    let of_path = |path: &String| {
        String::from_iter(path.split('/').skip(1).take_while(is_a_prefix).map(|it| format!("/{it}")))
    };
    let literals = brief.sources.base.functions().flat_map(|(_, it)| &it.literals).map(|it| &it.text);
    let whole = literals.filter(|it| it.starts_with('/') && of_path(it) == it.trim_end_matches('/'));
    let mut prefixes = known.chain(catalog.operations.iter().map(|it| &it.path)).chain(whole).map(of_path);
    prefixes.find(|it| !it.is_empty()).unwrap_or_default()
}

/// A contract may name the path of a proxy that stands before the service in production.
fn has_base_path(contract: &Contract<'_>, session: &mut Session<'_>) -> bool {
    let plain = contract.operations.iter().filter(|it| {
        let is_harmless = it.method == "GET"
            && Operation::guess("GET", it.path, Origin::Contract).is_read
            && !may_end_a_session(it.path);
        is_harmless && !it.path.contains(['{', '#']) && !it.servers.base_paths[0].is_empty()
    });
    let mut finds = |path: String| {
        let route = Route { method: "GET".to_owned(), path, follow: Some(false), ..Route::default() };
        let request = super::Request { route, ..Default::default() };
        session.peek(session.lead(), request).ending.status().is_some_and(|status| status != 404)
    };
    let reads = Vec::from_iter(plain.take(READS_FOR_THE_BASE_PATH));
    reads.iter().any(|it| finds(format!("{}{}", it.servers.base_paths[0], it.path)))
        || !reads.iter().any(|it| finds(it.path.to_owned()))
}
