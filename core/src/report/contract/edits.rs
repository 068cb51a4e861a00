//! Changes to the edits that they go back to, and the fingerprint of each edit.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::contract::diff::{Change, Finding, Paired, Retirement, Site};
use crate::document::Json;
use crate::input::sha256_hex;
use crate::kinds::contract::{Fact, REMOVED_BEFORE_SUNSET, REMOVED_DEPRECATED, Severity};
use crate::report::{Harm, Item};
use crate::rules::Rule;

/// The changes that go back to one edit. It speaks with the voice of the worst of them.
pub(super) struct Edit<'d> {
    pub worst: Change<'d>,
    pub subject: String,
    /// One site for each operation, by its index.
    pub sites: BTreeMap<usize, Site>,
    retirement: Retirement,
    /// If it is written out in several operations: the fingerprint of each copy, with an operation that has it.
    copies: Vec<(usize, String)>,
}

impl Edit<'_> {
    pub fn kind(&self) -> &'static str {
        match self.retirement {
            Retirement::BeforeSunset => REMOVED_BEFORE_SUNSET,
            Retirement::Unannounced => self.worst.verdict().0,
            Retirement::Deprecated => REMOVED_DEPRECATED,
        }
    }

    pub fn severity(&self) -> Severity {
        self.worst.verdict().1
    }

    pub fn harm(&self) -> Harm {
        match self.severity() {
            Severity::Breaking => Harm::Breaking,
            Severity::Review => Harm::Value,
            Severity::Safe => Harm::Addition,
        }
    }

    pub fn witness_at(&self, site: &Site) -> Option<Json> {
        self.worst.witness.clone().filter(|_| site.operation == self.worst.sites[0].operation)
    }

    /// Its sites in `operations`. The witness is for the first of all, which leads if it is among them.
    pub fn sites_in(&self, operations: &[usize]) -> Vec<&Site> {
        let first = self.worst.sites[0].operation;
        let others = operations.iter().filter(|it| **it != first).map(|it| &self.sites[it]);
        operations.contains(&first).then_some(&self.worst.sites[0]).into_iter().chain(others).collect()
    }

    /// It does not cover the retirement, so an accepted removal stays so when its date passes.
    pub fn fingerprint(&self, operations: &[usize], items: &[Item]) -> String {
        use Fact::*;
        let Finding { fact, detail, values, .. } = &self.worst.finding;
        let covered = if self.copies.is_empty() {
            // A shared parameter comes to each operation by an edit of its own, and accepting one must not accept the next.
            let is_per_operation = matches!(
                fact,
                RequiredParameterAdded
                    | OptionalParameterAdded
                    | ParameterRemoved
                    | RequiredBodyAdded
                    | BodyRemoved
                    | StatusAdded
            );
            let operations: BTreeSet<_> =
                operations.iter().filter(|_| is_per_operation).map(|index| &items[*index].name).collect();
            Json::of(&(
                self.worst.verdict().0,
                &self.subject,
                detail,
                (&values.base, &values.head),
                operations,
            ))
        } else {
            let operations = FxHashSet::from_iter(operations);
            let copies = self.copies.iter().filter(|(operation, _)| operations.contains(operation));
            Json::of(&BTreeSet::from_iter(copies.map(|(_, fingerprint)| fingerprint)))
        };
        sha256_hex(covered.as_str().as_bytes())[..12].to_owned()
    }

    fn whole_fingerprint(&self, items: &[Item]) -> String {
        self.fingerprint(&Vec::from_iter(self.sites.keys().copied()), items)
    }

    /// What it is about without the operation's name, if it is written inside an operation.
    fn local_subject(&self, operations: &[Paired<'_>]) -> Option<String> {
        use Fact::*;
        let Site { operation, status, part, field, .. } = &self.worst.sites[0];
        let is_inline =
            operations[*operation].sides.iter().flatten().any(|it| self.subject.contains(it.path));
        let field = field.trim_start_matches("[].");
        let subject = match self.worst.finding.fact {
            OperationIdChanged => "operationId".to_owned(),
            // Each of these is news of its own.
            PathRemoved | PathAdded | MethodRemoved | MethodAdded | WebhookRemoved | WebhookAdded
            | CallbackRemoved | CallbackAdded => return None,
            _ if part.is_empty() => "operations".to_owned(),
            _ if field.is_empty() => part.clone(),
            _ if status.is_some() => format!("response field {field}"),
            _ => format!("{part} field {field}"),
        };
        is_inline.then_some(subject)
    }
}

/// `now` decides which removals come before their sunset.
pub(super) fn group(mut changes: Vec<Change<'_>>, now: Option<i64>) -> Vec<Edit<'_>> {
    changes.sort_by_cached_key(|it| (it.verdict().1, it.finding.notice.at(now), it.witness.is_none()));
    let mut edits: Vec<Edit<'_>> = Vec::new();
    let mut known = FxHashMap::default();
    for mut change in changes {
        let subject = change.finding.origin.subject();
        let sites = change.sites.clone();
        change.sites.truncate(1);
        let key = (subject.clone(), change.finding.detail.clone(), change.finding.values.clone());
        let index = *known.entry(key).or_insert_with(|| {
            let retirement = change.finding.notice.at(now);
            edits.push(Edit {
                worst: change,
                subject,
                sites: BTreeMap::new(),
                retirement,
                copies: Vec::new(),
            });
            edits.len() - 1
        });
        for site in sites {
            edits[index].sites.entry(site.operation).or_insert(site);
        }
    }
    edits.sort_by_cached_key(|edit| (edit.severity(), edit.worst.sites[0].operation));
    edits
}

/// Makes one edit of those that a generator repeats inline. A copy that a rule accepts by itself stays apart.
pub(super) fn join_copies<'d>(
    edits: Vec<Edit<'d>>,
    operations: &[Paired<'d>],
    items: &[Item],
    rules: &[Rule],
) -> Vec<Edit<'d>> {
    let accepted: FxHashSet<_> = rules.iter().filter_map(|rule| rule.accept.as_deref()).collect();
    let mut groups: Vec<(Option<String>, Vec<Edit<'d>>)> = Vec::new();
    let mut known = FxHashMap::default();
    for edit in edits {
        let is_accepted =
            || !accepted.is_empty() && accepted.contains(edit.whole_fingerprint(items).as_str());
        let subject = edit.local_subject(operations).filter(|_| !is_accepted());
        let Finding { fact, detail, values, .. } = &edit.worst.finding;
        let what = (*fact != Fact::OperationIdChanged).then(|| (detail.clone(), values.clone()));
        let key = subject.clone().map(|subject| (subject, edit.worst.verdict().0, edit.retirement, what));
        let index = key.map_or(groups.len(), |key| *known.entry(key).or_insert(groups.len()));
        match groups.get_mut(index) {
            Some((_, copies)) => copies.push(edit),
            None => groups.push((subject, vec![edit])),
        }
    }
    let joined = groups.into_iter().flat_map(|group| match group {
        (Some(subject), copies) if copies.len() >= FEWEST_COPIES => vec![join(subject, copies, items)],
        (_, apart) => apart,
    });
    joined.collect()
}

/// Two alike are as likely made by hand, and read better with their own names.
const FEWEST_COPIES: usize = 3;

fn join<'d>(subject: String, mut copies: Vec<Edit<'d>>, items: &[Item]) -> Edit<'d> {
    let (mut sites, mut fingerprints) = (BTreeMap::new(), Vec::new());
    for copy in &mut copies {
        let fingerprint = copy.whole_fingerprint(items);
        fingerprints.extend(copy.sites.keys().map(|operation| (*operation, fingerprint.clone())));
        if copy.worst.finding.fact == Fact::OperationIdChanged {
            let own = copy.sites.values_mut().chain(&mut copy.worst.sites);
            own.for_each(|site| site.part = copy.worst.finding.detail.clone());
        }
        for (operation, site) in std::mem::take(&mut copy.sites) {
            sites.entry(operation).or_insert(site);
        }
    }
    let mut first = copies.swap_remove(0);
    if first.worst.finding.fact == Fact::OperationIdChanged {
        first.worst.finding.detail = "changed".to_owned();
    }
    Edit { subject, sites, copies: fingerprints, ..first }
}
