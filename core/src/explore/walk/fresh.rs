//! New values that fit a slot, and that differ from each other, so that no two resources collide.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::DateTime;

use super::json;
use super::slots::{Form, Slot};
use crate::contract::model::Direction;
use crate::contract::schema::{Bound, Fit, Sampler, Shapes};
use crate::document::Json;
use crate::plan::nouns::has_word;
use crate::plan::value::Unique;

/// Both letter cases, for what sorts or searches by them.
const WORDS: [&str; 12] = [
    "Amber", "birch", "Cobalt", "dune", "Elm", "fjord", "Garnet", "heron", "Indigo", "juniper", "Zinc",
    "willow",
];
/// The second of two values that make a range.
const LATER: [&str; 11] =
    ["end", "to", "until", "out", "before", "due", "expires", "deadline", "max", "ending", "last"];

/// What the values of one request share.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    /// No other request has it.
    pub serial: usize,
    pub moment: DateTime,
}

/// A slot, with what it takes to make values for it.
#[derive(Clone, Copy)]
pub(super) struct Domain<'s, 'd> {
    pub slot: &'s Slot<'d>,
    pub shapes: &'s Shapes<'d>,
}

impl<'d> Domain<'_, 'd> {
    pub fn fits(self, value: &Json) -> bool {
        Sampler::new(self.shapes, Direction::Request).fit(self.slot.schema, value.as_str()) != Fit::No
    }

    /// The least and the greatest number that the contract names.
    pub fn bounds(self) -> (Option<f64>, Option<f64>) {
        let shape = self.shapes.shape(self.slot.schema);
        let number = |bound: &Option<Bound<'_>>| bound.as_ref()?.value.to_string().parse().ok();
        shape.numbers.first().map_or((None, None), |range| (number(&range.minimum), number(&range.maximum)))
    }

    /// Its format, or the one that its name suggests.
    pub fn format(self) -> &'d str {
        let declared =
            self.shapes.shape(self.slot.schema).strings.iter().find_map(|rule| rule.formats.first().copied());
        let suggested = [
            ("email", &["email"][..]),
            ("uri", &["url", "uri"]),
            ("date", &["date"]),
            ("password", &["password"]),
        ];
        let suggested = suggested.into_iter().find(|(_, words)| has_word(self.slot.name, words));
        declared.or(suggested.map(|(format, _)| format)).unwrap_or_default()
    }

    /// The least value that the contract allows.
    pub fn smallest(self) -> Option<Json> {
        let found = Sampler::new(self.shapes, Direction::Request).any(self.slot.schema);
        json(&found.filter(|text| !text.contains("{{"))?)
    }

    pub fn fresh(self, rng: &mut Rng, occasion: Occasion) -> Option<Json> {
        let guess = match self.slot.form {
            Form::Text => Some(Json::of(&self.text(rng, occasion))),
            Form::Integer | Form::Number => Some(number(self.number(rng))),
            Form::Bag => {
                // With other keys each time, merging and replacing give different results.
                let key = ["size", "rank", "level"][occasion.serial % 3];
                Some(Json::of(&serde_json::json!({"label": rng.choice(WORDS), key: rng.u8(1..10)})))
            }
            _ => None,
        };
        guess.filter(|guess| self.fits(guess)).or_else(|| {
            let model = self.slot.examples.first().cloned().or_else(|| self.smallest())?;
            let like_it =
                (0..4).filter(|_| model.as_str().starts_with('"')).map(|_| scrambled(&model.to_text(), rng));
            like_it.map(|text| Json::of(&text)).find(|text| self.fits(text)).or(Some(model))
        })
    }

    /// In its format.
    pub fn spell(self, moment: DateTime) -> String {
        match self.format() {
            "date" => moment.date().to_string(),
            "time" => moment.time().to_string(),
            _ => format!("{moment}Z"),
        }
    }

    fn text(self, rng: &mut Rng, Occasion { serial, moment }: Occasion) -> String {
        let word = rng.choice(WORDS).unwrap_or_default();
        let later = if has_word(self.slot.name, &LATER) { [0, 1, 1, 2, 3, 10][rng.usize(0..6)] } else { 0 };
        match self.format() {
            "date" => self.spell(moment.checked_add(later.days()).unwrap_or(moment)),
            "date-time" | "time" => self.spell(moment.checked_add(later.hours()).unwrap_or(moment)),
            "email" | "idn-email" => format!("{}{serial}@example.com", word.to_lowercase()),
            // A service may call a URL that it is given, and this name resolves nowhere.
            "uri" | "url" | "iri" | "uri-reference" => format!("https://samediff.invalid/{serial}"),
            "uuid" => format!("00000000-0000-4000-8000-{serial:012}"),
            "password" => format!("Pass-{word}-{serial}!"),
            _ if self.slot.is_in_body()
                && has_word(self.slot.name, &["name", "title", "text", "description"]) =>
            {
                format!("{word} {} {serial}", rng.choice(WORDS).unwrap_or_default())
            }
            _ => format!("{}{serial}", word.to_lowercase()),
        }
    }

    /// Mostly small, as quantities are that get through.
    fn number(self, rng: &mut Rng) -> f64 {
        let (least, most) = self.bounds();
        let least = least.unwrap_or(0.0).max(1.0_f64.min(most.unwrap_or(1.0)));
        let usual = if has_word(self.slot.name, &["price", "cost", "cent", "amount", "balance"]) {
            7..12
        } else {
            0..11
        };
        let spread = match rng.u8(usual) {
            _ if least > 1.0 => 1000.0,
            0..8 => 3.0,
            8..10 => 100.0,
            _ => 10_000.0,
        };
        let room = most.map_or(spread, |most| (most - least + 1.0).min(spread));
        let cents = if self.slot.form == Form::Number { f64::from(rng.u8(0..100)) } else { 0.0 };
        (100.0 * (least + (rng.f64() * room).floor()) + cents) / 100.0
    }
}

/// One of the texts above that have a serial.
pub(super) fn as_unique(text: &str) -> Option<Unique> {
    let (start, suffix) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (prefix, serial) = start.split_at(start.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let is_made_up =
        WORDS.iter().any(|word| prefix.to_lowercase().trim_end().ends_with(&word.to_lowercase()));
    is_made_up.then_some(Unique {
        prefix: prefix.to_owned(),
        serial: serial.parse().ok()?,
        suffix: suffix.to_owned(),
    })
}

/// Without a fraction where it has none.
pub(super) fn number(value: f64) -> Json {
    json(&value.to_string()).unwrap_or_else(|| Json::of(&0))
}

/// The same text with other digits and letters in its second half, where a pattern is least likely to fix them.
fn scrambled(text: &str, rng: &mut Rng) -> String {
    let other = |(at, c): (usize, char)| match c {
        _ if 2 * (at + 1) <= text.len() => c,
        '0'..='9' => rng.digit(10),
        'a'..='f' => rng.char('a'..='f'),
        'g'..='z' => rng.lowercase(),
        'A'..='Z' => rng.uppercase(),
        _ => c,
    };
    text.chars().enumerate().map(other).collect()
}
