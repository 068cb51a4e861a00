//! All that one running service is asked, up to the snapshot of it.

use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::{SNAPSHOT_VERSION, Snapshot};

use super::ask::{Asker, Observed};
use super::{Capture, Settings, Site, given_secrets, learn, record};
use crate::config::routes::CaptureConfig;
use crate::parallel;
use crate::transport::request::BaseUrl;
use crate::transport::variables::Filler;

/// Each holds a body while it records it.
const MOST_THREADS: usize = 4;

pub struct Session<'c> {
    pub(super) asker: Asker<'c>,
    settings: &'c Settings,
    filled_base: String,
    started_at: String,
    pub(super) secrets: Secrets,
    given: Secrets,
    /// What the snapshot is to hold.
    pub(super) observed: Vec<Observed<'c>>,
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
        })
    }

    pub fn ask_routes(&mut self) {
        self.observed = self.asker.ask_all();
        for route in &mut self.observed {
            self.asker.spool.lend(route, |route| learn::from_exchange(&mut self.secrets, route));
        }
    }

    pub fn finish(self) -> Capture {
        let Self { asker, mut secrets, observed, .. } = self;
        asker.logins.iter().for_each(|login| learn::from_exchange(&mut secrets, login));
        let start_up = asker.site.witness.as_ref().map(|witness| witness.start_up());
        start_up.iter().flat_map(|entry| &entry.effects).for_each(|effects| secrets.learn_effects(effects));
        let (given, masker) = (self.given.masker(), secrets.tagging_masker(&self.settings.key));
        let (config, threads) =
            (asker.config, std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS));
        let observed = Vec::from_iter(observed.into_iter().map(|route| Mutex::new(Some(route))));
        let entry = |route: &Observed<'_>| record::entry(route, config, &given, &masker);
        let snapshot = Snapshot {
            format_version: Some(SNAPSHOT_VERSION),
            base_url: record::without_credentials(&self.filled_base, &asker.base, &masker),
            started_at: Some(self.started_at),
            captured_at: Some(now()),
            rules: asker.config.rules.iter().map(|rule| given.rule(rule)).collect(),
            fail_on: asker.config.fail_on,
            tokens: masker.tokens().clone(),
            start_up: start_up.map(|mut entry| {
                entry.effects = entry.effects.and_then(|effects| record::effects(&effects, &masker));
                Box::new(entry)
            }),
            // Each makes room for its entry.
            routes: parallel::map(&observed, threads, |route| {
                let route = parallel::lock(route).take();
                route.map(|mut route| asker.spool.lend(&mut route, entry)).unwrap_or_default()
            }),
            ..Snapshot::default()
        };
        Capture { snapshot, secrets }
    }
}

fn now() -> String {
    format!("{:.3}", Timestamp::now())
}
