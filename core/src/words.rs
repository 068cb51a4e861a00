//! Small helpers for texts: the wording of reports, patterns and paths.

use std::borrow::Cow;

/// `1 route`, `2 routes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `most` characters of `text`, with an ellipsis where it was cut.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Whether a terminal or a browser would act on `c` instead of showing it.
pub(crate) fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// One line in which control and direction characters are visible escapes, and so do nothing.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(acts) {
        return text.into();
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line.into()
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

/// Whether a pattern such as `POST /admin/*` is for a request. One without a method is for all of them.
pub fn names_request(pattern: &str, method: &str, path: &str) -> bool {
    let (pattern, path) = (pattern.trim().to_lowercase(), path.to_lowercase());
    let (methods, paths) = pattern.split_once(char::is_whitespace).unwrap_or(("*", &pattern));
    matches_wildcards(methods, &method.to_lowercase())
        && matches_wildcards(paths.trim().trim_end_matches('/'), path.trim_end_matches('/'))
}

/// A path without `.` and empty steps, and with `..` only at its start.
pub(crate) fn plain_path(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
        match steps.last() {
            Some(last) if step == ".." && *last != ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
