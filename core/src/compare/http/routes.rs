//! Pairs the routes of two captures and compares each pair, in the order in which they ran.

use super::capture::Capture;
use super::replies::{Parts, compare_replies, transcript};
use super::status::{self, Answers};
use crate::compare::causes::Compared;
use crate::compare::finding::{Change, Finding, Outcome};
use crate::compare::samples::Samples;
use crate::compare::walk::Context;
use crate::noise::{FirstSeen, Judge, Minted, Pool, Rulebook, Scope, Seen, Subject};
use crate::observation::snapshot::is_read;
use crate::observation::snapshot::{Entry, Reply};
use crate::report::Part;

pub(super) struct Pairing<'p> {
    pub base: &'p Capture<'p>,
    pub head: &'p Capture<'p>,
    /// Further captures of base.
    pub noise: &'p [Capture<'p>],
}

pub(super) struct Route<'p> {
    pub key: &'p str,
    /// In base and in head: its index and its entry.
    pub sides: [Option<(usize, &'p Entry<'p>)>; 2],
}

impl<'p> Route<'p> {
    pub(super) fn entries(&self) -> Option<[&'p Entry<'p>; 2]> {
        Some([self.sides[0]?.1, self.sides[1]?.1])
    }

    pub(super) fn records(&self) -> Option<[Reply<'p>; 2]> {
        let [base, head] = self.entries()?;
        Some([base.replies().next()?, head.replies().next()?])
    }

    pub(super) fn is_skipped(&self) -> bool {
        self.sides.iter().flatten().any(|(_, entry)| entry.skipped)
    }

    pub(super) fn transcripts(&self) -> Option<[String; 2]> {
        let records = self.records()?;
        let with_headers = records.iter().all(|reply| reply.has_headers());
        Some([transcript(records[0], with_headers)?, transcript(records[1], with_headers)?])
    }
}

impl<'p> Pairing<'p> {
    pub(super) fn compare(&self, rulebook: &Rulebook, strict: bool) -> (Vec<Route<'p>>, Vec<Compared>) {
        let side = |capture: &'p Capture<'p>, key: &str| {
            capture.index_of(key).map(|at| (at, &capture.snapshot.routes[at]))
        };
        let added = self.head.keys.iter().filter(|key| self.base.index_of(key).is_none());
        let route = |key: &'p String| Route { key, sides: [side(self.base, key), side(self.head, key)] };
        let routes: Vec<_> = self.base.keys.iter().chain(added).map(route).collect();

        let minted = Minted::default();
        let histories = [self.base, self.head].map(|capture| FirstSeen::new(&capture.snapshot.routes));
        let olds = [self.base.is_old(), self.head.is_old()];
        let compare = |route: &Route<'p>| {
            let outcome = match route.sides {
                _ if route.is_skipped() && route.sides[1].is_some() => Outcome::default(),
                [Some((before, entry)), Some((after, _))] => {
                    let judge = Judge {
                        minted: &minted,
                        history: Some([(&histories[0], before), (&histories[1], after)]),
                        is_write: !is_read(&entry.method),
                        lenient: olds != [true; 2] || !self.noise.is_empty(),
                    };
                    let rules = rulebook.scope(Subject::Route(route.key));
                    let samples = Samples {
                        base: self.base_replies(route.key),
                        head: self.head.replies(after).collect(),
                    };
                    compare_route(
                        Context { judge, rules: &rules, strict, rounded: olds[0] != olds[1] },
                        route,
                        samples,
                    )
                }
                _ if route.is_skipped() => Outcome::default(),
                [None, _] => Finding::new(Part::Route, Change::RouteAdded, "", Default::default()).into(),
                [_, None] => Finding::new(Part::Route, Change::RouteRemoved, "", Default::default()).into(),
            };
            Compared { name: route.key.to_owned(), outcome }
        };
        let mut compared: Vec<_> = routes.iter().map(compare).collect();

        let pool = if strict { Pool::default() } else { self.pool(&compared) };
        for Compared { name, outcome } in &mut compared {
            outcome.apply(&pool, name);
            // A header that the new status brings, such as WWW-Authenticate, is news of its own.
            outcome.fold_under_status(|finding| {
                finding.part != Part::Header || finding.change == Change::Removed
            });
        }
        (routes, compared)
    }

    /// The record first. A further capture that failed to reach a route says nothing about it.
    fn base_replies(&self, key: &str) -> Vec<Seen<'p, Reply<'p>>> {
        let replies = |capture: &'p Capture<'p>| {
            let asked = capture.index_of(key).filter(|&at| !capture.snapshot.routes[at].skipped);
            asked.into_iter().flat_map(|at| capture.replies(at))
        };
        replies(self.base)
            .chain(self.noise.iter().flat_map(replies).filter(|reply| reply.value.answer().is_ok()))
            .collect()
    }

    /// Learns what varied on base, in no more routes and parts than could explain a finding.
    fn pool(&self, compared: &[Compared]) -> Pool {
        let mut everywhere = Parts::default();
        for finding in
            compared.iter().flat_map(|item| &item.outcome.findings).filter(|finding| finding.only_slips)
        {
            if finding.slips.iter().any(|slip| !slip.held_still || slip.is_timing()) {
                everywhere.add(finding.part);
            }
        }
        let (mut pool, minted, rules) = (Pool::default(), Minted::default(), Scope::default());
        let judge = Judge { minted: &minted, history: None, is_write: false, lenient: true };
        let context = Context { judge, rules: &rules, strict: false, rounded: false };
        for item in compared {
            let mut parts = everywhere;
            item.outcome
                .findings
                .iter()
                .filter(|finding| finding.only_slips)
                .for_each(|finding| parts.add(finding.part));
            if parts == Parts::default() {
                continue;
            }
            let replies = self.base_replies(&item.name);
            let Some((record, others)) = replies.split_first() else { continue };
            let others: Vec<_> =
                others.iter().filter(|other| other.value.answer() == record.value.answer()).collect();
            for run in others.chunk_by(|a, b| a.scene.shares_run_with(&b.scene)) {
                let against_record = |other: &&Seen<'p, Reply<'p>>| {
                    compare_replies(context, &Samples { base: vec![*record], head: vec![**other] }, parts)
                };
                let slips: Vec<_> = run.iter().map(against_record).flat_map(Outcome::into_slips).collect();
                pool.learn(
                    &item.name,
                    &slips,
                    if run[0].scene.shares_run_with(&record.scene) { run.len() } else { 0 },
                );
            }
        }
        pool
    }
}

fn compare_route(context: Context<'_>, route: &Route<'_>, samples: Samples<'_, Reply<'_>>) -> Outcome {
    let entries = route.entries().into_iter().flatten();
    if let Some(unsent) = entries.clone().find(|entry| entry.unsent) {
        return Outcome::unchecked(unsent.error.as_deref().unwrap_or("it was not sent"));
    }
    let Answers { mut outcome, comparable } = status::compare(samples, context.strict);
    let Some(samples) = comparable else { return outcome };
    let expected = entries.last().map_or(&[][..], |head| &head.expect);
    if let [Ok(before), Ok(after)] = samples.records().map(|reply| reply.answer())
        && before == after
        && !expected.is_empty()
        && !expected.contains(&after)
    {
        let expected: Vec<_> = expected.iter().map(u16::to_string).collect();
        return Outcome::unchecked(format!(
            "expected {}, but both sides answered {after}",
            expected.join(" or ")
        ));
    }
    outcome.extend(compare_replies(context, &samples, Parts::ALL));
    outcome
}
