//! Words an id in a row or a call by what the reply calls it: "the loan's id".

use std::collections::BTreeSet;

use super::Replies;
use crate::document::{Document, Node};
use crate::evidence::{Change, Finding};
use crate::observation::snapshot::{Body, Reply};
use crate::sides::Sides;

const WRAPPERS: [&str; 4] = ["data", "item", "result", "record"];

pub(super) fn tell_roles(finding: &mut Finding, replies: &Replies<'_>) {
    if finding.change != Change::Value || owner(&finding.name).is_none() {
        return;
    }
    let values = finding.texts();
    let roles = Sides::BOTH.map(|side| replies.of(side).iter().find_map(|it| role(it.value, &values[side])));
    finding.told = roles.both().filter(|roles| !roles.agree()).or(finding.told.take());
}

/// `book`, for `book_id` and `bookId`.
fn owner(field: &str) -> Option<&str> {
    ["_id", "Id", "ID"].iter().find_map(|ending| field.strip_suffix(ending)).filter(|it| !it.is_empty())
}

/// Small numbers are equal by chance, so one that the reply has under two names has no role.
fn role(reply: Reply<'_>, id: &str) -> Option<String> {
    let (request, Body::Json(body)) = (reply.request()?, reply.body()) else { return None };
    let collection = request.target.split('?').next()?.rsplit('/').find_map(|it| it.strip_suffix('s'));
    let own = collection
        .map_or("reply".to_owned(), |it| it.strip_suffix("ie").map_or(it.into(), |it| format!("{it}y")));

    let mut owners = BTreeSet::new();
    for document in [body, &request.body].into_iter().filter_map(|text| Document::from_json(text).ok()) {
        add_owners(document.root(), &own, id, &mut owners);
    }
    owners.pop_first().filter(|_| owners.is_empty()).map(|owner| format!("the {owner}'s id"))
}

/// `name` says what `object` is.
fn add_owners(object: Node<'_>, name: &str, id: &str, owners: &mut BTreeSet<String>) {
    for (field, value) in object.entries() {
        if value.kind().is_container() {
            add_owners(value, if WRAPPERS.contains(&field) { name } else { field }, id, owners);
        } else if value.text() == id {
            owners.extend(if field == "id" { Some(name) } else { owner(field) }.map(str::to_owned));
        }
    }
}
