//! What stays with a service through all starts of both sides.

use std::sync::{Arc, Mutex, OnceLock};

use samediff_core::report::differential::{Gap, GapKind};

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
    gaps: Mutex<Vec<Gap>>,
}

impl Shared {
    /// Each start may find the same one.
    pub fn note_gap(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.iter().any(|known| known.kind == gap.kind && known.subject == gap.subject) {
            gaps.push(gap);
        }
    }
}

impl<'r> Surroundings<'r> {
    pub fn new(run: &'r Run<'r>, service: &'r Service, id: String) -> Self {
        let patience = Mutex::new(Patience::new(service, run.strict || service.rerun.most_starts() == 1));
        let shared = Arc::new(Shared { calls: Calls::default(), patience, gaps: Mutex::default() });
        Self { run, service, id, upstreams: OnceLock::new(), shared }
    }

    /// What the reviewer should know of how much was seen.
    pub fn warnings(&self) -> Vec<String> {
        self.started_upstreams().filter(|it| !self.is_unreachable(it)).filter_map(Upstream::warning).collect()
    }

    /// The calls and rows that could not be compared.
    pub fn gaps(&self) -> Vec<Gap> {
        let unreachable = self.started_upstreams().filter(|it| self.is_unreachable(it)).map(Upstream::name);
        let unreachable = unreachable.map(|name| {
            let reason = format!(
                "the service cannot have called it; give it `{{{{upstreams.{name}.url}}}}` under `env`"
            );
            Gap::new(GapKind::UnseenCalls, reason).about(format!("the upstream `{name}`"))
        });
        let masker = self.run.secrets.masker();
        let masked = |gap: Gap| Gap { reason: masker.text(&gap.reason).into_owned(), ..gap };
        unreachable.chain(lock(&self.shared.gaps).clone()).map(masked).collect()
    }

    fn started_upstreams(&self) -> impl Iterator<Item = &Upstream> {
        self.upstreams.get().into_iter().flatten().flatten()
    }

    /// Nothing has told the service where the upstream's proxy is.
    fn is_unreachable(&self, upstream: &Upstream) -> bool {
        let address = format!("upstreams.{}.", upstream.name());
        !upstream.has_been_called() && !self.service.templates().any(|it| it.contains(&address))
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
