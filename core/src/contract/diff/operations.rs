//! Operations that came or went, and for the others their URLs and responses.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::parameters::Declared;
use super::{Differ, Finding, Origin, Paired, Site};
use crate::contract::model::{Direction, Operation, Response, Trigger, template};
use crate::contract::schema::listing;
use crate::contract::source::Spot;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

impl<'d> Differ<'_, 'd> {
    pub(super) fn operations(&mut self, operations: &[Paired<'d>]) {
        let both = || operations.iter().filter_map(|paired| paired.sides.both());
        let kept = Sides::BOTH.map(|side| both().map(|pair| &pair[side].name[..]).collect::<FxHashSet<_>>());
        let paths = Sides::BOTH.map(|side| {
            let own = self.contracts[side].operations.iter().filter(|one| one.trigger == Trigger::Client);
            own.flat_map(urls)
                .chain(both().map(|pair| template(pair[side.other()].path)))
                .collect::<FxHashSet<_>>()
        });
        for (operation, paired) in operations.iter().enumerate() {
            let site = Site { operation, ..Site::default() };
            if let Some(sides) = paired.sides.both() {
                self.operation(sides, &site);
                continue;
            }
            let (single, side) =
                (paired.shown, if paired.sides.head.is_some() { Side::Head } else { Side::Base });
            let (own, other) = (self.contracts[side], self.contracts[side.other()]);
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
                    urls(single).chain([template(single.path)]).any(|url| paths[side.other()].contains(&url));
                self.report(came_or_went(single, side, path_remains), Direction::Request, &site);
            }
        }
    }

    fn operation(&mut self, sides: Sides<&'d Operation<'d>>, site: &Site) {
        if sides.any(|side| side.gaps.all) {
            return;
        }
        let (request, response) = sides.head.directions();
        let spots = sides.map(|side| side.at);
        let findings =
            [servers(sides), operation_id(spots), deprecation(spots), super::security::compare(sides)];
        findings.into_iter().flatten().for_each(|finding| self.report(finding, request, site));
        let is_complete = sides.all(|side| !side.gaps.parameters);
        self.parameters(
            sides.map(|side| Declared { all: &side.parameters, path: side.path, is_complete }),
            request,
            site,
        );
        if sides.all(|side| !side.gaps.body) {
            self.bodies(sides.map(|side| side.body.as_ref()), request, site);
        }
        self.responses(sides.map(|side| &side.responses[..]), response, site);
    }

    fn responses(
        &mut self,
        Sides { base, head }: Sides<&'d [Response<'d>]>,
        direction: Direction,
        site: &Site,
    ) {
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
                self.response(Sides::new(old, new), direction, &site);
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
                    Sides::new("present", "missing"),
                ),
                Some(new) => Finding::changed(
                    Fact::StatusRangeChanged,
                    Origin::head(new.listed_at),
                    "status",
                    Sides::new(&old.status, &listing(&statuses)),
                ),
            };
            self.report(finding, direction, &site);
            heirs.into_iter().for_each(|new| self.response(Sides::new(old, new), direction, &site));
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
                    Sides::new("missing", "present"),
                );
                self.report(finding, direction, &site);
                within.into_iter().for_each(|old| self.response(Sides::new(old, new), direction, &site));
            }
        }
    }

    fn response(&mut self, sides: Sides<&'d Response<'d>>, direction: Direction, site: &Site) {
        let is_complete = sides.all(|side| !side.incomplete);
        self.parameters(
            sides.map(|side| Declared { all: &side.headers, path: "", is_complete }),
            direction,
            site,
        );
        match sides.map(|side| side.content.is_empty()) {
            Sides { base: false, head: false } => {
                self.content(sides.map(|side| &side.content[..]), direction, site)
            }
            Sides { base: true, head: true } => {}
            _ if !is_complete => {}
            Sides { base: true, head: false } => {
                let finding = Finding::new(
                    Fact::OptionalBodyAdded,
                    Origin::head(sides.head.at),
                    "body added",
                    Sides::new("missing", "present"),
                );
                self.report(finding, direction, site);
            }
            Sides { base: false, head: true } => {
                let types: Vec<_> = sides.base.content.iter().map(|media| media.name).collect();
                let detail = format!("body removed ({})", listing(&types));
                self.report(
                    Finding::new(
                        Fact::BodyRemoved,
                        Origin::base(sides.base.at),
                        detail,
                        Sides::new("present", "missing"),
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

fn came_or_went<'d>(operation: &Operation<'d>, side: Side, path_remains: bool) -> Finding<'d> {
    let (facts, name) = match operation.trigger {
        Trigger::Client if path_remains => {
            (Sides::new(Fact::MethodRemoved, Fact::MethodAdded), &operation.name[..])
        }
        Trigger::Client => (Sides::new(Fact::PathRemoved, Fact::PathAdded), operation.path),
        Trigger::Webhook => (Sides::new(Fact::WebhookRemoved, Fact::WebhookAdded), &operation.name[..]),
        Trigger::Callback { .. } => {
            (Sides::new(Fact::CallbackRemoved, Fact::CallbackAdded), &operation.name[..])
        }
    };
    let detail = Sides::new("removed", "added")[side];
    let origin = Origin::on(side, operation.at).named(name);
    Finding::new(facts[side], origin, detail, Sides::placed(side, "present", "missing"))
}

fn servers<'d>(sides: Sides<&Operation<'d>>) -> Option<Finding<'d>> {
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

fn operation_id(sides: Sides<Spot<'_>>) -> Option<Finding<'_>> {
    let (old, new) = (sides.base.text("operationId")?, sides.head.text("operationId").unwrap_or("none"));
    let origin = Origin::head(sides.head).keyword("operationId");
    (old != new)
        .then(|| Finding::changed(Fact::OperationIdChanged, origin, "operationId", Sides::new(old, new)))
}

pub(super) fn deprecation(sides: Sides<Spot<'_>>) -> Option<Finding<'_>> {
    deprecated(sides.map(|side| side.flag("deprecated") == Some(true)), Origin::head(sides.head))
}

pub(super) fn deprecated(sides: Sides<bool>, origin: Origin<'_>) -> Option<Finding<'_>> {
    let (fact, detail) = match sides {
        Sides { base: false, head: true } => (Fact::Deprecated, "deprecated"),
        Sides { base: true, head: false } => (Fact::Undeprecated, "no longer deprecated"),
        _ => return None,
    };
    Some(Finding::new(fact, origin.keyword("deprecated"), detail, sides))
}
