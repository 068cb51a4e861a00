//! Whole replies side by side. The lines that show a cause stand open, and all others can be unfolded.

use std::collections::BTreeMap;

use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::{column_heads, hunks, marked_words, pair, unchanged};
use super::{Page, more};
use crate::report::render::excerpt::{Caps, without_shared_returns};
use crate::report::{Cause, Findings, Place};
use crate::sides::Sides;
use crate::words::counted;

/// The room for all views.
const BYTES: usize = 1_500_000;
/// Lines that stay visible on each side of a change.
const CONTEXT: usize = 3;
/// A longer line of markup is broken between its tags.
const LONGEST_LINE: usize = 200;

enum Row<'t> {
    Shared(&'t str),
    Noisy(Markup),
    News(Markup),
}

/// By the index of their items.
pub(super) fn views(findings: &Findings, caps: Caps) -> BTreeMap<usize, Markup> {
    let noisy = FxHashSet::from_iter(findings.noise.iter().flat_map(|noise| &noise.items));
    let mut places: FxHashMap<&str, Vec<(&Cause, &Place)>> = FxHashMap::default();
    for cause in findings.causes.iter().chain(&findings.accepted) {
        cause.places.iter().for_each(|place| places.entry(&place.item).or_default().push((cause, place)));
    }
    let mut items = Vec::from_iter(findings.items.iter().enumerate());
    items.sort_by_cached_key(|(_, item)| std::cmp::Reverse(item.verdict));

    let views = items.into_iter().filter_map(|(index, item)| {
        let (sides, places) = (item.sides.as_ref()?, places.get(item.name.as_str()));
        let values = places.filter(|_| noisy.contains(&item.name)).and_then(|places| values(places));
        let is_news = |piece: Sides<&str>| values.as_ref().is_none_or(|values| is_among(piece, values));
        Some((index, view(sides, &is_news, caps)))
    });
    let mut used = 0;
    views
        .take_while(|(_, view)| {
            used += view.0.len();
            used <= caps.most(BYTES)
        })
        .collect()
}

/// The values that changed, if the places hold all of them.
fn values(places: &[(&Cause, &Place)]) -> Option<Vec<Sides<String>>> {
    let is_whole = |(cause, place): &&(&Cause, &Place)| {
        cause.total_places.is_none() && place.folded.is_empty() && place.moves.is_empty()
    };
    let texts =
        |place: &Place| place.values().map(|it| it.map(|it| it.to_text().into_owned()).unwrap_or_default());
    places.iter().map(|it| is_whole(&it).then(|| texts(it.1))).collect()
}

/// Words are paired in another way here than where causes are found, so it is enough that they overlap.
fn is_among(piece: Sides<&str>, values: &[Sides<String>]) -> bool {
    let overlaps = |(piece, value): &(&str, &String)| {
        piece.is_empty() || value.contains(piece) || piece.contains(*value)
    };
    values.iter().any(|value| piece.zip(value.as_ref()).all(overlaps))
}

fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for line in text.split_terminator('\n') {
        let mut start = 0;
        for (at, _) in line.match_indices("><").filter(|_| line.len() > LONGEST_LINE) {
            // Not before a closing tag, so that a row of a table stays together.
            let is_between_elements = line[start..at].contains("</") && !line[at..].starts_with("></");
            if is_between_elements && (at - start > LONGEST_LINE / 4 || line[..at].ends_with("</tr")) {
                lines.push(&line[start..=at]);
                start = at + 1;
            }
        }
        lines.push(&line[start..]);
    }
    lines
}

fn view(sides: &Sides<String>, is_news: &dyn Fn(Sides<&str>) -> bool, caps: Caps) -> Markup {
    let texts = without_shared_returns(sides.as_ref().map(String::as_str));
    let lines = texts.as_ref().map(|text| lines(text));
    let (mut rows, mut next) = (Vec::new(), 0);
    for Sides { base: before, head: after } in hunks(lines.as_ref().map(Vec::as_slice)) {
        rows.extend(lines.base[next..before.start].iter().copied().map(Row::Shared));
        next = before.end;
        let (before, after) = (&lines.base[before], &lines.head[after]);
        let pairs = (0..before.len().max(after.len())).map(|at| Sides::new(before.get(at), after.get(at)));
        rows.extend(pairs.map(|lines| changed(lines.map(Option::<&&str>::copied), is_news, caps)));
    }
    rows.extend(lines.base[next..].iter().copied().map(Row::Shared));

    // Where no line seems to show the cause, any that differs may.
    let has_news = rows.iter().any(|row| matches!(row, Row::News(_)));
    let draws_the_eye =
        |row: &Row<'_>| matches!(row, Row::News(_)) || (!has_news && matches!(row, Row::Noisy(_)));
    let is_open = |at: usize| {
        rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)].iter().any(draws_the_eye)
    };
    let flagged = Vec::from_iter(rows.iter().enumerate().map(|(at, row)| (is_open(at), row)));
    html! {
        div.diff {
            (column_heads())
            @for stretch in flagged.chunk_by(|a, b| a.0 == b.0) {
                @let rows = Vec::from_iter(stretch.iter().map(|(_, row)| *row));
                @if stretch[0].0 || stretch.len() <= 2 { (drawn(&rows, caps)) }
                @else { details { summary.fold { (label(&rows)) } (drawn(&rows, caps)) } }
            }
        }
    }
}

fn changed<'t>(lines: Sides<Option<&str>>, is_news: &dyn Fn(Sides<&str>) -> bool, caps: Caps) -> Row<'t> {
    match lines.both().map(|both| marked_words(both, is_news, caps)) {
        Some(marked) if !marked.has_news => {
            Row::Noisy(html! { div.noise { (pair(marked.cells.map(Some))) } })
        }
        Some(marked) => Row::News(pair(marked.cells.map(Some))),
        None => Row::News(pair(lines.map(|line| line.map(|line| unchanged(line, caps))))),
    }
}

fn label(rows: &[&Row<'_>]) -> String {
    match rows.iter().filter(|row| !matches!(row, Row::Shared(_))).count() {
        0 => counted(rows.len(), "unchanged line"),
        noisy => format!("{}, {noisy} of them with noise", counted(rows.len(), "line")),
    }
}

fn drawn(rows: &[&Row<'_>], caps: Caps) -> Markup {
    html! {
        @for run in rows.chunk_by(|a, b| matches!((a, b), (Row::Shared(_), Row::Shared(_)))) {
            @if let Row::Noisy(row) | Row::News(row) = run[0] { (row) }
            @else {
                @let text = html! { @for row in run { @if let Row::Shared(line) = row { (unchanged(line, caps)) "\n" } } };
                div.pair.shared { div { (text) } div aria-hidden="true" inert { (text) } }
            }
        }
    }
}

impl Page<'_> {
    pub(super) fn whole_items(&self) -> Markup {
        let (items, views) = (&self.findings.items, &self.side_by_sides);
        let hidden = items.iter().filter(|item| item.sides.is_some()).count() - views.len();
        html! {
            @if !views.is_empty() {
                section #side-by-side {
                    h2 { "Side by side " span.count { (views.len()) } }
                    p.lede { "All that was recorded. Noise is only underlined." }
                    div.list {
                        details.group {
                            summary { (counted(views.len(), self.findings.command.noun())) " in full" }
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
