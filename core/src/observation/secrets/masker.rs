//! Replacing secrets: at their source whatever their length, and elsewhere when they are distinctive.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::finder::Finder;
use super::values::{Mask, is_distinctive};
use super::{GIVEN_MASK, Origin, Secrets, echoes, is_numeric_password, sources};
use crate::document::{Document, Json, Kind, Node};

/// Replaces the secrets that a [`Secrets`] has learned.
pub struct Masker {
    masks: FxHashMap<String, Mask>,
    echoes: Finder<Echo>,
}

struct Echo {
    mask: String,
    unguessable: bool,
    /// A word or a number, which is no echo inside a longer one.
    whole_word: bool,
}

impl Masker {
    pub(super) fn new(secrets: &Secrets, number_untagged: bool) -> Self {
        let mut masks = FxHashMap::default();
        let mut patterns = BTreeMap::new();
        for (serial, (value, secret)) in secrets.known.iter().enumerate() {
            let mut mask = Mask::of(value, *secret);
            if number_untagged && secret.origin == Origin::Brought {
                mask.tag.get_or_insert_with(|| format!("{serial:08x}"));
            }
            if is_distinctive(value) {
                let unguessable = mask.unguessable;
                let all = |test: fn(&u8) -> bool| value.as_bytes().iter().all(test);
                let whole_word = all(u8::is_ascii_digit) || (all(u8::is_ascii_alphabetic) && !unguessable);
                for spelling in echoes::escaped(value) {
                    patterns.insert(
                        spelling,
                        Echo { mask: mask.spelled_as(&mask.shape), unguessable, whole_word },
                    );
                }
                for spelling in echoes::base64(value, secret.origin == Origin::Given) {
                    let echo = Echo { mask: mask.spelled_as("base64"), unguessable, whole_word: false };
                    patterns.entry(spelling).or_insert(echo);
                }
            }
            masks.insert(value.clone(), mask);
        }
        Self { masks, echoes: Finder::new(patterns) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.masks.is_empty()
    }

    /// Masks free text.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.field("", text)
    }

    /// Masks the value of a header or a field.
    pub fn field<'t>(&self, name: &str, text: &'t str) -> Cow<'t, str> {
        let spans = self.spans(name, text);
        if spans.is_empty() {
            return text.into();
        }
        replaced(text, spans.into_iter().map(|(range, mask, _)| (range, mask))).into()
    }

    /// Masks text that may be JSON. JSON that holds a secret comes back compact.
    pub fn document<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_empty() {
            return text.into();
        }
        match Document::from_json(text) {
            Ok(document) => {
                self.json(document.root(), &[]).map_or(text.into(), |json| json.as_str().to_owned().into())
            }
            Err(_) => self.text(text),
        }
    }

    /// Masks echoes in bytes that are not text.
    pub fn bytes<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        match self.echoes.find(bytes, |_, _| true) {
            found if found.is_empty() => bytes.into(),
            found => replaced_bytes(bytes, found.into_iter().map(|(range, echo)| (range, &echo.mask))).into(),
        }
    }

    /// The masked JSON, or nothing if it holds no secret. A value that equals one of `quoted` is
    /// masked however short it is: a refusal often quotes the password that it refused.
    pub fn json(&self, root: Node<'_>, quoted: &[&str]) -> Option<Json> {
        if self.is_empty() {
            return None;
        }
        let mut changed = false;
        let json = root.to_json_replacing(|name, node| {
            let masked = self.scalar(name.unwrap_or_default(), node, quoted);
            changed |= masked.is_some();
            masked
        });
        let keys = root.descendants().flat_map(Node::entries).map(|(key, _)| key);
        let secret_keys: BTreeSet<_> = keys.filter(|key| self.text(key) != *key).collect();
        if secret_keys.is_empty() {
            return changed.then_some(json);
        }
        Some(self.with_masked_keys(&json, &secret_keys))
    }

    /// Whether a hash of `text` would let someone test guesses at a secret in it.
    pub fn holds_guessable(&self, text: &str) -> bool {
        self.spans("", text).iter().any(|(_, _, unguessable)| !unguessable)
    }

    fn scalar(&self, name: &str, node: Node<'_>, quoted: &[&str]) -> Option<String> {
        let text = node.text();
        match node.kind() {
            Kind::String => match self.field(name, text) {
                Cow::Owned(masked) => Some(masked),
                Cow::Borrowed(_) => quoted.contains(&text).then(|| GIVEN_MASK.to_owned()),
            },
            Kind::Number if is_numeric_password(name, node) || is_distinctive(text) => {
                Some(self.masks.get(text)?.spelled_as("number"))
            }
            _ => None,
        }
    }

    fn with_masked_keys(&self, json: &Json, keys: &BTreeSet<&str>) -> Json {
        let spell = |key: &str| format!("{}:", Json::of(key).as_str());
        let finder = Finder::new(keys.iter().map(|key| (spell(key), spell(&self.text(key)))).collect());
        let renamed = replaced(json.as_str(), finder.find(json.as_str().as_bytes(), |_, _| true));
        RawValue::from_string(renamed)
            .map_or_else(|_| Json::of(&self.text(json.as_str())), |raw| Json::of(&raw))
    }

    /// Where the secrets are, with their masks and whether they are unguessable: in order, longest first.
    fn spans(&self, name: &str, text: &str) -> Vec<(Range<usize>, Cow<'_, str>, bool)> {
        if self.is_empty() {
            return Vec::new();
        }
        let at_source = sources::candidates(name, text).into_iter().filter_map(|(range, _)| {
            let mask = self.masks.get(&text[range.clone()])?;
            Some((range, mask.spelled_as(&mask.shape).into(), mask.unguessable))
        });
        let stands = |range, echo: &Echo| !echo.whole_word || stands_alone(text.as_bytes(), range);
        let echoed = self.echoes.find(text.as_bytes(), stands).into_iter();
        let echoed = echoed.map(|(range, echo)| (range, echo.mask.as_str().into(), echo.unguessable));
        let mut spans: Vec<_> = at_source.chain(echoed).collect();
        spans.sort_by_key(|(range, ..)| (range.start, std::cmp::Reverse(range.end)));
        spans
    }
}

/// `spans` are in order. One that starts inside another goes under that one's mask.
fn replaced_bytes(text: &[u8], spans: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> Vec<u8> {
    let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
    for (range, mask) in spans {
        if range.start >= done {
            masked.extend_from_slice(&text[done..range.start]);
            masked.extend_from_slice(mask.as_ref().as_bytes());
        }
        done = done.max(range.end);
    }
    masked.extend_from_slice(&text[done..]);
    masked
}

fn replaced(text: &str, spans: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    String::from_utf8_lossy(&replaced_bytes(text.as_bytes(), spans)).into_owned()
}

fn stands_alone(text: &[u8], range: Range<usize>) -> bool {
    let continues = |neighbour: Option<&u8>| {
        let is_digit = text[range.start].is_ascii_digit();
        neighbour
            .is_some_and(|byte| if is_digit { byte.is_ascii_digit() } else { byte.is_ascii_alphabetic() })
    };
    let follows_escape = matches!(text[..range.start], [.., b'%', _, _] | [.., b'\\', _]);
    (follows_escape || !continues(text[..range.start].last())) && !continues(text.get(range.end))
}
