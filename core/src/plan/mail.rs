//! What a reader takes from a mail to go on with: its links, and the codes in its text.

use std::fmt;

use html5gum::Token;
use percent_encoding::percent_decode_str;
use regex_lite::Regex;

use super::value::is_steady;
use crate::InvalidValue;
use crate::document::{Document, Node, html_tokens};
use crate::observation::snapshot::Effects;

const MOST_LINKS: usize = 200;
/// Of a code that is all digits. Four may be a year.
const DIGITS_OF_A_CODE: std::ops::RangeInclusive<usize> = 5..=10;

#[derive(Debug, Clone, Default)]
pub struct Mail {
    /// The recipients, as the call lists them.
    pub(crate) to: String,
    /// The subject, the text, and the text of the HTML.
    text: String,
    pub(crate) links: Vec<MailLink>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct MailLink {
    /// Such as `https://shop.example`.
    pub origin: String,
    /// The path, the query and the fragment.
    rest: String,
}

/// Where in a mail a value is. A route's `extract` spells it after `mail:`.
#[derive(Debug, Clone, PartialEq)]
pub enum InMail {
    /// The path and the query of the first link whose path starts so. `*` stands for a segment.
    Link(String),
    /// The segment that follows such a start.
    Segment(String),
    Query(String),
    /// The first word outside links that looks drawn.
    Code,
    /// The first group of a regular expression, or all that it matches.
    Match(String),
}

impl Mail {
    /// In the order of their recipients and subjects, since mails that are sent side by side come in any order.
    pub fn among(effects: &Effects) -> Vec<Self> {
        let bodies = effects.calls.iter().filter(|call| call.is_mail()).flat_map(|call| &call.body);
        let documents = bodies.filter_map(|body| Document::from_json(body.as_str()).ok());
        let mut all = Vec::from_iter(documents.map(|body| Self::of(body.root())));
        all.sort_by_cached_key(|mail| (mail.to.clone(), mail.text.lines().next().map(str::to_owned)));
        all
    }

    fn of(body: Node<'_>) -> Self {
        let part = |name| body.get(name).map_or("", Node::text);
        let (mut text, mut targets) = (format!("{}\n{}\n", part("subject"), part("text")), Vec::new());
        let mut is_style = false;
        for token in html_tokens(part("html"), true) {
            match token {
                Token::StartTag(tag) => {
                    is_style = *tag.name == b"style";
                    let target = tag.attributes.get("href".as_bytes()).filter(|_| *tag.name == b"a");
                    targets.extend(target.map(|it| String::from_utf8_lossy(it).trim().to_owned()));
                }
                Token::String(words) if !is_style => text.extend([&String::from_utf8_lossy(&words), " "]),
                _ => is_style = false,
            }
        }

        let words = text.split(|c: char| c.is_whitespace() || "<>\"".contains(c));
        let written = words.filter_map(|word| {
            Some(word[word.find("http")?..].trim_end_matches(['.', ',', ')', ']', '!', '\'']))
        });
        let mut links = Vec::new();
        for link in written.chain(targets.iter().map(String::as_str)).filter_map(MailLink::of) {
            if links.len() < MOST_LINKS && !links.contains(&link) {
                links.push(link);
            }
        }
        Self { to: part("to").to_owned(), text, links }
    }

    pub(crate) fn code(&self) -> Option<&str> {
        let words = self.text.split_whitespace().filter(|word| !word.contains("://") && !word.contains('@'));
        let mut words =
            words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && !"-_=".contains(c)));
        words.find(|word| {
            let is_ascii = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=.+/".contains(&byte));
            let has_letters = word.contains(|c: char| c.is_ascii_alphabetic());
            let is_short_code = word.len() >= 6
                && word.contains(|c: char| c.is_ascii_digit())
                && !word.contains(|c: char| c.is_ascii_lowercase());
            match has_letters {
                true => is_ascii && (is_short_code || (word.len() >= 12 && !is_steady(word))),
                false => {
                    word.bytes().all(|byte| byte.is_ascii_digit()) && DIGITS_OF_A_CODE.contains(&word.len())
                }
            }
        })
    }
}

impl MailLink {
    fn of(url: &str) -> Option<Self> {
        let after_scheme = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"));
        let start = match after_scheme {
            Some(rest) => url.len() - rest.len() + rest.find(['/', '?', '#']).unwrap_or(rest.len()),
            None if url.starts_with('/') && !url.starts_with("//") => 0,
            None => return None,
        };
        let (origin, rest) = url.split_at(start);
        Some(Self { origin: origin.to_owned(), rest: format!("/{}", rest.trim_start_matches('/')) })
    }

    /// The path and the query. It has no host, so it leads to the service and nowhere else.
    pub fn target(&self) -> &str {
        self.rest.split('#').next().unwrap_or_default()
    }

    /// Those of the path, and then those of a fragment such as `#/reset/abc`.
    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.rest.split('?').next().unwrap_or_default().split('/').skip(1)
    }

    /// Decoded, with those in the fragment.
    pub fn fields(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self.rest.split(['?', '#', '&']).skip(1).filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (decoded(name), decoded(value)))
    }

    /// The segments after `start`, if it begins with that.
    fn after(&self, start: &str) -> Option<impl Iterator<Item = &str>> {
        let mut own = self.segments();
        let mut wanted = start.split('/').filter(|segment| !segment.is_empty());
        wanted.all(|wanted| own.next().is_some_and(|own| wanted == "*" || wanted == own)).then_some(own)
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl InMail {
    /// From what follows `mail:`.
    pub fn parse(text: &str) -> Result<Self, InvalidValue> {
        let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
        match (kind.trim(), rest.trim().to_owned()) {
            ("link", start) => Ok(Self::Link(start)),
            ("segment", start) if start.starts_with('/') => Ok(Self::Segment(start)),
            ("query", name) if !name.is_empty() => Ok(Self::Query(name)),
            ("code", rest) if rest.is_empty() => Ok(Self::Code),
            ("match", pattern) if !pattern.is_empty() => match Regex::new(&pattern) {
                Ok(_) => Ok(Self::Match(pattern)),
                Err(error) => Err(InvalidValue(format!("`{pattern}` is not a regular expression: {error}"))),
            },
            _ => Err(InvalidValue(format!(
                "`mail:{text}` is none of `mail:link`, `mail:link:/START`, `mail:segment:/START`, `mail:query:NAME`, \
                `mail:code` and `mail:match:PATTERN`"
            ))),
        }
    }

    /// In the first mail that has it.
    pub fn find(&self, mails: &[Mail]) -> Option<String> {
        let mut links = mails.iter().flat_map(|mail| &mail.links);
        match self {
            Self::Link(start) => {
                links.find(|link| link.after(start).is_some()).map(|link| link.target().to_owned())
            }
            Self::Segment(start) => {
                links.find_map(|link| link.after(start)?.next().filter(|it| !it.is_empty()).map(decoded))
            }
            Self::Query(name) => {
                links.flat_map(MailLink::fields).find(|(own, _)| own == name).map(|(_, value)| value)
            }
            Self::Code => mails.iter().find_map(Mail::code).map(str::to_owned),
            Self::Match(pattern) => {
                let pattern = Regex::new(pattern).ok()?;
                let texts = mails.iter().map(|mail| &mail.text).chain(links.map(|link| &link.rest));
                let found = texts.into_iter().find_map(|text| pattern.captures(text))?;
                Some(found.get(1).or(found.get(0))?.as_str().to_owned())
            }
        }
    }
}

impl fmt::Display for InMail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Link(start) if start.is_empty() => write!(f, "mail:link"),
            Self::Link(start) => write!(f, "mail:link:{start}"),
            Self::Segment(start) => write!(f, "mail:segment:{start}"),
            Self::Query(name) => write!(f, "mail:query:{name}"),
            Self::Code => write!(f, "mail:code"),
            Self::Match(pattern) => write!(f, "mail:match:{pattern}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_finds_its_value_and_no_link_keeps_its_host() {
        let body = serde_json::json!({
            "subject": "Welcome in 2027",
            "text": "See (https://shop.example//evil.example/a). Or http://127.0.0.1:81/reset/MQ/a%3Ab/, ada12345@shop.example.",
            "html": "<style>p { color: #123456 }</style><a href='https://app.example/#/go/x9?a=1&amp;token=t%2B1'>Go</a><b>048213</b>",
        });
        let mails = [Mail::of(Document::from_json(body.to_string()).unwrap().root())];
        for (spelling, expected) in [
            ("link", Some("/evil.example/a")),
            ("link:/reset", Some("/reset/MQ/a%3Ab/")),
            ("link:/lost", None),
            ("segment:/reset/*", Some("a:b")),
            ("segment:/#/go", Some("x9")),
            ("query:token", Some("t+1")),
            ("code", Some("048213")),
            (r"match:in (\d+)", Some("2027")),
        ] {
            let place = InMail::parse(spelling).unwrap();
            assert_eq!(place.find(&mails).as_deref(), expected, "{spelling}");
            assert_eq!(place.to_string(), format!("mail:{spelling}"));
        }
        for spelling in ["", "token", "query", "match:("] {
            assert!(InMail::parse(spelling).is_err(), "{spelling}");
        }
    }
}
