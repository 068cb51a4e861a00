//! Whether a time is the clock's: the moment of its request, or a fixed distance from it.

use super::scene::Seen;
use crate::document::{Class, DAY, Moment, Token};

/// Servers round to seconds and cache the time for one more.
const TOLERANCE: i64 = 2000;
const HOUR: i64 = 3_600_000;
/// Further from the clock than this, only a round distance is taken for an expiry.
const NEAR: i64 = 400 * DAY;

pub(super) type Reading<'r> = Seen<'r, Moment>;

pub(super) fn read<'r>(token: &Seen<'r, Token<'_>>) -> Option<Reading<'r>> {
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

/// The least and the most by which the time can lie ahead of the clock.
fn offset(reading: &Reading<'_>) -> Option<(i64, i64)> {
    let ((sent, received), Moment { millis, resolution, .. }) = (reading.scene.window?, &reading.value);
    // A date or a minute turns over with the clock, so it is compared in whole steps.
    let floor = |time: i64| time - time.rem_euclid(*resolution);
    Some(match *resolution > 1000 {
        true => (millis - floor(received + TOLERANCE), millis - floor(sent - TOLERANCE)),
        false => (millis - received - TOLERANCE / 2, millis - sent + TOLERANCE / 2),
    })
}

pub(super) fn is_near(reading: &Reading<'_>) -> bool {
    offset(reading).is_some_and(|(least, _)| least.abs() < NEAR)
}

/// Whether the time lies between the start of its run and its own reply.
pub(super) fn is_now(reading: &Reading<'_>) -> bool {
    reading.scene.window.is_some_and(|(sent, received)| {
        let start = reading.scene.run.started_at.unwrap_or(sent);
        reading.value.millis + reading.value.resolution > start - TOLERANCE
            && reading.value.millis <= received + TOLERANCE
    })
}

/// Whether both times keep one distance from their clocks, of a size that an expiry or a zone has.
pub(super) fn keep_distance(before: &Reading<'_>, after: &Reading<'_>) -> bool {
    let (Some(a), Some(b)) = (offset(before), offset(after)) else { return false };
    let (least, most) = (a.0.max(b.0), a.1.min(b.1));
    let quarter = HOUR / 4;
    let round =
        (most + TOLERANCE).div_euclid(quarter) * quarter >= least - TOLERANCE && least.abs() < 30 * 366 * DAY;
    let plausible = match (before.value.dated, before.value.resolution >= DAY) {
        (false, _) => round,
        (true, true) => least.abs() < NEAR,
        (true, false) => round || (-HOUR..NEAR).contains(&least),
    };
    least <= most && plausible
}

/// Whether the clock moved on between two readings of base while the time stayed.
pub(super) fn stood_still(record: &Reading<'_>, other: &Reading<'_>) -> bool {
    let (Some(a), Some(b)) = (record.scene.window, other.scene.window) else { return false };
    let apart = (a.0 - b.1).max(b.0 - a.1);
    record.value == other.value && apart > record.value.resolution + TOLERANCE
}

/// Whether base's times kept one distance from the clock, and head's is far from that distance.
pub(super) fn left_the_clock(record: &Reading<'_>, others: &[Reading<'_>], head: &Reading<'_>) -> bool {
    let (Some(usual), Some(new)) = (offset(record), offset(head)) else { return false };
    let ticks =
        others.iter().any(|other| other.scene.shares_run_with(&record.scene) && other.value != record.value);
    // A time that is only recent may be when its process started, which can be hours ago on head.
    let slack = if ticks || usual.0 > TOLERANCE { 60_000 } else { DAY };
    others.iter().all(|other| keep_distance(record, other)) && (new.0 - usual.1).max(usual.0 - new.1) > slack
}

/// The time in words that stay the same from run to run: `now`, `now + 60 min`.
pub(super) fn describe(reading: &Reading<'_>) -> String {
    match offset(reading).map(|(least, most)| ((least + most) / 2 + 30_000).div_euclid(60_000)) {
        Some(0) | None => "now".to_owned(),
        Some(minutes) => format!("now {} {} min", if minutes < 0 { '-' } else { '+' }, minutes.abs()),
    }
}
