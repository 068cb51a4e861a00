//! Operations that came or went, and for the others their URLs and responses.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::parameters::Declared;
use super::{Differ, Finding, Origin, Paired, Site};
use crate::contract::kinds::Fact;
use crate::contract::model::{Direction, Operation, Response, Trigger, template};
use crate::contract::schema::listing;
use crate::contract::source::Spot;

impl<'d> Differ<'_, 'd> {
    pub(super) fn operations(&mut self, operations: &[Paired<'d>]) {
        let both = || operations.iter().filter_map(|paired| paired.sides[0].zip(paired.sides[1]));
        let kept: [FxHashSet<_>; 2] = [
            both().map(|(base, _)| &base.name[..]).collect(),
            both().map(|(_, head)| &head.name[..]).collect(),
        ];
        let paths = [0, 1].map(|side| {
            let own = self.contracts[side].operations.iter().filter(|one| one.trigger == Trigger::Client);
            own.flat_map(urls)
                .chain(both().map(|pair| template([pair.1, pair.0][side].path)))
                .collect::<FxHashSet<_>>()
        });
        for (operation, paired) in operations.iter().enumerate() {
            let site = Site { operation, ..Site::default() };
            if let [Some(base), Some(head)] = paired.sides {
                self.operation([base, head], &site);
                continue;
            }
            let (single, side) = (paired.shown, usize::from(paired.sides[1].is_some()));
            let (own, other) = (self.contracts[side], self.contracts[1 - side]);
            let is_moot = match single.trigger {
                // A callback comes and goes with its operation.
                Trigger::Callback { parent, .. } => {
                    let parent = &own.operations[parent].name;
                    !kept[side].contains(&parent[..])
                        || other.operations.iter().any(|one| one.gaps.callbacks && one.name == *parent)
                }
                _ => other.unread_paths.iter().any(|(path, _)| template(path) == template(single.path)),
            };
            if !is_moot {
                let path_remains =
                    urls(single).chain([template(single.path)]).any(|url| paths[1 - side].contains(&url));
                self.report(came_or_went(single, side, path_remains), Direction::Request, &site);
            }
        }
    }

    fn operation(&mut self, sides: [&'d Operation<'d>; 2], site: &Site) {
        if sides.iter().any(|side| side.gaps.all) {
            return;
        }
        let [request, response] = sides[1].directions();
        let spots = sides.map(|side| side.at);
        let findings =
            [servers(sides), operation_id(spots), deprecation(spots), super::security::compare(sides)];
        findings.into_iter().flatten().for_each(|finding| self.report(finding, request, site));
        let is_complete = sides.iter().all(|side| !side.gaps.parameters);
        self.parameters(
            sides.map(|side| Declared { all: &side.parameters, path: side.path, is_complete }),
            request,
            site,
        );
        if sides.iter().all(|side| !side.gaps.body) {
            self.bodies(sides.map(|side| side.body.as_ref()), request, site);
        }
        self.responses(sides.map(|side| &side.responses[..]), response, site);
    }

    fn responses(&mut self, [base, head]: [&'d [Response<'d>]; 2], direction: Direction, site: &Site) {
        let site_of = |status: &str| Site {
            status: Some(status.to_owned()),
            part: format!("{status} response"),
            ..site.inside(format_args!("responses.{status}"))
        };
        let exact =
            |all: &'d [Response<'d>], one: &Response<'_>| all.iter().find(|other| other.status == one.status);
        let range = |all: &'d [Response<'d>], one: &Response<'_>| {
            all.iter().find(|other| other.is_range_of(&one.status))
        };
        for old in base {
            let site = site_of(&old.status);
            if let Some(new) = exact(head, old) {
                self.response([old, new], direction, &site);
                continue;
            }
            let codes = head.iter().filter(|new| old.is_range_of(&new.status) && exact(base, new).is_none());
            let heirs: Vec<_> = range(head, old).into_iter().chain(codes).collect();
            let statuses: Vec<_> = heirs.iter().map(|new| &new.status).collect();
            let finding = match heirs.first() {
                None => Finding::new(
                    Fact::StatusRemoved,
                    Origin::base(old.listed_at),
                    "removed",
                    ["present", "missing"],
                ),
                Some(new) => Finding::changed(
                    Fact::StatusRangeChanged,
                    Origin::head(new.listed_at),
                    "status",
                    [&old.status, &listing(&statuses)],
                ),
            };
            self.report(finding, direction, &site);
            heirs.into_iter().for_each(|new| self.response([old, new], direction, &site));
        }
        for new in head.iter().filter(|new| exact(base, new).is_none()) {
            let (site, within) = (site_of(&new.status), range(base, new));
            let is_heir = within.is_some_and(|old| exact(head, old).is_none())
                || base.iter().any(|old| new.is_range_of(&old.status) && exact(head, old).is_none());
            if !is_heir {
                let finding = Finding::new(
                    Fact::StatusAdded,
                    Origin::head(new.at).if_shared(site.part.clone()),
                    "added",
                    ["missing", "present"],
                );
                self.report(finding, direction, &site);
                within.into_iter().for_each(|old| self.response([old, new], direction, &site));
            }
        }
    }

    fn response(&mut self, sides: [&'d Response<'d>; 2], direction: Direction, site: &Site) {
        let is_complete = sides.iter().all(|side| !side.incomplete);
        self.parameters(
            sides.map(|side| Declared { all: &side.headers, path: "", is_complete }),
            direction,
            site,
        );
        match sides.map(|side| side.content.is_empty()) {
            [false, false] => self.content(sides.map(|side| &side.content[..]), direction, site),
            [true, true] => {}
            _ if !is_complete => {}
            [true, false] => {
                let finding = Finding::new(
                    Fact::OptionalBodyAdded,
                    Origin::head(sides[1].at),
                    "body added",
                    ["missing", "present"],
                );
                self.report(finding, direction, site);
            }
            [false, true] => {
                let types: Vec<_> = sides[0].content.iter().map(|media| media.name).collect();
                let detail = format!("body removed ({})", listing(&types));
                self.report(
                    Finding::new(
                        Fact::BodyRemoved,
                        Origin::base(sides[0].at),
                        detail,
                        ["present", "missing"],
                    ),
                    direction,
                    site,
                );
            }
        }
    }
}

/// The templates of the paths at which an operation answers.
fn urls<'o>(operation: &'o Operation<'_>) -> impl Iterator<Item = String> + 'o {
    operation.servers.base_paths.iter().map(|base| template(&format!("{base}{}", operation.path)))
}

fn came_or_went<'d>(operation: &Operation<'d>, side: usize, path_remains: bool) -> Finding<'d> {
    let (facts, name) = match operation.trigger {
        Trigger::Client if path_remains => ([Fact::MethodRemoved, Fact::MethodAdded], &operation.name[..]),
        Trigger::Client => ([Fact::PathRemoved, Fact::PathAdded], operation.path),
        Trigger::Webhook => ([Fact::WebhookRemoved, Fact::WebhookAdded], &operation.name[..]),
        Trigger::Callback { .. } => ([Fact::CallbackRemoved, Fact::CallbackAdded], &operation.name[..]),
    };
    match side {
        0 => {
            Finding::new(facts[0], Origin::base(operation.at).named(name), "removed", ["present", "missing"])
        }
        _ => Finding::new(facts[1], Origin::head(operation.at).named(name), "added", ["missing", "present"]),
    }
}

fn servers<'d>(sides: [&Operation<'d>; 2]) -> Option<Finding<'d>> {
    let [base, head] = sides.map(|side| &side.servers);
    let is_alike =
        (sides[0].path, &base.base_paths, &base.origins) == (sides[1].path, &head.base_paths, &head.origins);
    if is_alike || sides.iter().any(|side| side.gaps.servers) {
        return None;
    }
    let origin = Origin::of([base.at, head.at])?.named("servers");
    let [old, new] = sides.map(|side| urls(side).collect::<BTreeSet<_>>());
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
            [shown(&base.base_paths), shown(&head.base_paths)],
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
        Finding::changed(Fact::ServerChanged, origin, "server", [shown(&base.origins), shown(&head.origins)])
    })
}

fn operation_id(sides: [Spot<'_>; 2]) -> Option<Finding<'_>> {
    let (old, new) = (sides[0].text("operationId")?, sides[1].text("operationId").unwrap_or("none"));
    let origin = Origin::head(sides[1]).keyword("operationId");
    (old != new).then(|| Finding::changed(Fact::OperationIdChanged, origin, "operationId", [old, new]))
}

pub(super) fn deprecation(sides: [Spot<'_>; 2]) -> Option<Finding<'_>> {
    deprecated(sides.map(|side| side.flag("deprecated") == Some(true)), Origin::head(sides[1]))
}

pub(super) fn deprecated(sides: [bool; 2], origin: Origin<'_>) -> Option<Finding<'_>> {
    let (fact, detail) = match sides {
        [false, true] => (Fact::Deprecated, "deprecated"),
        [true, false] => (Fact::Undeprecated, "no longer deprecated"),
        _ => return None,
    };
    Some(Finding::new(fact, origin.keyword("deprecated"), detail, sides))
}
