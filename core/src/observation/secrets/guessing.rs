//! Whether a plain hash of a value may be shown.
//!
//! A doubt goes against the value, which then only needs a key to be compared. But the tokens of one
//! generator should all fall on one side, so no test here is one that random text often fails.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::values::{LONG, is_jwt, is_uuid, looks_like_a_token};

/// A fifth of all pairs of letters, and most of those in words.
const COMMON_PAIRS: &str = "ab ac ad ag ai al am an ap ar as at av ay ba be bl bo ca ce ch ck co cr ct da de di do \
    ea ec ed el em en er es et ev fi fo fr ge gh go ha he hi ho ia ic id ie ig il im in io ir is it iv ke la ld le \
    li lo ly ma me mi mo mp na nc nd ne ng ni no ns nt od of ol om on op or os ot ou ow pa pe pl po pr ra rd re ri \
    ro rs rt ry sa se sh si so sp st su ta te th ti to tr ts tu ty ul um un ur us ut ve vi wa we wh wi wo";

pub(super) fn is_unguessable(value: &str) -> bool {
    // Beside its claims, the hash of a signed token would test guesses at the key that signed it.
    if is_jwt(value) || value.contains(char::is_whitespace) || encodes_text(value) {
        return false;
    }
    if is_uuid(value) && !matches!(value.as_bytes()[14], b'4' | b'7') {
        // The other versions are made from a name, or from a clock and an address.
        return false;
    }
    has_random_hex(value) || (looks_like_a_token(value) && !reads_like_words(value))
}

/// Such as `user:password`, or the payload of a signed cookie.
fn encodes_text(value: &str) -> bool {
    let digits = value.trim_end_matches('=').replace('+', "-").replace('/', "_");
    let is_text = |bytes: Vec<u8>| bytes.iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
    value.starts_with("eyJ") || BASE64_URL_SAFE_NO_PAD.decode(digits).is_ok_and(is_text)
}

fn has_random_hex(value: &str) -> bool {
    let is_random = |run: &[u8]| {
        run.len() >= LONG
            && run.iter().any(u8::is_ascii_digit)
            && run.iter().any(u8::is_ascii_alphabetic)
            && !mostly(run, counts_on)
    };
    value.replace('-', "").as_bytes().split(|byte| !byte.is_ascii_hexdigit()).any(is_random)
}

/// Words, years, and runs such as `abcd`.
pub(super) fn reads_like_words(value: &str) -> bool {
    let has_small_letters = value.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_familiar = |first: u8, second: u8| {
        // A capital starts a word, unless all is in capitals.
        let is_in_a_word = second.is_ascii_lowercase() || !has_small_letters;
        let letters = [first, second].map(|letter| letter.to_ascii_lowercase());
        (first.is_ascii_digit() && second.is_ascii_digit())
            || counts_on(first, second)
            || (is_in_a_word && COMMON_PAIRS.as_bytes().chunks(3).any(|pair| pair.starts_with(&letters)))
    };
    mostly(value.as_bytes(), is_familiar)
}

fn counts_on(first: u8, second: u8) -> bool {
    matches!(second.wrapping_sub(first), 0 | 1)
}

/// Whether `test` holds for half of the neighbouring letters and digits, or more.
fn mostly(text: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let pairs = text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    2 * pairs.clone().filter(|pair| test(pair[0], pair[1])).count() >= pairs.count()
}
