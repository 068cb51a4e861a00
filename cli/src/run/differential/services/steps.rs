//! Single routes with the steps that they depend on: for `--only`, for a cause's request, and for a start by hand.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use samediff_core::observation::secrets::Masker;
use samediff_core::plan::{self, Standalone};

use super::ServiceCheck;
use crate::config::capture::CaptureConfig;
use crate::config::routes::Route;
use crate::instance::{Logs, Start};
use crate::run::capture;
use crate::run::differential::selection::means_route;
use crate::run::differential::standalone::{planned, standalone};
use crate::run::differential::workspace::Workspace;

impl ServiceCheck<'_> {
    /// Before the run, routes from a contract, a suite or exploring are not known.
    pub fn may_have_route(&self, wanted: &str) -> bool {
        let service = self.service;
        let has_unknown_routes =
            service.routes.is_none() || service.record.is_some() || service.explore.is_some();
        let of_another = |other: &str| other != service.name && wanted.starts_with(&format!("{other}: "));
        let is_anothers = self.run.project.config.services.iter().any(|other| of_another(&other.name));
        self.has_route(wanted) || (has_unknown_routes && wanted.contains(['/', '*']) && !is_anothers)
    }

    pub(super) fn has_route(&self, wanted: &str) -> bool {
        self.routes.iter().any(|config| !self.indexes_of(wanted, config).is_empty())
    }

    /// After the run. A service that failed may have had it.
    pub fn has_found(&self, wanted: &str) -> bool {
        let mut explored = self.confirmation.iter().flat_map(|it| it.operations());
        let has_failed = !self.gaps.is_empty() || self.snapshots.any(Option::is_none);
        has_failed || self.has_route(wanted) || explored.any(|it| means_route(wanted, &self.service.name, it))
    }

    /// Returns whether any of `routes` may be its own.
    pub fn take_only(&mut self, routes: &[String]) -> bool {
        self.only = routes.iter().filter(|wanted| self.may_have_route(wanted)).cloned().collect();
        !self.only.is_empty()
    }

    pub fn wanted_routes(&self) -> &[String] {
        &self.only
    }

    /// A route is named as the config or as a report spells it: `GET /cart`, `GET /cart #2`, `POST /api (query Me)`.
    fn indexes_of(&self, wanted: &str, config: &CaptureConfig) -> Vec<usize> {
        let labels = Vec::from_iter(config.routes.iter().map(Route::label));
        let wanted = wanted.strip_suffix(super::anonymous::SUFFIX).unwrap_or(wanted);
        let bare =
            wanted.rsplit_once(" (").filter(|_| wanted.ends_with(')')).map_or(wanted, |(bare, _)| bare);
        let is_meant = |at: &usize| {
            let number = labels[..=*at].iter().filter(|label| **label == labels[*at]).count();
            let names = [labels[*at].clone(), format!("{} #{number}", labels[*at])];
            names.iter().any(|name| [wanted, bare].iter().any(|it| means_route(it, &self.service.name, name)))
        };
        (0..labels.len()).filter(is_meant).collect()
    }

    /// Leaves the routes that `--only` names, and whatever may have made the state that they meet.
    pub(super) fn keep_wanted(&self, config: &mut CaptureConfig) {
        let is_for_exploring =
            |wanted: &String| self.service.explore.is_some() && self.indexes_of(wanted, config).is_empty();
        if self.only.is_empty() || self.only.iter().any(is_for_exploring) {
            return;
        }
        let wanted = BTreeSet::from_iter(self.only.iter().flat_map(|wanted| self.indexes_of(wanted, config)));
        // A route's key is numbered after the routes of the same name.
        let labels = BTreeSet::from_iter(wanted.iter().map(|at| config.routes[*at].label()));
        let may_matter = |at: usize| {
            let route = &config.routes[at];
            let keeps_cookies =
                route.user.as_deref().map_or(config.cookies, |it| config.user(Some(it)).is_some());
            !route.is_read() || keeps_cookies || labels.contains(&route.label())
        };
        let kept = with_sources(wanted, config, may_matter);
        let mut indexes = 0..;
        config.routes.retain(|_| indexes.next().is_some_and(|at| kept.contains(&at)));
    }

    /// The route at `index`, after those that give it a value or a cookie.
    pub(super) fn steps_to(&self, index: usize, masker: &Masker) -> Option<Standalone> {
        let (config, head) = (self.routes.as_ref()?, self.snapshots.head.as_ref()?);
        let user = &config.routes.get(index)?.user;
        let gives_a_cookie = |at: usize| {
            let Some(entry) = head.routes.get(at) else { return false };
            let mut heads =
                entry.headers.iter().chain(entry.redirects.iter().flatten().map(|hop| &hop.headers));
            config.cookies && config.routes[at].user == *user && heads.any(|it| it.contains_key("set-cookie"))
        };
        let step = |at: usize| {
            let route = &config.routes[at];
            let extract = if at == index { Default::default() } else { planned(route, config).extract };
            let follow =
                head.routes.get(at).and_then(|it| it.redirects.as_ref()).map(|hops| !hops.is_empty());
            plan::Route { user: route.user.clone(), extract, follow, ..planned(route, config) }
        };
        let steps =
            Vec::from_iter(with_sources([index].into(), config, gives_a_cookie).into_iter().map(step));
        Some(standalone(&steps, config, masker))
    }

    /// A fresh start, in the state that its routes leave.
    pub fn start_to_stay(&self, workspace: &Workspace<'_>) -> Result<Start<'_>> {
        let (mut logs, secrets) = (Logs::default(), &self.run.secrets);
        let start = Start::new(self.context, workspace, &mut logs)
            .map_err(|it| anyhow!(logs.explain(&it.to_string(), None, secrets)))?;
        if let Some(routes) = &self.routes {
            let asked = capture::capture(routes, &start.site, secrets.clone(), &self.with_one_sample());
            asked.map_err(|error| anyhow!("{error:#}"))?;
        }
        Ok(start)
    }
}

/// `wanted`, with each earlier route that `may_matter` or that one of them takes a variable from.
fn with_sources(
    mut wanted: BTreeSet<usize>,
    config: &CaptureConfig,
    may_matter: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let mut needed = BTreeSet::new();
    for at in (0..wanted.last().map_or(0, |last| last + 1)).rev() {
        let route = &config.routes[at];
        let gives = route.extract.keys().filter(|name| needed.remove(*name)).count() > 0;
        if wanted.contains(&at) || gives || (!route.is_skipped() && may_matter(at)) {
            wanted.insert(at);
            needed.extend(planned(route, config).variables().map(str::to_owned));
        }
    }
    wanted
}
