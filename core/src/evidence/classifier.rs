//! What the places of one item are weighed with, and how a ruling becomes part of its outcome.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::facts::links::Links;
use super::facts::{Fact, Lead, values};
use super::guess::minted::History;
use super::profile::{Look, Profile, Stability};
use super::rulebook::{Rulebook, Scope, ScopedRule};
use super::ruling::{self, Ruling, Weighed};
use super::{Change, Finding, Judged, Judgement, NoiseReason, Outcome, Part, StartCount, Starts, guess};
use crate::observation::sample::Samples;
use crate::rules::Subject;
use crate::sides::{Side, Sides};

/// What may speak for a difference, beside the protocol and the rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Nothing: the inputs carry no evidence, or the user wants none.
    Bare,
    /// The samples, and a guess where they do not decide.
    Guessing,
    /// The samples alone.
    Sampling,
}

/// What earlier items leave for later ones.
#[derive(Default)]
pub(crate) struct Memory {
    pub links: Links,
    matched_rules: FxHashSet<usize>,
    /// The bytes that are left for trees to show side by side. By default none are kept.
    pub room_for_trees: usize,
    pub trees_kept: usize,
}

impl Memory {
    pub(super) fn with_room_for_trees(bytes: usize) -> Self {
        Self { room_for_trees: bytes, ..Self::default() }
    }

    pub(super) fn conclude(self, items: Vec<Judged>, rulebook: &Rulebook) -> Judgement {
        let unused = rulebook.entries().iter().filter(|entry| !self.matched_rules.contains(&entry.number));
        Judgement { items, unused_rules: unused.map(|entry| entry.rule.clone()).collect() }
    }
}

pub(crate) struct Classifier<'s> {
    pub mode: Mode,
    pub item: &'s str,
    pub rules: Scope<'s>,
    pub memory: &'s mut Memory,
    /// In how many starts each side was asked for this item.
    pub asked: Sides<usize>,
    pub is_write: bool,
    /// One side's numbers went through JavaScript.
    pub is_rounded: bool,
    pub history: Option<Sides<History<'s>>>,
}

impl<'s> Classifier<'s> {
    pub(super) fn new(
        mode: Mode,
        subject: Subject<'s>,
        rulebook: &'s Rulebook,
        memory: &'s mut Memory,
    ) -> Self {
        let (Subject::Route(item) | Subject::Probe(item) | Subject::Document(item)) = subject;
        let (rules, asked) = (rulebook.scope(subject), Sides::twice(1));
        Self { mode, item, rules, memory, asked, is_write: false, is_rounded: false, history: None }
    }

    /// Whether some rule has yet to match anything, so that equal parts are worth a look too.
    pub(super) fn has_unmatched_rules(&self) -> bool {
        self.rules.entries().iter().any(|entry| !self.memory.matched_rules.contains(&entry.number))
    }

    pub(super) fn note_matches<'e>(&mut self, entries: impl IntoIterator<Item = &'e ScopedRule>) {
        self.memory.matched_rules.extend(entries.into_iter().map(|entry| entry.number));
    }

    pub(super) fn note_ignored_text(&mut self, text: &str) -> Option<NoiseReason> {
        let entries = Vec::from_iter(self.rules.ignoring_part_of(text));
        self.note_matches(entries.iter().copied());
        entries.last().map(|entry| entry.reason())
    }

    pub(super) fn ignored_header(&mut self, name: &str) -> Option<NoiseReason> {
        let entry = self.rules.ignoring_header(name)?;
        self.note_matches([entry]);
        Some(entry.reason())
    }

    /// `otherwise` is the reason to set it aside if no lead stands; by default, that the place varied.
    pub(super) fn rule(&self, leads: Vec<Lead>, profile: Profile, otherwise: Option<NoiseReason>) -> Weighed {
        let otherwise = otherwise.unwrap_or_else(|| NoiseReason::varied(&profile));
        let mut weighed = ruling::weigh(leads, profile, self.asked, otherwise);
        weighed.ruling = match (self.mode, weighed.ruling) {
            (Mode::Bare, _) => Ruling::Change,
            (Mode::Guessing, Ruling::Unsettled) => Ruling::Noise(guess::VARIES_BY_ITSELF),
            (_, ruling) => ruling,
        };
        weighed
    }

    /// Weighs values that are either equal or not.
    pub(super) fn weigh_keys<K: Eq + Hash>(
        &self,
        keys: &Samples<'_, K>,
        look: Look,
        stability: Stability,
    ) -> Weighed {
        let profile = Profile::of(keys, look, stability);
        self.rule(values::leads(keys, &profile), profile, None)
    }

    /// Weighs a label, such as a content type. `describe` words it from the indexes of two samples that differ.
    pub(super) fn label<K: Eq + Hash>(
        &self,
        keys: &Samples<'_, K>,
        describe: impl FnOnce(Sides<usize>) -> Finding,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        if !keys.agree() {
            let weighed = self.weigh_keys(keys, Look::Label, Stability::Firm);
            self.enter(&weighed, describe(weighed.witness(keys)), &mut outcome);
        }
        outcome
    }

    /// A word that is either the same or not.
    pub(super) fn word(
        &self,
        words: &Samples<'_, &str>,
        part: Part,
        change: Change,
        subject: &str,
    ) -> Outcome {
        self.label(words, |witness| {
            let edit =
                words.at(witness).map(|it| if it.value.is_empty() { "none" } else { it.value }.to_owned());
            Finding::new(part, change, subject, edit)
        })
    }

    pub(super) fn enter(&self, weighed: &Weighed, finding: Finding, outcome: &mut Outcome) {
        outcome.wants.extend(weighed.want.map(|want| (finding.subject.clone(), want)));
        let finding = Finding { starts: self.starts(weighed), ..finding };
        match &weighed.ruling {
            Ruling::Noise(reason) => outcome.noise.push(finding.set_aside(reason.clone())),
            Ruling::Unsettled => outcome.unsettled.push(finding),
            Ruling::Change => outcome.findings.push(finding),
        }
    }

    pub(super) fn starts(&self, weighed: &Weighed) -> Option<Starts> {
        let contrast = weighed.lead.as_ref().filter(|_| self.asked.any(|asked| *asked > 1))?.contrast;
        let count = |side: Side| StartCount {
            seen: if side == contrast.side { contrast.starts_shown } else { 0 },
            of: contrast.starts[side],
        };
        Some(Starts { base: count(Side::Base), head: count(Side::Head) })
    }
}

impl Weighed {
    /// Two samples that differ. For plain noise, both may be of one side.
    pub(super) fn witness<K: PartialEq>(&self, keys: &Samples<'_, K>) -> Sides<usize> {
        let unlike_the_record = || {
            let mut others = keys.indexes(Side::Head).chain(keys.indexes(Side::Base));
            Sides::new(0, others.find(|at| keys[*at].value != keys[0].value).unwrap_or(0))
        };
        self.lead.as_ref().map_or_else(unlike_the_record, |lead| lead.contrast.witness)
    }

    /// `Unstable` or `Constant`, if the change is that one side varies where the other holds still.
    pub(super) fn new_behaviour(&self) -> Option<Change> {
        let lead = self.lead.as_ref().filter(|_| self.ruling == Ruling::Change)?;
        match (&lead.fact, lead.contrast.side) {
            (Fact::Constant, Side::Head) if !self.profile.varies_on(Side::Head) => None,
            (Fact::Constant, Side::Head) => Some(Change::Unstable),
            (Fact::Constant, Side::Base) => Some(Change::Constant),
            _ => None,
        }
    }
}
