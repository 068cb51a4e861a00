//! Whole replies side by side. The lines that show a cause stand open, and all others can be unfolded.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::marks::{column_heads, mark, pair, unchanged};
use super::{Page, more};
use crate::evidence::{Line, Row, SideBySide, strongest_mark, weigh_texts};
use crate::report::render::excerpt::Caps;
use crate::report::{Findings, Item, MarkKind};
use crate::sides::{Side, Sides};
use crate::words::{counted, revealed};

/// The room for all views.
const BYTES: usize = 1_500_000;
/// Lines that stay visible on each side of a change.
const CONTEXT: usize = 3;

/// By the index of their items.
pub(super) fn views(findings: &Findings, caps: Caps) -> BTreeMap<usize, Markup> {
    let mut items = Vec::from_iter(findings.items.iter().enumerate());
    items.sort_by_cached_key(|(_, item)| std::cmp::Reverse(item.verdict));

    let (mut views, mut used) = (BTreeMap::new(), 0);
    for (index, item) in items {
        let Some(rows) = rows(item) else { continue };
        let view = view(&rows, caps);
        used += view.0.len();
        if used > caps.most(BYTES) {
            break;
        }
        views.insert(index, view);
    }
    views
}

fn rows(item: &Item) -> Option<Vec<Row>> {
    let texts = item.sides.as_ref()?.as_ref().map(String::as_str);
    let mut rows = match &item.layout {
        Some(layout) => layout.rows(texts),
        // An earlier release saved only the texts.
        None => {
            let compared = SideBySide::of_document(&weigh_texts(texts)?)?;
            compared.layout.rows(compared.texts.as_ref().map(String::as_str))
        }
    };

    // A text whose lines all end in CRLF would show a stray sign on each.
    if texts.all(|text| text.contains("\r\n")) {
        for line in rows.iter_mut().flat_map(Sides::as_mut).flatten() {
            if line.text.ends_with('\r')
                && line.marks.last().is_none_or(|(last, _)| last.end < line.text.len())
            {
                line.text.pop();
            }
        }
    }
    Some(rows)
}

fn is_shared(row: &Row) -> bool {
    strongest_mark(row).is_none() && row.as_ref().map(|line| Some(&line.as_ref()?.text)).agree()
}

fn view(rows: &[Row], caps: Caps) -> Markup {
    let is_news = Vec::from_iter(rows.iter().map(|row| strongest_mark(row) > Some(MarkKind::Noise)));
    let is_open =
        |at: usize| is_news[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)].contains(&true);
    let indexes = Vec::from_iter(0..rows.len());
    html! {
        div.diff {
            (column_heads())
            @for stretch in indexes.chunk_by(|a, b| is_open(*a) == is_open(*b)) {
                @let rows = &rows[stretch[0]..][..stretch.len()];
                @if is_open(stretch[0]) || rows.len() <= 2 { (drawn(rows, caps)) }
                @else { details { summary.fold { (label(rows)) } (drawn(rows, caps)) } }
            }
        }
    }
}

fn label(rows: &[Row]) -> String {
    match rows.iter().filter(|row| strongest_mark(row).is_some()).count() {
        0 if rows.iter().all(is_shared) => counted(rows.len(), "unchanged line"),
        0 => counted(rows.len(), "line"),
        noisy => format!("{}, {noisy} of them with noise", counted(rows.len(), "line")),
    }
}

fn drawn(rows: &[Row], caps: Caps) -> Markup {
    html! {
        @for run in rows.chunk_by(|a, b| is_shared(a) && is_shared(b)) {
            @if is_shared(&run[0]) {
                @let text = html! { @for line in run.iter().flat_map(|row| &row.base) { (unchanged(&line.text, caps)) "\n" } };
                div.pair.shared { div { (text) } div aria-hidden="true" inert { (text) } }
            } @else {
                @let cells = pair(Sides::BOTH.map(|side| cell(&run[0], side, caps)));
                @if strongest_mark(&run[0]) == Some(MarkKind::Change) { (cells) } @else { div.noise { (cells) } }
            }
        }
    }
}

fn cell(row: &Row, side: Side, caps: Caps) -> Option<Markup> {
    let Line { text, marks } = row[side].as_ref()?;
    let mut other = String::new();
    if let Some(line) = &row[side.other()] {
        let changes = line.marks.iter().filter(|(_, kind)| *kind == MarkKind::Change);
        other.extend(changes.map(|(range, _)| &line.text[range.clone()]));
    }

    let starts = std::iter::once(0).chain(marks.iter().map(|(range, _)| range.end));
    Some(html! {
        @for (start, (range, kind)) in starts.zip(marks) {
            (unchanged(&text[start..range.start], caps))
            @let piece = &text[range.clone()];
            @match kind {
                _ if piece.is_empty() => {},
                MarkKind::Change => (mark(side, &revealed(piece, &other), caps)),
                MarkKind::Unsettled => mark title="Unsettled" { (unchanged(piece, caps)) },
                MarkKind::Noise => span.noisy { (unchanged(piece, caps)) },
            }
        }
        (unchanged(&text[marks.last().map_or(0, |(range, _)| range.end)..], caps))
    })
}

impl Page<'_> {
    pub(super) fn whole_items(&self) -> Markup {
        let (items, views) = (&self.findings.items, &self.side_by_sides);
        let hidden = items.iter().filter(|item| item.sides.is_some()).count() - views.len();
        html! {
            @if !views.is_empty() {
                section #side-by-side {
                    h2 { "Side by side " span.count { (views.len()) } }
                    p.lede {
                        @if views.keys().all(|index| items[*index].layout.is_some()) {
                            "The first sample of each side, as it was compared. Noise is only underlined."
                        } @else {
                            "This report does not say where its noise lies, so every difference is marked."
                        }
                    }
                    div.list {
                        details.group {
                            summary { (counted(views.len(), self.findings.command.noun())) }
                            @for (index, view) in views {
                                div.entry id={ "item-" (index + 1) } data-items=(index) {
                                    details {
                                        summary { code { (self.caps.line(&items[*index].name, 300)) } }
                                        div.body { (view) }
                                    }
                                }
                            }
                        }
                    }
                    (more(hidden, self.findings.command.noun()))
                }
            }
        }
    }
}
