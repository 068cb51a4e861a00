//! One upstream of one start: a proxy that keeps each call, and has it answered by a stand-in, a recording or the config.
//! With `smtp`, it is a mail server that keeps each message.

mod call;
mod history;
mod host;
mod recording;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use anyhow::{Result, anyhow};
use samediff_core::limits::{MAIL_BYTES, MIB};
use samediff_core::observation::mail;
use samediff_core::observation::secrets::Secrets;
use samediff_core::observation::snapshot::{Call, Headers};
use samediff_core::sides::Side;
use samediff_core::words::{matches_wildcards, names_request};

pub use history::History;
pub use host::{Host, through_proxies};

use super::calls::Calls;
use crate::config::around::{Canned, Companion};
use crate::parallel::lock;
use crate::transport::client::{Client, Reply};
use crate::transport::listener::Listener;
use crate::transport::proxy::{self, ProxiedRequest, bad_gateway};
use crate::transport::smtp::{self, Departure, Event};
use crate::vault;
use recording::{Used, outline, without_ports};

const TIMEOUT: Duration = Duration::from_secs(10);

/// It serves until it is dropped.
pub struct Upstream {
    listener: Listener,
    session: Arc<Session>,
    /// It reaches the real host, and fills the recording.
    is_live: bool,
}

/// How the calls are answered.
struct Session {
    history: Arc<History>,
    calls: Arc<Calls>,
    /// The real hosts of all upstreams of the service.
    real_hosts: OnceLock<Vec<Host>>,
    /// The ports of all proxies of the start.
    proxy_ports: OnceLock<Vec<u16>>,
    /// Where calls are sent, if anywhere.
    onward: OnceLock<(Host, Client)>,
    used: Mutex<Used>,
    fault: OnceLock<String>,
}

impl Upstream {
    pub(super) fn start(history: &Arc<History>, calls: Arc<Calls>) -> Result<Self> {
        let (real_hosts, proxy_ports, onward, used, fault) = Default::default();
        let history = Arc::clone(history);
        let session = Arc::new(Session { history, calls, real_hosts, proxy_ports, onward, used, fault });

        let listener = if session.history.config.smtp {
            let session = Arc::clone(&session);
            smtp::start(move |event| session.take_mail(event))
        } else {
            // No call is sent on once the start has ended.
            let current: Weak<Session> = Arc::downgrade(&session);
            proxy::start(move |request| {
                current
                    .upgrade()
                    .map_or_else(|| bad_gateway("the service is not running"), |it| it.take(&request))
            })
        };
        let name = session.history.name();
        let listener = listener.map_err(|error| anyhow!("the upstream `{name}` cannot listen: {error}"))?;
        Ok(Self { listener, session, is_live: false })
    }

    pub fn name(&self) -> &str {
        self.session.history.name()
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    pub fn url(&self) -> Option<&str> {
        self.session.history.config.url.as_deref()
    }

    pub fn stand_in(&self) -> Option<Companion> {
        let command = self.session.history.config.command.clone()?;
        Some(Companion { name: self.name().to_owned(), command, ready: None, timeout_ms: None })
    }

    /// The host at `url`, as this upstream's proxy stands for it.
    pub fn host(&self, url: &str) -> Result<Host> {
        Host::new(url, proxy::url(self.port()))
            .map_err(|error| anyhow!("the upstream `{}`: {error:#}", self.name()))
    }

    /// Call it before the first process of the start.
    pub fn begin(
        &mut self,
        side: Side,
        real_hosts: &BTreeMap<String, Host>,
        proxy_ports: &[u16],
    ) -> Result<()> {
        self.session.real_hosts.get_or_init(|| real_hosts.values().cloned().collect());
        self.session.proxy_ports.get_or_init(|| proxy_ports.to_vec());
        if let Some(host) = real_hosts.get(self.name())
            && self.session.history.may_go_live(side)
        {
            self.is_live = true;
            self.connect(host.clone())?;
        }
        Ok(())
    }

    /// A start that failed before any call leaves the real host to base's next start.
    pub fn note_failed_start(&mut self) {
        if self.is_live && !self.session.history.has_been_called() {
            self.is_live = false;
            self.session.history.allow_live_again();
        }
    }

    /// From now on, calls go to `host`.
    pub fn connect(&self, host: Host) -> Result<()> {
        let client =
            Client::new(None).map_err(|error| anyhow!("the upstream `{}`: {error:#}", self.name()))?;
        self.session.onward.get_or_init(|| (host, client));
        Ok(())
    }

    /// With the upstream's name.
    pub fn fault(&self) -> Option<(String, String)> {
        Some((self.name().to_owned(), self.session.fault.get()?.clone()))
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        if self.is_live {
            self.session.history.end_recording();
        }
    }
}

impl Session {
    fn take_mail(&self, event: Event) {
        let config = &self.history.config;
        match event {
            Event::Message(message) => {
                self.history.note_call();
                let is_excluded = |recipient: &String| {
                    let recipient = recipient.to_lowercase();
                    config.exclude.iter().any(|it| matches_wildcards(&it.to_lowercase(), &recipient))
                };
                if !message.recipients.iter().all(is_excluded) {
                    self.calls.answer(mail::read(&config.name, message), || ());
                }
            }
            // A log may show it, even if no message follows.
            Event::LoggedIn(login) => {
                let mut secrets = Secrets::default();
                secrets.give(&login.password);
                vault::learn(&secrets);
            }
            Event::TooLarge => {
                let (name, limit) = (&config.name, MAIL_BYTES / MIB);
                self.fault
                    .get_or_init(|| format!("the upstream `{name}` got a mail of more than {limit} MiB"));
            }
            // A health check, as far as can be told.
            Event::Left(Departure::Quit) if !self.calls.follow_a_write() => {}
            Event::Left(departure) => self.history.note_departure(departure),
        }
    }

    fn take(&self, request: &ProxiedRequest) -> Reply {
        let config = &self.history.config;
        self.history.note_call();
        let call = call::read(&config.name, request);
        let portable = without_ports(&call, self.proxy_ports.get().map_or(&[], Vec::as_slice));
        let reply = match config.exclude.iter().any(|it| names_request(it, &call.method, request.path())) {
            true => self.answer(request, &portable),
            false => self.calls.answer(call, || self.answer(request, &portable)),
        };

        let mut hosts = self.real_hosts.get().cloned().unwrap_or_default();
        hosts.extend(self.onward.get().map(|(host, _)| host.clone()));
        host::reply_through_proxies(reply, &hosts)
    }

    fn answer(&self, request: &ProxiedRequest, call: &Call) -> Reply {
        let History { config, recording, unmatched, .. } = &*self.history;
        let reply = match (self.onward.get(), &config.replies) {
            (Some((host, client)), _) => Some(self.send_on(request, call, host, client)),
            (None, Some(replies)) => replies.iter().find_map(|canned| canned_reply(canned, request)),
            (None, None) => lock(recording).closest(call, &mut lock(&self.used)),
        };
        reply.unwrap_or_else(|| {
            lock(unmatched).insert(outline(call));
            bad_gateway("there is no reply for this call")
        })
    }

    fn send_on(&self, request: &ProxiedRequest, call: &Call, host: &Host, client: &Client) -> Reply {
        // The start is lost, and should not wait for each further call to time out.
        if self.fault.get().is_some() {
            return bad_gateway("the upstream has failed");
        }
        let History { config, recording, .. } = &*self.history;
        let timeout = config.timeout_ms.map_or(TIMEOUT, |millis| Duration::from_millis(millis.get()));
        let onward = host.onward(request).map_err(|error| anyhow!("{error:#}"));

        match onward.and_then(|(base, onward)| onward.send_on(client, &base, timeout)) {
            Ok(mut reply) => {
                host.relocate(&mut reply);
                if config.url.is_some() {
                    lock(recording).add(call, reply.clone());
                }
                reply
            }
            Err(error) => {
                let (name, call) = (&config.name, outline(call));
                self.fault.get_or_init(|| format!("the upstream `{name}` did not answer {call}: {error}"));
                bad_gateway(&error.to_string())
            }
        }
    }
}

fn canned_reply(canned: &Canned, request: &ProxiedRequest) -> Option<Reply> {
    let method = canned.method.as_ref().map_or("*", |method| method.0.as_str());
    let pattern = format!("{method} {}", canned.path.as_deref().unwrap_or("*"));
    names_request(&pattern, request.method.as_str(), request.path()).then(|| {
        let kind = canned
            .body
            .as_ref()
            .map(|it| if it.as_str().starts_with('"') { "text/plain" } else { "application/json" });
        let mut headers = Headers::from_iter(kind.map(|kind| ("content-type".to_owned(), kind.to_owned())));
        headers.extend(
            canned.headers.iter().map(|(name, value)| (name.to_lowercase(), value.to_text().into_owned())),
        );
        let body = canned.body.as_ref().map(|body| body.to_text().into_owned()).unwrap_or_default();
        Reply {
            status: canned.status.unwrap_or(200),
            headers,
            redirects: Vec::new(),
            is_endless: false,
            body: Arc::new(body.into()),
        }
    })
}
