//! One start of a service, with all that stands around it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::port::Port;
use super::upstream::Upstream;
use super::variables::Addresses;
use super::watch::Watch;
use super::{Logs, Server, ServiceContext};
use crate::config::around::{Companion, Ready};
use crate::config::differential::{Service, each};
use crate::process::{self, Process};
use crate::run::capture::{EffectObserver, Site};
use crate::run::differential::coverage::CoverageCollector;
use crate::run::differential::workspace::Workspace;
use crate::timing::{self, Activity};
use anyhow::{Result, anyhow};

const ALLOCATOR: &str = "PYTHONMALLOC";
const HASH_SEED: &str = "PYTHONHASHSEED";

/// A service that is ready.
pub struct Start<'s> {
    pub site: Site,
    pub server: Server,
    around: Around<'s>,
}

/// What was started for it.
struct Around<'s> {
    context: &'s ServiceContext<'s>,
    addresses: Addresses,
    /// The top of its worktree.
    root: PathBuf,
    /// The service's, by the config that starts it.
    dir: String,
    /// With the stand-ins of its upstreams, in the order in which they were started.
    companions: Vec<(String, Server)>,
    /// Keeps what `reset` left running.
    reset: Vec<Process>,
    upstreams: Vec<Upstream>,
    watch: Option<Arc<Watch>>,
}

impl<'s> Start<'s> {
    /// Starts the companions, runs `reset`, starts the service, and waits until it is ready.
    pub fn new(context: &'s ServiceContext<'s>, workspace: &Workspace<'_>, logs: &mut Logs) -> Result<Self> {
        let _timer = timing::begin(Activity::Start);
        // A spare counts once it is asked.
        if !workspace.is_copy() {
            logs.earlier_starts = context.count_start(workspace.side);
        }
        context.run.fallback.start(context.service, workspace.side, logs, |service, logs| {
            Self::by(service, context, workspace, logs)
        })
    }

    fn by(
        service: &Service,
        context: &'s ServiceContext<'s>,
        workspace: &Workspace<'_>,
        logs: &mut Logs,
    ) -> Result<Self> {
        let mut ports = Vec::new();
        let own = Port::free()?;
        for _ in &service.companions {
            ports.push(Port::free()?);
        }
        let (watch, mut upstreams) = (context.watch(workspace.side).map(Arc::new), Vec::new());
        if let Some(watch) = &watch {
            for history in &context.histories {
                upstreams.push(Upstream::start(history, watch.calls())?);
            }
        }

        let worktree = workspace.worktree_for(&service.name)?;
        let mut told = worktree.variables();
        // Sets then come in one order on both sides, which spares a suspect for each. Confirming starts draw their own.
        if context.is_exploring.load(Ordering::Relaxed) && std::env::var_os(HASH_SEED).is_none() {
            told.insert(HASH_SEED.to_owned(), "1".to_owned());
        }
        // A set of objects is in the order of their addresses, which any edit may shift for good.
        if context.is_due_another_allocator(workspace.side) && std::env::var_os(ALLOCATOR).is_none() {
            told.insert(ALLOCATOR.to_owned(), "malloc".to_owned());
        }
        told.extend(workspace.trace_variable());
        let addresses = Addresses::new(service, &own, &ports, &upstreams, told)?;
        let (root, companions, reset) = (worktree.root().to_owned(), Vec::new(), Vec::new());
        let dir = service.dir().to_owned();
        let mut around = Around { context, addresses, root, dir, companions, reset, upstreams, watch };
        match around
            .prepare(service, &own, ports, workspace, logs)
            .and_then(|()| around.serve(service, own, workspace, logs))
        {
            Ok((server, url)) => {
                let observer = around.watch.clone().map(|watch| watch as Arc<dyn EffectObserver>);
                let site = Site { url, environment: around.addresses.variables.clone(), observer };
                Ok(Self { site, server, around })
            }
            Err(fault) => {
                let fault = around.fault(logs).unwrap_or(fault);
                around.upstreams.iter_mut().for_each(Upstream::note_failed_start);
                around.stop(logs);
                Err(fault)
            }
        }
    }

    /// What it has in common with any other start, as far as that shows.
    pub fn shared_state(&self) -> Option<String> {
        if process::has_unmarked_daemon() {
            return Some("a daemon cannot be told from those of the other side".to_owned());
        }
        let Around { root, watch, .. } = &self.around;
        if let Some(name) = watch.as_ref().and_then(|watch| watch.database_outside(root)) {
            return Some(format!("the file of the database `{name}` is outside its worktree"));
        }
        self.shared_resource().map(|resource| format!("it holds {resource}"))
    }

    #[cfg(target_os = "linux")]
    fn shared_resource(&self) -> Option<String> {
        let Around { addresses, root, companions, reset, .. } = &self.around;
        let companions = companions.iter().map(|(_, server)| server);
        let ports = companions.clone().chain([&self.server]).map(|server| server.port.number);
        let owned = process::Owned {
            service: self.server.process_ids(),
            companions: companions
                .flat_map(Server::process_ids)
                .chain(reset.iter().flat_map(Process::ids))
                .collect(),
            ports: ports.chain(addresses.proxy_ports.clone()).collect(),
            folder: root,
        };
        owned.shared_resource()
    }

    #[cfg(not(target_os = "linux"))]
    fn shared_resource(&self) -> Option<String> {
        None
    }

    /// In the order of its upstreams.
    pub fn proxy_ports(&self) -> &[u16] {
        &self.around.addresses.proxy_ports
    }

    pub fn dir(&self) -> &str {
        &self.around.dir
    }

    /// A command of the config, with the addresses of this start.
    pub fn command(&self, template: &str) -> Result<String> {
        self.around.addresses.in_command(template)
    }

    /// After the last request: whether a call or a row came when nothing waited for it. `lingers` gives the last
    /// request time to show that too.
    pub fn has_strays(&self, lingers: bool) -> bool {
        self.around.watch.as_ref().is_some_and(|watch| watch.finish(lingers))
    }

    /// The error says what around it has failed, which makes all that it answered worthless.
    pub fn stop(
        self,
        collector: Option<(&mut CoverageCollector<'_>, &Workspace<'_>)>,
        logs: &mut Logs,
    ) -> Result<()> {
        let _timer = timing::begin(Activity::Stop);
        let Self { site, server, around } = self;
        let fault = around.fault(logs);
        around.watch.iter().for_each(|watch| watch.close());
        logs.own.extend(match collector {
            Some((collector, workspace)) => collector.stop(server, &site.environment, workspace),
            None => server.stop(),
        });
        around.stop(logs);
        fault.map_or(Ok(()), Err)
    }
}

impl Around<'_> {
    fn prepare(
        &mut self,
        service: &Service,
        own: &Port,
        ports: Vec<Port>,
        workspace: &Workspace<'_>,
        logs: &mut Logs,
    ) -> Result<()> {
        let ServiceContext { run, id, .. } = self.context;
        for upstream in &mut self.upstreams {
            upstream.begin(workspace.side, &self.addresses.real_hosts, &self.addresses.proxy_ports)?;
        }

        for (companion, port) in service.companions.iter().zip(ports) {
            self.start_companion("companion", companion, port, workspace, logs)?;
        }
        for index in 0..self.upstreams.len() {
            if let Some(stand_in) = self.upstreams[index].stand_in() {
                let url =
                    self.start_companion("upstream", &stand_in, Port::free()?, workspace, logs)?.url()?;
                let upstream = &self.upstreams[index];
                upstream.connect(upstream.host(&url)?)?;
            }
        }

        let commands: Vec<_> =
            each(&service.reset).iter().map(|it| self.addresses.in_command(it)).collect::<Result<_, _>>()?;
        let (variables, timeout) = (own.beside(&self.addresses.variables), run.project.config.timeout(None));
        let reset = workspace.prepare(
            &commands,
            &self.dir,
            &format!("{id}/reset"),
            &variables,
            timeout,
            &mut logs.own,
        );
        self.reset = reset.map_err(|fault| anyhow!("`reset` {fault}"))?;
        Ok(())
    }

    fn start_companion(
        &mut self,
        kind: &str,
        companion: &Companion,
        port: Port,
        workspace: &Workspace<'_>,
        logs: &mut Logs,
    ) -> Result<&Server> {
        let Companion { name, command, ready, timeout_ms } = companion;
        // Under the service's own mark, it would be ended with the service and not after it.
        let part = format!("{}+{name}", self.context.id);
        let ready = match ready.clone().unwrap_or(Ready::ByPort(true)) {
            Ready::Command { command } => Ready::Command { command: self.addresses.in_command(&command)? },
            other => other,
        };
        let server = Server::start(
            &self.addresses.in_command(command)?,
            &self.dir,
            part,
            port,
            &self.addresses.variables,
            workspace,
        )?;
        let waited =
            server.wait_until_ready(&ready, self.context.run.project.config.timeout(*timeout_ms), workspace);
        let (_, server) = self.companions.push_mut((name.clone(), server));
        waited.map_err(|fault| logs.blame(name, anyhow!("the {kind} `{name}`: {fault}")))?;
        Ok(server)
    }

    fn serve(
        &mut self,
        service: &Service,
        port: Port,
        workspace: &Workspace<'_>,
        logs: &mut Logs,
    ) -> Result<(Server, String)> {
        let ServiceContext { run, id, .. } = self.context;
        let databases = self.addresses.databases(service, &workspace.worktree()?.folder(&self.dir))?;
        if let Some(watch) = &self.watch {
            watch.read_before_start_up(&databases);
        }

        let command = self.addresses.in_command(&service.command)?;
        let server =
            Server::start(&command, &self.dir, id.clone(), port, &self.addresses.variables, workspace)?;
        let ready = service.ready.clone().map_or(Ready::ByPort(true), Ready::Path);
        let url = server
            .wait_until_ready(&ready, run.project.config.timeout(service.timeout_ms), workspace)
            .and_then(|()| {
                self.watch.as_ref().map_or(Ok(()), |watch| watch.end_start_up(databases))?;
                server.url()
            });
        match url {
            Ok(url) => Ok((server, url)),
            Err(fault) => {
                logs.own.extend(server.stop());
                Err(fault)
            }
        }
    }

    fn fault(&self, logs: &mut Logs) -> Option<anyhow::Error> {
        let died = |(name, server): &(String, Server)| {
            Some((
                name.clone(),
                format!("`{name}` exited with code {} while the service needed it", server.exit_code()?),
            ))
        };
        if logs.has_blamed() {
            return None;
        }
        match self
            .companions
            .iter()
            .find_map(died)
            .or_else(|| self.upstreams.iter().find_map(Upstream::fault))
        {
            Some((name, fault)) => Some(logs.blame(&name, anyhow!(fault))),
            None => self.watch.as_ref()?.fault().map(anyhow::Error::msg),
        }
    }

    fn stop(self, logs: &mut Logs) {
        drop((self.watch, self.reset));
        logs.others.extend(self.companions.into_iter().rev().map(|(name, server)| (name, server.stop())));
    }
}
