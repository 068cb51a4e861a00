//! The causes: one card each, which opens to its places.

use maud::{Markup, html};

use super::marks::{column_heads, mark, marked_words, pair};
use super::{Page, more, slug, text};
use crate::report::render::excerpt::printable_lines;
use crate::report::render::labels::{AS_ROUTES, REPRODUCE};
use crate::report::rule_notes::accept_rule;
use crate::report::{Cause, Command, Harm, Images, Place};
use crate::sides::Sides;
use crate::words::counted;

const CAUSES: usize = 2000;
/// The causes after these show fewer places, so that the page stays small.
const CAUSES_IN_FULL: usize = 200;
/// So few causes all start open. Of more, only the first does, and the list fits on a screen.
const FEW: usize = 3;

fn tone(harm: Harm) -> &'static str {
    match harm {
        Harm::Failure => "failure",
        Harm::Breaking => "breaking",
        Harm::Value => "value",
        Harm::Addition => "addition",
    }
}

impl Page<'_> {
    /// One switch for each label that a cause has, with its count.
    pub(super) fn filters(&self) -> Markup {
        let mut counts: Vec<(&Cause, usize)> = Vec::new();
        for cause in &self.findings.causes {
            match counts.iter_mut().find(|(first, _)| first.label() == cause.label()) {
                Some((_, count)) => *count += 1,
                None => counts.push((cause, 1)),
            }
        }
        html! {
            @for (cause, count) in counts {
                button.chip.(tone(cause.harm)) type="button" aria-pressed="false" data-filter=(slug(cause.label())) {
                    (cause.label()) " " b { (count) }
                }
            }
        }
    }

    pub(super) fn causes(&self, id: &str, heading: &str, causes: &[Cause]) -> Markup {
        let (shown, hidden) = self.caps.first(causes, CAUSES);
        html! {
            @if !causes.is_empty() {
                section id=(id) {
                    h2 {
                        (heading) " " span.count { (causes.len()) }
                        @if causes[0].accepted_because.is_none() { small.hint { "Tick to copy accept rules" } }
                    }
                    div.list { @for (index, cause) in shown.iter().enumerate() { (self.card(cause, index)) } }
                    (more(hidden, "cause"))
                }
            }
        }
    }

    fn card(&self, cause: &Cause, index: usize) -> Markup {
        let (fingerprint, accepted) = (slug(&cause.fingerprint), cause.accepted_because.as_ref());
        html! {
            div.entry.cause.(tone(cause.harm)) id={ "cause-" (fingerprint) } data-label=(slug(cause.label())) {
                @if accepted.is_none() {
                    input.tick type="checkbox" value=(fingerprint) aria-label={ "Accept cause " (index + 1) };
                }
                details open[accepted.is_none() && (index == 0 || self.findings.causes.len() <= FEW)] {
                    summary {
                        span.harm { span.badge { (cause.label()) } }
                        span.what {
                            (self.caps.line(&cause.summary, 500))
                            @if let Some(frequency) = cause.frequency() { " " span.tag { (frequency) } }
                            @if let Some(declaration) = cause.declaration() {
                                " " span.tag.alarm[cause.declared == Some(false)] { (declaration) }
                            }
                        }
                        span.reach { (self.caps.line(&cause.reach(self.findings.command), 100)) }
                    }
                    div.body {
                        @if let Some(reason) = accepted { p { b { "Accepted: " } (text(reason)) } }
                        (self.places(cause, index < CAUSES_IN_FULL))
                        (self.steps(cause))
                        (self.facts(cause))
                    }
                }
            }
        }
    }

    /// Places that show the same two values share one row.
    fn places(&self, cause: &Cause, in_full: bool) -> Markup {
        let runs: Vec<_> = cause.places.chunk_by(look_alike).collect();
        let (runs, rest) = runs.split_at(runs.len().min(self.caps.most(if in_full { 8 } else { 2 })));
        let rest = &cause.places[cause.places.len() - rest.iter().map(|run| run.len()).sum::<usize>()..];
        let (listed, unlisted) = self.caps.first(rest, if in_full { 200 } else { 10 });
        let has_values = runs.iter().any(|run| run[0].before.is_some() || run[0].after.is_some());
        html! {
            @if !runs.is_empty() {
                div.diff.valued[has_values] {
                    @if has_values { div.place { div.where.heads { "Where" } (column_heads()) } }
                    @for run in runs {
                        div.place { div.where { (self.spots(run, in_full)) } (self.values(&run[0])) }
                        (self.extras(&run[0]))
                    }
                    @if !listed.is_empty() {
                        details {
                            summary.fold { (counted(listed.len(), "more place")) }
                            ul.spots { @for place in listed { (self.spot(place)) } }
                        }
                    }
                }
            }
            (more(unlisted + cause.place_count().saturating_sub(cause.places.len()), "place"))
        }
    }

    fn spots(&self, places: &[Place], in_full: bool) -> Markup {
        let (first, rest) = places.split_at(if places.len() > 4 { 3 } else { places.len() });
        let (listed, unlisted) = self.caps.first(rest, if in_full { 500 } else { 10 });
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
            li {
                @match self.side_by_sides.get(place.item.as_str()) {
                    _ if !named => {},
                    Some((number, _)) => a href={ "#item-" (number) } { (name) },
                    None => b { (name) },
                }
                @if !place.path.is_empty() { " " span { (self.caps.line(&place.path, 300)) } }
            }
        }
    }

    fn values(&self, place: &Place) -> Markup {
        let texts = Sides::new(&place.before, &place.after)
            .map(|value| value.as_ref().map(|value| place.spell(value)));
        let texts = texts.as_ref().map(Option::as_deref);
        let cells = match texts.both() {
            Some(both) => marked_words(both, self.caps).map(Some),
            None => Sides::BOTH.map(|side| texts[side].map(|text| mark(side, text, self.caps))),
        };
        let in_context = |cell: Option<Markup>| {
            let [leading, trailing] = [&place.leading, &place.trailing].map(|text| printable_lines(text));
            (cell.is_some() || !leading.is_empty() || !trailing.is_empty())
                .then(|| html! { (leading) (cell.unwrap_or_default()) (trailing) })
        };
        html! { @if cells.iter().any(Option::is_some) { (pair(cells.map(in_context))) } }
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

    fn steps(&self, cause: &Cause) -> Markup {
        let forms = [(REPRODUCE, cause.curl_lines(self.caps)), (AS_ROUTES, cause.route_lines(self.caps))];
        html! {
            @for (title, lines) in forms.iter().filter(|(_, lines)| !lines.is_empty()) {
                div.steps {
                    p { (title) " " button type="button" data-copy=(lines.join("\n")) { "Copy" } }
                    pre { (lines.join("\n")) }
                }
            }
        }
    }

    fn facts(&self, cause: &Cause) -> Markup {
        let witness = cause.contract.as_ref().and_then(|contract| contract.witness.as_ref());
        html! {
            @if let Some(contract) = &cause.contract {
                dl.facts {
                    dt { "Source" } dd { code { (text(&contract.location.label())) } }
                    @if let Some(witness) = witness {
                        dt { "Witness" }
                        dd {
                            code { (self.caps.line(witness.as_str(), 2000)) }
                            small { "One side accepts this value, and the other does not." }
                        }
                    }
                }
            }
            div.actions {
                span {
                    (cause.part.label()) " · " (text(&cause.kind)) " · "
                    a href={ "#cause-" (slug(&cause.fingerprint)) } title="Link to this finding" {
                        "#" (text(&cause.fingerprint))
                    }
                }
                @if let Some(rule) = &cause.rule {
                    button type="button" data-copy={ "- " (text(rule)) } title=(text(rule)) { "Copy noise rule" }
                }
                @if cause.accepted_because.is_none() {
                    button.accept type="button" data-copy={ "- " (text(&accept_rule(&cause.fingerprint))) } { "Copy accept rule" }
                }
            }
        }
    }
}

fn look_alike(a: &Place, b: &Place) -> bool {
    (&a.before, &a.after, &a.leading, &a.trailing, &a.folded)
        == (&b.before, &b.after, &b.leading, &b.trailing, &b.folded)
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
                figure { figcaption { (caption) } img src={ "data:image/png;base64," (text(png)) } alt={ "Screenshot: " (caption) }; }
            }
            figure.slider {
                figcaption { "Before on the left of the line, after on the right" }
                div {}
                input type="range" min="0" max="100" value="50" aria-label="Move the line between before and after";
            }
        }
    }
}
