//! Sets one value: a choice, a bound, one from a reply or from the code, a wrong type, or an odd character.

use super::{Candidates, Context, json, texts};
use crate::catalog::Origin;
use crate::catalog::domain::{Domain, Form};
use crate::explore::dictionary::MIXED_CASE;
use crate::explore::fresh::Fresh;
use crate::explore::tuning::prior::{CHOICE, EDGE, GIVEN, ODD, SEEN, WRONG};
use crate::explore::tuning::{LONGEST_LIST, LONGEST_TEXT, MOST_CHOICES};
use crate::nouns::{has_word, noun, words};
use crate::observation::source::Role;
use crate::plan::location::Location;
use crate::plan::step::Slot;
use crate::plan::value::{Value, is_steady, leading_day};

/// An input with such a word takes the name of a field.
pub(super) const OF_FIELDS: [&str; 9] =
    ["sort", "order", "field", "column", "col", "include", "embed", "expand", "group"];

pub(super) fn set(context: &Context<'_>, out: &mut Candidates<'_>) {
    for slot in context.step.slots().iter().filter(|slot| slot.location != Location::Cookie) {
        let inferred = Domain::like(slot.value);
        let declared =
            context.domain(slot).filter(|it| !matches!(it.form, Form::Any) || !it.choices.is_empty());
        let domain = declared.unwrap_or(&inferred);
        out.set(GIVEN, slot, context.settings.values.get(slot.name).into_iter().flatten().map(Value::given));
        out.set(CHOICE, slot, domain.choices.iter().take(MOST_CHOICES).map(Value::given));
        out.set(CHOICE, slot, domain.examples.iter().take(3).map(Value::literal));
        out.set(CHOICE, slot, texts(["x"]).filter(|_| !domain.choices.is_empty()));
        let fits =
            |it: &Value| slot.location == Location::Body || !matches!(it, Value::Object(_) | Value::List(_));
        out.set(CHOICE, slot, json(context.telling.iter().copied()).filter(fits));
        if slot.location == Location::Body {
            out.set(if domain.is_nullable { CHOICE } else { WRONG }, slot, json(["null"]));
        }

        match (slot.value, context.catalog.linker.kind_of(context.operation, slot)) {
            (Value::Object(_), _) => of_object(slot, domain, out),
            (Value::List(items), _) => of_list(context, slot, items, domain, out),
            _ if slot.location == Location::Header => of_header(context, slot, out),
            (_, Some(kind)) => of_reference(context, slot, &kind, out),
            _ => {
                // In a query or a form, all is text until the service says otherwise.
                let is_open =
                    declared.is_none() && (slot.location != Location::Body || slot.value.to_text() == "1");
                let is_number = matches!(domain.form, Form::Integer | Form::Number);
                let share = if domain.choices.is_empty() { 1.0 } else { 0.3 };
                if is_number || (is_open && slot.value.to_text().parse::<f64>().is_ok()) {
                    of_number(context, slot, domain, share, out);
                }
                if matches!(domain.form, Form::Flag) || is_open {
                    out.set(if is_open { WRONG } else { CHOICE }, slot, json(["true", "false"]));
                }
                if matches!(domain.form, Form::Text | Form::Any) || is_open {
                    of_text(context, slot, domain, share, out);
                }
                from_replies(context, slot, is_number && !is_open, out);
                out.set(WRONG, slot, json(["\"x\"", "true", "\"\""]));
                of_siblings(context, slot, &inferred, out);
                out.set(WRONG, slot, json(["7", "[]", "{}"]).filter(|_| slot.location == Location::Body));
            }
        }
    }
}

/// Two values that make a range may be equal, and a range may reach one that the data has.
fn of_siblings(context: &Context<'_>, slot: &Slot<'_>, own: &Domain, out: &mut Candidates<'_>) {
    let is_dated = own.format.starts_with("date");
    let is_alike =
        |it: &Slot<'_>| it.location == slot.location && Domain::like(it.value).format == own.format;
    let siblings = context.step.slots().into_iter().filter(|it| is_dated && is_alike(it));
    out.set(CHOICE, slot, siblings.map(|it| it.value.clone()));

    let text = slot.value.to_text();
    if let Some((day, rest)) = leading_day(&text) {
        let beside = |days: i64| format!("{}{rest}", day.saturating_add(jiff::Span::new().days(days)));
        out.set(SEEN, slot, texts([-1, 1, -10, 10].map(beside)));
    }
}

fn of_reference(context: &Context<'_>, slot: &Slot<'_>, kind: &str, out: &mut Candidates<'_>) {
    let (resources, is_read) = (context.resources, context.operation.is_read);
    let scope = Vec::from_iter(context.named.iter().filter(|(at, _)| *at != slot.pointer).map(|(_, it)| *it));
    let name = |id| resources.name(id, slot.name, context.catalog);
    let within = resources.alive(kind).filter(|it| resources.lies_within(*it, &scope));
    if is_read || slot.location != Location::Path {
        out.set(SEEN, slot, within.clone().take(4).chain(within.rev().take(1)).filter_map(name));
    }
    out.set(EDGE, slot, resources.of_kind(kind).rfind(|it| resources[*it].is_gone).and_then(name));
    out.set(EDGE, slot, [unknown_like(slot.value)]);
    out.set(WRONG, slot, json(["\"x\"", "0", "-1"]));
    let upper = texts([slot.value.to_text().to_uppercase()]).filter(|_| is_steady(&slot.value.to_text()));
    out.set(if context.telling.contains(MIXED_CASE) { GIVEN } else { ODD }, slot, upper);
    of_odd_text(context, slot, out);

    // A new id that holds a word of its own path trips code that edits paths as text.
    if let (Value::Unique(unique), Location::Path) = (slot.value, slot.location) {
        let own = context.operation.path.split('/').filter(|it| it.len() > 3 && !it.contains('{'));
        let near = context.words.of(Role::Text).chain(context.words.of(Role::Affix));
        for (word, weight) in
            own.map(|it| (it, WRONG)).chain(near).filter(|(it, _)| it.chars().all(char::is_alphanumeric))
        {
            let prefix = format!("my-{word}-");
            out.set(
                EDGE * weight,
                slot,
                [Value::Unique(crate::plan::value::Unique {
                    suffix: format!("-{word}"),
                    prefix,
                    ..unique.clone()
                })],
            );
        }
    }
}

/// An id that is well formed, and that nothing has.
fn unknown_like(known: &Value) -> Value {
    let text = known.to_text();
    if text.parse::<u32>().is_ok() {
        return Value::number(999_999.0);
    }
    if text.len() == 36 && text.matches('-').count() == 4 {
        return Value::text("00000000-0000-4000-8000-000000000000");
    }
    let prefix =
        text.find(['_', '-']).filter(|end| *end <= 5 && text[..*end].chars().all(char::is_alphabetic));
    let (prefix, rest) = text.split_at(prefix.map_or(0, |end| end + 1));
    Value::text(&if rest.len() < 12 && prefix.is_empty() {
        "unknown".to_owned()
    } else {
        format!("{prefix}{}", "0".repeat(rest.len()))
    })
}

fn of_header(context: &Context<'_>, slot: &Slot<'_>, out: &mut Candidates<'_>) {
    out.set(WRONG, slot, texts(["\"0\"", "*", "x"]));
    for (text, weight) in context.words.of(Role::Text).chain(context.words.of(Role::Affix)) {
        out.set(WRONG * weight, slot, texts([text]));
    }
}

fn of_number(context: &Context<'_>, slot: &Slot<'_>, domain: &Domain, share: f64, out: &mut Candidates<'_>) {
    let is_whole = !matches!(domain.form, Form::Number);
    let beside = |value: f64, steps: f64| {
        if is_whole { value + steps } else { (value * 100.0 + steps).round() / 100.0 }
    };
    let mut set = |prior: f64, numbers: &[f64]| {
        out.set(prior * share, slot, numbers.iter().copied().map(Value::number))
    };
    let is_inside =
        |value: f64| domain.least.is_none_or(|it| it <= value) && domain.most.is_none_or(|it| value <= it);
    for (text, weight) in context.words.of(Role::Number) {
        let Ok(number) = text.parse::<f64>() else { continue };
        // Code often counts in cents what a caller gives in whole units.
        for value in
            [number, if is_whole { number } else { number / 100.0 }].into_iter().filter(|it| is_inside(*it))
        {
            set(CHOICE * weight, &[value]);
            set(EDGE * weight, &[beside(value, -1.0), beside(value, 1.0)]);
        }
    }
    for (bound, outward) in [(domain.least, -1.0), (domain.most, 1.0)] {
        if let Some(bound) = bound {
            set(GIVEN, &[bound, beside(bound, outward)]);
        }
    }
    set(EDGE, &[0.0, 1.0, 2.0]);
    set(WRONG, &[-1.0, 10.0, 1000.0, 2.5]);
    set(if is_whole { 0.0 } else { EDGE }, &[19.99, 1.005]);
    set(ODD, &[100.0, 2_147_483_648.0]);
}

fn of_text(context: &Context<'_>, slot: &Slot<'_>, domain: &Domain, share: f64, out: &mut Candidates<'_>) {
    let (format, own) = (domain.format_as(slot.name), slot.value.to_text());
    // A null that was read gives no value to vary.
    if own == "null" {
        let fitting = out.fresh.value(domain, slot.name);
        out.set(CHOICE, slot, [fitting]);
    }
    for (text, weight) in context.words.of(Role::Text).chain(context.words.of(Role::Affix)) {
        let fit = match format.is_empty() && !text.contains(' ') {
            true if is_a_code(text) && is_a_code(&own) => 2.0 * share,
            true => share,
            false => 0.3,
        };
        out.set(EDGE * weight * fit, slot, texts([text]));
        // Code also names a day without its year. In one of two years it is no weekend.
        let days = [text.to_owned(), format!("2041-{text}"), format!("2043-{text}")]
            .map(|day| day.parse::<jiff::civil::Date>());
        let days = days.into_iter().flatten().filter(|_| format.contains("date"));
        out.set(CHOICE * weight, slot, days.map(|day| Fresh::spell(format, day.at(10, 0, 0, 0))));
    }
    for (affix, weight) in context.words.of(Role::Affix).filter(|_| !matches!(slot.value, Value::Link(_))) {
        let with = |prefix: &str, suffix: &str| slot.value.wrapped(prefix, suffix);
        // One with several words is more often a part of a message.
        let prior = if affix.trim().contains(' ') { WRONG } else { GIVEN };
        out.set(prior * weight * share, slot, [with(affix, ""), with("", affix)]);
    }

    let ending = if format == "email" { "@example.com" } else { "" };
    let of_length = |length: f64| {
        Value::text(&format!("{}{ending}", "n".repeat((length as usize).saturating_sub(ending.len()))))
    };
    let bounds =
        [(domain.least, -1.0), (domain.most, 1.0)].into_iter().filter(|_| matches!(domain.form, Form::Text));
    for (bound, outward) in
        bounds.filter_map(|(it, outward)| Some((it.filter(|it| *it <= LONGEST_TEXT)?, outward)))
    {
        out.set(CHOICE, slot, [bound, bound + outward].map(of_length));
    }
    for (text, weight) in context.words.of(Role::Number).filter(|_| slot.location == Location::Body) {
        if let Some(length) = text.parse().ok().filter(|it| (3.0..=LONGEST_TEXT).contains(it)) {
            out.set(WRONG * weight * share, slot, [length, length + 1.0].map(of_length));
        }
    }

    let edges: &[&str] = match format {
        "date" => &["2001-02-03", "2040-02-29", "2041-12-31", "2041-03-09", "2041-02-30"],
        "date-time" => &["2001-02-03T04:05:06Z", "2041-03-04T23:30:00-05:00", "2041-03-04"],
        "email" => &["Mixed.Case+tag@Example.com", "name@host"],
        _ => &["Zoë's <b>café</b> & 50%_", " "],
    };
    out.set(if format.is_empty() { WRONG } else { EDGE } * share, slot, texts(edges));
    if !matches!(slot.value, Value::Link(_)) {
        out.set(WRONG, slot, [slot.value.wrapped("  ", "  ")]);
        out.set(WRONG, slot, texts([own.to_uppercase(), own.chars().take(own.len().div_ceil(2)).collect()]));
    }
    out.set(ODD / 2.0, slot, [of_length(LONGEST_TEXT / 3.0)]);
    of_odd_text(context, slot, out);
}

/// As a country, a currency or a coupon is spelled.
fn is_a_code(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

fn of_odd_text(context: &Context<'_>, slot: &Slot<'_>, out: &mut Candidates<'_>) {
    out.set(
        if slot.location == Location::Path { WRONG } else { ODD },
        slot,
        texts(["a\0b", "*", "a(b", "a\"b", "a\nb", "a%b", "a b.txt", ".hidden"]),
    );
    for (sign, weight) in signs(context) {
        out.set(EDGE * weight, slot, texts([sign.to_owned(), format!("a{sign}b")]));
    }
}

/// The short texts of the code that are no words.
pub(super) fn signs<'c>(context: &Context<'c>) -> impl Iterator<Item = (&'c str, f64)> {
    let all = context.words.of(Role::Text).chain(context.words.of(Role::Affix));
    all.filter(|(text, _)| text.len() <= 2 && !text.contains(char::is_alphanumeric))
}

/// `min_price` takes what `price` had, and `cursor` what `next_cursor` had.
pub(super) fn are_akin(field: &str, input: &str) -> bool {
    let (field, input) = (words(field), words(input));
    field.iter().all(|word| input.contains(word))
        || (!input.is_empty() && field.ends_with(&input) && field[0] == "next")
}

fn from_replies(context: &Context<'_>, slot: &Slot<'_>, takes_numbers: bool, out: &mut Candidates<'_>) {
    let resources = context.resources;
    let quote = |fact| resources.quote(fact, slot.name);
    for (_, facts) in context.fields.iter().filter(|(field, _)| are_akin(field, slot.name)) {
        out.set(if context.operation.is_read { CHOICE } else { WRONG }, slot, facts.iter().map(quote));
    }
    out.set(
        SEEN / 2.0,
        slot,
        resources.values.get(&noun(slot.name)).into_iter().flatten().take(3).map(quote),
    );
    for (_, subject) in context.named.iter().filter(|_| slot.location == Location::Body) {
        let facts = resources[*subject].latest.iter().chain(&resources[*subject].facts);
        // An amount may be just what there is, or just what takes it all away.
        let amounts = facts
            .clone()
            .filter(|it| takes_numbers && it.is_steady)
            .filter_map(|it| it.value.as_str().parse::<f64>().ok());
        out.set(WRONG, slot, amounts.take(4).flat_map(|it| [it, -it]).map(Value::number));
        out.set(SEEN, slot, facts.filter(|it| it.name == slot.name).map(|it| it.link(slot.name)));
    }
    if slot.location != Location::Query {
        return;
    }

    // An input that is named for no field may search them all.
    if !takes_numbers
        && !context.fields.keys().any(|field| are_akin(field, slot.name))
        && !has_word(slot.name, &OF_FIELDS)
    {
        let facts = context.fields.values().flatten().filter(|it| it.is_steady).map(|it| it.value.to_text());
        let words =
            facts.filter(|it| it.contains(' ')).filter_map(|it| it.rsplit(' ').next().map(str::to_owned));
        out.set(EDGE, slot, texts(words.take(2).flat_map(|word| [word.to_lowercase(), word])));
    }
    let of_fields = if has_word(slot.name, &OF_FIELDS) { CHOICE } else { ODD / 2.0 };
    for (field, facts) in context.fields {
        let fitting = facts.iter().filter(|it| it.value.as_str().starts_with('"') != takes_numbers);
        out.set(ODD, slot, fitting.take(1).map(quote));
        if !takes_numbers {
            out.set(of_fields, slot, texts([field]));
            out.set(of_fields / 2.0, slot, texts([format!("-{field}")]));
        }
    }
    let kinds = context.catalog.operations.iter().filter(|it| it.is_list && !it.is_guess && !takes_numbers);
    let names = kinds.filter_map(|it| it.path.rsplit('/').next()).take(MOST_CHOICES);
    out.set(of_fields / 2.0, slot, texts(names.flat_map(|name| [name, name.trim_end_matches('s')])));
}

fn of_list(
    context: &Context<'_>,
    slot: &Slot<'_>,
    items: &[Value],
    domain: &Domain,
    out: &mut Candidates<'_>,
) {
    let repeated = |count: f64| Value::List(items.iter().cycle().take(count as usize).cloned().collect());
    for (text, weight) in context.words.of(Role::Number) {
        if let Some(count) = text.parse().ok().filter(|it| (2.0..=LONGEST_LIST).contains(it)) {
            out.set(EDGE * weight, slot, [count, count + 1.0].map(repeated));
        }
    }
    out.set(
        EDGE,
        slot,
        domain.most.filter(|it| *it <= LONGEST_LIST).into_iter().flat_map(|it| [it, it + 1.0]).map(repeated),
    );
    out.set(EDGE, slot, [repeated(0.0), repeated(items.len() as f64 + 1.0)]);
    if let Form::List(item) = &domain.form {
        let longer = out.fresh.list(item, slot.name, items.len() + 1);
        out.set(SEEN, slot, [longer]);
    }
    out.set(WRONG, slot, json(["[{}]"]).filter(|_| !context.operation.origins.contains(&Origin::Contract)));
    out.set(ODD, slot, json(["\"x\"", "{}"]));
}

fn of_object(slot: &Slot<'_>, domain: &Domain, out: &mut Candidates<'_>) {
    if let Form::Union(branches) = &domain.form {
        let values = Vec::from_iter(branches.iter().map(|branch| out.fresh.value(branch, slot.name)));
        out.set(GIVEN, slot, values);
    }
    out.set(WRONG, slot, json(["{}"]));
    out.set(ODD, slot, json(["[]", r#""{\"""#]));
}
