//! The secrets that a run's commands are given, and their logs without them.

use std::path::Path;

use samediff_core::document::escape_invalid_utf8;
use samediff_core::observation::secrets::{Origin, Secrets, Sensitivity, sensitivity};

use crate::config::differential::{Config, each};
use crate::run::capture;

/// The secrets that commands inherit from the environment, and those that the config holds.
pub fn given(config: &Config) -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        // `PWD` and the like.
        if value.starts_with('/') && Path::new(value).exists() {
            continue;
        }
        let mut found = Secrets::default();
        match sensitivity(name) {
            Some(Sensitivity::IfRandom) | None if name.ends_with("_KEY") => {
                found.learn("", &format!("key={value}"), Origin::Given)
            }
            Some(Sensitivity::IfRandom) | None => found.learn(name, value, Origin::Given),
            Some(_) => found.give(value.trim()),
        }
        secrets.extend_from_variable(name, value, &found);
    }
    let commands = config
        .probes
        .iter()
        .map(|probe| &probe.command)
        .chain(config.services.iter().map(|service| &service.command));
    let resets = config.services.iter().flat_map(|service| each(&service.reset));
    for command in commands.chain(resets).chain(each(&config.setup)) {
        // `TOKEN=$NAME` only refers to a secret, as a placeholder does.
        secrets.learn("", &command.replace('$', "{{env."), Origin::Given);
    }
    for service in &config.services {
        secrets.extend(&capture::given_secrets(&service.routes_and_users()));
    }
    secrets
}

pub fn masked_log(log: &[u8], known: &Secrets) -> String {
    let (log, mut secrets) = (escape_invalid_utf8(log), known.clone());
    secrets.learn("", &log, Origin::Brought);
    secrets.masker().text(&log).into_owned()
}
