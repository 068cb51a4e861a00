//! JSON changes as behavior-diff lists them: five types, with arrays compared index by index.

use rustc_hash::FxHashMap;

use super::behavior_diff::{ChangeType, JsonChange, JsonChanges};
use crate::compare::{Step, Trail};
use crate::document::{Dialect, Json, Kind, Node};
use crate::evidence::{Change, Finding};
use crate::sides::{Side, Sides};

const SHOWN: usize = 50;

impl JsonChanges {
    /// Every difference between two values.
    pub(super) fn between(values: Sides<Node<'_>>, all: bool) -> Self {
        let mut changes = List::new(all);
        changes.walk(values, &mut Trail::new(Dialect::Json));
        changes.finish()
    }

    /// Only `findings`, for a body in which other differences were set aside or accepted.
    pub(super) fn of<'f>(findings: impl Iterator<Item = &'f Finding>, all: bool) -> Self {
        let mut changes = List::new(all);
        for Finding { change, place, indexed_path, .. } in findings {
            let path = indexed_path.as_ref().unwrap_or(&place.path);
            let kind = match (change, &place.before, &place.after) {
                (Change::Type, ..) => ChangeType::TypeChanged,
                (_, None, _) => ChangeType::KeyAdded,
                (_, _, None) => ChangeType::KeyRemoved,
                _ => ChangeType::ValueChanged,
            };
            changes.push(|| JsonChange {
                path: if path.is_empty() { "(root)".to_owned() } else { path.clone() },
                kind,
                before: place.before.clone(),
                after: place.after.clone(),
                pointer: place.pointer.clone().unwrap_or_default(),
            });
        }
        changes.finish()
    }
}

/// Counts every change, and builds those that are shown.
struct List {
    shown: Vec<JsonChange>,
    total: usize,
    all: bool,
}

impl List {
    fn new(all: bool) -> Self {
        Self { shown: Vec::new(), total: 0, all }
    }

    fn finish(self) -> JsonChanges {
        JsonChanges { capped: self.total > self.shown.len(), total: self.total, changes: self.shown }
    }

    fn push(&mut self, change: impl FnOnce() -> JsonChange) {
        self.total += 1;
        if self.all || self.total <= SHOWN {
            self.shown.push(change());
        }
    }

    fn note(&mut self, trail: &Trail<'_>, kind: ChangeType, values: impl FnOnce() -> Sides<Option<Json>>) {
        self.push(|| {
            let Sides { base: before, head: after } = values();
            JsonChange {
                path: trail.path(Some(Side::Base)),
                kind,
                before,
                after,
                pointer: trail.pointer(Side::Base),
            }
        });
    }

    fn walk<'d>(&mut self, values: Sides<Node<'d>>, trail: &mut Trail<'d>) {
        let Sides { base: before, head: after } = values;
        let both = || values.map(|value| Some(value.to_json()));
        match before.kind() {
            kind if kind != after.kind() => self.note(trail, ChangeType::TypeChanged, both),
            Kind::Array => {
                if before.count() != after.count() {
                    self.note(trail, ChangeType::ArrayLengthChanged, || {
                        values.map(|it| Some(Json::of(&it.count())))
                    });
                }
                for (index, (a, b)) in before.items().zip(after.items()).enumerate() {
                    self.member(
                        Step::Item { at: Sides::twice(index), of: before.count(), node: a, key: None },
                        Sides::new(Some(a), Some(b)),
                        trail,
                    );
                }
            }
            Kind::Object if before.has_keys_of(after) => {
                for ((key, a), (_, b)) in before.entries().zip(after.entries()) {
                    self.member(Step::Key(Sides::twice(key)), Sides::new(Some(a), Some(b)), trail);
                }
            }
            Kind::Object => {
                let Sides { base: mut old, head: mut new } =
                    values.map(|object| object.entries().collect::<FxHashMap<_, _>>());
                for (key, _) in before.entries().chain(after.entries()) {
                    self.member(
                        Step::Key(Sides::twice(key)),
                        Sides::new(old.remove(key), new.remove(key)),
                        trail,
                    );
                }
            }
            _ if before.equals(after) => {}
            _ => self.note(trail, ChangeType::ValueChanged, both),
        }
    }

    fn member<'d>(&mut self, step: Step<'d>, values: Sides<Option<Node<'d>>>, trail: &mut Trail<'d>) {
        let shown = || values.map(|value| value.map(Node::to_json));
        trail.steps.push(step);
        match (values.base, values.head) {
            (Some(base), Some(head)) => self.walk(Sides { base, head }, trail),
            (Some(_), None) => self.note(trail, ChangeType::KeyRemoved, shown),
            (None, Some(_)) => self.note(trail, ChangeType::KeyAdded, shown),
            (None, None) => {}
        }
        trail.steps.pop();
    }
}
