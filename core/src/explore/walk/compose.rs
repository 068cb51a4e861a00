//! Fills an operation's slots, so that it gets through in all but what is being probed.

use std::collections::{BTreeMap, BTreeSet};

use jiff::ToSpan;
use jiff::civil::{DateTime, datetime};

use super::fresh::{Domain, Occasion};
use super::probes::{Origin, Probe};
use super::slots::{Form, Place, Slot};
use super::step::{Given, Link, Step};
use super::walker::Walker;
use super::world::Fact;
use crate::document::Json;
use crate::plan::nouns::{has_word, noun};

/// So few that two ranges of dates sometimes overlap.
const DAYS: i32 = 60;
/// The chance of an optional slot that can name a resource of the circle.
const TIES: f64 = 0.6;
/// One request in so many takes its values from their usual origin, however that has fared.
const SECOND_CHANCES: usize = 5;
/// A plan knows no clock.
const FAR_AHEAD: DateTime = datetime(2041, 3, 4, 0, 0, 0, 0);

/// What a request is to be like.
#[derive(Debug, Clone, Default)]
pub(super) struct Wish {
    /// Any who is likely to get through, unless given.
    pub caller: Option<usize>,
    pub probes: Vec<(usize, Probe)>,
    /// The chance of each optional slot.
    pub optional: f64,
    /// Resources to name before any others, the last one first.
    pub circle: Vec<usize>,
    /// It names resources that are made for it.
    pub anew: bool,
    /// It is to make a resource, under an id of its own choice if it is a PUT.
    pub creates: bool,
    /// Values come from any origin, and not from the most promising.
    pub ventures: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Request {
    pub step: Step,
    pub origins: BTreeMap<usize, Origin>,
    /// The resource in each slot that names one.
    pub named: BTreeMap<usize, usize>,
    /// A refusal of it says nothing against its other values.
    pub is_probe: bool,
}

impl Walker<'_, '_, '_> {
    /// `None` if a value cannot be had.
    pub fn compose(&mut self, index: usize, wish: &Wish) -> Option<Request> {
        let target = &self.catalog.targets[index];
        let caller = wish.caller.unwrap_or_else(|| self.likely_caller(index, &wish.circle));
        let step = Step { target: index, caller, ..Step::default() };
        let mut request = Request { step, is_probe: !wish.probes.is_empty(), ..Request::default() };
        let wanted = self.wanted(index, wish);
        self.serial = self.new_serial();
        let occasion = Occasion { serial: self.serial, moment: self.moment() };

        // The innermost resource of a path decides those around it.
        let in_path = target.last_in_path().map_or(0, |last| last + 1);
        for at in (0..in_path).rev().chain(in_path..target.slots.len()) {
            let slot = &target.slots[at];
            let is_held = match (slot.place, slot.holder().map(|holder| request.step.inputs.get(&holder))) {
                (_, None) => true,
                (Place::Field { variant, .. }, Some(holder)) => holder == Some(&Given::Parts(variant)),
                (_, Some(holder)) => matches!(holder, Some(Given::Parts(_) | Given::Repeated(_))),
            };
            let probe = wish.probes.iter().find(|(own, _)| *own == at).map(|(_, probe)| probe);
            if !is_held || !(slot.is_required || wanted.contains(&at)) || probe == Some(&Probe::Omitted) {
                continue;
            }
            let given = match probe {
                None | Some(Probe::Usual) if slot.is_container() => {
                    Some(Given::Parts(variant_of(at, &wanted, &target.slots)))
                }
                None | Some(Probe::Usual) => self.usual(&mut request, at, wish, occasion),
                Some(probe) => self.probed(&mut request, at, probe, wish, occasion),
            };
            match given {
                Some(given) => _ = request.step.inputs.insert(at, given),
                None if slot.is_required || probe.is_some() => return None,
                None => {}
            }
        }
        Some(request)
    }

    /// Mostly near one that the data has, since a service may take only some days, and ranges should meet.
    fn moment(&mut self) -> DateTime {
        let known = self.rng.choice(self.world.moments.keys()).copied().filter(|_| self.rng.u8(0..4) > 0);
        let (from, days) = match known {
            Some(known) => (known, [-3, -2, -1, 0, 0, 0, 1, 2, 7, 14][self.rng.usize(0..10)]),
            None => (FAR_AHEAD, self.rng.i32(0..DAYS)),
        };
        let day = from.checked_add(days.days()).unwrap_or(from);
        if day.hour() > 0 && self.rng.bool() { day } else { day.date().at(self.rng.i8(9..16), 0, 0, 0) }
    }

    /// The optional slots to fill, with all that hold them.
    fn wanted(&mut self, index: usize, wish: &Wish) -> BTreeSet<usize> {
        let slots = &self.catalog.targets[index].slots;
        let is_write = !self.catalog.targets[index].is_read;
        // Resources bear on each other only once something ties them together.
        let chance = |slot: &Slot<'_>| {
            let mut kinds = wish.circle.iter().map(|at| &self.world.resources[*at].kind);
            let may_tie = is_write && kinds.any(|kind| slot.refers_to.as_ref() == Some(kind));
            if may_tie { wish.optional.max(TIES) } else { wish.optional }
        };
        let mut by_chance = Vec::from_iter(
            (0..slots.len()).filter(|at| self.rng.f64() < chance(&slots[*at]) && !slots[*at].is_header()),
        );
        // An update without a field changes nothing.
        let is_field =
            |at: &usize| matches!(slots[*at].place, Place::Field { .. }) && !slots[*at].is_container();
        let fields = Vec::from_iter((0..slots.len()).filter(is_field));
        let is_sent =
            |at: &usize| by_chance.contains(at) || with_holders(slots, *at).all(|it| slots[it].is_required);
        let is_empty = self.catalog.targets[index].operation.method == "PATCH"
            && wish.probes.is_empty()
            && !fields.iter().any(is_sent);
        by_chance.extend(self.rng.choice(fields).filter(|_| is_empty));
        let all = wish
            .probes
            .iter()
            .map(|(at, _)| *at)
            .chain(self.lore[index].needed.iter().copied())
            .chain(by_chance);
        all.flat_map(|at| with_holders(slots, at)).collect()
    }

    fn likely_caller(&mut self, index: usize, circle: &[usize]) -> usize {
        let lore = &self.lore[index];
        let owner = circle.last().map(|resource| self.world.resources[*resource].owner);
        let (proven, others): (Vec<_>, Vec<_>) = self.people().partition(|caller| lore.lets_through(*caller));
        let untried = Vec::from_iter(others.iter().copied().filter(|caller| lore.rebuffs(*caller) == 0));
        let likely =
            [proven, untried, others].into_iter().find(|callers| !callers.is_empty()).unwrap_or_default();
        owner.filter(|owner| likely.contains(owner)).or_else(|| self.rng.choice(likely)).unwrap_or(0)
    }

    fn usual(&mut self, request: &mut Request, at: usize, wish: &Wish, occasion: Occasion) -> Option<Given> {
        use Origin::{Current, Example, Fresh, Resource, Seen, Smallest};
        let (index, target) = (request.step.target, &self.catalog.targets[request.step.target]);
        let slot = &target.slots[at];
        let origins = match &slot.refers_to {
            _ if wish.creates && target.own_slot() == Some(at) => vec![Fresh],
            _ if slot.is_condition() => vec![Current],
            Some(kind) if self.spares(index, kind) => vec![Resource],
            Some(_) => vec![Resource, Seen, Example, Fresh],
            None if has_word(slot.name, &["version", "revision", "etag"]) => vec![Current, Example, Fresh],
            None if !slot.choices.is_empty() => vec![Fresh, Example],
            None if !slot.is_in_body() && !slot.is_header() => vec![Example, Seen, Fresh, Smallest],
            None => vec![Fresh, Example, Seen, Smallest, Current],
        };
        // The few values that replies have shown would otherwise displace new ones for good.
        let lore = &self.lore[index];
        let is_due = occasion.serial.is_multiple_of(SECOND_CHANCES) && lore.may_be_unlucky(at, origins[0]);
        let mut origins = if is_due { origins } else { lore.ranked(at, origins) };
        if wish.ventures && origins[0] != Resource {
            self.rng.shuffle(&mut origins);
        }
        origins.into_iter().find_map(|origin| {
            let given = self.draw(request, at, origin, wish, occasion)?;
            request.origins.insert(at, origin);
            Some(given)
        })
    }

    fn draw(
        &mut self,
        request: &mut Request,
        at: usize,
        origin: Origin,
        wish: &Wish,
        occasion: Occasion,
    ) -> Option<Given> {
        let target = &self.catalog.targets[request.step.target];
        let slot = &target.slots[at];
        let domain = Domain { slot, shapes: &self.catalog.shapes };
        let name = if slot.is_condition() { "etag".to_owned() } else { noun(slot.name) };
        let fact = match origin {
            Origin::Fresh if !slot.choices.is_empty() => {
                let open = self.open_choices(request, at);
                let choices = if open.is_empty() { &slot.choices } else { &open };
                return self.rng.choice(choices).cloned().map(Given::Literal);
            }
            Origin::Fresh => return domain.fresh(&mut self.rng, occasion).map(Given::Literal),
            Origin::Example => return self.rng.choice(&slot.examples).cloned().map(Given::Literal),
            Origin::Smallest => return domain.smallest().map(Given::Literal),
            Origin::Resource => {
                let resource = self.pick(request, at, wish)?;
                return self.name(request, at, resource);
            }
            Origin::Seen => self.rng.choice(self.world.values.get(&name)?)?.clone(),
            Origin::Current | Origin::First => {
                let subject = target.last_in_path().and_then(|own| request.named.get(&own));
                let subject =
                    subject.map(|subject| &self.world.resources[*subject]).filter(|_| !target.is_list);
                let facts = match subject {
                    Some(subject) if origin == Origin::Current => {
                        [&subject.latest[..], &subject.facts].concat()
                    }
                    Some(subject) => subject.facts.clone(),
                    None => self.outer_facts.get(&request.step.target)?.clone(),
                };
                let fact = facts.into_iter().find(|fact| noun(&fact.name) == noun(&name))?;
                return Some(self.link(&fact, slot.name, None));
            }
        };
        Some(self.quote(&fact, slot.name))
    }

    /// The stage of the resource in a request's path.
    pub fn stage(&self, request: &Request) -> Option<String> {
        let subject = request.named.get(&self.catalog.targets[request.step.target].last_in_path()?)?;
        self.world.resources.get(*subject)?.stage.clone()
    }

    /// The values of an enum that were not refused at that stage.
    pub fn open_choices(&self, request: &Request, at: usize) -> Vec<Json> {
        let (stage, lore) = (self.stage(request).unwrap_or_default(), &self.lore[request.step.target]);
        let is_open =
            |choice: &&Json| lore.moves.get(&(stage.clone(), at, choice.as_str().to_owned())) != Some(&false);
        self.catalog.targets[request.step.target].slots[at].choices.iter().filter(is_open).cloned().collect()
    }

    fn probed(
        &mut self,
        request: &mut Request,
        at: usize,
        probe: &Probe,
        wish: &Wish,
        occasion: Occasion,
    ) -> Option<Given> {
        let slot = &self.catalog.targets[request.step.target].slots[at];
        let kind = slot.refers_to.as_deref().unwrap_or_default();
        match probe {
            Probe::Usual | Probe::Omitted => None,
            Probe::Literal(value) => Some(Given::Literal(value.clone())),
            Probe::Variant(variant) => Some(Given::Parts(*variant)),
            Probe::Repeated(times) => Some(Given::Repeated(*times)),
            Probe::Raw(text) => Some(Given::Raw(text)),
            Probe::From(origin) => self.draw(request, at, *origin, wish, occasion),
            Probe::Seen(name, nth) => {
                let fact = self.world.values.get(name)?.get(*nth)?.clone();
                Some(self.quote(&fact, slot.name))
            }
            Probe::Known(nth) => {
                let resource = self.world.alive(kind).nth(*nth)?;
                self.name(request, at, resource)
            }
            Probe::Deleted => {
                let resource = self.world.resources.iter().rposition(|it| it.kind == kind && it.is_gone)?;
                self.name(request, at, resource)
            }
            Probe::Unknown => {
                let known =
                    self.world.resources.iter().find(|it| it.kind == kind).map(|it| &it.facts[0].value);
                Some(Given::Literal(unknown_like(known, slot.form)))
            }
        }
    }

    /// What a slot takes to name a resource.
    fn name(&mut self, request: &mut Request, at: usize, index: usize) -> Option<Given> {
        let slot = &self.catalog.targets[request.step.target].slots[at];
        let (resource, domain) =
            (self.world.resources.get(index)?, Domain { slot, shapes: &self.catalog.shapes });
        request.named.insert(at, index);
        if let Some(id) = resource.chosen_id.clone().filter(|_| resource.facts[0].extraction.is_empty()) {
            return Some(Given::Literal(id));
        }
        let rank = |fact: &Fact| self.world.key_rank(&fact.name, slot.name, &resource.kind, self.catalog);
        let keys =
            resource.facts.iter().filter_map(|fact| Some(((!domain.fits(&fact.value), rank(fact)?), fact)));
        let key = keys.min_by_key(|(rank, _)| *rank).map_or(&resource.facts[0], |(_, fact)| fact).clone();
        Some(self.link(&key, slot.name, Some(resource.kind.clone())))
    }

    fn quote(&mut self, fact: &Fact, name: &str) -> Given {
        if fact.is_steady() { Given::Literal(fact.value.clone()) } else { self.link(fact, name, None) }
    }

    /// `name` is what the variable is to be called, and `kind` that of the resource whose id it is.
    pub fn link(&mut self, fact: &Fact, name: &str, kind: Option<String>) -> Given {
        let (is_seeded, links) = (self.sent_steps.shows_the_seed(fact.step), &mut self.sent_steps.links);
        let index = *self.link_indexes.entry((fact.step, fact.extraction.clone())).or_insert_with(|| {
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            links.push(Link {
                step: fact.step,
                extraction: fact.extraction.clone(),
                variable: format!(
                    "{}_{}",
                    name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()),
                    links.len() + 1
                ),
                value: fact.value.clone(),
                is_constant: kind.is_some() && is_seeded && fact.is_steady(),
            });
            links.len() - 1
        });
        Given::Link(index)
    }
}

/// A slot, and the objects and lists that it lies in.
fn with_holders<'s>(slots: &'s [Slot<'_>], at: usize) -> impl Iterator<Item = usize> + 's {
    std::iter::successors(Some(at), |at| slots[*at].holder())
}

/// The variant of an object that holds the fields which are wanted in it.
fn variant_of(object: usize, wanted: &BTreeSet<usize>, slots: &[Slot<'_>]) -> usize {
    let variant = |at: &usize| match slots[*at].place {
        Place::Field { of, variant } if of == object => Some(variant),
        _ => None,
    };
    wanted.iter().find_map(variant).unwrap_or(0)
}

/// An id that is well formed, and that nothing has.
fn unknown_like(known: Option<&Json>, form: Form) -> Json {
    let known =
        known.filter(|known| known.as_str().starts_with('"') && form == Form::Text).map(Json::to_text);
    let Some(text) = known.filter(|text| text.parse::<u32>().is_err()) else {
        return if form == Form::Text { Json::of("999999") } else { Json::of(&999_999) };
    };
    if text.len() == 36 && text.matches('-').count() == 4 {
        return Json::of("00000000-0000-4000-8000-000000000000");
    }
    let prefix =
        text.find(['_', '-']).filter(|end| *end <= 5 && text[..*end].chars().all(char::is_alphabetic));
    let (prefix, rest) = text.split_at(prefix.map_or(0, |end| end + 1));
    Json::of(&format!("{prefix}{}", "0".repeat(rest.len().max(1))))
}
