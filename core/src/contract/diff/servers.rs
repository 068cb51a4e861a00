//! Whether an operation is still served at its URLs.

use std::collections::BTreeSet;

use super::{Finding, Origin};
use crate::contract::model::{Operation, template};
use crate::contract::source::Spot;
use crate::kinds::contract::Fact;
use crate::sides::Sides;

/// A path's template as it is sent. Overloads of one URL add a fragment or a query, whose order means nothing.
pub(super) fn sent_template(path: &str) -> String {
    let sent = template(path.split('#').next().unwrap_or_default());
    let Some((path, query)) = sent.split_once('?') else { return sent };
    format!("{path}?{}", Vec::from_iter(BTreeSet::from_iter(query.split('&'))).join("&"))
}

/// The templates of the paths at which an operation answers.
pub(super) fn urls<'o>(operation: &'o Operation<'_>) -> impl Iterator<Item = String> + 'o {
    operation.servers.base_paths.iter().map(|base| sent_template(&[base, operation.path].concat()))
}

/// Swagger's `schemes` for the host that serves the document.
pub(super) fn schemes<'d>(sides: Sides<&Operation<'d>>) -> Option<Finding<'d>> {
    let Sides { base, head } = sides.map(|side| &side.servers.schemes);
    (!head.is_empty() && !base.is_subset(head)).then(|| {
        let owner = Some(sides.head.at).filter(|at| at.get("schemes").is_some());
        let origin =
            Origin::head(owner.unwrap_or(Spot::root(sides.head.at.file))).keyword("schemes").named("servers");
        let shown = Sides::new(base, head).map(|all| Vec::from_iter(all.iter().copied()).join(", "));
        Finding::changed(Fact::ServerChanged, origin, "schemes", shown)
    })
}

pub(super) fn compare<'d>(sides: Sides<&Operation<'d>>) -> Option<Finding<'d>> {
    let Sides { base, head } = sides.map(|side| &side.servers);
    let is_alike = (sides.base.path, &base.base_paths, &base.origins)
        == (sides.head.path, &head.base_paths, &head.origins);
    if is_alike || sides.any(|side| side.gaps.servers) {
        return None;
    }
    let origin = Origin::of(Sides::new(base.at, head.at))?.named("servers");
    let Sides { base: old, head: new } = sides.map(|side| urls(side).collect::<BTreeSet<_>>());
    if !old.is_subset(&new) {
        // Where one side names no server at all, the other may only have written down what was always so.
        let is_guess = [(base, head), (head, base)]
            .iter()
            .any(|(one, other)| one.at.is_none() && !other.origins.is_empty());
        let fact =
            if old.is_disjoint(&new) && !is_guess { Fact::BasePathChanged } else { Fact::ServerChanged };
        let shown = |paths: &[String]| {
            paths.iter().map(|path| if path.is_empty() { "/" } else { path }).collect::<Vec<_>>().join(", ")
        };
        return Some(Finding::changed(
            fact,
            origin,
            "base path",
            Sides::new(shown(&base.base_paths), shown(&head.base_paths)),
        ));
    }
    let host = |origin: &'_ str| origin.rsplit("://").next().map(str::to_owned);
    let is_kept = |old: &String| {
        head.origins.contains(old)
            || head
                .origins
                .iter()
                .any(|new| host(old) == host(new) && !(old.contains("://") && new.contains("://")))
    };
    let shown = |origins: &BTreeSet<String>| Vec::from_iter(origins.iter().cloned()).join(", ");
    (!head.origins.is_empty() && !base.origins.iter().all(is_kept)).then(|| {
        Finding::changed(
            Fact::ServerChanged,
            origin,
            "server",
            Sides::new(shown(&base.origins), shown(&head.origins)),
        )
    })
}
