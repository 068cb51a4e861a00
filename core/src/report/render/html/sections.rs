//! What stands around the causes: unchecked items, noise, coverage and inputs.

use maud::{Markup, html};

use super::roll::NAMES;
use super::tools::{words, words_of};
use super::{Page, more, sentence, text};
use crate::report::render::labels::UNSETTLED;
use crate::report::{Cause, Item, Noise};
use crate::words::counted;

const ROWS: usize = 500;

impl Page<'_> {
    pub(super) fn unchecked(&self) -> Markup {
        let items = self.findings.unchecked();
        let (shown, hidden) = self.caps.first(&items, ROWS);
        let (first, rest) = shown.split_at(shown.len().min(8));
        let rows = |items: &[&Item]| html! { @for item in items { (self.reasoned(item)) } };
        html! {
            @if !items.is_empty() {
                section #not-checked {
                    h2 { "Not checked " span.count { (items.len()) } }
                    div.list.unchecked {
                        (rows(first))
                        @if !rest.is_empty() { details.group { summary { (rest.len()) " more" } (rows(rest)) } }
                    }
                    (more(hidden, self.findings.command.noun()))
                }
            }
        }
    }

    fn reasoned(&self, item: &Item) -> Markup {
        html! {
            div.entry.row data-items=(self.indexes_of([&*item.name])) data-words=(words(item.reason.iter().flat_map(|it| it.lines()))) {
                code { (self.caps.line(&item.name, 300)) }
                div { @for reason in item.reasons() { div { (sentence(reason)) } } }
            }
        }
    }

    pub(super) fn unsettled(&self) -> Markup {
        let (shown, hidden) = self.caps.first(&self.findings.unsettled, ROWS);
        html! {
            @if !shown.is_empty() {
                section #unsettled {
                    h2 { "Unsettled " span.count { (self.findings.unsettled.iter().map(Cause::place_count).sum::<usize>()) } }
                    p.lede { (sentence(UNSETTLED)) "." }
                    div.list {
                        @for cause in shown {
                            div.entry.row data-items=(self.indexes_of(cause.item_names())) data-words=(words_of(cause)) {
                                div { span.tag { (cause.part.label()) } " " (self.caps.line(&cause.reach(self.findings.command), 100)) }
                                div { (self.caps.line(&cause.summary, 500)) small { (cause.frequency().unwrap_or_default()) } }
                            }
                        }
                    }
                    (more(hidden, "place"))
                }
            }
        }
    }

    pub(super) fn noise(&self) -> Markup {
        let (shown, hidden) = self.caps.first(&self.findings.noise, ROWS);
        html! {
            @if !shown.is_empty() {
                section #noise {
                    h2 { "Set aside as noise " span.count { (self.findings.noise_count()) } }
                    div.list {
                        details.group open[shown.len() <= 5] {
                            summary { "The evidence, for " (counted(self.findings.noise.len(), "place")) }
                            @for noise in shown { (self.noise_row(noise)) }
                            (more(hidden, "place"))
                        }
                    }
                }
            }
        }
    }

    fn noise_row(&self, noise: &Noise) -> Markup {
        let (items, others) = self.caps.first(&noise.items, 5);
        html! {
            div.entry.row data-items=(self.indexes_of(noise.items.iter().map(String::as_str)))
                data-words=(words([&noise.path, &noise.why, &noise.before, &noise.after]))
            {
                div { span.tag { (noise.evidence.label()) } " " (noise.part.label()) " " code { (self.caps.line(&noise.path, 200)) } }
                div {
                    (text(&noise.why))
                    @if !noise.before.is_empty() || !noise.after.is_empty() {
                        small { code { (self.caps.line(&noise.before, 120)) } " → " code { (self.caps.line(&noise.after, 120)) } }
                    }
                    small {
                        (counted(noise.count, "time")) " in " (self.caps.line(&items.join(", "), 400))
                        @if others > 0 { " and " (others) " more" }
                    }
                }
            }
        }
    }

    pub(super) fn coverage(&self) -> Markup {
        let Some(coverage) = self.findings.coverage.as_ref().filter(|it| !it.missed.is_empty()) else {
            return Markup::default();
        };
        let (shown, hidden) = self.caps.first(&coverage.missed, NAMES);
        let changed = coverage.missed.iter().filter(|missed| missed.changed).count();
        html! {
            section #coverage {
                h2 { "Operations that were missed" }
                div.list {
                    details.group open[changed > 0 && shown.len() <= 20] {
                        summary { (coverage.missed.len()) " not exercised, " (changed) " of them changed" }
                        ul.names {
                            @for missed in shown {
                                li.entry data-name=(text(&missed.operation)) { (text(&missed.operation)) @if missed.changed { " " span.tag.alarm { "changed" } } @if let Some(why) = &missed.why { small { (sentence(why)) } } }
                            }
                        }
                        (more(hidden, "operation"))
                    }
                }
            }
        }
    }

    pub(super) fn inputs(&self) -> Markup {
        html! {
            section #inputs {
                h2 { "Inputs" }
                dl.list.facts {
                    @for input in &self.findings.inputs {
                        dt { (input.role.label()) }
                        dd {
                            code { (text(&input.name)) }
                            @if let Some(hash) = &input.sha256 { small { "SHA-256 " code { (text(hash)) } } }
                            @if let Some(id) = &input.commit { small { "commit " code { (text(id)) } } }
                        }
                    }
                    @if let Some(time) = &self.findings.time { dt { "Time" } dd { (time.to_string()) } }
                    @if let Some(command) = &self.findings.rerun_command {
                        dt { "Rerun" }
                        dd { code { (text(command)) } " " button type="button" data-copy=(text(command)) { "Copy" } }
                    }
                }
            }
        }
    }
}
