//! An edit in running text: the words around it, a name for its place, and a rule that would set it aside.

use std::ops::Range;

use crate::document::{Class, Dialect, Json, tokenize};
use crate::evidence::{Context, Finding};
use crate::sides::Sides;

/// Bytes of text shown on each side of an edit.
const CONTEXT: usize = 40;
pub(in crate::evidence) const LONGEST_LINE: usize = 400;

/// Shows the edit alone, between the words around it.
pub(in crate::evidence) fn in_prose(
    mut finding: Finding,
    dialect: Dialect,
    texts: Sides<&str>,
    ranges: Sides<Range<usize>>,
) -> Finding {
    let contexts = texts.zip(ranges.clone()).map(|(text, range)| around(text, range));
    let (leading, trailing) = contexts.base;
    (finding.place.leading, finding.place.trailing) = (leading.to_owned(), trailing.to_owned());
    finding.place.after_context = (!contexts.agree()).then(|| {
        Box::new(Context { leading: contexts.head.0.to_owned(), trailing: contexts.head.1.to_owned() })
    });
    if dialect == Dialect::Lines {
        finding.subject = landmark(leading, trailing).unwrap_or(finding.subject);
        finding.name.clone_from(&finding.subject);
    }

    let pieces = texts.zip(ranges).map(|(text, range)| &text[range]);
    if pieces.base.len() + pieces.head.len() <= LONGEST_LINE {
        finding.rule = Some(("ignoreText", pattern(contexts.map(|(leading, _)| leading), pieces, dialect)));
    }
    finding.showing(pieces.map(|piece| Some(Json::of(piece))))
}

fn around(text: &str, edit: Range<usize>) -> (&str, &str) {
    let leading = &text[text.ceil_char_boundary(edit.start.saturating_sub(CONTEXT))..edit.start];
    let leading = leading.trim_start_matches(|c: char| leading.len() < edit.start && c.is_alphanumeric());
    let trailing = &text[edit.end..text.floor_char_boundary(edit.end + CONTEXT)];
    let is_cut = edit.end + trailing.len() < text.len();
    (leading, trailing.trim_end_matches(|c: char| is_cut && c.is_alphanumeric()))
}

/// Matches both pieces after the word that leads to them, as the source spells them.
fn pattern(leading: Sides<&str>, pieces: Sides<&str>, dialect: Dialect) -> String {
    let in_markup = |c: char| {
        let plain = regex_lite::escape(c.encode_utf8(&mut [0; 4]));
        match c {
            _ if c.is_ascii_alphanumeric() => plain,
            ' ' => r"\s+".to_owned(),
            '.' | ',' | '-' | '_' => plain,
            _ => format!(r"(?:&#?\w+;|{plain})"),
        }
    };
    let spelled = |text: &str| match dialect.is_markup() {
        true => String::from_iter(text.chars().map(in_markup)),
        false => regex_lite::escape(text),
    };
    let words = leading.map(|text| spelled(&text[text.trim_end().rfind(' ').map_or(0, |space| space + 1)..]));
    // The first alternative that fits is taken, and the shorter may be the start of the longer.
    let order = if pieces.base.len() < pieces.head.len() { Sides::BOTH.swapped() } else { Sides::BOTH };
    let Sides { base: first, head: second } = order.map(|side| spelled(pieces[side]));
    match words.agree() {
        true => format!("{}({first}|{second})", words.base),
        false => format!("{}{first}|{}{second}", words[order.base], words[order.head]),
    }
}

/// Plain text has no paths, so the nearest steady word names a place in it.
fn landmark(leading: &str, trailing: &str) -> Option<String> {
    let words = |text| {
        tokenize(text, &[]).into_iter().filter(|token| token.class == Class::Word && !token.may_vary())
    };
    let after = || words(leading).next_back().map(|word| format!("after `{}`", word.text));
    after().or_else(|| words(trailing).next().map(|word| format!("before `{}`", word.text)))
}
