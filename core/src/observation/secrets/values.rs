//! What a value says for itself: whether it can be a secret, and what shape it has.

use super::language::reads_like_words;
use super::{Origin, Sensitivity};

/// From this length on, a token is taken to be too long to guess.
pub(super) const LONG: usize = 16;
const SHORTEST_TOKEN: usize = 6;

/// Labels, states and defaults that stand under credential names and all over ordinary text.
const ORDINARY_WORDS: &str = "true false null none undefined string required optional missing invalid \
    incorrect expired deleted revoked redacted hidden filtered masked enabled disabled bearer basic \
    anonymous password username secret token default example localhost production development staging \
    postgres administrator";

fn is_ordinary_word(value: &str) -> bool {
    let word = value.trim_matches(|c: char| !c.is_alphanumeric());
    word.is_empty() || ORDINARY_WORDS.split(' ').any(|ordinary| ordinary.eq_ignore_ascii_case(word))
}

/// Whether `value`, under a name of this sensitivity, is a secret.
pub(super) fn is_secret(value: &str, sensitivity: Sensitivity, origin: Origin) -> bool {
    if value.is_empty() || ["{{env.", "{{vars.", "[secret:"].iter().any(|mark| value.contains(mark)) {
        return false;
    }
    if value.starts_with("-----BEGIN") || (origin == Origin::Given && sensitivity <= Sensitivity::Credential)
    {
        return true;
    }
    // A message about a password, or a link to where one is set, is none itself.
    let is_link = value.starts_with("http://") || value.starts_with("https://") || is_path(value);
    if value.contains(char::is_whitespace) || is_link || is_ordinary_word(value) {
        return false;
    }
    match sensitivity {
        Sensitivity::Password => value.bytes().any(|byte| byte.is_ascii_alphanumeric()),
        Sensitivity::Credential => value.len() >= SHORTEST_TOKEN,
        Sensitivity::Token => value.len() >= SHORTEST_TOKEN && !is_plain_word(value),
        Sensitivity::IfRandom => looks_like_a_token(value),
    }
}

/// Base64 can start with a slash too.
fn is_path(value: &str) -> bool {
    value.starts_with('/') && !value.contains('+') && !value.ends_with('=') && !looks_like_a_token(value)
}

/// `apple`, `Apple` or `APPLE`.
fn is_plain_word(value: &str) -> bool {
    value.chars().count() < LONG
        && (value.chars().all(char::is_uppercase)
            || value.chars().enumerate().all(|(at, c)| c.is_lowercase() || (at == 0 && c.is_uppercase()))
            || value.chars().all(|c| c.is_alphabetic() && !c.is_ascii()))
}

/// Generated tokens switch between digits, small letters and capitals far more often than words do.
pub fn looks_like_a_token(value: &str) -> bool {
    if value.len() < LONG || value.contains(char::is_whitespace) {
        return false;
    }
    if is_jwt(value) || is_uuid(value) || value.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return true;
    }
    // Base32 has few digits and one case, and so hardly switches.
    let is_one_case =
        |letter: fn(&u8) -> bool| value.bytes().all(|byte| letter(&byte) || byte.is_ascii_digit());
    if value.len() >= 24
        && (is_one_case(u8::is_ascii_uppercase) || is_one_case(u8::is_ascii_lowercase))
        && !reads_like_words(value)
    {
        return true;
    }
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let classes: Vec<_> = value.bytes().filter(u8::is_ascii_alphanumeric).map(class).collect();
    let switches = classes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let has_digit = classes.iter().any(|(digit, _)| *digit);
    switches >= 4 && switches * 100 >= classes.len() * if has_digit { 15 } else { 36 }
}

/// Whether finding `value` in other text means that the secret was echoed there.
pub(super) fn is_distinctive(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    value.trim().chars().count() >= if is_mixed { SHORTEST_TOKEN } else { 8 } && !is_ordinary_word(value)
}

/// Whether `value` cannot be a name or a word that a report has for its own reasons.
pub(super) fn is_unmistakable(value: &str) -> bool {
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_. ".contains(&byte));
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    looks_like_a_token(value) || (is_distinctive(value) && !is_name && !is_number)
}

pub(super) fn is_jwt(value: &str) -> bool {
    value.starts_with("eyJ") && matches!(value.matches('.').count(), 2 | 4)
}

pub(super) fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Coarse on purpose: two tokens from one generator must get one shape.
pub(super) fn shape(value: &str) -> String {
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit());
    match value.len() {
        _ if is_jwt(value) => "jwt".to_owned(),
        _ if is_uuid(value) => "uuid".to_owned(),
        digits @ (24 | 32 | 40 | 48 | 64 | 96 | 128) if is_hex => format!("hex{digits}"),
        LONG.. => "token".to_owned(),
        _ => "text".to_owned(),
    }
}
