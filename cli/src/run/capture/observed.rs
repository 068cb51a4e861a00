//! A route, and what became of it.

use crate::config::routes::Route;
use crate::kept_error::KeptError;
use crate::transport::browser::Seen;
use crate::transport::client::Reply;
use crate::transport::request::Filled;
use anyhow::Result;
use samediff_core::observation::snapshot::Effects;
use std::borrow::Cow;

/// A route and what became of it, unmasked.
pub struct Observed<'c> {
    pub route: Cow<'c, Route>,
    pub outcome: Attempt,
}

impl Observed<'_> {
    /// Its first reply, or why there is none.
    pub fn reply(&self) -> Result<&Reply, &str> {
        match &self.outcome {
            Attempt::Skipped => Err("it is skipped"),
            Attempt::Unsent(reason) => Err(reason),
            Attempt::Asked(asked) => asked.samples[0].reply.as_ref().map_err(|error| &**error),
        }
    }
}

pub enum Attempt {
    Skipped,
    /// The request could not be made, for this reason.
    Unsent(KeptError),
    Asked(Asked),
}

pub struct Asked {
    pub sent: Filled,
    /// As sent, but with masks for the environment's values.
    pub shown: Filled,
    /// At least one.
    pub samples: Vec<Sample>,
}

pub struct Sample {
    pub sent_at: i64,
    pub received_at: i64,
    pub reply: Result<Reply, KeptError>,
    pub page: Option<Seen>,
    pub effects: Effects,
    /// Where its body is, while `reply` has an empty one.
    pub shelf: Option<Shelf>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shelf {
    pub start: u64,
    pub length: usize,
}
