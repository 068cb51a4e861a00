//! One visit to a page, in a tab that shares nothing with any other.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use samediff_core::limits::{IMAGE_PIXELS, MIB, TEXT_BYTES};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::devtools::Chromium;
use super::traffic::Traffic;
use super::{Seen, Visit};

/// How long nothing new may happen before a page counts as settled.
const QUIET: Duration = Duration::from_millis(300);
/// How long a page that shows what `waitFor` names may go on being busy.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);
/// For what does not depend on the page: opening a tab, and drawing a picture.
const BROWSER_WORK: Duration = Duration::from_secs(60);
/// One function scope, so that the page sees none of their names.
const SCRIPT: &str = concat!(
    "(() => {",
    include_str!("page/timers.js"),
    include_str!("page/fetches.js"),
    include_str!("page/motion.js"),
    include_str!("page/record.js"),
    "})();"
);

pub(super) struct Tab<'b> {
    chromium: &'b mut Chromium,
    visit: &'b Visit<'b>,
    context: Value,
    target: String,
    session: Option<String>,
    /// The sessions of its workers.
    workers: BTreeSet<String>,
    deadline: Instant,
    /// What to say if the deadline passes now.
    waiting_for: String,
    traffic: Traffic,
    errors: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    loaded: bool,
    found: bool,
    idle_ms: f64,
}

impl<'b> Tab<'b> {
    pub fn visit(chromium: &'b mut Chromium, visit: &'b Visit<'b>) -> Result<Seen> {
        let mut tab = Self {
            chromium,
            visit,
            context: Value::Null,
            target: String::new(),
            session: None,
            workers: BTreeSet::new(),
            deadline: Instant::now() + BROWSER_WORK,
            waiting_for: "the browser did not open a tab".to_owned(),
            traffic: Traffic::new(),
            errors: BTreeSet::new(),
        };
        let seen = tab.open().and_then(|()| tab.look());
        tab.chromium.send(None, "Target.disposeBrowserContext", json!({"browserContextId": tab.context}))?;
        seen
    }

    fn open(&mut self) -> Result<()> {
        self.context = self.call("Target.createBrowserContext", json!({"proxyServer": "direct://"}))?["browserContextId"].take();
        self.call(
            "Browser.setDownloadBehavior",
            json!({"behavior": "deny", "browserContextId": self.context}),
        )?;
        let target = self
            .call("Target.createTarget", json!({"url": "about:blank", "browserContextId": self.context}))?;
        self.target = target["targetId"].as_str().unwrap_or_default().to_owned();
        let attached =
            self.call("Target.attachToTarget", json!({"targetId": self.target, "flatten": true}))?;
        self.session = attached["sessionId"].as_str().map(str::to_owned);

        let Visit { url, render, .. } = self.visit;
        let (width, height) = (render.viewport.width, render.viewport.height);
        let own_origin = json!([{"urlPattern": format!("{}/*", url.origin().ascii_serialization())}]);
        for (method, params) in [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Network.enable", json!({})),
            ("Network.setBypassServiceWorker", json!({"bypass": true})),
            (
                "Target.setAutoAttach",
                json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}),
            ),
            ("Fetch.enable", json!({"patterns": own_origin})),
            (
                "Emulation.setDeviceMetricsOverride",
                json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
            ),
            ("Emulation.setTimezoneOverride", json!({"timezoneId": "UTC"})),
            ("Emulation.setLocaleOverride", json!({"locale": "en-US"})),
            (
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": "light"}]}),
            ),
            ("Page.addScriptToEvaluateOnNewDocument", json!({"source": SCRIPT})),
        ] {
            self.call(method, params)?;
        }
        for (name, value) in self.visit.cookies() {
            let secure = name.starts_with("__Secure-") || name.starts_with("__Host-");
            let cookie = json!({"name": name, "value": value, "url": self.visit.address(), "path": "/", "secure": secure});
            self.call("Network.setCookie", cookie).with_context(|| format!("the cookie `{name}`"))?;
        }
        Ok(())
    }

    fn look(&mut self) -> Result<Seen> {
        let opened_at = Timestamp::now().as_millisecond();
        self.deadline = Instant::now() + self.visit.timeout;
        self.expect("it did not load");
        let navigation = self.call("Page.navigate", json!({"url": self.visit.address()}))?;
        if let Some(fault) =
            navigation["errorText"].as_str().filter(|fault| !fault.contains("HTTP_RESPONSE_CODE"))
        {
            bail!("the browser could not open the page: {fault}");
        }
        self.settle()?;
        self.deadline = Instant::now() + BROWSER_WORK;
        self.waiting_for = "the page stopped answering".to_owned();
        let mut seen: Seen = serde_json::from_value(self.evaluate("record", json!(self.visit.render))?)?;
        ensure!(
            seen.page.dom.len() <= TEXT_BYTES,
            "the DOM is larger than the limit of {} MiB",
            TEXT_BYTES / MIB
        );
        (seen.page.opened_at, seen.page.settled_at) = (opened_at, Timestamp::now().as_millisecond());
        seen.page.errors = self.errors.iter().cloned().collect();
        seen.page.failed_requests = self.traffic.failed.iter().cloned().collect();
        if self.visit.render.screenshot {
            seen.page.screenshot = Some(self.screenshot()?);
        }
        Ok(seen)
    }

    fn expect(&mut self, fault: &str) {
        self.waiting_for =
            format!("the page did not settle in {}ms: {fault}", self.visit.timeout.as_millis());
    }

    fn settle(&mut self) -> Result<()> {
        let wait_for = self.visit.render.wait_for.as_deref();
        let mut found_at = None;
        loop {
            // Nothing is there to ask while one document gives way to the next.
            let progress =
                serde_json::from_value::<Option<Progress>>(self.evaluate("progress", json!(wait_for))?)?;
            let Progress { loaded, found, idle_ms } =
                progress.unwrap_or(Progress { loaded: false, found: false, idle_ms: 0.0 });
            let idle = self.traffic.last_activity.elapsed().min(Duration::from_millis(idle_ms as u64));
            found_at = (found && wait_for.is_some()).then(|| found_at.unwrap_or_else(Instant::now));
            let advice = "if that is as it should be, name what to wait for in `render.waitFor`";
            let fault = match (wait_for, self.traffic.awaited()) {
                _ if found_at.is_some_and(|time| time.elapsed() > GRACE) => return Ok(()),
                (Some(selector), _) if !found => format!("nothing visible matches `{selector}`"),
                (_, Some(request)) => format!("{request} is still under way; {advice}"),
                _ if !loaded => "it did not load".to_owned(),
                _ if idle < QUIET => format!("it keeps changing; {advice}"),
                _ => return Ok(()),
            };
            self.expect(&fault);
            let pause = Instant::now() + POLL;
            while let Some(message) = self.chromium.receive(pause)? {
                self.handle(&message)?;
            }
        }
    }

    fn screenshot(&mut self) -> Result<String> {
        let size = self.call("Page.getLayoutMetrics", json!({}))?["cssContentSize"].take();
        let [width, height] = ["width", "height"].map(|key| size[key].as_f64().unwrap_or(1.0).ceil() as u64);
        ensure!(
            width * height <= IMAGE_PIXELS as u64,
            "the page is {width} × {height}, past the limit of {IMAGE_PIXELS} pixels for a screenshot"
        );
        let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
        let picture =
            self.call("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}))?;
        picture["data"].as_str().map(str::to_owned).context("the browser drew no picture")
    }

    /// Calls a function of the scripts in `page/`. The result is null while no document is there.
    fn evaluate(&mut self, function: &str, argument: Value) -> Result<Value> {
        // Under a sandbox that forbids scripts, ours did not run at the start either.
        let expression = format!(
            "if (!globalThis.__samediff && matchMedia('(scripting: none)').matches) {SCRIPT} globalThis.__samediff?.{function}({argument})"
        );
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.ask("Runtime.evaluate", params)?;
        if let Some(details) = reply["result"].get("exceptionDetails") {
            bail!("`render` could not be applied: {}", error_line(details));
        }
        ensure!(
            function == "progress" || reply["error"].is_null(),
            "the page left while it was being recorded"
        );
        Ok(reply["result"]["result"]["value"].take())
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let mut reply = self.ask(method, params)?;
        match reply["error"]["message"].as_str() {
            Some(refusal) => bail!("the browser refused {method}: {refusal}"),
            None => Ok(reply["result"].take()),
        }
    }

    /// Handles events until the reply comes.
    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.chromium.send(self.session.as_deref(), method, params)?;
        loop {
            let message =
                self.chromium.receive(self.deadline)?.ok_or_else(|| anyhow!("{}", self.waiting_for))?;
            if message["id"] == id {
                return Ok(message);
            }
            self.handle(&message)?;
        }
    }

    fn handle(&mut self, message: &Value) -> Result<()> {
        let (Some(event), params) = (message["method"].as_str(), &message["params"]) else { return Ok(()) };
        let session = message["sessionId"].as_str();
        let is_worker = session.is_some_and(|session| self.workers.contains(session));
        if session != self.session.as_deref() && !is_worker {
            return Ok(());
        }
        let mut answer = |method, params| self.chromium.send(session, method, params).map(drop);
        match event {
            "Target.attachedToTarget" => self.attach(params)?,
            "Fetch.requestPaused" => answer("Fetch.continueRequest", with_headers(params, self.visit))?,
            "Page.javascriptDialogOpening" => {
                answer("Page.handleJavaScriptDialog", json!({"accept": false}))?
            }
            "Runtime.exceptionThrown" => drop(self.errors.insert(error_line(&params["exceptionDetails"]))),
            "Inspector.targetCrashed" => bail!("the page crashed the browser's tab"),
            _ => self.traffic.note(event, params, (!is_worker).then_some(self.target.as_str())),
        }
        Ok(())
    }

    /// A worker waits to start until its requests and errors are heard. A frame of another site only goes on.
    fn attach(&mut self, attached: &Value) -> Result<()> {
        let session = attached["sessionId"].as_str();
        if attached["targetInfo"]["type"] == "worker" {
            self.workers.extend(session.map(str::to_owned));
            self.traffic.last_activity = Instant::now();
            for method in ["Network.enable", "Runtime.enable"] {
                self.chromium.send(session, method, json!({}))?;
            }
        }
        self.chromium.send(session, "Runtime.runIfWaitingForDebugger", json!({})).map(drop)
    }
}

/// The route's headers go to its own origin only. What the page sets on its own requests stays.
fn with_headers(paused: &Value, visit: &Visit<'_>) -> Value {
    let request = &paused["request"];
    let own = request["headers"].as_object().into_iter().flatten();
    let mut headers: BTreeMap<_, _> =
        own.map(|(name, value)| (name.to_ascii_lowercase(), value.as_str().unwrap_or_default())).collect();
    let url = request["url"].as_str().and_then(|url| Url::parse(url).ok());
    if url.is_some_and(|url| url.origin() == visit.url.origin()) {
        for (name, value) in visit.sent_headers() {
            if paused["resourceType"] == "Document" || name == "user-agent" || !headers.contains_key(name) {
                headers.insert(name.to_owned(), value);
            }
        }
    }
    let headers: Vec<_> = headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    json!({"requestId": paused["requestId"], "headers": headers})
}

/// The error without its stack, whose file names and lines change with every build.
fn error_line(details: &Value) -> String {
    let thrown = &details["exception"];
    let text = thrown["description"].as_str().or(thrown["value"].as_str()).or(details["text"].as_str());
    text.unwrap_or_default().split("\n    at ").next().unwrap_or_default().replace('\n', " ")
}
