//! What is known of one upstream over all starts.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use samediff_core::sides::Side;
use samediff_core::words::shortened;

use super::recording::Recording;
use crate::config::around;
use crate::parallel::lock;
use crate::transport::smtp::Departure;

pub struct History {
    pub(super) config: around::Upstream,
    pub(super) recording: Mutex<Recording>,
    /// As `POST /send`.
    pub(super) unmatched: Mutex<BTreeSet<String>>,
    has_been_live: AtomicBool,
    is_recorded: AtomicBool,
    has_been_called: AtomicBool,
    /// How mail clients left that sent nothing.
    departures: Mutex<BTreeSet<Departure>>,
}

impl History {
    pub fn new(config: &around::Upstream) -> Self {
        let (recording, unmatched, has_been_live, is_recorded, has_been_called, departures) =
            Default::default();
        let config = config.clone();
        Self { config, recording, unmatched, has_been_live, is_recorded, has_been_called, departures }
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    /// True only for base and only once, so that nothing is charged or mailed twice or by unreviewed code.
    pub(super) fn may_go_live(&self, side: Side) -> bool {
        side == Side::Base && !self.has_been_live.swap(true, Ordering::Relaxed)
    }

    pub(super) fn allow_live_again(&self) {
        self.has_been_live.store(false, Ordering::Relaxed);
    }

    pub(super) fn end_recording(&self) {
        self.is_recorded.store(true, Ordering::Relaxed);
    }

    /// It has a real host, and the start that reaches that host has not ended.
    pub fn awaits_recording(&self) -> bool {
        self.config.url.is_some() && !self.is_recorded.load(Ordering::Relaxed)
    }

    pub(super) fn note_call(&self) {
        self.has_been_called.store(true, Ordering::Relaxed);
    }

    pub fn has_been_called(&self) -> bool {
        self.has_been_called.load(Ordering::Relaxed)
    }

    pub(super) fn note_departure(&self, departure: Departure) {
        lock(&self.departures).insert(departure);
    }

    /// The placeholder that the service must be given.
    pub fn address(&self) -> String {
        format!("{{{{upstreams.{}.{}}}}}", self.name(), if self.config.smtp { "port" } else { "url" })
    }

    /// Why the service could not deliver its mail, if it could not.
    pub fn refusal(&self) -> Option<String> {
        let departures = lock(&self.departures);
        let sign = if departures.contains(&Departure::DemandedTls) {
            "the service demands TLS"
        } else if !departures.is_empty() && !self.has_been_called() {
            "the service connected and left without a mail, as one does that demands STARTTLS"
        } else {
            return None;
        };
        Some(format!("{sign}, and samediff takes mail only without it; turn TLS for mail off under `env`"))
    }

    pub fn warning(&self) -> Option<String> {
        let (name, unmatched) = (self.name(), Vec::from_iter(lock(&self.unmatched).clone()).join(", "));
        if !self.has_been_called() {
            let kind = if self.config.smtp { "mail" } else { "call" };
            return Some(format!("the upstream `{name}` saw no {kind} on either side."));
        }
        let source =
            if self.config.url.is_some() { "base's first start did not make" } else { "no reply fits" };
        (!unmatched.is_empty()).then(|| {
            format!(
                "the upstream `{name}` answered 502 to calls that {source}: {}",
                shortened(&unmatched, 300)
            )
        })
    }
}
