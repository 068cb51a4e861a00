//! What ties a service to all that stands around it: names, and the addresses in its commands and `env`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use samediff_core::document::Json;

use super::around::{Companion, Database, Ready, Upstream};
use super::differential::{Service, each};

impl Service {
    /// What is wrong with its `env` or with what stands around it.
    pub fn fault_around(&self) -> Option<String> {
        let commands =
            self.companions.iter().map(|it| &it.name).chain(self.upstreams.iter().map(|it| &it.name));
        let is_no_variable =
            |name: &&String| name.is_empty() || name.contains(['=', '\0']) || *name == "PORT";
        (self.env.keys().find(is_no_variable).map(|name| format!("`env` cannot set `{name}`")))
            .or_else(|| fault_of_names(commands, "companions or upstreams"))
            .or_else(|| fault_of_names(self.databases.iter().map(|it| &it.name), "databases"))
            .or_else(|| self.companions.iter().find_map(Companion::fault))
            .or_else(|| self.upstreams.iter().find_map(Upstream::fault))
            .or_else(|| self.databases.iter().find_map(Database::fault))
            .or_else(|| {
                self.templates()
                    .find_map(|text| with_addresses(text, |it| self.has(it).then(String::new)).err())
                    .map(|error| error.to_string())
            })
    }

    /// The texts in which addresses are filled.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        let of_companions = self.companions.iter().flat_map(|companion| match &companion.ready {
            Some(Ready::Command { command }) => vec![&companion.command, command],
            _ => vec![&companion.command],
        });
        let own = [&self.command].into_iter().chain(each(&self.reset)).chain(&self.record);
        let others = own
            .chain(of_companions)
            .chain(self.upstreams.iter().flat_map(|it| it.command.iter().chain(&it.url)))
            .chain(self.databases.iter().flat_map(Database::addresses));
        others.map(String::as_str).chain(self.env.values().map(Json::as_str))
    }

    fn has(&self, address: &str) -> bool {
        let Some((owner, "host" | "port" | "url")) = address.rsplit_once('.') else { return false };
        match owner.split_once('.') {
            Some(("companions", name)) => self.companions.iter().any(|it| it.name == name),
            Some((_, name)) => self.upstreams.iter().any(|it| it.name == name),
            None => false,
        }
    }
}

/// Fills `{{companions.NAME.port}}` and `{{upstreams.NAME.url}}`, and leaves all other braces.
pub fn with_addresses(template: &str, find: impl Fn(&str) -> Option<String>) -> Result<String> {
    let mut pieces = template.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_address = |(name, _): &(&str, &str)| {
            ["companions.", "upstreams."].iter().any(|start| name.trim().starts_with(start))
        };
        match piece.split_once("}}").filter(is_address) {
            None => filled.extend(["{{", piece]),
            Some((name, rest)) => {
                let unknown = || {
                    format!(
                        "`{{{{{name}}}}}` is not the `host`, `port` or `url` of one of its companions or upstreams"
                    )
                };
                filled.extend([&find(name.trim()).with_context(unknown)?, rest]);
            }
        }
    }
    Ok(filled)
}

fn fault_of_names<'n>(mut names: impl Iterator<Item = &'n String>, kind: &str) -> Option<String> {
    let mut seen = BTreeSet::new();
    names.find_map(|name| match name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        false => Some(format!("the name `{name}` may have only letters, digits, `-` and `_`")),
        true => (!seen.insert(name)).then(|| format!("two {kind} are named `{name}`")),
    })
}
