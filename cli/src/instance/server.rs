//! The process of a service or a companion: started on a free port, and waited for.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::Signal;

use super::port::Port;
use crate::config::around::Ready;
use crate::config::routes::ConfigHeaders;
use crate::process::{Keep, Process};
use crate::run::differential::workspace::Workspace;
use crate::transport;
use crate::transport::variables::Environment;

const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// The pause between two questions is the time waited so far, divided by this. So little of any start is wasted.
const PAUSE_DIVISOR: u32 = 50;
const SHORTEST_ATTEMPT: Duration = Duration::from_millis(200);
/// How long after its last connection a process that crashed may take to end.
const CRASH_DELAY: Duration = Duration::from_millis(500);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(10);
/// `localhost` means the second to some servers.
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

pub struct Server {
    process: Process,
    pub port: Port,
    dir: String,
    part: String,
    /// With its own `PORT`.
    variables: Environment,
}

impl Server {
    pub fn start(
        command: &str,
        dir: &str,
        part: String,
        port: Port,
        variables: &Environment,
        workspace: &Workspace<'_>,
    ) -> Result<Self> {
        let variables = port.beside(variables);
        Ok(Self {
            process: workspace.worktree()?.start(command, dir, &part, &variables, Keep::Log)?,
            port,
            dir: dir.to_owned(),
            part,
            variables,
        })
    }

    pub fn wait_until_ready(
        &self,
        ready: &Ready,
        timeout: Duration,
        workspace: &Workspace<'_>,
    ) -> Result<()> {
        let started = Instant::now();
        loop {
            let (asked, left) = (Instant::now(), timeout.saturating_sub(started.elapsed()));
            let Err(state) = self.ask(ready, left.clamp(SHORTEST_ATTEMPT, LONGEST_ATTEMPT), workspace) else {
                return Ok(());
            };
            // A costly question, such as a command, must leave CPU for what is starting.
            let pause = asked.elapsed().max(started.elapsed() / PAUSE_DIVISOR);
            if let Some(code) = self.process.dies_within(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)) {
                bail!("it exited with code {code} before it was ready");
            }
            if started.elapsed() >= timeout {
                bail!("it was not ready after {}ms: {state}", timeout.as_millis());
            }
        }
    }

    /// The error says how it is not ready.
    fn ask(&self, ready: &Ready, timeout: Duration, workspace: &Workspace<'_>) -> Result<()> {
        match ready {
            Ready::ByPort(false) => Ok(()),
            Ready::ByPort(true) => self.url().map(drop),
            Ready::Path(path) => {
                match transport::get(&self.url()?, path, &ConfigHeaders::new(), &self.variables, timeout) {
                    Ok((..500, _)) => Ok(()),
                    Ok((status, _)) => Err(anyhow!("{path} answered {status}")),
                    Err(error) => Err(anyhow!("{path} gave no answer ({error})")),
                }
            }
            Ready::Command { command } => {
                let (part, mut log) = (format!("{}/ready", self.part), Vec::new());
                let ran = workspace.prepare(
                    std::slice::from_ref(command),
                    &self.dir,
                    &part,
                    &self.variables,
                    timeout,
                    &mut log,
                );
                let said = String::from_utf8_lossy(&log);
                ran.map(drop).map_err(|fault| {
                    anyhow!("`ready` {fault} ({})", said.lines().last().unwrap_or("in silence"))
                })
            }
        }
    }

    #[cfg(target_os = "linux")]
    pub fn process_ids(&self) -> Vec<i32> {
        self.process.ids()
    }

    pub fn exit_code(&self) -> Option<i32> {
        self.process.dies_within(Duration::ZERO)
    }

    /// A crash is heard as a closed connection a moment before the process has ended.
    pub fn check_alive(&self, lost_a_reply: bool) -> Result<()> {
        let code = self.process.dies_within(if lost_a_reply { CRASH_DELAY } else { Duration::ZERO });
        code.map_or(Ok(()), |code| Err(anyhow!("it exited with code {code} while its routes were asked")))
    }

    /// After a reply was lost. A wrapper such as a file watcher may outlive the server that it ran.
    pub fn is_up(&self) -> bool {
        self.check_alive(true).is_ok() && self.url().is_ok()
    }

    /// Stops it and returns its log.
    pub fn stop(self) -> Vec<u8> {
        self.process.stop();
        self.process.take_log()
    }

    /// The same, with time to write what it has counted.
    pub fn stop_gently(self, signal: Signal, grace: Duration) -> Vec<u8> {
        self.process.stop_with(signal, grace);
        self.process.take_log()
    }

    pub fn url(&self) -> Result<String> {
        let mut addresses = LOOPBACK.into_iter().map(|host| SocketAddr::new(host, self.port.number));
        // With nothing listening, a connection to a free port can meet itself.
        let is_open = |address: &SocketAddr| {
            TcpStream::connect_timeout(address, LONGEST_ATTEMPT)
                .and_then(|stream| stream.local_addr())
                .is_ok_and(|own| own != *address)
        };
        addresses
            .find(is_open)
            .map(|address| format!("http://{address}"))
            .context("nothing listened on $PORT")
    }
}
