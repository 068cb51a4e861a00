//! All that weighing found: in one item, and in a whole comparison.

use super::guess::varied::Varied;
use super::spots::{ComparedTree, Spot};
use super::{Change, Finding, SetAside, Want};
use crate::rules::Rule;

/// Of one item, or of a part of it.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// The changes.
    pub findings: Vec<Finding>,
    /// The places that the samples do not decide.
    pub unsettled: Vec<Finding>,
    pub noise: Vec<SetAside>,
    /// The samples that would settle more, each with the place that wants them.
    pub wants: Vec<(String, Want)>,
    /// The texts that were set aside for want of samples, although head's are worded in another way.
    pub reworded: Vec<String>,
    /// Why some of it could not be compared.
    pub unchecked: Option<String>,
    /// It worked in the very first start and failed in every other: `201, then 409`.
    pub leak: Option<String>,
    /// Where guesses are allowed: what varied on base.
    pub varied: Vec<Varied>,
    /// The texts as they were compared, to show side by side.
    pub trees: Vec<ComparedTree>,
    /// Some text was compared, and its tree was not kept.
    pub lacks_a_tree: bool,
    /// While a tree is weighed: the spots of its differences so far.
    pub spots: Vec<Spot>,
}

impl From<Finding> for Outcome {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

impl Outcome {
    pub(crate) fn unchecked(reason: impl Into<String>) -> Self {
        Self { unchecked: Some(reason.into()), ..Self::default() }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        // A rewritten body has so many findings that a copy would double the peak of memory.
        if self.findings.is_empty() {
            self.findings = other.findings;
        } else {
            self.findings.extend(other.findings);
        }
        self.unsettled.extend(other.unsettled);
        self.noise.extend(other.noise);
        self.wants.extend(other.wants);
        self.reworded.extend(other.reworded);
        self.varied.extend(other.varied);
        self.trees.extend(other.trees);
        self.lacks_a_tree |= other.lacks_a_tree;
        self.spots.extend(other.spots);
        self.unchecked = self.unchecked.take().or(other.unchecked);
        self.leak = self.leak.take().or(other.leak);
    }

    /// Adds what another reading of the same samples found, without the findings that this one has.
    pub(super) fn extend_once(&mut self, mut other: Self) {
        let key = |it: &Finding| (it.part, it.change, it.subject.clone(), it.edit.clone());
        let known: rustc_hash::FxHashSet<_> = self.findings.iter().map(key).collect();
        other.findings.retain(|finding| !known.contains(&key(finding)));
        self.extend(other);
    }

    /// Says what its trees are, where they are not the main text of their part.
    pub(super) fn titled(mut self, title: impl Fn() -> String) -> Self {
        for tree in &mut self.trees {
            tree.title.get_or_insert_with(&title);
        }
        self
    }

    /// The findings that no rule accepts or ignores.
    pub(crate) fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_open())
    }

    /// Puts what a new status explains under the finding for that status, which is the first.
    pub(super) fn fold_under_status(&mut self, follows: impl Fn(&Finding) -> bool) {
        if self.findings.first().is_some_and(|first| first.change == Change::Status) {
            self.findings[0].folded = self.findings.extract_if(1.., |finding| follows(finding)).collect();
            self.unsettled.retain(|finding| !follows(finding));
        }
    }
}

/// A route, a probe or a document, with all that was found in it.
pub(crate) struct Judged {
    pub name: String,
    pub outcome: Outcome,
}

pub(crate) struct Judgement {
    pub items: Vec<Judged>,
    /// The noise rules that matched nothing.
    pub unused_rules: Vec<Rule>,
}
