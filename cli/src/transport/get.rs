//! A request that samediff makes for itself, such as for readiness or a served contract.

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Method;

use super::client::{Client, Outgoing};
use super::request;
use super::variables::{Filler, Variables};
use crate::config::routes::{ConfigHeaders, Route};

/// The status and body of one GET that is not recorded. Headers that need a variable are left out.
pub fn get(
    origin: &str,
    path: &str,
    headers: &ConfigHeaders,
    timeout: Duration,
) -> Result<(u16, Vec<u8>), String> {
    let filler = Filler { variables: &Variables::new(), hide_env: false };
    let headers = request::configured_headers(&Route::default(), headers).into_iter();
    let request = Outgoing {
        method: Method::GET,
        url: format!("{origin}{path}").parse().map_err(|error| format!("{path}: {error}"))?,
        headers: headers.filter_map(|(name, value)| Some((name, filler.fill(&value).ok()?))).collect(),
        body: None,
        body_has_secret: false,
    };
    let reply = Client::new(false, 1).fetch(&request, timeout)?;
    Ok((reply.status, Arc::unwrap_or_clone(reply.body)))
}
