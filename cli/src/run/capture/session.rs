//! All that one running service is asked, up to the snapshot of it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use samediff_core::observation::secrets::{Masker, Secrets};
use samediff_core::observation::snapshot::{SNAPSHOT_VERSION, Snapshot};
use samediff_core::plan::StepId;

use super::ask::Asker;
use super::observed::Observed;
use super::{Capture, Settings, Site, given_secrets, learn, record};
use crate::config::capture::CaptureConfig;
use crate::parallel;
use crate::transport::request::BaseUrl;
use crate::transport::variables::Filler;

/// Each holds a body while it records it.
const MOST_THREADS: usize = 4;

pub struct Session<'c> {
    pub(super) asker: Asker<'c>,
    pub(super) settings: &'c Settings,
    filled_base: String,
    started_at: String,
    pub(super) secrets: Secrets,
    pub(super) given: Secrets,
    /// What the snapshot is to hold.
    pub(super) observed: Vec<Observed<'c>>,
    /// What exploring has sent.
    pub(super) steps: BTreeMap<StepId, Observed<'c>>,
}

impl<'c> Session<'c> {
    pub fn open(
        config: &'c CaptureConfig,
        site: &Site,
        mut secrets: Secrets,
        settings: &'c Settings,
    ) -> Result<Self> {
        let (base_url, filler) = (&site.url, Filler::of(&site.environment));
        let filled_base = filler.fill(base_url).map_err(|missing| anyhow!(missing)).context("baseUrl")?;
        let base = BaseUrl::parse(&filled_base).context("baseUrl")?;
        learn::from_base_url(&mut secrets, base_url, &base);
        secrets.extend(&given_secrets(config));
        let asker = Asker::new(config, base, site.clone(), settings).context("clientCertificate")?;
        Ok(Self {
            asker,
            settings,
            filled_base,
            started_at: now(),
            given: secrets.clone(),
            secrets,
            observed: Vec::new(),
            steps: BTreeMap::new(),
        })
    }

    pub fn ask_routes(&mut self, after_each: &(dyn Fn() + Sync)) {
        self.observed = self.asker.ask_all(after_each);
        for route in &mut self.observed {
            self.asker.spool.lend(route, |route| learn::from_exchange(&mut self.secrets, route));
        }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Takes what has been observed since the last capture.
    pub fn capture(&mut self) -> Capture {
        self.learn_from_logins();
        if let Some(effects) =
            self.asker.site.observer.as_ref().and_then(|observer| observer.start_up().effects)
        {
            self.secrets.learn_effects(&effects);
        }
        let (given, masker) = (self.given.masker(), self.secrets.tagging_masker(&self.settings.key));
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        let observed = Vec::from_iter(self.observed.drain(..).map(|route| Mutex::new(Some(route))));
        let (config, spool) = (self.asker.config, &self.asker.spool);
        let entry = |route: &Observed<'_>| record::entry(route, config, &given, &masker);
        // Each makes room for its entry.
        let routes = parallel::map(&observed, threads, |route| {
            let route = parallel::lock(route).take();
            route.map(|mut route| spool.lend(&mut route, entry)).unwrap_or_default()
        });
        let rules = config.rules.iter().map(|rule| given.rule(rule)).collect();
        Capture {
            snapshot: Snapshot { routes, rules, ..self.empty_snapshot(&masker) },
            secrets: self.secrets.clone(),
        }
    }

    pub(super) fn learn_from_logins(&mut self) {
        for login in self.asker.logins.drain(..) {
            learn::from_exchange(&mut self.secrets, &login);
        }
    }

    pub(super) fn empty_snapshot(&self, masker: &Masker) -> Snapshot<'static> {
        let start_up = self.asker.site.observer.as_ref().map(|observer| observer.start_up());
        Snapshot {
            format_version: Some(SNAPSHOT_VERSION),
            base_url: record::without_credentials(&self.filled_base, &self.asker.base, masker),
            started_at: Some(self.started_at.clone()),
            captured_at: Some(now()),
            fail_on: self.asker.config.fail_on,
            tokens: masker.tokens().clone(),
            start_up: start_up.map(|mut entry| {
                entry.effects = entry.effects.and_then(|effects| record::effects(&effects, masker));
                Box::new(entry)
            }),
            ..Snapshot::default()
        }
    }
}

fn now() -> String {
    format!("{:.3}", Timestamp::now())
}
