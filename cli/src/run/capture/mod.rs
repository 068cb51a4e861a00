//! Asking a service's routes and recording the replies as a snapshot.
//!
//! Replies are held unmasked in memory until the last route is done, because a later request can
//! show an earlier reply's value to be a secret.

mod ask;
mod learn;
mod record;

use anyhow::{Context, Result, anyhow};
use indicatif::ProgressBar;
use jiff::Timestamp;
use samediff_core::document::Json;
use samediff_core::observation::secrets::{MaskKey, Secrets};
use samediff_core::observation::snapshot::{SNAPSHOT_VERSION, Snapshot};

use crate::config::routes::CaptureConfig;
use crate::transport::request::BaseUrl;
use crate::transport::variables::{Filler, Variables};

/// How many times a read is asked, unless the user says otherwise.
pub const SAMPLES: u32 = 3;

pub struct Settings {
    pub key: MaskKey,
    pub samples: u32,
    /// How many neighbouring reads may be under way at once.
    pub jobs: usize,
    pub progress: ProgressBar,
}

pub struct Capture {
    pub snapshot: Snapshot<'static>,
    /// All that was masked, for masking the service's log too.
    pub secrets: Secrets,
}

/// Fails only for a bad `base_url`. Any other fault is its route's error.
pub fn capture(
    config: &CaptureConfig,
    base_url: &str,
    mut secrets: Secrets,
    settings: &Settings,
) -> Result<Capture> {
    let filler = Filler { variables: &Variables::new(), hide_env: false };
    let filled_base = filler.fill(base_url).map_err(|missing| anyhow!(missing)).context("baseUrl")?;
    let base = BaseUrl::parse(&filled_base).context("baseUrl")?;
    let started_at = now();
    let observed = ask::ask_all(config, &base, settings);
    let captured_at = now();

    learn::from_base_url(&mut secrets, base_url, &base);
    secrets.extend(&given_secrets(config));
    let given = secrets.masker();
    observed.iter().for_each(|route| learn::from_exchange(&mut secrets, route));
    let masker = secrets.tagging_masker(&settings.key);
    let snapshot = Snapshot {
        format_version: Some(SNAPSHOT_VERSION),
        base_url: record::without_credentials(&filled_base, &base, &masker),
        started_at: Some(started_at),
        captured_at: Some(captured_at),
        rules: config.rules.clone(),
        tokens: masker.tokens().clone(),
        routes: observed.into_iter().map(|route| record::entry(&route, config, &given, &masker)).collect(),
        ..Snapshot::default()
    };
    Ok(Capture { snapshot, secrets })
}

/// The secrets that a config holds or takes from the environment.
pub fn given_secrets(config: &CaptureConfig) -> Secrets {
    let mut secrets = Secrets::default();
    config.routes.iter().for_each(|route| secrets.extend(&learn::given(route, config)));
    secrets
}

fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

/// The snapshot as a file: one route or restart on each line, which keeps it small and easy to search.
pub fn to_file(snapshot: &mut Snapshot<'_>) -> Vec<u8> {
    let restarts = std::mem::take(&mut snapshot.restarts);
    let routes = std::mem::take(&mut snapshot.routes);
    let opening = Json::of(&*snapshot);
    let mut file = opening.as_str().trim_end_matches("]}").to_owned();
    for (index, route) in routes.iter().enumerate() {
        file.extend([if index == 0 { "\n" } else { ",\n" }, Json::of(route).as_str()]);
    }
    for (index, restart) in restarts.iter().enumerate() {
        file.extend([if index == 0 { "\n],\"restarts\":[\n" } else { ",\n" }, Json::of(restart).as_str()]);
    }
    (snapshot.routes, snapshot.restarts) = (routes, restarts);
    (file + "\n]}\n").into_bytes()
}
