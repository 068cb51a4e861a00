//! The field of a body that repeats the id in the path. Many services refuse a write in which the two differ.

use super::explorer::Explorer;
use crate::plan::location::Location;
use crate::plan::step::{Pointer, Slot, Step};
use crate::plan::value::Value;

impl Explorer<'_, '_> {
    /// The field that is likeliest to identify the resource at the end of a write's path, and that path's id.
    pub fn id_field<'s>(&self, step: &'s Step) -> Option<(Slot<'s>, &'s Value)> {
        let (operation, linker) = (&self.catalog()[step.operation], &self.catalog().linker);
        let parameter = operation.own_parameter()?;
        let rank = |slot: &Slot<'_>| {
            // One level down, it lies in a wrapper such as `data`, unless that is another resource.
            let is_of_the_subject = matches!(slot.pointer.below.len(), 1 | 2)
                && linker.kind_named(slot.holder).is_none_or(|kind| kind == operation.kind);
            let is_a_field =
                slot.location == Location::Body && !matches!(slot.value, Value::Object(_) | Value::List(_));
            let rank = linker.key_rank(slot.name, &operation.kind, Some(parameter));
            Some((slot.pointer.below.len(), rank.filter(|_| is_a_field && is_of_the_subject)?))
        };
        let ranked = step.slots().into_iter().filter_map(|slot| Some((rank(&slot)?, slot)));
        let (_, field) = ranked.min_by_key(|(rank, _)| *rank)?;
        Some((field, &step.inputs[step.last_path_input()?].value))
    }

    /// Where the body has the id of the path, if it has.
    pub fn repeated_id(&self, step: &Step) -> Option<Pointer> {
        self.id_field(step).filter(|(field, id)| field.value == *id).map(|(field, _)| field.pointer)
    }

    /// Returns whether the step changed.
    pub fn repeat_id(&self, step: &mut Step) -> bool {
        let Some((field, id)) = self.id_field(step).filter(|(field, id)| field.value != *id) else {
            return false;
        };
        let (pointer, id) = (field.pointer, id.clone());
        step.set(&pointer, id);
        true
    }
}
