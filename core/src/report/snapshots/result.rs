//! Builds the keys of `compare --json` that behavior-diff's readers know.

use rustc_hash::FxHashSet;

use crate::document::{Document, Json};
use crate::evidence::{Change, Finding, Judged, Outcome, RoutePair};
use crate::observation::snapshot::{Body, Reply};
use crate::report::behavior_diff::{
    BodyDiff, ChangedRoute, CompareResult, Diff, JsonChanges, Named, RouteLists, UnreachableRoute, Values,
};
use crate::report::{Findings, Item, Part, Reading, Verdict};
use crate::sides::{Side, Sides};

impl CompareResult {
    pub(super) fn new(routes: &[RoutePair<'_>], judged: &[Judged], items: &[Item], all: bool) -> Self {
        let mut lists = RouteLists::default();
        for ((route, Judged { outcome, .. }), item) in routes.iter().zip(judged).zip(items) {
            let key = item.name.clone();
            match (item.verdict, route.records()) {
                (Verdict::Skipped, _) => lists.skipped.push(key),
                (Verdict::NotChecked, records) => {
                    let error =
                        records.and_then(|records| records.head.answer().err()).or(item.reason.as_deref());
                    lists
                        .unreachable
                        .push(UnreachableRoute { route: key, error: error.unwrap_or_default().to_owned() })
                }
                (Verdict::Changed | Verdict::Compatible, Some(records)) => {
                    lists.changed.push(ChangedRoute { route: key, diffs: diffs(outcome, records, all) })
                }
                (Verdict::Changed | Verdict::Compatible, None) if route.sides.base.is_some() => {
                    lists.only_in_before.push(key)
                }
                (Verdict::Changed | Verdict::Compatible, None) => lists.only_in_after.push(key),
                (_, Some(_)) => lists.identical.push(key),
                (_, None) => {}
            }
        }
        Self {
            identical: lists.identical.len(),
            changed: lists.changed.len() + lists.only_in_before.len() + lists.only_in_after.len(),
            unreachable: lists.unreachable.len(),
            errored: lists
                .changed
                .iter()
                .filter(|route| matches!(route.diffs[..], [Diff::Error(_), ..]))
                .count(),
            result: lists,
        }
    }

    /// behavior-diff's line, in which an accepted route is neither identical nor changed. `routes` words a count.
    pub(in crate::report) fn headline(&self, report: &Findings, routes: fn(usize) -> String) -> String {
        let Self { changed, errored, unreachable, .. } = self;
        let listed = FxHashSet::from_iter(&self.result.identical);
        let is_identical =
            |(item, reading): &(&Item, Reading)| *reading != Reading::Accepted && listed.contains(&item.name);
        let identical = routes(report.readings().filter(is_identical).count());
        let passing = [(Reading::Accepted, "accepted"), (Reading::Noted, "changed within the policy")];
        let passing = passing.map(|(reading, words)| (report.count(reading), words));
        let passing =
            passing.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("; {count} {words}"));
        format!(
            "{identical} identical, {changed} changed, {errored} errored, {unreachable} unreachable (both)"
        ) + &String::from_iter(passing)
            + &report.caveats()
    }
}

fn diffs(outcome: &Outcome, records: Sides<Reply<'_>>, all: bool) -> Vec<Diff> {
    let findings: Vec<_> =
        outcome.open_findings().flat_map(|finding| std::iter::once(finding).chain(&finding.folded)).collect();
    let values = |values: Sides<Option<Json>>| Values { before: values.base, after: values.head };
    let (mut known, mut added) = (Vec::new(), Vec::new());
    for finding in &findings {
        let sides = || finding.values().map(Option::<&Json>::cloned);
        let named = || {
            let Sides { base: before, head: after } = sides();
            Named {
                name: if finding.place.path.is_empty() { &finding.subject } else { &finding.place.path }
                    .clone(),
                before,
                after,
            }
        };
        match (finding.change, finding.part) {
            (Change::Error, _) => known.push(Diff::Error(values(
                sides().map(|side| side.filter(|it| it.as_str().starts_with('"'))),
            ))),
            (Change::Status, _) => known.push(Diff::Status(values(sides()))),
            (Change::ContentType, _) => known
                .push(Diff::ContentType(values(records.map(|reply| Some(Json::of(reply.content_type())))))),
            (_, Part::Body) => {}
            (_, Part::Contract) => added.push(Diff::Contract(named())),
            (_, Part::Redirect) => added.push(Diff::Redirect(named())),
            (_, Part::Header) => added.push(Diff::Header(named())),
            (_, Part::Call) => added.push(Diff::Call(named())),
            (_, Part::Database) => added.push(Diff::Database(named())),
            _ => added.push(Diff::Page(named())),
        }
    }
    let in_body: Vec<_> = findings.into_iter().filter(|finding| finding.part == Part::Body).collect();
    if !in_body.is_empty() {
        let is_whole = outcome.noise.iter().all(|noise| noise.part != Part::Body)
            && outcome.unsettled.iter().all(|unsettled| unsettled.part != Part::Body)
            && outcome.findings.iter().all(|it| {
                it.part != Part::Body
                    || (it.is_open() && !matches!(it.change, Change::Unstable | Change::Constant))
            });
        known.push(Diff::Body(body_diff(&in_body, records, is_whole, all)));
    }
    known.into_iter().chain(added).collect()
}

/// `is_whole` says that every difference between the two bodies is among `findings`.
fn body_diff(findings: &[&Finding], records: Sides<Reply<'_>>, is_whole: bool, all: bool) -> BodyDiff {
    let is_json = records.map(|reply| matches!(reply.body(), Body::Json(_)));
    let stored = records.map(|reply| Document::from_json(reply.stored_body()).ok());
    if !records.iter().all(|reply| reply.claims_json()) && !is_json.all(|is_json| *is_json) {
        let hash = |side: Side| match &stored[side] {
            Some(body) if !is_json[side] => Some(body.root().to_json()),
            _ => Some(Json::of(&serde_json::json!({"textHash": null}))),
        };
        return BodyDiff::Text(Values { before: hash(Side::Base), after: hash(Side::Head) });
    }
    BodyDiff::Json(match &stored {
        Sides { base: Some(before), head: Some(after) }
            if is_whole && !before.root().equals(after.root()) =>
        {
            JsonChanges::between(Sides::new(before.root(), after.root()), all)
        }
        _ => JsonChanges::of(findings.iter().copied(), all),
    })
}
