//! Two texts with their changed words marked.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use maud::{Markup, html};

use crate::limits::SIDE_BYTES;
use crate::report::render::excerpt::{Caps, printable_lines};
use crate::sides::{Side, Sides};
use crate::words::{counted, revealed, shortened};

/// Unchanged characters that stay visible on each side of a change in a long line.
const CONTEXT_CHARACTERS: usize = 120;

/// The changed ranges of before and of after.
fn hunks(sides: Sides<&[&str]>) -> Vec<Sides<Range<usize>>> {
    let mut input = InternedInput::default();
    input.update_before(sides.base.iter().copied());
    input.update_after(sides.head.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks()
        .map(|hunk| Sides::new(hunk.before, hunk.after).map(|r| r.start as usize..r.end as usize))
        .collect()
}

/// Runs of letters and digits, decimal numbers, and each other character by itself.
fn split_words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    let is_digit = |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let is_point = |&(index, found): &(usize, &str)| {
        found == "." && is_digit(index.wrapping_sub(1)) && is_digit(index + 1)
    };
    for (index, separator) in
        text.match_indices(|c: char| !c.is_alphanumeric()).filter(|found| !is_point(found))
    {
        words.extend((start < index).then(|| &text[start..index]));
        words.push(separator);
        start = index + separator.len();
    }
    words.extend((start < text.len()).then(|| &text[start..]));
    words
}

/// Both values of a place, with the words that only one has in `del` or `ins`.
pub(super) fn marked_words(texts: Sides<&str>, caps: Caps) -> Sides<Markup> {
    let texts = texts.map(|text| shortened(text, caps.most(SIDE_BYTES)));
    let words = texts.as_ref().map(|text| split_words(text));
    let mut changes: Vec<Sides<Range<usize>>> = Vec::new();
    for Sides { base: before, head: after } in hunks(words.as_ref().map(Vec::as_slice)) {
        // One shared space or comma between two changes is easier to read as part of one.
        match changes.last_mut() {
            Some(last) if before.start - last.base.end == 1 && words.base[last.base.end].len() == 1 => {
                (last.base.end, last.head.end) = (before.end, after.end);
            }
            _ => changes.push(Sides::new(before, after)),
        }
    }
    let text = |side: Side, range: Range<usize>| words[side][range].concat();
    let pieces = changes.iter().map(|change| Sides::BOTH.map(|side| text(side, change[side].clone())));
    let pieces = Vec::from_iter(pieces);
    Sides::BOTH.map(|side| {
        let starts = std::iter::once(0).chain(changes.iter().map(|change| change[side].end));
        let rest = changes.last().map_or(0, |change| change[side].end)..words[side].len();
        html! {
            @for ((start, change), piece) in starts.zip(&changes).zip(&pieces) {
                (unchanged(&text(side, start..change[side].start), caps))
                (mark(side, &revealed(&piece[side], &piece[side.other()]), caps))
            }
            (unchanged(&text(side, rest), caps))
        }
    })
}

pub(super) fn mark(side: Side, text: &str, caps: Caps) -> Markup {
    let text = printable_lines(&shortened(text, caps.most(2000)));
    html! { @if text.is_empty() {} @else if side == Side::Base { del { (text) } } @else { ins { (text) } } }
}

/// The middle of a long stretch is folded.
pub(super) fn unchanged(text: &str, caps: Caps) -> Markup {
    let length = text.chars().count();
    if length <= caps.most(3 * CONTEXT_CHARACTERS) {
        return html! { (printable_lines(text)) };
    }
    let offset = |characters: usize| text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at);
    let (start, end) = (offset(CONTEXT_CHARACTERS), offset(length - CONTEXT_CHARACTERS));
    html! {
        (printable_lines(&text[..start]))
        details.gap {
            summary { "… " (counted(length - 2 * CONTEXT_CHARACTERS, "character")) " …" }
            (printable_lines(&shortened(&text[start..end], SIDE_BYTES)))
        }
        (printable_lines(&text[end..]))
    }
}

/// One row of two cells. A side without a value is empty.
pub(super) fn pair(cells: Sides<Option<Markup>>) -> Markup {
    html! {
        div.pair {
            @for (cell, class) in cells.zip(Sides::new("before", "after")) {
                @match cell {
                    Some(content) => div class=(class) { (content) },
                    None => div.absent {},
                }
            }
        }
    }
}

pub(super) fn column_heads() -> Markup {
    html! { div.pair.heads { div { "Before" } div { "After" } } }
}
