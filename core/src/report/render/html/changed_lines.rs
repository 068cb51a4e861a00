//! The changed lines: what did not run, and the diff with what became of each line.

use maud::{Markup, html};

use super::tools::words;
use super::{Page, more, slug, text};
use crate::report::changed_lines::LineGap;
use crate::report::render::excerpt::printable_lines;
use crate::report::{DiffFile, DiffLine, LineState};
use crate::words::counted;

const GAPS: usize = 500;
/// So few files all start open. Of more, only those do in which there is something to look at.
const FEW: usize = 5;

impl Page<'_> {
    pub(super) fn changed_lines(&self) -> Markup {
        let Some(lines) = &self.findings.changed_lines else { return Markup::default() };
        let gaps = lines.gaps();
        if gaps.is_empty() && lines.diff.is_empty() {
            return Markup::default();
        }
        let (shown, hidden) = self.caps.first(&gaps, GAPS);
        html! {
            section #changed-lines {
                h2 { "Changed lines" }
                @if !shown.is_empty() { div.list.unchecked { @for gap in shown { (self.gap(gap)) } } }
                (more(hidden, "place"))
                @if !lines.diff.is_empty() {
                    div.list.files { @for file in &lines.diff { (self.file(file, lines.diff.len() <= FEW)) } }
                }
                @if let Some(count) = lines.diff_lines_left_out {
                    p.cut { (counted(count, "more line")) " of the diff not shown; a run with " code { "--all" } " keeps every one." }
                }
            }
        }
    }

    fn gap(&self, gap: &LineGap<'_>) -> Markup {
        let Some(nearest) = gap.nearest else {
            return html! { div.entry.miss data-words=(words([&gap.text])) { code { (text(&gap.text)) } } };
        };
        html! {
            div.entry data-words=(words([&gap.text, &nearest.operation, &nearest.stopped_at.text])) {
                details {
                    summary {
                        div.what {
                            code { (text(&gap.text)) }
                            small { (text(&nearest.summary())) ": " code { (text(&nearest.stopped_at.text)) } }
                        }
                    }
                    div.body { (self.steps(nearest.steps(self.caps))) }
                }
            }
        }
    }

    fn file(&self, file: &DiffFile, is_among_few: bool) -> Markup {
        let count = |state| file.lines().filter(|line| line.state == Some(state)).count();
        let counts =
            [LineState::MadeADifference, LineState::NeverRan, LineState::Ran].map(|it| (it, count(it)));
        let is_telling = counts.iter().any(|(state, count)| *state != LineState::Ran && *count > 0);
        html! {
            div.entry data-words=(words([&file.file])) {
                details open[is_among_few || is_telling] {
                    summary {
                        span.what {
                            @if let Some(old) = &file.renamed_from { code { (text(old)) } " → " }
                            code { (text(&file.file)) }
                        }
                        @for (state, count) in counts {
                            @if count > 0 { span.badge.(class(state)) { (count) " " (state.label()) } }
                        }
                    }
                    @for hunk in &file.hunks { div.hunk { @for line in hunk { (self.diff_line(line)) } } }
                }
            }
        }
    }

    fn diff_line(&self, line: &DiffLine) -> Markup {
        let edit = match (line.base, line.head) {
            (None, _) => "after",
            (_, None) => "before",
            _ => "shared",
        };
        let is_open = |fingerprint: &str| self.findings.causes.iter().any(|it| it.fingerprint == fingerprint);
        html! {
            div.line {
                @for number in [line.base, line.head] { span.number { @if let Some(number) = number { (number) } } }
                code class=(edit) { (printable_lines(&line.text)) }
                @if let Some(state) = line.state {
                    span.state.(class(state)) {
                        @if let Some(cause) = &line.cause {
                            @let list = if is_open(cause) { "cause" } else { "accepted" };
                            a href={ "#" (list) "-" (slug(cause)) } { (state.label()) }
                        } @else { (state.label()) }
                    }
                }
            }
        }
    }
}

fn class(state: LineState) -> &'static str {
    match state {
        LineState::NeverRan => "never-ran",
        LineState::MadeADifference => "differed",
        LineState::Ran => "ran",
    }
}
