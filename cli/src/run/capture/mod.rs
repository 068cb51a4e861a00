//! Asking a service's routes and recording the replies as a snapshot.
//!
//! Replies are held unmasked until the last route is done, because a later request can
//! show an earlier reply's value to be a secret.

mod ask;
mod extract;
mod learn;
mod observed;
mod record;
mod session;
mod spool;
#[cfg(unix)]
mod steps;
mod until;

use std::sync::Arc;

use anyhow::Result;
use indicatif::ProgressBar;
use samediff_core::document::Json;
use samediff_core::observation::secrets::{MaskKey, Secrets};
use samediff_core::observation::snapshot::{Effects, Entry, Snapshot};

pub use session::Session;
#[cfg(unix)]
pub use steps::Guard;

use crate::config::capture::CaptureConfig;
use crate::config::routes::Route;
use crate::transport::request::Filled;
use crate::transport::variables::Environment;

#[derive(Clone)]
pub struct Settings {
    pub key: MaskKey,
    pub samples: u32,
    /// How many neighbouring reads may be under way at once.
    pub jobs: usize,
    pub progress: ProgressBar,
}

/// A running service.
#[derive(Clone, Default)]
pub struct Site {
    pub url: String,
    pub environment: Environment,
    pub observer: Option<Arc<dyn EffectObserver>>,
}

/// Sees what a service does beside replying, to one request at a time. Nothing that it gives is masked.
pub trait EffectObserver: Send + Sync {
    fn start_up(&self) -> Entry<'static>;
    fn before(&self, route: &Route, request: &Filled);
    /// `worked` says that the status is below 400.
    fn after(&self, worked: bool) -> Effects;
}

pub struct Capture {
    pub snapshot: Snapshot<'static>,
    /// All that was masked, for masking the service's log too.
    pub secrets: Secrets,
}

/// Fails only for a bad URL or client certificate. Any other fault is its route's error.
pub fn capture(
    config: &CaptureConfig,
    site: &Site,
    secrets: Secrets,
    settings: &Settings,
) -> Result<Capture> {
    let mut session = Session::open(config, site, secrets, settings)?;
    session.ask_routes(&|| {});
    Ok(session.capture())
}

/// The secrets that a config holds or takes from the environment.
pub fn given_secrets(config: &CaptureConfig) -> Secrets {
    let of_users = config.users.iter().flat_map(|user| {
        let any = Route { user: Some(user.name.clone()), ..Route::default() };
        user.login.iter().map(|route| user.login_route(route)).chain([any])
    });
    let mut secrets = Secrets::default();
    config
        .routes
        .iter()
        .chain(&Vec::from_iter(of_users))
        .for_each(|route| secrets.extend(&learn::given(route, config)));
    secrets
}

/// The snapshot as a file: one route or restart on each line, which keeps it small and easy to search.
pub fn to_file(snapshot: &mut Snapshot<'_>) -> String {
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
    file + "\n]}\n"
}
