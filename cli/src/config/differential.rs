//! `samediff.yml`, and codedecay's configs, which it extends.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use samediff_core::document::{Json, UnknownKey, read_config};
use samediff_core::report::differential::Require;
use samediff_core::rules::{FailOn, Rule};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::around::{Companion, Database, Upstream};
use super::capture::CaptureConfig;
use super::explore::{Coverage, Explore};
use super::rerun::Rerun;
use super::routes::Route;
use super::time_limit::TimeLimit;
use super::users::User;
use super::values::{or_default, or_flag, or_flag_schema, words};
use crate::files::Loaded;

const TIMEOUT: Duration = Duration::from_secs(120);
/// These belong to codedecay's other commands, and are left alone with all that is in them.
const OTHER_SECTIONS: [&str; 7] = [
    "commands",
    "designContract",
    "llm",
    "memoryProviders",
    "plugins",
    "productTesting",
    "safety.capabilityPolicy",
];

/// What `samediff differential` compares.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "a config: an object with `services`, `probes` or `apiContracts`"
)]
pub struct Config {
    /// 1.
    version: Option<u32>,
    /// Runs once in each worktree, before its probes and services.
    pub setup: Option<OneOrMany>,
    #[serde(deserialize_with = "or_default")]
    pub services: Vec<Service>,
    #[serde(deserialize_with = "or_default")]
    pub probes: Vec<Probe>,
    #[serde(deserialize_with = "or_default")]
    api_contracts: ApiContracts,
    #[serde(deserialize_with = "or_default")]
    tool_adapters: ToolAdapters,
    #[serde(deserialize_with = "or_default")]
    pub safety: Safety,
    /// Noise rules, accepted changes, and levels for kinds of change.
    #[serde(deserialize_with = "or_default")]
    pub rules: Vec<Rule>,
    /// The mildest change that fails the run. Unless given, any does but one in a contract that breaks nothing.
    pub fail_on: Option<FailOn>,
    #[serde(deserialize_with = "or_default")]
    pub require: Require,
    /// The run ends within this time, with a report.
    pub time_limit: Option<TimeLimit>,
}

/// A command whose exit code and output are compared.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a probe: an object with `name` and `command`")]
pub struct Probe {
    #[serde(deserialize_with = "words")]
    pub name: String,
    #[serde(deserialize_with = "words")]
    pub command: String,
    /// In place of `safety.commandTimeoutMs`.
    pub timeout_ms: Option<NonZeroU64>,
    /// The most starts of each side. `true` is 8, and `false` is 1.
    #[serde(default)]
    pub rerun: Rerun,
}

/// A server that is started at both refs, and whose replies are compared.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a service: an object with `name` and `command`")]
pub struct Service {
    #[serde(deserialize_with = "words")]
    pub name: String,
    /// The folder in which its commands run and the files that it names start, from the config's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    /// Runs once in each worktree, in `dir`, after the top-level `setup`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<OneOrMany>,
    /// Patterns such as `libs/**`, from the config's folder. It is skipped when the change touches none of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// Must listen on `$PORT`.
    #[serde(deserialize_with = "words")]
    pub command: String,
    /// For all its commands, and for `{{env.NAME}}`. Values may hold `{{companions.NAME.port}}` and
    /// `{{upstreams.NAME.url}}`.
    #[serde(default, deserialize_with = "or_default")]
    pub env: BTreeMap<String, Json>,
    #[serde(default, deserialize_with = "or_default")]
    pub companions: Vec<Companion>,
    #[serde(default, deserialize_with = "or_default")]
    pub upstreams: Vec<Upstream>,
    #[serde(default, deserialize_with = "or_default")]
    pub databases: Vec<Database>,
    /// Your own tests. They run once against base at `$BASE_URL`, and their requests are then sent to both sides.
    pub record: Option<String>,
    /// Runs before every start, for state outside the worktree.
    pub reset: Option<OneOrMany>,
    /// A path that is asked until its status is below 500. Without one, an open port is enough.
    pub ready: Option<String>,
    /// Without them, `record` or `explore`, reads are made from the contract.
    #[serde(skip_serializing)]
    pub routes: Option<Routes>,
    /// Its contract: the route that serves it, starting with `/`, or a file.
    pub openapi: Option<String>,
    /// Its GraphQL schema, for exploring: the path that answers introspection, starting with `/`, or a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graphql: Option<String>,
    /// Whom to send requests as. Exploring tries nobody too.
    #[serde(default, deserialize_with = "or_default")]
    pub users: Vec<User>,
    /// Make up requests, writes too: `true`, or how.
    #[serde(default, deserialize_with = "or_flag")]
    #[schemars(schema_with = "or_flag_schema::<Explore>")]
    pub explore: Option<Explore>,
    /// With `false`, exploring runs the source as it is, and goes by replies alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<bool>,
    pub coverage: Option<Coverage>,
    /// How long to wait until it is ready, in place of `safety.commandTimeoutMs`.
    pub timeout_ms: Option<NonZeroU64>,
    /// The most starts of each side. `true` is 8, and `false` is 1.
    #[serde(default)]
    pub rerun: Rerun,
}

#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged)]
pub enum Routes {
    /// The file of a capture config.
    File(String),
    /// A capture config, or just its list of routes.
    Inline(#[schemars(schema_with = "inline_routes_schema")] CaptureConfig),
}

fn inline_routes_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [generator.subschema_for::<Vec<Route>>(), generator.subschema_for::<CaptureConfig>()]})
}

/// By hand, because serde's untagged enums round numbers and lose the place of an error.
impl<'de> Deserialize<'de> for Routes {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        struct Any;
        impl<'de> Visitor<'de> for Any {
            type Value = Routes;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("the file of a capture config, or a list of routes")
            }

            fn visit_str<E>(self, file: &str) -> Result<Routes, E> {
                Ok(Routes::File(file.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Routes, A::Error> {
                let routes = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                Ok(Routes::Inline(CaptureConfig { routes, ..CaptureConfig::default() }))
            }

            fn visit_map<A: MapAccess<'de>>(self, config: A) -> Result<Routes, A::Error> {
                CaptureConfig::deserialize(MapAccessDeserializer::new(config)).map(Routes::Inline)
            }
        }
        reader.deserialize_any(Any)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or a list of texts")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

pub fn each(setting: &Option<OneOrMany>) -> &[String] {
    match setting {
        None => &[],
        Some(OneOrMany::One(one)) => std::slice::from_ref(one),
        Some(OneOrMany::Many(many)) => many,
    }
}

/// The `setup` of the config, or of one service.
#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    pub service: Option<String>,
    /// From the config's folder.
    pub dir: String,
    pub commands: Vec<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
struct ApiContracts {
    /// OpenAPI files.
    openapi: Option<OneOrMany>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
struct ToolAdapters {
    /// Its `schema` is one more OpenAPI file.
    #[serde(default)]
    schemathesis: serde_json::Value,
}

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Safety {
    /// Nothing runs without it. With it, the code of both refs runs with your rights.
    pub allow_commands: bool,
    /// 120000 unless given.
    command_timeout_ms: Option<NonZeroU64>,
}

impl Config {
    /// An unknown key is an error, since a misspelled section would pass with nothing run.
    pub fn read(file: &Loaded) -> Result<Self> {
        let (config, unknown): (Self, _) = read_config(file.input())?;
        refuse_unknown(unknown.iter().filter(|key| !belongs_to_codedecay(key)))?;
        let name = &file.name;
        ensure!(
            config.version.is_none_or(|version| version == 1),
            "{name}: this samediff reads only `version: 1`"
        );
        let mut names = BTreeSet::new();
        for service in &config.services {
            ensure!(names.insert(&service.name), "{name}: two services are named `{}`", service.name);
        }
        Ok(config)
    }

    /// The OpenAPI files, each once. A URL is for schemathesis alone.
    pub fn contracts(&self) -> Vec<&str> {
        let listed = each(&self.api_contracts.openapi).iter().map(String::as_str);
        let schemathesis =
            self.tool_adapters.schemathesis["schema"].as_str().filter(|schema| !schema.contains("://"));
        let of_services = self.services.iter().filter_map(|service| service.openapi.as_deref());
        let mut seen = BTreeSet::new();
        let all = listed.chain(schemathesis).chain(of_services.filter(|path| !path.starts_with('/')));
        all.filter(|path| seen.insert(path.trim_start_matches("./"))).collect()
    }

    /// In the order in which they run. None is without commands.
    pub fn setups(&self) -> Vec<Setup> {
        let mut all = vec![Setup { service: None, dir: String::new(), commands: each(&self.setup).to_vec() }];
        all.extend(self.services.iter().map(|service| Setup {
            service: Some(service.name.clone()),
            dir: service.dir.clone().unwrap_or_default(),
            commands: each(&service.setup).to_vec(),
        }));
        all.retain(|setup| !setup.commands.is_empty());
        all
    }

    pub fn start_at_most_twice(&mut self) {
        let of_services = self.services.iter_mut().map(|service| &mut service.rerun);
        for rerun in self.probes.iter_mut().map(|probe| &mut probe.rerun).chain(of_services) {
            *rerun = rerun.quick();
        }
    }

    pub fn service(&self, name: &str) -> Option<&Service> {
        self.services.iter().find(|service| service.name == name)
    }

    pub fn timeout(&self, own: Option<NonZeroU64>) -> Duration {
        own.or(self.safety.command_timeout_ms).map_or(TIMEOUT, |millis| Duration::from_millis(millis.get()))
    }
}

fn belongs_to_codedecay(key: &UnknownKey) -> bool {
    let is_another_tool = matches!(key.path.as_slice(), [section, tool]
        if section == "toolAdapters" && !tool.to_lowercase().starts_with("schem"));
    // `x-` is the custom for a section that only holds YAML anchors.
    let path = key.path.join(".");
    is_another_tool || OTHER_SECTIONS.contains(&path.as_str()) || path.starts_with("x-")
}

pub fn refuse_unknown<'k>(keys: impl Iterator<Item = &'k UnknownKey>) -> Result<()> {
    let errors: Vec<_> = keys.map(|key| key.error.to_string()).collect();
    if errors.is_empty() { Ok(()) } else { bail!("{}", errors.join("\n")) }
}
