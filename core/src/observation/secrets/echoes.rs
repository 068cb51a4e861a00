//! The ways in which a server spells a secret back.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use percent_encoding::percent_encode_byte;

use super::values::{LONG, looks_like_a_token};

/// As it is, and escaped for URLs, JSON and HTML in the dialects of the common libraries.
pub(super) fn escaped(secret: &str) -> Vec<String> {
    let mut spellings = vec![secret.to_owned()];
    if secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        return spellings;
    }
    for kept in ["", "~", "*", "~/", "~!*'()", "~!*'()$&+,/:;=?@#"] {
        for lower_case in [false, true] {
            let encoded = percent_encoded(secret, kept, lower_case);
            spellings.extend([encoded.replace("%20", "+"), encoded.replace('%', "%25"), encoded]);
        }
    }
    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    spellings.extend([
        json.to_owned(),
        json.replace('/', "\\/"),
        json.replace('\\', "\\\\").replace('"', "\\\""),
    ]);
    // As Python, Go, Gson and .NET write it.
    for (marks, wide) in [("", true), ("&<>", false), ("&<>='", false), ("&<>'+`", true)] {
        let unit = |c: char, upper: bool| match marks.contains(c) || (wide && !c.is_ascii()) {
            true => {
                let spelled =
                    |unit: &u16| if upper { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") };
                c.encode_utf16(&mut [0; 2]).iter().map(spelled).collect()
            }
            false => c.to_string(),
        };
        spellings.extend([false, true].map(|upper| json.chars().map(|c| unit(c, upper)).collect::<String>()));
    }
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    for (double, single) in [("\"", "'"), ("&quot;", "&#x27;"), ("&quot;", "&#39;"), ("&#34;", "&#39;")] {
        spellings.push(html.replace('"', double).replace('\'', single));
    }
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

/// What gives a secret away though the rest is spelled in a way that nobody foresaw: each line of a key, since a log
/// may put a prefix before it, and each random run of letters and digits.
pub(super) fn parts(secret: &str) -> impl Iterator<Item = &str> {
    let is_telling = |line: &&str| line.len() >= LONG && !line.starts_with("-----") && !line.contains(' ');
    // The header of a JWT is that of every other.
    let runs = secret
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|run| looks_like_a_token(run) && !run.starts_with("eyJ"));
    secret.lines().map(str::trim).filter(is_telling).chain(runs).filter(move |part| *part != secret)
}

fn percent_encoded(secret: &str, kept: &str, lower_case: bool) -> String {
    let mut encoded = String::with_capacity(secret.len());
    for byte in secret.bytes() {
        match char::from(byte) {
            c if c.is_ascii_alphanumeric() || "-_.".contains(c) || kept.contains(c) => encoded.push(c),
            _ if lower_case => {
                encoded.extend(percent_encode_byte(byte).chars().map(|c| c.to_ascii_lowercase()))
            }
            _ => encoded.push_str(percent_encode_byte(byte)),
        }
    }
    encoded
}

/// In both alphabets. With `embedded`, also as it shows inside a longer encoded text, at each of
/// the three offsets that it can have there.
pub(super) fn base64(secret: &str, embedded: bool) -> Vec<String> {
    let mut spellings = vec![BASE64_STANDARD.encode(secret), BASE64_STANDARD_NO_PAD.encode(secret)];
    for offset in 0..if embedded { 3 } else { 0 } {
        let shifted = BASE64_STANDARD.encode([&[0, 0][..offset], secret.as_bytes()].concat());
        // The first and last digits also hold bits of the neighbours.
        spellings.push(shifted[(offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6].to_owned());
    }
    let has_marks = |digits: &&String| digits.contains(['+', '/', '=']);
    let other =
        |digits: &String| [digits.replace('+', "-").replace('/', "_"), percent_encoded(digits, "", false)];
    spellings.extend(Vec::from_iter(spellings.iter().filter(has_marks).flat_map(other)));
    spellings.dedup();
    spellings
}
