//! The secrets that a run's commands are given, and their logs without them.

use std::path::Path;

use samediff_core::document::escape_invalid_utf8;
use samediff_core::observation::secrets::{Origin, Secrets, Sensitivity, sensitivity};

use crate::config::differential::{Config, Service, each};
use crate::run::capture;
use crate::transport::variables::{Placeholder, environment, placeholders};

/// The secrets that commands inherit from the environment, and those that the config holds.
pub fn given(config: &Config) -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in std::env::vars_os() {
        let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
        // `PWD` and the like.
        if value.starts_with('/') && Path::new(value).exists() {
            continue;
        }
        learn_variable(&mut secrets, name, value);
    }
    for (name, value) in config.services.iter().flat_map(|service| &service.env) {
        let value = value.to_text();
        if !value.contains("{{") {
            learn_variable(&mut secrets, name, &value);
        }
        let takes_a_secret = sensitivity(name).is_some() || name.ends_with("_KEY");
        for placeholder in placeholders(&value).filter(|_| takes_a_secret) {
            if let Placeholder::Env(source) = placeholder {
                environment(source).iter().for_each(|value| learn_variable(&mut secrets, name, value));
            }
        }
    }
    let commands = config.probes.iter().map(|probe| &probe.command).chain(each(&config.setup));
    for command in commands.map(String::as_str).chain(config.services.iter().flat_map(Service::templates)) {
        // `TOKEN=$NAME` only refers to a secret, as a placeholder does.
        secrets.learn("", &command.replace('$', "{{env."), Origin::Given);
    }
    for service in &config.services {
        secrets.extend(&capture::given_secrets(&service.routes_and_users()));
    }
    secrets
}

fn learn_variable(secrets: &mut Secrets, name: &str, value: &str) {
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

pub fn masked_log(log: &[u8], known: &Secrets) -> String {
    let (log, mut secrets) = (escape_invalid_utf8(log), known.clone());
    secrets.learn("", &log, Origin::Brought);
    secrets.masker().text(&log).into_owned()
}
