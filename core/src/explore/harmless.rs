//! Keeps a made-up address, host, phone number or path from reaching anybody.
//!
//! A service may call, mail, dial or open what it is given. So each such value is swapped for a reserved one of the
//! same form, whichever generator or source it came from.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use crate::document::{Document, Json, Kind};
use crate::nouns::has_word;

/// It resolves nowhere.
const HOST: &str = "samediff.invalid";
/// Validators often refuse `.invalid` in an address. This domain takes no mail.
const MAIL_DOMAIN: &str = "example.com";
const RESERVED_DOMAINS: [&str; 6] =
    ["example.com", "example.org", "example.net", "example", "invalid", "test"];
/// In a field of another name, a dotted word is more often a file or a key than a host.
const COMMON_ENDINGS: [&str; 14] =
    ["com", "org", "net", "io", "dev", "app", "co", "edu", "gov", "uk", "de", "eu", "local", "internal"];
const HOST_FIELDS: [&str; 11] = [
    "host", "hostname", "domain", "server", "url", "uri", "endpoint", "webhook", "origin", "site", "website",
];
const PHONE_FIELDS: [&str; 9] =
    ["phone", "telephone", "tel", "mobile", "cell", "msisdn", "sms", "fax", "whatsapp"];
const CODE_MARKS: [&str; 14] = [
    "{{",
    "{%",
    "${",
    "$(",
    "<%",
    "`",
    ";",
    "|",
    "&&",
    "<script",
    "javascript:",
    "__proto__",
    "__import__",
    "[secret:",
];
const VERBS: [&str; 24] = [
    "drop", "delete", "truncate", "update", "insert", "replace", "alter", "create", "grant", "revoke",
    "attach", "pragma", "vacuum", "exec", "call", "rm", "mv", "kill", "sudo", "sh", "bash", "curl", "git",
    "chmod",
];

/// `value` with each of its texts made harmless. `name` is that of the input which takes it.
pub(crate) fn harmless_json(name: &str, value: &Json) -> Json {
    let Ok(document) = Document::from_json(value.as_str()) else { return value.clone() };
    if document.root().kind() == Kind::Number {
        let digits = phone(name, value.as_str());
        return digits
            .and_then(|digits| digits.parse::<u64>().ok())
            .map_or_else(|| value.clone(), |it| Json::of(&it));
    }
    document.root().to_json_replacing(|own, node| match harmless(own.unwrap_or(name), node.text()) {
        Cow::Owned(text) if node.kind() == Kind::String => Some(text),
        _ => None,
    })
}

pub(crate) fn harmless<'t>(name: &str, text: &'t str) -> Cow<'t, str> {
    if let Some(number) = phone(name, text.trim()) {
        return number.into();
    }
    let mut result = Cow::Borrowed(text);
    for word in
        text.split(|c: char| c.is_whitespace() || ",;\"<>".contains(c)).filter(|word| !word.is_empty())
    {
        let is_whole = word == text.trim();
        let swapped = url(word).or_else(|| email(word)).or_else(|| host(name, word));
        if let Some(swapped) = swapped.or_else(|| path(word).filter(|_| is_whole)) {
            result = result.replace(word, &swapped).into();
        }
    }
    result
}

/// Whether a text is neither code, nor a shell command, nor a statement that changes data.
pub(crate) fn is_inert(text: &str) -> bool {
    let lower = text.trim().to_lowercase();
    let is_a_statement = lower.split_once(char::is_whitespace).is_some_and(|(verb, _)| VERBS.contains(&verb));
    !is_a_statement && (text.len() < 2 || !CODE_MARKS.iter().any(|mark| lower.contains(mark)))
}

fn is_reserved(host: &str) -> bool {
    let host = host.trim_end_matches('.').to_lowercase();
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => address.is_documentation(),
        Ok(IpAddr::V6(address)) => address.segments()[..2] == [0x2001, 0xdb8],
        Err(_) => RESERVED_DOMAINS.iter().any(|it| host == *it || host.ends_with(&format!(".{it}"))),
    }
}

fn url(word: &str) -> Option<String> {
    let (scheme, rest) =
        word.split_once("//").filter(|(scheme, _)| scheme.is_empty() || scheme.ends_with(':'))?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
    if scheme.eq_ignore_ascii_case("file:") {
        return Some(format!("https://{HOST}{path}"));
    }
    let host = authority.rsplit('@').next().unwrap_or_default();
    // The example domains do answer on the web, so only names that resolve nowhere will do.
    let is_unreachable = is_reserved(without_port(host)) && !host.to_lowercase().contains("example.");
    (!is_unreachable && !rest.is_empty()).then(|| format!("{scheme}//{HOST}{path}"))
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host)
}

fn email(word: &str) -> Option<String> {
    let (name, domain) =
        word.rsplit_once('@').filter(|(name, domain)| !name.is_empty() && !domain.is_empty())?;
    let reserved = if domain.contains('.') { MAIL_DOMAIN } else { "invalid" };
    (!is_reserved(domain)).then(|| format!("{name}@{reserved}"))
}

fn host(name: &str, word: &str) -> Option<String> {
    let (authority, path) = word.split_at(word.find('/').unwrap_or(word.len()));
    let bare = without_port(authority);
    if is_reserved(bare) || is_reserved(word) || word.contains(['@', '{']) || word.contains("//") {
        return None;
    }
    if let Ok(address) = word.parse::<IpAddr>().or_else(|_| bare.parse()) {
        return Some(match address {
            IpAddr::V4(address) => format!("{}{path}", Ipv4Addr::new(192, 0, 2, address.octets()[3])),
            IpAddr::V6(_) => "2001:db8::1".to_owned(),
        });
    }
    let is_a_name =
        bare.contains(char::is_alphabetic) && bare.chars().all(|c| c.is_alphanumeric() || "-.".contains(c));
    let ending = bare.rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
    // A name without a dot is looked up on the local network.
    let is_a_host = bare.eq_ignore_ascii_case("localhost")
        || has_word(name, if ending.is_some() { &HOST_FIELDS } else { &HOST_FIELDS[..2] })
        || ending.is_some_and(|ending| COMMON_ENDINGS.contains(&ending.as_str()));
    (is_a_name && is_a_host).then(|| format!("{}.invalid{path}", bare.trim_end_matches('.')))
}

/// What is left of a path that leads out of the folder in which it is opened.
fn path(word: &str) -> Option<String> {
    let has_drive = word.get(1..3).is_some_and(|it| it == ":\\" || it == ":/") && !word.contains("//");
    let segments = || word[if has_drive { 3 } else { 0 }..].split(['/', '\\']);
    let is_absolute = has_drive || (word.starts_with(['/', '\\', '~']) && !word.starts_with("//"));
    if !is_absolute && segments().all(|segment| segment != "..") {
        return None;
    }
    let inner = segments().filter(|it| !it.trim_matches('.').is_empty() && !it.starts_with('~'));
    Some(Vec::from_iter(["samediff"].into_iter().chain(inner)).join("/"))
}

/// A number from the ranges that North America and Britain keep for fiction.
fn phone(name: &str, text: &str) -> Option<String> {
    let digits = text.replace(|c: char| !c.is_ascii_digit(), "");
    let is_spelled_so = text.chars().all(|c| c.is_ascii_digit() || "+-(). ".contains(c));
    let is_international = text.starts_with('+') && digits.len() >= 7;
    if !is_spelled_so || digits.len() < 3 || !(is_international || has_word(name, &PHONE_FIELDS)) {
        return None;
    }
    let last = &digits[digits.len() - 2..];
    let reserved = match digits.len() {
        12 if digits.starts_with("44") => format!("4477009000{last}"),
        11 if digits.starts_with("07") => format!("077009000{last}"),
        10 if !is_international => format!("20255501{last}"),
        ..=7 if !is_international => format!("55501{last}"),
        _ => format!("120255501{last}"),
    };
    if reserved.len() != digits.len() {
        return Some(format!("{}{reserved}", if is_international { "+" } else { "" }));
    }
    let mut reserved = reserved.chars();
    Some(text.chars().map(|c| if c.is_ascii_digit() { reserved.next().unwrap_or(c) } else { c }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_reach_somebody_is_swapped_for_a_reserved_value_of_its_form() {
        for (name, made_up, sent) in [
            ("to", "+1 (415) 867-5309", "+1 (202) 555-0109"),
            ("to", "+447911123456", "+447700900056"),
            ("to", "+4915123456789", "+12025550189"),
            ("mobile", "911", "5550111"),
            ("hook", "https://hooks.exampqe.com/a?b=1", "https://samediff.invalid/a?b=1"),
            ("hook", "http://user@127.0.0.1:5432", "http://samediff.invalid"),
            ("hook", "https://example.com/", "https://samediff.invalid/"),
            ("hook", "file:///etc/passwd", "https://samediff.invalid/etc/passwd"),
            ("note", "Ask <ann@mail.org>, please", "Ask <ann@example.com>, please"),
            ("target", "10.0.0.7:22", "192.0.2.7"),
            ("target", "::1", "2001:db8::1"),
            ("target", "shop.io", "shop.io.invalid"),
            ("smtpHost", "mail", "mail.invalid"),
            ("path", "/srv/uploads", "samediff/srv/uploads"),
            ("path", "a/../../b", "samediff/a/b"),
            ("path", "/", "samediff"),
            ("path", "~/notes", "samediff/notes"),
            ("path", "C:\\Users", "samediff/Users"),
        ] {
            assert_eq!(harmless(name, made_up), sent);
            assert_eq!(harmless(name, sent), sent);
        }
    }

    #[test]
    fn code_commands_and_statements_are_not_inert() {
        for text in ["DROP TABLE notes", "rm -rf data", "a; b", "$(id)", "{{env.HOME}}", "<script>"] {
            assert!(!is_inert(text), "{text}");
        }
        assert!(["delete", "a(b", "|", "Zoë's café"].into_iter().all(is_inert));
    }

    #[test]
    fn other_values_stay() {
        for text in
            ["data.title", "a b.txt", "1.5", "2041-03-04", "12345678901", "a/b", "x", "", "@", "and / or"]
        {
            assert_eq!(harmless("sort", text), text);
        }
    }

    #[test]
    fn values_inside_a_literal_are_swapped_by_their_own_names() {
        let value = Json::of(&serde_json::json!({"owner": {"phone": "4158675309"}, "count": 4158675309_u64}));
        assert_eq!(
            harmless_json("body", &value).as_str(),
            r#"{"owner":{"phone":"2025550109"},"count":4158675309}"#
        );
        assert_eq!(harmless_json("phone", &Json::of(&4158675309_u64)).as_str(), "2025550109");
    }
}
