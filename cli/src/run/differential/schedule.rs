//! Shares a time limit between the services' walks, and leaves room to confirm what they find.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use samediff_core::report::Note;
use samediff_core::report::differential::warning;

use crate::parallel::lock;
use crate::process::stop;
use crate::timing;

/// Eight starts of each side confirm a suspect. Half as much again is for their requests and restores.
const STARTS_TO_CONFIRM: u32 = 12;

pub struct Schedule {
    /// How many services are to be explored, one after the other.
    services: usize,
    walks: Mutex<BTreeMap<String, Walk>>,
}

struct Walk {
    ends_at: Instant,
    is_cut_short: bool,
}

impl Schedule {
    pub fn new(services: usize) -> Self {
        Self { services, walks: Mutex::default() }
    }

    /// The first call for a service settles its share.
    pub fn has_time_left(&self, service: &str, takes_turns: bool) -> bool {
        let Some(left) = stop::time_left() else { return true };
        let mut walks = lock(&self.walks);
        let waiting = self.services.saturating_sub(walks.len());
        let walk = walks.entry(service.to_owned()).or_insert_with(|| {
            let round = timing::mean_start() * (self.services as u32) * if takes_turns { 2 } else { 1 };
            Walk { ends_at: Instant::now() + share(left, round, waiting), is_cut_short: false }
        });
        walk.is_cut_short |= Instant::now() >= walk.ends_at;
        !walk.is_cut_short
    }

    /// One for each walk that was cut short.
    pub fn notes(&self) -> Vec<Note> {
        let walks = lock(&self.walks);
        let cut = walks.iter().filter(|(_, walk)| walk.is_cut_short);
        cut.map(|(name, _)| warning(format!("service {name}: the time limit cut exploring short."))).collect()
    }
}

/// The time for one of the `waiting` walks. `round` is what one start of all sides takes.
fn share(left: Duration, round: Duration, waiting: usize) -> Duration {
    // Shrinking takes time however fast the starts are, and a walk with no time finds nothing to confirm.
    let reserve = (round * STARTS_TO_CONFIRM).clamp(left / 5, left * 2 / 3);
    (left - reserve) / waiting.max(1) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_leaves_room_for_confirming_and_for_the_other_walks() {
        let seconds =
            |round, waiting| share(Duration::from_secs(90), Duration::from_secs(round), waiting).as_secs();
        assert_eq!([seconds(0, 1), seconds(3, 1), seconds(3, 2), seconds(60, 1)], [72, 54, 27, 30]);
    }
}
