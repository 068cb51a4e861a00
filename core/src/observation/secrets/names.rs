//! Which names of fields, headers, parameters and cookies announce a credential.

/// How much a name says about its value, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// A person chose it, so it may be short and guessable.
    Password,
    /// The name has no other meaning: `api_key`, `access_token`.
    Credential,
    /// The name has other meanings too, so a plain word is left alone: `token`, `session`.
    Token,
    /// Only a random value counts: `?key=`, a cookie with an unknown name.
    IfRandom,
}

const PASSWORDS: [&str; 5] = ["password", "passwd", "passphrase", "passcode", "passwordconfirmation"];
const CREDENTIALS: [&str; 16] = [
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "sessionkey",
    "signingkey",
    "subscriptionkey",
    "accesstoken",
    "refreshtoken",
    "authtoken",
    "apitoken",
    "sessiontoken",
    "authorization",
    "credential",
];
const TOKENS: [&str; 5] = ["token", "jwt", "sessionid", "sessid", "bearer"];
/// After the name of a secret, these say in what form it is stored.
const STORED_FORMS: [&str; 6] = ["hash", "hashed", "digest", "salt", "encrypted", "ciphertext"];
const SHORT_FOR_PASSWORD: [&str; 3] = ["pass", "pwd", "pw"];
/// Tokens that mark a place in a list, or a request, and grant nothing.
const CURSORS: [&str; 9] =
    ["page", "next", "prev", "continu", "cursor", "pagination", "sync", "idempotency", "resume"];

/// The end of a name decides: `reset_password` holds one and `password_policy` does not.
pub fn sensitivity(name: &str) -> Option<Sensitivity> {
    let mut buffer = [0; 48];
    let letters = last_letters(name, &mut buffer);
    let ends = |letters: &str, endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let last_word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty())?;
    let is_word = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(last_word));
    if ends(letters, &PASSWORDS) {
        Some(Sensitivity::Password)
    } else if ends(letters, &CREDENTIALS) {
        Some(Sensitivity::Credential)
    } else if ends(letters, &TOKENS) {
        (!CURSORS.iter().any(|cursor| letters.contains(cursor))).then_some(Sensitivity::Token)
    } else if let Some(stem) = without_stored_form(letters) {
        let is_secret =
            [&PASSWORDS[..], &SHORT_FOR_PASSWORD, &CREDENTIALS, &TOKENS].iter().any(|it| ends(stem, it));
        is_secret.then_some(Sensitivity::Token)
    } else if is_word(&["auth", "session", "sid", "otp", "pwd", "pass", "csrf", "xsrf"]) {
        Some(Sensitivity::Token)
    } else {
        let singular = letters.strip_suffix('s')?;
        (ends(singular, &CREDENTIALS) || singular.ends_with("token")).then_some(Sensitivity::IfRandom)
    }
}

/// A variable's name may go on after the telling word, as `SECRET_KEY_BASE` and `TOKEN_FOR_CI` do.
pub fn variable_sensitivity(name: &str) -> Option<Sensitivity> {
    const QUALIFIERS: &str = "base b64 base64 value prod production staging dev test ci old new";
    const TELLING: &str = "key salt pepper pat signature webhook";
    let lists = |words: &str, word: &str| words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word));
    let mut stem = name;
    while let Some((start, _)) = stem.rsplit_once('_').filter(|(_, last)| lists(QUALIFIERS, last)) {
        stem = start;
    }
    let is_telling =
        |word| lists(TELLING, word) || sensitivity(word).is_some_and(|it| it <= Sensitivity::Token);
    // `SESSION` and `AUTH` start the names of many settings.
    let mut words = name.split('_').filter(|word| !lists("session auth", word));
    sensitivity(name)
        .or(sensitivity(stem).filter(|it| *it <= Sensitivity::Credential))
        .or(words.any(is_telling).then_some(Sensitivity::IfRandom))
}

/// Such a value looks random, and is as easy to guess as the password in it.
pub(super) fn is_password_hash(name: &str) -> bool {
    without_stored_form(last_letters(name, &mut [0; 48]))
        .is_some_and(|stem| PASSWORDS.iter().chain(&SHORT_FOR_PASSWORD).any(|word| stem.ends_with(word)))
}

fn without_stored_form(letters: &str) -> Option<&str> {
    STORED_FORMS.iter().find_map(|form| letters.strip_suffix(form))
}

/// In a URL, a few more names stand for keys and signatures.
pub(super) fn parameter_sensitivity(name: &str) -> Option<Sensitivity> {
    let last_word = name.rsplit(['-', '_']).next().unwrap_or(name);
    let is_word = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(last_word));
    if name.eq_ignore_ascii_case("pwd") || name.eq_ignore_ascii_case("pass") {
        return Some(Sensitivity::Password);
    }
    sensitivity(name).or(is_word(&["key", "code", "sig", "signature"]).then_some(Sensitivity::IfRandom))
}

/// Frameworks name their session cookies freely, so any cookie with a random value is one.
pub(super) fn cookie_sensitivity(name: &str) -> Sensitivity {
    let lower = name.to_ascii_lowercase();
    if ["session", "sessionid", "session_id", "sess", "sessid", "sid"].iter().any(|end| lower.ends_with(end))
    {
        return Sensitivity::Credential;
    }
    sensitivity(name).unwrap_or(Sensitivity::IfRandom)
}

/// The last letters of `name` in lower case. This runs for every field, so it does not allocate.
fn last_letters<'b>(name: &str, buffer: &'b mut [u8]) -> &'b str {
    let mut start = buffer.len();
    for letter in name.bytes().rev().filter(u8::is_ascii_alphabetic).take(buffer.len()) {
        start -= 1;
        buffer[start] = letter.to_ascii_lowercase();
    }
    std::str::from_utf8(&buffer[start..]).unwrap_or_default()
}
