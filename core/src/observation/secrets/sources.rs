//! Finding the spots in a header, a field or free text where a name announces a credential.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::names::{Sensitivity, cookie_sensitivity, parameter_sensitivity, sensitivity};

/// A value that may be a secret, and how much its name says.
pub(super) type Candidate = (Range<usize>, Sensitivity);

const LONGEST_NAME: usize = 64;
const SCHEMES: [&str; 8] = ["bearer", "basic", "token", "apikey", "digest", "jwt", "oauth", "negotiate"];

/// The candidates in the value of a header or field. They may overlap.
pub(super) fn candidates(name: &str, text: &str) -> Vec<Candidate> {
    if name.eq_ignore_ascii_case("cookie") {
        return text.split([';', '\n']).filter_map(|pair| cookie(text, pair)).collect();
    }
    if name.eq_ignore_ascii_case("set-cookie") {
        return text.lines().filter_map(|line| cookie(text, line.split(';').next()?)).collect();
    }
    let whole = sensitivity(name).map(|sensitivity| (range_in(text, without_scheme(text)), sensitivity));
    whole.into_iter().chain(in_free_text(text)).collect()
}

/// The password inside `Basic <value>`.
pub(super) fn basic_password(text: &str, value: &str) -> Option<String> {
    text.get(..6).filter(|scheme| scheme.eq_ignore_ascii_case("basic "))?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    let (user, password) = pair.split_once(':')?;
    // Some APIs take their key as the user's name, with no password.
    Some(if password.is_empty() { user } else { password }.to_owned())
}

/// Where `part`, a slice of `text`, lies in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

fn without_scheme(text: &str) -> &str {
    let is_scheme = |word: &str| SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word));
    let space = text.bytes().take(10).position(|byte| byte == b' ');
    space.filter(|space| is_scheme(&text[..*space])).map_or(text, |space| text[space..].trim_start())
}

fn cookie(text: &str, pair: &str) -> Option<Candidate> {
    let (name, value) = pair.split_once('=')?;
    Some((range_in(text, value.trim().trim_matches('"')), cookie_sensitivity(name.trim())))
}

/// Parameters, `"name": "value"`, `NAME=value`, `<name>value</name>`, form inputs and `//user:password@`.
fn in_free_text(text: &str) -> Vec<Candidate> {
    let mut found: Vec<Candidate> = Vec::new();
    for at in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if found.last().is_some_and(|(range, _)| at < range.end) {
            continue;
        }
        let (before, after) = (&text[..at], &text[at + 1..]);
        let value = match text.as_bytes()[at] {
            b'>' => element(before, after),
            b':' if after.starts_with("//") => url_password(&after[2..]),
            separator => assignment(before, separator, after),
        };
        found.extend(value.map(|(value, sensitivity)| (range_in(text, value), sensitivity)));
    }
    found
}

/// Splits off the name with which `text` ends.
fn split_name(text: &str) -> (&str, &str) {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.%[]".contains(byte);
    text.split_at(text.len() - text.bytes().rev().take(LONGEST_NAME).take_while(in_name).count())
}

fn up_to(text: &str, ends: impl Fn(char) -> bool) -> &str {
    &text[..text.find(ends).unwrap_or(text.len())]
}

fn element<'t>(before: &str, after: &'t str) -> Option<(&'t str, Sensitivity)> {
    let (lead, name) = split_name(before);
    let is_opening_tag = lead.ends_with('<') || lead.ends_with(':');
    let sensitivity = is_opening_tag.then(|| sensitivity(name))??;
    Some((up_to(after, |c| c == '<').trim(), sensitivity))
}

fn url_password(rest: &str) -> Option<(&str, Sensitivity)> {
    let authority = up_to(rest, |c| c.is_whitespace() || "/?#\"'<>".contains(c));
    Some((authority.rsplit_once('@')?.0.split_once(':')?.1, Sensitivity::Password))
}

fn assignment<'t>(before: &str, separator: u8, after: &'t str) -> Option<(&'t str, Sensitivity)> {
    let spaced = before.strip_suffix(' ').unwrap_or(before);
    let unquoted = spaced.strip_suffix(['"', '\'']).map(|name| name.trim_end_matches('\\'));
    let (lead, name) = split_name(unquoted.unwrap_or(spaced));
    if separator == b':' && (before.ends_with("[secret") || lead.ends_with("[secret:")) {
        // A mask's tag looks random, and follows such words as `secret:` and `token:`.
        return None;
    }
    let is_tight = separator == b'=' && spaced.len() == before.len();
    if is_tight && name == "name" {
        return form_input(after);
    }
    if is_tight && (lead.is_empty() || lead.ends_with(['?', '&', '#']) || lead.ends_with("&amp;")) {
        let sensitivity = parameter_sensitivity(&percent_decode_str(name).decode_utf8_lossy())?;
        let bare = || up_to(after, |c| c.is_whitespace() || "&#\"'<>\\".contains(c));
        return Some((quoted(after).unwrap_or_else(bare), sensitivity));
    }
    let sensitivity = sensitivity(name)?;
    let after = after.trim_start_matches(' ');
    let in_quotes = quoted(after).map(without_scheme);
    let is_variable = is_tight && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    // In prose and in code, what follows `token:` is seldom a token.
    let is_data = is_variable || (unquoted.is_some() && in_quotes.is_some());
    let bare = || up_to(without_scheme(after), |c| c.is_whitespace() || "&\"'<>\\,;(){}".contains(c));
    Some((in_quotes.unwrap_or_else(bare), if is_data { sensitivity } else { Sensitivity::IfRandom }))
}

/// The content of the quotes with which `text` starts. They may be escaped, as in JSON inside JSON.
fn quoted(text: &str) -> Option<&str> {
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))?;
    let content = &text[quote.len()..];
    let mut ends = content.match_indices(quote).map(|(end, _)| &content[..end]);
    ends.find(|value| !value.ends_with('\\')).map(|value| up_to(value, |c| c == '\n'))
}

/// After `name=`: the value of an `<input>`, a `<meta>` or a part of a multipart form.
fn form_input(after: &str) -> Option<(&str, Sensitivity)> {
    let nearby = &after[..after.floor_char_boundary(4 * LONGEST_NAME)];
    let name = quoted(nearby)?;
    let sensitivity = sensitivity(name)?;
    let rest = range_in(after, name).end + 1;
    if let Some(part) = after.get(rest..)?.strip_prefix("\r\n\r\n") {
        return Some((up_to(part, |c| c == '\r'), sensitivity));
    }
    let tag = up_to(nearby.get(rest..)?, |c| c == '>');
    let value = [" value=", " content="].iter().find_map(|key| Some(tag.find(key)? + key.len()))?;
    Some((quoted(&after[rest + value..])?, sensitivity))
}
