//! Two times that held still, and may yet be expiries or another zone's clock.

use crate::document::{DAY, Moment};
use crate::evidence::facts::clock::{Made, NEAR, Reading, TOLERANCE, distance};
use crate::evidence::{Evidence, NoiseReason};
use crate::observation::sample::Samples;
use crate::sides::{Side, Sides};

const HOUR: i64 = 3_600_000;
const FURTHEST: i64 = 30 * 366 * DAY;
const EXPIRY: NoiseReason =
    NoiseReason::assumed(Evidence::Clock, "assumed: it keeps the same distance from the time of the request");

pub(crate) fn guess(times: &Samples<'_, Moment>) -> Option<NoiseReason> {
    let records = times.records();
    let is_stored = times.of(Side::Base).iter().any(|other| stood_still(records.base, other));
    let is_alike = records.base.value.is_spelled_like(&records.head.value);
    (is_alike && !is_stored && keep_distance(records)).then_some(EXPIRY)
}

/// Whether both times keep one distance from their clocks, of a size that an expiry or a zone has.
pub(crate) fn keep_distance(times: Sides<&Reading<'_>>) -> bool {
    let distances = times.map(|time| distance(time, Made::ForItsRequest)).both();
    let Some(shared) = distances.and_then(|it| it.base.shared_with(it.head)) else { return false };
    let quarter = HOUR / 4;
    // Zones lie less than a day behind. Further back, any stored time is a round distance away four times an hour.
    let is_round = (shared.most + TOLERANCE).div_euclid(quarter) * quarter >= shared.least - TOLERANCE
        && (-DAY..FURTHEST).contains(&shared.least);
    match (times.base.value.dated, times.base.value.resolution >= DAY) {
        (false, _) => is_round,
        (true, true) => shared.least.abs() < NEAR,
        (true, false) => is_round || (-HOUR..NEAR).contains(&shared.least),
    }
}

/// Whether the clock moved on between two readings while the time stayed.
fn stood_still(record: &Reading<'_>, other: &Reading<'_>) -> bool {
    let (Some(a), Some(b)) = (record.scene.window, other.scene.window) else { return false };
    let apart = (a.0 - b.1).max(b.0 - a.1);
    record.value == other.value && apart > record.value.resolution + TOLERANCE
}
