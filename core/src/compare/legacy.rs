//! JSON changes as behavior-diff lists them: five types, with arrays compared index by index.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::finding::{Change, Finding};
use crate::document::{Json, Kind, Node, push_pointer_key};

const SHOWN: usize = 50;

#[derive(Debug, Serialize, JsonSchema)]
pub struct JsonChanges {
    changes: Vec<JsonChange>,
    capped: bool,
    total: usize,
    #[serde(skip)]
    most: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
struct JsonChange {
    path: String,
    #[serde(rename = "type")]
    kind: ChangeType,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Json>,
    /// RFC 6901. Unlike `path`, it stays exact when a key holds a dot or a bracket.
    pointer: String,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum ChangeType {
    ValueChanged,
    TypeChanged,
    KeyAdded,
    KeyRemoved,
    ArrayLengthChanged,
}

#[derive(Clone, Copy)]
enum Step<'d> {
    Key(&'d str),
    Index(usize),
}

impl JsonChanges {
    fn new(all: bool) -> Self {
        Self { changes: Vec::new(), capped: false, total: 0, most: if all { usize::MAX } else { SHOWN } }
    }

    /// Every difference between two values.
    pub(super) fn between(before: Node<'_>, after: Node<'_>, all: bool) -> Self {
        let mut changes = Self::new(all);
        changes.walk(before, after, &mut Vec::new());
        changes
    }

    /// Only `findings`, for a body in which other differences were set aside or accepted.
    pub(super) fn of<'f>(findings: impl Iterator<Item = &'f Finding>, all: bool) -> Self {
        let mut changes = Self::new(all);
        for Finding { change, place, .. } in findings {
            let kind = match (change, &place.before, &place.after) {
                (Change::Type, ..) => ChangeType::TypeChanged,
                (_, None, _) => ChangeType::KeyAdded,
                (_, _, None) => ChangeType::KeyRemoved,
                _ => ChangeType::ValueChanged,
            };
            changes.push(|| JsonChange {
                path: if place.path.is_empty() { "(root)".to_owned() } else { place.path.clone() },
                kind,
                before: place.before.clone(),
                after: place.after.clone(),
                pointer: place.pointer.clone().unwrap_or_default(),
            });
        }
        changes
    }

    fn push(&mut self, change: impl FnOnce() -> JsonChange) {
        self.total += 1;
        self.capped = self.total > self.most;
        if !self.capped {
            self.changes.push(change());
        }
    }

    fn note(&mut self, steps: &[Step<'_>], kind: ChangeType, values: impl FnOnce() -> [Option<Json>; 2]) {
        self.push(|| {
            let (mut path, mut pointer) = (String::new(), String::new());
            for step in steps {
                match step {
                    Step::Key(key) => {
                        path.extend([if path.is_empty() { "" } else { "." }, key]);
                        push_pointer_key(&mut pointer, key);
                    }
                    Step::Index(index) => _ = (write!(path, "[{index}]"), write!(pointer, "/{index}")),
                }
            }
            let [before, after] = values();
            JsonChange {
                path: if path.is_empty() { "(root)".to_owned() } else { path },
                kind,
                before,
                after,
                pointer,
            }
        });
    }

    fn walk<'d>(&mut self, before: Node<'d>, after: Node<'d>, steps: &mut Vec<Step<'d>>) {
        let both = || [Some(before.to_json()), Some(after.to_json())];
        match before.kind() {
            kind if kind != after.kind() => self.note(steps, ChangeType::TypeChanged, both),
            Kind::Array => {
                if before.count() != after.count() {
                    self.note(steps, ChangeType::ArrayLengthChanged, || {
                        [before, after].map(|it| Some(Json::of(&it.count())))
                    });
                }
                for (index, (a, b)) in before.items().zip(after.items()).enumerate() {
                    self.member(Step::Index(index), [Some(a), Some(b)], steps);
                }
            }
            Kind::Object if before.has_keys_of(after) => {
                for ((key, a), (_, b)) in before.entries().zip(after.entries()) {
                    self.member(Step::Key(key), [Some(a), Some(b)], steps);
                }
            }
            Kind::Object => {
                let [mut old, mut new] =
                    [before, after].map(|object| object.entries().collect::<FxHashMap<_, _>>());
                for (key, _) in before.entries().chain(after.entries()) {
                    self.member(Step::Key(key), [old.remove(key), new.remove(key)], steps);
                }
            }
            _ if before.equals(after) => {}
            _ => self.note(steps, ChangeType::ValueChanged, both),
        }
    }

    fn member<'d>(&mut self, step: Step<'d>, values: [Option<Node<'d>>; 2], steps: &mut Vec<Step<'d>>) {
        let shown = || values.map(|value| value.map(Node::to_json));
        steps.push(step);
        match values {
            [Some(before), Some(after)] => self.walk(before, after, steps),
            [Some(_), None] => self.note(steps, ChangeType::KeyRemoved, shown),
            [None, Some(_)] => self.note(steps, ChangeType::KeyAdded, shown),
            [None, None] => {}
        }
        steps.pop();
    }
}
