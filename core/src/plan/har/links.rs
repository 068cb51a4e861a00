//! Tokens and ids that one recorded reply gave and a later request used. A replay gets new ones.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;

use super::exchange::{Exchange, Source};
use crate::document::{Dialect, Document, Json, Kind, NAME, Node, looks_random};
use crate::nouns::{key_rank, noun, referent, words};
use crate::observation::secrets::sensitivity;
use crate::plan::contract::step;
use crate::plan::last_segment;

/// A value this long is not met again by chance, nor is a shorter one that looks random.
const DISTINCTIVE: usize = 12;
const SHORTEST_RANDOM: usize = 6;
const DEEPEST: usize = 5;
const MOST_ITEMS: usize = 100;
const SEPARATORS: [char; 9] = [' ', '"', '&', '?', '/', '=', ',', '\r', '\n'];

struct Link {
    route: usize,
    field: String,
    /// As a route's `extract` spells it.
    extraction: String,
    is_number: bool,
    variable: Option<String>,
}

/// Where a value stands for what a reply gave.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Anywhere,
    /// A short id, after the noun of what was made.
    Noun(String),
    Cookie(String),
    /// In a conditional header.
    Version,
}

#[derive(Default)]
pub(super) struct Links {
    links: Vec<Link>,
    known: BTreeMap<(Scope, String), usize>,
    /// The words that requests had before any reply gave them.
    sent: BTreeSet<String>,
    variables: BTreeMap<String, usize>,
}

fn is_distinctive(field: &str, value: &str) -> bool {
    let names_a_handle = || {
        let last = words(field).pop().unwrap_or_default();
        sensitivity(field).is_some() || last.ends_with("id") || last == "cursor" || last == "next"
    };
    let is_random = value.len() >= SHORTEST_RANDOM && looks_random(value);
    !value.contains(char::is_whitespace) && (is_random || (value.len() >= DISTINCTIVE && names_a_handle()))
}

impl Links {
    pub fn learn(&mut self, route: usize, call: &Exchange<'_>) {
        let request = format!("{} {}", call.target, call.body().unwrap_or_default());
        self.sent.extend(request.split(SEPARATORS).map(str::to_owned));
        let mut found = Found { links: self, route, request: &request };
        found.in_page(call);
        // What a browser read may have been there for long, and stand elsewhere in the next reply.
        if call.source == Source::Suite || !call.is_read() {
            found.in_json(call);
            found.in_headers(call);
        }
    }

    /// Replaces the short ids in a path and a query, and each distinctive value.
    pub fn in_target(&mut self, target: &str) -> String {
        let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
        let (mut linked, mut before) = (Vec::new(), "");
        for segment in path.split('/') {
            linked.push(self.placeholder(Scope::Noun(noun(before)), segment).unwrap_or(segment.to_owned()));
            before = segment;
        }
        let linked = linked.join("/") + &self.in_pairs(query);
        self.in_text(&linked)
    }

    pub fn in_header(&mut self, name: &str, value: &str) -> String {
        let cookie = |pair: &str| {
            let (name, value) = pair.trim().split_once('=').unwrap_or((pair, ""));
            let linked = self.placeholder(Scope::Cookie(name.to_owned()), value);
            linked.map_or(pair.trim().to_owned(), |value| format!("{name}={value}"))
        };
        match name {
            "cookie" => Vec::from_iter(value.split(';').map(cookie)).join("; "),
            _ if name.starts_with("if-") => {
                self.placeholder(Scope::Version, value).unwrap_or(value.to_owned())
            }
            _ => self.in_text(value),
        }
    }

    pub fn in_body(&mut self, body: &str) -> String {
        let Some(json) = Document::from_json(body).ok().filter(|json| json.root().kind().is_container())
        else {
            let linked = self.in_pairs(body);
            return self.in_text(&linked);
        };
        let linked = json.root().to_json_replacing(|field, node| {
            let (text, is_number) = (node.text(), node.kind() == Kind::Number);
            let scopes = field.and_then(scope_of).into_iter().chain([Scope::Anywhere]);
            let whole = scopes.filter_map(|scope| self.known.get(&(scope, text.to_owned())).copied());
            // A variable that is a whole string takes the type of its value.
            match { whole }.find(|at| self.links[*at].is_number == is_number) {
                Some(at) => Some(self.use_link(at)),
                None => Some(self.in_text(text)).filter(|linked| linked != text && !is_number),
            }
        });
        if linked == json.root().to_json() { body.to_owned() } else { linked.as_str().to_owned() }
    }

    /// Replaces the short ids in `book_id=7&page=2`.
    fn in_pairs(&mut self, text: &str) -> String {
        let linked = |piece: &str| {
            let pair = piece.trim_end_matches('&');
            let (field, value) = pair.split_once('=')?;
            Some(format!("{field}={}{}", self.placeholder(scope_of(field)?, value)?, &piece[pair.len()..]))
        };
        let pieces = text.split_inclusive('&');
        pieces
            .clone()
            .map(linked)
            .zip(pieces)
            .map(|(linked, piece)| linked.unwrap_or(piece.to_owned()))
            .collect()
    }

    /// Replaces each distinctive value that stands as a whole word.
    fn in_text(&mut self, text: &str) -> String {
        // Base64 holds separators, so a header's last word is tried whole first.
        let last_word = text.rsplit(' ').next().filter(|word| !word.starts_with('/')).unwrap_or_default();
        if let Some(placeholder) = self.placeholder(Scope::Anywhere, last_word) {
            return text.replace(last_word, &placeholder);
        }
        let linked = |piece: &str| {
            let word = piece.trim_end_matches(SEPARATORS);
            let placeholder =
                self.placeholder(Scope::Anywhere, &percent_decode_str(word).decode_utf8_lossy());
            placeholder.map_or(piece.to_owned(), |placeholder| placeholder + &piece[word.len()..])
        };
        text.split_inclusive(SEPARATORS).map(linked).collect()
    }

    /// The route, the variable and the extraction of each value that was used.
    pub fn used(self) -> impl Iterator<Item = (usize, String, String)> {
        self.links.into_iter().filter_map(|link| Some((link.route, link.variable?, link.extraction)))
    }

    fn placeholder(&mut self, scope: Scope, value: &str) -> Option<String> {
        self.known.get(&(scope, value.to_owned())).copied().map(|at| self.use_link(at))
    }

    fn use_link(&mut self, at: usize) -> String {
        let link = &mut self.links[at];
        let variable = link.variable.get_or_insert_with(|| {
            let count = self.variables.entry(link.field.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { link.field.clone() } else { format!("{}-{count}", link.field) }
        });
        format!("{{{{vars.{variable}}}}}")
    }
}

/// That of the ids which a field such as `author_id` takes.
fn scope_of(field: &str) -> Option<Scope> {
    let is_an_id = words(field).last().is_some_and(|last| key_rank(last) == Some(0));
    referent(field).filter(|_| is_an_id).map(|words| Scope::Noun(words.concat()))
}

/// Adds the links of one reply.
struct Found<'f> {
    links: &'f mut Links,
    route: usize,
    request: &'f str,
}

impl Found<'_> {
    fn in_json(&mut self, call: &Exchange<'_>) {
        let Ok(reply) = Document::from_json(call.reply_text()) else { return };
        for (path, field, node) in fields(reply.root(), "$", "", DEEPEST) {
            let (value, is_number) = (node.text(), node.kind() == Kind::Number);
            let is_own_id = field == "id" && !path.contains('[') && path.matches('.').count() <= 2;
            if is_distinctive(field, value) {
                self.add(Scope::Anywhere, value, field, path, is_number);
            } else if let Some(made) = made_by(call).filter(|_| is_own_id && !value.is_empty()) {
                // `book: {id}` in a new loan is not what was made.
                let holder = path.split('.').nth(1).map(noun).filter(|_| path != "$.id");
                if holder.is_none_or(|it| it == made || ["data", "result", "item"].contains(&it.as_str())) {
                    self.add(Scope::Noun(made), value, field, path, is_number);
                }
            }
        }
    }

    fn in_headers(&mut self, call: &Exchange<'_>) {
        for (name, value) in call.reply_headers() {
            match name.to_ascii_lowercase().as_str() {
                "set-cookie" if call.source == Source::Suite => self.in_cookie(value),
                "etag" => self.add(Scope::Version, value, "etag", "header:ETag".to_owned(), false),
                "last-modified" if call.source == Source::Suite => {
                    self.add(Scope::Version, value, "modified", "header:Last-Modified".to_owned(), false)
                }
                "location" => self.in_location(value),
                name if sensitivity(name).is_some() && is_distinctive(name, value) => {
                    self.add(Scope::Anywhere, value, name, format!("header:{name}"), false)
                }
                _ => {}
            }
        }
    }

    fn in_cookie(&mut self, line: &str) {
        let Some((name, value)) = line.split(';').next().and_then(|pair| pair.trim().split_once('=')) else {
            return;
        };
        let extraction = format!("cookie:{name}");
        self.add(Scope::Cookie(name.to_owned()), value, name, extraction.clone(), false);
        // A script may copy it into a header, against forged requests.
        if is_distinctive(name, value) {
            self.add(Scope::Anywhere, value, name, extraction, false);
        }
    }

    fn in_location(&mut self, url: &str) {
        let Some(id) = last_segment(url).map(|id| id.to_text().into_owned()) else { return };
        let before = url.split('?').next().and_then(|path| path.trim_end_matches('/').rsplit('/').nth(1));
        let scope = match before {
            _ if is_distinctive("", &id) => Scope::Anywhere,
            Some(collection) if id.parse::<u64>().is_ok() => Scope::Noun(noun(collection)),
            _ => return,
        };
        // The body's id has its type.
        let known = self.links.known.get(&(scope.clone(), id.clone()));
        if known.is_none_or(|at| self.links.links[*at].route != self.route) {
            self.add(scope, &id, "id", "segment:Location".to_owned(), false);
        }
    }

    /// The hidden fields of a form, and the tokens in a page's head.
    fn in_page(&mut self, call: &Exchange<'_>) {
        let text = call.reply_text();
        let Some(page) = call.reply_type().contains("html").then(|| Dialect::Html.read(&text)).flatten()
        else {
            return;
        };
        for element in page.root().descendants() {
            let part = |key: &str| element.get(key).map_or("", Node::text);
            let (tag, name) = (part(NAME), part("@name"));
            let attribute = match tag {
                "input" => "value",
                "meta" => "content",
                _ => continue,
            };
            let value = part(&format!("@{attribute}"));
            if !name.is_empty() && is_distinctive(name, value) {
                let extraction = format!("css:{tag}[name={}]@{attribute}", Json::of(name).as_str());
                self.add(Scope::Anywhere, value, name, extraction, false);
            }
        }
    }

    /// A distinctive value belongs to the first reply that gave it, and any other to the latest.
    fn add(&mut self, scope: Scope, value: &str, field: &str, extraction: String, is_number: bool) {
        let Links { links, known, sent, .. } = &mut *self.links;
        let key = (scope, value.to_owned());
        let is_old = known.contains_key(&key) || sent.contains(value) || self.request.contains(value);
        if key.0 != Scope::Anywhere || !is_old {
            let field = field.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            known.insert(key, links.len());
            links.push(Link { route: self.route, field, extraction, is_number, variable: None });
        }
    }
}

/// The noun of what a request may have made.
fn made_by(call: &Exchange<'_>) -> Option<String> {
    let path = call.target.split('?').next()?.trim_end_matches('/');
    path.rsplit('/').next().filter(|_| !call.is_read()).map(noun)
}

/// The scalars in a value, each with its JSONPath and its nearest key.
fn fields<'d>(node: Node<'d>, path: &str, key: &'d str, depth: usize) -> Vec<(String, &'d str, Node<'d>)> {
    if matches!(node.kind(), Kind::String | Kind::Number) {
        return vec![(path.to_owned(), key, node)];
    }
    let members = node.entries().map(|(key, value)| (step(key), key, value));
    let items = node.items().take(MOST_ITEMS).enumerate().map(|(at, item)| (format!("[{at}]"), key, item));
    let inner = members.chain(items).filter(|_| depth > 0);
    inner.flat_map(|(step, key, value)| fields(value, &format!("{path}{step}"), key, depth - 1)).collect()
}
