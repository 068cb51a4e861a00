//! Values that an earlier place gave, so that an id must be the same id wherever it recurs.

use rustc_hash::FxHashMap;

use super::{Fact, Lead, on_either_side};
use crate::document::{Class, Token, mix, tokenize};
use crate::evidence::contrast::Contrast;
use crate::observation::sample::{Samples, Seen};

/// Shorter words recur by chance.
const SHORTEST: usize = 6;

/// One place whose value is new in each start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Link(usize);

#[derive(Default)]
pub(crate) struct Links {
    /// By a hash of the side, the start and the word.
    in_start: FxHashMap<u64, Link>,
    /// By a hash of the word alone, for pairing.
    anywhere: FxHashMap<u64, Link>,
    /// Each place in words: `id of POST /orders`.
    names: Vec<String>,
}

/// A word, and its part after a name, so that `cart-7f3a9c` answers to `7f3a9c`.
fn cores(word: &str) -> impl Iterator<Item = &str> {
    let tail =
        word.split_once(['-', '_']).filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_lowercase()));
    [Some(word), tail.map(|(_, tail)| tail)].into_iter().flatten().filter(|core| core.len() >= SHORTEST)
}

/// A measurement equals an earlier one only by chance.
fn can_link(token: &Token<'_>) -> bool {
    let digits = token.text.trim_end_matches(char::is_alphabetic);
    let is_quantity = digits.parse::<f64>().is_ok() && digits.contains('.');
    !is_quantity && !matches!(token.class, Class::Space | Class::Mark | Class::Place(_))
}

fn key(token: &Seen<'_, Token<'_>>, core: &str) -> u64 {
    mix((token.side(), token.scene.start.number, core))
}

impl Links {
    pub(crate) fn of(&self, token: &Seen<'_, Token<'_>>) -> Option<Link> {
        if self.in_start.is_empty() {
            return None;
        }
        cores(token.value.text).find_map(|core| self.in_start.get(&key(token, core)).copied())
    }

    pub(crate) fn name(&self, link: Link) -> &str {
        &self.names[link.0]
    }

    /// Makes this place the origin of those of its values that have none yet.
    pub(crate) fn learn(&mut self, tokens: &Samples<'_, Token<'_>>, name: impl FnOnce() -> String) {
        let (link, known) = (Link(self.names.len()), self.in_start.len());
        for token in tokens.iter().filter(|token| can_link(&token.value)) {
            for core in cores(token.value.text) {
                self.in_start.entry(key(token, core)).or_insert(link);
                self.anywhere.entry(mix(core)).or_insert(link);
            }
        }
        if self.in_start.len() > known {
            self.names.push(name());
        }
    }

    pub(crate) fn is_known(&self, word: &str) -> bool {
        cores(word).any(|core| self.anywhere.contains_key(&mix(core)))
    }

    /// A hash that is equal for the values that one place had in all starts.
    pub(crate) fn identity(&self, word: &str) -> u64 {
        let own = mix(word);
        self.anywhere.get(&own).map_or(own, mix)
    }

    /// The same for a text of several words, in which each start's own origin and folder are alike too.
    pub(crate) fn text_identity(&self, text: Seen<'_, &str>) -> u64 {
        let identity = |token: &Token<'_>| match token.class {
            Class::Place(_) => mix(token.class),
            _ => self.identity(token.text),
        };
        tokenize(text.value, text.places()).iter().fold(0, |all, token| mix((all, identity(token))))
    }
}

pub(crate) fn lead(links: &Samples<'_, Option<Link>>) -> Option<Lead> {
    on_either_side(|side| {
        let link = links.of(side)[0].value?;
        let contrast = Contrast::of(links, side.other(), |at| links[at].value != Some(link))?;
        Lead::describing(side, Fact::Link, contrast)
    })
}
