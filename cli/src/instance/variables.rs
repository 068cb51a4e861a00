//! The ports of one start, and the service's `env` with them filled in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::port::Port;
use super::upstream::{Host, Upstream, through_proxies};
use crate::config::around::Database;
use crate::config::differential::Service;
use crate::config::wiring::with_addresses;
use crate::transport::database::{Address, Server};
use crate::transport::proxy;
use crate::transport::variables::{Environment, Filler, Placeholder, placeholders};
use anyhow::{Context, Result, anyhow};

pub struct Addresses {
    /// By `companions.NAME` and `upstreams.NAME`.
    ports: BTreeMap<String, u16>,
    /// The keys of `ports` that take mail.
    mail_servers: BTreeSet<String>,
    /// In the order of the upstreams.
    pub proxy_ports: Vec<u16>,
    /// With the service's `PORT`, and what every command is told.
    pub variables: Environment,
    /// By the name of each upstream that has a `url`.
    pub real_hosts: BTreeMap<String, Host>,
}

impl Addresses {
    /// `ports` are those of the companions.
    pub fn new(
        service: &Service,
        own: &Port,
        ports: &[Port],
        upstreams: &[Upstream],
        told: Environment,
    ) -> Result<Self> {
        let of_companions = ports.iter().map(|port| port.number);
        let proxy_ports = upstreams.iter().map(Upstream::port).collect();
        let mut addresses = Self::filled(service, of_companions, proxy_ports, own.beside(&told))?;
        addresses.hide_real_hosts(upstreams)?;
        Ok(addresses)
    }

    /// Those of a start in which every port is `port`, to see where the config's addresses lead.
    pub fn example(service: &Service, port: u16) -> Result<Self> {
        let told = [
            ("PORT", port.to_string()),
            ("SAMEDIFF_SIDE", "base".to_owned()),
            ("SAMEDIFF_CHECKOUT", "/".to_owned()),
        ];
        let told = told.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self::filled(service, std::iter::repeat(port), vec![port; service.upstreams.len()], told)
    }

    fn filled(
        service: &Service,
        companion_ports: impl Iterator<Item = u16>,
        proxy_ports: Vec<u16>,
        variables: Environment,
    ) -> Result<Self> {
        let companions = service.companions.iter().map(|it| format!("companions.{}", it.name));
        let upstreams = service.upstreams.iter().map(|it| format!("upstreams.{}", it.name));
        let ports = companions.zip(companion_ports).chain(upstreams.zip(proxy_ports.clone())).collect();
        let mail_servers = service.upstreams.iter().filter(|it| it.smtp);
        let mail_servers = mail_servers.map(|it| format!("upstreams.{}", it.name)).collect();
        let mut addresses = Self { ports, mail_servers, proxy_ports, variables, real_hosts: BTreeMap::new() };

        let mut due =
            BTreeMap::from_iter(service.env.iter().map(|(name, value)| (name.as_str(), value.to_text())));
        while !due.is_empty() {
            // Its own name means the value that it replaces, as in `PATH`.
            let is_free = |name: &&str| {
                placeholders(&due[name]).all(
                    |it| !matches!(it, Placeholder::Env(other) if other != *name && due.contains_key(other)),
                )
            };
            let name = due
                .keys()
                .copied()
                .find(is_free)
                .context("the values under `env` name each other in a circle")?;
            let value = addresses.in_setting(&due[name]).map_err(|fault| anyhow!("`env.{name}`: {fault}"))?;
            addresses.variables.insert(name.to_owned(), value);
            due.remove(name);
        }
        Ok(addresses)
    }

    /// A variable that names an upstream's real host gets the proxy's address, also if it is only inherited.
    fn hide_real_hosts(&mut self, upstreams: &[Upstream]) -> Result<()> {
        for upstream in upstreams {
            if let Some(url) = upstream.url() {
                self.real_hosts.insert(upstream.name().to_owned(), upstream.host(&self.in_setting(url)?)?);
            }
        }

        let hosts = Vec::from_iter(self.real_hosts.values().cloned());
        for (name, value) in self.with_inherited() {
            let rewritten = through_proxies(&value, &hosts);
            if rewritten != value {
                self.variables.insert(name, rewritten);
            }
        }
        Ok(())
    }

    /// All variables that a command sees.
    pub fn with_inherited(&self) -> Environment {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        inherited.chain(self.variables.clone()).collect()
    }

    /// A shell has the variables already, and would run whatever they hold if they were pasted in.
    pub fn in_command(&self, template: &str) -> Result<String> {
        with_addresses(template, |address| {
            let (owner, part) = address.rsplit_once('.')?;
            let port = self.ports.get(owner)?;
            Some(match part {
                "host" => "127.0.0.1".to_owned(),
                "url" if self.mail_servers.contains(owner) => format!("smtp://127.0.0.1:{port}"),
                "url" => proxy::url(*port),
                _ => port.to_string(),
            })
        })
    }

    pub fn in_setting(&self, template: &str) -> Result<String> {
        Filler::of(&self.variables).fill(&self.in_command(template)?)
    }

    pub fn databases<'s>(&self, service: &'s Service, folder: &Path) -> Result<Vec<(&'s Database, Address)>> {
        let address = |database: &'s Database| {
            let text = self.in_setting(database.addresses().next().map_or("", String::as_str))?;
            let server =
                |address| Server { address, variables: self.variables.clone(), folder: folder.to_owned() };
            let address = if database.sqlite.is_some() {
                Address::sqlite(&text, folder)
            } else if database.postgres.is_some() {
                Address::Postgres(server(text))
            } else {
                Address::Mysql(server(text))
            };
            Ok((database, address))
        };
        service.databases.iter().map(address).collect()
    }
}
