//! Reading one success for the resources and the values that it shows.

use std::collections::BTreeSet;

use jiff::civil::DateTime;

use super::{Fact, Resource, ResourceId, Resources};
use crate::catalog::{Catalog, Operation};
use crate::document::{Json, Kind, Node};
use crate::explore::tuning::{DEEPEST_FIELD, LONGEST_VALUE, MOST_FIELDS, MOST_ITEMS, MOST_VALUES_OF_A_NAME};
use crate::nouns::{has_word, noun, referent};
use crate::observation::secrets::sensitivity;
use crate::observation::snapshot::Headers;
use crate::plan::contract::step as member_step;
use crate::plan::last_segment;
use crate::plan::step::{Input, Step};
use crate::plan::value::StepId;

const STAGES: [&str; 4] = ["status", "state", "stage", "phase"];

/// The reply that is being read.
pub(in crate::explore) struct Shown<'s> {
    pub catalog: &'s Catalog,
    pub step: &'s Step,
    pub id: StepId,
    pub headers: &'s Headers,
    /// The resources in its path.
    pub in_path: &'s [ResourceId],
    pub cookies: &'s [Input],
}

impl Shown<'_> {
    fn operation(&self) -> &Operation {
        &self.catalog[self.step.operation]
    }
}

#[derive(Default)]
pub(in crate::explore) struct Extracted {
    /// The resource that it was about, if it was about one.
    pub subject: Option<ResourceId>,
    /// The resources of its kind in its lists.
    pub listed: Vec<ResourceId>,
    pub facts: Vec<Fact>,
    /// The resources and values that no earlier reply had.
    pub news: usize,
}

/// Where in a reply a value lies.
#[derive(Clone, Default)]
struct Spot<'s> {
    path: String,
    kind: Option<&'s str>,
    /// The nearest key above it.
    key: &'s str,
    depth: usize,
    is_in_a_list: bool,
    /// The resource that holds it.
    holder: Option<ResourceId>,
}

impl Resources {
    pub(in crate::explore) fn extract(&mut self, shown: &Shown<'_>, body: Option<Node<'_>>) -> Extracted {
        let (mut extracted, operation, known) = (Extracted::default(), shown.operation(), self.all.len());
        if let Some(body) = body {
            let spot = Spot { path: "$".to_owned(), kind: Some(&operation.kind), ..Spot::default() };
            self.visit(shown, body, spot, &mut extracted);
        }

        let is_about_its_path = operation.own_parameter().is_some() || operation.is_action;
        let located =
            shown.headers.get("location").filter(|_| operation.method == "POST" && operation.may_create());
        // A form may lead back to its list, or anywhere else.
        let is_a_member = |url: &&String| {
            let path = url.split('?').next().unwrap_or_default();
            let path = path.strip_prefix("http://").map_or(path, |it| it.trim_start_matches(|c| c != '/'));
            let is_fixed = |it: &str| !it.trim_end_matches('/').ends_with('}');
            !shown.catalog.template_of(path).is_some_and(is_fixed)
        };
        if let Some(id) = located.filter(is_a_member).and_then(|url| last_segment(url)) {
            let is_its_key = |it: &ResourceId| {
                self[*it].facts.first().is_some_and(|key| key.value.to_text() == id.to_text())
            };
            if extracted.subject.filter(is_its_key).is_none() {
                let mut facts = vec![self.fact(shown, "id", "segment:location".to_owned(), id)];
                facts.extend(extracted.subject.into_iter().flat_map(|it| self[it].facts.clone()));
                extracted.subject.into_iter().filter(|it| *it >= known).for_each(|it| self.delete(it));
                extracted.subject = Some(self.find_or_add(shown, &operation.kind, facts, true));
            }
        }
        extracted.subject = extracted.subject.or(shown.in_path.last().copied().filter(|_| is_about_its_path));

        let is_wanted = |name: &str| {
            name == "etag"
                || shown.catalog.linker.linked_fields.values().any(|it| it.eq_ignore_ascii_case(name))
        };
        for (name, value) in shown.headers.iter().filter(|(name, _)| is_wanted(name)) {
            let fact = self.fact(shown, name, format!("header:{name}"), Json::of(value));
            if let Some(subject) = extracted.subject.map(|it| &mut self.all[it]) {
                subject.facts.extend(subject.facts.iter().all(|it| it.name != *name).then(|| fact.clone()));
                subject.latest.retain(|it| it.name != *name);
                subject.latest.push(fact.clone());
            }
            self.note_value(fact, &mut extracted);
        }
        extracted.news += self.all.len() - known;
        extracted
    }

    fn fact(&self, shown: &Shown<'_>, name: &str, extraction: String, value: Json) -> Fact {
        let is_steady = self.is_steady(name, &value.to_text());
        Fact { name: name.to_owned(), value, step: shown.id, extraction, is_steady }
    }

    fn visit<'s>(&mut self, shown: &Shown<'s>, node: Node<'s>, spot: Spot<'s>, extracted: &mut Extracted) {
        if spot.depth > DEEPEST_FIELD {
            return;
        }
        if node.kind() == Kind::Array {
            return self.visit_list(shown, node, &spot, extracted);
        }

        let is_value = |it: &Node<'_>| !it.kind().is_container() && it.text().len() <= LONGEST_VALUE;
        let fact = |(name, value): (&str, Node<'_>)| {
            self.fact(shown, name, spot.path.clone() + &member_step(name), value.to_json())
        };
        let mut facts =
            Vec::from_iter(node.entries().filter(|(_, it)| is_value(it)).take(MOST_FIELDS).map(fact));
        if is_value(&node) && spot.is_in_a_list {
            let own = self.fact(shown, spot.key, spot.path.clone(), node.to_json());
            self.resource(shown, &spot, &[Fact { name: "id".to_owned(), ..own.clone() }], extracted);
            return self.note_value(own, extracted);
        }
        // A creation may answer with nothing but the new id.
        if is_value(&node) && shown.operation().method == "POST" && !node.text().contains(' ') {
            facts.push(self.fact(shown, "id", spot.path.clone(), node.to_json()));
        }
        let resource = self.resource(shown, &spot, &facts, extracted);
        for fact in facts.drain(..) {
            self.note_reference(shown, &fact, resource.or(spot.holder));
            self.note_value(fact, extracted);
        }
        for (key, inner) in node.entries().filter(|(_, inner)| inner.kind().is_container()).take(MOST_FIELDS)
        {
            // What has no id of its own only wraps what the reply is about.
            let kind = shown.catalog.linker.kind_named(key).or(spot.kind.filter(|_| resource.is_none()));
            let (path, holder) = (spot.path.clone() + &member_step(key), resource.or(spot.holder));
            self.visit(
                shown,
                inner,
                Spot { path, kind, key, depth: spot.depth + 1, holder, ..spot },
                extracted,
            );
        }
    }

    fn visit_list<'s>(
        &mut self,
        shown: &Shown<'s>,
        list: Node<'s>,
        spot: &Spot<'s>,
        extracted: &mut Extracted,
    ) {
        let label = self.label(list);
        for (index, item) in list.items().take(MOST_ITEMS).enumerate() {
            // An item is found again by what it is called, since its place may be another in a later start.
            let step = match label.and_then(|name| Some((member_step(name), item.get(name)?))) {
                Some((member, value)) => format!("?@{member}=={}", value.to_json().as_str()),
                None if self.recurs(item) => format!("?@=={}", item.to_json().as_str()),
                None => index.to_string(),
            };
            // Bare values are resources only in a list that is named for them, or that was asked for.
            let is_of_resources = item.kind() == Kind::Object
                || shown.catalog.linker.kind_named(spot.key).is_some()
                || (shown.operation().is_list && spot.depth == 0);
            let (path, kind) = (format!("{}[{step}]", spot.path), spot.kind.filter(|_| is_of_resources));
            self.visit(
                shown,
                item,
                Spot { path, kind, depth: spot.depth + 1, is_in_a_list: true, ..*spot },
                extracted,
            );
        }
    }

    /// The resource that an object stands for, if it has a field to identify one.
    fn resource(
        &mut self,
        shown: &Shown<'_>,
        spot: &Spot<'_>,
        facts: &[Fact],
        extracted: &mut Extracted,
    ) -> Option<ResourceId> {
        let (kind, operation) = (spot.kind?, shown.operation());
        let is_a_key = |it: &Fact| !matches!(it.value.as_str(), "null" | "true" | "false" | "\"\"");
        let rank = |it: &Fact| shown.catalog.linker.key_rank(&it.name, kind, None).filter(|_| is_a_key(it));
        let (_, key) = facts.iter().enumerate().filter_map(|(at, fact)| Some((rank(fact)?, at))).min()?;
        let mut facts = facts.to_vec();
        facts.swap(0, key);

        let is_subject = !spot.is_in_a_list
            && spot.holder.is_none()
            && kind == operation.kind
            && extracted.subject.is_none();
        let is_known = self.find(kind, &facts[0].value.to_text(), shown.in_path).is_some();
        // A POST to a resource that answers with another id has made something within it.
        if is_subject && !is_known && operation.method == "POST" && operation.own_parameter().is_some() {
            let inner = shown.catalog.kind_below(&operation.path)?;
            return Some(self.find_or_add(shown, &inner, facts, true));
        }
        // The reply to an action may be a receipt, with an id of its own.
        if is_subject && operation.is_action && !is_known {
            return None;
        }
        let id = self.find_or_add(shown, kind, facts.clone(), is_subject);
        if let Some(holder) = spot.holder.filter(|holder| *holder != id) {
            self.all[holder].related.insert(id);
            self.all[id].parents.extend((!is_known && spot.is_in_a_list).then_some(holder));
        }
        extracted
            .listed
            .extend((spot.is_in_a_list && spot.holder.is_none() && kind == operation.kind).then_some(id));
        if is_subject {
            (extracted.subject, self.all[id].latest) = (Some(id), facts);
        }
        Some(id)
    }

    fn find_or_add(
        &mut self,
        shown: &Shown<'_>,
        kind: &str,
        facts: Vec<Fact>,
        is_subject: bool,
    ) -> ResourceId {
        let parents = Vec::from_iter(shown.in_path.iter().copied().filter(|it| self[*it].kind != kind));
        let (text, owner) = (facts[0].value.to_text().into_owned(), shown.step.caller);
        let stage = facts.iter().find(|it| STAGES.contains(&&*it.name.to_lowercase()));
        let stage = stage.map(|it| it.value.to_text().into_owned());
        let is_made = is_subject && shown.operation().method == "POST" && shown.operation().may_create();

        // The id of a deleted one may be given out again.
        let Some(id) = self.find(kind, &text, &parents).filter(|it| !(self[*it].is_gone && is_made)) else {
            let (kind, cookies, seen_by) = (kind.to_owned(), shown.cookies.to_vec(), [owner].into());
            return self.add(
                text,
                Resource { kind, facts, stage, parents, owner, seen_by, cookies, ..Resource::default() },
            );
        };
        let known = &mut self.all[id];
        known.seen_by.insert(owner);
        known.stage = stage.or(known.stage.take());
        if known.facts.len() < facts.len() {
            let added = Vec::from_iter(
                facts.into_iter().filter(|it| known.facts.iter().all(|own| own.name != it.name)),
            );
            known.facts.extend(added);
        }
        id
    }

    /// Whether a value is a text that every start has.
    fn recurs(&self, value: Node<'_>) -> bool {
        value.as_str().is_some_and(|text| {
            text.len() <= LONGEST_VALUE / 20 && self.is_steady("", text) && self.unique(text).is_none()
        })
    }

    /// A field whose text recurs, and is another in each item of a list.
    fn label<'d>(&self, list: Node<'d>) -> Option<&'d str> {
        let tells_apart = |name: &&str| {
            let texts = list.items().map(|item| item.get(name).filter(|it| self.recurs(*it))?.as_str());
            let texts = texts.take(MOST_ITEMS).collect::<Option<BTreeSet<_>>>();
            texts.is_some_and(|texts| texts.len() == list.count().min(MOST_ITEMS))
                && sensitivity(name).is_none()
        };
        list.items().next().filter(|_| list.count() > 1)?.entries().map(|(name, _)| name).find(tells_apart)
    }

    /// `author_id` shows that there is such an author.
    fn note_reference(&mut self, shown: &Shown<'_>, fact: &Fact, holder: Option<ResourceId>) {
        let is_id =
            fact.name.len() > 2 && fact.name.to_lowercase().ends_with("id") && fact.value.as_str() != "null";
        if !is_id || referent(&fact.name).is_none() || !has_word(&fact.name, &["id", "uuid"]) {
            return;
        }
        let Some(kind) = shown.catalog.linker.kind_named(&fact.name) else { return };
        let known = self.find(kind, &fact.value.to_text(), shown.in_path);
        // One that lies within others cannot be asked for without them.
        let depth = shown.catalog.linker.depth_of(kind);
        let within = shown.in_path.get(..depth).map(|in_path| Shown { in_path, ..*shown });
        let key = vec![Fact { name: "id".to_owned(), ..fact.clone() }];
        let Some(named) = known.or_else(|| Some(self.find_or_add(&within?, kind, key, false))) else {
            return;
        };
        if let Some(holder) = holder.filter(|holder| *holder != named) {
            self.all[holder].related.insert(named);
        }
    }

    fn note_value(&mut self, fact: Fact, extracted: &mut Extracted) {
        let known = self.values.entry(noun(&fact.name)).or_default();
        // Whether two times are equal is chance, and must not change the plan.
        if known.len() < MOST_VALUES_OF_A_NAME
            && !(known.iter().any(|it| it.value == fact.value) && fact.is_steady)
        {
            known.push(fact.clone());
            extracted.news += 1;
        }
        self.moments.extend(moment(&fact).filter(|_| self.moments.len() < MOST_FIELDS));
        extracted.facts.push(fact);
    }
}

/// A day, or a round time on one. Any other time was read from the clock.
fn moment(fact: &Fact) -> Option<DateTime> {
    let text = fact.value.as_str().strip_prefix('"')?.trim_end_matches('"');
    let (day, time) = text.split_at_checked(10).filter(|(day, _)| day.as_bytes()[4] == b'-')?;
    let is_round = time.is_empty()
        || (matches!(time.get(5..9), Some("0:00" | "5:00"))
            && !has_word(&fact.name, &["created", "updated", "modified"]));
    format!("{day}{}", time.get(..9).unwrap_or_default()).parse().ok().filter(|_| is_round)
}
