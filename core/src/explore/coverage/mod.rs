//! What the marked copies ran: whether a request ran something new, and how close it came to the change.
//!
//! The `map` says how each mark lies to the change, and `reach` sums a run up for the report.

mod map;
mod reach;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

#[cfg(test)]
pub(crate) use reach::{NearMiss, Stop};
pub(crate) use reach::{RanLine, Reach};

use super::executor::StartTrace;
use super::feedback::{Novelty, hash};
use super::tuning::{LINES_WITHIN_A_CHANGE, MOST_COMPARED, MOST_USES_FOLLOWED, closeness};
use crate::document::Json;
use crate::observation::nearness::Nearness;
use crate::observation::patch::Patch;
use crate::observation::source::{Function, Source};
use crate::observation::trace::{Comparison, Mark, MarkId, MarkKind, Operator, Trace};
use crate::plan::step::OperationId;
use crate::plan::value::StepId;
use crate::sides::{Side, Sides};
use map::Map;

pub(crate) struct Coverage<'s> {
    sides: Sides<OfSide<'s>>,
    /// The statements that both sides have, by their identity.
    shared: FxHashSet<u64>,
    seen: FxHashSet<u64>,
    /// The goals that each step ran.
    goals_of: BTreeMap<StepId, Vec<(Side, MarkId)>>,
    /// The marks that a step was the first to run, until it is judged.
    unjudged: BTreeMap<StepId, Vec<(Side, MarkId)>>,
    /// The closest that a request has come.
    best: f64,
    /// It counts the times that what is close has changed.
    pub revision: usize,
}

struct OfSide<'s> {
    map: Map<'s>,
    /// The first step that ran each mark.
    first_steps: BTreeMap<MarkId, StepId>,
    /// What ran outside of any step: in a start, a login or a route of the config, or after a reply.
    prepared: BTreeSet<MarkId>,
    of_routes: Vec<Trace>,
    /// They run around the time of a reply, so a trace may have them or not.
    late: BTreeSet<MarkId>,
    /// The statements that requests should run: the changed ones, and those that use what a start computes in them.
    goals: BTreeSet<MarkId>,
    /// For each goal of the second sort, those changed statements.
    computed_for: BTreeMap<MarkId, Vec<MarkId>>,
    /// From 0 to 1, for each mark near the change.
    closeness: BTreeMap<MarkId, f64>,
}

/// What one step ran, on both sides.
#[derive(Clone, Default)]
pub(super) struct Run {
    /// Those near the change.
    marks: Vec<(Side, MarkId)>,
    /// Equal for steps that went the same way through the changed functions.
    pub path: u64,
    /// The sides went different ways through statements that both have.
    pub diverges: bool,
    pub ran_a_goal: bool,
    /// The closest first.
    pub compared: Vec<Compared>,
}

#[derive(Clone)]
pub(super) struct Compared {
    pub place: (Side, MarkId),
    pub operator: Operator,
    pub operands: [Json; 2],
    pub closeness: f64,
    /// The source of the comparison.
    pub text: Arc<str>,
}

/// What a step added to all that has run.
#[derive(Default)]
pub(super) struct Gain<'s> {
    pub novelty: Novelty,
    /// It is new in the changed functions, or on the way to a changed line that has not run.
    pub is_near: bool,
    pub has_new_goal: bool,
    /// Those of which a block ran for the first time.
    pub functions: Vec<&'s Function>,
}

impl<'s> Coverage<'s> {
    pub fn new(
        sources: Sides<&'s Source>,
        marks: Sides<Arc<[Mark]>>,
        nearness: &Sides<Nearness>,
        patch: &Patch,
    ) -> Self {
        let sides = Sides::BOTH.zip(marks).map(|(side, marks)| {
            let map = Map::new(sources[side], marks, side, &nearness[side], patch);
            let (first_steps, prepared, of_routes, late, computed_for, closeness) = Default::default();
            let mut own = OfSide {
                goals: map.touched.clone(),
                map,
                first_steps,
                prepared,
                of_routes,
                late,
                computed_for,
                closeness,
            };
            own.rate();
            own
        });
        let identities = sides
            .as_ref()
            .map(|own| FxHashSet::from_iter(own.map.near.values().filter_map(|it| it.identity)));
        let shared = identities.base.intersection(&identities.head).copied().collect();
        let (seen, goals_of, unjudged) = Default::default();
        Self { sides, shared, seen, goals_of, unjudged, best: closeness::LEAST_BEST, revision: 0 }
    }

    /// False if the change has no line to aim at.
    pub fn is_aiming(&self) -> bool {
        self.sides.any(|own| !own.map.near.is_empty())
    }

    pub fn has_run_all_goals(&self) -> bool {
        self.sides.all(|own| own.goals.iter().all(|id| own.has_run(*id)))
    }

    /// Whether a step, or the one before it, ran a changed statement or used what one computed.
    pub fn follows_the_change(&self, step: StepId) -> bool {
        self.goals_of.range(StepId(step.0.saturating_sub(1))..=step).next().is_some()
    }

    /// Whether these steps ran a part of each change that any step has run. A change is some lines close together.
    pub fn are_in_every_change(&self, steps: impl Iterator<Item = StepId>) -> bool {
        let ran = BTreeSet::from_iter(steps.filter_map(|step| self.goals_of.get(&step)).flatten().copied());
        Sides::BOTH.all(|side| {
            let own = &self.sides[*side];
            let goals =
                Vec::from_iter(own.goals.iter().copied().filter(|id| own.first_steps.contains_key(id)));
            let are_close = |a: &MarkId, b: &MarkId| {
                own.map[*a].file == own.map[*b].file
                    && *own.map[*b].lines.start() <= own.map[*a].lines.end() + LINES_WITHIN_A_CHANGE
            };
            goals.chunk_by(are_close).all(|change| change.iter().any(|id| ran.contains(&(*side, *id))))
        })
    }

    pub fn note_start(&mut self, side: Side, StartTrace { start_up, routes, logins }: StartTrace) {
        let own = &mut self.sides[side];
        // What a start computes, such as a constant or a default, shows only in the code that uses it.
        let computed = Vec::from_iter(start_up.ids().filter(|id| own.map.touched.contains(id)));
        for id in computed.into_iter().filter(|id| !own.prepared.contains(id)) {
            let function = own.map.near[&id].function;
            let entries = own
                .map
                .near
                .iter()
                .filter(|(id, it)| it.function == function && own.map[**id].after.is_none());
            let entries = Vec::from_iter(entries.map(|(id, _)| *id).filter(|_| function.is_some()));
            for user in entries.into_iter().chain(own.map.users_of(id)) {
                own.goals.insert(user);
                own.computed_for.entry(user).or_default().push(id);
            }
        }
        own.prepared.extend(routes.iter().chain([&start_up, &logins]).flat_map(Trace::ids));
        if own.of_routes.is_empty() {
            own.of_routes = routes;
        }
        own.rate();
        self.revision += 1;
    }

    pub fn note(&mut self, side: Side, step: StepId, trace: &Trace) {
        let (own, mut has_reached_a_goal) = (&mut self.sides[side], false);
        own.late.extend(&trace.late);
        own.prepared.extend(&trace.late);
        for id in trace.ids() {
            if own.goals.contains(&id) {
                self.goals_of.entry(step).or_default().push((side, id));
            }
            if *own.first_steps.entry(id).or_insert(step) == step && !own.prepared.contains(&id) {
                self.unjudged.entry(step).or_default().push((side, id));
                has_reached_a_goal |= own.goals.contains(&id);
            }
        }
        if has_reached_a_goal {
            own.rate();
            self.revision += 1;
        }
    }

    /// A side that did not get the step has no trace.
    pub fn judge(
        &mut self,
        step: StepId,
        operation: OperationId,
        traces: Sides<Option<&Trace>>,
    ) -> (Run, Gain<'s>) {
        let (mut run, mut gain) = (self.run_of(traces), Gain::default());
        for (side, id) in self.unjudged.remove(&step).unwrap_or_default() {
            gain.novelty = Novelty::ToTheService;
            gain.is_near |= self.sides[side].closeness_of(id) >= closeness::OF_A_CALL;
            gain.has_new_goal |= self.sides[side].goals.contains(&id);
            gain.functions.extend(self.sides[side].map.function_of(id));
        }
        gain.functions.dedup_by(|a, b| std::ptr::eq(*a, *b));

        let mut features = Vec::new();
        for (side, trace) in Sides::BOTH.zip(traces) {
            let own = &self.sides[side];
            let is_close =
                |id: &MarkId| own.closeness_of(*id) >= closeness::OF_THE_FUNCTION && !own.late.contains(id);
            for (id, count) in trace.iter().flat_map(|it| &it.marks).filter(|(id, _)| is_close(id)) {
                features.push(hash((side, id, count.min(&3))));
                run.path = run.path.wrapping_add(hash((side, id)));
            }
        }
        let close = run.compared.iter().filter(|it| it.closeness >= closeness::OF_A_CALL);
        features.extend(close.map(|it| hash((it.place, it.relation()))));
        features.extend(run.diverges.then(|| hash(("diverges", run.path))));
        for feature in features {
            if self.seen.insert(hash((operation, feature))) && gain.novelty == Novelty::None {
                gain.novelty = Novelty::ToTheOperation;
            }
            if self.seen.insert(feature) {
                (gain.novelty, gain.is_near) = (Novelty::ToTheService, true);
            }
        }
        if self.seen.insert(hash((operation, run.path))) && gain.novelty == Novelty::None && run.path != 0 {
            gain.novelty = Novelty::ToTheOperation;
        }

        let own = self.raw_closeness(&run);
        if own > self.best {
            (self.best, self.revision) = (own, self.revision + 1);
        }
        (run, gain)
    }

    /// From 0 to 1, where 1 is as close as any request has come.
    pub fn closeness(&self, run: &Run) -> f64 {
        (self.raw_closeness(run) / self.best).min(1.0)
    }

    fn raw_closeness(&self, run: &Run) -> f64 {
        run.marks.iter().map(|(side, id)| self.sides[*side].closeness_of(*id)).fold(0.0, f64::max)
    }

    fn run_of(&self, traces: Sides<Option<&Trace>>) -> Run {
        let (mut run, mut ways) = (Run::default(), Sides::<BTreeSet<u64>>::default());
        for (side, trace) in Sides::BOTH.zip(traces) {
            let (own, Some(trace)) = (&self.sides[side], trace) else { continue };
            for (id, place) in trace.ids().filter_map(|id| Some((id, own.map.near.get(&id)?))) {
                run.marks.push((side, id));
                run.ran_a_goal |= own.goals.contains(&id);
                ways[side].extend(place.identity.filter(|it| self.shared.contains(it)));
            }
            run.compared.extend(trace.comparisons.iter().filter_map(|it| own.compared(side, it)));
        }
        let late =
            self.sides.iter().flat_map(|own| own.late.iter().filter_map(|id| own.map.near.get(id)?.identity));
        for identity in late {
            for way in ways.as_mut() {
                way.remove(&identity);
            }
        }
        run.diverges = run.ran_a_goal && traces.all(Option::is_some) && ways.base != ways.head;

        run.compared.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
        let mut distinct = FxHashSet::default();
        run.compared.retain(|it| distinct.insert(hash((&it.text, it.operands.each_ref().map(Json::as_str)))));
        run.compared.truncate(MOST_COMPARED);
        run
    }
}

impl OfSide<'_> {
    fn has_run(&self, id: MarkId) -> bool {
        self.first_steps.contains_key(&id) || self.prepared.contains(&id)
    }

    fn closeness_of(&self, id: MarkId) -> f64 {
        self.closeness.get(&id).copied().unwrap_or(0.0)
    }

    /// The way to a goal that has not run is nearly as close as the goal, and so are the calls that lead there.
    fn rate(&mut self) {
        let of_distance = |distance: Option<u8>| match distance {
            Some(distance) => closeness::OF_THE_FUNCTION * closeness::EACH_CALL.powi(i32::from(distance)),
            None => 0.0,
        };
        let mut all =
            BTreeMap::from_iter(self.map.near.iter().map(|(id, it)| (*id, of_distance(it.distance))));
        let mut raise = |id: MarkId, value: f64| _ = all.entry(id).and_modify(|it| *it = it.max(value));
        let mut followed = BTreeSet::new();
        for goal in self.goals.iter().copied() {
            raise(goal, 1.0);
            let ways = self.map.way_to(goal).zip(1..);
            if self.has_run(goal) {
                ways.for_each(|(id, _)| raise(id, closeness::OF_THE_FUNCTION));
            } else {
                let gain =
                    |steps: i32| (1.0 - closeness::OF_THE_FUNCTION) * closeness::EACH_STATEMENT.powi(steps);
                ways.for_each(|(id, steps)| raise(id, closeness::OF_THE_FUNCTION + gain(steps)));
            }
            if followed.len() < MOST_USES_FOLLOWED && followed.insert(self.map.near[&goal].function) {
                for user in self.map.users_of(goal) {
                    self.map.way_to(user).chain([user]).for_each(|id| raise(id, closeness::OF_A_CALL));
                }
            }
        }
        self.closeness = all;
    }

    fn compared(&self, side: Side, Comparison { mark, operands }: &Comparison) -> Option<Compared> {
        let Mark { kind: MarkKind::Comparison(operator), after, text, .. } = &self.map[*mark] else {
            return None;
        };
        let closeness = self.closeness_of(*mark).max(after.map_or(0.0, |it| self.closeness_of(it)));
        Some(Compared {
            place: (side, *mark),
            operator: *operator,
            operands: operands.clone(),
            closeness,
            text: text.as_str().into(),
        })
    }
}

impl Compared {
    pub fn numbers(&self) -> Option<[f64; 2]> {
        let [first, second] = self.operands.each_ref().map(|it| it.as_str().parse().ok());
        Some([first?, second?])
    }

    /// Equal for two comparisons that must have come out the same.
    fn relation(&self) -> u64 {
        let [first, second] = self.operands.each_ref().map(Json::to_text);
        // An operand of another type, or an empty one, is often what a change is about.
        let forms = self.operands.each_ref().map(|it| match it.as_str() {
            text @ ("\"\"" | "[]" | "0" | "true" | "false" | "null") => text,
            text if text.starts_with(['"', '[', '{', '-']) => &text[..1],
            _ => "1",
        });
        let outcome = match (self.operator, self.numbers()) {
            (Operator::Order, Some([first, second])) => first.total_cmp(&second) as i8,
            (Operator::Order, None) => first.cmp(&second) as i8,
            (Operator::Equal, _) => i8::from(first == second),
            (Operator::Within, _) if second.starts_with('[') => {
                i8::from(second.contains(self.operands[0].as_str()))
            }
            (Operator::Within, _) => i8::from(second.contains(&*first)),
            // The branch that follows tells it.
            (Operator::Matches, _) => 0,
            (Operator::Prefix, _) => i8::from(second.starts_with(&*first)),
            (Operator::Suffix, _) => i8::from(second.ends_with(&*first)),
        };
        hash((outcome, forms))
    }
}
