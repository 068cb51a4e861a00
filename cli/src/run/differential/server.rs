//! A service's process: started on a free port, and waited for.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::stage::Stage;
use crate::config::differential::{Config, Service, each};
use crate::config::routes::ConfigHeaders;
use crate::process::{Keep, Process};
use crate::transport;

const POLL: Duration = Duration::from_millis(20);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(10);
/// `localhost` means the second to some servers.
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

pub struct Server {
    process: Process,
    pub port: u16,
    pub url: String,
    /// Keeps what `reset` left running.
    _reset: Vec<Process>,
}

impl Server {
    /// Runs `reset`, starts the command, and waits until it is ready. What they print on the way goes to `log`.
    pub fn start(
        config: &Config,
        service: &Service,
        id: &str,
        stage: &Stage<'_>,
        log: &mut Vec<u8>,
    ) -> Result<Self, String> {
        let worktree = stage.worktree()?;
        let listener = TcpListener::bind((LOOPBACK[0], 0));
        let port = listener
            .and_then(|listener| listener.local_addr())
            .map_err(|error| format!("no port is free: {error}"))?
            .port();
        let reset = stage.prepare(
            each(&service.reset),
            &format!("{id}/reset"),
            Some(port),
            config.timeout(None),
            log,
        );
        let _reset = reset.map_err(|fault| format!("`reset` {fault}"))?;
        let process = worktree.start(&service.command, id, Some(port), Keep::Log)?;
        let server = Self { process, port, url: String::new(), _reset };
        match server.wait_until_ready(service.ready.as_deref(), config.timeout(service.timeout_ms)) {
            Ok(url) => Ok(Self { url, ..server }),
            Err(fault) => {
                log.extend(server.stop());
                Err(fault)
            }
        }
    }

    /// Its URL, once its port is open and `ready` answers with a status below 500.
    fn wait_until_ready(&self, ready: Option<&str>, timeout: Duration) -> Result<String, String> {
        let started = Instant::now();
        let mut state = "nothing listened on $PORT".to_owned();
        while let Some(left) = timeout.checked_sub(started.elapsed()) {
            if let Some(url) = self.listening() {
                let Some(path) = ready else { return Ok(url) };
                match transport::get(
                    &url,
                    path,
                    &ConfigHeaders::new(),
                    left.clamp(POLL * 10, LONGEST_ATTEMPT),
                ) {
                    Ok((..500, _)) => return Ok(url),
                    Ok((status, _)) => state = format!("{path} answered {status}"),
                    Err(error) => state = format!("{path} gave no answer ({error})"),
                }
            }
            if let Some(code) = self.process.dies_within(POLL) {
                return Err(format!("it exited with code {code} before it was ready"));
            }
        }
        Err(format!("it was not ready after {}ms: {state}", timeout.as_millis()))
    }

    /// A crash is heard as a closed connection a moment before the process has ended.
    pub fn check_alive(&self, lost_a_reply: bool) -> Result<(), String> {
        let code = self.process.dies_within(if lost_a_reply { POLL * 25 } else { Duration::ZERO });
        code.map_or(Ok(()), |code| Err(format!("it exited with code {code} while its routes were asked")))
    }

    /// After a reply was lost. A wrapper such as a file watcher may outlive the server that it ran.
    pub fn is_up(&self) -> bool {
        self.check_alive(true).is_ok() && self.listening().is_some()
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

    fn listening(&self) -> Option<String> {
        let mut addresses = LOOPBACK.into_iter().map(|host| SocketAddr::new(host, self.port));
        // With nothing listening, a connection to a free port can meet itself.
        let is_open = |address: &SocketAddr| {
            TcpStream::connect_timeout(address, LONGEST_ATTEMPT)
                .and_then(|stream| stream.local_addr())
                .is_ok_and(|own| own != *address)
        };
        addresses.find(is_open).map(|address| format!("http://{address}"))
    }
}
