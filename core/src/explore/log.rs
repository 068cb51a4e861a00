//! Every step that was sent, and which earlier steps each depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::rc::Rc;

use super::executor::Ending;
use crate::nouns::{noun, referent};
use crate::plan::location::Location;
use crate::plan::step::{Slot, Step};
use crate::plan::value::{Link, StepId, Value};
use crate::sides::Sides;

/// Steps by their ids in the log. They may be plainer than those that were sent.
pub(crate) type Script = BTreeMap<StepId, Step>;

pub(crate) struct Exchange {
    pub step: Step,
    pub is_read: bool,
    pub endings: Sides<Ending>,
    /// It is left out when a fresh start is brought up to date, since it brought a side down or locked a user out.
    pub did_harm: bool,
    subjects: BTreeSet<Subject>,
}

impl Exchange {
    pub fn has_written(&self) -> bool {
        !self.is_read && self.endings.any(|ending| ending.is_success())
    }
}

/// A resource, as far as a request alone shows it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    MadeBy(StepId),
    ShownAt(StepId, String),
    Unique(usize),
    /// A kind and an id.
    Seeded(String, String),
}

#[derive(Default)]
pub(crate) struct Log {
    exchanges: Vec<Exchange>,
    /// By serial: the first write that was sent with that unique text, and worked.
    makers: BTreeMap<usize, StepId>,
    serials: usize,
}

impl Index<StepId> for Log {
    type Output = Exchange;

    fn index(&self, id: StepId) -> &Exchange {
        &self.exchanges[id.0]
    }
}

impl Log {
    pub fn next_id(&self) -> StepId {
        StepId(self.exchanges.len())
    }

    pub fn new_serial(&mut self) -> usize {
        self.serials += 1;
        self.serials
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (StepId, &Exchange)> + Clone {
        self.exchanges.iter().enumerate().map(|(at, exchange)| (StepId(at), exchange))
    }

    pub fn push(&mut self, step: Step, is_read: bool) -> StepId {
        let id = self.next_id();
        let mut subjects = self.subjects(&step);
        subjects.extend((!is_read).then_some(Subject::MadeBy(id)));
        self.exchanges.push(Exchange { step, is_read, endings: Sides::default(), did_harm: false, subjects });
        id
    }

    pub fn set_endings(&mut self, id: StepId, endings: Sides<Ending>) {
        self.exchanges[id.0].endings = endings;
        if self[id].has_written() {
            for serial in serials(&self.exchanges[id.0].step) {
                self.makers.entry(serial).or_insert(id);
            }
        }
    }

    pub fn mark_harmful(&mut self, id: StepId) {
        self.exchanges[id.0].did_harm = true;
    }

    /// The earlier steps that give a step its values, or that made what it names.
    pub fn suppliers(&self, id: StepId, step: &Step) -> Vec<StepId> {
        let makers = serials(step).into_iter().filter_map(|serial| self.makers.get(&serial).copied());
        step.links()
            .into_iter()
            .map(|link| link.step)
            .chain(makers)
            .filter(|supplier| *supplier < id)
            .collect()
    }

    /// These steps, and all that they depend on.
    pub fn script(&self, steps: impl IntoIterator<Item = StepId>) -> Script {
        let (mut script, mut due) = (Script::new(), Vec::from_iter(steps));
        while let Some(id) = due.pop() {
            if script.insert(id, self[id].step.clone()).is_none() {
                due.extend(self.suppliers(id, &self[id].step));
            }
        }
        script
    }

    /// `script` without some steps, and without those that then lack a value.
    pub fn without(&self, script: &Script, is_dropped: impl Fn(StepId) -> bool) -> Script {
        let mut kept = Script::new();
        for (id, step) in script {
            if !is_dropped(*id) && self.suppliers(*id, step).iter().all(|it| kept.contains_key(it)) {
                kept.insert(*id, step.clone());
            }
        }
        kept
    }

    pub fn writes_before(&self, end: StepId) -> impl DoubleEndedIterator<Item = StepId> + Clone {
        (0..end.0).map(StepId).filter(|id| self[*id].has_written() && !self[*id].did_harm)
    }

    /// The writes before a script's last step that name a resource of the script.
    pub fn related_writes(&self, script: &Script) -> Vec<StepId> {
        let subjects = BTreeSet::from_iter(script.keys().flat_map(|id| &self[*id].subjects));
        let last = script.keys().next_back().copied().unwrap_or_default();
        self.writes_before(last)
            .filter(|id| self[*id].subjects.iter().any(|it| subjects.contains(it)))
            .collect()
    }

    /// The writes before `end` that name what one of these writes made. They may undo it, as a lock is released.
    pub fn writes_that_use(&self, steps: &[StepId], end: StepId) -> Vec<StepId> {
        let is_one = |supplier: &StepId| steps.contains(supplier) && !self[*supplier].is_read;
        self.writes_before(end).filter(|id| self.suppliers(*id, &self[*id].step).iter().any(is_one)).collect()
    }

    /// The earlier writes that name the innermost resource of a step's path.
    pub fn writes_to_its_resource(&self, id: StepId) -> Vec<StepId> {
        let step = &self[id].step;
        let slot = step.slots().into_iter().rfind(|slot| slot.location == Location::Path);
        let Some(subject) = slot.and_then(|slot| self.subject(step, &slot)) else { return Vec::new() };
        self.writes_before(id).filter(|it| self[*it].subjects.contains(&subject)).collect()
    }

    /// The writes that made the unique texts which stand in `text`.
    pub fn makers_named_in(&self, text: &str, end: StepId) -> Vec<StepId> {
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        let makers = BTreeSet::from_iter(numbers.filter_map(|serial| self.makers.get(&serial).copied()));
        let is_named = |maker: &StepId| {
            self[*maker]
                .step
                .slots()
                .iter()
                .any(|it| matches!(it.value, Value::Unique(own) if text.contains(&own.text())))
        };
        makers.into_iter().filter(|maker| *maker < end).filter(is_named).collect()
    }

    /// Whether a step names something that an earlier write of the script made.
    pub fn names_own_resource(&self, id: StepId, script: &Script) -> bool {
        let suppliers = script.get(&id).map(|step| self.suppliers(id, step)).unwrap_or_default();
        suppliers
            .iter()
            .any(|supplier| !self[*supplier].is_read || self.names_own_resource(*supplier, script))
    }

    /// The same steps with new unique texts, and with their links among themselves, if they are given ids from `first` on.
    pub fn renewed(&mut self, script: &Script, first: StepId) -> Vec<Step> {
        let ids = BTreeMap::from_iter(script.keys().copied().zip((first.0..).map(StepId)));
        let (mut serials, mut steps) = (BTreeMap::new(), Vec::from_iter(script.values().cloned()));
        for step in &mut steps {
            step.for_each_leaf_mut(|_, _, leaf| match leaf {
                Value::Link(link) => {
                    *link = Rc::new(Link {
                        step: ids.get(&link.step).copied().unwrap_or(link.step),
                        ..Link::clone(link)
                    });
                }
                // What a step outside the script made keeps its name.
                Value::Unique(unique)
                    if self.makers.get(&unique.serial).is_none_or(|it| ids.contains_key(it)) =>
                {
                    unique.serial = *serials.entry(unique.serial).or_insert_with(|| self.new_serial());
                }
                _ => {}
            });
        }
        steps
    }

    fn subject(&self, step: &Step, slot: &Slot<'_>) -> Option<Subject> {
        let kind_in_path = |name: &str| {
            let segments = Vec::from_iter(step.path.split('/'));
            let at = segments.iter().position(|segment| segment.contains(&format!("{{{name}}}")))?;
            Some(noun(segments[at.checked_sub(1)?]))
        };
        match slot.value {
            Value::Link(link) if self.exchanges.get(link.step.0).is_some_and(|it| it.is_read) => {
                Some(Subject::ShownAt(link.step, link.extraction.clone()))
            }
            Value::Link(link) => Some(Subject::MadeBy(link.step)),
            Value::Unique(unique) => Some(Subject::Unique(unique.serial)),
            Value::Literal(id) | Value::Given(id) if slot.location == Location::Path => {
                Some(Subject::Seeded(kind_in_path(slot.name)?, id.to_text().into_owned()))
            }
            Value::Literal(id) | Value::Given(id) => {
                Some(Subject::Seeded(referent(slot.name)?.concat(), id.to_text().into_owned()))
            }
            Value::Object(_) | Value::List(_) => None,
        }
    }

    fn subjects(&self, step: &Step) -> BTreeSet<Subject> {
        let subjects = step.slots().into_iter().filter_map(|slot| self.subject(step, &slot));
        // A path with no input, such as `/cart`, may be a resource itself.
        let is_singular = step.inputs.iter().all(|it| it.location != Location::Path) && step.method != "POST";
        subjects.chain(is_singular.then(|| Subject::Seeded(step.path.clone(), String::new()))).collect()
    }
}

fn serials(step: &Step) -> Vec<usize> {
    let values = step.slots().into_iter().map(|slot| slot.value);
    values
        .filter_map(|value| if let Value::Unique(unique) = value { Some(unique.serial) } else { None })
        .collect()
}
