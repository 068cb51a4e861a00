//! One spelling for the paths of routes: `{name}` for each parameter.

use super::words::{self, is_among};

const LONGEST_PATH: usize = 300;
/// Of one path with optional parts or alternatives.
const MOST_FORMS: usize = 4;
const CONVERTERS: &str = "int str string path slug uuid float re any";
/// Stands for a parameter that has no name.
const UNNAMED: &str = "{id}";

/// A path without what may be a computed origin before it, as in `{base}/a` or `http://localhost:80/a`.
pub fn without_origin(text: &str) -> &str {
    if let Some((_, rest)) = text.split_once("://") {
        let is_local = ["localhost", "127.0.0.1", "testserver", "{"].iter().any(|it| rest.starts_with(it));
        return rest.find('/').filter(|_| is_local).map_or(text, |at| &rest[at..]);
    }
    match text.strip_prefix('{').and_then(|it| it.split_once('}')) {
        Some((name, rest)) if rest.starts_with('/') && is_among(words::last_word(name), words::ORIGINS) => {
            rest
        }
        _ => text,
    }
}

pub fn is_absolute(text: &str) -> bool {
    let text = text.trim_start_matches("\\A").trim_start_matches(['^', '\\']);
    let Some(rest) = text.strip_prefix('/') else { return false };
    !rest.starts_with(['/', '>'])
        && !is_among(rest.split('/').next().unwrap_or_default(), words::SYSTEM_FOLDERS)
}

/// The paths that a declared one stands for, the shortest first. There are none if it is no path.
pub fn forms(declared: &str) -> Vec<String> {
    if declared.len() > LONGEST_PATH || declared.contains(char::is_whitespace) {
        return Vec::new();
    }
    let mut forms = expand(declared);
    forms.retain(|it| it.chars().all(|it| it.is_alphanumeric() || "/{}-_.~:@,;=+!$".contains(it)));
    forms
}

pub fn join(prefix: &str, path: &str, keeps_slash: bool) -> String {
    let (start, end) = (prefix.trim_end_matches('/'), path.trim_start_matches('/'));
    match path {
        "" => prefix.to_owned(),
        "/" if !keeps_slash && !start.is_empty() => start.to_owned(),
        _ => format!("{start}/{end}"),
    }
}

/// With a leading slash, and another name for each parameter that repeats one.
pub fn finish(path: &str) -> String {
    let mut finished = String::from("/");
    for part in path.trim_start_matches('/').split_inclusive('}') {
        let Some((before, name)) = part.strip_suffix('}').and_then(|it| it.rsplit_once('{')) else {
            finished.push_str(part);
            continue;
        };
        let mut names =
            std::iter::once(format!("{{{name}}}")).chain((2..).map(|it| format!("{{{name}{it}}}")));
        let name = names.find(|it| !finished.contains(it)).unwrap_or_default();
        finished.extend([before, &name]);
    }
    finished
}

fn expand(declared: &str) -> Vec<String> {
    let (mut forms, mut rest) = (vec![String::new()], declared);
    while !rest.is_empty() {
        let follows_word = declared[..declared.len() - rest.len()].ends_with(char::is_alphanumeric);
        let (mut choices, after) = part(rest, follows_word);
        rest = after;

        let is_query = rest.starts_with('?') && is_query(&rest[1..]);
        if is_query {
            rest = "";
        } else if let Some(after) = rest.strip_prefix('?') {
            rest = after;
            // An optional letter or slash makes no other route.
            choices.retain(|it| it.len() > 1);
            choices.insert(0, String::new());
        }

        let longer = forms.iter().flat_map(|form| {
            choices.iter().map(move |choice| match choice.as_str() {
                UNNAMED if form.ends_with('}') => form.clone(),
                "" if rest.is_empty() && form.len() > 1 && declared.contains("/:") => {
                    form.trim_end_matches('/').to_owned()
                }
                _ => format!("{form}{choice}"),
            })
        });
        forms = longer.take(MOST_FORMS).collect();
    }
    forms.dedup();
    forms
}

fn is_query(text: &str) -> bool {
    text.starts_with(['{', '%']) || text.split_once('=').is_some_and(|(key, _)| !key.contains(['/', '(']))
}

/// What the start of `text` may stand for, and the rest of `text`.
fn part(text: &str, follows_word: bool) -> (Vec<String>, &str) {
    let mut chars = text.chars();
    let (first, after) = (chars.next().unwrap_or_default(), chars.as_str());
    let (name, after_name) = after.split_at(after.find(|it| !is_in_name(it)).unwrap_or(after.len()));
    let one = |text: &str| vec![text.to_owned()];
    match first {
        '^' => (one(""), after),
        '$' if name.is_empty() => (one(""), after),
        '#' => (one(""), ""),
        '\\' => match (chars.next(), chars.as_str()) {
            (Some('A' | 'Z' | 'z' | 'b') | None, rest) => (one(""), rest),
            (Some('d' | 'w' | 'S'), rest) => (one(UNNAMED), without_count(rest)),
            (Some(escaped), rest) => (vec![escaped.into()], rest),
        },
        '.' if after.starts_with(['*', '+']) => (one(UNNAMED), without_count(after)),
        '%' if after.starts_with(['s', 'd', 'v']) => (one(UNNAMED), &after[1..]),
        '*' => (parameter(if name.is_empty() { "rest" } else { name }), after_name.trim_start_matches('*')),
        ':' if !name.is_empty() && !follows_word => {
            let has_pattern = after_name.starts_with(['(', '{']) && !after_name[1..].starts_with(['/', '.']);
            (parameter(name), if has_pattern { enclosed(after_name).1 } else { without_count(after_name) })
        }
        '<' => {
            let (inner, rest) = enclosed(text);
            let name = inner.split(':').find(|it| !is_among(it, CONVERTERS) && it.chars().all(is_in_name));
            (parameter(name.or(inner.rsplit(':').next()).unwrap_or_default()), rest)
        }
        '{' => match enclosed(text) {
            ("$", rest) => (one(""), rest),
            (inner, rest) if inner.starts_with(['/', '.']) => (optional(inner), rest),
            (inner, rest) => (parameter(inner), rest),
        },
        '[' => {
            let (inner, rest) = enclosed(text);
            let is_class = without_count(rest) != rest || inner.contains(['-', '^', '\\']);
            (if is_class { one(UNNAMED) } else { parameter(inner) }, without_count(rest))
        }
        '(' => {
            let (inner, rest) = enclosed(text);
            (group(inner), without_count(rest))
        }
        _ => (vec![first.into()], after),
    }
}

fn group(inner: &str) -> Vec<String> {
    if ["?=", "?!", "?<=", "?<!", "?i"].iter().any(|it| inner.starts_with(it)) {
        return vec![String::new()];
    }
    // In Rails, brackets alone make a part optional.
    if inner.starts_with(['/', '.']) && inner.contains(':') && !inner.contains('?') {
        return optional(inner);
    }

    let named = inner.strip_prefix("?P<").or(inner.strip_prefix("?<")).and_then(|it| it.split_once('>'));
    let (name, pattern) = named.unwrap_or(("", inner.trim_start_matches("?:")));
    let choices = match pattern.contains(['(', '[']) {
        true => expand(pattern),
        false => pattern.split('|').flat_map(expand).collect(),
    };
    let is_plain = !choices.iter().any(|it| it.contains(['{', '|']));
    let holds_groups = name.is_empty() && (pattern.contains('(') || pattern.starts_with('/'));
    if is_plain || holds_groups { choices } else { parameter(name) }
}

fn optional(inner: &str) -> Vec<String> {
    std::iter::once(String::new()).chain(expand(inner)).collect()
}

/// From the first name in `text`.
fn parameter(text: &str) -> Vec<String> {
    let name = text.split(|it| !is_in_name(it)).find(|it| !it.is_empty());
    vec![name.map_or(UNNAMED.to_owned(), |name| format!("{{{name}}}"))]
}

fn is_in_name(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

fn without_count(text: &str) -> &str {
    match text.strip_prefix(['*', '+']) {
        Some(rest) => rest.strip_prefix('?').unwrap_or(rest),
        None if text.starts_with('{') && text[1..].starts_with(|it: char| it.is_ascii_digit()) => {
            enclosed(text).1
        }
        None => text,
    }
}

/// What is inside the bracket that `text` starts with, and what follows it.
fn enclosed(text: &str) -> (&str, &str) {
    let open = text.as_bytes()[0];
    let close = match open {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        _ => b'>',
    };
    let (mut depth, mut is_escaped) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        if !is_escaped {
            depth += i32::from(byte == open) - i32::from(byte == close);
        }
        if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    (&text[1..], "")
}
