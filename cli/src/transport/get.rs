//! A request that samediff makes for itself, such as for readiness or a served contract.

use std::sync::Arc;
use std::time::Duration;

use super::client::{Client, Outgoing};
use super::request::{self, BaseUrl};
use super::variables::{Environment, Filler};
use crate::config::routes::{ConfigHeaders, Route};
use anyhow::Result;

/// The status and body of one GET that is not recorded. Headers that need a variable are left out.
pub fn get(
    origin: &str,
    path: &str,
    headers: &ConfigHeaders,
    environment: &Environment,
    timeout: Duration,
) -> Result<(u16, Vec<u8>)> {
    let filler = Filler::of(environment);
    let headers = request::configured_headers(&Route::default(), headers).into_iter();
    let headers = headers.filter_map(|(name, value)| Some((name, filler.fill(&value).ok()?))).collect();
    let address = BaseUrl::parse(origin)?.join(path)?;
    let client = Client::new(None)?;
    let reply = client.fetch(&Outgoing::get(address, headers, timeout), None)?;
    Ok((reply.status, Arc::unwrap_or_clone(reply.body)))
}
