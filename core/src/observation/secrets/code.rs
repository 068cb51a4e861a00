//! Credentials that are written into source code. No request need have shown them, so they are known by their look.

use super::values::{is_secret, looks_like_a_token};
use super::{Origin, Secrets, variable_sensitivity};

const MASK: &str = "[secret]";
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// No name in code is so long, and a line of a key in PEM is longer.
const SHORTEST_BARE_KEY: usize = 40;

/// One line of code, without the literals that stand under a credential's name or look like a token.
pub(crate) fn without_credentials(line: &str) -> String {
    let (mut shown, mut rest) = (String::new(), line);
    while let Some(start) = rest.find(QUOTES) {
        let (quote, inside) = rest[start..].split_at(1);
        let length = literal_length(inside, quote);
        let end = (length + 1).min(inside.len());

        shown += &without_tokens(&rest[..start], SHORTEST_BARE_KEY);
        let literal = match is_credential(&shown, &inside[..length]) {
            true => MASK.to_owned(),
            false => without_tokens(&inside[..length], 0),
        };
        shown.extend([quote, &literal, &inside[length..end]]);
        rest = &inside[end..];
    }
    shown += &without_tokens(rest, SHORTEST_BARE_KEY);

    // Such as the password in a URL.
    let mut secrets = Secrets::default();
    for literal in shown.split(QUOTES).skip(1).step_by(2).filter(|it| !it.contains(MASK)) {
        secrets.learn("", literal, Origin::Brought);
    }
    secrets.masker().text(&shown).into_owned()
}

/// Up to the closing quote, or to the end of the line.
fn literal_length(inside: &str, quote: &str) -> usize {
    let mut ends = inside.match_indices(quote).map(|(at, _)| at);
    ends.find(|at| !inside[..*at].ends_with('\\')).unwrap_or(inside.len())
}

/// Whether one of the last two words before a literal names a credential. The last may be a type, or a call.
fn is_credential(before: &str, literal: &str) -> bool {
    let words = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let is_value = before.trim_end().ends_with(['=', ':', '>', ',', '(', '|']) || before.ends_with(" or ");
    let is_named =
        |name| variable_sensitivity(name).is_some_and(|it| is_secret(literal, it, Origin::Brought));

    // After a comma the literal may be the next key, and only the word just before it can name it.
    let reach = if before.trim_end().ends_with([',', '(']) { 1 } else { 2 };
    is_value && words.take(reach).any(is_named)
}

fn without_tokens(text: &str, shortest: usize) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !"+/_-".contains(c);
    let mut shown = String::new();
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        let is_token =
            word.len() >= shortest && word.contains(|c: char| c.is_ascii_digit()) && looks_like_a_token(word);
        shown.extend([if is_token { MASK } else { word }, &piece[word.len()..]]);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn credentials_go_and_other_code_stays() {
        for (line, secret) in [
            (r#"DB_PASSWORD = "hunter""#, "hunter"),
            (r#"const apiKey: string = 'plainword';"#, "plainword"),
            (r#"{"secret": "plainword"}"#, "plainword"),
            (r#"os.getenv("SECRET_KEY", "plainword")"#, "plainword"),
            (r#"if password == "hunt…"#, "hunt"),
            (r#"pay("Bearer q7Zt3Kp9Xw2Lm5Rv8Bn4")"#, "q7Zt3Kp9"),
            (r#"connect("postgres://shop:hunter22@localhost/shop")"#, "hunter22"),
            ("q7Zt3Kp9Xw2Lm5Rv8Bn4q7Zt3Kp9Xw2Lm5Rv8Bn4q7Zt3Kp9Xw2Lm5Rv8Bn4", "q7Zt3Kp9"),
        ] {
            let shown = without_credentials(line);
            assert!(!shown.contains(secret) && shown.contains("[secret"), "{shown}");
        }
        for line in [
            r#"if body["coupon"] == "SPRING" and token is None: # it's é"#,
            r#"password = body.get("password")"#,
            r#"token = Base64UrlEncoder.encode(user["name"], "a \" b")"#,
        ] {
            assert_eq!(without_credentials(line), line);
        }
    }
}
