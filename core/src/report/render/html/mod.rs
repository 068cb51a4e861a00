//! The report as one self-contained page. It reads without its script, which adds search, filters and keys.
//!
//! The viewer shows this page's `.report` element, with the same style sheet and script.

mod causes;
mod changed_lines;
mod marks;
mod places;
mod roll;
mod sections;
mod side_by_side;
mod tools;

use std::collections::BTreeMap;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::excerpt::{Caps, printable_lines};
use crate::Report;
use crate::report::{Command, Findings, NoteKind, Role, Verdict};
use crate::words::{counted, printable as text};

const STYLE: &str = concat!(
    include_str!("theme.css"),
    include_str!("report.css"),
    include_str!("diff.css"),
    include_str!("changed_lines.css")
);
const SCRIPT: &str = include_str!("report.js");

struct Page<'r> {
    findings: &'r Findings,
    caps: Caps,
    /// Each item's index by its name. The script filters by these.
    indexes: FxHashMap<&'r str, usize>,
    /// By the index of their items. Causes link to them.
    side_by_sides: BTreeMap<usize, Markup>,
}

pub(super) fn render(report: &Report) -> String {
    let (findings, caps) = (&report.findings, Caps { all: report.all });
    let indexes = findings.items.iter().map(|item| item.name.as_str()).zip(0..).collect();
    let page = Page { findings, caps, indexes, side_by_sides: side_by_side::views(findings, caps) };
    let [style, script] = [STYLE, SCRIPT]
        .map(|source| base64::engine::general_purpose::STANDARD.encode(Sha256::digest(source)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    );
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (findings.title()) " · samediff" }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (page.report()) } script type="module" { (PreEscaped(SCRIPT)) } }
        }
    };
    document.into_string() + "\n"
}

impl Page<'_> {
    fn report(&self) -> Markup {
        html! {
            div.report data-inputs=(self.identity()) {
                (self.verdict()) (self.notes()) (self.tools()) (self.unchecked())
                (self.causes()) (self.unsettled()) (self.accepted())
                (self.changed_lines()) (self.whole_items()) (self.noise()) (self.coverage()) (self.roll()) (self.inputs())
            }
        }
    }

    /// The same for every report on the same inputs, so that ticks outlast a reload.
    fn identity(&self) -> String {
        crate::input::sha256_hex(crate::document::Json::of(&self.findings.inputs).as_str().as_bytes())[..12]
            .to_owned()
    }

    fn verdict(&self) -> Markup {
        let findings = self.findings;
        let name = |role| findings.inputs.iter().find(|input| input.role == role).map(|input| &input.name);
        let sign = match findings.verdict {
            Verdict::Same | Verdict::Compatible => "✓",
            Verdict::Changed => "≠",
            Verdict::NotChecked => "?",
            Verdict::Skipped => "–",
        };
        html! {
            header.verdict data-verdict=(slug(findings.verdict.label())) {
                div.answer {
                    span.sign aria-hidden="true" { (sign) }
                    div {
                        h1 tabindex="-1" { (findings.title()) }
                        p.headline { (text(&findings.headline)) }
                    }
                    p.subject {
                        b { "samediff " (findings.command.name()) }
                        @if let (Some(before), Some(after)) = (name(Role::Before), name(Role::After)) {
                            span { code { (path_end(before)) } " → " code { (path_end(after)) } }
                        }
                    }
                }
                dl.glance {
                    @if let Some(reached) = findings.reached() { dt { "Coverage" } dd { (text(&reached)) } }
                    @if let Some(worst) = findings.worst() {
                        dt { "Worst" }
                        dd { a href={ "#cause-" (slug(&worst.fingerprint)) } { (self.caps.line(&worst.outline(findings.command), 300)) } }
                    }
                }
                (self.counts())
            }
        }
    }

    /// Only what the headline does not count.
    fn counts(&self) -> Markup {
        let findings = self.findings;
        let tile = |count: usize, one: &str, many: &str, target: &str| {
            html! { @if count > 0 { a href={ "#" (target) } { b { (count) } " " (if count == 1 { one } else { many }) } } }
        };
        html! {
            div.counts {
                @if matches!(findings.command, Command::Compare | Command::Differential) {
                    (tile(findings.causes.len(), "cause", "causes", "causes"))
                    (tile(findings.accepted.len(), "accepted change", "accepted changes", "accepted"))
                }
                (tile(findings.noise_count(), "set aside as noise", "set aside as noise", "noise"))
            }
        }
    }

    fn notes(&self) -> Markup {
        let (shown, hidden) = self.caps.first(&self.findings.notes, 50);
        html! {
            @for note in shown {
                div.note.quiet[note.kind >= NoteKind::UnusedRule] { b { (note.kind.label()) } div { (sentence(&note.text)) } }
            }
            (more(hidden, "note"))
        }
    }
}

/// The end of a long path, which is what tells two files apart. The list of inputs has all of it.
fn path_end(path: &str) -> String {
    match path.rmatch_indices('/').nth(1) {
        Some((start, _)) if path.len() > 30 => format!("…{}", text(&path[start..])),
        _ => text(path).into_owned(),
    }
}

/// Says what a cap left out.
fn more(hidden: usize, noun: &str) -> Markup {
    let hidden = (hidden > 0).then(|| counted(hidden, &format!("more {noun}")));
    html! { @if let Some(hidden) = hidden { p.cut { (hidden) " not shown; " code { "--all" } " shows every one." } } }
}

/// A sentence of our own, in which a pair of backticks marks code, and under it any further lines as a log.
fn sentence(lines: &str) -> Markup {
    let (first, log) = lines.split_once('\n').unwrap_or((lines, ""));
    let pieces: Vec<_> =
        if first.matches('`').count() % 2 == 0 { first.split('`').collect() } else { vec![first] };
    html! {
        @for (index, piece) in pieces.into_iter().enumerate() {
            @if index % 2 == 1 { code { (text(piece)) } } @else { (text(piece)) }
        }
        @if !log.trim().is_empty() { pre { (printable_lines(log)) } }
    }
}

/// Text that is safe as an id or a class.
fn slug(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect()
}
