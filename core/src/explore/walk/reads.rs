//! Reading: every operation as every caller, and its parameters alone and in pairs.

use std::collections::BTreeSet;

use super::compose::Wish;
use super::fresh::Domain;
use super::probes::{Probe, Probes, Rank};
use super::slots::{Form, Place, Slot};
use super::step::Given;
use super::walker::{Outcome, Walker};
use super::world::Fact;
use crate::plan::nouns::{has_word, noun, referent, words};

const RESOURCES_READ: usize = 6;
const TRIES_OF_A_PAIR: usize = 4;
const PAGES: usize = 3;
const MOMENTS: usize = 5;

/// One request that is worth sending, with what it costs to put it before others.
pub(super) struct Errand {
    pub target: usize,
    pub rank: Rank,
    pub probes: Vec<(usize, Probe)>,
    /// The rank with which it is sent, which may be earlier than its own.
    turn: Rank,
}

impl Errand {
    pub fn new(target: usize, rank: Rank, probes: Vec<(usize, Probe)>) -> Self {
        Self { target, rank, probes, turn: rank }
    }
}

impl<'d> Walker<'_, '_, 'd> {
    /// The reads, with those that need fewer resources first.
    fn reads(&self) -> Vec<usize> {
        let mut reads = self.catalog.open(|target| target.is_read);
        reads.sort_by_key(|at| self.catalog.targets[*at].last_in_path());
        reads
    }

    /// A service on a loopback port often has no gateway in front to add its contract's base path.
    pub fn find_base_path(&mut self) {
        let has_one = |at: &usize| {
            let target = &self.catalog.targets[*at];
            target.last_in_path().is_none() && !target.operation.servers.base_paths[0].is_empty()
        };
        let plain = Vec::from_iter(self.reads().into_iter().filter(has_one).take(3));
        let mut is_found = |omits_base_path| {
            self.sent_steps.omits_base_path = omits_base_path;
            plain.iter().any(|at| self.peek(*at).is_some_and(|status| status != 404))
        };
        let omits_it = !is_found(false) && is_found(true);
        self.sent_steps.omits_base_path = omits_it;
    }

    /// Asks each read as each caller, of several resources. The first round touches all, however short the budget.
    pub fn survey(&mut self) {
        for nth in 0..RESOURCES_READ {
            for index in self.reads() {
                let kind = self.catalog.targets[index].kind_in_path();
                let callers = if nth == 0 { 0..self.settings.callers.len() } else { self.people() };
                for caller in callers {
                    if !self.begin_episode() {
                        return;
                    }
                    let circle = Vec::from_iter(kind.and_then(|kind| self.world.alive(kind).nth(nth)));
                    let is_new = nth == 0 || (!circle.is_empty() && !self.lore[index].shuts_out(caller));
                    if is_new || (self.lore[index].successes() == 0 && !self.lore[index].shuts_out(caller)) {
                        self.ask(
                            index,
                            &Wish { caller: Some(caller), circle, ventures: !is_new, ..Wish::default() },
                        );
                    }
                }
            }
        }
    }

    pub fn probe_reads(&mut self) {
        let mut errands = Vec::new();
        for target in self.reads() {
            for (at, probes) in self.probes_of_read(target).into_iter().enumerate() {
                errands.extend(
                    probes.0.into_iter().map(|(rank, probe)| Errand::new(target, rank, vec![(at, probe)])),
                );
            }
        }
        self.run_errands(errands);
    }

    pub fn combine_parameters(&mut self) {
        let errands = self.reads().into_iter().flat_map(|target| self.combinations(target)).collect();
        self.run_errands(errands);
    }

    fn run_errands(&mut self, errands: Vec<Errand>) {
        for Errand { target, probes, .. } in self.in_order(errands) {
            if !self.begin_episode() {
                return;
            }
            let wish = Wish { probes, ..Wish::default() };
            let Some(outcome) = self.ask(target, &wish) else { continue };
            if let [alone] = &wish.probes[..] {
                self.lore[target].finds.push((alone.clone(), outcome.length > 0));
            }
            self.turn_pages(outcome);
        }
    }

    /// One of a slot's probes, mostly one that has found something, since two empty lists are always equal.
    pub fn fruitful(&mut self, target: usize, at: usize, probes: &[Probe]) -> Option<Probe> {
        let promise = |probe: &Probe| {
            let tries = self.lore[target].finds.iter().filter(|((slot, own), _)| *slot == at && own == probe);
            tries.map(|(_, found)| *found).max().map_or(1.0, |found| if found { 4.0 } else { 0.2 })
        };
        let weighted = Vec::from_iter(probes.iter().map(promise).enumerate());
        self.choose(&weighted).map(|nth| probes[nth].clone())
    }

    /// Shuffled, with the telling ones and those near the diff first, and no operation ahead of the others.
    pub fn in_order(&mut self, mut errands: Vec<Errand>) -> Vec<Errand> {
        let targets = &self.catalog.targets;
        self.rng.shuffle(&mut errands);
        errands.sort_by(|a, b| targets[b.target].weight.total_cmp(&targets[a.target].weight));
        // Operations share their checks of input, so each sort of bad value is worth an early try somewhere.
        let mut tries = Vec::new();
        for errand in errands.iter_mut().filter(|it| it.rank > Rank::Edge && it.probes.len() == 1) {
            let (at, probe) = &errand.probes[0];
            let slot = &targets[errand.target].slots[*at];
            let format = Domain { slot, shapes: &self.catalog.shapes }.format();
            let sort = (slot.form, format, slot.is_in_body(), slot.choices.is_empty(), probe.clone());
            if !tries.contains(&sort) {
                tries.push(sort);
                errand.turn = Rank::Plain;
            }
        }
        errands.sort_by_key(|errand| errand.turn);
        let mut counts = vec![0.0; self.lore.len()];
        let mut with_cost = |errand: Errand| {
            counts[errand.target] += 1.0;
            let cost = counts[errand.target] + 10.0 * f64::from(errand.turn as u8);
            (cost / self.catalog.targets[errand.target].weight, errand)
        };
        let mut costed: Vec<_> = errands.into_iter().map(&mut with_cost).collect();
        costed.sort_by(|a, b| a.0.total_cmp(&b.0));
        costed.into_iter().map(|(_, errand)| errand).collect()
    }

    /// Each slot's probes, where the operation is known to heed it.
    pub fn probes(&self, index: usize) -> Vec<Probes> {
        let target = &self.catalog.targets[index];
        let has_tags = self
            .catalog
            .targets
            .iter()
            .zip(&self.lore)
            .any(|(other, lore)| lore.has_etag && other.kind == target.kind);
        let probes = |slot| match slot {
            &Slot { place: Place::Condition, .. } if !has_tags => Probes::default(),
            slot => Domain { slot, shapes: &self.catalog.shapes }.probes(self.hints),
        };
        target.slots.iter().map(probes).collect()
    }

    /// The same, after the values that replies suggest.
    pub fn probes_of_read(&self, target: usize) -> Vec<Probes> {
        let with_seen = |(probes, slot): (Probes, &Slot<'d>)| {
            let mut all = self.seen_in_replies(target, slot);
            probes.0.into_iter().for_each(|(rank, probe)| all.add(rank, [probe]));
            all
        };
        self.probes(target).into_iter().zip(&self.catalog.targets[target].slots).map(with_seen).collect()
    }

    /// Each pair of a read's parameters, and some larger groups.
    fn combinations(&mut self, target: usize) -> Vec<Errand> {
        let telling = |(probes, slot): (Probes, &Slot<'d>)| {
            let plain = probes.0.into_iter().filter(|(rank, probe)| {
                *rank <= Rank::Plain && *probe != Probe::Usual && !slot.is_in_path() && !slot.is_header()
            });
            Vec::from_iter(plain.map(|(_, probe)| probe))
        };
        let slots = &self.catalog.targets[target].slots;
        let all = Vec::from_iter(self.probes_of_read(target).into_iter().zip(slots).map(telling));
        let varied = Vec::from_iter((0..slots.len()).filter(|at| !all[*at].is_empty()).take(20));
        let mut errands = Vec::new();
        let mut groups = BTreeSet::new();
        for (nth, first) in varied.iter().enumerate() {
            groups.extend(varied[nth + 1..].iter().map(|second| vec![*first, *second]));
            groups.extend(varied.iter().filter(|_| varied.len() > 2).take(1).map(|_| {
                Vec::from_iter(varied.iter().copied().filter(|other| other == first || self.rng.bool()))
            }));
        }
        for (group, nth) in groups.iter().flat_map(|group| (0..TRIES_OF_A_PAIR).map(move |nth| (group, nth)))
        {
            let probes =
                group.iter().filter_map(|at| Some((*at, self.fruitful(target, *at, &all[*at])?))).collect();
            let rank = if nth < 2 && group.len() == 2 { Rank::Plain } else { Rank::Edge };
            errands.push(Errand::new(target, rank, probes));
        }
        errands
    }

    /// Values that a filter can match, a search can find, and a page can end on.
    fn seen_in_replies(&self, target: usize, slot: &Slot<'d>) -> Probes {
        let (lore, mut probes) = (&self.lore[target], Probes::default());
        let is_opaque = has_word(slot.name, &["cursor", "token"]);
        // `label` may take a name, where `label_id` takes what identifies one.
        let takes_an_id = slot.refers_to.is_some() && (slot.is_in_path() || referent(slot.name).is_some());
        if takes_an_id || !slot.choices.is_empty() || slot.is_header() || is_opaque {
            return probes;
        }
        let domain = Domain { slot, shapes: &self.catalog.shapes };
        if matches!(domain.format(), "date" | "date-time") {
            let own = self
                .world
                .moments
                .iter()
                .filter(|(_, field)| lore.fields.contains(*field))
                .map(|(moment, _)| *moment);
            let moments = Some(Vec::from_iter(own)).filter(|own| !own.is_empty());
            let moments = moments.unwrap_or_else(|| self.world.moments.keys().copied().collect());
            let spread = moments.iter().step_by(moments.len().div_ceil(MOMENTS).max(1));
            probes.texts(Rank::Plain, spread.clone().map(|moment| domain.spell(*moment)));
            let beside = spread.take(2).flat_map(|moment| [moment.yesterday(), moment.tomorrow()]).flatten();
            probes.texts(Rank::Edge, beside.map(|moment| domain.spell(moment)));
        }
        let own = words(slot.name);
        let is_dated = has_word(slot.name, &["since", "before", "after", "from", "until", "to", "date"]);
        let fields = lore.fields.iter().filter_map(|name| self.world.values.get_key_value(name));
        let alike = fields.clone().filter(|(name, facts)| {
            **name == noun(slot.name)
                || words(&facts[0].name).iter().any(|word| word.len() > 2 && own.contains(word))
                || (is_dated && has_word(&facts[0].name, &["at", "on", "date", "time", "modified"]))
        });
        let fits = |facts: &[Fact]| slot.form != Form::Text || domain.fits(&facts[0].value);
        for (name, facts) in alike.clone().filter(|(_, facts)| fits(facts)).take(2) {
            probes.add(Rank::Plain, (0..facts.len().min(4)).map(|nth| Probe::Seen(name.clone(), nth)));
        }

        if slot.form == Form::Integer && alike.clone().next().is_none() {
            let length = lore.length as f64;
            probes.numbers(
                Rank::Plain,
                [length, length - 1.0, length + 1.0, (length / 2.0).floor()]
                    .into_iter()
                    .filter(|it| *it > 0.0),
            );
        } else if slot.form == Form::Text && !slot.is_in_path() && !is_dated && slot.refers_to.is_none() {
            let searched =
                if alike.clone().next().is_some() { Vec::from_iter(alike) } else { fields.collect() };
            let texts =
                searched.iter().flat_map(|(_, facts)| facts.iter().take(2)).filter(|fact| fact.is_steady());
            let mut texts = Vec::from_iter(
                texts.filter(|it| it.value.as_str().starts_with('"')).map(|it| it.value.to_text()),
            );
            texts.sort_by_key(|text| !text.contains(' '));
            for (nth, text) in texts.iter().take(6).enumerate() {
                let Some(word) = text.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len())
                else {
                    continue;
                };
                let inner: String = word.chars().skip(1).take(3).collect();
                probes.texts(Rank::Plain, [word.to_owned(), word.to_lowercase()]);
                let others = [word.to_uppercase(), inner, text.to_string(), format!(" {word} ")];
                probes.texts(if nth < 2 { Rank::Edge } else { Rank::Odd }, others);
            }
        }
        probes
    }

    /// Follows a reply's pointer to its next page.
    fn turn_pages(&mut self, mut outcome: Outcome) -> Option<()> {
        let slots = &self.catalog.targets[outcome.request.step.target].slots;
        for _ in 0..self.rng.usize(0..=PAGES) {
            let next = outcome.outer.iter().find(|fact| has_word(&fact.name, &["next"]));
            let next = next.or(outcome.outer.iter().find(|fact| has_word(&fact.name, &["cursor"])))?.clone();
            let Given::Link(link) = self.link(&next, "next", None) else { return None };
            let mut request = outcome.request;
            if ["/", "http://"].iter().any(|start| next.value.to_text().starts_with(start)) {
                request.step.url = Some(link);
            } else {
                let shares_a_word = |slot: &Slot<'_>| words(slot.name).last() == words(&next.name).last();
                let is_cursor = |slot: &Slot<'_>| has_word(slot.name, &["cursor", "after", "token", "next"]);
                let at = slots.iter().position(shares_a_word).or_else(|| slots.iter().position(is_cursor));
                request.step.inputs.insert(at.filter(|at| !slots[*at].is_in_path())?, Given::Link(link));
            }
            outcome = self.send(request)?;
        }
        Some(())
    }
}
