//! What to ask: routes from a contract or from a recording, and the steps that exploring makes up. Nothing here sends.

mod config;
pub(crate) mod contract;
mod har;
pub(crate) mod location;
pub(crate) mod mail;
mod reproducer;
pub(crate) mod step;
pub(crate) mod value;
pub(crate) mod wire;

pub use config::{
    Attachment, Replay, Route, is_upload, last_segment, only_reads, split_at_placeholder, split_css,
};
pub use contract::{routes_from_openapi, user_from_openapi};
pub use har::{replay_har, replay_suite};
pub use mail::{InMail, Mail};
pub use reproducer::{Reproducer, Standalone};
pub use value::StepId;
pub use wire::{PATH_ON_THE_WIRE, QUERY_ON_THE_WIRE};
