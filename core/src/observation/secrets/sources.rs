//! Finding the spots in a header, a field or free text where a name announces a credential.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::candidate::{Candidate, range_in};
use super::names::{Sensitivity, cookie_sensitivity, parameter_sensitivity, sensitivity};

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
    let whole = sensitivity(name).map(|sensitivity| {
        let is_authorization = name.to_ascii_lowercase().ends_with("authorization");
        // Any word may name the scheme of this header.
        let credentials = text
            .trim()
            .split_once(' ')
            .filter(|(scheme, _)| is_authorization && !scheme.contains('='))
            .map(|(_, rest)| rest.trim_start());
        (range_in(text, credentials.unwrap_or(without_scheme(text))), sensitivity)
    });
    // In help and in prose, what follows `--password` is seldom one.
    let after_flags = after_flags(text).map(|(range, _)| (range, Sensitivity::IfRandom));
    whole
        .into_iter()
        .chain(in_free_text(text))
        .chain(after_flags)
        .chain(super::markup::fields(text))
        .collect()
}

/// The values of flags such as `--password VALUE`, and the password of `--user NAME:PASSWORD`.
pub(super) fn after_flags(text: &str) -> impl Iterator<Item = Candidate> {
    let dashes = memchr::memchr_iter(b'-', text.as_bytes()).filter(|at| text[..*at].ends_with(' '));
    dashes.filter_map(|at| {
        let (flag, rest) =
            text[at..].split_at(text[at..].bytes().take(LONGEST_NAME).position(|byte| byte == b' ')?);
        let is_a_user = matches!(flag, "-u" | "--user");
        let name = flag.strip_prefix("--").filter(|name| !name.contains('=') && !name.starts_with("no-"));
        let sensitivity = if is_a_user { Sensitivity::Password } else { sensitivity(name?)? };
        let rest = rest.trim_start_matches(' ');
        let value =
            quoted(rest).unwrap_or_else(|| up_to(rest, |c| c.is_whitespace() || ";&|<>)\"'".contains(c)));
        let value = if is_a_user { value.split_once(':')?.1 } else { value };
        // `--user 1000:1000` names a group.
        let is_other = value.starts_with('-') || (is_a_user && value.parse::<u32>().is_ok());
        (!is_other).then(|| (range_in(text, value), sensitivity))
    })
}

/// The password inside `Basic <value>`.
pub(super) fn basic_password(text: &str, value: &str) -> Option<String> {
    text.get(..6).filter(|scheme| scheme.eq_ignore_ascii_case("basic "))?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    let (user, password) = pair.split_once(':')?;
    // Some APIs take their key as the user's name, with no password.
    Some(if password.is_empty() { user } else { password }.to_owned())
}

pub(super) fn without_scheme(text: &str) -> &str {
    let is_scheme = |word: &str| SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word));
    let space = text.bytes().take(10).position(|byte| byte == b' ');
    space.filter(|space| is_scheme(&text[..*space])).map_or(text, |space| text[space..].trim_start())
}

fn cookie(text: &str, pair: &str) -> Option<Candidate> {
    let (name, value) = pair.split_once('=')?;
    Some((range_in(text, value.trim().trim_matches('"')), cookie_sensitivity(name.trim())))
}

/// Parameters, `"name": "value"`, `NAME=value`, `<name>value</name>`, parts of forms and `//user:password@`.
fn in_free_text(text: &str) -> Vec<Candidate> {
    let mut found: Vec<Candidate> = Vec::new();
    for at in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if found.last().is_some_and(|(range, _)| at < range.end) {
            continue;
        }
        let (before, after) = (&text[..at], &text[at + 1..]);
        let value = match text.as_bytes()[at] {
            b'>' => element(before, after),
            b':' if after.starts_with("//") => {
                let (user, password) = url_credentials(&after[2..]).unzip();
                // A token may stand in the place of the user.
                found.extend(user.map(|user| (range_in(text, user), Sensitivity::IfRandom)));
                password.flatten().map(|password| (password, Sensitivity::Password))
            }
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

fn url_credentials(rest: &str) -> Option<(&str, Option<&str>)> {
    let credentials = up_to(rest, |c| c.is_whitespace() || "/?#\"'<>".contains(c)).rsplit_once('@')?.0;
    Some(credentials.split_once(':').map_or((credentials, None), |(user, password)| (user, Some(password))))
}

/// Whether the pairs around a place are those of a connection string, as ADO.NET, JDBC and libpq write it.
fn is_connection_string(before: &str, after: &str) -> bool {
    const NEAR: usize = 200;
    let before = before[before.ceil_char_boundary(before.len().saturating_sub(NEAR))..].rsplit('\n').next();
    let line = [before.unwrap_or_default(), up_to(&after[..after.floor_char_boundary(NEAR)], |c| c == '\n')]
        .concat();
    let line = line.to_ascii_lowercase();
    ["server=", "host=", "data source=", "user id=", "database=", "dbname=", "endpoint=", "jdbc:"]
        .iter()
        .any(|key| line.contains(key))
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
        return form_part(after);
    }
    if is_tight && (lead.is_empty() || lead.ends_with(['?', '&', '#']) || lead.ends_with("&amp;")) {
        let sensitivity = parameter_sensitivity(&percent_decode_str(name).decode_utf8_lossy())?;
        let bare = || up_to(after, |c| c.is_whitespace() || "&#\"'<>\\".contains(c));
        return Some((quoted(after).unwrap_or_else(bare), sensitivity));
    }
    let sensitivity = sensitivity(name)?;
    if is_tight && lead.ends_with([';', ' ']) && !lead.ends_with(", ") && is_connection_string(lead, after) {
        let ends = |c: char| ";\r\n\"".contains(c) || (c == ' ' && !lead.trim_end().ends_with(';'));
        return Some((quoted(after).unwrap_or_else(|| up_to(after, ends)), sensitivity));
    }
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

/// After `name=`: the value of a part of a multipart form.
fn form_part(after: &str) -> Option<(&str, Sensitivity)> {
    let name = quoted(&after[..after.floor_char_boundary(4 * LONGEST_NAME)])?;
    let sensitivity = sensitivity(name)?;
    let part = after.get(range_in(after, name).end + 1..)?.strip_prefix("\r\n\r\n")?;
    Some((up_to(part, |c| c == '\r'), sensitivity))
}
