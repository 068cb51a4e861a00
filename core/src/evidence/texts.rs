//! A text, weighed in the most telling way that all its samples allow.

use super::classifier::Classifier;
use super::{Change, Outcome, Part, SetAside};
use crate::document::Dialect;
use crate::observation::sample::Samples;
use crate::sides::Sides;

pub(super) const LINE_ENDS: &str = "line ends";

impl Classifier<'_> {
    /// Tries `dialects` in turn, and last goes line by line.
    pub(super) fn text(&mut self, part: Part, dialects: &[Dialect], texts: &Samples<'_, &str>) -> Outcome {
        let has_structure = texts.values().all(|text| text.trim_start().starts_with(['{', '[']));
        let mut as_json = dialects.iter().filter(|dialect| dialect.is_json() && has_structure);
        if let Some(outcome) = as_json.find_map(|dialect| self.trees(part, *dialect, texts)) {
            return outcome;
        }

        // Otherwise each line would be a change of its own.
        if let Some(ends) = texts.each(|text| line_ends(text)).filter(|ends| !ends.agree()) {
            let mut outcome = self.word(&ends, part, Change::Format, LINE_ENDS);
            let alike = texts.map(|text| text.replace("\r\n", "\n"));
            if alike.values().all(|text| !text.contains("\r\n")) {
                outcome.extend(self.text(part, dialects, &alike.map(String::as_str)));
                return outcome;
            }
        }

        let cleaned = texts.map(|text| self.rules.without_ignored(text));
        let kept = cleaned.map(|text| &**text);
        let mut as_tree = dialects.iter().filter(|dialect| !dialect.is_json());
        let mut outcome = match as_tree.find_map(|it| Some((*it, self.trees(part, *it, &kept)?))) {
            Some((_, tree)) if !tree.findings.is_empty() => tree,
            Some((dialect, tree)) => self.beyond_the_tree(part, dialect, &kept, tree),
            None => self.lines(part, &kept),
        };

        let Sides { base, head } = texts.records().map(|text| text.value);
        let reason = self.note_ignored_text(base).or(self.note_ignored_text(head));
        if let Some(reason) = reason.filter(|_| base != head) {
            let (before, after) = base.lines().zip(head.lines()).find(|(a, b)| a != b).unwrap_or_default();
            outcome.noise.push(SetAside::new(reason, part, "text".to_owned(), Sides::new(before, after)));
        }
        outcome
    }

    fn lines(&mut self, part: Part, texts: &Samples<'_, &str>) -> Outcome {
        self.trees(part, Dialect::Lines, texts).unwrap_or_default()
    }

    /// A tree leaves out quotes, letter case and white space, which a caller still receives.
    fn beyond_the_tree(
        &mut self,
        part: Part,
        dialect: Dialect,
        texts: &Samples<'_, &str>,
        mut tree: Outcome,
    ) -> Outcome {
        if tree.noise.is_empty() && tree.unsettled.is_empty() {
            return self.lines(part, texts);
        }
        let layouts =
            texts.map(|text| b" \t\r\n\"'".map(|mark| memchr::memchr_iter(mark, text.as_bytes()).count()));
        let closer = if !layouts.agree() && !layouts.vary_on_a_side() {
            self.lines(part, texts)
        } else if dialect == Dialect::Html && !layouts.agree() {
            self.trees(part, Dialect::SpacedHtml, texts).unwrap_or_default()
        } else {
            return tree;
        };
        // Its noise is the tree's noise again.
        let Outcome { findings, wants, trees, lacks_a_tree, .. } = closer;
        tree.extend(Outcome { findings, wants, trees, lacks_a_tree, ..Outcome::default() });
        tree
    }
}

/// Nothing for a text of one line, or one that has both kinds.
fn line_ends(text: &str) -> Option<&'static str> {
    let mut ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| text[..at].ends_with('\r'));
    let first = ends.next()?;
    ends.all(|other| other == first).then_some(if first { "CRLF" } else { "LF" })
}
