//! Adds, drops, repeats and renames inputs.

use std::collections::BTreeMap;

use super::values::{OF_FIELDS, are_akin, signs};
use super::{Candidates, Context, Mutation};
use crate::catalog::domain::{Domain, Form};
use crate::catalog::{Origin, is_own_header};
use crate::explore::resources::Fact;
use crate::explore::tuning::prior::{CHOICE, EDGE, GIVEN, KEY, ODD, SEEN, WRONG};
use crate::explore::tuning::{MOST_AFFIXES, MOST_CHOICES};
use crate::nouns::{has_word, noun};
use crate::observation::source::Role;
use crate::plan::location::Location;
use crate::plan::step::{Input, Pointer};
use crate::plan::value::Value;

const COMMON_HEADERS: [(&str, &str); 6] = [
    ("Accept", "application/json"),
    ("Accept", "text/html"),
    ("Accept-Language", "de"),
    ("Origin", "https://samediff.invalid"),
    ("Range", "bytes=0-1"),
    ("If-None-Match", "*"),
];

pub(super) fn add(context: &Context<'_>, out: &mut Candidates<'_>) {
    add_declared(context, out);
    add_headers(context, out);

    let slots = context.step.slots();
    let objects =
        slots.iter().filter(|it| matches!(it.value, Value::Object(_)) && it.location == Location::Body);
    let objects = Vec::from_iter(objects.take(2));
    let has_query =
        context.operation.is_list || context.step.inputs.iter().any(|it| it.location == Location::Query);
    let in_query = if has_query {
        1.0
    } else if objects.is_empty() {
        0.5
    } else {
        0.2
    };
    let lacks_a_body = !context.operation.is_read
        && !context.operation.is_delete()
        && !context.operation.origins.contains(&Origin::Contract)
        && slots.iter().all(|it| it.location != Location::Body);
    let any = Domain::default();
    let with_a_format = context.words.of(Role::Key).filter(|(name, _)| !any.format_as(name).is_empty());
    let fitting = BTreeMap::from_iter(with_a_format.map(|(name, _)| (name, out.fresh.value(&any, name))));
    let mut add = |prior: f64, name: &str, value: Value| {
        if slots.iter().any(|it| it.name == name && it.location != Location::Path) {
            return;
        }
        // A changed function that reads a key speaks for it, whatever the operation is.
        let in_query = if prior > GIVEN && objects.is_empty() { 1.0 } else { in_query };
        out.add(prior * in_query, name, Mutation::Add(Input::new(Location::Query, name, value.clone())));
        if objects.is_empty() && lacks_a_body {
            let body = Value::Object(vec![(name.to_owned(), value.clone())]);
            out.add(prior, name, Mutation::Add(Input::new(Location::Body, "", body)));
        }
        if let Some(object) = objects.iter().max_by_key(|it| it.value.children().len()) {
            // A contract's own fields come before any from the code.
            let prior =
                if context.operation.origins.contains(&Origin::Contract) { prior.min(SEEN) } else { prior };
            out.add(prior, name, Mutation::Insert(object.pointer.clone(), name.to_owned(), value));
        }
    };
    let seen = |name: &str| {
        let fact =
            shown(context, name).or(context.resources.values.get(&noun(name)).and_then(|all| all.first()));
        let given = context.settings.values.get(name).and_then(|all| all.first()).map(Value::given);
        // Sorting shows most by the field that has the most values, unless that is the id.
        let varied = context
            .fields
            .iter()
            .filter(|(field, facts)| facts.iter().all(|it| it.is_steady) && !has_word(field, &["id"]));
        let field = varied.max_by_key(|(_, facts)| facts.len()).filter(|_| has_word(name, &OF_FIELDS));
        given
            .or(field.map(|(field, _)| Value::text(field)))
            .or(fact.map(|it| context.resources.quote(it, name)))
            .or_else(|| fitting.get(name).cloned())
            .unwrap_or_else(|| Value::number(1.0))
    };

    for (role, prior) in [(Role::Key, KEY), (Role::Text, EDGE)] {
        for (name, weight) in context.words.of(role).filter(|(name, _)| role == Role::Key || is_a_name(name))
        {
            add(prior * if role == Role::Key { weight.sqrt() } else { weight }, name, seen(name));
        }
    }
    for ((location, name), value) in context.live {
        if (*location == Location::Query) == objects.is_empty() {
            add(SEEN, name, value.clone());
        }
    }
    let field_prior = if context.operation.is_list || !objects.is_empty() { SEEN } else { ODD };
    let fields = context.fields.iter().filter_map(|(name, facts)| Some((name, facts.first()?)));
    let fields =
        fields.filter(|(name, fact)| *name != "etag" && (fact.is_steady || context.operation.is_read));
    for (number, (field, fact)) in fields.take(MOST_CHOICES).enumerate() {
        let value = context.resources.quote(fact, field);
        add(field_prior, field, value.clone());
        // An operator is often a part of a filter's name.
        let affixes = context.words.of(Role::Affix).chain(context.words.of(Role::Text));
        for (affix, weight) in affixes
            .filter(|(it, _)| is_an_operator(it) && number < 3 && objects.is_empty())
            .take(MOST_AFFIXES)
        {
            let name = if affix.ends_with(['_', '.']) {
                format!("{affix}{field}")
            } else {
                format!("{field}{affix}")
            };
            add(field_prior * weight.sqrt() / (1 + number) as f64, &name, value.clone());
        }
    }
    add(WRONG, "other", Value::number(1.0));
}

/// A value that the operation's own replies had for an input.
fn shown<'c>(context: &Context<'c>, input: &str) -> Option<&'c Fact> {
    let akin = context.fields.iter().filter(|(field, _)| are_akin(field, input)).flat_map(|(_, facts)| facts);
    akin.into_iter().find(|it| it.value.as_str() != "null")
}

fn is_a_name(text: &str) -> bool {
    text.len() > 1
        && text.contains(char::is_lowercase)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_an_operator(text: &str) -> bool {
    let is_joined = text.starts_with(['_', '.', '[', ':']) != text.ends_with(['_', '.']);
    is_joined && text.len() <= 14 && text.contains(char::is_alphabetic) && !text.contains([' ', '/'])
}

fn add_declared(context: &Context<'_>, out: &mut Candidates<'_>) {
    for parameter in &context.operation.parameters {
        let (location, field) = (parameter.location, &parameter.field);
        if context.step.inputs.iter().all(|it| it.location != location || it.name != field.name) {
            let is_open = location == Location::Query && field.domain.choices.is_empty();
            let seen = shown(context, &field.name)
                .filter(|_| is_open)
                .map(|it| context.resources.quote(it, &field.name));
            let example = seen.or(field.domain.examples.first().map(Value::literal));
            let mut input = Input::new(
                location,
                &field.name,
                example.unwrap_or_else(|| out.fresh.value(&field.domain, &field.name)),
            );
            if matches!(field.domain.form, Form::Integer) && field.domain.choices.is_empty() {
                input.value = Value::number(field.domain.least.unwrap_or(1.0).max(1.0));
            }
            out.add(
                if location == Location::Header { SEEN } else { GIVEN },
                &field.name,
                Mutation::Add(input),
            );
        }
    }
    for slot in context.step.slots() {
        let Some(domain) = context.domain(&slot).filter(|_| matches!(slot.value, Value::Object(_))) else {
            continue;
        };
        for field in domain.fields_for(slot.value) {
            if slot.value.children().iter().all(|(name, _)| *name != Some(&field.name)) {
                let value = out.fresh.value(&field.domain, &field.name);
                out.add(
                    GIVEN,
                    &field.name,
                    Mutation::Insert(slot.pointer.clone(), field.name.clone(), value),
                );
            }
        }
    }
}

fn add_headers(context: &Context<'_>, out: &mut Candidates<'_>) {
    let mut add = |prior: f64, name: &str, value: Value| {
        let is_sent = context
            .step
            .inputs
            .iter()
            .any(|it| it.location == Location::Header && it.name.eq_ignore_ascii_case(name));
        // A header such as `X-HTTP-Method-Override` would make a read a write.
        if !is_sent && !is_own_header(name) && !name.to_lowercase().contains("method") {
            out.add(prior, name, Mutation::Add(Input::new(Location::Header, name, value)));
        }
    };
    let subject =
        context.named.iter().rfind(|(at, _)| context.step.inputs[at.input].location == Location::Path);
    let subject = subject.map(|(_, it)| &context.resources[*it]).filter(|_| !context.operation.is_list);
    let facts = subject.into_iter().flat_map(|it| it.latest.iter().chain(&it.facts));
    for tag in
        facts.chain(context.fields.get("etag").into_iter().flatten().take(1)).filter(|it| it.name == "etag")
    {
        add(CHOICE, if context.operation.is_read { "If-None-Match" } else { "If-Match" }, tag.link("etag"));
        add(ODD, if context.operation.is_read { "If-Match" } else { "If-None-Match" }, tag.link("etag"));
    }
    for (name, weight) in context.words.of(Role::Header) {
        let common = COMMON_HEADERS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        add(CHOICE * weight, name, Value::text(common.map_or("1", |(_, value)| value)));
    }
    COMMON_HEADERS.iter().for_each(|(name, value)| add(ODD, name, Value::text(value)));
}

pub(super) fn drop_and_repeat(context: &Context<'_>, out: &mut Candidates<'_>) {
    for slot in context.step.slots().iter().filter(|it| it.location != Location::Path) {
        out.add(
            if slot.location == Location::Body { EDGE } else { WRONG },
            slot.name,
            Mutation::Drop(slot.pointer.clone()),
        );
        if slot.location != Location::Query || !slot.pointer.below.is_empty() {
            continue;
        }
        let is_named = |field: &&String| slot.name.contains(field.as_str());
        let facts = context.fields.iter().filter(|(field, _)| is_named(field)).flat_map(|(_, facts)| facts);
        let other = facts
            .map(|it| context.resources.quote(it, slot.name))
            .find(|it| it.to_text() != slot.value.to_text());
        let other = other.unwrap_or_else(|| Value::number(2.0));
        let both = Value::text(&format!("{},{}", slot.value.to_text(), other.to_text()));
        let is_literal = |it: &Value| !matches!(it, Value::Link(_));
        out.set(WRONG, slot, Some(both).filter(|_| is_literal(slot.value) && is_literal(&other)));
        if context.step.inputs.iter().filter(|it| it.name == slot.name).count() == 1 {
            out.add(EDGE, slot.name, Mutation::Add(Input::new(Location::Query, slot.name, other)));
        }
    }
}

/// The name of a filter may reach a query or a pattern as it is.
pub(super) fn rename(context: &Context<'_>, out: &mut Candidates<'_>) {
    let inputs = context.step.inputs.iter().enumerate();
    for (input, Input { name, .. }) in inputs.filter(|(_, it)| it.location == Location::Query) {
        if context.operation.parameter(Location::Query, name).is_some() {
            continue;
        }
        let mut rename = |prior: f64, new: String| {
            out.add(prior, name, Mutation::Rename(Pointer { input, below: Vec::new() }, new))
        };
        let end_of_field = name.find("__").filter(|at| *at > 0).unwrap_or(name.len());
        let (field, operator) = name.split_at(end_of_field);
        for (sign, weight) in signs(context).chain(["\"", "\n", "]", "."].map(|it| (it, WRONG))) {
            rename(EDGE * weight, format!("{field}{sign}{operator}"));
        }
        for (affix, weight) in
            context.words.of(Role::Affix).filter(|(it, _)| is_an_operator(it)).take(MOST_AFFIXES)
        {
            if affix.ends_with(['_', '.']) {
                rename(GIVEN * weight.sqrt(), format!("{affix}{field}"));
                continue;
            }
            rename(GIVEN * weight, format!("{field}{affix}"));
            rename(EDGE * weight, format!("{field}{affix}x"));
        }
    }
}
