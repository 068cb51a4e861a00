//! The user's rules: which hold for an item, and what they select.

use std::borrow::Cow;

use regex_lite::Regex;
use rustc_hash::FxHashMap;

use super::{Evidence, NoiseReason};
use crate::document::{Node, Selector};
use crate::rules::{Rule, Subject};

pub(crate) struct ScopedRule {
    /// Its place in the rulebook.
    pub number: usize,
    pub rule: Rule,
    text: Option<Regex>,
}

impl ScopedRule {
    pub(crate) fn reason(&self) -> NoiseReason {
        NoiseReason { evidence: Evidence::Rule, why: self.rule.reason.clone().into(), is_assumed: false }
    }

    fn selector(&self) -> Option<&Selector> {
        [&self.rule.ignore, &self.rule.unordered, &self.rule.array, &self.rule.number]
            .into_iter()
            .flatten()
            .next()
    }
}

/// The rules that set noise aside. The others belong to the report.
pub(crate) struct Rulebook(Vec<ScopedRule>);

impl Rulebook {
    pub(crate) fn new(rules: &[Rule]) -> Self {
        let entry = |(number, rule): (usize, &Rule)| ScopedRule {
            number,
            text: rule.ignore_text.as_ref().and_then(|pattern| Regex::new(&format!("(?mR){pattern}")).ok()),
            rule: rule.clone(),
        };
        Self(rules.iter().filter(|rule| rule.is_for_noise()).enumerate().map(entry).collect())
    }

    pub(crate) fn scope(&self, subject: Subject<'_>) -> Scope<'_> {
        Scope(self.0.iter().filter(|entry| entry.rule.holds_for(subject)).collect())
    }

    pub(crate) fn entries(&self) -> &[ScopedRule] {
        &self.0
    }
}

/// The rules that hold for one item.
pub(crate) struct Scope<'b>(Vec<&'b ScopedRule>);

impl<'b> Scope<'b> {
    pub(crate) fn entries(&self) -> &[&'b ScopedRule] {
        &self.0
    }

    /// Adds those that hold for another name of the item.
    pub(crate) fn widen(&mut self, rulebook: &'b Rulebook, subject: Subject<'_>) {
        self.0.extend(rulebook.scope(subject).0);
        self.0.sort_by_cached_key(|entry| entry.number);
        self.0.dedup_by_key(|entry| entry.number);
    }

    pub(crate) fn ignoring_header(&self, name: &str) -> Option<&'b ScopedRule> {
        let names_it = |entry: &&ScopedRule| {
            entry.rule.ignore_header.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        self.0.iter().copied().find(names_it)
    }

    pub(crate) fn ignoring_part_of(&self, text: &str) -> impl Iterator<Item = &'b ScopedRule> {
        self.0.iter().copied().filter(|entry| entry.text.as_ref().is_some_and(|it| it.is_match(text)))
    }

    /// `text` without what the rules ignore.
    pub(crate) fn without_ignored<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut kept = Cow::Borrowed(text);
        for pattern in self.0.iter().filter_map(|entry| entry.text.as_ref()) {
            // A line that is ignored whole goes with its line end, so that it may come and go.
            if let Cow::Owned(marked) = pattern.replace_all(&kept, "\0") {
                let lines = marked
                    .split_inclusive('\n')
                    .filter(|line| !line.contains('\0') || !line.replace('\0', "").trim().is_empty());
                kept = lines.collect::<String>().replace('\0', "").into();
            }
        }
        kept
    }

    /// Finds the values that rules select in each of `roots`.
    pub(crate) fn mark<'d>(&self, roots: impl Iterator<Item = Node<'d>>) -> Marks<'b> {
        let mut marks = Marks::default();
        for root in roots {
            for (entry, selector) in self.0.iter().filter_map(|entry| Some((*entry, entry.selector()?))) {
                selector
                    .select(root)
                    .iter()
                    .for_each(|node| marks.0.entry(node.address()).or_default().push(entry));
            }
        }
        marks
    }
}

/// The rules that select each value.
#[derive(Default)]
pub(crate) struct Marks<'b>(FxHashMap<usize, Vec<&'b ScopedRule>>);

impl<'b> Marks<'b> {
    pub(crate) fn entries(&self) -> impl Iterator<Item = &'b ScopedRule> {
        self.0.values().flatten().copied()
    }

    /// The first rule with this `action` that selects one of `nodes`.
    pub(crate) fn find<'d>(
        &self,
        nodes: impl IntoIterator<Item = Node<'d>>,
        action: fn(&Rule) -> bool,
    ) -> Option<&'b ScopedRule> {
        if self.0.is_empty() {
            return None;
        }
        let mut entries = nodes.into_iter().filter_map(|node| self.0.get(&node.address())).flatten().copied();
        entries.find(|entry| action(&entry.rule))
    }

    pub(crate) fn ignoring<'d>(&self, nodes: impl IntoIterator<Item = Node<'d>>) -> Option<&'b ScopedRule> {
        self.find(nodes, |rule| rule.ignore.is_some())
    }
}
