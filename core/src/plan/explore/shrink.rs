//! The search for the fewest and plainest steps that show a difference from a fresh start.
//!
//! Each trial costs a start of both sides, so it guesses small first and only then cuts down.

use std::collections::{BTreeSet, VecDeque};

use super::catalog::Catalog;
use super::step::{Given, Link, Script, Session, Step};
use crate::document::Json;

const LATEST_WRITES: usize = 3;
/// So few steps are not worth the trials that it takes to spare one.
const FEW_STEPS: usize = 3;
const STAND_INS: usize = 3;

/// The scripts that may show what the last step of `script` showed in it, the likeliest and shortest first.
pub(crate) fn guesses(session: &Session, script: &Script, last: usize, catalog: &Catalog<'_>) -> Vec<Script> {
    let own = session.script([last]);
    let earlier = || script.range(..last);
    let changes =
        |index: &usize| script[index].got_through() && !catalog.targets[script[index].target].is_read;
    let episode = script[&last].episode;
    let in_episode = earlier().filter(|(_, step)| step.episode == episode).map(|(_, step)| step);
    let resources: Vec<_> = own.values().flat_map(|step| &step.resources).collect();
    let around: Vec<_> =
        in_episode.flat_map(|step| &step.resources).chain(resources.iter().copied()).collect();

    let touches = |index: &usize, resources: &[&usize]| {
        script[index].resources.iter().any(|it| resources.contains(&it))
    };
    let is_near = |index: &usize| script[index].episode == episode || touches(index, &around);
    let kind = |index: &usize| &catalog.targets[script[index].target].kind;
    let latest = Vec::from_iter(earlier().rev().map(|(index, _)| *index).filter(changes).take(LATEST_WRITES));
    let tiers: [&dyn Fn(&usize) -> bool; 6] = [
        &|index| changes(index) && script[index].episode == episode,
        &|index| changes(index) && (is_near(index) || latest.contains(index)),
        &|index| is_near(index),
        &|index| changes(index) && (is_near(index) || kind(index) == kind(&last)),
        &|index| changes(index) || is_near(index),
        &|_| true,
    ];
    let mut guesses = vec![own.clone()];
    guesses.extend(
        tiers.map(|tier| session.script(earlier().map(|(index, _)| *index).filter(tier).chain([last]))),
    );
    guesses.dedup_by_key(|guess| Vec::from_iter(guess.keys().copied()));
    guesses
}

/// What a trial leaves out.
enum Cut {
    Steps(Vec<usize>),
    /// The optional inputs of all steps but the last.
    EarlierInputs,
    Input(usize),
    /// What made the resource of a link, in whose place stands one that every start has.
    Making {
        link: usize,
        stand_in: usize,
    },
}

/// Holds the best script so far, and offers smaller ones.
pub(crate) struct Shrinker {
    pub best: Script,
    cuts: VecDeque<Cut>,
}

impl Shrinker {
    /// `script` shows the difference in its last step.
    pub fn new(script: Script, session: &Session) -> Self {
        let (last, step) =
            script.last_key_value().map(|(last, step)| (*last, step.clone())).unwrap_or_default();
        let needed = session.script([last]);
        let spare = Vec::from_iter(script.keys().copied().filter(|index| !needed.contains_key(index)));
        let mut cuts = VecDeque::from(halves(&spare));
        cuts.extend(makings(&script, session));
        cuts.push_back(Cut::EarlierInputs);
        cuts.extend(step.inputs.keys().map(|at| Cut::Input(*at)));
        Self { best: script, cuts }
    }

    /// The next script to try. [`Self::learn`] is to be told what became of it.
    pub fn next(&mut self, session: &Session, catalog: &Catalog<'_>) -> Option<Script> {
        loop {
            let script = self.cut(self.cuts.front()?, session, catalog);
            if script != self.best
                && script.len() <= self.best.len()
                && script.keys().next_back() == self.best.keys().next_back()
            {
                return Some(script);
            }
            self.learn(None);
        }
    }

    /// Takes the script that was offered, if it showed the difference.
    pub fn learn(&mut self, showing: Option<Script>) {
        match (self.cuts.pop_front(), showing) {
            (_, Some(script)) => self.best = script,
            (Some(Cut::Steps(mut steps)), None) => {
                steps.retain(|index| self.best.contains_key(index));
                if steps.len() > 1 {
                    halves(&steps).into_iter().rev().for_each(|cut| self.cuts.push_front(cut));
                }
            }
            _ => {}
        }
    }

    fn cut(&self, cut: &Cut, session: &Session, catalog: &Catalog<'_>) -> Script {
        let mut script = self.best.clone();
        let last = script.keys().next_back().copied().unwrap_or_default();
        if let Cut::Making { link, stand_in } = cut {
            return if script.len() > FEW_STEPS {
                with_stand_in(script, *link, *stand_in, session)
            } else {
                script
            };
        }
        for (index, step) in &mut script {
            let slots = &catalog.targets[step.target].slots;
            let optional = step.inputs.keys().filter(|at| !slots[**at].is_required).count();
            let is_cut = |at: usize| match cut {
                Cut::EarlierInputs => *index != last,
                // A request's only optional input is what was being probed.
                Cut::Input(input) => *index == last && at == *input && optional > 1,
                Cut::Steps(_) | Cut::Making { .. } => false,
            };
            step.inputs.retain(|at, _| {
                std::iter::successors(Some(*at), |at| slots[*at].holder())
                    .all(|at| slots[at].is_required || !is_cut(at))
            });
        }
        session.without(&script, |index| matches!(cut, Cut::Steps(steps) if steps.contains(&index)))
    }
}

/// The latest first, since all that it was made from goes with it.
fn makings(script: &Script, session: &Session) -> Vec<Cut> {
    let links = BTreeSet::from_iter(script.values().flat_map(Step::links));
    let made = links.into_iter().rev().filter(|link| !session.is_seeded(*link));
    let cuts = |link: usize| {
        let Link { kind, value, .. } = &session.links[link];
        let is_text = |value: &Json| value.as_str().starts_with('"');
        let fits = move |other: &Link| {
            kind.is_some() && other.kind == *kind && is_text(&other.value) == is_text(value)
        };
        let at_hand =
            (0..session.links.len()).filter(move |at| session.is_seeded(*at) && fits(&session.links[*at]));
        at_hand.take(STAND_INS).map(move |stand_in| Cut::Making { link, stand_in })
    };
    made.flat_map(cuts).collect()
}

fn with_stand_in(mut script: Script, link: usize, stand_in: usize, session: &Session) -> Script {
    let suppliers =
        |script: &Script| BTreeSet::from_iter(script.values().flat_map(|step| session.suppliers(step)));
    let before = suppliers(&script);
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
