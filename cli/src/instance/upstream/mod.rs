//! One upstream: a proxy that keeps each call, and has it answered by a stand-in, a recording or the config.

mod call;
mod host;
mod recording;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use samediff_core::observation::snapshot::{Call, Headers};
use samediff_core::sides::Side;
use samediff_core::words::{names_request, shortened};

pub use host::{Host, through_proxies};

use super::context::Shared;
use crate::config::around::{self, Canned, Companion};
use crate::parallel::lock;
use crate::transport::client::{Client, Reply};
use crate::transport::proxy::{Proxy, Request, bad_gateway};
use recording::{Recording, Used, outline};

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Upstream {
    proxy: Proxy,
    history: Arc<History>,
    /// The start owns its session, so no call is sent on once that start has ended.
    session: Arc<Mutex<Weak<Session>>>,
}

/// What lasts through all starts.
struct History {
    config: around::Upstream,
    recording: Mutex<Recording>,
    /// As `POST /send`.
    unmatched: Mutex<BTreeSet<String>>,
    has_been_live: AtomicBool,
    has_been_called: AtomicBool,
}

/// How the calls of one start are answered.
pub struct Session {
    history: Arc<History>,
    /// The real hosts of all upstreams of the service.
    real_hosts: Vec<Host>,
    /// Where calls are sent, if anywhere.
    onward: OnceLock<(Host, Client)>,
    used: Mutex<Used>,
    fault: OnceLock<String>,
}

impl Upstream {
    pub(super) fn new(config: &around::Upstream, shared: Arc<Shared>) -> Result<Self, String> {
        let (recording, unmatched, has_been_live, has_been_called) = Default::default();
        let history = Arc::new(History {
            config: config.clone(),
            recording,
            unmatched,
            has_been_live,
            has_been_called,
        });
        let session = Arc::<Mutex<Weak<Session>>>::default();

        let current = Arc::clone(&session);
        let proxy = Proxy::start(move |request| {
            let session = lock(&current).upgrade();
            session.map_or_else(|| bad_gateway("the service is not running"), |it| it.take(&request, &shared))
        });
        let proxy =
            proxy.map_err(|error| format!("the upstream `{}` cannot listen: {error}", config.name))?;
        Ok(Self { proxy, history, session })
    }

    pub fn name(&self) -> &str {
        &self.history.config.name
    }

    pub fn port(&self) -> u16 {
        self.proxy.port
    }

    pub fn url(&self) -> Option<&str> {
        self.history.config.url.as_deref()
    }

    pub fn stand_in(&self) -> Option<Companion> {
        let command = self.history.config.command.clone()?;
        Some(Companion { name: self.name().to_owned(), command, ready: None, timeout_ms: None })
    }

    /// The host at `url`, as this upstream's proxy stands for it.
    pub fn host(&self, url: &str) -> Result<Host, String> {
        Host::new(url, self.proxy.url()).map_err(|error| format!("the upstream `{}`: {error:#}", self.name()))
    }

    /// True only for base and only once, so that nothing is charged or mailed twice or by unreviewed code.
    pub fn may_go_live(&self, side: Side) -> bool {
        side == Side::Base && !self.history.has_been_live.swap(true, Ordering::Relaxed)
    }

    /// Call it before the first process of a start.
    pub fn begin(&self, real_hosts: Vec<Host>) -> Arc<Session> {
        let (onward, used, fault) = Default::default();
        let session =
            Arc::new(Session { history: Arc::clone(&self.history), real_hosts, onward, used, fault });
        *lock(&self.session) = Arc::downgrade(&session);
        session
    }

    pub fn has_been_called(&self) -> bool {
        self.history.has_been_called.load(Ordering::Relaxed)
    }

    pub fn warning(&self) -> Option<String> {
        let (name, unmatched) =
            (self.name(), Vec::from_iter(lock(&self.history.unmatched).clone()).join(", "));
        if !self.has_been_called() {
            return Some(format!("the upstream `{name}` saw no call on either side."));
        }
        let source = if self.url().is_some() { "base's first start did not make" } else { "no reply fits" };
        (!unmatched.is_empty()).then(|| {
            format!(
                "the upstream `{name}` answered 502 to calls that {source}: {}",
                shortened(&unmatched, 300)
            )
        })
    }
}

impl Session {
    /// From now on, calls go to `host`.
    pub fn connect(&self, host: Host) -> Result<(), String> {
        let name = &self.history.config.name;
        let client = Client::new(None).map_err(|error| format!("the upstream `{name}`: {error:#}"))?;
        self.onward.get_or_init(|| (host, client));
        Ok(())
    }

    /// With the upstream's name.
    pub fn fault(&self) -> Option<(String, String)> {
        Some((self.history.config.name.clone(), self.fault.get()?.clone()))
    }

    fn take(&self, request: &Request, shared: &Shared) -> Reply {
        let History { config, has_been_called, .. } = &*self.history;
        has_been_called.store(true, Ordering::Relaxed);
        let call = call::read(&config.name, request);
        let reply = match config.exclude.iter().any(|it| names_request(it, &call.method, request.path())) {
            true => self.answer(request, &call),
            false => shared.calls.answer(call.clone(), || self.answer(request, &call)),
        };

        let mut hosts = self.real_hosts.clone();
        hosts.extend(self.onward.get().map(|(host, _)| host.clone()));
        host::reply_through_proxies(reply, &hosts)
    }

    fn answer(&self, request: &Request, call: &Call) -> Reply {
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

    fn send_on(&self, request: &Request, call: &Call, host: &Host, client: &Client) -> Reply {
        // The start is lost, and should not wait for each further call to time out.
        if self.fault.get().is_some() {
            return bad_gateway("the upstream has failed");
        }
        let History { config, recording, .. } = &*self.history;
        let timeout = config.timeout_ms.map_or(TIMEOUT, |millis| Duration::from_millis(millis.get()));
        let onward = host.onward(request).map_err(|error| format!("{error:#}"));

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
                bad_gateway(&error)
            }
        }
    }
}

fn canned_reply(canned: &Canned, request: &Request) -> Option<Reply> {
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
