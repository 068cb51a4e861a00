//! Where the code compared a value of the request with another, sends the other and its neighbours.

use super::request::METHODS;
use super::{Candidates, Context, Mutation, texts};
use crate::contract::schema::{long_texts, texts_around};
use crate::document::Json;
use crate::explore::coverage::Compared;
use crate::explore::resources::Fact;
use crate::explore::tuning::prior::{COMPARED, DERIVED};
use crate::explore::tuning::{LONGEST_LIST, LONGEST_TEXT, LONGEST_WORD, MOST_CHOICES, MOST_LIKE_VALUES};
use crate::observation::secrets::sensitivity;
use crate::observation::trace::Operator;
use crate::plan::location::Location;
use crate::plan::step::{Input, Slot};
use crate::plan::value::{Value, is_steady};

/// A comparison as seen from the operand that may have come from the request.
struct View<'v> {
    own: &'v Json,
    other: &'v Json,
    operator: Operator,
    /// `other` is what is looked for in `own`.
    is_other_sought: bool,
    prior: f64,
}

pub(super) fn solve(context: &Context<'_>, out: &mut Candidates<'_>) {
    let slots = context.step.slots();
    for view in context.compared.iter().flat_map(views) {
        for slot in slots.iter().filter(|it| it.location != Location::Cookie) {
            if view.operator == Operator::Matches {
                if slot.value.children().is_empty() {
                    of_value(&view, slot, out);
                }
            } else if !is_steady(&view.other.to_text()) && !view.other.as_str().starts_with('[') {
                of_drawn_value(context, &view, slot, out);
            } else if let Some(number) = view.own.as_str().parse().ok().zip(view.other.as_str().parse().ok())
            {
                of_numbers(&view, number, slot, out);
            } else if slot.value.children().is_empty() {
                of_value(&view, slot, out);
            }
            of_name(&view, slot, out);
        }
        if view.own.to_text().eq_ignore_ascii_case(&context.step.method)
            && context.step.path == context.operation.path
        {
            let others = Vec::from_iter(view.others().iter().map(|it| it.to_text().to_uppercase()));
            let methods = METHODS.iter().map(|(method, _)| *method).filter(|it| *it != context.step.method);
            for method in methods.filter(|it| others.iter().any(|other| other == it)) {
                out.add(view.prior * COMPARED, "", Mutation::Method(method));
            }
        }
        of_keys(&view, &slots, out);
    }
}

fn views(compared: &Compared) -> impl Iterator<Item = View<'_>> {
    let view = |own: usize| View {
        own: &compared.operands[own],
        other: &compared.operands[1 - own],
        operator: compared.operator,
        is_other_sought: own == 1
            && !matches!(compared.operator, Operator::Equal | Operator::Order | Operator::Matches),
        prior: compared.closeness,
    };
    // What a secret is compared with must not reach a reproducer, unless the source spells it out anyway.
    let is_about_a_secret =
        compared.text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| sensitivity(it).is_some());
    let is_safe = move |view: &View<'_>| {
        view.other.as_str() != "{}" && (!is_about_a_secret || compared.text.contains(&*view.other.to_text()))
    };
    [view(0), view(1)].into_iter().filter(is_safe)
}

impl View<'_> {
    /// `other`, or its items.
    fn others(&self) -> Vec<Value> {
        let all = match Value::literal(self.other) {
            Value::List(items) => items,
            other => vec![other],
        };
        let is_sendable = |it: &Value| {
            let text = it.to_text();
            it.children().is_empty() && text.len() <= 2 * LONGEST_WORD && is_steady(&text)
        };
        all.into_iter().filter(is_sendable).take(MOST_CHOICES).collect()
    }

    /// What makes the comparison hold, in place of `own`.
    fn in_place_of(&self, own: &Value) -> Vec<Value> {
        if self.operator == Operator::Matches {
            return texts(texts_around(&self.other.to_text(), &own.to_text())).collect();
        }
        let mut all = self.others();
        if let (true, [sought]) = (self.is_other_sought, &all[..]) {
            let sought = sought.to_text();
            match self.operator {
                Operator::Prefix => all.insert(0, own.wrapped(&sought, "")),
                Operator::Suffix => all.insert(0, own.wrapped("", &sought)),
                _ => all.insert(0, own.wrapped("", &format!("{sought}x"))),
            }
        }
        all
    }
}

fn of_value(view: &View<'_>, slot: &Slot<'_>, out: &mut Candidates<'_>) {
    let (sent, seen) = (slot.value.to_text(), view.own.to_text());
    if sensitivity(slot.name).is_some()
        || sent.is_empty()
        || seen.is_empty()
        || view.own.as_str().starts_with(['[', '{'])
    {
        return;
    }
    // A short value is equal to many by chance.
    let prior = view.prior
        * if seen.len() < 2 || ["true", "false", "null"].contains(&&*seen) { DERIVED } else { COMPARED };
    if sent.trim().eq_ignore_ascii_case(&seen) {
        out.set(prior, slot, view.in_place_of(slot.value));
        if view.operator == Operator::Matches {
            out.set(prior * DERIVED, slot, texts(long_texts(&view.other.to_text())));
        }
    } else if seen.len() > 1 && sent.contains(&*seen) && !matches!(slot.value, Value::Link(_)) {
        let pieces = view.in_place_of(&Value::text(&seen));
        out.set(
            prior * DERIVED,
            slot,
            texts(pieces.iter().map(|it| sent.replacen(&*seen, &it.to_text(), 1))),
        );
    } else if let Some((before, after)) =
        seen.to_lowercase().split_once(&sent.to_lowercase()).filter(|_| sent.len() > 2)
    {
        let inner =
            |whole: Value| Some(whole.to_text().strip_prefix(before)?.strip_suffix(after)?.to_owned());
        match view.is_other_sought || view.operator == Operator::Matches {
            true => out.set(prior * DERIVED, slot, view.in_place_of(slot.value)),
            false => out.set(prior, slot, texts(view.others().into_iter().filter_map(inner))),
        }
    }
}

/// An id or a time means nothing in another start, so each side takes it from the reply that showed it, or one like it.
fn of_drawn_value(context: &Context<'_>, view: &View<'_>, slot: &Slot<'_>, out: &mut Candidates<'_>) {
    if slot.value.to_text() != view.own.to_text() {
        return;
    }
    let other = view.other.to_text();
    let distance = |fact: &Fact| match (fact.value.to_text(), other.parse::<f64>()) {
        (own, _) if own == other => Some(0.0),
        (own, Ok(other_number)) if own.len() == other.len() => {
            Some((own.parse::<f64>().ok()? - other_number).abs())
        }
        _ => None,
    };
    let facts = context.resources.values.values().flatten().filter(|it| sensitivity(&it.name).is_none());
    let mut like = Vec::from_iter(facts.filter_map(|it| Some((distance(it)?, it))));
    like.sort_by(|a, b| a.0.total_cmp(&b.0));
    like.dedup_by(|a, b| a.1.value == b.1.value);
    out.set(
        view.prior * COMPARED,
        slot,
        like.iter().take(MOST_LIKE_VALUES).map(|(_, it)| it.link(slot.name)),
    );
}

fn of_numbers(view: &View<'_>, (seen, other): (f64, f64), slot: &Slot<'_>, out: &mut Candidates<'_>) {
    let is_plain = seen == 0.0 || seen == 1.0;
    let prior = view.prior * if is_plain { DERIVED } else { COMPARED };
    let lengths =
        |most: f64| [other, other + 1.0, other - 1.0].into_iter().filter(move |it| (0.0..=most).contains(it));
    let text = slot.value.to_text();
    let sent = match (slot.value, text.parse::<f64>()) {
        (Value::List(items), _) if items.len() as f64 == seen => {
            let repeated =
                |count: f64| Value::List(items.iter().cycle().take(count as usize).cloned().collect());
            return out.set(prior, slot, lengths(LONGEST_LIST).map(repeated));
        }
        (Value::Link(_) | Value::Object(_) | Value::List(_), _) => return,
        (_, Ok(sent)) => sent,
        _ if text.chars().count() as f64 == seen => {
            return out.set(prior, slot, texts(lengths(LONGEST_TEXT).map(|it| "n".repeat(it as usize))));
        }
        _ => return,
    };

    let unit = if sent.fract() == 0.0 && other.fract() == 0.0 { 1.0 } else { 0.01 };
    if sent == seen {
        out.set(prior, slot, [0.0, unit, -unit].map(|step| rounded(other + step, unit)));
    }
}

/// To a whole number of `unit`, which is 1 or a hundredth.
pub(super) fn rounded(value: f64, unit: f64) -> Value {
    Value::number((value / unit).round() / (1.0 / unit).round() + 0.0)
}

/// The code may look at the name of a query's key, as for an operator at its end.
fn of_name(view: &View<'_>, slot: &Slot<'_>, out: &mut Candidates<'_>) {
    let seen = view.own.to_text();
    if slot.location != Location::Query
        || !slot.pointer.below.is_empty()
        || seen.len() < 2
        || !slot.name.contains(&*seen)
    {
        return;
    }
    for piece in view.in_place_of(&Value::text(&seen)) {
        let name = slot.name.replacen(&*seen, &piece.to_text(), 1);
        if !name.is_empty() && name != slot.name {
            out.add(view.prior * COMPARED, slot.name, Mutation::Rename(slot.pointer.clone(), name));
        }
    }
}

/// The code looked for a key among those that the request has.
fn of_keys(view: &View<'_>, slots: &[Slot<'_>], out: &mut Candidates<'_>) {
    let (Value::List(keys), true) = (Value::literal(view.own), view.is_other_sought) else { return };
    let (keys, name) = (Vec::from_iter(keys.iter().map(Value::to_text)), view.other.to_text());
    if !view.other.as_str().starts_with('"') || keys.contains(&name.to_string()) || !is_steady(&name) {
        return;
    }
    let has_keys = |slot: &&Slot<'_>| {
        let is_among_them = |own: &str| keys.iter().any(|it| it == own);
        (keys.is_empty() && *slot.value == Value::Object(Vec::new()))
            || slot.value.children().iter().any(|(own, _)| own.is_some_and(is_among_them))
    };
    for object in slots.iter().filter(has_keys) {
        let mutation = Mutation::Insert(object.pointer.clone(), name.to_string(), Value::number(1.0));
        out.add(view.prior * COMPARED, &name, mutation);
    }
    if keys.is_empty()
        || slots.iter().any(|it| it.location == Location::Query && keys.iter().any(|key| key == it.name))
    {
        out.add(
            view.prior * COMPARED,
            &name,
            Mutation::Add(Input::new(Location::Query, &name, Value::number(1.0))),
        );
    }
}
