//! Reading one reply for the resources and the values that it shows.

use std::collections::BTreeSet;

use jiff::civil::DateTime;

use super::catalog::{Catalog, Target};
use super::world::{Fact, Resource, World, is_steady};
use crate::document::{Json, Kind, Node};
use crate::observation::secrets::sensitivity;
use crate::observation::snapshot::Headers;
use crate::plan::contract::step as member_step;
use crate::plan::last_segment;
use crate::plan::nouns::{has_word, noun, referent};

const DEEPEST: usize = 5;
const MOST_ITEMS: usize = 50;
const MOST_FIELDS: usize = 60;
const MOST_VALUES_OF_A_NAME: usize = 24;
const MOST_MOMENTS: usize = 200;
const STAGES: [&str; 4] = ["status", "state", "stage", "phase"];
const LONGEST_VALUE: usize = 2000;
const LONGEST_LABEL: usize = 100;

/// The request whose reply is being read.
pub(super) struct Source<'s, 'd> {
    pub catalog: &'s Catalog<'d>,
    pub target: &'s Target<'d>,
    pub step: usize,
    pub caller: usize,
    /// The resources in its path.
    pub in_path: Vec<usize>,
    /// What its path ends in, where that is no known resource.
    pub chosen_id: Option<Json>,
}

/// What one reply held.
#[derive(Default)]
pub(super) struct Harvest {
    /// The resource that it was about, if it was about one.
    pub subject: Option<usize>,
    /// The resources of its kind in its lists.
    pub listed: Vec<usize>,
    /// The length of its longest list.
    pub length: usize,
    /// The values outside its lists.
    pub outer: Vec<Fact>,
    /// The names of its fields, as nouns.
    pub names: BTreeSet<String>,
}

/// Where in a reply a value lies.
#[derive(Clone)]
struct Spot<'s> {
    path: String,
    kind: Option<&'s str>,
    /// The nearest key above it.
    key: &'s str,
    depth: usize,
    is_in_a_list: bool,
    /// The resource that holds it.
    holder: Option<usize>,
}

impl World {
    /// Learns from a success.
    pub fn harvest(&mut self, source: &Source<'_, '_>, headers: &Headers, body: Option<Node<'_>>) -> Harvest {
        let (mut harvest, kind) = (Harvest::default(), &source.target.kind);
        let header = |name: &str, extraction: &str, value: Json| Fact {
            name: name.to_owned(),
            value,
            step: source.step,
            extraction: extraction.to_owned(),
        };
        let located =
            headers.get("location").filter(|_| source.target.may_create()).and_then(|url| last_segment(url));
        if let (Some(id), Some(body)) = (&located, body) {
            let mut fields = body.descendants().flat_map(Node::entries);
            let field =
                fields.find(|(_, value)| !value.kind().is_container() && value.text() == id.to_text());
            self.located_by.extend(field.map(|(name, _)| (kind.clone(), name.to_owned())));
        }
        if let Some(body) = body {
            let spot = Spot {
                path: "$".to_owned(),
                kind: Some(kind),
                key: "",
                depth: 0,
                is_in_a_list: false,
                holder: None,
            };
            self.visit(source, body, spot, &mut harvest);
        }

        let own = source
            .in_path
            .last()
            .copied()
            .filter(|_| source.target.own_slot().is_some() || source.target.is_action);
        if harvest.subject.is_none() {
            let id = (source.chosen_id.clone().map(|id| header("id", "", id)))
                .or_else(|| Some(header("id", "segment:location", located?)));
            harvest.subject = id.map(|id| self.find_or_add(source, kind, vec![id], true)).or(own);
        }
        if let Some(subject) = harvest.subject.map(|at| &mut self.resources[at]) {
            subject.chosen_id = subject.chosen_id.take().or(source.chosen_id.clone());
            if let Some(tag) = headers.get("etag") {
                subject.latest.retain(|fact| fact.name != "etag");
                subject.latest.push(header("etag", "header:etag", Json::of(tag)));
                if subject.facts.iter().all(|fact| fact.name != "etag") {
                    subject.facts.extend(subject.latest.last().cloned());
                }
            }
        }
        harvest.outer.extend(headers.get("etag").map(|tag| header("etag", "header:etag", Json::of(tag))));
        harvest
    }

    fn visit<'s>(&mut self, source: &Source<'s, '_>, node: Node<'s>, spot: Spot<'s>, harvest: &mut Harvest) {
        if spot.depth > DEEPEST {
            return;
        }
        if node.kind() == Kind::Array {
            harvest.length = harvest.length.max(node.count());
            let label = self.label(node);
            for (index, item) in node.items().take(MOST_ITEMS).enumerate() {
                // An item is found again by what it is called, since its place may be another in a later start.
                let step = match label.and_then(|name| Some((member_step(name), item.get(name)?))) {
                    Some((member, value)) => format!("?@{member}=={}", value.to_json().as_str()),
                    None if self.recurs(item) => format!("?@=={}", item.to_json().as_str()),
                    None => index.to_string(),
                };
                // Bare values are resources only in a list that is named for them, or that was asked for.
                let kind = spot.kind.filter(|_| {
                    item.kind().is_container()
                        || source.catalog.kind_named(spot.key).is_some()
                        || (source.target.is_list && !spot.is_in_a_list)
                });
                let path = format!("{}[{step}]", spot.path);
                if item.kind() == Kind::String && item.text().len() <= LONGEST_VALUE {
                    let (name, extraction) = (spot.key.to_owned(), path.clone());
                    self.note_value(
                        &Fact { name, value: item.to_json(), step: source.step, extraction },
                        harvest,
                    );
                }
                self.visit(
                    source,
                    item,
                    Spot { path, kind, depth: spot.depth + 1, is_in_a_list: true, ..spot },
                    harvest,
                );
            }
            return;
        }

        let facts = facts(node, &spot, source);
        let resource = self.resource(source, &spot, &facts, harvest);
        for fact in facts {
            self.note_reference(source, &fact, resource.or(spot.holder));
            if node.kind() == Kind::Object {
                self.note_value(&fact, harvest);
            }
            harvest.outer.extend((!spot.is_in_a_list).then_some(fact));
        }
        for (name, inner) in node.entries().filter(|(_, inner)| inner.kind().is_container()) {
            // What has no id of its own only wraps what the reply is about.
            let kind = source.catalog.kind_named(name).or(spot.kind.filter(|_| resource.is_none()));
            let path = format!("{}{}", spot.path, member_step(name));
            let inner_spot = Spot {
                path,
                kind,
                key: name,
                depth: spot.depth + 1,
                holder: resource.or(spot.holder),
                ..spot
            };
            self.visit(source, inner, inner_spot, harvest);
        }
    }

    /// The resource that an object stands for, if it has a field to identify one.
    fn resource(
        &mut self,
        source: &Source<'_, '_>,
        spot: &Spot<'_>,
        facts: &[Fact],
        harvest: &mut Harvest,
    ) -> Option<usize> {
        let (kind, slot) = source.catalog.kinds.get_key_value(spot.kind?)?;
        let rank = |fact: &Fact| self.key_rank(&fact.name, slot, kind, source.catalog);
        let (_, key) = facts.iter().enumerate().filter_map(|(at, fact)| Some((rank(fact)?, at))).min()?;
        let mut ordered = facts.to_vec();
        ordered.swap(0, key);

        let is_subject = !spot.is_in_a_list
            && spot.holder.is_none()
            && *kind == source.target.kind
            && harvest.subject.is_none();
        let is_known = self.indexes.contains_key(&(kind.clone(), ordered[0].value.to_text().into_owned()));
        // The reply to an action may be a receipt, with an id of its own.
        if is_subject && source.target.is_action && !is_known {
            return None;
        }
        let at = self.find_or_add(source, kind, ordered.clone(), is_subject);
        if let Some(holder) = spot.holder.filter(|holder| *holder != at) {
            self.resources[holder].related.insert(at);
            if !is_known && spot.is_in_a_list {
                self.resources[at].parents.push(holder);
            }
        }
        harvest.listed.extend((spot.is_in_a_list && *kind == source.target.kind).then_some(at));
        if is_subject {
            harvest.subject = Some(at);
            self.resources[at].latest = ordered;
        }
        Some(at)
    }

    fn find_or_add(
        &mut self,
        source: &Source<'_, '_>,
        kind: &str,
        facts: Vec<Fact>,
        is_subject: bool,
    ) -> usize {
        let parents =
            Vec::from_iter(source.in_path.iter().copied().filter(|at| self.resources[*at].kind != kind));
        let twins = self.indexes.entry((kind.to_owned(), facts[0].value.to_text().into_owned())).or_default();
        let is_new = is_subject && source.target.may_create();
        let stage = facts
            .iter()
            .find(|fact| STAGES.contains(&&*fact.name.to_lowercase()))
            .map(|fact| fact.value.to_text().into_owned());
        let is_elsewhere = |known: &Resource| {
            let differ =
                |(a, b): (&usize, &usize)| a != b && self.resources[*a].kind == self.resources[*b].kind;
            known.parents.iter().zip(&parents).any(differ) || (known.is_gone && is_new)
        };
        if let Some(at) = twins.iter().copied().rfind(|at| !is_elsewhere(&self.resources[*at])) {
            let known = &mut self.resources[at];
            known.seen_by.insert(source.caller);
            known.stage = stage.or(known.stage.take());
            if known.facts.len() < facts.len() {
                let added = Vec::from_iter(
                    facts.into_iter().filter(|it| known.facts.iter().all(|own| own.name != it.name)),
                );
                known.facts.extend(added);
            }
            return at;
        }
        twins.push(self.resources.len());
        self.first_stages.extend(stage.clone().filter(|_| is_new).map(|stage| (kind.to_owned(), stage)));
        self.resources.push(Resource {
            stage,
            kind: kind.to_owned(),
            facts,
            latest: Vec::new(),
            chosen_id: None,
            related: parents.iter().copied().collect(),
            parents,
            owner: source.caller,
            seen_by: [source.caller].into(),
            is_made: is_new,
            is_gone: false,
        });
        self.resources.len() - 1
    }

    /// Whether a value is a text that every start has.
    fn recurs(&self, value: Node<'_>) -> bool {
        let is_plain = |text: &str| text.len() <= LONGEST_LABEL && !text.contains("{{");
        value.as_str().is_some_and(|text| is_plain(text) && (self.given.contains(text) || is_steady(text)))
    }

    /// A field whose text recurs, and is another in each item of a list.
    fn label<'d>(&self, list: Node<'d>) -> Option<&'d str> {
        let tells_apart = |name: &&str| {
            let texts = list.items().map(|item| item.get(name).filter(|it| self.recurs(*it))?.as_str());
            let texts = texts.take(MOST_ITEMS).collect::<Option<BTreeSet<_>>>();
            sensitivity(name).is_none()
                && texts.is_some_and(|texts| texts.len() == list.count().min(MOST_ITEMS))
        };
        list.items().next().filter(|_| list.count() > 1)?.entries().map(|(name, _)| name).find(tells_apart)
    }

    /// `author_id` shows that there is such an author.
    fn note_reference(&mut self, source: &Source<'_, '_>, fact: &Fact, holder: Option<usize>) {
        let is_id = referent(&fact.name).is_some() && has_word(&fact.name, &["id", "uuid"]);
        let Some(kind) = source.catalog.kind_named(&fact.name).filter(|_| is_id) else { return };
        let named =
            self.find_or_add(source, kind, vec![Fact { name: "id".to_owned(), ..fact.clone() }], false);
        holder
            .into_iter()
            .filter(|holder| *holder != named)
            .for_each(|holder| _ = self.resources[holder].related.insert(named));
    }

    fn note_value(&mut self, fact: &Fact, harvest: &mut Harvest) {
        let name = noun(&fact.name);
        let known = self.values.entry(name.clone()).or_default();
        // Whether two times are equal is chance, and must not change the plan.
        if known.len() < MOST_VALUES_OF_A_NAME
            && !(known.iter().any(|it| it.value == fact.value) && fact.is_steady())
        {
            known.push(fact.clone());
        }
        if let Some(moment) = moment(fact).filter(|_| self.moments.len() < MOST_MOMENTS) {
            self.moments.entry(moment).or_insert_with(|| name.clone());
        }
        harvest.names.insert(name);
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

/// The strings and numbers of an object.
fn facts(node: Node<'_>, spot: &Spot<'_>, source: &Source<'_, '_>) -> Vec<Fact> {
    let is_value = |node: &Node<'_>| {
        matches!(node.kind(), Kind::String | Kind::Number) && node.text().len() <= LONGEST_VALUE
    };
    let fact = |(name, value): (&str, Node<'_>)| Fact {
        name: name.to_owned(),
        value: value.to_json(),
        step: source.step,
        extraction: format!("{}{}", spot.path, member_step(name)),
    };
    // A list of bare ids.
    let own = Some(node).filter(|node| is_value(node) && spot.is_in_a_list);
    let own = own.map(|node| Fact { extraction: spot.path.clone(), ..fact(("id", node)) });
    node.entries().filter(|(_, value)| is_value(value)).take(MOST_FIELDS).map(fact).chain(own).collect()
}
