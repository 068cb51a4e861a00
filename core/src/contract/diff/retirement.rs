//! Whether a removal was announced, and whether it comes too early.

use crate::contract::source::Spot;
use crate::document::Moment;

/// What base said of a thing that head removes.
#[derive(Clone, Copy, Default)]
pub struct Notice {
    is_deprecated: bool,
    /// Its `x-sunset`, in milliseconds since 1970. One that is no date is never reached.
    sunset: Option<i64>,
}

/// Earlier is worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Retirement {
    BeforeSunset,
    Unannounced,
    Deprecated,
}

impl Notice {
    /// `spots` all describe the one thing.
    pub(super) fn given_by<'d>(spots: impl IntoIterator<Item = Spot<'d>>) -> Self {
        let date = |text| Moment::read(text).filter(|(it, _)| it.dated).map_or(i64::MAX, |(it, _)| it.millis);
        spots.into_iter().fold(Self::default(), |notice, at| Self {
            is_deprecated: notice.is_deprecated || at.flag("deprecated") == Some(true),
            sunset: notice.sunset.max(at.text("x-sunset").map(date)),
        })
    }

    /// Without a clock, no sunset has come.
    pub fn at(self, now: Option<i64>) -> Retirement {
        match self.sunset {
            Some(sunset) if now.is_none_or(|now| now < sunset) => Retirement::BeforeSunset,
            _ if self.is_deprecated => Retirement::Deprecated,
            _ => Retirement::Unannounced,
        }
    }
}
