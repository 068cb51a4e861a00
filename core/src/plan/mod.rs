//! What to ask: routes from a contract, from a recording or from exploring. Nothing here sends.

mod config;
mod contract;
pub mod explore;
mod har;
pub(crate) mod nouns;
mod reproducer;
mod wire;

pub use config::{Attachment, Replay, Route, split_at_placeholder, split_css};
pub use contract::{routes_from_openapi, user_from_openapi};
pub use har::{replay_har, replay_suite};
pub use reproducer::{Reproducer, Standalone};
