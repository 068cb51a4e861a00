//! The places of a cause, each with both its values.

use maud::{Markup, html};

use super::marks::{column_heads, mark, marked_words, pair};
use super::{Page, more, text};
use crate::limits::{EXCERPTED_BYTES, MIB, SIDE_BYTES};
use crate::report::render::excerpt::{printable_lines, without_shared_returns};
use crate::report::{Cause, Command, Images, Part, Place};
use crate::sides::Sides;
use crate::words::counted;

/// The rows that show when a card is opened. The rest are folded.
const FIRST_ROWS: usize = 8;
/// The rows that the causes share, so that a search for one route of a large cause finds its row.
const ROWS_IN_ALL: usize = 10_000;

impl Page<'_> {
    /// Places that show the same two values share one row.
    pub(super) fn places(&self, cause: &Cause, in_full: bool) -> Markup {
        let mut rows: Vec<_> = cause.places.chunk_by(look_alike).collect();
        rows.sort_by_cached_key(|row| loss(&row[0]));
        let (rows, _) = self.caps.first(&rows, self.most_rows(in_full));
        let (first, rest) = rows.split_at(rows.len().min(FIRST_ROWS));
        let has_values = rows.iter().any(|row| row[0].values().any(Option::is_some));
        let count = |rows: &[&[Place]]| rows.iter().map(|row| row.len()).sum::<usize>();
        let row = |row: &[Place]| {
            html! {
                div.alike-places {
                    div.place { div.where { (self.spots(row, in_full)) } (self.values(&row[0])) }
                    (self.extras(&row[0]))
                }
            }
        };
        html! {
            @if !rows.is_empty() {
                div.diff.valued[has_values] {
                    @if has_values { div.place { div.where.heads { "Where" } (column_heads()) } }
                    @for places in first { (row(places)) }
                    @if !rest.is_empty() {
                        details {
                            summary.fold { (counted(count(rest), "more place")) }
                            @for places in rest { (row(places)) }
                        }
                    }
                }
            }
            (more(cause.place_count().saturating_sub(count(rows)), "place"))
            @if self.lacks_a_view(cause) {
                p.cut {
                    "It is not shown side by side, for which a reply may have " (EXCERPTED_BYTES / MIB) " MB, a line or a document "
                    (SIDE_BYTES / 1024) " kB, and all together a few MB."
                }
            }
        }
    }

    fn most_rows(&self, in_full: bool) -> usize {
        let causes = self.findings.causes.len() + self.findings.accepted.len();
        if in_full { (ROWS_IN_ALL / causes.max(1)).max(200) } else { 10 }
    }

    fn lacks_a_view(&self, cause: &Cause) -> bool {
        let has_a_view = |place: &Place| self.view_of(place).is_some();
        cause.part != Part::Contract && cause.reproducer.is_none() && !cause.places.iter().any(has_a_view)
    }

    /// The number of its item, if that is shown side by side.
    fn view_of(&self, place: &Place) -> Option<usize> {
        let index = self.indexes.get(place.item.as_str())?;
        self.side_by_sides.contains_key(index).then_some(index + 1)
    }

    fn spots(&self, places: &[Place], in_full: bool) -> Markup {
        let (first, rest) = places.split_at(if places.len() > 4 { 3 } else { places.len() });
        let (listed, unlisted) = self.caps.first(rest, self.most_rows(in_full));
        html! {
            ul.spots { @for place in first { (self.spot(place)) } }
            @if !rest.is_empty() {
                details.alike {
                    summary { "and " (rest.len()) " more" }
                    ul.spots { @for place in listed { (self.spot(place)) } }
                    (more(unlisted, "place"))
                }
            }
        }
    }

    fn spot(&self, place: &Place) -> Markup {
        let name = self.caps.line(&place.item, 300);
        let named = self.findings.command != Command::Json || place.path.is_empty();
        html! {
            li data-item=[self.indexes.get(place.item.as_str())] {
                @match self.view_of(place) {
                    _ if !named => {},
                    Some(number) => a href={ "#item-" (number) } { (name) },
                    None => b { (name) },
                }
                @if !place.path.is_empty() { " " span { (self.caps.line(&place.path, 300)) } }
            }
        }
    }

    fn values(&self, place: &Place) -> Markup {
        let texts = place.spelled();
        let texts = texts.as_ref().map(Option::as_deref);
        let cells = match texts.both().map(without_shared_returns) {
            Some(both) => marked_words(both.as_ref().map(String::as_str), self.caps).map(Some),
            None => {
                Sides::BOTH.map(|side| texts[side].map(|it| mark(side, it.trim_end_matches('\r'), self.caps)))
            }
        };
        let has_values = cells.any(Option::is_some);
        let in_context = Sides::BOTH.zip(cells).map(|(side, cell)| {
            let (leading, trailing) = place.shown_context(side);
            (cell.is_some() || !leading.is_empty() || !trailing.is_empty())
                .then(|| html! { (printable_lines(leading)) (cell.unwrap_or_default()) (printable_lines(trailing)) })
        });
        html! { @if has_values { (pair(in_context)) } }
    }

    fn extras(&self, place: &Place) -> Markup {
        let (folded, unlisted) = self.caps.first(&place.folded, 50);
        html! {
            @if let Some(images) = &place.images { (pictures(images)) }
            @if !folded.is_empty() {
                details {
                    summary.fold { (counted(place.folded.len(), "difference")) " that came with it" }
                    ul.spots { @for line in folded { li { (self.caps.line(line, 300)) } } }
                    (more(unlisted, "difference"))
                }
            }
        }
    }
}

/// What a place takes from a caller. Earlier is more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Value,
    Type,
    Sameness,
    Nothing,
}

fn loss(place: &Place) -> Loss {
    let sort = |json: &str| {
        json.chars().next().map(|c| {
            if c == 'f' {
                't'
            } else if "{[\"tn".contains(c) {
                c
            } else {
                '0'
            }
        })
    };
    match place.values() {
        Sides { base: Some(_), head: None } => Loss::Value,
        Sides { base: Some(base), head: Some(head) } if sort(base.as_str()) != sort(head.as_str()) => {
            Loss::Type
        }
        Sides { base: None, head: Some(_) } => Loss::Nothing,
        _ => Loss::Sameness,
    }
}

fn look_alike(a: &Place, b: &Place) -> bool {
    a.values() == b.values()
        && Sides::BOTH.all(|side| a.context(*side) == b.context(*side))
        && a.folded == b.folded
        && a.images.is_none()
        && b.images.is_none()
}

/// Each picture is in the file once: the script copies before and after into the slider.
fn pictures(images: &Images) -> Markup {
    let pictures =
        [("Before", &images.before), ("After", &images.after), ("The difference, marked", &images.marked)];
    html! {
        div.pictures {
            @for (caption, png) in pictures {
                figure {
                    figcaption { (caption) " " button type="button" data-action="enlarge" aria-pressed="false" { "Enlarge" } }
                    img src={ "data:image/png;base64," (text(png)) } alt={ "Screenshot: " (caption) };
                }
            }
            figure.slider {
                figcaption { "Before on the left of the line, after on the right. Drag it, or use the arrow keys." }
                div {
                    input type="range" min="0" max="100" value="50" aria-label="Move the line between before and after";
                }
            }
        }
    }
}
