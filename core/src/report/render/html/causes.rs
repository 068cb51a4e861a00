//! The causes: one card each, which opens to its places.

use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::tools::{tone, words_of};
use super::{Page, more, slug, text};
use crate::document::{Document, Json, Node};
use crate::report::render::excerpt::Steps;
use crate::report::render::labels::LINES_RAN;
use crate::report::{Cause, Role};

const CAUSES: usize = 2000;
/// The causes after these show fewer places, so that the page stays small.
const CAUSES_IN_FULL: usize = 200;
/// So few causes all start open. Of more, only the first does, and the list fits on a screen.
const FEW: usize = 3;
const MOST_RANGES: usize = 50;
const LISTED_VALUES: usize = 1000;
const WITNESS_LINES: usize = 500;

impl Page<'_> {
    pub(super) fn causes(&self) -> Markup {
        self.cards("causes", "Causes, worst first", &self.findings.causes, "cause")
    }

    pub(super) fn accepted(&self) -> Markup {
        self.cards("accepted", "Accepted by a rule", &self.findings.accepted, "accepted")
    }

    fn cards(&self, id: &str, heading: &str, causes: &[Cause], prefix: &str) -> Markup {
        let (shown, hidden) = self.caps.first(causes, CAUSES);
        // Two services may show one change, each with its own contract.
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        let ids = shown.iter().map(|cause| {
            let id = format!("{prefix}-{}", slug(&cause.fingerprint));
            match *counts.entry(&cause.fingerprint).and_modify(|count| *count += 1).or_insert(1) {
                1 => id,
                number => format!("{id}-{number}"),
            }
        });
        html! {
            @if !causes.is_empty() {
                section id=(id) {
                    h2 { (heading) " " span.count { (causes.len()) } }
                    div.list { @for (index, id) in ids.enumerate() { (self.card(&shown[index], index, &id)) } }
                    (more(hidden, "cause"))
                }
            }
        }
    }

    fn card(&self, cause: &Cause, index: usize, id: &str) -> Markup {
        let accepted = cause.accepted_because.as_ref();
        html! {
            div.entry.cause.(tone(cause.harm)) id=(id) data-label=(slug(cause.label()))
                data-items=(self.indexes_of(cause.item_names())) data-words=(words_of(cause))
            {
                @if accepted.is_none() {
                    label.tick {
                        input type="checkbox" value=(cause.accept_argument()) aria-label={ "Accept cause " (index + 1) };
                        "Accept"
                    }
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
                            @if cause.remark_on_level().is_some() {
                                " " span.tag.alarm[cause.fails()] { @if cause.fails() { "fails" } @else { "noted" } }
                            }
                        }
                        span.reach { (self.caps.line(&cause.reach(self.findings.command), 100)) }
                    }
                    div.body {
                        @if let Some(reason) = accepted { p { b { "Accepted: " } (text(reason)) } }
                        @if let Some(remark) = cause.remark_on_level() { p { b { "Policy: " } (text(&remark)) } }
                        (self.places(cause, index < CAUSES_IN_FULL))
                        @if let Some(lines) = cause.named_lines(self.caps.most(MOST_RANGES)) {
                            p { (LINES_RAN) ": " a href="#changed-lines" { code { (text(&lines)) } } }
                        }
                        @let steps = self.steps(cause.steps(self.caps));
                        @if cause.curl.is_empty() { (steps) } @else { div.request { (steps) } }
                        (self.contract(cause))
                        (actions(cause, id))
                    }
                }
            }
        }
    }

    pub(super) fn steps(&self, forms: Vec<Steps>) -> Markup {
        html! {
            @for (title, _, lines) in forms {
                div.steps {
                    p { (title) " " button type="button" data-copy=(lines.join("\n")) { "Copy" } }
                    pre { (lines.join("\n")) }
                }
            }
        }
    }

    fn contract(&self, cause: &Cause) -> Markup {
        let Some(contract) = &cause.contract else { return Markup::default() };
        let field = cause.places.first().and_then(|place| place.path.split_once(": ")).map_or("", |it| it.1);
        html! {
            dl.facts {
                dt { "Source" } dd { code { (text(&contract.location.label())) } }
                @if let Some(witness) = &contract.witness { dt { "Witness" } dd { (self.witness(witness, field, contract.refused_by)) } }
                @for (label, values) in contract.value_lists() {
                    @let (shown, hidden) = self.caps.first(values, LISTED_VALUES);
                    dt { (label) } dd { code { (text(&shown.join(", "))) } (more(hidden, "value")) }
                }
            }
        }
    }

    /// Marks the lines of `field`, which is a path such as `items[].price`.
    fn witness(&self, witness: &Json, field: &str, refused_by: Option<Role>) -> Markup {
        let indented = Document::from_json(witness.as_str()).map(|it| it.root().to_indented_json());
        let indented = indented.unwrap_or_else(|_| witness.as_str().to_owned());
        let document = Document::from_json(&*indented).ok();
        let lines = Vec::from_iter(indented.lines());
        let (telling, lacks) = match document.as_ref().map(|it| find(it.root(), field)) {
            Some(Ok(value)) => (lines_of(value), None),
            Some(Err(key)) => (0..0, Some(key).filter(|key| !key.is_empty())),
            None => (0..0, None),
        };
        let (shown, hidden) = self.caps.first(&lines, WITNESS_LINES);
        html! {
            pre.witness {
                @for (at, line) in shown.iter().enumerate() {
                    @let line = self.caps.line(line, 2000);
                    @if telling.contains(&at) { mark { (line) } } @else { (line) }
                    "\n"
                }
            }
            (more(hidden, "line"))
            small {
                @match refused_by {
                    Some(Role::Before) => "After's contract allows this value, and before's refuses it.",
                    Some(_) => "Before's contract allows this value, and after's refuses it.",
                    None => "One side accepts this value, and the other does not.",
                }
                @if let Some(name) = lacks { " It has no " code { (text(name)) } "." }
            }
        }
    }
}

/// The value at a path, or else the rest of the path that `node` lacks. A key may hold dots and brackets itself, so
/// the path is held against the keys that are there.
fn find<'d, 'p>(node: Node<'d>, path: &'p str) -> Result<Node<'d>, &'p str> {
    if path.is_empty() {
        return Ok(node);
    }
    let is_whole_key = |rest: &&str| rest.is_empty() || rest.starts_with(['.', '[']);
    let mut ways = Vec::new();
    for (key, member) in node.entries() {
        let rest =
            path.strip_prefix(key).filter(is_whole_key).or(path.strip_prefix('*').filter(is_whole_key));
        ways.extend(rest.map(|rest| (member, rest)));
    }
    if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
        let items =
            node.items().enumerate().filter(|(at, _)| index.parse::<usize>().ok().is_none_or(|it| it == *at));
        ways.extend(items.map(|(_, item)| (item, rest)));
    }

    let ends = ways.into_iter().map(|(child, rest)| find(child, rest.strip_prefix('.').unwrap_or(rest)));
    ends.min_by_key(|end| end.err().map(str::len)).unwrap_or(Err(path))
}

/// From 0, in indented JSON.
fn lines_of(value: Node<'_>) -> std::ops::Range<usize> {
    value.line() - 1..value.line() - 1 + value.to_indented_json().lines().count()
}

fn actions(cause: &Cause, id: &str) -> Markup {
    html! {
        div.actions {
            span {
                (cause.part.label()) " · " (text(&cause.kind)) " · "
                a href={ "#" (id) } title="Link to this finding" { "#" (text(&cause.fingerprint)) }
            }
            @if let Some(rule) = &cause.rule {
                button type="button" data-rule=(text(rule)) title=(text(rule)) { "Copy noise rule" }
            }
            @if cause.accepted_because.is_none() {
                button.accept type="button" data-rule=(text(&cause.suggested_accept_rule())) { "Copy accept rule" }
            }
        }
    }
}
