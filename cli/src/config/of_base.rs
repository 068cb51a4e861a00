//! How base's own config starts it, where head's commits changed that.
//!
//! Nothing that says what is asked or what passes comes from here. A setting that both commits share stays as the
//! checkout has it, so the user's own edits apply to both sides.

use std::collections::{BTreeMap, BTreeSet};

use samediff_core::document::Json;
use serde::Serialize;

use super::differential::{Config, Service, Setup};

#[derive(Default)]
pub struct OfBase {
    pub setups: Option<Vec<Setup>>,
    /// By name, with the checkout's routes and rules.
    pub services: BTreeMap<String, Service>,
    /// The names of the services that head's commits add to the config.
    pub added: BTreeSet<String>,
    /// The contract files that came with those, each with its service.
    pub added_contracts: BTreeMap<String, String>,
}

impl OfBase {
    pub fn new(base: Option<&Config>, head: &Config, used: &Config) -> Self {
        let setups = base.map(Config::setups).filter(|base| *base != head.setups() && *base != used.setups());
        let mut own = Self { setups, ..Self::default() };

        for service in &used.services {
            let name = &service.name;
            match (base.and_then(|base| base.service(name)), head.service(name)) {
                (Some(base), Some(head)) => {
                    let undone = without_heads_edits(service, base, head);
                    if differ(&undone, service) {
                        own.services.insert(name.clone(), undone);
                    }
                }
                (None, Some(_)) => {
                    own.added.insert(name.clone());
                    let is_new =
                        |path: &&String| base.is_none_or(|it| !it.contracts().contains(&path.as_str()));
                    if let Some(path) = service.openapi.as_ref().filter(is_new) {
                        own.added_contracts.insert(path.clone(), name.clone());
                    }
                }
                (_, None) => {}
            }
        }
        own
    }
}

fn without_heads_edits(used: &Service, base: &Service, head: &Service) -> Service {
    let mut own = used.clone();
    undo(&mut own.dir, &base.dir, &head.dir);
    undo(&mut own.command, &base.command, &head.command);
    undo(&mut own.ready, &base.ready, &head.ready);
    undo(&mut own.timeout_ms, &base.timeout_ms, &head.timeout_ms);
    undo(&mut own.companions, &base.companions, &head.companions);
    undo(&mut own.reset, &base.reset, &head.reset);

    for name in base.env.keys().chain(head.env.keys()) {
        let mut value = own.env.remove(name);
        // Without the address of an upstream's proxy, base would call the real host.
        if !value.as_ref().is_some_and(|it| it.as_str().contains("upstreams.")) {
            undo(&mut value, &base.env.get(name).cloned(), &head.env.get(name).cloned());
        }
        own.env.extend(value.map(|value| (name.clone(), value)));
    }
    own
}

fn undo<T: Serialize + Clone>(used: &mut T, base: &T, head: &T) {
    if differ(base, head) {
        used.clone_from(base);
    }
}

fn differ<T: Serialize>(one: &T, other: &T) -> bool {
    Json::of(one).as_str() != Json::of(other).as_str()
}
