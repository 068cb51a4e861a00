//! One part of an item, in all its samples. Base's samples are evidence; head's are each held
//! against base, since head never excuses itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Change, Finding, Outcome};
use super::walk::{Context, Walk};
use crate::document::Dialect;
use crate::document::{Document, mix};
use crate::limits::BODY_VALUES;
use crate::noise::{Excuse, Judge, Seen, Slip};
use crate::report::{Evidence, Part};

const SOMETIMES_EQUAL: Excuse =
    Excuse::new(Evidence::Varied, "a number that equals before's in some samples of after");

/// The record first, then further samples. Neither side is empty.
pub(crate) struct Samples<'s, T> {
    pub base: Vec<Seen<'s, T>>,
    pub head: Vec<Seen<'s, T>>,
}

impl<'s, T> Samples<'s, T> {
    /// One part of each sample. `None` if a record lacks it; other samples that do are left out.
    pub(crate) fn part<'a, U>(&'a self, pick: impl Fn(&'a T) -> Option<U>) -> Option<Samples<'s, U>> {
        let side = |samples: &'a [Seen<'s, T>]| {
            let mut picked = samples.iter().map(|sample| Some(sample.with(pick(&sample.value)?)));
            Some(std::iter::once(picked.next()??).chain(picked.flatten()).collect())
        };
        Some(Samples { base: side(&self.base)?, head: side(&self.head)? })
    }

    /// Something that each sample has.
    pub(crate) fn map<'a, U>(&'a self, pick: impl Fn(&'a T) -> U) -> Samples<'s, U> {
        let side = |samples: &'a [Seen<'s, T>]| {
            samples.iter().map(|sample| sample.with(pick(&sample.value))).collect()
        };
        Samples { base: side(&self.base), head: side(&self.head) }
    }

    pub(crate) fn records(&self) -> [&T; 2] {
        [&self.base[0].value, &self.head[0].value]
    }

    pub(crate) fn all_as_recorded(&self) -> bool
    where
        T: PartialEq,
    {
        self.head.iter().all(|sample| sample.value == self.base[0].value)
    }

    /// The index of head's first sample that base never gave. In strict mode, only base's record counts as given.
    pub(crate) fn first_new(
        &self,
        strict: bool,
        alike: impl Fn(&Seen<'s, T>, &Seen<'s, T>) -> bool,
    ) -> Option<usize> {
        let given = if strict { &self.base[..1] } else { &self.base[..] };
        self.head.iter().position(|new| !given.iter().any(|old| alike(old, new)))
    }

    /// Compares values that are either alike or not. If head gave only what base gave, a difference is noise.
    pub(crate) fn compare_whole(
        &self,
        strict: bool,
        excuse: Excuse,
        alike: impl Fn(&T, &T) -> bool,
        describe: impl Fn([&Seen<'s, T>; 2]) -> Finding,
    ) -> Outcome {
        let difference = |strict| {
            let at = self.first_new(strict, |old, new| alike(&old.value, &new.value))?;
            Some(describe([&self.base[0], &self.head[at]]))
        };
        difference(strict).map(Outcome::from).unwrap_or_else(|| Outcome {
            noise: Vec::from_iter(difference(true).map(|finding| finding.set_aside(excuse))),
            ..Outcome::default()
        })
    }
}

/// The distinct texts of one side, read as trees.
struct Trees<'t> {
    documents: Vec<Option<Document<'t>>>,
    /// For each sample, its document.
    indexes: Vec<usize>,
}

impl<'t> Trees<'t> {
    fn read(samples: &[Seen<'_, &'t str>], dialect: Dialect) -> Option<Self> {
        let mut trees = Self { documents: vec![Some(dialect.read(samples[0].value)?)], indexes: vec![0] };
        for (at, sample) in samples.iter().enumerate().skip(1) {
            let earlier = samples[..at].iter().position(|earlier| earlier.value == sample.value);
            trees.indexes.push(earlier.map_or(trees.documents.len(), |earlier| trees.indexes[earlier]));
            if earlier.is_none() {
                trees.documents.push(dialect.read(sample.value));
            }
        }
        Some(trees)
    }

    fn get(&self, sample: usize) -> Option<&Document<'t>> {
        self.documents[self.indexes[sample]].as_ref()
    }
}

/// `None` if either record is not in this dialect.
pub(super) fn compare_as(
    context: Context<'_>,
    part: Part,
    dialect: Dialect,
    texts: &Samples<'_, &str>,
) -> Option<Outcome> {
    if texts.all_as_recorded() && !context.rules.has_unmatched() {
        return Some(Outcome::default());
    }
    if texts.base.iter().chain(&texts.head).any(|text| dialect.is_too_large(text.value)) {
        let reason = format!("it differs, but has more than the limit of {BODY_VALUES} values or lines");
        return Some(Outcome {
            unchecked: (!texts.all_as_recorded()).then_some(reason),
            ..Outcome::default()
        });
    }
    // A rule that matches where nothing differs is not stale.
    context.rules.without_ignored(texts.head[0].value);
    let (base, head) = (Trees::read(&texts.base, dialect)?, Trees::read(&texts.head, dialect)?);
    let roots = base.documents.iter().chain(&head.documents).flatten().map(Document::root);
    let marks = context.rules.mark(roots.filter(|_| dialect.is_json()));
    let root = |at: usize| Some(texts.base[at].with(base.get(at)?.root()));
    let (record, others): (_, Vec<_>) = (root(0)?, (1..texts.base.len()).filter_map(root).collect());

    let against = |at: usize| {
        let Some(document) = head.get(at) else {
            let edit = [String::new(), "some replies cannot be read like the first".to_owned()];
            return Finding::new(part, Change::Unstable, "(root)", edit).into();
        };
        // Strict mode reports all that differs between the records; it cannot ask that of later samples.
        let strict = context.strict && at == 0;
        let context = Context {
            judge: Judge { lenient: context.judge.lenient && !strict, ..context.judge },
            ..context
        };
        let sides = [record, texts.head[at].with(document.root())];
        Walk::run(context, &marks, (part, dialect), sides, if strict { &[] } else { &others })
    };
    // With one sample of base, nothing is known to have been stable.
    let later = (1..texts.head.len())
        .filter(|&at| !others.is_empty() && !head.indexes[..at].contains(&head.indexes[at]));
    Some(merge(against(0), later.map(against).collect(), context.strict))
}

/// Joins the outcomes for head's distinct samples: what is not alike in all of them is unstable.
fn merge(mut outcome: Outcome, later: Vec<Outcome>, strict: bool) -> Outcome {
    if later.is_empty() {
        return outcome;
    }
    let (samples, recorded) = (later.len() + 1, outcome.findings.len());
    // For each spot: the samples that show it, and the edits that they show.
    let mut seen: FxHashMap<u64, (FxHashSet<usize>, FxHashSet<u64>)> = FxHashMap::default();
    let first = std::mem::take(&mut outcome.findings);
    let mut distinct = Vec::new();
    for (sample, findings) in
        std::iter::once(first).chain(later.into_iter().map(|it| it.findings)).enumerate()
    {
        for finding in findings {
            let (shown_by, edits) = seen.entry(finding.spot).or_default();
            shown_by.insert(sample);
            edits.insert(mix((&finding.edit[1], &finding.detail)));
            if shown_by.len() == 1 {
                distinct.push(finding);
            }
        }
    }
    for (at, mut finding) in distinct.into_iter().enumerate() {
        let (shown_by, edits) = &seen[&finding.spot];
        let (always, one_way) = (shown_by.len() == samples, edits.len() == 1);
        let is_value = matches!(finding.change, Change::Value | Change::Order);
        if finding.base_varied || (strict && at < recorded) || (always && (one_way || !is_value)) {
            if !one_way {
                finding.detail.clear();
            }
        } else if !always && finding.only_slips && finding.slips.iter().all(Slip::is_numeric) {
            outcome.noise.push(finding.set_aside(SOMETIMES_EQUAL));
            continue;
        } else {
            let what = match finding.change {
                Change::Order => "its order varies",
                Change::Value | Change::Type | Change::Format => "its value varies",
                _ => "it comes and goes",
            };
            (finding.change, finding.edit, finding.detail) =
                (Change::Unstable, [String::new(), what.to_owned()], String::new());
        }
        outcome.findings.push(finding);
    }
    outcome
}
