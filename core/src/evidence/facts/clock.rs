//! Times: the moment of their request, or a steady distance from it.

use super::{Fact, Lead, on_either_side};
use crate::document::{Class, DAY, Moment, Token};
use crate::evidence::contrast::Contrast;
use crate::evidence::{Evidence, NoiseReason};
use crate::observation::sample::{Samples, Seen};
use crate::sides::{Side, Sides};

/// Servers round to seconds and cache the time for one more.
pub(crate) const TOLERANCE: i64 = 2000;
/// Further from the clock than this, a number of the right length is not taken for a time.
pub(crate) const NEAR: i64 = 400 * DAY;
/// The clocks of two machines can be this far apart.
const SKEW: i64 = 60_000;
/// A clock that counts milliseconds may be read this long before the request that it stamps is sent.
const TICK: i64 = 5;

const NOW: NoiseReason = NoiseReason::new(Evidence::Clock, "it is the time of the run");
const EXPIRY: NoiseReason =
    NoiseReason::new(Evidence::Clock, "it moved with the clock, at one distance on both sides");

pub(crate) type Reading<'r> = Seen<'r, Moment>;

/// The least and the most by which a time can lie ahead of the clock.
#[derive(Clone, Copy)]
pub(crate) struct Distance {
    pub least: i64,
    pub most: i64,
}

impl Distance {
    /// Negative where the two overlap.
    pub(crate) fn gap_to(self, other: Self) -> i64 {
        (self.least - other.most).max(other.least - self.most)
    }

    pub(crate) fn shared_with(self, other: Self) -> Option<Self> {
        let shared = Self { least: self.least.max(other.least), most: self.most.min(other.most) };
        (shared.least <= shared.most).then_some(shared)
    }
}

/// When a time is taken to have been made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Made {
    ForItsRequest,
    /// At any time since its side was checked out.
    InItsRun,
}

pub(crate) fn read<'r>(token: &Seen<'r, Token<'_>>) -> Option<Reading<'r>> {
    let mut moment = match token.value.class {
        Class::Time => Moment::read(token.value.text)?.0,
        Class::Number => Moment::from_epoch(token.value.text)?,
        _ => return None,
    };
    if let Some((sent, _)) = token.scene.window.filter(|_| !moment.dated) {
        moment.millis += (sent - moment.millis + DAY / 2).div_euclid(DAY) * DAY;
    }
    Some(token.with(moment))
}

/// All samples as times. Numbers count only if one side's all lie near the clock.
pub(crate) fn read_all<'r>(tokens: &Samples<'r, Token<'_>>) -> Option<Samples<'r, Moment>> {
    let times = Samples::new(tokens.iter().map(read).collect::<Option<Vec<_>>>()?)?;
    let is_time = |side: &Side| {
        tokens.of(*side).iter().all(|it| it.value.class == Class::Time) || times.of(*side).iter().all(is_near)
    };
    Sides::BOTH.any(is_time).then_some(times)
}

pub(crate) fn distance(reading: &Reading<'_>, made: Made) -> Option<Distance> {
    let ((sent, received), Moment { millis, resolution, .. }) = (reading.scene.window?, &reading.value);
    let earliest =
        reading.scene.start.since.filter(|_| made == Made::InItsRun).map_or(sent, |it| it.min(sent));
    // A date or a minute turns over with the clock, so it is compared in whole steps.
    let floor = |time: i64| time - time.rem_euclid(*resolution);
    Some(match *resolution > 1000 {
        true => Distance {
            least: millis - floor(received + TOLERANCE),
            most: millis - floor(earliest - TOLERANCE),
        },
        false => {
            Distance { least: millis - received - TOLERANCE / 2, most: millis - earliest + TOLERANCE / 2 }
        }
    })
}

fn shared_distance(readings: &[Reading<'_>], made: Made) -> Option<Distance> {
    readings.iter().try_fold(distance(&readings[0], made)?, |all, it| all.shared_with(distance(it, made)?))
}

pub(crate) fn is_near(reading: &Reading<'_>) -> bool {
    distance(reading, Made::ForItsRequest).is_some_and(|distance| distance.least.abs() < NEAR)
}

/// Whether the time lies between the start of its run and its own reply.
pub(crate) fn is_now(reading: &Reading<'_>) -> bool {
    reading.scene.window.is_some_and(|(sent, received)| {
        let start = reading.scene.start.since.unwrap_or(sent);
        reading.value.millis + reading.value.resolution > start - TOLERANCE
            && reading.value.millis <= received + TOLERANCE
    })
}

/// Why the clock explains that the times differ, if it does.
pub(crate) fn reason(times: &Samples<'_, Moment>) -> Option<NoiseReason> {
    if times.iter().all(is_now) {
        return Some(NOW);
    }
    (times.vary_on_a_side() && shared_distance(times, Made::InItsRun).is_some()).then_some(EXPIRY)
}

/// `is_linked` says that an earlier place gave these times, so they were not made for this request.
pub(crate) fn leads(times: &Samples<'_, Moment>, is_linked: bool) -> impl Iterator<Item = Lead> {
    let distance = on_either_side(|side| left_its_distance(times, side, is_linked));
    [spelling(times), distance, made_on_request(times)].into_iter().flatten()
}

fn spelling(times: &Samples<'_, Moment>) -> Option<Lead> {
    let mut usual: Vec<_> = times.of(Side::Base).iter().map(|it| &it.value).collect();
    usual.dedup_by_key(|it| (it.spelling.clone(), it.fraction_digits));
    let is_new = |at: usize| !usual.iter().any(|given| given.is_spelled_like(&times[at].value));
    Lead::describing(Side::Base, Fact::Spelling, Contrast::of(times, Side::Head, is_new)?)
}

fn left_its_distance(times: &Samples<'_, Moment>, side: Side, is_linked: bool) -> Option<Lead> {
    let own = times.of(side);
    let ticks = times.vary_within_a_start(side);
    // A time that is only recent may be when its process started, and one side may be slower to start.
    let is_recent = own.iter().all(is_now);
    let is_asked_once = times.starts(side).all(|start| start.len() == 1);
    let for_request = (ticks || (!is_linked && (is_asked_once || !is_recent))).then_some(Made::ForItsRequest);
    let (made, usual) = (for_request.into_iter().chain([Made::InItsRun]))
        .find_map(|made| Some((made, shared_distance(own, made)?)))?;

    let gap = |at: usize| distance(&times[at], made).map_or(0, |distance| distance.gap_to(usual));
    let contrast = Contrast::of(times, side.other(), |at| gap(at) > 0)?;
    let lead = Lead::describing(side, Fact::Distance, contrast)?;
    let slack = if ticks || usual.least > TOLERANCE { SKEW } else { DAY };
    Some(if gap(contrast.witness[side.other()]) > slack { lead } else { lead.faint() })
}

/// A fine time that one side takes while it answers, and the other took earlier, as when it was loaded.
fn made_on_request(times: &Samples<'_, Moment>) -> Option<Lead> {
    let is_early = |at: usize| {
        let (time, window) = (&times[at].value, times[at].scene.window);
        window.is_some_and(|(sent, _)| time.millis < sent - TICK)
    };
    let applies = times.iter().all(|it| it.value.resolution == 1 && is_now(it));
    on_either_side(|side| {
        let contrast = applies.then(|| Contrast::of(times, side.other(), is_early))??;
        Lead::describing(side, Fact::Freshness, contrast).map(Lead::faint)
    })
}

/// The time in words that stay the same from run to run: `now`, `now + 60 min`.
pub(crate) fn describe(reading: &Reading<'_>) -> String {
    let minutes = |it: Distance| ((it.least + it.most) / 2 + 30_000).div_euclid(60_000);
    match distance(reading, Made::ForItsRequest).map(minutes) {
        Some(0) | None => "now".to_owned(),
        Some(minutes) => format!("now {} {} min", if minutes < 0 { '-' } else { '+' }, minutes.abs()),
    }
}
