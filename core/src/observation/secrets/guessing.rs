//! Whether a plain hash of a value may be shown.
//!
//! A doubt goes against the value, which then only needs a key to be compared. But the tokens of one
//! generator should all fall on one side, so no test here is one that random text often fails.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::language::{counts_on, mostly, reads_like_words};
use super::values::{LONG, is_jwt, is_uuid, looks_like_a_token};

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
