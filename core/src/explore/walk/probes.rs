//! What is worth trying in one slot: each choice, each bound and one past it, the diff's literals, and wrong input.

use super::fresh::{Domain, number};
use super::hints::Hints;
use super::json;
use super::slots::{Form, Place};
use crate::document::Json;
use crate::plan::nouns::has_word;

const MOST_CHOICES: usize = 16;
const LONGEST_TEXT: u64 = 10_000;
const LONGEST_LIST: u64 = 200;
/// Past the limit that an unbounded text is likely to have.
const HUGE_TEXT: usize = 3000;

/// Where a value that should get through comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The id of a known resource.
    Resource,
    /// What the resource in the path has now, such as its version.
    Current,
    Fresh,
    Example,
    /// What some reply had under the same name.
    Seen,
    Smallest,
    /// What the resource in the path had when it was first seen.
    First,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Probe {
    /// Any value that should get through.
    Usual,
    Literal(Json),
    From(Origin),
    /// The resource, or the value under this name, at this place among the known ones.
    Known(usize),
    Seen(String, usize),
    Omitted,
    /// An id that nothing has, and one that was deleted.
    Unknown,
    Deleted,
    Variant(usize),
    Repeated(usize),
    Raw(&'static str),
}

/// Where the budget does not last for all, earlier ones are tried first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    FromTheDiff,
    Plain,
    Edge,
    Wrong,
    Odd,
}

#[derive(Default)]
pub(super) struct Probes(pub Vec<(Rank, Probe)>);

impl Probes {
    pub fn add(&mut self, rank: Rank, probes: impl IntoIterator<Item = Probe>) {
        for probe in probes {
            if self.0.iter().all(|(_, known)| *known != probe) {
                self.0.push((rank, probe));
            }
        }
    }

    pub fn texts<T: AsRef<str>>(&mut self, rank: Rank, texts: impl IntoIterator<Item = T>) {
        self.add(rank, texts.into_iter().map(|text| Probe::Literal(Json::of(text.as_ref()))));
    }

    pub fn numbers(&mut self, rank: Rank, numbers: impl IntoIterator<Item = f64>) {
        self.add(rank, numbers.into_iter().map(|value| Probe::Literal(number(value))));
    }

    fn json<'j>(&mut self, rank: Rank, texts: impl IntoIterator<Item = &'j str>) {
        self.add(rank, texts.into_iter().filter_map(json).map(Probe::Literal));
    }
}

impl Domain<'_, '_> {
    pub fn probes(self, hints: &Hints) -> Probes {
        let (slot, mut probes) = (self.slot, Probes::default());
        if slot.is_condition() {
            probes.add(Rank::Plain, [Origin::Current, Origin::First].map(Probe::From));
            probes.texts(Rank::Wrong, ["\"0\"", "*"]);
        } else if slot.refers_to.is_some() {
            self.of_reference(&mut probes);
        } else if !slot.choices.is_empty() {
            self.of_choice(hints, &mut probes);
        } else {
            match slot.form {
                Form::Integer | Form::Number => self.of_number(hints, &mut probes),
                Form::List => self.of_list(hints, &mut probes),
                Form::Object | Form::Bag => self.of_object(&mut probes),
                Form::Text | Form::Flag => self.of_text(hints, &mut probes),
            }
        }

        if !slot.is_required && !slot.is_condition() {
            probes.add(Rank::Plain, [Probe::Usual]);
        } else if !slot.is_in_path() && slot.is_required {
            probes.add(Rank::Edge, [Probe::Omitted]);
        }
        if slot.is_in_body() {
            probes.json(
                Rank::Plain,
                Some("null").filter(|null| json(null).is_some_and(|null| self.fits(&null))),
            );
            probes.json(Rank::Wrong, ["null", if slot.form == Form::Text { "7" } else { "\"x\"" }]);
        }
        probes.0.retain(|(_, probe)| self.can_carry(probe));
        probes
    }

    /// A path that loses a segment is another operation's, which may be excluded.
    fn can_carry(self, probe: &Probe) -> bool {
        let Probe::Literal(value) = probe else { return true };
        let text = value.to_text();
        match self.slot.place {
            Place::Path(_) => !text.trim_matches('.').is_empty() && !text.contains(['/', '\\']),
            _ if self.slot.is_header() => text.bytes().all(|byte| (b' '..=b'~').contains(&byte)),
            _ => true,
        }
    }

    fn of_reference(self, probes: &mut Probes) {
        if !self.slot.is_in_path() {
            probes.add(Rank::Plain, (0..3).map(Probe::Known));
        }
        probes.add(Rank::Edge, [Probe::Unknown, Probe::Deleted]);
        probes.texts(Rank::Wrong, ["x"]);
        if self.slot.form == Form::Text && has_word(self.slot.name, &["path", "file", "filename"]) {
            probes.texts(Rank::Edge, [".hidden", "a b.txt"]);
        }
        probes.numbers(Rank::Odd, [0.0, -1.0]);
    }

    fn of_choice(self, hints: &Hints, probes: &mut Probes) {
        let choices = &self.slot.choices;
        let is_named = |choice: &&Json| hints.texts.iter().any(|text| *text == choice.to_text());
        probes.add(Rank::FromTheDiff, choices.iter().filter(is_named).cloned().map(Probe::Literal));
        probes.add(Rank::Plain, choices.iter().take(MOST_CHOICES).cloned().map(Probe::Literal));
        if self.slot.takes_many {
            probes.add(Rank::Plain, [Probe::Literal(Json::of(&choices[..choices.len().min(2)]))]);
        }
        probes.texts(Rank::Wrong, ["x"]);
        match self.slot.form {
            Form::Text => {
                probes.texts(Rank::Edge, hints.texts.iter().take(4));
                probes.texts(Rank::Odd, [choices[0].to_text().to_uppercase(), String::new()]);
            }
            _ => probes.numbers(Rank::Odd, [0.0, 1.0]),
        }
    }

    fn of_number(self, hints: &Hints, probes: &mut Probes) {
        let (least, most) = self.bounds();
        let is_whole = self.slot.form == Form::Integer;
        let beside = |value: f64, steps: f64| {
            if is_whole { value + steps } else { (value * 100.0 + steps).round() / 100.0 }
        };
        let is_inside =
            |value: &f64| least.is_none_or(|it| it <= *value) && most.is_none_or(|it| *value <= it);
        // Code often counts in cents what a caller gives in whole units.
        let named = hints
            .numbers
            .iter()
            .flat_map(|value| [Some(*value), (!is_whole).then(|| value / 100.0)])
            .flatten();
        for (index, value) in named.filter(|it| is_inside(it) && (!is_whole || it.fract() == 0.0)).enumerate()
        {
            let rank = if index < 4 { Rank::FromTheDiff } else { Rank::Edge };
            probes.numbers(rank, [value, beside(value, -1.0), beside(value, 1.0)]);
        }

        probes.numbers(
            Rank::Plain,
            least.into_iter().chain(most).chain([1.0, 2.0].into_iter().filter(is_inside)),
        );
        let past = least.map(|it| beside(it, -1.0)).into_iter().chain(most.map(|it| beside(it, 1.0)));
        probes.numbers(
            Rank::Edge,
            past.chain([0.0]).chain([10.0, 100.0, 1000.0].into_iter().filter(is_inside)),
        );
        probes.numbers(if is_whole { Rank::Wrong } else { Rank::Edge }, [2.5]);
        if !is_whole {
            probes.numbers(Rank::Edge, [19.99, 1.005]);
        }
        probes.numbers(Rank::Wrong, [-1.0]);
        probes.texts(Rank::Wrong, ["x"]);
        probes.json(Rank::Odd, ["2147483648", "\"1\""]);
    }

    fn of_text(self, hints: &Hints, probes: &mut Probes) {
        probes.add(Rank::Plain, self.slot.examples.iter().take(3).cloned().map(Probe::Literal));
        if has_word(self.slot.name, &["cursor"]) {
            return probes.texts(Rank::Wrong, ["x", ""]);
        }
        let (fitting, others): (Vec<_>, Vec<_>) =
            hints.texts.iter().partition(|text| self.fits(&Json::of(text)));
        let (first, rest) = fitting.split_at(if self.format().is_empty() { fitting.len().min(4) } else { 0 });
        probes.texts(Rank::FromTheDiff, first);
        probes.texts(Rank::Wrong, rest.iter().chain(others.iter().take(2)));

        if matches!(self.format(), "date" | "date-time") {
            // Code also names a day without its year. In one of two years it is no weekend.
            let days = hints
                .texts
                .iter()
                .flat_map(|text| [text.clone(), format!("2041-{text}"), format!("2043-{text}")]);
            let days = days.filter_map(|day| day.parse::<jiff::civil::Date>().ok()).take(6);
            probes.texts(Rank::FromTheDiff, days.map(|day| self.spell(day.at(10, 0, 0, 0))));
        }

        let shape = self.shapes.shape(self.slot.schema);
        let bounds = shape.strings.iter().flat_map(|rule| [(rule.length.least, -1), (rule.length.most, 1)]);
        for (length, outward) in bounds.filter(|(length, _)| (1..=LONGEST_TEXT).contains(length)) {
            probes.texts(Rank::Plain, [self.text_of_length(length as usize)]);
            probes.texts(Rank::Edge, [self.text_of_length((length as usize).saturating_add_signed(outward))]);
        }
        let lengths =
            hints.numbers.iter().filter(|it| it.fract() == 0.0 && (3.0..LONGEST_TEXT as f64).contains(it));
        for length in lengths.take(2).map(|length| *length as usize).filter(|_| self.slot.is_in_body()) {
            probes.texts(
                Rank::Edge,
                [length, length + 1, length - 1].map(|length| self.text_of_length(length)),
            );
        }

        match self.format() {
            "date" => probes
                .texts(Rank::Edge, ["2001-02-03", "2040-02-29", "2041-12-31", "2041-03-09", "2041-02-30"]),
            "date-time" => {
                probes.texts(Rank::Edge, ["2001-02-03T04:05:06Z", "2041-03-04T23:30:00-05:00", "2041-03-04"])
            }
            "email" => probes.texts(Rank::Edge, ["Mixed.Case+tag@Example.com", "name@host", "x"]),
            _ => probes.texts(Rank::Edge, ["  Mixed Case  ", "Zoë's <b>café</b> & 50%_"]),
        }
        probes.texts(Rank::Wrong, ["", " "]);
        probes.texts(Rank::Odd, ["\0".to_owned(), "x".repeat(HUGE_TEXT)]);
        probes.add(Rank::Edge, [Probe::From(Origin::Seen)]);
        if self.slot.is_in_body() && self.slot.holder().is_some() {
            probes.add(Rank::Wrong, [Probe::From(Origin::Current)]);
        }
    }

    fn text_of_length(self, length: usize) -> String {
        let model = self.slot.examples.first().cloned().or_else(|| self.smallest());
        let model = model.map(|model| model.to_text().into_owned()).unwrap_or_default();
        let ending = if self.format() == "email" { "@example.com" } else { "" };
        let plain = format!("{}{ending}", "n".repeat(length.saturating_sub(ending.len())));
        let stretched = model.chars().chain(model.chars().last().into_iter().cycle()).take(length).collect();
        if self.fits(&Json::of(&plain)) || !self.fits(&Json::of(&stretched)) { plain } else { stretched }
    }

    fn of_list(self, hints: &Hints, probes: &mut Probes) {
        let named =
            hints.numbers.iter().filter(|it| it.fract() == 0.0 && (2.0..LONGEST_LIST as f64).contains(it));
        let named = named.take(2).flat_map(|count| [*count as usize, *count as usize + 1]);
        probes.add(Rank::FromTheDiff, named.map(Probe::Repeated));
        probes.add(Rank::Plain, [Probe::Repeated(2)]);
        let shape = self.shapes.shape(self.slot.schema);
        let most = shape.arrays.iter().map(|list| list.size.most).filter(|most| *most <= LONGEST_LIST);
        probes.add(Rank::Edge, most.flat_map(|most| [most as usize, most as usize + 1]).map(Probe::Repeated));
        probes.json(Rank::Edge, ["[]"]);
    }

    fn of_object(self, probes: &mut Probes) {
        probes.add(Rank::Plain, self.slot.examples.iter().take(3).cloned().map(Probe::Literal));
        let variants = self.shapes.shape(self.slot.schema).objects.len();
        probes.add(
            Rank::Plain,
            (1..variants.min(4)).filter(|_| self.slot.form == Form::Object).map(Probe::Variant),
        );
        probes.json(Rank::Edge, ["{}"]);
        probes.json(Rank::Odd, ["[]"]);
        if matches!(self.slot.place, Place::Body) {
            probes.add(Rank::Wrong, [Probe::Raw("{\"")]);
        }
    }
}
