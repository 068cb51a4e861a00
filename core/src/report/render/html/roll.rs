//! Every item under its kind and its verdict. Those that were not checked have a section of their own.

use maud::{Markup, html};

use super::{Page, more, sentence, slug};
use crate::report::{Item, ItemKind, Reading};
use crate::words::counted;

/// Names cost little, and a search should find any route of a large service.
pub(super) const NAMES: usize = 20_000;

fn id(noun: &str, reading: Reading) -> String {
    slug(&format!("{noun}s {}", reading.label()))
}

impl Page<'_> {
    pub(super) fn roll(&self) -> Markup {
        let mut groups = self.findings.groups();
        groups.retain(|(_, reading), _| *reading != Reading::NotChecked);
        html! {
            @if self.findings.items.len() > 1 && !groups.is_empty() {
                section #items {
                    h2 { "Every " (self.findings.command.noun()) }
                    div.list {
                        @for ((kind, reading), items) in &groups {
                            @let noun = kind.map_or(self.findings.command.noun(), ItemKind::noun);
                            @let (shown, hidden) = self.caps.first(items, NAMES);
                            details.group id=(id(noun, *reading)) {
                                summary {
                                    (counted(items.len(), noun)) " " (reading.label())
                                    @if *kind == Some(ItemKind::Contract) { " " span.tag { "read, not asked" } }
                                }
                                ul.names { @for index in shown { (self.name(*index, &self.findings.items[*index])) } }
                                (more(hidden, noun))
                            }
                        }
                    }
                }
            }
        }
    }

    fn name(&self, index: usize, item: &Item) -> Markup {
        html! {
            li.entry data-items=(index) {
                (self.caps.line(&item.name, 300))
                @if let Some(failure) = &item.failed_alike { small { (sentence(failure)) " on both sides" } }
                @if let Some(reason) = &item.reason { small { (self.caps.line(reason, 300)) } }
            }
        }
    }
}
