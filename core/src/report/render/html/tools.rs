//! The bar that searches, filters and copies, and the data that its script works on.

use std::borrow::Cow;
use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{Page, slug, text};
use crate::report::render::excerpt::LONGEST_STEP;
use crate::report::{Cause, Harm, Item};
use crate::words::shortened;

/// Of each value, for searching.
const LONGEST_TEXT: usize = 300;
/// Of the changed lines that a cause ran, for searching.
const MOST_LINES: usize = 100;
const INDENTS: [usize; 5] = [2, 0, 4, 6, 8];

impl Page<'_> {
    pub(super) fn tools(&self) -> Markup {
        let Page { findings, .. } = self;
        let owners = BTreeSet::from_iter(findings.items.iter().filter_map(|item| item.owner.as_ref()));
        let unchecked = BTreeSet::from_iter(findings.unchecked().into_iter().map(|item| &item.name));
        let has_causes = !findings.causes.is_empty();
        html! {
            div.tools role="search" {
                input type="search" list="item-names" aria-label="Search the report"
                    placeholder="Search, or name one route or service";
                datalist #item-names {
                    @for owner in owners { option value=(text(owner)) {} }
                    @for item in &findings.items { (self.item_option(item, unchecked.contains(&item.name))) }
                }
                (self.filters())
                @if has_causes { button type="button" data-action="expand" { "Open all" } }
                span.matches role="status" {}
            }
            div.aids {
                p.keys {
                    kbd { "/" } " search " kbd { "j" } kbd { "k" } " next and previous " kbd { "Enter" } " open "
                    @if has_causes { kbd { "x" } " tick " kbd { "c" } " copy the ticked" }
                }
                @if has_causes {
                    label {
                        "Copied rules go under " code { "rules" } " in a config that is "
                        select {
                            @for indent in INDENTS { option value=(indent) { "YAML, indented by " (indent) } }
                            option value="json" { "JSON" }
                        }
                    }
                }
            }
            div.ticked hidden {
                button.primary type="button" data-action="copy-rules" {}
                button type="button" data-action="copy-command" data-verb=(findings.command.accept_verb()) { "Copy as a command" }
            }
            button.shortcut type="button" data-action="copy-rules" hidden { "Copy the ticked" }
        }
    }

    fn item_option(&self, item: &Item, is_unchecked: bool) -> Markup {
        let curl = Vec::from_iter(item.curl.iter().map(|line| self.caps.line(line, LONGEST_STEP)));
        html! {
            option value=(text(&item.name)) data-owner=(text(item.owner.as_deref().unwrap_or_default()))
                data-curl=[(!curl.is_empty()).then(|| curl.join("\n"))] data-unchecked[is_unchecked] {}
        }
    }

    /// One switch for each label that a cause has, with its count.
    fn filters(&self) -> Markup {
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

    /// For `data-items`: all that an entry is about, whether or not it has room to name them.
    pub(super) fn indexes_of<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> String {
        let indexes = names.into_iter().filter_map(|name| self.indexes.get(name));
        Vec::from_iter(indexes.map(usize::to_string)).join(" ")
    }
}

/// For `data-words`: each word once.
pub(super) fn words(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut words = BTreeSet::new();
    for whole in texts {
        words.extend(
            text(&shortened(whole.as_ref(), LONGEST_TEXT)).to_lowercase().split(' ').map(str::to_owned),
        );
    }
    Vec::from_iter(words).join(" ")
}

pub(super) fn words_of(cause: &Cause) -> String {
    let mut own = Vec::from([&cause.summary, &cause.kind, &cause.fingerprint].map(|it| Cow::from(&**it)));
    own.extend([cause.label(), tone(cause.harm)].into_iter().chain(cause.declaration()).map(Cow::from));
    own.extend(cause.remark_on_level().into_iter().chain(cause.accepted_because.clone()).map(Cow::from));
    own.extend(cause.contract.iter().map(|contract| contract.location.label().into()));
    own.extend(cause.named_lines(MOST_LINES).map(Cow::from));
    let lines =
        cause.lines.iter().flat_map(|it| (it.first..=it.last).map(|line| format!("{}:{line}", it.file)));
    own.extend(lines.take(MOST_LINES).map(Cow::from));

    let of_places = cause.places.iter().flat_map(|place| {
        let values = place.values().into_iter().flatten().map(|value| value.to_text());
        let texts = [&place.path, &place.leading, &place.trailing].into_iter().chain(&place.folded);
        values.chain(texts.map(|text| text.as_str().into()))
    });
    words(own.into_iter().chain(of_places))
}

pub(super) fn tone(harm: Harm) -> &'static str {
    match harm {
        Harm::Failure => "failure",
        Harm::Breaking => "breaking",
        Harm::Value => "value",
        Harm::Addition => "addition",
    }
}
