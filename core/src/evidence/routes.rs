//! Pairs the routes of all captures and weighs each, in the order in which they ran.

use rustc_hash::FxHashMap;

use super::classifier::{Classifier, Memory, Mode};
use super::guess::minted::FirstSeen;
use super::guess::same_field;
use super::rulebook::Rulebook;
use super::{Change, Finding, Judged, Judgement, Outcome, Part, Want, failure_rates};
use crate::contract::conformance::Conformance;
use crate::document::Json;
use crate::limits::KEPT_TREES_BYTES;
use crate::observation::sample::{Samples, Scene, Seen, Start};
use crate::observation::snapshot::{Body, Entry, Reply, START_UP, Snapshot};
use crate::rules::aliases;
use crate::rules::{Rule, Subject};
use crate::sides::{Side, Sides};
use crate::words::shortened;

const LONGEST_BODY_SHOWN: usize = 1000;

/// One start of a service: its routes by key.
pub(crate) struct Capture<'c> {
    pub snapshot: &'c Snapshot<'c>,
    pub keys: Vec<String>,
    indexes: FxHashMap<String, usize>,
    start: Start<'c>,
    /// It was taken by hand as evidence, so a route that it failed to reach says nothing.
    is_extra: bool,
}

impl<'c> Capture<'c> {
    fn new(snapshot: &'c Snapshot<'c>, side: Side, number: usize, is_extra: bool) -> Self {
        let mut keys = snapshot.keys();
        keys.extend(snapshot.start_up.as_ref().map(|_| START_UP.to_owned()));
        let first_request =
            snapshot.routes.iter().filter_map(|it| Some(it.replies().next()?.window()?.0)).min();
        let since = snapshot.prepared_at.filter(|time| time.unsigned_abs() < 1 << 53).or(first_request);
        let start = Start {
            number,
            setup: snapshot.fresh_setups.unwrap_or(0),
            since,
            tokens: Some(&snapshot.tokens),
            watched: snapshot.start_up.as_ref().map(|_| snapshot),
            ..Start::bare(side)
        };
        let start = start.located(&snapshot.base_url, &snapshot.folders, &snapshot.proxy_ports);
        Self { snapshot, indexes: keys.iter().cloned().zip(0..).collect(), keys, start, is_extra }
    }

    fn entry(&self, key: &str) -> Option<(usize, &'c Entry<'c>)> {
        let at = *self.indexes.get(key)?;
        Some((at, self.snapshot.routes.get(at).or(self.snapshot.start_up.as_deref())?))
    }

    /// Whether behavior-diff wrote it.
    pub(crate) fn is_old(&self) -> bool {
        self.snapshot.format_version.is_none()
    }
}

pub(crate) struct RoutePair<'c> {
    pub key: &'c str,
    /// In each side's first start: its index and its entry.
    pub sides: Sides<Option<(usize, &'c Entry<'c>)>>,
}

impl<'c> RoutePair<'c> {
    pub(crate) fn entries(&self) -> Option<Sides<&'c Entry<'c>>> {
        self.sides.both().map(|sides| sides.map(|(_, entry)| entry))
    }

    pub(crate) fn records(&self) -> Option<Sides<Reply<'c>>> {
        self.entries()?.map(|entry| entry.replies().next()).both()
    }

    /// With its GraphQL operation, which many routes with one path differ in.
    pub(crate) fn label(&self) -> Option<String> {
        let (_, entry) = self.sides.head.or(self.sides.base).filter(|(_, entry)| entry.name.is_none())?;
        Some(format!("{} ({})", self.key, entry.graphql()?))
    }

    fn on_one_side(&self, change: Change) -> Finding {
        let shown = |reply: Reply<'_>| {
            let answer = reply.answer().map_or_else(str::to_owned, |status| status.to_string());
            let body = if let Body::Json(text) | Body::Text(text) = reply.body() { text } else { "" };
            Json::of(format!("{answer} {}", shortened(body, LONGEST_BODY_SHOWN)).trim_end())
        };
        let replies = self.sides.map(|side| side?.1.replies().next().map(shown));
        Finding::new(Part::Route, change, "", Sides::default()).showing(replies)
    }

    pub(crate) fn is_skipped(&self) -> bool {
        self.sides.iter().flatten().any(|(_, entry)| entry.skipped)
    }
}

/// All starts of both sides.
pub(crate) struct Captures<'c> {
    starts: Sides<Vec<Capture<'c>>>,
    /// They are of exploring, where many routes bear the name of their operation.
    are_steps: bool,
}

impl<'c> Captures<'c> {
    /// `extra` are further captures of base.
    pub(crate) fn new(snapshots: Sides<&'c Snapshot<'c>>, extra: &'c [Snapshot<'c>]) -> Self {
        let starts = Sides::BOTH.map(|side| {
            let own = snapshots[side].starts().map(|start| (start, false));
            let extra = extra.iter().filter(|_| side == Side::Base).flat_map(Snapshot::starts);
            let all = own.chain(extra.map(|start| (start, true))).enumerate();
            all.map(|(number, (start, is_extra))| Capture::new(start, side, number, is_extra)).collect()
        });
        Self { starts, are_steps: false }
    }

    /// Starts that were all sent the same steps. Each side has one at least.
    pub(crate) fn of_steps(starts: Sides<Vec<&'c Snapshot<'c>>>) -> Self {
        let starts = Sides::BOTH.map(|side| {
            starts[side]
                .iter()
                .enumerate()
                .map(|(number, start)| Capture::new(start, side, number, false))
                .collect()
        });
        Self { starts, are_steps: true }
    }

    pub(crate) fn firsts(&self) -> Sides<&Capture<'c>> {
        self.starts.as_ref().map(|captures| &captures[0])
    }

    /// Its name in the config, if samediff started it.
    pub(crate) fn service(&self) -> Option<&'c str> {
        self.starts.head[0].snapshot.service.as_deref()
    }

    /// Base's, then those that only head has.
    pub(crate) fn routes(&self) -> Vec<RoutePair<'_>> {
        let firsts = self.firsts();
        let added = firsts.head.keys.iter().filter(|key| firsts.base.entry(key).is_none());
        let keys = firsts.base.keys.iter().chain(added);
        // The start-up is compared with the typed routes, and only if both sides were watched.
        let has_start_up = !self.are_steps && firsts.all(|first| first.start.watched.is_some());
        let keys = keys.filter(|key| has_start_up || *key != START_UP);
        keys.map(|key| RoutePair { key, sides: firsts.map(|capture| capture.entry(key)) }).collect()
    }

    fn mode(&self) -> Mode {
        let could_restart = |capture: &Capture<'_>| capture.snapshot.most_starts.is_some_and(|most| most > 1);
        if self.are_steps
            || self.starts.any(|captures| captures.len() > 1)
            || self.firsts().all(|first| could_restart(first))
        {
            Mode::Sampling
        } else if self.firsts().all(|first| first.is_old()) {
            Mode::Bare
        } else {
            Mode::Guessing
        }
    }

    /// One item for each of [`Self::routes`].
    pub(crate) fn weigh(
        &self,
        rules: &[Rule],
        strict: bool,
        conformance: Option<&Conformance<'_>>,
    ) -> Judgement {
        self.weigh_with(Memory::default(), rules, strict, conformance)
    }

    /// The same, and the outcomes with findings keep what it takes to show them side by side.
    pub(crate) fn weigh_to_show(
        &self,
        rules: &[Rule],
        strict: bool,
        conformance: Option<&Conformance<'_>>,
    ) -> Judgement {
        self.weigh_with(Memory::with_room_for_trees(KEPT_TREES_BYTES), rules, strict, conformance)
    }

    fn weigh_with(
        &self,
        mut memory: Memory,
        rules: &[Rule],
        strict: bool,
        conformance: Option<&Conformance<'_>>,
    ) -> Judgement {
        let rulebook = Rulebook::new(rules);
        let histories = self.firsts().map(|capture| FirstSeen::new(&capture.snapshot.routes));
        let (mode, is_rounded) = (self.mode(), !self.firsts().map(Capture::is_old).agree());

        let mut weigh = |route: &RoutePair<'_>| match route.sides {
            Sides { head: Some(_), .. } if route.is_skipped() => Outcome::default(),
            Sides { base: Some(base), head: Some(head) } => {
                let name = base.1.name.as_deref().filter(|_| self.are_steps).unwrap_or(route.key);
                let room = memory.room_for_trees;
                let mut classifier = Classifier {
                    is_write: !base.1.is_read(),
                    is_rounded,
                    history: Some(Sides::new((&histories.base, base.0), (&histories.head, head.0))),
                    ..Classifier::new(mode, Subject::Route(name), &rulebook, &mut memory)
                };
                if !rulebook.entries().is_empty() {
                    let aliases = aliases(name, route.label(), self.service().as_slice());
                    aliases.iter().for_each(|alias| classifier.rules.widen(&rulebook, Subject::Route(alias)));
                }
                let mut outcome =
                    self.route(classifier, route.key, Sides::new(base.1, head.1), strict, conformance);
                if outcome.findings.is_empty() {
                    outcome.lacks_a_tree |= !std::mem::take(&mut outcome.trees).is_empty();
                    memory.room_for_trees = room;
                }
                outcome
            }
            _ if route.is_skipped() => Outcome::default(),
            Sides { base: None, .. } => route.on_one_side(Change::RouteAdded).into(),
            _ => route.on_one_side(Change::RouteRemoved).into(),
        };
        let judged = |route: &RoutePair<'_>| Judged { name: route.key.to_owned(), outcome: weigh(route) };
        let mut items: Vec<_> = self.routes().iter().map(judged).collect();

        // Only starts of one run are sure to have their routes in one order.
        if mode == Mode::Sampling && self.firsts().map(|first| &first.keys).agree() {
            let starts = self
                .starts
                .as_ref()
                .map(|all| all.iter().filter(|it| !it.is_extra).map(|it| it.snapshot).collect());
            failure_rates::weigh(starts, items.iter_mut().map(|item| &mut item.outcome));
        }
        same_field::lend(items.iter_mut().map(|item| &mut item.outcome));
        // A header that the new status brings, such as WWW-Authenticate, is news of its own, and so is a violation.
        let follows = |finding: &Finding| match finding.part {
            Part::Header => finding.change == Change::Removed,
            part => part != Part::Contract,
        };
        items.iter_mut().for_each(|item| item.outcome.fold_under_status(follows));
        memory.conclude(items, &rulebook)
    }

    fn route(
        &self,
        mut classifier: Classifier<'_>,
        key: &str,
        entries: Sides<&Entry<'_>>,
        strict: bool,
        conformance: Option<&Conformance<'_>>,
    ) -> Outcome {
        let scenes: Vec<_> = self.starts.iter().flatten().flat_map(|capture| replies(capture, key)).collect();
        let Some(replies) = Samples::new(scenes.iter().map(|(scene, value)| Seen { value: *value, scene }))
        else {
            return unsent(entries, scenes.is_empty());
        };
        classifier.asked = Sides::BOTH.map(|side| replies.starts(side).count());
        if key == START_UP {
            return classifier.effects(&replies);
        }

        let mut outcome = match strict {
            true => classifier.strict_replies(&replies, &entries.head.expect),
            false => classifier.replies(&replies, &entries.head.expect),
        };
        if let Some(conformance) = conformance {
            let operations = conformance.operations(self.firsts().map(|capture| capture.snapshot), entries);
            classifier.contracts(conformance, operations, &replies, &mut outcome);
        }
        outcome
    }
}

fn replies<'c>(
    capture: &'c Capture<'c>,
    key: &str,
) -> impl Iterator<Item = (Scene<'c>, Reply<'c>)> + use<'c> {
    let entry = capture.entry(key).map(|(_, entry)| entry).filter(|entry| !entry.skipped && !entry.unsent);
    let replies = entry.into_iter().flat_map(Entry::replies);
    let counted = replies.filter(|reply| !capture.is_extra || reply.answer().is_ok()).enumerate();
    counted.map(|(turn, reply)| (Scene { start: &capture.start, turn, window: reply.window() }, reply))
}

/// If only one side could not send it, an earlier step may have failed there by chance.
fn unsent(entries: Sides<&Entry<'_>>, on_both_sides: bool) -> Outcome {
    let reason = entries.iter().find(|entry| entry.unsent).and_then(|entry| entry.error.as_deref());
    let mut outcome = Outcome::unchecked(reason.unwrap_or("it was not sent"));
    outcome.wants.extend((!on_both_sides).then(|| ("whether it can be sent".to_owned(), Want::default())));
    outcome
}
