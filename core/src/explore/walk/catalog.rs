//! A contract's operations as things to ask, with the kinds of resource that they take and give.

use std::collections::{BTreeMap, BTreeSet};

use super::Settings;
use super::hints::Hints;
use super::slots::{self, Form, Slot};
use crate::contract::conformance::Router;
use crate::contract::model::{Contract, Direction, Media, Operation, Trigger, is_json};
use crate::contract::schema::{Shape, Shapes};
use crate::explore::session::is_named_destructive;
use crate::plan::Route;
use crate::plan::contract::{is_read, reason_to_skip};
use crate::plan::nouns::{has_word, key_rank, noun, referent, words};
use crate::plan::wire;

/// How many times more is spent on the operation that the diff is most about.
const FOCUS: f64 = 4.0;
const PEOPLE: [&str; 7] = ["user", "member", "account", "customer", "person", "employee", "agent"];

pub(in crate::explore) struct Target<'d> {
    pub operation: &'d Operation<'d>,
    /// The kind of resource that its reply is about.
    pub kind: String,
    pub is_read: bool,
    /// It reads many of its kind.
    pub is_list: bool,
    /// Its reply is the contract, which has a comparison of its own.
    pub is_the_contract: bool,
    /// Why it is never asked, if it is not.
    pub left_out: Option<String>,
    /// It does something to the resource in its path, as `POST /loans/{id}/renew` does.
    pub(super) is_action: bool,
    pub(super) slots: Vec<Slot<'d>>,
    pub(super) media: Option<&'d Media<'d>>,
    /// From 1 to [`FOCUS`].
    pub(super) weight: f64,
}

impl Target<'_> {
    pub(super) fn is_delete(&self) -> bool {
        self.operation.method == "DELETE"
    }

    /// The slot of the resource that it reads or changes, or within which it does.
    pub(super) fn last_in_path(&self) -> Option<usize> {
        self.slots.iter().rposition(Slot::is_in_path)
    }

    /// The kind of the resource in that slot.
    pub(super) fn kind_in_path(&self) -> Option<&str> {
        self.slots[self.last_in_path()?].refers_to.as_deref()
    }

    /// The slot that its path ends in.
    pub(super) fn own_slot(&self) -> Option<usize> {
        self.last_in_path().filter(|_| segments(self.operation).last().is_some_and(|last| last.contains('{')))
    }

    /// Whether it may change or delete what is there already.
    pub fn may_change_data(&self) -> bool {
        let only_adds = self.operation.method == "POST"
            && self.may_create()
            && !is_named_destructive(self.operation.path);
        !self.is_read && !only_adds
    }

    pub(super) fn may_create(&self) -> bool {
        match self.operation.method.as_str() {
            "POST" => !self.is_action && self.own_slot().is_none(),
            method => method == "PUT" && self.own_slot().is_some(),
        }
    }
}

pub(in crate::explore) struct Catalog<'d> {
    pub targets: Vec<Target<'d>>,
    pub(super) shapes: Shapes<'d>,
    /// The kinds that some slot takes, each with the name of the first such slot.
    pub(super) kinds: BTreeMap<String, &'d str>,
    /// From the contract's `links`: by the name of a parameter, the field of a reply that fills it.
    pub(super) linked_fields: BTreeMap<&'d str, &'d str>,
    /// Each write of the routes with the next one, by target.
    pub(super) flows: BTreeSet<(usize, usize)>,
}

impl<'d> Catalog<'d> {
    /// The bodies of the `typed` routes serve as examples, and so does their order.
    pub fn new(contract: &'d Contract<'d>, hints: &Hints, settings: &Settings, typed: &[Route]) -> Self {
        let shapes = Shapes::new(&contract.terms);
        let router = Router::new(contract);
        let matched = Vec::from_iter(
            typed.iter().filter_map(|it| Some((router.operation("", &it.method, &it.path)?, it))),
        );
        let typed_for = |operation| {
            Vec::from_iter(
                matched.iter().filter(|(own, _)| std::ptr::eq(*own, operation)).map(|(_, route)| *route),
            )
        };
        let called = contract.operations.iter().filter(|operation| operation.trigger == Trigger::Client);
        let mut targets: Vec<_> =
            called.map(|it| target(it, &shapes, settings.reason_against(it), &typed_for(it))).collect();
        find_references(&mut targets);
        let serving = settings.contract_route.as_ref().and_then(|path| router.operation("", "GET", path));
        for target in targets.iter_mut().filter(|it| it.slots.iter().all(|slot| !slot.is_in_path())) {
            target.is_the_contract = serving.is_some_and(|serving| std::ptr::eq(serving, target.operation));
        }

        let mut kinds = BTreeMap::new();
        let slots = targets.iter().flat_map(|target| &target.slots);
        for slot in slots.clone().filter(|slot| slot.is_in_path()).chain(slots) {
            slot.refers_to.iter().for_each(|kind| _ = kinds.entry(kind.clone()).or_insert(slot.name));
        }
        for target in targets.iter_mut().filter(|target| !kinds.contains_key(&target.kind)) {
            if let Some(kind) = other_kinds(target, &shapes).find(|kind| kinds.contains_key(kind)) {
                target.is_action |=
                    !target.is_read && target.own_slot().is_none() && target.kind_in_path() == Some(&kind);
                target.kind = kind;
            }
        }
        weigh(&mut targets, hints);
        let linked_fields = targets.iter().flat_map(|target| links(target.operation)).collect();
        let write = |(operation, _): &(&Operation<'d>, &Route)| {
            targets.iter().position(|it| std::ptr::eq(it.operation, *operation) && !it.is_read)
        };
        let writes = Vec::from_iter(matched.iter().filter_map(write));
        let flows = writes.windows(2).map(|pair| (pair[0], pair[1])).collect();
        Self { targets, shapes, kinds, linked_fields, flows }
    }

    /// Spends all that it can on some operations. The others are asked for the resources that those need.
    pub fn focus_on(&mut self, wanted: impl Fn(&Operation<'_>) -> bool) {
        self.targets
            .iter_mut()
            .for_each(|target| target.weight = if wanted(target.operation) { FOCUS * FOCUS } else { 1.0 });
    }

    /// The indexes of the targets that may be asked.
    pub fn open(&self, wanted: impl Fn(&Target<'d>) -> bool) -> Vec<usize> {
        let is_open = |at: &usize| self.targets[*at].left_out.is_none() && wanted(&self.targets[*at]);
        (0..self.targets.len()).filter(is_open).collect()
    }

    /// Puts the targets that the diff is most about first.
    pub(super) fn heaviest_first(&self, mut targets: Vec<usize>) -> Vec<usize> {
        targets.sort_by(|a, b| self.targets[*b].weight.total_cmp(&self.targets[*a].weight));
        targets
    }

    /// The kind that a field of a reply names, as `author` and `author_id` do.
    pub(super) fn kind_named(&self, field: &str) -> Option<&str> {
        let words = referent(field).unwrap_or_else(|| words(field));
        (0..words.len())
            .find_map(|start| Some(self.kinds.get_key_value(&words[start..].concat())?.0.as_str()))
    }
}

fn segments<'d>(operation: &Operation<'d>) -> Vec<&'d str> {
    wire::path(operation)
        .split('?')
        .next()
        .unwrap_or_default()
        .split('/')
        .filter(|it| !it.is_empty())
        .collect()
}

/// `pets`, for `pets.json` too.
fn segment_noun(segment: &str) -> String {
    noun(segment.split(['.', ':']).next().unwrap_or_default())
}

fn target<'d>(
    operation: &'d Operation<'d>,
    shapes: &Shapes<'d>,
    left_out: Option<String>,
    typed: &[&Route],
) -> Target<'d> {
    let (segments, mut slots) = (segments(operation), slots::of(operation, shapes, typed));
    let named =
        |end: usize| segments[..end].iter().rfind(|it| !it.starts_with('{')).map(|it| segment_noun(it));
    for slot in slots.iter_mut().filter(|slot| slot.is_in_path() && slot.choices.is_empty()) {
        let at =
            segments.iter().position(|segment| segment.contains(&format!("{{{}}}", slot.name))).unwrap_or(0);
        let follows_a_name = at > 0 && !segments[at - 1].starts_with('{');
        let own = referent(slot.name).map_or_else(|| noun(slot.name), |words| words.concat());
        slot.refers_to = named(at).filter(|_| follows_a_name).or(Some(own));
    }

    let last = segments.last().copied().unwrap_or_default();
    let within = slots.iter().rfind(|slot| slot.is_in_path()).and_then(|slot| slot.refers_to.clone());
    let makes_one = last.ends_with('s') && !last.ends_with("status");
    let is_action = !is_read(operation) && within.is_some() && !last.ends_with('}') && !makes_one;
    let kind = within.filter(|_| is_action || last.starts_with('{')).or_else(|| named(segments.len()));
    let is_read = is_read(operation);
    let has_list = |shape: &Shape<'d>| !shape.is_any && !shape.arrays.is_empty();
    let replies = reply_shapes(operation, shapes);
    Target {
        operation,
        kind: kind.unwrap_or_default(),
        is_read,
        is_list: is_read
            && !last.contains('{')
            && (last.ends_with('s') || replies.iter().any(|it| has_list(it))),
        left_out: left_out.or_else(|| reason_to_skip(operation)),
        is_the_contract: false,
        is_action,
        slots,
        media: wire::media(operation),
        weight: 1.0,
    }
}

/// The shape of a success, and those of what it wraps.
fn reply_shapes<'d>(operation: &Operation<'d>, shapes: &Shapes<'d>) -> Vec<std::rc::Rc<Shape<'d>>> {
    let successes = operation.responses.iter().filter(|response| response.status.starts_with('2'));
    let media = successes.flat_map(|response| &response.content).find(|media| is_json(&media.essence()));
    let mut found = Vec::from_iter(media.map(|media| shapes.shape(media.schema)));
    let is_wrapper = |name: &str| has_word(name, &["data", "item", "result", "content", "record"]);
    while let Some(shape) = found.last().filter(|shape| !shape.is_any && found.len() < 4) {
        let wrapped = shape.objects.first().and_then(|object| {
            object.sent(Direction::Response).find(|(name, _)| is_wrapper(name)).map(|(_, field)| field.schema)
        });
        let Some(inner) = wrapped.or(shape.arrays.first().map(|list| list.item(0))) else { break };
        found.push(shapes.shape(inner));
    }
    found
}

/// What else a reply may be about: the name of its schema, or the collection of `/books/search`.
fn other_kinds<'d>(target: &Target<'d>, shapes: &Shapes<'d>) -> impl Iterator<Item = String> + use<> {
    let replies = reply_shapes(target.operation, shapes);
    let names = replies.iter().filter_map(|shape| shape.objects.first()?.name(shapes));
    let names = names.flat_map(|name| std::iter::once(noun(name)).chain(words(name).into_iter().take(1)));
    let before_last = segments(target.operation).into_iter().rev().nth(1).filter(|it| !it.starts_with('{'));
    Vec::from_iter(names.chain(before_last.map(segment_noun))).into_iter()
}

/// Gives a kind to each parameter and field whose name says that it takes a resource.
fn find_references(targets: &mut [Target<'_>]) {
    let in_paths = targets.iter().flat_map(|target| &target.slots).filter(|slot| slot.is_in_path());
    let by_parameter: BTreeMap<_, _> =
        in_paths.filter_map(|it| Some((noun(it.name), it.refers_to.clone()?))).collect();
    let mut known = BTreeSet::from_iter(by_parameter.values().cloned());
    known.extend(targets.iter().filter(|it| it.is_list || it.may_create()).map(|it| it.kind.clone()));

    for Target { slots, kind: own, is_read, .. } in targets {
        let holders =
            Vec::from_iter(slots.iter().map(|slot| slot.holder().map_or("", |holder| slots[holder].name)));
        let may_refer = |slot: &Slot<'_>| {
            !slot.is_in_path()
                && !slot.is_header()
                && slot.choices.is_empty()
                && matches!(slot.form, Form::Text | Form::Integer | Form::Number)
        };
        for (slot, holder) in slots.iter_mut().zip(holders).filter(|(slot, _)| may_refer(slot)) {
            let is_bare_key = key_rank(&noun(slot.name)).is_some();
            let about =
                referent(slot.name).unwrap_or_else(|| words(if is_bare_key { holder } else { slot.name }));
            let mut endings = (0..about.len()).map(|start| about[start..].concat());
            let is_id = has_word(slot.name, &["id", "uuid"]);
            let by_role = || match has_word(slot.name, &["parent"]) {
                true => Some(own.clone()),
                false => PEOPLE.iter().map(|word| noun(word)).find(|kind| known.contains(kind)),
            };
            let is_generic = is_id || has_word(slot.name, &["name", "key", "code", "number"]);
            let kind = (endings.find(|ending| known.contains(ending)))
                .or_else(|| {
                    by_parameter.get(&noun(slot.name)).filter(|_| !(is_bare_key && is_generic)).cloned()
                })
                .or_else(|| by_role().filter(|_| is_id && !is_bare_key));
            // The `sku` that a new product is given names no other product.
            slot.refers_to = kind.filter(|kind| kind != own || *is_read || (is_id && !is_bare_key));
        }
    }
}

/// A word that few operations have says more about which of them the diff touches.
fn weigh(targets: &mut [Target<'_>], hints: &Hints) {
    let words_of = |target: &Target<'_>| {
        let Operation { path, at, method, .. } = target.operation;
        let names = [*path, method, at.text("operationId").unwrap_or_default()];
        BTreeSet::from_iter(
            names.into_iter().chain(target.slots.iter().map(|slot| slot.name)).flat_map(words),
        )
    };
    let all: Vec<_> = targets.iter().map(words_of).collect();
    let mut counts = BTreeMap::new();
    all.iter().flatten().for_each(|word| *counts.entry(word).or_insert(0.0_f64) += 1.0);

    let score = |words: &BTreeSet<String>| {
        words.iter().map(|it| hints.closeness(it) / counts[it].sqrt()).sum::<f64>()
    };
    let best = all.iter().map(score).fold(f64::MIN_POSITIVE, f64::max);
    for (target, words) in targets.iter_mut().zip(&all) {
        target.weight = 1.0 + (FOCUS - 1.0) * score(words) / best;
    }
}

/// `petId: $response.body#/tag` gives `petId` and `tag`.
fn links<'d>(operation: &'d Operation<'d>) -> impl Iterator<Item = (&'d str, &'d str)> {
    let links = operation.responses.iter().flat_map(|response| response.at.map("links"));
    links.flat_map(|(_, link)| link.map("parameters")).filter_map(|(parameter, value)| {
        let pointer = value.node.as_str()?.strip_prefix("$response.body#")?;
        Some((parameter.rsplit('.').next()?, pointer.rsplit('/').next()?))
    })
}
