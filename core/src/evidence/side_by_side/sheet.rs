//! The rows of one item, as they are put together from its outcome.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{self, Anchor, Marks};
use super::{Line, MarkKind, Row, SideBySide, strongest_mark};
use crate::align::longest_rising;
use crate::evidence::spots::ComparedTree;
use crate::evidence::{Finding, Outcome, Part, Standing};
use crate::limits::SIDE_BYTES;
use crate::sides::Sides;
use crate::words::{counted, shortened};

/// The rows that an excerpt keeps on each side of a change.
const EXCERPT_CONTEXT: usize = 5;
const LONGEST_VALUE: usize = 1000;

pub(super) struct Sheet<'o> {
    outcome: &'o Outcome,
    /// Those that count, with what was folded under them.
    findings: Vec<(&'o Finding, MarkKind)>,
    /// The indexes of the findings that a row without spots stands for.
    shown_whole: FxHashSet<usize>,
    drawn_trees: FxHashSet<usize>,
    rows: Vec<Row>,
}

impl<'o> Sheet<'o> {
    /// `None` if a text was compared and its tree was not kept.
    pub fn new(outcome: &'o Outcome) -> Option<Self> {
        let changes = outcome.findings.iter().filter(|finding| finding.standing != Standing::Ignored);
        let mut findings = Vec::from_iter(changes.map(|finding| (finding, MarkKind::Change)));
        findings.extend(outcome.unsettled.iter().map(|finding| (finding, MarkKind::Unsettled)));
        let mut at = 0;
        while let Some(&(finding, kind)) = findings.get(at) {
            findings.extend(finding.folded.iter().map(|folded| (folded, kind)));
            at += 1;
        }

        let (shown_whole, drawn_trees) = Default::default();
        (!outcome.lacks_a_tree).then_some(Self {
            outcome,
            findings,
            shown_whole,
            drawn_trees,
            rows: Vec::new(),
        })
    }

    pub fn shared(&mut self, text: &str) {
        self.block(Sides::twice(Some(text)), None);
    }

    /// Texts that were compared whole, if at all. `is_about` picks the findings and the noise by their subject.
    pub fn whole(&mut self, texts: Sides<Option<&str>>, part: Part, is_about: impl Fn(&str) -> bool) {
        let mut kind = None;
        if !texts.agree() {
            for (at, (finding, own)) in self.findings.iter().enumerate() {
                if finding.part == part && finding.spots.is_empty() && is_about(&finding.subject) {
                    self.shown_whole.insert(at);
                    kind = kind.max(Some(*own));
                }
            }
            let is_noise =
                self.outcome.noise.iter().any(|noise| noise.part == part && is_about(&noise.subject));
            kind = kind.or(is_noise.then_some(MarkKind::Noise));
        }
        self.block(texts, kind);
    }

    /// The lines that differ get the mark.
    fn block(&mut self, texts: Sides<Option<&str>>, kind: Option<MarkKind>) {
        let mut lines = texts.map(|text| text.into_iter().flat_map(|text| text.split('\n')));
        loop {
            let row = lines.as_mut().map(Iterator::next);
            if row.all(Option::is_none) {
                return;
            }
            let kind = kind.filter(|_| !row.agree());
            self.rows.push(row.map(|line| Some(Line::new(line?, kind))));
        }
    }

    fn has_findings(&self, tree: &ComparedTree) -> bool {
        self.findings
            .iter()
            .any(|(finding, _)| finding.spots.first().is_some_and(|spot| spot.tree == tree.id))
    }

    /// A text may have been compared in several ways. The one that found something tells most.
    pub fn find_tree(&self, part: Part, title: Option<&str>) -> Option<&'o ComparedTree> {
        let mut trees =
            self.outcome.trees.iter().filter(|tree| tree.part == part && tree.title.as_deref() == title);
        trees.clone().find(|tree| self.has_findings(tree)).or_else(|| trees.next())
    }

    pub fn tree(&mut self, tree: &ComparedTree) {
        self.drawn_trees.insert(tree.id);
        let found =
            self.findings.iter().flat_map(|(finding, kind)| finding.spots.iter().map(move |it| (it, *kind)));
        let mut marks = Sides::<Marks<'_>>::default();
        for (spot, kind) in tree.spots.iter().map(|spot| (spot, MarkKind::Noise)).chain(found) {
            if spot.tree == tree.id {
                marks[spot.side].entry(spot.node).or_default().push((&spot.extent, kind));
            }
        }
        let lines = Sides::BOTH.map(|side| lines::of(tree, side, &marks[side]));

        let partners = tree.partners.all(tree.documents.as_ref().map(|document| document.root()));
        let in_head = FxHashMap::from_iter(lines.head.iter().map(|(anchor, _)| *anchor).zip(0..));
        let partner =
            |anchor: &Anchor| in_head.get(&Anchor { node: *partners.get(&anchor.node)?, ..*anchor });
        let pairs = lines.base.iter().zip(0..).filter_map(|((anchor, _), at)| Some((at, *partner(anchor)?)));
        // Each side keeps its own order, so a line that changed places stands alone on both.
        let pairs = longest_rising(&Vec::from_iter(pairs));

        let mut lines = lines.map(|lines| lines.into_iter().map(|(_, line)| line).enumerate().peekable());
        for (base, head) in pairs.into_iter().chain([(usize::MAX, usize::MAX)]) {
            for (side, end) in Sides::BOTH.zip(Sides::new(base, head)) {
                while let Some((_, line)) = lines[side].next_if(|(at, _)| *at < end) {
                    self.rows.push(Sides::placed(side, Some(line), None));
                }
            }
            let row = lines.as_mut().map(|lines| lines.next().map(|(_, line)| line));
            self.rows.extend(row.any(Option::is_some).then_some(row));
        }
    }

    fn heading(&mut self, title: &str) {
        if self.rows.last().is_some_and(|row| row.iter().flatten().any(|line| !line.text.is_empty())) {
            self.shared("");
        }
        self.shared(&format!("{title}:"));
    }

    /// Adds the calls and rows, and all that was found outside the rows so far. `None` if no change fits.
    pub fn finish(mut self) -> Option<SideBySide> {
        let mut titles = FxHashSet::default();
        for tree in &self.outcome.trees {
            let is_new_effect =
                matches!(tree.part, Part::Call | Part::Database) && titles.insert(&tree.title);
            if !self.drawn_trees.contains(&tree.id) && (is_new_effect || self.has_findings(tree)) {
                self.heading(tree.title.as_deref().unwrap_or("In other samples"));
                self.tree(tree);
            }
        }

        for (at, (finding, kind)) in std::mem::take(&mut self.findings).into_iter().enumerate() {
            if finding.spots.is_empty()
                && !self.shown_whole.contains(&at)
                && finding.values().any(Option::is_some)
            {
                let values = finding
                    .values()
                    .map(|value| Some(shortened(&value?.to_text(), LONGEST_VALUE).into_owned()));
                self.heading(&finding.subject);
                self.block(values.as_ref().map(Option::as_deref), Some(kind));
            }
        }

        let is_small = self.rows.iter().map(length).sum::<usize>() <= SIDE_BYTES;
        Some(SideBySide::of_rows(if is_small { self.rows } else { excerpt(self.rows)? }))
    }
}

fn length(row: &Row) -> usize {
    row.iter().flatten().map(|line| line.text.len() + 1).max().unwrap_or(0)
}

/// The first row and those around the changes, as far as they fit.
fn excerpt(rows: Vec<Row>) -> Option<Vec<Row>> {
    let is_change = Vec::from_iter(rows.iter().map(|row| strongest_mark(row) > Some(MarkKind::Noise)));
    let gap = |count: usize| {
        let text =
            format!("… {} left out, as the whole is over {} kB …", counted(count, "line"), SIDE_BYTES / 1024);
        (count > 0).then(|| Sides::twice(Some(Line::new(&text, None))))
    };

    let (mut kept, mut left_out, mut room, mut has_a_change) = (Vec::new(), 0, SIDE_BYTES, false);
    for (at, row) in rows.into_iter().enumerate() {
        let around =
            &is_change[at.saturating_sub(EXCERPT_CONTEXT)..is_change.len().min(at + EXCERPT_CONTEXT + 1)];
        if (at > 0 && !around.contains(&true)) || length(&row) > room {
            left_out += 1;
            continue;
        }
        room -= length(&row);
        has_a_change |= is_change[at];
        kept.extend(gap(std::mem::take(&mut left_out)));
        kept.push(row);
    }
    kept.extend(gap(left_out));
    has_a_change.then_some(kept)
}
