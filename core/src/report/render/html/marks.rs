//! Two texts side by side, with changed words marked and unchanged lines folded.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use maud::{Markup, html};

use crate::report::render::excerpt::{Caps, printable_lines};
use crate::sides::{Side, Sides};
use crate::words::{counted, shortened};

/// Unchanged lines that stay visible on each side of a change.
const CONTEXT: usize = 3;
/// The same for the characters of one long line.
const CONTEXT_CHARACTERS: usize = 120;
const ROWS: usize = 400;
const FOLDED_LINES: usize = 200;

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

/// Both texts, with the words that only one has in `del` or `ins`.
pub(super) fn marked_words(texts: Sides<&str>, caps: Caps) -> Sides<Markup> {
    let words = texts.map(split_words);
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
    let (changes, _) = caps.first(&changes, 50);
    Sides::BOTH.map(|side| {
        let text = |range: Range<usize>| words[side][range].concat();
        let starts = std::iter::once(0).chain(changes.iter().map(|change| change[side].end));
        let rest = changes.last().map_or(0, |change| change[side].end)..words[side].len();
        html! {
            @for (start, change) in starts.zip(changes) {
                (unchanged(&text(start..change[side].start), caps))
                (mark(side, &text(change[side].clone()), caps))
            }
            (unchanged(&text(rest), caps))
        }
    })
}

pub(super) fn mark(side: Side, text: &str, caps: Caps) -> Markup {
    let text = printable_lines(&shortened(text, caps.most(2000)));
    html! { @if text.is_empty() {} @else if side == Side::Base { del { (text) } } @else { ins { (text) } } }
}

fn unchanged(text: &str, caps: Caps) -> Markup {
    let length = text.chars().count();
    if length <= caps.most(3 * CONTEXT_CHARACTERS) {
        return html! { (printable_lines(text)) };
    }
    let head: String = text.chars().take(CONTEXT_CHARACTERS).collect();
    let tail: String = text.chars().skip(length - CONTEXT_CHARACTERS).collect();
    let hidden = counted(length - 2 * CONTEXT_CHARACTERS, "character");
    html! { (printable_lines(&head)) span.gap { "… " (hidden) " …" } (printable_lines(&tail)) }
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

pub(super) fn side_by_side(sides: &Sides<String>, caps: Caps) -> Markup {
    let lines = sides.as_ref().map(|side| side.split_terminator('\n').collect::<Vec<_>>());
    let mut rows = Vec::new();
    let mut next = 0;
    for Sides { base: before, head: after } in hunks(lines.as_ref().map(Vec::as_slice)) {
        if rows.len() > caps.most(ROWS) {
            break;
        }
        rows.push(shared(&lines.base[next..before.start], (next > 0, true), caps));
        next = before.end;
        let (before, after) = (&lines.base[before], &lines.head[after]);
        let count = before.len().max(after.len()).min(caps.most(ROWS));
        rows.extend(
            (0..count)
                .map(|row| changed(Sides::new(before.get(row).copied(), after.get(row).copied()), caps)),
        );
    }
    let (shown, cut) = caps.first(&rows, ROWS);
    html! {
        div.diff {
            (column_heads())
            @for row in shown { (row) }
            @if cut > 0 { p.cut { "The rest is not shown; " code { "--all" } " shows it." } }
            @else { (shared(&lines.base[next..], (next > 0, false), caps)) }
        }
    }
}

fn changed(lines: Sides<Option<&str>>, caps: Caps) -> Markup {
    match lines.both() {
        Some(both) => pair(marked_words(both, caps).map(Some)),
        None => pair(lines.map(|line| line.map(|line| unchanged(line, caps)))),
    }
}

/// Lines that both sides have. `beside_change` tells whether a change lies above them, and below.
fn shared(lines: &[&str], beside_change: (bool, bool), caps: Caps) -> Markup {
    let rows = |lines: &[&str]| {
        let text = html! { @for line in lines { (unchanged(line, caps)) "\n" } };
        html! { @if !lines.is_empty() { div.pair.shared { div { (text) } div aria-hidden="true" { (text) } } } }
    };
    let context = |beside: bool| if beside { CONTEXT } else { 0 };
    let (above, below) = (context(beside_change.0), context(beside_change.1));
    if lines.len() <= above + below + 2 {
        return rows(lines);
    }
    let middle = &lines[above..lines.len() - below];
    let label = counted(middle.len(), "unchanged line");
    html! {
        (rows(&lines[..above]))
        @if middle.len() > caps.most(FOLDED_LINES) { p.fold { (label) } }
        @else { details { summary.fold { (label) } (rows(middle)) } }
        (rows(&lines[lines.len() - below..]))
    }
}
