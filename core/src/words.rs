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

/// Up to `most` names, and an ellipsis for any others.
pub(crate) fn first_few(names: &[&str], most: usize) -> String {
    names[..names.len().min(most)].join(", ") + if names.len() > most { ", …" } else { "" }
}

/// Quoted, where a shell would not take it as it is.
pub(crate) fn shell_word(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)) {
        text.to_owned()
    } else if text.contains(acts) {
        let escaped = |byte: u8| match byte {
            b' '..=b'~' if !b"'\\".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("$'{}'", text.bytes().map(escaped).collect::<String>())
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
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

/// JSON lets a string hold the upper control characters and the direction marks. Terminals act on them, and YAML
/// refuses them.
pub(crate) fn escaped_for_json(json: &str) -> Cow<'_, str> {
    replacing(json, |c| (c > '~' && (acts(c) || c == '\u{feff}')).then(|| format!("\\u{:04x}", c as u32)))
}

/// The name of a character that shows as nothing, or as an ordinary space.
fn name_of_invisible(c: char) -> Option<&'static str> {
    Some(match c {
        '\u{a0}' | '\u{202f}' => "no-break space",
        '\u{ad}' => "soft hyphen",
        '\u{200b}' => "zero-width space",
        '\u{200c}' => "zero-width non-joiner",
        '\u{200d}' => "zero-width joiner",
        '\u{200e}' | '\u{200f}' | '\u{61c}' => "direction mark",
        '\u{2060}' => "word joiner",
        '\u{feff}' => "byte order mark",
        '\u{300}'..='\u{36f}' => "combining accent",
        '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' => "variation selector",
        '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => "space of another width",
        '\u{115f}'
        | '\u{1160}'
        | '\u{180e}'
        | '\u{2061}'..='\u{2064}'
        | '\u{2800}'
        | '\u{3164}'
        | '\u{ffa0}'
        | '\u{e0000}'..='\u{e007f}' => "invisible character",
        _ => return None,
    })
}

/// Names each invisible character that `other` has not as often, so that two values never look alike.
pub(crate) fn revealed<'t>(text: &'t str, other: &str) -> Cow<'t, str> {
    let mut differs = std::collections::BTreeMap::new();
    let around = |text: &'_ str, c: char| Vec::from_iter(text.match_indices(c).map(|(at, _)| at));
    let looks_alike = std::cell::LazyCell::new(|| {
        let seen = |text: &str| {
            String::from_iter(text.chars().filter(|c| *c != ' ' && name_of_invisible(*c).is_none()))
        };
        seen(text) == seen(other)
    });
    replacing(text, |c| {
        let name = name_of_invisible(c)?;
        let is_telling = differs.entry(c).or_insert_with(|| {
            let (here, there) = (around(text, c), around(other, c));
            here.len() != there.len() || (here != there && *looks_alike)
        });
        is_telling.then(|| format!("⟨U+{:04X} {name}⟩", c as u32))
    })
}

fn replacing(text: &str, mut replace: impl FnMut(char) -> Option<String>) -> Cow<'_, str> {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, c) in text.char_indices().filter(|(_, c)| *c > '~') {
        if let Some(new) = replace(c) {
            replaced.extend([&text[done..at], &new]);
            done = at + c.len_utf8();
        }
    }
    if done == 0 { text.into() } else { (replaced + &text[done..]).into() }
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
