//! Starts base by its own config where the checkout's does not start it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use samediff_core::report::{Note, NoteKind};
use samediff_core::sides::Side;

use crate::config::differential::{Config, Service, Setup};
use crate::config::of_base::OfBase;
use crate::instance::{Logs, Start};
use crate::parallel::lock;
use crate::process::stop;

/// How long base first gets by the checkout's config, if it has another.
const FIRST_WAIT: Duration = Duration::from_secs(5);
/// The checkout's config is given up only after this many times what base's own takes.
const SLOWER_AT_MOST: u32 = 3;

/// What came of base's starts of a service. Once one has worked, all later ones are made in the same way.
#[derive(Clone)]
enum Choice {
    ByCheckout,
    /// With the fault by the checkout's config.
    ByOwn(String),
    Failed(String),
}

pub struct Fallback<'r> {
    config: &'r Config,
    own: OfBase,
    /// The names of the services that run.
    selected: OnceLock<BTreeSet<String>>,
    /// Why the checkout's `setup` was given up.
    setup_fault: OnceLock<String>,
    outcomes: Mutex<BTreeMap<String, Choice>>,
}

impl<'r> Fallback<'r> {
    pub fn new(config: &'r Config, own: OfBase) -> Self {
        Self {
            config,
            own,
            selected: OnceLock::new(),
            setup_fault: OnceLock::new(),
            outcomes: Mutex::default(),
        }
    }

    /// Only these services are then set up.
    pub fn select(&self, services: BTreeSet<String>) {
        _ = self.selected.set(services);
    }

    pub fn has_setup(&self) -> bool {
        !self.setups(Side::Head).is_empty()
    }

    pub fn setups(&self, side: Side) -> Vec<Setup> {
        self.own_setups().filter(|_| self.runs_own_setup(side)).unwrap_or_else(|| self.setups_of_checkout())
    }

    /// Those of base's config, where they differ from the checkout's.
    fn own_setups(&self) -> Option<Vec<Setup>> {
        let own = self.of_selected(self.own.setups.clone()?);
        (own != self.setups_of_checkout()).then_some(own)
    }

    fn setups_of_checkout(&self) -> Vec<Setup> {
        self.of_selected(self.config.setups())
    }

    fn of_selected(&self, mut setups: Vec<Setup>) -> Vec<Setup> {
        if let Some(selected) = self.selected.get() {
            setups.retain(|setup| setup.service.as_ref().is_none_or(|name| selected.contains(name)));
        }
        setups
    }

    pub fn runs_own_setup(&self, side: Side) -> bool {
        side == Side::Base && self.setup_fault.get().is_some()
    }

    /// After `setup` failed. Returns whether [`Self::setups`] now has other commands to try.
    pub fn has_another_setup(&self, side: Side, fault: &str) -> bool {
        let may_try = side == Side::Base && self.own_setups().is_some() && !stop::is_requested();
        may_try && self.setup_fault.set(first_line(fault)).is_ok()
    }

    /// `start` makes one attempt.
    pub fn start<'s>(
        &self,
        service: &Service,
        side: Side,
        logs: &mut Logs,
        start: impl Fn(&Service, &mut Logs) -> Result<Start<'s>>,
    ) -> Result<Start<'s>> {
        if side == Side::Head {
            return start(service, logs);
        }
        let earlier = lock(&self.outcomes).get(&service.name).cloned();
        let (started, fault) = match (earlier, self.own.services.get(&service.name)) {
            (Some(Choice::ByOwn(_)), Some(own)) => return start(own, logs),
            (Some(Choice::ByCheckout), _) => return start(service, logs),
            (_, Some(own)) => self.try_both(service, own, logs, start),
            (_, None) => (start(service, logs), None),
        };

        let outcome = match (&started, fault) {
            (Err(fault), _) => Choice::Failed(first_line(&fault.to_string())),
            (Ok(_), Some(fault)) => Choice::ByOwn(first_line(&fault)),
            (Ok(_), None) => Choice::ByCheckout,
        };
        if !stop::is_requested() {
            lock(&self.outcomes).insert(service.name.clone(), outcome);
        }
        started
    }

    /// Also returns the fault by the checkout's config, if there is one.
    fn try_both<'s>(
        &self,
        service: &Service,
        own: &Service,
        logs: &mut Logs,
        start: impl Fn(&Service, &mut Logs) -> Result<Start<'s>>,
    ) -> (Result<Start<'s>>, Option<String>) {
        let mut attempt = |service: &Service| {
            let (began, earlier_starts) = (Instant::now(), std::mem::take(logs).earlier_starts);
            logs.earlier_starts = earlier_starts;
            (start(service, logs), began.elapsed())
        };
        let (mut fault, waited) = match attempt(&self.waiting_at_most(service, FIRST_WAIT)) {
            (Err(fault), waited) => (fault, waited),
            (started, _) => return (started, None),
        };
        let (mut started, took) = attempt(own);

        let fair_wait = if started.is_ok() { took * SLOWER_AT_MOST } else { Duration::MAX };
        if waited >= FIRST_WAIT && fair_wait > FIRST_WAIT {
            if let Ok(running) = started {
                _ = running.stop(None, &mut Logs::default());
            }
            match attempt(&self.waiting_at_most(service, fair_wait)).0 {
                Err(again) => fault = again,
                started => return (started, None),
            }
            started = attempt(own).0;
        }
        (started.map_err(|own| anyhow!("{fault}; and by base's own config, {own}")), Some(fault.to_string()))
    }

    fn waiting_at_most(&self, service: &Service, wait: Duration) -> Service {
        let shorten = |own: &mut Option<NonZeroU64>| {
            *own = NonZeroU64::new(self.config.timeout(*own).min(wait).as_millis() as u64);
        };
        let mut service = service.clone();
        shorten(&mut service.timeout_ms);
        for companion in &mut service.companions {
            shorten(&mut companion.timeout_ms);
        }
        service
    }

    /// Whether head's commits add the service to the config, and base has never started it.
    pub fn is_new(&self, service: &str) -> bool {
        self.own.added.contains(service)
            && matches!(lock(&self.outcomes).get(service), Some(Choice::Failed(_)))
    }

    pub fn is_contract_of_new_service(&self, path: &str) -> bool {
        self.own.added_contracts.get(path).is_some_and(|service| self.is_new(service))
    }

    pub fn notes(&self) -> Vec<Note> {
        let mut texts = Vec::new();
        if let Some(fault) = self.setup_fault.get() {
            texts.push(format!("Base ran the `setup` of its own config. By the checkout's, {fault}"));
        }
        for (name, outcome) in lock(&self.outcomes).iter() {
            match outcome {
                Choice::ByOwn(fault) => texts.push(format!(
                    "Base started the service `{name}` by its own config. By the checkout's, {fault}"
                )),
                Choice::Failed(fault) if self.own.added.contains(name) => texts.push(format!(
                    "The service `{name}` is new, so it only has to start, and nothing of it is compared. Base's \
                     config lacks it, and on base {fault}"
                )),
                _ => {}
            }
        }
        texts.into_iter().map(|text| Note { kind: NoteKind::ConfigChanged, text }).collect()
    }
}

fn first_line(fault: &str) -> String {
    fault.lines().next().unwrap_or_default().to_owned()
}
