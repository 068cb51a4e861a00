//! Two alternatives that are objects. Clients send only declared properties and ignore unknown ones.

use std::collections::BTreeSet;

use super::super::finding::Presence;
use super::constraints;
use super::{Blame, Finding, Graph, Origin, Pair, Remark, Step};
use crate::contract::model::Direction;
use crate::contract::schema::{ANY, Field, NOTHING, ObjectShape};
use crate::document::Kind;
use crate::kinds::contract::Fact;
use crate::sides::{Side, Sides};

impl<'d> Graph<'_, 'd> {
    pub(super) fn compare_objects(&mut self, pair: &mut Pair<'d>, sides: Sides<&ObjectShape<'d>>) {
        let blame = Blame { shapes: self.shapes, terms: sides.map(|side| &side.rules.terms[..]) };
        self.compare_rules(pair, sides.map(|side| &side.rules), blame);
        let only_in_head = sides.head.fields.keys().filter(|name| !sides.base.fields.contains_key(*name));
        self.shapes.base.spend(sides.base.fields.len() + sides.head.fields.len());
        for name in sides.base.fields.keys().chain(only_in_head) {
            self.compare_field(pair, sides, name, blame);
        }
        self.compare_undeclared(pair, sides, blame);
        self.link(pair, Step::Name, sides.map(|side| side.names));
        let sizes = constraints::sizes(Kind::Object, sides.map(|side| side.size));
        pair.remark(sizes.into_iter().map(|difference| difference.finding(blame)));
        dependencies(pair, sides, blame);
    }

    fn compare_field(
        &mut self,
        pair: &mut Pair<'d>,
        sides: Sides<&ObjectShape<'d>>,
        name: &'d str,
        blame: Blame<'_, 'd>,
    ) {
        let direction = pair.context.direction;
        let sent = sides.map(|side| side.field(name, direction));
        // A name that only `required` lists is declared, to that extent, on the other side too.
        let is_only_required = sent.iter().flatten().all(|field| field.declared_at.is_none());
        let is_forbidden_alike = sent.all(|side| side.is_some_and(|field| field.forbidden));
        let allowed = sent.map(|side| side.filter(|field| !field.forbidden || is_forbidden_alike));
        let presence = allowed
            .map(|side| Presence::of(side.map(Field::is_required).or(is_only_required.then_some(false))));
        let undeclared = Sides::BOTH
            .map(|side| sent[side].is_none().then(|| sides[side].undeclared(name, &self.shapes[side])));

        if !presence.agree() {
            let is_refused = sent.head.is_some()
                || (undeclared.head == Some(NOTHING) && !sides.head.fields.contains_key(name));
            let removal = if is_refused { Fact::FieldRefused } else { Fact::FieldRemoved };
            let facts = [
                Fact::RequiredFieldAdded,
                Fact::OptionalFieldAdded,
                removal,
                Fact::FieldBecameRequired,
                Fact::FieldBecameOptional,
            ];
            let mut finding =
                Presence::finding(presence, facts, self.field_origin(sides, name, presence, blame));
            if let Some(finding) = &mut finding {
                finding.detail.push_str(why(sides, name, direction));
            }
            if let (Some(old), Presence::Missing) = (sent.base, presence.head) {
                let terms = self.shapes.base.parts(old.schema);
                let schemas = terms.into_iter().filter_map(|term| self.shapes.base.terms.all[term].at);
                finding = finding.map(|it| it.announced_by(schemas.chain(old.declared_at)));
            }
            pair.remarks.extend(finding.map(|finding| Remark { finding, field: Some(name) }));
        }
        let schemas = match (allowed, undeclared) {
            (Sides { base: Some(old), head: Some(new) }, _) => Sides::new(old.schema, new.schema),
            // The property now falls under `additionalProperties`, whose schema a request must fit.
            (Sides { base: Some(old), head: None }, Sides { head: Some(rest), .. })
                if direction == Direction::Request
                    && !sides.head.fields.contains_key(name)
                    && rest != ANY
                    && rest != NOTHING =>
            {
                Sides::new(old.schema, rest)
            }
            // Clients read it as an entry of the map.
            (Sides { base: None, head: Some(new) }, Sides { base: Some(rest), .. })
                if direction == Direction::Response
                    && !sides.base.fields.contains_key(name)
                    && rest != ANY
                    && rest != NOTHING =>
            {
                Sides::new(rest, new.schema)
            }
            _ => return,
        };
        self.link(pair, Step::Field(name), schemas);
    }

    fn field_origin(
        &self,
        sides: Sides<&ObjectShape<'d>>,
        name: &'d str,
        presence: Sides<Presence>,
        blame: Blame<'_, 'd>,
    ) -> Origin<'d> {
        let fields = sides.map(|side| side.fields.get(name));
        let requiring = Sides::BOTH.map(|side| self.shapes[side].terms.all[fields[side]?.required_by?].at);
        let by_requirement = Origin::of(requiring).map(|origin| origin.keyword("required").member(name));
        let by_declaration =
            Origin::of(fields.map(|side| side?.declared_at)).map(|origin| origin.member(name));
        let origin = if presence.any(|side| *side == Presence::Missing) {
            by_declaration.or(by_requirement)
        } else {
            by_requirement
        };
        origin.unwrap_or_else(|| blame.outermost().member(name))
    }

    fn compare_undeclared(
        &mut self,
        pair: &mut Pair<'d>,
        sides: Sides<&ObjectShape<'d>>,
        blame: Blame<'_, 'd>,
    ) {
        let rests = sides.map(|side| side.rest);
        match rests.map(|rest| rest == NOTHING) {
            Sides { base: false, head: false } => self.link(pair, Step::Undeclared, rests),
            Sides { base: true, head: true } => {}
            closed => {
                let origin = blame.origin(&["additionalProperties", "unevaluatedProperties"]);
                let fact = if closed.head { Fact::ObjectClosed } else { Fact::ObjectOpened };
                let shown = closed.map(|closed| if closed { "refused" } else { "allowed" });
                pair.remark([Finding::changed(fact, origin, "additionalProperties", shown)]);
            }
        }
        let patterns: BTreeSet<_> = sides.iter().flat_map(|side| side.patterns.keys()).collect();
        for pattern in patterns {
            match sides.map(|side| side.patterns.get(pattern)) {
                Sides { base: Some(old), head: Some(new) } => {
                    self.link(pair, Step::Pattern(pattern), Sides::new(*old, *new))
                }
                present => {
                    let shown = present.map(|side| side.map_or("none", |_| pattern));
                    pair.remark([Finding::changed(
                        Fact::Undecidable,
                        blame.origin(&["patternProperties"]),
                        "patternProperties",
                        shown,
                    )]);
                }
            }
        }
    }
}

/// The reason for a property's coming or going, where it is declared on both sides.
fn why(sides: Sides<&ObjectShape<'_>>, name: &str, direction: Direction) -> &'static str {
    let Some(Sides { base: old, head: new }) = sides.map(|side| side.fields.get(name)).both() else {
        return "";
    };
    match (old.is_sent(direction), new.is_sent(direction), direction) {
        (true, false, Direction::Request) => " from requests (now readOnly)",
        (true, false, Direction::Response) => " from responses (now writeOnly)",
        (false, true, Direction::Request) => " (no longer readOnly)",
        (false, true, Direction::Response) => " (no longer writeOnly)",
        _ if new.forbidden && !old.forbidden => " (its schema, or a closed part of allOf, refuses it)",
        _ => "",
    }
}

fn dependencies<'d>(pair: &mut Pair<'d>, sides: Sides<&ObjectShape<'d>>, blame: Blame<'_, 'd>) {
    for (own, fact) in [(Side::Head, Fact::Narrowed), (Side::Base, Fact::Widened)] {
        let other = sides[own.other()];
        for &(present, needed) in sides[own].dependencies.difference(&other.dependencies) {
            if !other.fields.get(needed).is_some_and(Field::is_required) {
                let values = Sides::placed(own, format!("{present} needs {needed}"), "none".to_owned());
                let finding = Finding::changed(
                    fact,
                    blame.origin(&["dependentRequired", "dependencies"]),
                    "dependentRequired",
                    values,
                );
                pair.remarks.push(Remark { finding, field: Some(present) });
            }
        }
    }
}
