//! Cutting steps that show a difference down to the fewest and plainest that still do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::catalog::Catalog;
use super::guess::family;
use super::step::{Given, Link, Script, Session, Step};
use crate::document::Json;

/// So few steps are not worth the trials that it takes to spare one.
const FEW_STEPS: usize = 3;
/// From so many on, steps are cut by their kind before they are cut by their place.
const MANY_STEPS: usize = 16;
const LONG_SCRIPT: usize = 6;
const STAND_INS: usize = 8;

/// What a trial leaves out.
enum Cut {
    /// The reads and the refused writes.
    Idle,
    /// The steps that are tied to none of the resources of those that proved to be needed.
    Strangers,
    Operation(usize),
    /// Stands for the halves of all steps that are spare by then.
    Rest,
    Steps(Vec<usize>),
    /// Stands for the stand-ins of every resource that is named by then.
    Makings,
    /// What made the resource of a link, in whose place stands one that is there without it.
    Making {
        link: usize,
        stand_in: usize,
        /// The steps from this one on go too, but for the last.
        from: usize,
    },
    /// The first step, which may only have cleared a seeded resource for the rest. Another may need no clearing.
    Clearing {
        link: usize,
        stand_in: usize,
    },
    /// The optional inputs of all steps but the last.
    EarlierInputs,
    Input(usize),
}

/// Holds the best script so far, and offers smaller ones.
pub(crate) struct Shrinker {
    pub best: Script,
    cuts: VecDeque<Cut>,
    /// The last step, and those without which it did not show.
    needed: BTreeSet<usize>,
}

impl Shrinker {
    /// `script` shows the difference in its last step.
    pub fn new(script: Script) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        script.values().for_each(|step| *counts.entry(step.target).or_default() += 1);
        let mut operations = Vec::from_iter(counts);
        operations.sort_by_key(|(_, count)| std::cmp::Reverse(*count));

        let last = script.last_key_value();
        let mut cuts = VecDeque::from([Cut::Idle]);
        cuts.extend(operations.into_iter().map(|(target, _)| Cut::Operation(target)));
        cuts.extend([Cut::Rest, Cut::Makings, Cut::EarlierInputs]);
        cuts.extend(last.iter().flat_map(|(_, step)| step.inputs.keys()).map(|at| Cut::Input(*at)));
        Self { needed: last.iter().map(|(last, _)| **last).collect(), best: script, cuts }
    }

    /// The next script to try. [`Self::learn`] is to be told what became of it.
    pub fn next(&mut self, session: &Session, catalog: &Catalog<'_>) -> Option<Script> {
        loop {
            let parts = match self.cuts.front()? {
                Cut::Rest => halves(&self.spare(session)),
                Cut::Makings => {
                    makings(&self.best, session).into_iter().chain(clearings(&self.best, session)).collect()
                }
                cut => match self.cut(cut, session, catalog) {
                    script if self.is_bettered_by(&script) => return Some(script),
                    _ => Vec::new(),
                },
            };
            self.cuts.pop_front();
            self.do_first(parts);
        }
    }

    /// Takes the script that was offered, with the statuses that it got, if it showed the difference.
    pub fn learn(&mut self, showing: Option<Script>) {
        match (self.cuts.pop_front(), showing) {
            (cut, Some(script)) => {
                self.best = script;
                // What another resource needed, this one may not.
                if matches!(cut, Some(Cut::Making { .. } | Cut::Clearing { .. })) {
                    self.needed = self.best.keys().next_back().copied().into_iter().collect();
                    self.cuts.retain(|cut| !matches!(cut, Cut::Making { .. } | Cut::Clearing { .. }));
                    self.do_first([Cut::Idle, Cut::Rest, Cut::Makings].into());
                }
            }
            (Some(Cut::Steps(mut steps)), None) => {
                steps.retain(|index| self.best.contains_key(index));
                if let [only] = steps[..] {
                    self.needed.insert(only);
                    self.do_first([Cut::Strangers].into());
                } else {
                    self.do_first(halves(&steps));
                }
            }
            _ => {}
        }
    }

    fn do_first(&mut self, cuts: Vec<Cut>) {
        cuts.into_iter().rev().for_each(|cut| self.cuts.push_front(cut));
    }

    fn is_bettered_by(&self, script: &Script) -> bool {
        *script != self.best && script.len() <= self.best.len()
    }

    /// The steps that are neither needed nor give values to one that is.
    fn spare(&self, session: &Session) -> Vec<usize> {
        let mut kept = self.needed.clone();
        for (index, step) in self.best.iter().rev() {
            if kept.contains(index) {
                kept.extend(session.suppliers(step));
            }
        }
        self.best.keys().copied().filter(|index| !kept.contains(index)).collect()
    }

    fn cut(&self, cut: &Cut, session: &Session, catalog: &Catalog<'_>) -> Script {
        let spare = BTreeSet::from_iter(self.spare(session));
        let without = |is_cut: &dyn Fn(usize, &Step) -> bool| {
            session.without(&self.best, |index| spare.contains(&index) && is_cut(index, &self.best[&index]))
        };
        let is_long = spare.len() >= MANY_STEPS;
        match cut {
            Cut::Idle => {
                let is_idle = |step: &Step| catalog.targets[step.target].is_read || !step.got_through();
                let busy = self.best.values().filter(|step| !is_idle(step));
                let suppliers = session.script(busy.flat_map(|step| session.suppliers(step)));
                without(&|index, step| is_idle(step) && !suppliers.contains_key(&index))
            }
            Cut::Strangers if is_long => {
                let all = Vec::from_iter(self.best.values());
                let needed = self.needed.iter().filter_map(|index| self.best.get(index));
                let family = BTreeSet::from_iter(needed.flat_map(|step| family(step, &all)));
                let tied = self.best.iter().filter(|(_, step)| !step.ties().is_disjoint(&family));
                let kept = session.script(tied.map(|(index, _)| *index));
                without(&|index, _| !kept.contains_key(&index))
            }
            Cut::Operation(target) if is_long => without(&|_, step| step.target == *target),
            Cut::Steps(steps) => without(&|index, _| steps.contains(&index)),
            Cut::Making { link, stand_in, from } if self.best.len() > FEW_STEPS => {
                let mut script = with_stand_in(self.best.clone(), *link, *stand_in, session);
                let last = script.keys().next_back().copied().unwrap_or_default();
                script = session.without(&script, |index| (*from..last).contains(&index));
                if script.contains_key(&last) { script } else { self.best.clone() }
            }
            Cut::Clearing { link, stand_in } => {
                let mut script = self.best.clone();
                script.pop_first();
                let inputs = script.values_mut().flat_map(|step| step.inputs.values_mut());
                let named =
                    inputs.filter(|it| matches!(it, Given::Link(other) if are_one(*other, *link, session)));
                named.for_each(|given| *given = Given::Link(*stand_in));
                script
            }
            Cut::EarlierInputs | Cut::Input(_) => self.with_fewer_inputs(cut, catalog),
            _ => self.best.clone(),
        }
    }

    fn with_fewer_inputs(&self, cut: &Cut, catalog: &Catalog<'_>) -> Script {
        let mut script = self.best.clone();
        let last = script.keys().next_back().copied().unwrap_or_default();
        for (index, step) in &mut script {
            let slots = &catalog.targets[step.target].slots;
            let optional = step.inputs.keys().filter(|at| !slots[**at].is_required).count();
            let is_cut = |at: usize| match cut {
                // A request's only optional input is what was being probed.
                Cut::Input(input) => *index == last && at == *input && optional > 1,
                _ => *index != last,
            };
            step.inputs.retain(|at, _| {
                std::iter::successors(Some(*at), |at| slots[*at].holder())
                    .all(|at| slots[at].is_required || !is_cut(at))
            });
        }
        script
    }
}

/// The latest first, since all that it was made from goes with it.
fn makings(script: &Script, session: &Session) -> Vec<Cut> {
    let links = BTreeSet::from_iter(script.values().flat_map(Step::links));
    let made = || links.iter().rev().copied().filter(|link| !session.is_seeded(*link));
    let cuts = |link: usize| {
        let Link { kind, value, step, .. } = &session.links[link];
        let is_text = |value: &Json| value.as_str().starts_with('"');
        let fits = |other: &usize| {
            let other = &session.links[*other];
            kind.is_some() && other.kind == *kind && is_text(&other.value) == is_text(value)
        };
        let mut values = BTreeSet::new();
        let seeded = (0..session.links.len()).filter(|at| session.is_seeded(*at)).filter(fits);
        let seeded = seeded.filter(|at| values.insert(session.links[*at].value.as_str())).take(STAND_INS);
        let is_at_hand = |at: &usize| {
            let maker = session.links[*at].step;
            maker < *step && script.contains_key(&maker) && !session.is_seeded(*at)
        };
        let made_earlier = (0..session.links.len()).rev().filter(is_at_hand).find(fits);
        let mut cuts =
            Vec::from_iter(seeded.map(|stand_in| Cut::Making { link, stand_in, from: usize::MAX }));
        // The earlier one may have shown it at any time after it was made.
        if let Some(stand_in) = made_earlier {
            let later = script.range(session.links[stand_in].step + 1..).rev().take(STAND_INS);
            cuts.extend(later.map(|(from, _)| Cut::Making { link, stand_in, from: *from }));
        }
        cuts
    };
    made().flat_map(cuts).collect()
}

/// For the seeded resource that a long script names twice. Only constant ids need no step to fetch them.
fn clearings(script: &Script, session: &Session) -> Vec<Cut> {
    let is_constant = |link: &usize| session.links[*link].is_constant;
    let named = Vec::from_iter(script.values().skip(1).flat_map(Step::links).filter(is_constant));
    let recurs = |link: &usize| named.iter().filter(|other| are_one(**other, *link, session)).count() > 1;
    let first_is_free =
        session.without(script, |index| script.keys().next() == Some(&index)).len() + 1 == script.len();
    let Some(link) =
        named.iter().copied().find(recurs).filter(|_| first_is_free && script.len() >= LONG_SCRIPT)
    else {
        return Vec::new();
    };
    let mut values = BTreeSet::from([session.links[link].value.as_str()]);
    let alike = (0..session.links.len())
        .filter(is_constant)
        .filter(|at| session.links[*at].kind == session.links[link].kind);
    let others = alike.filter(|at| values.insert(session.links[*at].value.as_str())).take(STAND_INS);
    others.map(|stand_in| Cut::Clearing { link, stand_in }).collect()
}

/// Whether two links name one resource.
fn are_one(link: usize, other: usize, session: &Session) -> bool {
    let (link, other) = (&session.links[link], &session.links[other]);
    link.kind == other.kind && link.value == other.value
}

fn with_stand_in(script: Script, link: usize, stand_in: usize, session: &Session) -> Script {
    let suppliers =
        |script: &Script| BTreeSet::from_iter(script.values().flat_map(|step| session.suppliers(step)));
    let (before, last) = (suppliers(&script), script.keys().next_back().copied());
    // What was done to the stand-in, such as returning a loan, was done to make way for the other.
    let made_way = |index: usize| {
        let is_it = |other: usize| are_one(other, stand_in, session);
        Some(index) != last
            && index < session.links[link].step
            && !before.contains(&index)
            && script[&index].links().any(is_it)
    };
    let mut script = session.without(&script, made_way);
    let inputs = script.values_mut().flat_map(|step| step.inputs.values_mut());
    inputs.filter(|given| **given == Given::Link(link)).for_each(|given| *given = Given::Link(stand_in));
    let mut needed =
        session.script(suppliers(&script).into_iter().filter(|index| !script.contains_key(index)));
    needed.append(&mut script);
    let mut script = needed;
    while let Some(spare) = before.difference(&suppliers(&script)).find(|index| script.contains_key(index)) {
        script.remove(spare);
    }
    script
}

/// The later half first, since what it took its values from is then free to go too.
fn halves(steps: &[usize]) -> Vec<Cut> {
    steps.chunks(steps.len().div_ceil(2).max(1)).rev().map(|half| Cut::Steps(half.to_vec())).collect()
}
