//! Strings whose own name says nothing, while a name near them announces a secret: that of their object or table,
//! as in `{"access_token": {"value": …}}`, or a label beside them, as in `{"name": "api_key", "value": …}`.

use super::names::{Sensitivity, sensitivity, variable_sensitivity};
use crate::document::{Kind, Node};

/// Members that hold the very thing that their object is named for.
const VALUES: [&str; 4] = ["val", "raw", "plain", "plaintext"];
/// Members that may hold it, or something about it.
const CONTENTS: [&str; 13] = [
    "key", "data", "content", "text", "string", "code", "hash", "digest", "current", "previous", "new",
    "access", "refresh",
];
/// The endings of members that say what the value beside them is.
const LABELS: [&str; 9] = ["name", "key", "setting", "option", "field", "variable", "header", "type", "kind"];
const LONGEST_LABEL: usize = 64;

type Announced<'d> = Vec<(Node<'d>, Sensitivity)>;

/// `owner` is the name of `root`, if it has one.
pub(super) fn announced<'d>(owner: &str, root: Node<'d>) -> Announced<'d> {
    let mut found = Vec::new();
    visit(owner, of_owner(owner), root, &mut found);
    found
}

fn visit<'d>(owner: &str, said: Option<Sensitivity>, node: Node<'d>, found: &mut Announced<'d>) {
    for item in node.items().filter(|item| item.kind().is_container()) {
        visit(owner, said, item, found);
    }
    for (name, member) in node.entries() {
        if member.kind().is_container() {
            // Below `credentials`, objects are named for whom they belong to.
            let inherited = said.filter(|it| *it <= Sensitivity::Credential).map(|_| Sensitivity::IfRandom);
            visit(name, of_owner(name).or(inherited), member, found);
        } else if member.kind() == Kind::String {
            let by_label = is_a_value(name).then(|| of_labels(node)).flatten();
            let by_owner = said.and_then(|said| of_member(name, said)).or_else(|| of_both(owner, name));
            found.extend(by_label.into_iter().chain(by_owner).min().map(|it| (member, it)));
        }
    }
}

/// A table or a list is named in the plural. `tokens` and `sessions` have other meanings too.
fn of_owner(name: &str) -> Option<Sensitivity> {
    let singular = name.strip_suffix('s').and_then(sensitivity);
    singular
        .map(|it| if it <= Sensitivity::Credential { it } else { Sensitivity::IfRandom })
        .or(sensitivity(name))
}

fn of_member(name: &str, of_owner: Sensitivity) -> Option<Sensitivity> {
    if is_a_value(name) {
        return Some(of_owner);
    }
    let may_hold_it = CONTENTS.iter().any(|word| word.eq_ignore_ascii_case(name))
        || (of_owner <= Sensitivity::Credential && !ends_with(name, "id"));
    may_hold_it.then_some(Sensitivity::IfRandom)
}

/// The two names may announce a secret together, as `sessions` and `id` or `api` and `key` do.
fn of_both(owner: &str, name: &str) -> Option<Sensitivity> {
    let may_complete = match name {
        "id" => ends_with(owner.trim_end_matches('s'), "session"),
        "key" => sensitivity(&format!("{owner}_key")).is_some(),
        _ => false,
    };
    may_complete.then_some(Sensitivity::IfRandom)
}

fn of_labels(object: Node<'_>) -> Option<Sensitivity> {
    let members = object.entries().filter(|(name, _)| LABELS.iter().any(|label| ends_with(name, label)));
    let labels = members.filter_map(|(_, label)| label.as_str()).filter(|label| label.len() <= LONGEST_LABEL);
    let of_label = |label: &str| match label.contains(' ') {
        // A title such as `Reset your password` may stand beside anything.
        true => sensitivity(label).map(|_| Sensitivity::IfRandom),
        false => variable_sensitivity(label),
    };
    labels.filter_map(of_label).min()
}

fn is_a_value(name: &str) -> bool {
    ends_with(name, "value") || VALUES.iter().any(|word| word.eq_ignore_ascii_case(name))
}

fn ends_with(name: &str, ending: &str) -> bool {
    let start = name.len().saturating_sub(ending.len());
    name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes())
}
