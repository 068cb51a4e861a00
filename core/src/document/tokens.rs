//! Text as tokens: the units in which it changes, and in which noise is set aside.
//!
//! A random id must be one token whatever characters it drew, so words are long: they keep their
//! `-` and `_`, their units and their percent escapes.

use super::time::Moment;
use crate::document::mix;
use crate::limits::TEXT_BYTES;

const SHORTEST_BASE64: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    /// One of the spellings of a run's own origin or folder; equal numbers mean the same spelling.
    Place(u8),
    /// A masked secret.
    Secret,
    Time,
    Uuid,
    Number,
    Word,
    Space,
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'t> {
    pub text: &'t str,
    pub class: Class,
    /// In bytes, from the start of the tokenized text.
    pub start: usize,
}

impl Token<'_> {
    /// Whether it is the kind of token that can differ between two runs of one program.
    pub(crate) fn may_vary(&self) -> bool {
        match self.class {
            Class::Word => self.text.bytes().any(|byte| byte.is_ascii_digit()) || looks_random(self.text),
            Class::Space | Class::Mark => false,
            _ => true,
        }
    }

    /// Equal for equal words, and for any two tokens that may vary.
    pub(crate) fn blurred(&self) -> u64 {
        match self.class {
            Class::Space => 1,
            _ if self.may_vary() => 0,
            _ => mix(self.text),
        }
    }
}

/// `places` are texts to keep whole, each with its number for [`Class::Place`], longest first.
/// A text past the limit is one token, which is never noise.
pub(crate) fn tokenize<'t>(text: &'t str, places: &[(String, u8)]) -> Vec<Token<'t>> {
    // Room for a usual line, which would otherwise be moved twice as it grows.
    let mut tokens = Vec::with_capacity(text.len().min(16));
    tokens.extend(next_tokens(text, places));
    tokens
}

/// The same one by one, for a caller that keeps none or needs only the first few.
pub(crate) fn next_tokens<'t>(text: &'t str, places: &[(String, u8)]) -> impl Iterator<Item = Token<'t>> {
    let (mut start, mut no_base64_before) = (0, 0);
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let first = rest.chars().next()?;
        let whole = (text.len() > TEXT_BYTES).then_some((Class::Mark, text.len()));
        let known = whole.or_else(|| recognize(rest, places)).or_else(|| short_word(rest));
        let (class, len) = known.unwrap_or_else(|| {
            if start >= no_base64_before {
                match base64_len(rest) {
                    Ok(len) => return (Class::Word, len),
                    Err(searched) => no_base64_before = start + searched,
                }
            }
            match word_len(rest, places) {
                0 if first.is_whitespace() => (Class::Space, rest.len() - rest.trim_start().len()),
                0 => (Class::Mark, first.len_utf8()),
                len if is_number(&rest[..len]) => (Class::Number, len),
                len => (Class::Word, len),
            }
        });
        let token = Token { text: &rest[..len], class, start };
        start += len;
        Some(token)
    })
}

/// Joins what could be one piece of base64, for when it drew marks that make it look like a path.
pub(crate) fn join_base64<'t>(text: &'t str, tokens: &[Token<'t>]) -> Vec<Token<'t>> {
    let is_piece = |token: &Token<'_>| {
        matches!(token.class, Class::Word | Class::Number) || ["+", "/"].contains(&token.text)
    };
    let mut joined = Vec::new();
    for run in tokens.chunk_by(|a, b| is_piece(a) && is_piece(b)) {
        let (start, len) = (run[0].start, run.iter().map(|token| token.text.len()).sum::<usize>());
        let text = &text[start..start + len];
        match run.len() > 1
            && len >= 12
            && text.contains(|c: char| c.is_ascii_uppercase())
            && !text.contains('.')
        {
            true => joined.push(Token { text, class: Class::Word, start }),
            false => joined.extend(run),
        }
    }
    joined
}

/// The tokens that are known by their form.
fn recognize(text: &str, places: &[(String, u8)]) -> Option<(Class, usize)> {
    let ends_at = |len: usize| !text[len..].starts_with(|c: char| c.is_ascii_alphanumeric());
    // The first byte turns most tokens away, and costs less than a call to compare.
    let starts_with = |place: &str| text.bytes().next() == place.bytes().next() && text.starts_with(place);
    if let Some((place, number)) = places.iter().find(|(place, _)| starts_with(place) && ends_at(place.len()))
    {
        return Some((Class::Place(*number), place.len()));
    }
    if text.starts_with(|c: char| c.is_whitespace() || matches!(c, 'g'..='z')) {
        return None;
    }
    if text.starts_with("[secret:") {
        return text.bytes().take(64).position(|byte| byte == b']').map(|end| (Class::Secret, end + 1));
    }
    let fits = |(index, byte): (usize, &u8)| {
        if matches!(index, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    if text.as_bytes().get(..36).is_some_and(|start| start.iter().enumerate().all(fits)) && ends_at(36) {
        return Some((Class::Uuid, 36));
    }
    Moment::read(text).map(|(_, len)| (Class::Time, len))
}

/// What most of any prose consists of, found without the tests for base64 and for joined words.
fn short_word(text: &str) -> Option<(Class, usize)> {
    let len = text.bytes().take(SHORTEST_BASE64).take_while(u8::is_ascii_alphanumeric).count();
    match (len, &text.as_bytes()[len..]) {
        (0, [b' ', next, ..]) if next.is_ascii_graphic() => Some((Class::Space, 1)),
        (1..SHORTEST_BASE64, [] | [b' ', ..]) => {
            Some((if is_number(&text[..len]) { Class::Number } else { Class::Word }, len))
        }
        _ => None,
    }
}

/// The length of the base64 that `text` starts with, or how far there is none.
fn base64_len(text: &str) -> Result<usize, usize> {
    let len = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
    if len < SHORTEST_BASE64 {
        return Err(len);
    }
    let padding = text[len..].bytes().take(2).take_while(|&byte| byte == b'=').count();
    let follows = text[len + padding..].starts_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
    let capitals = text[..len].bytes().filter(u8::is_ascii_uppercase).count();
    let is_name = |piece: &str| piece.len() >= 4 && piece.bytes().all(|byte| byte.is_ascii_lowercase());
    let padded = padding > 0 && (len + padding) % 4 == 0 && capitals > 0;
    let unlike_a_path = len >= 16 && capitals * 8 >= len && !text[..len].split(['+', '/']).any(is_name);
    match (follows, padded) {
        (false, true) => Ok(len + padding),
        (false, false) if unlike_a_path && padding == 0 && text[..len].contains(['+', '/']) => Ok(len),
        _ => Err(len),
    }
}

fn word_len(text: &str, places: &[(String, u8)]) -> usize {
    let bytes = text.as_bytes();
    let digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let escape = |at: usize| {
        bytes
            .get(at..at + 3)
            .is_some_and(|three| three[0] == b'%' && three[1..].iter().all(u8::is_ascii_hexdigit))
    };
    let continues = |&(at, c): &(usize, char)| {
        let after_joint = at > 0 && (b"-_".contains(&bytes[at - 1]) || (at >= 3 && escape(at - 3)));
        let inside_number = at > 0 && digit(at - 1) && digit(at + 1);
        match c {
            _ if after_joint && recognize(&text[at..], places).is_some() => false,
            '-' | '_' => true,
            '%' => escape(at),
            '.' => inside_number,
            '+' => at > 1 && digit(at - 2) && b"eE".contains(&bytes[at - 1]) && digit(at + 1) && digit(0),
            ',' => inside_number && digit(at + 2) && digit(at + 3) && !digit(at + 4),
            // Scripts from here on put no space between words.
            _ => c.is_alphanumeric() && c < '\u{2e80}',
        }
    };
    text.char_indices().find(|next| !continues(next)).map_or(text.len(), |(at, _)| at)
}

fn is_number(word: &str) -> bool {
    let parses = |digits: &str| digits.parse::<f64>().is_ok();
    word.ends_with(|c: char| c.is_ascii_digit())
        && (parses(word) || (word.contains(',') && parses(&word.replace(',', ""))))
}

/// Whether a word is unlike anything that a person would name.
pub(crate) fn looks_random(word: &str) -> bool {
    let small = word.bytes().filter(u8::is_ascii_lowercase).count();
    // Too short to be taken for hex, and of one hump.
    if small == word.len() && small < 8 {
        return !is_pronounceable(word.as_bytes());
    }
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    let jumbled_case = small >= 3 && capitals >= 4 && 2 * capitals >= small;
    let mut pieces = word.as_bytes().split(|byte| matches!(byte, b'-' | b'_' | b'.' | b'+' | b'/' | b'='));
    word.is_ascii() && (jumbled_case || pieces.any(|piece| !is_name(piece)))
}

/// Pronounceable letters in camel case, with a number before them or after them.
fn is_name(piece: &[u8]) -> bool {
    let leading = piece.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if piece.len() <= 3 || leading == piece.len() {
        return true;
    }
    let trailing = piece.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let letters = &piece[leading..piece.len() - trailing];
    let hex = piece.iter().all(u8::is_ascii_hexdigit) && (leading + trailing > 0 || piece.len() >= 8);
    if hex
        || !letters.iter().all(u8::is_ascii_alphabetic)
        || (leading > 0 && (trailing > 0 || letters.len() > 7))
    {
        return false;
    }
    let humps = || letters.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
    humps().all(is_pronounceable) && (letters.len() <= 3 || letters.len() >= 3 * humps().count())
}

fn is_pronounceable(letters: &[u8]) -> bool {
    let is_vowel = |byte: &u8| matches!(byte.to_ascii_lowercase(), b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
    letters.len() <= 4 || letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

#[cfg(test)]
mod tests {
    use super::{looks_random, tokenize};

    #[test]
    fn ids_times_and_quantities_stay_whole() {
        let text = "6.4e+07 v0.64.8 took 1,204.5ms at 2024-03-09 14:05:07 /orders/cart-0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01?k=q+Zx/9Lk2Aw=";
        let words: Vec<_> =
            tokenize(text, &[]).iter().map(|token| token.text).filter(|text| text.len() > 1).collect();
        let uuid = "0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01";
        assert_eq!(
            words,
            [
                "6.4e+07",
                "v0.64.8",
                "took",
                "1,204.5ms",
                "at",
                "2024-03-09 14:05:07",
                "orders",
                "cart-",
                uuid,
                "q+Zx/9Lk2Aw="
            ]
        );
    }

    #[test]
    fn names_are_told_from_random_ids() {
        for name in ["PaymentFailed", "us-east-1", "sha256", "12.5ms", "OUT_OF_STOCK", "thé", "worker3"] {
            assert!(!looks_random(name), "{name}");
        }
        for id in ["a3f9c1", "req_8Kx2mQ7p", "01HRX5J8K9", "qzkxwvtb", "aBcDeFgH"] {
            assert!(looks_random(id), "{id}");
        }
    }
}
