//! A Chromium process, and the DevTools protocol over a pipe to it. No port is opened.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use samediff_core::document::Document;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::children::{self, Awaited};

const STARTUP: Duration = Duration::from_secs(60);

/// Keep Chromium from making requests of its own. Some have no switch, so the browser as a whole gets a
/// proxy that cannot be found, and only our tabs connect directly.
const QUIET: [&str; 12] = [
    "--proxy-server=no-network.invalid:80",
    "--host-resolver-rules=MAP no-network.invalid ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-breakpad",
    "--disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate",
];

/// Make two machines draw alike, and keep clear of the user's desktop.
const STEADY: [&str; 10] = [
    "--blink-settings=lazyLoadEnabled=false",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-lcd-text",
    "--font-render-hinting=none",
    "--force-color-profile=srgb",
    "--hide-scrollbars",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
];

pub struct Chromium {
    process: Child,
    _awaited: Awaited,
    messages: Receiver<Value>,
    last_id: u64,
    _profile: TempDir,
}

impl Chromium {
    pub fn start(program: &Path) -> Result<Self> {
        let profile = tempfile::Builder::new().prefix("samediff-browser-").tempdir()?;
        let mut log = tempfile::tempfile()?;
        // Chromium reads descriptor 3 and writes 4. If we are killed they close, it ends, and the shell tidies up.
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", r#""$0" "$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$PROFILE""#])
            .arg(program)
            .args(["--headless", "--remote-debugging-pipe", "--no-startup-window"])
            .args(QUIET.iter().chain(&STEADY))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .envs([("PROFILE", profile.path()), ("TMPDIR", profile.path())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0)
            // Chromium refuses to start as root with its sandbox on.
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let (mut process, _awaited) =
            children::spawn(children::as_helper(&mut command)).context("rendering a page needs /bin/sh")?;
        let output = BufReader::new(process.stdout.take().context("the browser has no output")?);
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let parsed = output.split(0).map_while(Result::ok).flat_map(|bytes| parse(&bytes));
            parsed.map(|message| sender.send(message)).find(Result::is_err)
        });
        let mut chromium = Self { process, _awaited, messages, last_id: 0, _profile: profile };
        let answer = chromium.send(None, "Browser.getVersion", json!({}));
        if answer.is_err() || chromium.messages.recv_timeout(STARTUP).is_err() {
            let mut said = String::new();
            log.rewind().and_then(|()| log.read_to_string(&mut said))?;
            bail!(
                "{} did not start: {}",
                program.display(),
                said.lines().last().unwrap_or("it gave no reason")
            );
        }
        Ok(chromium)
    }

    /// Returns the id that the reply will carry.
    pub fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<u64> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let pipe = self.process.stdin.as_mut().context("the browser has no input")?;
        pipe.write_all(format!("{message}\0").as_bytes()).context("the browser stopped")?;
        Ok(self.last_id)
    }

    /// The next reply or event, unless `deadline` comes first.
    pub fn receive(&self, deadline: Instant) -> Result<Option<Value>> {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
        match self.messages.recv_timeout(left) {
            Ok(message) => Ok(Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("the browser stopped"),
        }
    }
}

/// A page's text may hold half of a surrogate pair, which serde refuses and core spells as escapes.
fn parse(message: &[u8]) -> Option<Value> {
    let mended = || {
        let document = Document::from_json(String::from_utf8_lossy(message)).ok()?;
        let json = document.root().to_json_replacing(|_, node| node.as_str().map(str::to_owned));
        serde_json::from_str(json.as_str()).ok()
    };
    serde_json::from_slice(message).ok().or_else(mended)
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // The profile is thrown away, so nothing is lost by not asking. A failure means that it has ended.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        let _ = self.process.wait();
    }
}
