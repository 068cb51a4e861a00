//! What stays with a service through all starts of both sides.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock};

use anyhow::Result;
use indicatif::ProgressBar;
use samediff_core::experiment::SAMPLES;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::source::Source;
use samediff_core::report::differential::{Gap, GapKind};
use samediff_core::sides::{Side, Sides};

use super::settle_delay::SettleDelay;
use super::shared::Shared;
use super::upstream::History;
use super::watch::Watch;
use super::{Logs, Start, sharing};
use crate::config::capture::CaptureConfig;
use crate::config::differential::Service;
use crate::kept_error::KeptError;
use crate::parallel::lock;
use crate::run::capture::{Settings, Site};
use crate::run::differential::{Run, artifacts};
use crate::{reporting, transport};

pub struct ServiceContext<'r> {
    pub run: &'r Run<'r>,
    pub service: &'r Service,
    pub id: String,
    pub settings: Settings,
    /// Those of its first starts, and the same without what only takes time.
    pub routes: OnceLock<CaptureConfig>,
    pub routes_for_exploring: OnceLock<CaptureConfig>,
    sources: OnceLock<Sides<Source>>,
    /// Until exploring has ended.
    pub is_exploring: AtomicBool,
    /// Those that failed count too.
    starts: Mutex<Sides<usize>>,
    confirming_starts: Sides<AtomicUsize>,
    /// It is set once the sides are known to share something.
    takes_turns: OnceLock<()>,
    config_checked: Once,
    /// One for each upstream.
    pub(super) histories: Vec<Arc<History>>,
    shared: Arc<Shared>,
}

pub struct ServedContract {
    /// The status and the body.
    pub reply: Result<(u16, Vec<u8>), KeptError>,
    pub port: u16,
}

impl<'r> ServiceContext<'r> {
    pub fn new(run: &'r Run<'r>, service: &'r Service, id: String) -> Self {
        let starts_once = run.strict || service.rerun.most_starts() == 1;
        let shared = Arc::new(Shared {
            call_counts: Sides::default(),
            settle_delay: Mutex::new(SettleDelay::of(service, starts_once)),
            has_missed_effects: AtomicBool::new(false),
            gaps: Mutex::default(),
        });
        let settings =
            Settings { key: run.key.clone(), samples: SAMPLES, jobs: 1, progress: ProgressBar::hidden() };
        let (routes, routes_for_exploring, starts, takes_turns) = Default::default();
        Self {
            run,
            service,
            id,
            settings,
            routes,
            routes_for_exploring,
            sources: OnceLock::new(),
            is_exploring: AtomicBool::new(service.explore.is_some()),
            starts,
            confirming_starts: Sides::default(),
            takes_turns,
            config_checked: Once::new(),
            histories: service.upstreams.iter().map(|it| Arc::new(History::new(it))).collect(),
            shared,
        }
    }

    /// Also true until base's calls to each real host are recorded, since head is answered from the recording.
    pub fn takes_turns(&self) -> bool {
        let unrecorded = self.histories.iter().find(|history| history.awaits_recording());
        self.config_checked.call_once(|| match (sharing::in_config(self.service), unrecorded) {
            (Some(reason), _) => self.take_turns(&reason),
            (None, Some(history)) => reporting::tell(&format!(
                "service {}: base starts first, because its calls to `{}` are recorded for head",
                self.service.name,
                history.name()
            )),
            (None, None) => {}
        });
        self.takes_turns.get().is_some() || unrecorded.is_some()
    }

    /// Whether a call or a row has strayed since this was last asked, so that requests are worth sending again.
    pub fn take_missed_effects(&self) -> bool {
        self.shared.has_missed_effects.swap(false, Ordering::Relaxed)
    }

    pub fn take_turns(&self, reason: &str) {
        if self.takes_turns.set(()).is_ok() {
            reporting::tell(&format!(
                "service {}: the sides take turns, because {reason}",
                self.service.name
            ));
        }
    }

    pub fn sources(&self) -> &Sides<Source> {
        self.sources.get_or_init(|| self.run.sources_of(self.service))
    }

    pub fn starts(&self) -> Sides<usize> {
        *lock(&self.starts)
    }

    /// Returns how many came before.
    pub(super) fn count_start(&self, side: Side) -> usize {
        let mut starts = lock(&self.starts);
        starts[side] += 1;
        starts[side] - 1
    }

    /// For every second start that confirms what exploring found.
    pub(super) fn is_due_another_allocator(&self, side: Side) -> bool {
        self.service.explore.is_some()
            && !self.is_exploring.load(Ordering::Relaxed)
            && self.confirming_starts[side].fetch_add(1, Ordering::Relaxed) % 2 == 1
    }

    pub fn folder(&self) -> String {
        format!("{}/{}", self.run.artifacts.folder, self.id)
    }

    pub fn save_logs(&self, side: Side, logs: &Logs, secrets: &Secrets) {
        for (file, log) in logs.files(&self.log_stem(side, logs), secrets) {
            self.run.artifacts.add(file, log);
        }
    }

    pub fn log_stem(&self, side: Side, logs: &Logs) -> String {
        format!("{}/{}", self.folder(), artifacts::stem(side, logs.earlier_starts))
    }

    pub fn contract_route(&self) -> Option<&'r str> {
        self.service.openapi.as_deref().filter(|path| path.starts_with('/'))
    }

    /// `None` unless it serves its contract.
    pub fn ask_for_contract(&self, start: &Start<'_>) -> Option<ServedContract> {
        let (route, Site { url, environment, .. }) = (self.contract_route()?, &start.site);
        let routes = self.service.routes_and_users();
        let user = routes.users.first().filter(|_| routes.headers.is_empty());
        let headers = routes.headers_as(user.map(|user| user.name.as_str()));
        let reply = transport::get(url, route, &headers, environment, self.run.project.config.timeout(None));
        Some(ServedContract { reply: reply.map_err(KeptError::new), port: start.server.port.number })
    }

    /// What the reviewer should know of how much was seen.
    pub fn warnings(&self) -> Vec<String> {
        self.started_upstreams()
            .filter(|it| self.why_unseen(it).is_none())
            .filter_map(History::warning)
            .collect()
    }

    /// The calls and rows that could not be compared.
    pub fn gaps(&self) -> Vec<Gap> {
        let unseen = self.started_upstreams().filter_map(|upstream| {
            let gap = Gap::new(GapKind::UnseenCalls, self.why_unseen(upstream)?);
            Some(gap.about(format!("the upstream `{}`", upstream.name())))
        });
        let masker = self.run.secrets.masker();
        let masked = |gap: Gap| Gap { reason: masker.text(&gap.reason).into_owned(), ..gap };
        unseen.chain(lock(&self.shared.gaps).clone()).map(masked).collect()
    }

    fn started_upstreams(&self) -> impl Iterator<Item = &History> {
        let has_started = self.starts().any(|count| *count > 0);
        self.histories.iter().filter(move |_| has_started).map(Arc::as_ref)
    }

    /// Why the service's calls cannot have come to an upstream.
    fn why_unseen(&self, upstream: &History) -> Option<String> {
        let address = format!("upstreams.{}.", upstream.name());
        if upstream.has_been_called() || self.service.templates().any(|it| it.contains(&address)) {
            return upstream.refusal();
        }
        Some(format!("the service cannot have called it; give it `{}` under `env`", upstream.address()))
    }

    /// For a start that is about to begin, if there is anything to watch.
    pub(super) fn watch(&self, side: Side) -> Option<Watch> {
        let is_watched = !self.service.upstreams.is_empty() || !self.service.databases.is_empty();
        is_watched.then(|| Watch::new(Arc::clone(&self.shared), side))
    }
}
