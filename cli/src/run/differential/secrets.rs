//! The secrets that a run's commands are given, and their logs without them.

use std::path::Path;

use samediff_core::document::escape_invalid_utf8;
use samediff_core::observation::secrets::{Origin, Secrets, variable_sensitivity};

use crate::config::differential::{Config, Service};
use crate::run::capture;
use crate::transport::variables::{Placeholder, environment, placeholders};
use crate::vault;

/// The secrets that commands inherit from the environment, and those that the config holds.
pub fn given(config: &Config) -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        // `PWD` and the like.
        if value.starts_with('/') && Path::new(value).exists() {
            continue;
        }
        secrets.learn_variable(name, value);
    }
    for (name, value) in config.services.iter().flat_map(|service| &service.env) {
        let value = value.to_text();
        match value.contains("{{") {
            true => secrets.learn_address(name, &value),
            false => secrets.learn_variable(name, &value),
        }
        let takes_a_secret = variable_sensitivity(name).is_some();
        for placeholder in placeholders(&value).filter(|_| takes_a_secret) {
            if let Placeholder::Env(source) = placeholder {
                environment(source).iter().for_each(|value| secrets.learn_variable(name, value));
            }
        }
    }
    let setups = config.setups();
    let commands =
        config.probes.iter().map(|probe| &probe.command).chain(setups.iter().flat_map(|it| &it.commands));
    for command in commands.map(String::as_str).chain(config.services.iter().flat_map(Service::templates)) {
        secrets.learn_command(command);
    }
    for service in &config.services {
        for upstream in &service.upstreams {
            secrets.learn_address(&upstream.name, upstream.url.as_deref().unwrap_or_default());
        }
        secrets.extend(&capture::given_secrets(&service.routes_and_users()));
    }
    vault::learn(&secrets);
    secrets
}

pub fn masked_log(log: &[u8], known: &Secrets) -> String {
    let (log, mut secrets) = (escape_invalid_utf8(log), known.clone());
    let mut found = Secrets::default();
    found.learn("", &log, Origin::Brought);
    vault::learn(&found);
    secrets.extend(&found);
    secrets.masker().text(&log).into_owned()
}
