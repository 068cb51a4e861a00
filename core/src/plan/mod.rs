//! What to ask: routes from a contract or from a recording. Nothing here sends.

mod config;
mod contract;
mod har;

pub use config::Replay;
pub use contract::routes_from_openapi;
pub use har::replay_har;
