//! Operations that came or went, and the parts of the others.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::declared::Declared;
use super::servers::{self, sent_template, urls};
use super::{Differ, Finding, Origin, Paired, Site, Where};
use super::{security, unmodelled};
use crate::contract::model::{Direction, Operation, Trigger, template};
use crate::contract::source::Spot;
use crate::contract::unmodelled::Part;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

impl<'d> Differ<'_, 'd> {
    pub(super) fn operations(&mut self, operations: &[Paired<'d>]) {
        let both = || operations.iter().filter_map(|paired| paired.sides.both());
        let kept = Sides::BOTH
            .map(|side| LazyCell::new(move || FxHashSet::from_iter(both().map(|pair| &pair[side].name[..]))));
        let contracts = self.contracts;
        let paths = Sides::BOTH.map(|side| {
            LazyCell::new(move || {
                let own = contracts[side].operations.iter().filter(|one| one.trigger == Trigger::Client);
                let paired = both().map(|pair| sent_template(pair[side.other()].path));
                FxHashSet::from_iter(own.flat_map(urls).chain(paired))
            })
        });
        let of_document =
            unmodelled::differences(Part::Document, self.contracts.map(|it| Some(it.terms.root)));
        for (operation, paired) in operations.iter().enumerate() {
            let site = || Site { operation, ..Site::default() };
            if let Some(sides) = paired.sides.both() {
                of_document
                    .iter()
                    .for_each(|finding| self.report(finding.clone(), Direction::Request, site()));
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
                let path_remains = urls(single)
                    .chain([sent_template(single.path)])
                    .any(|url| paths[side.other()].contains(&url));
                self.report(came_or_went(single, side, path_remains), Direction::Request, site());
            }
        }
    }

    fn operation(&mut self, sides: Sides<&'d Operation<'d>>, site: Where<'_>) {
        if sides.any(|side| side.gaps.all) {
            return;
        }
        let (request, response) = sides.head.directions();
        let spots = sides.map(|side| side.at);
        spots.iter().for_each(|at| at.node.warm());
        let findings = [
            servers::compare(sides),
            servers::schemes(sides),
            webhook_name(sides),
            operation_id(spots),
            deprecation(spots),
            security::compare(sides),
        ];
        let findings = findings.into_iter().flatten().chain(security::surroundings(sides));
        findings.for_each(|finding| self.report(finding, request, site()));
        self.unmodelled(Part::PathItem, sides.map(|side| Some(side.path_item)), request, site);
        self.unmodelled(Part::Operation, spots.map(Some), request, site);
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
        .announced_by((side == Side::Base).then_some(operation.at))
}

/// A receiver cannot tell a webhook that was renamed from another event with the same payload.
fn webhook_name<'d>(sides: Sides<&Operation<'d>>) -> Option<Finding<'d>> {
    let names = sides.map(|side| side.path);
    (sides.head.trigger == Trigger::Webhook && !names.agree()).then(|| {
        Finding::changed(
            Fact::WebhookRenamed,
            Origin::head(sides.head.at).named(&sides.head.name),
            "name",
            names,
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
