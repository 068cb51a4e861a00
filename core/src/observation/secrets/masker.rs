//! Replacing secrets: at their source whatever their length, and elsewhere when they are distinctive.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::finder::Finder;
use super::mask::Mask;
use super::values::{LONG, is_distinctive, looks_like_a_token};
use super::{MaskKey, Origin, Secrets, echoes, is_numeric_password, nearby, sources, variables};
use crate::document::{Document, Json, Kind, Node};
use crate::rules::Rule;

/// Replaces the secrets that a [`Secrets`] has learned.
pub struct Masker {
    masks: FxHashMap<String, Mask>,
    echoes: Finder<Echo>,
    tokens: BTreeMap<String, Json>,
}

struct Echo {
    mask: Arc<str>,
    unguessable: bool,
    /// A word or a number, which is no echo inside a longer one.
    whole_word: bool,
}

impl Masker {
    pub(super) fn new(secrets: &Secrets, key: Option<&MaskKey>) -> Self {
        let mut masks = FxHashMap::default();
        let (mut patterns, mut derived) = (Vec::new(), Vec::new());
        let mut by_source = key.map(|_| variables::tags(&secrets.sources)).unwrap_or_default();
        for (value, secret) in &secrets.known {
            let mut mask = Mask::of(value, *secret, key);
            mask.tag = by_source.remove(value.as_str()).or(mask.tag);
            if is_distinctive(value) {
                let unguessable = mask.unguessable;
                let [plain, in_base64] = [mask.spelled(), mask.spelled_as("base64")].map(Arc::<str>::from);
                let whole_word = is_word_or_number(value, secret.origin);
                for spelling in echoes::escaped(value) {
                    patterns.push((spelling, Echo { mask: plain.clone(), unguessable, whole_word }));
                }
                for part in
                    echoes::parts(value).filter(|_| secret.origin == Origin::Given || value.contains('\n'))
                {
                    for spelling in echoes::base64(part, true).into_iter().chain([part.to_owned()]) {
                        derived
                            .push((spelling, Echo { mask: plain.clone(), unguessable, whole_word: false }));
                    }
                }
                for spelling in echoes::base64(value, secret.origin == Origin::Given) {
                    derived
                        .push((spelling, Echo { mask: in_base64.clone(), unguessable, whole_word: false }));
                }
            }
            masks.insert(value.clone(), mask);
        }
        patterns.append(&mut derived);
        Self { masks, echoes: Finder::new(patterns), tokens: BTreeMap::new() }
    }

    /// `tokens` are JWTs that it knows, each with what it says.
    pub(super) fn with_tokens(self, tokens: &[(&str, Json)]) -> Self {
        let masked = |(token, content): &(&str, Json)| {
            let document = Document::from_json(content.as_str()).ok()?;
            Some((
                self.masks.get(*token)?.spelled(),
                self.json(document.root(), &[]).unwrap_or_else(|| content.clone()),
            ))
        };
        Self { tokens: tokens.iter().filter_map(masked).collect(), ..self }
    }

    /// For the mask of each JWT that was brought, its `header` and `claims`, with their secrets masked.
    pub fn tokens(&self) -> &BTreeMap<String, Json> {
        &self.tokens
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

    /// The rule then names a route as snapshots and reports do, without the secrets in its path.
    pub fn rule(&self, rule: &Rule) -> Rule {
        serde_json::from_str(&self.document(Json::of(rule).as_str())).unwrap_or_else(|_| rule.clone())
    }

    /// The last look at text that is about to leave. JSON keeps its numbers and its layout.
    pub fn leaving<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let echoed = |text: &str| match self.bytes(text.as_bytes()) {
            Cow::Owned(masked) => Some(String::from_utf8_lossy(&masked).into_owned()),
            Cow::Borrowed(_) => None,
        };
        let Some(as_text) = echoed(text) else { return text.into() };
        if Document::from_json(text).is_err() {
            return as_text.into();
        }
        let (mut spans, mut done) = (Vec::new(), 0);
        while let Some(start) = text[done..].find('"').map(|at| done + at) {
            let mut strings = serde_json::Deserializer::from_str(&text[start..]).into_iter::<String>();
            let Some(Ok(string)) = strings.next() else { return as_text.into() };
            done = start + strings.byte_offset();
            spans.extend(echoed(&string).map(|masked| (start..done, Json::of(&masked).as_str().to_owned())));
        }
        replaced(text, spans).into()
    }

    /// Masks echoes in bytes that are not text.
    pub fn bytes<'b>(&self, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        match self.echoes.find(bytes, |_, _| true) {
            found if found.is_empty() => bytes.into(),
            found => {
                replaced_bytes(bytes, found.into_iter().map(|(range, echo)| (range, &*echo.mask))).into()
            }
        }
    }

    /// The masked JSON, or nothing if it holds no secret. A value that equals one of `quoted` is
    /// masked however short it is: a refusal often quotes the password that it refused.
    pub fn json(&self, root: Node<'_>, quoted: &[&str]) -> Option<Json> {
        self.json_under("", root, quoted)
    }

    /// `owner` says what the value is, as a table's name does of a row.
    pub(super) fn json_under(&self, owner: &str, root: Node<'_>, quoted: &[&str]) -> Option<Json> {
        if self.is_empty() {
            return None;
        }
        let announced = BTreeSet::from_iter(nearby::announced(owner, root).iter().map(|(node, _)| node.id()));
        let mut changed = false;
        let json = root.to_json_replacing(|name, node| {
            let whole = announced.contains(&node.id()).then(|| self.masks.get(node.text())).flatten();
            let masked =
                whole.map(Mask::spelled).or_else(|| self.scalar(name.unwrap_or_default(), node, quoted));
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
                Cow::Borrowed(_) => quoted.contains(&text).then(|| self.masks.get(text))?.map(Mask::spelled),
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
            Some((range, mask.spelled().into(), mask.unguessable))
        });
        let stands = |range, echo: &Echo| !echo.whole_word || stands_alone(text.as_bytes(), range);
        let echoed = self.echoes.find(text.as_bytes(), stands).into_iter();
        let echoed = echoed.map(|(range, echo)| (range, (*echo.mask).into(), echo.unguessable));
        let mut spans: Vec<_> = at_source.chain(echoed).collect();
        spans.sort_by_cached_key(|(range, ..)| (range.start, std::cmp::Reverse(range.end)));
        spans
    }
}

fn is_word_or_number(value: &str, origin: Origin) -> bool {
    let all = |test: fn(&u8) -> bool| value.as_bytes().iter().all(test);
    let is_token = match origin {
        Origin::Given => looks_like_a_token(value),
        Origin::Brought => value.len() >= LONG,
    };
    all(u8::is_ascii_digit) || (all(u8::is_ascii_alphabetic) && !is_token)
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
