//! `timeLimit` and `--time-limit`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::values::words;

const SHORTEST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_hours(24);

/// A time from `1s` to `24h`, such as `90s`, `5m` or `1h 30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
pub struct TimeLimit(#[schemars(with = "String")] pub Duration);

impl FromStr for TimeLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // `1:30:00` would be read too, and invites `1:30`, which may mean hours or minutes.
        let time = text.parse::<SignedDuration>().ok().filter(|_| !text.contains(':'));
        match time.and_then(|time| Duration::try_from(time).ok()) {
            Some(time) if (SHORTEST..=LONGEST).contains(&time) => Ok(Self(time)),
            _ => Err("expected a time from 1s to 24h with its unit, such as `90s` or `5m`"),
        }
    }
}

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        words(reader)?.parse().map_err(Error::custom)
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}
