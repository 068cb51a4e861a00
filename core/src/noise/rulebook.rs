//! The user's rules, applied: which hold for an item, what they select, and which were never used.

use std::borrow::Cow;
use std::cell::Cell;

use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::ledger::Excuse;
use crate::document::{Node, Selector};
use crate::report::{Evidence, Note, unused_note};
use crate::rules::Rule;

/// What is being compared.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'s> {
    Route(&'s str),
    Probe(&'s str),
    Document,
}

pub(crate) struct Entry {
    pub rule: Rule,
    text: Option<Regex>,
    matched: Cell<bool>,
}

impl Entry {
    /// The evidence for something that this rule sets aside.
    pub(crate) fn excuse(&self) -> Excuse {
        self.matched.set(true);
        Excuse { evidence: Evidence::Rule, why: self.rule.reason.clone().into() }
    }

    fn selector(&self) -> Option<&Selector> {
        [&self.rule.ignore, &self.rule.unordered, &self.rule.array, &self.rule.number]
            .into_iter()
            .flatten()
            .next()
    }

    fn holds_for(&self, subject: Subject<'_>) -> bool {
        match (subject, &self.rule.routes, &self.rule.probes) {
            (_, None, None) => true,
            (Subject::Route(name), Some(pattern), _) | (Subject::Probe(name), _, Some(pattern)) => {
                matches_wildcards(&pattern.to_lowercase(), &name.to_lowercase())
            }
            _ => false,
        }
    }
}

fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

pub(crate) struct Rulebook(Vec<Entry>);

impl Rulebook {
    pub(crate) fn new(rules: &[Rule]) -> Self {
        let entry = |rule: &Rule| Entry {
            text: rule.ignore_text.as_ref().and_then(|pattern| Regex::new(&format!("(?mR){pattern}")).ok()),
            rule: rule.clone(),
            matched: Cell::new(false),
        };
        Self(rules.iter().filter(|rule| rule.accept.is_none()).map(entry).collect())
    }

    pub(crate) fn scope(&self, subject: Subject<'_>) -> Scope<'_> {
        Scope(self.0.iter().filter(|entry| entry.holds_for(subject)).collect())
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = Note> {
        self.0.iter().filter(|entry| !entry.matched.get()).map(|entry| unused_note(&entry.rule))
    }
}

/// The rules that hold for one item.
#[derive(Default)]
pub(crate) struct Scope<'b>(Vec<&'b Entry>);

impl<'b> Scope<'b> {
    /// Whether some rule has yet to match anything, so that equal parts are worth a look too.
    pub(crate) fn has_unmatched(&self) -> bool {
        self.0.iter().any(|entry| !entry.matched.get())
    }

    pub(crate) fn ignoring_header(&self, name: &str) -> Option<Excuse> {
        let names_it = |entry: &&&Entry| {
            entry.rule.ignore_header.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        self.0.iter().find(names_it).map(|entry| entry.excuse())
    }

    /// `text` without what the rules ignore, and the evidence if they ignore anything.
    pub(crate) fn without_ignored<'t>(&self, text: &'t str) -> (Cow<'t, str>, Option<Excuse>) {
        let mut kept = (Cow::Borrowed(text), None);
        for (entry, pattern) in self.0.iter().filter_map(|entry| Some((entry, entry.text.as_ref()?))) {
            // A line that is ignored whole goes with its line end, so that it may come and go.
            if let Cow::Owned(marked) = pattern.replace_all(&kept.0, "\0") {
                let lines = marked
                    .split_inclusive('\n')
                    .filter(|line| !line.contains('\0') || !line.replace('\0', "").trim().is_empty());
                kept = (lines.collect::<String>().replace('\0', "").into(), Some(entry.excuse()));
            }
        }
        kept
    }

    /// Finds the values that rules select in each of `roots`.
    pub(crate) fn mark<'d>(&self, roots: impl Iterator<Item = Node<'d>>) -> Marks<'b> {
        let mut marks = Marks::default();
        for root in roots {
            for (entry, selector) in self.0.iter().filter_map(|entry| Some((*entry, entry.selector()?))) {
                for node in selector.select(root) {
                    entry.matched.set(true);
                    marks.0.entry(node.address()).or_default().push(entry);
                }
            }
        }
        marks
    }
}

/// The rules that select each value.
#[derive(Default)]
pub(crate) struct Marks<'b>(FxHashMap<usize, Vec<&'b Entry>>);

impl<'b> Marks<'b> {
    /// The first rule with this `action` that selects one of `nodes`.
    pub(crate) fn find(&self, nodes: &[Node<'_>], action: fn(&Rule) -> bool) -> Option<&'b Entry> {
        if self.0.is_empty() {
            return None;
        }
        nodes
            .iter()
            .filter_map(|node| self.0.get(&node.address()))
            .flatten()
            .copied()
            .find(|entry| action(&entry.rule))
    }

    pub(crate) fn ignoring(&self, nodes: &[Node<'_>]) -> Option<Excuse> {
        self.find(nodes, |rule| rule.ignore.is_some()).map(Entry::excuse)
    }
}
