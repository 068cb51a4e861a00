//! What services usually have beside a read that works: the members of a list, and writes that take what was read.

use super::domain::{Domain, Field};
use super::{Catalog, Operation, Origin, Parameter};
use crate::document::{Kind, Node};
use crate::nouns::{has_word, key_rank, noun};
use crate::plan::location::Location;
use crate::plan::step::OperationId;
use crate::plan::value::Value;

const MOST_KEYS: usize = 12;

/// `body` is a success of `read`, and `has_members` says that it lists resources with ids. `is_steady` says whether a
/// value under a name can be sent as a literal.
pub(crate) fn add(
    catalog: &mut Catalog,
    read: OperationId,
    body: Node<'_>,
    has_members: bool,
    is_steady: &dyn Fn(&str, &str) -> bool,
) {
    let path = catalog[read].path.clone();
    let has_list = body.kind() == Kind::Array || body.entries().any(|(_, it)| it.kind() == Kind::Array);
    let is_member = catalog[read].own_parameter().is_some();
    catalog[read].is_list |= has_members && !is_member;
    catalog[read].is_singular = !has_list;

    let model = model(body, has_members && !is_member).map(|model| {
        let example = steady_part(&model, "", is_steady);
        Domain { examples: Vec::from_iter(example.map(|it| it.to_json())), ..Domain::like(&model) }
    });
    if has_members && !is_member {
        let (stem, slash) = path.strip_suffix('/').map_or((path.as_str(), ""), |stem| (stem, "/"));
        let (stem, extension) = stem.strip_suffix(".json").map_or((stem, ""), |stem| (stem, ".json"));
        let name =
            if path.contains("{id}") { format!("id{}", catalog[read].depth() + 1) } else { "id".to_owned() };
        catalog.add(Operation::guess(
            "GET",
            &format!("{stem}/{{{name}}}{extension}{slash}"),
            Origin::Convention,
        ));
        add_write(catalog, "POST", &path, model.as_ref());
    } else if is_member || !has_list {
        for method in ["PUT", "PATCH", "POST"].into_iter().filter(|it| *it != "POST" || !is_member) {
            add_write(catalog, method, &path, model.as_ref());
        }
    }
    if is_member {
        catalog.add(Operation::guess("DELETE", &path, Origin::Convention));
    } else if catalog[read].depth() == 0 {
        // An index names what lies beside it.
        let parent = &path[..path.rfind('/').unwrap_or(0)];
        let is_a_name =
            |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
        let keys = body.entries().filter(|(key, it)| it.kind().is_container() && is_a_name(key));
        let is_an_index = body.count() > 1 && keys.clone().count() == body.count();
        for (key, _) in keys.take(MOST_KEYS).filter(|_| is_an_index) {
            catalog.add(Operation::guess("GET", &format!("{parent}/{key}"), Origin::Convention));
        }
    }
}

fn add_write(catalog: &mut Catalog, method: &str, path: &str, model: Option<&Domain>) {
    let mut write = Operation::guess(method, path, Origin::Convention);
    let body =
        model.map(|model| Field { name: String::new(), is_required: true, domain: model.clone().into() });
    write.parameters.extend(body.map(|field| Parameter { location: Location::Body, field }));
    catalog.add(write);
}

/// What was read, or its first member, without what a service fills in itself.
fn model(body: Node<'_>, is_list: bool) -> Option<Value> {
    let members = || body.entries().map(|(_, it)| it).chain([body]).find_map(|it| it.items().next());
    let mut value = Value::of(if is_list { members()? } else { body });
    leave_out_own_fields(&mut value);
    matches!(value, Value::Object(_)).then_some(value)
}

/// Without the ids, times and secrets that only one start has.
fn steady_part(value: &Value, name: &str, is_steady: &dyn Fn(&str, &str) -> bool) -> Option<Value> {
    match value {
        Value::Object(members) => {
            let member =
                |(name, it): &(String, Value)| Some((name.clone(), steady_part(it, name, is_steady)?));
            Some(Value::Object(
                members.iter().filter(|(key, _)| is_steady("", key)).filter_map(member).collect(),
            ))
        }
        Value::List(items) => {
            Some(Value::List(items.iter().filter_map(|it| steady_part(it, name, is_steady)).collect()))
        }
        leaf => is_steady(name, &leaf.to_text()).then(|| leaf.clone()),
    }
}

fn leave_out_own_fields(value: &mut Value) {
    let Value::Object(members) = value else { return };
    members.retain(|(name, _)| {
        key_rank(&noun(name)) != Some(0)
            && !has_word(name, &["created", "updated", "modified", "link", "self"])
    });
    members.iter_mut().for_each(|(_, inner)| leave_out_own_fields(inner));
}
