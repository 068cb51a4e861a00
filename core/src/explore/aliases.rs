//! The ids and times that each side drew for the same things.
//!
//! The first reply that has such a pair is compared like any other. From then on, head's value stands for base's. So
//! most replies need no closer look, and a reply that names the wrong resource still differs.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::executor::Answer;
use super::feedback::hash;
use crate::document::Json;
use crate::nouns::has_word;
use crate::observation::snapshot::Entry;
use crate::sides::Sides;

const DRAWS_OF_A_PLACE: usize = 20;
const SHORTEST_TOKEN: usize = 20;
const SHORTEST_ID: usize = 6;
/// As seconds since 1970 are.
const SHORTEST_TIME: usize = 10;

#[derive(Default)]
pub(super) struct Aliases {
    /// By head's value: base's, and how many comparisons came before the one that showed it.
    known: FxHashMap<String, (String, usize)>,
    drawn_by_base: FxHashSet<String>,
    /// How often each header was nothing but a new id.
    drawn_headers: FxHashMap<String, usize>,
    /// The same for places in a text, by the words before them.
    drawn_places: FxHashMap<u64, usize>,
    /// The first other pair of words that the last comparison met, with its place, and those that were set aside before.
    met: Option<u64>,
    set_aside: FxHashSet<u64>,
    comparisons: usize,
}

impl Aliases {
    /// Whether the answers differ only in known pairs. If not, the result is for [`Self::rename`].
    pub fn compare(&mut self, answers: Sides<&Answer>, is_read: bool) -> Option<usize> {
        let Sides { base, head } = answers;
        // Each side took these from its own replies, and may only repeat them.
        for (own, other) in base.values.values().zip(head.values.values()).filter(|(own, other)| own != other)
        {
            self.compare_texts(Sides::new(own.as_str(), other.as_str()), false);
        }
        if is_read && base.ending == head.ending && self.are_sorted_by_drawn_ids(answers) {
            return None;
        }
        self.comparisons += 1;
        self.met = None;
        let mut is_equal = base.ending == head.ending
            && base.rest == head.rest
            && base.headers.keys().eq(head.headers.keys());
        let mut headers = Vec::new();
        for (name, value) in
            base.headers.iter().filter(|(name, _)| !matches!(name.as_str(), "date" | "content-length"))
        {
            let Some(other) = head.headers.get(name).filter(|other| *other != value) else { continue };
            // A request's own id would send every reply to a closer look.
            let is_new = match name.as_str() {
                "set-cookie" => differ_only_in_tokens(Sides::new(value, other)),
                _ => are_drawn(value, other) && !self.known.contains_key(other),
            };
            let count = self.drawn_headers.entry(name.clone()).or_default();
            *count += usize::from(is_new);
            headers.extend((!is_new || *count <= DRAWS_OF_A_PLACE).then_some(Sides::new(value, other)));
        }
        for texts in
            headers.into_iter().chain([Sides::new(&base.body, &head.body)]).filter(|texts| !texts.agree())
        {
            is_equal &= self.compare_texts(texts.map(String::as_str), is_read);
        }
        (!is_equal).then_some(self.comparisons)
    }

    /// Head's entry with base's ids in it, as far as those were known before its `comparison`.
    pub fn rename(&self, entry: Entry<'static>, comparison: usize) -> Entry<'static> {
        let (json, mut has_changed) = (Json::of(&entry), false);
        let renamed = pieces(json.as_str()).map(|piece| match self.known.get(piece) {
            Some((own, learned)) if *learned < comparison && !is_time(piece) => {
                has_changed = true;
                Cow::Borrowed(own.as_str())
            }
            _ => piece.into(),
        });
        let renamed: String = renamed.collect();
        has_changed.then(|| serde_json::from_str(&renamed).ok()).flatten().unwrap_or(entry)
    }

    /// The closer look at the last answers found nothing, so their words, such as each side's folder, need no other.
    pub fn set_last_aside(&mut self) {
        self.set_aside.extend(self.met.take());
    }

    /// A side that was started again draws anew.
    pub fn forget(&mut self) {
        self.known.clear();
        self.drawn_by_base.clear();
    }

    fn is_a_new_pair(&self, base: &str, head: &str, is_read: bool) -> bool {
        are_drawn(base, head)
            && !self.drawn_by_base.contains(base)
            && !(is_read && (is_a_word(base) || is_a_word(head)))
    }

    /// Such lists differ in their order, and their pages in their items.
    fn are_sorted_by_drawn_ids(&self, answers: Sides<&Answer>) -> bool {
        if self.drawn_by_base.is_empty() || answers.base.body == answers.head.body {
            return false;
        }
        let mut base =
            Vec::from_iter(pieces(&answers.base.body).filter(|it| self.drawn_by_base.contains(*it)));
        let mut head = Vec::from_iter(
            pieces(&answers.head.body).filter(|it| !is_time(it) && self.known.contains_key(*it)),
        );
        base.dedup();
        head.dedup();
        let are_sorted =
            |order: fn(&&str, &&str) -> bool| base.is_sorted_by(order) && head.is_sorted_by(order);
        base.len().min(head.len()) > 1
            && (are_sorted(|a, b| a < b) || are_sorted(|a, b| a > b))
            && !base.iter().copied().eq(head.iter().map(|it| self.known[*it].0.as_str()))
            && (base.len() > 2 || base.len() == head.len())
    }

    /// Learns pairs for as long as the texts line up. A read's list may be in another order, so it must line up better.
    fn compare_texts(&mut self, texts: Sides<&str>, is_read: bool) -> bool {
        // The members of a set may come in any order, and what follows them lines up again.
        let are_alike = || !is_read && texts.map(|text| pieces(text).count()).agree();
        let mut goes_on = None;
        let (mut pieces, mut is_equal, mut last_words) = (texts.map(pieces), true, ["", ""]);
        loop {
            let (base, head) = match (pieces.base.next(), pieces.head.next()) {
                (None, None) => return is_equal,
                (Some(base), Some(head)) if base == head => {
                    if base.starts_with(char::is_alphabetic) {
                        last_words = [last_words[1], base];
                    }
                    continue;
                }
                (Some(base), Some(head))
                    if is_timing(last_words[1], base) && is_timing(last_words[1], head) =>
                {
                    continue;
                }
                (Some(base), Some(head)) => (base, head),
                _ => return false,
            };
            match self.known.get(head) {
                Some((own, learned)) => is_equal &= own == base && *learned < self.comparisons,
                None if self.is_a_new_pair(base, head, is_read) || (is_time(base) && is_time(head)) => {
                    self.drawn_by_base.extend((!is_time(base)).then(|| base.to_owned()));
                    self.known.insert(head.to_owned(), (base.to_owned(), self.comparisons));
                    // A form's token would send every page to a closer look.
                    let draws = self.drawn_places.entry(hash(last_words)).or_default();
                    *draws += 1;
                    is_equal &= *draws > DRAWS_OF_A_PLACE && !is_time(base);
                }
                // A timing differs in many replies, and the ids after it still line up.
                None if base.starts_with(char::is_numeric) && head.starts_with(char::is_numeric) => {
                    is_equal = false
                }
                None if self.set_aside.contains(&hash((last_words, base, head))) => {}
                None => {
                    self.met.get_or_insert(hash((last_words, base, head)));
                    if !*goes_on.get_or_insert_with(are_alike) {
                        return false;
                    }
                    is_equal = false;
                }
            }
        }
    }
}

/// Whether two `Set-Cookie` headers are equal but for long values, which a service signs anew for each reply.
fn differ_only_in_tokens(headers: Sides<&String>) -> bool {
    let shapes = headers.map(|header| {
        let shape = |line| {
            let (name, rest) = str::split_once(line, '=')?;
            let (value, attributes) = rest.split_once(';').unwrap_or((rest, ""));
            Some((name, (value.len() < SHORTEST_TOKEN).then_some(value), attributes))
        };
        Vec::from_iter(header.lines().map(shape))
    });
    shapes.agree()
}

/// Whether two words look like two draws of one generator.
pub(super) fn are_drawn(base: &str, head: &str) -> bool {
    let differing = base.bytes().zip(head.bytes()).filter(|(a, b)| a != b).count();
    let is_a_number = |text: &str| !text.contains(|c: char| c.is_ascii_alphabetic());
    base.len() == head.len()
        && differing >= SHORTEST_ID - 1
        && [base, head].iter().all(|text| text.bytes().all(is_in_an_id) && !is_time(text))
        && ![base, head].into_iter().all(is_a_word)
        && ![base, head].into_iter().all(is_a_number)
}

fn is_a_word(text: &str) -> bool {
    let letters = text.trim_end_matches(|c: char| c.is_ascii_digit());
    (letters.len() > 2
        && letters.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte)))
        || text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// How long something took, in a fraction of milliseconds. It would send every page of some services to a closer look.
fn is_timing(word_before: &str, piece: &str) -> bool {
    let is_a_fraction = piece.contains('.') && piece.trim_end_matches("ms").parse::<f64>().is_ok();
    is_a_fraction && (piece.ends_with("ms") || has_word(word_before, &["ms", "took", "elapsed"]))
}

/// An address with its port counts too.
fn is_time(piece: &str) -> bool {
    piece.len() >= SHORTEST_TIME
        && piece.bytes().all(|byte| byte.is_ascii_digit() || b"-:.TZ".contains(&byte))
}

fn is_in_an_id(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// The runs that could be an id or a time, and those between them.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let is_word = is_in_an_id(*bytes.first()?);
        let mut length = bytes.iter().position(|byte| is_in_an_id(*byte) != is_word).unwrap_or(bytes.len());
        let is_joint = |at: usize| matches!(bytes[at - 1..], [b'0'..=b'9', b':' | b'.', b'0'..=b'9', ..]);
        while is_word && bytes[0].is_ascii_digit() && is_joint(length) {
            length += 1 + bytes[length + 1..].iter().take_while(|byte| is_in_an_id(**byte)).count();
        }
        let piece;
        (piece, rest) = rest.split_at(length);
        Some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(aliases: &mut Aliases, base: &str, head: &str) -> bool {
        let answers =
            Sides::new(base, head).map(|body| Answer { body: body.to_owned(), ..Answer::default() });
        aliases.compare(answers.as_ref(), false).is_some()
    }

    #[test]
    fn a_pair_differs_once_and_again_if_it_is_mixed_up() {
        let mut aliases = Aliases::default();
        assert!(differs(
            &mut aliases,
            "made CNoYKTia at 2041-03-04T10:00:01.5Z",
            "made jzkaDXWA at 2041-03-04T10:00:02.1Z"
        ));
        assert!(differs(&mut aliases, "made _x81-Kda", "made Pq0w9ZZa"));
        assert!(!differs(
            &mut aliases,
            "/a/CNoYKTia 2041-03-04T10:00:01.5Z",
            "/a/jzkaDXWA 2041-03-04T10:00:02.1Z"
        ));
        assert!(differs(&mut aliases, "/a/CNoYKTia", "/a/Pq0w9ZZa"));
    }

    #[test]
    fn words_and_numbers_always_differ() {
        let mut aliases = Aliases::default();
        for (base, head) in
            [("active", "closed"), ("ACTIVE", "CLOSED"), ("123456", "654321"), ("amber12345", "amber12346")]
                .repeat(2)
        {
            assert!(differs(&mut aliases, base, head), "{base}");
        }
    }
}
