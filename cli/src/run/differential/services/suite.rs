//! Running a team's own tests against base through a proxy, and taking their requests as routes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samediff_core::limits::RECORDED_REQUESTS;
use samediff_core::observation::secrets::{Origin, Secrets};
use samediff_core::observation::snapshot::Headers;
use samediff_core::plan::replay_suite;
use samediff_core::report::differential::{Gap, GapKind};
use serde_json::{Value, json};

use super::ServiceCheck;
use crate::config::routes::Route;
use crate::instance::{Logs, Start};
use crate::parallel::lock;
use crate::run::capture;
use crate::run::differential::workspace::Workspace;
use crate::transport::client::{Client, Reply};
use crate::transport::listener::Listener;
use crate::transport::proxy::{self, ProxiedRequest, bad_gateway};
use crate::transport::request::BaseUrl;

const TIMEOUT: Duration = Duration::from_secs(30);
/// No companion can have this name.
const LOG: &str = "suite.output";
const IN_PARALLEL: &str = "its tests sent requests side by side. They were sent on one at a time, in an order that may \
    differ in the next run, and fingerprints with it. Run the tests with one worker to avoid that.";

struct Recorder {
    base: BaseUrl,
    client: Client,
    /// Its lock lets one request through at a time, so that their order is one that can be replayed.
    traffic: Mutex<Traffic>,
    had_to_wait: AtomicBool,
}

#[derive(Default)]
struct Traffic {
    /// As in a HAR file.
    entries: Vec<Value>,
    secrets: Secrets,
}

impl ServiceCheck<'_> {
    pub(super) fn record_suite(&mut self, workspace: &Workspace<'_>) {
        let (mut logs, mut secrets) = (Logs::default(), self.run.secrets.clone());
        let recorded = Start::new(self.context, workspace, &mut logs).and_then(|start| {
            let recorded = self.run_suite(&start, workspace, &mut logs, &mut secrets);
            start.stop(None, &mut logs).and(recorded)
        });
        crate::vault::learn(&secrets);
        for (name, log) in logs.files("record", &secrets) {
            self.artifact(&name, log);
        }
        match recorded {
            Err(fault) => {
                let stem = format!("{}/record", self.context.folder());
                let reason = logs.explain(&format!("`record`, on base: {fault}"), Some(&stem), &secrets);
                self.gaps.push(Gap::new(GapKind::Recording, reason));
            }
            Ok((routes, was_parallel)) => {
                self.warnings.extend(was_parallel.then(|| IN_PARALLEL.to_owned()));
                self.routes.get_or_insert_default().routes.extend(routes);
            }
        }
    }

    /// Its routes, and whether it sent them side by side.
    fn run_suite(
        &self,
        start: &Start<'_>,
        workspace: &Workspace<'_>,
        logs: &mut Logs,
        secrets: &mut Secrets,
    ) -> Result<(Vec<Route>, bool)> {
        let (recorder, proxy) = self.recorder(start, secrets).map_err(|error| anyhow!("{error:#}"))?;
        let mut variables = start.site.environment.clone();
        variables.extend([
            ("BASE_URL".to_owned(), proxy::url(proxy.port)),
            ("PORT".to_owned(), proxy.port.to_string()),
        ]);
        let command = start.command(self.service.record.as_deref().unwrap_or_default())?;
        let (part, mut log) = (format!("{}/record", self.context.id), Vec::new());
        let ran = workspace.prepare(
            &[command],
            start.dir(),
            &part,
            &variables,
            self.run.project.config.timeout(None),
            &mut log,
        );
        logs.others.push((LOG.to_owned(), log));

        let traffic = std::mem::take(&mut *lock(&recorder.traffic));
        secrets.extend(&traffic.secrets);
        start.server.check_alive(false)?;
        let routes = ran
            .map_err(|fault| anyhow!("the tests {fault}"))
            .and_then(|_| routes(&traffic.entries, proxy.port));
        Ok((routes.map_err(|fault| logs.blame(LOG, fault))?, recorder.had_to_wait.load(Ordering::Relaxed)))
    }

    /// The typed routes come first, as they will in each replay.
    fn recorder(&self, start: &Start<'_>, secrets: &mut Secrets) -> Result<(Arc<Recorder>, Listener)> {
        *secrets =
            capture::capture(&self.routes_for(None)?, &start.site, secrets.clone(), &self.with_one_sample())?
                .secrets;
        let (traffic, had_to_wait) = Default::default();
        let recorder = Arc::new(Recorder {
            base: BaseUrl::parse(&start.site.url)?,
            client: Client::new(None)?,
            traffic,
            had_to_wait,
        });
        let own = Arc::downgrade(&recorder);
        let proxy = proxy::start(move |request| {
            own.upgrade().map_or_else(|| bad_gateway("the tests have ended"), |it| it.answer(&request))
        })?;
        Ok((recorder, proxy))
    }
}

/// `port` is the recording proxy's.
fn routes(entries: &[Value], port: u16) -> Result<Vec<Route>> {
    if entries.len() > RECORDED_REQUESTS {
        bail!("the tests sent more than the limit of {RECORDED_REQUESTS} requests");
    }
    let mut planned = replay_suite(&Value::from(entries).to_string())?;
    if planned.is_empty() {
        bail!("the tests sent no request to $BASE_URL, which is where they must find the service");
    }
    // The proxy is gone by the replay, in which each start has an address of its own.
    let own = ["127.0.0.1", "localhost"].map(|host| format!("{host}:{port}"));
    for route in &mut planned {
        route.headers.retain(|name, value| {
            let authority = value.trim_start_matches("http://").split('/').next().unwrap_or_default();
            !(["host", "origin", "referer"].contains(&name.as_str()) && own.iter().any(|it| it == authority))
        });
    }
    planned
        .iter()
        .map(|route| Route::try_from(route).map_err(|error| anyhow!("{}: {error}", route.path)))
        .collect()
}

impl Recorder {
    fn answer(&self, request: &ProxiedRequest) -> Reply {
        let mut traffic = self.traffic.try_lock().unwrap_or_else(|_| {
            self.had_to_wait.store(true, Ordering::Relaxed);
            lock(&self.traffic)
        });
        let reply = match request.send_on(&self.client, &self.base, TIMEOUT) {
            Ok(reply) => reply,
            Err(error) => return bad_gateway(&error.to_string()),
        };
        // The tests may print any of them.
        for (headers, body) in [(&request.headers, &request.body[..]), (&reply.headers, &reply.body[..])] {
            headers.iter().for_each(|(name, value)| traffic.secrets.learn(name, value, Origin::Brought));
            traffic.secrets.learn_document(&String::from_utf8_lossy(body), Origin::Brought);
        }
        if traffic.entries.len() <= RECORDED_REQUESTS {
            traffic.entries.push(entry(request, &reply));
        }
        reply
    }
}

fn entry(request: &ProxiedRequest, reply: &Reply) -> Value {
    let headers = |headers: &Headers| {
        let lines =
            headers.iter().flat_map(|(name, values)| values.split('\n').map(move |value| (name, value)));
        Value::from_iter(lines.map(|(name, value)| json!({"name": name, "value": value})))
    };
    let body = |bytes: &[u8]| json!({"encoding": "base64", "text": BASE64_STANDARD.encode(bytes)});
    json!({
        "request": {
            "method": request.method.as_str(),
            "url": format!("http://service{}", request.target),
            "headers": headers(&request.headers),
            "postData": body(&request.body),
        },
        "response": {"status": reply.status, "headers": headers(&reply.headers), "content": body(&reply.body)},
    })
}
