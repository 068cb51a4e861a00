//! New values that fit an input, and that differ from each other, so that no two resources collide.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::DateTime;

use crate::catalog::domain::{Domain, Form};
use crate::document::Json;
use crate::nouns::{has_word, words};
use crate::plan::value::{Unique, Value};

/// Both letter cases, for what sorts or searches by them. They are short, since a serial grows when it is renewed.
const WORDS: [&str; 8] = ["Aloe", "bark", "Clay", "dune", "Fern", "moss", "Zinc", "reed"];
/// The second of two values that make a range.
const COUNTED: [&str; 8] = ["amount", "price", "cost", "quantity", "count", "weight", "total", "age"];
const LATER: [&str; 11] =
    ["end", "to", "until", "out", "before", "due", "expires", "deadline", "max", "ending", "last"];

/// What the values of one request share.
pub(super) struct Fresh<'f> {
    pub rng: Rng,
    /// No other request has it.
    pub serial: usize,
    pub moment: DateTime,
    /// The chance of each optional field.
    pub optional: f64,
    /// From the config, by the name of an input.
    pub given: &'f std::collections::BTreeMap<String, Vec<Json>>,
}

impl Fresh<'_> {
    pub fn value(&mut self, domain: &Domain, name: &str) -> Value {
        let given = self.given.get(name).into_iter().flatten();
        if let Some(given) =
            self.rng.choice(Vec::from_iter(given)).or_else(|| self.rng.choice(&domain.choices))
        {
            return Value::given(given);
        }
        if !domain.samples.is_empty() {
            return Value::literal(&domain.samples[self.serial % domain.samples.len()]);
        }
        match &domain.form {
            Form::Any if name.is_empty() => self.open_object(),
            Form::Any | Form::Text => self.text(domain, name),
            Form::Integer | Form::Number => Value::number(self.number(domain, name)),
            Form::Flag => Value::Literal(Json::of(&self.rng.bool())),
            Form::List(item) => {
                let wanted = if self.rng.f64() < self.optional { 2.0 } else { 1.0 };
                let count = domain.least.unwrap_or(0.0).max(wanted).min(domain.most.unwrap_or(100.0));
                self.list(item, name, count as usize)
            }
            Form::Object(fields) if fields.is_empty() => self.open_object(),
            Form::Object(fields) => {
                // A body without a field changes nothing.
                let anyway = (name.is_empty() && fields.iter().all(|it| !it.is_required))
                    .then(|| self.rng.usize(..fields.len()));
                let mut members = Vec::new();
                for (at, field) in fields.iter().enumerate() {
                    if field.is_required || anyway == Some(at) || self.rng.f64() < self.optional {
                        members.push((field.name.clone(), self.value(&field.domain, &field.name)));
                    }
                }
                Value::Object(members)
            }
            Form::Union(branches) => {
                let branch = self.rng.usize(..branches.len());
                self.value(&branches[branch], name)
            }
        }
    }

    /// With items that differ, where they can.
    pub fn list(&mut self, item: &Domain, name: &str, count: usize) -> Value {
        let first = self.rng.usize(..item.choices.len().max(1));
        let one = |at: usize| match item.choices.get((first + at) % item.choices.len().max(1)) {
            Some(choice) => Value::given(choice),
            None => self.value(item, name),
        };
        Value::List((0..count).map(one).collect())
    }

    /// In a format.
    pub fn spell(format: &str, moment: DateTime) -> Value {
        Value::text(&match format {
            "date" => moment.date().to_string(),
            "time" => moment.time().to_string(),
            "local-date-time" => moment.strftime("%FT%R").to_string(),
            _ => format!("{moment}Z"),
        })
    }

    /// With other keys each time, merging and replacing give different results.
    fn open_object(&mut self) -> Value {
        let (key, number) = (["size", "rank", "level"][self.serial % 3], f64::from(self.rng.u8(1..10)));
        Value::Object(vec![
            ("label".to_owned(), self.text(&Domain::default(), "label")),
            (key.to_owned(), Value::number(number)),
        ])
    }

    fn text(&mut self, domain: &Domain, name: &str) -> Value {
        let (word, serial) = (self.rng.choice(WORDS).unwrap_or_default(), self.serial);
        let unique = |prefix: String, suffix: &str| {
            Value::Unique(Unique { prefix, serial, suffix: suffix.to_owned() })
        };
        let later = if has_word(name, &LATER) { [1, 1, 2, 3, 10][self.rng.usize(0..5)] } else { 0 };
        let is_prose = has_word(name, &["title", "text", "description", "body"])
            && domain.most.is_none_or(|most| most > 20.0);
        match domain.format_as(name) {
            "date" => Self::spell("date", self.moment.saturating_add(later.days())),
            format @ ("date-time" | "local-date-time" | "time") => {
                Self::spell(format, self.moment.saturating_add(later.hours()))
            }
            "email" | "idn-email" => unique(word.to_lowercase(), "@example.com"),
            // A service may call a URL that it is given, and this name resolves nowhere.
            "uri" | "url" | "iri" | "uri-reference" => unique("https://samediff.invalid/".to_owned(), ""),
            "uuid" => Value::text(&format!("00000000-0000-4000-8000-{serial:012}")),
            // A form may ask for it twice.
            "password" => Value::text("Quiet-meadow-41!"),
            // A form's box for a number is often one for any text.
            "" if words(name).last().is_some_and(|it| COUNTED.contains(&it.as_str())) => {
                Value::text(&self.number(domain, name).to_string())
            }
            _ if is_prose => unique(format!("{word} {} ", self.rng.choice(WORDS).unwrap_or_default()), ""),
            _ if domain.most.is_some_and(|most| most < 10.0) => unique(word[..1].to_lowercase(), ""),
            _ => unique(
                word.to_lowercase()
                    .repeat((domain.least.unwrap_or(1.0) as usize).div_ceil(word.len()).clamp(1, 64)),
                "",
            ),
        }
    }

    /// Mostly small, as quantities are that get through.
    fn number(&mut self, domain: &Domain, name: &str) -> f64 {
        let least = domain.least.unwrap_or(0.0).max(1.0_f64.min(domain.most.unwrap_or(1.0)));
        let usual =
            if has_word(name, &["price", "cost", "cent", "amount", "balance"]) { 7..12 } else { 0..11 };
        let spread = match self.rng.u8(usual) {
            _ if least > 1.0 => 1000.0,
            0..8 => 3.0,
            8..10 => 100.0,
            _ => 10_000.0,
        };
        let room = domain.most.map_or(spread, |most| (most - least + 1.0).min(spread));
        let cents = if matches!(domain.form, Form::Number) { f64::from(self.rng.u8(0..100)) } else { 0.0 };
        ((100.0 * (least + (self.rng.f64() * room).floor()) + cents) / 100.0)
            .min(domain.most.unwrap_or(f64::MAX))
    }
}
