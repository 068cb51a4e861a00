//! Which fields a request asks for: the scalars of its result, and of the objects near that.

use std::collections::BTreeMap;

use super::schema::{Member, Schema};

/// Objects within each other. Those that only wrap others, as a connection and its edges do, do not count.
const LEVELS: usize = 3;
/// With those that only wrap others.
const DEEPEST: usize = 5;
/// Past so many fields no further object is opened, since servers refuse costly queries.
const MOST_FIELDS: usize = 80;

/// Such as ` { id title }`, and empty for a scalar.
pub(super) fn of(schema: &Schema, result: &str) -> String {
    let mut selection = Selection { schema, around: Vec::new(), fields: 0 };
    if schema.is_leaf(result) { String::new() } else { selection.of(result, LEVELS) }
}

struct Selection<'s> {
    schema: &'s Schema,
    /// The types that are open.
    around: Vec<&'s str>,
    fields: usize,
}

impl<'s> Selection<'s> {
    fn of(&mut self, name: &'s str, levels: usize) -> String {
        let schema = self.schema;
        let (leaves, objects): (Vec<_>, Vec<_>) =
            self.plain(name).partition(|it| schema.is_leaf(it.type_name()));
        let mut parts = Vec::from_iter(leaves.iter().map(|it| it.name.clone()));
        if schema.fields(name).is_empty() {
            parts.extend(self.branches(name));
        }
        self.fields += leaves.len() + 1;

        let levels = levels - usize::from(!super::is_wrapper(schema, name));
        self.around.push(name);
        for field in objects {
            let has_room = levels > 0 && self.around.len() < DEEPEST && self.fields < MOST_FIELDS;
            if has_room && !self.around.contains(&field.type_name()) && field.type_name() != schema.query {
                parts.push(format!("{}{}", field.name, self.of(field.type_name(), levels)));
            }
        }
        self.around.pop();

        parts.extend(parts.is_empty().then(|| "__typename".to_owned()));
        format!(" {{ {} }}", parts.join(" "))
    }

    /// The fields that need no argument.
    fn plain(&self, name: &str) -> impl Iterator<Item = &'s Member> + use<'s> {
        self.schema.fields(name).iter().filter(|it| !it.arguments.iter().any(Member::is_required))
    }

    /// The scalars of each member of a union. One name must have one type in all of them.
    fn branches(&mut self, union: &str) -> Vec<String> {
        let (mut parts, mut types) = (vec!["__typename".to_owned()], BTreeMap::new());
        for branch in self.schema.get(union).iter().flat_map(|it| &it.branches) {
            let leaves = self.plain(branch).filter(|it| self.schema.is_leaf(it.type_name()));
            let agreeing =
                leaves.filter(|it| *types.entry(&it.name).or_insert(&it.written_type) == &it.written_type);
            let names = Vec::from_iter(agreeing.map(|it| it.name.as_str()));
            self.fields += names.len();
            parts.extend((!names.is_empty()).then(|| format!("... on {branch} {{ {} }}", names.join(" "))));
        }
        parts
    }
}
