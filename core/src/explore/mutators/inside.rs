//! Edits inside a value that is JSON, or JSON in base64, as a page's token often is.

use std::collections::BTreeMap;

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::general_purpose::{GeneralPurposeConfig, STANDARD};
use base64::engine::{DecodePaddingMode, GeneralPurpose};

use super::{Candidates, Context, json};
use crate::explore::tuning::prior::{CHOICE, EDGE, KEY, WRONG};
use crate::explore::tuning::{MOST_CHOICES, MOST_MEMBERS};
use crate::nouns::noun;
use crate::observation::source::Role;
use crate::plan::location::Location;
use crate::plan::step::{Input, Step};
use crate::plan::value::{Value, is_steady};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &URL_SAFE,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy)]
enum Wrapping {
    Json,
    Base64,
}

fn unwrap(text: &str) -> Option<(Value, Wrapping)> {
    let parse = |text: &str| Value::parse(text).filter(|it| matches!(it, Value::Object(_) | Value::List(_)));
    let decoded = || String::from_utf8(LENIENT.decode(text.replace('+', "-").replace('/', "_")).ok()?).ok();
    parse(text).map(|it| (it, Wrapping::Json)).or_else(|| Some((parse(&decoded()?)?, Wrapping::Base64)))
}

fn wrap(value: &Value, wrapping: Wrapping) -> Value {
    match wrapping {
        Wrapping::Json => Value::text(value.to_json().as_str()),
        Wrapping::Base64 => Value::text(&STANDARD.encode(value.to_json().as_str())),
    }
}

/// A token without the times and ids that only one side has, so that both can be sent it.
pub(in crate::explore) fn steadied(text: &str) -> Option<Value> {
    let (mut inner, wrapping) = unwrap(text)?;
    inner.for_each_leaf_mut("", &mut |_, leaf| {
        if !is_steady(&leaf.to_text()) {
            *leaf =
                if leaf.to_json().as_str().starts_with('"') { Value::text("a") } else { Value::number(1.0) };
        }
    });
    Some(wrap(&inner, wrapping))
}

/// The code's own keys may be the members that it looks for in an input's value.
fn object_for(context: &Context<'_>, input: &str) -> Value {
    let mut words = Vec::from_iter(context.words.of(Role::Key).chain(context.words.of(Role::Text)));
    words.retain(|(it, _)| *it != input && it.chars().all(|c| c.is_ascii_alphabetic() || c == '_'));
    words.sort_by(|a, b| b.1.total_cmp(&a.1));
    let member = |(key, _): (&str, f64)| {
        let seen = context.resources.values.get(&noun(key)).into_iter().flatten().find(|it| it.is_steady);
        (key.to_owned(), seen.map_or_else(|| Value::text("a"), |it| Value::Literal(it.value.clone())))
    };
    let members = BTreeMap::from_iter(words.into_iter().take(MOST_MEMBERS).map(member));
    wrap(&Value::Object(members.into_iter().collect()), Wrapping::Json)
}

pub(super) fn edit(context: &Context<'_>, out: &mut Candidates<'_>) {
    for slot in context.step.slots().iter().filter(|it| {
        !matches!(it.value, Value::Object(_) | Value::List(_)) && it.location != Location::Cookie
    }) {
        let Some((inner, wrapping)) = steadied(&slot.value.to_text()).and_then(|it| unwrap(&it.to_text()))
        else {
            if slot.location == Location::Query {
                out.set(
                    if context.parses_json { KEY } else { WRONG / 2.0 },
                    slot,
                    [object_for(context, slot.name)],
                );
            }
            continue;
        };

        // A step with one input gives the inner values their pointers.
        let holder = Step { inputs: vec![Input::new(Location::Body, "", inner)], ..Step::default() };
        let mut add = |prior: f64, edited: Step| {
            out.set(
                if context.parses_json { prior * KEY } else { prior },
                slot,
                edited.inputs.first().map(|it| wrap(&it.value, wrapping)),
            )
        };
        for part in holder.slots() {
            add(CHOICE, holder.without(&part.pointer));
            let seen = context.resources.values.get(&noun(part.name)).into_iter().flatten();
            let seen =
                seen.filter(|it| it.is_steady).take(MOST_CHOICES).map(|it| Value::Literal(it.value.clone()));
            let kind = noun(part.name);
            let named = context
                .resources
                .alive(&kind)
                .filter_map(|it| context.resources.name(it, part.name, context.catalog));
            let named = named.map(|it| it.to_text()).filter(|it| is_steady(it)).take(MOST_CHOICES);
            let seen = seen.chain(named.map(|it| Value::text(&it)));
            for value in json(["-1", "\"x\"", "[]", "null", "{}", "true"]).chain(seen) {
                let mut edited = holder.clone();
                super::Mutation::Set(part.pointer.clone(), value).apply(&mut edited);
                add(EDGE, edited);
            }
        }
    }
}
