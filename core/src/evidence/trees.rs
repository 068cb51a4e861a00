//! Texts read as trees, compared, and each difference brought to the classifier.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::classifier::{Classifier, Mode};
use super::facts::links::Links;
use super::facts::shape::is_random;
use super::profile::Stability;
use super::rulebook::{Marks, Scope};
use super::spots::{ComparedTree, Records, Spot};
use super::{Outcome, Part};
use crate::compare::{Lens, Pairing, Scalar, Span, Trail, What, differences};
use crate::document::{Dialect, Document, Json, Node, mix, source_of, tokenize};
use crate::limits::{BODY_VALUES, DIFFERENCES, KEPT_TREES_BYTES};
use crate::observation::sample::{Samples, Seen};

/// After so many differences, room is made for the findings of all. A long list that grows is held twice.
const FORETASTE: usize = 1_000;

/// Where a difference lies.
pub(super) struct Site<'a> {
    pub part: Part,
    pub trail: &'a Trail<'a>,
    pub marks: &'a Marks<'a>,
    pub stability: Stability,
    /// Given if the tree is kept.
    pub records: Option<Records<'a>>,
}

impl Site<'_> {
    pub(super) fn spots_of_scalar(&self, scalar: &Scalar<'_>, span: Option<&Span>) -> Vec<Spot> {
        self.records.map(|records| records.of_scalar(scalar, span)).unwrap_or_default()
    }

    pub(super) fn shown(&self, node: Node<'_>) -> Json {
        if self.trail.dialect.is_markup() { Json::of(&source_of(node)) } else { node.to_json() }
    }
}

impl Classifier<'_> {
    /// `None` if some sample is not in this dialect.
    pub(super) fn trees(
        &mut self,
        part: Part,
        dialect: Dialect,
        texts: &Samples<'_, &str>,
    ) -> Option<Outcome> {
        let agree = texts.agree();
        // Calls and rows are shown from their trees alone.
        let is_shown = dialect == Dialect::Records && self.memory.room_for_trees > 0;
        if agree && !is_shown && !self.has_unmatched_rules() {
            return Some(Outcome::default());
        }
        if texts.values().any(|text| dialect.is_too_large(text)) {
            let reason = format!("it differs, but has more than the limit of {BODY_VALUES} values or lines");
            return Some(Outcome { unchecked: (!agree).then_some(reason), ..Outcome::default() });
        }
        // A rule that matches where nothing differs is not stale.
        self.note_ignored_text(texts.records().head.value);

        let mut documents: FxHashMap<&str, Document<'_>> = FxHashMap::default();
        for text in texts.values() {
            if !documents.contains_key(text) {
                documents.insert(text, dialect.read(text)?);
            }
        }
        Some(self.roots(part, dialect, &texts.map(|text| documents[text].root())))
    }

    pub(super) fn roots<'d>(
        &mut self,
        part: Part,
        dialect: Dialect,
        roots: &Samples<'d, Node<'d>>,
    ) -> Outcome {
        let mut distinct = Vec::from_iter(roots.values().copied().filter(|_| dialect.is_json()));
        distinct.sort_unstable_by_key(|root| root.address());
        distinct.dedup_by_key(|root| root.address());
        let marks = self.rules.mark(distinct.into_iter());
        self.note_matches(marks.entries());

        let records = self.make_room(roots);
        let lens = Knowledge {
            wants_partners: records.is_some(),
            marks: &marks,
            rules: &self.rules,
            links: (self.mode != Mode::Bare).then_some(&self.memory.links),
            guesses_at_keys: self.mode == Mode::Guessing && self.is_write,
        };
        let differences = differences(roots, dialect, &lens);

        let mut outcome = Outcome { lacks_a_tree: records.is_none(), ..Outcome::default() };
        let mut cut_texts = FxHashMap::default();
        // By value, so that each makes room for its findings.
        let all = differences.found.len();
        for (done, difference) in differences.found.into_iter().enumerate() {
            if done == FORETASTE {
                outcome.findings.reserve(outcome.findings.len() * (all + all / 4) / done);
            }
            let stability = if difference.is_pooled { Stability::Passing } else { Stability::Firm };
            let site = Site { part, trail: &difference.trail, marks: &marks, stability, records };
            let (findings, unsettled) = (outcome.findings.len(), outcome.unsettled.len());
            match &difference.what {
                What::Opaque(nodes) => self.opaque(&site, nodes, &mut outcome),
                What::Kind(nodes) => self.kind(&site, nodes, &mut outcome),
                What::Presence(presence) => self.presence(&site, presence, &mut outcome),
                What::Turnover(items) => self.turnover(&site, items, &mut outcome),
                What::Order(order) => self.order(&site, order, &mut outcome),
                What::Scalar(scalar) => {
                    cut_texts.extend(records.iter().flat_map(|records| records.cut_texts(scalar)));
                    self.scalar(&site, scalar, &mut outcome);
                }
            }

            let spots = records.map(|records| records.of_structure(&difference.what)).unwrap_or_default();
            for finding in outcome.findings[findings..].iter_mut().chain(&mut outcome.unsettled[unsettled..])
            {
                finding.spots.extend_from_slice(&spots);
            }
            outcome.spots.extend(spots);
        }

        if let Some(Records { tree: id, .. }) = records {
            let documents = roots.records().map(|root| root.value.detached());
            let (partners, spots) = (differences.partners, std::mem::take(&mut outcome.spots));
            outcome.trees.push(ComparedTree {
                id,
                part,
                title: None,
                dialect,
                documents,
                partners,
                spots,
                cut_texts,
            });
        }
        // The rest is not checked, so accepting all that was found cannot pass the run.
        if differences.is_cut_short {
            outcome.unchecked = Some(format!(
                "there are more than the limit of {DIFFERENCES} differences, of which a deep one counts several times, and the rest were not looked at"
            ));
        }
        outcome
    }

    /// Takes the room to keep the records of a tree, if there is enough. No one tree gets a large share.
    fn make_room<'d>(&mut self, roots: &Samples<'d, Node<'d>>) -> Option<Records<'d>> {
        let bytes: usize = roots.records().iter().map(|root| root.value.document_bytes()).sum();
        if bytes > KEPT_TREES_BYTES / 4 {
            return None;
        }
        self.memory.room_for_trees = self.memory.room_for_trees.checked_sub(bytes)?;
        self.memory.trees_kept += 1;
        Some(Records { tree: self.memory.trees_kept, scenes: roots.records().map(|root| root.scene) })
    }
}

/// What the rules and the earlier items say about pairing.
struct Knowledge<'k> {
    marks: &'k Marks<'k>,
    rules: &'k Scope<'k>,
    links: Option<&'k Links>,
    guesses_at_keys: bool,
    wants_partners: bool,
}

impl Lens for Knowledge<'_> {
    fn is_opaque(&self, node: Node<'_>) -> bool {
        self.marks.ignoring([node]).is_some()
    }

    fn pairing(&self, lists: &Samples<'_, Node<'_>>) -> Pairing<'_> {
        let keyed = self.marks.find(lists.values().copied(), |rule| rule.array.is_some());
        Pairing {
            key: keyed.and_then(|entry| entry.rule.key.as_deref()),
            is_unordered: self.marks.find(lists.values().copied(), |rule| rule.unordered.is_some()).is_some(),
        }
    }

    fn visible<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.rules.without_ignored(text)
    }

    fn identity(&self, word: &str) -> u64 {
        self.links.map_or_else(|| mix(word), |links| links.identity(word))
    }

    fn key_identity(&self, key: Seen<'_, &str>) -> u64 {
        self.links.map_or_else(|| mix(key.value), |links| links.text_identity(key))
    }

    fn may_be_fresh(&self, key: &str) -> bool {
        self.guesses_at_keys && tokenize(key, &[]).iter().any(is_random)
    }

    fn wants_partners(&self) -> bool {
        self.wants_partners
    }
}
