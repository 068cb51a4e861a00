//! Failures that show by chance. No one route has the samples to settle them, so they are counted over the whole run.

use super::contrast::CHANCE;
use super::{Change, Finding, Outcome, Part, StartCount, Starts};
use crate::observation::snapshot::{Entry, Snapshot};
use crate::sides::{Side, Sides};

/// One process may be in a bad state, whatever its code.
const FEWEST_STARTS: usize = 3;

#[derive(Default, Clone, Copy)]
struct Tally {
    replies: usize,
    failures: usize,
    starts: usize,
    failing_starts: usize,
}

/// Adds a change to each route that failed on head, if head fails more often than chance allows. `outcomes` begin
/// with those of the snapshots' routes.
pub(super) fn weigh<'o>(starts: Sides<Vec<&Snapshot<'_>>>, outcomes: impl Iterator<Item = &'o mut Outcome>) {
    let mut outcomes = Vec::from_iter(outcomes);
    let is_open = |route: &usize| outcomes[*route].findings.iter().all(|it| it.part != Part::Status);
    let routes =
        Vec::from_iter((0..outcomes.len()).filter(is_open).filter(|route| works_on_both(&starts, *route)));
    let tallies = starts.as_ref().map(|starts| tally(starts, &routes));
    if tallies.head.failing_starts < FEWEST_STARTS || chance_of(tallies) > CHANCE {
        return;
    }

    let count = |tally: Tally| StartCount { seen: tally.failing_starts, of: tally.starts };
    for route in routes {
        let answers =
            |side: Side| starts[side].iter().flat_map(move |start| statuses(start.routes.get(route)));
        let Some((worked, failed)) =
            answers(Side::Base).flatten().find(|it| *it < 500).zip(answers(Side::Head).find(is_failure))
        else {
            continue;
        };
        let edit = Sides::new(worked.to_string(), failed.map_or("no reply".to_owned(), |it| it.to_string()));
        let finding = Finding::new(Part::Status, Change::Status, "status (now flaky)", edit);
        let starts = Some(Starts { base: count(tallies.base), head: count(tallies.head) });
        outcomes[route].findings.insert(0, Finding { starts, ..finding });
        outcomes[route].unsettled.retain(|it| it.part != Part::Status);
        outcomes[route].noise.retain(|it| it.part != Part::Status);
        outcomes[route]
            .wants
            .retain(|(place, _)| !place.starts_with("status") && !place.starts_with("error"));
    }
}

/// `None` stands for a request that got no reply.
fn statuses<'e>(entry: Option<&'e Entry<'e>>) -> impl Iterator<Item = Option<u16>> {
    let sent = entry.filter(|entry| !entry.skipped && !entry.unsent);
    sent.into_iter().flat_map(Entry::replies).map(|reply| reply.answer().ok())
}

fn is_failure(status: &Option<u16>) -> bool {
    status.is_none_or(|status| status >= 500)
}

/// A route that always fails on one side is settled by its own samples.
fn works_on_both(starts: &Sides<Vec<&Snapshot<'_>>>, route: usize) -> bool {
    starts.all(|starts| {
        starts.iter().flat_map(|start| statuses(start.routes.get(route))).any(|it| !is_failure(&it))
    })
}

fn tally(starts: &[&Snapshot<'_>], routes: &[usize]) -> Tally {
    let mut tally = Tally { starts: starts.len(), ..Tally::default() };
    for start in starts {
        let all = Vec::from_iter(routes.iter().flat_map(|route| statuses(start.routes.get(*route))));
        // Failures in a row may have one reason, such as a process that went down, so they count once.
        let streaks =
            all.chunk_by(|a, b| is_failure(a) == is_failure(b)).filter(|it| is_failure(&it[0])).count();
        tally.replies += all.len();
        tally.failures += streaks;
        tally.failing_starts += usize::from(streaks > 0);
    }
    tally
}

/// How likely head gets so many of all failures or more, if each reply is as likely to fail as any other.
fn chance_of(Sides { base, head }: Sides<Tally>) -> f64 {
    let (all, share) =
        (base.failures + head.failures, head.replies as f64 / (base.replies + head.replies) as f64);
    let (mut log_term, mut sum) = (all as f64 * share.ln(), 0.0);
    for on_base in 0..=base.failures {
        sum += log_term.exp();
        log_term += ((all - on_base) as f64 / (on_base + 1) as f64 * (1.0 - share) / share).ln();
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Eight starts of twenty routes, of which one request in `one_in` fails.
    fn starts(one_in: u32, rng: &mut fastrand::Rng) -> Vec<Snapshot<'static>> {
        let mut entry =
            || Entry { status: Some(if rng.u32(0..one_in) == 0 { 500 } else { 200 }), ..Entry::default() };
        (0..8)
            .map(|_| Snapshot { routes: (0..20).map(|_| entry()).collect(), ..Snapshot::default() })
            .collect()
    }

    fn alarms(one_in: Sides<u32>) -> usize {
        let mut rng = fastrand::Rng::with_seed(1);
        let is_alarm = |_: &usize| {
            let (starts, mut outcomes) =
                (one_in.map(|it| starts(it, &mut rng)), [(); 20].map(|()| Outcome::default()));
            weigh(starts.as_ref().map(|starts| starts.iter().collect()), outcomes.iter_mut());
            outcomes.iter().any(|outcome| !outcome.findings.is_empty())
        };
        (0..200).filter(is_alarm).count()
    }

    #[test]
    fn failures_spread_over_many_routes_are_a_change_only_if_head_has_more() {
        assert_eq!(alarms(Sides::new(u32::MAX, 4)), 200);
        assert!(alarms(Sides::new(100, 3)) >= 198);
        assert_eq!(alarms(Sides::twice(4)) + alarms(Sides::twice(30)) + alarms(Sides::new(4, u32::MAX)), 0);
    }
}
