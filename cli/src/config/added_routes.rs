//! The file of `--routes`: requests that are added to a service's routes for one run.

use anyhow::{Result, ensure};
use samediff_core::document::{Document, Kind, read_config};
use schemars::JsonSchema;
use serde::Deserialize;

use super::differential::refuse_unknown;
use super::routes::{ConfigHeaders, Route};
use super::values::or_default;
use crate::files::Loaded;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, expecting = "a list of routes, or an object with `routes`")]
pub struct AddedRoutes {
    pub service: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub routes: Vec<Route>,
    /// For these routes alone.
    #[serde(deserialize_with = "or_default")]
    headers: ConfigHeaders,
}

impl AddedRoutes {
    pub fn read(file: &Loaded) -> Result<Self> {
        let is_list =
            Document::read(file.input()).is_ok_and(|document| document.root().kind() == Kind::Array);
        let (mut added, unknown) = if is_list {
            read_config(file.input())
                .map(|(routes, unknown)| (Self { routes, ..Self::default() }, unknown))?
        } else {
            read_config(file.input())?
        };
        // A capture config will do, and each start has an address of its own.
        refuse_unknown(unknown.iter().filter(|key| key.path != ["baseUrl"]))?;
        ensure!(
            !added.routes.is_empty(),
            "{}: it must list at least one route, such as `- path: /`",
            file.name
        );

        for route in &mut added.routes {
            for (name, value) in &added.headers {
                if !route.headers.keys().any(|own| own.eq_ignore_ascii_case(name)) {
                    route.headers.insert(name.clone(), value.clone());
                }
            }
        }
        Ok(added)
    }
}
