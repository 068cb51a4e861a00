//! What stays with a service through all starts of both sides.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use super::calls::Calls;
use super::patience::Patience;
use super::upstream::Upstream;
use super::watch::Watch;
use crate::config::differential::Service;
use crate::parallel::lock;
use crate::run::differential::Run;

pub struct Surroundings<'r> {
    pub run: &'r Run<'r>,
    pub service: &'r Service,
    pub id: String,
    /// Each keeps its port, so that a reply which names it holds still.
    upstreams: OnceLock<Result<Vec<Upstream>, String>>,
    shared: Arc<Shared>,
}

/// What each start's watch uses and adds to.
pub(super) struct Shared {
    pub calls: Calls,
    pub patience: Mutex<Patience>,
    pub warnings: Mutex<BTreeSet<String>>,
}

impl<'r> Surroundings<'r> {
    pub fn new(run: &'r Run<'r>, service: &'r Service, id: String) -> Self {
        let patience = Mutex::new(Patience::new(service, run.strict || service.rerun.most_starts() == 1));
        let shared = Arc::new(Shared { calls: Calls::default(), patience, warnings: Mutex::default() });
        Self { run, service, id, upstreams: OnceLock::new(), shared }
    }

    /// What the reviewer should know of how much was seen.
    pub fn warnings(&self) -> Vec<String> {
        let unanswered = self.upstreams.get().into_iter().flatten().flatten().filter_map(Upstream::warning);
        let is_unnamed =
            |name: &&String| !self.service.templates().any(|it| it.contains(&format!("upstreams.{name}.")));
        let unnamed = self.service.upstreams.iter().map(|it| &it.name).filter(is_unnamed).map(|name| {
            format!("it cannot have called the upstream `{name}`; give it `{{{{upstreams.{name}.url}}}}` under `env`.")
        });
        unnamed.chain(unanswered).chain(lock(&self.shared.warnings).clone()).collect()
    }

    pub(super) fn upstreams(&self) -> Result<&[Upstream], String> {
        let start =
            || self.service.upstreams.iter().map(|it| Upstream::new(it, Arc::clone(&self.shared))).collect();
        self.upstreams.get_or_init(start).as_deref().map_err(String::clone)
    }

    /// For a start that is about to begin, if there is anything to watch.
    pub(super) fn watch(&self) -> Option<Watch> {
        let is_watched = !self.service.upstreams.is_empty() || !self.service.databases.is_empty();
        is_watched.then(|| Watch::new(Arc::clone(&self.shared)))
    }
}
